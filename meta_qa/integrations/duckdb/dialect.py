"""How DuckDB's SQL differs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time
from decimal import Context, Decimal
from typing import Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.datatypes import DataType
from meta_qa.dialect import Dialect
from meta_qa.integrations.duckdb.types import TYPES
from meta_qa.metadata import TEXTS, TIMES, Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field

NANOSECOND_SPAN = datetime(1677, 9, 22, tzinfo=UTC), datetime(2262, 4, 11, 23, 47, 16, 854775, UTC)
MOST_DIGITS = 38  # in a decimal, to which both sides of a comparison are cast
WIDEST_INTEGERS = {"hugeint": (-(2**127), 2**127 - 1), "uhugeint": (0, 2**128 - 1)}


class DuckDBDialect(Dialect):
    name = "duckdb"
    types = TYPES
    has_ancient_times = has_infinite_times = selects_keys = has_anti_join = True
    max_hash_tables = 30  # of about 1 MB each
    batch = 10
    batches_any_type = False

    def combine(self, selects: Sequence[exp.Select], *, pretty: bool = False) -> str:
        """Each select gives a numbered list. On small tables a union of ten is a third faster than ten queries."""
        if len(selects) == 1:
            return self.write(selects[0], pretty=pretty)
        for position, select in enumerate(selects):
            select.set("expressions", [sql.integer(position), sql.call("list_value", *select.expressions)])
        return "\nUNION ALL\n".join(self.write(select, pretty=pretty) for select in selects)

    def split_answer(self, rows: Sequence[tuple[Any, ...]], selects: int) -> Iterable[Any]:
        return rows[0] if selects == 1 else [value for _, values in sorted(rows) for value in values]

    def text(self, field: Field) -> Tree:
        # The catalog does not show a column's collation, so each one is overruled.
        value = field.sql if field.data_type.name == "varchar" else super().text(field)
        return sql.parenthesised(exp.Collate(this=value, expression=sql.quoted("binary")))

    def pair(self, left: Field, right: Field) -> tuple[Tree, Tree]:
        if {left.data_type.name, right.data_type.name} == WIDEST_INTEGERS.keys():  # they would meet as floats
            return sql.cast(sql.cast(left.sql, "VARCHAR"), "BIGNUM"), sql.cast(sql.cast(right.sql, "VARCHAR"), "BIGNUM")
        return super().pair(left, right)

    def whole_type(self, field: Field) -> tuple[str, int]:
        return "UHUGEINT" if field.data_type.name == "uhugeint" else "HUGEINT", 128

    def time(self, moment: datetime, against: Field) -> Tree:
        if against.data_type.name == "timestamp_ns":  # the constant is cast to it, and must fit
            moment = min(max(moment, NANOSECOND_SPAN[0]), NANOSECOND_SPAN[1])
            if moment.time() == time.max:  # the end of a day
                return sql.cast(sql.text(f"{moment.date()} 23:59:59.999999999"), "TIMESTAMP_NS")
        return super().time(moment, against)

    def fitted(self, value: Decimal, against: Field, rounding: str) -> Decimal:
        if against.kind is Kind.FLOAT or against.data_type.name == "bignum":
            return value
        scale, least, greatest = _span(against.data_type)
        whole, _, fraction = f"{value:f}".lstrip("-").partition(".")
        if max(len(whole), len(str(int(greatest)))) + max(len(fraction), scale) <= MOST_DIGITS:
            return value
        if not least <= value <= greatest:
            return Decimal("Infinity").copy_sign(value)
        return value.quantize(Decimal(f"1e-{scale}"), rounding, Context(MOST_DIGITS + 1))

    def number(self, value: Decimal, against: Field) -> Tree:
        if against.kind is Kind.DECIMAL and sum(map(str.isdigit, f"{value:f}")) > MOST_DIGITS:
            return sql.cast(sql.text(f"{value:f}"), against.type.partition("[")[0])  # bare, it would be a float
        return super().number(value, against)

    def has_element(self, array: Field, element: Field, constant: Tree) -> Tree:
        # A subquery on the elements would be run as a join.
        is_other_text = element.kind in TEXTS and element.data_type.name != "varchar"
        if element.path == array.path and not is_other_text:
            return sql.call("list_contains", array.sql, constant)
        value = sql.cast(element.sql, "VARCHAR") if is_other_text else element.sql
        each = sql.phrase("[", value, "FOR", f"{element.alias}{len(element.arrays)}", "IN", array.sql, "]")
        return sql.call("list_contains", each, constant)

    def matches(self, field: Field, pattern: str) -> Tree:
        return sql.call("regexp_full_match", self.text(field), sql.text(pattern))

    def count_if(self, condition: Part | None, scope: Sql | None) -> Tree:
        if condition is None:
            return super().count_if(condition, scope)
        # This takes half the time of a count of a CASE, but gives NULL where it meets no value.
        return sql.call("COALESCE", sql.call("count_if", sql.only_if(scope, condition)), sql.integer(0))

    def count_nulls(self, value: Tree, scope: Sql | None) -> Tree:
        # On a small table, to parse and bind the scope a second time takes longer than to count.
        return self.count_if(sql.is_null(value), scope) if scope else super().count_nulls(value, scope)

    def key_hash(self, fields: Sequence[Field]) -> Tree | None:
        is_plain = all(field.kind in TEXTS | TIMES | {Kind.INTEGER} and not field.is_array for field in fields)
        return sql.call("hash", *map(self.key, fields)) if is_plain else None

    def same_key(self, field: Field, other: Field, key: Tree, other_key: Tree) -> Tree | None:
        return exp.NullSafeEQ(this=key, expression=other_key)

    def distinct_in_range(self, field: Field, low: int, high: int) -> Tree | None:
        if field.kind is not Kind.INTEGER or field.data_type.size not in (32, 64):
            return None
        bounds = (sql.cast(sql.text(str(bound)), field.data_type.name.upper()) for bound in (low, high))
        return sql.call("bit_count", sql.call("bitstring_agg", field.sql, *bounds))


def _span(exact: DataType) -> tuple[int, Decimal, Decimal]:
    """The scale of an exact type, and two numbers between which its values lie."""
    if exact.name == "decimal" and exact.precision:
        greatest = Decimal(f"{'9' * exact.precision}e-{exact.scale}")
        return exact.scale or 0, greatest.copy_negate(), greatest
    least, most = WIDEST_INTEGERS.get(exact.name, (-(2**64), 2**64))
    return 0, Decimal(least), Decimal(most)
