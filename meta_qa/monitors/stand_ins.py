"""Writing SQL is slow, so a monitor writes it once for a stand-in of each type, and puts each column's name in."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import TypeAlias

from meta_qa.dialect import Dialect
from meta_qa.sql import Sql
from meta_qa.sql.fields import Field

STAND_IN = ("qa_any",)  # the path of a column that stands for all of its type
Writer: TypeAlias = Callable[..., Sequence[str]]  # takes a field, and then arguments that name no column


def written(write: Writer, field: Field, dialect: Dialect, *arguments: Hashable) -> list[Sql]:
    """The same as `write(field, *arguments)`. It must not depend on the field's name, except to refer to it."""
    is_plain = len(field.path) == 1 and not (field.written or field.null_doubt or field.computed)
    if is_plain and (templates := _templates(write, stand_in := _stand_in(field), dialect, arguments)):
        if field.name.isascii() and field.name.isidentifier():  # between quotes, it needs no escape
            column = _column(stand_in, dialect).replace(stand_in.name, field.name)
        else:
            column = _column(field, dialect)
        return [Sql(column.join(pieces)) for pieces in templates]
    return [*map(Sql, write(field, *arguments))]


@lru_cache(maxsize=1024)
def _templates(write: Writer, stand_in: Field, dialect: Dialect, arguments: tuple[Hashable, ...]) -> list[list[str]]:
    """Each text, cut where the column goes. There are none if the name is also in a message, quoted in another way."""
    found = [text.split(_column(stand_in, dialect)) for text in write(stand_in, *arguments)]
    return [] if any(stand_in.name in piece for pieces in found for piece in pieces) else found


def _stand_in(field: Field) -> Field:
    return Field(STAND_IN, *field[1:])


@lru_cache(maxsize=1024)
def _column(field: Field, dialect: Dialect) -> Sql:
    return dialect.write(field.stored)
