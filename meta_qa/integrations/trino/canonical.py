"""How Trino writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

from collections.abc import Mapping

from sqlglot import exp

from meta_qa import sql
from meta_qa.integrations.canonical.standard import Canonical, Value
from meta_qa.sql import Part, Sql, Tree, operation
from meta_qa.sql.fields import Field


class TrinoCanonical(Canonical):
    prints_reals_exactly = True
    trusts_keys = False
    nan_function = "IS_NAN"
    renamed: Mapping[str, str] = {"OCTET_LENGTH": "LENGTH"}

    def text(self, field: Field) -> Tree:
        is_nested = field.is_array or field.data_type.members or field.data_type.name == "map"
        return self.json(field) if is_nested else super().text(field)  # it casts none of those to text

    def json(self, field: Field) -> Tree:
        return sql.call("JSON_FORMAT", sql.cast(field.sql, "JSON"))

    def elements(self, array: Field, element: Value) -> Tree:
        texts = sql.call("TRANSFORM", array.sql, sql.phrase(element.field.sql, "->", self.joined([element])))
        return sql.call("COALESCE", sql.call("ARRAY_JOIN", texts, sql.text("")), sql.text(""))

    def interval(self, field: Field) -> Tree:
        """It has no years or months, and refuses to be asked for them."""
        parts = [*(sql.call(unit, field.sql) for unit in ("DAY", "HOUR", "MINUTE")), self.in_minute(field)]
        texts = (each for part in parts for each in (self.as_text(part), sql.text(" ")))
        return self.concatenated([sql.text("0 0 "), *texts])

    def in_minute(self, field: Field) -> Tree:
        seconds = operation(exp.Mul, sql.call("SECOND", field.sql), 1000)
        return operation(exp.Mul, operation(exp.Add, seconds, sql.call("MILLISECOND", field.sql)), 1000)

    def sha256(self, text: Part) -> Tree:
        return sql.call("LOWER", sql.call("TO_HEX", sql.call("SHA256", sql.call("TO_UTF8", text))))

    def as_integer(self, digest: Sql) -> Tree:
        return sql.call("FROM_BASE", digest, sql.integer(16))

    def packed(self, text: Part) -> Tree:
        return sql.call("ARRAY_JOIN", sql.call("ARRAY_AGG", text), sql.text(" "))  # LISTAGG stops at a megabyte

    def microseconds(self, field: Field) -> Tree:
        """Trino's functions stop at milliseconds, so the fraction is read from the text."""
        moment = self.write(sql.cast(self.moment(field), "TIMESTAMP(6)"))
        epoch, second = sql.cast(sql.text("1970-01-01"), "TIMESTAMP(6)"), sql.text("second")
        seconds = sql.call("DATE_DIFF", second, epoch, sql.call("DATE_TRUNC", second.copy(), moment))
        fraction = sql.cast(sql.call("SUBSTRING", self.as_text(moment), sql.integer(-6)), "BIGINT")
        return operation(exp.Add, operation(exp.Mul, seconds, 1_000_000), fraction)
