"""The Markdown report, for a pull request's comment or a job's summary."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

from meta_qa.reports import wording
from meta_qa.reports.markup import block, code, document, status, table, text
from meta_qa.reports.text import one_line
from meta_qa.results import Result, Run

# GitHub refuses a comment of over 65,536 characters, and with it the worst failures too.
MAX_ROWS, MAX_FOLDED = 150, 25


def report(run: Run) -> str:
    tallies, findings = wording.tallies(run.summary), wording.findings(run.results)
    verdict = status(next(iter(tallies)), ", ".join(tallies.values())) if tallies else "No problems found"
    facts = [code(run.source), wording.changes(run), wording.cost(run)]
    rest = len(findings) - MAX_ROWS
    return document(
        [
            f"## {verdict}",
            " · ".join(filter(None, facts)),
            table(["Status", "Where", "Check", "What was found", "Notes"], map(_row, findings[:MAX_ROWS])),
            f"And {rest:,} more, which the other formats list." if rest > 0 else "",
            *news(run),
            *(_folded(finding) for finding in findings[:MAX_FOLDED]),
        ]
    )


def news(run: Run) -> list[str]:
    """The section on what was fixed and what else happened, if anything did."""
    fixed = (
        f"Fixed: {code(wording.place(r))} {code(wording.check_label(r))}" for r in run.results if r.change == "fixed"
    )
    items = "\n".join(f"- {item}" for item in [*fixed, *map(text, run.news)])
    return ["## News", items] if items else []


def evidence(result: Result) -> Iterator[str]:
    """What a table's cell cannot hold: the carets under a mistake, sample rows, and the query for the rest."""
    if carets := wording.caret_lines(result):
        yield block(carets)
    if result.samples:
        header, *rows = wording.sample_grid(result.samples)
        yield table([text(name) for name in header], ([code(cell) for cell in row] for row in rows))
    if result.sql:
        yield block(result.sql, "sql")


def _row(finding: wording.Finding) -> list[str]:
    result = finding.first
    found = text(wording.sentence(result))
    return [status(result.status), code(finding.place), code(finding.check), found, text(finding.notes)]


def _folded(finding: wording.Finding) -> str:
    blocks = "\n\n".join(evidence(finding.first))
    summary = escape(one_line(f"{finding.place} {finding.check}".strip()))
    return blocks and f"<details><summary><code>{summary}</code></summary>\n\n{blocks}\n\n</details>"
