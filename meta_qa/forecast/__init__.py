"""The usual range of a daily figure, going by the days before it. `monitor` and `steady` both judge by it.

A figure is a level, which follows the recent days, plus the effect of its weekday. The range around that is as wide as
the errors of the recent past call for, and it stretches to what the same day of earlier months and years was like.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import asin, exp, expm1, inf, log, log1p, pi, sin, sqrt
from typing import Literal, NamedTuple, TypeAlias

from meta_qa.forecast.empty_days import OUTAGE, WINDOW, days_alike, left_out, may_rest, outages
from meta_qa.forecast.fitting import LONG_GAP, Fit, fitted, median
from meta_qa.forecast.peer_days import WEEK, is_like_all, monthly_peers, yearly_peers

__all__ = ["FEWEST_DAYS", "LEAST_CHANGE", "LEAST_POINTS", "LOOKBACK", "OUTAGE", "WEEK", "Forecast", "Kind", "Range"]

# A `missing_share` is the share of rows that are NULL, and a `magnitude` is any other number, such as a mean.
Kind: TypeAlias = Literal["count", "missing_share", "magnitude"]

FEWEST_DAYS = 3  # with figures, of which one must be a week old
LOOKBACK = 400  # the days of past that show last year's holidays; more is used if it is given
LEAST_CHANGE, LEAST_POINTS = 0.3, 0.05  # always usual: this share of a figure, or this difference between shares
FEW_ROWS = 3  # so many more than usual are never an incident

# Half-widths of a range, in standard deviations. Real figures have far longer tails than the normal curve.
DEVIATIONS = 6  # of a share or a magnitude, of which a table has many
COUNT_CHANCE, SHARE_CHANCE = 3, 5  # of the chance that is in any small number of rows
# Holidays and storms lie far out, so a count's range is about as wide as it can be with half and double outside it.
MOST_FALL, MOST_RISE = log(1.78), log(1.8)
REGULAR = 25  # deviations, which are less only for a very regular count
CALM, CALM_FALL = 4, log(1.62)  # a count that has not fallen far lately gets at least these deviations and this fall
NOISY_FALL, NOISY_RISE, SPIKE = 2.5, 3, 7  # the deviations that a noisy count gets. One that rises far has spikes


class Range(NamedTuple):
    low: float
    usual: float
    high: float

    def holds(self, value: float) -> bool:
        slack = 1e-9 * max(abs(self.low), abs(self.high))
        return self.low - slack <= value <= self.high + slack


class _Scale(NamedTuple):
    """A scale on which a figure's noise is much the same at any level."""

    to: Callable[[float], float]
    back: Callable[[float], float]
    least_step: float  # a smaller change is never an incident


_STEP = -log(1 - LEAST_CHANGE)
_COUNTS = _Scale(log1p, lambda y: max(expm1(min(y, 700)), 0), _STEP)
_POSITIVE = _Scale(log, lambda y: exp(min(y, 700)), _STEP)
_NEGATIVE = _Scale(lambda x: -log(-x), lambda y: -exp(min(-y, 700)), _STEP)
_SHARES = _Scale(lambda x: asin(sqrt(x)), lambda y: sin(min(max(y, 0), pi / 2)) ** 2, LEAST_POINTS)


