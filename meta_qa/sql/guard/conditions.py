"""Tells a number from a condition. Some engines take any number but 0 for true, so that a check could not fail."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from sqlglot import exp

from meta_qa.errors import Mistake
from meta_qa.metadata import Kind, Table
from meta_qa.sql import Tree
from meta_qa.sql.syntax import Syntax, words

NO_CONDITION = "no condition"  # the key in a node's meta that says whether it is something other than a condition
ARITHMETIC = words("+ - * / // % ** div mod")
NUMBER_FUNCTIONS = words("""
    abs array_length cardinality ceil ceiling char_length character_length date_diff date_part datediff day exp extract
    floor hour len length ln log log10 minute mod month octet_length pow power round sign sqrt strlen trunc year""")
VALUE_OPERATORS = ARITHMETIC | words("|| & | << >> ^ # -> ->>") | {"AT TIME ZONE"}
# The functions that give one of their arguments, and which those are.
CHOICES = (
    dict.fromkeys(words("coalesce greatest ifnull least nvl try"), slice(None))
    | dict.fromkeys(words("if iff iif nvl2"), slice(1, None))
    | {"NULLIF": slice(1)}
)
TAKE_A_CONDITION = words("if iff iif bool_and bool_or count_if countif")  # as their first argument
NOT_A_CONDITION = (
    "a value stands where a condition belongs. Compare it with something, as in x <> 0, on each side of AND and OR."
)


def require_condition(node: Tree) -> Tree:
    if node.meta.get(NO_CONDITION):
        raise Mistake(NOT_A_CONDITION)
    return node


def chooses_a_value(outcomes: Sequence[Tree]) -> bool:
    """Whether a CASE or a function may give something that is no condition. 0 and 1 count as false and true."""
    return any(each.meta.get(NO_CONDITION) and not _is_bit(each) for each in outcomes)


def lacks_condition(parts: Sequence[Tree | str], table: Table, syntax: Syntax) -> bool:
    """Whether an expression is something other than a condition. Beside AND, OR or NOT, that is a mistake."""
    terms = list(_terms(parts))
    lacks = any(_is_value(term, table, syntax) for term in terms)
    if lacks and len(terms[0]) < len(parts):
        raise Mistake(NOT_A_CONDITION)
    return lacks


def _terms(parts: Sequence[Tree | str]) -> Iterator[list[Tree | str]]:
    """Split an expression at each AND and OR, except for the AND of a BETWEEN."""
    term: list[Tree | str] = []
    open_betweens = 0
    for part in parts:
        word = part if isinstance(part, str) else ""
        if word == "OR" or (word == "AND" and not open_betweens):
            yield term
            term = []
        elif word != "NOT":
            open_betweens += ("BETWEEN" in word) - (word == "AND")
            term.append(part)
    yield term


def _is_value(term: list[Tree | str], table: Table, syntax: Syntax) -> bool:
    """Whether a term is a value and no condition. In doubt we say that it is, unless the engine would refuse one."""
    is_strict = syntax.strict_conditions
    # A "~" that follows an operand matches a pattern, and any other is a bitwise NOT.
    operators = {
        "-" if part == "~" and isinstance(previous, str) else part
        for previous, part in pairwise(["", *term])
        if isinstance(part, str)
    }
    if operators:
        return operators <= (ARITHMETIC if is_strict else VALUE_OPERATORS)
    node = term[0]
    assert not isinstance(node, str)
    if NO_CONDITION in node.meta:
        return bool(node.meta[NO_CONDITION])
    if isinstance(node, exp.Paren):
        return bool(node.this.meta.get(NO_CONDITION))
    if isinstance(node, exp.Column):
        column = table.column(node.name)
        return not (column.kind is Kind.BOOLEAN or column.untyped or (is_strict and column.kind is Kind.OTHER))
    if is_strict:
        is_number = isinstance(node, exp.Anonymous) and node.name in NUMBER_FUNCTIONS
        return is_number or isinstance(node, exp.Literal | exp.Neg)
    if isinstance(node, exp.Anonymous) and node.name in CHOICES:
        return chooses_a_value(node.expressions[CHOICES[node.name]])
    if isinstance(node, exp.Anonymous):
        return node.name not in syntax.predicates
    return not isinstance(node, exp.Var)  # which is TRUE, FALSE or NULL


def _is_bit(node: Tree) -> bool:
    return isinstance(node, exp.Literal) and node.name.lower() in ("0", "1", "t", "f", "true", "false")
