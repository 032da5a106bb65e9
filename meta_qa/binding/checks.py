"""Binds a table's annotations to the catalog. Each call becomes a Check, with a rule or with an error."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from meta_qa import operators, sql
from meta_qa.binding.scopes import EVERY_ROW, TABLE_PARAMETERS, Scope, Scopes, common_argument
from meta_qa.errors import Mistake, UnknownName
from meta_qa.language.parser import param_text
from meta_qa.language.unparser import call_text
from meta_qa.measures import Count, Measure, Need, Parent
from meta_qa.metadata import Annotation, Call, Column, Severity, Table
from meta_qa.operators import Operator, Rule, Subject
from meta_qa.operators.arguments import read_moment, read_share
from meta_qa.operators.context import Context
from meta_qa.operators.monitor import Monitor
from meta_qa.operators.rules import row_rule
from meta_qa.results import check_id
from meta_qa.sql.fields import field_of
from meta_qa.text.times import instant, time_text
from meta_qa.text.wording import number, percent, place_name

COMMON_ARGUMENTS = ("where", "window", "on", "tolerance", "mute_until")


class OwnQuery(NamedTuple):
    """The SELECT of a `query` check, wrapped as tables so that it is measured like any other."""

    rows: Table  # the bad rows
    measured: Table  # what the check's measures are taken of
    reads: tuple[Parent, ...]  # the catalog's tables that it names


class Check(NamedTuple):
    """One check, with a rule if it can run and an error if it cannot."""

    id: str
    table: Table
    column: Column | None
    name: str | None  # the operator's; None for a mistake that is not in a check
    expression: str | None
    severity: Severity = "assert"
    owner: str | None = None
    error: str | None = None
    rule: Rule | None = None
    scope: Scope = EVERY_ROW
    tolerance: Decimal | None = None
    mute_until: datetime | None = None
    has_unknown_name: bool = False  # the error is that it names a table or column which the catalog lacks
    query: OwnQuery | None = None
    dbt_tests: tuple[str, ...] = ()  # the names of the dbt tests that it replaces
    is_by_flag: bool = False  # it is on this table only because of --monitor or --table, so its absence is no loss

    @property
    def column_name(self) -> str | None:
        return self.column.name if self.column else None

    @property
    def needs(self) -> list[Need]:
        """One for each of the rule's measures, and then one for each count of skipped rows."""
        if self.rule is None:
            return []
        if self.query:
            return [Need(self.query.measured, (), (), each) for each in self.rule.measures]
        arrays, conditions = self.scope[:2]
        own = [Need(self.table, arrays, conditions, each) for each in self.rule.measures]
        if self.tolerance and (offending := self.offending):
            own = [offending if need.measure == offending.measure else need for need in own]
        return own + [each.need for each in self.scope.skipped] if self.scope.skipped else own

    @property
    def offending(self) -> Need | None:
        """The need that counts its bad rows. A tolerance is a share of the rows that the same statement saw."""
        if self.query:
            return Need(self.query.rows, (), (), Count())
        if self.rule is None or (measure := self.rule.offending) is None:
            return None
        recounts = bool(self.tolerance) and not measure.is_aggregate()
        return Need(self.table, self.scope.arrays, self.scope.conditions, measure, recounts)

    @property
    def words(self) -> str:
        """The check in plain words, with its filters, tolerance and muting."""
        if self.rule is None:
            return self.expression or ""
        tolerance = f"but for up to {percent(self.tolerance)} of the rows" if self.tolerance else ""
        muted = f"muted until {time_text(self.mute_until)}" if self.mute_until else ""
        return ", ".join(filter(None, (self.rule.words, self.scope.words, tolerance, muted)))

    @property
    def target(self) -> tuple[Table, str] | None:
        """The other table that it reads, and the first of the columns that it reads there."""
        parents = self.rule.parents if self.rule else ()
        return (parents[0].table, next(iter(parents[0].columns), "")) if parents else None


