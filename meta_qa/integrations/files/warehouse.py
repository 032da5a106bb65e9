"""A file or a folder as a warehouse. Each of its tables is opened when it is first needed, and once."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import NamedTuple

import duckdb

from meta_qa.config.file_settings import Declared, FileSettings, read_settings
from meta_qa.engines import missing_extra
from meta_qa.errors import Disconnected, MetaQaError, Mistake, QueryError, TableError
from meta_qa.grouping import group_by
from meta_qa.integrations.duckdb.catalog import with_fields
from meta_qa.integrations.duckdb.warehouse import CONFIG, DuckDB
from meta_qa.integrations.files.columns import Columns
from meta_qa.integrations.files.delimited import read_csv
from meta_qa.integrations.files.dialect import FileDialect, Reader
from meta_qa.integrations.files.folders import Location, list_parts, locate
from meta_qa.integrations.files.footers import check_footer
from meta_qa.integrations.files.json_lines import read_json
from meta_qa.integrations.files.memory import MemoryLimit
from meta_qa.integrations.files.names import plain_name
from meta_qa.integrations.files.parts import ParquetTable, read_file, read_parts
from meta_qa.integrations.files.reading import BAD_PARQUET, BUCKET_ERROR, OUT_OF_MEMORY, Shelf, explained, quoted, text
from meta_qa.integrations.files.records import names_of
from meta_qa.integrations.files.storage import Storage
from meta_qa.metadata import TIMES, Catalog, Column, Kind, Table
from meta_qa.sources import Source
from meta_qa.warehouse import Access, Answer, Wanted

READERS = {"csv": read_csv, "json": read_json}
LARGE_FILE = 32 * 1024 * 1024  # bytes of text
GZIP_RATIO = 50


class Contents(NamedTuple):
    columns: tuple[Column, ...]
    rows: int | None = None
    fault: str = ""  # why the file cannot be read
    text: Columns | None = None  # of a file that has no types of its own
    description: str = ""
    partitioned_by: str = ""


class FileTable(Table):
    """Only a whole read tells a file's types, so it waits until they are asked for: --table spares the other files."""

    contents: Callable[[], Contents] = staticmethod(lambda: Contents(()))
    is_delta: bool = False

    @classmethod
    def unread(cls, location: Location, contents: Callable[[], Contents]) -> FileTable:
        table, is_text, is_delta = cls.__new__(cls), location.format in READERS, location.format == "delta"
        vars(table).update(
            schema="main", name=location.name, contents=contents, is_text_file=is_text, is_delta=is_delta, labels={}
        )
        return table

    @cached_property
    def description(self) -> str:
        return self.contents().description if self.is_delta else ""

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


