"""Which of a table's columns is likely to tell when a row arrived."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from meta_qa.binding.survey import AnnotatedTable
from meta_qa.language.parser import param_text
from meta_qa.metadata import TIMES, Table
from meta_qa.operators import Subject
from meta_qa.operators.context import Context
from meta_qa.sql.fields import Field, field_of

# Words in the names of columns, which say how well a time tells when its row arrived.
ARRIVAL = {"created", "create", "creation", "inserted", "insert", "event", "occurred", "placed", "logged", "recorded"}
LOAD = {"loaded", "load", "ingested", "ingestion", "received", "extracted", "emitted", "imported"}
CHANGE = {"updated", "update", "modified", "changed", "edited", "last", "synced", "refreshed"}
LATER = {"shipped", "ship", "delivered", "delivery", "return", "returned", "closed", "completed", "resolved", "paid"}
LATER |= {"finished", "end", "ended", "cancelled", "canceled", "refunded", "approved", "dropoff", "receipt"}
UNRELATED = {"birth", "birthday", "birthdate", "born", "dob", "due", "expires", "expiry", "expiration", "until", "to"}
UNRELATED |= {"deleted", "next", "deadline", "required", "estimated", "expected", "planned"}


@cache
def words_in(name: str) -> frozenset[str]:
    """The words of a name such as `createdAt` or `created_at`, in lower case."""
    return frozenset(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name))


def rank(time: Field) -> int:
    """How likely a column is to tell when its row arrived, going by its name: 0 is the likeliest, and 4 the least."""
    words = words_in(time.name)
    return next((rank for rank, kind in ((4, CHANGE), (3, LATER), (0, ARRIVAL), (2, LOAD)) if words & kind), 1)


def named_time(described: AnnotatedTable, it: Subject) -> Field | None:
    """The time column that the table's description names. It may raise Mistake."""
    name = param_text(described.annotation, "time_column")
    return Context(described.table, it, name, lambda _, table: table).time_field(None) if name else None


def partition_time(table: Table) -> Field | None:
    column = table.column_names.exact.get(table.partitioned_by)
    return field_of(table, column) if column and column.kind in TIMES and not column.denied else None


def likeliest_first(times: Iterable[Field]) -> list[Field]:
    """The times that may tell when a row arrived, going by their names."""
    related = (each for each in times if not words_in(each.name) & UNRELATED)
    return sorted(related, key=lambda each: (rank(each), len(each.path)))


def likeliest_time(described: AnnotatedTable, it: Subject) -> Field | None:
    """The time column, as well as it can be told without reading a row. It may raise Mistake."""
    table = described.table
    if found := named_time(described, it) or partition_time(table):
        return found
    columns = (each for each in table.columns if each.name in described.columns and each.kind in TIMES)
    times = (field_of(table, each) for each in columns if not (each.denied or each.repeated))
    return next(iter(likeliest_first(each for each in times if not each.arrays)), None)
