"""Describes many tables by a few queries of INFORMATION_SCHEMA, in the JSON that the API gives for one table."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from sqlglot import exp

from meta_qa import sql
from meta_qa.integrations.bigquery.tables import Json
from meta_qa.integrations.bigquery.types import TYPES
from meta_qa.metadata import Kind

# Google adds columns to COLUMN_FIELD_PATHS as it adds ways to mask, so we take whichever it has.
VIEWS = {
    "COLUMNS": ("table_name", "column_name", "ordinal_position", "is_nullable"),
    "COLUMN_FIELD_PATHS": (),
    "TABLE_OPTIONS": ("table_name", "option_name", "option_value"),
    "KEY_COLUMN_USAGE": ("table_name", "constraint_name", "column_name", "ordinal_position"),
    "CONSTRAINT_COLUMN_USAGE": ("table_schema", "table_name", "constraint_name", "column_name"),
}
SIZE_KEYS = {Kind.TEXT: ("maxLength",), Kind.BYTES: ("maxLength",), Kind.DECIMAL: ("precision", "scale")}


def query(project: str, dataset: str, view: str, names: Iterable[str], values: Sequence[sql.Tree] = ()) -> str:
    """The query for one view's rows about these tables. Naming them leaves out a family's older shards."""
    source = sql.table(view, dataset, project)
    source.set("this", exp.Var(this=f"INFORMATION_SCHEMA.{view}"))
    select = sql.select([*(values or map(sql.own_column, VIEWS[view]))] or [exp.Star()], source)
    wanted = sql.among(sql.own_column("table_name"), map(sql.text, names))
    return sql.filtered(select, [wanted]).sql("bigquery", copy=False)


def completed(listed: Mapping[str, Json], views: Mapping[str, Sequence[Json]]) -> dict[str, Json]:
    """The entries of a dataset's list of tables, with what the rows of `VIEWS` add.

    A table that they do not describe in full, such as one with a foreign key of several columns, is left out.
    """
    rows: dict[str, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for view, found in views.items():
        for row in sorted(found, key=lambda row: row.get("ordinal_position") or 0):
            rows[row["table_name"]][view].append(row)
    # The rows of a foreign key in this view name its parent, in no order.
    usage = views.get("CONSTRAINT_COLUMN_USAGE", ())
    widths = Counter(row["constraint_name"] for row in usage)
    parents = {row["constraint_name"]: row for row in usage if widths[row["constraint_name"]] == 1}
    resources = {}
    for name, entry in listed.items():
        with suppress(KeyError, SyntaxError, ValueError):  # it changed between the queries, or has an unknown form
            if rows[name]["COLUMNS"] and not _needs_api_call(entry):
                resources[name] = entry | _described(rows[name], parents)
    return resources


def _needs_api_call(entry: Json) -> bool:
    """Only `tables.get` gives an external table's hive keys, or the streaming buffer that ingestion times depend on."""
    return entry.get("type") == "EXTERNAL" or ("timePartitioning" in entry and "field" not in entry["timePartitioning"])


def _described(rows: Mapping[str, Sequence[Json]], parents: Mapping[str, Json]) -> Json:
    paths = {row["field_path"]: row for row in rows["COLUMN_FIELD_PATHS"]}
    options = {row["option_name"]: row["option_value"] for row in rows["TABLE_OPTIONS"]}
    columns = [row for row in rows["COLUMNS"] if row["ordinal_position"]]  # a pseudo-column has none
    fields = [_field(row["column_name"], row["column_name"], row["is_nullable"] == "NO", paths) for row in columns]
    primary, foreign = [], []
    for row in rows["KEY_COLUMN_USAGE"]:
        if row["constraint_name"].endswith("pk$"):
            primary.append(row["column_name"])
        else:
            parent = parents[row["constraint_name"]]
            table = {"datasetId": parent["table_schema"], "tableId": parent["table_name"]}
            pair = {"referencingColumn": row["column_name"], "referencedColumn": parent["column_name"]}
            foreign.append({"referencedTable": table, "columnReferences": [pair]})
    return {
        "schema": {"fields": fields},
        "description": _unquoted(options.get("description", "''")),
        "requirePartitionFilter": options.get("require_partition_filter") == "true",
        "tableConstraints": {"primaryKey": {"columns": primary}, "foreignKeys": foreign},
    }


def _unquoted(literal: str) -> str:
    """The text of a string literal. Its escapes are Python's, and an emoji may come as a pair of them."""
    return str(ast.literal_eval(literal)).encode("utf-16", "surrogatepass").decode("utf-16")


def _field(name: str, path: str, is_required: bool, paths: Mapping[str, Json]) -> Json:
    """The API's JSON for a column or a field. Only its type gives the order of the fields inside it."""
    row = paths[path]
    parsed = TYPES.parse(row["data_type"])
    value = parsed.element or parsed
    members = zip(value.arguments, value.members, strict=True) if value.kind is Kind.STRUCT else ()
    return {
        "name": name,
        "type": value.name,
        **dict(zip(SIZE_KEYS.get(value.kind, ()), value.arguments, strict=False)),
        "mode": "REPEATED" if parsed.element else "REQUIRED" if is_required else "NULLABLE",
        "description": row["description"],
        "collation": None if row.get("collation_name") == "NULL" else row.get("collation_name"),
        "policyTags": {"names": row.get("policy_tags")},
        "dataPolicies": row.get("data_policies"),
        "dataGovernanceTagsInfo": {"dataGovernanceTags": row.get("data_governance_tags")},
        "fields": [_field(member, f"{path}.{member}", inner.not_null, paths) for member, (_, inner) in members],
    }
