"""Finds the days that were loaded twice, however much a table's volume varies: all their counts are even."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import gcd

from meta_qa.forecast import WEEK
from meta_qa.monitors.reads import Labels

FEWEST_GROUPS = 8  # of one column. By chance they are all even on one day in 256, and the other columns must be too


def copies_by_day(
    days: Collection[int], columns: Sequence[Labels], reported: Collection[int], caution: float
) -> dict[int, int]:
    """For those of the days that seem to hold several copies of each row, how many.

    `columns` has the rows of each label or hour. Some tables have their rows in pairs, as a ledger does, so there are
    none if over a tenth of the last days are like that too, apart from those that were `reported`.
    """

    def copies(day: int, fewest: float) -> int:
        counts = [each[day].values() for each in columns if day in each]
        is_telling = max(map(len, counts), default=0) >= fewest
        return gcd(*(rows for each in counts for rows in each)) if is_telling else 1

    found = {day: times for day in days if (times := copies(day, FEWEST_GROUPS * caution)) > 1}
    if not found:
        return {}
    earlier = {day for each in columns for day in each if day < max(found)} - {*found, *reported}
    others = sorted(earlier)[-2 * WEEK :]
    alike = sum(copies(day, FEWEST_GROUPS / 2) > 1 for day in others)
    return found if len(others) >= max(10 * alike, 3) else {}
