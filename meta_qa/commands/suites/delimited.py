"""The `csv` engine: delimited text, inline or in a file, with types from the query's metadata."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from meta_qa.commands.suites.asserts import unescaped
from meta_qa.commands.suites.parameters import PLACEHOLDER, Parameters, in_text, value_of
from meta_qa.commands.suites.scratch import ResultTable, ScratchColumn, ScratchDatabase, ValueKind
from meta_qa.config.file_settings import read_settings
from meta_qa.config.outputs import note_input
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.integrations.files.columns import Columns
from meta_qa.integrations.files.delimited import read_csv
from meta_qa.integrations.files.footers import check_footer
from meta_qa.integrations.files.reading import Shelf, quoted, without_hint
from meta_qa.text.wording import listed

_FOOTER_HINT = re.compile(r'Add "skip_footer: (\w+)" to .*? settings\.')
_WHOLE = "CASE WHEN regexp_full_match({0}, '[-+]?[0-9]+') THEN try_cast({0} AS BIGINT) END"  # a cast alone would round
# How each type is held, and its value from a cell: NULL where the cell is not of that type.
_TYPES: dict[str, tuple[ValueKind, str, str]] = {
    "STRING": ("text", "VARCHAR", "coalesce({0}, '')"),
    "LONG": ("number", "BIGINT", _WHOLE),
    "DOUBLE": ("number", "DOUBLE", "try_cast({0} AS DOUBLE)"),
    "DECIMAL": ("number", "VARCHAR", "CASE WHEN try_cast({0} AS DOUBLE) IS NOT NULL THEN {0} END"),
    "BOOLEAN": ("boolean", "BOOLEAN", "CASE lower({0}) WHEN 'true' THEN true WHEN 'false' THEN false END"),
    "TIMESTAMP": ("time", "TIMESTAMPTZ", f"try(epoch_ms({_WHOLE})::TIMESTAMPTZ)"),
}


def read(
    value: str, metadata: Mapping[str, str], parameters: Parameters, folder: Path, scratch: ScratchDatabase
) -> ResultTable:
    options = {key: in_text(text, parameters) for key, text in metadata.items()}
    delimiter = unescaped(options.pop("delimiter", "")) or None
    if delimiter and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
        raise Mistake("its delimiter must be one character, and neither a quote nor a line break.")
    raw, table, value = scratch.new_table(), scratch.new_table(), value.strip()
    footer = {"skip_footer": options.pop("skip_footer")} if "skip_footer" in options else {}
    settings = read_settings(footer, "its metadata")._replace(delimiter=delimiter)
    path = _file(value, delimiter or ",", parameters, folder)
    may_have_footer = path is not None and settings.skip_footer != 0  # inline data is taken as it is
    if path is None:
        path = scratch.folder / f"{raw}_inline.csv"
        path.write_text(_inline(value, delimiter or ",;|\t", parameters), encoding="utf-8")
    with scratch.cursor() as cursor:
        shelf = Shelf(cursor, raw, scratch.folder)
        try:
            cells = read_csv(shelf, path, settings)
            if may_have_footer:
                _check_footer(shelf, Columns(shelf, cells, settings))
        except MetaQaError as error:
            raise MetaQaError(
                without_hint(
                    _FOOTER_HINT.sub(r"Add the key skip_footer, with the value \1, to its metadata.", str(error))
                )
            ) from None
        columns, values = [], []
        for position, name in enumerate(cursor.table(raw).columns):
            declared = (options.get(name) or "STRING").upper()
            if declared not in _TYPES:
                raise Mistake(f'the type of {name} is "{options[name]}". Use {listed(_TYPES, "or")}.')
            kind, stored, template = _TYPES[declared]
            cell = f"nullif(trim({quoted(name)}), '')"
            typed = template.format(cell)
            if row := shelf.first_row(f"{cell} IS NOT NULL AND {typed} IS NULL"):
                raise Mistake(f"row {row:,}: {name} is not a {declared}.")
            columns.append(ScratchColumn(name, kind, stored, table, f"c{position}"))
            values.append(f"{typed} AS c{position}")
        [(rows,)] = cursor.execute(f"CREATE TABLE {table} AS SELECT {', '.join(values)} FROM {raw}").fetchall()
        cursor.execute(f"DROP TABLE {raw}")
    return ResultTable(table, rows, columns)


def _check_footer(shelf: Shelf, found: Columns) -> None:
    """Refuse a file that may end in totals. Its numbers are known by their values, whatever the metadata says."""
    select = found.select(as_written=False)
    described = shelf.database.execute(f"DESCRIBE {select} FROM {shelf.table}").fetchall()
    columns = [found.described(name, type_name)[0] for name, type_name, *_ in described]
    check_footer(shelf, select, columns, shelf.totals(["count(*)"])[0], found.cells.footer)


def _file(value: str, delimiter: str, parameters: Parameters, folder: Path) -> Path | None:
    if "\n" in unescaped(value) and not os.path.isfile(value):
        return None
    name = in_text(value, parameters)
    found = next(filter(os.path.isfile, (Path(name), folder / name)), None)
    if not found and delimiter not in value:
        raise Mistake(f'there is no file "{name}", here or beside the suite.')
    if found:
        note_input(found)
    return found


def _inline(value: str, delimiters: str, parameters: Parameters) -> str:
    def cell(placeholder: re.Match[str]) -> str:
        text = value_of(placeholder, parameters)
        if set(text) & {*delimiters, '"', "\n", "\r"}:
            raise Mistake(f"the value of {placeholder[0]} holds a quote, a line break or a delimiter.")
        return text

    return PLACEHOLDER.sub(cell, unescaped(value)) + "\n"
