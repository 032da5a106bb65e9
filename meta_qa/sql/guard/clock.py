"""Turns each way of asking the engine for the time into a literal of the run's `now`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from sqlglot import exp

from meta_qa.errors import Mistake
from meta_qa.sql import Phrase, Tree, call, phrase, string_in
from meta_qa.sql.guard.token_stream import TokenStream
from meta_qa.sql.syntax import Syntax, words
from meta_qa.text.times import LiveTime, live_sql, shifted

BARE_CLOCKS = words("current_date current_datetime current_time current_timestamp localtime localtimestamp sysdate")
CLOCKS = {
    **dict.fromkeys(words("current_date curdate today utc_date"), "DATE"),
    **dict.fromkeys(words("current_time curtime get_current_time"), "TIMETZ"),
    **dict.fromkeys(words("localtime current_localtime"), "TIME"),
    **dict.fromkeys(
        words("current_datetime localtimestamp current_localtimestamp getdate sysdate utc_timestamp"), "TIMESTAMP"
    ),
    **dict.fromkeys(words("now current_timestamp get_current_timestamp"), "TIMESTAMPTZ"),
    **dict.fromkeys(words("transaction_timestamp statement_timestamp clock_timestamp"), "TIMESTAMPTZ"),
}
FORMATS = {
    "DATE": "%Y-%m-%d",
    "TIME": "%H:%M:%S.%f",
    "TIMETZ": "%H:%M:%S.%f+00:00",
    "TIMESTAMP": "%Y-%m-%d %H:%M:%S.%f",
    "TIMESTAMPTZ": "%Y-%m-%d %H:%M:%S.%f+00:00",
}
TIME_TYPES = words("date datetime time timetz timestamp timestamptz")

CLOCK_WORD = re.compile(r"\b(now|today|tomorrow|yesterday)\b", re.IGNORECASE)
DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
AS_TIME = "as time"  # the key in a string's meta that says that the engine will read it as a time
COMPARISONS = words("= <> != < <= > >= between")
FALLBACKS, BRANCHES = words("coalesce nvl"), words("then else")


class ClockStrings:
    """Follows the parser, and marks the strings such as 'today' that an engine with `clock_strings` reads as times."""

    def __init__(self, stream: TokenStream) -> None:
        self.stream = stream
        self.maybe_time = True  # unless this condition's last column or cast was something else
        self.time_position = -1  # where the last time column or cast ended

    def note_value(self, time: bool) -> None:
        """Note whether the column or cast that has just been read is a time."""
        self.maybe_time, self.time_position = time, self.stream.at if time else -1

    def reset(self) -> None:
        self.maybe_time = True

    def note_cast(self, value: Tree, type_name: str) -> None:
        self.note_value(time=re.split(r"\W", type_name)[0] in TIME_TYPES)
        if self.maybe_time:
            for literal in filter(self._names_a_clock, _result_strings(value)):
                literal.meta[AS_TIME] = True

    def string(self) -> Tree:
        """Read a string, and refuse it if it could be either a time or text."""
        stream = self.stream
        compared = stream.peek(-1).key in COMPARISONS and self.time_position == stream.at - 1
        is_time = compared or (stream.peek(-2).key, stream.peek(-1).key) == ("DATE", "(")
        literal = exp.Literal.string(stream.advance().text)
        if self.maybe_time and self._names_a_clock(literal) and stream.peek().key not in ("::", "AS"):
            if not is_time:
                raise Mistake(
                    f"{literal.name[:40]!r} could be a time or text here. Add ::timestamptz, ::date or ::text."
                )
            literal.meta[AS_TIME] = True
        return literal

    def _names_a_clock(self, literal: Tree) -> bool:
        return self.stream.syntax.clock_strings and bool(CLOCK_WORD.search(literal.name))


def _result_strings(value: exp.Expr) -> Iterator[Tree]:
    """The strings that may become the value. Those that a column is only compared with must stay as they are."""
    outcomes: list[exp.Expr] = []
    if not value.find(exp.Column):
        yield from value.find_all(exp.Literal)
    elif isinstance(value, exp.Paren):
        outcomes = [value.this]
    elif isinstance(value, exp.Anonymous) and value.name in FALLBACKS:
        outcomes = value.expressions
    elif isinstance(value, exp.Anonymous) and value.name == "CAST":
        outcomes = [value.expressions[0].this]
    elif isinstance(value, Phrase):
        parts = (part for part in value.dfs(lambda node: not isinstance(node, Phrase)) if not isinstance(part, Phrase))
        outcomes = [part for word, part in pairwise(parts) if isinstance(word, exp.Var) and word.name in BRANCHES]
    for outcome in outcomes:
        yield from _result_strings(outcome)


def with_fixed_clock(node: Tree, syntax: Syntax, now: datetime) -> Tree:
    """The node with `now` in place of the clock, or the node itself if it reads no clock."""
    now = now.astimezone(UTC) if now.utcoffset() else now
    if isinstance(node, exp.Literal) and node.meta.get(AS_TIME):
        return _clock_word(node.name, now)
    if not isinstance(node, exp.Anonymous):
        return node
    name, arguments = node.name, node.expressions
    if name in CLOCKS or name in syntax.clocks:
        return _clock(name, arguments, syntax, now)
    if name == "AGE" and len(arguments) == 1:
        return call(name, _literal("DATE", syntax, now), *arguments)
    if name in syntax.clock_arguments:
        at = syntax.clock_arguments[name]
        if len(arguments) <= at or (string_in(arguments[at]) or "").lower() in ("now", "subsec", "subsecond"):
            return call(name, *arguments[:at], _text("TIMESTAMP", now), *arguments[at + 1 :])
    return node


def _clock(name: str, arguments: list[Tree], syntax: Syntax, now: datetime) -> Tree:
    if not arguments:
        is_cut = name == "GETDATE" and not isinstance(now, LiveTime)
        return _literal(syntax.clocks.get(name) or CLOCKS[name], syntax, now.replace(microsecond=0) if is_cut else now)
    if name in syntax.zoned_clocks:
        return call(syntax.zoned_clocks[name], _literal("TIMESTAMPTZ", syntax, now), *arguments)
    raise Mistake(f"{name.lower()} takes no argument here.")


def _literal(type_name: str, syntax: Syntax, now: datetime) -> Tree:
    if type_name in syntax.time_functions:
        return call(syntax.time_functions[type_name], _text("TIMESTAMP", now))
    form, spelling = syntax.time_casts.get(type_name, (type_name, type_name))
    return call("CAST", phrase(_text(form, now), "AS", spelling))


def _text(type_name: str, now: datetime) -> Tree:
    live = None if type_name == "TIMETZ" else live_sql(now, zoned=type_name == "TIMESTAMPTZ")
    return live or exp.Literal.string(now.strftime(FORMATS[type_name]).replace(".000000", ""))


def _clock_word(text: str, now: datetime) -> Tree:
    if text.strip().lower() == "now":
        return _text("TIMESTAMPTZ", now)
    if (days := DAYS.get(text.strip().lower())) is not None and (live := live_sql(shifted(now, days), zoned=False)):
        return call("CAST", phrase(live, "AS", "DATE"))

    def day(match: re.Match[str]) -> str:
        if match[0].lower() not in DAYS:
            raise Mistake(f"{text!r} is not a time. Write now().")
        return str(now.date() + timedelta(days=DAYS[match[0].lower()]))

    return exp.Literal.string(CLOCK_WORD.sub(day, text))
