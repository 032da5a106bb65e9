"""Fills in ${NAME}. A value becomes one number, one name or some text, and never code."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import TypeAlias

from sqlglot.tokenizer_core import TokenType

from meta_qa import sql
from meta_qa.errors import Mistake, did_you_mean
from meta_qa.sql.queries import tokenize

Parameters: TypeAlias = Mapping[str, str]

PLACEHOLDER = re.compile(r"\$\{([^{}\s]+)\}")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?", re.ASCII)
_NAME = re.compile(r"\w+(?:\.\w+)*")
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[-+][\d:]+)?)?", re.ASCII)
_CODE = re.compile(
    rf"""{PLACEHOLDER.pattern} | (?P<string>"(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+') | //[^\n]* | /\*.*?\*/""",
    re.VERBOSE | re.DOTALL,
)


def value_of(placeholder: re.Match[str], parameters: Parameters) -> str:
    name = placeholder[1]
    if name not in parameters:
        hint = did_you_mean(name, parameters)
        raise Mistake(f"{placeholder[0]} has no value. Pass --parameter {name}=VALUE.{hint}")
    return parameters[name]


def _outside_quotes(placeholder: re.Match[str], parameters: Parameters, quote: str) -> str:
    """A number or a name as it is, and a date in quotes, which would otherwise read as a subtraction."""
    value = value_of(placeholder, parameters)
    if _NAME.fullmatch(value):
        return value
    if _NUMBER.fullmatch(value):
        return f" {value}"  # after a minus, its sign would start a comment
    if _TIME.fullmatch(value):
        return f"{quote}{value}{quote}"
    raise Mistake(f"{placeholder[0]} stands outside quotes, so it takes only a number, a name or a date. Quote it.")


def in_text(text: str, parameters: Parameters) -> str:
    return PLACEHOLDER.sub(lambda found: value_of(found, parameters), text)


def in_code(code: str, parameters: Parameters) -> str:
    """An assert, JSON or JavaScript, whose strings all take \\uXXXX."""

    def escaped(placeholder: re.Match[str]) -> str:
        return re.sub(r"""[\x00-\x1f"'\\]""", lambda odd: f"\\u{ord(odd[0]):04x}", value_of(placeholder, parameters))

    def filled(found: re.Match[str]) -> str:
        if found["string"]:
            return PLACEHOLDER.sub(escaped, found[0])
        return _outside_quotes(found, parameters, '"') if found[1] else found[0]

    return _CODE.sub(filled, code) if "${" in code else code


def in_sql(text: str, parameters: Parameters, dialect: str) -> str:
    """A query, in which the dialect's own tokens show what is inside quotes or a comment."""
    tokens = tokenize(PLACEHOLDER.sub(lambda found: "z" * len(found[0]), text), dialect)
    starts = [token.start for token in tokens]

    def fill(found: re.Match[str]) -> str:
        position = bisect_right(starts, found.start())
        token = tokens[position - 1] if position else None
        if token is None or token.end < found.start():
            return ""  # in a comment
        if not (token.token_type is TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")):
            return _outside_quotes(found, parameters, "'")
        value = value_of(found, parameters)
        if re.match("'(?!'')", text[token.start : token.start + 3]) and text[found.start() - 1] != "\\":
            return sql.text(value).sql(dialect)[1:-1]
        if re.search(r"""['"`\\$\]\n]""", value):
            raise Mistake(f"the value of {found[0]} could end the quotes around it. Use single quotes there.")
        return value

    return PLACEHOLDER.sub(fill, text)
