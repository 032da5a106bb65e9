"""How MySQL writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

import json
from collections.abc import Mapping

from sqlglot import exp

from meta_qa import sql
from meta_qa.integrations.canonical.standard import Canonical, Value
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Sql, Tree, operation
from meta_qa.sql.fields import Field


class MySQLCanonical(Canonical):
    has_nan = False
    has_variadic_concat = sums_exactly = True
    renamed: Mapping[str, str] = {"TO_HEX": "HEX", "LENGTH": "CHAR_LENGTH"}

    def scalar(self, value: Value) -> Tree:
        field = value.field
        if field.kind in (Kind.INTEGER, Kind.BOOLEAN) and value.read_as is not Kind.FLOAT:
            # Adding nothing drops ZEROFILL's zeros, and keeps a 2 in a BOOLEAN column apart from a 1.
            return self.as_text(operation(exp.Add, field.sql, 0))
        return super().scalar(value)

    def without_trailing(self, text: Part, character: str) -> Tree:
        return exp.Trim(this=sql.tree(text), expression=sql.text(character), position="TRAILING")

    def fraction(self, field: Field) -> Tree:
        number = operation(exp.Add, field.sql, 0) if field.kind is Kind.DECIMAL else field.sql
        return self.without_zeros(self.as_text(number))

    def bit(self, field: Field) -> Tree:
        return operation(exp.Add, field.sql, 0)

    def moment(self, field: Field) -> Tree:
        return sql.cast(field.sql, "DATETIME(6)")  # the session is in UTC

    def as_integer(self, digest: Sql) -> Tree:
        return sql.cast(sql.call("CONV", digest, sql.integer(16), sql.integer(10)), "SIGNED")

    def packed(self, text: Part) -> Tree:
        return sql.call("JSON_ARRAYAGG", text)  # GROUP_CONCAT stops at 1,024 bytes

    def unpacked(self, words: str) -> list[str]:
        return list(json.loads(words))

    def microseconds(self, field: Field) -> Tree:
        return sql.call("TIMESTAMPDIFF", exp.Var(this="MICROSECOND"), sql.text("1970-01-01"), self.moment(field))
