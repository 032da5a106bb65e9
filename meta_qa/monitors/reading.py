"""What one monitor reads in each round, within the budget, and the findings that it draws from the answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from meta_qa.errors import Mistake, QueryError
from meta_qa.execution.planner import Failure, queries
from meta_qa.execution.reuse import Reuse
from meta_qa.forecast import LOOKBACK, WEEK
from meta_qa.measures import Need
from meta_qa.measures.groups import MAX_GROUPS
from meta_qa.monitors import arrival, labels, reads, schema, sizes, values, volume
from meta_qa.monitors.watch import Count, Finding, Watch
from meta_qa.sql.fields import Field
from meta_qa.warehouse import Contents, Warehouse

T = TypeVar("T")
LEARNT_DAYS = (values.KEPT_DAYS, WEEK + 1, 1)  # of figures on the first scan: the first that the budget allows
LONGER_PAST = (LOOKBACK, 13 * WEEK, 5 * WEEK)  # the days that a label in doubt is looked for in, likewise


class Reading:
    """One monitor's reads, round by round. Each round's answers decide what the next one asks for."""

    def __init__(self, watch: Watch, contents: Contents | None, fits: Callable[..., bool]) -> None:
        """`fits` says whether rounds of reads are together within this table's share of the budget."""
        self.watch, self.contents, self.fits = watch, contents, fits
        self.found: dict[Any, Any] = {}  # by the name of each read: its rows, or a Failure
        self.hidden: list[str] = []
        self.start, self.is_whole = watch.today - LOOKBACK, True
        self.failure: Failure | None = None
        self.fault: Failure | None = None  # a step that raised, which spoils this monitor and no other
        self.recounts: dict[Any, Need] = {}
        self.candidates: list[Field] = []
        self.label_fields: list[Field] = []
        self.by_label: dict[Field, reads.Labels] = {}
        self.hours: reads.Labels = {}
        self.in_doubt: list[Field] = []

    def guarded(self, step: Callable[[Reading], T]) -> T | None:
        try:
            return None if self.fault else step(self)
        except Mistake as mistake:
            self.fault = Failure(mistake.reason)
        except Exception as error:  # its text may quote a label
            self.fault = Failure(f"the monitor broke ({type(error).__name__}).")
        return None

    def counts(self) -> dict[Any, Need]:
        watch = self.watch
        self.candidates = watch.candidates()
        if watch.aspects == {"schema"} or (count := self._from_partitions()):
            self.found = {} if watch.aspects == {"schema"} else {self.candidates[0]: count}
            return {}
        times: Sequence[Field | None] = self.candidates or [None]
        if self._is_partitioned and not self.fits([reads.recount(watch, self.candidates[0], self.start)]):
            self.start, self.is_whole = watch.today - WEEK - 2, False
        self.recounts = {time: reads.recount(watch, time, self.start, is_whole=self.is_whole) for time in times}
        return self.recounts

    @property
    def _is_partitioned(self) -> bool:
        return [each.name for each in self.candidates] == [self.watch.table.partitioned_by]

    def _from_partitions(self) -> Count | None:
        """The rows of each day, where the metadata of partitions by the day or the hour shows them."""
        watch, today = self.watch, self.watch.today
        if self.contents is None or not self._is_partitioned or watch.checks[0].scope.conditions:
            return None
        by_day: dict[int, int] = {}
        others = dict.fromkeys(("older", "ancient", "future", "undated"), 0)
        for rows, fingerprint, period in self.contents.partitions.values():
            day = period[0].toordinal() if period else None
            if (period and (period[1] - period[0]).days > 1) or (not fingerprint and (day or today) > today - 2 * WEEK):
                return None
            if day is None or not self.start <= day <= today + 1:
                is_ancient = day is not None and day < watch.it.sanity_start.toordinal() - 1
                others[
                    "undated" if day is None else "future" if day > today else "ancient" if is_ancient else "older"
                ] += rows
            elif rows:
                by_day[day] = by_day.get(day, 0) + rows
        return Count(by_day, self.start, sum(by_day.values()) + sum(others.values()), **others)

    def choose_time(self) -> None:
        """Take the first candidate by which the rows are spread over days. With none, the table is judged whole."""
        watch = self.watch
        counts = {
            time: rows if isinstance(rows, Count) else reads.count_of(rows, self.start, is_whole=self.is_whole)
            for time, rows in self.found.items()
            if not isinstance(rows, Failure)
        }
        if not counts:
            self.failure = next(iter(self.found.values()), None)
            return
        settled = (watch.memory.time, watch.table.partitioned_by, watch.named_time and watch.named_time.name)
        fit = (time for time, count in counts.items() if time and (time.name in settled or _is_spread(count)))
        chosen = next(fit, None)
        watch.go_by(chosen, counts[chosen] if chosen else next(iter(counts.values())))

    def figures(self) -> dict[Any, Need]:
        watch = self.watch
        if watch.count is None:
            return {}
        for most_days in LEARNT_DAYS:
            self.values, self.labels = values.Values(watch, most_days), labels.LabelWatch(watch, most_days)
            needs: dict[Any, Need] = self.values.needs() if watch.aspects & {"values", "labels"} else {}
            # Until it is known which columns hold labels, their read waits. It costs about as much as finding that out.
            waiting = [needs["repeats"]] if "repeats" in needs and self.values.distinct.is_sorting else []
            needs |= {} if waiting else self.breakdown()
            if self.fits([*self.recounts.values()], [*needs.values()], waiting):
                break
        return needs

    def rest(self) -> dict[Any, Need]:
        """The reads that had to wait for the figures."""
        return self.values.distinct.later_needs(self.found) | self.breakdown() if self.watch.count else {}

    def breakdown(self) -> dict[Any, Need]:
        watch = self.watch
        if watch.count is None or "breakdown" in self.found:
            return {}
        if not isinstance(self.found.get("repeats"), Failure):
            self.values.distinct.sort_columns(self.found)
        self.label_fields, has_hours = self.labels.fields, arrival.has_hours(watch)
        if not (self.label_fields or has_hours):
            return {}
        starts = [self.labels.first] if self.label_fields else []
        starts += [min(self.labels.new_days, default=watch.today)] if has_hours else []
        starts += self.values.days[:1] if has_hours and not watch.memory.hours else []
        return {"breakdown": reads.breakdown(watch, self.label_fields, has_hours, min(starts), watch.today + 1)}

    def longer_past(self) -> dict[Any, Need]:
        """The earlier days of the columns whose labels are in doubt. On most nights there are none."""
        watch, rows = self.watch, self.found.get("breakdown", {})
        if not rows or isinstance(rows, Failure):
            self.by_label = {each: {} for each in self.label_fields}
            return {}
        *by_label, self.hours = reads.labels_of(watch, rows, len(self.label_fields) + 1)
        self.by_label = dict(zip(self.label_fields, by_label, strict=True))
        fields = self.in_doubt = self.labels.in_doubt(self.by_label) if watch.time else []
        groups = sum(max(map(len, self.by_label[each].values())) for each in fields)  # of one day
        for days in LONGER_PAST if fields else ():
            first, last = max(watch.today - days, watch.full_days[0]), self.labels.first - 1
            if first <= last and (last - first) * groups <= MAX_GROUPS / 2:
                need = reads.breakdown(watch, fields, False, first, last)
                if self.fits([need]):
                    return {"longer past": need}
        return {}

    def findings(self, samples: int) -> Iterator[tuple[str, Finding | Failure]]:
        watch, found, count = self.watch, self.found, self.watch.count
        # Without the longer past, the last sound days decide.
        if not isinstance(rows := found.pop("longer past", {}), Failure):
            fields = self.in_doubt
            for field, by_day in zip(fields, reads.labels_of(watch, rows, len(fields)), strict=True):
                self.by_label[field] |= by_day
        failures = {name: each for name, each in found.items() if isinstance(each, Failure) and isinstance(name, str)}
        if count is None:
            yield from ((aspect, self.failure) for aspect in watch.aspects - {"schema"} if self.failure)
        else:
            if watch.time is None:
                yield "volume", sizes.finding(watch, count.total or 0)
                yield "arrival", arrival.without_days(count, next(iter(self.candidates), None))
            else:
                hours = arrival.known_hours(watch.memory) | self.hours
                daily = volume.DailyVolume(watch, count, [*self.by_label.values(), hours])
                yield "volume", daily.finding()
                failure = failures.get("breakdown") if arrival.has_hours(watch) else None
                yield "arrival", failure or arrival.finding(watch, count, daily, self.hours)
            if "values" in watch.aspects:
                failure = next((each for name, each in failures.items() if name != "breakdown"), None)
                yield "values", failure or self.values.finding(found, self.by_label)
            if "labels" in watch.aspects:
                failure = failures.get("breakdown") or (
                    failures.get("repeats") if self.values.distinct.is_sorting else None
                )
                yield "labels", failure or self.labels.finding(self.by_label, samples)
        if "schema" in watch.aspects:
            yield "schema", schema.finding(watch)

    def release(self) -> None:
        """Let go of the answers, the figures and the memory, once they are judged."""
        self.watch.pack()
        self.found, self.by_label, self.hours = {}, {}, {}
        with suppress(AttributeError):  # it stopped before it had figures
            del self.values, self.labels


