"""How Spark writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

from collections.abc import Mapping

from meta_qa import sql
from meta_qa.integrations.canonical.standard import Canonical, Value
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field


class SparkCanonical(Canonical):
    prints_reals_exactly = has_variadic_concat = True
    renamed: Mapping[str, str] = {"TO_HEX": "HEX"}

    def without_trailing(self, text: Part, character: str) -> Tree:
        return sql.call("TRIM", sql.phrase("TRAILING", sql.text(character), "FROM", sql.tree(text)))

    def moment(self, field: Field) -> Tree:
        return sql.cast(field.sql, "TIMESTAMP_NTZ")  # the session is in UTC

    def json(self, field: Field) -> Tree:
        if field.kind is Kind.TEXT and not field.is_array:
            return self.text(field)
        keep_nulls = sql.call("MAP", sql.text("ignoreNullFields"), sql.text("false"))
        return sql.call("TO_JSON", field.sql, keep_nulls)

    def elements(self, array: Field, element: Value) -> Tree:
        texts = sql.call("TRANSFORM", array.sql, sql.phrase(element.field.sql, "->", self.joined([element])))
        return sql.call("COALESCE", sql.call("ARRAY_JOIN", texts, sql.text("")), sql.text(""))

    def as_integer(self, digest: Sql) -> Tree:
        return sql.cast(sql.call("CONV", digest, sql.integer(16), sql.integer(10)), "BIGINT")

    def packed(self, text: Part) -> Tree:
        return sql.call("ARRAY_JOIN", sql.call("COLLECT_LIST", text), sql.text(" "))

    def microseconds(self, field: Field) -> Tree:
        return sql.call("UNIX_MICROS", sql.cast(field.sql, "TIMESTAMP_LTZ"))
