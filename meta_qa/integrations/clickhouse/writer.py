"""Writing ClickHouse's comments, with one ALTER for each table."""

from __future__ import annotations

from collections.abc import Mapping

from meta_qa.integrations.schemas import INSTEAD, StatementWriter
from meta_qa.metadata import Column, Table
from meta_qa.writing import Place


class ClickHouseWriter(StatementWriter):
    is_atomic = True

    def refusal(self, place: Place) -> str:
        is_field = place.column and len(place.column.path) > 1
        return f"ClickHouse keeps no comment on a field of a tuple. {INSTEAD}" if is_field else ""

    def statement(self, table: Table, texts: Mapping[Column | None, str]) -> str:
        quoted, literals = self.warehouse.dialect.quoted, self.warehouse.dialect.literals
        target = f"DATABASE {quoted(table.schema)}" if table.is_schema else f"TABLE {quoted(table.schema, table.name)}"
        actions = (
            f"COMMENT COLUMN {quoted(column.name)} {literals(text)}" if column else f"MODIFY COMMENT {literals(text)}"
            for column, text in texts.items()
        )
        return f"ALTER {target} {', '.join(actions)}"
