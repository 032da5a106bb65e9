"""What a file or a folder holds once it is opened, and the table that stands for it until then."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from meta_qa.config.file_settings import FileSettings
from meta_qa.engines import missing_extra
from meta_qa.errors import Mistake
from meta_qa.integrations.duckdb.catalog import with_fields
from meta_qa.integrations.files.columns import Columns
from meta_qa.integrations.files.delimited import read_csv
from meta_qa.integrations.files.dialect import Selects
from meta_qa.integrations.files.folders import Location, list_parts
from meta_qa.integrations.files.footers import check_footer
from meta_qa.integrations.files.json_lines import read_json
from meta_qa.integrations.files.parts import ParquetTable, read_file, read_parts
from meta_qa.integrations.files.reading import Shelf, text
from meta_qa.integrations.files.storage import Storage
from meta_qa.metadata import TIMES, Column, Kind, Table

TEXT_READERS = {"csv": read_csv, "json": read_json}
UNREACHABLE = "a field in a map, or in an array of arrays, cannot be checked. Use satisfies on its column."


class Contents(NamedTuple):
    columns: tuple[Column, ...]
    selects: Selects | None = None
    rows: int | None = None
    text: Columns | None = None  # of a file that has no types of its own
    description: str = ""
    partitioned_by: str = ""
    fault: str = ""  # why it cannot be read


class FileTable(Table):
    """Only a whole read tells a file's types, so it waits until they are asked for: --table spares the other files."""

    format: str = ""
    contents: Callable[[], Contents] = staticmethod(lambda: Contents(()))  # for a copy, whose fields are all set

    @classmethod
    def unread(cls, location: Location, contents: Callable[[], Contents]) -> FileTable:
        table = cls.__new__(cls)
        vars(table).update(schema="main", name=location.name, format=location.format, contents=contents, labels={})
        return table

    @cached_property
    def is_text_file(self) -> bool:
        return self.format in TEXT_READERS

    @cached_property
    def description(self) -> str:
        return self.contents().description if self.format == "delta" else ""

    @cached_property
    def partitioned_by(self) -> str:
        return "" if self.is_text_file else self.contents().partitioned_by

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return self.contents().columns

    @cached_property
    def rows(self) -> int | None:
        return self.contents().rows

    def column(self, name: str) -> Column:
        if (fault := self.contents().fault) and not self.column_names.get(name):
            raise Mistake(fault)
        return super().column(name)


def open_parquet(shelf: Shelf, storage: Storage, location: Location) -> Contents:
    """Parquet has its own types, and a query reads only the columns that it names."""
    found = _parquet_table(shelf, storage, location)
    fields = (each for name, spelt in shelf.over(found.select).types().items() for each in with_fields((name,), spelt))
    columns = tuple(each._replace(description=found.descriptions.get(each.path, "")) for each in fields)
    paths = {each.path for each in columns}
    columns += tuple(
        Column(path, "", Kind.OTHER, description, denied=UNREACHABLE)
        for path, description in found.descriptions.items()
        if path and path not in paths and re.search("(?i)@(assert|warn)", description)
    )
    times = [each.name for each in columns if each.name in found.partitions and each.kind in TIMES]
    return Contents(
        columns,
        Selects(found.select, found.select, found.pasted, found.pasted),
        found.rows,
        description=found.descriptions.get((), ""),
        partitioned_by=next(iter([*times, *found.partitions]), ""),
    )


def _parquet_table(shelf: Shelf, storage: Storage, location: Location) -> ParquetTable:
    path = storage.absolute(location.entry.path)
    if location.format == "parquet":
        return read_file(shelf, path)
    if location.format == "parts":
        storage.admit(parts := list_parts(storage, location))
        return read_parts(shelf, path, parts)
    try:
        from meta_qa.integrations.files.delta import read_delta
    except ImportError as error:
        raise missing_extra("a Delta table", "lake", error) from None
    return read_delta(shelf, storage, path)


def open_text(shelf: Shelf, path: Path, location: Location, settings: FileSettings) -> Contents:
    """Read the file at `path`, which for one in a bucket is its copy."""
    cells = TEXT_READERS[location.format](shelf, path, settings)
    if path != Path(location.entry.path):
        cells = cells._replace(select=cells.select.replace(text(glob.escape(str(path))), text(location.entry.path)))
    columns, (rows,) = Columns(shelf, cells, settings), shelf.totals(["count(*)"])
    contents = text_contents(shelf, columns, rows)
    if cells.delimiter and settings.skip_footer != 0:
        check_footer(shelf, columns.select(as_written=False), contents.columns, rows, cells.footer)
    return contents


def text_contents(shelf: Shelf, columns: Columns, rows: int | None) -> Contents:
    """The cells on the shelf, with the types that their columns have now."""
    lists = columns.select(as_written=False), columns.select(as_written=True)
    selects = Selects(
        *(f"{each} FROM {cells}" for cells in (shelf.table, f"({columns.cells.select})") for each in lists)
    )
    types = shelf.over(selects.own).types()
    return Contents(tuple(each for pair in types.items() for each in columns.described(*pair)), selects, rows, columns)
