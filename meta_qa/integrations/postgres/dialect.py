"""How Postgres's SQL differs."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.integrations.postgres.types import TYPES
from meta_qa.metadata import TEXTS, TIMES, Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field
from meta_qa.text.white_space import BLANK, WHITE_SPACE

# In a pattern as it is written for Postgres: what stands for one character beyond ASCII, where `.+` takes any bytes.
_COUNTS_CHARACTERS = re.compile(r"([^\x00-\x7f]|\\u00[89a]|(?:\.|\[\^(?:\\.|[^]])*+])(?![*+]))|\\.")
# Around a select of places: their bits gathered into words of 64, and all the words, the empty ones too, as bytes.
_BITMAP = (
    "(SELECT pg_catalog.string_agg(pg_catalog.int8send(COALESCE(qa_bits, 0)), '' ORDER BY qa_word) FROM (SELECT "
    "qa_place >> 6 AS qa_word, pg_catalog.bit_or(CAST(1 AS BIGINT) << CAST(qa_place & 63 AS INTEGER)) AS qa_bits FROM",
    "AS qa_s GROUP BY 1) AS qa_s RIGHT JOIN pg_catalog.generate_series(0, {last}) AS qa_word USING (qa_word))",
)


class PostgresDialect(Dialect):
    name = "postgres"
    types = TYPES
    text_type = "TEXT"
    batch = 20
    columnar = False
    has_ancient_times = has_infinite_times = selects_keys = has_bitmaps = True
    hashes_records = True  # which it cannot before Postgres 14

    def present(self, field: Field) -> Tree:
        # IS NULL is also true of a composite value whose fields are all NULL.
        is_composite = field.kind is Kind.OPAQUE and not field.is_array and not field.data_type.is_json
        return sql.cast(field.sql, self.text_type) if is_composite else field.sql

    def text(self, field: Field) -> Tree:
        # The cast also drops CHAR's padding, and the rules of citext and enums.
        own = field.data_type
        value = field.sql if own.name == "text" and not own.domain else super().text(field)
        if own.name == "inet":  # to which a cast adds /32
            value = sql.call("abbrev", field.sql)
        return sql.parenthesised(exp.Collate(this=value, expression=sql.quoted("C")))

    def joined(self, child: Field, parent: Field) -> Tree:
        # In the default collation equality is by bytes already, and the parent's index can serve.
        if _is_plain_text(child) and _is_plain_text(parent):
            return sql.equal(parent.sql, child.sql)
        return super().joined(child, parent)

    def same_key(self, field: Field, other: Field, key: Tree, other_key: Tree) -> Tree | None:
        # A FULL JOIN takes only equalities, so NULL becomes a constant, and a second equality tells the two apart.
        if any(each.is_array or each.kind is not Kind.INTEGER for each in (field, other)):
            return None
        values = (sql.call("COALESCE", each, sql.integer(0)) for each in (key, other_key))
        nulls = (sql.parenthesised(sql.is_null(each.copy())) for each in (key, other_key))
        return sql.all_of([sql.equal(*values), sql.equal(*nulls)])

    def nan(self, field: Field) -> Tree | None:
        if field.kind is Kind.DECIMAL:
            return sql.equal(field.sql, sql.cast(sql.text("NaN"), "NUMERIC"))
        return super().nan(field)

    def has_element(self, array: Field, element: Field, constant: Tree) -> Tree:
        if element.kind in TEXTS and not _is_plain_text(element):
            return super().has_element(array, element, constant)
        return sql.equal(constant, sql.call("ANY", array.sql))

    def length(self, field: Field) -> Tree:
        return sql.call("cardinality", field.sql) if field.is_array else super().length(field)

    def matches(self, field: Field, pattern: str) -> Tree:
        return exp.RegexpLike(this=self.text(field), expression=sql.text(_translated(pattern)))

    def count_if(self, condition: Part | None, scope: Sql | None) -> Tree:
        # A filter spares the call of the aggregate on each row that it drops, and most rows are sound.
        wanted = scope if condition is None else sql.only_if(scope, condition)
        if wanted is None:
            return sql.count()
        return exp.Filter(this=sql.count(), expression=exp.Where(this=sql.tree(wanted)))

    def count_values(self, field: Field, scope: Sql | None) -> Tree:
        if scope or field.kind is Kind.OPAQUE:  # see `present`
            return super().count_values(field, scope)
        return sql.parenthesised(sql.minus(sql.count(), self.count_nulls(field.sql, None)))

    def count_nulls(self, value: Tree, scope: Sql | None) -> Tree:
        return self.count_if(sql.is_null(value), scope)

    def before_grouping(self, rows: exp.Select) -> exp.Select:
        """Without this fence the planner expects a group for each value of the columns, and sorts all the rows."""
        zero = sql.cast(sql.text("0"), "BIGINT")  # a plain 0 would also keep the scan from running in parallel
        rows.set("offset", exp.Offset(expression=zero))
        return rows

    def key_hash(self, fields: Sequence[Field]) -> Tree | None:
        if not self.hashes_records or any(f.is_array or f.kind not in TEXTS | TIMES | {Kind.INTEGER} for f in fields):
            return None
        if len(fields) > 1:
            parts = [part for field in fields for part in self._hashed_parts(field)]
            return sql.call("pg_catalog.hash_record_extended", sql.call("ROW", *parts), sql.integer(0))
        function = {Kind.TEXT: "hashtextextended", Kind.UUID: "uuid_hash_extended"}.get(fields[0].kind)
        return sql.call(f"pg_catalog.{function}", self.key(fields[0]), sql.integer(0)) if function else None

    def not_in_bitmap(self, place: Tree, places: exp.Select, size: int) -> Tree:
        bitmap = sql.phrase(_BITMAP[0], exp.Subquery(this=places), _BITMAP[1].format(last=(size - 1) // 64))
        # int8send writes a word's highest byte first, and get_bit counts from the first byte.
        bit = sql.call("pg_catalog.get_bit", bitmap, sql.cast(sql.phrase(place, "# 56"), "INTEGER"))
        return sql.equal(bit, sql.integer(0))

    def _hashed_parts(self, field: Field) -> list[Tree]:
        """Postgres folds a bigint or a timestamp into 32 bits before it hashes one, so alone they would collide."""
        if field.kind is Kind.INTEGER and field.data_type.size == 64:
            return [field.sql, sql.operation(exp.BitwiseRightShift, field.sql, 32)]
        if field.kind in TIMES - {Kind.DATE}:
            return [sql.call("pg_catalog.date_part", sql.text("epoch"), field.sql)]
        return [self.key(field)]


class OtherEncoding(PostgresDialect):
    """For a database that is not in UTF-8. In SQL_ASCII, Postgres takes each byte for a character."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def length(self, field: Field) -> Tree:
        return super().length(field) if field.is_array else sql.call("length", self._utf8(field), sql.text("UTF8"))

    def matches(self, field: Field, pattern: str) -> Tree:
        if pattern == BLANK:  # most of these characters are not in the encoding, so their bytes are looked for
            blank = f"^({'|'.join(character.encode().hex() for character in WHITE_SPACE)})*$"
            digits = sql.call("encode", self._utf8(field), sql.text("hex"))
            return exp.RegexpLike(this=digits, expression=sql.text(blank))
        if self.encoding == "SQL_ASCII" and any(_COUNTS_CHARACTERS.findall(_translated(pattern))):
            raise Mistake(
                "in a SQL_ASCII database Postgres matches bytes, not characters. Keep the pattern to ASCII, "
                'and put * or + after each "." and negated class.'
            )
        return super().matches(field, pattern)

    def _utf8(self, field: Field) -> Tree:
        return sql.call("convert_to", self.text(field), sql.text("UTF8"))


def _is_plain_text(field: Field) -> bool:
    """The catalog names every collation but the default one."""
    return field.data_type.name in ("text", "varchar") and not field.data_type.collation


def _translated(pattern: str) -> str:
    from meta_qa.integrations.postgres.syntax import REGEX
    from meta_qa.sql.regex import whole_match

    return whole_match(pattern, REGEX)
