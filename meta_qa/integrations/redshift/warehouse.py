"""A Redshift database as a warehouse. It reads the catalog, runs queries, and looks for policies that hide data."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from meta_qa.errors import Disconnected, QueryError
from meta_qa.integrations.catalogs import Rows, typed_column
from meta_qa.integrations.connections import PooledWarehouse
from meta_qa.integrations.redshift import ENGINE, policies
from meta_qa.integrations.redshift.case_sensitivity import CaseSensitivity
from meta_qa.integrations.redshift.catalog import LATE_BINDING, LOCAL, MASKED, UNBOUND, build_catalog, is_system
from meta_qa.integrations.redshift.datashares import shared_catalog
from meta_qa.integrations.redshift.dialect import RedshiftDialect
from meta_qa.integrations.redshift.login import login_of
from meta_qa.integrations.redshift.session import Reply, Session
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sources import Source
from meta_qa.warehouse import Access, Answer, Wanted


class Redshift(PooledWarehouse[Session]):
    has_policies = True
    dialect = RedshiftDialect()

    def __init__(self, source: Source, access: Access) -> None:
        self.login, self.case_sensitivity = login_of(source), CaseSensitivity()
        setting = cache(partial(policies.changed_setting, self._rows))
        self._policies = cache(partial(policies.read_policies, self._rows, self.dialect, setting))
        self._is_partial = False  # whether a catalog was read that leaves tables out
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
        self._is_partial |= wanted != Wanted()
        relations, attributes, constraints, namespaces = (reply.rows for reply in self._read(*LOCAL))
        if not relations:  # the database was made from a datashare, or is empty
            found = shared_catalog(self._rows, self.dialect, wanted)
        else:
            schemas = {name for name, _ in namespaces if not is_system(name) and wanted.schema(name)}
            schemas |= {schema for _, schema, name, *_ in relations if wanted.table(schema, name)}
            query = UNBOUND.format(self.dialect.literals(*sorted(schemas)))
            subject = "the columns of late-binding views and external tables"
            unbound = self._rows_or_warning(query, subject) if schemas else []
            masked = self._rows_or_warning(MASKED, "masking policies")
            found = build_catalog(relations, attributes, constraints, unbound, masked)
            unwanted = {table for table in found.tables if table.type == LATE_BINDING and table.schema not in schemas}
            found = replace(
                found,
                tables=tuple(table for table in found.tables if table not in unwanted),
                unwanted=tuple(sorted((table.schema, table.name) for table in unwanted)),
                schemas={name: text for name, text in namespaces if text and not is_system(name)},
            )
        self.case_sensitivity.learn(found.tables)
        return found

    def outside(self, name: Sequence[str]) -> Table | None:
        if len(name) != 2 or not self._is_partial:
            return None
        return self.catalog_of(Wanted.only(*name)).table_names.get(".".join(name))

    def _rows_or_warning(self, query: str, subject: str) -> Rows:
        """The rows, or none and a warning. One broken view or unreachable catalog must not stop the whole scan."""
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

    def fetch(self, query: str) -> Answer:
        [reply] = self._read(query)
        return Answer([name for name, _ in reply.columns], reply.rows)

    def describe(self, query: str) -> tuple[Column, ...]:
        """The columns that a SELECT with no LIMIT of its own would give."""
        [reply] = self._read(f"{query} LIMIT 0")
        return tuple(typed_column(name, type_name, self.dialect.types) for name, type_name in reply.columns)

    def _rows(self, query: str, settings: Sequence[str] = ()) -> Rows:
        return self._read(query, settings=settings)[0].rows

    def _read(self, *queries: str, settings: Sequence[str] = ()) -> list[Reply]:
        with self.connections.one() as session:
            return session.read(queries, [*settings, *self.case_sensitivity.settings(queries)])
