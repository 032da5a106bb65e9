"""Runs the checks of `cases.yaml` on constant rows, whose answers are known. No stored row is read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from importlib.resources import files
from math import isnan
from typing import Any, NamedTuple

import yaml
from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.checks import Check
from meta_qa.binding.survey import AnnotatedTable, BindingOptions, Survey, take_survey
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake, QueryError, TableError
from meta_qa.execution.measuring import measure
from meta_qa.metadata import TIMES, Annotation, Catalog, Column, Kind, Table
from meta_qa.results import Result
from meta_qa.sql import Tree
from meta_qa.sql.fields import field_of
from meta_qa.text.times import instant
from meta_qa.warehouse import Answer, Warehouse

SCHEMA, EARLIEST = "qa", "1971-01-01"  # the cases' own `sanity_start`
# For each type that the cases name: its kind, its name in standard SQL, and one of its values.
TYPES: dict[str, tuple[Kind, str, Any]] = {
    "int": (Kind.INTEGER, "BIGINT", 0),
    "decimal": (Kind.DECIMAL, "DECIMAL(20, 4)", 0),
    "float": (Kind.FLOAT, "DOUBLE", 0),
    "text": (Kind.TEXT, "TEXT", "a"),
    "bool": (Kind.BOOLEAN, "BOOLEAN", True),
    "date": (Kind.DATE, "DATE", "2000-01-01"),
    "timestamp": (Kind.TIMESTAMP, "TIMESTAMP", "2000-01-01"),
    "timestamptz": (Kind.TIMESTAMPTZ, "TIMESTAMPTZ", "2000-01-01"),
}


class Trial(NamedTuple):
    """One check of a case, with the answer that it must give: a status, and perhaps the rows judged and failed."""

    case: str
    check: Check
    expected: Sequence[Any]
    may_be_refused: bool  # an error is a fair answer too

    def discrepancy(self, found: Result) -> str:
        """How a result differs from the known answer, if it does."""
        answer = [found.status, found.rows, found.failed][: len(self.expected)]
        if answer == list(self.expected):
            return ""
        return f"the answer was {_words(answer)}, and should be {_words(self.expected)}."


class ConstantRows(Warehouse):
    """A warehouse that is asked only about constant rows, which cost nothing and which no policy hides."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse, self.name = warehouse, warehouse.name
        self.dialect, self.jobs = warehouse.dialect, warehouse.jobs

    def catalog(self) -> Catalog:
        return Catalog(())

    def fetch(self, query: str) -> Answer:
        return self.warehouse.fetch(query)

    def cost(self, query: str) -> int:
        return 0

    def cancel(self) -> None:
        self.warehouse.cancel()


