"""Arrival: whether rows come when this table's rows usually do, and whether their times are possible."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import log
from operator import mul
from statistics import median

from sqlglot import exp

from meta_qa import sql
from meta_qa.forecast import WEEK
from meta_qa.metadata import Kind
from meta_qa.monitors import reads
from meta_qa.monitors.memory import Memory
from meta_qa.monitors.volume import DailyVolume
from meta_qa.monitors.watch import Count, Finding, Watch, day_text
from meta_qa.sql import Part
from meta_qa.sql.fields import Field
from meta_qa.text.wording import counted

KEPT_DAYS, KEPT_DELAYS = 5 * WEEK, 72
UNKNOWN_DELAY = 6  # the hours that a load may take, until scans have shown how long it does
STRAYS = {"ancient": "a time before {}", "future": "a time in the future", "undated": "no time"}


def has_hours(watch: Watch) -> bool:
    """Whether the hours of its rows are read. A partition's time has none of its own."""
    time = watch.time
    is_stored = time is not None and all(time.name != each.name for each in watch.table.pseudo_columns)
    return "arrival" in watch.aspects and is_stored and time is not None and time.kind is not Kind.DATE


def known_hours(memory: Memory) -> reads.Labels:
    """By day, the rows of each hour that had any when it was last read."""
    return {int(day): {at: rows for at, rows in enumerate(hours) if rows} for day, hours in memory.hours.items()}


def accept(memory: Memory) -> None:
    incident = memory.incidents.pop("arrival", {})
    memory.silent_since = incident.get("silent_since", memory.silent_since)
    memory.zone_from = incident.get("zone_from", memory.zone_from)
    memory.stray_shares |= incident.get("strays", {})
    memory.earlier.pop("zoned", None)
    memory.earlier |= {name: memory.notes[name] for name in STRAYS if name in memory.notes}
    memory.delays = memory.delays[-1:]


def finding(watch: Watch, count: Count, volume: DailyVolume, hours: reads.Labels) -> Finding:
    memory, today = watch.memory, watch.today
    memory.incidents["arrival"] = {}
    memory.hours |= {str(day): [found.get(hour, 0) for hour in range(24)] for day, found in hours.items()}
    by_day = {
        int(day): memory.hours[day] for day in sorted(memory.hours, key=int)[-KEPT_DAYS:] if int(day) in count.by_day
    }
    memory.hours = {str(day): found for day, found in by_day.items()}

    days = sorted(day for day in count.by_day if day <= today)
    problems = [*_stray_times(watch, count)]
    late = _late_days(watch, volume, days) if days else None
    late_hours = _late_hours(watch, by_day) if by_day else None
    problems += filter(None, [late or late_hours, _shifted_zone(watch, by_day)])
    if problems:
        parts = {each.kind: each.message for each in problems}
        return problems[0]._replace(message="; ".join(parts.values()), parts=parts)
    if not days or days[0] > today - WEEK:
        return Finding(None, "there is too little past to show a habit: it needs a week")
    return Finding(True, f"the newest rows are {watch.on(days[-1]).replace('on', 'from', 1)}", value=today - days[-1])


def without_days(count: Count, likeliest: Field | None) -> Finding:
    """The verdict on a table that is judged as a whole. One whose rows are all old may be an archive, or long dead."""
    if likeliest and count.older and not count.by_day:
        return Finding(None, f"no row has come since {day_text(count.start)} by {likeliest.name}, so it shows no habit")
    return Finding(True, "no column spreads its rows over days, so it has no habit to keep")


def _stray_times(watch: Watch, count: Count) -> Iterator[Finding]:
    """Report rows with an impossible time that have come since the last scan, unless they always trickle in."""
    memory, time = watch.memory, watch.time
    if count.total is None or time is None:
        return
    recent = [count.by_day[day] for day in watch.full_days[-4 * WEEK :]]
    usual_day = median(recent) if recent else 0
    added = max(count.total - memory.earlier.get("rows", count.total), usual_day)
    memory.notes["rows"] = count.total
    for name, words in STRAYS.items():
        found, had = getattr(count, name), memory.earlier.get(name)
        memory.notes[name], share = found, found / max(count.total, 1)
        usual = memory.stray_shares.setdefault(name, share) * added
        if had is None:  # nothing tells when they came, and a column may always have been without some times
            is_odd = found >= max(0.05 * usual_day, 1) and name != "undated"
        else:
            is_odd = found - had > (2 * usual + 4 * usual**0.5 + (usual > 0)) / watch.rule.sensitivity
        if is_odd:
            memory.incidents["arrival"].setdefault("strays", {})[name] = min((found - (had or 0)) / max(added, 1), 1)
            what = words.format(watch.it.sanity_start.date())
            before = "" if had is None else f", against {had:,} at the last scan"
            message = f"{counted(found, 'row')} {'has' if found == 1 else 'have'} {what} in {time.name}{before}"
            query = watch.query({"": exp.Star()}, [reads.strays(watch.it, time)[name]])
            yield Finding(False, message, sql=query, kind=name)


