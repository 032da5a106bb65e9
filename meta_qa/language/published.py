"""The text of `@qa`, the verdict that ends a description: `@qa=fail since 2027-01-31: not_null, fresh (warn)`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from meta_qa.language.near_misses import ROW_FILTERS
from meta_qa.language.parser import WrittenParameter, parameters, read
from meta_qa.language.unparser import without_param
from meta_qa.results import STATUSES

_CHECK = r"\w+(?: #\d+)?(?: \(\w+\))?"
_VERDICT = re.compile(rf"({'|'.join(STATUSES)})(?: since (\d{{4}}-\d\d-\d\d))?(?:: ({_CHECK}(?:, {_CHECK})*))?")


class Published(NamedTuple):
    """A verdict. It holds only operators' names, so it can neither leak a value nor close a quote left open."""

    status: str
    since: str = ""  # the ISO date from which it has had this status
    broken: str = ""

    def __str__(self) -> str:
        return self.status + f" since {self.since}" * bool(self.since) + f": {self.broken}" * bool(self.broken)


def without_verdict(text: str) -> str:
    """The description as people wrote it. A @qa with checks typed into it stays, so that its error is seen."""
    if "@qa" not in text.lower() or any(map(_holds_checks, parameters(text))):
        return text
    return without_param(text, "qa")


def _holds_checks(parameter: WrittenParameter) -> bool:
    mistake = parameter.mistake if parameter.mark.name == "qa" else None
    is_own = mistake and mistake.spot and mistake.spot.text == parameter.spot.text  # and not an earlier parameter's
    return bool(mistake and is_own and re.search("@assert|@warn", mistake.reason))


def verdict_in(text: str) -> Published | None:
    """The description's verdict, if it is just as it was published."""
    if "@qa" not in text.lower():
        return None
    typed = [text[each.mark.value_at : each.end] for each in parameters(text) if each.mark.name == "qa"]
    found = _VERDICT.fullmatch(typed[0]) if len(typed) == 1 else None
    return Published(*found.groups("")) if found else None


def has_typed_verdict(text: str) -> bool:
    """Whether a person wrote in its @qa, as happens to words that are typed at the very end of a description."""
    return without_verdict(text) != text and verdict_in(text) is None


def with_verdict(text: str, verdict: Published | None, fits: Callable[[str], bool]) -> str:
    """The description with as much of the verdict as fits, which may be none of it."""
    text = without_verdict(text)
    for form in (verdict, verdict._replace(broken=""), Published(verdict.status)) if verdict else ():
        if fits(longer := f"{text}{';' * bool(text)}@qa={form}") and without_verdict(longer) == text:
            return longer
    return text


def rewritten(old: str, new: str, fits: Callable[[str], bool]) -> str:
    """The new description, with the old one's verdict if that is still true of it."""
    if without_verdict(old) == new:
        return old
    if (verdict := verdict_in(old)) is None:
        return new
    was, now = read(old), read(new)
    same_rows = all(was.params.get(name) == now.params.get(name) for name in ROW_FILTERS)
    # A check that is added cannot mend another, but it has not passed.
    same_checks = was.checks == now.checks or (verdict.status == "fail" and set(was.checks) <= set(now.checks))
    stands = same_rows and same_checks and not (was.mistake or now.params.get("ignore"))
    return with_verdict(new, verdict if stands else None, fits)
