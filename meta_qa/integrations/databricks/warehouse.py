"""One catalog of Unity Catalog as a warehouse."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache

from meta_qa.errors import MetaQaError, QueryError
from meta_qa.grouping import group_by
from meta_qa.integrations.databricks import ENGINE
from meta_qa.integrations.databricks.session import DatabricksSession, login
from meta_qa.integrations.spark.dialect import SparkDialect, literal
from meta_qa.integrations.spark.warehouse import Listed, Spark
from meta_qa.metadata import Table
from meta_qa.sources import Source
from meta_qa.warehouse import Access

TABLES = """
SELECT table_name, 'table' AS fact, table_type AS word, comment, 0 AS position FROM information_schema.tables WHERE {0}
UNION ALL SELECT table_name, 'partition', column_name, NULL, partition_index FROM information_schema.columns
WHERE {0} AND partition_index IS NOT NULL
UNION ALL SELECT table_name, 'filter', NULL, NULL, 0 FROM information_schema.row_filters WHERE {0}
UNION ALL SELECT table_name, 'mask', column_name, NULL, 0 FROM information_schema.column_masks WHERE {0}
ORDER BY position
"""
TYPES = {"VIEW": "view", "MATERIALIZED_VIEW": "materialized view"}
# The step of a plan that enforces row filters and masks, however they were set. Photon calls it PhotonSecureView.
SECURE_VIEW = re.compile(r"^[\W\d]*\w*SecureView", re.MULTILINE)


class DatabricksDialect(SparkDialect):
    name = "databricks"


class Databricks(Spark):
    dialect = DatabricksDialect()
    view_comment = "COMMENT ON TABLE {} IS {}"
    has_policies = True

    def __init__(self, source: Source, access: Access) -> None:
        source = ENGINE.listed_as(source)
        self.database, _, self.schema = source.database.partition("/")
        self.arguments = login(source)
        self._policy_in_plan = cache(self._read_plan)
        super().__init__(replace(source, password=self.arguments["access_token"]), access)

    def connect(self) -> DatabricksSession:
        try:
            return DatabricksSession(self.arguments)
        except MetaQaError as error:
            raise self.login_error(error) from None

    def hidden(self, table: Table) -> str:
        return table.hidden or self._policy_in_plan(table.schema, table.name)

    def _read_plan(self, schema: str, table: str) -> str:
        """Only a plan shows a policy that is set by tag or lies beneath a view. It does not say what is hidden."""
        unknown = f"whether a policy hides data of {schema}.{table} is unknown"
        try:
            rows = self.ask(f"EXPLAIN EXTENDED SELECT * FROM {self.dialect.quoted(schema, table)}").rows
        except QueryError as error:
            return f"{unknown} ({error})"
        plan = "\n".join(row[0] for row in rows)
        if SECURE_VIEW.search(plan):
            return f"{schema}.{table} is read through a row filter or a column mask"
        is_planned = "== Physical Plan ==" in plan and "Error occurred during query planning" not in plan
        return "" if is_planned else f"{unknown} (EXPLAIN gave no plan)"

    def list_tables(self, schema: str, table: str | None) -> dict[str, Listed]:
        where = f"table_schema = {literal(schema)}" + (f" AND table_name = {literal(table)}" if table else "")
        facts = group_by(self.fetch(TABLES.format(where)).rows, lambda row: row[:2])

        def words(name: str, fact: str) -> list[str]:
            return [row[2] for row in facts.get((name, fact), ())]

        return {
            name: Listed(
                TYPES.get(rows[0][2], "table"),
                rows[0][3] or "",
                words(name, "partition"),
                hidden=f"{schema}.{name} has a row filter" * bool(words(name, "filter")),
                masked=words(name, "mask"),
            )
            for (name, fact), rows in facts.items()
            if fact == "table"
        }
