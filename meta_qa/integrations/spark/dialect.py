"""How Spark's SQL differs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.integrations.decimals import MOST_DIGITS, LimitedDecimals, digits
from meta_qa.integrations.spark.types import TYPES
from meta_qa.metadata import TIMES, Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field

FINE_ZERO = "0.0000000000000000BD"
_ESCAPED = re.compile(r"[\\']|(?<=\$)\{|[\x00-\x1f]")  # a console would fill in ${name}, even between quotes


def literal(text: str) -> str:
    escaped = _ESCAPED.sub(lambda found: f"\\{found[0]}" if found[0] > " " else f"\\u{ord(found[0]):04x}", text)
    return f"'{escaped}'"


class SparkDialect(LimitedDecimals):
    name = "spark"
    types = TYPES
    text_type = "STRING"
    double_type = "DOUBLE"
    timestamp_type = "TIMESTAMP_NTZ"
    zoned_type = "TIMESTAMP_LTZ"
    union_batch = 10
    groups_keys = True
    has_ancient_times = True

    def write(self, tree: Tree, *, pretty: bool = False) -> Sql:
        for node in list(tree.find_all(exp.Literal, exp.Anonymous)):
            if (text := sql.string_in(node)) is not None and _ESCAPED.search(text):
                written = node.replace(sql.phrase(literal(text)))  # sqlglot writes \f and \v, which Spark lacks
                tree = written if node is tree else tree
            elif isinstance(node, exp.Anonymous) and node.name == "AVG" and not node.meta.get(FINE_ZERO):
                # The average of decimals has only four more places than they do.
                node.set("expressions", [sql.phrase(*node.expressions, "+", FINE_ZERO)])
                node.meta[FINE_ZERO] = True
        return super().write(tree, pretty=pretty)

    def unnest(self, array: Tree, alias: str) -> Tree:
        return sql.phrase("LATERAL", sql.call("EXPLODE", array), f"AS {alias}s({alias})")

    def any_element(self, array: Tree, alias: str, condition: Tree) -> Tree:
        return sql.call("EXISTS", array, sql.phrase(alias, "->", condition))

    def text(self, field: Field) -> Tree:
        """Bytes carry no collation. An expression may have one that no catalog shows, so all text goes by them."""
        own = field.sql if field.kind is Kind.TEXT and not field.is_array else super().text(field)
        text = sql.cast(sql.cast(own, "BINARY"), "STRING")
        return sql.call("RTRIM", text) if field.data_type.padded else text

    def pair(self, left: Field, right: Field) -> tuple[Tree, Tree]:
        if {left.kind, right.kind} <= {Kind.INTEGER, Kind.DECIMAL}:
            wholes, scales = zip(digits(left), digits(right), strict=True)
            if max(wholes) + max(scales) > MOST_DIGITS:
                raise Mistake(f"Spark would round {left} or {right} to compare them. Cast one of them in a view.")
        return super().pair(left, right)

    def shown(self, field: Field) -> Tree:
        return sql.call("HEX", field.sql) if field.kind is Kind.BYTES and not field.is_array else super().shown(field)

    def interval(self, seconds: Decimal) -> Tree:
        return sql.phrase("INTERVAL", sql.text(f"{seconds:.6f}"), "SECOND")

    def utc(self, field: Field, value: Tree) -> Tree:
        return sql.cast(value, "TIMESTAMP_NTZ") if field.kind is Kind.TIMESTAMPTZ else value  # the session is in UTC

    def day_number(self, day: Part) -> Tree:
        return sql.call("UNIX_DATE", day)

    def length(self, field: Field) -> Tree:
        if field.is_array:
            return sql.call("ARRAY_SIZE", field.sql)
        is_bare = field.kind is Kind.TEXT and not field.data_type.padded  # no collation changes a length
        return exp.Length(this=field.sql) if is_bare else super().length(field)

    def matches(self, field: Field, pattern: str) -> Tree:
        from meta_qa.sql.regex import whole_match
        from meta_qa.sql.regex.flavours import JAVA

        return sql.call("REGEXP_LIKE", self.text(field), sql.text(whole_match(pattern, JAVA)))

    def key_hash(self, fields: Sequence[Field]) -> Tree | None:
        is_plain = all(field.kind in TIMES | {Kind.TEXT, Kind.INTEGER} and not field.is_array for field in fields)
        is_wide = len(fields) > 1 or fields[0].kind is Kind.TEXT
        return sql.call("XXHASH64", *map(self.key, fields)) if is_plain and is_wide else None

    def distinct_in_words(self, field: Field) -> tuple[Tree, Tree] | None:
        """Keys that lie close together make a 64th as many groups to hash and to shuffle, and others no more."""
        if field.kind is not Kind.INTEGER or field.is_array:
            return None
        place = sql.cast(sql.operation(exp.BitwiseAnd, field.sql, 63), "INT")
        bits = sql.call("BIT_OR", sql.call("SHIFTLEFT", sql.phrase("1L"), place))
        return sql.call("SHIFTRIGHT", field.sql, sql.integer(6)), sql.call("BIT_COUNT", bits)
