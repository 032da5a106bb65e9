"""The hidden file that stores the index's rows, so that a scan of a few tables can keep the rows of the others."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from meta_qa.commands.result_files import LARGEST_READ
from meta_qa.config.files import read_text
from meta_qa.errors import MetaQaError
from meta_qa.reports import wording
from meta_qa.reports.pages import IndexRow, Link
from meta_qa.results import BROKEN, Result


def file_name(html: bool) -> str:
    return f".meta-qa-{'site' if html else 'index'}.jsonl"


def file_text(rows: Iterable[IndexRow], html: bool) -> str:
    needed = rows if html else map(_for_markdown, rows)
    return "".join(f"{json.dumps(row)}\n" for row in sorted(needed, key=lambda row: row.name))


def _for_markdown(row: IndexRow) -> IndexRow:
    """The row without what the Markdown index does not show, which would only add to each diff."""
    return row._replace(prose="", words=(), scanned="", notable=row.notable if row.is_missing else ())


def load(path: Path) -> dict[str, IndexRow]:
    """The saved rows by name. There are none if the file is lost, or was mangled by a merge."""
    try:
        rows = [_row(json.loads(line)) for line in read_text(path, LARGEST_READ).splitlines()[1:]]
    except (MetaQaError, ValueError, TypeError):
        return {}
    return {row.name: row for row in rows}


def _row(saved: list[Any]) -> IndexRow:
    row = IndexRow(*saved)
    row = row._replace(parents=[Link(*link) for link in row.parents], notable=[Result(*r) for r in row.notable])
    if len(saved) > IndexRow._fields.index("owned"):
        return row
    # Release 0.1.0 saved how many checks were broken, but not which they were or whose.
    message = ", ".join(wording.tallies(row.states).values())
    summary = [Result("", row.name, None, None, None, s, message=message) for s in BROKEN if s == row.state]
    notable = [result._replace(owner=", ".join(row.owners)) for result in summary]
    return row._replace(owned={owner.lower(): row.states for owner in row.owners}, notable=notable)
