"""Which tables a source of files holds. A table is a file, a folder of Parquet parts, or a Delta table's folder."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from meta_qa.config.outputs import note_folder
from meta_qa.errors import MetaQaError
from meta_qa.grouping import group_by
from meta_qa.integrations.files.names import format_of, is_workbook, split_ending
from meta_qa.integrations.files.storage import Entry, Storage, is_hidden

DELTA_LOG = "_delta_log"
_UUID = "[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}"
# The names that Spark, Dask, DuckDB, Snowflake, Hive, Redshift, BigQuery, Polars, Athena and Arrow give to parts.
_PART = re.compile(
    rf"(part[-.](\w-)?\d|data_\d{{1,3}}[._]|(0\d+|\d{{4}}_part)_\d|0{{4}}\d|\d{{8}}_\d{{6}}_\d{{5}}_|(\d+-)*{_UUID}).*"
)
# Formats whose own metadata says which files and rows count, each with the names that give it away.
_FORMATS_WITH_LOGS = {
    "a Delta table": DELTA_LOG,
    "an Iceberg table": rf".*\.metadata\.json(\.gz)?|\d{{5}}-\d+-{_UUID}.*\.parquet",
    "a Hudi table": r"\.hoodie.*",
    "a DuckLake table": rf"ducklake-{_UUID}.*",
    "the output of a Spark stream": "_spark_metadata",
}


class Location(NamedTuple):
    """Where a table is."""

    name: str
    entry: Entry
    format: str  # csv, json, parquet, parts, delta, or unlisted for a folder that could be any of them
    takes_all: bool = False  # the user has said that every Parquet file below is a part
    fault: str = ""  # why it cannot be read


def locate(storage: Storage, path: str, parts: bool | None) -> tuple[list[Location], bool]:
    """The tables at a path, and whether the path is itself the one table. `parts` is the setting of that name."""
    root = storage.entry(path)
    if root is None:
        raise MetaQaError(f'there is no file "{path}".')
    if not root.is_folder:
        if is_workbook(path):
            raise MetaQaError(f'{path} is a spreadsheet, which is not read. Save each sheet as "CSV UTF-8".')
        if not format_of(path):
            raise MetaQaError(f"{path} is no folder, and no .csv, .tsv, .parquet, .jsonl or .ndjson file.")
        return [_file(root)], True
    entries = storage.entries(path)
    note_folder(path, lambda name: _is_data(name.name) if len(name.parts) == 1 else _is_inner(name.parts[0]))
    root = root._replace(path=storage.absolute(path))
    if table := _with_log(storage, root, entries):
        return [table], True
    if parts or (parts is None and _is_one_table(entries)):
        _refuse_piece_of_table(storage, root.path)
        return [Location(_table_name(root.path), root, "parts", takes_all=bool(parts))], True
    files = [_file(entry) for entry in entries if not entry.is_folder and _is_data(entry.name)]
    taken = {file.name.lower() for file in files}
    folders = (entry for entry in entries if entry.is_folder and not is_hidden(entry.name) and "=" not in entry.name)
    found = (_subfolder(storage, entry) for entry in folders if _table_name(entry.path).lower() not in taken)
    # Beside data files on disk, a subfolder that cannot be listed is as a rule someone else's.
    skips_unlisted = bool(files) and "://" not in path
    if tables := files + [table for table in found if table and not (skips_unlisted and table.format == "unlisted")]:
        return list(_one_of_each_name(tables)), False
    hint = ' Save each sheet of its spreadsheets as "CSV UTF-8".' * any(is_workbook(each.name) for each in entries)
    if not hint and any(entry.is_folder and not is_hidden(entry.name) for entry in entries):
        hint = " No folder directly in it is a Delta table or a table of Parquet parts."
    raise MetaQaError(f"the folder {path} holds no .csv, .tsv, .parquet, .jsonl or .ndjson file.{hint}")


def list_parts(storage: Storage, table: Location) -> list[Entry]:
    """The parts of a table. A file that may hold its rows and cannot be taken as a part is an error."""
    root, parts = storage.absolute(table.entry.path), []
    found = {entry: entry.path[len(root) + 1 :].split("/") for entry in storage.walk(root)}
    every_name = {name for names in found.values() for name in names}
    if kind := _format_with_log(every_name):
        raise MetaQaError(f"it holds files of {kind}, in which not every file or row counts.")
    for name in every_name:  # Databricks leaves the parts of a write that failed, and only these marks tell
        if name.startswith("_started_") and name.replace("started", "committed") not in every_name:
            raise MetaQaError(f"the write that left {name} has not finished, so not every part counts.")
    for entry, names in found.items():
        *folders, name = names
        is_bare = "." not in name and bool(folders) and all(map(_is_inner, folders))
        is_parquet = _is_parquet(name) or name.lower().endswith((".parq", ".pq")) or is_bare
        may_hold_rows = is_parquet or (_is_inner(folders[0]) if folders else _PART.fullmatch(name))
        if _is_inner(names[0]) and os.path.islink(entry.path) and not os.path.exists(entry.path):
            raise MetaQaError(f"{'/'.join(names)} is a link to something that is gone.")
        if any(map(is_hidden, names)) or not may_hold_rows:
            continue
        if not is_parquet:
            raise MetaQaError(f"{'/'.join(names)} lies among its parts, and is not Parquet.")
        if not table.takes_all and not all(map(_is_inner, folders)):
            raise MetaQaError(
                f"the folder {'/'.join(folders)} holds Parquet and is no partition. Move it, "
                "or give the table's own folder as the source, with ?parts=true after it, to read all of them."
            )
        parts.append(entry)
    if not parts:
        raise MetaQaError("it holds no Parquet file.")
    return parts


def _one_of_each_name(tables: list[Location]) -> Iterator[Location]:
    for first, *others in group_by(
        sorted(tables, key=lambda each: each.entry), lambda each: each.name.lower()
    ).values():
        clash = others and f"{first.entry.name} and {others[0].entry.name} would be one table. Rename one of them."
        yield first._replace(fault=clash or first.fault)


def _file(entry: Entry) -> Location:
    return Location(split_ending(entry.name)[0], entry, format_of(entry.name))


def _table_name(folder: str) -> str:
    """A partition that is read by itself has its table's name."""
    names = folder.split("/")
    name = next((each for each in reversed(names) if each and "=" not in each), names[-1])
    return re.sub(r"(?i)(?<=.)\.(parquet|delta)$", "", name)


