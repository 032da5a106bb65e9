"""What a user can state about a data file: under `file:` in an annotations file, or after `?` on a source."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from meta_qa.datatypes import STANDARD, DataType, Kind
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.text.wording import listed

TYPE_NAMES = (
    "text, integer, decimal, decimal(10,2), float, boolean, date, timestamp, timestamptz, time, interval or uuid"
)


class Declared(NamedTuple):
    """The type that a file's column is read as, in place of the one that its values suggest."""

    type: DataType
    date_format: str | None = None


class FileSettings(NamedTuple):
    """How to read a data file. A setting that was not given is None."""

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None  # empty where a quote is plain data
    decimal: str | None = None
    null: tuple[str, ...] | None = None
    skip: int | None = None
    skip_footer: int | str | None = None  # a number of rows, or the text that the footer starts with
    date_format: str | None = None
    types: Mapping[str, str] | None = None

    @property
    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def over(self, other: FileSettings) -> FileSettings:
        """These settings, and the other's wherever these state nothing."""
        types = {**(other.types or {}), **(self.types or {})}
        return other._replace(**self.stated)._replace(types=types or None)


def read_settings(given: Mapping[str, Any], where: str) -> FileSettings:
    """Settings from text, lists and mappings of text."""
    values = {}
    for name, value in given.items():
        if name not in _CONVERTERS:
            hint = did_you_mean(name, _CONVERTERS) or f" The settings are {listed(_CONVERTERS)}."
            raise MetaQaError(f'{where}: unknown setting "{name}".{hint}')
        read, expected = _CONVERTERS[name]
        try:
            if not isinstance(value, str) and not isinstance(value, {"null": list, "types": dict}.get(name, str)):
                raise ValueError
            values[name] = read(value)
        except (ValueError, LookupError):
            raise MetaQaError(f"{where}: {name} must be {expected}.") from None
    settings = FileSettings(**values)
    if settings.delimiter == ('"' if settings.quote is None else settings.quote):
        raise MetaQaError(f"{where}: the delimiter and the quote must differ.")
    return settings


def stated_type(name: str) -> DataType:
    found = STANDARD.parse(name)
    if found.element or found.kind in (Kind.OTHER, Kind.OPAQUE, Kind.STRUCT):
        raise ValueError(name)
    return found._replace(size=None) if found.kind is Kind.INTEGER else found


def _encoding(name: str) -> str:
    io.TextIOWrapper(io.BytesIO(), name)  # which refuses a name that is no text encoding
    return name


def _matching(pattern: str, names: Mapping[str, str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not re.fullmatch(pattern, value := names.get(text.lower(), text)):
            raise ValueError(text)
        return value

    return read


def _count(text: str) -> int:
    return int(_matching("[0-9]{1,9}", {})(text))


def _footer(text: str) -> int | str:
    return _count(text) if re.fullmatch(r"[-+.\d\s]*", text) else text


def _null_texts(value: str | list[Any]) -> tuple[str, ...]:
    if not all(isinstance(each, str) for each in value):
        raise ValueError(value)
    return tuple(value.split(",") if isinstance(value, str) else value)


def _types(value: str | dict[str, Any]) -> dict[str, str]:
    if isinstance(value, str):  # as in zip:text,amount:decimal(10,2)
        value = dict(each.strip().rsplit(":", 1) for each in re.split(r",(?!\s*\d+\))", value))
    for name in value.values():
        stated_type(name if isinstance(name, str) else "")
    return value


_CONVERTERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "encoding": (_encoding, "the name of an encoding, such as utf-8, windows-1252 or utf-16"),
    "delimiter": (_matching(r"[^\r\n\0]", {"tab": "\t", "\\t": "\t"}), 'one character, such as ";", or tab'),
    "quote": (_matching("[!-~]?", {"none": ""}), "one ASCII character, or none"),
    "decimal": (_matching("[.,]", {}), '"." or ","'),
    "null": (_null_texts, 'a text or a list of texts, such as [NA, "N/A"]'),
    "skip": (_count, "a number of lines"),
    "skip_footer": (_footer, "a number of rows, or the text that the footer starts with"),
    "date_format": (_matching(".*%.+", {}), 'a format for strptime, such as "%d/%m/%Y"'),
    "types": (_types, f"a type for each of some columns, as in zip: text. The types are {TYPE_NAMES}"),
}
