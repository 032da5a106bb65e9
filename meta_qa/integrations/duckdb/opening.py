"""Opens a DuckDB file on another thread. It imports little, so that DuckDB can work while Python loads the rest."""

from __future__ import annotations

import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import duckdb

from meta_qa.errors import MetaQaError
from meta_qa.sources import Source

CONFIG: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}
# No macro can change this, as it names each function in full and uses no operator.
OWN_NAMES = """
SELECT 1 FROM system.main.duckdb_functions() WHERE NOT internal
UNION ALL SELECT 1 FROM system.main.duckdb_types() WHERE NOT internal
"""


class Opened(NamedTuple):
    database: duckdb.DuckDBPyConnection
    has_own_names: bool  # it defines a macro or a type


_started: dict[tuple[str, bool], Future[Opened]] = {}  # by path and whether it is writable


def open_early(source: Source) -> None:
    """Start to open the file read-only, for the `opening` that follows."""
    if os.path.isfile(path := os.path.abspath(source.database)):
        _started[path, False] = opening(path, False)


def opening(path: str, writable: bool) -> Future[Opened]:
    return _started.pop((path, writable), None) or ThreadPoolExecutor(1).submit(_open, path, writable)


def _open(path: str, writable: bool) -> Opened:
    database = duckdb.connect(openable(path), read_only=not writable, config=CONFIG)
    return Opened(database, bool(database.execute(OWN_NAMES).fetchall()))


def openable(path: str) -> str:
    if re.search("[\ud800-\udfff]", path):
        raise MetaQaError(f"DuckDB cannot open {path}, as that path is not UTF-8. Rename it, or use a UTF-8 locale.")
    return path