def _late_days(watch: Watch, volume: DailyVolume, days: Sequence[int]) -> Finding | None:
    """Report a silence that covers a day on which rows were due, or is longer than any before."""
    newest = days[-1]
    if newest >= volume.last or watch.memory.silent_since == newest:
        return None
    silent = range(newest + 1, min(volume.last, newest + WEEK) + 1)
    due = next((day for day in silent if (found := volume.range_on(day)) and found.low > 0), None)
    gaps = [after - before for before, after in pairwise(days)]
    if due:
        habit = f"some were due on {day_text(due)}"
    elif len(gaps) >= 2 and volume.last - newest >= _longest_usual(gaps, watch.rule.sensitivity / watch.caution()):
        habit = f"the longest wait before was {counted(max(gaps), 'day')}"
    else:
        return None
    watch.memory.incidents["arrival"]["silent_since"] = newest
    message = f"no row has come since those {watch.on(newest).replace('on', 'of', 1)}, and {habit}"
    if watch.memory.nights == 1 and watch.today - newest < WEEK:
        message += ". If its rows always come this late, the next scan that finds them learns that"
    query = watch.daily_query({"row_count": sql.count()}, days[max(len(days) - 2 * WEEK, 0)], watch.today)
    return Finding(False, message, value=watch.today - newest, sql=query, kind="late")


def _longest_usual(gaps: Sequence[int], sensitivity: float) -> float:
    """The days from one row to the next that are still in keeping with these."""
    longest, middle = max(gaps), median(gaps)
    if longest <= 1.2 * middle and longest >= WEEK:  # it keeps to a calendar, in which months differ in length
        return 31 if 28 <= longest <= 31 else longest
    if longest == 1:
        return 2 if len(gaps) >= 8 * WEEK else 3
    return longest * (1 + (0.5 if len(gaps) >= 30 else 2) / sensitivity) + 1


