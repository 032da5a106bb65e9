"""From a contract to a draft for each of its tables."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

from meta_qa.errors import did_you_mean
from meta_qa.exchange.documents import Node, flag, items, mappings, number
from meta_qa.exchange.drafts import Draft, Inexact, as_prose
from meta_qa.exchange.fragments import name_sql
from meta_qa.exchange.odcs.contract import Contract, Object, Property
from meta_qa.exchange.odcs.options import import_options
from meta_qa.exchange.odcs.quality import QualityRule, import_quality, one_of_check
from meta_qa.exchange.odcs.standard import keys_of
from meta_qa.language.annotation_files import Gap
from meta_qa.language.parser import parse
from meta_qa.metadata import Call, make_call
from meta_qa.text.wording import place_name

PARAMETERS = "metaQaParameters"  # the custom property that holds an export's @where, @owner and the like
SLA_PREFIX = "SLA "  # starts the name of a service level's rule
_OLD_KEYS = {"isNullable", "isUnique", "isPrimaryKey"}  # of version 2, and still met in version 3 files
_NESTING = {"properties", "items", "map", "examples"}
_HOURS = {"d": 24, "day": 24, "days": 24, "h": 1, "hr": 1, "hour": 1, "hours": 1}
_DURATION = re.compile(r"P(?:(\d{1,9})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?)?")


def read_contract(contract: Contract, engine: str | None) -> dict[str, Draft]:
    drafts = {each.table: Draft() for each in contract.objects}
    for each in contract.objects:
        _import_object(contract, each, drafts[each.table], engine)
    if drafts:
        first = next(iter(drafts.values()))
        _note_unknown_keys(first, None, contract.node, keys_of())
        for sla in mappings(contract.node.get("slaProperties"), "slaProperties"):
            _import_sla(contract, sla, drafts, first)
    return drafts


def _import_object(contract: Contract, owner: Object, draft: Draft, engine: str | None) -> None:
    _note_unknown_keys(draft, None, owner.node, keys_of("SchemaElement", "SchemaObject"))
    parts: list[tuple[str | None, Node]] = [(None, owner.node)]
    parts += [(column, each.node) for column, each in owner.properties.items()]
    for column, node in parts:
        _describe(draft, column, node)
    with draft.translating(None, "primaryKey"):
        if key := [
            column for column, each in owner.properties.items() if _says(each.node, "primaryKey", "isPrimaryKey")
        ]:
            draft.add_key(key)
    for each in owner.properties.values():
        _import_property(draft, each, engine)
    for column, node in parts:
        where = place_name(owner.table, column)
        for relationship in mappings(node.get("relationships"), f"the relationships of {where}"):
            ends = ", ".join(map(str, _as_list(relationship.get("to"))))
            with draft.translating(column, f"relationship to {ends}", relationship.get("from")):
                _import_relationship(contract, owner, draft, column, relationship)
        for rule in mappings(node.get("quality"), f"the quality of {where}"):
            import_quality(draft, QualityRule(rule, owner, column, engine))


def _describe(draft: Draft, column: str | None, node: Node) -> None:
    place = draft.at(column)
    place.description = as_prose(str(node.get("description") or ""))
    if node.get("businessName"):
        place.params["title"] = str(node["businessName"])
    for custom in mappings(node.get("customProperties"), f"the customProperties of {node['name']}"):
        if custom.get("property") == PARAMETERS:
            with draft.translating(column, PARAMETERS):
                found = parse(str(custom.get("value")))
                if found.checks or found.prose or found.params.get("ignore"):
                    raise Inexact("it may hold only parameters such as @where, and no checks or @ignore.")
                place.params |= found.params
                place.spots |= found.spots


def _says(node: Node, *keys: str) -> bool:
    return any(flag(node.get(key), key) for key in keys)


def _import_property(draft: Draft, found: Property, engine: str | None) -> None:
    column, node = found.column, found.node
    known = keys_of("SchemaElement", "SchemaBaseProperty") | _OLD_KEYS | _NESTING
    with draft.translating(column, "required"):
        if _says(node, "required") or not flag(node.get("isNullable", True), "isNullable"):
            draft.add(column, [make_call("not_null")])
    with draft.translating(column, "unique"):
        if _says(node, "unique", "isUnique"):
            if node.get("logicalType") == "array":
                raise Inexact("here it would judge the items, and not the arrays.")
            draft.add(column, [make_call("not_duplicates")])
    for part in (node, found.element):
        _note_unknown_keys(draft, column, part, known)
        import_options(draft, column, part, engine, of_items=part is not node)
        with draft.translating(column, "enum"):
            if values := [e.get("value") if isinstance(e, dict) else e for e in items(part.get("enum"), "it")]:
                draft.add(column, [one_of_check(name_sql(column, engine), values)])
    for key in ("required", "unique", "primaryKey", "quality", "relationships", "items", "map"):
        if content := found.element.get(key):
            with draft.translating(column, f"items.{key}", content):
                raise Inexact("no check says this of an array's items.")
    if node.get("map"):
        with draft.translating(column, "map", node["map"]):
            raise Inexact("no check looks at a map's keys and values.")


def _note_unknown_keys(draft: Draft, column: str | None, node: Node, known: frozenset[str]) -> None:
    """Record a gap for each key that the standard does not have, as it may be a misspelt rule."""
    for key in node:
        if key not in known and key != "$schema":
            draft.gaps.append(Gap(column, key, f"the standard has no such key here.{did_you_mean(key, known)}"))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _import_relationship(contract: Contract, owner: Object, draft: Draft, column: str | None, node: Node) -> None:
    starts, ends = _as_list(node.get("from")), _as_list(node.get("to"))
    if column is not None and len(starts) == 1:
        draft.add(column, [make_call("related_to", *contract.find(end)[1:]) for end in ends])
        return
    columns, keys = [contract.find(each) for each in starts], [contract.find(each) for each in ends]
    for typed, (start, _, _) in zip(starts, columns, strict=True):
        if start is not owner:
            raise Inexact(f"it starts at {typed}, which is not in this object.")
    if len(columns) != len(keys) or len({table for _, table, _ in keys}) != 1:
        raise Inexact('its "to" needs a property for each one in "from", all of one object.')
    draft.add_foreign_key([name for *_, name in columns], keys[0][1], [name for *_, name in keys])


def _import_sla(contract: Contract, sla: Node, drafts: dict[str, Draft], first: Draft) -> None:
    name = f"{SLA_PREFIX}{sla.get('property')}"
    terms = [sla.get(key) for key in ("value", "valueExt", "unit", "element")]
    elements = str(sla.get("element") or contract.node.get("slaDefaultElement") or "").split(",")
    if sla.get("property") not in ("freshness", "latency", "ly"):
        first.gaps.append(Gap(None, name, "no check measures this promise.", "empty"))
        first.untranslated.append((None, name, terms))
        return
    for element in map(str.strip, elements):
        with first.translating(None, name, terms):
            if not element:
                raise Inexact("it names no element whose time could be judged.")
            owner, table, column = contract.find(element)
            if owner is None:
                raise Inexact(f"its element {element} is not in the contract.")
            drafts[table].add(column, [_freshness(sla)])


def _freshness(sla: Node) -> Call:
    unit = str(sla.get("unit")).lower()
    if (duration := _DURATION.fullmatch(str(sla.get("value")))) and any(duration.groups()):
        days, hours, minutes = (Decimal(part or 0) for part in duration.groups())
        hours += days * 24 + minutes / 60
    elif unit in ("m", "min", "minute", "minutes"):
        hours = number(sla.get("value"), "its value") / 60
    elif unit in _HOURS:
        hours = number(sla.get("value"), "its value") * _HOURS[unit]
    else:
        raise Inexact("its age is not in days, hours or minutes.")
    if unit.startswith("d"):
        return make_call("fresh", days=hours / 24)
    return make_call("fresh", hours=hours.normalize() + 0)  # adding 0 writes 1E+2 as 100
