"""A suite's SQL, with its parameters filled in, accepted only as one statement that reads."""

from __future__ import annotations

import re
from bisect import bisect_right

from sqlglot.tokenizer_core import Token, TokenType

from meta_qa import sql
from meta_qa.commands.suites.parameters import PLACEHOLDER, Parameters, outside_quotes, value_of
from meta_qa.errors import Mistake
from meta_qa.sql.queries import ReadOnlyQuery, read_only_query, tokenize


def read_only(text: str, parameters: Parameters, dialect: str) -> ReadOnlyQuery:
    return read_only_query(_filled(text, parameters, dialect), dialect)


def _filled(text: str, parameters: Parameters, dialect: str) -> str:
    tokens = tokenize(PLACEHOLDER.sub(lambda found: "z" * len(found[0]), text), dialect)
    starts = [token.start for token in tokens]

    def fill(found: re.Match[str]) -> str:
        position = bisect_right(starts, found.start())
        token = tokens[position - 1] if position else None
        if token is None or token.end < found.start():
            return ""  # in a comment
        if not _is_quoted(token):
            return outside_quotes(found, parameters, "'")
        value = value_of(found, parameters)
        if re.match("'(?!'')", text[token.start : token.start + 3]) and text[found.start() - 1] != "\\":
            return sql.text(value).sql(dialect)[1:-1]
        if re.search(r"""['"`\\$\]\n]""", value):
            raise Mistake(f"the value of {found[0]} could end the quotes around it. Use single quotes there.")
        return value

    return PLACEHOLDER.sub(fill, text)


def _is_quoted(token: Token) -> bool:
    return token.token_type is TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")
