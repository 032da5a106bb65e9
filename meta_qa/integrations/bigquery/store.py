"""History in a BigQuery dataset. The changes of one transaction go as one script."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from google.api_core.exceptions import NotFound
from google.cloud import bigquery
from google.cloud.bigquery.retry import DEFAULT_JOB_RETRY

from meta_qa.errors import MetaQaError
from meta_qa.integrations.bigquery.failures import CLIENT_ERRORS
from meta_qa.integrations.bigquery.login import client_for
from meta_qa.integrations.stores import Database
from meta_qa.sources import Source

SQL_TYPES = {"text": "STRING", "integer": "INT64", "float": "FLOAT64", "time": "TIMESTAMP"}
RETRY_SECONDS = 60  # seconds for which a request is tried again. The client's own ten minutes would hold up the report
RETRY = bigquery.DEFAULT_RETRY.with_timeout(RETRY_SECONDS)
RETRY_JOB = DEFAULT_JOB_RETRY.with_timeout(RETRY_SECONDS)
QUERY_LIMITS: dict[str, Any] = {
    "api_timeout": RETRY_SECONDS,
    "wait_timeout": 10 * RETRY_SECONDS,
    "job_retry": RETRY_JOB,
}
MAX_ATTEMPTS = 3  # of a transaction that is aborted by a concurrent one


class BigQueryStore(Database):
    errors = CLIENT_ERRORS

    def __init__(self, address: Source) -> None:
        if not re.fullmatch(r"\w+", address.database):
            raise MetaQaError("write the store as bigquery://project/dataset.")
        self.address, self.client = address, client_for(address)
        self.dataset = bigquery.DatasetReference(address.host, address.database)
        self._script: list[tuple[str, tuple[Any, ...]]] = []

    def has_table(self, name: str) -> bool:
        with self.explained():
            try:
                return bool(self.client.get_table(self.dataset.table(name), retry=RETRY, timeout=RETRY_SECONDS))
            except NotFound:
                return False

    def create(self, name: str, columns: Mapping[str, str], key: str) -> None:
        schema = [bigquery.SchemaField(column, SQL_TYPES[kind]) for column, kind in columns.items()]
        table = bigquery.Table(self.dataset.table(name), schema)
        table.clustering_fields = key.split(", ")
        with self.explained():
            table = self.client.create_table(table, exists_ok=True, retry=RETRY, timeout=RETRY_SECONDS)
            present = {field.name for field in table.schema}
            if missing := [field for field in schema if field.name not in present]:
                table.schema = [*table.schema, *missing]
                self.client.update_table(table, ["schema"], retry=RETRY, timeout=RETRY_SECONDS)

    def rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        numbers = count()
        named = re.sub(r"\?", lambda _: f"@p{next(numbers)}", query.replace("IN ?", "IN UNNEST(?)"))
        parameters = [_parameter(f"p{number}", value) for number, value in enumerate(values)]
        config = bigquery.QueryJobConfig(default_dataset=self.dataset, query_parameters=parameters)
        with self.explained():
            found = self.client.query_and_wait(named, job_config=config, retry=RETRY, **QUERY_LIMITS)
            return [row.values() for row in found]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._script = []
        yield
        script = ";\n".join(["BEGIN TRANSACTION", *(text for text, _ in self._script), "COMMIT TRANSACTION"])
        values = [value for _, own in self._script for value in own]
        for attempt in range(1, MAX_ATTEMPTS + 1) if self._script else ():
            try:
                self.rows(script, *values)
                return
            except MetaQaError as error:
                if "concurrent update" not in str(error) or attempt == MAX_ATTEMPTS:
                    raise

    def change(self, statement: str, *values: Any) -> None:
        self._script.append((statement, values))

    def insert(self, name: str, columns: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> None:
        # As one parameter the rows count against the 10 MB of a request, and not against the 1 MB of a query.
        cells = (f"CAST(JSON_VALUE(r, '$[{at}]') AS {SQL_TYPES[kind]})" for at, kind in enumerate(columns.values()))
        select = f"SELECT {', '.join(cells)} FROM UNNEST(JSON_QUERY_ARRAY(?)) AS r"
        self.change(f"INSERT INTO {name} ({', '.join(columns)}) {select}", json.dumps(rows, separators=(",", ":")))

    def close(self) -> None:
        self.client.close()  # type: ignore[no-untyped-call]


def _parameter(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return bigquery.ArrayQueryParameter(name, "INT64" if isinstance(value[0], int) else "STRING", value)
    return bigquery.ScalarQueryParameter(name, "INT64" if isinstance(value, int) else "STRING", value)
