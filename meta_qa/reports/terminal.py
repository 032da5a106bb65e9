"""The default report: what needs attention, worst first, then the totals on one line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from meta_qa.reports import wording
from meta_qa.reports.text import aligned, cells, one_line, visible
from meta_qa.results import Run

INDENT = " " * 7
MAX_QUERIES = 10  # more would bury the failures that they belong to
_ANSI_CODES = {
    **{"fail": "1;31", "error": "1;35", "warn": "1;33", "empty": "1;36", "pass": "32"},
    **{"fixed": "1;32", "news": "1;34", "strong": "1", "faint": "2"},
}


@dataclass(frozen=True)
class Terminal:
    colour: bool = False
    width: int | None = None

    def report(self, run: Run) -> str:
        findings = wording.findings(run.results)
        with_sql = sum(bool(finding.first.sql) for finding in findings) <= MAX_QUERIES
        blocks = [
            *(self._finding(finding, with_sql) for finding in findings),
            self._news(run),
            self._totals(run, with_sql),
        ]
        return "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"

    def _finding(self, finding: wording.Finding, with_sql: bool) -> Iterator[str]:
        result = finding.first
        yield self._heading(result.status, finding.place, finding.check, finding.notes)
        sentence, *carets = aligned(wording.reason(result)).split("\n")
        yield from (INDENT + line for line in self._wrapped(sentence) + carets)
        if result.samples:
            grid = [[one_line(cell) for cell in row] for row in wording.sample_grid(result.samples)]
            widths = [max(map(cells, column)) for column in zip(*grid, strict=True)]
            for row in grid:
                padded = (cell + " " * (width - cells(cell)) for cell, width in zip(row, widths, strict=True))
                yield f"{INDENT}| {' | '.join(padded)} |"
        if result.sql and with_sql:  # never wrapped, so that it can be pasted
            yield from (INDENT + self._coloured("faint", line) for line in visible(result.sql).split("\n"))

    def _news(self, run: Run) -> Iterator[str]:
        for result in run.results:
            if result.change == "fixed":
                yield self._heading("fixed", wording.place(result), wording.check_label(result))
        for sentence in run.news:
            yield self._label("news") + f"\n{INDENT}".join(self._wrapped(one_line(sentence)))

    def _totals(self, run: Run, with_sql: bool) -> Iterator[str]:
        if not with_sql:
            yield self._coloured("faint", "The queries for the offending rows are in --format json, and in the docs.")
        if run.judged_nothing:
            yield "No check judged anything, so this run is not a pass."
        totals = ", ".join(self._coloured(status, words) for status, words in wording.tallies(run.summary).items())
        if changes := wording.changes(run):
            totals += f"; {changes}"
        yield f"{totals or 'No problems found'} {self._coloured('faint', f'({wording.cost(run)})')}"

    def _heading(self, kind: str, place: str, check: str, notes: str = "") -> str:
        parts = [self._coloured("strong", one_line(place)), one_line(check), notes and f"[{one_line(notes)}]"]
        return self._label(kind) + "  ".join(filter(None, parts))

    def _label(self, kind: str) -> str:
        return self._coloured(kind, kind.upper()) + INDENT[len(kind) :]

    def _coloured(self, kind: str, text: str) -> str:
        return f"\x1b[{_ANSI_CODES[kind]}m{text}\x1b[0m" if self.colour else text

    def _wrapped(self, sentence: str) -> list[str]:
        if not self.width or len(INDENT + sentence) <= self.width:
            return [sentence] if sentence else []
        from textwrap import wrap

        return wrap(sentence, max(self.width - len(INDENT), 20), break_long_words=False, break_on_hyphens=False)
