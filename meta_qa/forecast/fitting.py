"""Learns the level, the weekdays, the growth and the noise of a figure's recent days."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from meta_qa.forecast.peer_days import WEEK

SMOOTHING = 0.45  # the weight of the latest day in the level
LONG_GAP = WEEK + 1  # days with no figure, after which the level is in doubt
FEW_INCIDENTS = 3  # more than these are part of the figure's noise


class Fit(NamedTuple):
    """What the recent days show, on the figure's scale."""

    level: float
    weekday: float  # the effect of the weekday that is forecast
    weekday_lately: float  # the same in the last five weeks, in case its habit has changed
    below: float  # the standard deviation of a day's error, on each side
    above: float
    deepest: float  # the furthest that a day fell short
    long_run: float  # the middle level of the last eight weeks


def fitted(days: Sequence[int], values: Sequence[float], today: int, incident_limit: Callable[[float], float]) -> Fit:
    """Learn from figures that are on their scale. Days are ordinals.

    `incident_limit` gives, for a standard deviation, the error beyond which a day is kept out of the level. A week of
    such days on one side is a new level.
    """
    offsets = _weekday_offsets(days, values)
    effects = _weekday_effects(offsets, len(days))
    levels = [value - effects[day % WEEK] for day, value in zip(days, values, strict=True)]
    if growth := _growth(days, levels):
        levels = [level + growth * (today - day) for day, level in zip(days, levels, strict=True)]
    # The weekdays were fitted to these same days, so a new day's error is larger, and a short past may mislead.
    doubt = 1 + WEEK / len(days)
    # A weekday that was seen only once is fitted exactly, so until then the noise shows only in the figures themselves.
    least = doubt * _jump(values) if len(days) < 2 * WEEK else 0
    level, errors = _followed(days, levels, incident_limit(max(doubt * _jump(levels), least)))
    errors.sort()
    tenth = len(errors) // 10  # of normal errors, a tenth lie over 1.28 standard deviations on each side
    below, above = (max(doubt * each / 1.28, least) for each in (-errors[tenth], errors[-1 - tenth]))
    lately = _cautious_median(offsets[today % WEEK][-5:])
    return Fit(level, effects[today % WEEK], lately, below, above, -errors[0], median(levels[-8 * WEEK :]))


def _followed(days: Sequence[int], levels: Sequence[float], limit: float) -> tuple[float, list[float]]:
    """The level after the last day, and the errors that were made on the way."""
    level, errors, onsets, odd = median(levels[:WEEK]), [0.0], [], list[float]()
    for before, day, each in zip([days[0], *days], days, levels, strict=False):
        error = each - level
        if day - before > LONG_GAP and 0 < error < 2 * limit:  # it has grown meanwhile
            level, odd = each, []
        elif abs(error) <= limit:
            errors.append(error)
            level, odd = level + SMOOTHING * error, []
        elif odd and (odd[-1] > level) == (error > 0):
            errors.append(each - odd[-1])  # an incident that goes on is not a new error each day
            odd.append(each)
            if len(odd) == WEEK:
                level, odd = median(odd[-3:]), []
        else:
            onsets.append(error)
            odd = [each]
    # In a short past, a few incidents would be taken for the figure's noise.
    is_misleading = len(errors) // 10 < len(onsets) <= FEW_INCIDENTS
    return level, errors if is_misleading else errors + onsets


def _jump(values: Sequence[float]) -> float:
    """The median change from day to day, which for normal noise is about one standard deviation."""
    return _cautious_median([abs(new - old) for old, new in pairwise(values)])


def _weekday_offsets(days: Sequence[int], values: Sequence[float]) -> list[list[float]]:
    """For each weekday, how far its figures lie from the middle of the week around them."""
    found: list[list[float]] = [[] for _ in range(WEEK)]
    half = min(len(values), WEEK) // 2
    middles = [sorted(values[start : start + WEEK])[half] for start in range(max(len(values) - WEEK, 0) + 1)]
    middles = [middles[0]] * half + middles + [middles[-1]] * half
    for day, value, middle in zip(days, values, middles, strict=False):
        found[day % WEEK].append(value - middle)
    return found


def _weekday_effects(offsets: Sequence[Sequence[float]], days: int) -> list[float]:
    """The middle offset of each weekday. One that may be noise is shrunk towards 0."""
    effects = [*map(_cautious_median, offsets)]
    noise = sum(abs(each - effect) for own, effect in zip(offsets, effects, strict=True) for each in own) / days
    variance = 2.5 * noise * noise * WEEK / days  # of the median of a weekday's few days
    return [each and each / (1 + variance / each / each) for each in effects]


def _cautious_median(effects: Sequence[float]) -> float:
    """The median. Between two middle values it is the nearest to zero, so that one odd day in two makes no habit."""
    ordered = sorted(effects) or [0]
    return max(ordered[(len(ordered) - 1) // 2], min(ordered[len(ordered) // 2], 0))


def _growth(days: Sequence[int], levels: Sequence[float]) -> float:
    """The growth in a day. It must show from day to day and from week to week, which neither a step nor noise does."""
    if len(days) < 3:
        return 0
    start = max(len(days) - 5 * WEEK, 0)
    daily, weekly = (
        median([(levels[i] - levels[i - lag]) / (days[i] - days[i - lag]) for i in range(start + lag, len(days))])
        for lag in (1, min(WEEK, len(days) - 1))
    )
    return min(daily, weekly, key=abs) if daily * weekly > 0 else 0


def median(values: Sequence[float]) -> float:
    ordered = sorted(values)  # the statistics module is slow to import
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
