"""Pairs the columns of two tables, and chooses how to read each so that equal values have the same text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from meta_qa.binding.selection import matches
from meta_qa.commands.compare.sides import Side, TablePair
from meta_qa.datatypes import DataType
from meta_qa.errors import Mistake
from meta_qa.integrations.canonical.standard import JSON, Value
from meta_qa.metadata import NUMBERS, TIMES, Column, Kind, Names
from meta_qa.results import Result
from meta_qa.sql.fields import Field, field_of

EVERY = "*"
NOT_SCALAR = frozenset({Kind.STRUCT, Kind.OTHER, Kind.OPAQUE})
COMPARABLE_WITH_TEXT = frozenset({Kind.TEXT, Kind.UUID, Kind.INTEGER, Kind.DATE})  # each value has one usual text


class ColumnSpec(NamedTuple):
    """A column to compare, by its name on each side, and what is done to its text first."""

    source: str
    target: str
    trim: bool = False
    ignore_case: bool = False
    by_day: bool = False
    replacements: tuple[tuple[str, str], ...] = ()
    excluded_fields: tuple[str, ...] = ()  # globs of fields inside it


class ColumnPair(NamedTuple):
    """A column of the source and its partner in the target, each with the way in which it is read."""

    source: Value
    target: Value

    @property
    def name(self) -> str:
        return self.source.field.name

    @property
    def needs_parsing(self) -> bool:
        return self.source.needs_parsing


ColumnList = str | Sequence[str | ColumnSpec]


def column_specs(given: ColumnList) -> list[ColumnSpec]:
    """The columns that a flag lists. One item may hold several names, with commas between them."""
    items = [given] if isinstance(given, str) else given
    found = (
        [item] if isinstance(item, ColumnSpec) else [ColumnSpec(name.strip(), name.strip()) for name in item.split(",")]
        for item in items
    )
    return list(dict.fromkeys(spec for each in found for spec in each if spec.source))


def paired_columns(
    source: Iterable[Column], target: Iterable[Column], excluded: ColumnList = ()
) -> Iterator[tuple[Column | None, Column | None]]:
    """The columns by name, in the source's order. Letter case counts only where it tells two of them apart."""
    left, right = (
        {column.path[-1]: column for column in columns if not is_excluded(column.name, excluded)}
        for columns in (source, target)
    )
    unclaimed = Names("column", {name: column for name, column in right.items() if name not in left})
    for name, column in left.items():
        partner = right.get(name) or unclaimed.get(name)
        yield column, partner and right.pop(partner.path[-1], None)
    yield from ((None, column) for column in right.values())


def all_columns(pair: TablePair, excluded: ColumnList) -> tuple[list[ColumnSpec], list[Result]]:
    """What `*` stands for: the columns that both sides have, and a failure for each that only one has."""
    columns = list(paired_columns(pair.source.columns(), pair.target.columns(), excluded))
    shared = [ColumnSpec(own.name, other.name) for own, other in columns if own and other]
    return shared, [pair.unmatched_column(*both) for both in columns if None in both]


def require_exact(keys: Iterable[ColumnPair], consequence: str) -> None:
    """Refuse to tell rows apart by a column whose equal values may be written differently, as JSON's are."""
    for key in keys:
        if key.needs_parsing:
            raise Mistake(f'"{key.name}" has no one text for each value, so {consequence}.')


def is_excluded(name: str, excluded: ColumnList) -> bool:
    return bool(excluded) and matches((spec.source for spec in column_specs(excluded)), name)


def _field(side: Side, name: str) -> Field:
    try:
        field = field_of(side.table, side.table.column(name))
    except Mistake as mistake:
        raise Mistake(f"in the {side.role}: {mistake.reason}") from None
    if field.arrays:
        raise Mistake(f'"{field.name}" is inside an array. Compare "{field.path[0]}" whole.')
    side.columns_read.add(field.name)
    return field


def column_pair(pair: TablePair, spec: ColumnSpec) -> ColumnPair:
    return _column_pair(pair, _field(pair.source, spec.source), _field(pair.target, spec.target), spec)


