"""A check as JSON Schema's keywords, most of which ODCS takes over as a property's options."""

from __future__ import annotations

import re
from typing import Any

from meta_qa.datatypes import DataType
from meta_qa.exchange.drafts import Inexact
from meta_qa.exchange.exports import Exported, plain_number
from meta_qa.metadata import NUMBERS, TEXTS, TIMES, Kind
from meta_qa.operators.text import FORMS

_LOGICAL_TYPES = {
    **dict.fromkeys(TEXTS, "string"),
    **dict.fromkeys((Kind.DECIMAL, Kind.FLOAT), "number"),
    **dict.fromkeys((Kind.TIMESTAMP, Kind.TIMESTAMPTZ), "timestamp"),
    Kind.INTEGER: "integer",
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "date",
    Kind.TIME: "time",
    Kind.STRUCT: "object",
}
_ONLY_RE2 = re.compile(r"\(\?(?!:)|\\[pPAzQCax0-7]|\[\[:|\[\^?\]")


def keywords(each: Exported) -> dict[str, Any]:
    """What the check says of one value that is not NULL."""
    name, given, column = each.check.name, each.arguments, each.check.column
    if column is None:
        raise Inexact("it is about a whole table.")
    if name == "length":
        noun = "Items" if column.repeated else "Length"
        return {f"{side}{noun}": int(given[side]) for side in ("min", "max") if side in given}
    if name == "between" and column.kind in NUMBERS:
        return {f"{side}imum": plain_number(given[side]) for side in ("min", "max") if side in given}
    if name in ("larger_than", "lower_than") and not isinstance(given["other"], str):
        side = "minimum" if name == "larger_than" else "maximum"
        return {side if given.get("or_equal") else f"exclusive{side.title()}": plain_number(given["other"])}
    if name == "one_of" and column.kind not in (*TIMES, Kind.UUID):
        return {"enum": [plain_number(value) for value in given["values"]]}
    if name in ("matches", "formatted_as"):
        pattern = given["regex"] if name == "matches" else FORMS[given["kind"].lower()][1]
        if _ONLY_RE2.search(pattern):
            raise Inexact("its pattern has syntax that is RE2's own.")
        return {"pattern": f"^(?:{pattern})$" if "|" in pattern or pattern.startswith("^") else f"^{pattern}$"}
    raise Inexact("the format has no keyword for it.")


def type_name(own: DataType) -> str | None:
    """ODCS's logical type of a value, or of an array's items."""
    return "string" if (own.element or own).is_address else _LOGICAL_TYPES.get(own.kind)
