"""Finds text that was meant as a parameter but is not one, so that no check is silently dropped."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from meta_qa.errors import Mistake, Spot
from meta_qa.language.grammar import QUOTES

SEVERITIES = ("assert", "warn")
ROW_FILTERS = ("time_column", "where", "window")  # a table's parameters that choose the rows to check
SETTINGS = ("title", "ignore", *ROW_FILTERS, "description")
# Parsing must not import the operators, so their names are repeated here. A test keeps the two lists equal.
OPERATOR_NAMES = (
    "aggregate",
    "agrees_with",
    "between",
    "contains",
    "formatted_as",
    "fresh",
    "larger_than",
    "length",
    "lower_than",
    "matches",
    "monitor",
    "no_gaps",
    "no_overlaps",
    "not_blank",
    "not_duplicates",
    "not_null",
    "not_percentile_null",
    "not_window_percentile_null",
    "one_of",
    "related_to",
    "row_count",
    "satisfies",
    "steady",
    "timestamp_sanity",
)
NAME = r"(?:[\w.-]|[^\x00-\x7f\s])++"

# What other tools call their checks, and the names that they give them.
_CHECK_WORDS = re.compile(r"(?:check|test|expect|expectation|error|fail|validate|validation|verify|rule|constraint)s?")
_OTHER_TOOLS_OPERATORS = ("unique", "accepted_values", "relationships")
# These operators' names also make sense as a parameter of the user's own, such as @length=12.
_PROPERTIES = ("aggregate", "contains", "fresh", "length", "monitor", "row_count", "steady")
_FIRST_WORD = re.compile(rf"[\s\[{QUOTES}]*+(\w++)( ++\w)?")
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|\(.{0,200}+"
_ITEM = re.compile(rf"\s*+[{QUOTES}]?+(\w++)({_ARGUMENTS})?+[{QUOTES}]?+\s*+(,)?")
_END = re.compile(r"\)?\.?\s*+(?:[;@]|\Z)")
_MARKED_OPERATOR = re.compile(r"(?<![A-Za-z0-9])@(?=(\w++)(?![.-]\w))")
# Where a parameter could begin, with or without a word before its value.
_CLAUSE = re.compile(r"(?:\A|;)\s*+")
_LABEL = re.compile(r"(\w++)\s*+[:=(]?\s*+")
_LABELLED = re.compile(r"(?<![\w@])(?ai:(assert|warn))\s*+:\s*+")
_LEFTOVER = re.compile(r"(?<![A-Za-z0-9])@(?i:assert|warn)\b")
_UNMARKED = re.compile(r"(?<![A-Za-z0-9_])(?ai:(assert|warn))\s*+=\s*+")
_BEFORE_LIST = re.compile(rf"(?:(?<![A-Za-z0-9])@({NAME})|;\s*+(?ai:(assert|warn)))\s*+:?\s*+(?=\[)")
_STRAY = re.compile(rf"(?<![A-Za-z0-9])@({NAME})\s*+=\s*+")
_SCOPE = "(?ai:(ignore|time_column|where|window))"
_HALF_MARKED = re.compile(rf"(?:;\s*+|[.,]@|@\s++){_SCOPE}\s*+=|;\s*+@{_SCOPE}(?![\w.-])")


def check_name(name: str, text: str, start: int, value_at: int) -> None:
    """Refuse the `@name` at `start` if it is a misspelling of a known parameter."""
    if name in SEVERITIES or name in SETTINGS:
        return
    spot = Spot(text, start, start + 1 + len(name))
    if meant := _intended_parameter(name, text.startswith("[", value_at), _is_check(text, value_at)):
        raise Mistake(f'"@{name}" is not a known parameter. Did you mean "@{meant}"?', spot)
    if _is_operator(name) and name not in _PROPERTIES:
        raise _bare_operator(name, spot)
    is_list = text.startswith("[", value_at)
    if (is_list or not text.startswith(tuple(QUOTES), value_at)) and _holds_checks(text, value_at, name):
        advice = "" if is_list else " If the value is plain text, put it in quotes."
        raise Mistake(f'"@{name}" runs no check. Did you mean "@assert"?{advice}', spot)


def check_text(text: str, start: int = 0) -> None:
    """Refuse prose or bare text, from `start` on, in which a parameter is left over."""
    if "@" in text and (found := _LEFTOVER.search(text, start)):
        word = found[0].lower()
        raise Mistake(
            f'"{word}" is left over in plain text, so no check would come of it. Write ";{word}=[...]".',
            Spot(text, *found.span()),
        )
    for found in _BEFORE_LIST.finditer(text, start) if "[" in text else ():
        if not _is_check(text, found.end()):
            continue
        if found[2]:
            raise _unmarked(found)
        name = found[1].lower().rstrip(":")
        meant = _intended_parameter(name, True, True)
        # With no ":" or "=" after it, a name may be a person's, as in "@bob [length]".
        is_mention = not (meant or ":" in found[0] or _is_operator(name) or _holds_checks(text, found.end(), ""))
        if name and meant not in SETTINGS and not is_mention:
            check_name(name, text, found.start(), found.end())
    if "=" in text:
        for found in _UNMARKED.finditer(text, start):
            if text.startswith("[", found.end()) or _is_check(text, found.end()):
                raise _unmarked(found)
        for found in _STRAY.finditer(text, start):
            check_name(found[1].lower(), text, found.start(), found.end())
    if "@" in text:
        _check_marked_operators(text, start)
    for found in _LABELLED.finditer(text, start) if ":" in text else ():
        if _holds_checks(text, found.end(), "assert"):
            raise _unmarked(found)
    _check_clauses(text, start)


def _check_marked_operators(text: str, start: int) -> None:
    """Refuse `@not_null`, and `@checks: not_null`."""
    for found in _MARKED_OPERATOR.finditer(text, start):
        name, spot = found[1].lower(), Spot(text, found.start(), found.end(1))
        before = text[max(0, found.start() - 20) : found.start()].rstrip()
        is_alone = before[-1:] in ("", ";") and _END.match(text, found.end(1)) is not None
        if _is_surely_check(name, text[found.end(1) : found.end(1) + 200]) or (is_alone and _resembles_operator(name)):
            raise _bare_operator(name, spot)
        if _CHECK_WORDS.fullmatch(name) and (label := _LABEL.match(text, found.end())):
            check_name(name, text, found.start(), label.end())


def _check_clauses(text: str, start: int) -> None:
    """Refuse checks that follow a ";", or are the whole text, with no mark: `;not_null` or `;tests: not_null`."""
    for clause in _CLAUSE.finditer(text, start):
        at, name = clause.end(), ""
        if clause[0].startswith(";") and (label := _LABEL.match(text, at)):
            word = label[1].lower()
            is_check_word = word in SEVERITIES or _CHECK_WORDS.fullmatch(word)
            names_a_list = label[0].rstrip().endswith(("=", ":")) and text.startswith("[", label.end())
            if (is_check_word or names_a_list) and not _is_operator(word):  # which is slow, as it looks for plug-ins
                at, name = label.end(), word
        if _holds_checks(text, at, name):
            severity = name if name in SEVERITIES else "assert"
            spot = Spot(text, clause.end(), clause.end() + max(1, len(name)))
            raise Mistake(f'these checks would be read as plain text. Write ";@{severity}=[...]" around them.', spot)


def check_settings(text: str, start: int = 0) -> None:
    """Refuse a setting with half of its mark. Only for annotated descriptions: plain prose may say `; window=3`."""
    if found := _HALF_MARKED.search(text, start):
        raise _unmarked(found)


def _is_check(text: str, at: int) -> bool:
    """Whether the text at this place starts with an operator."""
    found = _FIRST_WORD.match(text, at)
    if found is None or not _is_operator(found[1].lower()):
        return False
    return "_" in found[1] or not found[2]  # "between two dates" is a sentence


def _holds_checks(text: str, at: int, label: str) -> bool:
    """Whether a list, or a clause of words with commas between them, can only have been meant as checks."""
    is_list = text.startswith("[", at)
    items, at = [], at + is_list
    while item := _ITEM.match(text, at):
        if _starts_sentence(item):
            break
        items.append((item[1].lower(), item[2] or ""))
        at = item.end()
        if not item[3]:
            break
    if not items or not (is_list or _END.match(text, at) or "\n" in text[at - 1 : at]):
        return False
    if label in SEVERITIES or _CHECK_WORDS.fullmatch(label):
        return any(_resembles_operator(name) for name, _ in items)
    if any(_is_surely_check(*item) for item in items):
        return True
    is_closed = is_list and text.startswith("]", at)
    return is_closed and label not in ("", "tags", "labels") and all(_is_operator(name) for name, _ in items)


def _starts_sentence(item: re.Match[str]) -> bool:
    """Whether an everyday word is followed by plain words, as in "between two and four"."""
    return not (item[2] or item[3] or "_" in item[1] or "\n" in item[0]) and item.string[item.end() :][:1].isalpha()


def _is_surely_check(name: str, following: str) -> bool:
    """Whether a word, with the text that follows it, cannot be prose. `length(cm)`, for example, can be."""
    if not _is_operator(name):
        return False
    is_everyday = name in _PROPERTIES or "_" not in name
    return not is_everyday or re.match(rf"\((?:\s*[-.\d{QUOTES})]|[^)]*=)", following) is not None


def _resembles_operator(name: str) -> bool:
    """Whether it is an operator, another tool's name for one, or a misspelling of one that is no ordinary word."""
    is_typo = any("_" in each and each not in _PROPERTIES and is_near(name, each, 1) for each in OPERATOR_NAMES)
    return is_typo or name in _OTHER_TOOLS_OPERATORS or _is_operator(name)


