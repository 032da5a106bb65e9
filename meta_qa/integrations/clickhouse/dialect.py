"""How ClickHouse's SQL differs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime, time
from decimal import Decimal

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.integrations.clickhouse.syntax import SPELLINGS
from meta_qa.integrations.clickhouse.types import TYPES
from meta_qa.metadata import NUMBERS, TIMES, Kind, Table
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import ROW, Arrays, Field

MOST_DIGITS = 76  # in a decimal
WIDE_ZERO = "toDecimal256(0, 16)"
# The settings under which our SQL has its standard meaning.
STANDARD_SQL = {
    "session_timezone": "UTC",
    "aggregate_functions_null_for_empty": "1",
    "cast_keep_nullable": "1",
    "join_use_nulls": "1",
    "prefer_column_name_to_alias": "1",
}


class ClickHouseDialect(Dialect):
    name = "clickhouse"
    types = TYPES
    text_type = "String"
    double_type = "Float64"
    integer_type = "Int64"
    time_type = "Time64(6)"
    timestamp_type = "DateTime64(6, 'UTC')"
    zoned_type = None
    max_measures = 200
    nan_is_largest = False

    def write(self, tree: Tree, *, pretty: bool = False) -> Sql:
        for node in list(tree.find_all(exp.Anonymous, exp.Window, exp.In)):
            if not node.meta.get(self.name):
                node.meta[self.name] = True
                _adapt(node)
        return super().write(tree, pretty=pretty)

    def pasteable(self, query: str) -> str:
        return f"{query} SETTINGS " + ", ".join(f"{name} = '{value}'" for name, value in STANDARD_SQL.items())

    def select(self, values: Iterable[Part], table: Table, arrays: Arrays = (), alias: str = ROW) -> exp.Select:
        select = super().select(values, table, arrays, alias)
        for join in select.args.get("joins") or ():
            join.set("kind", "ARRAY")
        return select

    def unnest(self, array: Tree, alias: str) -> Tree:
        return sql.named(array, alias)

    def any_element(self, array: Tree, alias: str, condition: Tree) -> Tree:
        return sql.call("arrayExists", sql.phrase(alias, "->", condition), array)

    def present(self, field: Field) -> Tree:
        """A field of a Nested column is stored as an array, which is never NULL, so its elements are what count."""
        if field.is_array and len(field.path) == 1 and "." in field.name:
            return sql.call("NULLIF", sql.call("has", field.sql, exp.Null()), sql.integer(1))
        return field.sql

    def text(self, field: Field) -> Tree:
        return field.sql if field.kind is Kind.TEXT and not field.is_array else super().text(field)

    def key(self, field: Field) -> Tree:
        """Floats are grouped by their bits, of which zero and NaN have more than one pattern."""
        if field.kind is not Kind.FLOAT or field.is_array:
            return field.sql
        return sql.choice((sql.call("isNaN", field.sql), Sql("nan")), otherwise=sql.operation(exp.Add, field.sql, 0))

    def pair(self, left: Field, right: Field) -> tuple[Tree, Tree]:
        """Both get one type, because IN would cut one side down to the other's."""
        kinds, own, other = {left.kind, right.kind}, left.data_type, right.data_type
        if own.full_name == other.full_name:
            return super().pair(left, right)
        if kinds <= TIMES:
            common = f"DateTime64({max(own.precision or 0, other.precision or 0)}, 'UTC')"
        elif kinds <= NUMBERS and Kind.FLOAT not in kinds:
            scale = max(own.scale or 0, other.scale or 0)
            common = f"Decimal({MOST_DIGITS}, {scale})" if Kind.DECIMAL in kinds else "Int256"
        else:
            return super().pair(left, right)
        return sql.cast(left.sql, common), sql.cast(right.sql, common)

    def wide_integer(self, field: Field) -> Tree:
        """Casts and differences of integers wrap round with no error, so the type has bits to spare."""
        bits = field.data_type.size if field.kind is Kind.INTEGER else None
        if bits and bits <= 64:
            return sql.cast(field.sql, "Int128" if bits == 64 else "Int64")
        return sql.cast(sql.call("accurateCast", field.sql, sql.text("Nullable(Int128)")), "Int256")

    def narrowed(self, number: Tree) -> Tree:
        return sql.call("accurateCast", number, sql.text("Nullable(Int64)"))

    def whole_type(self, field: Field) -> tuple[str, int]:
        return "Int256", 255

    def lookup(self, child: Field, parent: Field) -> tuple[Tree, Tree]:
        value, key = map(self.write, self.pair(child, parent))
        if Kind.FLOAT not in (child.kind, parent.kind):
            return sql.tree(value), sql.tree(key)
        is_number = sql.negated(sql.call("isNaN", key))
        return sql.operation(exp.Add, value, 0), sql.only_if(is_number, sql.operation(exp.Add, key, 0))

    def shown(self, field: Field) -> Tree:
        if field.kind in TIMES and not field.is_array:
            return sql.cast(self.utc(field, field.sql), self.text_type)
        return super().shown(field)

    def number(self, value: Decimal, against: Field) -> Tree:
        """A bare number is a float if it has a fraction, or is past 64 bits."""
        whole, _, fraction = f"{value:f}".lstrip("-").partition(".")
        if against.kind is Kind.FLOAT or (against.kind is Kind.INTEGER and abs(value) < 2**63 and not fraction):
            return super().number(value, against)
        own = against.data_type
        own_whole = (own.precision or len(str(2 ** (own.size or 64)))) - (own.scale or 0)
        scale = max(len(fraction), own.scale or 0)
        if len(whole) + scale > MOST_DIGITS:
            raise Mistake(f"ClickHouse has no exact number of more than {MOST_DIGITS} digits.")
        digits = 38 if max(len(whole), own_whole) + scale <= 38 else MOST_DIGITS
        return sql.cast(sql.text(f"{value:f}"), f"Decimal({digits}, {scale})")

    def time(self, moment: datetime, against: Field) -> Tree:
        if against.kind is Kind.DATE:
            return sql.cast(sql.text(moment.date().isoformat()), "Date32")  # a Date stops at 1970
        if (against.data_type.precision or 0) > 6 and moment.time() == time.max and 1678 < moment.year < 2262:
            return sql.cast(sql.text(f"{moment.date()} 23:59:59.999999999"), "DateTime64(9, 'UTC')")
        return super().time(moment, against)

    def utc(self, field: Field, value: Tree) -> Tree:
        """A time whose type names no zone is an instant too, which would be shown in the server's."""
        return value if field.kind is Kind.DATE else sql.call("toTimeZone", value, sql.text("UTC"))

    def day(self, field: Field, value: Tree) -> Tree:
        return sql.cast(self.utc(field, value), "Date32")

    def day_number(self, day: Part) -> Tree:
        return sql.cast(day, self.integer_type)

    def length(self, field: Field) -> Tree:
        return sql.call("length", field.sql) if field.is_array else sql.call("lengthUTF8", self.text(field))

    def matches(self, field: Field, pattern: str) -> Tree:
        from meta_qa.sql.regex import whole_match

        # This is RE2, but with a dot that matches a line feed unless it is told not to.
        return sql.call("match", self.text(field), sql.text(f"(?-s){whole_match(pattern)}"))


