"""The usual range of one of a column's daily figures."""

from collections.abc import Sequence
from math import asin, expm1, log, log1p, pi, sin, sqrt
from statistics import median

from meta_qa.forecast import WEEK
from meta_qa.monitors.figures import FEWEST_VALUES, FLOODS, LENGTH, NEGATIVE, SHARES, SIZE, SIZE_STEP, SPREAD

# No smaller change is an incident: in points of a share, and in logarithms of a size and of a length.
LEAST_CHANGE = dict.fromkeys(SHARES, 0.08) | {"upper": 0.2, "lower": 0.2, NEGATIVE: 0.3}
LEAST_CHANGE |= {SIZE: log(1.45), LENGTH: log(1.12), SPREAD: 0}
DEVIATIONS = 5  # a table has many figures, so each must be far out
FLOOD_DEVIATIONS = 4  # few columns are NULL, zero or blank on most days, and only a rise counts
# Some figures, such as a delay, are calm on most days and wild on a few. So the range is three times as wide as the
# wildest day, but only up to these widths, as that day may have been an incident.
WILDEST = dict.fromkeys(SHARES, 0.55) | {SIZE: log(6), LENGTH: log(1.25), SPREAD: 99}
BATCH = 10  # rows


def is_common(value: float, past: Sequence[float | None]) -> bool:
    """Whether a figure is within any usual range, as enough days lie on both sides of it."""
    known = sorted([each for each in past if each is not None])
    return known[_rare(known)] <= value <= known[-1 - _rare(known)]


def _rare(days: Sequence[float]) -> int:
    """How many of the highest and the lowest days may have been incidents."""
    return (len(days) + 3) // 10


def usual_range(
    kind: str, past: Sequence[tuple[float, int]], rows: int, row_spread: float, sensitivity: float, caution: float
) -> tuple[float, ...]:
    """The lowest, the usual and the highest figure for so many rows. `past` has each day's figure and rows.

    `row_spread` is the standard deviation of the logarithms of a size's values. `caution` widens the room for noise.
    A few bad days in the past widen the range only so far, but whatever happens on one day in seven lies within it.
    """
    is_share, least = kind in SHARES, LEAST_CHANGE[kind] / sensitivity
    values = [asin(sqrt(v)) if is_share else log1p(v) if kind == LENGTH else v for v, _ in past]
    middle, recent, typical = median(values), median(values[-WEEK:]), median(count for _, count in past)
    # A spread is odd only at zero, so the days on which it was wide say nothing.
    errors = sorted(abs(value - middle) for value in values if kind != SPREAD or value <= middle)
    if is_share and errors[-1]:  # on that scale the step from no row to one would count double
        evened = [asin(sqrt((value * typical + 3 / 8) / (typical + 3 / 4))) for value, _ in past]
        centre = median(evened)
        errors = sorted(abs(each - centre) for each in evened)
    spread = errors[int(0.75 * (len(errors) - 1))] / 1.15 * (1 + 4 / len(values)) * sqrt(max(typical / rows, 1))
    # However calm the past was, chance alone moves a figure of few rows this far.
    of_one_row = {SIZE: row_spread, LENGTH: 0.25 if errors[-1] else 0.05, SPREAD: 0.7 * middle}.get(kind, 0.4)
    past_rows = sum(count for _, count in past)
    if is_share and not any(values) and past_rows >= 200:  # what so many rows never were, a few seldom are at once
        of_one_row = 0.32
    chance = of_one_row * sqrt(1 / rows + 1 / past_rows)
    if kind == SIZE and len(values) >= 2 * WEEK and abs(rows - typical) <= typical / 10:
        chance = min(chance, max(errors[-1], SIZE_STEP / 2))  # a summary's rows differ widely, but are no sample
    wildest = min(caution * (1.5 * errors[-1] if kind == SPREAD else 3 * (errors[-1] - spread)), WILDEST[kind])
    deviations = FLOOD_DEVIATIONS if kind in FLOODS and middle else DEVIATIONS
    width = max(caution * max(deviations * spread, DEVIATIONS * chance), wildest) / sensitivity
    if kind == SIZE and rows < FEWEST_VALUES:  # nothing evens out a wild value, so only a new unit counts
        width = max(width, max(3 * caution * errors[-1], log(10)) / sensitivity)
    ordered, rare = sorted(values), _rare(values)
    low = min(min(middle, recent) - width, ordered[rare] - width / 3)
    high = max(max(middle, recent) + width, ordered[-1 - rare] + width / 3)
    if is_share:
        low, usual, high = (sin(min(max(each, 0), pi / 2)) ** 2 for each in (low, recent, high))
        # Rows come in batches, so where some have been so before, a few more may be at once.
        batch = min(3 * max(value * count for value, count in past), BATCH) / sensitivity
        return min(low, usual - least) if kind == NEGATIVE else 0, usual, max(high, usual + least, batch / rows)
    found = min(low, recent - least), recent, max(high, recent + least)
    return tuple(map(expm1, found)) if kind == LENGTH else found
