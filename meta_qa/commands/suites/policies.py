"""Finds what row-level security or masking may have hidden from a suite's SQL queries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from meta_qa.errors import MetaQaError
from meta_qa.execution.hidden import Hidden, Visibility
from meta_qa.metadata import Catalog, Table
from meta_qa.sql.queries import ReadOnlyQuery
from meta_qa.warehouse import Wanted

K = TypeVar("K")


def tables_named(query: ReadOnlyQuery) -> list[Table]:
    """A stand-in for each table that the query names, made without the catalog."""
    names = (("", *parts)[-2:] for parts in query.tables)
    return [Table(schema, name, (), type="view", query=query.text) for schema, name in names]


def hidden_from_queries(visibility: Visibility, queries: Mapping[K, ReadOnlyQuery]) -> Iterator[tuple[K, Hidden]]:
    """Each of these queries, which have run on one warehouse, that may not have seen the real data."""
    warehouse = visibility.warehouse
    named = {key: tables_named(query) for key, query in queries.items()}
    catalog, unknown = Catalog(()), ""
    if warehouse.has_policies:
        try:
            catalog = warehouse.catalog_of(_wanted([table for own in named.values() for table in own]))
        except MetaQaError as error:
            unknown = f"whether a policy hides data is unknown ({error})"
    for key, query in queries.items():
        wanted = _wanted(named[key])
        tables = [table for table in catalog.tables if wanted.table(table.schema, table.name)]
        found = (visibility.of_table(table, query.columns_read(table)) for table in tables)
        hidden = next(filter(None, found), None)
        if hidden := hidden or visibility.of_query(
            tables or named[key], unknown or warehouse.hidden_from(query.text, tables)
        ):
            yield key, hidden


def _wanted(named: Sequence[Table]) -> Wanted:
    """A name without a schema may stand for a table in any."""
    places = {(table.schema.casefold(), table.name.casefold()) for table in named}
    schemas = {schema for schema, _ in places}
    return Wanted(
        lambda schema: not schemas.isdisjoint(("", schema.casefold())),
        lambda schema, name: any((each, name.casefold()) in places for each in ("", schema.casefold())),
    )
