"""What a monitor carries from one scan to the next. It holds counts, shares and days, and never a row's value.

A day is its ordinal in the calendar, and an hour is 24 times its day's ordinal plus the hour of that day, in UTC.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields, replace
from itertools import accumulate
from typing import Any

from meta_qa.forecast import WEEK


@dataclass
class Memory:
    today: int = 0  # the day of the last scan
    nights: int = 0  # on how many days it has run
    columns: dict[str, str] | None = None  # the type of each
    time: str | None = None  # the column by which rows are put into days; None if the table is judged as a whole
    scope: str = ""  # the filters of the rows that it has learnt from
    # A second scan on one day starts from the same notes as the first did, and so reaches the same verdicts.
    earlier: dict[str, int] = field(default_factory=dict)  # the notes of the last scan on an earlier day
    notes: dict[str, int] = field(default_factory=dict)
    late_days: list[int] = field(default_factory=list)  # the earlier days that today's scans judge again
    grown_from: int | None = None  # the first day of the last week that has gained any row since an earlier day's scan

    # Volume
    first: int = 0
    counts: list[int] = field(default_factory=list)  # the rows of each day from `first` on, as they were if lost
    sizes: list[list[int]] = field(default_factory=list)  # for a whole table: the day and rows of each sound scan
    sightings: list[list[int]] = field(default_factory=list)  # a scan's day, 1 if sound, and the last week's counts
    levels: list[list[float]] = field(default_factory=list)  # the first day and the factor of each accepted level
    fell_on: int | None = None  # the first day of a fall that has not ended
    retention: int | None = None  # rows that are older by so many days may be deleted

    # Arrival
    hours: dict[str, list[int]] = field(default_factory=dict)  # by day, the rows of each hour
    delays: list[list[int]] = field(default_factory=list)  # the hour of a scan, and the newest hour that it found
    stray_shares: dict[str, float] = field(default_factory=dict)  # how many impossible times are usual
    silent_since: int | None = None  # the last day with rows, if it is accepted that no more are due
    zone_from: int = 0  # the first day in the present time zone

    # Values
    days: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    figures: dict[str, list[float | None]] = field(default_factory=dict)  # None on a day with none, or an incident
    first_odd: dict[str, list[float]] = field(default_factory=dict)  # a day and a figure that the first scan found odd
    sorted_on: int = 0  # the day on which the columns were last sorted into unique ones and labels
    unique: dict[str, float] = field(default_factory=dict)  # with the share of its values that repeated then
    floods: dict[str, list[float]] = field(default_factory=dict)  # an accepted share, and the usual one before it
    repeating: list[str] = field(default_factory=list)  # the unique columns whose repeats are accepted while they come

    # Labels. They are read anew from the table on each scan, because even the hash of one could be guessed.
    labels: list[str] = field(default_factory=list)  # the columns
    label_days: list[int] = field(default_factory=list)  # the sound days to compare with
    label_odd_days: list[int] = field(default_factory=list)  # which say nothing of what is usual
    label_counts: dict[str, list[int]] = field(default_factory=dict)  # by column, the largest first
    label_past: dict[str, dict[str, list[int]]] = field(default_factory=dict)  # those counts on a few sound days
    unsettled: list[str] = field(default_factory=list)  # columns whose values change after the row is written

    told: dict[str, list[str]] = field(default_factory=dict)  # by broken aspect, the parts that were reported
    incidents: dict[str, Any] = field(default_factory=dict)  # by aspect, what is needed to accept the last one
    parked: dict[str, Any] | None = None  # the memory by the last time column and filters, in case they come back

    @classmethod
    def loads(cls, text: str) -> Memory:
        return cls(**json.loads(text))

    def dumps(self) -> str:
        return json.dumps({each.name: getattr(self, each.name) for each in fields(self)}, separators=(",", ":"))

    def begin(self, today: int) -> None:
        if today != self.today:
            self.today, self.nights, self.earlier = today, self.nights + 1, dict(self.notes)
            self.late_days, self.grown_from = [], None

    def by(self, time: str | None, scope: str) -> Memory:
        """This memory, or if the time column or the filters are others, the one that goes with those."""
        if self.nights > 4 * WEEK:
            self.parked = None
        if (time, scope) == (self.time, self.scope):
            return self
        if self.parked and (time, scope) == (self.parked["time"], self.parked["scope"]):
            found = replace(Memory(**self.parked), columns=self.columns)
            found.begin(self.today)
            return found
        parked = self.parked or (vars(self) if self.counts or self.sizes else None)
        sizes = self._sizes_by_days() if (time, scope) == (None, self.scope) else []
        return Memory(self.today, 1, self.columns, time, scope, sizes=sizes, parked=parked)

    def _sizes_by_days(self) -> list[list[int]]:
        """The size that the table had on each of its last mornings, for when it has lost its time column."""
        end, total = self.first + len(self.counts), self.notes.get("total", 0)
        later = accumulate(reversed(self.counts[-4 * WEEK :]), initial=0) if total else ()
        return [[end - age, total - rows] for age, rows in enumerate(later)][::-1]
