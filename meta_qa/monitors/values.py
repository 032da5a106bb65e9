"""Values: whether each column's daily figures are as usual."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property, lru_cache
from math import log
from statistics import median
from typing import Any

from meta_qa import sql
from meta_qa.binding.time_columns import ARRIVAL, CHANGE, LOAD, words_in
from meta_qa.dialect import Dialect
from meta_qa.forecast import WEEK
from meta_qa.forecast.peer_days import monthly_peers
from meta_qa.measures import Need
from meta_qa.metadata import TIMES, Kind
from meta_qa.monitors import reads
from meta_qa.monitors.distinct import Distinct
from meta_qa.monitors.figures import (
    FLOODS,
    LENGTH,
    NEGATIVE,
    SHARES,
    SIZE,
    SPREAD,
    STAGES,
    Figure,
    Odd,
    figures_of,
)
from meta_qa.monitors.memory import Memory
from meta_qa.monitors.ranges import LEAST_CHANGE, is_common, usual_range
from meta_qa.monitors.schema import few
from meta_qa.monitors.volume import WAITING
from meta_qa.monitors.watch import Finding, Watch
from meta_qa.sql import Sql
from meta_qa.sql.fields import Field
from meta_qa.text.wording import counted

KEPT_DAYS = 6 * WEEK
FEWEST_DAYS = 3
SUMMARY_ROWS = 30  # that a day of a summary counts as, since its few rows are no sample


def accept(memory: Memory) -> None:
    """Take the last figures for the usual ones. A flood and repeats are so only while they last."""
    incident = memory.incidents.pop("values", {})
    for name, value in incident.get("figures", {}).items():
        known = [each for each in memory.figures.get(name, ()) if each is not None]
        if known and name.partition(":")[0] in FLOODS:
            memory.floods.setdefault(name, [value, median(known)])
        memory.figures[name] = [value] * len(memory.days)
    memory.first_odd, memory.late_days = {}, []
    memory.repeating += incident.get("repeats", ())


class Values:
    """Reads and judges the days that are new, or on the first scan up to `most_days` of the past."""

    def __init__(self, watch: Watch, most_days: int) -> None:
        self.watch, self.memory = watch, watch.memory
        memory, days = watch.memory, watch.full_days if watch.time else [watch.today]
        judged = memory.earlier.get("valued", days[-1] - 1 if days else 0)
        self.new_days = [day for day in days if day > judged][-most_days:] or days[-1:]
        self.days = self.new_days if memory.days else days[-most_days:]
        if memory.nights <= 2 * WEEK:  # an odd day is read again, to see whether it has been filled in
            self.days = sorted({*self.days, *({int(day) for day, _ in memory.first_odd.values()} & {*days})})
        self.late_days = [day for day in watch.late_days if watch.today - most_days <= day < self.new_days[0]]
        self.days = sorted({*self.days, *self.late_days})
        # A column that is new or renamed has its past in the table.
        is_known = "values" not in watch.aspects or not memory.days
        self.unlearnt = set() if is_known else {each.name for each in self.figures} - memory.figures.keys()
        if self.unlearnt and watch.time:
            self.days = sorted({*self.days, *({*memory.days} & {*days[-most_days:]})})
        self.distinct = Distinct(watch, days[-min(2 * WEEK + 1, max(most_days, 2)) :], self.new_days)
        self._judged: dict[str, float | None] = {}  # the figures of the day that is being judged, by name
        self._labels: Mapping[Field, reads.Labels] = {}

    @cached_property
    def figures(self) -> list[Figure]:
        watch, table = self.watch, self.watch.table
        keys = {*table.primary_key, *(name for key in table.foreign_keys for name in key.columns)}
        fields = (each for name, each in watch.fields.items() if each != watch.time and each.kind is not Kind.STRUCT)
        return [figure for each in fields for figure in figures_of(each, watch.it, each.name in keys)]

    @cached_property
    def _is_summary(self) -> bool:
        """Whether it has the same few rows on every day that has any."""
        watch, days = self.watch, self.watch.full_days[-4 * WEEK :]
        counts = sorted(watch.count.by_day[day] for day in days) if watch.count and len(days) >= 2 * WEEK else []
        return bool(counts) and counts[1] == counts[-2] < SUMMARY_ROWS

    @cached_property
    def _items(self) -> list[list[Sql]]:
        """The aggregates of each select. Only a very wide table needs more than one."""
        dialect = self.watch.it.dialect
        parts = (part for figure in self.figures for part in (figure.total, figure.among))
        items, most = list(dict.fromkeys([_row_count(dialect), *parts])), dialect.max_measures // 2
        return [items[start : start + most] for start in range(0, len(items), most)]

    def needs(self) -> dict[str, Need]:
        watch = self.watch
        selects = enumerate(self._items if self.days and "values" in watch.aspects else ())
        found = {f"figures {at}": reads.summary(watch, items, self.days[0], self.days[-1]) for at, items in selects}
        return found | self.distinct.needs()

    def finding(self, found: Mapping[str, Any], labels: Mapping[Field, reads.Labels]) -> Finding:
        watch, memory, self._labels = self.watch, self.memory, labels
        if not self.days:
            return Finding(None, "no full day has rows to judge")
        memory.incidents["values"] = {}
        if len(self.new_days) > 1:  # an earlier scan today may have judged them, and this one must find the same
            end = bisect_left(memory.days, self.new_days[0])
            memory.days, memory.rows = memory.days[:end], memory.rows[:end]
            memory.figures = {name: past[:end] for name, past in memory.figures.items()}
        odd, judged, rows = list[Odd](), 0, 0
        by_day = {day: self._figures_of_day(totals) for day, totals in self._totals(found).items()}
        for day, (rows, values, counts) in sorted(by_day.items()):
            self._judged = {each.name: value for each, value in zip(self.figures, values, strict=True)}
            if day in self.late_days:
                odd += self._late_rows(day, values, counts)
            if day in memory.days and day not in self.new_days:
                self._learn_columns(day, values)
                self._note_settling(values, day, newest=by_day[max(by_day)][1])
            elif rows and (day in self.new_days or day not in memory.days):
                judged, more = self._take_day(day, rows, values, counts)
                odd += more
        still_odd = memory.incidents["values"].get("figures", {})
        memory.first_odd = {name: first for name, first in memory.first_odd.items() if name in still_odd}
        odd += self.distinct.repeats(found) if "repeats" in found else ()
        memory.notes["valued"], where = self.days[-1], watch.on(odd[-1].day if odd else self.days[-1])
        if odd:
            by_column: dict[str, Odd] = {}
            for each in sorted(odd, key=lambda each: -each.day):
                by_column.setdefault(each.column, each)
            first = next(iter(by_column.values()))
            message = f"{watch.on(first.day)}: {few([each.words for each in by_column.values()])}"
            query = watch.daily_query({"row_count": sql.count()} | first.values, first.day - 2 * WEEK, first.day)
            parts = {f"{each.kind}:{each.column}": each.words for each in odd}
            floods = (name for name in parts if name.partition(":")[0] in FLOODS and name in still_odd)
            parts |= {f"nearly all {name}": parts[name] for name in floods if still_odd[name] >= 0.9}
            return Finding(False, message, rows, len(by_column), query, kind=next(iter(first.values)), parts=parts)
        memory.days, memory.rows = memory.days[-KEPT_DAYS:], memory.rows[-KEPT_DAYS:]
        memory.figures = {each.name: memory.figures.get(each.name, [])[-KEPT_DAYS:] for each in self.figures}
        if not rows:
            return Finding(None, "no rows to judge")
        if not judged and self.figures:
            return Finding(None, "there is too little past to judge by" if watch.time else WAITING, rows)
        denied = [each.name for each in watch.table.columns if each.denied and not watch.rule.ignores(each.name)]
        unread = f". It cannot read {few(denied)}" if denied else ""
        return Finding(True, f"{counted(judged, 'figure')} {where}, and all are as usual{unread}", rows, 0)

    def _totals(self, found: Mapping[str, Any]) -> dict[int, dict[Sql, Any]]:
        totals: dict[int, dict[Sql, Any]] = {}
        for position, items in enumerate(self._items):
            for day, row in reads.by_day(found[f"figures {position}"], self.days[-1]).items():
                totals.setdefault(day, {}).update(zip(items, row, strict=True))
        return totals

    def _figures_of_day(self, totals: Mapping[Sql, Any]) -> tuple[int, list[float | None], list[int]]:
        """A day's rows, the value of each figure, and the count that each was taken among."""
        counts = [int(totals[each.among]) for each in self.figures]
        logs = {each.column: totals[each.total] for each in self.figures if each.kind == SIZE}
        values = [
            each.value(totals[each.total], count, logs.get(each.column), self._is_summary)
            for each, count in zip(self.figures, counts, strict=True)
        ]
        return int(totals[_row_count(self.watch.it.dialect)]), values, counts

    def _learn_columns(self, day: int, values: Sequence[float | None]) -> None:
        """Give the figures of new columns their values on a known day. One that was added is NULL until it began."""
        memory = self.memory
        for figure, value in zip(self.figures, values, strict=True):
            if figure.name in self.unlearnt:
                past = memory.figures.setdefault(figure.name, [None] * len(memory.days))
                has_begun = figure.kind != "nulls" or value != 1 or any(each is not None for each in past)
                past[memory.days.index(day)] = value if has_begun and not self._is_filled_later(figure) else None

    def _take_day(
        self, day: int, rows: int, values: Sequence[float | None], counts: Sequence[int]
    ) -> tuple[int, list[Odd]]:
        """Add a day's figures to the memory, without those that are odd. Gives how many were judged, and the odd."""
        memory, is_new = self.memory, day in self.new_days
        is_again = bool(memory.days) and memory.days[-1] == day
        if not is_again:
            if memory.days and day < memory.days[-1]:
                return 0, []
            memory.days.append(day)
            memory.rows.append(rows)
        judged, odd, length = 0, [], len(memory.days)
        for figure, value, count in zip(self.figures, values, counts, strict=True):
            past = memory.figures.setdefault(figure.name, [])
            # What an earlier scan found today, which is all the past that a whole table has on its first day.
            kept = past[length - 1] if len(past) >= length else None
            past[length - 1 :] = [None] * (length - 1 - len(past))
            if not is_new and self._is_filled_later(figure):
                value = None
            elif is_new and value is not None:
                self._end_flood(figure, past, value)
                if memory.nights == 1 and self.watch.time:
                    self._forget_spell(figure, past, value, count)
                start, shown_by = self._evidence(figure, past, value, count)
                before = past[:start]
                if before[-1:] == [value] and (self.watch.time is None or before[-FEWEST_DAYS:].count(value) > 2):
                    judged += 1
                elif usual := self._usual(figure, before if past or self.watch.time else [kept], value, shown_by):
                    judged += 1
                    if found := self._odd(figure, day, value, usual):
                        if memory.nights == 1:  # a column that is filled in later is so from the start
                            memory.first_odd[figure.name] = [day, value]
                        odd.append(found)
                        value, past[start:] = kept, [None] * (len(past) - start)
            past.append(value)
        return judged, odd

    def _odd(self, figure: Figure, day: int, value: float, usual: tuple[float, ...]) -> Odd | None:
        """Note a figure that is outside its usual range, unless a habit explains that."""
        if usual[0] <= value <= usual[2] or self._is_monthly(figure, day, value, usual[1]):
            return None
        if self._is_other_mix(figure, day, usual) or self._passes_through_zero(figure, value):
            return None
        self.memory.incidents["values"].setdefault("figures", {})[figure.name] = value
        return Odd(day, figure.column, figure.kind, figure.words(value, usual[1]), figure.shown)

    def _late_rows(self, day: int, values: Sequence[float | None], counts: Sequence[int]) -> Iterator[Odd]:
        """Judge again a day that has gained rows. The baseline stays as it is, and so does a verdict that was odd."""
        memory = self.memory
        for figure, value, count in zip(self.figures, values, counts, strict=True):
            past = memory.figures.get(figure.name, [])
            was_odd = dict(zip(memory.days, past, strict=False)).get(day, 0) is None
            if value is None or was_odd or figure.column in memory.unsettled or self._is_filled_later(figure):
                continue
            if (usual := self._usual(figure, past, value, count)) and (found := self._odd(figure, day, value, usual)):
                yield found

    def _evidence(self, figure: Figure, past: Sequence[float | None], value: float, rows: int) -> tuple[int, int]:
        """Where the days begin that are judged with this one, and how many rows they count as.

        A row or two cannot show a flood, unless it goes on from day to day, or the table is a daily summary.
        """
        memory, start = self.memory, len(past)
        is_flood = value >= 0.5 or (self._is_summary and value * rows > 1.5)
        if figure.kind not in SHARES or not is_flood or rows >= SUMMARY_ROWS or not self.watch.time:
            return start, rows
        while value == 1 and start and past[start - 1] in (None, 1):
            start -= 1
        sizes = self._known(SIZE, figure.column)
        # A flag, a small count or a number that ranges widely may reach zero at any time.
        may_be_so = figure.kind in ("zeros", NEGATIVE) and (
            not sizes or 0 in sizes or max(sizes) - min(sizes) > log(10)
        )
        if may_be_so or start < 2 * WEEK or any(past[:start]):
            return len(past), rows
        return start, SUMMARY_ROWS if self._is_summary else rows + sum(memory.rows[start : len(past)])

    def _end_flood(self, figure: Figure, past: list[float | None], value: float) -> None:
        """Once an accepted flood is over, the old share is the usual again. Otherwise the next flood would pass."""
        if flood := self.memory.floods.get(figure.name):
            accepted, usual = flood
            if value - usual < (accepted - usual) / 4:
                past[:] = [usual] * len(past)
                del self.memory.floods[figure.name]

    def _forget_spell(self, figure: Figure, past: list[float | None], value: float, rows: int) -> None:
        """Keep out of the baseline an incident that began up to two weeks before the first scan, and still goes on."""
        if len(past) < 4 * WEEK or not (usual := self._usual(figure, past[: -2 * WEEK], value, rows)):
            return
        start = len(past)
        if not usual[0] <= value <= usual[2]:
            while start and (each := past[start - 1]) is not None and abs(each - value) < abs(each - usual[1]) / 3:
                start -= 1
        # A figure that has drifted there, or came there earlier, has no day on which it was still usual.
        before = past[start - 1] if start else None
        if start >= len(past) - 2 * WEEK and before is not None and abs(before - usual[1]) < abs(before - value):
            past[start:] = [None] * (len(past) - start)

    def _usual(self, figure: Figure, past: Sequence[float | None], value: float, rows: int) -> tuple[float, ...] | None:
        """The range that the figure is judged by, or None if its past is too short."""
        sensitivity = self.watch.rule.sensitivity
        recent = [each for each in past[-WEEK:] if each is not None]
        if figure.kind == SPREAD and value:  # only the end of all variation is an incident
            return (value, value, value) if len(recent) >= (FEWEST_DAYS if self.watch.time else 1) else None
        if len(recent) >= FEWEST_DAYS:  # most figures are so like the last days' that nothing more need be known
            usual = sorted(recent)[len(recent) // 2]
            near = LEAST_CHANGE[figure.kind] / sensitivity * (usual if figure.kind == LENGTH else 1)
            if abs(value - usual) <= 0.85 * near or is_common(value, past[-KEPT_DAYS:]):
                return value, usual, value
        known = [(each, count) for each, count in zip(past, self.memory.rows, strict=False) if each is not None]
        if len(known) < (FEWEST_DAYS if self.watch.time else 1):
            return None
        # Of a whole table, the rows are the same from scan to scan, so chance plays little part.
        rows *= 1 if self.watch.time else 10
        name = f"{SPREAD}:{figure.column}"
        spreads = self.memory.figures.get(name, [])[-WEEK:] if figure.kind == SIZE else []
        row_spread = max(filter(None, [*spreads, self._judged.get(name)]), default=0)
        caution = self.watch.caution(len(self.watch.fields))
        return usual_range(figure.kind, known[-KEPT_DAYS:], rows, row_spread, sensitivity, caution)

    def _known(self, kind: str, column: str) -> list[float]:
        """A figure's sound days."""
        return [each for each in self.memory.figures.get(f"{kind}:{column}", ()) if each is not None]

    def _passes_through_zero(self, figure: Figure, value: float) -> bool:
        """Whether a number that moves widely from day to day, such as a temperature, has only come near to zero.

        A flipped sign and a flood of zeros leave the size of the other numbers as it was.
        """
        sizes, negative = self._known(SIZE, figure.column), self._known(NEGATIVE, figure.column)
        if figure.kind not in ("zeros", NEGATIVE, SPREAD) or len(sizes) < WEEK or max(sizes) - min(sizes) < log(3):
            return False
        size = self._judged.get(f"{SIZE}:{figure.column}")
        if size is None:  # all are zero, which is ordinary only where a day's rows always share one number
            return any(negative) and not any(self._known(SPREAD, figure.column))
        is_near = size <= median(sizes) - log(2)
        if figure.kind != NEGATIVE:
            return is_near and any(negative)
        days_alike = sum(abs(each - value) < LEAST_CHANGE[NEGATIVE] for each in negative)
        return days_alike > 1 or (is_near and (0 < value < 1 or len({*negative}) > 1))

    def _is_monthly(self, figure: Figure, day: int, value: float, usual: float) -> bool:
        """Whether it was off in the same way on the same day of last month, as on the day when invoices go out."""
        peers = {alike[0].toordinal() for alike in monthly_peers(date.fromordinal(day))}
        past = zip(self.memory.figures[figure.name], self.memory.days, strict=False)
        then = (each for each, known in past if known in peers)
        return any(each is not None and abs(each - value) < abs(value - usual) / 3 for each in then)

    def _is_other_mix(self, figure: Figure, day: int, usual: tuple[float, ...]) -> bool:
        """Whether the labels of earlier days have only come in other shares, which moves their mean length."""
        by_day = self._labels.get(self.watch.fields[figure.column], {})
        past = [(label, rows) for each, labels in by_day.items() if each < day for label, rows in labels.items()]
        if figure.kind != LENGTH or day not in by_day or not past:
            return False
        sound = dict(zip(self.memory.days, self.memory.figures[figure.name], strict=False))
        known = {label for each, labels in by_day.items() if sound.get(each) is not None for label in labels}
        new = sum(rows for label, rows in by_day[day].items() if label not in known)
        # A rebuild may have cut those of the earlier days too.
        length = sum(sum(map(str.isprintable, label)) * rows for label, rows in past) / sum(rows for _, rows in past)
        return new <= 0.1 * sum(by_day[day].values()) and usual[0] <= length <= usual[2]

    def _is_filled_later(self, figure: Figure) -> bool:
        """Whether old rows differ in it from new ones, as in the NULLs of `shipped_at` or the length of `status`."""
        kind, words = self.watch.fields[figure.column].kind, words_in(figure.column)
        if figure.kind == "nulls":
            return kind in TIMES and not words & (ARRIVAL | LOAD | CHANGE)
        return figure.kind == LENGTH and bool(words & STAGES)

    def _note_settling(self, values: Sequence[float | None], day: int, newest: Sequence[float | None]) -> None:
        """A figure that has changed since it was odd, while the newest day is as that one was, is filled in later.

        Old rows then say nothing of new ones, so it is compared only with what later scans see on the first night.
        If the newest day is sound too, a fault was mended, and the usual stays as it is.
        """
        for figure, value, now in zip(self.figures, values, newest, strict=True):
            first, odd = self.memory.first_odd.get(figure.name, (0, 0))
            if first != day or value is None or now is None:
                continue
            if abs(value - odd) > 0.02 and abs(now - odd) < abs(now - value):
                self.memory.figures[figure.name] = [odd if each == day else None for each in self.memory.days]
                self.watch.note_filled_later(figure.column)


@lru_cache(maxsize=16)
def _row_count(dialect: Dialect) -> Sql:
    return dialect.write(sql.count())
