"""Operators on rows in order: nothing missing from a run of values, and no two ranges that overlap."""

from meta_qa.errors import Mistake
from meta_qa.measures.sequences import STEPS, FirstGaps, Gaps, Overlaps
from meta_qa.metadata import NUMBERS, TIMES, Kind
from meta_qa.operators.arguments import ColumnName, ColumnNames, Flag, Text, WrongArgument
from meta_qa.operators.definition import operator
from meta_qa.operators.groups import about_groups, group_names
from meta_qa.operators.rules import Rule, Subject, Verdict, require_comparable, tally
from meta_qa.text.wording import listed


@operator()
def no_gaps(it: Subject, every: Text | None = None, by: ColumnNames | None = None) -> Rule:
    """Passes when no whole number, or no day, is missing between the column's least value and its greatest.

    For times, `every` is `hour`, `day` (the default), `weekday`, `week` or `month`. They are in UTC, and a week starts
    on Monday. With `by`, each group has its own least and greatest. `rows` is how many values there should be, and
    `failed` how many are missing. The message names the first missing times, and each sample is one gap.
    An infinite time is passed over, as NULL is. To notice that the last days are missing, add `fresh`.

        @assert=[no_gaps(every=weekday, by=store)]
    """
    field = it.column(TIMES | {Kind.INTEGER, Kind.DECIMAL}, "a whole number, a date or a timestamp")
    is_time, by = field.kind in TIMES, by or ()
    if field.kind is Kind.DECIMAL and field.data_type.scale != 0:
        raise Mistake(f"it needs a whole number, a date or a timestamp, and {field} is not.")
    if every is not None and not is_time:
        raise WrongArgument("every", f"every is for times, and {field} holds numbers.")
    period = (every or "day").lower() if is_time else ""
    if period not in STEPS:
        raise WrongArgument("every", f"every is {listed(filter(None, STEPS), 'or')}, not '{every}'.")
    if period == "hour" and field.kind is Kind.DATE:
        raise WrongArgument("every", f"{field} has no hours.")
    if it.field in by:
        raise WrongArgument("by", "it cannot fail, as it groups the column by itself. Name another one.")
    noun, groups = period or "number", f", for each {group_names(it, by)}" if by else ""
    gaps = Gaps(field, period, tuple(sorted(by)))

    def judge(counts: tuple[int, int], ends: tuple[int | None, ...] = ()) -> Verdict:
        verdict = tally(*gaps.tally(counts), "are missing", noun=noun)
        if not verdict.failed or not (first := _gaps_in_words(gaps, ends)):
            return verdict
        lead = ": " if verdict.failed == 1 else ", starting with "
        return verdict._replace(message=verdict.message + lead + first)

    measures = (gaps, FirstGaps(field, period, gaps.by)) if is_time else (gaps,)
    return Rule(f"No {noun} is missing{groups}", measures, judge, (period, *about_groups(by)), by, gaps)


def _gaps_in_words(gaps: Gaps, ends: tuple[int | None, ...]) -> str:
    runs = (dict.fromkeys(pair) for pair in zip(ends[::2], ends[1::2], strict=True) if None not in pair)
    try:
        return ", ".join(" to ".join(gaps.period_at(end or 0) for end in run) for run in runs)
    except OverflowError:  # a time lies beyond the years 1 to 9999
        return ""


@operator("table")
def no_overlaps(
    it: Subject, start: ColumnName, end: ColumnName, by: ColumnNames | None = None, gaps: Flag = True
) -> Rule:
    """A row fails when it starts before an earlier row of its group has ended. Every row is judged.

    `start` and `end` are numbers or times. The end is exclusive, and a NULL leaves that side open. Rows are in order
    of start and then of end, and NULL is a group like any other. With `gaps=false`, a row also fails when it starts
    after all the earlier ones have ended. To refuse a row that ends before it starts, add `lower_than`.

        @assert=[no_overlaps(valid_from, valid_to, by=id)]
    """
    by = by or ()
    if start == end:
        raise WrongArgument("end", "it cannot fail, as each range ends where it starts. Name another column.")
    for name, field in (("start", start), ("end", end)):
        if field.kind not in NUMBERS | TIMES and not field.untyped:
            raise WrongArgument(name, f"it needs numbers or times, and {field} is neither.")
    require_comparable(start, end, ordered=True)
    start, end = start.taken_for(end.kind), end.taken_for(start.kind)
    if it.dialect.rounding(start, end):
        raise Mistake(f"{start} and {end} cannot make one range, as only one of them is exact.")
    it.dialect.pair(start, end)  # an engine that cannot put these values in order says so now
    group = f" of the same {group_names(it, by)}" if by else ""
    overlaps = Overlaps(start, end, tuple(sorted(by)), gaps)
    fault = f"have {'an overlap with' if gaps else 'an overlap with, or a gap after,'} the earlier rows{group}"

    def judge(counts: tuple[int, int]) -> Verdict:
        return tally(*counts, fault, noun="row")

    words = f"No ranges from {start.name} to {end.name}{group} overlap{'' if gaps else ' or leave a gap'}"
    about = (start.name, end.name, *about_groups(by), *["", "no gaps"] * (not gaps))
    return Rule(words, (overlaps,), judge, about, (*by, start, end), overlaps)
