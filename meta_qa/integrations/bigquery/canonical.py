"""How BigQuery writes values as canonical text, and hashes them, for `compare`."""

from __future__ import annotations

from sqlglot import exp

from meta_qa import sql
from meta_qa.integrations.canonical.standard import Canonical, Value
from meta_qa.metadata import Kind
from meta_qa.sql import Part, Tree, extracted, operation
from meta_qa.sql.fields import Field


class BigQueryCanonical(Canonical):
    widest_exact = "BIGNUMERIC"
    keeps_null_arrays = False
    nan_function = "IS_NAN"
    has_variadic_concat = True

    def text(self, field: Field) -> Tree:
        return super().text(field) if field.kind is Kind.TEXT and not field.is_array else self.json(field)

    def moment(self, field: Field) -> Tree:
        return self.dialect.utc(field, field.sql)

    def in_minute(self, field: Field) -> Tree:
        seconds = operation(exp.Mul, extracted("SECOND", field.sql), 1_000_000)
        return operation(exp.Add, seconds, extracted("MICROSECOND", field.sql))

    def json(self, field: Field) -> Tree:
        return sql.only_if(sql.is_set(field.sql), sql.call("TO_JSON_STRING", field.sql))

    def elements(self, array: Field, element: Value) -> Tree:
        name = element.field.sql.name
        source = exp.Var(this=f"{self.write(self.dialect.unnest(array.sql, name))} WITH OFFSET AS {name}_place")
        texts = exp.Select(expressions=[self.joined([element])], from_=exp.From(this=source))
        texts.set("order", exp.Order(expressions=[sql.own_column(f"{name}_place")]))
        return sql.call("ARRAY_TO_STRING", sql.call("ARRAY", texts), sql.text(""))

    def sha256(self, text: Part) -> Tree:
        return sql.call("TO_HEX", sql.call("SHA256", text))

    def microseconds(self, field: Field) -> Tree:
        return sql.call("UNIX_MICROS", sql.call("TIMESTAMP", self.moment(field), sql.text("UTC")))

    def total(self, amount: Part, field: Field | None = None) -> Tree:
        return super().total(amount)
