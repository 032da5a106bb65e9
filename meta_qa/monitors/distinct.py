"""Distinct values: which columns are unique and which hold labels, and whether a unique one has begun to repeat."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.time_columns import words_in
from meta_qa.dialect import Dialect
from meta_qa.execution.shortcuts import is_small
from meta_qa.forecast import WEEK
from meta_qa.measures import Need
from meta_qa.metadata import TEXTS, Kind
from meta_qa.monitors import reads
from meta_qa.monitors.figures import IDENTIFIERS, Odd, is_calendar
from meta_qa.monitors.stand_ins import written
from meta_qa.monitors.watch import Watch
from meta_qa.sql import Part, Sql
from meta_qa.sql.fields import Field
from meta_qa.text.wording import counted

FEWEST_KEYS, RARE_REPEATS = 20, 0.002  # the values that show a column to be unique, and the share that may repeat
MOST_LABELS = {Kind.TEXT: 250, Kind.BOOLEAN: 2, Kind.INTEGER: 20}  # in a column whose values count as labels


class Distinct:
    """Counts the distinct values of `days`, which end with the new ones. Now and then it sorts all columns anew."""

    def __init__(self, watch: Watch, days: Sequence[int], new_days: Sequence[int]) -> None:
        self.watch, self.memory, self.days = watch, watch.memory, days
        self.first_new = min([*new_days, watch.grown_from])  # a load that overlaps the last one repeats its rows
        has_new_column = not watch.fields.keys() <= (self.memory.columns or watch.fields).keys()
        self.is_sorting = has_new_column or watch.today - self.memory.sorted_on >= 4 * WEEK

    @cached_property
    def _fields(self) -> list[Field]:
        kinds = {*TEXTS, *MOST_LABELS}
        fields = [each for each in self.watch.fields.values() if each.kind in kinds]
        chosen = [each for each in fields if self.is_sorting or each.name in self.memory.unique]
        return chosen[: self.watch.it.dialect.max_measures // 4]

    def needs(self) -> dict[str, Need]:
        if not (self.days and self._fields):
            return {}
        is_detailed = self.is_sorting or self.watch.time is None
        return {"repeats" if is_detailed else "any repeats": self._need(is_detailed)}

    def later_needs(self, found: Mapping[str, Any]) -> dict[str, Need]:
        """Only if a unique column repeats at all is it worth asking whether the new days brought that."""
        rows = found.get("any repeats")
        has_repeats = isinstance(rows, dict) and tuple(rows[()][::2]) != tuple(rows[()][1::2])
        return {"repeats": self._need(is_detailed=True)} if has_repeats else {}

    def _need(self, is_detailed: bool) -> Need:
        watch, dialect = self.watch, self.watch.it.dialect
        earlier = watch.between(0, self.first_new - 1)[1].sql if watch.time and is_detailed else None
        items = [item for each in self._fields for item in _distinct_items(each, earlier, dialect)]
        conditions = watch.between(self.days[0], self.days[-1])
        if is_small(watch.table) and not dialect.bills_bytes:  # all its past is cheap to read
            conditions = conditions[1:]
        return reads.need_of(watch, reads.Aggregates(tuple(items), ()), conditions)

    def sort_columns(self, found: Mapping[str, Any]) -> None:
        """Note which columns are unique and which hold labels. A column stays so, whatever an incident does."""
        if not self.is_sorting or "repeats" not in found:
            return
        memory, most = self.memory, 0
        for field, (filled, distinct, had, had_distinct) in self._counts(found):
            most = max(most, filled)
            if not had:
                had, had_distinct = filled, distinct
            if had >= FEWEST_KEYS and had - had_distinct <= RARE_REPEATS * had and self._may_be_key(field):
                memory.unique.setdefault(field.name, 1 - had_distinct / had)
            is_label = 0 < had_distinct <= min(MOST_LABELS.get(field.kind, 0), had / 5)
            if is_label and field.name not in memory.labels and not is_calendar(field.name, "hour"):
                memory.labels.append(field.name)
        memory.sorted_on = self.watch.today if most >= 100 else 0

    def _may_be_key(self, field: Field) -> bool:
        """A column that points at another table may repeat at any time, and one that the engine keeps unique cannot."""
        table = self.watch.table
        name, own = field.name.casefold(), table.name.casefold()
        is_pointer = not _tables_named(name).isdisjoint(self.watch.table_names) and own not in _tables_named(name)
        # Beside the table's own id, another is that of some other thing, whose table may not be in this scan.
        keys = {each for each in map(str.casefold, self.watch.fields) if each == "id" or own in _tables_named(each)}
        is_pointer |= field.kind is Kind.INTEGER and bool(keys) and name not in keys and name.endswith("_id")
        is_pointer |= any(field.name in key.columns for key in table.foreign_keys)
        return field.name not in table.unique and (table.primary_key == (field.name,) or not is_pointer)

    def _counts(self, found: Mapping[str, Any]) -> Iterator[tuple[Field, list[int]]]:
        """For each column, its values and its distinct values: up to the last day, and before the new days."""
        row, width = [int(each) for each in found["repeats"][()]], 4 if self.watch.time else 2
        for position, field in enumerate(self._fields):
            yield field, [*row[width * position : width * position + width], 0, 0][:4]

    def repeats(self, found: Mapping[str, Any]) -> Iterator[Odd]:
        memory, dialect = self.memory, self.watch.it.dialect
        for field, (filled, distinct, had, had_distinct) in self._counts(found):
            if field.name not in memory.unique:
                continue
            repeats, new = filled - distinct - (had - had_distinct), filled - had
            # Values that have never met may yet do so by chance, at most about this often.
            chance = new * (2 * memory.unique[field.name] + 6 / (had or max(filled, 1)))
            if had:  # the more rows there are, the more often they meet
                chance = self.watch.caution() * (3 + 3 * chance + 0.05 * new * bool(memory.unique[field.name]))
            is_key = field.name in self.watch.table.primary_key or words_in(field.name) <= IDENTIFIERS
            if field.name in memory.repeating:
                if not repeats and new >= FEWEST_KEYS:
                    memory.repeating.remove(field.name)
                    memory.unique[field.name] = 0 if is_key else RARE_REPEATS
            elif repeats > (0 if is_key and not memory.unique[field.name] else chance):
                memory.incidents["values"].setdefault("repeats", []).append(field.name)
                words = (
                    f"{field.name} was unique, and {counted(repeats, 'row')} now repeat{'s' * (repeats == 1)} a value"
                )
                shown: dict[str, Part] = {"distinct_values": _distinct_items(field, None, dialect)[1]}
                yield Odd(self.days[-1], field.name, "repeats", words, shown)


def _tables_named(column: str) -> set[str]:
    """The tables whose key a column may be, going by its name."""
    stem = re.sub(r"_?(id|key)$", "", column)
    return {stem, f"{stem}s", f"{stem}es", f"{stem[:-1]}ies"} if stem != column else set()


def _distinct_items(field: Field, earlier: Sql | None, dialect: Dialect) -> list[Sql]:
    """The counts of its values and of its distinct values, and then the same for the `earlier` rows."""
    items = written(_value_counts, field, dialect)
    return [*items, *(_value_counts(field, dialect, earlier) if earlier else ())]


def _value_counts(field: Field, dialect: Dialect, scope: Sql | None = None) -> list[Sql]:
    distinct = exp.Distinct(expressions=[sql.only_if(scope, dialect.key(field))])
    return [dialect.write(sql.count(sql.only_if(scope, field.sql))), dialect.write(sql.count(distinct))]
