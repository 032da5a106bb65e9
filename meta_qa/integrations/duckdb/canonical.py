"""How DuckDB writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from meta_qa import sql
from meta_qa.datatypes import DataType
from meta_qa.integrations.canonical.standard import END, Canonical, Value
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Sql, Tree, choice, extracted, operation, replaced
from meta_qa.sql.fields import Field


class DuckDBCanonical(Canonical):
    widest_exact = "BIGNUM"
    prints_reals_exactly = True
    trusts_keys = False
    skips_infinite_times = True

    def fraction(self, field: Field) -> Tree:
        digits = self.as_text(field.sql)
        if field.kind is Kind.DECIMAL and field.data_type.precision == field.data_type.scale:  # such a type prints .5
            digits = replaced(digits, (".", "0."))
        return self.without_zeros(digits)

    def scalar(self, value: Value) -> Tree:
        field = value.field
        if value.read_as not in (Kind.DATE, Kind.TIMESTAMP):
            return super().scalar(value)
        text = self.write(super().scalar(value))
        era_last = self.concatenated([replaced(text, (" (BC)", "")), sql.text(" BC")])
        return choice((operation(exp.LT, sql.call("year", self._in_utc(field)), 1), era_last), otherwise=text)

    def timestamp(self, field: Field) -> Tree:
        return self.as_text(self.moment(field))  # which has no needless zero

    def moment(self, field: Field) -> Tree:
        return sql.cast(field.sql, "TIMESTAMP") if field.kind is Kind.DATE else self._in_utc(field)

    def _in_utc(self, field: Field) -> Tree:
        """This is ten times as fast as AT TIME ZONE, which only the infinities need."""
        if field.kind is not Kind.TIMESTAMPTZ:
            return field.sql
        finite = sql.call("make_timestamp", sql.call("epoch_us", field.sql))
        return sql.call("COALESCE", finite, self.dialect.utc(field, field.sql))

    def joined(self, values: Sequence[Value]) -> Tree:
        """CONCAT copies each part once, and || many times. CONCAT would skip a NULL, but no part here is one."""
        return sql.call("CONCAT", *(part for value in values for part in (self.escaped(value), sql.text(END))))

    def in_minute(self, field: Field) -> Tree:
        return extracted("MICROSECONDS", field.sql)

    def json(self, field: Field) -> Tree:
        own = field.data_type.element or field.data_type
        is_json = own.name == "json"  # whose numbers to_json would round to floats
        return self.as_text(field.sql if is_json else sql.call("to_json", field.sql))

    def elements(self, array: Field, element: Value) -> Tree:
        each = exp.Lambda(this=self.joined([element]), expressions=[element.field.sql], colon=True)
        texts = sql.call(
            "list_aggregate", sql.call("list_transform", array.sql, each), sql.text("string_agg"), sql.text("")
        )
        return sql.call("COALESCE", texts, sql.text(""))

    def sha256(self, text: Part) -> Tree:
        return sql.call("sha256", text)

    def microseconds(self, field: Field) -> Tree:
        return sql.call("epoch_us", self.moment(field))

    def total(self, amount: Part, field: Field | None = None) -> Tree:
        if field is None or _is_narrow(field.data_type):
            return sql.call("SUM", amount)  # in 128 bits
        units = sql.cast(replaced(self.as_text(amount), (".", "")), self.widest_exact)
        return self.concatenated([self.as_text(sql.call("SUM", units)), sql.text(f"e-{field.data_type.scale or 0}")])


class DuckDBNativeCanonical(DuckDBCanonical):
    """Numbers and times are hashed as they are stored, which spares writing them as text.

    DuckDB's hash mixes all 64 bits of a number. Texts that differ in a few bytes may share one, so they keep SHA-256.
    """

    def probe(self) -> Tree:
        """Another version of DuckDB may have other hashes."""
        return _hash(self.sha256(sql.text("")), self.constant(0.5), sql.cast(sql.integer(-1), "BIGINT"))

    def digest(self, values: Sequence[Value]) -> Tree:
        found = [(value, self._number_hash(value)) for value in values]
        hashes = [hashed for _, hashed in found if hashed is not None]
        texts = [value for value, hashed in found if hashed is None]
        if texts or not values:
            hashes.append(_hash(self.sha256(self.joined(texts) if texts else sql.text(END))))
        # Each place's seed is the hash of a text. That of a number would cancel out a column's equal number.
        placed = [_hash(sql.call("xor", each, _hash(sql.text(str(place))))) for place, each in enumerate(hashes)]
        return _hash(_xor(placed))  # without this last mix, two rows could swap a value and keep their sum

    def as_integer(self, digest: Sql) -> Tree:
        return sql.cast(operation(exp.BitwiseRightShift, digest, 2), "BIGINT")

    def _number_hash(self, value: Value) -> Tree | None:
        """A hash that is the same for either side's type, if the values are read as numbers or times."""
        field, kind = value.field, value.read_as
        if value.element or value.by_day:
            return None
        if kind in (Kind.BOOLEAN, Kind.DATE):
            return _hash(field.sql)
        if kind is Kind.FLOAT:
            return _hash(self.double(field, value.by_digits))
        if kind is Kind.INTEGER:
            number: Tree = exp.TryCast(this=field.sql, to=exp.DataType.build("BIGINT"))
            if (field.data_type.size or 128) + field.data_type.unsigned <= 64:
                return _hash(number)
        elif kind is Kind.TIMESTAMP:
            is_whole = operation(exp.EQ, operation(exp.Mod, sql.call("epoch_ns", field.sql), 1000), 0)
            number = sql.only_if(is_whole if field.data_type.precision == 9 else None, self.microseconds(field))
        else:
            return None
        fitted = self.write(number)  # NULL beyond 64 bits, for an infinite time, or for one between two microseconds
        text = self.as_text(field.sql) if kind is Kind.INTEGER else self.timestamp(field)
        return choice((sql.is_set(fitted), _hash(fitted)), otherwise=_hash(self.sha256(text)))


def _hash(*values: Part) -> Tree:
    return sql.call("hash", *values)


def _xor(hashes: Sequence[Tree]) -> Tree:
    """By halves, since the depth of an expression is limited."""
    half = len(hashes) // 2
    return sql.call("xor", _xor(hashes[:half]), _xor(hashes[half:])) if half else hashes[0]


def _is_narrow(number: DataType) -> bool:
    """Whether it is held in 64 bits or fewer."""
    return (number.size or 64) <= 64 if number.kind is Kind.INTEGER else 0 < (number.precision or 0) <= 18
