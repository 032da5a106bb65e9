"""Which tables a source of files holds. A table is a file, a folder of Parquet parts, or a Delta table's folder."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from meta_qa.config.outputs import note_folder
from meta_qa.errors import MetaQaError
from meta_qa.grouping import group_by
from meta_qa.integrations.files.names import format_of, is_workbook, split_ending
from meta_qa.integrations.files.storage import Entry, Storage, is_hidden

DELTA_LOG = "_delta_log"
LOST_LOG = (
    f"deltalake wrote its files, and it has no {DELTA_LOG}, which holds its checks and says which rows count. "
    "Restore the log, or give the table's own folder as the source, with ?parts=true after it, to read every file."
)
_UUID = "[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}"
# The names that Spark, Dask, DuckDB, Snowflake, Hive, Redshift, BigQuery, Polars, Athena and Arrow give to parts.
_PART = re.compile(
    rf"(part[-.](\w-)?\d|data_\d{{1,3}}[._]|(0\d+|\d{{4}}_part)_\d|0{{4}}\d|\d{{8}}_\d{{6}}_\d{{5}}_|(\d+-)*{_UUID}).*"
)
_ICEBERG_METADATA = re.compile(rf"(v\d+|(\d+-)?{_UUID})(\.gz)?\.metadata\.json(\.gz)?")
# Formats whose own metadata says which files and rows count, each with the names that give it away.
_FORMATS_WITH_LOGS = {
    "a Delta table": DELTA_LOG,
    "an Iceberg table": rf"{_ICEBERG_METADATA.pattern}|\d{{5}}-\d+-{_UUID}.*\.parquet",
    "a Hudi table": r"\.hoodie.*",
    "a DuckLake table": rf"ducklake-{_UUID}.*",
    "the output of a Spark stream": "_spark_metadata",
}


class Location(NamedTuple):
    """Where a table is."""

    name: str
    entry: Entry
    format: str  # csv, json, parquet, parts, delta, or unknown for a subfolder that may hold checks and is not read
    takes_all: bool = False  # the user has said that every Parquet file below is a part
    fault: str = ""  # why it cannot be read


class Layout(NamedTuple):
    """What a source holds."""

    tables: list[Location]
    is_one_table: bool = True  # whether the source is itself that table
    others: Mapping[str, Entry] = {}  # what else lies in its folder, by the name under which it is excluded


def locate(storage: Storage, path: str, parts: bool | None) -> Layout:
    """The tables at a path. `parts` is the setting of that name."""
    root = storage.entry(path)
    if root is None:
        raise MetaQaError(f'there is no file "{path}".')
    if not root.is_folder:
        if is_workbook(path):
            raise MetaQaError(f'{path} is a spreadsheet, which is not read. Save each sheet as "CSV UTF-8".')
        if not format_of(path):
            raise MetaQaError(f"{path} is no folder, and no .csv, .tsv, .parquet, .jsonl or .ndjson file.")
        return Layout([_file(root)])
    entries = storage.entries(path)
    note_folder(path, lambda name: _is_data(name.name) if len(name.parts) == 1 else _is_inner(name.parts[0]))
    root = root._replace(path=storage.absolute(path))
    if table := _with_log(storage, root, entries):
        return Layout([table])
    if parts or (parts is None and _is_one_table(entries)):
        _refuse_piece_of_table(storage, root.path)
        return Layout([Location(_table_name(root.path), root, "parts", takes_all=bool(parts))])
    files = [_file(entry) for entry in entries if not entry.is_folder and _is_data(entry.name)]
    taken = {file.name.lower() for file in files}
    folders = (entry for entry in entries if entry.is_folder and not is_hidden(entry.name) and "=" not in entry.name)
    free = (entry for entry in folders if _table_name(entry.path).lower() not in taken)
    found = [table for entry in free if (table := _subfolder(storage, entry))]
    if tables := files + found:
        return Layout(list(_one_of_each_name(tables)), False, _others(entries, tables))
    hint = ' Save each sheet of its spreadsheets as "CSV UTF-8".' * any(is_workbook(each.name) for each in entries)
    if not hint and any(entry.is_folder and not is_hidden(entry.name) for entry in entries):
        hint = " No folder directly in it is a Delta table or a table of Parquet parts."
    raise MetaQaError(f"the folder {path} holds no .csv, .tsv, .parquet, .jsonl or .ndjson file.{hint}")


def why_unread(storage: Storage, other: Entry) -> str:
    """Why one of a folder's `others` may be a table or hold one. It is empty if there is no sign of any."""
    above = os.path.dirname(other.path)
    try:
        for entry in storage.walk(other.path) if other.is_folder else [other]:
            names = entry.path[len(above) + 1 :].split("/")
            shown = list(takewhile(lambda name: not is_hidden(name), names))
            if names[len(shown) :][:1] == [DELTA_LOG]:
                return f"the Delta table {'/'.join(shown)} is not read. Scan it as a source of its own."
            if shown != names:
                continue
            *folders, name = names
            if (not folders or _is_inner(name)) and _is_broken_link(entry):
                return f"{'/'.join(names)} is a link to something that is gone."
            if folders[-1:] == ["metadata"] and _ICEBERG_METADATA.fullmatch(name):
                return f"the Iceberg table {'/'.join(folders[:-1])} is not read. Scan it through Trino or Spark."
            if folders and _is_parquet(name):
                return f"the Parquet files in {'/'.join(folders)} are not read. Scan them as a source of their own."
    except MetaQaError as error:
        return str(error)
    return ""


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
        if _is_inner(names[0]) and _is_broken_link(entry):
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
    if not table.takes_all and _is_by_deltalake(storage, parts[0]):
        raise MetaQaError(LOST_LOG)
    return parts


def _others(entries: Iterable[Entry], tables: Sequence[Location]) -> dict[str, Entry]:
    """One that would have a table's name is known by its own name and a slash."""
    placed, taken = {table.entry for table in tables}, {table.name.lower() for table in tables}
    left = {entry: _table_name(entry.name) for entry in entries if entry not in placed and not is_hidden(entry.name)}
    return {f"{entry.name}/" if name.lower() in taken else name: entry for entry, name in left.items()}


def _is_broken_link(entry: Entry) -> bool:
    return os.path.islink(entry.path) and not os.path.exists(entry.path)


def _is_by_deltalake(storage: Storage, part: Entry) -> bool:
    """A footer names its writer near its end. What Spark writes for a Delta table looks like its plain parts."""
    if not re.match(rf"part-\d+-{_UUID}-c000\.", part.name) or not (size := storage.size(part)):
        return False
    return b"delta-rs version" in storage.read(part, max(size - 8192, 0), min(size, 8192))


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
            return table._replace(format="unknown") if table.fault else table
        shown = [entry for entry in entries if not is_hidden(entry.name)]
        files = _data_files(shown)
        inner = (storage.walk(entry.path) for entry in shown if entry.is_folder and _is_inner(entry.name))
        below = chain(shown, chain.from_iterable(inner))
        part = next((each for each in below if not each.is_folder and _is_parquet(each.name)), None)
        if part and _is_by_deltalake(storage, part):
            return Location(name, folder, "delta", fault=LOST_LOG)
    except MetaQaError as error:
        return Location(name, folder, "unknown", fault=str(error))
    return Location(name, folder, "parts") if (part and _are_alike(files)) or name != folder.name else None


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