class Files(DuckDB):
    dialect: FileDialect

    def __init__(self, source: Source, access: Access) -> None:
        path, options = str(source).rstrip("/") if source.host else source.database, dict(source.options)
        if access.writable:
            raise MetaQaError(f"{path} has no place for descriptions. Keep them in a file, and pass --annotations.")
        parts, is_anonymous = (_switch(options, name, path) for name in ("parts", "anonymous"))
        self._options = read_settings(options, path)
        self._storage = _bucket(path, bool(is_anonymous)) if source.host else Storage()
        locations, self.is_one_table = locate(self._storage, path, parts)
        self._storage.admit(each.entry for each in locations if not each.entry.is_folder)
        self._files = group_by(locations, lambda each: each.name.lower())  # as DuckDB tells no cases apart
        self.dialect = FileDialect()
        self._copies: dict[str, tuple[str, str]] = {}  # for a text file in a bucket, its copy's path and its own
        self._settings: dict[str, FileSettings] = {}
        self._contents: dict[str, Contents] = {}
        one_at_a_time = RLock()  # a text file takes much memory to read
        self._reading = {
            name: one_at_a_time if first.format in READERS else RLock() for name, (first, *_) in self._files.items()
        }
        self._spill = TemporaryDirectory(prefix="meta-qa-")
        config = CONFIG | {"temp_directory": self._spill.name}
        name = path if source.host else f"duckdb:///{self._storage.absolute(path)}"
        super().__init__(duckdb.connect(config=config), name, access)
        self._storage.attach(self.database)
        self._memory = MemoryLimit(self.database)
        self.database.execute("SET GLOBAL python_enable_replacements = false; CREATE SCHEMA qa_cells")

    def catalog(self) -> Catalog:
        return self.catalog_of(Wanted())

    def catalog_of(self, wanted: Wanted) -> Catalog:
        """A Delta table holds checks of its own, so one that cannot be opened must not pass for one with none."""
        deltas = [first for first, *_ in self._files.values() if first.format in ("delta", "unlisted")]
        names = [each.name for each in deltas if wanted.table("main", each.name)]
        with ThreadPoolExecutor(self.jobs) as pool:
            opened = zip(names, pool.map(self._checked, map(str.lower, names)), strict=True)
            unread = {("main", name): contents.fault for name, contents in opened if contents.fault}
        tables = (table for table in map(self._table, self._files) if ("main", table.name) not in unread)
        return Catalog(tuple(tables), unread=unread)

    def is_unchanged(self) -> bool:
        """A Delta table stays at the version that was opened, and its files are never rewritten."""
        return all(first.format == "delta" for first, *_ in self._files.values())

    def use_file_settings(self, settings: Sequence[tuple[str, FileSettings]]) -> None:
        for table, stated in settings:
            name = table.lower() if table.lower() in self._files else table.lower().removeprefix("main.")
            self._settings[name] = stated.over(self._settings.get(name, FileSettings()))
        if self.is_one_table:
            self._checked(*self._files)

    def with_types(self, table: Table, types: Mapping[str, Declared]) -> Table:
        name = table.name.lower()
        with self._reading[name]:
            if not table.is_text_file or (contents := self._checked(name)).text is None:
                return table
            with self._shelf(name) as shelf:
                found = {column.name: each for key, each in types.items() if (column := table.column_names.get(key))}
                contents.text.declare(shelf, found)
                self._contents[name] = contents._replace(columns=self._viewed(shelf, table.name, contents.text))
        return self._table(name)

    def fetch(self, query: str) -> Answer:
        tried = set()
        while True:
            was_limited = not self._memory.is_lifted
            try:
                return super().fetch(self.dialect.runnable(query))
            except TableError as error:
                missing = re.match(r'Catalog Error: Table with name "?(.*?)"? does not exist', str(error))
                name = missing[1].lower() if missing else ""
                if name not in self._files or name in tried:
                    raise
            except QueryError as error:
                if str(error).startswith("Out of Memory") and was_limited:
                    self._memory.lift()
                    continue
                raise QueryError(f"{error}{self._doubts(query) if 'VARCHAR' in str(error) else ''}") from None
            tried.add(name)
            if fault := self._read(name).fault:
                raise TableError(fault)

    def query_error(self, error: Exception) -> QueryError:
        if found := re.match(BUCKET_ERROR, str(error)):
            return TableError(found[1])
        if found := re.match(BAD_PARQUET, str(error)):
            return TableError(f"{found[1] or found[2]} is empty, cut short or not Parquet.")
        return super().query_error(error)

    def close(self) -> None:
        super().close()
        self._spill.cleanup()

    def _table(self, name: str) -> FileTable:
        return FileTable.unread(self._files[name][0], partial(self._checked, name))

    def _doubts(self, query: str) -> str:
        """Why columns of the query are text, which DuckDB's own message cannot say."""
        read = (contents for name, contents in list(self._contents.items()) if quoted(name) in query.lower())
        named = (column for contents in read for column in contents.columns if quoted(column.name) in query)
        return "".join(f' "{column.name}" is {column.type}.' for column in named if "/*" in column.type)

    def _checked(self, name: str) -> Contents:
        """A file that cannot be read stops the command if it is the whole source."""
        if (contents := self._read(name)).fault and self.is_one_table:
            raise MetaQaError(contents.fault)
        return contents

    def _read(self, name: str) -> Contents:
        with self._reading[name]:
            if name not in self._contents:
                self._contents[name] = self._loaded(name, *self._files[name])
            return self._contents[name]

    def _loaded(self, name: str, location: Location, *namesakes: Location) -> Contents:
        shown, path, was_limited = location.entry.name, None, not self._memory.is_lifted
        if namesakes:
            return Contents((), fault=f"{shown} and {namesakes[0].entry.name} would be one table. Rename one of them.")
        settings = self._options.over(self._settings.get(name, FileSettings()))
        try:
            if location.fault:
                raise MetaQaError(location.fault)
            with self._shelf(name) as shelf:
                try:
                    if location.format not in READERS:
                        return self._parquet_contents(shelf, location.name, self._parquet(shelf, location))
                    path = self._storage.on_disk(location.entry, shelf.folder)
                    if path != Path(location.entry.path):
                        self._copies[name] = text(glob.escape(str(path))), text(location.entry.path)
                    return self._text_contents(shelf, path, location, settings)
                except MetaQaError:
                    shelf.database.execute(f"DROP VIEW IF EXISTS main.{quoted(location.name)}")
                    raise
        except Disconnected:
            raise
        except MetaQaError as error:
            if str(error) == OUT_OF_MEMORY and was_limited:
                self._memory.lift()
                return self._loaded(name, location)
            # Where the header can be read, each check on a column gets its own error.
            fault = str(error) if str(error).startswith("cannot read ") else f"cannot read {shown}: {error}"
            names = names_of(path, settings) if path and location.format == "csv" else []
            return Contents(tuple(Column((each,), "VARCHAR", Kind.TEXT, denied=fault) for each in names), fault=fault)

    def _parquet(self, shelf: Shelf, location: Location) -> ParquetTable:
        path = self._storage.absolute(location.entry.path)
        if location.format == "parquet":
            return read_file(shelf, path)
        if location.format == "parts":
            self._storage.admit(parts := list_parts(self._storage, location))
            return read_parts(shelf, path, parts)
        try:
            from meta_qa.integrations.files.delta import read_delta
        except ImportError as error:
            raise missing_extra("a Delta table", "lake", error) from None
        return read_delta(shelf, self._storage, path)

    def _parquet_contents(self, shelf: Shelf, table: str, found: ParquetTable) -> Contents:
        """Parquet has its own types, and a query reads only the columns that it names."""
        shelf.database.execute(f"CREATE VIEW main.{quoted(table)} AS {found.select}")
        self.dialect.readers[quoted(table)] = Reader(found.pasted, found.pasted, found.select)
        described = shelf.database.execute(f"DESCRIBE main.{quoted(table)}").fetchall()
        fields = (column for name, type_name, *_ in described for column in with_fields((name,), type_name))
        columns = tuple(each._replace(description=found.descriptions.get(each.path, "")) for each in fields)
        times = [each.name for each in columns if each.name in found.partitions and each.kind in TIMES]
        partitioned_by = next(iter([*times, *found.partitions]), "")
        return Contents(columns, found.rows, description=found.descriptions.get((), ""), partitioned_by=partitioned_by)

    def _text_contents(self, shelf: Shelf, path: Path, location: Location, settings: FileSettings) -> Contents:
        if path.stat().st_size * (1 if path == plain_name(path) else GZIP_RATIO) > LARGE_FILE:
            self._memory.tighten()
        text = Columns(shelf, READERS[location.format](shelf, path, settings), settings)
        columns, (rows,) = self._viewed(shelf, location.name, text), shelf.totals(["count(*)"])
        if text.cells.delimiter and settings.skip_footer != 0:
            check_footer(shelf, text.select(as_written=False), columns, rows, text.cells.footer)
        return Contents(columns, rows, text=text)

    def _viewed(self, shelf: Shelf, table: str, text: Columns) -> tuple[Column, ...]:
        """Make the view through which queries see a file's cells, and describe it."""
        plain, wide, cells = text.select(as_written=False), text.select(as_written=True), text.cells.select
        cells = cells.replace(*self._copies[table.lower()]) if table.lower() in self._copies else cells
        shelf.database.execute(f"CREATE OR REPLACE VIEW main.{quoted(table)} AS {plain} FROM {shelf.table}")
        self.dialect.readers[quoted(table)] = Reader(
            f"{plain} FROM ({cells})", f"{wide} FROM ({cells})", f"{wide} FROM {shelf.table}"
        )
        described = shelf.database.execute(f"DESCRIBE main.{quoted(table)}").fetchall()
        return tuple(column for name, type_name, *_ in described for column in text.described(name, type_name))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self._files)}

    @contextmanager
    def _shelf(self, name: str) -> Iterator[Shelf]:
        try:
            with explained(), self.connections.one(self.access.timeout) as cursor:
                yield Shelf(cursor, f"qa_cells.qa_file{self._numbers[name]}", Path(self._spill.name))
        except duckdb.InterruptException:
            raise Disconnected("the run was interrupted.") from None


def _switch(options: dict[str, str], name: str, path: str) -> bool | None:
    """Take a setting that is true or false out of the options."""
    value = options.pop(name, None)
    if value is not None and value.lower() not in ("true", "false"):
        raise MetaQaError(f"{path}: {name} must be true or false.")
    return None if value is None else value.lower() == "true"


def _bucket(url: str, is_anonymous: bool) -> Storage:
    try:
        from meta_qa.integrations.files.buckets import open_bucket

        return open_bucket(url, is_anonymous)
    except ImportError as error:
        raise missing_extra("a bucket", "lake", error) from None
