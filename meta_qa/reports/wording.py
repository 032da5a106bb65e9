"""The phrases that all reports share: where a result is, why it has its status, since when, and the totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from json import dumps
from typing import Any, NamedTuple, TypeVar

from meta_qa.reports.text import aligned
from meta_qa.results import TOGETHER, WORST_FIRST, Result, Run
from meta_qa.text.wording import counted, place_name, size

S = TypeVar("S", bound=str)
MAX_NAMED = 5  # things that a sentence names before it counts the rest
_STILL = {"fail": "still failing", "warn": "still warning", "empty": "still empty"}
_COUNTED: dict[Any, tuple[str, str]] = {
    "fail": ("failed", "failed"),
    "error": ("error", "errors"),
    "warn": ("warning", "warnings"),
    "not run": ("not run", "not run"),
    "empty": ("empty", "empty"),
    "pass": ("passed", "passed"),
}


def shortlist(names: Iterable[str], most: int = MAX_NAMED) -> str:
    """The first few distinct names, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most:,} more" if len(distinct) > most else "")


def place(result: Result) -> str:
    return place_name(result.table, result.column)


def check_label(result: Result) -> str:
    """The check as it was written, after its name if it is a suite's test. It is empty for a broken description."""
    name, written = result.check or "", result.expression or ""
    return written if written.startswith(name) else ": ".join(filter(None, [name, written]))


def reason(result: Result) -> str:
    """The result's message, without the table and column that it may start with."""
    return result.message.removeprefix(f"{place(result)}: ").removeprefix(f"{result.table}: ")


def sentence(result: Result) -> str:
    """The first line of the reason."""
    return reason(result).partition("\n")[0]


def caret_lines(result: Result) -> str:
    """The later lines of the reason, which point at a mistake with carets and need a fixed-width font."""
    return aligned(result.message).partition("\n")[2]


def short_time(iso_time: str) -> str:
    return f"{iso_time[:16].replace('T', ' ')} UTC"


def change(result: Result) -> str:
    """How the result differs from the last run's, if there was one."""
    if result.change != "still":
        return result.change or (f"since {short_time(result.since)}" if result.since else "")
    state = _STILL.get(result.status, "still broken")
    return f"{state} since {short_time(result.since)}" if result.since else state


def tallies(summary: Mapping[S, int]) -> dict[S, str]:
    """Each status that occurs, worst first, as "2 failed"."""
    numbers = ((status, summary.get(status, 0), words) for status, words in _COUNTED.items())
    return {status: f"{number:,} {words[number > 1]}" for status, number, words in numbers if number}


def changes(run: Run) -> str:
    """How many results are new, still broken and fixed."""
    counts = Counter(result.change for result in run.results)
    words = (("new", counts["new"]), ("still broken", counts["still"]), ("fixed", counts["fixed"]))
    return ", ".join(f"{number:,} {word}" for word, number in words if number)


def cost(run: Run) -> str:
    parts = [f"{run.seconds:,.1f} s"]
    if run.queries:
        parts.append("1 query" if run.queries == 1 else f"{run.queries:,} queries")
    if run.bytes_billed is not None:
        parts.append(f"{size(run.bytes_billed)} billed")
    if run.bytes_saved:
        parts.append(f"{size(run.bytes_saved)} saved by stored measures")
    return ", ".join(parts)


def sample_grid(samples: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """A header and a row for each sample. Text is quoted, so that blanks and the word NULL show as they are."""
    names = list(dict.fromkeys(name for sample in samples for name in sample))
    values = ([sample.get(name) for name in names] for sample in samples)
    return [names, *(["NULL" if v is None else dumps(v, ensure_ascii=False) for v in row] for row in values)]


class Finding(NamedTuple):
    """One thing that needs attention: a result, or several with a single cause."""

    first: Result
    place: str
    check: str
    notes: str  # what changed, and who owns it


def findings(results: Iterable[Result]) -> list[Finding]:
    """All that did not pass: the worst first, and within a status the new first."""
    causes: dict[object, dict[str, list[Result]]] = {}
    for position, result in enumerate(results):
        if result.status != "pass":
            # A message of several lines points into one description, so it is about that check alone.
            shared = result.status in ("error", "empty") and "\n" not in result.message
            cause = (result.status, reason(result), change(result)) if shared else position
            if result.check == "monitor" and TOGETHER in result.message:
                cause = (result.status, check_label(result), result.message.partition(TOGETHER)[0])
            causes.setdefault(cause, {}).setdefault(result.table, []).append(result)
    groups: list[list[Result]] = []
    for tables in causes.values():
        first = next(iter(tables.values()))[0]
        everywhere = len(tables) > MAX_NAMED or first.check == "monitor"  # such as a lost connection or a missed load
        groups += [[result for group in tables.values() for result in group]] if everywhere else tables.values()
    groups.sort(key=lambda group: (WORST_FIRST.index(group[0].status), group[0].change != "new"))
    return [_finding(group) for group in groups]


def _finding(group: Sequence[Result]) -> Finding:
    first, tables = group[0], list(dict.fromkeys(result.table for result in group))
    owners = shortlist(result.owner for result in group if result.owner)
    read = first.read_at and f"unchanged rows last read {short_time(first.read_at)}"
    notes = ", ".join(filter(None, [change(first), read, owners and f"owner: {owners}"]))
    if len(group) == 1:
        return Finding(first, place(first), check_label(first), notes)
    checks = counted(len(group), "check")
    if len(tables) > 1:
        return Finding(first, counted(len(tables), "table"), f"{checks} in {shortlist(tables)}", notes)
    labels = shortlist(result.column or check_label(result) for result in group)
    return Finding(first, first.table, f"{checks} ({labels})", notes)
