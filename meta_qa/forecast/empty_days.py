"""Tells which days with next to nothing are outages, and which are a habit: idle weekdays, or rests between bursts."""

from collections.abc import Sequence
from itertools import pairwise

from meta_qa.forecast.fitting import median
from meta_qa.forecast.peer_days import WEEK

WINDOW = 12 * WEEK  # the figures from which the level, the weekdays and the spread are learnt
OUTAGE = 0.1  # of the usual figure
SINGLE_LOAD = 3  # days. Work that lasts longer between two rests is a burst
BUSY = 10  # with more rows on a usual day, a day with none is no chance


def outages(sizes: Sequence[float]) -> list[range]:
    """The positions of each spell of next to nothing that came first or lasted a week.

    The last is the spell that still goes on, which is empty if the latest day is sound.
    """
    spells: list[range] = []
    working: list[float] = []
    start, limit = None, 0.0
    for position, size in enumerate(sizes if min(sizes) < OUTAGE * max(sizes) else ()):
        # Work often starts late in its first day, which then counts as one without.
        is_first = start is not None and position - start >= WEEK and not sizes[position - 1]
        if size < (3 * limit if is_first else limit) or (not position and size < OUTAGE * sizes[1]):
            start = position if start is None else start
            continue
        if start is not None and (position - start >= WEEK or not start):
            spells.append(range(start, position))
        start = None
        if size:
            working.append(size)
            if len(working) % WEEK == 3:
                limit = OUTAGE * min(median(working[-WEEK:]), median(working[-WINDOW:]))
    return [*spells, range(len(sizes) if start is None else start, len(sizes))]


def _rests(spells: Sequence[range]) -> list[tuple[int, range]]:
    """Each spell that followed work, after the days of that work."""
    return [(after.start - before.stop, after) for before, after in pairwise([range(0), *spells]) if after.start]


def left_out(spells: Sequence[range]) -> Sequence[range]:
    """The spells that a forecast skips. The gaps between single loads, such as monthly ones, stay in while usual."""
    *ended, (_, present) = rests = _rests(spells)
    is_habit = sum(spell.stop > present.start - WINDOW for _, spell in ended) > 1
    if not is_habit or median([work for work, _ in rests[1:]]) > SINGLE_LOAD:
        return spells
    return [present] if len(present) > 2 * max(len(spell) for _, spell in ended) else []


def may_rest(spells: Sequence[range]) -> bool:
    """Whether a burst has lasted as long as the last ones did, and the rest after it is no longer than theirs.

    An outage is seldom timed like the one before it, so this takes it for no habit.
    """
    *ended, (latest, present) = _rests(spells)[-4:]
    bursts, rests = [work for work, _ in ended], [len(spell) for _, spell in ended]
    if not ended or latest <= SINGLE_LOAD or sum(bursts) > 3 * sum(rests):
        return False
    return 0.9 * min(bursts) <= latest <= 1.25 * max(bursts) and len(present) <= 1.1 * max(rests)


def days_alike(days: Sequence[int], values: Sequence[float], today: int) -> tuple[list[int], bool]:
    """The positions of the days that today is forecast from, and whether the empty days among the rest are a habit.

    Weekdays that are nearly always idle say nothing of the others. Nor does a busy table's empty day say anything of
    its size.
    """
    by_weekday: dict[int, list[float]] = {}
    for day, value in zip(days, values, strict=True):
        by_weekday.setdefault(day % WEEK, []).append(value)
    is_busy = median([abs(each) for each in values if each] or [0]) > BUSY
    idle = {day for day, own in by_weekday.items() if own.count(0) >= 0.75 * len(own) and (is_busy or len(own) > 3)}
    alike = [position for position, day in enumerate(days) if (day % WEEK in idle) == (today % WEEK in idle)]
    if not alike or today % WEEK in idle or not is_busy:
        return alike or [*range(len(days))], False
    stops = sum(bool(values[before]) and not values[after] for before, after in pairwise(alike))
    return [position for position in alike if values[position]], stops > max(len(alike) / 12, 2)
