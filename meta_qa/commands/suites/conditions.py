"""Translates an assert into a condition in DuckDB's SQL."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.commands.suites.asserts import AssertNode, unescaped
from meta_qa.commands.suites.scratch import ScratchColumn, ScratchDatabase, ValueKind
from meta_qa.errors import Mistake
from meta_qa.sql import Tree

_COMPARISONS: dict[str, type[Tree]] = {
    "==": exp.EQ,
    "!=": exp.NEQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
}
_ARITHMETIC: dict[str, type[Tree]] = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul, "/": exp.Div, "%": exp.Mod}
_NOUNS = {"number": "a number", "text": "text", "boolean": "true or false", "time": "a time"}
DECLARE = "Give the column a type: LONG or DOUBLE in a csv's metadata, or a CAST in SQL."


class Operand(NamedTuple):
    """A translated part of an assert, with the kind of value that it gives."""

    sql: Tree  # a time is its milliseconds since 1970, as in validatar
    kind: ValueKind
    node: AssertNode
    is_float: bool = False


@dataclass(frozen=True)
class AssertTranslator:
    """Writes the SQL for an assert's nodes, and converts each operand to the kind that its operator needs."""

    columns: Mapping[str, ScratchColumn]  # by their names as the assert writes them
    scratch: ScratchDatabase
    exact: bool = True  # if false, fractions and all arithmetic are in doubles

    def condition(self, node: AssertNode) -> Tree:
        return self._as("boolean", self._value(node)).sql

    def _value(self, node: AssertNode) -> Operand:
        if not node.parts:
            return self._column(node) if node.kind == "NAME" else self._constant(node)
        if node.kind in ("&&", "||"):
            combine = sql.all_of if node.kind == "&&" else sql.any_of
            return Operand(sql.parenthesised(combine(map(self.condition, node.parts))), "boolean", node)
        if node.kind == "!":
            return Operand(sql.parenthesised(sql.negated(self.condition(node.parts[0]))), "boolean", node)
        values = [self._value(part) for part in node.parts]
        if node.kind == "approx":
            return Operand(_approx(*self._operands("number", values, self.exact)), "boolean", node)
        if node.kind in _COMPARISONS:
            return Operand(self._comparison(node, *values), "boolean", node)
        if len(values) == 1:
            number = self._as("number", values[0])
            return Operand(sql.parenthesised(exp.Neg(this=number.sql)), "number", node, number.is_float)
        return self._arithmetic(node, *values)

    def _constant(self, node: AssertNode) -> Operand:
        if node.kind == "NUMBER":
            return self._number(node.text, node)
        if node.kind == "STRING":
            first, *rest = (sql.text(part) for part in unescaped(node.text[1:-1]).split("\0"))
            return Operand(sql.call("concat_ws", sql.call("chr", sql.integer(0)), first, *rest), "text", node)
        return Operand(exp.Boolean(this=node.kind == "TRUE"), "boolean", node)

    def _number(self, digits: str, node: AssertNode) -> Operand:
        is_float = "e" in digits.lower() or len(digits) > 38
        scale = len(digits.partition(".")[2])
        type_name = "DOUBLE" if is_float else f"DECIMAL({len(digits)}, {scale})"
        return self._cast(sql.text(digits), type_name, node)

    def _cast(self, value: Tree, type_name: str, node: AssertNode) -> Operand:
        type_name = type_name if self.exact or type_name.endswith(("BIGINT", " 0)")) else "DOUBLE"
        return Operand(sql.cast(value, type_name), "number", node, type_name == "DOUBLE")

    def _column(self, node: AssertNode) -> Operand:
        column = self.columns[node.text]
        if column.kind == "number":
            return self._cast(column.sql, self.scratch.number_type(column), node)
        return Operand(_milliseconds(column.sql) if column.kind == "time" else column.sql, column.kind, node)

    def _as(self, kind: ValueKind, value: Operand) -> Operand:
        node = value.node
        if value.kind == kind or {value.kind, kind} == {"number", "time"}:
            return value
        if value.kind == "null":
            return Operand(exp.Null(), kind, node)
        if value.kind != "text":
            raise Mistake(f"this is {_NOUNS[value.kind]}, where {_NOUNS[kind]} is needed.", node.spot)
        if node.parts:
            raise Mistake(f'"+" joins text here, where {_NOUNS[kind]} is needed. {DECLARE}', node.spot)
        if kind == "time":
            return Operand(_milliseconds(sql.cast(value.sql, "TIMESTAMPTZ")), kind, node)
        if kind == "boolean":
            return Operand(sql.cast(value.sql, "BOOLEAN"), kind, node)
        if node.kind == "STRING":
            return self._number(node.text[1:-1].strip() or "?", node)
        return self._cast(value.sql, self.scratch.number_type(self.columns[node.text]), node)

    def _operands(self, kind: ValueKind, values: list[Operand], exact: bool = True) -> list[Operand]:
        values = [self._as(kind, value) for value in values]
        if exact and not any(value.is_float for value in values):
            return values
        # Straight from the digits: by way of a DECIMAL, the last bit can differ.
        trees = (value.sql.this if isinstance(value.sql, exp.Cast) else value.sql for value in values)
        return [self._cast(tree, "DOUBLE", value.node) for tree, value in zip(trees, values, strict=True)]

    def _arithmetic(self, node: AssertNode, left: Operand, right: Operand) -> Operand:
        if node.kind == "+" and left.kind == right.kind == "text":
            return Operand(sql.parenthesised(exp.DPipe(this=left.sql, expression=right.sql)), "text", node)
        if node.kind == "+" and "null" in (left.kind, right.kind):
            return Operand(exp.Null(), "null", node)
        kind: ValueKind = "time" if "time" in (left.kind, right.kind) else "number"
        left, right = self._operands(kind, [left, right], self.exact)
        by = sql.call("nullif", right.sql, sql.integer(0)) if node.kind in "/%" else right.sql
        result = sql.parenthesised(_ARITHMETIC[node.kind](this=left.sql, expression=by))
        return Operand(result, "number", node, left.is_float or right.is_float or node.kind == "/")

    def _comparison(self, node: AssertNode, left: Operand, right: Operand) -> Tree:
        kinds: tuple[ValueKind, ...] = ("time", "number", "boolean", "text", "null")
        kind = next(kind for kind in kinds if kind in (left.kind, right.kind))
        one, other = map(_comparable, self._operands(kind, [left, right]))
        compare = _COMPARISONS[node.kind]
        result = sql.parenthesised(compare(this=one, expression=other))
        if kind != "text" or node.kind in ("==", "!="):
            return result
        # As text, "9" comes after "10". Which order was meant cannot be told.
        one, other = (exp.TryCast(this=side.copy(), to=exp.DataType.build("DOUBLE")) for side in (one, other))
        differs = exp.NEQ(this=sql.parenthesised(compare(this=one, expression=other)), expression=result.copy())
        return _error_if(differs, f'"{node.kind}" meets text that sorts otherwise as numbers. {DECLARE}', result)


