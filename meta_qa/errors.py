"""The three ways in which things go wrong: a mistake in an annotation, a failed query, a refused command."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from meta_qa.text.redaction import masked

CONTEXT = 60  # characters shown on each side of a spot


class Spot(NamedTuple):
    """The part of a description's text that a mistake points at."""

    text: str
    start: int
    end: int

    def underlined(self) -> str:
        """The line that holds the spot, with carets under it."""
        before = self.text[: self.start].rpartition("\n")[2][-CONTEXT:]
        rest = self.text[self.start :].partition("\n")[0]
        width = max(1, min(self.end - self.start, len(rest), 2 * CONTEXT))
        line = (before + rest[: width + CONTEXT]).expandtabs(1).rstrip()
        return f"    {line}\n    {' ' * len(before)}{'^' * width}"


class MetaQaError(Exception):
    """A command cannot do its job. The message is one line for the user, and the exit status is 2."""

    def __str__(self) -> str:
        return masked(super().__str__())


class Mistake(MetaQaError):
    """Something wrong in an annotation. In a scan it makes only the affected checks errors."""

    def __init__(self, reason: str, spot: Spot | None = None) -> None:
        super().__init__(f"{reason}\n{spot.underlined()}" if spot else reason)
        self.reason, self.spot = reason, spot

    def reworded(self, reason: str, spot: Spot | None = None) -> Mistake:
        """The same kind of mistake, with a new message."""
        return (UnknownName if isinstance(self, UnknownName) else Mistake)(reason, spot)


class UnknownName(Mistake):
    """A name refers to a table or a column that the catalog does not have."""


class QueryError(MetaQaError):
    """The warehouse rejected a query, perhaps because of just one expression in it."""


class TableError(QueryError):
    """A table cannot be read at all (no permission, gone, too slow), so a smaller query would fail too."""


class Locked(TableError):
    """A query was given up for now, as another session holds a lock on a table that it reads."""


class OverBudget(TableError):
    """A query was not run, as it would bill more than is left of the run's budget."""


class Disconnected(TableError):
    """The warehouse cannot be reached, or the run was cancelled, so any other query would fail too."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a space before it, that offers the nearest choice; empty if none is near."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower()[:200], spellings, n=1)
    return f' Did you mean "{spellings[nearest[0]]}"?' if nearest else ""


def broken_by_data(kind: str) -> QueryError:
    """Names only the kind of error, as the engine's own message would quote a row's value."""
    return QueryError(f"a value in the data broke the query ({kind}). Run its SQL to see which.")
