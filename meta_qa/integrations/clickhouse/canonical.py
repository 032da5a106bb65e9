"""How ClickHouse writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

from collections.abc import Mapping

from meta_qa import sql
from meta_qa.integrations.canonical.standard import Canonical, Value
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field


class ClickHouseCanonical(Canonical):
    prints_reals_exactly = has_variadic_concat = sums_exactly = True  # the dialect widens each SUM
    keeps_null_arrays = trusts_keys = False
    nan_function = "isNaN"
    renamed: Mapping[str, str] = {
        "LENGTH": "lengthUTF8",
        "LOWER": "lowerUTF8",
        "OCTET_LENGTH": "length",
        "STDDEV_SAMP": "stddevSampStable",
        "TO_HEX": "hex",
    }

    def json(self, field: Field) -> Tree:
        return sql.call("toJSONString", field.sql)

    def elements(self, array: Field, element: Value) -> Tree:
        each = sql.phrase(element.field.sql, "->", self.joined([element]))
        return sql.call("arrayStringConcat", sql.call("arrayMap", each, array.sql))

    def moment(self, field: Field) -> Tree:
        if field.kind is Kind.DATE:
            return sql.cast(field.sql, self.dialect.timestamp_type)
        return self.dialect.utc(field, field.sql)

    def sha256(self, text: Part) -> Tree:
        return sql.call("lower", sql.call("hex", sql.call("SHA256", text)))

    def as_integer(self, digest: Sql) -> Tree:
        return sql.call("reinterpretAsInt64", sql.call("reverse", sql.call("unhex", digest)))

    def packed(self, text: Part) -> Tree:
        return sql.call("arrayStringConcat", sql.call("groupArray", text), sql.text(" "))

    def microseconds(self, field: Field) -> Tree:
        return sql.call("toUnixTimestamp64Micro", sql.cast(field.sql, self.dialect.timestamp_type))
