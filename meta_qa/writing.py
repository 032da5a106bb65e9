"""Writing descriptions to a catalog: one change, the outcome of a write, and what an engine's writer must do."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple, Protocol

from meta_qa.errors import Disconnected, MetaQaError
from meta_qa.grouping import group_by
from meta_qa.language.parser import MAX_BYTES
from meta_qa.metadata import Column, Table
from meta_qa.text.wording import counted, place_name

SHOWN = 20  # lines of each kind in a report
EDITED_MEANWHILE = "someone else has just edited it, and their edit is kept. Compare the two with `annotate diff`."


class Place(NamedTuple):
    """Where a description is: on a column, or on the table itself, which may stand for a schema."""

    table: Table
    column: Column | None = None

    def __str__(self) -> str:
        table = self.table
        return f"schema {table.schema}" if table.is_schema else place_name(table.full_name, self.column_name)

    @property
    def column_name(self) -> str | None:
        return self.column.name if self.column else None

    @property
    def description(self) -> str:
        return (self.column or self.table).description


def places(table: Table) -> Iterator[Place]:
    return (Place(table, column) for column in (None, *table.columns))


class Change(NamedTuple):
    """A description to write. Where there is none, the text is empty."""

    place: Place
    after: str
    redo: Callable[[str], str] | None = None  # the same edit, on a text that someone else has written meanwhile
    keeps_empty: bool = False  # whether an empty text is stored as such, rather than as no description

    @property
    def before(self) -> str:
        return self.place.description

    def onto(self, stored: str | None) -> str | None:
        """The text to store, given the one that is stored right now. It raises MetaQaError if that must be kept."""
        found, text = stored or "", self.after
        if found not in (self.before, self.after):
            if self.redo is None:
                raise MetaQaError(EDITED_MEANWHILE)
            text = self.redo(found)
        # A ";" before a lone verdict remembers that the description under it was empty, and not absent.
        if stored == "" or found.startswith(";@qa="):
            return f";{text}" if text.startswith("@qa=") else text
        return text or ("" if self.keeps_empty else None)


def by_table(changes: Sequence[Change]) -> dict[Table, list[Change]]:
    return group_by(changes, lambda change: change.place.table)


@dataclass
class Outcome:
    """What a write has done. It is updated as the write goes on, so it is accurate even if the write is stopped."""

    changes: list[Change] = field(default_factory=list)  # all that were to be written
    written: list[Change] = field(default_factory=list)
    labelled: list[Table] = field(default_factory=list)  # those whose status label was set or removed
    skipped: list[str] = field(default_factory=list)  # what cannot be written, each with its reason
    failed: list[str] = field(default_factory=list)  # what should have been, each with its cause
    doubts: list[str] = field(default_factory=list)  # what was sent with no reply, and so may or may not be written
    backup: Path | None = None
    removed: list[tuple[Place, str]] = field(default_factory=list)  # each check that `changes` take out, and where

    def notes(self) -> list[str]:
        lines = []
        for heading, reasons in (("Skipped", self.skipped), ("Not written:", self.failed), ("Unsure:", self.doubts)):
            lines += [f"{heading} {reason}" for reason in reasons[:SHOWN]]
            if len(reasons) > SHOWN:
                lines.append(f"{heading} {len(reasons) - SHOWN:,} more.")
        return lines

    def __str__(self) -> str:
        amount = counted(len(self.changes), "description")
        if len(self.written) < len(self.changes):
            amount = f"{len(self.written):,} of {amount}"
        labels = f" and {counted(len(self.labelled), 'label')}" if self.labelled else ""
        tables = {*self.labelled, *(change.place.table for change in self.written)}
        kinds = group_by(sorted("schema" if table.is_schema else "table" for table in tables), str)
        where = f" in {' and '.join(counted(len(each), kind) for kind, each in kinds.items())}" if tables else ""
        summary = f"Wrote {amount}{labels}{where}." if self.changes or labels or self.failed else "Nothing to change."
        backup = [f"What was there is saved in {self.backup}, which `annotate push` puts back."] if self.backup else []
        done = {change.place for change in self.written}
        # A check may have been stopped by the description of its table or record, while its own stayed as it was.
        planned, tables = {change.place for change in self.changes}, {place.table for place in done}
        done |= {place for place, _ in self.removed if place not in planned and place.table in tables}
        removed = [f"Removed from {place}: {check}" for place, check in self.removed if place in done]
        return "\n".join([summary, *removed, *self.notes(), *backup])


class Unfinished(MetaQaError):
    """Not everything was written. `outcome` says what was."""

    def __init__(self, cause: str, outcome: Outcome) -> None:
        super().__init__(f"{cause}\n{outcome}")
        self.outcome = outcome


class Writer(Protocol):
    """How one engine's descriptions are written. Subclass it to get the defaults."""

    def refusal(self, place: Place) -> str:
        """Why this place takes no description, if it takes none."""
        return ""

    def missing_rights(self, tables: Sequence[Table]) -> dict[Table, str]:
        """For each table that this login may not describe, what it has to be granted. Nothing is written."""
        raise MetaQaError("this engine cannot tell, without writing, whether descriptions may be written.")

    def excess(self, place: Place, text: str) -> str:
        """Why the text is too long for this place, if it is."""
        size = len(text.encode(errors="replace"))
        return f"it would be {size:,} bytes long, and the limit is {MAX_BYTES:,}" if size > MAX_BYTES else ""

    def empty(self, candidates: Collection[Place]) -> list[Place]:
        """The places whose description is an empty text, if the engine tells that apart from no description."""
        return []

    def labels(self, tables: Sequence[Table]) -> dict[Table, str]:
        """The status label of each table that has one. A family's older shards count, each as a table."""
        return {}

    def write(self, changes: Sequence[Change], outcome: Outcome, labels: Mapping[Table, str | None]) -> None:
        """Write each table's changes and its label at once or not at all, and note in `outcome` which."""

    def stamp(self, tables: Sequence[Table], day: date | None, outcome: Outcome) -> None:
        """Put the date of the last scan on these tables' datasets, or take it off."""


def write_each_table(
    changes: Sequence[Change], outcome: Outcome, write: Callable[[Table, list[Change], Outcome], None], doubt: str
) -> None:
    """Write table by table. One that fails stops no other. `doubt` describes a table whose write was cut off."""
    for table, own in by_table(changes).items():
        try:
            write(table, own, outcome)
        except (Disconnected, KeyboardInterrupt):
            outcome.doubts.append(f"{Place(table)}: {doubt}")
            raise
        except MetaQaError as error:
            outcome.failed.append(f"{Place(table)}: {error}")
