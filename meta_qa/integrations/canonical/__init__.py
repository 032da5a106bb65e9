"""For `compare`: how each engine writes a value as text that is the same on every engine, and how it hashes that."""

from __future__ import annotations

from contextlib import suppress

from sqlglot import exp

from meta_qa.engines import Engine, built_in, by_dialect
from meta_qa.errors import MetaQaError, QueryError
from meta_qa.integrations.canonical.standard import Canonical
from meta_qa.warehouse import Warehouse


def canonicals_of(source: Warehouse, target: Warehouse) -> tuple[Canonical, Canonical]:
    """The canonical form for each side. Two servers of one engine may share a faster one that only they have."""
    own, other = _engine(source), _engine(target)
    if own.native_canonical and own.native_canonical == other.native_canonical:
        native = own.load(own.native_canonical)(source.dialect)
        probe = native.write(exp.Select(expressions=[native.probe()]))
        with suppress(QueryError):  # a server that only speaks the engine's protocol
            if source.fetch(probe).rows == target.fetch(probe).rows:
                return native, native
    return own.load(own.canonical or Canonical)(source.dialect), other.load(other.canonical or Canonical)(
        target.dialect
    )


def _engine(warehouse: Warehouse) -> Engine:
    """An engine that states no canonical text has that of the built-in engine whose SQL it speaks."""
    for engine in (warehouse.record, by_dialect(warehouse.dialect.name)):
        if engine and engine.canonical:
            return engine
    raise MetaQaError(
        f"only the schema of {warehouse.name} can be compared. Rows and columns can be in files, "
        f"and on {', '.join(each.name for each in built_in() if each.canonical)}."
    )
