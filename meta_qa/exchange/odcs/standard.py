"""The standard's own JSON schema: which keys it knows, and where a contract breaks it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from meta_qa.errors import did_you_mean
from meta_qa.exchange.documents import Node
from meta_qa.exchange.odcs.contract import is_3_0

if TYPE_CHECKING:
    from jsonschema import ValidationError

_STRICT = ("exclusiveMinimum", "exclusiveMaximum")  # booleans in version 3.0


@cache
def _schema() -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((files("open_data_contract_standard") / "schema.json").read_bytes())
    # As published, it takes a property with no logicalType for a map, and asks for its key and value.
    for branch in schema["$defs"]["SchemaBaseProperty"]["allOf"]:
        if branch.get("if", {}).get("properties", {}).get("logicalType", {}).get("const") in ("map", "vector"):
            branch["if"]["required"] = ["logicalType"]
    return schema


@cache
def keys_of(*definitions: str) -> frozenset[str]:
    """The keys that these parts of the schema define; with none, those of a contract itself."""
    parts = [_schema()["$defs"][name] for name in definitions] or [_schema()]
    return frozenset(key for part in parts for key in part["properties"])


def problems(contract: Node) -> list[str]:
    errors = list(_errors(_upgraded(contract) if is_3_0(contract) else contract, None, ()))
    causes = {tuple(error.path) for error in errors if error.validator != "unevaluatedProperties"}
    found = (f"{_where(contract, error)}: {reason}" for error in errors for reason in _reasons(error, causes))
    return list(dict.fromkeys(found))


def _upgraded(part: Any) -> Any:
    """Version 3.0's forms that later ones dropped, as forms that the package's only schema takes."""
    if isinstance(part, list):
        return list(map(_upgraded, part))
    if not isinstance(part, dict):
        return part
    own = {key: _upgraded(value) for key, value in part.items() if key not in _STRICT or type(value) is not bool}
    if isinstance(own.get("rule"), str) and "metric" not in own:  # it had any name, and needed no operator
        operator = {} if any(key.startswith("must") for key in own) else {"mustBe": 0}
        return {key: own[key] for key in own if key not in ("rule", "validValues")} | {"metric": "rowCount", **operator}
    return own


def _errors(part: Any, definition: str | None, path: tuple[Any, ...]) -> Iterator[ValidationError]:
    """Validate each object and property without those inside it, or each level would double the work."""
    from jsonschema import Draft201909Validator

    schema = {"$defs": _schema()["$defs"], "$ref": f"#/$defs/{definition}"} if definition else _schema()
    nested = {"properties": list, "items": dict} if definition else {"schema": list}
    inner = {key: part[key] for key in nested if isinstance(part, dict) and isinstance(part.get(key), nested[key])}
    own = part | {key: nested[key]() for key in inner} if inner else part
    for error in Draft201909Validator(schema).iter_errors(own):
        error.path.extendleft(reversed(path))
        yield error
    for key, value in inner.items():
        if key == "items":
            yield from _errors(value, "SchemaItemProperty", (*path, key))
        else:
            for position, child in enumerate(value):
                yield from _errors(child, "SchemaProperty" if definition else "SchemaObject", (*path, key, position))


def _reasons(error: ValidationError, causes: set[tuple[Any, ...]]) -> Iterator[str]:
    """The error in words that quote no value, since a server's settings may hold a secret."""
    rule, wanted = error.validator, error.validator_value
    if rule in ("unevaluatedProperties", "additionalProperties") and isinstance(error.instance, dict):
        keys = [key for key in error.instance if repr(key) in error.message]
        for key in keys:
            # After one mistake the validator reports every key beside it as unknown too.
            if key not in _every_key():
                yield f'unknown key "{key}".{did_you_mean(key, _every_key())}'
            elif rule == "additionalProperties" or not _is_side_effect(error, keys, causes):
                yield f'"{key}" does not belong here.'
    elif rule == "required":
        yield error.message.replace("'", '"').replace("is a required property", "is missing.")
    elif rule == "enum" and isinstance(wanted, list):
        yield f"it should be one of {', '.join(map(str, wanted))}.{did_you_mean(str(error.instance), map(str, wanted))}"
    elif rule == "type":
        hint = " Put it in quotes." * (wanted == "string" and not isinstance(error.instance, dict | list | None))
        yield f"it should be of type {wanted}.{hint}"
    elif rule == "oneOf" and "mustBe" in str(wanted):
        yield "it needs exactly one of mustBe, mustBeLessThan and their like, with a value of the right kind."
    elif rule in ("oneOf", "anyOf", "not"):
        yield "it has none of the forms that the standard allows."
    else:
        yield f"it does not meet the standard's {rule} of {wanted}."


def _is_side_effect(error: ValidationError, keys: list[str], causes: set[tuple[Any, ...]]) -> bool:
    path = tuple(error.path)
    is_near = any(cause[: len(path)] == path and "properties" not in cause[len(path) :] for cause in causes)
    return is_near or not set(keys) <= _every_key()


@cache
def _every_key() -> frozenset[str]:
    def keys(part: Any) -> Iterator[str]:
        if isinstance(part, dict):
            yield from part.get("properties", ())
        for child in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
            yield from keys(child)

    return frozenset(keys(_schema()))


def _where(contract: Node, error: ValidationError) -> str:
    """A path with names in place of positions, such as schema[orders].properties[id].required."""
    path, part = "", contract
    for step in error.path:
        part = part[step]  # type: ignore[index]
        label = part.get("name", step) if isinstance(part, dict) else step
        path += f"[{label}]" if isinstance(step, int) else f".{step}"
    return path.removeprefix(".") or "the contract"
