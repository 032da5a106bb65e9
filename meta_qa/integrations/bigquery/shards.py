"""Which of a dataset's tables are the daily shards of one family."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from meta_qa.grouping import group_by

DATED = re.compile(r".*\D(19|20)[0-9]{6}")


class Family(NamedTuple):
    prefix: str
    shards: list[str]  # suffixes, oldest first
    is_ambiguous: bool  # its wildcard also matches a view, or a table that may have other columns


def families(types: Mapping[str, str], min_shards: int = 2) -> list[Family]:
    """The families among tables, given the API's type of each by name. It takes `min_shards` to make one."""
    dated = [name for name, type_ in types.items() if type_ == "TABLE" and _ends_in_date(name)]
    by_prefix, undated = group_by(sorted(dated), lambda name: name[:-8]), types.keys() - set(dated)

    def is_ambiguous(prefix: str) -> bool:
        # A wildcard has the columns of the newest table that it matches. Google Analytics' intraday ones are alike.
        other_prefixes = by_prefix.keys() - {prefix, f"{prefix}intraday_"}
        return any(name.startswith(prefix) for name in (*undated, *other_prefixes))

    large = {prefix: names for prefix, names in by_prefix.items() if len(names) >= min_shards}
    return [Family(prefix, [name[-8:] for name in names], is_ambiguous(prefix)) for prefix, names in large.items()]


def _ends_in_date(name: str) -> bool:
    with suppress(ValueError):
        return bool(DATED.fullmatch(name) and date.fromisoformat(name[-8:]))
    return False
