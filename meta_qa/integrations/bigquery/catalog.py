"""Reads a project's tables: a few by free API calls in parallel, many by queries of INFORMATION_SCHEMA."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple, TypeVar

from google.cloud.bigquery import DatasetReference

from meta_qa.errors import Disconnected, MetaQaError, QueryError, did_you_mean
from meta_qa.execution.workers import workers
from meta_qa.integrations.bigquery import information_schema
from meta_qa.integrations.bigquery.jobs import PAGE_SIZE, PARALLEL_CALLS, Jobs
from meta_qa.integrations.bigquery.shards import Family, families
from meta_qa.integrations.bigquery.tables import Json, prefix_of, stored_names, table_of
from meta_qa.metadata import Catalog, Names, Table

T = TypeVar("T")

FEW_TABLES = 50  # in a dataset, up to which a call for each is as quick as a query


class Listing(NamedTuple):
    """A dataset's tables by name, with each family under the name of its newest shard."""

    project: str
    dataset: str
    entries: dict[str, Json]
    families: dict[str, Family]


class CatalogReader:
    def __init__(self, jobs: Jobs) -> None:
        self.jobs, self.client = jobs, jobs.client
        self.ambiguous: set[str] = set()  # the families whose wildcard also matches a table of another kind
        self._shards: dict[tuple[str, str, str], Json | None] = {}

    def catalog(self, project: str, dataset: str) -> Catalog:
        """The tables of a dataset or, with none named, of all that the project shows us."""
        unread: dict[tuple[str, str], str] = {}

        def attempt(read: Callable[..., T], dataset: str, *name: str) -> T | None:
            """Read a dataset or a table. If that is refused, note why and go on, so that the others are checked."""
            try:
                return read(project, dataset, *name)
            except Disconnected:
                raise
            except QueryError as error:
                unread[dataset, name[0] if name else "*"] = str(error)
                logging.getLogger("meta_qa").warning("%s cannot be read.", ".".join((dataset, *name)))
                return None

        with workers(PARALLEL_CALLS, self.jobs.cancelled.set) as pool:
            if dataset:
                listings = [self._required_listing(project, dataset)]
            else:
                listings = [*filter(None, pool.map(partial(attempt, self._listing), self._datasets(project)))]
            described = {each.dataset: pool.submit(attempt, self._description, each.dataset) for each in listings}
            found = [self._from_information_schema(listing, pool) for listing in listings]
            pending = [
                (listing, known.get(name) or pool.submit(attempt, self.jobs.get_table, listing.dataset, name))
                for listing, known in zip(listings, found, strict=True)
                for name in listing.entries
            ]
            resources = [(listing, each if isinstance(each, dict) else each.result()) for listing, each in pending]
            schemas = {name: text for name, each in described.items() if (text := each.result())}
        tables = tuple(self._table(resource, listing.families) for listing, resource in resources if resource)
        if unread and not tables:
            raise MetaQaError(min(unread.values()))
        return Catalog(tables, project, unread, schemas=schemas, has_families=True)

    def table(self, project: str, dataset: str, name: str) -> Table | None:
        """One table, in any letter case, or a family by its wildcard or its prefix."""
        if "*" not in name and (resource := self.jobs.get_table(project, dataset, name)):
            return self._table(resource, {})
        if not (listing := self._listing(project, dataset, min_shards=1 if "*" in name else 2)):
            return None
        stems = {family.prefix.rstrip("_"): newest for newest, family in listing.families.items()}
        exact = Names("table", {each: each for each in listing.entries}).get(name)
        by_stem = None if exact else Names("table", stems).get(name.rstrip("*_"))
        resource = self.jobs.get_table(project, dataset, found) if (found := exact or by_stem) else None
        return self._table(resource, listing.families if by_stem else {}) if resource else None

    def shards(self, family: Table, suffixes: Sequence[str]) -> list[Table]:
        """These shards, each with its own columns. One that has been dropped since it was listed is left out."""
        names = [(family.database, family.schema, prefix_of(family) + suffix) for suffix in suffixes]
        missing = [name for name in names if name not in self._shards]
        with workers(PARALLEL_CALLS, lambda: None) as pool:  # a shard that cannot be described must not cancel the run
            self._shards.update(zip(missing, pool.map(lambda name: self.jobs.get_table(*name), missing), strict=True))
        return [table_of(resource) for name in names if (resource := self._shards[name])]

    def free_row_count(self, table: Table) -> int | None:
        """A count that is 0 only if the table or the family has no row, by free calls. `tables.list` gives none."""
        for name in reversed(stored_names(table)):
            resource = self.jobs.get_table(table.database, table.schema, name) or {}
            if "numRows" not in resource:
                return None
            if rows := int(resource["numRows"]) + int(resource.get("streamingBuffer", {}).get("estimatedRows", 0)):
                return rows
        return 0

    def _table(self, resource: Json, by_newest: Mapping[str, Family]) -> Table:
        family = by_newest.get(resource["tableReference"]["tableId"])
        table = table_of(resource, family.shards if family else ())
        if family and family.is_ambiguous:
            self.ambiguous.add(table.full_name)
        if resource.get("type") == "EXTERNAL":
            self.jobs.external.add(f"{table.database}.{table.full_name}")
        return table

    def _description(self, project: str, dataset: str) -> str:
        return self.jobs.call(self.client.get_dataset, DatasetReference(project, dataset)).description or ""

    def _datasets(self, project: str) -> list[str]:
        with self.jobs.translating_errors():
            datasets = self.client.list_datasets(project, page_size=PAGE_SIZE, **self.jobs.retries)
            return [each.dataset_id for each in datasets]

    def _required_listing(self, project: str, dataset: str) -> Listing:
        if listing := self._listing(project, dataset):
            return listing
        hint = did_you_mean(dataset, self._datasets(project))
        raise MetaQaError(f'no dataset "{dataset}" in project {project}.{hint}')

    def _listing(self, project: str, dataset: str, min_shards: int = 2) -> Listing | None:
        if (entries := self.jobs.list_tables(project, dataset)) is None:
            return None
        found = families({name: entry.get("type", "TABLE") for name, entry in entries.items()}, min_shards)
        for family in found:
            for suffix in family.shards[:-1]:
                del entries[family.prefix + suffix]
        return Listing(project, dataset, entries, {family.prefix + family.shards[-1]: family for family in found})

    def _from_information_schema(self, listing: Listing, pool: Executor) -> dict[str, Json]:
        """The tables that queries of INFORMATION_SCHEMA can describe. The caller asks the API for each of the rest."""
        views = information_schema.VIEWS
        if len(listing.entries) <= FEW_TABLES or not self.jobs.can_afford(len(views)):
            return {}

        def rows(view: str) -> Sequence[Json]:
            answer = self.jobs.fetch(information_schema.query(listing.project, listing.dataset, view, listing.entries))
            if not {"table_name", *views[view]} <= set(answer.names):  # as from an emulator without this view
                raise QueryError(f"{view} lacks its documented columns.")
            return answer.records()

        try:
            return information_schema.completed(listing.entries, dict(zip(views, pool.map(rows, views), strict=True)))
        except MetaQaError:
            return {}
