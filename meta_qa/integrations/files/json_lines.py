"""A JSON Lines file becomes a table, in which values keep their JSON types."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from meta_qa.config.file_settings import FileSettings
from meta_qa.errors import MetaQaError
from meta_qa.integrations.files.column_types import number_type
from meta_qa.integrations.files.conversions import exact_number
from meta_qa.integrations.files.reading import Cells, Shelf, explained, file_argument, text
from meta_qa.integrations.files.records import is_utf8, write_utf8_copy

NO_RECORD = "line NOT LIKE '{%' OR len(json_keys(line)) > list_unique(json_keys(line))"
TYPES = {"UBIGINT": "HUGEINT", "NULL": "VARCHAR"}  # unsigned, a - b could not be negative
TOKEN = r'"(?:[^"\\]|\\.)*"(?:\s*:)?|[^"\s,:\[\]{}]+|.'  # a key with its colon, a value, or a character between them
LONG_NUMBER = r"-?\d[\d.]{15,}(?:[eE][-+]?\d+)?"  # which a float may not hold


def read_json(shelf: Shelf, path: Path, settings: FileSettings) -> Cells:
    """DuckDB's typed reader would take 01-02-2027 for a date, so the objects are read first, and then their shape."""
    readable = path if is_utf8(settings) else shelf.file(".jsonl")
    if readable != path:
        write_utf8_copy(path, settings, readable)
    line = "json"
    if settings.null:
        spellings = ", ".join(map(text, settings.null))
        line = _rewritten(line, f"""if(qa_token LIKE '"%"', qa_token ->> '$', qa_token) IN ({spellings})""", "'null'")
    # DuckDB's parser makes a float of a long number, unless it is in quotes.
    exact_line = _rewritten(line, f"regexp_full_match(qa_token, '{LONG_NUMBER}')", """'"' || qa_token || '"'""")
    is_rounded = f"strlen(qa_n) > 19 AND '.' NOT IN qa_n OR {exact_number('qa_n', 'DOUBLE')} IS NULL"
    has_rounded = rf"list_bool_or([{is_rounded} FOR qa_n IN regexp_extract_all(line, '[:,[]\s*({LONG_NUMBER})', 1)])"
    lines = shelf.over(_lines(readable, line))
    with explained():
        totals = lines.totals(["json_group_structure(line)", f"bool_or({NO_RECORD})", f"bool_or({has_rounded})"])
        shape, has_stray, has_long = json.loads(totals[0] or "null"), *totals[1:]
        if has_stray:
            raise MetaQaError(f"row {lines.first_row(NO_RECORD):,} is not a JSON object, or has a key twice.")
        if not isinstance(shape, dict):
            raise MetaQaError("it is empty, with not even a key.")
        # The keys come in the order of whichever thread was first, so the first line decides.
        shape = dict.fromkeys(lines.fetch(f"SELECT json_keys(line) FROM {lines.table} LIMIT 1")[0][0]) | shape
        if has_long and ('"DOUBLE"' in totals[0] or '"JSON"' in totals[0]):
            lines, line = shelf.over(_lines(readable, exact_line)), exact_line
        fields = _storable(shape, "$", lines, has_long)
        records = f"SELECT unnest(json_transform(line, {text(json.dumps(fields))}))"
        shelf.keep(f"{records} FROM {lines.table}")
    return Cells(f"{records} FROM ({_lines(path, line)})")


def _lines(path: Path, line: str) -> str:
    return f"SELECT {line} AS line FROM read_ndjson_objects({file_argument(path)})"


def _rewritten(line: str, condition: str, replacement: str) -> str:
    """SQL for a line in which each `qa_token` that meets the condition is replaced."""
    tokens = f"regexp_extract_all({line}, {text(TOKEN)})"
    return f"array_to_string([if({condition}, {replacement}, qa_token) FOR qa_token IN {tokens}], '')::JSON"


def _storable(shape: Any, path: str, lines: Shelf, has_long: bool) -> Any:
    """The shape in types that hold each value. With `has_long`, some number may not fit a float."""
    if isinstance(shape, dict):
        keys = {key: key.replace("\\", "\\\\").replace('"', '\\"') for key in shape}
        return {key: _storable(part, f'{path}."{keys[key]}"', lines, has_long) for key, part in shape.items()}
    if isinstance(shape, list):
        return [_storable(part, f"{path}[*]", lines, has_long) for part in shape]
    found = f"json_extract_string(line, {text(path)})"
    values = lines.over(f"SELECT {f'unnest({found})' if '[*]' in path else found} AS v FROM {lines.table}")
    if shape == "JSON" and not values.first_row("v <> '{}'"):  # DuckDB has one shape for mixed types and empty objects
        return "MAP(VARCHAR, VARCHAR)"
    return (number_type(values, "v") or "VARCHAR") if shape == "DOUBLE" and has_long else TYPES.get(shape, shape)
