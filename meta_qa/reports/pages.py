"""The content of a table's page and of its line in the index. Markdown and the site are both rendered from it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log
from typing import Literal, NamedTuple, TypeAlias, get_args

from meta_qa.metadata import Table
from meta_qa.reports import wording
from meta_qa.results import BROKEN, Result, check_id
from meta_qa.text.wording import size

State: TypeAlias = Literal["fail", "error", "warn", "not run", "empty", "pass", "no checks"]
STATES: tuple[State, ...] = get_args(State)  # worst first
PAGES = "tables"
_DEVICE = r"(?:con|prn|aux|nul|com\d|lpt\d)\b"  # Windows reserves these names, whatever follows a dot
_PLAIN = re.compile(rf"(?!{_DEVICE})[a-z0-9][a-z0-9_.]{{0,99}}")


def page_path(table: str, html: bool = False) -> str:
    """Where a table's page is, from the docs' folder. It is safe in a URL and distinct on every file system."""
    name = table
    if not _PLAIN.fullmatch(table):  # no plain name has a hyphen, so none can collide with these
        readable = re.sub(r"[^a-z0-9_.]+", "-", table.lower())[:60].strip("-._") or "table"
        name = re.sub(f"^{_DEVICE}", r"t-\g<0>", readable) + f"-{check_id(table)[:10]}"
    return f"{PAGES}/{name}.{'html' if html else 'md'}"


def worst(states: Iterable[State]) -> State:
    return min(states, key=STATES.index, default="no checks")


def share(part: int, whole: int) -> int:
    """A percentage that is 0 only for none and 100 only for all."""
    return max(100 * part // whole, 1) if part else 0


def owners_in(owner: str | None) -> list[str]:
    """The names in an `@owner`, which alerts too split at commas."""
    return [name for part in (owner or "").split(",") if (name := part.strip())]


class CheckRow(NamedTuple):
    """A check in plain words, with its result if it was run."""

    id: str
    column: str | None
    expression: str
    words: str  # empty if the check has a mistake
    result: Result | None = None
    owner: str | None = None

    @property
    def state(self) -> State:
        return self.result.status if self.result else "not run"


class ColumnRow(NamedTuple):
    """A column, or a field inside one."""

    name: str
    type: str
    title: str
    prose: str
    params: Mapping[str, str]
    in_key: bool
    checks: Sequence[CheckRow]
    null_share: float | None = None  # where a check counted the NULLs of all rows


class Link(NamedTuple):
    """Columns of a child that point at columns of a parent."""

    child: str
    columns: str
    parent: str
    parent_columns: str
    declared: bool = False
    state: State = "no checks"


class IndexRow(NamedTuple):
    """A table's line in the index. It is saved, so that a scan of a few tables can keep the others' lines."""

    name: str
    title: str = ""
    prose: str = ""
    owners: Sequence[str] = ()
    states: Mapping[State, int] = {"not run": 0}
    columns: int = 0
    described: int = 0
    checked: int = 0
    parents: Sequence[Link] = ()
    words: Sequence[Sequence[str]] = ()  # for the site's search: each column's name, prose and checks, then the table's
    owned: Mapping[str, Mapping[State, int]] = {}  # the states of each owner's checks, by the name in lower case
    notable: Sequence[Result] = ()  # its broken and newly fixed results, without their queries
    scanned: str = ""  # an ISO time
    is_missing: bool = False  # the source does not have it, so it has no page

    @property
    def state(self) -> State:
        return worst(self.states)

    @property
    def schema(self) -> str:
        return self.name.rpartition(".")[0]


@dataclass(frozen=True)
class Page:
    name: str
    title: str = ""
    prose: str = ""
    params: Mapping[str, str] = field(default_factory=dict)
    owners: Sequence[str] = ()  # of the table or of any column
    columns: Sequence[ColumnRow] = ()
    own_checks: Sequence[CheckRow] = ()  # the table's, and any whose column is gone
    parents: Sequence[Link] = ()
    table: Table | None = None  # None if the source does not have it
    scanned: str = ""  # an ISO time, if any check has a result from a scan

    @cached_property
    def checks(self) -> list[CheckRow]:
        return [*self.own_checks, *(check for column in self.columns for check in column.checks)]

    @cached_property
    def findings(self) -> list[wording.Finding]:
        return wording.findings(check.result for check in self.checks if check.result and check.state in BROKEN)

    @cached_property
    def index_row(self) -> IndexRow:
        owned: dict[str, Counter[State]] = {owner.lower(): Counter() for owner in self.owners}
        for check in self.checks:
            for owner in {name.lower() for name in owners_in(check.owner)}:
                owned[owner][check.state] += 1
        words = [(c.name, f"{c.title} {c.prose}".strip(), _expressions(c.checks)) for c in self.columns]
        results = (check.result for check in self.checks if check.result)
        return IndexRow(
            self.name,
            self.title,
            self.prose,
            self.owners,
            Counter(check.state for check in self.checks),
            len(self.columns),
            sum(bool(column.prose or column.title) for column in self.columns),
            sum(any(check.words for check in column.checks) for column in self.columns),
            self.parents,
            [*words, ("", "", _expressions(self.own_checks))] if self.own_checks else words,
            owned,
            [result._replace(sql=None) for result in results if result.status in BROKEN or result.change == "fixed"],
            self.scanned,
            self.table is None,
        )

    def facts(self, digits: int) -> dict[str, str]:
        """What the catalog knows of the table. Its figures are estimates, and are rounded to so many digits."""
        if (table := self.table) is None:
            return {}

        def rounded(amount: int, unit: int = 1) -> int:
            return int(float(f"{amount / unit:.{digits}g}") * unit)

        def shown(*names: str) -> str:
            """The names, unless one of them is under @ignore."""
            hidden = {column.name for column in table.columns} - {column.name for column in self.columns}
            return ", ".join(names) if hidden.isdisjoint(names) else ""

        facts = {
            "Rows": f"about {rounded(table.rows):,}" if table.rows and table.rows > 0 else "",
            "Size": f"about {size(rounded(table.size, 1024 ** int(log(table.size, 1024))))}" if table.size else "",
            "Primary key": shown(*table.primary_key),
            "Partitioned by": shown(table.partitioned_by),
            "Clustered by": shown(*table.clustered_by),
            "Labels": ", ".join(f"{name}: {value}" if value else name for name, value in sorted(table.labels.items())),
        }
        return {name: value for name, value in facts.items() if value}


def _expressions(checks: Iterable[CheckRow]) -> str:
    return ", ".join(check.expression for check in checks if check.expression)
