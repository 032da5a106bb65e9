"""How GoogleSQL differs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.integrations.bigquery.tables import BY_PERIOD, SUFFIX, buffered_since
from meta_qa.integrations.bigquery.types import TYPES
from meta_qa.metadata import TIMES, Kind, Table
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import ROW, Arrays, Field
from meta_qa.text.wording import number

if TYPE_CHECKING:
    from meta_qa.integrations.bigquery.families import Families

EXACT_TYPES = (("NUMERIC", 29, 9), ("BIGNUMERIC", 38, 38))  # with their digits before and after the point
PERIODS = ("YEAR", "MONTH", "DAY", "HOUR")
TEXT_KEYS = TIMES | {Kind.DECIMAL, Kind.BOOLEAN, Kind.TIME}  # kinds whose values are equal if their texts are


class BigQueryDialect(Dialect):
    name = "bigquery"
    types = TYPES
    text_type = "STRING"
    double_type = "FLOAT64"
    integer_type = "INT64"
    timestamp_type = "DATETIME"
    zoned_type = "TIMESTAMP"
    bills_bytes = bills_column_once = has_dry_run = nests_rows = True
    has_null_elements = False
    nan_is_largest = False  # NaN fails every comparison by itself

    def __init__(self, families: Families | None = None) -> None:
        self.families = families  # with none, as when there is no connection, a family is read by its wildcard

    def write(self, tree: Tree, *, pretty: bool = False) -> Sql:
        write = partial(super().write, pretty=pretty)
        return self.families.write(tree, write) if self.families and self.families.known else write(tree)

    def combine(self, selects: Sequence[exp.Select], *, pretty: bool = False) -> str:
        """One statement, which bills a column once however many of its selects read it."""
        if len(selects) == 1:
            return self.write(selects[0], pretty=pretty)
        numbers = count(1)
        for select in selects:
            select.set("expressions", [sql.named(value, f"qa_{next(numbers)}") for value in select.expressions])
        first, *others = (exp.Subquery(this=select) for select in selects)
        combined = sql.select([exp.Star()], first)
        combined.set("joins", [exp.Join(this=other, kind="CROSS") for other in others])
        return self.write(combined, pretty=pretty)

    def nested(self, select: exp.Select) -> exp.Select:
        select.set("expressions", [sql.named(value, f"qa_v{n}") for n, value in enumerate(select.expressions)])
        select.set("kind", "STRUCT")
        return exp.Select(expressions=[sql.call("ARRAY", select)])

    def nested_rows(self, value: Any) -> list[tuple[Any, ...]]:
        return [tuple(record.values()) for record in value]

    # Tables

    def select(self, values: Iterable[Part], table: Table, arrays: Arrays = (), alias: str = ROW) -> exp.Select:
        select = super().select(values, table, arrays, alias)
        if not table.shards:
            return select
        if self.families:
            self.families.mark(select, table)
        # events_* also matches events_intraday_20270101.
        suffix = Field(SUFFIX.path, SUFFIX.type, SUFFIX.kind, alias=alias)
        span = exp.Between(this=suffix.sql, low=sql.text(table.shards[0]), high=sql.text(table.shards[-1]))
        return sql.filtered(select, [span, sql.equal(sql.call("LENGTH", suffix.sql), sql.integer(8))])

    def unnest(self, array: Tree, alias: str) -> Tree:
        return sql.named(sql.call("UNNEST", array), alias)

    # Values

    def value(self, field: Field) -> Tree:
        since = buffered_since(field.data_type)
        return sql.call("IFNULL", field.sql, self.time(since, field)) if since else super().value(field)

    def present(self, field: Field) -> Tree:
        # A NULL array is stored as an empty one.
        return sql.call("NULLIF", self.length(field), sql.integer(0)) if field.is_array else field.sql

    def text(self, field: Field) -> Tree:
        # Bytes carry no collation.
        return sql.cast(sql.cast(field.sql, "BYTES"), "STRING") if field.data_type.collation else field.sql

    def key(self, field: Field) -> Tree:
        """The value as an expression. On a bare column, the optimiser trusts a declared key and may drop the test."""
        if field.kind is Kind.INTEGER:
            return sql.parenthesised(exp.BitwiseNot(this=field.sql))
        if field.kind is Kind.TEXT:
            return sql.call("CONCAT", self.text(field), sql.text("."))
        if field.kind is Kind.BYTES:
            return sql.call("REVERSE", field.sql)
        if field.kind is Kind.FLOAT:  # PARTITION BY takes no float. Adding 0 makes one value of 0 and -0.
            return sql.cast(exp.Add(this=field.sql, expression=sql.integer(0)), "STRING")
        return sql.cast(field.sql, "STRING") if field.kind in TEXT_KEYS else field.sql

    def pair(self, left: Field, right: Field) -> tuple[Tree, Tree]:
        if left.kind in TIMES and (left.kind is not right.kind or SUFFIX.type in (left.type, right.type)):
            return _datetime(left, left.sql), _datetime(right, right.sql)
        return super().pair(left, right)

    def joined(self, child: Field, parent: Field) -> Tree:
        if child.kind is parent.kind and child.kind is not Kind.FLOAT and SUFFIX.type not in (child.type, parent.type):
            return sql.equal(self.key(parent), self.key(child))
        return super().joined(child, parent)

    def shown(self, field: Field) -> Tree:
        if field.is_array or field.kind in (Kind.STRUCT, Kind.OPAQUE):
            return sql.only_if(sql.is_set(field.sql), sql.call("TO_JSON_STRING", field.sql))
        return sql.call("TO_BASE64", field.sql) if field.kind is Kind.BYTES else super().shown(field)

    # Numbers

    def number(self, value: Decimal, against: Field) -> Tree:
        if against.kind is Kind.FLOAT:
            return super().number(value, against)
        digits = number(value)
        whole, _, fraction = digits.lstrip("-").partition(".")
        if not fraction and abs(value) < 2**63:
            return exp.Literal(this=digits, is_string=False)
        # Written bare, it would be a float.
        for name, before, after in EXACT_TYPES:
            if len(whole) <= before and len(fraction) <= after:
                return sql.cast(sql.text(digits), name)
        raise Mistake("BigQuery compares exactly only up to 38 digits on each side of the point.")

    # Times

    def time(self, moment: datetime, against: Field) -> Tree:
        if against.type == SUFFIX.type:
            return sql.text(moment.date().isoformat().replace("-", ""))
        if against.type.startswith(BY_PERIOD):  # a partition stands for its whole period, as a date does
            kept = PERIODS.index(against.type.removeprefix(BY_PERIOD)) + 1
            year, month, day, hour = (*moment.timetuple()[:kept], *(1, 1, 1, 0)[kept:])
            moment = datetime(year, month, day, hour, tzinfo=moment.tzinfo)
        return super().time(moment, against)

    def interval(self, seconds: Decimal) -> Tree:
        return sql.cast(sql.text(f"PT{seconds:f}S"), "INTERVAL")

    def fills_null_times(self, field: Field) -> bool:
        return buffered_since(field.data_type) is not None

    def utc(self, field: Field, value: Tree) -> Tree:
        moment = _datetime(field, value)
        if field.type.startswith(BY_PERIOD):
            period = exp.Var(this=f"INTERVAL 1 {field.type.removeprefix(BY_PERIOD)}")
            following = sql.call("DATETIME_ADD", moment, period)
            moment = sql.call("DATETIME_SUB", following, exp.Var(this="INTERVAL 1 MICROSECOND"))
        if since := buffered_since(field.data_type):
            return sql.call("IFNULL", moment, sql.cast(sql.text(f"{since:%Y-%m-%d %H:%M:%S}"), "DATETIME"))
        return moment

    def day(self, field: Field, value: Tree) -> Tree:
        # A partition of a month or a year counts on its first day, whereas `utc` gives its end.
        return sql.cast(_datetime(field, value), "DATE")

    def day_number(self, day: Part) -> Tree:
        return sql.call("UNIX_DATE", day)

    # Text and arrays

    def length(self, field: Field) -> Tree:
        return sql.call("ARRAY_LENGTH", field.sql) if field.is_array else sql.call("CHAR_LENGTH", self.text(field))

    def matches(self, field: Field, pattern: str) -> Tree:
        from meta_qa.sql.regex import whole_match

        return sql.call("REGEXP_CONTAINS", self.text(field), sql.text(whole_match(pattern)))


def _datetime(field: Field, value: Tree) -> Tree:
    if field.type == SUFFIX.type:
        return sql.call("PARSE_DATETIME", sql.text("%Y%m%d"), value)
    if field.kind is Kind.TIMESTAMPTZ:
        return sql.call("DATETIME", value, sql.text("UTC"))
    return sql.cast(value, "DATETIME") if field.kind is Kind.DATE else value
