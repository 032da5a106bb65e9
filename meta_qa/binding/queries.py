"""Binds the queries of an annotations file, and of dbt's tests. Each is a SELECT of bad rows, and becomes a check."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from math import isfinite
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.checks import Binder, Check, OwnQuery
from meta_qa.binding.entries import Layers
from meta_qa.errors import Mistake
from meta_qa.grouping import group_by
from meta_qa.language.annotation_files import ANY_FAILURE, COUNT_OF_ROWS, BadRowsQuery, Entry
from meta_qa.language.parser import param_text, read
from meta_qa.language.unparser import call_text
from meta_qa.measures import Aggregate, Parent
from meta_qa.metadata import Annotation, Catalog, Kind, Severity, Table, make_call
from meta_qa.operators import Rule, Verdict
from meta_qa.operators.expressions import as_number
from meta_qa.results import check_id
from meta_qa.sql import Sql, Tree
from meta_qa.sql.queries import ReadOnlyQuery, read_only_query
from meta_qa.text.wording import counted, place_name
from meta_qa.warehouse import Warehouse

if TYPE_CHECKING:
    from meta_qa.binding.survey import AnnotatedTable

UNLISTED = "its query reads a table that the catalog does not list, so whether a policy hides rows is unknown"
SYSTEM_SCHEMAS = ("information_schema", "pg_catalog")
_read_only = lru_cache(maxsize=1024)(partial(read_only_query, as_subquery=True))


def tables_named(entries: Sequence[tuple[str, Entry]], dialect: str) -> Iterator[str]:
    """The names of the tables that these entries' queries read, which the catalog must then describe."""
    for _, entry in entries:
        for query in (*entry.queries.values(), *(test.query for test in entry.mapped if test.query)):
            with suppress(Mistake):  # it is reported when the query is bound
                yield from (".".join(parts[-2:]) for parts in _read_only(query.sql, dialect).tables)


def with_queries(
    tables: Sequence[AnnotatedTable],
    layers: Mapping[Table, Layers],
    binder: Binder,
    warehouse: Warehouse,
    catalog: Catalog,
) -> list[AnnotatedTable]:
    """The tables, with the checks of their entries' queries added."""
    queries = _QueryBinder(binder, warehouse, catalog, cache(warehouse.outside))
    return [
        each._replace(checks=queries.checks(each.table, each.annotation, each.checks, layers[each.table].entries))
        if each.table in layers
        else each
        for each in tables
    ]


@dataclass
class _QueryBinder:
    binder: Binder
    warehouse: Warehouse
    catalog: Catalog
    outside: Callable[[tuple[str, ...]], Table | None]

    def checks(
        self, table: Table, own: Annotation, bound: Sequence[Check], entries: Sequence[Entry]
    ) -> tuple[Check, ...]:
        """The table's checks with its queries. Queries that share a name all run, each once."""
        queries = [named for entry in entries for named in entry.queries.items()]
        by_key = {(check.column_name, check.severity, check.expression): check for check in bound}
        tests: dict[str, list[str]] = {}  # by a check's id
        replaced = set()
        for test in (test for entry in entries for test in entry.mapped):
            keys = ((_column_name(table, column), level, text) for column, level, text in test.checks)
            found = [by_key.get(key) or self._same_as(table, bound, *key) for key in keys]
            if test.query and not all(check and self._is_exact(check, own) for check in found):
                queries.append((test.name, test.query))
                replaced |= {check.id for check in found if check and not _is_in_catalog(check)}
            else:
                for check in filter(None, found):
                    tests.setdefault(check.id, []).append(test.name)
        kept = (check for check in bound if check.id in tests or check.id not in replaced)
        checks = [check._replace(dbt_tests=tuple(tests.get(check.id, ()))) for check in kept]
        owners = {check.column_name: check.owner for check in bound} | {None: param_text(own, "owner")}
        made = [(query, c) for name, query in dict.fromkeys(queries) for c in self._query_checks(table, name, query)]
        uses = Counter(check.id for _, check in made)
        borrowed = {query for entry in entries if entry.is_borrowed for query in entry.queries.values()}
        for query, check in made:
            # Queries with one name are told apart by their SQL, so that none inherits the history of a removed one.
            name = check_id(check.id, *map(str, query)) if uses[check.id] > 1 else check.id
            owner = owners.get(check.column_name) or owners[None]
            checks.append(check._replace(id=name, owner=owner, is_by_flag=query in borrowed))
        order = {column.name: position for position, column in enumerate(table.columns)}
        return tuple(sorted(checks, key=lambda check: order.get(check.column_name or "", -1)))

    def _same_as(self, table: Table, bound: Sequence[Check], column: str | None, level: str, text: str) -> Check | None:
        """The bound check that means the same as this text. Of two that do, the binder has kept only the first."""
        written = read(f"@{level}=[{text}]")
        alone = self.binder.checks(table, Annotation() if column else written, {column: written} if column else {})

        def meaning(check: Check) -> tuple[object, ...]:
            limits = check.rule and check.rule.limits
            return check.id.partition("-")[0], check.severity, limits, check.tolerance, check.mute_until

        return next((check for check in bound if alone and meaning(check) == meaning(alone[-1])), None)

    def _is_exact(self, check: Check, own: Annotation) -> bool:
        """Whether a check that was made from a dbt test gives that test's verdict on this table."""
        # Our bounds refuse NaN. To dbt it passes a lower bound, where the engine takes it for the largest number.
        may_be_nan = check.column and check.column.kind is Kind.FLOAT and self.warehouse.dialect.nan_is_largest
        is_stricter = may_be_nan and check.name in ("between", "larger_than")
        return check.rule is not None and not is_stricter and own.params.keys().isdisjoint(("where", "window"))

    def _query_checks(self, table: Table, name: str, query: BadRowsQuery) -> Iterator[Check]:
        """One check, or two if the query warns at one threshold and fails at another."""
        column = table.column_names.exact.get(_column_name(table, query.column) or "")
        thresholds: dict[Severity, str] = {} if query.warn else {"assert": query.error_if}
        if query.warn_if.split() not in map(str.split, thresholds.values()):
            thresholds["warn"] = query.warn_if
        own, error = None, None
        try:
            own = self._own_query(f"{table.full_name}: {name}", query)
        except Mistake as mistake:
            error = f"{place_name(table.full_name, column and column.name)}: query {name}: {mistake.reason}"
        for position, (severity, threshold) in enumerate(thresholds.items()):
            is_stated = position > 0 or threshold != ANY_FAILURE
            stated = {"error_if" if severity == "assert" else "warn_if": threshold} if is_stated else {}
            identity = check_id(table.full_name, column.name if column else "", "query", name, *["warn"] * position)
            text, rule = call_text(make_call("query", name, **stated)), own and _rule(query, severity, threshold)
            yield Check(identity, table, column, "query", text, severity, error=error, rule=rule, query=own)
            if error:
                return

    def _own_query(self, name: str, query: BadRowsQuery) -> OwnQuery:
        dialect = self.warehouse.dialect.name
        found = _read_only(query.sql, dialect)
        rows = measured = Table("", name, (), type="view", query=found.text)
        if not _counts_rows(query):
            found = _read_only(_with_thresholds(found.text, query), dialect)
            measured = Table("", name, (), type="view", query=found.text)
        return OwnQuery(rows, measured, tuple(self._tables_read(found)))

    def _tables_read(self, query: ReadOnlyQuery) -> Iterator[Parent]:
        """Each table that the query may read, with the columns that it may read there."""
        for parts in query.tables:
            *_, schema, name = ("", *map(str.casefold, parts))
            tables = [each for each in self._tables_by_name.get(name, ()) if schema in ("", each.schema.casefold())]
            is_elsewhere = len(parts) > 2 and parts[0].casefold() != self.catalog.database.casefold()
            if self.warehouse.has_policies and schema not in ("", *SYSTEM_SCHEMAS) and (is_elsewhere or not tables):
                found = self.outside(parts if is_elsewhere else parts[-2:])
                tables = [found or Table(parts[-2], parts[-1], (), hidden=UNLISTED)]
            yield from (Parent(table, query.columns_read(table)) for table in tables)

    @cached_property
    def _tables_by_name(self) -> dict[str, list[Table]]:
        return group_by(self.catalog.tables, lambda table: table.name.casefold())