def _approx(value: Operand, target: Operand, share: Operand) -> Tree:
    ends = [
        sql.operation(exp.Mul, target.sql.copy(), sql.operation(sign, 1, share.sql.copy()))
        for sign in (exp.Sub, exp.Add)
    ]
    low, high = (
        _comparable(target._replace(sql=sql.call(pick, *(end.copy() for end in ends))))
        for pick in ("least", "greatest")
    )
    within = sql.parenthesised(exp.Between(this=_comparable(value), low=low, high=high))
    is_share = exp.Between(this=share.sql, low=sql.integer(0), high=sql.integer(1))
    return _error_if(sql.negated(is_share), "the share in approx() must be between 0 and 1.", within)


def _comparable(value: Operand) -> Tree:
    """DuckDB takes NaN for the largest number, where it should satisfy no comparison."""
    return sql.call("nullif", value.sql, sql.cast(sql.text("NaN"), "DOUBLE")) if value.is_float else value.sql


def _error_if(broken: Tree, reason: str, value: Tree) -> Tree:
    return sql.choice((broken, sql.call("error", sql.text(reason))), otherwise=value)


def _milliseconds(time: Tree) -> Tree:
    return sql.parenthesised(exp.Mul(this=sql.call("epoch_us", time), expression=exp.Literal.number("0.001")))
