"""Finds a lost or a new label from counts alone, which are all that the store keeps of a column's labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

REAL_SHARE, FEWEST_NEW = 0.05, 4  # of a new label


def counts_of(labels: Mapping[Any, int]) -> list[int]:
    return sorted(labels.values(), reverse=True)


def gone_or_new(had: list[int], has: list[int]) -> tuple[bool, int, float]:
    """Whether there are more labels, and the rows and the share of the one without which the counts line up.

    Rare labels come and go with the number of rows, so it is the rarest unless another explains the change far better.
    """
    if not (had and has) or len(had) == len(has):
        return False, 0, 0
    is_new = len(has) > len(had)
    longer, shorter = (has, had) if is_new else (had, has)
    last = len(shorter)
    rests = [longer[:at] + longer[at + 1 : last + 1] for at in range(last + 1)]
    gap, rows = min((distance(shorter, rest), rows) for rest, rows in zip(rests, longer, strict=False))
    if gap > rows / 4 and abs(sum(has) - sum(had)) > sum(had) / 100:  # the other labels may have kept their shares
        moves = [_moved(shorter, rest) for rest in rests]
        rows = longer[moves.index(min(moves)) if min(moves) < moves[last] / 2 else last]
    return is_new, rows, rows / sum(longer)


def newcomer(had: Sequence[int], has: list[int]) -> int:
    """The rows of a large label without which the shares are much as they were. It may have wiped out rare labels."""
    moved = _moved(had, has)
    large = (at for at, rows in enumerate(has) if rows >= max(REAL_SHARE * sum(has), FEWEST_NEW) and moved > 0.1)
    return next((has[at] for at in large if _moved(had, has[:at] + has[at + 1 :]) < moved / 3), 0)


def distance(first: Sequence[int], second: Sequence[int]) -> int:
    return sum(abs(one - other) for one, other in zip_longest(first, second, fillvalue=0))


def _moved(had: Sequence[int], has: Sequence[int]) -> float:
    """The distance between the shares."""
    before, now = sum(had), max(sum(has), 1)
    return distance([each * now for each in had], [each * before for each in has]) / before / now
