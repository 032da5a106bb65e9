"""The one test that a user's whole query is a single statement that only reads. The query is never translated."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from meta_qa.errors import Mistake
from meta_qa.metadata import Table

MAX_LENGTH = 1_000_000
_START = re.compile(r"(?is)(?:[\s(]|--[^\n\r]*+|/\*(?!M?!)(?>.*?\*/))*+(?:SELECT|WITH|FROM|VALUES|SHOW)\b")
_DEPTHS = {TokenType.L_PAREN: 1, TokenType.L_BRACKET: 1, TokenType.R_PAREN: -1, TokenType.R_BRACKET: -1}
_WRITES = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.NextValueFor, exp.QueryTransform)
# Functions that act on files, sessions or other servers, which a read-only transaction does not stop.
_SIDE_EFFECTS = re.compile(
    r"""dblink\w* | lo_export | set_config | (next|set)val | query_to_xml\w* | system\$\w+ | load_extension
      | pg_(terminate_backend|cancel_backend|reload_conf|promote|switch_wal|notify|file_\w+|stat_reset\w*|\w+_slot)
      | (en|dis)able_\w+ | (force_)?checkpoint | \w+_(execute|attach) | json_execute_serialized_sql | query
      | (try_)?reflect | java_method | http_request | executable""",
    re.VERBOSE | re.IGNORECASE,
)
_ADVICE = "Queries are read-only: write one SELECT."


class ReadOnlyQuery(NamedTuple):
    typed: str  # from its first token to its last, with no closing semicolon
    text: str  # the same with no comments, because engines differ on where one ends, and MySQL runs some
    tokens: list[Token]  # their positions are in the text that was given
    tree: exp.Expr | None  # None for SQL that sqlglot cannot parse

    @property
    def tables(self) -> list[tuple[str, ...]]:
        """The parts of each name that may be a table's. In SQL that cannot be parsed, any word may be one."""
        if self.tree is None:
            return [(word,) for word in sorted(self._words)]
        found = (tuple(part.name for part in each.parts) for each in self.tree.find_all(exp.Table) if each.name)
        return list(dict.fromkeys(found))

    def columns_read(self, table: Table) -> tuple[str, ...]:
        """The columns of a table that the query names, or all of them if it may read whole rows."""
        words, stars = self._words, self.tree.find_all(exp.Star, exp.Columns) if self.tree else ()
        reads_all = self.tree is None or any(not isinstance(star.parent, exp.Count) for star in stars)
        return tuple(column.name for column in table.columns if reads_all or column.path[0].casefold() in words)

    @property
    def _words(self) -> set[str]:
        return {word for token in self.tokens for word in (token.text.casefold(), *token.text.casefold().split("."))}


def read_only_query(text: str, dialect: str | None, *, as_subquery: bool = False) -> ReadOnlyQuery:
    """The query, or a Mistake that says why it may do more than read.

    With `as_subquery`, the caller will send it only inside FROM (...), where the engine itself takes nothing but a
    query. SQL that sqlglot cannot parse is then accepted too.
    """
    tokens = tokenize(text, dialect)
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    if not tokens:
        raise Mistake("it has no SQL.")
    sent = _without_comments(text, tokens)
    if not (as_subquery or sent.startswith("(") or starts_as_query(sent)):
        raise Mistake(f'the SQL starts with "{tokens[0].text[:40]}". {_ADVICE}')
    if any(token.token_type is TokenType.SEMICOLON for token in tokens):
        raise Mistake(f"the SQL has more than one statement. {_ADVICE}")
    depths = bracket_depths(tokens)
    if min(depths) < 0 or depths[-1]:
        raise Mistake("the brackets of the SQL do not pair up.")
    try:
        tree = _parse(sent, dialect)
    except Mistake:
        if not as_subquery:
            raise
        tree = None
    for node in tree.walk() if tree else ():
        if isinstance(node, _WRITES):
            raise Mistake(f"the SQL holds {node.key.upper()}. {_ADVICE}")
    called = (token.text for token, after in pairwise(tokens) if after.token_type is TokenType.L_PAREN)
    for name in (node.name for node in tree.find_all(exp.Anonymous)) if tree else called:
        if _SIDE_EFFECTS.fullmatch(name):
            raise Mistake(f"the SQL calls {name}(), which does more than read. {_ADVICE}")
    if not (as_subquery or isinstance(tree, exp.Query | exp.Values)):
        raise Mistake(f"the SQL is not a query. {_ADVICE}")
    return ReadOnlyQuery(text[tokens[0].start : tokens[-1].end + 1], sent, tokens, tree)


def starts_as_query(text: str) -> bool:
    """The first step of the test, which is cheap enough to make on every statement that we send."""
    return bool(_START.match(text))


def tokenize(text: str, dialect: str | None) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise Mistake(f"the SQL is longer than {MAX_LENGTH:,} characters.")
    try:
        return sqlglot.tokenize(text, dialect)
    except SqlglotError:
        raise Mistake("the SQL has a quote or a comment that is never closed.") from None


def bracket_depths(tokens: Sequence[Token]) -> list[int]:
    """How many parentheses and square brackets are open after each token."""
    return list(accumulate(_DEPTHS.get(token.token_type, 0) for token in tokens))


def _without_comments(text: str, tokens: Sequence[Token]) -> str:
    parts, done = [], tokens[0].start
    for token in tokens:
        gap = text[done : token.start]
        parts += ["\n" * gap.count("\n") or " " if gap.strip() else gap, text[max(done, token.start) : token.end + 1]]
        done = max(done, token.end + 1)
    return "".join(parts)


def _parse(text: str, dialect: str | None) -> exp.Expr:
    logging.getLogger("sqlglot").setLevel(logging.ERROR)  # or it warns of what we are about to refuse
    try:
        return sqlglot.parse_one(text, read=dialect)
    except SqlglotError as error:
        details = error.errors if isinstance(error, ParseError) else []
        near = f' near "{details[0]["highlight"]}", line {details[0]["line"]}' if details else ""
        raise Mistake(f"the query cannot be read as {dialect or 'standard'} SQL{near}.") from None
    except RecursionError:
        raise Mistake("the SQL nests too deeply. Flatten it with WITH.") from None
