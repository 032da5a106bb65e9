"""Which needs can be stored, and which of them add up from a part for each partition."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import isclose
from typing import Any, TypeAlias

from meta_qa.dialect import Dialect
from meta_qa.execution.shortcuts import shortcuts_for
from meta_qa.measures import (
    Aggregate,
    Count,
    Filled,
    Greatest,
    Grouped,
    Key,
    Least,
    Need,
    Newest,
    Nulls,
    Orphans,
    Repeats,
)
from meta_qa.metadata import TIMES, Kind, Table
from meta_qa.sql.fields import Field

Total: TypeAlias = Callable[[Iterable[Any]], Any]  # a table's value from those of its partitions


def taken_as(need: Need, dialect: Dialect) -> Need:
    """The need as the planner would send it, without a window that only a shortcut would use."""
    found, measure = next(shortcuts_for(need, (), dialect), None), need.measure
    if found and found.always_answers:
        return found.evidence[0]
    if isinstance(measure, Grouped) and type(measure.measure) is Newest:
        return need.with_measure(replace(measure, measure=replace(measure.measure, recent=None)))
    return need.with_measure(replace(measure, recent=None)) if type(measure) is Newest else need


def key_of(need: Need) -> Key | None:
    """The need's key, unless its value could change unseen."""
    key = need.key
    if key is None or key.moments is None or any(table.query for table in need.tables):
        return None
    # Only the times of the need's own table are followed.
    return None if need.measure.parents() and follows_clock(need._replace(conditions=())) else key


def follows_clock(need: Need) -> bool:
    return (key := need.key) is None or key.follows_clock


def is_partitioning(table: Table, time: Field) -> bool:
    return time.name == table.partitioned_by and not time.computed


def total_of(need: Need) -> Total | None:
    """How a need's value follows from its values in the partitions, if it does. A subclass may mean something else."""
    measure, kind = need.measure, type(need.measure)
    if kind in (Count, Filled, Nulls, Orphans):
        return sum
    if type(measure) is Repeats:  # equal keys lie in one partition if the key holds the partitioning column
        return sum if any(is_partitioning(need.table, each) for each in measure.fields) else None
    if kind in (Least, Greatest, Newest) and measure.result_type().kind in TIMES | {Kind.INTEGER, Kind.DECIMAL}:
        extreme = min if kind is Least else max
        return lambda values: extreme((each for each in values if each is not None), default=None)
    return None


def agree(need: Need, old: Any, new: Any) -> bool:
    """Whether two reads of the same rows could give these values. A float or an estimate depends on the rows' order."""
    measure = need.measure.measure if isinstance(need.measure, Grouped) else need.measure
    if isinstance(measure, Aggregate) and "APPROX_" in measure.sql.upper():
        return True
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(agree(need, old[labels], new[labels]) for labels in old)
    if isinstance(old, float) and isinstance(new, float):
        return isclose(old, new, rel_tol=1e-6, abs_tol=1e-6) or repr(old) == repr(new)
    return bool(old == new)
