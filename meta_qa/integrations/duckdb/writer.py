"""Writing DuckDB's comments. While its file is open for writing, no other process can edit them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import duckdb

from meta_qa.errors import QueryError
from meta_qa.integrations.comments import CommentWriter, Send, row_key
from meta_qa.integrations.duckdb.warehouse import DuckDB
from meta_qa.integrations.failures import first_line
from meta_qa.metadata import Table
from meta_qa.writing import Place


class DuckDBWriter(CommentWriter):
    warehouse: DuckDB
    batch_size = 1_000_000  # its locks hold up nobody, and each batch reads the whole catalog
    descriptions_query = """
    SELECT schema_name, table_name, column_name, comment FROM (
        SELECT database_name, schema_name, table_name, column_name, comment FROM duckdb_columns()
        UNION ALL SELECT database_name, schema_name, table_name, NULL, comment FROM duckdb_tables()
        UNION ALL SELECT database_name, schema_name, view_name, NULL, comment FROM duckdb_views()
    ) WHERE database_name = current_database() AND comment IS NOT NULL
    """

    def refusal(self, place: Place) -> str:
        if place.table.is_schema:
            return "DuckDB keeps no comment on a schema. Give it to a scan with --annotations, under schemas:."
        if place.column and len(place.column.path) > 1:
            return "DuckDB keeps no comment on a field inside a column. Give its checks to a scan with --annotations."
        return ""

    def missing_rights(self, tables: Sequence[Table]) -> dict[Table, str]:
        query = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
        [(path,)] = self.warehouse.fetch(query).rows
        is_writable = os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)  # its log goes beside it
        return {} if is_writable else dict.fromkeys(tables, "this user must be able to write the file and its folder.")

    def empty(self, candidates: Collection[Place]) -> list[Place]:
        rows = self.warehouse.fetch(f"{self.descriptions_query} AND comment = ''").rows
        found = {row[:3] for row in rows}
        return [place for place in candidates if row_key(place) in found]

    def query(self, tables: Iterable[Table]) -> str:
        return self.descriptions_query  # a filter by names takes time that grows with the square of their number

    @contextmanager
    def session(self) -> Iterator[Send]:
        with self.warehouse.connections.one() as cursor:
            try:
                yield lambda statements: cursor.execute(";\n".join(statements)).fetchall()
            except duckdb.Error as error:
                raise QueryError(first_line(error)) from None
            except RuntimeError as error:  # how the driver reports Ctrl-C on the thread that runs the statement
                if str(error) == "Query interrupted":
                    cursor.interrupt()
                    raise KeyboardInterrupt from None
                raise
            finally:
                with suppress(duckdb.Error):  # after a commit there is nothing to roll back
                    cursor.rollback()
