"""The annotations file: descriptions that add to a catalog's own."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from meta_qa.config import yaml_files
from meta_qa.config.file_settings import FileSettings, read_settings
from meta_qa.config.files import spacing_advice
from meta_qa.config.outputs import PathName
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.metadata import Severity
from meta_qa.text import wording

Comments: TypeAlias = Mapping[tuple[str, str | None], Sequence[str]]
COUNT_OF_ROWS, ANY_FAILURE = "count(*)", "!= 0"
LONGEST_SIMPLE_KEY = 1000  # YAML stops looking for the ":" after 1,024 characters
# Other YAML tools would take these few words for constants.
_PLAIN_KEY = re.compile(r"(?!(?:on|off|yes|no|true|false|null)$)[a-z_][\w.]*", re.IGNORECASE)


class Gap(NamedTuple):
    """A rule in another tool's file that has no exact check here."""

    column: str | None
    rule: str
    reason: str
    status: Literal["error", "empty"] | None = "error"  # of its result, or None if it is only a note


class BadRowsQuery(NamedTuple):
    """A SELECT of bad rows. The last three fields are SQL, and mean what they do in dbt."""

    sql: str
    warn: bool = False
    description: str = ""
    column: str | None = None  # under which its result is reported
    fail_calc: str = COUNT_OF_ROWS
    error_if: str = ANY_FAILURE
    warn_if: str = ANY_FAILURE


class MappedTest(NamedTuple):
    """A test of a dbt manifest that has become checks in an entry's descriptions."""

    name: str
    checks: tuple[tuple[str | None, Severity, str], ...]  # the column, severity and text of each
    query: BadRowsQuery | None  # which runs in their place if, on the real table, they cannot give dbt's verdict


class SharedTest(NamedTuple):
    """A test of a dbt manifest that reads other tables besides the one in whose entry it is."""

    name: str
    others: tuple[str, ...]
    query: BadRowsQuery | None
    lacks_query: str  # why it has none


@dataclass(frozen=True)
class Entry:
    """What the file says of one table."""

    description: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    gaps: Sequence[Gap] = ()
    file: FileSettings | None = None
    queries: Mapping[str, BadRowsQuery] = field(default_factory=dict)
    mapped: Sequence[MappedTest] = ()
    shared: Sequence[SharedTest] = ()
    is_borrowed: bool = False  # it holds a shared test of a table that is not selected
    is_from_manifest: bool = False  # which lists all that dbt knows of, whether it has been built or not
    is_schema: bool = False  # it describes a schema, and stands under `schema_key` of its name
    is_literal: bool = False  # its names are never globs, as in another tool's file or a backup

    @classmethod
    def of(cls, texts: Mapping[str | None, str], gaps: Sequence[Gap] = (), file: FileSettings | None = None) -> Entry:
        """The entry with these descriptions by column. The table's own is under None."""
        return cls(texts.get(None), {name: text for name, text in texts.items() if name is not None}, gaps, file)

    @property
    def texts(self) -> dict[str | None, str]:
        """The descriptions by column, after the table's own, which is under None."""
        own = [] if self.description is None else [(None, self.description)]
        return dict([*own, *self.columns.items()])


def schema_key(name: str) -> str:
    """The key of a schema's entry, which a table with the same bare name does not share."""
    return f"{name}."


def load(path: PathName) -> dict[str, Entry]:
    """Each entry, under its table's name as typed."""
    document = _mapping(yaml_files.load(path, as_text=True), str(path), keys=("tables", "schemas"))
    if not document:
        raise MetaQaError(f'{path} is empty. An annotations file starts with "tables:".')
    entries = {}
    for name, value in _mapping(document.get("schemas"), f"{path}: schemas").items():
        where = f"{path}: schemas: {name}"
        text = _mapping(value, where, keys=("description",)).get("description") if isinstance(value, dict) else value
        entries[schema_key(name)] = Entry(_text(text, where), is_schema=True)
    tables = _mapping(document.get("tables"), f"{path}: tables")
    return entries | {table: _entry(entry, f"{path}: {table}") for table, entry in tables.items()}


def dumps(entries: Mapping[str, Entry], comments: Comments | None = None) -> str:
    """The text of a file. `comments` holds the lines to put above a (table, column) or a (table, None)."""
    schemas: list[str] = []
    tables: list[str] = []
    for key, entry in entries.items():
        (schemas if entry.is_schema else tables).extend(_entry_lines(key, entry, comments or {}))
    return "\n".join([*(["schemas:", *schemas] if schemas else []), "tables:", *tables]) + "\n"


