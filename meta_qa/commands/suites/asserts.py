"""Parses the text of an assert into a small tree. A mistake points at the place in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from meta_qa.errors import Mistake, Spot

if TYPE_CHECKING:
    from lark import Lark

MAX_LENGTH = 16_384
MAX_DEPTH = 64
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\\": "\\", '"': '"', "'": "'"}
_INTENDED = {"=": "==", "&": "&&", "|": "||", "and": "&&", "or": "||", "\u201c": '"', "\u2018": "'"}


class AssertNode(NamedTuple):
    """A value in an assert, or an operator with its operands."""

    kind: str  # NUMBER, STRING, TRUE, FALSE, NAME, or the operator
    spot: Spot
    parts: tuple[AssertNode, ...] = ()

    @property
    def text(self) -> str:
        return self.spot.text[self.spot.start : self.spot.end]

    def names(self) -> Iterator[AssertNode]:
        if self.kind == "NAME":
            yield self
        for part in self.parts:
            yield from part.names()


class Assert(NamedTuple):
    claim: AssertNode
    where: AssertNode | None = None

    def names(self) -> list[AssertNode]:
        return [name for node in self if node for name in node.names()]


def parse(text: str) -> Assert:
    from lark import UnexpectedCharacters, UnexpectedToken

    if len(text) > MAX_LENGTH:
        raise Mistake(f"the assert is longer than {MAX_LENGTH:,} characters. Split it.")
    try:
        return Assert(*(_node(part, text, 0) for part in _parser().parse(text).children))
    except UnexpectedCharacters as error:
        start, end = error.pos_in_stream or 0, (error.pos_in_stream or 0) + 1
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise Mistake('the assert ends early: a value or a ")" is missing.', Spot(text, *[len(text)] * 2)) from None
        start, end = error.token.start_pos, error.token.end_pos
    found = text[start:end]
    if found in ("'", '"'):
        raise Mistake(f"the quote {found} is never closed.", Spot(text, start, end))
    advice = f" Write {_INTENDED[found.lower()]}" if found.lower() in _INTENDED else ""
    raise Mistake(f'unexpected "{found[:40]}".{advice}', Spot(text, start, end))


def unescaped(text: str) -> str:
    """Java's escapes, which validatar reads in strings and in inline data."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[0])

    halves = re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", character, text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _node(parsed: Any, text: str, depth: int) -> AssertNode:
    if isinstance(parsed, str):
        token: Any = parsed
        return AssertNode(token.type, Spot(text, token.start_pos, token.end_pos))
    first, *rest = parsed.children
    is_prefix, is_flat = parsed.data in ("unary", "approx"), parsed.data in ("either", "both")
    depth += 1 if is_prefix or is_flat else len(rest) // 2
    if depth > MAX_DEPTH:
        raise Mistake(f"the assert has more than {MAX_DEPTH} levels of operators. Split it.")
    if is_prefix:
        return AssertNode(str(first), _node(first, text, depth).spot, tuple(_node(part, text, depth) for part in rest))
    operators, operands = rest[::2], [_node(part, text, depth) for part in parsed.children[::2]]
    if is_flat:
        return AssertNode(str(operators[0]), _node(operators[0], text, depth).spot, tuple(operands))
    node = operands[0]
    for operator, operand in zip(operators, operands[1:], strict=True):
        node = AssertNode(str(operator), _node(operator, text, depth).spot, (node, operand))
    return node


@cache
def _parser() -> Lark:
    from lark import Lark

    return Lark(Path(__file__).with_suffix(".lark").read_text(encoding="utf-8"), parser="lalr", lexer="basic")
