"""How strongly a column's values point to a key, in points: a point halves the chance that they lie in it by luck."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from math import isfinite, log, log2
from typing import Any, NamedTuple

from meta_qa.commands.suggest.by_names import can_hold
from meta_qa.commands.suggest.ideas import NOT_DUPLICATES, Profile
from meta_qa.commands.suggest.keys import Parent
from meta_qa.commands.suggest.names import shared_start, stem
from meta_qa.metadata import Column

NEAREST = 20  # keys to look at for a column, of those whose range may hold it
# The points that a column starts with, by the keys that it is tried against. A number that is not named as a key needs
# more than a key without holes can give it.
UNNAMED = {"texts": 0, "numbers": -2, "numbers with holes": -7}
CROWD = 8  # text keys that fit a column, past which it is tried only against those that it shares an end with
UNLIKE = -3.0  # the points of values that look nothing like the key's


class Values(NamedTuple):
    low: Any
    high: Any
    distinct: int  # until they are counted, the most that there can be
    repeats: bool  # until they are counted, they are taken to


def values_of(profile: Profile | None, column: str) -> Values | None:
    if profile is None:
        return None
    low, high = (_comparable(profile.figures.get(at)) for at in ((column, "least"), (column, "greatest")))
    if low is None or type(low) is not type(high) or low > high:
        return None
    rows, repeats = profile.counts((column, NOT_DUPLICATES))
    if rows:
        return Values(low, high, rows - repeats, repeats > 0)
    most = 1 if low == high else profile.rows if isinstance(low, str) else high - low + 1
    return Values(low, high, min(most, profile.rows), True)


def _comparable(value: object) -> Any:
    """A whole number, or text in one letter case, since engines sort cases in different ways. Anything else is None."""
    if isinstance(value, int | Decimal) and isfinite(value) and value == int(value):
        return int(value)
    return value.casefold() if isinstance(value, str) else None


def fit(child: Values | None, key: Values | None) -> float:
    """The points that values earn, given that they lie in the key."""
    if child is None or key is None or isinstance(child.low, str) != isinstance(key.low, str):
        return UNLIKE
    return _text_fit(child, key) if isinstance(child.low, str) else _number_fit(child, key)


def _text_fit(child: Values, key: Values) -> float:
    """A few texts do not lie in a key by luck, and nor does one that is as long as a UUID."""
    own, others = (sorted((len(each.low), len(each.high))) for each in (child, key))
    is_other_width = others[0] not in own if others[0] == others[1] and others[0] > 15 else own[0] > 2 * others[1] + 2
    if not "" < key.low <= child.high or key.high < child.low or is_other_width:  # a blank matches by luck
        return UNLIKE
    return 5 if (child.distinct >= 3 and own[1] > 1 + child.high.isdigit()) or own[0] > 15 else 0


def _number_fit(child: Values, key: Values) -> float:
    """Small integers lie in most keys. So they must reach its top, spread over it, or miss the holes in it."""
    if not max(key.low, 1) <= child.high <= key.high or child.low == child.high < 100:
        return UNLIKE
    span = key.high - key.low + 1
    spread = (child.high - max(child.low, key.low) + 1) / span
    distinct = min(child.distinct, key.distinct)
    # Any run of row numbers ends near the top of some key, so only a column that repeats or skips earns points there.
    is_run = not child.repeats and 2 * child.distinct > child.high - child.low
    reach = min(0 if is_run else 8, -log2(max(log((key.high + 1) / child.high), 1e-9)))
    narrowness = max(0, log2((distinct - 1) / (distinct + 1) / spread)) if distinct > 1 else 0
    holes = min(8, distinct * spread * log2(max(1, span / key.distinct)))
    return max(UNLIKE, reach - narrowness + holes)


class Ranges:
    """The keys of each schema in the order of their greatest values, to find those that may hold a column."""

    def __init__(self, parents: Mapping[Parent, Profile]) -> None:
        self.keys: dict[tuple[str, str], list[tuple[Values, Parent]]] = defaultdict(list)
        for parent, profile in parents.items():
            if (key := values_of(profile, parent.key.column.name)) and key.distinct >= 3:
                is_text = isinstance(key.low, str)
                self.keys[parent.table.schema, "texts" if is_text else "numbers"].append((key, parent))
                if not is_text and key.high - key.low >= key.distinct:
                    self.keys[parent.table.schema, "numbers with holes"].append((key, parent))
        for own in self.keys.values():
            own.sort(key=lambda each: each[0].high)

    def candidates(self, profile: Profile, column: Column) -> dict[Parent, float]:
        """The keys that may hold a column, with the points that it has for them though its name says nothing."""
        table, values, named = profile.table, values_of(profile, column.name), profile.named[column]
        if values is None:
            return {}
        is_text = isinstance(values.low, str)
        sort = "texts" if is_text else "numbers with holes" if stem(named) is None else "numbers"
        keys, points = self.keys[table.schema, sort], UNNAMED[sort]
        start = bisect_left(keys, values.high, key=lambda each: each[0].high)
        near = keys[max(0, start - 2 * is_text) : start + NEAREST]  # engines sort text differently
        fitting = [(key, parent) for key, parent in near if points + fit(values, key) > 0]
        if is_text and len(fitting) > CROWD:
            fitting = [(key, parent) for key, parent in fitting if key.low == values.low or key.high == values.high]
        return {
            parent: points + _likeness(values, key) + 0.5 * parent.key.is_sure + 0.5 * (parent.table is table)
            for key, parent in fitting
            if can_hold(table, column, named, parent)
        }


def _likeness(child: Values, key: Values) -> float:
    """A fraction of a point for texts that start as the key's do, so that the likeliest keys are tried."""
    if not isinstance(child.low, str):
        return 0
    return min(20, shared_start(child.low, key.low) + shared_start(child.high, key.high)) / 100
