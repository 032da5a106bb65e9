"""Which paths are data files, and in which format."""

from __future__ import annotations

import os
from pathlib import Path

FORMATS = {".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".jsonl": "json", ".ndjson": "json", ".json": "json"}

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def plain_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def format_of(path: Path) -> str | None:
    return FORMATS.get(plain_name(path).suffix.lower())


def is_data(path: Path) -> bool:
    """Whether a path names data files, and not a database."""
    return os.path.isdir(path) or format_of(path) is not None or path.suffix.lower() in WORKBOOKS
