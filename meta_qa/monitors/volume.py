"""Volume: whether each new day has its usual number of rows, and whether the past still has all that it had."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from math import ceil, floor
from statistics import median, median_high, median_low

from meta_qa import sql
from meta_qa.forecast import WEEK, Forecast, Range
from meta_qa.monitors.copies import copies_by_day
from meta_qa.monitors.memory import Memory
from meta_qa.monitors.reads import Labels
from meta_qa.monitors.watch import MOST_NEW_DAYS, Count, Finding, Watch, day_text
from meta_qa.operators.steady import NEW_LEVEL
from meta_qa.text.wording import counted

KEPT_SIGHTINGS = 8
FEWEST_LOST = 5  # rows; fewer come and go in the ordinary way
SMALL_CHANGE = 0.1  # of its rows, which is an incident only in a table whose count has all but never changed
FALLEN = 0.72  # of the earlier rows, which is midway between half of them and all
HALVED = 0.62  # of them. In the first week of a fall, a day with more may be the end of a holiday
STEADY = 0.6  # of the largest of the last twelve weeks, which nearly all of them reach if the level is steady
WAITING = "it has no time column to go by, so it waits for history: the next day's scan is compared with this one"


@lru_cache(maxsize=512)
def _dates(first: int, length: int) -> list[date]:
    return [date.fromordinal(day) for day in range(first, first + length)]


def forecast(memory: Memory, sensitivity: float = 1, caution: float = 1) -> Forecast:
    """The forecast of a day's rows. The days before an accepted level are scaled to it."""
    values: list[float] = list(memory.counts)
    for start, factor in memory.levels:
        end = max(int(start) - memory.first, 0)
        if factor or _is_accepted_outage(values, end):
            values[:end] = [each * factor for each in values[:end]]
    return Forecast("count", _dates(memory.first, len(values)), values, sensitivity=sensitivity, caution=caution)


def _is_accepted_outage(counts: Sequence[float], accepted: int) -> bool:
    """It ends when rows come again. What was accepted in its first week may have been a holiday, and ends with that."""
    began = max((at + 1 for at, rows in enumerate(counts) if rows), default=0)
    return began <= accepted and (len(counts) - began < WEEK or accepted - began >= WEEK - 1)


def accept(memory: Memory) -> None:
    """Take the rows that the last scan found for the usual ones. What has been lost since then is not accepted."""
    incident = memory.incidents.pop("volume", {})
    memory.levels += filter(None, (incident.get("past"), incident.get("level")))
    memory.fell_on, memory.late_days = None, []
    memory.retention = incident.get("retention", memory.retention)
    for day, rows in incident.get("days", ()):
        memory.counts[day - memory.first] = rows
    memory.sizes = incident.get("sizes", [])
    memory.notes |= incident.get("totals", {})
    memory.notes.pop("judged", None)
    memory.earlier.pop("judged", None)


