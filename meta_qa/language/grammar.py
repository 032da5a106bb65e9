"""Parses the value of one parameter into a small tree, or raises a mistake that says where it is and how to fix it.

JSON and checks share these shapes, and values.py gives them a meaning. A comma may follow the last item in brackets.

    value     STRING | WORD | list | object | call
    list      "[" value, ... "]"
    object    "{" member, ... "}"
    member    value ":" value
    call      WORD "(" (value | named), ... ")"
    named     WORD "=" value
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from meta_qa.errors import Mistake, Spot

MAX_DEPTH = 32
SINGLE_CURLY, DOUBLE_CURLY = "\u2018\u2019", "\u201c\u201d"
QUOTES = "'\"" + SINGLE_CURLY + DOUBLE_CURLY
# Consoles curl a quote either way, and write an apostrophe as a closing one: before a letter it closes nothing.
STRING = "|".join(
    [
        r"'(?:[^'\\]|\\[\s\S])*+'",
        r'"(?:[^"\\]|\\[\s\S])*+"',
        rf"[{SINGLE_CURLY}](?:[^{SINGLE_CURLY}\\]|\\[\s\S]|{SINGLE_CURLY[1]}(?=\w))*+[{SINGLE_CURLY}]",
        rf"[{DOUBLE_CURLY}](?:[^{DOUBLE_CURLY}\\]|\\[\s\S])*+[{DOUBLE_CURLY}]",
    ]
)
# Wider than \w, which leaves out the accents and vowel signs of many scripts.
WORD = rf"(?:[\w.+$-]|[^\x00-\x7f\s{QUOTES}])++"

_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_NESTING = re.compile(rf"{STRING}|[\[\](){{}}{QUOTES}]")
_TOKEN = re.compile(rf"(?P<STRING>{STRING})|(?P<WORD>{WORD})|\S")

Locate: TypeAlias = Callable[[int, int], Spot]


class Node(NamedTuple):
    kind: str  # a rule of the grammar, STRING, WORD, or a sign such as a comma
    start: int
    end: int
    text: str = ""  # of a STRING or WORD, as typed
    parts: tuple[Node, ...] = ()


def tree(text: str, locate: Locate, depth: int = 0) -> Node:
    """Parse one value, which stands inside `depth` brackets. `locate` finds a stretch of it in what was typed."""
    _check_nesting(text, locate, depth)
    parser = _Parser(text, locate)
    value = parser.value()
    parser.take("END")
    return value


class _Parser:
    """Reads the tokens of one value from left to right. Each method takes those of one rule."""

    def __init__(self, text: str, locate: Locate) -> None:
        self.text, self.locate = text, locate
        self.tokens = (Node(each.lastgroup or each[0], *each.span(), each[0]) for each in _TOKEN.finditer(text))
        self.end = Node("END", len(text), len(text))
        self.next = next(self.tokens, self.end)

    def take(self, *kinds: str) -> Node:
        """The next token, which must be of one of these kinds."""
        token = self.next
        if token.kind not in kinds:
            raise Mistake(_unexpected(token, self.text), self.locate(token.start, token.end))
        self.next = next(self.tokens, self.end)
        return token

    def value(self) -> Node:
        first = self.take("STRING", "WORD", "[", "{")
        if first.kind == "[":
            return self._items("list", first, self.value, "]")
        if first.kind == "{":
            return self._items("object", first, self._member, "}")
        if first.kind == "WORD" and self.next.kind == "(":
            self.take("(")
            call = self._items("call", first, self._argument, ")")
            return call._replace(parts=(first, *call.parts))
        return first

    def _items(self, kind: str, first: Node, item: Callable[[], Node], closer: str) -> Node:
        items = []
        while self.next.kind != closer:
            items.append(item())
            if self.next.kind != closer:
                self.take(",")
        return Node(kind, first.start, self.take(closer).end, "", tuple(items))

    def _member(self) -> Node:
        return self._pair("member", self.value(), ":")

    def _argument(self) -> Node:
        first = self.value()
        return self._pair("named", first, "=") if first.kind == "WORD" and self.next.kind == "=" else first

    def _pair(self, kind: str, key: Node, sign: str) -> Node:
        self.take(sign)
        value = self.value()
        return Node(kind, key.start, value.end, "", (key, value))


def _unexpected(token: Node, text: str) -> str:
    if token.kind == "END":
        return "a value is missing here."
    if len(token.text) == 1 and not token.text.isprintable():
        return f"there is an invisible character here, U+{ord(token.text):04X}. Remove it."
    return f'unexpected "{token.text[:40]}". {_advice(text, token.start)}'


def _unclosed(text: str, locate: Locate, depth: int = 0) -> list[int]:
    """Where the brackets that are still open at the end of the text stand."""
    opened: list[int] = []
    for token in _NESTING.finditer(text):
        found = token[0]
        if len(found) == 1 and found in QUOTES:
            raise Mistake(
                f"the quote {found} is never closed. Close it, or write a quote inside text as \\{found}",
                locate(*token.span()),
            )
        if found in _CLOSERS:
            opened.append(token.start())
            if depth + len(opened) > MAX_DEPTH:
                raise Mistake(f"more than {MAX_DEPTH} levels of nesting. Flatten the value.", locate(*token.span()))
        elif found in _CLOSERS.values():
            if not opened:
                raise Mistake(f'"{found}" closes nothing. Remove it, or add its opening one.', locate(*token.span()))
            if _CLOSERS[text[opened[-1]]] != found:
                break
            opened.pop()
    return opened


def _check_nesting(text: str, locate: Locate, depth: int) -> None:
    if opened := _unclosed(text, locate, depth):
        at = opened[-1]
        raise Mistake(f'"{text[at]}" is never closed. Add "{_CLOSERS[text[at]]}".', locate(at, at + 1))


def _advice(text: str, at: int) -> str:
    found, before = text[at], text[:at].rstrip()
    opened = _unclosed(before, partial(Spot, before))
    if not opened:
        if found == "@":
            return 'Put ";" before it.'
        if found == "," and text[0] not in "[{":
            return "Put several values in brackets: [a, b]."
        return 'Put all of the value inside one pair of quotes or brackets, and ";@name=" before the next.'
    if found in ",)]}":
        return "A value is missing before it."
    if text[opened[-1]] == "(":
        return 'Put "," between arguments, and quotes around SQL, patterns and text with spaces.'
    return 'Put "," between items, "()" around arguments, and quotes around text with spaces.'
