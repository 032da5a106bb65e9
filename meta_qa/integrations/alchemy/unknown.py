"""An engine with no folder of its own. A check runs there only if checks like it are right on constant rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import cached_property

import sqlalchemy
from sqlalchemy import Connection

from meta_qa.binding.checks import Check
from meta_qa.engines import engine_of
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.execution.trials import Trial, Trials
from meta_qa.integrations.alchemy import SqlWarehouse
from meta_qa.integrations.alchemy.probes import ProbedDialect
from meta_qa.measures import Count, Filled, Nulls
from meta_qa.metadata import Column, Kind, Table
from meta_qa.results import Result

ADVICE = "Write the rule with satisfies(), or add the engine as a plug-in."


class UnknownEngine(SqlWarehouse):
    def connected(self, connection: Connection) -> None:
        with closing(connection.connection.cursor()) as cursor:
            can_cancel = hasattr(cursor, "cancel") or hasattr(connection.connection.driver_connection, "cancel")
        if self.access.timeout and not can_cancel:
            raise MetaQaError(
                f"--timeout cannot be kept on {self.source.engine}, as its driver cannot cancel a query. "
                "Leave it out, and set a time limit on the server."
            )
        constant = str(sqlalchemy.select(sqlalchemy.literal_column("1")).compile(self.engine))
        self.dialect = ProbedDialect(engine_of(self.source).name, self.fetch, constant.partition("FROM ")[2])
        self._results: dict[int, Result] = {}  # by the id of the trial
        self._collations: dict[tuple[Table, str], list[Trial]] = {}

    def vet(self, check: Check) -> None:
        own = _traits(check)
        alike = [(trial, traits) for trial, traits in self._cases if traits <= own]
        same = [pair for pair in alike if pair[0].check.name == check.name] or alike
        self._require([trial for trial, _ in same], "this check")
        if not (check.rule and any(each.is_typed() for each in check.rule.measures)):  # SQL keeps its engine's meaning
            for trait in sorted(own.difference(*(traits for _, traits in same))):
                self._require([trial for trial, traits in alike if trait in traits], trait)
            for table, column in _columns_read(check) if check.name != "length" else ():
                if column.kind is Kind.TEXT:
                    if (table, column.name) not in self._collations:
                        self._collations[table, column.name] = self._trials.of_text_column(table, column)
                    subject = f'the collation of "{column.name}"'
                    self._require(self._collations[table, column.name], subject, all_answered=True)

    @cached_property
    def _trials(self) -> Trials:
        trials = Trials(self)
        # A constant has no zone, whatever the engine does with a column that is called TIMESTAMP.
        trials.types["timestamp"] = trials.types["timestamp"]._replace(type="TIMESTAMP WITHOUT TIME ZONE")
        return trials

    @cached_property
    def _cases(self) -> list[tuple[Trial, frozenset[str]]]:
        return [(trial, _traits(trial.check)) for trial in self._trials.of_cases()[0] if trial.check.rule]

    def _require(self, trials: list[Trial], subject: str, *, all_answered: bool = False) -> None:
        """None of the trials may be answered wrongly, and one at least must be answered. Each runs only once."""
        if new := [trial for trial in trials if id(trial) not in self._results]:
            self._results.update(zip(map(id, new), self._trials.run(new), strict=True))
        answered = [(trial, found) for trial in trials if (found := self._results[id(trial)]).status != "error"]
        start = f"it is not proved on {self.source.engine}"
        for trial, found in answered:
            if wrong := trial.discrepancy(found):
                raise Mistake(f'{start}: for {trial.check.expression} in the case "{trial.case}", {wrong} {ADVICE}')
        errors = [found.message for trial in trials if (found := self._results[id(trial)]).status == "error"]
        if not answered or (errors and all_answered):
            raise Mistake(" ".join([f"{start}, where the cases for {subject} could not be run.", *errors[:1], ADVICE]))


def _traits(check: Check) -> frozenset[str]:
    """What a check's answer depends on, besides its operator and integers."""
    traits = {f"{column.kind} values" for _, column in _columns_read(check) if column.kind is not Kind.INTEGER}
    if check.scope.has_window or (check.rule and check.rule.within):
        traits.add("windows")
    return frozenset(traits)


def _columns_read(check: Check) -> Iterator[tuple[Table, Column]]:
    """The columns whose values the check reads. To be NULL or not is the same for every type."""
    if rule := check.rule:
        counts_nulls = all(isinstance(each, Nulls | Filled) or each == Count() for each in rule.measures)
        if check.column and not counts_nulls:
            yield check.table, check.column
        for field in filter(None, (*rule.fields, check.scope.arrival_time)):
            yield from ((check.table, check.table.column(name)) for name in field.column_names)
        for parent in rule.parents:
            yield from ((parent.table, parent.table.column(name)) for name in parent.columns)
