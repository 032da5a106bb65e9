"""The protocol through which the core uses an open source, whatever its engine."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from meta_qa.config.budget import Budget
from meta_qa.dialect import Dialect
from meta_qa.errors import QueryError
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sql import Sql

if TYPE_CHECKING:
    from meta_qa.binding.checks import Check
    from meta_qa.config.file_settings import Declared, FileSettings
    from meta_qa.engines import Engine


@dataclass(frozen=True)
class Access:
    """The limits and rights with which warehouses are opened. Those opened with one Access share one budget."""

    timeout: float | None = None  # seconds for each query, after which it is cancelled on the server
    max_bytes: int | None = None  # for all queries together, where bytes are billed; None is the default budget
    writable: bool = False
    budget: Budget = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "budget", Budget(self.max_bytes))


class Answer(NamedTuple):
    names: list[str]
    rows: list[tuple[Any, ...]]

    def records(self) -> list[dict[str, Any]]:
        """Each row's values by the names of their columns."""
        return [dict(zip(self.names, row, strict=True)) for row in self.rows]


class Wanted(NamedTuple):
    """The tables that a command needs to have described. By default that is all of them."""

    schema: Callable[[str], bool] = lambda schema: True  # whether a schema could hold one
    table: Callable[[str, str], bool] = lambda schema, name: True

    @staticmethod
    def only(schema: str, name: str) -> Wanted:
        """One table, in any letter case."""
        return Wanted(
            lambda other: other.casefold() == schema.casefold(),
            lambda *other: ".".join(other).casefold() == f"{schema}.{name}".casefold(),
        )


class Partition(NamedTuple):
    """A partition or a shard, as the engine's metadata shows it. A table that has neither is one partition."""

    rows: int
    fingerprint: str  # it changes whenever a row does, and is empty if there is any doubt of that
    period: tuple[datetime, datetime] | None = None  # in a table partitioned by time: from its start up to its end


class Partitioning(Protocol):
    """The SQL for the partitions of a table, which `Table.partitioned_by` divides."""

    def name_of_row(self) -> Sql:
        """The name of the partition that holds a row."""

    def filter(self, names: Collection[str]) -> Sql:
        """A condition that keeps the rows of these partitions, and by which the engine skips most others."""


class Contents(NamedTuple):
    """What a table holds, as far as the engine can tell without reading a row."""

    partitions: Mapping[str, Partition]  # by name
    partitioning: Partitioning | None
    taken_at: datetime  # by the engine's own clock
    definition: str  # it changes when the table is replaced, when its columns change, and with the login
    modified: str  # it changes at any write, whether of rows or of descriptions
    described: str  # it changes with the table's descriptions, labels and options


class Warehouse(Protocol):
    """An open source. A subclass needs `name`, `dialect`, `catalog` and `fetch`, and inherits the rest."""

    name: str  # a URL that tells this source from any other, and holds no secret
    dialect: Dialect
    record: Engine | None = None  # of the engine that opened it, which `connect` sets
    jobs: int = 4  # how many queries to run side by side, unless told
    bytes_billed: int | None = None  # so far
    bytes_left: int | None = None  # of the budget
    tracks_changes: bool = False  # whether it has `contents`
    is_one_table: bool = False  # whether the source is itself a table, as one file is
    has_policies: bool = False  # whether the tables named in a user's own query have to be asked about, by `hidden`

    # The catalog

    def catalog(self) -> Catalog:
        """Every table and view outside the system schemas, read in bulk."""

    def catalog_of(self, wanted: Wanted) -> Catalog:
        """A catalog with at least the wanted tables. An engine that leaves others out must find them in `outside`."""
        return self.catalog()

    def outside(self, name: Sequence[str]) -> Table | None:
        """A table that the catalog does not list, by the parts of its name, for `related_to`."""
        return None

    def describe(self, query: str) -> tuple[Column, ...]:
        """The columns that a SELECT would give, as the catalog would list them."""
        raise QueryError("this engine cannot tell the types of a query's columns. Compare a view instead.")

    # Queries

    def vet(self, check: Check) -> None:
        """Raise a Mistake if this engine's answer to the check could be wrong."""
        return

    def fetch(self, query: str) -> Answer:
        """Run a query, read-only, from any thread. A QueryError's message holds no row's value and no secret."""

    def fetch_unless_locked(self, query: str) -> Answer:
        """Like `fetch`, but an engine may raise Locked where the query would have to wait for another session."""
        return self.fetch(query)

    def fetch_measures(self, query: str, tables: Sequence[Table]) -> Answer:
        """Like `fetch_unless_locked`, for a query of the planner's. An engine may tune itself to the tables' sizes."""
        return self.fetch_unless_locked(query)

    def is_unchanged(self) -> bool:
        """Whether the engine can prove that no stored table has changed since the catalog was read."""
        return False

    def lost_keys(self, tables: Collection[Table]) -> Collection[Table]:
        """Those of these tables whose `unique` columns the engine may have stopped enforcing since it listed them."""
        return () if self.is_unchanged() else tables

    def cancel(self) -> None:
        """Stop the running queries on the server, and refuse new ones. It may be called more than once."""

    def close(self) -> None:
        """Close the connections."""
        return None

    # Where bytes are billed

    def cost(self, query: str) -> int | None:
        """The bytes that a query would bill, where the engine can tell. Raises QueryError if it would be refused."""
        return None

    def free_row_count(self, table: Table) -> int | None:
        """A count that costs nothing and is 0 only if the table has no row, or None if there is none."""
        return table.rows

    def contents(self, tables: Collection[Table], *, again: bool = False) -> dict[Table, Contents]:
        """The partitions of those tables whose metadata shows every change to what this login reads.

        The engine is asked about a table only once, unless `again` is set.
        """
        return {}

    # Where policies can hide data. Each gives a reason in words, which is empty if nothing is hidden.

    def hidden(self, table: Table) -> str:
        """Why some of the table's rows may be hidden. An engine whose catalog does not show that may look now."""
        return table.hidden

    def masked(self, table: Table, column: Column) -> str:
        """Why a column's values may not be the real ones. An engine whose catalog does not show that may look now."""
        return column.hidden

    def type_definitions(self, tables: Sequence[Table]) -> list[str]:
        """The statements that create the types that users made and that these tables need, in the order to run them."""
        return []

    def hidden_from(self, query: str, tables: Sequence[Table]) -> str:
        """Why a query that has run may not have seen these tables' real data, where only running it shows that."""
        return ""

    # Where tables are files

    def use_file_settings(self, settings: Sequence[tuple[str, FileSettings]]) -> None:
        """Take the `file:` settings of tables, by name, before any is read. Only a source of files needs them."""
        return

    def with_types(self, table: Table, types: Mapping[str, Declared]) -> Table:
        """The table with these columns read as these types, if it is a text file. Any other table is unchanged."""
        return table
