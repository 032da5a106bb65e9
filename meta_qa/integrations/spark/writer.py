"""Writing Spark's comments. It has no transactions, so each is written by itself."""

from __future__ import annotations

from collections.abc import Mapping

from meta_qa.integrations.schemas import INSTEAD, StatementWriter
from meta_qa.integrations.spark.warehouse import Spark
from meta_qa.metadata import Column, Table
from meta_qa.writing import Place


class SparkWriter(StatementWriter):
    warehouse: Spark

    def refusal(self, place: Place) -> str:
        table, column = place
        if column is None:
            return ""
        if table.type != "table":
            return f"the comment on a column of a view is set when the view is created. {INSTEAD}"
        listed = self.warehouse.listed[table.schema, table.name]
        if listed.is_plain and (len(column.path) > 1 or column.name in listed.partitions):
            return f"in this format, Spark cannot alter a partition column or a field inside a column. {INSTEAD}"
        return ""

    def statement(self, table: Table, texts: Mapping[Column | None, str]) -> str:
        [(column, comment)], quoted = texts.items(), self.warehouse.dialect.quoted
        name, text = quoted(table.schema, table.name), self.warehouse.dialect.literals(comment)
        if table.is_schema:
            return f"COMMENT ON SCHEMA {quoted(table.schema)} IS {text}"
        if column is None:
            form = self.warehouse.view_comment if table.type == "view" else "COMMENT ON TABLE {} IS {}"
            return form.format(name, text)
        path: list[str] = []
        for depth, part in enumerate(column.path):  # Spark's path to a field of an array's records names the element
            path += ["element", part] if depth and table.column(".".join(column.path[:depth])).repeated else [part]
        return f"ALTER TABLE {name} ALTER COLUMN {quoted(*path)} COMMENT {text}"