def _is_spread(count: Count) -> bool:
    """Whether a time says when rows came: most have one, few lie ahead, and they were not all stamped at once."""
    total, days = count.total or 0, count.by_day.values()
    if count.undated + count.future + count.ancient > total / 2:
        return False
    return len(days) >= 2 and max(days) <= 0.95 * (sum(days) + count.older) and sum(days) >= total / 200


def readings(all_watches: Sequence[Watch], warehouse: Warehouse, reuse: Reuse | None) -> list[Reading]:
    """Where bytes are billed, learning may take half of what is left of the budget, in equal shares."""
    left, dialect = warehouse.bytes_left, warehouse.dialect

    def fits(*rounds: Sequence[Need]) -> bool:
        if left is None or not dialect.has_dry_run:
            return True
        with suppress(QueryError):  # the read itself reports it
            cost = sum(warehouse.cost(each.sql(dialect)) or 0 for needs in rounds for each in queries(needs, dialect))
            return cost <= left / 2 / len(all_watches)
        return True

    partitioned = [each.table for each in all_watches if each.table.partitioned_by and each.aspects != {"schema"}]
    trusted = [table for table in partitioned if not (reuse and reuse.distrusts(table))]
    contents = warehouse.contents(trusted) if trusted else {}
    return [Reading(each, contents.get(each.table), fits) for each in all_watches]
