"""`compare schema`: the columns' names, types and nullability, from the catalogs alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from meta_qa.commands.compare.matching import ColumnList, paired_columns
from meta_qa.commands.compare.sides import PairPlan, Side, TablePair
from meta_qa.commands.compare.types import AllowedPair, allowed_pairs, capacity_of
from meta_qa.config.settings import as_tuple
from meta_qa.errors import Mistake
from meta_qa.metadata import Column, Kind
from meta_qa.results import Result

CHECK = "column_type"


@dataclass(frozen=True)
class SchemaComparison:
    """Compares the names, types and nullability of two tables' columns. Each field is the flag of the same name."""

    allow_list: str | tuple[str, ...] | list[str] = ()
    exclude_columns: ColumnList = ()

    reads_rows: ClassVar[bool] = False
    checks: ClassVar[Sequence[str]] = (CHECK,)
    qualifiers, batch = (), 1

    def __post_init__(self) -> None:
        _ = self._allowed_pairs  # a mistake in them stops the command

    @cached_property
    def _allowed_pairs(self) -> list[AllowedPair]:
        return allowed_pairs(as_tuple(self.allow_list))

    def plan(self, pair: TablePair) -> PairPlan:
        for side in pair.sides:
            if reason := _why_types_unknown(side):
                raise Mistake(f"in the {side.role}: {reason}")
        results = list(self._within(pair, (), ())) or [pair.result(CHECK, "empty", "there is no column to compare")]
        return PairPlan(lambda *_: results)

    def _within(self, pair: TablePair, *records: tuple[str, ...]) -> Iterator[Result]:
        """The results for the columns, or for the fields of a record, given by its path on each side."""
        source, target = map(Side.columns, pair.sides, records)
        for own, other in paired_columns(source, target, self.exclude_columns):
            if own and other:
                yield self._judged(pair, own, other)
                if own.kind is other.kind is Kind.STRUCT:
                    yield from self._within(pair, own.path, other.path)
            else:
                yield pair.unmatched_column(own, other)

    def _judged(self, pair: TablePair, *columns: Column) -> Result:
        dialects = [side.warehouse.dialect for side in pair.sides]
        own, other = capacities = [capacity_of(column.data_type) for column in columns]
        # Another engine may have no type of just that size, so there it is enough that no value is lost.
        fits = own == other or (dialects[0].name != dialects[1].name and other.holds(own))
        # A file's column was read as the other side's type, and has_type judges its values.
        fits = fits or (any(column.is_declared for column in columns) and columns[0].kind is columns[1].kind)
        # Views, files and queries declare no NOT NULL, nor do the fields of a record on every engine.
        is_declared = (
            all(side.table.type == "table" and not side.table.is_text_file for side in pair.sides)
            and len(columns[0].path) == 1
        )
        marks = ["!" * (is_declared and not column.nullable) for column in columns]
        is_as_nullable = marks[0] == marks[1]
        names = [
            [prefix + name for prefix in (mark, *[""] * is_as_nullable) for name in (capacity.name, column.type)]
            for mark, capacity, column in zip(marks, capacities, columns, strict=True)
        ]
        source, target = (column.type + " NOT NULL" * bool(mark) for column, mark in zip(columns, marks, strict=True))
        message = f"{source} on both sides" if source == target else f"{source} in the source, {target} in the target"
        if fits and is_as_nullable:
            return pair.result(CHECK, "pass", message, columns[0].name)
        if any(allowed.covers(names) for allowed in self._allowed_pairs):
            return pair.result(CHECK, "pass", f"{message}, which is allowed", columns[0].name)
        hint = f"If that is meant, add {names[0][0]}:{names[1][0]} to --allow-list."
        return pair.result(CHECK, "fail", f"{message}. {hint}", columns[0].name)


def _why_types_unknown(side: Side) -> str:
    """Why the types are not known. A server lists them even where access is denied, but a file has to be read."""
    if not side.columns():
        return "no column of the table could be read."
    denials = (column.denied for column in side.columns() if column.denied)
    return next(denials, "") if side.warehouse.record and side.warehouse.record.reads_files else ""
