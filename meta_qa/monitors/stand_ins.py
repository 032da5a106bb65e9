"""Writing SQL is slow, so a monitor writes it once for a stand-in of each type, and puts each column's name in."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import TypeAlias

from meta_qa.sql import Sql
from meta_qa.sql.fields import Field

STAND_IN = "qa_any"  # with a number for each step of its path, it names a column that stands for all of its type
NEEDS_NO_ESCAPE = re.compile(r"[\w -]+", re.ASCII)  # in a quoted name or in a string
Writer: TypeAlias = Callable[..., Sequence[str]]  # takes a field, and then arguments that name no column


def written(write: Writer, field: Field, *arguments: Hashable) -> list[Sql]:
    """The same as `write(field, *arguments)`. It must not depend on the field's name, except to refer to it."""
    is_plain = not (field.arrays or field.written or field.null_doubt or field.computed)
    if is_plain and all(map(NEEDS_NO_ESCAPE.fullmatch, field.path)):
        stand_in = Field(tuple(f"{STAND_IN}{step}" for step in range(len(field.path))), *field[1:])
        return [Sql(each.format(*field.path)) for each in _templates(write, stand_in, arguments)]
    return [*map(Sql, write(field, *arguments))]


@lru_cache(maxsize=1024)
def _templates(write: Writer, stand_in: Field, arguments: tuple[Hashable, ...]) -> list[str]:
    """Each text as a format string, which takes the steps of a path."""
    texts = (text.replace("{", "{{").replace("}", "}}") for text in write(stand_in, *arguments))
    return [re.sub(rf"{STAND_IN}(\d+)", r"{\1}", text) for text in texts]
