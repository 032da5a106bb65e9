"""The demo: a small shop in a DuckDB file, with a few planted faults, scanned and documented."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb

from meta_qa.commands.scan import scan
from meta_qa.config.outputs import PathName
from meta_qa.errors import MetaQaError
from meta_qa.integrations import connect
from meta_qa.integrations.duckdb.opening import CONFIG, openable
from meta_qa.results import Run


class Demo(NamedTuple):
    database: Path
    docs: Path
    run: Run


def demo(folder: PathName) -> Demo:
    """Build the shop, unless it is there from an earlier demo and may have been played with. Then scan it."""
    database, docs = Path(folder, "shop.duckdb"), Path(folder, "docs")
    if database.exists():
        _require_demo(database)
    else:
        _build(database)
    scan(database, docs=docs, html=True)
    return Demo(database, docs, scan(database, docs=docs))


def _require_demo(database: Path) -> None:
    with connect(database) as warehouse:
        if not warehouse.fetch("SELECT 1 FROM duckdb_functions() WHERE function_name = 'meta_qa_dice'").rows:
            raise MetaQaError(f"{database} is not the demo's, so it was left as it is. Choose another folder.")


def _build(database: Path) -> None:
    openable(os.path.abspath(database))
    try:
        database.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=database.parent) as scratch:
            draft = Path(scratch, "draft.duckdb")
            with duckdb.connect(draft, config=CONFIG) as connection:
                connection.execute(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
            draft.replace(database)
    except (OSError, duckdb.IOException) as error:
        raise MetaQaError(f"cannot build {database}: {error}") from None
