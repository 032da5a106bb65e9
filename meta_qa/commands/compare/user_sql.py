"""The SQL that users give to a comparison: queries that stand in for tables, and filters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from meta_qa.dialect import Dialect
from meta_qa.errors import MetaQaError, Mistake, QueryError
from meta_qa.metadata import Catalog, Table
from meta_qa.sql import Sql
from meta_qa.sql.queries import bracket_depths, read_only_query, tokenize
from meta_qa.warehouse import Warehouse


def query_as_table(text: str, role: str, warehouse: Warehouse, catalog: Catalog) -> tuple[Table, Sequence[Table]]:
    """A user's query as a table, and the catalog's tables that it names.

    It is sent as written, since a translation could change its rows.
    """
    dialect = warehouse.dialect
    try:
        found = read_only_query(text, dialect.name, as_subquery=True)
        table = Table("", "query", (), type="view", query=Sql(found.typed))
        columns = warehouse.describe(dialect.write(dialect.select([exp.Star()], table)))
    except (Mistake, QueryError) as error:
        raise MetaQaError(f"the {role} query: {error}") from None
    if len({column.name for column in columns}) < len(columns):
        raise MetaQaError(f"two columns of the {role} query have the same name. Rename one with AS.")
    words = {word for token in found.tokens for word in token.text.casefold().split(".")}
    named = [table for table in catalog.tables if table.name.casefold() in words]
    return replace(table, columns=columns), named


def both_filters(text: str, dialect: Dialect) -> tuple[str, str]:
    """The conditions in CONDITION, or in SOURCE_CONDITION:TARGET_CONDITION."""
    tokens = tokenize(text, dialect.name)
    outer = [token for token, depth in zip(tokens, bracket_depths(tokens), strict=True) if not depth]
    colons = [token.start for token in outer if token.token_type is TokenType.COLON]
    if len(colons) > 1:
        raise Mistake("a filter is CONDITION, or SOURCE_CONDITION:TARGET_CONDITION. Put other colons in brackets.")
    return (text[: colons[0]], text[colons[0] + 1 :]) if colons else (text, text)
