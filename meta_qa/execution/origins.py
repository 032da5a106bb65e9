"""Says which days the failing rows of a check are from, with one more query for each broken table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.checks import Check
from meta_qa.binding.survey import AnnotatedTable, Survey
from meta_qa.binding.time_columns import likeliest_time
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake, QueryError
from meta_qa.grouping import group_by
from meta_qa.measures import Need, Repeats
from meta_qa.operators import Subject
from meta_qa.operators.times import since
from meta_qa.results import Result
from meta_qa.sql.fields import Field
from meta_qa.warehouse import Warehouse

EXTRA_BYTES = 0.1  # of what the scan has billed
RECENT_DAYS = (7, 1)  # before today: what is read instead, where all days cost too much
FEW_DAYS = 7  # rows that lie within so many days are not spread
DAY = "qa_day"


class Question(NamedTuple):
    """When the failing rows of one table's checks are from."""

    needs: Mapping[str, Need]  # by check, each of which counts its failing rows
    time: Field
    first_day: date | None = None  # if only the days from this one on are read

    def query(self, it: Subject) -> str:
        """A row for each day, and in it a count for each check. A day may come once for each pass over the table."""
        dialect, needs = it.dialect, list(self.needs.values())
        if self.first_day:
            recent = since(it, self.time, datetime.combine(self.first_day, time(), UTC))
            needs = [need._replace(conditions=(*need.conditions, recent)) for need in needs]
        day = dialect.day(self.time, dialect.value(self.time))
        day_text = dialect.write(sql.cast(day, dialect.text_type) if dialect.has_ancient_times else day)
        passes = group_by(
            range(len(needs)), lambda at: (needs[at].arrays, needs[at].conditions, needs[at].measure.parents() and at)
        )
        return dialect.write(sql.union_all(_counts(needs, own, day_text, dialect) for own in passes.values()))


def with_origins(
    results: Sequence[Result], new: Sequence[Result], survey: Survey, warehouse: Warehouse, pool: Executor
) -> tuple[list[Result], int]:
    """The results, with the days added to those that are among the `new` failures, and how many queries that took.

    The days are a help and no part of the verdict, so they are left out where they cannot be read or cost too much.
    """
    it = Subject(None, warehouse.dialect, survey.now, survey.now)
    failed = {result.id: result.failed for result in new if result.failed}
    questions = [found for described in survey.tables if (found := _question(described, failed, it))]
    if warehouse.bytes_billed is not None:
        questions = [*_affordable(questions, it, warehouse, EXTRA_BYTES * warehouse.bytes_billed)]

    def answer(question: Question) -> Sequence[Sequence[Any]]:
        try:
            return warehouse.fetch_unless_locked(question.query(it)).rows
        except QueryError:
            return ()

    notes = {}
    for question, rows in zip(questions, pool.map(answer, questions), strict=True):
        for position, name in enumerate(question.needs, 1):
            days = Counter[date | None]()
            for row in rows:
                days[_day(row[0])] += int(row[position])
            if +days:
                notes[name] = f"failing rows by {question.time.name}: {_words(+days, failed[name], question)}"
    return [_noted(result, notes[result.id]) if result.id in notes else result for result in results], len(questions)


def _question(described: AnnotatedTable, failed: Collection[str], it: Subject) -> Question | None:
    checks = [(check, need) for check in described.checks if check.id in failed and (need := check.offending)]
    checks = [(check, need) for check, need in checks if not check.query]  # its rows are not the table's
    # A repeated key has no one day, and to list its rows takes a sort of the whole table.
    checks = [(check, need) for check, need in checks if not isinstance(need.measure, Repeats)]
    checks = [(check, need) for check, need in checks if need.measure.is_aggregate() or need.measure.parents()]
    checks = [(check, need) for check, need in checks if not need.measure.listed_names()]  # these count no rows
    try:
        by = likeliest_time(described, it) if checks else None
        if by:
            it.dialect.day(by, it.dialect.value(by))  # an engine that cannot take its day says so now
    except Mistake:
        return None
    if by is None or by.arrays:
        return None
    needs = {check.id: need for check, need in checks if not _judges_only(check, by)}
    return Question(needs, by) if needs else None


