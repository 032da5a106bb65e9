"""The base of warehouses whose catalog is read schema by schema, and whose comments are written with no transaction."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from meta_qa.errors import Disconnected, MetaQaError, did_you_mean
from meta_qa.integrations.catalogs import unambiguous, with_ungranted_columns
from meta_qa.integrations.connections import PooledWarehouse
from meta_qa.integrations.failures import tolerating_refusal
from meta_qa.metadata import TIMES, Catalog, Column, Table
from meta_qa.warehouse import Wanted
from meta_qa.writing import Change, Outcome, Place, Writer, places, write_each_table

C = TypeVar("C")
UNREAD = "the server lists it, but gives none of its columns. Run DESCRIBE on it to see why."
INSTEAD = "Give its checks to a scan with --annotations."


class SchemaWarehouse(PooledWarehouse[C]):
    database = ""  # the catalog that holds the schemas, where the URL names one
    schema = ""  # the only one to read, if the URL names one

    @abstractmethod
    def schemas(self) -> Sequence[str]:
        """Their names, without the engine's own."""

    @abstractmethod
    def read(self, schemas: Sequence[str], wanted: Wanted, only: str = "") -> Catalog:
        """The wanted tables of one or more schemas. Given `only`, tables of other names need not be asked about."""

    def schema_comments(self, schemas: Sequence[str]) -> dict[str, str]:
        return {}

    def partly_granted(self, tables: Sequence[Table]) -> Iterable[Table]:
        """Those that have more columns than the engine lists for this login."""
        return ()

    def catalog(self) -> Catalog:
        return self.catalog_of(Wanted())

    def catalog_of(self, wanted: Wanted) -> Catalog:
        schemas = self.schemas()
        if self.schema and self.schema not in schemas:
            raise MetaQaError(f'{self.name} has no schema "{self.schema}".{did_you_mean(self.schema, schemas)}')
        if not (chosen := [self.schema] if self.schema else [*filter(wanted.schema, schemas)]):
            return Catalog((), self.database)
        comments = {schema: text for schema, text in self.schema_comments(chosen).items() if text}
        found = replace(self.read(chosen, wanted), database=self.database, schemas=comments)
        return with_ungranted_columns(found, [*self.partly_granted(found.tables)])

    def takes(self, statement: str) -> bool:
        """Whether the engine runs a statement of ours without an error."""
        with tolerating_refusal():
            self.ask(statement)
            return True
        return False

    def read_one(self, schema: str, name: str) -> Catalog:
        return self.read([schema], Wanted.only(schema, name), name)


def listed_catalog(tables: Sequence[Table], wanted: Wanted, unread: Mapping[tuple[str, str], str] = {}) -> Catalog:
    """A catalog of all that an engine has listed. A wanted table with no columns could not be read."""
    chosen = {(each.schema, each.name): each for each in tables if wanted.table(each.schema, each.name)}
    described = (table for _, table in sorted(chosen.items()) if table.columns)
    return Catalog(
        tuple(replace(table, columns=tuple(unambiguous(table.columns))) for table in described),
        unread={key: UNREAD for key, table in chosen.items() if not table.columns} | dict(unread),
        unwanted=tuple(key for each in tables if (key := (each.schema, each.name)) not in chosen),
    )


def partition_column(columns: Sequence[Column], names: Iterable[str]) -> str:
    """The one to window by, of the columns that partition a table: the first time, or else the first."""
    keys = [column for name in names for column in columns if column.path == (name,)]
    return min(keys, key=lambda column: column.kind not in TIMES).name if keys else ""


class StatementWriter(Writer):
    """Reads a table's descriptions, writes the new ones, and reads them back, as some servers drop one in silence."""

    is_atomic = False  # one statement can write all of a table's descriptions

    def __init__(self, warehouse: SchemaWarehouse[Any]) -> None:
        self.warehouse = warehouse

    @abstractmethod
    def statement(self, table: Table, texts: Mapping[Column | None, str]) -> str:
        """Sets the comments of these columns, where None is the table. There is just one, unless `is_atomic`."""

    def write(self, changes: Sequence[Change], outcome: Outcome, labels: Mapping[Table, str | None]) -> None:
        write_each_table(changes, outcome, self._write, "some of its descriptions may have been written.")

    def _write(self, table: Table, changes: Sequence[Change], outcome: Outcome) -> None:
        stored, texts, sent = self._stored(table), {}, []
        for change in changes:
            try:
                texts[change] = change.onto(stored.get(change.place.column_name) or None) or ""
            except MetaQaError as conflict:
                outcome.failed.append(f"{change.place}: {conflict}")
        for batch in [[*texts]] if self.is_atomic and texts else ([change] for change in texts):
            try:
                self.warehouse.ask(self.statement(table, {change.place.column: texts[change] for change in batch}))
            except Disconnected:
                raise
            except MetaQaError as error:
                outcome.failed.append(f"{Place(table) if self.is_atomic else batch[0].place}: {error}")
            else:
                outcome.written += batch
                sent += batch
        stored = self._stored(table) if sent else {}
        for change in sent:
            if stored.get(change.place.column_name) != texts[change]:
                outcome.written.remove(change)
                outcome.failed.append(f"{change.place}: the server took the comment, but did not keep it. {INSTEAD}")

    def _stored(self, table: Table) -> dict[str | None, str]:
        """The descriptions as they are now, by column."""
        if table.is_schema:
            return {None: self.warehouse.schema_comments([table.schema]).get(table.schema, "")}
        found = self.warehouse.read_one(table.schema, table.name)
        if not found.tables:
            raise MetaQaError(next(iter(found.unread.values()), "it is gone."))
        return {place.column_name: place.description for place in places(found.tables[0])}
