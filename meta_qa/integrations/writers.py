"""Opening a source in order to write its descriptions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from meta_qa.engines import built_in, engine_of
from meta_qa.errors import MetaQaError
from meta_qa.integrations import connect
from meta_qa.sources import Source
from meta_qa.text.wording import listed
from meta_qa.warehouse import Access, Warehouse
from meta_qa.writing import Writer


def writer_for(source: Source) -> Callable[[Warehouse], Writer]:
    """The writer of a source's engine, or an error if it has none. No connection is made."""
    engine = engine_of(source)
    if engine.writer is None:
        writable = listed(each.title for each in built_in() if each.writer)
        raise MetaQaError(
            f"descriptions cannot be written to {source.database if engine.reads_files else source}, only to "
            f"{writable} databases. Keep them in a file, and scan with --annotations."
        )
    return engine.load(engine.writer)


@contextmanager
def opened(
    source: Source, timeout: float | None, dry_run: bool = False, max_bytes: int | None = None
) -> Iterator[tuple[Warehouse, Writer]]:
    writer = writer_for(source)
    with connect(source, Access(timeout, max_bytes, writable=not dry_run)) as warehouse:
        yield warehouse, writer(warehouse)
