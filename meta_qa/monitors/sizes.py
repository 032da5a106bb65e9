"""The volume of a table with no time column, which is judged by its size at earlier scans."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from statistics import median

from meta_qa import sql
from meta_qa.forecast import WEEK, Forecast, Range
from meta_qa.monitors.volume import FEWEST_LOST, SMALL_CHANGE, WAITING, usual_words
from meta_qa.monitors.watch import Finding, Watch, day_text
from meta_qa.text.wording import counted

KEPT_SIZES = 60


def _was_to_grow(sizes: Sequence[Sequence[int]], today: int) -> bool:
    """Whether the rows that it has gained from day to day show that some were due since its last size."""
    gains = {after: new - old for (before, old), (after, new) in pairwise(sizes) if after - before == 1}
    if len(gains) < WEEK or min(gains.values()) < 0:
        return False
    usual = Forecast("count", [*map(date.fromordinal, gains)], [*gains.values()])
    days = range(sizes[-1][0] + 1, today + 1)[:WEEK]
    return any((found := usual.range_on(date.fromordinal(day))) and found.low >= FEWEST_LOST for day in days)


def finding(watch: Watch, rows: int) -> Finding:
    memory, today = watch.memory, watch.today
    past = [each for each in memory.sizes if each[0] < today]
    seen = f"the table has {counted(rows, 'row')}"
    baseline = past or memory.sizes
    if not baseline or not baseline[-1][1]:
        memory.sizes = [[today, rows]]
        return Finding(None, WAITING if rows else "no rows to judge", rows, rows)
    day, had = baseline[-1]
    steps = [(new - old) / (after - before) for (before, old), (after, new) in pairwise(past)]
    usual = max(had + (median(steps[-2 * WEEK :]) * (today - day) if steps else 0), 1)
    swings = sorted(max(old, new) / min(old, new) for (_, old), (_, new) in pairwise(past) if old and new)
    factor = max(1.4, swings[-1 - len(swings) // 10] ** 2 if swings else 1) ** (1 / watch.rule.sensitivity)
    low, high = min(had, usual) / factor, max(had, usual) * factor + 1
    for (before, old), (_, new) in reversed([*pairwise(past[-2 * WEEK :])]):  # small losses on many nights add up
        if old < new:
            break
        if rows < old / factor and low <= rows:
            day, had, usual, low, high = before, old, old, old / factor, old * factor + 1
    if len(past) > WEEK and all(new >= 0.98 * old for (_, old), (_, new) in pairwise(past)):  # it never shrinks
        low = max(low, min((1 - SMALL_CHANGE / watch.rule.sensitivity) * had, had - FEWEST_LOST))
    if rows == had and _was_to_grow(past, today):
        low = had + 1
    found = Range(low, usual, high)
    if found.holds(rows):
        memory.sizes = [*baseline, [today, rows]][-KEPT_SIZES:] if past else memory.sizes
        return Finding(True, f"{seen}, with {usual_words(found)}", rows, rows)
    memory.incidents["volume"] = {"sizes": [[today, rows]]}
    message = f"{seen}, and had {had:,} on {day_text(day)}, with {usual_words(found)}"
    query = watch.query({"row_count": sql.count()}, ())
    kind = "more" if rows > high else "fewer"
    return Finding(False, message, rows, rows, query, kind=kind, parts={kind: message})
