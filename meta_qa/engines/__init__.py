"""The record that says what an engine supplies, and the one registry of these records.

A built-in engine is a folder in `meta_qa.integrations` whose `__init__.py` holds its record, as `ENGINE`, and loads no
driver. A plug-in's record is found through its entry point.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from meta_qa.engines.exchange import ExchangeRules
from meta_qa.errors import MetaQaError, did_you_mean

if TYPE_CHECKING:
    from meta_qa.integrations.canonical.standard import Canonical
    from meta_qa.integrations.stores import Database
    from meta_qa.sources import Source
    from meta_qa.sql.syntax import Syntax
    from meta_qa.warehouse import Access, Warehouse
    from meta_qa.writing import Writer

T = TypeVar("T")

# To register an engine, add its folder here.
FOLDERS = (
    "bigquery",
    "clickhouse",
    "databricks",
    "duckdb",
    "files",
    "mysql",
    "postgres",
    "redshift",
    "snowflake",
    "spark",
    "sqlite",
    "trino",
)
FILES = "duckdb"  # the scheme of a plain path
BUCKETS = ("s3", "gs")  # the schemes of files and folders in a cloud's storage
LOCAL_STORE = "sqlite"  # the scheme of a plain path that is given as a history store
# Schemes with no record, for which sqlglot has another name than SQLAlchemy.
SQLGLOT_NAMES = {
    "mssql": "tsql",
    "sqlserver": "tsql",
    "teradatasql": "teradata",
    "awsathena": "athena",
    "exa": "exasol",
}


class Engine(NamedTuple):
    """What an engine supplies. Each part is a class or a function, or "module:name" so that it loads on first use."""

    warehouse: str | Callable[[Source, Access], Warehouse]
    name: str = ""  # for a built-in engine, sqlglot's name for its SQL
    title: str = ""  # as messages name it
    schemes: tuple[str, ...] = ()  # of its URLs; a plug-in's is the name of its entry point
    extra: str = ""  # the extra of meta_qa that installs its driver

    syntax: str | Syntax | None = None  # the functions and other SQL that users may write in descriptions
    exchange: ExchangeRules | None = None  # for exports and for dbt
    writer: str | Callable[[Any], Writer] | None = None  # writes descriptions, given the open warehouse
    canonical: str | type[Canonical] | None = None  # values as text and hashes that agree with every other engine's
    native_canonical: str | type[Canonical] | None = None  # a faster form, for when both sides are of this engine
    store: str | Callable[[Source], Database] | None = None  # holds history
    store_url: str = ""  # the form of a store's URL, for messages

    open_early: str | Callable[[Source], None] = lambda source: None  # starts on a source that is about to be read
    login_files: tuple[str, ...] = ()  # the environment variables that name files which its driver reads
    is_file: bool = False  # whether a source is one database file on this machine
    signature: bytes = b""  # the first bytes of such a file, by which a plain path is known to be one
    reads_files: bool = False  # whether its tables are data files, whose types are known only by reading them
    claims: Callable[[Source], bool] | None = None  # takes these sources from the engine whose scheme it shares
    listed_as: Callable[[Source], Source] = lambda source: source  # the one way in which runs spell a source's URL

    def load(self, part: str | T) -> T:
        """One of this record's parts, imported if it is given by name."""
        if not isinstance(part, str):
            return part
        module, _, name = part.partition(":")
        try:
            return cast(T, getattr(import_module(module), name))
        except ImportError as error:
            if self.extra:
                raise missing_extra(self.schemes[0], self.extra, error) from None
            raise MetaQaError(f"{self.title} could not be loaded: {error}") from error


def folder_engine(package: str, title: str, *parts: str, **more: Any) -> Engine:
    """The record of a built-in engine, whose parts are found by their usual names. `more` sets other fields.

    For the title "Trino", they are `Trino` in warehouse.py, `SYNTAX` in syntax.py, `TrinoCanonical` in canonical.py,
    and if `parts` has "writer" or "store", `TrinoWriter` in writer.py or `TrinoStore` in store.py.
    """
    name = package.rpartition(".")[2]
    engine = Engine(f"{package}.warehouse:{title}", name, title, (name,), name, f"{package}.syntax:SYNTAX")
    classes: dict[str, Any] = {part: f"{package}.{part}:{title}{part.title()}" for part in ("canonical", *parts)}
    return engine._replace(**classes | more)


@cache
def built_in() -> tuple[Engine, ...]:
    return tuple(import_module(f"meta_qa.integrations.{folder}").ENGINE for folder in FOLDERS)


def by_scheme(scheme: str) -> Engine | None:
    """The built-in engine with this scheme, or else the plug-in."""
    return next((each for each in built_in() if scheme in each.schemes and not each.claims), None) or _plug_in(scheme)


def by_dialect(name: str) -> Engine | None:
    """The built-in engine whose SQL sqlglot knows by this name."""
    return next((each for each in built_in() if each.name == name and not each.claims), None)


def exchange_rules(dialect: str | None) -> ExchangeRules:
    """The rules of the built-in engine whose SQL sqlglot knows by this name, or else the defaults."""
    engine = by_dialect(dialect or "")
    return (engine and engine.exchange) or ExchangeRules()


def sqlglot_name(name: str) -> str:
    """sqlglot's name for an engine, given the name that a URL, dbt or a contract has for it."""
    return next((each.name for each in built_in() if name in each.schemes), SQLGLOT_NAMES.get(name, name))


def engine_of(source: Source) -> Engine:
    """The engine that opens a source. One with no record is opened through SQLAlchemy, if sqlglot knows its SQL."""
    scheme = source.engine
    claimants = (each for each in built_in() if scheme in each.schemes and each.claims and each.claims(source))
    if found := next(claimants, None) or by_scheme(scheme):
        return found
    from sqlglot.dialects import DIALECT_MODULE_NAMES

    if (dialect := sqlglot_name(scheme)) in DIALECT_MODULE_NAMES:
        return Engine("meta_qa.integrations.alchemy.unknown:UnknownEngine", dialect, scheme, (scheme,), "sqlalchemy")
    known = sorted({*(each for engine in built_in() for each in engine.schemes), *_entry_points().names})
    hint = did_you_mean(scheme, [*known, *SQLGLOT_NAMES, *DIALECT_MODULE_NAMES]) or f" Use one of {', '.join(known)}."
    raise MetaQaError(f'no engine "{scheme}".{hint}')


def _entry_points() -> Any:
    from importlib.metadata import entry_points

    return entry_points(group="meta_qa.warehouses")


def _plug_in(scheme: str) -> Engine | None:
    """An entry point names a record, or only a warehouse."""
    if scheme not in (points := _entry_points()).names:
        return None
    try:
        loaded = points[scheme].load()
    except Exception as error:
        raise MetaQaError(f"the plug-in for {scheme} could not be loaded: {error}") from error
    engine = loaded if isinstance(loaded, Engine) else Engine(loaded)
    return engine._replace(name=engine.name or scheme, title=engine.title or scheme, schemes=(scheme,))


def missing_extra(feature: str, extra: str, error: ImportError) -> MetaQaError:
    cause = str(error).partition("\n")[0]
    return MetaQaError(
        f"{feature} needs the extra meta-qa[{extra}] ({cause}). In your clone, run: pip install '.[{extra}]'"
    )
