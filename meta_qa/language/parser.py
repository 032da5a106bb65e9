"""From a description to its Annotation: prose, then parameters, some of which hold checks."""

from __future__ import annotations

import json
import re
from copy import deepcopy
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from meta_qa.errors import Mistake, Spot
from meta_qa.language import near_misses, values
from meta_qa.language.grammar import QUOTES, STRING, tree
from meta_qa.language.near_misses import NAME, ROW_FILTERS, SETTINGS, SEVERITIES
from meta_qa.metadata import Annotation, Argument, Call

MAX_BYTES = 64 * 1024
_LISTED = frozenset({*SEVERITIES, *SETTINGS, "qa"})
_NEED_A_VALUE = frozenset({*SEVERITIES, "ignore", *ROW_FILTERS})
_NO_PARAMETERS = Annotation()
_OPENERS = tuple(QUOTES + "[{")
_ANY_SIGN = re.compile(r"[@=\[;:_(]")  # text with none of these holds no parameter, and no near miss of one
_MARK = re.compile(rf"@({NAME})\s*+=\s*+")
_MARK_OR_STRING = re.compile(rf"{_MARK.pattern}|{STRING}|([{QUOTES}])")


class Mark(NamedTuple):
    """A `;@name=` in a description."""

    name: str
    start: int  # of the ";", or else of the white space
    at: int  # of the "@"
    value_at: int


class WrittenParameter(NamedTuple):
    """One parameter as typed. It runs from its mark to the next."""

    mark: Mark
    value_end: int
    end: int
    value: Any  # under @assert and @warn, a tuple of values.Written
    spot: Spot
    mistake: Mistake | None


def parse(text: str) -> Annotation:
    """Parse one description, or raise the first Mistake in it."""
    annotation = read(text)
    for mistake in (annotation.mistake, *(call.mistake for call in annotation.checks)):
        if mistake:
            raise Mistake(mistake.reason, mistake.spot)  # a new one, since the cache shares the other
    return replace(annotation, params=deepcopy(annotation.params))


def read(text: str) -> Annotation:
    """Parse one description, and return any mistake in the result. Its values are cached, so do not change them."""
    if len(text) > MAX_BYTES // 4 and len(text.encode(errors="replace")) > MAX_BYTES:
        start = text[:200]
        reason = f"the description is longer than {MAX_BYTES // 1024} KiB. Shorten it."
        return Annotation(start.strip(), mistake=Mistake(reason, Spot(start, 0, 1)))
    if not _ANY_SIGN.search(text):
        return Annotation(text.strip())
    first = _next_mark(text, 0)
    prose = (text[: first.start] if first else text).strip()
    rest = _parameters_part(text[first.at :]) if first else _NO_PARAMETERS
    if mistake := _mistake_in_prose(prose, _is_annotated(rest)):
        return Annotation(prose, mistake=mistake)
    return Annotation(prose, rest.params, rest.checks, rest.spots, rest.mistake)


@lru_cache(maxsize=4096)
def _mistake_in_prose(prose: str, is_annotated: bool) -> Mistake | None:
    try:
        near_misses.check_text(prose)
        if is_annotated:
            near_misses.check_settings(prose)
    except Mistake as mistake:
        return mistake.with_traceback(None)
    return None


def param_text(annotation: Annotation, name: str) -> str | None:
    """A parameter as text, or None where it is absent or null. A number stays as typed: `@title=1.10` is not 1.1."""
    value, spot = annotation.params.get(name), annotation.spots.get(name)
    if spot and isinstance(value, float):
        return spot.text[spot.start : spot.end]
    return None if value is None else _text(value)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return json.dumps(value, ensure_ascii=False, default=float) if isinstance(value, dict | bool) else str(value)


def as_json(annotation: Annotation) -> dict[str, Any]:
    """What `meta-qa parse` prints."""
    document: dict[str, Any] = {"prose": annotation.prose, "params": dict(annotation.params), "assert": [], "warn": []}
    for call in annotation.checks:
        kwargs = {keyword: _plain(value) for keyword, value in call.kwargs}
        document[call.severity].append({"name": call.name, "args": _plain(call.args), "kwargs": kwargs})
    return document


