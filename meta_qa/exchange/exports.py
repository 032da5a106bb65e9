"""What all exports share: each check with its arguments by name, and SQL without our aliases or our `now`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import TokenType

from meta_qa import operators, sql
from meta_qa.binding.checks import COMMON_ARGUMENTS, Binder, Check
from meta_qa.binding.survey import AnnotatedTable, Survey
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.exchange.drafts import Inexact
from meta_qa.language.annotation_files import Gap
from meta_qa.language.parser import read
from meta_qa.language.unparser import annotation_text, without_param
from meta_qa.measures import Newest
from meta_qa.measures.summaries import Summary
from meta_qa.metadata import Annotation, Kind, Table
from meta_qa.operators import Rule
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import PARENT, ROW
from meta_qa.text.times import LiveTime, instant, shifted


@dataclass(frozen=True)
class Exported:
    """One check that is being exported. It is bound to its table, and has no mistake."""

    check: Check
    rule: Rule
    dialect: Dialect
    bound_at: Callable[[datetime], Check]  # the same check with another `now`
    now: datetime

    @property
    def column(self) -> str | None:
        return self.check.column_name

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """The check's arguments by name, whether they were written by name or by position."""
        call = read(f"@assert={self.check.expression}").checks[0]
        return operators.find(call.name).written(call, COMMON_ARGUMENTS)

    @property
    def is_top_level(self) -> bool:
        """Whether it is on a column of the table, and not on the table itself or on a nested field."""
        return self.check.column is not None and len(self.check.column.path) == 1

    @property
    def is_unconditional(self) -> bool:
        """Whether every row must pass it: it has no filter, window, tolerance or mute."""
        return not (self.check.scope.words or self.rule.within or self.check.tolerance or self.check.mute_until)

    def require_plain_rows(self) -> None:
        """Refuse a check on groups, on rows in order or on two tables' figures, for which no format has a rule."""
        if isinstance(self.rule.offending, Summary):
            raise Inexact("the format has no rule on groups of rows, on their order, or on another table's figures.")

    @cached_property
    def follows_clock(self) -> bool:
        """Whether its SQL would be different at another time. That holds however an operator came to use `now`."""
        # The two differ in every part from the year to the microsecond, and only one of them is a midnight.
        midnight = shifted(instant(self.now.date()), 400)
        others = [midnight, shifted(midnight, Decimal("432.5515152"))]
        if isinstance(self.now, LiveTime) and self.now.clock:
            others = [LiveTime.at(other, self.now.clock) for other in others]
        needs = self.bound_at(self.now).needs
        return any(self.bound_at(other).needs != needs for other in others)

    def live(self) -> Exported:
        """The check with the engine's clock in its SQL, wherever it had the time of the export."""
        if not self.follows_clock:
            return self
        newest = next(iter(self.rule.measures), None)
        if isinstance(newest, Newest) and newest.field.kind is Kind.DATE and not self.arguments.get("whole_day", True):
            raise Inexact("it counts hours on a column of dates.")
        now = LiveTime.at(self.now, partial(_engine_clock, self.dialect))
        check = self.bound_at(now)
        if check.rule is None:
            raise Inexact(_reason(check))
        return replace(self, check=check._replace(mute_until=self.check.mute_until), rule=check.rule, now=now)

    def sql(self, part: Part) -> Sql:
        """The part as SQL, with column names that have no alias before them."""
        if self.check.scope.arrays:
            raise Inexact("it judges the elements of an array.")
        if self.follows_clock:
            raise Inexact("it depends on the clock.")
        text = self.dialect.write(sql.tree(part))
        tokens = sqlglot.tokenize(text, self.dialect.name)
        tables = (each for each in (self.check.table, *(self.check.target or ())[:1]) if each.is_text_file)
        raw_names = {column.written for table in tables for column in table.columns if column.written}
        if any(token.text in raw_names for token in tokens):
            raise Inexact('it judges the text that a file\'s values were read from. State the type as text in "file:".')
        for token, following in reversed(list(pairwise(tokens))):
            if token.token_type is TokenType.VAR and token.text in (ROW, PARENT):
                text = Sql(text[: token.start] + text[following.end + 1 :])
        return text

    def filter(self) -> Sql | None:
        conditions = [each.sql for each in self.check.scope.conditions]
        return self.sql(sql.all_of(conditions)) if conditions else None