@dataclass
class Binder:
    """Binds the tables of one run. Columns with the same name, type and check share one rule."""

    subject: Subject  # with no field
    find_table: Callable[[str, Table], Table]
    default_window: Decimal | None = None
    vet: Callable[[Check], None] = lambda check: None  # raises a Mistake for a check that must not run
    _texts: dict[int, tuple[Call, str]] = field(default_factory=dict)  # by id(call); holding the call keeps its id
    _rules: dict[tuple[Any, ...], Rule] = field(default_factory=dict)

    def checks(self, table: Table, own: Annotation, columns: Mapping[str, Annotation]) -> tuple[Check, ...]:
        """The checks of a table and of those of its columns that have an annotation here, in report order."""
        context = Context(table, self.subject, param_text(own, "time_column"), self.find_table)
        scopes = Scopes(context, own, self.default_window)
        found = list(self._checks_at(scopes, None, own))
        for column in table.columns:
            annotation = columns.get(column.name)
            if annotation and column.is_declared and column.written:
                found.append(type_check(table, column, self.subject, _owner(annotation) or _owner(own)))
            if annotation and (annotation.checks or annotation.params or annotation.mistake):
                found += self._checks_at(scopes, column, annotation)
        if own.params:
            reported = "\n".join(check.error for check in found if check.error)
            unreported = [mistake for mistake in scopes.mistakes() if mistake.reason not in reported]
            found[:0] = [_error_check(table, None, mistake, _owner(own)) for mistake in unreported]
        return _distinct(found)

    def _checks_at(self, scopes: Scopes, column: Column | None, annotation: Annotation) -> Iterator[Check]:
        table, owner = scopes.context.table, _owner(annotation) or _owner(scopes.annotation)
        if annotation.mistake:
            yield _error_check(table, column, annotation.mistake, owner)
        for name in TABLE_PARAMETERS if column else ():
            if name in annotation.params:
                argument = "on" if name == "time_column" else name
                reason = f"@{name} belongs in the table's description. For one check, give it {argument}=."
                yield _error_check(table, column, Mistake(reason, annotation.spots.get(name)), owner)
        for call in annotation.checks:
            if id(call) not in self._texts:
                self._texts[id(call)] = (call, call_text(call))
            text = self._texts[id(call)][1]
            try:
                check = self._check(scopes, column, call, text, owner)
                self.vet(check)
                yield from _aspects(check, check.rule, call) if isinstance(check.rule, Monitor) else (check,)
            except Mistake as mistake:
                yield _error_check(table, column, mistake, owner, call)
            except Exception as error:  # a plug-in may raise anything
                broken = Mistake(f"the operator broke ({type(error).__name__}: {error}).")
                yield _error_check(table, column, broken, owner, call)

    def _check(self, scopes: Scopes, column: Column | None, call: Call, text: str, owner: str | None) -> Check:
        if call.mistake:
            raise Mistake(call.mistake.reason, call.mistake.spot)
        if scopes.annotation.mistake:
            raise Mistake("it was not run, as the table's description, which may hold its filter, has a mistake.")
        operator, table = operators.find(call.name), scopes.context.table
        context, rule = self._rule(operator, scopes.context, column, call, text)
        for each in (context.subject.field, *rule.fields):
            if each and each.null_doubt:
                raise Mistake(f'"{each.name}" is in doubt, as {each.null_doubt}')
        scope = scopes.scope(call, operator, rule, context)
        tolerance, mute_until = _tolerance_and_muting(call, operator, context) if call.kwargs else (None, None)
        name = operators.SPELLINGS.get(call.name, call.name)
        identity = check_id(table.full_name, column.name if column else "", name, *rule.about, "", *scope.about)
        return Check(
            identity, table, column, name, text, call.severity, owner, None, rule, scope, tolerance, mute_until
        )

    def _rule(
        self, operator: Operator, context: Context, column: Column | None, call: Call, text: str
    ) -> tuple[Context, Rule]:
        """Call the operator with the converted arguments. Gives the table's context narrowed to the column too."""
        table, subject = context.table, context.subject
        if column is None and operator.on == "column":
            raise Mistake("it checks a column. Move it to that column's description.")
        if column is not None:
            if operator.on == "table":
                raise Mistake("it checks a table. Move it to the table's description.")
            subject = Subject(field_of(table, column, elements=not operator.whole_arrays), *subject[1:])
            context = Context(table, subject, *context[2:])
        values = operator.arguments(call, context, COMMON_ARGUMENTS)
        key = (text, subject.field, values)
        rule = self._rules.get(key) or self._rules.setdefault(key, _validated(operator.rule(call, subject, values)))
        for measure in rule.measures:
            measure.validate(table, subject.dialect)
        return context, rule

    def accepts(self, table: Table, column: Column, call: Call) -> bool:
        """Whether the operator takes this column and these arguments, whatever the check's filters."""
        context = Context(table, self.subject, None, self.find_table)
        try:
            self._rule(operators.find(call.name), context, column, call, call_text(call))
        except Exception:  # a plug-in may raise anything
            return False
        return not call.mistake


