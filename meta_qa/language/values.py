"""What a parameter's value means: JSON, bare text, or checks."""

from __future__ import annotations

import json
import math
import re
from decimal import Decimal
from typing import Any, NamedTuple

from meta_qa.errors import Mistake, Spot
from meta_qa.language.grammar import QUOTES, Locate, Node, tree
from meta_qa.metadata import Argument, Call, Severity

MAX_DIGITS = 100
_CONSTANTS = {"true": True, "false": False, "null": None}
_NUMBER = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?(\d++))?", re.ASCII)
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][+-]?\d++)?", re.ASCII)
_CHECK_ESCAPE = re.compile(rf"\\([\\{QUOTES}])")
_JSON_ESCAPE = re.compile(rf"((?:\\u[0-9a-fA-F]{{4}})+|\\[/bfnrt])|{_CHECK_ESCAPE.pattern}")
_SURROGATE = re.compile("[\ud800-\udfff]")


class ArgumentMistake(Mistake):
    """A mistake in one check's arguments. It keeps the check as typed, as the parsed arguments cannot show it."""

    typed = ""


class Written(NamedTuple):
    """A check, and its extent in the value that holds it."""

    call: Call
    start: int
    end: int


def bare_value(text: str) -> Any:
    """Unquoted text is itself, unless all of it is a constant or a JSON number."""
    if text == "None" or text.lower() in _CONSTANTS:
        return _CONSTANTS.get(text.lower())
    if len(text) <= MAX_DIGITS and _JSON_NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return json.loads(text)
    return text


def json_value(node: Node, locate: Locate) -> Any:
    if node.kind == "WORD":
        return bare_value(node.text)
    if node.kind == "STRING":
        text = _JSON_ESCAPE.sub(lambda escape: escape[2] or json.loads(f'"{escape[1]}"'), node.text[1:-1])
        if _SURROGATE.search(text) and not _SURROGATE.search(node.text):
            reason = "a \\u escape here gives half of a character. Type the character itself."
            raise Mistake(reason, _spot(node, locate))
        return text
    if node.kind == "list":
        return [json_value(part, locate) for part in node.parts]
    if node.kind == "call":
        raise Mistake("a check belongs under @assert or @warn. If this is text, quote it.", _spot(node, locate))
    members = {}
    for key, value in (member.parts for member in node.parts):
        name = key.text if key.kind == "WORD" else json_value(key, locate)
        if not isinstance(name, str) or name in members:
            raise Mistake("each key must be text, and differ from the others.", _spot(key, locate))
        members[name] = json_value(value, locate)
    return members


def checks(node: Node, locate: Locate, severity: Severity) -> tuple[Written, ...]:
    """The checks of one @assert or @warn: a list or one alone, each quoted or bare."""
    listed = node.kind == "list"
    written = []
    for item in node.parts if listed else [node]:
        call, inside = _unquoted(item, locate, depth=int(listed)) if item.kind == "STRING" else (item, locate)
        written.append(Written(_call(call, inside, severity), item.start, item.end))
    return tuple(written)


def _spot(node: Node, locate: Locate) -> Spot:
    return locate(node.start, node.end)


def _unquoted(string: Node, locate: Locate, depth: int) -> tuple[Node, Locate]:
    """The tree of a quoted check, and a function that maps a position in it to the text as typed."""
    body = string.text[1:-1]
    escaped = {escape.start(1) for escape in _CHECK_ESCAPE.finditer(body)}
    places = [string.start + 1 + at for at in range(len(body) + 1) if at not in escaped]

    def inside(start: int, end: int) -> Spot:
        return locate(places[start], places[end])

    return tree(_CHECK_ESCAPE.sub(r"\1", body), inside, depth), inside


def _call(node: Node, locate: Locate, severity: Severity) -> Call:
    name, *arguments = node.parts if node.kind == "call" else [node]
    if name.kind != "WORD" or _NUMBER.fullmatch(name.text) or bare_value(name.text) != name.text:
        raise Mistake("expected a check, such as not_null or between(min=0).", _spot(name, locate))
    args: list[Argument] = []
    kwargs: list[tuple[str, Argument]] = []
    spots: dict[int | str, Spot] = {}
    faults: list[tuple[str, Node]] = []  # these make only this check an error
    for argument in arguments:
        if argument.kind == "named":
            keyword, value = argument.parts[0].text.lower(), argument.parts[1]
            if keyword in spots:
                faults.append((f'"{keyword}" is given twice. Keep one.', argument))
            kwargs.append((keyword, _argument(value, locate, faults)))
            spots[keyword] = _spot(value, locate)
        else:
            if kwargs:
                faults.append((f"a positional argument follows a named one. {_order_advice(argument)}", argument))
            spots[len(args)] = _spot(argument, locate)
            args.append(_argument(argument, locate, faults))
    mistake = None
    if faults:
        mistake = ArgumentMistake(faults[0][0], _spot(faults[0][1], locate))
        mistake.typed = f"{name.text.lower()}({', '.join(map(_typed, arguments))})"
    return Call(name.text.lower(), tuple(args), tuple(kwargs), severity, _spot(name, locate), spots, mistake)


def _typed(argument: Node) -> str:
    parts = [_typed(part) for part in argument.parts]
    return {"named": "=".join(parts), "list": f"[{', '.join(parts)}]"}.get(argument.kind, argument.text)


def _order_advice(argument: Node) -> str:
    if argument.text[:1].isdigit():
        return "Write numbers without commas (1000, 0.5), or name the argument."
    return "Name it, or move it to the front."


def _argument(node: Node, locate: Locate, faults: list[tuple[str, Node]]) -> Argument:
    if node.kind == "STRING":
        return _CHECK_ESCAPE.sub(r"\1", node.text[1:-1])
    if node.kind == "list":
        return tuple(_argument(part, locate, faults) for part in node.parts)
    if node.kind != "WORD":
        raise Mistake("an argument is a number, text, a name or a list. Put SQL in quotes.", _spot(node, locate))
    digits = _NUMBER.fullmatch(node.text)
    if not digits:
        constant_or_name: Argument = bare_value(node.text)
        return constant_or_name
    if len(digits[1] or "") <= 4:
        number = Decimal(node.text)
        if len(number.as_tuple().digits) <= MAX_DIGITS and abs(number.adjusted()) <= 324 and math.isfinite(number):
            return int(number) if node.text.lstrip("+-").isdigit() else number
    faults.append(("this number is too long, too large or too small. Round it, or quote it if it is text.", node))
    return node.text
