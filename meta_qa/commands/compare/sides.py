"""The source and the target of one comparison: how each is read, and how a result about the two is made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import QueryError
from meta_qa.execution.hidden import Hidden, Visibility
from meta_qa.execution.locks import fetch_naming_lock
from meta_qa.execution.planner import Failure, Plan
from meta_qa.execution.runner import Runner
from meta_qa.execution.workers import OnThisThread
from meta_qa.integrations.canonical.standard import Canonical
from meta_qa.measures import Condition, Measure, Need
from meta_qa.metadata import Column, Table
from meta_qa.results import Result, Status, check_id
from meta_qa.sql import Part
from meta_qa.warehouse import Warehouse

ROLES = ("source", "target")
OVER_BUDGET = "Compare fewer columns, narrow the rows with --filters, or raise the budget."
Rows = list[tuple[Any, ...]]
Measured = dict[Measure, Any]  # a measure that could not be taken has a Failure


@dataclass
class Side:
    """The table, or the user's query, on one side of a comparison, with a record of what has been read from it."""

    role: str  # source or target
    warehouse: Warehouse
    canonical: Canonical
    table: Table
    named_tables: Sequence[Table]  # the table itself, or those that the user's query names
    conditions: tuple[Condition, ...] = ()  # from --filters
    columns_read: set[str] = field(default_factory=set)
    queries: int = 0
    failed_sql: str | None = None
    reported: list[str] = field(default_factory=list)  # for each read, what the engine said that it hid, or ""

    @property
    def name(self) -> str:
        return self.table.full_name

    def columns(self, record: tuple[str, ...] = ()) -> list[Column]:
        """The top-level columns, or the fields directly inside the record with this path."""
        return [column for column in self.table.columns if column.path[:-1] == record]

    def select(self, values: Iterable[Part]) -> exp.Select:
        """A select of these values from the rows that meet the filters."""
        select = self.warehouse.dialect.select(values, self.table)
        return sql.filtered(select, [condition.sql for condition in self.conditions])

    def needs(self, measures: Iterable[Measure]) -> list[Need]:
        return [Need(self.table, (), self.conditions, measure) for measure in measures]

    def first_query(self, measures: Iterable[Measure]) -> str:
        """The SQL with which `take_measures` would start."""
        dialect = self.warehouse.dialect
        return Plan(self.needs(measures), dialect).next_round()[0].sql(dialect)

    def fetch(self, query: str) -> Rows:
        """Run a query that lists rows, and so is not a measure."""
        self.queries += 1
        try:
            rows = fetch_naming_lock(self.warehouse, query, self.named_tables or [self.table]).rows
        except QueryError as error:
            self.failed_sql = query
            raise QueryError(f"in the {self.role}: {error}") from None
        self.reported.append(self.warehouse.hidden_from(query, self.named_tables))
        return rows

    def hidden(self, accepted: Sequence[str]) -> Hidden | None:
        """Why the rows or values that were read may not be the real ones."""
        if not self.reported:
            return None
        visibility = Visibility(self.warehouse, accepted)
        filtered = {name for condition in self.conditions for name in condition.columns}
        read = {name.partition(".")[0] for name in self.columns_read | filtered}
        for table in self.named_tables:
            columns = [column.name for column in table.columns if self.table.query or column.path[0] in read]
            if found := visibility.of_table(table, columns, self.reported):
                return found._replace(reason=f"in the {self.role} {found.reason}")
        return visibility.of_query(self.named_tables, max(self.reported, default=""))


def take_measures(sides: Sequence[Side], measures: Sequence[Iterable[Measure]]) -> list[Measured]:
    """Each side's measures, taken as in a scan, so that small tables share a query. The sides are of one warehouse."""
    first, needs = sides[0], list(map(Side.needs, sides, measures))
    plan = Plan(chain(*needs), first.warehouse.dialect)
    runner = Runner(first.warehouse, plan, None, advice=lambda _: OVER_BUDGET)
    runner.run(OnThisThread())
    first.queries += runner.queries
    for need, value in plan.known.items():
        if isinstance(value, Failure):
            plan.known[need] = value._replace(message=f"in the {first.role}: {value.message}")
    for side, own in zip(sides, needs, strict=True):
        side.reported += (plan.hidden.get(need, "") for need in own)
    return [{need.measure: plan.known[need] for need in own} for own in needs]


def first_failure(values: Iterable[Any]) -> Failure | None:
    return next((value for value in values if isinstance(value, Failure)), None)


class TablePair(NamedTuple):
    """The two sides of one comparison."""

    source: Side
    target: Side
    pool: Executor  # reads the target while the caller reads the source
    filters: Sequence[str]  # as the user wrote them
    qualifiers: Sequence[str]  # such as shard=2/8, which tell its checks from those of another comparison
    annotated_key: Callable[[Side], Sequence[str]]

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.source, self.target

    def fetch(self, source_query: str, target_query: str) -> tuple[Rows, Rows]:
        """Read both sides at once."""
        target = self.pool.submit(self.target.fetch, target_query)
        return self.source.fetch(source_query), target.result()

    def result(
        self,
        check: str,
        status: Status,
        message: str,
        column: str | None = None,
        qualifiers: Sequence[str] | None = None,
        **found: Any,
    ) -> Result:
        """A result about this pair. `qualifiers` replace the pair's own, and `found` are further fields."""
        qualifiers = self.qualifiers if qualifiers is None else qualifiers
        queries = (side.table.query for side in self.sides if side.table.query)
        about = [*([self.target.name] if self.target.name != self.source.name else []), *qualifiers]
        identity = check_id(self.source.name, column or "", "compare", check, *about, *self.filters, *queries)
        expression = f"{check}({', '.join(about)})" if about else check
        if status == "error":
            found.setdefault("sql", self.source.failed_sql or self.target.failed_sql)
        elif self.filters:
            message += f" (only rows where {' and '.join(self.filters)})"
        return Result(identity, self.source.name, column, check, expression, status, message=message, **found)

    def unmatched_column(self, source: Column | None, target: Column | None) -> Result:
        """The failure for a column that only one side has."""
        [(role, column)] = [(role, each) for role, each in zip(ROLES, (source, target), strict=True) if each]
        message = f"the column is only in the {role}. If that is meant, leave it out with --exclude-columns."
        return self.result("column_exists", "fail", message, column.name, qualifiers=())


class PairPlan(NamedTuple):
    """How one pair of tables is compared."""

    results: Callable[[Measured, Measured], list[Result]]  # takes the values of `measures`
    first_queries: Callable[[], Iterable[str]] = tuple  # one for each side, if any, for a dry run
    measures: Sequence[Sequence[Measure]] = ((), ())  # of the source and of the target