@dataclass(frozen=True)
class Forecast:
    """One figure's past. To start afresh from an accepted level, leave out the days before it."""

    kind: Kind
    days: Sequence[date]  # in order, each once. A day with no figure is left out, but a day with no rows counts 0
    values: Sequence[float]  # finite; a share is from 0 to 1
    sensitivity: float = 1  # 2 makes ranges half as wide
    change: float | None = None  # fixes the half-width: as a share of the figure, or as a difference between shares
    caution: float = 1  # widens a count's room for noise, where many counts are judged at once

    def range_on(self, day: date, rows: int | None = None) -> Range | None:
        """The usual range for a figure of so many rows, from the days before `day` alone. None if they are too few."""
        end = bisect_left(self.days, day)
        if end < FEWEST_DAYS or (day - self.days[0]).days < WEEK:
            return None
        days, values = self.days[:end], self.values[:end]
        if values.count(values[0]) == end:  # a constant needs no fit
            return self._least_range(Range(values[0], values[0], values[0]), rows, 0)
        spells = outages([1 - each if self.kind == "missing_share" else abs(each) for each in values])
        for spell in filter(None, reversed(left_out(spells))):
            days, values = ([*each[: spell.start], *each[spell.stop :]] for each in (days, values))
        positions, may_be_empty = self._days_alike(days, values, day)
        scale = self._scale(values)
        fit = fitted(
            [days[each].toordinal() for each in positions],
            [scale.to(values[each]) for each in positions],
            day.toordinal(),
            lambda spread: self._incident_limit(spread, scale),
        )
        middles = self._middles(fit, _Calendar(days, values, scale, fit.below + fit.above), day)
        if self.kind == "count" and not scale.back(middles[0]):  # an idle day may turn out to be a working one
            middles.append(scale.to(max(values[-WINDOW:])))
        lowest, highest = min(middles), max(middles)
        expected = Range(scale.back(lowest), scale.back(middles[0]), scale.back(highest))
        least = self._least_range(expected, rows, (fit.below + fit.above) / 2)
        if self.kind == "count" and (may_be_empty or may_rest(spells)):
            least = least._replace(low=0)
        if self.change is not None:
            return least
        below, above = self._widths(fit.below, fit.above, fit.deepest)
        low, high = lowest - below, highest + above
        if self.kind == "count":  # the end of a surge or of a slump is no incident
            settled = middles[0] - fit.level + fit.long_run
            low, high = min(low, settled - below / 2), max(high, settled + above / 2)
        low, high = scale.back(low), scale.back(high)
        return Range(min(low, least.low), least.usual, max(high, least.high))

    def _days_alike(self, days: Sequence[date], values: Sequence[float], day: date) -> tuple[Sequence[int], bool]:
        """The positions of the days that the fit learns from, and whether a day like this one is often empty."""
        start = max(len(days) - WINDOW, 0)
        if self.kind == "missing_share" or 0 not in values[start:]:
            return range(start, len(days)), False
        alike, may_be_empty = days_alike([each.toordinal() for each in days[start:]], values[start:], day.toordinal())
        return [start + each for each in alike], may_be_empty

    def _middles(self, fit: Fit, calendar: _Calendar, day: date) -> list[float]:
        """The figures that the day may be expected to have, on their scale. The likeliest is first."""
        scale, age = calendar.scale, (day - calendar.days[0]).days
        middle, latest = fit.level + fit.weekday, scale.to(calendar.values[-1])
        middles = [middle]
        if abs(fit.weekday_lately - fit.weekday) > scale.least_step:
            middles.append(fit.level + fit.weekday_lately)
        if age < 2 * WEEK and abs(latest - fit.level) < scale.least_step:
            middles.append(latest)  # growth cannot yet be told from the rhythm of the week
        if self.kind == "count" and (day - calendar.days[-1]).days > LONG_GAP:
            middles.append(middle + scale.least_step)  # it may have grown meanwhile, or have work to catch up on
        monthly, is_sure = calendar.monthly_effect(day)
        middles = [middle + monthly] if is_sure else [*middles, middle + monthly]
        for effect, against_week in calendar.holiday_effects(day):
            middles += (middle + effect, fit.level + against_week)
        return middles

    def _widths(self, below: float, above: float, deepest: float = inf) -> tuple[float, float]:
        """How far a range reaches down and up, on the figure's scale, for these standard deviations."""
        if self.kind == "count":
            down = min(REGULAR * below, MOST_FALL, max(CALM * self.caution * below, 1.2 * deepest, CALM_FALL))
            down = max(down, NOISY_FALL * sqrt(self.caution) * below)
            up = min(REGULAR * above, MOST_RISE) if NOISY_RISE * above < MOST_RISE else SPIKE * above
            up = max(up, NOISY_RISE * self.caution * above)
        else:
            down = up = DEVIATIONS * max(below, above)
        return down / self.sensitivity, up / self.sensitivity

    def _incident_limit(self, spread: float, scale: _Scale) -> float:
        """The error beyond which a past day is kept out of the level."""
        if self.change is not None:
            return self.change if scale is _SHARES else log1p(self.change)
        return max(scale.least_step / self.sensitivity, self._widths(spread, spread)[0])

    def _scale(self, values: Sequence[float]) -> _Scale:
        if self.kind != "magnitude":
            return _COUNTS if self.kind == "count" else _SHARES
        if min(values) > 0 or max(values) < 0:
            return _POSITIVE if values[0] > 0 else _NEGATIVE
        size = median([abs(each) for each in values[-WINDOW:] if each] or [1])
        if min(values) < 0:
            return _Scale(lambda x: x / size, lambda y: y * size, LEAST_CHANGE)
        unit = size / 100  # so that zero has a logarithm
        return _Scale(lambda x: log1p(x / unit), lambda y: _COUNTS.back(y) * unit, _STEP)

    def _least_range(self, expected: Range, rows: int | None, spread: float) -> Range:
        """The expected figures with room for a small change, and for the chance that is in any small number of rows."""
        low, usual, high = expected
        if self.kind == "missing_share":
            if self.change is not None:
                return Range(max(low - self.change, 0), usual, min(high + self.change, 1))
            points = LEAST_POINTS / self.sensitivity
            chance = SHARE_CHANCE / self.sensitivity / sqrt(rows) if rows else 0
            # The normal curve is the wider bound towards the nearer end, and the share's own scale away from it.
            least = min(low - max(points, chance * sqrt(low * (1 - low))), _SHARES.back(_SHARES.to(low) - chance / 2))
            most = max(
                high + max(points, chance * sqrt(high * (1 - high))), _SHARES.back(_SHARES.to(high) + chance / 2)
            )
            return Range(max(least, 0), usual, min(most, 1))
        change = LEAST_CHANGE / max(self.sensitivity, 1 / 3) if self.change is None else self.change
        least, most = low - change * abs(low), high + change * abs(high)
        if self.kind == "count" and self.change is None:
            # Rows that come by chance vary by the root of their number, but a table may be more regular than that.
            chance = COUNT_CHANCE * self.caution / self.sensitivity * min(2 * spread * sqrt(usual + 1), 1)
            least = max(min(least, low - chance * sqrt(low)), 0)
            most = max(most, (sqrt(high) + chance / 2) ** 2 + FEW_ROWS)
        return Range(least, usual, most)


