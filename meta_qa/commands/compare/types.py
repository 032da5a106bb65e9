"""Whether one type holds the values of another, on any two engines, and which pairs of types the user allows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from meta_qa.datatypes import DataType, Kind
from meta_qa.errors import MetaQaError

NAMES = {Kind.TEXT: "string", Kind.BYTES: "binary", Kind.TIMESTAMPTZ: "timestamp('UTC')"}  # DVT's, where ours differ
DIGITS_PER_BIT = 0.30103


class Capacity(NamedTuple):
    """What a type can hold, in terms that all engines share."""

    kind: Kind
    name: str  # such as int32 or decimal(10,2)
    sizes: tuple[float, ...] = ()  # a type holds all the values of one of its kind with no size larger
    dimensions: int = 0  # of an array

    def holds(self, other: Capacity) -> bool:
        is_whole = (self.kind, other.kind) == (Kind.DECIMAL, Kind.INTEGER)
        if self.dimensions != other.dimensions or not (self.kind is other.kind or is_whole):
            return False
        if is_whole:
            return self.sizes[1] == 0 and self.sizes[0] > max(other.sizes) * DIGITS_PER_BIT
        if self.kind is Kind.OTHER:
            return self.name == other.name
        # Some engines have no lengths, so text without one fits text of any length.
        is_unsized = self.kind in (Kind.TEXT, Kind.BYTES) and inf in other.sizes
        return is_unsized or all(own >= size for own, size in zip(self.sizes, other.sizes, strict=True))


def capacity_of(own: DataType) -> Capacity:
    if own.element:
        inner = capacity_of(own.element)
        return inner._replace(name=f"array<{inner.name}>", dimensions=inner.dimensions + 1)
    kind, name = own.kind, NAMES.get(own.kind, own.kind.value)
    if kind is Kind.DECIMAL or (kind is Kind.INTEGER and own.precision):  # Snowflake's integers are decimals
        if own.precision is None:
            return Capacity(Kind.DECIMAL, name, (inf, inf if own.scale is None else own.scale))
        scale = own.scale or 0
        return Capacity(Kind.DECIMAL, f"decimal({own.precision},{scale})", (own.precision - scale, scale))
    match kind:
        case Kind.INTEGER:
            bits = own.size or 64
            return Capacity(kind, f"{'u' * own.unsigned}int{bits}", (0, bits) if own.unsigned else (bits - 1, bits - 1))
        case Kind.FLOAT:
            return Capacity(kind, f"float{own.size or 64}", (own.size or 64,))
        case Kind.TEXT | Kind.BYTES:
            name = "char" if own.padded else name
            return (
                Capacity(kind, name, (inf,)) if own.size is None else Capacity(kind, f"{name}({own.size})", (own.size,))
            )
        case Kind.TIMESTAMP | Kind.TIMESTAMPTZ | Kind.TIME:
            return Capacity(kind, name, (6 if own.precision is None else own.precision,))
        case Kind.OTHER | Kind.OPAQUE:
            return Capacity(Kind.OTHER, "json" if own.is_json else own.full_name)
    return Capacity(kind, name)


class AllowedPair(NamedTuple):
    """SOURCE_TYPE:TARGET_TYPE. A leading ! stands for NOT NULL, and a size may be a range, as in decimal(1-18,0)."""

    source: str
    target: str

    def covers(self, names: Sequence[Sequence[str]]) -> bool:
        return all(any(_fits(pattern, name) for name in own) for pattern, own in zip(self, names, strict=True))


def allowed_pairs(lists: Sequence[str]) -> list[AllowedPair]:
    """The pairs in some texts, which part them by commas or lines and may have comments after #."""
    found = []
    for text in lists:
        for entry in filter(str.strip, re.split(r"[\n,](?![^()<>]*[)>])", re.sub(r"(?m)#.*", "", text))):
            types = [_normalised(each) for each in entry.split(":")]
            if len(types) != 2 or not all(types):
                raise MetaQaError(f'write each allowed pair as SOURCE_TYPE:TARGET_TYPE, not "{entry.strip()}".')
            found.append(AllowedPair(*types))
    return found


def _fits(pattern: str, name: str) -> bool:
    name = _normalised(name) if "(" in pattern else re.sub(r"\([\d,]+\)", "", _normalised(name))  # no size is any size
    wanted, found = re.split(r"(\d+(?:-\d+)?)", pattern), re.split(r"(\d+)", name)
    ranges = ([int(end) for end in each.split("-")] for each in wanted[1::2])
    sizes = zip(ranges, map(int, found[1::2]), strict=True)
    return wanted[::2] == found[::2] and all(ends[0] <= size <= ends[-1] for ends, size in sizes)


def _normalised(name: str) -> str:
    return "".join(name.lower().split())