def parameters(text: str) -> list[WrittenParameter]:
    """Each parameter of a description. From a mistake on, quotes cannot be trusted, so marks alone divide them."""
    found = []
    mistake = None
    mark = _next_mark(text, 0)
    while mark:
        value = None
        if not mistake:
            quoting = mark.name in SEVERITIES or text.startswith(_OPENERS, mark.value_at)
            following = _next_mark(text, mark.value_at, quoting)
            spot = _value_spot(text, mark, following)
            try:
                value = _value(mark.name, spot)
            except Mistake as error:
                mistake = error.with_traceback(None)
        if mistake:
            following = _next_mark(text, mark.value_at)
            spot = _value_spot(text, mark, following)
        end = following.start if following else len(text)
        found.append(WrittenParameter(mark, mark.at + spot.end, end, value, spot, mistake))
        mark = following
    return found


def _next_mark(text: str, position: int, quoting: bool = False) -> Mark | None:
    """The first mark from a position on; with `quoting`, the first outside of quotes."""
    for found in (_MARK_OR_STRING if quoting else _MARK).finditer(text, position):
        if quoting and found[2]:  # a quote that is never closed, which the grammar will point out
            return _next_mark(text, found.end())
        if found[1]:
            name, at = found[1].lower(), found.start()
            start = at
            while start and text[start - 1].isspace():
                start -= 1
            if start and text[start - 1] == ";":
                return Mark(name, start - 1, at, found.end())
            if start == 0 or (start < at and name in _LISTED):
                return Mark(name, start, at, found.end())
    return None


def _value_spot(text: str, mark: Mark, following: Mark | None) -> Spot:
    """The value within its own `@name=value`, which many columns repeat, without trailing commas and ";"."""
    end = following.start if following else len(text)
    while end > mark.value_at and (text[end - 1] in ",;" or text[end - 1].isspace()):
        end -= 1
    typed = text[mark.at : end]
    return Spot(typed, min(mark.value_at - mark.at, len(typed)), len(typed))


@lru_cache(maxsize=4096)
def _value(name: str, spot: Spot) -> Any:
    def locate(start: int, end: int) -> Spot:
        return Spot(spot.text, spot.start + start, spot.start + end)

    typed = spot.text[spot.start :]
    if name == "description":
        reason = '"@description" is reserved. Write the description as plain text, before the parameters.'
        raise Mistake(reason, Spot(spot.text, 0, len("@description")))
    if name in _NEED_A_VALUE and not typed:
        example = f", such as @{name}=[not_null]" if name in SEVERITIES else ""
        raise Mistake(f'"@{name}" has no value. Remove it or give it one{example}.', spot)
    if name in SEVERITIES:
        return values.checks(tree(typed, locate), locate, "assert" if name == "assert" else "warn")
    near_misses.check_name(name, spot.text, 0, spot.start)
    if typed.startswith(_OPENERS):
        value = values.json_value(tree(typed, locate), locate)
    else:
        near_misses.check_text(spot.text, spot.start)
        near_misses.check_settings(spot.text, spot.start)
        value = values.bare_value(typed)
    if name == "ignore" and not (isinstance(value, int) and value in (0, 1)):
        raise Mistake('"@ignore" is 1, true, 0 or false, with no quotes.', spot)
    return value


@lru_cache(maxsize=4096)
def _parameters_part(text: str) -> Annotation:
    """The part of a description that follows its prose."""
    params: dict[str, Any] = {}
    spots: dict[str, Spot] = {}
    checks: list[Call] = []
    for parameter in parameters(text):
        name = parameter.mark.name
        if parameter.mistake:
            return Annotation(mistake=parameter.mistake)
        if name in params:
            spot = Spot(parameter.spot.text, 0, 1 + len(name))
            return Annotation(mistake=Mistake(f'"@{name}" is given twice. Keep one.', spot))
        if name in SEVERITIES:
            checks.extend(written.call for written in parameter.value)
        else:
            params[name] = parameter.value
        spots.setdefault(name, parameter.spot)
    return Annotation("", params, tuple(checks), spots)


def _is_annotated(annotation: Annotation) -> bool:
    """Whether a person wrote parameters. A published verdict must not change how the prose is read."""
    return bool(annotation.checks) or any(name != "qa" for name in annotation.params)


def _plain(argument: Argument) -> Any:
    if isinstance(argument, tuple):
        return [_plain(item) for item in argument]
    return float(argument) if isinstance(argument, Decimal) else argument
