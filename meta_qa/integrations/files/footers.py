"""Last rows that a report may have added to the data. Only the user can say whether they belong to it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isclose

from meta_qa.errors import MetaQaError
from meta_qa.integrations.files.reading import FOOTER_ROWS, Shelf, hint, quoted
from meta_qa.metadata import NUMBERS, TIMES, Column

LAST_ROWS = 1000
ROUNDING = 0.02  # a total may be this far from the sum of rounded rows
TOTAL = re.compile(
    r"\W*((grand|sub)\W?)?(total(s|e|es|t)?|totaal|sum(me|ma|a)?|gesamt(summe)?|итого|合計|合计)\b.*", re.I
)
NOTE = re.compile(r"\W*[^\W\d].{4}")  # words, and longer than NULL
Row = Sequence[str | None]


def check_footer(shelf: Shelf, select: str, columns: Sequence[Column], rows: int, skipped: Sequence[Row]) -> None:
    """Raise an error if the data ends in empty rows or totals, or if the `skipped` rows start with a row of data."""
    cells = ", ".join(f"{quoted(column.name)}::VARCHAR" for column in columns)
    start, hides_rowid = max(0, rows - LAST_ROWS), any(column.name.lower() == "rowid" for column in columns)
    tail = f"FROM {shelf.table} {'OFFSET' if hides_rowid else 'WHERE rowid >='} {start}"  # OFFSET reads every row
    last = shelf.fetch(f"SELECT {cells} FROM ({select} FROM ({tail}))")
    numbers = {place: quoted(column.name) for place, column in enumerate(columns) if column.kind in NUMBERS}

    def holds_sum(row: Row, above: int) -> bool:
        """Whether the row has the sum of a column, less that column's last rows from number `above` on."""
        totals = shelf.over(f"{select} FROM {shelf.table}").totals(
            [f"coalesce(sum({name}::DOUBLE), 0)" for name in numbers.values()]
        )
        below = (sum(float(each[place] or 0) for each in last[above:]) for place in numbers)
        return _has_any(row, {place: total - rest for place, total, rest in zip(numbers, totals, below, strict=True)})

    if skipped and len(row := skipped[0]) == len(columns) and any(row) and not _has_label(row):
        is_note = columns[0].kind in (*NUMBERS, *TIMES) and NOTE.match(row[0] or "")
        if not is_note and (row[0] or not holds_sum(row, len(last))):
            cause = "the first row that skip_footer leaves out could be data. Is the footer missing?"
            raise MetaQaError(f"{cause} {hint('skip_footer', 'TEXT')} TEXT is how the footer starts.")
    if len(columns) < 2 or rows < 2:
        return
    footer = next((count for count, row in enumerate(reversed(last)) if any(row)), len(last))
    cause = "it ends in rows with every cell empty"
    for at in range(max(1, len(last) - footer - FOOTER_ROWS), len(last)):
        has_words = any(cell for place, cell in enumerate(last[at]) if place not in numbers)
        is_bare = at > 1 and not has_words and not last[at][0] and all(earlier[0] for earlier in last[:at])
        if (is_bare or _has_label(last[at])) and holds_sum(last[at], at):
            footer, cause = len(last) - at, f"row {start + at + 1:,} holds the sum of the rows above"
            break
    if footer:
        advice = hint("skip_footer", footer + len(skipped))
        raise MetaQaError(f"{cause}. Is that a footer? {advice} If not, make that 0.")


def _has_label(row: Row) -> bool:
    return any(TOTAL.fullmatch(cell) for cell in row if cell)


def _has_any(row: Row, sums: Mapping[int, float]) -> bool:
    """Whether a cell is close to its column's sum, with either decimal mark."""
    for place, total in sums.items():
        for thousands in ",.":
            with suppress(ValueError):
                value = float((row[place] or "").replace(thousands, "").replace(",", "."))
                if value and isclose(value, total, rel_tol=ROUNDING):
                    return True
    return False
