"""Dates and timestamps: sane ones, their order, and the freshness of a table that is still being loaded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import pairwise, permutations
from typing import NamedTuple

from meta_qa.commands.suggest.ideas import ENOUGH, Idea, Profile
from meta_qa.commands.suggest.names import Words, vocabulary
from meta_qa.metadata import TIMES, Column, make_call
from meta_qa.text.wording import counted

BIRTH = vocabulary("birth born dob birthday")
# A promise that has always been kept will still be missed one day.
PROMISED = vocabulary("due scheduled sched planned expected estimated eta deadline required promised commit target")
PLANNED = PROMISED | vocabulary(  # these may rightly lie in the future
    "expire expiry expiration until to end next renewal effective valid start begin from departure arrival checkin "
    "checkout"
)
# The stages of a row's life. A name with words of several is of the last of them: order_ship_date.
STAGES = (
    BIRTH,
    vocabulary("created creation order ordered placed signup registered joined hire hired submitted issued opened"),
    vocabulary("start started begin from sent approved paid pickup departure checkin"),
    vocabulary("ship shipped dispatched"),
    vocabulary("delivered delivery receipt received arrival arrived dropoff checkout"),
    vocabulary("end ended to until finished completed closed resolved return returned cancelled deleted terminated"),
)
CREATED = 1
LOADED = vocabulary("loaded ingested synced inserted imported etl")
UPDATED = vocabulary("updated modified")
SANE = make_call("timestamp_sanity")
MOST_TIMES = 8  # of a table, to put in order
DAYS = 28  # whole days in which to look for a rhythm, so that each weekday counts alike


def _times(profile: Profile) -> dict[Column, Words]:
    return {column: named for column, named in profile.named.items() if column.kind in TIMES}


def sanity_ideas(profile: Profile) -> Iterator[Idea]:
    for column, named in _times(profile).items():
        if not BIRTH.isdisjoint(named):
            yield Idea(column.name, make_call("timestamp_sanity", start="1900-01-01"), "a date of birth")
        elif PLANNED.isdisjoint(named):
            yield Idea(column.name, SANE, "a time in the past", 3)


def _stage(named: Words) -> int | None:
    return max((stage for stage, known in enumerate(STAGES) if not known.isdisjoint(named)), default=None)


def order_ideas(profile: Profile) -> Iterator[Idea]:
    times = list(_times(profile).items())[:MOST_TIMES]
    for (early, early_words), (late, late_words) in permutations(times, 2):
        if early.path[:-1] != late.path[:-1]:
            continue
        before = make_call("lower_than", late.name, or_equal=True)
        if _is_named_first(early_words, late_words):
            yield Idea(early.name, before, "the names say that it comes first", 3)
        elif _may_be_first(early_words, late_words):
            yield Idea(early.name, before, "it has always come first", 5 * ENOUGH)


def named_orders(ideas: Sequence[Idea]) -> list[Idea]:
    """The orders that names give, and not the data alone."""
    return [idea for idea in ideas if idea.least < ENOUGH]


def _is_named_first(early: Words, late: Words) -> bool:
    first, second = _stage(early), _stage(late)
    if first is None or second is None:
        return first is not None and first <= CREATED and not (LOADED | UPDATED).isdisjoint(late)
    return first < second and (first <= CREATED or PROMISED.isdisjoint(early + late))


def _may_be_first(early: Words, late: Words) -> bool:
    if _stage(late) is not None:
        return False
    is_unknown = _stage(early) is None and (PLANNED | LOADED | UPDATED).isdisjoint(early) and PLANNED.isdisjoint(late)
    return is_unknown or _stage(early) == CREATED


def least_orders(ideas: Sequence[Idea], profile: Profile) -> list[Idea]:
    """The orders, without those between columns that are always equal and those that follow from two others."""
    orders = {(idea.column, str(idea.call.args[0])): idea for idea in ideas}
    orders = {pair: idea for pair, idea in orders.items() if pair[::-1] not in orders}
    full = [column.name for column in _times(profile) if profile.counts((column.name, SANE))[0] == profile.rows]
    return [
        idea
        for (early, late), idea in orders.items()
        if not any((early, between) in orders and (between, late) in orders for between in full)
    ]


def clock(profile: Profile) -> str | None:
    """The column that would show that rows have stopped coming."""
    times = {c: named for c, named in _times(profile).items() if len(c.path) == 1}
    events = {c: named for c, named in times.items() if (BIRTH | PLANNED).isdisjoint(named)}
    table = profile.table
    partitioning = table.column_names.exact.get(table.partitioned_by)
    if partitioning and partitioning.kind in TIMES:  # fresh on any other column would read every partition
        return partitioning.name if partitioning in times else None
    chosen = str(profile.annotation.params.get("time_column")).casefold()
    ranked = [column for column in times if column.name.casefold() == chosen]
    for known in (LOADED, STAGES[CREATED], UPDATED):
        ranked += [column for column, named in events.items() if not known.isdisjoint(named)]
    return next((column.name for column in (*ranked, *events)), None)


class Freshness(NamedTuple):
    idea: Idea
    holds: bool


def freshness(profile: Profile, now: datetime) -> Freshness | None:
    """The `fresh` check of a table whose rows have a rhythm."""
    column = clock(profile)
    if column is None or not profile.holds((column, SANE)):
        return None
    days_seen = (date.fromisoformat(day) for (day,) in profile.figures.get((column, "days"), ()) if day)
    ages = sorted({max(0, (now.date() - day).days) for day in days_seen})
    if len(ages) < 3:
        return None
    step = max(older - age for age, older in pairwise(ages))
    window = profile.window or profile.annotation.params.get("window")
    if window is not None and window < 14:  # the weekend may lie across the two ends of the week that was read
        step = max(step, ages[0] + 7 - ages[-1])
    days = step + 1 if step < 6 else 2 * step
    why = f"rows came on {len(ages)} recent days, at most {counted(step, 'day')} apart"
    if ages[0] <= step + 1:
        limit = make_call("fresh", days=max(days, ages[0] + 1))
        return Freshness(Idea(column, limit, f"{why}, and the limit leaves headroom"), True)
    if len(ages) >= 10 and ages[0] > days:
        limit = make_call("fresh", days=days)
        return Freshness(Idea(column, limit, f"{why}, but the last was {ages[0]} days ago"), False)
    return None