@dataclass(frozen=True)
class Export:
    """What is being exported, and the gaps that have been found in it."""

    survey: Survey
    binder: Binder
    gaps: list[tuple[str, Gap]]
    _binders: dict[tuple[datetime, type], Binder] = field(default_factory=dict)
    _rebound: dict[tuple[Table, datetime, type], dict[object, Check]] = field(default_factory=dict)

    @property
    def dialect(self) -> Dialect:
        return self.binder.subject.dialect

    @property
    def now(self) -> datetime:
        return self.survey.now

    def checks(self, described: AnnotatedTable) -> Iterator[Exported]:
        """The table's checks that can run. Each of the others is recorded as a gap."""
        for check in described.checks:
            if check.rule is None:
                self.add_gap(check, _reason(check))
            elif check.query:
                self.add_gap(check, "a query stays in its annotations file.")
            else:
                is_muted = check.mute_until is not None and self.now < check.mute_until
                current = check if is_muted else check._replace(mute_until=None)
                bound_at = partial(self._bound_at, described, check)
                yield Exported(current, check.rule, self.dialect, bound_at, self.now)

    def _bound_at(self, described: AnnotatedTable, check: Check, now: datetime) -> Check:
        key = (described.table, now, type(now))
        if key not in self._rebound:
            fresh = Binder(self.binder.subject._replace(now=now), self.binder.find_table, self.binder.default_window)
            binder = self._binders.setdefault(key[1:], fresh)  # whose rules serve every table
            checks = binder.checks(described.table, described.annotation, described.columns)
            self._rebound[key] = {(each.column, each.severity, each.expression): each for each in checks}
        return self._rebound[key][check.column, check.severity, check.expression]

    def add_gap(self, check: Check, reason: object) -> None:
        """Record that a check is left out of the export, or is weaker in it, and why."""
        gap = Gap(check.column_name, check.expression or "description", str(reason))
        self.gaps.append((check.table.full_name, gap))

    @cached_property
    def names(self) -> dict[str, str]:
        """A short name for each table: its own, unless another schema has that too."""
        tables = self.survey.catalog.tables
        counts = Counter(table.name.casefold() for table in tables)
        return {t.full_name: t.name if counts[t.name.casefold()] == 1 else f"{t.schema}_{t.name}" for t in tables}


def _engine_clock(dialect: Dialect, offset: timedelta, zoned: bool) -> Tree:
    """SQL for the time at which a query runs, plus an offset. Unless it is `zoned`, a cast reads it in UTC."""
    if (clock := dialect.exchange.clock) is None:
        raise Mistake(f"the clock is not exported for {dialect.name}.")
    template, microseconds = clock.zoned if zoned else clock.utc, offset // timedelta(microseconds=1)
    return sql.tree(Sql(template.format(microseconds=microseconds, seconds=f"{Decimal(microseconds) / 1_000_000:f}")))


def _reason(check: Check) -> str:
    """Why a check cannot run, without the name of its table and column."""
    return (check.error or "").partition("\n")[0].partition(f": {check.name}: " if check.name else ": ")[2]


def description_of(typed: str, annotation: Annotation | None) -> str:
    """A description with its checks and without its verdict: as it was typed, unless an annotations file changed it."""
    if annotation is None or annotation.mistake or annotation == read(typed):
        return without_param(typed, "qa")
    params = {name: value for name, value in annotation.params.items() if name != "qa"}
    return annotation_text(replace(annotation, params=params, checks=tuple(dict.fromkeys(annotation.checks))))


def without_empty(**values: Any) -> dict[str, Any]:
    """The keys that have a value, as an exported file leaves out the others."""
    return {key: value for key, value in values.items() if value}


def plain_number(value: Any) -> Any:
    """A check's argument as YAML and JSON hold it."""
    if not isinstance(value, Decimal):
        return value
    plain = int(value) if value == int(value) else float(value)
    if Decimal(str(plain)) != value:
        raise Inexact(f"{value} has more digits than the format keeps.")
    return plain
