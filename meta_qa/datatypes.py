"""A column's type as a value, and the parser with which each engine makes one from any spelling of it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from typing import NamedTuple


class Kind(StrEnum):
    """What a type means, whatever an engine calls it."""

    TEXT = "text"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"  # with no zone, read as UTC
    TIMESTAMPTZ = "timestamptz"
    TIME = "time"
    INTERVAL = "interval"
    BYTES = "bytes"
    UUID = "uuid"
    STRUCT = "struct"
    OTHER = "other"  # values that can be told apart, but not ordered
    OPAQUE = "opaque"  # values that cannot even be grouped, such as JSON and GEOGRAPHY


class DataType(NamedTuple):
    """A parsed type. A size of None sets no limit. An array has an `element`, and the kind of that element."""

    kind: Kind
    name: str = ""  # in lower case and without sizes; all of an engine's spellings of one type share it
    size: int | None = None  # the bits of an integer or a float, the characters of text, or a number of bytes
    precision: int | None = None  # the digits of a decimal, or of a second's fraction
    scale: int | None = None
    unsigned: bool = False
    padded: bool = False  # text that is filled with spaces to its size
    is_json: bool = False
    is_address: bool = False  # an IP address, which checks on text can read
    read_as: str = ""  # the type that queries cast it to, where the engine has too few operators for it
    element: DataType | None = None
    members: tuple[tuple[str, DataType], ...] = ()  # a record's fields, or a map's key and value, which have no names
    arguments: tuple[str, ...] = ()  # the sizes, labels or names of fields that were written in its brackets
    collation: str = ""
    domain: str = ""  # the name that a user gave to it
    not_null: bool = False  # it was written with NOT NULL, as a record's field may be
    sql: str = ""  # how CREATE TABLE spells it

    @property
    def full_name(self) -> str:
        """The name with its sizes, labels, members or element, which is the same for every spelling of the type."""
        if self.element:
            return f"{self.element.full_name}[{''.join(self.arguments)}]"
        sizes = (self.size,) if self.kind in (Kind.TEXT, Kind.BYTES) else (self.precision, self.scale)
        inside = [f"{name} {member.full_name}".lstrip() for name, member in self.members]
        inside = inside or [str(size) for size in sizes if size is not None]
        if (not inside and self.kind in (Kind.OTHER, Kind.OPAQUE)) or self.name in ("enum", "set"):
            inside = list(self.arguments)
        return self.name + (f"({','.join(inside)})" if inside else "") + " unsigned" * self.unsigned

    def array(self, *arguments: str) -> DataType:
        """An array of this type."""
        kind = Kind.OTHER if self.element else self.kind
        return DataType(kind, "array", element=self, arguments=arguments, collation=self.collation)


_QUOTED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`"""
_TOKENS = re.compile(rf"{_QUOTED}|[^\s()<>\[\],:'\"`]+|\S")
_OPENING, _CLOSING = frozenset("(<["), frozenset(")>]")
_WITH_NAMED_MEMBERS = ("struct", "union")
SINGLE_DIGITS = 24  # FLOAT(n) has 32 bits if n, its binary digits, is at most this
_DEEPEST = 100  # brackets within brackets


class Types:
    """An engine's types. Each key lists the spellings of one, and the first of them is its name.

    A value holds the sizes that the type has when none is written.
    """

    def __init__(self, known: Mapping[str, DataType], unknown: Kind = Kind.OTHER) -> None:
        self.unknown = unknown
        self.known = {
            spelling: found._replace(name=spellings.partition(",")[0])
            for spellings, found in known.items()
            for spelling in spellings.split(", ")
        }
        self._parsed: dict[str, DataType] = {}

    def parse(self, text: str) -> DataType:
        """The type that this text spells. Each distinct text is parsed once, and none is refused."""
        if (found := self._parsed.get(text)) is None:
            found = self._parsed[text] = self._read(_TOKENS.findall(text), 0)._replace(sql=text)
        return found

    def named(self, name: str, sizes: list[int]) -> DataType:
        """The type of this name with these sizes. An engine overrides it where a size changes the type."""
        return sized(self.known.get(name) or DataType(self.unknown, name), sizes)

    def array_of(self, element: DataType, *length: str) -> DataType:
        return element.array(*length)

    def _read(self, tokens: list[str], depth: int) -> DataType:
        if [token.lower() for token in tokens[-2:]] == ["not", "null"] and depth <= _DEEPEST:
            return self._read(tokens[:-2], depth + 1)._replace(not_null=True)
        words, bracketed, lengths, collation = _outline(tokens)
        name = " ".join(words)
        if name.endswith(" array"):
            name, lengths = name.removesuffix(" array"), lengths or [()]
        arguments = tuple(" ".join(each) for each in bracketed)
        found = self.named(name, [int(each) for each in arguments if re.fullmatch(r"-?[0-9]{1,18}", each)])
        if depth > _DEEPEST or not bracketed or found.name not in ("array", "map", "tuple", *_WITH_NAMED_MEMBERS):
            found = found._replace(arguments=arguments or found.arguments)
        elif found.name == "array":
            found = self.array_of(self._read(bracketed[0], depth + 1))
        else:
            is_named = found.name in _WITH_NAMED_MEMBERS
            names = tuple(each[0].strip('"`') if is_named else "" for each in bracketed)
            members = (self._read(each[is_named:], depth + 1) for each in bracketed)
            named = tuple(zip(map(str.lower, names), members, strict=True))
            found = found._replace(members=named, arguments=names if is_named else found.arguments)
        found = found._replace(collation=collation or found.collation)
        for length in lengths[:_DEEPEST]:
            found = self.array_of(found, *length)
        return found