class _Calendar(NamedTuple):
    """Looks up how a day of the month or of the year has differed from the days around it."""

    days: Sequence[date]
    values: Sequence[float]
    scale: _Scale
    noise: float  # two standard deviations of a day

    def monthly_effect(self, day: date) -> tuple[float, bool]:
        """The effect that two of the last three months had on such a day, and whether all three had it."""
        best, is_turn = (0.0, False), 1 in (day.day, (day + timedelta(1)).day)
        for alike in monthly_peers(day):
            effects = sorted(filter(None, map(self._effect, alike)), key=abs)
            rises = [each for each in effects if each > 0]
            agreed = max(rises, [each for each in effects if each < 0], key=len)
            # A young past may hold only one turn of a month, which is the likeliest day for such a habit.
            needed = 1 if alike[1] < self.days[0] and is_turn else 2
            if len(agreed) >= needed and not best[1]:
                is_large = abs(agreed[0]) > 2 * max(self.noise, self.scale.least_step)
                is_sure = len(agreed) == 3 and is_large and is_like_all(day, alike)
                best = agreed[-needed], is_sure
        return best

    def holiday_effects(self, day: date) -> Iterator[tuple[float, float]]:
        """For each earlier year in which such a day stood out: by how much from its weekday, and from its week."""
        for year in range(self.days[0].year, day.year):
            for peer in yearly_peers(day, year):
                if abs(effect := self._effect(peer)) > 1.5 * self.noise:
                    yield effect, self._against(peer, range(-WEEK, WEEK + 1))

    def _effect(self, day: date) -> float:
        effect = self._against(day, (-3 * WEEK, -2 * WEEK, -WEEK, WEEK, 2 * WEEK, 3 * WEEK))
        return effect if abs(effect) > max(self.noise, self.scale.least_step) else 0

    def _against(self, day: date, offsets: Sequence[int]) -> float:
        if (own := self._on(day)) is None:
            return 0
        others = [found for offset in offsets if (found := self._on(day + timedelta(offset))) is not None]
        return self.scale.to(own) - self.scale.to(median(others)) if others else 0

    def _on(self, day: date) -> float | None:
        position = bisect_left(self.days, day)
        return self.values[position] if position < len(self.days) and self.days[position] == day else None
