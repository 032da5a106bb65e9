"""Labels: whether a column with few values, such as a country, still has its usual ones and no large new one."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from math import log1p
from statistics import fmean, pstdev
from typing import Any, NamedTuple

from meta_qa import sql
from meta_qa.binding.time_columns import words_in
from meta_qa.forecast import LOOKBACK, WEEK
from meta_qa.grouping import group_by
from meta_qa.metadata import Kind
from meta_qa.monitors.figures import STAGES
from meta_qa.monitors.fixed_labels import fixed_labels, is_fixed, may_be_off
from meta_qa.monitors.label_counts import FEWEST_NEW, REAL_SHARE, counts_of, distance, gone_or_new, newcomer
from meta_qa.monitors.memory import Memory
from meta_qa.monitors.reads import Labels
from meta_qa.monitors.schema import few
from meta_qa.monitors.volume import WAITING
from meta_qa.monitors.watch import Finding, Watch
from meta_qa.operators.arguments import shown
from meta_qa.sql import Part
from meta_qa.sql.fields import Field
from meta_qa.text.wording import counted, percent

KEPT_DAYS, FEWEST_DAYS = 2 * WEEK, 3
FEWEST_EXPECTED = 9  # chance alone leaves out a label with so many rows on about one day in 8,000
HABIT = 3  # so many days with a large new label show that such labels keep coming


class Odd(NamedTuple):
    field: Field
    day: int
    label: Any  # None if it is not known which
    rows: int
    share: float  # the usual one if it is missing, and today's if it is new
    is_new: bool
    is_past: bool = False  # the days that it is compared with have been rewritten
    is_fixed: bool = False  # its few rows would be no evidence if they were not the same on every day


def accept(memory: Memory) -> None:
    incident = memory.incidents.pop("labels", {})
    if day := incident.get("day"):
        memory.label_days, memory.label_counts, memory.label_past = [day], {}, {}
        memory.label_odd_days, memory.late_days = [], []
    memory.label_counts |= incident.get("counts", {})


class LabelWatch:
    """Compares the new days with the last sound ones. A table with no time column is compared with its last counts."""

    def __init__(self, watch: Watch, most_days: int) -> None:
        self.watch, self.memory = watch, watch.memory
        memory, days = watch.memory, watch.full_days
        judged = memory.earlier.get("labelled", days[-1] - 1 if days else 0)
        late = (day for day in watch.late_days if bisect_left(memory.label_days, day) >= WEEK)  # with a week before it
        judged = min(judged, next(late, watch.today) - 1)
        self.new_days = [day for day in days if day > judged][-most_days:] or days[-1:]
        known = sorted({*memory.label_days} & {*days}) or days
        self.past = [day for day in known if day < self.new_days[0]][-min(KEPT_DAYS, max(most_days, FEWEST_DAYS)) :]
        self.first = min(self.past + self.new_days, default=watch.today)
        self._first_odd: dict[Field, list[Odd]] = {}  # what `in_doubt` found on the first new day

    @property
    def fields(self) -> list[Field]:
        fields = self.watch.fields if "labels" in self.watch.aspects else {}
        kinds = (Kind.TEXT, Kind.BOOLEAN, Kind.INTEGER)
        names = (name for name in self.memory.labels if name not in self.memory.unsettled)
        return [fields[name] for name in names if name in fields and fields[name].kind in kinds]

    def in_doubt(self, found: Mapping[Field, Labels]) -> list[Field]:
        """The columns that have a new label or lack a fixed one. Only their longer past is worth reading."""
        fields = []
        for field, by_day in found.items():
            usual = {each: by_day[each] for each in self.past if each in by_day}
            odd = [[*self._compared(field, day, by_day.get(day, {}), usual)] for day in self.new_days]
            self._first_odd[field] = odd[0] if odd else []
            if any(_is_in_doubt(each, usual) for more in odd for each in more):
                fields.append(field)
        return fields

    def finding(self, found: Mapping[Field, Labels], samples: int) -> Finding:
        watch, memory = self.watch, self.memory
        if not found:
            if memory.sorted_on or not watch.time:
                return Finding(True, "no column has few enough values to count as labels")
            return Finding(None, "there are too few rows to tell which columns hold labels")
        is_judged, odd = self._by_day(found) if watch.time else self._as_a_whole(found)
        memory.incidents["labels"] = {"day": odd[-1].day} if odd and watch.time else {}
        if not watch.time:
            counts = {each.field.name: counts_of(found[each.field][each.day]) for each in odd}
            memory.incidents["labels"] = {"counts": counts}
        if not odd:
            if not is_judged:
                return Finding(None, "there is too little past to judge by" if watch.time else WAITING)
            where = watch.on(self.new_days[-1] if watch.time else watch.today)
            return Finding(True, f"the labels of {counted(len(found), 'column')} {where} are as usual", value=0)
        day = odd[-1].day
        odd = sorted((each for each in odd if each.day == day), key=lambda each: -each.share)
        values: dict[str, Part] = {"label": watch.it.dialect.shown(odd[0].field), "row_count": sql.count()}
        query = watch.daily_query(values, max(self.past, default=day), day, keys=1)
        rows = [
            {"column": each.field.name, "label": _plain(each), "rows": each.rows, "is_new": each.is_new}
            for each in odd
            if each.label is not None
        ]
        told = Counter(map(self._words, odd))
        clauses = [words + f" (and {times - 1:,} more like it)" * (times > 1) for words, times in told.items()]
        message = f"{watch.on(day)}: {few(clauses)}"
        parts = {
            f"{is_new}:{position}:{name}": self._words(each)
            for (name, is_new), alike in group_by(odd, lambda each: (each.field.name, each.is_new)).items()
            for position, each in enumerate(alike)
        }
        kind = "new" if odd[0].is_new else "gone"
        return Finding(False, message, None, len(odd), query, rows[:samples] or None, kind, parts)

    def _words(self, odd: Odd) -> str:
        """A label is named only if a `one_of` on its column lists it."""
        checks = (each for each in self.watch.described.checks if each.name == "one_of")
        listed = {
            name for each in checks if each.rule and each.column_name == odd.field.name for name in each.rule.about
        }
        text = str(_plain(odd)).lower() if odd.field.kind is Kind.BOOLEAN else shown(_plain(odd))
        label, share = f"the label {text}" if text in listed else "a label", percent(round(odd.share, 3))
        if odd.is_past:
            change = "gained a label that has" if odd.is_new else "lost a label that had"
            return f"the earlier days of {odd.field.name} have {change} about {share} of rows"
        if odd.is_new:
            return f"{odd.field.name} has {label} that is new in {share} of rows"
        return f"{odd.field.name} {'all but ' * bool(odd.rows)}lacks {label} that usually has {share} of rows"

    def _by_day(self, found: Mapping[Field, Labels]) -> tuple[bool, list[Odd]]:
        memory, past, odd, is_judged = self.memory, list(self.past), list[Odd](), False
        for field, by_day in found.items():
            self._note_settling(field, by_day)
        rewritten = [each for field, by_day in found.items() if (each := self._rewritten(field, by_day))]
        for day in self.new_days:
            more: list[Odd] = []
            for field, by_day in found.items():
                usual = {each: by_day[each] for each in past if each in by_day}
                has_past = len(usual) >= (1 if memory.label_days else FEWEST_DAYS)
                if day in by_day and has_past and field.name not in memory.unsettled:
                    is_judged = True
                    is_first = day == self.new_days[0]
                    more += self._first_odd[field] if is_first else self._compared(field, day, by_day[day], usual)
            more = [each for each in more if not self._is_known(each, found[each.field], past)]
            past += [] if more or rewritten else [day]
            earlier = [each for each in memory.label_odd_days if self.watch.today - LOOKBACK < each < day]
            memory.label_odd_days = earlier + [day] * bool(more or rewritten)
            if memory.nights == 1:
                memory.label_counts |= {each.field.name: counts_of(found[each.field][day]) for each in more}
            odd += more
        if not rewritten:
            days = past[::-5][:3]  # far enough apart that rows do not pass through a stage on all of them at once
            memory.label_past = {
                field.name: {str(day): counts_of(by_day[day]) for day in days if day in by_day}
                for field, by_day in found.items()
            }
        memory.label_days = past[-KEPT_DAYS - 1 :] if is_judged or memory.label_days else []
        memory.notes["labelled"] = max(self.new_days, default=0)
        return is_judged, odd + rewritten

    def _note_settling(self, field: Field, by_day: Labels) -> None:
        """Labels that were odd at the first scan and have changed since, while new days are still odd, are set later.

        If a new day is sound too, a fault was mended.
        """
        memory = self.memory
        had, day = memory.label_counts.pop(field.name, None), min(memory.label_odd_days, default=0)
        if not (had and self._first_odd[field] and day in by_day) or memory.nights > 2 * WEEK:
            return
        now = counts_of(by_day[day])
        has_changed = distance(had, now) > 0.1 * sum(had) > sum(now) - sum(had) or len(now) != len(had)
        if has_changed and day < self.new_days[0]:
            self.watch.note_filled_later(field.name)
        else:
            memory.label_counts[field.name] = had

    def _is_known(self, odd: Odd, by_day: Labels, sound: Sequence[int]) -> bool:
        """Whether the longer past shows that such a label is no news.

        A new one may have been about as common before, as a monthly or seasonal one. Or others as large may keep
        coming, as do the names of batches, and buyers of many rows at once.
        """
        older = {day for day in by_day if day < self.first} - {*self.memory.label_odd_days}
        past = {day: by_day[day] for day in (*sorted(older), *sound) if day in by_day}
        if odd.is_fixed and not is_fixed(None if odd.is_new else odd.label, past):
            return True
        if not odd.is_new:
            return odd.is_fixed and may_be_off(odd.label, past)
        fewest = min(odd.rows, 2)
        if any(each.get(odd.label, 0) >= max(odd.share / 3 * sum(each.values()), fewest) for each in past.values()):
            return True
        return _days_with_newcomers(odd, past) >= min(1 + len(past) // (4 * WEEK), HABIT)  # a short past holds few

    def _rewritten(self, field: Field, by_day: Labels) -> Odd | None:
        """A label that all the remembered days have lost or gained. After a rebuild, new days agree with the old."""
        kept = self.memory.label_past.get(field.name, {})
        pairs = [(had, counts_of(by_day[int(day)])) for day, had in kept.items() if int(day) in by_day]
        found = [gone_or_new(had, has) for had, has in pairs]
        if len(found) < 2 or len({is_new for is_new, _, _ in found}) > 1 or field.name in self.memory.unsettled:
            return None
        is_new, rows, share = found[0][0], sum(each[1] for each in found), min(each[2] for each in found)
        # Rows pass from label to label, but a summary's row that is deleted on each of the days is no chance.
        is_deleted = all(len(had) > len(has) and had[: len(has)] == has and had[0] == had[-1] for had, has in pairs)
        if not is_deleted and (rows < FEWEST_EXPECTED or not self._is_real(share, is_new)):
            return None
        return Odd(field, self.new_days[-1], None, rows * is_new, share, is_new, is_past=True)

    def _is_real(self, share: float, is_new: bool) -> bool:
        return share * self.watch.rule.sensitivity >= (REAL_SHARE if is_new else 0.01)

    def _compared(self, field: Field, day: int, seen: Mapping[Any, int], past: Labels) -> Iterator[Odd]:
        caution, rows = self.watch.caution(len(self.watch.fields)) / self.watch.rule.sensitivity, sum(seen.values())
        totals = {each: sum(labels.values()) for each, labels in past.items()}
        usual: dict[Any, int] = {}
        lately_new = 0.0  # the largest share of a label that was lately new
        for position, (each, labels) in enumerate(past.items()):
            for label, count in labels.items():
                if position >= len(past) / 2 and label not in usual:
                    lately_new = max(lately_new, count / totals[each])
                usual[label] = usual.get(label, 0) + count
        total = sum(totals.values())
        must_have = [each for each in past if (day - each) % WEEK == 0][-1:]
        has_weekday = bool(must_have) or len(past) < WEEK  # or else odd days have hidden what this weekday is like
        must_have += [*past][-1:] if words_in(field.name) & STAGES else []
        alike = [each for each in past if _is_weekend(each) == _is_weekend(day)]
        fewest, missing = FEWEST_EXPECTED * caution, set()
        for label, count in usual.items() if has_weekday else ():
            if seen.get(label, 0) <= 0.1 * rows * count / total and _expected(rows, count / total) >= fewest:
                share_on = {each: labels.get(label, 0) / totals[each] for each, labels in past.items()}
                shares = sorted(share_on[each] for each in (alike if len(alike) >= 2 * FEWEST_DAYS else past))
                share = min([shares[len(shares) // 4], *(2 * share_on[each] for each in must_have)])
                # Rows may come in batches, such as the lines of an order, and then even a large label has days off.
                is_steady = shares[0] >= 0.1 or fmean(shares) >= 2 * caution * pstdev(shares)
                expected = max(rows * share, _expected(rows, min(share, shares[0])))
                if is_steady and expected >= fewest + 10 * caution * seen.get(label, 0):
                    missing.add(label)
                    yield Odd(field, day, label, seen.get(label, 0), count / total, False)
        fixed = fixed_labels(past) if seen.keys() != usual.keys() else []
        for label in (each for each in fixed if each not in seen and each not in missing):
            yield Odd(field, day, label, 0, usual[label] / total, False, is_fixed=True)
        # Where rare labels keep coming, one of them will now and then come with a batch of rows.
        least = max(REAL_SHARE / self.watch.rule.sensitivity, min(10 * caution * lately_new, 3 * REAL_SHARE))
        fewest_new = (FEWEST_NEW if lately_new else FEWEST_NEW - 1) * max(caution, 1)
        for label, count in seen.items():
            share = count / rows
            is_shown = count >= fewest_new and share * total >= 5 * FEWEST_EXPECTED
            is_new = share >= least and usual.get(label, 0) <= share * total / 100
            if is_new and (is_shown or len(fixed) == len(usual) > 0):
                yield Odd(field, day, label, count, share, True, is_fixed=not is_shown)

    def _as_a_whole(self, found: Mapping[Field, Labels]) -> tuple[bool, list[Odd]]:
        counts, today, odd, is_judged = self.memory.label_counts, self.watch.today, [], False
        for field, by_day in found.items():
            had, has = counts.get(field.name), counts_of(by_day.get(today, {}))
            is_judged |= had is not None
            is_new, rows, share = gone_or_new(had or [], has)
            if rows >= FEWEST_NEW and self._is_real(share, is_new):
                odd.append(Odd(field, today, None, rows * is_new, share, is_new))
                continue
            if had and has and (rows := newcomer(had, has)):
                odd.append(Odd(field, today, None, rows, rows / sum(has), True))
                continue
            counts[field.name] = has or had or []
        return is_judged, odd


def _expected(rows: int, share: float) -> float:
    """The rows that a label with this share is short of, if none of these has it.

    That is more than its share of them, as a large label that is lost takes most of the day's rows with it.
    """
    return -rows * log1p(-min(share, 0.9))


def _is_weekend(day: int) -> bool:
    return date.fromordinal(day).weekday() > 4


def _is_in_doubt(odd: Odd, past: Labels) -> bool:
    return odd.is_fixed or (odd.is_new and _days_with_newcomers(odd, past) < HABIT)


def _days_with_newcomers(new: Odd, past: Labels) -> int:
    """On how many days a label that two weeks had lacked came with half this one's share or more. Each counts once."""
    last_seen: dict[Any, int] = {}
    came_on: dict[Any, int] = {}
    for position, labels in enumerate(past.values()):
        rows = sum(labels.values())
        for label, count in labels.items():
            is_large = count >= max(new.share / 2 * rows, min(new.rows, FEWEST_NEW))
            is_new = label not in last_seen or position - last_seen[label] > KEPT_DAYS
            if is_large and is_new and position >= min(len(past) / 2, WEEK):
                came_on.setdefault(label, position)
            last_seen[label] = position
    return len({*came_on.values()})


def _plain(odd: Odd) -> Any:
    """The label as people write it. An engine may mark the end of text with a control character."""
    if isinstance(odd.label, str):
        return "".join(filter(str.isprintable, odd.label))
    return None if odd.label is None else bool(odd.label) if odd.field.kind is Kind.BOOLEAN else int(odd.label)