class DailyVolume:
    """Judges a table by its days. Making it brings the memory's counts up to date."""

    def __init__(self, watch: Watch, count: Count, columns: Sequence[Labels]) -> None:
        """`columns` has the rows of the last days by each column's labels, and by hour."""
        self.watch, self.count, self.memory = watch, count, watch.memory
        memory, today = self.memory, watch.today
        self.stored = dict(enumerate(memory.counts, memory.first))
        self._learn_delay(count.by_day)
        self.reported: dict[int, int] = dict(memory.incidents.get("volume", {}).get("days", ()))  # rows, by damaged day
        self.damaged = self._damaged_days(columns)
        known = {day: rows for day, rows in self.stored.items() if day < count.start and count.total is None}
        known |= count.by_day | {day: self.stored[day] for day in self.damaged}
        if self.damaged:  # a day that was loaded again had no late rows
            self._learn_delay(known)
        memory.first = min((day for day, rows in known.items() if rows), default=today)
        memory.counts = [known.get(day, 0) for day in range(memory.first, today)]
        self.forecast = forecast(memory, watch.rule.sensitivity, watch.caution())
        if self._is_back():
            memory.levels.pop()
            self.forecast = forecast(memory, watch.rule.sensitivity, watch.caution())

    def _learn_delay(self, by_day: Mapping[int, int]) -> None:
        """A day is judged once a fair share of its rows is usually there."""
        self.arrived = _arrived_shares(self.memory.sightings, by_day, self.watch.today)
        self.last = self.watch.today - next((age for age, share in self.arrived.items() if share >= 0.25), WEEK)

    def range_on(self, day: int) -> Range | None:
        """The rows that the day should have by now, given that some usually come late."""
        found = self.forecast.range_on(date.fromordinal(day)) if day > self.memory.first else None
        if found and found.low < 1 and min(self.memory.counts[: day - self.memory.first], default=0) >= FEWEST_LOST:
            found = found._replace(low=1)  # however much it varies, it has never come near to nothing
        before = self.forecast.values[: max(day - WEEK - self.memory.first, 0)]
        fixed = _fixed_range(before, self.watch.rule.sensitivity)
        if found and fixed and abs(found.usual - fixed.usual) < fixed.usual / 2:  # not an idle day, nor a monthly rush
            found = fixed._replace(low=max(fixed.low, found.low) if found.low > 0 else 0)
        share = self.arrived.get(self.watch.today - day, 1)
        if found is None or share > 0.97:
            return found
        return found._replace(low=found.low * share * 0.9, usual=found.usual * share)

    def finding(self) -> Finding:
        watch, memory, last = self.watch, self.memory, self.last
        judged = memory.earlier.get("judged", last - 1)
        was_off = bool(memory.incidents.get("volume", {}).get("level"))
        ranges = {day: self.range_on(day) for day in range(min(max(judged + 1, last - MOST_NEW_DAYS), last), last + 1)}
        ranges |= {day: self.range_on(day) for day in self._reloaded_days(before=min(ranges))}
        if was_off and (newest := max(watch.full_days, default=last)) < min(ranges):  # an idle day mends nothing
            ranges[newest] = self.range_on(newest)
        odd = {day: found for day, found in sorted(ranges.items()) if found and not found.holds(self._rows(day))}
        odd |= self._lasting_fall(odd)
        incident: dict[str, object] = {}
        kind = "lost" if not odd else "more" if self._rows(max(odd)) > odd[max(odd)].high else "fewer"
        parts = {kind: self._odd_days(odd, incident)} if odd else {}
        parts |= self._losses(incident)
        memory.notes["judged"], memory.incidents["volume"] = last, incident
        self._note_sighting(is_sound=not odd)

        rows, usual = self._rows(last), ranges[last]
        if parts:
            first = min([*odd, *self.damaged], default=self.count.start)
            query = watch.daily_query({"row_count": sql.count()}, first - 2 * WEEK, watch.today)
            return Finding(False, "; ".join(parts.values()), rows, rows, query, kind=kind, parts=parts)
        seen = f"{counted(rows, 'row')} {watch.on(last)}"
        if usual is None:
            return Finding(None, f"{seen}, with too little past to judge by: it needs a week", rows, rows)
        before = self.range_on(last - WEEK) if was_off else None
        has_settled = before and not before.holds(rows) and not before.holds(self._rows(last - WEEK))
        return Finding(True, f"{seen}, with {usual_words(usual)}" + f": {NEW_LEVEL}" * bool(has_settled), rows, rows)

    def _rows(self, day: int) -> int:
        return self.count.by_day.get(day, 0)

    def _is_back(self) -> bool:
        """Whether the rows are as they were before a fall that was accepted in the last week, which is then over."""
        start, factor = self.memory.levels[-1] if self.memory.levels else (0, 0)
        found = self.range_on(self.last) if 0 < factor < 1 and start < self.last <= start + WEEK else None
        return bool(found and self._rows(self.last) > max(found.high, FALLEN * found.usual / factor))

    def _reloaded_days(self, before: int) -> list[int]:
        """The days whose rows came late or twice, after they were judged, and those that such a load skipped."""
        days = range(self.watch.today - MOST_NEW_DAYS, before)
        judged = [day for day in days if day in self.stored and day not in self.damaged]
        grown = [day for day in judged if self._rows(day) > 1.5 * self.stored[day]]
        filled = next((day for day in grown if not self.stored[day]), before)
        return grown + [day for day in judged if day > filled and not self._rows(day)]

    def _lasting_fall(self, odd: Mapping[int, Range]) -> dict[int, Range]:
        """The last day, if a fall that was reported still goes on, with the range from before that fall.

        The forecast follows a level that lasts, but a load that stays halved has to be mended or accepted. Only a table
        whose level has lately moved far by itself may do so again.
        """
        memory, values = self.memory, self.forecast.values
        start = memory.fell_on or next((day for day, found in odd.items() if self._rows(day) < found.low), None)
        memory.fell_on = None
        if start is None or start - WEEK < memory.first:
            return {}
        before = values[: start - memory.first]
        weeks = sorted(median(before[end - WEEK : end]) for end in range(len(before), WEEK - 1, -WEEK)[:12])
        if weeks[len(weeks) // 8] < STEADY * weeks[-1]:
            return {}
        usual = {(start + at) % WEEK: median(before[at - WEEK :: -WEEK][:3]) for at in range(WEEK)}
        days = [day for day in range(start, self.last + 1) if usual[day % WEEK] >= FEWEST_LOST]
        shares = [self._rows(day) / self.arrived.get(self.watch.today - day, 1) / usual[day % WEEK] for day in days]
        # Once it has lasted, one good day may be chance.
        if not shares or median_low(shares[-3:] if len(shares) > WEEK and shares[-1] < 0.9 else shares[-1:]) > FALLEN:
            return {}
        memory.fell_on = start
        if days[-1] != self.last or (len(shares) <= WEEK and (self.last in odd or shares[-1] > HALVED)):
            return {}
        expected = usual[self.last % WEEK] * self.arrived.get(self.watch.today - self.last, 1)
        return {self.last: Range(max(FALLEN * expected, self._rows(self.last) + 1), expected, expected / FALLEN)}

    def _odd_days(self, odd: Mapping[int, Range], incident: dict[str, object]) -> str:
        *others, day = odd
        usual = odd[day]
        start = day  # of the days in a row that have been off in the same way
        while day - start < 2 * WEEK and (found := self.range_on(start - 1)) and not found.holds(self._rows(start - 1)):
            start -= 1
        fell_on = self.memory.fell_on
        if day == self.last or (self._rows(day) and day == self.watch.full_days[-1]):
            factor = self._rows(day) / usual.usual if usual.usual >= 1 else 1
            incident["level"] = [(fell_on or start) if factor else day, factor]
        more = f", and {counted(len(others), 'other day')} from {day_text(others[0])} on" if others else ""
        if fell_on and fell_on < min(odd):
            more = f", and it has been low since {day_text(fell_on)}"
        return f"{counted(self._rows(day), 'row')} {self.watch.on(day)}, with {usual_words(usual)}{more}"

    def _damaged_days(self, columns: Sequence[Labels]) -> list[int]:
        """The days that have lost rows or been loaded again. A purge of the oldest days is neither."""
        watch, memory, now = self.watch, self.memory, self.count.by_day
        if watch.rows_move:
            return []
        doubled = dict(self._copied_days(columns))
        self.stored |= doubled
        start = max(self.count.start, watch.today - memory.retention if memory.retention else 0)
        changed = sorted(day for day, had in self.stored.items() if now.get(day, 0) != had and had and day >= start)
        if not changed:
            return []
        before = [self.stored.get(day, 0) for day in range(changed[0] - 4 * WEEK, changed[0])]
        mended = self._mended_days(changed, before) - doubled.keys()
        if "total" in memory.notes:
            memory.notes["total"] -= sum(max(self.stored[day] - now[day], 0) for day in mended)
        found, has_shrunk, fixed = [], self._has_shrunk(), _fixed_range(before, watch.rule.sensitivity)
        for day in (each for each in changed if each not in mended):
            had, has = self.stored[day], now.get(day, 0)
            if day in self.reported and (has - had) / (self.reported[day] - had) > 0.5:
                is_damaged = True
            elif has < had:
                is_lost = has_shrunk or (had - has >= FEWEST_LOST and has <= 0.7 * had)
                is_lost = is_lost or (not has and had >= 3) or bool(fixed and has < fixed.low <= had)
                # A day that was reported as too large, and has been mended, has lost nothing.
                is_damaged = is_lost and not (has and self._is_too_large(day, had, has))
            else:  # in its first week a day may still be filling up
                is_doubled = had >= FEWEST_LOST and 1.95 * had <= has
                is_damaged = day in doubled or (
                    is_doubled and (day < watch.today - WEEK or self._is_too_large(day, has, had))
                )
            found += [day] * is_damaged
        purged = memory.first + watch.today - memory.earlier.get("judged", self.last - 1)
        return found if self.count.older or max(found, default=0) >= purged else []

    def _mended_days(self, changed: Sequence[int], before: Sequence[int]) -> set[int]:
        """The changed days of a spell of short or double loads, if it is put back to the level of the weeks before."""
        first, now = changed[0], self.count.by_day
        is_accepted = any(start > first - 4 * WEEK for start, _ in self.memory.levels)
        if is_accepted or changed[-1] < self.watch.today - MOST_NEW_DAYS:
            return set()
        usual = sum(median(before[(day - first) % WEEK :: WEEK]) for day in changed)
        had, has = (sum(rows.get(day, 0) for day in changed) for rows in (self.stored, now))
        is_mended = 0.8 * usual <= has <= usual / 0.8 and not HALVED * usual < had < usual / HALVED
        return {day for day in changed if is_mended and day in now and day not in self.reported}

    def _copied_days(self, columns: Sequence[Labels]) -> Iterator[tuple[int, int]]:
        """Each day with new rows that is on the large side and has only even counts, with the rows of one copy."""
        watch, now, seen = self.watch, self.count.by_day, max(self.stored, default=self.watch.today - 2)
        days = [day for day in watch.full_days[-MOST_NEW_DAYS:] if day > seen or day in watch.late_days]
        for day, copies in copies_by_day(days, columns, self.reported, watch.caution()).items():
            usual = median_low(now.get(day - weeks * WEEK, 0) for weeks in range(1, 5))
            if now[day] > 1.2 * usual and not now[day] % copies:
                yield day, now[day] // copies

    def _is_too_large(self, day: int, more: int, fewer: int) -> bool:
        """Whether the larger of a recent day's two counts is too large, and the smaller one is usual."""
        if self.watch.today - day > MOST_NEW_DAYS:
            return False
        usual = forecast(self.memory).range_on(date.fromordinal(day))
        return bool(usual and more > usual.high >= fewer >= usual.low)

    def _slack(self) -> int:
        """The rows that a nightly purge may have taken since the last scan."""
        counts, elapsed = self.memory.counts, max(self.last - self.memory.earlier.get("judged", self.last), 0) + 1
        return FEWEST_LOST + elapsed * max(counts[-4 * WEEK :] + counts[:WEEK], default=0)

    def _has_shrunk(self) -> bool:
        had, has = self.memory.notes.get("total", 0), self.count.total
        return has is not None and has < min(0.9 * had, had - self._slack()) and self.memory.retention is None

    def _losses(self, incident: dict[str, object]) -> Iterator[tuple[str, str]]:
        """What the past has lost. The memory keeps what it had, so this is reported until it is back or accepted."""
        watch, notes, count = self.watch, self.memory.notes, self.count
        if days := self.damaged:
            incident["days"] = [[day, self._rows(day)] for day in days]
            had, has = sum(self.stored[day] for day in days), sum(map(self._rows, days))
            shares = [self._rows(day) / rows for day, rows in self.stored.items() if rows and day <= days[-1]]
            if 0 < (share := median_low(shares)) < 0.9:  # most of the past was thinned out, and new days were not
                incident["past"] = [days[-1] + 1, 1 / share]
            which = watch.on(days[0]) if len(days) == 1 else f"on {len(days):,} days from {day_text(days[0])} to "
            which += day_text(days[-1]) if len(days) > 1 else ""
            name = f"days {len(days).bit_length()}"  # it is told again as the days double, and not on every night
            if has >= 1.95 * had:
                yield name, f"the {has:,} rows {which} seem to be {had:,} that were loaded more than once"
            else:
                yield name, f"there were {counted(had, 'row')} {which}, and now there are {has:,}"
        if count.total is None:
            return
        incident["totals"] = {"older": count.older, "total": count.total}
        had_older, had_total = notes.get("older", 0), notes.get("total", 0)
        is_exempt = self.memory.retention is not None
        has_lost_older = count.older < had_older - self._slack() and not (watch.rows_move or is_exempt)
        has_shrunk = self._has_shrunk()
        if has_lost_older:
            had_words = f"there were {counted(had_older, 'row')} before {day_text(count.start)}"
            yield "older", f"{had_words}, and now {count.older:,}"
        elif has_shrunk:
            yield "total", f"the table had {counted(had_total, 'row')}, and now has {count.total:,}"
        oldest = min(count.by_day, default=0)
        if days and not count.older and days[-1] <= oldest:
            incident["retention"] = max(watch.today - oldest - 3, 1)  # months differ in length
        notes["older"] = had_older if has_lost_older else count.older
        # Without a purge the largest size is kept, so that small losses on many nights add up.
        aged = sum(rows for day, rows in self.stored.items() if day < count.start)
        is_purged = count.older < had_older + aged if count.older else min(self.stored, default=oldest) < oldest
        total = count.total - sum(max(self._rows(day) - self.stored[day], 0) for day in days)  # without the copies
        notes["total"] = total if is_purged and not has_shrunk else max(had_total, total)

    def _note_sighting(self, is_sound: bool) -> None:
        sightings, today = self.memory.sightings, self.watch.today
        if not sightings or sightings[-1][0] < today:
            sightings.append([today, int(is_sound), *(self._rows(today - age) for age in range(1, WEEK))])
        sound = [each for each in sightings if each[1]]
        self.memory.sightings = (sound if len(sound) > 2 else sightings)[-KEPT_SIGHTINGS:]


def _fixed_range(counts: Sequence[float], sensitivity: float) -> Range | None:
    """The usual rows, if each day with any had the same in the last four weeks, as in a daily summary or a snapshot.

    However few they are, twice as many are no chance. One more or less may be.
    """
    rows = [each for each in counts[-4 * WEEK :] if each]
    if len(rows) < 18 or max(rows) > 1.03 * min(rows):
        return None
    usual = rows[-1]
    change = max(SMALL_CHANGE / sensitivity * usual, 1)
    return Range(max(usual - change, 1), usual, min(usual + change, max(2 * usual - 1, 1.5 * usual)))


def _arrived_shares(sightings: Sequence[Sequence[int]], by_day: Mapping[int, int], today: int) -> dict[int, float]:
    """By a day's age, the share of its rows that earlier scans had found by then. Some tables are always behind."""
    earlier = [each for each in sightings if each[0] < today]
    earlier = [each for each in earlier if each[1]] or earlier  # a load that was late once is no habit
    shares, share = {}, 1.0
    for age in reversed(range(1, WEEK)):
        pairs = ((each[age + 1], by_day.get(each[0] - age, 0)) for each in earlier)
        if found := [then / now for then, now in pairs if now]:
            share = min(share, median_high(found))
        shares[age] = share
    return dict(reversed(shares.items()))


def usual_words(found: Range) -> str:
    return f"about {found.usual:,.0f} usual ({ceil(found.low):,} to {floor(found.high):,})"