def _adapt(node: Tree) -> None:
    """Change a node in place, so that ClickHouse gives the standard answer."""
    if isinstance(node, exp.Window):
        # With no earlier row, these would give their type's zero and not NULL.
        if isinstance(function := node.this, exp.Max):
            function.set("this", sql.call("toNullable", function.this))
        elif function.name == "LAG":
            function.set("expressions", [sql.call("toNullable", *function.expressions)])
    elif isinstance(node, exp.In):  # it refuses to look for an integer among decimals
        types = (each.to.args.get("kind") for each in node.expressions if isinstance(each, exp.Cast))
        if scales := [int(found[1]) for each in types if (found := re.search(r"Decimal\(\d+, (\d+)", str(each)))]:
            node.set("this", sql.cast(node.this, f"Decimal({MOST_DIGITS}, {max(scales)})"))
    elif node.name in ("SUM", "AVG"):  # a total of integers would wrap round at 64 bits
        [argument] = node.expressions
        holder = argument if isinstance(argument, exp.Distinct) else node
        holder.set("expressions", [sql.phrase(sql.parenthesised(each), "+", WIDE_ZERO) for each in holder.expressions])
    elif node.name == "CAST":
        _adapt_cast(node)
    else:
        node.set("this", SPELLINGS.get(node.name, node.name))


def _adapt_cast(node: Tree) -> None:
    """A user's cast of a Nullable value would give NULL for text that does not fit, and the row would not be judged.

    The cast of an array raises an error instead, so the value is cast in an array that is empty for NULL.
    """
    [argument] = node.expressions
    name, bracket, sizes = argument.expression.expression.name.partition("(")
    values = sql.call("arrayFilter", sql.phrase("qa_v -> isNotNull(qa_v)"), sql.call("array", argument.this))
    node.set("this", "arrayElementOrNull")
    node.set("expressions", [sql.call("CAST", values, sql.text(f"Array({SPELLINGS.get(name, name)}{bracket}{sizes})"))])
    node.expressions[0].meta[ClickHouseDialect.name] = True
    node.append("expressions", sql.integer(1))
