"""One dbt test's arguments, as a translation takes them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from meta_qa.exchange import documents
from meta_qa.exchange.dbt.jinja import without_jinja
from meta_qa.exchange.documents import Node
from meta_qa.exchange.drafts import Inexact
from meta_qa.exchange.fragments import name_sql, row_sql
from meta_qa.metadata import Call

_PLACEHOLDER = re.compile(r"\b__\w+__\b")
_NAME = re.compile(r"""(?P<bare>[^\W\d][\w$.]*)|"(?P<double>[^"]+)"|`(?P<back>[^`]+)`""")


class Translation(NamedTuple):
    """A dbt test as our checks, which pass exactly when the test finds no failing row."""

    calls: list[Call]
    failures: str | None = None  # an aggregate that counts its failures, which error_if and warn_if judge
    is_exact: bool = True  # otherwise it differs in rare cases, and the test's compiled SQL is preferred
    fail_calc: str = "count(*)"  # what the test's macro sets, which is 0 just when it finds no failure


class Operand(NamedTuple):
    """What dbt pastes into a query where it wants a column."""

    column: str | None  # None for an expression
    sql: str

    @property
    def name(self) -> str:
        if self.column is None:
            raise Inexact(f"it is on the expression {self.sql}, and needs a column here.")
        return self.column

    @property
    def text(self) -> str:
        """As an argument that takes a column's name or SQL."""
        return self.column or self.sql


def operand(typed: str, engine: str | None, quoted: bool = False) -> Operand:
    found = _NAME.fullmatch(typed.strip())
    column = found[found.lastgroup or 0] if found else typed if quoted else None
    return Operand(None, f"({row_sql(typed)})") if column is None else Operand(column, name_sql(column, engine))


@dataclass
class Arguments:
    """A dbt test's arguments. It notes which were read, as an unread one may change what the test means."""

    given: Node
    engine: str | None
    table_of: Callable[[str], str]  # from ref() or source() to a table's name
    subject: Operand | None = None
    data_type: str = ""  # the column's, where the file gives it
    required: frozenset[str] = frozenset()  # columns that another test keeps free of NULLs
    used: set[str] = field(default_factory=set)

    @property
    def tested(self) -> Operand:
        """The column or expression that the test is on."""
        if self.subject is None:
            raise Inexact("it names no column.")
        return self.subject

    def require_column(self) -> str:
        """The tested column's name. It raises Inexact if the test is on an expression."""
        return self.tested.name

    def get(self, name: str, default: Any = None) -> Any:
        self.used.add(name)
        return default if self.given.get(name) is None else without_jinja(self.given[name], name)

    def text(self, name: str, default: str | None = None) -> str:
        return documents.text(self.get(name, default), f'its "{name}"')

    def sql(self, name: str) -> str | None:
        if not self.get(name):
            return None
        if found := _PLACEHOLDER.search(self.text(name)):
            raise Inexact(f'its "{name}" has the placeholder {found[0]}, which a macro of the project fills in.')
        return row_sql(self.text(name))

    def flag(self, name: str, default: bool = False) -> bool:
        return documents.flag(self.get(name, default), f'its "{name}"')

    def number(self, name: str, default: int | None = None) -> Decimal:
        return documents.number(self.get(name, default), f'its "{name}"')

    def bound(self, name: str) -> Decimal | None:
        return None if self.get(name) is None else self.number(name)

    def items(self, name: str) -> list[Any]:
        if not (found := documents.items(self.get(name), f'its "{name}"')):
            raise Inexact(f'its "{name}" lists nothing.')
        return found

    def operand(self, name: str) -> Operand:
        return operand(self.text(name), self.engine)

    def columns(self, name: str) -> tuple[str, ...] | None:
        """The columns in an optional list, or in text with commas between them."""
        typed = self.get(name) or []
        listed = typed.split(",") if isinstance(typed, str) else documents.items(typed, f'its "{name}"')
        return tuple(operand(str(each), self.engine).name for each in listed) or None

    def table(self, name: str) -> str:
        self.used.add(name)
        return self.table_of(documents.text(self.given.get(name), f'its "{name}"'))

    def refuse_unused(self) -> None:
        for name, value in self.given.items():
            if name not in self.used and value not in (None, []):
                raise Inexact(f'no check has its argument "{name}".')
