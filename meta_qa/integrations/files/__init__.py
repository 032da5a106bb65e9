"""Data files and Delta tables, on disk or in a bucket, as tables of a DuckDB that lasts for one command."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from meta_qa.engines import BUCKETS, FILES, Engine
from meta_qa.integrations.files.names import is_data

if TYPE_CHECKING:
    from meta_qa.sources import Source
    from meta_qa.warehouse import Access, Warehouse


def _connect(source: Source, access: Access) -> Warehouse:
    from meta_qa.integrations.files.warehouse import Files

    return Files(source, access)


def _claims(source: Source) -> bool:
    return source.engine in BUCKETS or (bool(source.database) and not source.host and is_data(source.database))


ENGINE = Engine(
    name="duckdb",
    title="files",
    schemes=(FILES, *BUCKETS),
    warehouse=_connect,
    reads_files=True,
    listed_as=lambda source: source if source.host else replace(source, database=os.path.abspath(source.database)),
    claims=_claims,
)
