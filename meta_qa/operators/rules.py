"""What an operator is given and what it gives back: a subject, a rule, and the rule's verdict."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import NamedTuple

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.measures import UNSTATED, Condition, Count, Filled, Meaning, Measure, Parent
from meta_qa.metadata import NUMBERS, TEXTS, TIMES, Kind
from meta_qa.sql import Tree
from meta_qa.sql.fields import Field
from meta_qa.text.wording import counted

ORDERED = (NUMBERS, TEXTS, TIMES, {Kind.BOOLEAN}, {Kind.TIME}, {Kind.INTERVAL}, {Kind.BYTES})
SINGULAR = {"are": "is", "have": "has", "do": "does", "repeat": "repeats", "break": "breaks"}


class Subject(NamedTuple):
    """The column that a check is on, if any, and the run's constants. A rule depends on nothing else."""

    field: Field | None
    dialect: Dialect
    now: datetime
    sanity_start: datetime

    def column(self, kinds: Collection[Kind] = (), noun: str = "") -> Field:
        """The checked column, which must be of one of `kinds` if they are given."""
        if self.field is None:
            raise Mistake("it checks a column. Move it to that column's description.")
        if not kinds or self.field.kind in kinds:
            return self.field
        if self.field.written and Kind.TEXT in kinds:
            return self.field.as_written
        if not self.field.untyped:
            raise Mistake(f"it needs {noun}, and {self.field} is not.")
        return self.field.taken_for(Kind.TIMESTAMP if Kind.TIMESTAMP in kinds else min(kinds))


class Verdict(NamedTuple):
    holds: bool | None  # None when no row was judged
    message: str
    rows: int | None = None
    failed: int | None = None
    value: int | float | None = None


@dataclass(frozen=True, eq=False)
class Rule:
    """What to measure, and how to judge the numbers."""

    words: str  # the rule in plain words, for the docs
    measures: tuple[Measure, ...]
    judge: Callable[..., Verdict]  # takes one value for each measure
    about: tuple[str, ...] = ()  # what is measured, without thresholds: a part of the check's id
    fields: tuple[Field, ...] = ()  # those that it reads, besides the checked column
    offending: Measure | None = None  # the measure that counts the bad rows
    within: tuple[Condition, ...] = ()  # a filter of its own
    limits: str = ""  # its thresholds, which tell apart two checks that measure the same thing
    counts_arrivals: bool = False  # its window leaves out rows with no time, or one over a day ahead
    expects_no_rows: bool = False  # each row that it counts is a bad one, so an empty table is healthy
    link: tuple[str, str] | None = None  # what it matches here and in its parent, for the docs' diagrams
    array: Field | None = None  # it judges this array as a whole, though it stands on the elements or on their field
    remembers_groups: bool = False  # its first measure is Grouped, and history fails it if a group vanishes

    @cached_property
    def parents(self) -> tuple[Parent, ...]:
        """The tables in which it looks for matches."""
        return tuple(parent for each in self.measures for parent in each.parents())

    @cached_property
    def row_count_at(self) -> int | None:
        """The position among its measures of the plain count of rows, if it has one."""
        return self.measures.index(Count()) if Count() in self.measures else None


NOTHING_JUDGED = Verdict(None, "no rows to judge", 0, 0)


def tally(rows: int, failed: int, fault: str, *, noun: str = "value", total: int = 0) -> Verdict:
    """The verdict that no row fails, with its counts. `fault` says what bad rows do, in the plural: "are NULL"."""
    skipped = total - rows
    note = f"{counted(skipped, 'row')} with a NULL {'was' if skipped == 1 else 'were'} not judged"
    if not rows and not failed:
        return NOTHING_JUDGED._replace(message=f"no rows to judge: {note}") if skipped > 0 else NOTHING_JUDGED
    if failed == 1:
        verb, _, rest = fault.partition(" ")
        fault = f"{SINGULAR.get(verb, verb)} {rest}"
    clean = f"the one {noun} passes" if rows == 1 else f"all {counted(rows, noun)} pass"
    message = f"{failed:,} of {counted(rows, noun)} {fault}" if failed else clean
    return Verdict(not failed, f"{message}; {note}" if skipped > 0 else message, rows, failed)


def row_rule(
    it: Subject,
    words: str,
    bad: Tree,
    fault: str,
    about: Sequence[str] = (),
    *,
    follows_clock: bool | None = None,
    moments: tuple[tuple[Field, datetime], ...] = (),
) -> Rule:
    """The rule that no value of the column meets the condition `bad`, which must not be true of a NULL.

    Give `follows_clock`, which is whether `bad` uses `it.now`, only if `words` and `about` fully determine `bad`.
    The count of bad rows can then be stored and reused. `moments` are as for a Meaning.
    """
    parts = ("not", it.column(), words, *about)
    meaning = UNSTATED if follows_clock is None else Meaning(parts, follows_clock, moments)
    offending = Count(it.dialect.write(bad), meaning=meaning)

    def judge(total: int, rows: int, failed: int) -> Verdict:
        return tally(rows, failed, fault, total=total)

    return Rule(words, (Count(), Filled(it.column()), offending), judge, tuple(about), offending=offending)


def every_row_rule(words: str, offending: Measure, fault: str) -> Rule:
    """The rule that `offending` counts no row. Unlike `row_rule`, it judges the rows with a NULL too."""
    return Rule(words, (Count(), offending), partial(tally, fault=fault, noun="row"), offending=offending)


def all_filled(it: Subject, fields: Sequence[Field]) -> Count | Filled:
    """The measure of the rows in which none of the fields is NULL."""
    if len(fields) == 1:
        return Filled(fields[0])
    filled = it.dialect.write(sql.all_of(sql.is_set(field.sql) for field in fields))
    return Count(filled, meaning=Meaning(("all filled", *fields)))


def require_groupable(field: Field) -> None:
    if field.is_array or field.kind in (Kind.STRUCT, Kind.OPAQUE):
        raise Mistake(f"the values of {field} cannot be compared. Check a field or a plain column instead.")


def require_comparable(left: Field, right: Field, *, ordered: bool) -> None:
    require_groupable(left)
    require_groupable(right)
    if left.untyped or right.untyped or any(left.kind in family and right.kind in family for family in ORDERED):
        return
    # A file's column that was read from text can be matched, as that text, with a column of text.
    are_texts = left.as_written.kind is right.as_written.kind is Kind.TEXT and Kind.TEXT in (left.kind, right.kind)
    if ordered or not (are_texts or left.type == right.type):
        raise Mistake(f"{left} cannot be compared with {right}.")
