"""Writing Trino's comments. Its connectors have no transactions for them, so each is written by itself."""

from __future__ import annotations

from collections.abc import Mapping

from meta_qa.integrations.schemas import INSTEAD, StatementWriter
from meta_qa.metadata import Column, Table
from meta_qa.writing import Place


class TrinoWriter(StatementWriter):
    def refusal(self, place: Place) -> str:
        if place.table.is_schema:
            return "Trino keeps no comment on a schema. Give it to a scan with --annotations, under schemas:."
        is_field = place.column and len(place.column.path) > 1
        return f"Trino keeps no comment on a field inside a column. {INSTEAD}" if is_field else ""

    def statement(self, table: Table, texts: Mapping[Column | None, str]) -> str:
        [(column, text)], dialect = texts.items(), self.warehouse.dialect
        name = dialect.quoted(table.schema, table.name, *(column.path if column else ()))
        kind = "COLUMN" if column else table.type.upper()
        return f"COMMENT ON {kind} {name} IS {dialect.literals(text) if text else 'NULL'}"
