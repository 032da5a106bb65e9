"""How Trino's SQL differs."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.integrations.decimals import LimitedDecimals
from meta_qa.integrations.trino.types import TYPES
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field

FINE_ZERO = "DECIMAL '0.0000000000000000'"


class TrinoDialect(LimitedDecimals):
    name = "trino"
    types = TYPES
    double_type = "DOUBLE"
    time_type = "TIME(6)"  # with no precision, a time is rounded to milliseconds
    timestamp_type = "TIMESTAMP(6)"
    zoned_type = "TIMESTAMP(6) WITH TIME ZONE"
    max_measures = 200  # a select list is compiled to Java, which limits the size of a method
    columnar = False  # starting a second query costs more than it saves
    union_batch = 10
    pools_rows = True
    max_hash_tables = 20  # each adds a stage, and a query may have 150
    has_ancient_times = True
    nan_is_largest = False

    def write(self, tree: Tree, *, pretty: bool = False) -> Sql:
        # The average of decimals is rounded to their own scale, so they are given a finer one.
        for call in list(tree.find_all(exp.Anonymous)):
            if call.name == "AVG" and not call.meta.get(FINE_ZERO):
                call.set("expressions", [sql.phrase(*call.expressions, "+", FINE_ZERO)])
                call.meta[FINE_ZERO] = True
        return super().write(tree, pretty=pretty)

    def unnest(self, array: Tree, alias: str) -> Tree:
        # UNNEST spreads a record over several columns, so each element is put in a record of its own.
        wrapped = sql.call("TRANSFORM", array, sql.phrase("qa_e -> ROW(qa_e)"))
        return super().unnest(wrapped, alias)

    def any_element(self, array: Tree, alias: str, condition: Tree) -> Tree:
        return sql.call("ANY_MATCH", array, sql.phrase(alias, "->", condition))

    def text(self, field: Field) -> Tree:
        if field.data_type.name == "varchar":
            return field.sql
        if field.data_type.is_json:
            return sql.call("JSON_FORMAT", field.sql)
        text = super().text(field)
        return sql.call("RTRIM", text, sql.text(" ")) if field.data_type.padded else text

    def shown(self, field: Field) -> Tree:
        if field.is_array or field.data_type.members:  # which cannot be cast to text
            return field.sql
        if field.kind is Kind.BYTES:
            return sql.call("TO_HEX", field.sql)
        return self.text(field) if field.data_type.is_json else super().shown(field)

    def number(self, value: Decimal, against: Field) -> Tree:
        plain = super().number(value, against)
        if against.kind is Kind.FLOAT or value.is_infinite() or (abs(value) < 2**63 and "." not in f"{value:f}"):
            return plain
        return sql.phrase("DECIMAL", sql.text(f"{value:f}"))

    def time(self, moment: datetime, against: Field) -> Tree:
        if (against.data_type.precision or 0) > 6 and moment.time() == time.max:  # the end of a day, in picoseconds
            zone = " UTC" * (against.kind is Kind.TIMESTAMPTZ)
            return sql.phrase("TIMESTAMP", sql.text(f"{moment.date()} 23:59:59.999999999999{zone}"))
        return super().time(moment, against)

    def interval(self, seconds: Decimal) -> Tree:
        if seconds * 1000 % 1:
            raise Mistake("Trino has no interval that is finer than a millisecond.")
        return sql.phrase("INTERVAL", sql.text(f"{seconds:.3f}"), "SECOND")

    def utc(self, field: Field, value: Tree) -> Tree:
        if field.kind is not Kind.TIMESTAMPTZ:
            return value
        digits = max(field.data_type.precision or 0, 6)
        return sql.cast(sql.call("AT_TIMEZONE", value, sql.text("UTC")), f"TIMESTAMP({digits})")

    def day_number(self, day: Part) -> Tree:
        return sql.call("DATE_DIFF", sql.text("day"), sql.cast(sql.text("1970-01-01"), "DATE"), day)

    def matches(self, field: Field, pattern: str) -> Tree:
        from meta_qa.sql.regex import whole_match
        from meta_qa.sql.regex.flavours import JAVA

        return sql.call("REGEXP_LIKE", self.text(field), sql.text(whole_match(pattern, JAVA)))

    def key_hash(self, fields: Sequence[Field]) -> Tree | None:
        if len(fields) > 1 or fields[0].kind is not Kind.TEXT or fields[0].is_array:
            return None
        return sql.call("FROM_BIG_ENDIAN_64", sql.call("XXHASH64", sql.call("TO_UTF8", self.key(fields[0]))))
