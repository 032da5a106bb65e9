"""Keeps each table's measures from one scan to the next, for an engine that can show what has changed."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from meta_qa.history.lost_groups import Digests
from meta_qa.history.tables import State, StateTable, storable
from meta_qa.results import iso_time
from meta_qa.text.times import shifted

if TYPE_CHECKING:
    from meta_qa.execution.stored import Past

KEPT_DAYS = 90  # for a table that is no longer scanned


class TableMeasures(NamedTuple):
    table_name: str
    scanned_on: str
    measures: str


MEASURES = StateTable("meta_qa_measures", TableMeasures, ("table_name",), scanned_on="time")


def past_of(state: Mapping[str, TableMeasures]) -> Past:
    from meta_qa.execution.stored import Past

    return Past({name: row.measures for name, row in state.items()}, Digests().of)


def update(state: State[TableMeasures], tables: Mapping[str, str]) -> None:
    """Store these tables' measures, and drop those of tables that have not been scanned for a long time."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    for name in [name for name, row in state.items() if row.scanned_on < iso_time(shifted(today, -KEPT_DAYS))]:
        del state[name]
    for name, measures in tables.items():
        if storable(name) == name:
            state.put(TableMeasures(name, iso_time(today), measures))