def sized(found: DataType, sizes: list[int]) -> DataType:
    """The type with the numbers from its brackets, each in the place that its kind gives it."""
    if not sizes:
        return found
    if found.kind in (Kind.TEXT, Kind.BYTES):
        return found._replace(size=sizes[0])
    if found.kind is Kind.DECIMAL:
        return found._replace(precision=sizes[0], scale=(*sizes, 0)[1])
    is_timed = found.precision is not None or found.kind in (Kind.TIMESTAMP, Kind.TIMESTAMPTZ, Kind.TIME)
    return found._replace(precision=sizes[0]) if is_timed else found


def _outline(tokens: list[str]) -> tuple[list[str], list[list[str]], list[tuple[str, ...]], str]:
    """A type's own words, the items in its brackets, the length in each pair of square ones, and its collation."""
    words: list[str] = []
    items: list[list[str]] = []
    lengths: list[tuple[str, ...]] = []
    depth, opened = 0, ""
    for token in tokens:
        depth -= token in _CLOSING and depth > 0
        if depth == 0 and token == "[":
            lengths.append(())
        elif (depth == 0 and token in _OPENING) or (depth, token) == (1, ","):
            items.append([])
        elif depth and opened == "[":
            lengths[-1] += (token,)
        elif depth:
            items[-1].append(token)
        elif token not in _CLOSING and token != ":":
            words.append(token.lower())
        opened = opened if depth else token
        depth += token in _OPENING
    at = words.index("collate") if "collate" in words else len(words)
    return words[:at], [each for each in items if each], lengths, "".join(words[at + 1 :])


# The types that most engines share. An engine's own entry for one of these spellings, listed after them, wins.
COMMON_TYPES = {
    "smallint, int2": DataType(Kind.INTEGER, size=16),
    "integer, int, int4": DataType(Kind.INTEGER, size=32),
    "bigint, int8": DataType(Kind.INTEGER, size=64),
    "real, float4": DataType(Kind.FLOAT, size=32),
    "double precision, double, float8, float": DataType(Kind.FLOAT, size=64),
    "boolean, bool": DataType(Kind.BOOLEAN),
    "date": DataType(Kind.DATE),
    "timestamp, timestamp without time zone": DataType(Kind.TIMESTAMP, precision=6),
    "timestamptz, timestamp with time zone": DataType(Kind.TIMESTAMPTZ, precision=6),
    "time, time without time zone": DataType(Kind.TIME, precision=6),
    "interval": DataType(Kind.INTERVAL),
}
STANDARD = Types(
    {
        **COMMON_TYPES,
        "text, string, clob": DataType(Kind.TEXT),
        "varchar, character varying, char varying, nvarchar, varchar2, nvarchar2": DataType(Kind.TEXT),
        "char, character, nchar, bpchar": DataType(Kind.TEXT, padded=True),
        "tinyint, byteint": DataType(Kind.INTEGER, size=8),
        "smallint, int2, short": DataType(Kind.INTEGER, size=16),
        "bigint, int8, int64, long": DataType(Kind.INTEGER, size=64),
        "decimal, numeric, number, dec": DataType(Kind.DECIMAL),
        "float": DataType(Kind.FLOAT, size=64),
        "double precision, double, float8, float64": DataType(Kind.FLOAT, size=64),
        "varbinary, binary varying, bytea, blob": DataType(Kind.BYTES),
        "uuid": DataType(Kind.UUID),
        "struct, record, row": DataType(Kind.STRUCT),
        "json": DataType(Kind.OPAQUE, is_json=True),
        "jsonb": DataType(Kind.OPAQUE, is_json=True),
        "variant": DataType(Kind.OPAQUE, is_json=True),
    }
)


@cache
def standard_type(text: str, kind: Kind, is_array: bool = False) -> DataType:
    """The type of a column whose engine gave only a spelling and a kind, read as standard SQL."""
    found = STANDARD.parse(text)
    own = found.element or found if is_array else found
    if own.kind is not kind:
        sizes = [int(each) for each in own.arguments if each.isdecimal()]
        own = sized(own._replace(kind=kind, size=None, precision=None, scale=None), sizes)
    return (own.array() if is_array else own)._replace(sql=text)