def _entry_lines(key: str, entry: Entry, comments: Comments) -> list[str]:
    lines = [*_commented_key(key.removesuffix(".") if entry.is_schema else key, "  ", comments.get((key, None), ()))]
    if entry.description is not None:
        lines.append(f"    description: {_scalar(entry.description)}")
    if entry.file is not None:
        lines += ["    file:", *(f'      "{name}": {_setting(value)}' for name, value in entry.file.stated.items())]
    lines += ["    columns:"] * bool(entry.columns)
    for column, description in entry.columns.items():
        lines += _commented_key(column, "      ", comments.get((key, column), ()))
        lines[-1] += f" {_scalar(description)}"
    lines += ["    queries:"] * bool(entry.queries)
    for name, query in entry.queries.items():
        lines += _commented_key(name, "      ", ())
        for setting, value in query._asdict().items():
            if value != BadRowsQuery._field_defaults.get(setting):
                lines.append(f"        {setting}: {'true' if value is True else _block(value)}")
    return lines


def _entry(value: Any, where: str) -> Entry:
    entry = _mapping(value, where, keys=("description", "columns", "file", "queries"))
    columns = _mapping(entry.get("columns"), f"{where}: columns")
    file, queries = (_mapping(entry.get(key), f"{where}: {key}") for key in ("file", "queries"))
    return Entry(
        _text(entry.get("description"), f"{where}: description"),
        {column: text for column, value in columns.items() if (text := _text(value, f"{where}.{column}")) is not None},
        file=read_settings(file, f"{where}: file") if file else None,
        queries={name: _query(query, f"{where}: queries: {name}") for name, query in queries.items()},
    )


def _query(value: Any, where: str) -> BadRowsQuery:
    stated = {"sql": value} if isinstance(value, str) else _mapping(value, where, keys=BadRowsQuery._fields)
    for key, text in ({"sql": None} | stated).items():
        if not isinstance(text, str) or not text.strip():
            raise MetaQaError(f'{where}: "{key}" needs text after it. Put it in quotes if it starts with a sign.')
    warn = stated.get("warn", "false").lower()
    if warn not in ("true", "false", "yes", "no"):
        raise MetaQaError(f'{where}: "warn" is true or false, not "{stated["warn"]}".')
    if "error_if" in stated and warn in ("true", "yes"):
        raise MetaQaError(f'{where}: with "warn" it never fails, so its threshold is "warn_if" and not "error_if".')
    fields: dict[str, Any] = {key: text.strip() for key, text in stated.items()}
    fields["warn"] = warn in ("true", "yes")
    return BadRowsQuery(**fields)


def _mapping(value: Any, where: str, keys: Sequence[str] = ()) -> dict[str, Any]:
    listed = wording.listed(f'"{key}:"' for key in keys) if keys else ""
    if value is None:
        return {}
    if not isinstance(value, dict):
        found = "a list" if isinstance(value, list) else "text"
        raise MetaQaError(f"{where}: expected {listed or 'names, each with a colon after it'}, but found {found}.")
    for key in value:
        if keys and key not in keys:
            hint = spacing_advice(key, 1) or did_you_mean(key, keys) or f" Expected {listed}."
            raise MetaQaError(f'{where}: unknown key "{key}".{hint}')
    return value


def _text(value: Any, where: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise MetaQaError(f'{where}: expected a description in quotes, such as "Order key;@assert=[not_null]".')


def _commented_key(name: str, indent: str, comments: Sequence[str]) -> Iterator[str]:
    for comment in comments:
        for line in comment.splitlines():
            yield f"{indent}# {''.join(each if each.isprintable() else ' ' for each in line)}".rstrip()
    key = name if _PLAIN_KEY.fullmatch(name) else _scalar(name)
    yield f"{indent}{key}:" if len(key) <= LONGEST_SIMPLE_KEY else f"{indent}? {key}\n{indent}:"


def _setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_scalar(key)}: {_scalar(text)}" for key, text in value.items()) + "}"
    return f"[{', '.join(map(_scalar, value))}]" if isinstance(value, tuple) else _scalar(str(value))


def _block(text: str) -> str:
    """A value of a query. Several lines are written as they stand, where YAML allows that."""
    lines = text.split("\n")
    if len(lines) == 1 or text != text.strip() or not all(map(str.isprintable, lines)):
        return _scalar(text)
    return "\n".join(["|-", *(line and f"          {line}" for line in lines)])


def _scalar(text: str) -> str:
    """Text as a YAML scalar, in the quotes that need the fewest escapes."""
    if not text.isprintable():
        return yaml_files.quoted(text)
    return "'" + text.replace("'", "''") + "'" if '"' in text or "\\" in text else f'"{text}"'
