"""The bytes that a run may bill, shared among all its sources and the jobs that run side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Condition

from meta_qa.errors import OverBudget
from meta_qa.text.wording import size

DEFAULT = 2**40


def total_billed(amounts: Iterable[int | None]) -> int | None:
    """The sum of what several sources billed, or None if none of them bills by the byte."""
    billed = [amount for amount in amounts if amount is not None]
    return sum(billed) if billed else None


class Budget:
    """What has been spent and the caps of the running jobs never add up to more than the total."""

    def __init__(self, total: int | None) -> None:
        self.total = self.left = DEFAULT if total is None else total
        self._held = 0
        self._changed = Condition()

    @contextmanager
    def cap(self, least: int, wanted: int, *, exact: bool) -> Iterator[int]:
        """Reserve a job's cap: `wanted`, or all that is left if that is at least `least`. It may have to wait."""
        least = max(least, 1)  # BigQuery takes a cap of 0 for none
        with self._changed:
            self._changed.wait_for(lambda: least > self.left or self._held + min(wanted, self.left) <= self.left)
            if least > self.left:
                raise OverBudget(
                    f"it would bill {'' if exact else 'at least '}{size(least)}, "
                    f"and {size(self.left)} is left of the {size(self.total)} that --max-bytes allows."
                )
            cap = min(wanted, self.left)
            self._held += cap
        try:
            yield cap
        finally:
            with self._changed:
                self._held -= cap
                self._changed.notify_all()

    def spend(self, amount: int) -> None:
        with self._changed:
            self.left = max(0, self.left - amount)
