"""The checks behind a property's `logicalTypeOptions`."""

from __future__ import annotations

import re
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

from meta_qa.exchange import fragments
from meta_qa.exchange.documents import Node, WrongShape, flag, items, mapping, number, number_in, text
from meta_qa.exchange.drafts import Draft, Inexact
from meta_qa.exchange.fragments import Limits
from meta_qa.metadata import Call, make_call
from meta_qa.text.times import read_time

TIMES = ("date", "timestamp", "time")
_SIZES = {"minLength": "maxLength", "minItems": "maxItems"}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_FORMS = ("email", "uuid", "ipv4")
# These say how values are stored or shown, which a column's type settles.
_STORAGE = ("timezone", "defaultTimezone", "elementType", "distanceMetric", "embeddingModel", "embeddingModelVersion")
_STORAGE_FORMATS = ("i64", "i128", "f32", "f64", "password")


def import_options(draft: Draft, column: str, node: Node, engine: str | None, *, of_items: bool = False) -> None:
    options = mapping(node.get("logicalTypeOptions"), f"the logicalTypeOptions of {column}")
    for name, value in options.items():
        with draft.translating(column, f"{name}: {value}" if not isinstance(value, dict | list) else name, value):
            if value is None or name in _STORAGE:
                continue
            if name == "required":
                _import_required(draft, column, node, value)
                continue
            calls = _calls(name, options, node, fragments.name_sql(column, engine))
            if of_items and any(call.name in ("length", "satisfies") for call in calls):
                raise Inexact("here it would judge the array, and not its items.")
            draft.add(column, calls)


def _import_required(draft: Draft, column: str, node: Node, names: Any) -> None:
    if re.search("json|variant|super|map", str(node.get("physicalType")), re.IGNORECASE):
        raise Inexact("the keys inside JSON are not columns.")
    for name in items(names, "it"):
        draft.add(f"{column}.{name}", [make_call("not_null")])


def _calls(name: str, options: Node, node: Node, column: str) -> list[Call]:
    value, kind = options[name], node.get("logicalType")
    for least, most in _SIZES.items():
        if name in (least, most):
            low, high = (None if options.get(key) is None else number(options[key], key) for key in (least, most))
            return fragments.length_within(Limits(low, high))
    if name in _BOUNDS:
        return _bounded(name, options, kind, column)
    if name == "pattern":
        return [make_call("matches", fragments.search_pattern(text(value, "it")))]
    if name == "format":
        return [] if kind in TIMES or value in _STORAGE_FORMATS else _formatted(str(value))
    if name == "dimensions":
        return fragments.length_within(Limits(number(value, "it"), number(value, "it")))
    if name == "multipleOf":
        step = number(value, "it")
        if step != int(step) and not re.match("dec|num|bignum", str(node.get("physicalType")), re.IGNORECASE):
            raise Inexact("a fraction divides only a decimal type exactly, and the physicalType names none.")
        return [make_call("satisfies", f"mod({column}, {step:f}) = 0")]
    if (name == "uniqueItems" and not flag(value, "it")) or (name == "minProperties" and value == 0):
        return []
    raise Inexact("no check does what this option does.")


def _formatted(form: str) -> list[Call]:
    if form in _FORMS:
        return [make_call("formatted_as", form)]
    if not (width := re.fullmatch(r"([iu])(8|16|32|64|128)", form)):
        raise Inexact(f"only the formats {', '.join(_FORMS)} have a check.")
    span = 2 ** int(width[2])
    low = 0 if width[1] == "u" else -span // 2
    return [make_call("between", min=low, max=low + span - 1 if span <= 2**32 else None)]


def _bounded(name: str, options: Node, kind: Any, column: str) -> list[Call]:
    value, is_low = options[name], name.lower().endswith("minimum")
    if isinstance(value, bool):  # version 3.0 says this way that the plain bound is strict
        return []
    strict = name.startswith("exclusive") or options.get(f"exclusive{name.title()}") is True
    if kind not in TIMES and (kind in ("integer", "number") or number_in(value) is not None):
        return fragments.values_within(_numeric(name, options, is_low, strict))
    try:
        if kind == "time":
            sign = (">" if is_low else "<") + "=" * (not strict)
            return [make_call("satisfies", f"{column} {sign} TIME '{time.fromisoformat(str(value))}'")]
        when = read_time(str(value))
        has_offset = isinstance(when, datetime) and datetime.fromisoformat(str(value)).tzinfo is not None
        if kind == "timestamp" and not isinstance(when, datetime):
            when = datetime.combine(when, time())
        step = timedelta(microseconds=1) if isinstance(when, datetime) else timedelta(days=1)
        when += step * strict * (1 if is_low else -1)
    except (ValueError, OverflowError):
        raise WrongShape("it is not an ISO date or time.") from None
    if options.get("defaultTimezone", "UTC") not in ("UTC", "Etc/UTC") and has_offset != bool(options.get("timezone")):
        raise Inexact("it rests on a defaultTimezone, and checks read times without a zone as UTC.")
    return [make_call("between", **{"min" if is_low else "max": when.isoformat()})]


def _numeric(name: str, options: Node, is_low: bool, strict: bool) -> Limits:
    """The limits that an option sets. An inclusive minimum and maximum are joined, so that they make one check."""
    bound: Decimal = number(options[name], "it")
    if strict:
        return Limits(bound, above=True) if is_low else Limits(high=bound, below=True)
    low, high = (
        None if options.get(f"exclusive{key.title()}") is True else number_in(options.get(key)) for key in _BOUNDS[:2]
    )
    return Limits(low, high)
