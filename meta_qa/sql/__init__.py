"""The builders of sqlglot trees that all queries use. Unlike sqlglot's own, they never parse text and never copy."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import NewType, TypeAlias

from sqlglot import exp

Tree: TypeAlias = exp.Expression
Sql = NewType("Sql", str)  # the text that a dialect wrote for a tree, which is cheap to compare and to reuse
Part: TypeAlias = Tree | Sql
# Every dialect writes this node as its two children with a space between them, and nothing else.
Phrase = exp.Opclass


def tree(part: Part) -> Tree:
    """The part as a tree. SQL that is already text becomes a node that is written as it stands."""
    return exp.Var(this=part) if isinstance(part, str) else part


def grouped(part: Part) -> Tree:
    """The part in a form that is safe as an operand. `Dialect.write` has already put parentheses around text."""
    return exp.Paren(this=part) if isinstance(part, exp.Connector) else tree(part)


def parenthesised(part: Part) -> Tree:
    return exp.Paren(this=tree(part))


def quoted(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def bare(name: str) -> exp.Identifier:
    """An unquoted name, which is only for our own aliases."""
    return exp.Identifier(this=name, quoted=False)


def text(value: str) -> Tree:
    return exp.Literal(this=value, is_string=True)


def integer(value: int) -> Tree:
    return exp.Literal(this=str(value), is_string=False)


def string_in(node: exp.Expr) -> str | None:
    """The text of a string literal, and None for any other node."""
    return node.name if isinstance(node, exp.Literal) and node.is_string else None


def phrase(*parts: Tree | str) -> Tree:
    """The parts side by side, in this order. A `str` is one of our own keywords or operators, never users' text."""
    if len(parts) == 1:
        return exp.Var(this=parts[0]) if isinstance(parts[0], str) else parts[0]
    half = len(parts) // 2  # so that a long phrase is a shallow tree
    return Phrase(this=phrase(*parts[:half]), expression=phrase(*parts[half:]))


def operation(operator: type[exp.Binary], *operands: Part | int) -> Tree:
    """The operands with the operator between them, in parentheses. A plain number stands for its literal."""
    trees = [integer(operand) if isinstance(operand, int) else tree(operand) for operand in operands]
    return exp.Paren(this=reduce(lambda left, right: operator(this=left, expression=right), trees))  # type: ignore[arg-type, return-value]


def call(function: str, *arguments: Part) -> Tree:
    """A function under exactly this name, which sqlglot does not translate."""
    return exp.Anonymous(this=function, expressions=[tree(argument) for argument in arguments])


def cast(value: Part, type_name: str) -> Tree:
    """A cast to a type under exactly this name."""
    return exp.Cast(this=tree(value), to=exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=type_name))


def all_of(conditions: Iterable[Part | None]) -> Tree:
    parts = [grouped(part) for part in conditions if part is not None]
    return reduce(lambda left, right: exp.And(this=left, expression=right), parts)


def any_of(conditions: Iterable[Part | None]) -> Tree:
    parts = [grouped(part) for part in conditions if part is not None]
    return reduce(lambda left, right: exp.Or(this=left, expression=right), parts)


def negated(condition: Part) -> Tree:
    return exp.Not(this=parenthesised(condition))


def not_true(condition: Part) -> Tree:
    """The condition is false or NULL."""
    return exp.EQ(this=choice((condition, integer(1)), otherwise=integer(0)), expression=integer(0))


def is_null(value: Part) -> Tree:
    return exp.Is(this=tree(value), expression=exp.Null())


def is_set(value: Part) -> Tree:
    return exp.Is(this=tree(value), expression=exp.Not(this=exp.Null()))


def equal(left: Part, right: Part) -> Tree:
    return exp.EQ(this=tree(left), expression=tree(right))


def among(value: Part, items: Iterable[Tree | int]) -> Tree:
    """The condition `value IN (items)`. A plain number stands for its literal."""
    return exp.In(this=tree(value), expressions=[integer(item) if isinstance(item, int) else item for item in items])


def choice(*branches: tuple[Part, Part], otherwise: Part | None = None) -> Tree:
    """A CASE with a WHEN for each pair of a condition and a value."""
    ifs = [exp.If(this=tree(condition), true=tree(value)) for condition, value in branches]
    return exp.Case(ifs=ifs, default=None if otherwise is None else tree(otherwise))


def only_if(condition: Part | None, value: Part) -> Tree:
    """The value where the condition is true, and NULL elsewhere, without evaluating it there."""
    return tree(value) if condition is None else choice((condition, value))


def replaced(value: Part, *pairs: tuple[str, str]) -> Tree:
    for old, new in pairs:
        value = call("REPLACE", value, text(old), text(new))
    return tree(value)


def extracted(unit: str, value: Part) -> Tree:
    return exp.Extract(this=exp.Var(this=unit), expression=tree(value))


def count(value: Part | None = None) -> Tree:
    return exp.Count(this=exp.Star() if value is None else tree(value))


def minus(left: Part, right: Part) -> Tree:
    return exp.Sub(this=tree(left), expression=tree(right))


def named(value: Part, alias: str) -> Tree:
    return exp.Alias(this=tree(value), alias=bare(alias))


def own_column(alias: str) -> Tree:
    """A column by an unquoted name: one of our aliases, or a column of a system view."""
    return exp.Column(this=bare(alias))


def dotted(value: Tree, *names: str) -> Tree:
    """The value followed by each of these names in quotes, as in value."a"."b"."""
    return reduce(lambda holder, name: exp.Dot(this=holder, expression=quoted(name)), names, value)


def table(name: str, schema: str, database: str = "") -> exp.Table:
    return exp.Table(this=quoted(name), db=quoted(schema), catalog=quoted(database) if database else None)


def select(values: Iterable[Part], source: Part) -> exp.Select:
    return exp.Select(expressions=[tree(value) for value in values], from_=exp.From(this=tree(source)))


def select_from(values: Iterable[Part], inner: Tree, alias: str = "qa_s") -> exp.Select:
    """The values from a subquery."""
    return select(values, exp.Subquery(this=inner, alias=exp.TableAlias(this=bare(alias))))


def union_all(selects: Iterable[Tree]) -> Tree:
    """The rows of one or more selects."""
    return reduce(lambda left, right: exp.Union(this=left, expression=right, distinct=False), selects)


def filtered(select: exp.Select, conditions: Iterable[Part | None]) -> exp.Select:
    """The same select, with these conditions added to its WHERE clause."""
    earlier = select.args.get("where")
    if present := [each for each in (earlier and earlier.this, *conditions) if each is not None]:
        select.set("where", exp.Where(this=all_of(present)))
    return select
