"""Spark's Thrift server as a warehouse, and the tables in its metastore."""

from __future__ import annotations

import re
from itertools import takewhile
from uuid import uuid4

from meta_qa.errors import Disconnected, MetaQaError, QueryError
from meta_qa.integrations.spark.session import OPTIONS, ThriftSession
from meta_qa.integrations.spark.types import with_fields
from meta_qa.integrations.spark.warehouse import Listed, Spark
from meta_qa.sources import Source
from meta_qa.warehouse import Access

PLAIN = ("avro", "csv", "hive", "json", "orc", "parquet", "text", "xml")  # the metastore holds all of their metadata
SKIPPING = re.compile(  # a table's own options prevail over the session's
    r"^Storage Properties: .*\b(ignore(?:Corrupt|Missing)Files=true|mode=DROPMALFORMED)", re.MULTILINE | re.IGNORECASE
)


class ThriftServer(Spark):
    def __init__(self, source: Source, access: Access) -> None:
        if source.driver or not source.host or "/" in source.database:
            raise MetaQaError("write the source as hive://user@host:port/database. The server must be in binary mode.")
        if unknown := sorted(set(source.options) - set(OPTIONS)):
            raise MetaQaError(source.without_secrets(f'hive has no option "{unknown[0]}". Use {", ".join(OPTIONS)}.'))
        self.schema = source.database.lower()
        super().__init__(source, access)

    def connect(self) -> ThriftSession:
        try:
            return ThriftSession(self.source, self.access.timeout)
        except MetaQaError as error:
            raise self.login_error(error) from None

    def list_tables(self, schema: str, table: str | None) -> dict[str, Listed]:
        stored = {
            name: (kind.lower(), comment or "") for name, kind, comment, *_ in self.ask_for("tables", schema, table)
        }
        pattern = table if table and re.fullmatch(r"\w+", table) else "*"
        shown = self.ask(f"SHOW TABLE EXTENDED IN {self.dialect.quoted(schema)} LIKE '{pattern}'").rows
        found = {}
        for name, text in ((name, text) for _, name, is_temporary, text in shown if not is_temporary):
            provider = re.search(r"^Type: (?:VIEW|\w+\nProvider: (.*))", text, re.MULTILINE)
            # The server lists the metastore's tables even where queries go to another catalog.
            is_stored = name in stored and re.match(r"(Catalog: spark_catalog\n)?Database: ", text)
            if is_stored and provider and (provider[1] or "hive").lower() in PLAIN:
                keys = "".join(re.findall(r"^Partition Columns: \[(.*)\]$", text, re.MULTILINE)[-1:])
                # The server fails to list the columns of a table that has a VARIANT.
                columns = self._described(schema, name).columns if ": variant (" in text else ()
                partitions, skips = re.findall(r"`([^`]+)`", keys), SKIPPING.search(text)
                hidden = f"{schema}.{name} has the option {skips[1]}, which skips what cannot be read" if skips else ""
                found[name] = Listed(*stored[name], partitions, is_plain=True, columns=columns, hidden=hidden)
            else:
                found[name] = self._described(schema, name)
        return found

    def _described(self, schema: str, name: str) -> Listed:
        """A format such as Delta keeps its own columns and comments, and the metastore's may be missing or old."""
        try:
            rows = self.ask(f"DESCRIBE TABLE EXTENDED {self.dialect.quoted(schema, name)}").rows
            own = list(takewhile(lambda row: row[1], rows))
            records = self._full_types(schema, name, [column for column, spelt, _ in own if "struct<" in spelt])
        except Disconnected:
            raise
        except QueryError as error:
            return Listed("table", "", unread=str(error))
        rest = rows[len(own) :]
        is_partitioned = bool(rest) and rest[0][0] == "# Partition Information"
        keys = [row[0] for row in takewhile(lambda row: row[1], rest[2:])] if is_partitioned else []
        details = takewhile(lambda row: row[0] != "# Detailed Table Information", reversed(rest))
        comment = {label: value for label, value, _ in details}.get("Comment", "")
        columns = [
            each for column, spelt, text in own for each in with_fields(column, records.get(column, spelt), text)
        ]
        return Listed("table", comment, keys, columns=columns)

    def _full_types(self, schema: str, table: str, columns: list[str]) -> dict[str, str]:
        """These columns' types with the comments of their fields, which DESCRIBE leaves out.

        Whatever the table's format, the server lists them for a temporary view, which only this session has.
        """
        if not columns:
            return {}
        view, chosen = f"metaqa{uuid4().hex}", ", ".join(map(self.dialect.quoted, columns))
        with self.transaction() as session:
            session.run(f"CREATE TEMPORARY VIEW {view} AS SELECT {chosen} FROM {self.dialect.quoted(schema, table)}")
            types = {row[3]: row[5] for row in session.list("columns", schema, view).rows}
            session.run(f"DROP VIEW {view}")
        if set(types) != set(columns):
            raise QueryError("the server does not list the fields of its STRUCT columns. Scan a view of the table.")
        return types
