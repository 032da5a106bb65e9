"""How Snowflake writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

from collections.abc import Mapping

from sqlglot import exp

from meta_qa import sql
from meta_qa.integrations.canonical.standard import HEX_DIGITS, Canonical, Value
from meta_qa.metadata import Kind
from meta_qa.sql import Sql, Tree
from meta_qa.sql.fields import Field


class SnowflakeCanonical(Canonical):
    """A time is given its format, since a plain cast follows settings and drops all after the milliseconds."""

    renamed: Mapping[str, str] = {"STRING_AGG": "LISTAGG", "TO_HEX": "HEX_ENCODE"}

    def scalar(self, value: Value) -> Tree:
        if value.read_as is not Kind.TIMESTAMP and value.field.kind is Kind.DATE:
            return sql.call("TO_CHAR", value.field.sql, sql.text("YYYY-MM-DD"))
        return super().scalar(value)

    def fraction(self, field: Field) -> Tree:
        if field.kind is Kind.TIME:
            return self.without_zeros(sql.call("TO_CHAR", field.sql, sql.text("HH24:MI:SS.FF9")))
        return super().fraction(field)

    def moment(self, field: Field) -> Tree:
        return sql.cast(self.dialect.utc(field, field.sql), "TIMESTAMP_NTZ")

    def timestamp(self, field: Field) -> Tree:
        return self.without_zeros(sql.call("TO_CHAR", self.moment(field), sql.text("YYYY-MM-DD HH24:MI:SS.FF9")))

    def json(self, field: Field) -> Tree:
        return sql.call("TO_JSON", field.sql)

    def as_integer(self, digest: Sql) -> Tree:
        return sql.call("TO_NUMBER", digest, sql.text("X" * HEX_DIGITS))

    def microseconds(self, field: Field) -> Tree:
        return sql.call("DATE_PART", exp.Var(this="EPOCH_MICROSECOND"), self.moment(field))
