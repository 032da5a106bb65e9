"""Packs the measures that checks need into few queries. They run in rounds, so cheap ones can spare costly ones."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeVar

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.execution import selects, unions
from meta_qa.execution.selects import Failure as Failure
from meta_qa.execution.selects import Read
from meta_qa.execution.shortcuts import Shortcut, can_prune, is_small, shortcuts_for
from meta_qa.grouping import group_by
from meta_qa.measures import Condition, Need, Orphans
from meta_qa.metadata import Kind, Table

T = TypeVar("T")

MAX_READS = 60  # in one statement; one that the engine still finds too large is split by dry runs
_HASHES_ROWS = attrgetter("measure.hashes_rows")


class Query(NamedTuple):
    """One round trip."""

    reads: tuple[Read, ...]

    @property
    def needs(self) -> list[Need]:
        return [need for read in self.reads for need in read]

    @property
    def tables(self) -> list[Table]:
        return list(dict.fromkeys(read[0].table for read in self.reads))

    def sql(self, dialect: Dialect, *, pretty: bool = False) -> str:
        if self.is_union(dialect):
            return unions.union(self.reads, dialect, pretty=pretty)
        written = []
        for position, read in enumerate(self.reads):
            select = selects.measuring(read, dialect)
            if self._is_numbered(dialect):
                select.append("expressions", sql.integer(position))
            written.append(dialect.nested(select) if dialect.nests_rows and read[0].measure.groups() else select)
        return dialect.combine(written, pretty=pretty)

    def values(self, rows: Sequence[tuple[Any, ...]], dialect: Dialect) -> tuple[list[Any], dict[Need, int]]:
        """From the query's answer: the value of each need, and the number of rows behind each count of faults."""
        values: list[Any] = []
        row_counts: dict[Need, int] = {}
        if self.is_union(dialect):
            flat = unions.values_of(self.reads, rows)
        else:
            flat = iter(dialect.split_answer(rows, len(self.reads)) if can_combine(self.reads[0], dialect) else ())
        numbered = group_by(rows, itemgetter(-1)) if self._is_numbered(dialect) else None
        for position, read in enumerate(self.reads):
            if grouping := read[0].measure.groups():
                if numbered is not None:
                    rows = [row[:-1] for row in numbered.get(position, ())]
                elif dialect.nests_rows:
                    rows = dialect.nested_rows(next(flat))
                values += selects.by_group(read, grouping, rows)
            else:
                found, counts = selects.one_row(read, flat)
                values += found
                row_counts |= counts
        return values, row_counts

    def _is_numbered(self, dialect: Dialect) -> bool:
        """Whether it has several selects of many rows, each of which ends with its select's position."""
        return len(self.reads) > 1 and not can_combine(self.reads[0], dialect)

    def is_union(self, dialect: Dialect) -> bool:
        return bool(dialect.union_batch) and len(self.reads) > 1

    def split(self, key: Callable[[Need], Hashable]) -> list[Query]:
        """A query for each value of `key`. Needs that shared a read and a value still share a read."""
        reads = [tuple(part) for read in self.reads for part in group_by(read, key).values()]
        return [Query(tuple(group)) for group in group_by(reads, lambda read: key(read[0])).values()]

    def parts(self, dialect: Dialect) -> list[Query]:
        """Smaller queries that together do the same: by table, or else by read, or else by halves."""
        if len(self.tables) > 1:
            return self.split(attrgetter("table"))
        # Only SQL that a user typed can break on a value, so the rest stays together and is billed once.
        if dialect.bills_bytes and len(parts := self.split(_is_typed)) > 1:
            return parts
        if len(self.reads) > 1:
            return [Query((read,)) for read in self.reads]
        [read] = self.reads
        return [Query((half,)) for half in _chunks(read, (len(read) + 1) // 2)]


class Plan:
    """The values that are known so far, and the queries that will find the others."""

    def __init__(
        self,
        needs: Iterable[Need],
        dialect: Dialect,
        is_unchanged: Callable[[], bool] = bool,
        likely_zero: Collection[Need] = (),
    ) -> None:
        """`is_unchanged` says whether all reads so far are proven to have seen one snapshot. By default none are.

        A proof that costs extra when it fails is tried only for the needs in `likely_zero`.
        """
        self.dialect, self._is_unchanged = dialect, is_unchanged
        self.known: dict[Need, Any] = {}
        self.hidden: dict[Need, str] = {}  # why a value may not be of the real data, where only the query showed it
        self.row_counts: dict[Need, int] = {}  # for a count of faults, the rows that its own statement saw
        wanted = dict.fromkeys(needs)
        self._asked = set(wanted)  # and, once a shortcut waits for it, its evidence
        self._ready: list[Need] = []
        self._waiting: dict[Need, Shortcut] = {}
        self._by_key: list[Need] = []  # answered by a key that the catalog showed
        self._untried = {need: shortcuts_for(need, wanted, dialect, likely_zero) for need in wanted}
        one_snapshot = cache(is_unchanged)
        for need in wanted:
            self._try_next(need, one_snapshot)

    @property
    def size(self) -> int:
        """How many values there are to find, as far as is known."""
        return len(self._asked)

    def next_round(self) -> list[Query]:
        """The queries that can run now, the longest first. What depends on values not yet recorded keeps waiting."""
        one_snapshot = cache(self._is_unchanged)
        while settled := [need for need, found in self._waiting.items() if self._has(found.evidence)]:
            for need in settled:
                found = self._waiting.pop(need)
                if (found.needs_snapshot and not one_snapshot()) or not self._settle(need, found):
                    self._try_next(need, one_snapshot)
        evidence = (need for found in self._waiting.values() for need in (*found.evidence, *found.later_evidence))
        ready, self._ready = [*self._ready, *{need: None for need in evidence if need not in self._asked}], []
        self._asked.update(ready)
        return queries(ready, self.dialect)

    def record(self, needs: Iterable[Need], values: Iterable[Any]) -> None:
        self.known.update(zip(needs, values, strict=True))

    def take_again(self, needs: Sequence[Need]) -> None:
        """Forget these needs' values, and read them in the next round."""
        for need in needs:
            del self.known[need]
        again = Plan(needs, self.dialect, self._is_unchanged)
        self._ready, self._waiting, self._untried = again._ready, again._waiting, again._untried

    def confirm_keys(self, lost_keys: Callable[[Collection[Table]], Collection[Table]]) -> bool:
        """Whether the keys that spared a count are still there. If not, the next round takes those counts."""
        trusting, self._by_key = self._by_key, []
        lost = lost_keys({need.table for need in trusting}) if trusting else ()
        void = [need for need in trusting if need.table in lost]
        for need in void:
            del self.known[need]
        self._ready += void
        return not void

    def mark_hidden(self, needs: Iterable[Need], reason: str) -> None:
        self.hidden.update(dict.fromkeys(needs, reason))

    def fail(self, query: Query, failure: Failure) -> None:
        needs = query.needs
        self.record(needs, [failure] * len(needs))

    def undecided(self) -> list[Query]:
        """The queries that later rounds would send if no shortcut succeeded."""
        return queries((need for need, found in self._waiting.items() if not found.always_answers), self.dialect)

    def _has(self, evidence: Sequence[Need]) -> bool:
        return all(need in self.known for need in evidence)

    def _try_next(self, need: Need, one_snapshot: Callable[[], bool]) -> None:
        """Wait for the evidence of the need's next shortcut, or if none is left, read it the long way."""
        for found in self._untried[need]:
            if not found.needs_snapshot or one_snapshot():
                self._waiting[need] = found
                return
        self._ready.append(need)

    def _settle(self, need: Need, found: Shortcut) -> bool:
        """Draw the shortcut's conclusion. Gives whether it led anywhere."""
        values = [self.known[each] for each in found.evidence]
        failure = next((value for value in values if isinstance(value, Failure)), None)
        # Without its evidence a need runs the long way, unless that would cost money or repeat the join that failed.
        is_final = self.dialect.bills_bytes or any(isinstance(each.measure, Orphans) for each in found.evidence)
        outcome = found.conclude(*values) if failure is None else failure if is_final else need
        if outcome is need:
            return False
        if isinstance(outcome, Shortcut):
            self._waiting[need] = outcome
        elif isinstance(outcome, Need):  # a cheaper measure, whose value is the answer if the proof still holds then
            self._waiting[need] = found._replace(evidence=(outcome,), conclude=lambda value: value)
        else:
            self.known[need] = outcome
            if found.trusts_key:
                self._by_key.append(need)
            self.row_counts.update(
                (need, self.row_counts[each]) for each in found.evidence[:1] if each in self.row_counts
            )
            self.hidden.update((need, self.hidden[each]) for each in found.evidence if each in self.hidden)
        return True


def queries(needs: Iterable[Need], dialect: Dialect) -> list[Query]:
    groups = group_by(needs, lambda need: _shared_read(need, dialect)).values()
    reads = [chunk for group in groups for chunk in _limited(group, dialect.max_measures, dialect, _HASHES_ROWS)]
    if dialect.bills_column_once:
        by_table = group_by(reads, lambda read: read[0].table if can_combine(read, dialect) else read).values()
        return [Query(chunk) for own in by_table for chunk in _chunks(own, MAX_READS)]
    alone: list[Read] = []
    batched: list[Read] = []
    for read in reads:
        is_light = is_small(read[0].table) and _can_batch(read, dialect)
        (batched if (unions.can_unite(read) if dialect.union_batch else is_light) else alone).append(read)
    alone.sort(key=lambda read: -(read[0].table.rows or 0))
    by_shape = group_by(batched, lambda read: can_combine(read, dialect)).values()
    size = dialect.union_batch or dialect.batch
    shared = (Query(chunk) for alike in by_shape for chunk in _limited(alike, size, dialect, _hashing))
    return [*(Query((read,)) for read in alone), *shared]


def _limited(items: Sequence[T], size: int, dialect: Dialect, hash_tables: Callable[[T], int]) -> list[tuple[T, ...]]:
    """Runs of at most `size` items, which also end before they need more hash tables than one query may have."""
    if dialect.max_hash_tables is None:
        return [*_chunks(items, size)]
    runs: list[list[T]] = []
    used = 0
    for item in items:
        own = hash_tables(item)
        if not runs or len(runs[-1]) == size or used + own > dialect.max_hash_tables:
            runs.append([])
            used = 0
        runs[-1].append(item)
        used += own
    return [*map(tuple, runs)]


def _hashing(read: Read) -> int:
    return sum(map(_HASHES_ROWS, read))


def can_combine(read: Read, dialect: Dialect) -> bool:
    """Whether the read can be written as a select of one row, and so share a statement with others."""
    return dialect.nests_rows or not read[0].measure.groups()


def _can_batch(read: Read, dialect: Dialect) -> bool:
    if dialect.batches_any_type or not can_combine(read, dialect):
        return dialect.batches_any_type
    # An integer of at most 64 bits turns no other value of a list into a float.
    types = (need.measure.result_type() for need in read)
    return all(each.kind is Kind.INTEGER and (each.size or 0) <= 64 for each in types)


def _shared_read(need: Need, dialect: Dialect) -> Hashable:
    """A value that is equal for the needs that can be measured by one select."""
    measure = need.measure
    if not measure.is_aggregate():
        return need
    if dialect.bills_bytes:  # in one read with an unwindowed need, a windowed one would see every partition
        return need.table, need.arrays, measure.groups(), pruning(need)
    # To count one column's distinct values, a cluster shuffles the whole read. A partitioned table has many rows.
    reads_twice = dialect.columnar or (dialect.union_batch and need.table.partitioned_by)
    if measure.hashes_rows and reads_twice and not is_small(need.table):
        return need
    return need.table, need.arrays, measure.groups()


def pruning(need: Need) -> tuple[Condition, ...]:
    """The need's conditions that may let the engine skip data."""
    return tuple(each for each in need.conditions if can_prune(need.table, each.columns))


def parents_of(need: Need) -> tuple[Table, ...]:
    """The other tables that a need reads."""
    return need.tables[1:]


def _is_typed(need: Need) -> bool:
    return need.measure.is_typed() or any(each.typed for each in need.conditions)


def _chunks(items: Sequence[T], size: int) -> Iterator[tuple[T, ...]]:
    return (tuple(items[start : start + size]) for start in range(0, len(items), size))
