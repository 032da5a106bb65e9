"""The guard on SQL in descriptions. It accepts only one expression, on the table's own row, with no side effect."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple, cast

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.metadata import Column, Table
from meta_qa.sql import Phrase, Tree
from meta_qa.sql.guard.canonical import canonical_text
from meta_qa.sql.guard.clock import with_fixed_clock
from meta_qa.sql.guard.conditions import NO_CONDITION
from meta_qa.sql.guard.grammar import AGGREGATED, SEPARATORS, ExpressionParser
from meta_qa.sql.guard.limits import MAX_LENGTH, check_size
from meta_qa.sql.syntax import Syntax

OPERANDS = (exp.Column, exp.Dot, exp.Literal, exp.Anonymous, exp.Paren)  # these need no parentheses


class Guarded(NamedTuple):
    """An expression that the guard has accepted."""

    tree: Tree  # can stand as an operand anywhere, and must be written for the engine that it was parsed for
    columns: tuple[Column, ...]  # each once, in the order of their first mention
    canonical: str  # the same for any spacing, letter case, quoting, comment or `now`
    lacks_condition: bool  # it gives a value, such as a number, and not true or false
    reads_clock: bool  # its tree may be different for another `now`


def expression(
    text: str,
    *,
    syntax: Syntax,
    table: Table,
    reference: Callable[[Column], Tree],
    now: datetime,
    aggregate: bool = False,
) -> Guarded:
    """Parse a user's SQL, or raise a Mistake. Each column is replaced by its `reference`, and each clock by `now`."""
    if len(text) > MAX_LENGTH:
        raise Mistake(f"the SQL has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    root = exp.Paren(this=ExpressionParser(text, syntax, table, aggregate).parse().unnest())
    check_size(root, syntax)
    lacks_condition = bool(root.this.meta.get(NO_CONDITION))
    canonical = canonical_text(root.this)
    nodes = cast(list[Tree], list(root.dfs()))
    columns = {node.name: table.column(node.name) for node in nodes if isinstance(node, exp.Column)}
    reads_clock = False
    for node in reversed(nodes):  # children first
        new = reference(columns[node.name]) if isinstance(node, exp.Column) else with_fixed_clock(node, syntax, now)
        if new is not node:
            reads_clock |= not isinstance(node, exp.Column)
            _swap(node, new if isinstance(new, OPERANDS) else exp.Paren(this=new))
    tree = root if isinstance(root.this, Phrase) else root.this.pop()
    return Guarded(tree, tuple(columns.values()), canonical, lacks_condition, reads_clock)


def qualify(tree: Tree, names: Mapping[str, str]) -> None:
    """Give these functions their full names, in place. A call with keywords, such as FROM, is the built-in's anyway."""
    for node in tree.find_all(exp.Anonymous):
        if node.name in names and not (node.name in SEPARATORS and len(node.expressions) == 1):
            node.set("this", names[node.name])


def narrowed(tree: Tree, condition: Tree) -> Tree:
    """A copy of a guarded aggregate expression in which each aggregate sees only the rows that meet the condition."""
    tree = tree.copy()
    for node in [node for node in tree.walk() if node.meta.get(AGGREGATED)]:
        seen = sql.integer(1) if isinstance(node, exp.Star) else cast(Tree, node.copy())
        node.replace(sql.only_if(condition.copy(), seen))
    return tree


def _swap(old: Tree, new: Tree) -> None:
    """Like `replace`, which renumbers all of the siblings each time and so is slow on a long expression."""
    parent, key, index = old.parent, old.arg_key, old.index
    assert parent and key
    if old.meta.get(AGGREGATED):
        new.meta[AGGREGATED] = True
    if index is None:
        parent.set(key, new)
    else:
        parent.args[key][index] = new
        new.parent, new.arg_key, new.index = parent, key, index
