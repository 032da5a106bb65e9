"""What a catalog holds: tables, columns and the annotations in their descriptions."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

from meta_qa.datatypes import DataType, standard_type
from meta_qa.datatypes import Kind as Kind  # plug-ins import it from here
from meta_qa.errors import Mistake, Spot, UnknownName, did_you_mean
from meta_qa.grouping import group_by

T = TypeVar("T")
Argument: TypeAlias = "str | int | Decimal | bool | tuple[Argument, ...] | None"
Severity: TypeAlias = Literal["assert", "warn"]
_LABELS = r"(?is)\b(enum\d*|set)\('.*'[^')]*\)"


@dataclass(frozen=True)
class Call:
    """One check as it was written. Names are in lower case, and numbers are exact."""

    name: str
    args: tuple[Argument, ...] = ()
    kwargs: tuple[tuple[str, Argument], ...] = ()
    severity: Severity = "assert"
    spot: Spot | None = field(default=None, compare=False)  # of the operator's name
    spots: Mapping[int | str, Spot] = field(default_factory=dict, compare=False)  # of each argument
    mistake: Mistake | None = field(default=None, compare=False)  # in its arguments, which stops no other check


def make_call(name: str, *args: Argument, **kwargs: Argument) -> Call:
    """A check that code builds, such as `make_call("between", min=0)`. Named arguments that are None are left out."""
    return Call(name, args, tuple((key, value) for key, value in kwargs.items() if value is not None))


@dataclass(frozen=True)
class Annotation:
    """A parsed description. With bad syntax it has a `mistake`, its prose, and no checks."""

    prose: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    checks: tuple[Call, ...] = ()
    spots: Mapping[str, Spot] = field(default_factory=dict, compare=False)  # of each parameter's value
    mistake: Mistake | None = field(default=None, compare=False)

    def over(self, under: Annotation) -> Annotation:
        """The two merged. This one's prose and parameters win. All checks are kept, and so is a mistake."""
        params, spots = {**under.params, **self.params}, {**under.spots, **self.spots}
        checks = under.checks + self.checks
        return Annotation(self.prose or under.prose, params, checks, spots, self.mistake or under.mistake)


NUMBERS = frozenset({Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT})
TIMES = frozenset({Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ})
TEXTS = frozenset({Kind.TEXT, Kind.UUID})


class Column(NamedTuple):
    """A column, or a field inside one. An array is `repeated`, and has the kind of its elements."""

    path: tuple[str, ...]
    type: str  # as the engine spells it, for people to read; code asks `data_type`
    kind: Kind
    description: str = ""
    nullable: bool = True
    repeated: bool = False
    hidden: str = ""  # why its values may not be the real ones, such as masking
    denied: str = ""  # why it cannot be read, where the catalog shows that
    untyped: bool = False  # a file's column with no value, which is of whatever kind a check needs
    parsed: DataType | None = None  # the type as its engine understands it
    written: str = ""  # in a text file, the name under which queries find the text that its values were read from
    is_declared: bool = False  # a file's column that is read as a given type, which some values may not fit
    null_doubt: str = ""  # why it is unclear which values of a file's column are NULL

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def stored_type(self) -> str:
        """The type without the labels that an enum lists, which are the values of rows and so stay out of history."""
        return re.sub(_LABELS, r"\1", self.type) if "'" in self.type else self.type

    @property
    def data_type(self) -> DataType:
        """The parsed type. If the engine gave none, the spelling is read as standard SQL."""
        return self.parsed or standard_type(self.type, self.kind, self.repeated)


class ForeignKey(NamedTuple):
    columns: tuple[str, ...]
    parent: str  # schema.table
    parent_columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Table:
    """A table or view. Each field of a record follows it in `columns`."""

    schema: str
    name: str
    columns: tuple[Column, ...]
    description: str = ""
    type: str = "table"  # or view, materialized view, external table
    database: str = ""  # where queries have to name it, as BigQuery's name the project
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    unique: frozenset[str] = frozenset()  # columns that the engine itself keeps free of repeats
    rows: int | None = None  # the catalog's estimate; it shapes queries and never a result
    size: int | None = None  # in bytes, as the catalog estimates it
    labels: Mapping[str, str] = field(default_factory=dict)
    first_rows: int | None = None  # set on a copy that stands for a sample: only this many rows are read
    query: str = ""  # a SELECT that gives its rows, where it is not a table of the catalog
    partitioned_by: str = ""  # a column or a pseudo-column
    clustered_by: tuple[str, ...] = ()
    needs_partition_filter: bool = False
    pseudo_columns: tuple[Column, ...] = ()  # can be queried, but have no description
    shards: tuple[str, ...] = ()  # of a family such as events_*: each member's suffix, oldest first
    hidden: str = ""  # why some rows may be hidden, such as row-level security
    is_text_file: bool = False  # it has no types of its own, and can be read by those of a contract or another table
    source: str = ""  # its source's label, set only where the tables of several sources are shown together

    @cached_property
    def full_name(self) -> str:
        return self.sibling(self.name if self.query and not self.schema else f"{self.schema}.{self.name}")

    def sibling(self, full_name: str) -> str:
        """The name under which another table of the same source is shown."""
        return f"{self.source}:{full_name}" if self.source else full_name

    @property
    def is_schema(self) -> bool:
        """Whether it only stands for a schema, as the holder of that schema's description. Its name is then `*`."""
        return self.type == "schema"

    @property
    def has_times(self) -> bool:
        return any(column.kind in TIMES and not column.repeated for column in self.columns + self.pseudo_columns)

    @cached_property
    def pruned_by(self) -> frozenset[str]:
        """The columns on which a filter lets the engine skip data."""
        pseudo = (column.name for column in self.pseudo_columns)
        return frozenset(filter(None, (self.partitioned_by, *self.clustered_by, *pseudo)))

    @cached_property
    def column_names(self) -> Names[Column]:
        return Names("column", {column.name: column for column in self.columns + self.pseudo_columns})

    def column(self, name: str) -> Column:
        return self.column_names.find(name)

    def describable_column(self, name: str) -> Column:
        """As `column`, for a description to be put on it."""
        if (found := self.column(name)) in self.pseudo_columns:
            raise Mistake("a pseudo-column takes no description. Put its checks on the table.")
        return found