def _is_operator(name: str) -> bool:
    return name in OPERATOR_NAMES or name in plugged_names()


@cache
def plugged_names() -> frozenset[str]:
    """The operators of plug-ins, none of which is loaded for this."""
    from importlib.metadata import entry_points

    return frozenset(entry_points(group="meta_qa.operators").names)


def _bare_operator(name: str, spot: Spot) -> Mistake:
    return Mistake(f'"@{name}" runs no check. Write the check inside ";@assert=[...]".', spot)


def _unmarked(found: re.Match[str]) -> Mistake:
    group = found.lastindex or 0
    name, spot = found[group].lower(), Spot(found.string, *found.span(group))
    return Mistake(f'"{name}" would be read as plain text. Write ";@{name}=".', spot)


@lru_cache(maxsize=256)
def _intended_parameter(name: str, before_list: bool, before_operator: bool) -> str | None:
    if before_list or before_operator:
        for severity in SEVERITIES:
            edits = 2 if before_operator and severity == "assert" else 1
            if name.startswith(severity) or is_near(name, severity, edits):
                return severity
    if before_operator and _CHECK_WORDS.fullmatch(name):
        return "assert"
    return next((setting for setting in SETTINGS if is_near(name, setting, 1)), None)


def is_near(a: str, b: str, edits: int) -> bool:
    """Whether one word turns into the other if at most so many letters are added, dropped, changed or swapped."""
    if a == b or edits == 0 or abs(len(a) - len(b)) > edits:
        return a == b
    if a[:1] == b[:1]:
        return is_near(a[1:], b[1:], edits)
    edited = [(a[1:], b), (a, b[1:]), (a[1:], b[1:]), (a[1:2] + a[:1] + a[2:], b)]
    return any(is_near(x, y, edits - 1) for x, y in edited)
