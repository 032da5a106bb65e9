"""What changed between two versions of a contract, and whom each change breaks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from meta_qa.datatypes import STANDARD
from meta_qa.exchange.documents import Node
from meta_qa.exchange.drafts import Draft, DraftDescription
from meta_qa.exchange.odcs.contract import Contract, Object
from meta_qa.exchange.odcs.reading import SLA_PREFIX, read_contract
from meta_qa.exchange.odcs.shapes import meets
from meta_qa.language.near_misses import ROW_FILTERS
from meta_qa.language.unparser import call_text
from meta_qa.metadata import Call

Party = Literal["readers", "writers"]
Untranslated = tuple[str, Any]  # the name and content of a rule that has no check
READERS: tuple[Party, ...] = ("readers",)  # they lose something that they were promised
WRITERS: tuple[Party, ...] = ("writers",)  # data that was right may now be wrong
# Changes under these keys show as changes to rules, types or columns.
_COMPARED_KEYS = {"properties", "items", "logicalType", "physicalType", "required", "unique", "enum", "relationships"}
_WITH_ONE_BOUND = ("larger_than", "lower_than", "not_percentile_null")
_BOUNDED = ("between", "length", "row_count", "aggregate")


class ContractChange(NamedTuple):
    place: str  # a table, a column, or "contract"
    what: str
    breaks: tuple[Party, ...] = ()

    def __str__(self) -> str:
        verdict = f"breaking for {' and '.join(self.breaks)}" if self.breaks else "compatible"
        return f"{verdict}: {self.place}: {self.what}"


def changes(old: Contract, new: Contract) -> Iterator[ContractChange]:
    yield from _other_keys("contract", old.node, new.node, {"schema"})
    drafts = read_contract(old, None), read_contract(new, None)
    yield from _untranslated_rules("contract", *(_take_slas(each.values()) for each in drafts))
    before, after = ({each.table: each for each in contract.objects} for contract in (old, new))
    for table in before | after:
        if table not in after:
            yield ContractChange(table, "table removed", READERS)
        elif table not in before:
            yield ContractChange(table, "table added")
        else:
            yield from _object(before[table], after[table], drafts[0][table], drafts[1][table])


def _object(old: Object, new: Object, old_draft: Draft, new_draft: Draft) -> Iterator[ContractChange]:
    yield from _element(old.table, None, old.node, new.node, old_draft, new_draft)
    for column in old.properties | new.properties:
        place = f"{old.table}.{column}"
        if column not in new.properties:
            yield ContractChange(place, "column removed", READERS)
        elif column not in old.properties:
            is_required = Call("not_null") in new_draft.at(column).calls
            yield ContractChange(place, "required " * is_required + "column added", WRITERS * is_required)
        else:
            before, after = old.properties[column], new.properties[column]
            yield from _types(place, before.node, after.node)
            yield from _types(f"{place}[]", before.element, after.element)
            yield from _element(place, column, before.node, after.node, old_draft, new_draft)


def _types(place: str, old: Node, new: Node) -> Iterator[ContractChange]:
    for key in ("logicalType", "physicalType"):
        before, after = str(old.get(key) or ""), str(new.get(key) or "")
        one, other = STANDARD.parse(before), STANDARD.parse(after)
        is_synonym = key == "physicalType" and meets(one, other) and meets(other, one)
        if before != after and not is_synonym:
            breaks = READERS * bool(before) + WRITERS * bool(after)
            yield ContractChange(place, f"{key} changed from {before or 'none'} to {after or 'none'}", breaks)


def _element(
    place: str, column: str | None, old: Node, new: Node, before: Draft, after: Draft
) -> Iterator[ContractChange]:
    untranslated = ([each[1:] for each in draft.untranslated if each[0] == column] for draft in (before, after))
    found = [*_rules(place, before.at(column), after.at(column)), *_untranslated_rules(place, *untranslated)]
    yield from found
    reported = {"quality", "logicalTypeOptions", "primaryKey"} if found else set()
    yield from _other_keys(place, old, new, _COMPARED_KEYS | reported)


def _rules(place: str, old: DraftDescription, new: DraftDescription) -> Iterator[ContractChange]:
    for verb, own, other, party in (("removed", old, new, READERS), ("added", new, old, WRITERS)):
        for call in dict.fromkeys(own.calls):
            if call not in other.calls:
                is_covered = call.severity == "warn" or any(_implies(each, call) for each in other.calls)
                noun = "warning" if call.severity == "warn" else "rule"
                yield ContractChange(place, f"{noun} {verb}: {call_text(call)}", () if is_covered else party)
    if any(old.params.get(name) != new.params.get(name) for name in ROW_FILTERS):
        yield ContractChange(place, "the rows that its rules judge changed", READERS + WRITERS)


def _implies(strict: Call, loose: Call) -> bool:
    """Whether data that passes one check is sure to pass the other."""
    if strict.severity != "assert" or strict.name != loose.name:
        return False
    own, other = dict(strict.kwargs), dict(loose.kwargs)
    if strict.name == "one_of":
        return own == other and set(strict.args) <= set(loose.args)
    if strict.name == "not_duplicates":
        return own == other and bool(strict.args) == bool(loose.args) and set(strict.args) <= set(loose.args)
    if strict.name in _WITH_ONE_BOUND and own == other and strict.args and loose.args:
        a, b = strict.args[0], loose.args[0]
        return _at_most(b, a) if strict.name == "larger_than" else _at_most(a, b)
    ceilings = {"max", "days", "hours", "tolerance"}
    return strict.args == loose.args and all(
        own.get(key) == other.get(key)
        or (key in ("min", "max") and strict.name in _BOUNDED and key not in other)
        or (key == "tolerance" and key not in own)
        or (key == "min" and _at_most(other.get(key), own.get(key)))
        or (key in ceilings and _at_most(own.get(key), other.get(key)))
        for key in own | other
    )


def _at_most(a: Any, b: Any) -> bool:
    if isinstance(a, str) and isinstance(b, str):  # ISO times of one form sort as text, and intervals do not
        return len(a) == len(b) and a[:1].isdigit() and not re.search("[a-z]{2}", a + b, re.I) and a <= b
    return isinstance(a, int | Decimal) and isinstance(b, int | Decimal) and a <= b


def _take_slas(drafts: Iterable[Draft]) -> list[Untranslated]:
    """Take the service levels that have no check out of the tables' drafts. They belong to the whole contract."""
    slas: list[Untranslated] = []
    for draft in drafts:
        slas += [each[1:] for each in draft.untranslated if each[1].startswith(SLA_PREFIX)]
        draft.untranslated = [each for each in draft.untranslated if not each[1].startswith(SLA_PREFIX)]
    return slas


def _untranslated_rules(place: str, old: list[Untranslated], new: list[Untranslated]) -> Iterator[ContractChange]:
    """Compare rules that have no check by their text, as we cannot tell which of two is stricter."""
    for verb, own, other, party in (("removed", old, new, READERS), ("added", new, old, WRITERS)):
        yield from (ContractChange(place, f"rule {verb}: {rule[0]}", party) for rule in own if rule not in other)


def _other_keys(place: str, old: Node, new: Node, skipped: set[str]) -> Iterator[ContractChange]:
    """The changes to all other keys. Values are not shown, since a server's may hold a secret."""
    for key in {**old, **new}:
        if key not in skipped and old.get(key) != new.get(key):
            shown = f" from {old.get(key)} to {new.get(key)}" * (key in ("version", "status", "apiVersion"))
            verb = "added" if key not in old else "removed" if key not in new else f"changed{shown}"
            yield ContractChange(place, f"{key} {verb}")
