"""A run as one short message, in plain text that no service takes for markup or a mention."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from meta_qa.reports import wording
from meta_qa.reports.pages import page_path
from meta_qa.reports.text import one_line
from meta_qa.results import Run
from meta_qa.text.redaction import masked
from meta_qa.text.wording import counted

MAX_LISTED = 15  # of each kind
MAX_LINE = 500
# A zero-width space goes after the start of whatever could act: a tag, an entity, a mention, a link.
_ACTIVE = re.compile(
    r"<(?=\S)|&(?=[#\w]+;)|(?<!\w)@(?=[\w&!])|\](?=[(\[:])|(?:https?|ftp|file):(?=//)|\bwww(?=\.)", re.IGNORECASE
)


Fits = Callable[[str, str], bool]  # whether a service takes this title and body whole


def message(
    run: Run,
    heading: str,
    docs_url: str | None = None,
    html: bool = False,
    troubles: Sequence[str] = (),
    fits: Fits = lambda title, body: True,
) -> tuple[str, str]:
    """The title and the body, which lists as many findings as fit. `heading` names the command and its source."""
    for limit in range(MAX_LISTED, 0, -1):
        title, body = _message(run, heading, docs_url, html, troubles, limit)
        if fits(title, body):
            break
    return _shortened(title, body, fits)


def _shortened(title: str, body: str, fits: Fits) -> tuple[str, str]:
    """Cut the end off the body until the message fits, and then off the title."""
    while not fits(title, body) and len(title + body) > 40:
        if len(body) > 20:
            body = f"{body[: len(body) * 9 // 10 - 3]}..."
        else:
            title = f"{title[: len(title) * 9 // 10 - 3]}..."
    return title, body


def _message(
    run: Run, heading: str, docs_url: str | None, html: bool, troubles: Sequence[str], limit: int
) -> tuple[str, str]:
    totals = ", ".join(wording.tallies(run.summary).values()) or "no results"
    changes = wording.changes(run)
    folder = docs_url.removesuffix("index.html").rstrip("/") if docs_url else ""
    findings = wording.findings(r for r in run.results if r.status != "empty" or "empty" in run.fail_on)
    findings.sort(key=lambda finding: finding.first.change != "new")  # what caused the message is never cut off
    problems = ["\n".join(_finding(finding, folder, html, limit)) for finding in findings]
    fixed = [f"{wording.place(each)} {wording.check_label(each)}" for each in run.results if each.change == "fixed"]
    blocks = [
        "\n".join(f"PROBLEM {_escaped(trouble)}" for trouble in troubles),
        "\n\n".join(_truncated(problems, "problem", limit)),
        "\n".join(_truncated([f"FIXED {_escaped(check)}" for check in fixed], "fixed check", limit)),
        "\n".join(_truncated([f"NEWS {_escaped(sentence)}" for sentence in run.news], "change", limit)),
        f"{totals}{f'; {changes}' if changes else ''}, as of {wording.short_time(run.now.isoformat())}",
    ]
    if run.labels:
        blocks[-1] += "\n" + _escaped(", ".join(f"{key}={value}" for key, value in run.labels.items()))
    if folder:
        blocks[-1] += f"\nDocs: {folder}/{'index.html' if html else 'README.md'}"
    return f"{_title(heading)}: {totals}{f' ({changes})' if changes else ''}", "\n\n".join(filter(None, blocks))


def no_run(heading: str, cause: str, fits: Fits) -> tuple[str, str]:
    return _shortened(f"{_title(heading)}: could not run", f"No result is known: {_escaped(cause)}", fits)


def _title(heading: str) -> str:
    return f"meta-qa {one_line(masked(heading))[:120]}"


def _finding(finding: wording.Finding, folder: str, html: bool, limit: int) -> Iterator[str]:
    result = finding.first
    notes = finding.notes and f" ({finding.notes})"
    yield f"{result.status.upper()} {_escaped(f'{finding.place} {finding.check}'.strip())}{_escaped(notes)}"
    sentence, *rest = wording.reason(result).split("\n")
    yield _escaped(sentence)
    if rest[:1] == ["If that is meant, run:"]:  # any other further lines hold carets, and need a fixed font
        yield from _truncated([_escaped(line.strip()) for line in rest], "line", limit)
    if folder and result.check != "has_checks":  # its table may be gone, and then has no page
        yield f"{folder}/{page_path(result.table, html)}"


def _truncated(items: list[str], noun: str, limit: int) -> list[str]:
    rest = len(items) - limit
    return items[:limit] + ([f"... and {counted(rest, f'more {noun}')}"] if rest > 0 else [])


def _escaped(text: str) -> str:
    """Users' text on one line, in which no markup, mention or link is active."""
    line = one_line(masked(text))  # before a cut or a zero-width space could disguise a URL
    return _ACTIVE.sub("\\g<0>\u200b", line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}...")
