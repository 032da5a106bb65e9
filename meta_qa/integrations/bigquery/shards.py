"""Which of a dataset's tables are the daily shards of one family."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import NamedTuple

DATED = re.compile(r"(.*\D)((?:19|20)[0-9]{6})")


class Family(NamedTuple):
    prefix: str
    shards: list[str]  # suffixes, oldest first
    is_ambiguous: bool  # its wildcard also matches a view, or a table that may have other columns


def families(types: Mapping[str, str], min_shards: int = 2) -> list[Family]:
    """The families among tables, given the API's type of each by name. It takes `min_shards` to make one."""
    days: dict[str, list[str]] = {}
    undated = []
    for name, type_ in types.items():
        if type_ == "TABLE" and (day := day_of(name)):
            days.setdefault(name.removesuffix(day), []).append(day)
        else:
            undated.append(name)

    def is_ambiguous(prefix: str) -> bool:
        # A wildcard has the columns of the newest table that it matches. Google Analytics' intraday ones are alike.
        other_prefixes = days.keys() - {prefix, f"{prefix}intraday_"}
        return any(name.startswith(prefix) for name in (*undated, *other_prefixes))

    return [
        Family(prefix, sorted(shards), is_ambiguous(prefix))
        for prefix, shards in days.items()
        if len(shards) >= min_shards
    ]


def day_of(name: str) -> str:
    """The final YYYYMMDD of a table's name, if it has one."""
    if found := DATED.fullmatch(name):
        with suppress(ValueError):
            date.fromisoformat(found[2])
            return found[2]
    return ""
