"""How the SQL of MySQL and MariaDB differs."""

from __future__ import annotations

from ctypes import c_float
from decimal import Decimal

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import SINGLE_PRECISION, Dialect
from meta_qa.integrations.mysql.types import TYPES
from meta_qa.metadata import TEXTS, TIMES, Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field

MAX_KEY_LENGTH = 255  # characters; the server sorts by the start of a longer value, and cannot index it for a lookup


class MySQLDialect(Dialect):
    name = "mysql"
    types = TYPES
    text_type = "CHAR"
    double_type = "DOUBLE"
    integer_type = "SIGNED"
    time_type = "TIME(6)"
    timestamp_type = "DATETIME(6)"
    zoned_type = None
    columnar = False
    nan_is_largest = False  # it cannot store one

    def __init__(self, *, is_mariadb: bool = False) -> None:
        self.collation = "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin"  # utf8mb4_bin ignores end spaces

    def write(self, tree: Tree, *, pretty: bool = False) -> Sql:
        # In a WHERE clause, and nowhere else, IS NULL is true of a zero date.
        for test in list(tree.find_all(exp.Is)):
            if isinstance(test.this, exp.Column) and isinstance(test.expression, exp.Null):
                test.set("this", sql.call("COALESCE", test.this))
        return super().write(tree, pretty=pretty)

    def text(self, field: Field) -> Tree:
        unicode = sql.cast(field.sql, "CHAR CHARACTER SET utf8mb4")
        return sql.parenthesised(exp.Collate(this=unicode, expression=exp.Var(this=self.collation)))

    def key(self, field: Field) -> Tree:
        return self._digest(field) if _is_long(field) else super().key(field)

    def pair(self, left: Field, right: Field) -> tuple[Tree, Tree]:
        return (left.sql, right.sql) if left.kind in TIMES else super().pair(left, right)

    def lookup(self, child: Field, parent: Field) -> tuple[Tree, Tree]:
        if _is_long(child) or _is_long(parent):
            return self._digest(child), self._digest(parent)
        return self.pair(child, parent)

    def _digest(self, field: Field) -> Tree:
        value = self.text(field) if field.kind in TEXTS else field.sql
        return sql.call("UNHEX", sql.call("SHA2", value, sql.integer(256)))

    def shown(self, field: Field) -> Tree:
        return sql.call("HEX", field.sql) if field.kind is Kind.BYTES else super().shown(field)

    def number(self, value: Decimal, against: Field) -> Tree:
        if against.kind is not Kind.FLOAT:
            # The server would take a bare 70 for the year 1970.
            constant = super().number(value, against)
            return sql.cast(constant, "DOUBLE") if against.data_type.name == "year" else constant
        is_single = self.is_single(against) and SINGLE_PRECISION[0] < abs(value) < SINGLE_PRECISION[1]
        return exp.Literal(this=f"{c_float(float(value)).value if is_single else float(value):.17e}", is_string=False)

    def utc(self, field: Field, value: Tree) -> Tree:
        # The session is in UTC. Adding nothing makes a zero date a warning, and so an error.
        return sql.call("ADDDATE", value, sql.integer(0))

    def day_number(self, day: Part) -> Tree:
        return sql.call("DATEDIFF", day, sql.text("1970-01-01"))

    def length(self, field: Field) -> Tree:
        return sql.call("CHAR_LENGTH", self.text(field))

    def matches(self, field: Field, pattern: str) -> Tree:
        from meta_qa.sql.regex import whole_match
        from meta_qa.sql.regex.flavours import PCRE

        found = sql.call("REGEXP_INSTR", self.text(field), sql.text(whole_match(pattern, PCRE)))
        return exp.GT(this=found, expression=sql.integer(0))


def _is_long(field: Field) -> bool:
    """Whether its values may be too long to sort or index whole, so that their hashes have to stand in."""
    if field.kind not in (Kind.TEXT, Kind.BYTES):
        return False
    own = field.data_type
    return own.name not in ("enum", "set") and (own.size is None or own.size > MAX_KEY_LENGTH)