def _column_name(table: Table, typed: str | None) -> str | None:
    try:
        return typed and table.column(typed).name
    except Mistake:
        return typed


def _is_in_catalog(check: Check) -> bool:
    return any(call_text(call) == check.expression for call in read((check.column or check.table).description).checks)


def _counts_rows(query: BadRowsQuery) -> bool:
    """Whether any row is a failure, and none is a pass."""
    return (query.fail_calc, query.error_if, query.warn_if) == (COUNT_OF_ROWS, ANY_FAILURE, ANY_FAILURE)


def _with_thresholds(rows: str, query: BadRowsQuery) -> str:
    """A query of the number of failures, and of whether it meets each threshold. All three are the engine's SQL."""
    levels = (("assert", query.error_if), ("warn", query.warn_if))
    tests = ((name, f"({query.fail_calc}\n{threshold}\n)") for name, threshold in levels)
    met = (f"CASE WHEN {test} THEN 1 WHEN NOT {test} THEN 0 END AS qa_{name}" for name, test in tests)
    # A fail_calc may use dbt's name for the rows.
    return f"SELECT {query.fail_calc}\nAS qa_failures, {', '.join(met)} FROM ({rows}) dbt_internal_test"


def _aggregate(tree: Tree) -> Aggregate:
    """A measure with no stated meaning, so that no stored value can ever stand in for running the query."""
    return Aggregate(Sql(tree.sql()), tree)


def _rule(query: BadRowsQuery, severity: Severity, threshold: str) -> Rule:
    words = query.description or "Its query finds no bad row"
    if _counts_rows(query):
        return Rule(words, (_aggregate(sql.count()),), _judge_rows)

    def judge(rows: int, failures: Any, is_met: int | None) -> Verdict:
        if rows != 1:
            raise Mistake(f"{query.fail_calc} gave {counted(rows, 'row')}, where one number is needed.")
        if failures is None or is_met is None:
            raise Mistake(f"{query.fail_calc}{'' if failures is None else ' ' + threshold} is NULL.")
        if not isfinite(number := as_number(failures, query.fail_calc)):
            raise Mistake(f"{query.fail_calc} is {float(number)}.")
        value = int(number) if number == int(number) and abs(int(number)) < 2**63 else float(number)
        verb = "fails" if severity == "assert" else "warns"
        message = f"{query.fail_calc} of its query is {value:,}, and it {verb} if that is {threshold}"
        return Verdict(not is_met, message, failed=value if isinstance(value, int) else None, value=value)

    figures = (exp.Max(this=sql.own_column(name)) for name in ("qa_failures", f"qa_{severity}"))
    return Rule(words, tuple(map(_aggregate, (sql.count(), *figures))), judge)


def _judge_rows(rows: int) -> Verdict:
    return Verdict(not rows, f"its query finds {counted(rows, 'bad row') if rows else 'no bad row'}", failed=rows)
