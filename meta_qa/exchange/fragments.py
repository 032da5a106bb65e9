"""Pieces of imported checks: names and constants in a description's SQL, patterns, and limits on an aggregate.

The SQL made here is text for a description. Like any other, it reaches an engine only through the guard.
"""

from __future__ import annotations

import re
from decimal import Decimal
from math import ceil, floor
from typing import Any, NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.exchange.documents import WrongShape, number
from meta_qa.exchange.drafts import Inexact
from meta_qa.metadata import Argument, Call, make_call
from meta_qa.sql import regex
from meta_qa.sql.guard.grammar import AMBIGUOUS
from meta_qa.sql.syntax import words
from meta_qa.text import wording

_KEYWORDS = AMBIGUOUS | words("""
    all and any array as between case cast collate distinct else end escape extract false filter from group having ilike
    in is like limit not null on or order select similar some then to true union user when where with""")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")
_ANYTHING = "(?s:.*)"


def name_sql(column: str, engine: str | None) -> str:
    """A column, or a field by its path."""
    return ".".join(part if _needs_no_quotes(part) else sql.quoted(part).sql(engine) for part in column.split("."))


def _needs_no_quotes(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)) and name.upper() not in _KEYWORDS


def constant(value: Any) -> Argument:
    if isinstance(value, dict | list):
        raise WrongShape("each listed value should be text, a number or a boolean.")
    return number(value, "each listed value") if isinstance(value, float) else value


def constant_sql(value: Any, engine: str | None) -> str:
    found = constant(value)
    return wording.number(found) if isinstance(found, Decimal) else exp.convert(found).sql(engine)


def row_sql(text: str) -> str:
    """Another tool's SQL. It raises Inexact on a subquery or a window function, which a check may not hold."""
    if re.search(r"\bselect\b|\bover\s*\(", _QUOTED.sub("", text), re.IGNORECASE):
        raise Inexact("its SQL has a subquery or a window function, which a description may not hold.")
    return text.strip()


def count_where(condition: str, value: str = "1", distinct: bool = False) -> str:
    return f"count({'DISTINCT ' * distinct}CASE WHEN {condition} THEN {value} END)"


def search_pattern(pattern: str) -> str:
    """A pattern that matches a whole value just when a search for this one finds something in it."""
    regex.validate(pattern)
    outline = re.sub(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*\]", "x", pattern, flags=re.DOTALL)
    is_plain = not ("\\Q" in pattern or re.search(r"\(\?[a-zA-Z-]", outline) or _has_top_level_bar(outline))
    anchored_start = is_plain and bool(re.match(r"\^(?![*?{])", outline))
    anchored_end = is_plain and outline.endswith("$")
    core = pattern[anchored_start : len(pattern) - anchored_end] if is_plain else f"(?:{pattern})"
    whole = f"{'' if anchored_start else _ANYTHING}{core}{'' if anchored_end else _ANYTHING}"
    regex.validate(whole)
    return whole


def _has_top_level_bar(outline: str) -> bool:
    depth = 0
    for character in outline:
        depth += (character == "(") - (character == ")")
        if character == "|" and not depth:
            return True
    return False


class Limits(NamedTuple):
    """The range of values that an aggregate or a column may take."""

    low: Decimal | None = None
    high: Decimal | None = None
    above: bool = False  # low itself is not allowed
    below: bool = False  # nor is high
    outside: bool = False  # every value but these

    def of_count(self) -> Limits:
        """These limits for a count: whole and inclusive, without any bound that every count meets."""
        low = None if self.low is None else Decimal(floor(self.low) + 1 if self.above else ceil(self.low))
        high = None if self.high is None else Decimal(ceil(self.high) - 1 if self.below else floor(self.high))
        low = low if low and low > 0 else None
        if self.outside and low is None and high is not None:
            return Limits(high + 1).of_count()
        if not self.outside and high is not None and high < (low or 0):
            raise Inexact("no count can meet it.")
        return Limits(low, high, outside=self.outside)

    def comparison(self, value: str) -> str:
        if self.low is not None and self.low == self.high and not (self.above or self.below):
            return f"{value} {'<>' if self.outside else '='} {wording.number(self.low)}"
        sides = [(self.low, ">" if self.above else ">="), (self.high, "<" if self.below else "<=")]
        within = " AND ".join(f"{value} {sign} {wording.number(bound)}" for bound, sign in sides if bound is not None)
        return f"NOT ({within})" if self.outside else within


ANY, NONE = Limits(), Limits(high=Decimal(0))  # any value at all, and a count of 0


def aggregate_within(figure: str, limits: Limits) -> list[Call]:
    """The check that an aggregate is within the limits. The operator `aggregate` takes only inclusive ones."""
    if limits.low is None and limits.high is None:
        return []
    if limits.above or limits.below or limits.outside:
        holds = limits.comparison(figure if re.fullmatch(r"\w+\([^()]*\)", figure) else f"({figure})")
        return [make_call("aggregate", f"CASE ({holds}) WHEN TRUE THEN 1 WHEN FALSE THEN 0 END", min=1)]
    return [make_call("aggregate", figure, min=limits.low, max=limits.high)]


def rows_within(limits: Limits) -> list[Call]:
    limits = limits.of_count()
    if limits.outside or limits == ANY:
        return aggregate_within("count(*)", limits)
    return [make_call("row_count", min=limits.low, max=limits.high)]


def length_within(limits: Limits) -> list[Call]:
    limits = limits.of_count()
    return [] if limits == ANY else [make_call("length", min=limits.low, max=limits.high)]


def values_within(limits: Limits) -> list[Call]:
    low, high = limits[:2]
    calls = [make_call("larger_than", low)] if limits.above and low is not None else []
    calls += [make_call("lower_than", high)] if limits.below and high is not None else []
    inclusive = make_call("between", min=None if limits.above else low, max=None if limits.below else high)
    return [inclusive, *calls] if inclusive.kwargs else calls