def _is_data(name: str) -> bool:
    """In a folder a .json file is as a rule a report or a setting, and ~$ marks Excel's lock on a file."""
    return bool(format_of(name)) and split_ending(name)[1] != ".json" and not name.startswith((".", "~$"))


def _is_parquet(name: str) -> bool:
    return format_of(name) == "parquet" or ("." not in name and bool(_PART.fullmatch(name)))


def _is_inner(folder: str) -> bool:
    """Whether a folder's name is one that divides a table, such as day=2027-01-31, 2027 or 2027-01-31."""
    return folder == DELTA_LOG or bool(re.fullmatch(r"[^=]+=.*|\d[\d-]*", folder))


def _data_files(entries: Iterable[Entry]) -> list[str]:
    return [each.name for each in entries if not each.is_folder and (_is_data(each.name) or _is_parquet(each.name))]


def _are_alike(files: Sequence[str]) -> bool:
    """Whether the files are Parquet, and named as parts or with only digits to tell them apart."""
    stems = {re.sub(r"\d+", "", name) for name in files if not _PART.fullmatch(name)}
    return len(stems) <= 1 and all(map(_is_parquet, files))


def _is_one_table(entries: Sequence[Entry]) -> bool:
    """Whether the source's folder is a table of parts, with no other data file in it."""
    shown = [entry for entry in entries if not is_hidden(entry.name)]
    files, folders = _data_files(shown), [entry.name for entry in shown if entry.is_folder]
    parts = [name for name in files if _is_parquet(name) and _PART.fullmatch(name)]
    if any(entry.name == "_SUCCESS" for entry in entries) and _are_alike(files):
        parts = files
    elif not any(name.startswith("data_0") for name in parts):  # programs count from 0, and people from 1
        parts = [name for name in parts if not name.startswith("data_")]
    is_divided = any("=" in name for name in folders) or (folders and all(map(_is_inner, folders)))
    return len(parts) == len(files) and bool(parts or is_divided)


def _subfolder(storage: Storage, folder: Entry) -> Location | None:
    """The table that a folder in the source is, if it is one."""
    name = _table_name(folder.path)
    if format_of(folder.name) in ("csv", "json"):
        fault = "it is not a file. To scan a folder's files, name that folder as the source."
        return _file(folder)._replace(format="parts", fault=fault) if _is_data(folder.name) else None
    try:
        entries = storage.entries(folder.path)
        if table := _with_log(storage, folder, entries):
            return table
        shown = [entry for entry in entries if not is_hidden(entry.name)]
        files = _data_files(shown)
        inner = (storage.walk(entry.path) for entry in shown if entry.is_folder and _is_inner(entry.name))
        has_parts = any(map(_is_parquet, files)) or any(_is_parquet(each.name) for found in inner for each in found)
    except MetaQaError as error:
        return Location(name, folder, "unlisted", fault=str(error))
    return Location(name, folder, "parts") if (has_parts and _are_alike(files)) or name != folder.name else None


def _with_log(storage: Storage, folder: Entry, entries: Sequence[Entry]) -> Location | None:
    """The table in a folder, if it is in a format that keeps a log."""
    names = [entry.name for entry in entries]
    if DELTA_LOG in names:
        return Location(_table_name(folder.path), folder, "delta")
    for metadata in (entry for entry in entries if entry.is_folder and entry.name == "metadata"):
        names += [entry.name for entry in storage.entries(metadata.path)]
    if not (kind := _format_with_log(names)):
        return None
    fault = f"it is {kind}, in which not every file or row counts. Scan it through an engine such as Trino or Spark."
    return Location(_table_name(folder.path), folder, "parts", fault=fault)


def _format_with_log(names: Collection[str]) -> str:
    return next((kind for kind, mark in _FORMATS_WITH_LOGS.items() if any(map(re.compile(mark).fullmatch, names))), "")


def _refuse_piece_of_table(storage: Storage, path: str) -> None:
    """A partition of a Delta table, or an Iceberg table's data folder, looks like plain parts."""
    above = os.path.dirname(path)
    while "=" in os.path.basename(above) or os.path.basename(above) == "data":
        above = os.path.dirname(above)
    try:
        table = _with_log(storage, Entry(above), [entry for entry in storage.entries(above) if entry.is_folder])
    except MetaQaError:  # a login may see only its own folder
        return
    if table:
        raise MetaQaError(f"{path} is a piece of the table {above}, in which not every file or row counts.")
