"""Notices the groups that `row_count` and `fresh` had in earlier scans and have no more.

A group's label is a row's value, and a plain hash of one can be guessed. So the store holds only digests that were made
with a secret key, which is kept outside it.
"""

from __future__ import annotations

import hmac
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from meta_qa.binding.checks import Check
from meta_qa.execution.measuring import Measured
from meta_qa.execution.verdicts import verdict_result
from meta_qa.grouping import group_by
from meta_qa.history.tables import State, StateTable
from meta_qa.integrations.stores import address_of
from meta_qa.operators import Verdict
from meta_qa.reports.text import visible
from meta_qa.results import Result
from meta_qa.text.wording import counted

KEY_VARIABLE = "META_QA_GROUP_KEY"


class GroupState(NamedTuple):
    """The groups of one check."""

    check_id: str
    table_name: str
    key_id: str  # tells whether a later run has the same key
    present: str  # the digests of the last run's groups, with spaces between them
    vanished: str  # those of earlier groups that have not come back
    unmatched: int = 0  # groups that vanished as the key changed, which are known only by their number

    @property
    def groups(self) -> set[str]:
        return {*self.present.split(), *self.vanished.split()}

    @property
    def missing(self) -> int:
        return len(self.vanished.split()) + self.unmatched

    def with_missing_from(self, old: GroupState) -> GroupState:
        """This state, with the groups that `old` had and it lacks. If the key has changed, they can only be counted."""
        present, earlier = self.groups, old.groups
        if old.key_id != self.key_id:
            return self._replace(unmatched=max(0, len(earlier) + old.unmatched - len(present)))
        unmatched = max(0, old.unmatched - len(present - earlier))
        return self._replace(vanished=" ".join(sorted(earlier - present)), unmatched=unmatched)


GROUP_STATES = StateTable("meta_qa_group_states", GroupState, ("check_id",), unmatched="integer")


def with_lost_groups(
    found: Measured,
    checks: Sequence[Check],
    states: State[GroupState],
    known: Collection[str],
    now: datetime,
    remedy: Callable[[str], str],
) -> list[Result]:
    """The results, with each vanished group counted as one that fails. `states` is brought up to date.

    `known` has the ids of the checks that still exist, which includes those of scans with other flags.
    """
    by_id, digest, results = {check.id: check for check in checks}, Digests().of, []
    absent = group_by((each for each in states.values() if each.check_id not in by_id), lambda each: each.table_name)
    for result in found.results:
        check, table = by_id.get(result.id), visible(result.table)
        groups = found.groups.get(result.id) if result.status != "error" else None
        if check and groups is not None and (groups or check.id in states):
            digests = (each if isinstance(each, str) else digest(*each) for each in groups)  # stored ones are text
            present = {digest(result.table, check.name, each) for each in digests}
            new = GroupState(check.id, table, digest(), " ".join(sorted(present)), "")
            if (old := states.get(check.id)) is None:
                # An edit gives a check a new id, but brings no group back. So it takes over from those with its groups.
                former = [each for each in absent.get(table, ()) if present & each.groups]
                unmatched = max((each.unmatched for each in former), default=0)
                old = new._replace(vanished=" ".join(each.vanished for each in former), unmatched=unmatched)
                for name in (each.check_id for each in former if each.check_id not in known):
                    states.pop(name, None)
            states.put(new := new.with_missing_from(old))
            if new.missing:
                result = _with_vanished(check, result, new.missing, now)
                result = result._replace(message=f"{result.message}.\n{remedy(check.id)}")
        results.append(result)
    return results


def _with_vanished(check: Check, result: Result, missing: int, now: datetime) -> Result:
    reason = f"{counted(missing, 'group')} of earlier runs {'has' if missing == 1 else 'have'} vanished"
    rows, failed = (result.rows or 0) + missing, (result.failed or 0) + missing
    if result.status != "pass":
        return result._replace(rows=rows, failed=failed, message=f"{reason}; {result.message}")
    return verdict_result(check, Verdict(False, reason), now)._replace(rows=rows, failed=failed)


class Digests:
    """Makes digests with the secret key, which is read when it is first needed."""

    def of(self, *parts: object) -> str:
        plain = [each + 0.0 if isinstance(each, float) else each for each in parts]  # -0.0 is in the group of 0.0
        return hmac.digest(self._key, ascii(plain).encode(), "sha256")[:8].hex()

    @cached_property
    def _key(self) -> bytes:
        """The key in the variable, or else in the user's state folder. Where none can be kept, it lasts for one run."""
        if given := os.environ.get(KEY_VARIABLE):
            return os.fsencode(given)
        folder, key = os.path.dirname(address_of(True).database), os.urandom(32)
        path = os.path.join(folder, "groups.key")
        with suppress(OSError):
            if not os.path.exists(path):
                os.makedirs(folder, 0o700, exist_ok=True)
                with NamedTemporaryFile(dir=folder, buffering=0) as draft, suppress(FileExistsError):
                    draft.write(key)
                    os.link(draft.name, path)  # so that of two first runs, both use the same key
            with open(path, "rb") as file:
                return file.read() or key
        return key
