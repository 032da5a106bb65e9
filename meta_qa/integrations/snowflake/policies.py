"""A table's row access and masking policies. POLICY_REFERENCES shows none to a role that can only read."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, cached_property

from meta_qa.dialect import Dialect
from meta_qa.errors import QueryError
from meta_qa.integrations.failures import tolerating_refusal
from meta_qa.metadata import Table
from meta_qa.warehouse import Answer

TAGGED = "SELECT column_name FROM TABLE(information_schema.tag_references_all_columns({}, 'table'))"
VIEW_SOURCES = """SELECT referenced_database_name, referenced_schema_name, referenced_object_name
FROM TABLE(get_object_references(database_name => {}, schema_name => {}, object_name => {}))"""


class Policies:
    """Finds the policies on one table. Each query is sent when it is first needed, and only once."""

    def __init__(self, ask: Callable[[str], Answer], dialect: Dialect, table: Table) -> None:
        self._ask, self._dialect, self._table = ask, dialect, table
        self._name = dialect.write(dialect.table(table))
        self.mask = cache(self._mask)

    @cached_property
    def rows(self) -> str:
        """Why some rows may be hidden."""
        try:
            plan = self._ask(f"EXPLAIN SELECT COUNT(*) FROM {self._name}")
        except QueryError as error:
            return self._unknown(error)
        is_filtered = "(+ RowAccessPolicy)" in str(plan.rows)
        return f"a row access policy on {self._table.full_name} may hide rows" if is_filtered else ""

    def _mask(self, column: str) -> str:
        """Why a column's values may not be the real ones."""
        name = f"{self._table.full_name}.{column}"
        try:
            if self._has_own_policy.get(column):
                return f"{name} has a masking policy"
            if column in self._tagged and not self._is_read_as_stored(column):
                return f"{name} may be masked through a tag"
            if self._table.type == "view" and not self._is_read_as_stored(column) and self._source_mask:
                return f"{name} may be computed from a masked column: {self._source_mask}"
        except QueryError as error:
            return self._unknown(error)
        return ""

    @cached_property
    def _source_mask(self) -> str:
        """Why a column of some table or view that this view reads, at any depth, may be masked."""
        [(own_database,)] = self._ask("SELECT CURRENT_DATABASE()").rows
        names = map(self._dialect.quoted, (own_database, self._table.schema, self._table.name))
        objects = self._ask(VIEW_SOURCES.format(*map(self._dialect.literals, names))).rows
        for database, schema, name in objects:
            other = Policies(self._ask, self._dialect, Table(schema, name, (), database=database))
            if reason := next(filter(None, map(other.mask, other._has_own_policy)), ""):
                return reason
        return ""

    @cached_property
    def _has_own_policy(self) -> dict[str, bool]:
        """Whether each column has a policy of its own. DESCRIBE shows none that comes through a tag."""
        columns = self._ask(f"DESCRIBE TABLE {self._name}").records()
        return {column["name"]: bool(column.get("policy name")) for column in columns}

    @cached_property
    def _tagged(self) -> set[str]:
        """The columns with a tag, their own or inherited. If the tags cannot be read, any column may have one."""
        with tolerating_refusal():
            return {name for (name,) in self._ask(TAGGED.format(self._dialect.literals(self._name))).rows}
        return set(self._has_own_policy)

    def _is_read_as_stored(self, column: str) -> bool:
        """Whether the query plan selects the bare column. For a masked one, it shows the mask's expression."""
        quoted = self._dialect.quoted(column)
        names, rows = self._ask(f"EXPLAIN SELECT {quoted} FROM {self._name}")
        steps = (dict(zip(map(str.lower, names), row, strict=True)) for row in rows)
        results = [str(step.get("expressions")) for step in steps if step.get("operation") == "Result"]
        bare = rf'(?:(?:[\w$]+|"(?:[^"]|"")+")\.)+(?:{re.escape(column)}|{re.escape(quoted)})'
        return len(results) == 1 and bool(re.fullmatch(bare, results[0]))

    def _unknown(self, error: QueryError) -> str:
        return f"whether a policy hides data of {self._table.full_name} is unknown ({error})"
