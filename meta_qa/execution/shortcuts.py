"""Exact ways to spare or narrow a costly read, given what cheap ones have found.

A shortcut names the measures that it wants first. From their values it concludes with the answer, with a measure
to run after all, or with a further shortcut. One that puts two reads together holds only if the engine proves that both
saw one snapshot.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from meta_qa.binding.checks import Check
from meta_qa.dialect import Dialect
from meta_qa.measures import Count, Filled, Greatest, Least, Measure, Need, Newest, Orphans, Repeats
from meta_qa.measures.keys import NotInBitmap, RepeatedHashes
from meta_qa.measures.sequences import FirstGaps, Gaps
from meta_qa.metadata import Kind, Table
from meta_qa.sql.fields import ROW, Field

SMALL = 100_000  # rows
MAX_BITS_A_ROW = 16  # in a bitmap, beyond which a hash table is as good
MAX_BITS = 2**30


class Shortcut(NamedTuple):
    evidence: tuple[Need, ...]
    conclude: Callable[..., Any]  # from one value for each piece of evidence: the answer, a Need or a Shortcut
    needs_snapshot: bool = False  # it is void if a table may have changed between its reads
    trusts_key: bool = False  # it is void if the table has lost a key since the catalog was read
    always_answers: bool = False  # the need itself is never sent
    later_evidence: tuple[Need, ...] = ()  # of the further shortcut, to be read from the start


def is_small(table: Table) -> bool:
    return table.rows is not None and table.rows <= SMALL


def can_prune(table: Table, columns: frozenset[str]) -> bool:
    """Whether a filter on these columns may spare the engine some of the data. What lies behind a view is unknown."""
    return not table.pruned_by.isdisjoint(columns) if table.type == "table" else bool(columns)


def likely_zero(checks: Iterable[Check], failing: Collection[str] = ()) -> set[Need]:
    """The counts of bad rows, outside small tables, that will probably be 0. `failing` has the ids that last failed."""
    likely, unlikely = set[Need](), set[Need]()
    for check in checks:
        if _is_plain(check.table) and not is_small(check.table) and (need := check.offending):
            (unlikely if check.id in failing or check.tolerance or check.mute_until else likely).add(need)
    return likely - unlikely


def shortcuts_for(
    need: Need, wanted: Collection[Need], dialect: Dialect, likely: Collection[Need] = ()
) -> Iterator[Shortcut]:
    """The shortcuts to try for a need, in turn. Each is a proof about one kind of measure, and most kinds have none."""
    measure = need.measure
    if need.table.rows is None and not dialect.union_batch:  # a table is taken as large only where none has a size
        likely = ()
    found: list[Shortcut | None] = []
    if isinstance(measure, Repeats):
        found.append(_enforced(need, measure))
        found.append(_bitmap(need, measure, measure.fields[0], dialect) if measure.is_aggregate() else None)
        found.append(_distinct_hashes(need, measure, dialect) if need in likely else None)
    elif isinstance(measure, Orphans):
        found.append(_gapless_parent(need, measure, wanted, dialect))
        found.append(_parent_bitmap(need, measure, dialect) if need in likely else None)
    elif isinstance(measure, Count) and measure.at_most and not dialect.columnar:
        found.append(_bounded(need, measure.at_most) if need.with_measure(measure.at_most) in likely else None)
    elif isinstance(measure, FirstGaps) and not dialect.bills_bytes:
        found.append(_counted_first(need, measure))
    elif isinstance(measure, Gaps) and not measure.by:
        found.append(_bitmap(need, measure, measure.field, dialect))
    elif isinstance(measure, Newest):
        found.append(_recent_first(need, measure, dialect))
    return filter(None, found)


def _bounded(need: Need, bound: Measure) -> Shortcut:
    """A count is 0 if another, which is never smaller, is 0. Otherwise it is taken too."""
    return Shortcut((need.with_measure(bound),), lambda count: need if count else 0)


def _enforced(need: Need, repeats: Repeats) -> Shortcut | None:
    """A column that the engine keeps unique has no repeats, and nor has any combination with it."""
    if not need.arrays and not repeats.nulls_equal and any(field.name in need.table.unique for field in repeats.fields):
        return Shortcut((), lambda: 0, trusts_key=True)
    return None


def _distinct_hashes(need: Need, repeats: Repeats, dialect: Dialect) -> Shortcut | None:
    """Keys whose hashes all differ have no repeat. Equal hashes show nothing, so the keys are then counted too."""
    if dialect.key_hash(repeats.fields) is None:
        return None
    return _bounded(need, RepeatedHashes(repeats, is_alone=dialect.columnar and not dialect.groups_keys))


def _bitmap(need: Need, measure: Repeats | Gaps, field: Field, dialect: Dialect) -> Shortcut | None:
    """Integers in a narrow range are counted as bits. A value outside it fails the query, and the long way is taken."""
    if field.kind is not Kind.INTEGER or not _is_stored(need.table) or is_small(need.table):
        return None
    if dialect.distinct_in_range(field, 0, 0) is None:
        return None

    def conclude(filled: int, low: int, high: int) -> Any:
        if not filled:
            return 0 if isinstance(measure, Repeats) else (0, 0)
        return need.with_measure(replace(measure, span=(low, high))) if _is_narrow(filled, low, high) else need

    return Shortcut(_extent(need, field), conclude)


def _counted_first(need: Need, first: FirstGaps) -> Shortcut:
    """To find where the gaps are takes a sort, which is spared if the count shows none."""
    gaps = Gaps(first.field, first.every, first.by)
    return Shortcut((need.with_measure(gaps),), lambda counts: need if gaps.tally(counts)[1] else ())


def _gapless_parent(need: Need, orphans: Orphans, wanted: Collection[Need], dialect: Dialect) -> Shortcut | None:
    """A parent with every integer from its least to its greatest has a match for each value between them."""
    field, key, parent = orphans.field, orphans.key._replace(alias=ROW), orphans.parent
    if dialect.bills_bytes or orphans.parent_filter or orphans.more or not field.kind is key.kind is Kind.INTEGER:
        return None
    if not (_is_stored(need.table) and _is_stored(parent)):
        return None
    # It pays only where the parent is read whole anyway, and its key is known or checked to be unique.
    repeats = Need(parent, key.arrays, (), Repeats((key,)))
    is_read = repeats.with_measure(Filled(key)) in wanted
    if not is_read or not (repeats in wanted or key.name in parent.unique):
        return None

    extent = _extent(need, field)[1:]

    # The parent is judged first, so that a join with one that has gaps need not wait for the child to be read.
    def judge_parent(repeated: int, filled: int, low: int, high: int) -> Any:
        def judge_child(least: int | None, greatest: int) -> Any:
            if least is None:
                return 0
            return 0 if low <= least and greatest <= high else need.with_measure(replace(orphans, known=(low, high)))

        has_gaps = not filled or filled - repeated != high - low + 1
        return need if has_gaps else Shortcut(extent, judge_child, needs_snapshot=True)

    return Shortcut((repeats, *_extent(repeats, key)), judge_parent, needs_snapshot=True, later_evidence=extent)


def _parent_bitmap(need: Need, orphans: Orphans, dialect: Dialect) -> Shortcut | None:
    """A parent's integer keys in a narrow range make a bitmap, which is faster to look in than a hash table."""
    field, key, parent = orphans.field, orphans.key._replace(alias=ROW), orphans.parent
    if not dialect.has_bitmaps or orphans.parent_filter or orphans.more or not field.kind is key.kind is Kind.INTEGER:
        return None
    # A few of the child's rows are sooner looked up in the parent's index.
    if need.conditions or not _is_stored(parent) or (need.table.rows or 0) < (parent.rows or 0):
        return None

    def conclude(filled: int, low: int, high: int) -> Any:
        is_narrow = filled and _is_narrow(filled, low, high)
        return _bounded(need, NotInBitmap(orphans, (low, high))) if is_narrow else need

    return Shortcut(_extent(Need(parent, key.arrays, (), Count()), key), conclude)


