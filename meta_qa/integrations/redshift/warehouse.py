"""A Redshift database as a warehouse. It reads the catalog, runs queries, and looks for policies that hide data."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Disconnected, QueryError
from meta_qa.integrations.catalogs import Rows
from meta_qa.integrations.connections import PooledWarehouse
from meta_qa.integrations.redshift import ENGINE, policies
from meta_qa.integrations.redshift.capitals import Capitals
from meta_qa.integrations.redshift.catalog import (
    LATE_BINDING,
    LOCAL,
    MASKED,
    UNBOUND,
    build_catalog,
    is_system,
    listed,
    result_column,
)
from meta_qa.integrations.redshift.datashares import shared_catalog
from meta_qa.integrations.redshift.dialect import RedshiftDialect
from meta_qa.integrations.redshift.failures import Protected
from meta_qa.integrations.redshift.login import login_of
from meta_qa.integrations.redshift.session import Reply, Session
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sources import Source
from meta_qa.warehouse import Access, Answer, Wanted


class Redshift(PooledWarehouse[Session]):
    has_policies = True
    dialect = RedshiftDialect()

    def __init__(self, source: Source, access: Access) -> None:
        self.login, self.capitals = login_of(source), Capitals()
        self._policies = cache(self._read_policies)
        self._changed_setting = cache(lambda: policies.other_than(self._rows(policies.DEFAULT)[0][0]))
        self._is_narrowed = False
        super().__init__(ENGINE.listed_as(source), access)

    def connect(self) -> Session:
        return Session(self.login, self.access.timeout)

    def interrupt(self, connection: Session) -> None:
        connection.stop()

    def is_broken(self, connection: Session) -> bool:
        return connection.is_broken

    def catalog(self) -> Catalog:
        return self.catalog_of(Wanted())

    def catalog_of(self, wanted: Wanted) -> Catalog:
        self._is_narrowed |= wanted != Wanted()
        relations, attributes, constraints, namespaces = (reply.rows for reply in self._read(*LOCAL))
        if relations:
            schemas = {name for name, _ in namespaces if not is_system(name) and wanted.schema(name)}
            schemas |= {schema for _, schema, name, *_ in relations if wanted.table(schema, name)}
            subject = "the columns of late-binding views and external tables"
            unbound = self._optional(UNBOUND.format(listed(schemas)), subject) if schemas else []
            masked = self._optional(MASKED, "masking policies")
            found = build_catalog(relations, attributes, constraints, unbound, masked)
            unwanted = {table for table in found.tables if table.type == LATE_BINDING and table.schema not in schemas}
            found = replace(
                found,
                tables=tuple(table for table in found.tables if table not in unwanted),
                unwanted=tuple(sorted((table.schema, table.name) for table in unwanted)),
                schemas={name: text for name, text in namespaces if text and not is_system(name)},
            )
        else:
            found = shared_catalog(self._rows, wanted)
        self.capitals.learn(found.tables)
        return found

    def outside(self, name: Sequence[str]) -> Table | None:
        if len(name) != 2 or not self._is_narrowed:
            return None
        return self.catalog_of(Wanted.only(*name)).table_names.get(".".join(name))

    def _optional(self, query: str, subject: str) -> Rows:
        """One broken view, or an external catalog that is out of reach, must not cost the other tables their scan."""
        try:
            return self._rows(query)
        except Disconnected:
            raise
        except QueryError as error:
            logging.getLogger(__name__).warning("cannot read %s: %s", subject, error)
            return []

    def hidden(self, table: Table) -> str:
        return self._policies(table).rows

    def masked(self, table: Table, column: Column) -> str:
        return column.hidden or self._policies(table).values

    def _read_policies(self, table: Table) -> policies.Policies:
        return policies.read_policies(table, partial(self._plan, table), self._changed_setting)

    def _plan(self, table: Table, settings: Sequence[str]) -> Rows:
        """The plan of reading every column, or of counting rows where a column is denied or nested."""

        def plan(selected: sql.Tree) -> Rows:
            return self._rows(f"EXPLAIN {self.dialect.write(self.dialect.select([selected], table))}", settings)

        try:
            return plan(exp.Star())
        except (Protected, Disconnected):
            raise
        except QueryError:
            return plan(sql.count())

    def fetch(self, query: str) -> Answer:
        [reply] = self._read(query)
        return Answer([name for name, _ in reply.columns], reply.rows)

    def describe(self, query: str) -> tuple[Column, ...]:
        """The columns that a SELECT with no LIMIT of its own would give."""
        [reply] = self._read(f"{query} LIMIT 0")
        return tuple(result_column(name, oid) for name, oid in reply.columns)

    def _rows(self, query: str, settings: Sequence[str] = ()) -> Rows:
        return self._read(query, settings=settings)[0].rows

    def _read(self, *queries: str, settings: Sequence[str] = ()) -> list[Reply]:
        with self.connections.one() as session:
            return session.read(queries, [*settings, *self.capitals.settings(queries)])