@dataclass(frozen=True)
class Catalog:
    tables: tuple[Table, ...]
    database: str = ""  # or project: what a name of three parts starts with
    unread: Mapping[tuple[str, str], str] = field(default_factory=dict)  # why, by schema and table (`*` for all)
    unwanted: tuple[tuple[str, str], ...] = ()  # the schema and name of tables that were listed, but not described
    schemas: Mapping[str, str] = field(default_factory=dict)  # the description of each schema or dataset that has one
    has_families: bool = False  # in this engine, a name such as events_* means a family of shards

    @cached_property
    def schema_names(self) -> Names[Table]:
        """For each schema, a table that stands for it."""
        names = {*self.schemas, *(table.schema for table in self.tables), *(schema for schema, _ in self.unwanted)}
        found = {name: Table(name, "*", (), self.schemas.get(name, ""), "schema") for name in sorted(names)}
        return Names("schema", found)

    @cached_property
    def table_names(self) -> Names[Table]:
        return Names("table", {table.full_name: table for table in self.tables})

    def table(self, name: str) -> Table:
        """A table by `schema.table`, with or without its database, or by a bare name that only one schema has."""
        if found := self.table_names.get(name) or self.table_names.get(name := self.local_name(name)):
            return found
        alike = self._bare_names.get(name.casefold(), [])
        if len(alike) > 1:
            raise Mistake(f'table "{name}" could be {" or ".join(t.full_name for t in alike)}. Write it in full.')
        if not alike and len(parts := name.rsplit(".", 2)) == 3 and self.table_names.get(".".join(parts[1:])):
            here = f'the source is "{self.database}"' if self.database else "the source has no databases"
            remedy = "Write the name without it to mean the table here, as import dbt --database does."
            raise Mistake(f'it is in the database "{parts[0]}", and {here}. {remedy}')
        return alike[0] if alike else self.table_names.find(name)

    def family_of(self, full_name: str) -> Table | None:
        """The family whose shards have names like this one."""
        family = self.table_names.exact.get(f"{full_name[:-8]}*") if full_name[-8:].isdecimal() else None
        return family if family and family.shards else None

    def lacks(self, full_name: str) -> bool:
        """Whether there is surely no such table or shard. One in a part that could not be read may still exist."""
        if full_name in self.table_names.exact or self.family_of(full_name):
            return False
        return not any(fnmatchcase(full_name, f"{schema}.{name}") for schema, name in self.unread)

    def local_name(self, name: str) -> str:
        """A name of three parts without the first, if that is this catalog's database."""
        first, rest = name[: len(self.database) + 1], name[len(self.database) + 1 :]
        return rest if first.casefold() == f"{self.database}.".casefold() and "." in rest else name

    @cached_property
    def _bare_names(self) -> dict[str, list[Table]]:
        return group_by(self.tables, lambda table: table.name.casefold())


class Names(Generic[T]):
    """Looks things up by name: exactly, or else in any letter case if only one matches."""

    def __init__(self, noun: str, exact: Mapping[str, T]) -> None:
        self.noun, self.exact = noun, exact

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        return group_by(self.exact, str.casefold)

    def get(self, name: str) -> T | None:
        if name in self.exact:
            return self.exact[name]
        alike = self._spellings.get(name.casefold(), [])
        if len(alike) > 1:
            choices = " or ".join(f'"{spelling}"' for spelling in alike)
            raise Mistake(f'{self.noun} "{name}" could be {choices}. Write it exactly.')
        return self.exact[alike[0]] if alike else None

    def find(self, name: str) -> T:
        found = self.get(name)
        if found is None:
            raise UnknownName(f'no {self.noun} "{name}".{did_you_mean(name, self.exact)}')
        return found
