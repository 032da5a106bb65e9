"""Query jobs: priced by a dry run, capped by the budget, tried again when the service is busy, and cancelled."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from math import ceil
from threading import Event
from time import monotonic
from typing import Any, NamedTuple, TypeVar, cast
from uuid import uuid4

from google.api_core.exceptions import Conflict, GoogleAPICallError, NotFound
from google.api_core.retry import Retry
from google.cloud.bigquery import Client, DatasetReference, QueryJob, QueryJobConfig

from meta_qa.errors import Disconnected, QueryError
from meta_qa.execution.workers import workers
from meta_qa.integrations.bigquery.failures import CLIENT_ERRORS, NETWORK_ERRORS, is_transient, our_error, reason_of
from meta_qa.integrations.bigquery.tables import Json
from meta_qa.integrations.connections import timed_out
from meta_qa.warehouse import Access, Answer

T = TypeVar("T")
U = TypeVar("U")
PARALLEL_CALLS = 10  # as many as the client keeps connections
MIB = 2**20
MIN_BILLED = 10 * MIB  # for each table that a query names
DEFAULT_CAP = 2**30  # the first limit on the bytes billed by a job whose cost is unknown
FIRST_RETRY_DELAY, RETRY_SECONDS = 0.25, 120.0  # seconds before a second try, and until we give up
MIN_RETRY_SECONDS = 5.0  # however short the timeout is
REQUEST_TIMEOUT = 60.0
PAGE_SIZE = 1000  # items of a list in one request


class Estimate(NamedTuple):
    """What a dry run says of a query."""

    bytes: int  # that it would bill, or a lower bound if that is not known
    is_known: bool
    location: str | None
    fields: list[Json]  # of its result
    is_masked: bool


class Jobs:
    """Sends every query and API call of one warehouse, with its retries, its timeout and its budget."""

    def __init__(self, client: Client, access: Access) -> None:
        self.client, self.timeout, self.budget = client, access.timeout, access.budget
        self.bills: list[int] = []  # the bytes billed for each job
        self.cancelled = Event()
        self.has_answered = False  # until then, a network error means a wrong address and is not waited out
        self.external: set[str] = set()  # project.dataset.table
        self.filtered: set[str] = set()  # queries that met a row access policy
        self.masked: set[str] = set()  # and those that met a masked column
        self._estimates: dict[str, Estimate] = {}
        seconds = min(max(self.timeout, MIN_RETRY_SECONDS), RETRY_SECONDS) if self.timeout else RETRY_SECONDS
        self._retry = Retry(self._is_retryable, FIRST_RETRY_DELAY, maximum=8, timeout=seconds)
        if self.timeout:
            _limit_requests(client, seconds)
        self.retries: dict[str, Any] = {"retry": self._retry, "timeout": REQUEST_TIMEOUT}  # arguments for any call

    def _is_retryable(self, error: Exception) -> bool:
        is_network_glitch = self.has_answered and isinstance(error, NETWORK_ERRORS)
        return (is_network_glitch or is_transient(error)) and not self.cancelled.is_set()

    @contextmanager
    def translating_errors(self, *, has_read: bool = False) -> Iterator[None]:
        """Turn the client's exceptions in this block into ours."""
        self._stop_if_cancelled()
        try:
            yield
        except CLIENT_ERRORS as error:
            raise our_error(error, has_read=has_read) from None
        self.has_answered = True

    def in_parallel(self, call: Callable[[T], U], items: Iterable[T]) -> dict[T, U]:
        """The result of a call for each distinct item."""
        distinct = dict.fromkeys(items)
        with workers(PARALLEL_CALLS, self.cancelled.set) as pool:
            return dict(zip(distinct, pool.map(call, distinct), strict=True))

    def call(self, method: Callable[..., T], *arguments: Any) -> T:
        """Call a method of the client, and try again while the service is busy."""
        with self.translating_errors():
            return method(*arguments, **self.retries)

    def get_table(self, project: str, dataset: str, name: str) -> Json | None:
        """The API's JSON for a table, or None if there is no such table."""
        table = DatasetReference(project, dataset).table(name)
        with self.translating_errors(), suppress(NotFound):
            return self.client.get_table(table, **self.retries).to_api_repr()
        return None

    def list_tables(self, project: str, dataset: str) -> dict[str, Json] | None:
        """The API's short JSON for each table of a dataset, by name, or None if there is no such dataset."""
        with self.translating_errors(), suppress(NotFound):
            items = self.client.list_tables(DatasetReference(project, dataset), page_size=PAGE_SIZE, **self.retries)
            return {item.table_id: item.to_api_repr() for item in items}
        return None

    def can_afford(self, queries: int) -> bool:
        """Whether so many queries of metadata take at most a tenth of the budget, which is meant for the checks."""
        return queries * MIN_BILLED <= self.budget.left // 10

    def estimate(self, query: str) -> Estimate:
        """What a dry run says of the query. Each query gets only one."""
        if query not in self._estimates:
            self._estimates[query] = self._dry_run(query)
        return self._estimates[query]

    def _dry_run(self, query: str) -> Estimate:
        with self.translating_errors():
            config = QueryJobConfig(dry_run=True, use_query_cache=False)
            job = self.client.query(query, config, job_retry=None, **self.retries)
            if job.error_result:
                job.result(job_retry=None)
        if job.statement_type not in ("SELECT", None):
            raise QueryError(f"only a SELECT can be run here, not {job.statement_type}.")
        self._note_policies(query, job)  # the job itself may be answered from the cache, and meet none
        processed, tables = job.total_bytes_processed, {str(table) for table in job.referenced_tables}
        accuracy = _statistics(job).get("query", {}).get("totalBytesProcessedAccuracy")
        is_exact = accuracy not in ("LOWER_BOUND", "UNKNOWN") if processed else (processed, accuracy) == (0, "PRECISE")
        is_known = is_exact and query not in self.filtered and self.external.isdisjoint(tables)
        min_bytes = max(ceil((processed or 0) / MIB) * MIB, MIN_BILLED * max(len(tables), 1))
        fields = [field.to_api_repr() for field in job.schema or ()]
        is_masked = _is_masked(job)
        return Estimate(0 if is_known and not processed else min_bytes, is_known, job.location, fields, is_masked)

    def _note_policies(self, query: str, job: QueryJob) -> None:
        if _statistics(job).get("rowLevelSecurityStatistics", {}).get("rowLevelSecurityApplied"):
            self.filtered.add(query)
        if _is_masked(job):
            self.masked.add(query)

    def fetch(self, query: str) -> Answer:
        estimate = self.estimate(query)
        min_bytes, exact = estimate.bytes, estimate.is_known
        # A table may grow after its dry run. A job that is over its cap fails for free, and gets a larger one.
        wanted_cap = min_bytes + min_bytes // 8 + MIN_BILLED if exact else max(2 * min_bytes, DEFAULT_CAP)
        while True:
            with self.budget.cap(min_bytes, wanted_cap, exact=exact) as cap, self.translating_errors(has_read=True):
                try:
                    job = self._retry(self._run)(query, estimate, cap)
                except GoogleAPICallError as error:
                    if reason_of(error) != "bytesBilledLimitExceeded":
                        raise
                    min_bytes, wanted_cap, exact = cap + 1, 8 * cap, False
                    continue
                rows = job.result(job_retry=None, **self.retries)
                return Answer([field.name for field in rows.schema], [tuple(row) for row in rows])

    def _run(self, query: str, estimate: Estimate, cap: int) -> QueryJob:
        """Run the query as a job that may bill at most `cap`, wait for it, and take its cost from the budget."""
        self._stop_if_cancelled()
        name = f"meta_qa_{uuid4().hex}"
        try:
            job = self._start(query, name, estimate.location, cap)
            self._wait(job)
        except BaseException as error:
            self._cancel(name, estimate, cap, error)
            raise
        if job.error_result:
            if self.timeout and job.error_result.get("reason") in ("stopped", "timeout"):
                self._charge(job.total_bytes_billed or None, estimate.bytes)
                raise timed_out(self.timeout)
            job.result(job_retry=None)
        self._note_policies(query, job)
        self._charge(job.total_bytes_billed, cap)
        return job

    def _charge(self, billed: int | None, at_most: int) -> None:
        """Take a job's cost from the budget. If BigQuery does not say what it billed, assume the most."""
        self.bills.append(billed or 0)
        self.budget.spend(at_most if billed is None else billed)

    def _start(self, query: str, name: str, location: str | None, cap: int) -> QueryJob:
        config = QueryJobConfig(maximum_bytes_billed=cap)
        if self.timeout:
            config.job_timeout_ms = ceil(self.timeout * 1000)  # so that the job ends even if we are killed
        try:
            return self.client.query(query, config, name, location=location, job_retry=None, **self.retries)
        except Conflict:  # an earlier try arrived after all
            return cast("QueryJob", self.client.get_job(name, location=location, **self.retries))

    def _wait(self, job: QueryJob) -> None:
        started = monotonic()
        while job.state != "DONE":
            waited = monotonic() - started
            if self.timeout and waited > self.timeout:
                raise timed_out(self.timeout)
            self.cancelled.wait(min(0.1 + waited / 10, 2))
            self._stop_if_cancelled()
            job.reload(**self.retries)

    def _cancel(self, name: str, estimate: Estimate, cap: int, cause: BaseException) -> None:
        """Cancel a job that may be running. BigQuery may bill it all the same."""
        with suppress(*CLIENT_ERRORS):
            self.client.cancel_job(name, location=estimate.location, retry=None, timeout=5)  # type: ignore[arg-type]
        if not isinstance(cause, GoogleAPICallError):
            self.budget.spend(estimate.bytes if estimate.is_known else cap)

    def _stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Disconnected("the run was interrupted.")


def _limit_requests(client: Client, seconds: float) -> None:
    """Bound each request in the session, as the client raises the timeout of those for results to two minutes."""
    session = client._http
    send = session.request

    def request(*arguments: Any, timeout: float | None = None, **options: Any) -> Any:
        return send(*arguments, timeout=min(timeout or seconds, seconds), **options)

    session.request = request


def _is_masked(job: QueryJob) -> bool:
    return bool(_statistics(job).get("dataMaskingStatistics", {}).get("dataMaskingApplied"))


def _statistics(job: QueryJob) -> Any:
    """A job's statistics as JSON, as the client has no property for those on policies and accuracy."""
    return job._properties.get("statistics", {})
