"""A folder for each engine, and what they share. `meta_qa.engines` is their registry."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from copy import copy
from typing import TYPE_CHECKING

from meta_qa.config.outputs import note_database
from meta_qa.engines import Engine, built_in, engine_of
from meta_qa.errors import MetaQaError
from meta_qa.sources import Source, resolve

if TYPE_CHECKING:
    from meta_qa.dialect import Dialect
    from meta_qa.warehouse import Access, Warehouse


def open_early(source: Source) -> None:
    """Let the source's engine get ready, on another thread, for a `connect` that will only read."""
    with suppress(MetaQaError):  # `connect` raises it again
        engine = engine_of(source)
        engine.load(engine.open_early)(source)


@contextmanager
def connect(source: str | os.PathLike[str] | Source, access: Access | None = None) -> Iterator[Warehouse]:
    from meta_qa.warehouse import Access

    found = resolve(source)
    if found.database and not found.host:
        note_database(found.database)
    engine = engine_of(found)
    if engine.is_file and found.host:
        raise MetaQaError(f"a {engine.title} URL has three slashes before its path: {found.engine}:///{found.host}.")
    if engine.is_file and not os.path.isfile(found.database):
        raise MetaQaError(f'there is no {engine.title} file "{found.database}".')
    with closing(engine.load(engine.warehouse)(found, access or Access())) as warehouse:
        warehouse.record = engine
        if (engine.syntax or engine.exchange) and engine not in built_in():
            warehouse.dialect = _with_parts(warehouse.dialect, engine)
        yield warehouse


def _with_parts(dialect: Dialect, plug_in: Engine) -> Dialect:
    """A dialect with a plug-in's own syntax and exchange rules, in place of those that it finds by its name."""
    own = copy(dialect)
    own.syntax = plug_in.load(plug_in.syntax or dialect.syntax)
    own.exchange = plug_in.exchange or dialect.exchange
    return own
