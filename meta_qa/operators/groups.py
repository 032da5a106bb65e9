"""What `by=` does to an operator on all of a table's rows: each group of rows is judged as the table would be."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sqlglot import exp

from meta_qa import sql
from meta_qa.measures import ByValue, Grouped, Meaning, Measure
from meta_qa.measures.summaries import FIGURE, BadGroups
from meta_qa.metadata import Kind
from meta_qa.operators.arguments import WrongArgument
from meta_qa.operators.rules import Rule, Subject, Verdict, require_groupable, tally
from meta_qa.sql import Tree
from meta_qa.sql.fields import Field
from meta_qa.text.wording import listed

EXACT = Field((FIGURE,), "DECIMAL(38, 9)", Kind.DECIMAL)  # what a constant is written for where the type is unknown


def figure(position: int = 0) -> Tree:
    """One of a group's figures, for the condition that the group is bad."""
    return sql.own_column(f"{FIGURE}{position}")


def exact(it: Subject, number: int | Decimal) -> Tree:
    return it.dialect.number(Decimal(number), EXACT)


def is_outside(it: Subject, low: int | Decimal | None, high: int | Decimal | None) -> Tree:
    """The condition that a group's first figure is not a finite number within the inclusive bounds."""
    sides = ((exp.GTE, low), (exp.LTE, high))
    within = [sign(this=figure(), expression=exact(it, bound)) for sign, bound in sides if bound is not None]
    is_number = exp.EQ(this=sql.operation(exp.Add, figure(), 0), expression=figure())  # SQLite compares text too
    return sql.all_of([sql.is_set(figure()), sql.not_true(sql.all_of([*within, is_number, is_finite(figure())]))])


def is_finite(number: Tree) -> Tree:
    return exp.EQ(this=sql.operation(exp.Sub, number, number.copy()), expression=sql.integer(0))


def group_names(it: Subject, by: Sequence[Field]) -> str:
    """The columns of `by=` in words, once they are known to make groups."""
    for field in by:
        require_groupable(field)
        it.dialect.key(field)  # an engine that cannot tell these values apart says so now
    return listed(field.name for field in by)


def about_groups(by: Sequence[Field]) -> tuple[str, ...]:
    """What `by=` adds to a check's id."""
    return ("by", *sorted(field.name for field in by)) if by else ()


def for_each_group(
    it: Subject,
    rule: Rule,
    by: Sequence[Field],
    figures: Mapping[str, Measure],
    bad: Tree,
    fault: str,
    *,
    remembered: bool = False,
) -> Rule:
    """The rule for each group. `bad` is a condition on the figures, and `fault` says what bad groups do.

    A group whose first figure is NULL and which is not bad is not judged. A figure with no name stays out of samples.
    If groups are `remembered`, so that history can notice one that vanishes, their labels have to be fetched. The
    rule's one measure is then fetched with them, and its own judge is asked about each.
    """
    names, keys = group_names(it, by), tuple(sorted(by))
    if it.field in keys:
        raise WrongArgument("by", "it groups the column by itself. Name another one.")
    written = it.dialect.write(bad)
    judged = it.dialect.write(sql.any_of([sql.is_set(figure()), written]))
    meaning = Meaning((rule.words, rule.limits))
    groups = BadGroups(keys, tuple(figures.values()), tuple(filter(None, figures)), written, meaning, judged)

    def judge_counts(counts: tuple[int, int]) -> Verdict:
        return tally(*counts, fault, noun="group")

    def judge_each(found: Mapping[object, Any]) -> Verdict:
        if not found:
            return Verdict(False, f"there are no rows, and so no groups by {names}", 0, 0)
        return judge_counts((len(found), sum(not rule.judge(value).holds for value in found.values())))

    return replace(
        rule,
        words=f"{rule.words}, for each {names}",
        measures=(Grouped(rule.measures[0], tuple(map(ByValue, keys))) if remembered else groups,),
        judge=judge_each if remembered else judge_counts,
        about=(*rule.about, *about_groups(by)),
        fields=(*rule.fields, *by),
        offending=groups,
        remembers_groups=remembered,
    )
