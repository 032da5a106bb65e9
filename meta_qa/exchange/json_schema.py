"""Writing a JSON Schema for a table's rows."""

from __future__ import annotations

import json
from typing import Any

from meta_qa.binding.survey import AnnotatedTable
from meta_qa.exchange.drafts import Inexact
from meta_qa.exchange.exports import Export, Exported, without_empty
from meta_qa.exchange.keywords import keywords, type_name
from meta_qa.language.parser import param_text
from meta_qa.metadata import Annotation, Column, Kind

_FORMATS = {Kind.DATE: "date", Kind.TIMESTAMPTZ: "date-time", Kind.UUID: "uuid"}
_AS_TEXT = ("date", "timestamp", "time")


def json_schema(export: Export) -> str:
    """For one table, the schema of a row. For several, that of an object with a list of rows for each."""
    rows = {each.table.full_name: _row(export, each) for each in export.survey.tables}
    lists = {name: {"type": "array", "items": row} for name, row in rows.items()}
    whole = {"type": "object", "properties": lists, "additionalProperties": False}
    root = next(iter(rows.values())) if len(rows) == 1 else whole
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema", **root}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _row(export: Export, described: AnnotatedTable) -> dict[str, Any]:
    required = {column.name for column in described.table.columns if not column.nullable}
    rules: dict[str | None, list[dict[str, Any]]] = {}
    for each in export.checks(described):
        try:
            _require_strict(each)
            if each.check.name == "not_null":
                required.add(each.column or "")
            else:
                rules.setdefault(each.column, []).append(keywords(each))
        except Inexact as why:
            export.add_gap(each.check, why)
    row = {"title": described.table.full_name, **_documentation(described.annotation), "type": "object"}
    holders: dict[tuple[str, ...], dict[str, Any]] = {(): row}
    for column in described.table.columns:
        if annotation := described.columns.get(column.name):
            value = _value(column, rules.get(column.name, []), column.name in required)
            holder = holders[column.path[:-1]]
            value = holder.setdefault("properties", {})[column.path[-1]] = _documentation(annotation) | value
            holders[column.path] = value.get("items", value)
            if column.name in required:
                holder.setdefault("required", []).append(column.path[-1])
    return row


def _require_strict(each: Exported) -> None:
    if each.check.severity == "warn":
        raise Inexact("it only warns, and a schema can only refuse.")
    if not each.is_unconditional:
        raise Inexact("it has a filter or slack, and a schema judges each row alike.")


def _documentation(annotation: Annotation) -> dict[str, Any]:
    return without_empty(title=param_text(annotation, "title"), description=annotation.prose)


def _value(column: Column, rules: list[dict[str, Any]], required: bool) -> dict[str, Any]:
    name = type_name(column.data_type)
    item: dict[str, Any] = _typed("string" if name in _AS_TEXT else name, required and not column.repeated)
    if column.kind in _FORMATS:
        item["format"] = _FORMATS[column.kind]
    value: dict[str, Any] = _typed("array", required) | {"items": item} if column.repeated else item
    for rule in rules:
        target = value if rule.keys() & {"minItems", "maxItems"} else item
        if "enum" in rule and "null" in item["type"]:
            rule["enum"].append(None)
        if rule.keys() & target.keys():
            target.setdefault("allOf", []).append(rule)
        else:
            target |= rule
    return value


def _typed(name: str | None, required: bool) -> dict[str, Any]:
    if name is None:
        return {"not": {"type": "null"}} if required else {}
    return {"type": name if required else [name, "null"]}
