"""Which paths are data files, and in which format."""

from __future__ import annotations

import os
from pathlib import Path

FORMATS = {".csv": "csv", ".tsv": "csv", ".parquet": "parquet", ".jsonl": "json", ".ndjson": "json", ".json": "json"}
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_gzipped(path: str | Path) -> bool:
    return str(path).lower().endswith(".gz")


def split_ending(path: str | Path) -> tuple[str, str]:
    """Orders.CSV.gz gives Orders and .csv."""
    stem, ending = os.path.splitext(str(path)[:-3] if is_gzipped(path) else path)
    return stem, ending.lower()


def format_of(path: str) -> str:
    """It is empty for a file that holds no data."""
    return FORMATS.get(split_ending(path)[1], "")


def is_workbook(path: str) -> bool:
    return path.lower().endswith(WORKBOOKS)


def is_data(path: str) -> bool:
    """Whether a path names data files, and not a database."""
    return os.path.isdir(path) or bool(format_of(path)) or is_workbook(path)
