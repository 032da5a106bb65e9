"""A BigQuery project or dataset as a warehouse. It sends queries as jobs, and reports their cost and hidden data."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from meta_qa.errors import MetaQaError, Mistake
from meta_qa.integrations.bigquery.catalog import CatalogReader
from meta_qa.integrations.bigquery.contents import read_contents
from meta_qa.integrations.bigquery.dialect import BigQueryDialect
from meta_qa.integrations.bigquery.failures import WildcardError
from meta_qa.integrations.bigquery.families import Families
from meta_qa.integrations.bigquery.jobs import Jobs
from meta_qa.integrations.bigquery.login import client_for
from meta_qa.integrations.bigquery.masking import tags_explain
from meta_qa.integrations.bigquery.tables import columns_of
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sources import Source
from meta_qa.warehouse import Access, Answer, Contents, Warehouse

# Names go into the path of a request, so nothing that would change its meaning may pass.
NAME = re.compile(r"\w[\w.:-]*/\w*(/[^/?#%\\.]+)?", re.ASCII)


class BigQuery(Warehouse):
    jobs = 8
    tracks_changes = True

    def __init__(self, source: Source, access: Access) -> None:
        self.project, self.dataset = source.host, source.database.rstrip("/")
        if source.host and ("/" in self.dataset or not NAME.fullmatch(f"{self.project}/{self.dataset}")):
            raise MetaQaError(f"{source} is not of the form bigquery://project/dataset. Choose tables with --table.")
        self.name = f"bigquery://{self.project}/{self.dataset}".rstrip("/")
        self.client = client_for(source)
        self.queries = Jobs(self.client, access)
        self._reader = CatalogReader(self.queries)
        self._families = Families(self._reader)
        self._contents: dict[Table, Contents | None] = {}
        self._sent_instead: dict[str, str] = {}  # for each query whose wildcard failed as it ran
        self.dialect = BigQueryDialect(self._families)

    @property
    def bytes_billed(self) -> int:  # type: ignore[override]
        return sum(self.queries.bills)

    @property
    def bytes_left(self) -> int:  # type: ignore[override]
        return self.queries.budget.left

    def catalog(self) -> Catalog:
        return self._reader.catalog(self.project, self.dataset)

    def outside(self, name: Sequence[str]) -> Table | None:
        project, dataset, table = (self.project, *name)[-3:]
        if not dataset or not NAME.fullmatch(f"{project}/{dataset}/{table}"):
            return None
        try:
            return self._reader.table(project, dataset, table)
        except MetaQaError as error:
            raise Mistake(f"cannot look up {'.'.join(name)}: {error}") from None

    def fetch(self, query: str) -> Answer:
        self._families.require_one_type(query)
        try:
            return self.queries.fetch(query)
        except WildcardError:
            tree = self._families.without_wildcards(query)
            if tree is None or (other := self.dialect.write(tree)) == query:
                raise
        self._sent_instead[query] = other
        self._families.require_one_type(other)
        return self.queries.fetch(other)

    def free_row_count(self, table: Table) -> int | None:
        return table.rows or (self._reader.free_row_count(table) if table.type == "table" else None)

    def contents(self, tables: Collection[Table], *, again: bool = False) -> dict[Table, Contents]:
        if asked := [table for table in tables if again or table not in self._contents]:
            self._contents |= dict.fromkeys(asked) | read_contents(asked, self.queries, self.dialect)
        return {table: found for table in tables if (found := self._contents[table])}

    def cost(self, query: str) -> int | None:
        self._families.require_one_type(query)
        estimate = self.queries.estimate(query)
        return estimate.bytes if estimate.is_known else None

    def describe(self, query: str) -> tuple[Column, ...]:
        """The columns that a SELECT would give, from its dry run."""
        return tuple(columns_of(self.queries.estimate(query).fields))

    def hidden_from(self, query: str, tables: Sequence[Table]) -> str:
        query = self._sent_instead.get(query, query)
        if query in self.queries.filtered:
            return "a row access policy may hide rows"
        if query not in self.queries.masked:
            return ""
        # Where the catalog shows which columns can be masked, the checks of the other columns can be trusted.
        is_explained = tags_explain(query, tables, self.queries, self.dialect)
        return "" if is_explained else "a column that its query reads is masked"

    def cancel(self) -> None:
        """Each job is cancelled by the thread that waits for it."""
        self.queries.cancelled.set()

    def close(self) -> None:
        self.client.close()  # type: ignore[no-untyped-call]
