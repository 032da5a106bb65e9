"""A text file has no types of its own, so it is read by those that its contract promises."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from meta_qa.config.file_settings import Declared
from meta_qa.datatypes import STANDARD, DataType, Kind
from meta_qa.errors import Mistake
from meta_qa.exchange.documents import Node
from meta_qa.exchange.odcs.contract import Contract, is_3_0
from meta_qa.metadata import NUMBERS, TIMES, Catalog
from meta_qa.warehouse import Warehouse

# For each logical type: the kind that it is read as, and the kinds of physical type that may narrow it.
_LOGICAL = {
    "string": (Kind.TEXT, {Kind.TEXT, Kind.UUID}),
    "integer": (Kind.INTEGER, {Kind.INTEGER}),
    "number": (Kind.DECIMAL, NUMBERS),
    "boolean": (Kind.BOOLEAN, set()),
    "date": (Kind.DATE, {*TIMES, Kind.TIME}),
    "timestamp": (Kind.TIMESTAMP, {Kind.TIMESTAMP, Kind.TIMESTAMPTZ}),
    "time": (Kind.TIME, set()),
}
# The standard writes formats as Java's DateTimeFormatter does.
_CODES = {
    code: strptime
    for strptime, codes in {
        "%Y": "yyyy uuuu YYYY", "%y": "yy", "%B": "MMMM", "%b": "MMM", "%m": "MM M", "%d": "dd d DD", "%H": "HH H",
        "%I": "hh h", "%M": "mm m", "%S": "ss s", "%g": "SSS", "%f": "SSSSSS", "%p": "a", "%a": "EEE", "%A": "EEEE",
        "%z": "Z ZZ ZZZ X XX XXX x xx xxx", "T": "T",
    }.items()
    for code in codes.split()
}  # fmt: skip


def typed_by(contract: Contract, catalog: Catalog, warehouse: Warehouse) -> Catalog:
    """The catalog, with each text file that the contract describes read by the contract's types."""
    typed, is_old = {}, is_3_0(contract.node)
    for promised in contract.objects:
        with suppress(Mistake):  # a table that is missing gets its own result
            if (table := catalog.table(promised.table)).is_text_file:
                found = {name: _declared(each.node, is_old) for name, each in promised.properties.items()}
                typed[table] = warehouse.with_types(table, {name: each for name, each in found.items() if each})
    return replace(catalog, tables=tuple(typed.get(table, table) for table in catalog.tables))


def _declared(node: Node, is_3_0: bool) -> Declared | None:
    logical, options = node.get("logicalType"), node.get("logicalTypeOptions")
    physical = STANDARD.parse(str(node.get("physicalType") or ""))
    date_format = _strptime(str(options.get("format") or "")) if isinstance(options, dict) else None
    if logical is None:
        return None if physical.kind is Kind.OTHER else Declared(physical, date_format)
    if str(logical) not in _LOGICAL:
        return None
    kind, narrower = _LOGICAL[logical]
    if physical.kind in narrower and not physical.element:
        return Declared(physical, date_format)
    is_any_time = kind is Kind.DATE and is_3_0  # version 3.0 has one type for dates and times
    return Declared(DataType(Kind.TIMESTAMP if is_any_time else kind), date_format)


def _strptime(pattern: str) -> str | None:
    """A format for strptime, or None if the pattern has a part that strptime lacks."""
    parts = []
    for part in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", pattern):
        if part[2] and part[0] not in _CODES:
            return None
        parts.append(_CODES[part[0]] if part[2] else (part[1] or part[0]).replace("%", "%%"))
    return "".join(parts) or None