def _is_narrow(filled: int, low: int, high: int) -> bool:
    return high - low < min(MAX_BITS, MAX_BITS_A_ROW * filled)


def _is_stored(table: Table) -> bool:
    """Whether two reads of one snapshot give the same rows. Those of a view, or under a policy, may not."""
    return _is_plain(table) and table.rows is not None


def _is_plain(table: Table) -> bool:
    return table.type != "view" and not table.hidden


def _extent(need: Need, field: Field) -> tuple[Need, ...]:
    return tuple(need.with_measure(measure(field)) for measure in (Filled, Least, Greatest))


def _recent_first(need: Need, newest: Newest, dialect: Dialect) -> Shortcut | None:
    """Fresh data shows in the recent partitions. Older ones only say how stale it is, which is worth no money."""
    if newest.recent is None:
        return None
    table = need.table
    is_partitioned = table.partitioned_by == newest.field.name
    if not (can_prune(table, newest.recent.columns) if dialect.bills_bytes else is_partitioned):
        return None
    recent = Need(need.table, need.arrays, (*need.conditions, newest.recent), replace(newest, recent=None))
    if dialect.bills_bytes:
        return Shortcut((recent,), lambda found: found, always_answers=True)
    return Shortcut((recent,), lambda found: need if found is None else found)
