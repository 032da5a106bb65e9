"""The operator that watches a table with no rule written. It states only settings, and `meta_qa.monitors` runs it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, TypeAlias

from meta_qa.errors import Mistake, did_you_mean
from meta_qa.metadata import TIMES, Argument, Table
from meta_qa.operators.arguments import read_amount, read_name, read_names, read_text
from meta_qa.operators.context import Context
from meta_qa.operators.definition import operator
from meta_qa.operators.rules import Rule, Subject, Verdict
from meta_qa.sql.fields import Field
from meta_qa.text.wording import listed

ASPECTS = {
    "volume": "The number of rows is as usual, and none of the past is lost",
    "arrival": "Rows arrive when they usually do, with times that are possible",
    "schema": "No column is dropped, renamed or retyped",
    "values": "NULLs, zeros, blanks, sizes, letter case and repeats are as usual",
    "labels": "No usual label goes missing, and no new one takes a real share",
}
SENSITIVITIES = {"low": 0.5, "normal": 1.0, "high": 1.5}


@dataclass(frozen=True, eq=False)
class Monitor(Rule):
    """A rule with no measures of its own, as what it reads depends on what earlier scans have learnt."""

    aspects: tuple[str, ...] = ()  # none means all that the table can have
    on: Field | None = None
    ignore: tuple[str, ...] = ()  # globs, in lower case
    sensitivity: float = 1

    def parts(self, table: Table) -> list[Monitor]:
        """A rule for each aspect, which becomes a check of its own."""
        has_time = self.on or any(column.kind in TIMES for column in table.columns + table.pseudo_columns)
        return [self._parts[name] for name in self.aspects or ASPECTS if self.aspects or has_time or name != "arrival"]

    @cached_property
    def _parts(self) -> dict[str, Monitor]:
        return {name: replace(self, words=words, aspects=(name,)) for name, words in ASPECTS.items()}

    def ignores(self, column: str) -> bool:
        return any(glob == column.casefold() or fnmatchcase(column.casefold(), glob) for glob in self.ignore)


def read_aspect(value: Argument, context: Context) -> str:
    if (name := read_text(value, context).lower()) not in ASPECTS:
        hint = did_you_mean(name, ASPECTS) or f" They are {listed(ASPECTS)}. A time column is given as on={value}."
        raise Mistake(f'no aspect "{value}".{hint}')
    return name


def read_time(value: Argument, context: Context) -> Field:
    if (field := context.time_field(read_name(value, context))).arrays:
        raise Mistake(f"the time column {field} is inside an array.")
    return field


def read_globs(value: Argument, context: Context) -> tuple[str, ...]:
    names = read_names(value, context)
    return tuple((name if "*" in name else context.table.column(name).name).casefold() for name in names)


def read_sensitivity(value: Argument, context: Context) -> float:
    found = SENSITIVITIES.get(value.lower(), 0) if isinstance(value, str) else float(read_amount(value, context))
    if not 0.25 <= found <= 4:
        raise Mistake(f"expected {listed(SENSITIVITIES, 'or')}, or a number from 0.25 to 4.")
    return found


Aspect: TypeAlias = Annotated[str, read_aspect]
Time: TypeAlias = Annotated[Field, read_time]
ColumnGlobs: TypeAlias = Annotated[tuple[str, ...], read_globs]
Sensitivity: TypeAlias = Annotated[float, read_sensitivity]


@operator("table", tolerant=False, windowed=False)
def monitor(
    it: Subject,
    *aspects: Aspect,
    on: Time | None = None,
    ignore: ColumnGlobs | None = None,
    sensitivity: Sensitivity = 1,
) -> Rule:
    """Watches the table for whatever departs from its own past, with a result for each aspect.

    The aspects are `volume`, `arrival`, `schema`, `values` and `labels`, and all are watched unless some are named.
    `on` is the time column, which is otherwise chosen for you. `ignore` lists columns to leave out, in which `*`
    stands for any text. `sensitivity` is `low`, `normal`, `high` or a number: 2 halves the usual ranges.
    See [monitors](monitors.md).

        @warn=[monitor(on=created_at, ignore=[note, '_airbyte*'], sensitivity=low)]
    """

    def judge() -> Verdict:
        return Verdict(None, "a monitor is run only by `scan`")

    about, fields = ((on.name,), (on,)) if on else ((), ())
    rule = Monitor("Is as usual", (), judge, about, fields, limits=f"{ignore} {sensitivity}")
    return replace(rule, aspects=tuple(dict.fromkeys(aspects)), on=on, ignore=ignore or (), sensitivity=sensitivity)
