"""Writing a contract. A check goes in the standard's own terms if it has them, and otherwise as a custom rule."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from meta_qa.binding.survey import AnnotatedTable
from meta_qa.config import yaml_files
from meta_qa.exchange.drafts import Inexact
from meta_qa.exchange.exports import Export, Exported, plain_number, without_empty
from meta_qa.exchange.keywords import keywords, type_name
from meta_qa.exchange.odcs.quality import ENGINE
from meta_qa.exchange.odcs.reading import PARAMETERS
from meta_qa.language.parser import param_text
from meta_qa.language.unparser import annotation_text
from meta_qa.measures import Orphans, Repeats
from meta_qa.metadata import Annotation, Column, Table

Element = dict[str, Any]
_REFERABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")


def contract_yaml(export: Export) -> str:
    tables = export.survey.tables
    name = ", ".join(dict.fromkeys(each.table.schema for each in tables))
    identity = uuid5(NAMESPACE_URL, " ".join([export.survey.source, *(each.table.full_name for each in tables)]))
    heading = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": str(identity), "name": name, "version": "1.0.0"}
    return yaml_files.dumps(heading | {"status": "draft", "schema": [_object(export, each) for each in tables]})


def _object(export: Export, described: AnnotatedTable) -> Element:
    table = described.table
    name = export.names[table.full_name]
    physical = {"physicalName": table.name if name == table.name else table.full_name, "physicalType": table.type}
    root = {"name": name, **physical, "logicalType": "object", **_documentation(described.annotation)}
    parts: dict[tuple[str, ...], Element] = {(): root}
    for column in table.columns:
        if annotation := described.columns.get(column.name):
            holder = parts[column.path[:-1]]
            part = parts[column.path] = _property(table, column, annotation)
            holder.get("items", holder).setdefault("properties", []).append(part)
    for each in export.checks(described):
        part = parts[each.check.column.path if each.check.column else ()]
        try:
            _add(export, each, part)
        except Inexact as why:
            export.add_gap(each.check, f"{why} It is kept as a custom rule, which only meta-qa runs.")
            custom = {"type": "custom", "engine": ENGINE, "implementation": each.check.expression}
            _add_rule(each, part, custom | {"description": each.check.words})
    return root


def _documentation(annotation: Annotation) -> Element:
    params = {name: value for name, value in annotation.params.items() if name not in ("qa", "title")}
    typed = annotation_text(Annotation("", params, spots=annotation.spots))
    custom = [{"property": PARAMETERS, "value": typed}] if params else None
    title = param_text(annotation, "title")
    return without_empty(businessName=title, description=annotation.prose, customProperties=custom)


def _property(table: Table, column: Column, annotation: Annotation) -> Element:
    logical = {"logicalType": name} if (name := type_name(column.data_type)) else {}
    shape = {"logicalType": "array", "items": logical} if column.repeated else logical
    part: Element = {
        "name": column.path[-1],
        **shape,
        "physicalType": column.data_type.sql,
        **_documentation(annotation),
    }
    if not logical:
        part.pop("items", None)
    if not column.nullable:
        part["required"] = True
    if column.name in table.primary_key:
        part |= {"primaryKey": True, "primaryKeyPosition": table.primary_key.index(column.name) + 1}
    return part


def _add_rule(each: Exported, part: Element, rule: Element) -> None:
    severity = "warning" if each.check.severity == "warn" else "error"
    part.setdefault("quality", []).append(rule | {"severity": severity})


def _add(export: Export, each: Exported, part: Element) -> None:
    check, offending = each.check, each.rule.offending
    each.require_plain_rows()
    if check.scope.words or check.mute_until or each.rule.within:
        raise Inexact("the standard has no filters, windows or mutes.")
    if check.column and check.column.repeated and check.name not in ("not_null", "length"):
        raise Inexact("it judges the elements of an array.")
    is_strict = check.severity == "assert" and not check.tolerance
    if is_strict and check.column and check.name in ("not_null", "not_duplicates"):
        part["required" if check.name == "not_null" else "unique"] = True
    elif rule := _metric(each):
        if any(other.get("metric") == rule["metric"] for other in part.get("quality", ())):
            raise Inexact("another check has taken its metric, and datacontract-cli runs only one of each.")
        _add_rule(each, part, {"type": "library", **rule})
    elif not is_strict:
        raise Inexact("the standard has no metric for it, and only a metric can warn or take a tolerance.")
    elif isinstance(offending, Orphans):
        relationship = _relationship(export, each, offending)
        part.setdefault("relationships", []).append(relationship)
    else:
        options = keywords(each)
        if options.keys() & part.get("logicalTypeOptions", {}).keys():
            raise Inexact("another check has taken its option.")
        part.setdefault("logicalTypeOptions", {}).update(options)


def _metric(each: Exported) -> Element | None:
    """The check as a quality rule with one of the standard's metrics, if one fits."""
    name, given, tolerance = each.check.name, each.arguments, each.check.tolerance
    if name == "row_count":
        low, high = (plain_number(given.get(side)) for side in ("min", "max"))
        if low is None or high is None:
            one_side = {"mustBeLessOrEqualTo": high} if low is None else {"mustBeGreaterOrEqualTo": low}
            return {"metric": "rowCount", **one_side}
        # The standard leaves the ends out and datacontract-cli takes them in. No count falls on a half.
        return {"metric": "rowCount"} | ({"mustBe": low} if low == high else {"mustBeBetween": [low - 0.5, high + 0.5]})
    if name in ("not_null", "not_percentile_null"):
        share = given.get("q", Decimal("0.05")) if name == "not_percentile_null" else tolerance
        operator = "mustBeLessOrEqualTo" if tolerance else "mustBeLessThan"
        limit = {operator: plain_number(share * 100), "unit": "percent"} if share else {"mustBe": 0}
        return {"metric": "nullValues", **limit}
    if tolerance:
        return None
    if isinstance(repeats := each.rule.offending, Repeats) and not repeats.nulls_equal:
        names = {} if each.column else {"arguments": {"properties": [field.name for field in repeats.fields]}}
        return {"metric": "duplicateValues", **names, "mustBe": 0}
    if name == "one_of":
        return {"metric": "invalidValues", "arguments": {"validValues": keywords(each)["enum"]}, "mustBe": 0}
    if name in ("matches", "formatted_as") and each.check.severity == "warn":
        return {"metric": "invalidValues", "arguments": keywords(each), "mustBe": 0}
    return None


def _relationship(export: Export, each: Exported, orphans: Orphans) -> Element:
    """On a property it names only its target. On an object it lists the columns of both keys."""
    if orphans.parent_filter:
        raise Inexact("the standard has no filter on a relationship's target.")
    if not any(other.table is orphans.parent for other in export.survey.tables):
        raise Inexact("its target is not in the contract.")
    ends = [_reference(export, orphans.parent, key.path) for _, key in orphans.pairs]
    if each.column:
        return {"type": "foreignKey", "to": ends[0]}
    starts = [_reference(export, each.check.table, field.path) for field, _ in orphans.pairs]
    return {"type": "foreignKey", "from": starts, "to": ends}


def _reference(export: Export, table: Table, path: tuple[str, ...]) -> str:
    parts = [export.names[table.full_name], *path]
    if not all(map(_REFERABLE.fullmatch, parts)):
        raise Inexact("a reference cannot spell its target's name.")
    return ".".join(parts)
