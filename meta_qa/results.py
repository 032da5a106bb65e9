"""Result and Run, which every report, store and alert reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, get_args
from uuid import uuid4

from meta_qa.errors import MetaQaError
from meta_qa.text.times import instant

if TYPE_CHECKING:
    import pandas

Status: TypeAlias = Literal["pass", "warn", "fail", "error", "empty"]
STATUSES: tuple[Status, ...] = get_args(Status)
WORST_FIRST: tuple[Status, ...] = ("fail", "error", "warn", "empty", "pass")
BROKEN: tuple[Status, ...] = ("fail", "error", "warn")  # the statuses that need attention
TOGETHER = "tables moved together"  # in the messages of monitors that a report shows as one
FORMAT = 1
_RUN_TYPES: dict[str, Any] = {"source": str, "window": int | float | None, "news": list | tuple, "sources": dict}
_RESULT_TYPES: dict[str, Any] = {  # the other fields are text or null
    **dict.fromkeys(("id", "table", "message"), str),
    **dict.fromkeys(("rows", "failed", "value"), int | float | None),
    "samples": list | None,
}


def check_id(*parts: object) -> str:
    """The name that a check keeps from run to run. Stored history depends on it, so it must never change."""
    return sha256("\0".join(map(str, parts)).encode(errors="surrogatepass")).hexdigest()[:16]


def iso_time(moment: datetime) -> str:
    """A UTC time, to the second."""
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


class Result(NamedTuple):
    """The verdict on one check."""

    id: str
    table: str
    column: str | None
    check: str | None
    expression: str | None
    status: Status
    rows: int | None = None
    failed: int | None = None
    value: int | float | None = None
    message: str = ""
    sql: str | None = None
    samples: list[dict[str, Any]] | None = None  # offending rows, as JSON values, only when asked for
    owner: str | None = None  # the column's @owner, or else the table's
    change: Literal["new", "still", "fixed"] | None = None  # against the run before, where history is kept
    since: str | None = None  # the ISO time of the run in which it broke
    read_at: str | None = None  # if it rests on stored measures, the ISO time at which the oldest of them was read

    def to_dict(self) -> dict[str, Any]:
        """The result as it stands in a JSON report: fields after `sql` appear only when set."""
        found = dict(zip(self._fields, self[:_ALWAYS], strict=False))
        if any(extras := self[_ALWAYS:]):
            found |= {name: value for name, value in zip(self._fields[_ALWAYS:], extras, strict=True) if value}
        return found


_ALWAYS = Result._fields.index("sql") + 1


class Point(NamedTuple):
    """What one earlier run found for a check."""

    now: datetime
    status: Status
    rows: int | None
    failed: int | None
    value: int | float | None


class Day(NamedTuple):
    """A monitor's figure for one day."""

    day: date
    value: float
    low: float | None = None  # of the usual range, if there was enough past for one
    high: float | None = None


Trend: TypeAlias = Sequence[Point] | Sequence[Day]  # oldest first


@dataclass(frozen=True)
class Run:
    """All the results of one command."""

    results: list[Result]
    source: str  # never with a password
    now: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    seconds: float = 0.0
    labels: Mapping[str, str] = field(default_factory=dict)
    queries: int = 0
    bytes_billed: int | None = None
    id: str = field(default_factory=lambda: str(uuid4()))
    fail_on: tuple[str, ...] = ()  # statuses that count as failures for the exit status
    news: Sequence[str] = ()  # sentences on what changed outside the results, such as a lost check
    # The flags of these names, if they were given. They are part of some checks' ids, so `publish` needs them.
    window: float | None = None
    sanity_start: str | None = None
    bytes_saved: int | None = None  # by stored measures, against the dry runs of a scan without them
    checks: Sequence[str] = ()  # the globs of --check, if it ran only some of its tables' checks
    sources: Mapping[str, str] = field(default_factory=dict)  # if it has several, each by its label

    @property
    def summary(self) -> dict[Status, int]:
        counts = Counter(result.status for result in self.results)
        return {status: counts[status] for status in STATUSES}

    @property
    def exit_code(self) -> int:
        seen = {result.status for result in self.results}
        if seen & {"fail", *self.fail_on}:
            return 1
        return 3 if "error" in seen or self.judged_nothing else 0

    @property
    def judged_nothing(self) -> bool:
        """Whether it had checks and all were `empty`, so that nothing was shown to be healthy."""
        return {result.status for result in self.results} == {"empty"}

    def to_dataframe(self) -> pandas.DataFrame:
        import pandas

        frame = pandas.DataFrame(self.results, columns=list(Result._fields))
        return frame.astype({"rows": "Int64", "failed": "Int64", "value": "Float64"})

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        run = {
            "id": self.id,
            "now": self.now.isoformat().replace("+00:00", "Z"),
            "seconds": round(self.seconds, 3),
            "source": self.source,
            "labels": dict(self.labels),
            "queries": self.queries,
            "bytes_billed": self.bytes_billed,
        }
        optional = {
            "news": list(self.news) or None,
            "window": self.window,
            "sanity_start": self.sanity_start,
            "bytes_saved": self.bytes_saved,
            "checks": list(self.checks) or None,
            "sources": dict(self.sources) or None,
        }
        run |= {name: value for name, value in optional.items() if value is not None}
        return {"format": FORMAT, "run": run, "summary": self.summary, "results": [r.to_dict() for r in self.results]}

    @classmethod
    def from_dict(cls, report: Any) -> Run:
        """The run that a JSON report describes."""
        try:
            if report["format"] != FORMAT:
                raise MetaQaError(f"the results are in format {report['format']}, and this release reads {FORMAT}")
            results = [Result(**result) for result in report["results"]]
            run = cls(results, **report["run"] | {"now": instant(datetime.fromisoformat(report["run"]["now"]))})
            _check_types(run)
            return run
        except (KeyError, TypeError, ValueError) as error:
            raise MetaQaError(f"these are not results from `meta-qa scan --format json` ({error})") from None


def _check_types(run: Run) -> None:
    """Raise ValueError if a run that was read from JSON has a value that a report could not show."""

    def require(name: str, value: object, expected: Any) -> None:
        if not isinstance(value, expected):
            raise ValueError(f'"{name}" cannot be {value!r:.40}')

    for name, expected in _RUN_TYPES.items():
        require(name, getattr(run, name), expected)
    if not all(isinstance(text, str) for text in (*run.news, *run.sources.values())):
        raise ValueError('"news" and "sources" hold only text')
    for result in run.results:
        if result.status not in STATUSES:
            raise ValueError(f"unknown status {result.status!r}")
        for name, value in result._asdict().items():
            require(name, value, _RESULT_TYPES.get(name, str | None))


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, after the queries were cancelled. In `run`, the checks that had not finished are errors."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


class Undelivered(MetaQaError):
    """The checks ran, and `run` holds their results, but something that was to be done with them failed."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run
