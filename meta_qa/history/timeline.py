"""Chooses the earlier run to compare with, given that --now can put a run at any time.

A series has two tracks, each with its own open problems. A run is on the usual track while time moves forward. A
backfill or an experiment is out of order, and goes on the other track so that it cannot disturb the nightly runs.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

FAR = timedelta(days=31)
USUAL, OUT_OF_ORDER = "", "aside"  # the tracks, as the store spells them


class StoredRun(NamedTuple):
    now: datetime
    number: int
    clock: str  # `live`, `pinned` by --now, or OUT_OF_ORDER

    @property
    def track(self) -> str:
        return OUT_OF_ORDER if self.clock == OUT_OF_ORDER else USUAL


class Position(NamedTuple):
    """Where a new run stands among the stored ones."""

    clock: str = "live"
    track: str = USUAL  # the track that it is stored on
    compared_with: str | None = USUAL  # the track whose problems it starts from, or None to start with none


def pinned_position(now: datetime, runs: Sequence[StoredRun], today: datetime) -> Position:
    """The position of a run with --now. `runs` are in the order in which they were stored.

    One that is out of order is compared with the last run of either track, whichever is nearest before it.
    """
    last = {run.track: run for run in runs}
    if USUAL not in last or _is_in_order(now, last[USUAL], today):
        return Position("pinned")
    earlier = [run for run in last.values() if run.now <= now]
    return Position(OUT_OF_ORDER, OUT_OF_ORDER, max(earlier).track if earlier else None)


def _is_in_order(now: datetime, last: StoredRun, today: datetime) -> bool:
    if last.now > today + FAR >= now:
        return True  # the series began with a run in the far future, which must not put all later ones out of order
    return last.now <= now <= (today if last.clock == "live" else max(today, last.now) + FAR)
