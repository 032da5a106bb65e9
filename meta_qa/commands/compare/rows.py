"""`compare rows`: which rows are on one side only, and which have changed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from meta_qa.commands.compare.differences import CHECKS, Bucket, DifferenceSearch
from meta_qa.commands.compare.matching import (
    EVERY,
    ColumnList,
    ColumnPair,
    ColumnSpec,
    all_columns,
    column_pair,
    column_specs,
    is_excluded,
    require_exact,
)
from meta_qa.commands.compare.row_queries import RowQueries, has_integer_key
from meta_qa.commands.compare.row_samples import differing_rows, repeated_keys
from meta_qa.commands.compare.sides import PairPlan, TablePair
from meta_qa.errors import MetaQaError, Mistake, QueryError
from meta_qa.execution.samples import without_samples
from meta_qa.results import Result, Status
from meta_qa.text.wording import counted, listed

NO_KEY = "; with no key a changed row counts as missing, so name one with --primary-keys to tell them apart"


@dataclass(frozen=True)
class RowComparison:
    """Compares two tables row by row. Each field is the flag of the same name."""

    primary_keys: ColumnList = ()
    comparison_fields: ColumnList = ()
    exclude_columns: ColumnList = ()
    case_insensitive_match: bool = False
    ignore_trailing_spaces: bool = False
    shard: str | None = None
    samples: int = 0

    reads_rows: ClassVar[bool] = True
    checks: ClassVar[Sequence[str]] = CHECKS
    batch = 1

    def __post_init__(self) -> None:
        index, count = self._shard
        if not 1 <= index <= count:
            raise MetaQaError(f'a shard is I/N with I from 1 to N, such as 2/8, not "{self.shard}".')

    @property
    def _shard(self) -> tuple[int, int]:
        found = re.fullmatch(r"\s*(\d{1,6})/(\d{1,6})\s*", "1/1" if self.shard is None else self.shard)
        return (int(found[1]), int(found[2])) if found else (0, 0)

    @property
    def qualifiers(self) -> list[str]:
        index, count = self._shard
        return [f"shard={index}/{count}"] if count > 1 else []

    def plan(self, pair: TablePair) -> PairPlan:
        search, left_out = self._prepared(pair)
        return PairPlan(
            lambda *_: [*self._results(pair, search), *left_out],
            lambda: (side.checksums(search.modulus) for side in search.queries),
        )

    def _results(self, pair: TablePair, search: DifferenceSearch) -> Iterator[Result]:
        totals = search.find()
        results = list(_row_results(pair, search, *totals))
        try:
            samples = differing_rows(search) if any(search.keys.values()) else {}
            yield from (result._replace(samples=samples.get(result.check or "")) for result in results)
        except QueryError as error:
            yield from (without_samples(result, error) if result.failed else result for result in results)
        if not search.queries[0].is_keyless:
            yield from self._key_results(pair, search.queries, totals)

    def _prepared(self, pair: TablePair) -> tuple[DifferenceSearch, list[Result]]:
        """The search, and a result for each column that cannot take part in it."""
        keys = [self._column_pair(pair, spec) for spec in column_specs(self.primary_keys) or _default_key(pair)]
        require_exact(keys, "it cannot be a key")
        named = [spec for spec in column_specs(self.comparison_fields) if spec.source != EVERY]
        wanted = [spec for spec in named if not is_excluded(spec.source, self.exclude_columns)]
        left_out: list[Result] = []
        if len(named) < len(column_specs(self.comparison_fields)) or not named:
            shared, left_out = all_columns(pair, self.exclude_columns)
            wanted += shared
        elif not wanted:
            raise Mistake("--exclude-columns leaves none of --comparison-fields to compare.")
        values: dict[ColumnPair, None] = {}
        for spec in wanted:
            try:
                values[self._column_pair(pair, spec)] = None
            except Mistake as mistake:
                if spec in named:
                    raise
                columns = pair.source.table.column(spec.source), pair.target.table.column(spec.target)
                remedy = "Or" if any(column.denied for column in columns) else "Convert it in a query, or"
                message = f"{mistake.reason} {remedy} leave it out with --exclude-columns."
                left_out.append(pair.result("changed", "error", message, spec.source))
        if is_keyless := not keys:
            if not values:
                raise Mistake("the two sides have no column that can be compared.")
            keys = [match for match in values if not match.needs_parsing]
        compared = [match for match in values if match not in keys]
        own_keys = [[key[index] for key in keys] for index in range(2)]
        integer_keys = all(map(has_integer_key, pair.sides, own_keys))
        source, target = (
            RowQueries(
                side, own_keys[index], [match[index] for match in compared], self._shard, is_keyless, integer_keys
            )
            for index, side in enumerate(pair.sides)
        )
        return DifferenceSearch(pair, source, target, self.samples), left_out

    def _column_pair(self, pair: TablePair, spec: ColumnSpec) -> ColumnPair:
        trim, ignore_case = spec.trim or self.ignore_trailing_spaces, spec.ignore_case or self.case_insensitive_match
        excluded = tuple(each.source for each in column_specs(self.exclude_columns))
        match = column_pair(pair, spec._replace(trim=trim, ignore_case=ignore_case, excluded_fields=excluded))
        for side, value in zip(pair.sides, match, strict=True):
            side.canonical.canonical(value)  # it raises a Mistake if the engine cannot write this type as text
        return match

    def _key_results(
        self, pair: TablePair, queries: Sequence[RowQueries], totals: Sequence[Bucket]
    ) -> Iterator[Result]:
        key = listed(f'"{key.field.name}"' for key in queries[0].keys)
        repeats = [total.non_null_keys - total.distinct_keys for total in totals]
        nulls = [total.rows - total.non_null_keys for total in totals]
        faults = {"duplicate_keys": (repeats, "a repeat of another's key"), "null_keys": (nulls, "a NULL in the key")}
        for check, (counts, fault) in faults.items():
            if not any(counts):
                continue
            where = listed(
                f"{counted(n, 'row')} of the {side.role}" for side, n in zip(pair.sides, counts, strict=True) if n
            )
            message = f"{where} {'has' if sum(counts) == 1 else 'have'} {fault} ({key})"
            rows = sum(total.rows for total in totals)
            result = pair.result(check, "fail", message, rows=rows, failed=sum(counts))
            if self.samples and counts is repeats:
                try:
                    sides = [side for side, count in zip(queries, counts, strict=True) if count]
                    result = result._replace(samples=repeated_keys(sides, self.samples))
                except QueryError as error:
                    result = without_samples(result, error)
            yield result


def _row_results(pair: TablePair, search: DifferenceSearch, source: Bucket, target: Bucket) -> Iterator[Result]:
    shared = source.rows - search.counts["only_in_source"]
    columns = counted(len(search.queries[0].values), "column")
    subjects = (
        (source.rows, "of the source", "missing from the target", "in the target"),
        (target.rows, "of the target", "missing from the source", "in the source"),
        (shared, "on both sides", "different", f"the same in {columns} besides the key"),
    )
    is_keyless = search.queries[0].is_keyless
    for check, (rows, where, bad, good) in zip(CHECKS, subjects, strict=True):
        if is_keyless and check == "changed":
            continue
        failed = search.counts[check]
        status: Status = "fail" if failed else "pass" if rows else "empty"
        verb = "is" if (failed or rows) == 1 else "are"
        message = {
            "fail": f"{failed:,} of {counted(rows, 'row')} {where} {verb} {bad}" + NO_KEY * is_keyless,
            "pass": f"{counted(rows, 'row')} {where} {verb} {good}",
            "empty": f"there is no row {where}",
        }[status]
        yield pair.result(check, status, message, rows=rows, failed=failed)


def _default_key(pair: TablePair) -> list[ColumnSpec]:
    """A declared or an annotated key. Without one, the tables are compared as bags of rows."""
    for side in pair.sides:
        if side.table.primary_key:
            return [ColumnSpec(name, name) for name in side.table.primary_key]
    for side in pair.sides:
        if names := pair.annotated_key(side):
            return [ColumnSpec(name, name) for name in names]
    return []