def _aspects(check: Check, rule: Monitor, call: Call) -> Iterator[Check]:
    """A check for each aspect of a monitor, as if each had been written by itself."""
    for part in rule.parts(check.table):
        [aspect] = part.aspects
        yield check._replace(id=check_id(check.id, aspect), expression=aspect_text(call, aspect), rule=part)


@lru_cache(maxsize=256)
def aspect_text(call: Call, aspect: str) -> str:
    return call_text(Call(call.name, (aspect,), tuple(pair for pair in call.kwargs if pair[0] != "aspects")))


def _validated(rule: Rule) -> Rule:
    """The rule, unless a plug-in gave it measures that would break the plan of every other check."""
    if not all(isinstance(each, Measure) for each in rule.measures):
        raise Mistake("the operator asks for something that is not one of meta_qa.measures.")
    hash(tuple(rule.measures))
    return rule


def type_check(table: Table, column: Column, subject: Subject, owner: str | None = None) -> Check:
    """The check that each value in a file's column fits the type that it is read as. One that does not is NULL."""
    field = field_of(table, column)
    is_bad = sql.all_of([sql.is_set(field.as_written.sql), sql.is_null(field.sql)])
    it, name = subject._replace(field=field.as_written), check_id(table.full_name, column.name, "has_type")
    rule = row_rule(it, f"Is of type {column.type}", is_bad, f"do not fit {column.type}")
    return Check(name, table, column, "has_type", f"has_type({column.type})", owner=owner, rule=rule)


def _tolerance_and_muting(call: Call, operator: Operator, context: Context) -> tuple[Decimal | None, datetime | None]:
    tolerance = common_argument(call, "tolerance", read_share, context)
    mute_until = common_argument(call, "mute_until", read_moment, context)
    if tolerance is not None and not operator.tolerant:
        raise Mistake("it takes no tolerance, as it has a threshold of its own.", call.spots.get("tolerance"))
    if tolerance == 1:
        raise Mistake("it cannot fail with a tolerance of 1. For 1%, write 0.01.", call.spots.get("tolerance"))
    return tolerance, mute_until and instant(mute_until)


def _owner(annotation: Annotation) -> str | None:
    return param_text(annotation, "owner") if annotation.params else None


def _error_check(
    table: Table, column: Column | None, mistake: Mistake, owner: str | None, call: Call | None = None
) -> Check:
    """The check that reports a mistake: in a call, or else elsewhere in the description."""
    column_name, unknown = column.name if column else "", isinstance(mistake, UnknownName)
    where = place_name(table.full_name, column_name)
    if call is None:
        name, error = check_id(table.full_name, column_name, "", "description"), f"{where}: {mistake}"
        return Check(name, table, column, None, None, owner=owner, error=error, has_unknown_name=unknown)
    text, error = call_text(call), str(Mistake(f"{where}: {call.name}: {mistake.reason}", mistake.spot or call.spot))
    name = check_id(table.full_name, column_name, call.name, "mistake", text)
    return Check(name, table, column, call.name, text, call.severity, owner, error, has_unknown_name=unknown)


def _distinct(checks: list[Check]) -> tuple[Check, ...]:
    """Each check once. Those that differ only in severity or threshold get ids of their own, in any order."""
    if len({check.id for check in checks}) == len(checks):
        return tuple(checks)
    alike: dict[str, dict[tuple[str, ...], int]] = {}
    for position, check in enumerate(checks):
        limits = check.rule.limits if check.rule else (check.error or "").partition("\n")[0]
        difference = (check.severity, limits, number(check.tolerance or 0), str(check.mute_until or ""))
        alike.setdefault(check.id, {}).setdefault(difference, position)
    kept = {
        variants[difference]: f"{name}-{rank + 1}" if rank else name
        for name, variants in alike.items()
        for rank, difference in enumerate(sorted(variants))
    }
    return tuple(checks[position]._replace(id=kept[position]) for position in sorted(kept))
