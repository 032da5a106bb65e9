"""The documentation as a whole: the pages to write, and what the index says of all tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from meta_qa.grouping import group_by
from meta_qa.reports import wording
from meta_qa.reports.pages import STATES, IndexRow, Link, Page, State
from meta_qa.results import BROKEN, Result, Run, Trend

MAX_DRAWN = 8  # parents or children in a picture; the list beside it has them all


class Relatives(NamedTuple):
    """A table's links to its parents, or those from its children, with the broken ones first."""

    links: list[Link]
    drawn: list[Link]  # those that fit in a picture


@dataclass(frozen=True)
class Documentation:
    """The pages to write, and the index's rows for the tables that get no new page."""

    pages: Sequence[Page]
    earlier: Sequence[IndexRow] = ()  # of tables that this run left out
    missing: Sequence[IndexRow] = ()  # of tables that this run expected, and that the source does not have
    run: Run | None = None
    trends: Mapping[str, Trend] = field(default_factory=dict)  # by check, oldest first
    schemas: Mapping[str, str] = field(default_factory=dict)  # their descriptions

    @cached_property
    def rows(self) -> list[IndexRow]:
        """By schema. Within each, those that need attention come first."""
        rows = [*(page.index_row for page in self.pages), *self.missing, *self.earlier]
        healthy = STATES.index("not run")
        return sorted(rows, key=lambda row: (row.schema, min(STATES.index(row.state), healthy), row.name))

    @cached_property
    def by_schema(self) -> dict[str, list[IndexRow]]:
        return group_by(self.rows, lambda row: row.schema)

    @cached_property
    def with_page(self) -> dict[str, IndexRow]:
        return {row.name: row for row in self.rows if not row.is_missing}

    @cached_property
    def notable(self) -> list[Result]:
        """The broken and the newly fixed results of every table, from the last scan of each."""
        return [result for row in self.rows for result in row.notable]

    @cached_property
    def findings(self) -> list[wording.Finding]:
        """What is broken. One cause is one finding only within a table and an owner, so that filters can split them."""
        groups = group_by((r for r in self.notable if r.status in BROKEN), lambda r: (r.table, r.owner))
        found = (finding for results in groups.values() for finding in wording.findings(results))
        latest_first = sorted(found, key=lambda finding: finding.first.since or "", reverse=True)
        return sorted(latest_first, key=lambda finding: STATES.index(finding.first.status))

    @cached_property
    def new_and_old(self) -> tuple[list[wording.Finding], list[wording.Finding]]:
        """The new findings and the old ones. One that history has not seen, such as a source that is down, is new."""
        has_history = any(result.change for result in self.notable)
        new: list[wording.Finding] = []
        old: list[wording.Finding] = []
        for finding in self.findings:
            is_unseen = has_history and not finding.first.change and finding.first.table not in self.stale
            (new if finding.first.change == "new" or is_unseen else old).append(finding)
        return new, old

    @cached_property
    def owners(self) -> dict[str, str]:
        """The commonest spelling of each owner, by its name in lower case."""
        spellings = Counter(owner for row in self.rows for owner in row.owners)
        commonest_last = sorted(spellings, key=lambda owner: (spellings[owner], owner))
        return dict(sorted({owner.lower(): owner for owner in commonest_last}.items()))

    @cached_property
    def stale(self) -> frozenset[str]:
        """The tables whose results are from an earlier scan."""
        return frozenset(row.name for row in self.earlier)

    @cached_property
    def totals(self) -> IndexRow:
        states: Counter[State] = Counter()
        for row in self.rows:
            states.update(row.states)
        return IndexRow(
            "",
            states=states,
            columns=sum(row.columns for row in self.rows),
            described=sum(row.described for row in self.rows),
            checked=sum(row.checked for row in self.rows),
        )

    @cached_property
    def links(self) -> list[Link]:
        return sorted(link for row in self.rows for link in row.parents)

    @cached_property
    def _children(self) -> dict[str, list[Link]]:
        return group_by(self.links, lambda link: link.parent)

    def relatives(self, table: str) -> tuple[Relatives, Relatives]:
        """The table's parents and its children. A link to itself is drawn once, among the parents."""

        def broken_first(links: Iterable[Link]) -> list[Link]:
            return sorted(links, key=lambda link: STATES.index(link.state))

        parents = broken_first(self.with_page[table].parents)
        children = broken_first(link for link in self._children.get(table, ()) if link.child != table)
        return Relatives(parents, parents[:MAX_DRAWN]), Relatives(children, children[:MAX_DRAWN])
