"""Labels that have the same rows on every day, as the countries of a daily summary do. Chance leaves none out."""

from __future__ import annotations

from typing import Any

from meta_qa.forecast import WEEK
from meta_qa.monitors.reads import Labels

FEW_DAYS_OFF = 3


def fixed_labels(past: Labels) -> list[Any]:
    """Those of these days, if they are most of the labels. One alone is only a column that seldom changes."""
    days = [*past.values()] or [{}]
    counts = {label: [each.get(label, 0) for each in days] for label in days[0].keys() & days[-1].keys()}
    found = [label for label in days[0] if label in counts and max(counts[label]) <= 1.25 * min(counts[label])]
    return found if len(found) >= max(len(days[-1]) / 2, 2) else []


def is_fixed(label: Any, past: Labels) -> bool:
    """Whether this label, or with None any, has been so for a week. After an accept, fewer days suggest it."""
    found = fixed_labels(dict([*past.items()][-WEEK:])) if len(past) >= WEEK else []
    return bool(found) if label is None else label in found


def may_be_off(label: Any, past: Labels) -> bool:
    """Whether the past shows that such a label has a day off now and then.

    A summary of sales has no row for a product that sold nothing. How often one that was always there will be missing
    shows in how often those were missing that are nearly always there.
    """
    days, places = [*past.values()], dict[Any, list[int]]()
    for at, labels in enumerate(days):
        for each in labels:
            places.setdefault(each, []).append(at)
    off = {each: {*range(own[0], own[-1])} - {*own} for each, own in places.items()}
    if len(days) < 8 * WEEK:
        return any(off.values())
    rare = {at for own in off.values() if len(own) <= FEW_DAYS_OFF for at in own}
    return max(len(rare) / FEW_DAYS_OFF, len(off.get(label, ()))) > len(days) / 100
