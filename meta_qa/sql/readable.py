"""Rewrites a query of ours for a person to read, without the aliases, quotes and brackets that change nothing.

Parts of a query are already text when it is put together, so this works on text. Numbered marks first take the place
of strings and quoted names, so that nothing in them is touched.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce

import sqlglot
from sqlglot import TokenType

from meta_qa.metadata import Kind, Table
from meta_qa.sql.fields import PARENT, ROW
from meta_qa.sql.reserved_words import RESERVED

_NAME = r"(?:\w+|\x01\d+\x01)"
_COLUMN = rf"qa_[tp]\d*(?:\.{_NAME})*"
_NUMBER = r"-?\d+(?:\.\d+)?"
_CONSTANT = rf"(?:{_NUMBER}|\x02\d+\x02|CAST\(\x02\d+\x02 AS [A-Z0-9 ]+\))"
_OPERAND = rf"(?:{_COLUMN}|{_CONSTANT})"
_COLLATED = rf"{_COLUMN} COLLATE {_NAME}"
_BALANCED = reduce(lambda inner, _: rf"(?:[^()]|\({inner}\))*+", range(6), "[^()]*+")
# A condition stands whole between these, so no operator outside it can take one of its operands.
_BEFORE = r"(?:(?<=\()|(?<= WHERE )|(?<= OR )|(?<= AND ))"
_AFTER = r"(?=\)|$| OR | AND )"
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def readable(query: str, dialect_name: str, tables: Sequence[Table]) -> str:
    """A query that gives the same rows. `tables` are those that it reads, with the checked one first."""
    if any(table.query for table in tables):
        return query  # it holds SQL as someone typed it
    text, quoted = _with_marks(query, sqlglot.Dialect.get_or_raise(dialect_name))
    floats = (column.path[-1] for table in tables for column in table.columns if column.kind is Kind.FLOAT)
    has_floats = any(name in query or not name.isidentifier() for name in floats)
    text = _with_plain_aliases(_with_plain_conditions(text, quoted, has_floats), tables)
    return re.sub(r"[\x01\x02](\d+)[\x01\x02]", lambda found: quoted[int(found[1])], text)


def _with_marks(query: str, dialect: sqlglot.Dialect) -> tuple[str, list[str]]:
    """The query with a numbered mark for each string and for each name that needs its quotes, and their texts."""
    plain = r"[A-Z][A-Z0-9_]*" if dialect.case_sensitive("a") else r"[a-z][a-z0-9_]*"
    quoted: list[str] = []
    parts, end = [], 0
    for token in dialect.tokenize(query):
        is_name, name = token.token_type is TokenType.IDENTIFIER, token.text
        if is_name or token.token_type.name.endswith("STRING"):
            parts.append(query[end : token.start])
            end = token.end + 1
            is_keyword = name.lower() in RESERVED or name.upper() in dialect.tokenizer_class.KEYWORDS
            if is_name and re.fullmatch(plain, name) and not is_keyword and not name.lower().startswith("qa_"):
                parts.append(name)
            else:
                parts.append("{0}{1}{0}".format("\x01" if is_name else "\x02", len(quoted)))
                quoted.append(query[token.start : end])
    return "".join(parts) + query[end:], quoted


def _with_plain_conditions(text: str, quoted: Sequence[str], has_floats: bool) -> str:
    """The text with conditions as people write them: `x < 0` for `NOT (0 <= x)`, and no needless cast or bracket."""

    def mirrored(found: re.Match[str]) -> str:
        return f"{found[3]} {_MIRRORED[found[2]]} {found[1]}"

    def opposite(found: re.Match[str]) -> str:
        return f"{found[1]} {_OPPOSITE[found[2]]} {found[3]}"

    def uncast(found: re.Match[str]) -> str:
        number = quoted[int(found[2])][1:-1]
        return found[1] + number if re.fullmatch(_NUMBER, number) and len(number) <= 15 else found[0]

    text = re.sub(r" AND CAST\(\x02\d+\x02 AS [A-Z0-9 ]+\) IS NOT NULL(?=\))", "", text)
    if " BETWEEN " not in text:  # whose AND does not part two conditions
        text = re.sub(rf"{_BEFORE}({_CONSTANT}) ([<>]=?) ({_COLUMN}){_AFTER}", mirrored, text)
    text = re.sub(rf"({_COLUMN} [<>]=? )CAST\(\x02(\d+)\x02 AS (?:DOUBLE PRECISION|FLOAT64)\){_AFTER}", uncast, text)
    if not has_floats:  # which is neither above nor below a number
        text = re.sub(rf"{_BEFORE}NOT \(({_OPERAND}) ([<>]=?) ({_OPERAND})\){_AFTER}", opposite, text)
    for pattern, plainer in (
        (rf"{_BEFORE}NOT \(({_COLUMN}|\w*\({_BALANCED}\)) IN (\({_BALANCED}\))\){_AFTER}", r"\1 NOT IN \2"),
        (rf"{_BEFORE}NOT \((\w+\({_BALANCED}\))\){_AFTER}", r"NOT \1"),
        (rf"\b(LENGTH|REGEXP_FULL_MATCH)\(\(({_COLUMN}) COLLATE {_NAME}\)", r"\1(\2"),
        (rf"(?<= )\(({_COLLATED})\)(?=\)|$| (?:=|NOT IN|IN) )", r"\1"),
        (rf"(?<= WHERE )\((?!SELECT )({_BALANCED})\)$", r"\1"),
    ):
        text = re.sub(pattern, plainer, text)
    return text


def _with_plain_aliases(text: str, tables: Sequence[Table]) -> str:
    # A bare name that is also a table's or a selected value's can mean that, and not the column.
    columns = {column.path[0].lower() for table in tables for column in table.columns}
    before, found, after = text.partition(f" AS {ROW}")
    is_only_table = found and not before.endswith(")") and not re.search(r"\b(?:SELECT|JOIN|FROM|UNNEST)\b", after)
    has_only_columns = not re.search(rf"\b{ROW}\b(?!\.)|\b{ROW}\.{_NAME}\.|\b{ROW}\.\*", before + after)
    other_names = {tables[0].name.lower(), *re.findall(r" as (\w+)(?:,| from )", before.lower())}
    if is_only_table and has_only_columns and columns.isdisjoint(other_names) and not tables[0].shards:
        text = (before + after).replace(f"{ROW}.", "")
    taken = columns | {word.lower() for word in re.findall(r"\w+", text)}
    names = {ROW: "child" if PARENT in taken else "t", PARENT: "parent", f"{ROW}1": "item", f"{ROW}1s": "items"}
    names |= {"qa_s": "counted", "qa_copies": "copies"}
    free = {ours: name for ours, name in names.items() if name not in taken}
    return re.sub(r"\bqa_\w+", lambda ours: free.get(ours[0], ours[0]), text)
