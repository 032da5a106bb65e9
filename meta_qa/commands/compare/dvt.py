"""The YAML files of Google's Data Validation Tool, run as comparisons."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from meta_qa.commands.compare.aggregates import FUNCTIONS
from meta_qa.commands.compare.columns import ColumnComparison
from meta_qa.commands.compare.dvt_fields import CalculatedFields, DvtEntry, entries, refuse_other_keys, unsupported
from meta_qa.commands.compare.matching import ColumnSpec
from meta_qa.commands.compare.pairing import Inputs
from meta_qa.commands.compare.rows import RowComparison
from meta_qa.commands.compare.schema import SchemaComparison
from meta_qa.commands.compare.sides import ROLES
from meta_qa.commands.compare.source_pair import Comparison, Task, open_sources
from meta_qa.commands.surveying import SourceName, binding_options
from meta_qa.config.files import read_text
from meta_qa.config.settings import as_tuple
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.exchange.documents import mapping
from meta_qa.results import Result, Run, check_id
from meta_qa.warehouse import Access

# These shape DVT's own report or queries, or let it read a sample where we read every row.
WITHOUT_EFFECT = "format filter_status run_id use_random_rows random_row_batch_size max_recursive_query_size"
COMMON = f"""{WITHOUT_EFFECT} type labels schema_name table_name target_schema_name target_table_name custom_query_type
    source_query target_query source_query_file target_query_file"""
REMEDIES = {"result_handler": " Remove it, and keep the results with --store."}
KEYS = {
    "schema": "exclusion_columns allow_list",
    "column": "aggregates grouped_columns calculated_fields filters threshold",
    "row": """primary_keys comparison_fields calculated_fields filters hash concat case_insensitive_match
        trim_string_pks""",
}


def run(
    document: Mapping[str, Any],
    find_source: Callable[[str], SourceName],
    name: str = "the file",
    samples: int = 0,
    jobs: int | None = None,
    access: Access | None = None,
    accept_hidden: str | Sequence[str] = (),
) -> Run:
    """Run each validation. One that cannot be honoured is an `error` result that names the key, and the rest go on."""
    source, target = (find_source(_connection(document, role, name)) for role in ROLES)
    validations = document["validations"]
    if not isinstance(validations, list) or not validations:
        raise MetaQaError(f'{name}: "validations" must be a list of at least one validation.')
    steps: list[Task | Result] = [
        _refusal(name, name, key, f"{unsupported(key)}{REMEDIES.get(key, '')} The validations run without it.")
        for key, value in document.items()
        if value and key not in (*ROLES, "validations") and not _only_prints(key, value)
    ]
    labels: dict[str, str] = {}
    with open_sources(source, target, access or Access(), binding_options({}), jobs) as opened:
        for position, validation in enumerate(validations, 1):
            where = f"validation {position}"
            try:
                entry = mapping(validation, f'"{where}"')
                labels |= _labels(entry)
                steps += opened.tasks(_comparison(entry, samples), _inputs(entry))
            except MetaQaError as error:
                table = _table(validation, "") if isinstance(validation, dict) else ""
                steps.append(_refusal(name, table or name, where, f"{where}: {error}"))
        return replace(opened.run(steps, as_tuple(accept_hidden)), labels=labels)


def _connection(document: Mapping[str, Any], role: str, name: str) -> str:
    connection = document.get(role)
    if not isinstance(connection, str):
        raise MetaQaError(f'{name}: "{role}" must be the name of a connection.')
    return connection


def _only_prints(key: str, value: Any) -> bool:
    return key == "result_handler" and isinstance(value, dict) and str(value.get("type")).lower() == "text"


def _refusal(name: str, table: str, where: str, reason: str) -> Result:
    return Result(check_id(name, "dvt", where), table, None, None, where, "error", message=f"{name}: {reason}")


def _comparison(entry: DvtEntry, samples: int) -> Comparison:
    key = "custom_query_type" if entry.get("type") == "Custom-query" else "type"
    kind = str(entry.get(key)).lower().removeprefix("grouped")
    if kind not in KEYS:
        raise unsupported(key, entry.get(key))
    refuse_other_keys(entry, f"{COMMON} {KEYS[kind]}")
    if kind == "schema":
        excluded = _texts(entry, "exclusion_columns")
        return SchemaComparison(_texts(entry, "allow_list"), [ColumnSpec(name, name) for name in excluded])
    fields = CalculatedFields(entries(entry, "calculated_fields"))
    return _columns(entry, fields, samples) if kind == "column" else _rows(entry, fields, samples)


def _columns(entry: DvtEntry, fields: CalculatedFields, samples: int) -> ColumnComparison:
    functions: dict[str, Any] = {function: [] for function in FUNCTIONS}
    for aggregate in entries(entry, "aggregates"):
        function = str(aggregate.get("type"))
        if function not in FUNCTIONS:
            raise unsupported("aggregates: type", function)
        if function != "count" or aggregate.get("source_column"):  # the rows are always counted
            functions[function] += fields.column_specs(aggregate, "aggregates")
    groups = [
        spec._replace(by_day=each.get("cast") in (None, "date"))  # DVT groups a time by its day
        for each in entries(entry, "grouped_columns")
        for spec in fields.column_specs(each, "grouped_columns")
    ]
    threshold = entry.get("threshold") or 0
    if not isinstance(threshold, int | float):
        raise unsupported("threshold", threshold)
    return ColumnComparison(**functions, grouped_columns=groups, threshold=threshold, samples=samples)


def _rows(entry: DvtEntry, fields: CalculatedFields, samples: int) -> RowComparison:
    keys, compared = (
        [spec for each in entries(entry, key) for spec in fields.column_specs(each, key)]
        for key in ("primary_keys", "comparison_fields")
    )
    keys = [key._replace(trim=True) for key in keys] if entry.get("trim_string_pks") else keys
    named = compared or _texts(entry, "hash") or _texts(entry, "concat")
    ignore_case = bool(entry.get("case_insensitive_match"))
    return RowComparison(keys, named, case_insensitive_match=ignore_case, samples=samples)


def _inputs(entry: DvtEntry) -> Inputs:
    filters = [_filter(each) for each in entries(entry, "filters")]
    if entry.get("type") == "Custom-query":
        source, target = (_query(entry, role) for role in ROLES)
        return Inputs(source_query=source, target_query=target, filters=filters)
    if not entry.get("table_name"):
        raise Mistake('the key "table_name" is missing.')
    return Inputs([f"{_table(entry, '')}={_table(entry, 'target_')}"], filters=filters)


def _table(entry: DvtEntry, prefix: str) -> str:
    parts = (entry.get(prefix + key) or entry.get(key) for key in ("schema_name", "table_name"))
    return ".".join(str(part) for part in parts if part)


def _query(entry: DvtEntry, role: str) -> str:
    path = entry.get(f"{role}_query_file")
    return str(entry.get(f"{role}_query") or (read_text(str(path)) if path else ""))


def _filter(entry: DvtEntry) -> tuple[str, str]:
    if entry.get("type") != "custom":
        raise Mistake(f"{unsupported('filters: type', entry.get('type'))} Write it as SQL, with type: custom.")
    refuse_other_keys(entry, "type source target", "filters: ")
    return str(entry.get("source") or ""), str(entry.get("target") or "")


def _texts(entry: DvtEntry, key: str) -> list[str]:
    value = entry.get(key) or []
    return list(map(str, value if isinstance(value, list) else [value]))


def _labels(entry: DvtEntry) -> dict[str, str]:
    try:
        return {str(key): str(value) for key, value in dict(entry.get("labels") or ()).items()}
    except (TypeError, ValueError):
        raise Mistake('"labels" must be a list of pairs.') from None
