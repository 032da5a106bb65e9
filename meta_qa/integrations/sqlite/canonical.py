"""How SQLite writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sqlglot import exp

from meta_qa import sql
from meta_qa.integrations.canonical.standard import Canonical, Value
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Sql, Tree, choice, operation
from meta_qa.sql.fields import Field

LAYOUTS = {Kind.DATE: "9999-99-99", Kind.TIMESTAMP: "9999-99-99 99:99:99"}


class SQLiteCanonical(Canonical):
    has_nan = False
    enforces_types = False
    sums_exactly = True
    renamed: Mapping[str, str] = {
        "LOWER": "qa_lower",
        "OCTET_LENGTH": "LENGTH",
        "STDDEV_SAMP": "qa_deviation",
        "STRING_AGG": "group_concat",
        "SUM": "qa_total",
    }

    def scalar(self, value: Value) -> Tree:
        field = value.field
        if field.kind is Kind.TEXT:
            return self.text(field)
        read_as = Kind.FLOAT if field.kind is Kind.FLOAT else value.read_as
        # A call to Python is costly, so an integer, or a time in the usual layout, is taken as it is.
        stored_as = sql.call("typeof", field.sql)
        is_plain = operation(exp.EQ, stored_as, sql.text("integer"))
        if layout := LAYOUTS.get(read_as):
            matches = sql.call("glob", sql.text(layout.replace("9", "[0-9]")), field.sql)
            is_plain = sql.all_of([operation(exp.EQ, stored_as, sql.text("text")), matches])
        in_python = sql.call("qa_canonical", field.sql, sql.text(read_as))
        return choice((is_plain, self.as_text(field.sql)), otherwise=in_python)

    def distinct(self, values: Sequence[Value]) -> Tree:
        return operation(exp.Collate, self.joined(values), exp.Var(this="BINARY"))

    def sha256(self, text: Part) -> Tree:
        return sql.call("qa_sha256", text)

    def as_integer(self, digest: Sql) -> Tree:
        return sql.call("qa_from_hex", digest)

    def amount(self, value: Value) -> Tree:
        is_number = value.field.kind in (Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT, Kind.BOOLEAN)
        return self.dialect.value(value.field) if is_number else super().amount(value)  # which refuses other values

    def microseconds(self, field: Field) -> Tree:
        return sql.call("qa_microseconds", field.sql)
