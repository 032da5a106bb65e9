"""How SQL on files differs from DuckDB's: a column's type may be in doubt, and a table lasts for one command."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.integrations.duckdb.dialect import DuckDBDialect
from meta_qa.integrations.files.column_types import TWO_READINGS
from meta_qa.metadata import Kind, Table
from meta_qa.sql import Tree
from meta_qa.sql.fields import Field

AS_WRITTEN = " (as written)"  # after a column's name, for its text


class Selects(NamedTuple):
    """The SELECTs that give a table's rows. Those with text add the text of each column that has another type."""

    own: str  # in this command's DuckDB
    own_with_text: str
    pasted: str  # in any DuckDB
    pasted_with_text: str


class FileDialect(DuckDBDialect):
    def __init__(self, is_remote: bool = False) -> None:
        self.columnar = not is_remote  # from a bucket, a second read downloads its columns again
        self.selects: dict[str, Selects] = {}  # by a table's quoted name

    def table(self, table: Table) -> exp.Table:
        return exp.Table(this=sql.quoted(table.name))  # with no schema, so that a WITH can stand for it

    def pasteable(self, query: str) -> str:
        return self._with(query, lambda each: each.pasted_with_text if AS_WRITTEN in query else each.pasted)

    def runnable(self, query: str) -> str:
        """The views show each column once, so a query that reads a column's text needs wider ones."""
        return self._with(query, lambda each: each.own_with_text) if AS_WRITTEN in query else query

    def _with(self, query: str, select: Callable[[Selects], str]) -> str:
        named = [
            f"{name} AS NOT MATERIALIZED ({select(each)})"
            for name, each in list(self.selects.items())
            if f"FROM {name} " in query or f"JOIN {name} " in query
        ]
        return f"WITH {', '.join(named)}\n{query}" if named else query

    def value(self, field: Field) -> Tree:
        return exp.Null() if field.untyped else field.sql  # which fits any type

    def operand(self, field: Field) -> Tree:
        if TWO_READINGS in field.type:  # DuckDB would cast 1.200 to 1.2 unasked
            raise Mistake(f'"{field.name}" is in doubt, as {TWO_READINGS}')
        return self.value(field)

    def pair(self, left: Field, right: Field) -> tuple[Tree, Tree]:
        if left.untyped or right.untyped:
            return exp.Null(), exp.Null()
        for field in (left, right):
            if " /* " in field.type:  # as text, 10,5 is lower than 9,5 and 01/02/2027 than 31/01/2027
                raise Mistake(f"{field} would be put in order as text.")
        if (left.kind is Kind.TEXT) != (right.kind is Kind.TEXT):
            left, right = left.as_written, right.as_written
        return super().pair(left, right)

    def joined(self, child: Field, parent: Field) -> Tree:
        if child.untyped or parent.untyped:
            return exp.false()
        if (child.kind is Kind.TEXT) != (parent.kind is Kind.TEXT):
            child, parent = child.as_written, parent.as_written
        value, key = super().pair(child, parent)
        return exp.EQ(this=key, expression=value)
