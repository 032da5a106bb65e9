"""Operators on the form of text."""

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake, did_you_mean
from meta_qa.measures import Count, Meaning
from meta_qa.metadata import TEXTS
from meta_qa.operators.arguments import Text, Whole, WrongArgument, require_bounds
from meta_qa.operators.definition import operator
from meta_qa.operators.rules import Rule, Subject, every_row_rule, row_rule
from meta_qa.sql.fields import Field
from meta_qa.text import wording
from meta_qa.text.white_space import BLANK

_HEX, _BYTE = "[0-9A-Fa-f]", "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_LEAP_YEAR = "([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
_MONTH_AND_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
FORMS = {
    "email": ("an e-mail address", r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+"),
    "uuid": ("a UUID", f"{_HEX}{{8}}(-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"),
    "url": ("a URL", r"[A-Za-z][A-Za-z0-9+.-]*://[^\s/?#]+([/?#]\S*)?"),
    "ipv4": ("an IPv4 address", rf"{_BYTE}(\.{_BYTE}){{3}}"),
    "iso_date": ("an ISO date", f"[0-9]{{4}}-{_MONTH_AND_DAY}|{_LEAP_YEAR}-02-29"),
    "digits": ("digits", "[0-9]+"),
}


@operator()
def matches(it: Subject, regex: Text) -> Rule:
    r"""A row fails unless its whole value matches `regex`, in RE2's syntax and meaning.

    A pattern that an engine cannot match exactly is an error there.

        @assert=[matches('[A-Z]{2}-\d+')]
    """
    from meta_qa.sql.regex import validate

    field = _text_column(it)
    try:
        validate(regex)
        bad = sql.negated(it.dialect.matches(field, regex))
    except Mistake as mistake:
        raise WrongArgument("regex", mistake.reason) from None
    return row_rule(it, f"Matches {regex}", bad, f"do not match {regex}", [regex], follows_clock=False)


@operator()
def formatted_as(it: Subject, kind: Text) -> Rule:
    """A row fails unless its whole value has a well-known form.

    @assert=[formatted_as(email)]
    """
    field = _text_column(it)
    if kind.lower() not in FORMS:
        hint = did_you_mean(kind, FORMS) or f" Choose {wording.listed(FORMS, 'or')}."
        raise WrongArgument("kind", f'no form "{kind}".{hint}')
    noun, pattern = FORMS[kind.lower()]
    bad = sql.negated(it.dialect.matches(field, pattern))
    return row_rule(it, f"Written as {noun}", bad, f"are not written as {noun}", [kind.lower()], follows_clock=False)


@operator(whole_arrays=True)
def length(it: Subject, min: Whole | None = None, max: Whole | None = None) -> Rule:
    """A row fails when its length in characters is outside the inclusive bounds. An array's is its count of elements.

    @assert=[length(min=2, max=2)]
    """
    field = it.column() if it.column().is_array else _text_column(it, "text or an array")
    require_bounds(min or None, max)
    short = exp.LT(this=it.dialect.length(field), expression=sql.integer(min)) if min else None
    long = exp.GT(this=it.dialect.length(field), expression=sql.integer(max)) if max is not None else None
    span = wording.bounds(str(min) if min else None, None if max is None else str(max))
    size = f"{span} {'element' if field.is_array else 'character'}{'s' * ((min if max is None else max) != 1)}"
    return row_rule(
        it, f"Has {size}", sql.any_of([short, long]), f"do not have {size}", [f"{min or 0}..{max}"], follows_clock=False
    )


@operator()
def not_blank(it: Subject) -> Rule:
    """A row fails when its value is NULL, empty or only Unicode white space. Every row is judged.

    @assert=[not_blank]
    """
    field = _text_column(it)
    is_blank = sql.any_of([sql.is_null(field.sql), it.dialect.matches(field, BLANK)])
    blank = Count(it.dialect.write(is_blank), meaning=Meaning(("blank", field)))
    return every_row_rule("Never NULL or blank", blank, "are NULL or blank")


def _text_column(it: Subject, noun: str = "text") -> Field:
    """The checked column, which holds text or IP addresses. An address is judged as its engine writes it."""
    return it.column() if it.column().data_type.is_address else it.column(TEXTS, noun)
