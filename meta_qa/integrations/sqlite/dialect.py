"""How SQLite differs: any column may hold any value, and times are text. A value that does not fit is an error."""

from __future__ import annotations

from datetime import datetime
from decimal import Decimal

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.integrations.sqlite.checked_values import CHECKED_READS, checked_read, refusal
from meta_qa.integrations.sqlite.types import TYPES
from meta_qa.integrations.sqlite.user_sql import FIELD, add_type_checks
from meta_qa.metadata import NUMBERS, TEXTS, TIMES, Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field

BY_CODE_POINT = "code_point"  # a collation of ours, for a UTF-16 file, whose bytes are in another order


class SQLiteDialect(Dialect):
    name = "sqlite"
    types = TYPES
    text_type = "TEXT"
    double_type = "REAL"
    columnar = False
    nan_is_largest = False  # it stores NaN as NULL

    def __init__(self, is_utf8: bool = True) -> None:
        self.collation = "BINARY" if is_utf8 else BY_CODE_POINT

    def write(self, tree: Tree, *, pretty: bool = False) -> Sql:
        add_type_checks(tree)
        return super().write(tree, pretty=pretty)

    def value(self, field: Field) -> Tree:
        if field.kind not in CHECKED_READS:
            return field.sql
        noun, template = CHECKED_READS[field.kind]
        remedy = "where=\"typeof(...) IN ('integer', 'real')\"" if field.kind in NUMBERS else "where="
        message = f"{field} holds a value that is not {noun}. Mend it, or leave it out with {remedy}."
        return checked_read(template, field.sql, message)

    def operand(self, field: Field) -> Tree:
        value = super().operand(field)
        value.meta[FIELD] = field
        return value

    def text(self, field: Field) -> Tree:
        value = super().text(field)
        if field.data_type.padded:
            value = sql.call("rtrim", value, sql.text(" "))
        return sql.parenthesised(exp.Collate(this=value, expression=exp.Var(this=self.collation)))

    def key(self, field: Field) -> Tree:
        if field.kind in TEXTS:
            return self.text(field)
        if field.kind in (*TIMES, Kind.BOOLEAN):
            return self.value(field)
        return sql.parenthesised(exp.Collate(this=field.sql, expression=exp.Var(this="BINARY")))

    def pair(self, left: Field, right: Field) -> tuple[Tree, Tree]:
        if left.kind in TEXTS or left.kind not in CHECKED_READS:
            return self.key(left), self.key(right)
        if Kind.FLOAT in (left.kind, right.kind):
            return sql.cast(self.value(left), "REAL"), sql.cast(self.value(right), "REAL")
        return self.value(left), self.value(right)

    def lookup(self, child: Field, parent: Field) -> tuple[Tree, Tree]:
        return self.pair(child, parent)

    def number(self, value: Decimal, against: Field) -> Tree:
        if against.kind is Kind.FLOAT:
            return exp.Literal(this=repr(float(value)), is_string=False)
        if value == int(value) and abs(value) < 2**63:
            return sql.integer(int(value))
        if Decimal(repr(float(value))) != value:
            raise Mistake(f"SQLite has no exact decimals, and would round {value}. Write at most 15 digits.")
        return super().number(value, against)

    def time(self, moment: datetime, against: Field) -> Tree:
        if against.kind is Kind.DATE:
            moment = moment.replace(hour=0, minute=0, second=0, microsecond=0)
        return sql.text(moment.replace(tzinfo=None).isoformat(" ", "microseconds"))

    def as_time(self, value: Part) -> tuple[Tree, Kind]:
        return sql.tree(value), Kind.TIMESTAMP  # `value` reads it, as it does a column

    def day(self, field: Field, value: Tree) -> Tree:
        return sql.call("substr", value, sql.integer(1), sql.integer(10))

    def day_number(self, day: Part) -> Tree:
        return sql.cast(sql.minus(sql.call("julianday", day), sql.call("julianday", sql.text("1970-01-01"))), "INTEGER")

    def date_part(self, unit: str, time: Part) -> Tree:
        start, length = {"YEAR": (1, 4), "MONTH": (6, 2), "HOUR": (12, 2)}[unit]
        return sql.cast(sql.call("substr", time, sql.integer(start), sql.integer(length)), "INTEGER")

    def hour(self, field: Field, value: Tree) -> Tree:
        return self.date_part("HOUR", value)

    def length(self, field: Field) -> Tree:
        has_nul = sql.call("instr", self.text(field), sql.call("char", sql.integer(0)))
        refused = refusal(f"{field} holds a NUL character, at which SQLite stops counting.")
        return sql.choice((has_nul, refused), otherwise=super().length(field))

    def matches(self, field: Field, pattern: str) -> Tree:
        from meta_qa.sql.regex import whole_match

        return sql.call("regexp", sql.text(whole_match(pattern)), self.text(field))