class Trials:
    """Makes trials for one warehouse, and runs them."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.book = yaml.safe_load(files(__package__).joinpath("cases.yaml").read_text(encoding="utf-8"))
        self.terms = BindingOptions(instant(self.book["now"]), instant(EARLIEST))
        self.warehouse = warehouse
        self.constants, self.types = ConstantRows(warehouse), _types(warehouse)

    def of_cases(self) -> tuple[list[Trial], dict[str, str]]:
        """The trials of all the cases, and for each case whose rows the engine cannot hold, why."""
        trials: list[Trial] = []
        declined, has_nan = {}, _has_nan(self.constants)
        for case in (*self.book["cases"], *self.book["extremes"]):
            if has_nan or not any(_is_nan(value) for value in _values(case)):
                try:
                    tables = [self.table(name, shape) for name, shape in case["tables"].items()]
                    trials += self._bound(case, tables)
                except Mistake as mistake:
                    declined[case["name"]] = mistake.reason
        return trials, declined

    def of_arrays(self) -> list[Trial]:
        """Trials on an array of text. The engine must have that type."""
        case, dialect = self.book["arrays"], self.constants.dialect
        array = sql.named(_constant(["a"], "array", self.types, dialect), "qa_array")
        [self.types["array"]] = self.warehouse.describe(dialect.write(exp.Select(expressions=[array])))
        return self._bound(case, [self.table(name, shape) for name, shape in case["tables"].items()])

    def of_text_column(self, table: Table, column: Column) -> list[Trial]:
        """Trials on text that takes this column's collation, from a union with none of the column's rows."""
        case, dialect = self.book["collation"], self.constants.dialect
        [(name, shape)] = case["tables"].items()
        own = [exp.Alias(this=field_of(table, column).sql, alias=sql.quoted(each)) for each, *_ in shape["columns"]]
        selects = [sql.filtered(dialect.select(own, table), [_never()])]
        selects += (exp.Select(expressions=[*map(sql.text, row)]) for row in shape["rows"])
        query = " UNION ALL ".join(map(dialect.write, selects))
        return self._bound(case, [replace(self.table(name, shape), query=query)])

    def run(self, trials: Sequence[Trial]) -> list[Result]:
        """The result of each trial. Those of one table share their queries."""
        described = [AnnotatedTable(each.check.table, Annotation(), {}, (each.check,)) for each in trials]
        found = measure(self.constants, Survey(self.constants.name, self.terms.now, Catalog(()), described, []))
        if found.interrupted:
            raise KeyboardInterrupt
        return found.results

    def table(self, name: str, shape: Mapping[str, Any]) -> Table:
        """A table of a case, whose rows are a union of constants."""
        types, dialect, rows = self.types, self.constants.dialect, shape["rows"]

        def select(row: Sequence[Any]) -> exp.Select:
            cells = zip(row, shape["columns"], strict=True)
            values = ((_constant(value, kind, types, dialect), column) for value, (column, kind, _) in cells)
            return exp.Select(expressions=[exp.Alias(this=value, alias=sql.quoted(column)) for value, column in values])

        selects = [*map(select, rows)]
        if not rows:
            selects = [sql.filtered(sql.select_from([exp.Star()], select([None] * len(shape["columns"]))), [_never()])]
        query = " UNION ALL ".join(map(dialect.write, selects))
        columns = (types[kind]._replace(path=(column,), description=text) for column, kind, text in shape["columns"])
        return Table(SCHEMA, name, tuple(columns), shape.get("description", ""), rows=len(rows), query=query)

    def _bound(self, case: Mapping[str, Any], tables: list[Table]) -> list[Trial]:
        tables.sort(key=lambda table: table.name)
        checks = take_survey(self.constants, Catalog(tuple(tables)), tables, self.terms).checks
        pairs, is_extreme = zip(checks, case["expect"], strict=True), case in self.book["extremes"]
        return [Trial(case["name"], check, row[3:], is_extreme) for check, row in pairs if row[3] != "error"]


def _words(answer: Sequence[Any]) -> str:
    status, *counts = answer
    if len(counts) == 2:
        return f"{status} ({counts[1]} of {counts[0]} rows failing)"
    return f"{status} ({counts[0]} rows)" if counts else str(status)


def _types(warehouse: Warehouse) -> dict[str, Column]:
    """A column of each type. Where the engine can describe a query, it is spelt as the catalog would spell it."""
    dialect = warehouse.dialect
    types = {
        name: Column((name,), exp.DataType.build(standard).sql(dialect.name), kind)
        for name, (kind, standard, _) in TYPES.items()
    }
    with suppress(QueryError, Mistake):
        plain, zoned = (_constant(EARLIEST, name, types, dialect) for name in ("timestamp", "timestamptz"))
        if plain == zoned:  # the engine has one type for both
            types["timestamptz"] = types["timestamp"]
        row = [sql.named(_constant(None, name, types, dialect), f"qa_{name}") for name in types]
        query = dialect.write(sql.select_from([exp.Star()], exp.Select(expressions=row)))
        described = zip(types.items(), warehouse.describe(query), strict=True)
        types |= {name: column for (name, meant), column in described if column.kind is meant.kind}
    return types


def _has_nan(warehouse: Warehouse) -> bool:
    dialect = warehouse.dialect
    select = exp.Select(expressions=[sql.cast(sql.text("NaN"), dialect.double_type)])
    try:
        return _is_nan(warehouse.fetch(dialect.write(select)).rows[0][0])
    except TableError:
        raise
    except QueryError:
        return False


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and isnan(value)


def _values(case: Mapping[str, Any]) -> Iterator[Any]:
    return (value for shape in case["tables"].values() for row in shape["rows"] for value in row)


def _constant(value: Any, type_name: str, types: Mapping[str, Column], dialect: Dialect) -> Tree:
    if type_name == "array":
        return exp.Array(expressions=[_constant(each, "text", types, dialect) for each in value])
    kind, standard, example = TYPES[type_name]
    if value is None:  # a bare NULL would have no type
        return sql.only_if(_never(), _constant(example, type_name, types, dialect))
    field = field_of(Table(SCHEMA, "", ()), types[type_name])
    if kind in TIMES:
        return dialect.time(instant(value), field)
    if kind is Kind.BOOLEAN:
        return dialect.boolean(value)
    if kind is Kind.FLOAT:
        return dialect.number(Decimal(str(value)), field)
    if kind is Kind.DECIMAL:
        return exp.Cast(this=sql.text(str(value)), to=exp.DataType.build(standard))
    if kind is Kind.INTEGER:
        return sql.cast(sql.integer(value), dialect.integer_type)
    return sql.cast(sql.text(value), dialect.text_type)


def _never() -> Tree:
    return exp.EQ(this=sql.integer(0), expression=sql.integer(1))
