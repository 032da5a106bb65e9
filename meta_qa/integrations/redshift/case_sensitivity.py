"""Finds the statements that need Redshift to respect the letter case of names.

By default Redshift puts even a quoted name in lower case, and so could read another table or column. But a table with
a policy refuses any statement that changes this, so it is changed only where the catalog shows the need.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from meta_qa.metadata import Table

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"((?:[^"]|"")*+)"|(\w+)""", re.DOTALL)
CASE_SENSITIVE = "SET LOCAL enable_case_sensitive_identifier TO true"


class CaseSensitivity:
    def __init__(self) -> None:
        self._names: dict[str, set[str]] = {}  # for each table, the names that lower case would confuse

    def learn(self, tables: Iterable[Table]) -> None:
        for table in tables:
            columns = {column.name for column in table.columns}
            capitalised = {name for name in (table.schema, table.name, *columns) if name != name.lower()}
            lower_case_twins = {name.lower() for name in capitalised & columns} & columns
            if capitalised:
                self._names[table.name] = self._names.get(table.name, set()) | capitalised | lower_case_twins

    def settings(self, statements: Iterable[str]) -> list[str]:
        """What a transaction has to run before these statements."""
        return [CASE_SENSITIVE] if self._names and any(map(self._is_needed, statements)) else []

    def _is_needed(self, statement: str) -> bool:
        names = {quoted.replace('""', '"') or bare.lower() for quoted, bare in _TOKEN.findall(statement)}
        return any(not names.isdisjoint(self._names[name]) for name in names if name in self._names)
