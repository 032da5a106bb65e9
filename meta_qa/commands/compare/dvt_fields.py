"""Traces each field of a DVT file, which may be calculated in many steps, back to the columns that it reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from meta_qa.commands.compare.matching import ColumnSpec
from meta_qa.errors import Mistake
from meta_qa.exchange.documents import mappings

DvtEntry = Mapping[str, Any]

# DVT takes these steps to make two engines' values alike, or to hash them. A comparison does both by itself.
NORMALISING_CASTS = (None, "string", "bool", "bool_string", "uuid_string", "int64", "float64")
STRFTIME = "lambda expr, format_str: expr.strftime(format_str)"
TIME_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S")
SIZE_STEPS = ("length", "padded_char_length", "byte_length", "epoch_seconds")  # which aggregates apply anyway
REPLACE = ("ibis.expr.types.StringValue.replace", "ibis.expr.api.StringValue.replace")
CALCULATED_KEYS = """field_alias type depth source_calculated_columns target_calculated_columns default_cast
    default_null_string ibis_expr params"""


class CalculatedFields:
    """The `calculated_fields` of one validation, by their aliases."""

    def __init__(self, calculated: Sequence[DvtEntry]) -> None:
        self.calculated = {str(entry.get("field_alias")): entry for entry in calculated}

    def column_specs(self, entry: DvtEntry, key: str) -> list[ColumnSpec]:
        """The columns behind one entry of the list under `key`."""
        refuse_other_keys(entry, "field_alias source_column target_column cast type", f"{key}: ")
        if entry.get("cast") not in NORMALISING_CASTS and (key, entry["cast"]) != ("grouped_columns", "date"):
            raise unsupported(f"{key}: cast", entry["cast"])
        if not entry.get("source_column"):
            raise Mistake(f'an entry of "{key}" has no "source_column".')
        source = str(entry["source_column"])
        return self._columns_behind(source, str(entry.get("target_column") or source), key, ())

    def _columns_behind(self, source: str, target: str, key: str, path: tuple[str, ...]) -> list[ColumnSpec]:
        if source not in self.calculated or source in path:  # a field may have the name of its own column
            return [ColumnSpec(source, target)]
        if source != target:
            raise unsupported(f"{key}: target_column", target)
        entry = self.calculated[source]
        refuse_other_keys(entry, CALCULATED_KEYS, "calculated_fields: ")
        own, other = (entry.get(f"{role}_calculated_columns") for role in ("source", "target"))
        if not (isinstance(own, list) and isinstance(other, list) and len(own) == len(other) > 0):
            raise Mistake(f'the calculated field "{source}" must list as many source as target columns.')
        inputs = zip(map(str, own), map(str, other), strict=True)
        return [
            _with_step(entry, spec, key)
            for names in inputs
            for spec in self._columns_behind(*names, key, (*path, source))
        ]


def _with_step(step: DvtEntry, spec: ColumnSpec, key: str) -> ColumnSpec:
    kind = step.get("type")
    if kind == "rstrip":
        return spec._replace(trim=True)
    if kind == "upper":
        return spec._replace(ignore_case=True)
    if kind == "custom":
        return _customised(step, spec)
    if kind == "cast" and step.get("default_cast") not in NORMALISING_CASTS:
        raise unsupported("calculated_fields: default_cast", step["default_cast"])
    if kind not in ("cast", *(SIZE_STEPS if key == "aggregates" else ("ifnull", "concat", "hash"))):
        raise unsupported("calculated_fields: type", kind)
    return spec


def _customised(step: DvtEntry, spec: ColumnSpec) -> ColumnSpec:
    """`ibis_expr` is Python, which DVT evaluates. Here it is only recognised."""
    given = {name: value for entry in entries(step, "params") for name, value in entry.items()}
    if step.get("ibis_expr") == STRFTIME and given.get("format_str") in TIME_FORMATS:
        return spec
    if (
        step.get("ibis_expr") in REPLACE
        and given.keys() == {"pattern", "replacement"}
        and not (spec.trim or spec.ignore_case)
    ):
        return spec._replace(replacements=(*spec.replacements, (str(given["pattern"]), str(given["replacement"]))))
    raise unsupported("calculated_fields: ibis_expr", step.get("ibis_expr"))


def entries(parent: DvtEntry, key: str) -> list[DvtEntry]:
    return mappings(parent.get(key) or None, f'"{key}"')


def refuse_other_keys(entry: DvtEntry, keys: str, within: str = "") -> None:
    """Refuse any other key that is set. DVT writes out many that are not."""
    for key, value in entry.items():
        if value and key not in keys.split():
            raise unsupported(within + key)


def unsupported(key: str, value: Any = "") -> Mistake:
    return Mistake(f'the key "{key}" cannot be honoured{f" with the value {value!r}" if value != "" else ""}.')