def _column_pair(pair: TablePair, left: Field, right: Field, spec: ColumnSpec) -> ColumnPair:
    if left.is_array and right.is_array and Kind.OTHER not in (left.kind, right.kind):
        return _arrays(pair, left, right, spec)
    if left.kind is right.kind is Kind.STRUCT and not (left.is_array or right.is_array):
        return _records(pair, left, right, spec)
    if left.is_array or right.is_array or {left.kind, right.kind} & NOT_SCALAR:
        return _as_text_or_json(pair, left, right)
    read_as = _common_kind(left, right)
    value = Value(left, read_as)
    has_uuid = Kind.UUID in (left.kind, right.kind)
    if read_as is Kind.TEXT:
        is_padded = left.data_type.padded or right.data_type.padded
        value = Value(left, read_as, spec.trim or is_padded, spec.ignore_case or has_uuid, spec.replacements)
    elif read_as is Kind.BYTES and has_uuid:  # without its hyphens, a UUID's text is the hex of its bytes
        value = Value(left, read_as, replacements=(("-", ""),))
    elif read_as is Kind.FLOAT:
        are_single = {side.warehouse.dialect.is_single(f) for side, f in zip(pair.sides, (left, right), strict=True)}
        if len(are_single) > 1:
            is_exact = all(side.canonical.prints_reals_exactly for side in pair.sides)
            value = Value(left, read_as, by_digits=True, needs_parsing=not is_exact)
    elif read_as is Kind.TIMESTAMP:
        value = Value(left, read_as, by_day=spec.by_day)
    return ColumnPair(value, value._replace(field=right))


def _common_kind(left: Field, right: Field) -> Kind:
    """The kind as which both values are read, so that they can be compared."""
    kinds = {left.kind, right.kind}
    if kinds <= TIMES:
        return Kind.DATE if kinds == {Kind.DATE} else Kind.TIMESTAMP
    if len(kinds) == 1:
        return left.kind
    if kinds <= NUMBERS | {Kind.BOOLEAN}:
        # An integer meets a float exactly, but a decimal has to become one.
        return Kind.FLOAT if kinds == {Kind.FLOAT, Kind.DECIMAL} else Kind.DECIMAL
    if kinds == {Kind.UUID, Kind.BYTES}:
        return Kind.BYTES
    if Kind.TEXT in kinds and kinds <= COMPARABLE_WITH_TEXT:
        return Kind.TEXT
    raise _incomparable(left, right)


def _arrays(pair: TablePair, left: Field, right: Field, spec: ColumnSpec) -> ColumnPair:
    inner = _column_pair(pair, _element(left), _element(right), spec)
    null_is_empty = not all(side.canonical.keeps_null_arrays for side in pair.sides)
    array = Value(
        left, inner.source.read_as, needs_parsing=inner.needs_parsing, null_is_empty=null_is_empty, element=inner.source
    )
    return ColumnPair(array, array._replace(field=right, element=inner.target))


def _records(pair: TablePair, left: Field, right: Field, spec: ColumnSpec) -> ColumnPair:
    members = []
    for one, partner in paired_columns(
        pair.source.columns(left.path), pair.target.columns(right.path), spec.excluded_fields
    ):
        if not (one and partner):
            lone, role = (one, "source") if one else (partner, "target")
            raise Mistake(f'the field "{lone and lone.name}" is only in the {role}.')
        members.append(_column_pair(pair, field_of(pair.source.table, one), field_of(pair.target.table, partner), spec))
    if not members:
        raise Mistake(f"{left} has no field left to compare.")
    sources, targets = zip(*members, strict=True)
    record = Value(left, Kind.STRUCT, needs_parsing=any(member.needs_parsing for member in members), members=sources)
    return ColumnPair(record, record._replace(field=right, members=targets))


def _as_text_or_json(pair: TablePair, left: Field, right: Field) -> ColumnPair:
    """Values with no canonical text: by the engine's own text where both sides share it, or else as JSON."""
    fields = (left, right)
    if not all(field.is_array or field.kind in NOT_SCALAR or field.kind is Kind.TEXT for field in fields):
        raise _incomparable(left, right)
    is_json = any(_holds_json(field.data_type) for field in fields)
    is_one_engine = pair.source.warehouse.dialect.name == pair.target.warehouse.dialect.name
    is_alike = is_one_engine and left.data_type.full_name == right.data_type.full_name
    has_file = any(side.table.is_text_file for side in pair.sides)  # which holds the engine's text even of a point
    is_printed = Kind.OTHER in (left.kind, right.kind) or (has_file and Kind.OPAQUE in (left.kind, right.kind))
    is_copy = is_printed and Kind.TEXT in (left.kind, right.kind) and not (left.is_array or right.is_array)
    is_nested = any(field.kind is Kind.STRUCT or field.data_type.name == "map" for field in fields)
    read_as = Kind.OTHER if not is_json and (is_alike or (is_copy and not is_nested)) else JSON
    return ColumnPair(*(Value(field, read_as, needs_parsing=read_as is JSON) for field in fields))


def _holds_json(own: DataType) -> bool:
    inner = [own.element] if own.element else [member for _, member in own.members]
    return own.is_json or any(map(_holds_json, inner))


def _element(array: Field) -> Field:
    return array._replace(is_array=False, arrays=(*array.arrays, array.path))


def _incomparable(left: Field, right: Field) -> Mistake:
    return Mistake(f"{left} in the source cannot be compared with {right} in the target.")
