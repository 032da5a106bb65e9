"""Rewrites users' SQL where SQLite would silently give a wrong answer: it casts 'x' to 0, and has no time types."""

from __future__ import annotations

import re

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.integrations.sqlite.checked_values import CASTABLE, CHECKED_READS, checked_read
from meta_qa.metadata import TIMES, Kind
from meta_qa.sql import Phrase, Sql, Tree
from meta_qa.sql.fields import Field

FIELD = "field"  # in a node's meta: the column that it stands for
MAX_LENGTH = 20_000  # characters of a value; a checked read repeats it, so nested ones grow fast
# To find comparisons, we write a letter for each part of a phrase: t for a time column, v for another value, and:
LETTERS = {
    **dict.fromkeys(("=", "==", "<>", "<", "<=", ">", ">="), "c"),
    **dict.fromkeys(("BETWEEN", "NOT BETWEEN"), "b"),
    **dict.fromkeys(("OR", "NOT", "CASE", "WHEN", "THEN", "ELSE", "END", "WHERE", "AS", "DISTINCT"), " "),
    "AND": "&",
}
COMPARISON = re.compile(r"(?<![^ &])([tv]c[tv]|[tv]b[tv]&[tv])(?![^ &])")  # with no tighter operator beside it


def add_type_checks(tree: Tree) -> None:
    for node in reversed(list(tree.dfs())):  # inner parts first
        if isinstance(node, Phrase) and not isinstance(node.parent, Phrase):
            _compare_times(list(node.flatten(unnest=False)))
        elif isinstance(node, exp.Anonymous) and node.name == "CAST":
            _check_cast(node)
        elif isinstance(node, exp.Anonymous) and node.name == "TYPEOF":
            # This is how users find the values that do not fit, so it sees them as they are.
            node.set("expressions", [field.sql if (field := _field(each)) else each for each in node.expressions])


def _compare_times(parts: list[exp.Expr]) -> None:
    for found in COMPARISON.finditer("".join(map(_letter, parts))):
        if "t" in found[0]:
            for operand in parts[found.start() : found.end() : 2]:
                is_date = (field := _field(operand)) and field.kind is Kind.DATE
                _, template = CHECKED_READS[Kind.DATE if is_date else Kind.TIMESTAMP]
                _wrap(operand, template, "a value in a comparison of times is not an ISO time. Try datetime().")


def _field(part: exp.Expr) -> Field | None:
    field: Field | None = part.unnest().meta.get(FIELD)
    return field


def _letter(part: exp.Expr) -> str:
    if (field := _field(part)) and field.kind in TIMES:
        return "t"
    if isinstance(part, exp.Literal) and not re.match(r"\d{4}-\d\d-\d\d", part.name):
        return "?"  # as in day <> '', which leaves out what is no time
    return LETTERS.get(part.name, "?") if isinstance(part, exp.Var) else "v"


def _check_cast(cast: exp.Anonymous) -> None:
    """The guard's cast holds the phrase `value AS type`."""
    value, target = cast.expressions[0].this, cast.expressions[0].expression.expression
    if not re.search("CHAR|CLOB|TEXT|BLOB", target.name):
        _wrap(value, CASTABLE, f"a value is not a number, and SQLite's cast to {target.name} would make one up.")


def _wrap(value: exp.Expr, template: str, message: str) -> None:
    if len(written := Sql(value.sql("sqlite"))) > MAX_LENGTH:
        raise Mistake("its casts and comparisons of times nest too deeply for SQLite. Split the check.")
    value.replace(sql.parenthesised(checked_read(template, sql.parenthesised(written), message)))
