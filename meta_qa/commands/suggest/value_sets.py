"""Small value sets: the only suggestion that copies values, so it takes only labels, from columns named for them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

from meta_qa.commands.suggest.ideas import Idea, Profile
from meta_qa.commands.suggest.names import Words, vocabulary
from meta_qa.metadata import Column, Kind, make_call

MOST_VALUES = 12
MOST_COLUMNS = 20  # of a table
FEWEST_ROWS, ROWS_A_VALUE, RAREST = 30, 10, 3  # a value seen once or twice means that others are yet to be seen

CODED = vocabulary("status state type kind category class priority severity tier level stage phase mode flag")
LABELLED = CODED | vocabulary(
    "segment channel method plan platform environment currency unit size color colour direction outcome result role "
    "format frequency period interval medium device action operation side visibility rating grade region "
    "country continent market language locale source os browser carrier department division sector industry genre "
    "cycle cadence condition resolution scope band"
)
PERSONAL = vocabulary(
    "name surname email mail phone mobile address street zip postal postcode birth ssn passport ip password secret "
    "token salary income gender sex sexual race ethnic ethnicity religion religious political marital citizenship "
    "immigration veteran disability health medical blood diagnosis disease hiv pregnancy smoking criminal eye hair skin"
)
POSTAL = vocabulary("city zip postal postcode street")
_LABEL = re.compile(r"[^\W_][\w/+&-]*(?: [\w/+&-]+){0,2}")
_FULL_NAME = re.compile(r"[^\W\d_]{2,}(?: [^\W\d_]+){1,2}")
LABEL_WORDS = vocabulary(
    "in on not no to for of progress hold review pending new open closed card credit debit bank transfer cash gift "
    "high low very standard express first second same next day class office home small large free paid full part time "
    "united republic"
)


def candidates(profile: Profile) -> list[Column]:
    has_address = any(not POSTAL.isdisjoint(named) for named in profile.named.values())

    def is_labelled(column: Column, named: Words) -> bool:
        last = named[-2] if len(named) > 1 and named[-1] in ("code", "cd", "iso") else named[-1]
        if not PERSONAL.isdisjoint(named) or (has_address and last in ("state", "region")):
            return False
        return last in (LABELLED if column.kind is Kind.TEXT else CODED if column.kind is Kind.INTEGER else ())

    return [column for column, named in profile.named.items() if is_labelled(column, named)][:MOST_COLUMNS]


def value_ideas(profile: Profile) -> Iterator[Idea]:
    for column in profile.named:
        groups = profile.figures.get((column.name, "labels"), {})
        counts = {value: count for (value,), count in groups.items() if value is not None}
        total, rarest = sum(counts.values()), min(counts.values(), default=0)
        is_closed = 2 <= len(counts) <= MOST_VALUES and rarest >= RAREST
        if is_closed and total >= max(FEWEST_ROWS, ROWS_A_VALUE * len(counts)) and _are_labels(counts):
            why = f"just these {len(counts)} in {total:,} values, the rarest {rarest:,} times"
            yield Idea(column.name, make_call("one_of", *sorted(counts)), why)


def _are_labels(values: Collection[Any]) -> bool:
    if all(type(value) is int for value in values):
        return all(abs(value) < 1000 for value in values)
    if not all(isinstance(value, str) and _is_label(value) for value in values):
        return False
    return len({value.casefold() for value in values}) == len(values)  # "Paid" beside "paid" is a fault to mend


def _is_label(value: str) -> bool:
    """Not an address, a long number, a sentence, or what may be someone's name."""
    if len(value) > 30 or not _LABEL.fullmatch(value) or sum(map(str.isdigit, value)) > 3:
        return False
    may_be_name = _FULL_NAME.fullmatch(value.replace("-", "")) is not None
    return not may_be_name or not LABEL_WORDS.isdisjoint(value.lower().split())
