"""An idea is a check that names and types make likely. The data then decides whether it is suggested."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from meta_qa.commands.suggest.names import Words, column_words
from meta_qa.metadata import Annotation, Call, Column, Kind, Table, make_call
from meta_qa.operators import Verdict

Trial: TypeAlias = tuple[str | None, Call]  # a check on a column, or on the table
Figure: TypeAlias = tuple[str, Literal["least", "greatest", "labels", "days"]]  # of a column, beside its trials
ENOUGH = 20  # rows, below which a rule that only the data speaks for may hold by luck


class Idea(NamedTuple):
    column: str | None
    call: Call
    why: str
    least: int = 1  # how many rows must confirm it
    is_firm: bool = False  # the catalog or a plain name says so, and it is asserted; any other idea only warns

    @property
    def trial(self) -> Trial:
        return self.column, self.call


NOT_NULL, NOT_DUPLICATES = make_call("not_null"), make_call("not_duplicates")


@dataclass(eq=False)
class Profile:
    """One table, and what its trial checks found."""

    table: Table
    annotation: Annotation
    columns: Mapping[str, Annotation]  # those that are not ignored
    window: float | None = None  # days, if only its recent partitions are read and it has no @window yet
    verdicts: dict[Trial, Verdict] = field(default_factory=dict)  # on all the rows that a scan would judge
    sampled: dict[Trial, Verdict] = field(default_factory=dict)  # on the first rows of a large table
    figures: dict[Figure, Any] = field(default_factory=dict)
    rows: int = 0
    problem: str = ""  # why it could not be read

    @cached_property
    def named(self) -> dict[Column, Words]:
        """The columns to look at, with their words."""
        return {
            column: words
            for column, words in column_words(self.table).items()
            if column.name in self.columns and not (column.hidden or column.denied or column.repeated)
            if column.kind is not Kind.STRUCT and not self.columns[column.name].mistake
        }

    def holds(self, trial: Trial, least: int = 1) -> bool:
        verdict = self.verdicts.get(trial)
        return bool(verdict and verdict.holds and (verdict.rows or 0) >= least)

    def counts(self, trial: Trial) -> tuple[int, int]:
        """How many rows were judged and how many failed."""
        verdict = self.verdicts.get(trial) or self.sampled.get(trial)
        return (verdict.rows or 0, verdict.failed or 0) if verdict else (0, 0)

    def evidence(self, trial: Trial) -> str:
        """What the trial found, in counts."""
        found = self.verdicts.get(trial)
        return (found.message if found else f"in a sample, {self.sampled[trial].message}").partition(";")[0]

    def confirmed(self, ideas: Iterable[Idea]) -> list[Idea]:
        """The ideas that hold, each with the evidence added to its reason."""
        held = (idea for idea in ideas if self.holds(idea.trial, idea.least))
        return [idea._replace(why=f"{idea.why}; {self.evidence(idea.trial)}") for idea in held]