def _late_hours(watch: Watch, by_day: Mapping[int, Sequence[int]]) -> Finding | None:
    """Report hours of silence in which the same weekday has always had rows, and times that run ahead of the clock."""
    memory, today = watch.memory, watch.today
    now = 24 * today + watch.it.now.hour
    active = [24 * day + hour for day, counts in by_day.items() for hour, rows in enumerate(counts) if rows]
    newest, earlier = active[-1], [each for each in memory.delays if each[0] < now]
    if not memory.delays or newest != memory.delays[-1][1]:  # during an outage nothing is learnt
        memory.delays = [*earlier, [now, newest]][-KEPT_DELAYS:]
    delays = [scan - seen for scan, seen in earlier]
    if len(delays) >= 3 and newest > now + 1 and median(delays) >= -1:
        message = f"the newest rows are {counted(newest - now, 'hour')} ahead of the clock, and they usually are not"
        return Finding(False, message, sql=_hourly_query(watch, today), kind="ahead")
    if memory.silent_since == newest // 24:
        return None

    at_this_hour = [scan - seen for scan, seen in earlier if (scan - now + 1) % 24 <= 2]
    if at_this_hour:
        end = now - int(max(median(at_this_hour), 0)) - 1
    else:  # with no row today, it may be loaded once a day
        end = now - UNKNOWN_DELAY if newest >= 24 * today else min(now - UNKNOWN_DELAY, 24 * today - UNKNOWN_DELAY)
    start = newest + 1
    if end - start < 2 / watch.rule.sensitivity or end - start > 24 * WEEK:
        return None

    def hours_then(days_ago: int, start: int = start, end: int = end) -> list[int]:
        """The rows of each of those hours that had any."""
        hours = active[bisect_left(active, start - 24 * days_ago) : bisect_left(active, end - 24 * days_ago)]
        return [by_day[hour // 24][hour % 24] for hour in hours]

    known = [ago for ago in range(1, KEPT_DAYS) if start - 24 * ago >= active[0] and end - 24 * ago <= start]
    known = [ago for ago in known if hours_then(ago, newest // 24 * 24, start)]  # a day of rest shows nothing
    daily, caution = sorted(sum(hours_then(ago)) for ago in known), watch.caution()
    weeks = [hours_then(ago) for ago in known if ago % WEEK == 0]
    if len(weeks) == 1 and len(known) >= WEEK:  # one week is too few, but all days together will do
        weeks = [*map(hours_then, known)]
    weekly = [*map(sum, weeks)]
    if len(weeks) < 2 or not all(weeks):
        return None
    # Many rows in few hours may be one large order, which is no habit unless such a batch comes every day.
    is_stream = median(weekly) >= 12 * caution and min(map(len, weeks)) >= min(4 * caution, 0.7 * (end - start))
    is_batch = len(daily) >= 13 and daily[0] >= (0.2 if daily[0] >= 12 else 0.8) * daily[-1] > 0
    if not (is_stream or is_batch):
        return None
    memory.incidents["arrival"]["silent_since"] = newest // 24
    message = (
        f"no row has come since {start % 24:02}:00 UTC {watch.on(start // 24)}, "
        f"and in past weeks the next {counted(end - start, 'hour')} had about {counted(round(median(weekly)), 'row')}"
    )
    return Finding(False, message, value=(now - start) / 24, sql=_hourly_query(watch, newest // 24), kind="late")


def _shifted_zone(watch: Watch, by_day: Mapping[int, Sequence[int]]) -> Finding | None:
    """Report the last of the new days that is shifted. There are several after a night with no scan."""
    memory = watch.memory
    days = [day for day in by_day if memory.zone_from <= day < watch.today]
    if not days:
        return None
    judged, memory.notes["zoned"] = min(memory.earlier.get("zoned", days[-1]), days[-1] - 1), days[-1]
    found = [_shifted_day(watch, by_day, days[: at + 1]) for at, day in enumerate(days) if day > judged]
    return next(filter(None, reversed(found)), None)


def _shifted_day(watch: Watch, by_day: Mapping[int, Sequence[int]], days: Sequence[int]) -> Finding | None:
    """Report the last day if its hours fit the usual ones far better once they are moved. One hour is summer time."""
    memory = watch.memory
    if len(days) < WEEK:
        return None
    *past, day = days
    since = memory.notes.get("shifted", day)  # the shifted days are no part of the usual
    past, seen = [each for each in past if each < since], by_day[day]
    memory.notes.pop("shifted", None)
    sensitivity = watch.rule.sensitivity / watch.caution()
    shift = _best_shift(seen, [by_day[each] for each in past], sensitivity) if past else 0
    same_weekday = [by_day[each] for each in past if (day - each) % WEEK == 0]
    if not shift or (same_weekday and not _best_shift(seen, same_weekday, 2 * sensitivity)):
        return None
    memory.notes["shifted"] = memory.incidents["arrival"]["zone_from"] = min(since, day)
    memory.hours = {key: found for key, found in memory.hours.items() if int(key) < since or int(key) >= day}
    message = (
        f"the times {watch.on(day)} are about {counted(abs(shift), 'hour')} {'later' if shift > 0 else 'earlier'} "
        "in the day than usual, as if their zone had changed"
    )
    if sum(seen) < 0.75 * median(map(sum, same_weekday or [by_day[each] for each in past])):
        message += " or a part of the day were missing"
    return Finding(False, message, sql=_hourly_query(watch, day), kind="zone")


def _best_shift(seen: Sequence[int], past: Sequence[Sequence[int]], sensitivity: float) -> int:
    """The hours by which a day is shifted against the past, or 0 if no shift explains it much better than none."""
    usual, rows = [sum(counts) for counts in zip(*past, strict=True)], sum(seen)
    total = sum(usual)
    shares = [0.98 * each / total + 0.02 / 24 for each in usual]

    def distance(day: Sequence[int], shift: int = 0, wraps: bool = True) -> float:
        """On the first shifted day, the hours that moved over midnight are missing and none have taken their place."""
        moved = [shares[(hour - shift) % 24] * (wraps or 0 <= hour - shift < 24) for hour in range(24)]
        whole, own = sum(moved), sum(day)
        return sum(abs(count / own - share / whole) for count, share in zip(day, moved, strict=True)) / 2

    if (unmoved := distance(seen)) < 0.15 or sum(map(bool, seen)) <= 2:
        return 0
    logs = [*map(log, shares)]
    likelihoods = {shift: sum(map(mul, seen, logs[-shift:] + logs[:-shift])) for shift in range(-11, 13)}
    # The rows of one batch share their hour, so many rows are no stronger evidence than a few hundred.
    needed = max(likelihoods[shift] for shift in (-1, 0, 1)) + 10 / sensitivity * max(rows / 300, 1)
    likelier = [shift for shift, each in likelihoods.items() if each >= needed]
    if not likelier or unmoved < 1.5 * median(map(distance, past)):  # or its days never keep closely to the usual hours
        return 0
    nearest, best = min((distance(seen, shift, wraps), shift) for shift in likelier for wraps in (True, False))
    return best if nearest < 0.7 * unmoved else 0


def _hourly_query(watch: Watch, day: int) -> str | None:
    if watch.time is None:
        return None
    values: dict[str, Part] = {"in_hour": reads.hour_sql(watch.time, watch.it.dialect), "row_count": sql.count()}
    return watch.daily_query(values, day - WEEK, watch.today + 1, keys=1)
