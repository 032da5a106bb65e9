"""How Postgres writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from meta_qa import sql
from meta_qa.integrations.canonical.standard import HEX_DIGITS, Canonical, Value
from meta_qa.integrations.postgres.dialect import OtherEncoding
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Sql, Tree, choice, extracted, operation
from meta_qa.sql.fields import Field


class PostgresCanonical(Canonical):
    prints_reals_exactly = True
    trusts_keys = False
    sums_exactly = True

    def fraction(self, field: Field) -> Tree:
        return self.as_text(sql.call("trim_scale", field.sql) if field.kind is Kind.DECIMAL else field.sql)

    def timestamp(self, field: Field) -> Tree:
        return self.as_text(self.moment(field))

    def lower(self, text: Part) -> Tree:
        return _collated(super().lower(_collated(text, "default")), "C")  # "C" knows only ASCII's letters

    def in_minute(self, field: Field) -> Tree:
        return extracted("MICROSECONDS", field.sql)

    def hex(self, field: Field) -> Tree:
        return sql.call("encode", field.sql, sql.text("hex"))

    def json(self, field: Field) -> Tree:
        return self.as_text(sql.call("to_json", field.sql))

    def elements(self, array: Field, element: Value) -> Tree:
        names = exp.TableAlias(this=sql.bare("qa_elements"), columns=[element.field.stored, sql.bare("qa_place")])
        source = exp.Table(this=sql.call("unnest", array.sql), ordinality=True, alias=names)
        in_order = exp.Order(this=sql.text(""), expressions=[sql.own_column("qa_place")])
        texts = exp.Select(
            expressions=[sql.call("string_agg", self.joined([element]), in_order)], from_=exp.From(this=source)
        )
        # Any array may have several dimensions, which unnest flattens.
        is_deep = operation(exp.GT, sql.call("array_ndims", array.sql), 1)
        return sql.call("concat", sql.only_if(is_deep, sql.call("array_dims", array.sql)), sql.parenthesised(texts))

    def boolean(self, field: Field) -> Tree:
        return choice((field.sql, sql.text("1")), (sql.negated(field.sql), sql.text("0")))

    def distinct(self, values: Sequence[Value]) -> Tree:
        """Text sorts several times as fast by its bytes as by the database's collation."""
        is_integer = len(values) == 1 and values[0].read_as is Kind.INTEGER and not values[0].element
        return super().distinct(values) if is_integer else _collated(super().distinct(values), "C")

    def short_sha256(self, text: Part, digits: int) -> Tree:
        """Bytes are cut faster than text. An odd count gives one digit more, which `as_integer` drops."""
        # textsend gives the session's encoding, which is UTF-8, or in a parallel worker the database's.
        is_utf8 = not isinstance(self.dialect, OtherEncoding)
        data = sql.call("textsend", text) if is_utf8 else sql.call("convert_to", text, sql.text("UTF8"))
        start = sql.call("substr", sql.call("sha256", data), sql.integer(1), sql.integer((digits + 1) // 2))
        return _collated(sql.call("encode", start, sql.text("hex")), "C")

    def as_integer(self, digest: Sql) -> Tree:
        return sql.cast(sql.cast(self.concatenated([sql.text("x"), digest]), f"BIT({4 * HEX_DIGITS})"), "BIGINT")

    def microseconds(self, field: Field) -> Tree:
        return operation(exp.Mul, sql.cast(extracted("EPOCH", self.moment(field)), "NUMERIC"), 1_000_000)


class PostgresNativeCanonical(PostgresCanonical):
    """The 64-bit hash behind hash partitioning, column by column, is several times as fast as hashing a row's text.

    Only its forms for text and for a seed are used: those of bigints, decimals and times drop bits or the sign.
    """

    def probe(self) -> Tree:
        """Another encoding or byte order gives other hashes."""
        return sql.call("hashtextextended", sql.text("crème brûlée"), sql.integer(1))

    def digest(self, values: Sequence[Value]) -> Tree:
        hashes = [self._hash(value, place) for place, value in enumerate(values, 1)] or [sql.integer(0)]
        # Without this last mix, two rows could swap a value and keep their sum.
        return sql.call("hashint4extended", sql.integer(0), operation(exp.BitwiseXor, *hashes))

    def as_integer(self, digest: Sql) -> Tree:
        return operation(exp.BitwiseAnd, digest, 2**63 - 1)

    def _hash(self, value: Value, place: int) -> Tree:
        field, seed = value.field, sql.integer(place)
        if value.read_as is Kind.INTEGER and field.kind is Kind.INTEGER and not field.is_array:
            hashed = sql.call("hashint4extended", seed, field.sql)
        else:
            hashed = sql.call("hashtextextended", _collated(self.canonical(value), "C"), seed)
        return sql.call("COALESCE", hashed, sql.call("hashint4extended", sql.integer(-place), sql.integer(0)))

    def identity(self, values: Sequence[Value]) -> Tree:
        return _collated(self.joined(values), "C")


def _collated(text: Part, collation: str) -> Tree:
    return operation(exp.Collate, text, sql.quoted(collation))
