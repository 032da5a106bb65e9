"""Finds the mistakes in one description that need no catalog, by binding it to a table that has every column."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from meta_qa.binding.checks import Binder
from meta_qa.commands.surveying import SANITY_START
from meta_qa.dialect import Dialect
from meta_qa.engines import FILES, built_in
from meta_qa.metadata import Annotation, Column, Kind, Names, Table
from meta_qa.operators import Subject
from meta_qa.sql import Tree
from meta_qa.sql.fields import Field
from meta_qa.sql.guard.clock import BARE_CLOCKS
from meta_qa.sql.guard.grammar import AMBIGUOUS
from meta_qa.text.times import instant

CHECKED = Column(("the column",), "any type", Kind.TEXT, untyped=True)
TIME = Column(("the time column",), "any type", Kind.TIMESTAMP)


class _AnyName(Names[Column]):
    """Each name is a column of whatever type a check needs, except for `keywords`."""

    def __init__(self, keywords: Collection[str]) -> None:
        super().__init__("column", {TIME.name: TIME})
        self.keywords = keywords

    def get(self, name: str) -> Column | None:
        named = CHECKED._replace(path=(name,), kind=Kind.BOOLEAN)  # a name alone may stand as a condition
        return None if name.upper() in self.keywords else self.exact.get(name, named)


class _AnyEngine(Dialect):
    """It reads one engine's SQL, and can match any pattern."""

    def __init__(self, name: str) -> None:
        self.name = name

    def matches(self, field: Field, pattern: str) -> Tree:
        return field.sql


def mistakes_in(annotation: Annotation) -> list[str]:
    """The mistakes that the description has wherever it stands, on a column or a table and on any engine."""
    fewest: list[str] | None = None
    for found in _attempts(annotation):
        if not found:
            return []
        if fewest is None or len(found) < len(fewest):
            fewest = found
    return fewest or []


def _attempts(annotation: Annotation) -> Iterator[list[str]]:
    """The mistakes that binding finds, for each engine, each meaning of an ambiguous name, and each place."""
    # The default engine comes first, so that it is the one whose words are shown for a mistake that all share.
    engines = [each for each in built_in() if each.syntax]
    for engine in sorted(engines, key=lambda each: FILES not in each.schemes):
        subject = Subject(None, _AnyEngine(engine.name), datetime.now(UTC), instant(SANITY_START))
        for keywords in (AMBIGUOUS, BARE_CLOCKS):
            table, binder = (
                _table("the table", keywords),
                Binder(subject, lambda name, child: _table(name, BARE_CLOCKS)),
            )
            on_column = binder.checks(table, Annotation(), {CHECKED.name: annotation})
            on_table = binder.checks(table, annotation, {})
            # A mistake in the arguments says more than "it checks a table", so the attempt without that comes first.
            attempts = [[c.error.partition(": ")[2] for c in checks if c.error] for checks in (on_column, on_table)]
            yield from sorted(attempts, key=lambda found: sum("'s description" in each for each in found))


def _table(name: str, keywords: Collection[str]) -> Table:
    table = Table("any", name, (CHECKED,), primary_key=("id",))
    vars(table)["column_names"] = _AnyName(keywords)
    return table
