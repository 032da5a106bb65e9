"""What a profile measures beside its trials: the range of each possible key, labels, and the recent days with rows."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from meta_qa.commands.suggest import times, value_sets
from meta_qa.commands.suggest.ideas import Figure, Profile
from meta_qa.commands.suggest.keys import may_link
from meta_qa.measures import ByDay, ByValue, Count, Greatest, Grouped, Least, Need
from meta_qa.metadata import Kind
from meta_qa.operators import Subject
from meta_qa.operators.times import since
from meta_qa.sql.fields import field_of


def figures_of(profile: Profile, rows: Need, subject: Subject) -> Iterator[tuple[Figure, Need]]:
    """Each is taken of the rows that `rows` counts."""
    table, dialect = profile.table, subject.dialect
    for column, named in profile.named.items():
        if may_link(column, named) and len(column.path) == 1:
            field = field_of(table, column)
            if column.kind is Kind.UUID:  # Postgres has no least UUID
                field = field._replace(computed=dialect.write(dialect.shown(field)), sources=(field,))
            yield (column.name, "least"), rows.with_measure(Least(field))
            yield (column.name, "greatest"), rows.with_measure(Greatest(field))
    for column in value_sets.candidates(profile):
        field = field_of(table, column)
        labels = Grouped(Count(), (ByValue(field),), value_sets.MOST_VALUES + 1)  # NULL is a group too
        yield (column.name, "labels"), Need(table, field.arrays, rows.conditions, labels)
    if name := times.clock(profile):
        field = field_of(table, table.column(name))
        midnight = subject.now.replace(hour=0, minute=0, second=0, microsecond=0)
        recent = since(subject, field, midnight - timedelta(times.DAYS))
        yield (name, "days"), Need(table, (), (*rows.conditions, recent), Grouped(Count(), (ByDay(field),)))
