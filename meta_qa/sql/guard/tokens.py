"""Splits users' SQL into words, names, strings, numbers and symbols, and drops its comments."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from meta_qa.errors import Mistake
from meta_qa.language.grammar import QUOTES
from meta_qa.sql.syntax import Syntax

ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
# Editors turn quotes into curly ones of either direction. A closing one before a letter is an apostrophe.
CURLY = r"[\u2018\u2019](?:[^\u2018\u2019]|\u2019(?=\w))*+[\u2018\u2019]"
CURLY_DOUBLE = r"[\u201c\u201d][^\u201c\u201d]*+[\u201c\u201d]"
HINTS = {
    ";": "only one expression is allowed, with no semicolon",
    **dict.fromkeys(QUOTES, "a quote is not closed"),
    "?": "parameters are not allowed",
    "$": "parameters and dollar quotes are not allowed",
    "/*": "a comment is not closed, or holds another",
}


class Token(NamedTuple):
    kind: str  # word, name (a quoted one), string, number, symbol or end
    text: str  # with quotes and escapes undone
    key: str  # what the grammar matches: a word in capitals or a symbol, and empty for other kinds


def tokenize(text: str, syntax: Syntax) -> list[Token]:
    if re.search("[\0\ud800-\udfff]", text):
        raise Mistake("the SQL holds a NUL or a broken character.")
    found = []
    for match in _lexer(syntax).finditer(text):
        kind, typed = match.lastgroup or "", match[0]
        if kind == "other":
            raise Mistake(HINTS.get(typed, f"{typed!r} is not allowed in SQL outside quotes") + ".")
        if kind in ("word", "symbol"):
            found.append(Token(kind, typed, typed.upper() if typed.isascii() else ""))
        elif kind == "number":
            found.append(Token(kind, typed, ""))
        elif kind != "space":
            found.append(Token("name" if kind == "name" else "string", _unquoted(kind, typed, syntax), ""))
    return [*found, Token("end", "", "")]


@cache
def _lexer(syntax: Syntax) -> re.Pattern[str]:
    backslash, quotes = syntax.backslash_escapes, syntax.string_quotes
    strings = "|".join(_quoted(quote, backslash, syntax.doubled_quotes) for quote in quotes)
    if syntax.triple_quotes:
        strings = "|".join(rf"{quote * 3}(?:[^\\]|\\.)*?{quote * 3}" for quote in quotes) + "|" + strings
    strings += f"|{CURLY}|{CURLY_DOUBLE}" if '"' in quotes else f"|{CURLY}"
    names = [_quoted(quote, False) for quote in syntax.name_quotes if quote != "["]
    brackets = "[]"
    if "[" in syntax.name_quotes:  # then no subscript is safe, since a "]" in a string inside it would end the name
        names, brackets = [*names, r"\[[^\]]*\]"], ""
    symbols = sorted({*syntax.operators, "::", *"(),.:", *brackets}, key=len, reverse=True)
    kinds = {
        "space": rf"[\s\ufeff]+|(?:{syntax.line_comments})[^\n\r]*|/\*(?:(?!/\*).)*?\*/",
        "raw": f"[rR](?:{strings})" if syntax.raw_strings else "",
        "escaped" if backslash else "plain": strings,
        "prefixed": "[eE]" + _quoted("'", True) if syntax.escape_strings else "",
        "name": "|".join([*names, CURLY_DOUBLE]),
        "number": r"(?>0[xX][0-9a-fA-F]+|(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)(?!\w)",
        "word": r"[^\W\d][\w$]*",
        "symbol": rf"(?!/\*)(?:{'|'.join(map(re.escape, symbols))})",
        "other": r"/\*|\w{1,40}|.",
    }
    return re.compile("|".join(f"(?P<{kind}>{rule})" for kind, rule in kinds.items() if rule), re.DOTALL)


def _quoted(quote: str, backslash: bool, doubled: bool = True) -> str:
    inside = rf"[^{quote}\\]|\\." if backslash else f"[^{quote}]"
    return f"{quote}(?:{inside}|{quote * 2})*+{quote}" if doubled else f"{quote}(?:{inside})*+{quote}"


def _unquoted(kind: str, typed: str, syntax: Syntax) -> str:
    typed = typed[kind in ("raw", "prefixed") :]
    quote = typed[0]
    width = 3 if syntax.triple_quotes and kind != "name" and typed.startswith(quote * 3) else 1
    inside = typed[width:-width]
    doubled = quote * 2 if syntax.doubled_quotes and quote in "'\"`" else "(?!)"
    if kind in ("raw", "plain", "name"):
        return re.sub(doubled, quote, inside)

    def unescaped(match: re.Match[str]) -> str:
        escape = match[1]
        if escape is None:
            return quote
        if escape in ESCAPES:
            return ESCAPES[escape]
        if len(escape) > 1 and syntax.numeric_escapes:
            return chr(int(escape[1:], 16))
        raise Mistake(f"the escape \\{escape} is not supported. Write the character itself, or \\\\ for a backslash.")

    escapes = r"x(?!00)[0-7][0-9a-fA-F]|u(?!0000|[dD][89a-fA-F])[0-9a-fA-F]{4}|."
    return re.sub(rf"(?s){doubled}|\\({escapes})", unescaped, inside)