def _judges_only(check: Check, column: Field) -> bool:
    """Whether the check is about this column alone. Its days would then be the failing values themselves."""
    names = {field.name for field in check.rule.fields} if check.rule else set()
    return {*names, *filter(None, [check.column_name])} == {column.name}


def _affordable(questions: Sequence[Question], it: Subject, warehouse: Warehouse, most: float) -> Iterator[Question]:
    """Each question over as many days as fit in what is left of `most` bytes."""
    for question in questions:
        is_pruned = next(iter(question.needs.values())).table.partitioned_by == question.time.name
        starts = [it.now.date() - timedelta(days) for days in RECENT_DAYS] if is_pruned else []
        for narrowed in (question._replace(first_day=start) for start in (None, *starts)):
            try:
                cost = warehouse.cost(narrowed.query(it)) if most else None
            except QueryError:
                break
            if cost is not None and cost <= most:
                most -= cost
                yield narrowed
                break


def _counts(needs: Sequence[Need], own: Sequence[int], day: sql.Sql, dialect: Dialect) -> exp.Select:
    """One pass, which counts by day the failing rows of the needs at `own`, and gives 0 for the others."""
    first, one = needs[own[0]], sql.integer(1)
    if len(own) == 1:  # a measure with a parent is always alone, and may find its rows by a join
        failing = first.measure.counted_rows(first, [sql.named(day, DAY), sql.named(one, f"qa_f{own[0]}")], dialect)
    else:
        tests = {}
        for at in own:
            rows = needs[at].measure.counted_rows(needs[at]._replace(conditions=()), [one.copy()], dialect)
            tests[at] = dialect.write(rows.args["where"].this)
        flags = [sql.named(sql.only_if(tests[at], one.copy()), f"qa_f{at}") for at in own]
        failing = first.rows([sql.named(day, DAY), *flags], dialect, sql.any_of(tests.values()))
    counts = [sql.count(sql.own_column(f"qa_f{at}")) if at in own else sql.integer(0) for at in range(len(needs))]
    named = [sql.named(count, f"qa_n{at}") for at, count in enumerate(counts)]
    select = sql.select_from([sql.own_column(DAY), *named], failing)
    select.set("group", exp.Group(expressions=[sql.own_column(DAY)]))
    return select


def _day(label: object) -> date | None:
    try:
        return date.fromisoformat(str(label))
    except ValueError:  # NULL, infinity, or a year that Python lacks
        return None


def _words(counts: Mapping[date | None, int], failed: int, question: Question) -> str:
    days = {day: rows for day, rows in counts.items() if day}
    dated = sum(days.values())
    if not days:
        return f"{sum(counts.values()):,} with no day"
    first, last, busiest = min(days), max(days), max(days, key=days.__getitem__)
    share = f"all {dated:,} " if dated == failed > 1 else f"{dated:,} "
    if first == last:
        said = f"{share}from {first}"
    elif days[busiest] > max(dated, failed) / 2:
        said = f"{days[busiest]:,} from {busiest}"
        others = days.keys() - {busiest}
        said += f" and {dated - days[busiest]:,} {'from' if len(others) == 1 else 'spread since'} {min(others)}"
    elif (last - first).days < FEW_DAYS or question.first_day:
        said = f"{share}from {first} to {last}"
    else:
        said = f"spread since {first}, with the latest from {last}"
    rest = "from earlier days" if question.first_day else "with no day"
    return said + (f", and {failed - dated:,} {rest}" if dated < failed else "")


def _noted(result: Result, note: str) -> Result:
    first, newline, rest = result.message.partition("\n")
    return result._replace(message=f"{first}; {note}{newline}{rest}")
