"""A file or a folder as a warehouse. Each of its tables is opened when it is first needed, and once."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock

import duckdb

from meta_qa.config.file_settings import Declared, FileSettings, read_settings
from meta_qa.engines import missing_extra
from meta_qa.errors import Disconnected, MetaQaError, QueryError, TableError
from meta_qa.integrations.connections import typed_option
from meta_qa.integrations.duckdb.warehouse import CONFIG, DuckDB
from meta_qa.integrations.files.dialect import FileDialect
from meta_qa.integrations.files.folders import locate, why_unread
from meta_qa.integrations.files.memory import MemoryLimit
from meta_qa.integrations.files.reading import BAD_PARQUET, BUCKET_ERROR, OUT_OF_MEMORY, Shelf, explained, quoted
from meta_qa.integrations.files.records import names_of
from meta_qa.integrations.files.storage import Storage
from meta_qa.integrations.files.tables import TEXT_READERS, Contents, FileTable, open_parquet, open_text, text_contents
from meta_qa.metadata import Catalog, Column, Kind, Table
from meta_qa.sources import Source
from meta_qa.warehouse import Access, Answer, Wanted


class Files(DuckDB):
    """Tables are known by their names in lower case, as DuckDB tells no cases apart."""

    dialect: FileDialect

    def __init__(self, source: Source, access: Access) -> None:
        path, options = str(source).rstrip("/") if source.host else source.database, dict(source.options)
        if access.writable:
            raise MetaQaError(f"{path} has no place for descriptions. Keep them in a file, and pass --annotations.")
        flags = {key: typed_option(key, options.pop(key), bool) for key in ("parts", "anonymous") if key in options}
        self._options = read_settings(options, path)
        self._storage = _bucket(source, flags.get("anonymous", False)) if source.host else Storage()
        locations, self.is_one_table, self._others = locate(self._storage, path, flags.get("parts"))
        self._storage.admit(each.entry for each in locations if not each.entry.is_folder)
        self._locations = {each.name.lower(): each for each in locations}
        self._settings: dict[str, FileSettings] = {}
        self._contents: dict[str, Contents] = {}
        one_at_a_time = RLock()  # a text file takes much memory to read
        self._locks = {
            name: one_at_a_time if each.format in TEXT_READERS else RLock() for name, each in self._locations.items()
        }
        self.dialect = FileDialect(is_remote=bool(source.host))
        self._spill = TemporaryDirectory(prefix="meta-qa-")
        database = duckdb.connect(config=CONFIG | {"temp_directory": self._spill.name})
        super().__init__(database, path if source.host else f"duckdb:///{self._storage.absolute(path)}", access)
        self._storage.attach(database)
        self._memory = MemoryLimit(database)
        database.execute("SET GLOBAL python_enable_replacements = false; CREATE SCHEMA qa_cells")

    def catalog(self) -> Catalog:
        return self.catalog_of(Wanted())

    def catalog_of(self, wanted: Wanted) -> Catalog:
        """A Delta table holds checks of its own, so one that is not read must not pass for one with none."""
        deltas = (each.name for each in self._locations.values() if each.format in ("delta", "unknown"))
        names = [name for name in deltas if wanted.table("main", name)]
        others = {name: entry for name, entry in self._others.items() if wanted.table("main", name)}
        with ThreadPoolExecutor(self.jobs) as pool:
            opened = zip(names, pool.map(self._checked, map(str.lower, names)), strict=True)
            unread = {("main", name): contents.fault for name, contents in opened if contents.fault}
            reasons = zip(others, pool.map(partial(why_unread, self._storage), others.values()), strict=True)
            unread |= {("main", name): reason for name, reason in reasons if reason}
        tables = (table for table in map(self._table, self._locations) if ("main", table.name) not in unread)
        return Catalog(tuple(tables), unread=unread)

    def is_unchanged(self) -> bool:
        """A Delta table stays at the version that was opened, and its files are never rewritten."""
        return all(each.format == "delta" for each in self._locations.values())

    def use_file_settings(self, settings: Sequence[tuple[str, FileSettings]]) -> None:
        for table, stated in settings:
            name = table.lower() if table.lower() in self._locations else table.lower().removeprefix("main.")
            self._settings[name] = stated.over(self._settings.get(name, FileSettings()))
        if self.is_one_table:
            self._checked(*self._locations)

    def with_types(self, table: Table, types: Mapping[str, Declared]) -> Table:
        name = table.name.lower()
        if not table.is_text_file or (contents := self._checked(name)).text is None:
            return table
        found = {column.name: each for key, each in types.items() if (column := table.column_names.get(key))}
        with self._locks[name], self._shelf(name) as shelf:
            contents.text.declare(shelf, found)
            self._show(shelf, name, text_contents(shelf, contents.text, contents.rows))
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
                if name not in self._locations or name in tried:
                    raise
                tried.add(name)
                if fault := self._opened(name).fault:
                    raise TableError(fault) from None
            except QueryError as error:
                if not (str(error).startswith("Out of Memory") and was_limited):
                    raise QueryError(f"{error}{self._doubts(query) if 'VARCHAR' in str(error) else ''}") from None
                self._memory.lift()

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
        return FileTable.unread(self._locations[name], partial(self._checked, name))

    def _doubts(self, query: str) -> str:
        """Why columns of the query are text, which DuckDB's own message cannot say."""
        read = (contents for name, contents in list(self._contents.items()) if quoted(name) in query.lower())
        named = (column for contents in read for column in contents.columns if quoted(column.name) in query)
        return "".join(f' "{column.name}" is {column.type}.' for column in named if "/*" in column.type)

    def _checked(self, name: str) -> Contents:
        """A file that cannot be read stops the command if it is the whole source."""
        if (contents := self._opened(name)).fault and self.is_one_table:
            raise MetaQaError(contents.fault)
        return contents

    def _opened(self, name: str) -> Contents:
        with self._locks[name]:
            while name not in self._contents:
                self._open(name)
            return self._contents[name]

    def _open(self, name: str) -> None:
        """Keep the table's contents or its fault, or else lift the limit of memory for another try."""
        location, path, was_limited = self._locations[name], None, not self._memory.is_lifted
        settings = self._options.over(self._settings.get(name, FileSettings()))
        try:
            if location.fault:
                raise MetaQaError(location.fault)
            with self._shelf(name) as shelf:
                if location.format in TEXT_READERS:
                    path = self._storage.on_disk(location.entry, shelf.file(".fetched"))
                    self._memory.fit_text(path)
                    self._show(shelf, name, open_text(shelf, path, location, settings))
                else:
                    self._show(shelf, name, open_parquet(shelf, self._storage, location))
        except Disconnected:
            raise
        except MetaQaError as error:
            if str(error) == OUT_OF_MEMORY and was_limited:
                self._memory.lift()
                return
            fault = f"cannot read {location.entry.name}: " * (not str(error).startswith("cannot read ")) + str(error)
            # Where the header can be read, each check on a column gets its own error.
            names = names_of(path, settings) if path and location.format == "csv" else []
            columns = tuple(Column((each,), "VARCHAR", Kind.TEXT, denied=fault) for each in names)
            self._contents[name] = Contents(columns, fault=fault)

    def _show(self, shelf: Shelf, name: str, contents: Contents) -> None:
        """Make the view through which queries see a table."""
        assert contents.selects
        view = quoted(self._locations[name].name)
        shelf.fetch(f"CREATE OR REPLACE VIEW main.{view} AS {contents.selects.own}")
        self.dialect.selects[view], self._contents[name] = contents.selects, contents

    @contextmanager
    def _shelf(self, name: str) -> Iterator[Shelf]:
        try:
            with explained(), self.connections.one(self.access.timeout) as cursor:
                yield Shelf(cursor, f"qa_cells.qa_file{list(self._locations).index(name)}", Path(self._spill.name))
        except duckdb.InterruptException:
            raise Disconnected("the run was interrupted.") from None


def _bucket(source: Source, is_anonymous: bool) -> Storage:
    try:
        from meta_qa.integrations.files.buckets import S3, GoogleStorage

        return (S3 if source.engine == "s3" else GoogleStorage)(source.engine, source.host, is_anonymous)
    except ImportError as error:
        raise missing_extra("a bucket", "lake", error) from None
