"""Whether a warehouse has a contract's tables and columns, with the promised types."""

from __future__ import annotations

from meta_qa.datatypes import DataType, Types
from meta_qa.errors import Mistake
from meta_qa.exchange.documents import Node
from meta_qa.exchange.keywords import type_name
from meta_qa.exchange.odcs.contract import Property
from meta_qa.metadata import Column, Kind, Table
from meta_qa.results import Result, Status, check_id

_LOGICAL = ("string", "date", "timestamp", "time", "number", "integer", "object", "array", "boolean", "map", "vector")
_SYNONYMS = {"list": "array", "repeated": "array", "record": "struct", "object": "struct"}
_ANY_TEXT = ("string", "text", "varchar")  # contracts use these names for one another


def shape_result(table: str, column: str | None, status: Status, message: str, promised: str = "") -> Result:
    name = "has_column" if column else "has_table"
    expression = f"{name}({promised})" if promised else name
    return Result(check_id(table, column or "", name), table, column, name, expression, status, message=message)


def column_result(table: Table, found: Property, types: Types, *, is_home: bool, is_3_0: bool) -> Result:
    """`is_home` is false where the contract's physical types are those of another engine."""
    logical, physical = found.node.get("logicalType"), found.node.get("physicalType")
    promised = ", ".join(str(each) for each in (logical, physical) if each)

    def result(name: str, status: Status, message: str) -> Result:
        return shape_result(table.full_name, name, status, message, promised)

    try:
        column = table.column(found.column)
    except Mistake as mistake:
        if _is_inside_json(table, found.column):
            return result(found.column, "error", "it is a key inside JSON, which the catalog does not describe")
        return result(found.column, "fail", f"the contract has it, but the table has {mistake.reason}")
    if logical and logical not in _LOGICAL:
        return result(column.name, "error", f'the standard has no logicalType "{logical}"')
    if column.denied and table.is_text_file:
        return result(column.name, "error", column.denied)
    if column.is_declared:  # its values are judged by has_type
        return result(column.name, "pass", f"it is read as {column.type}")
    own = column.data_type
    if table.is_text_file and (cause := _json_mismatch(found.node, own) or _json_mismatch(found.element, own.element)):
        return result(column.name, "fail", cause)
    if not _fits(found.node, own, is_3_0) or not _fits(found.element, own.element or own, is_3_0):
        items = f" of {found.element['logicalType']}" if found.element.get("logicalType") else ""
        return result(column.name, "fail", f"it is {column.type}, and the contract says {logical}{items}")
    if physical and not is_home and logical:
        note = f"{physical} is another engine's type, and was not compared"
        return result(column.name, "pass", f"it is {column.type}; {note}")
    if physical and not _has_type(table, column, str(physical), types):
        return result(column.name, "fail", f"it is {column.type}, and the contract says {physical}")
    return result(column.name, "pass", f"it is {column.type}")


def _is_inside_json(table: Table, name: str) -> bool:
    holders = (each for each in table.columns if each.kind is Kind.OPAQUE or each.data_type.is_json)
    return any(name.startswith(f"{each.name}.") for each in holders)


def _json_mismatch(node: Node, own: DataType | None) -> str:
    """In JSON Lines a key has the type JSON if its values are of mixed types, and is a map if they are all {}."""
    promised = node.get("logicalType")
    if promised and own and own.is_json:
        return f"its values are of several types, and the contract says {promised}"
    is_object = own and own.name == "map" and promised not in (None, "object", "map")
    return f"its values are objects, and the contract says {promised}" if is_object else ""


def _fits(node: Node, own: DataType, is_3_0: bool) -> bool:
    promised, actual = node.get("logicalType"), "array" if own.element else type_name(own)
    if promised in (None, actual):
        return True
    if actual is None:  # the standard has no type for JSON, maps, bytes or intervals
        is_nested = own.kind is Kind.OPAQUE or own.is_json or own.name in ("map", "hstore")
        return promised in ("object", "array", "map", "vector", "string") if is_nested else promised == "string"
    if (promised, actual) == ("integer", "number"):
        return own.scale is not None and own.scale <= 0
    # Version 3.0 has one type for dates and times.
    widened = [("number", "integer"), ("vector", "array"), *[("date", "timestamp"), ("date", "time")] * is_3_0]
    return (promised, actual) in widened


def _has_type(table: Table, column: Column, physical: str, types: Types) -> bool:
    own = column.data_type
    if physical in (column.type, own.sql):
        return True
    promised = types.parse(_SYNONYMS.get(physical.lower(), physical))
    is_domain = bool(own.domain) and promised.full_name == types.parse(own.domain).full_name
    return is_domain or meets(_with_members(table, column), promised)


def _with_members(table: Table, column: Column) -> DataType:
    """A column's type. A catalog may list the fields of a record only as the columns that follow it."""
    own = column.data_type
    if column.kind is not Kind.STRUCT:
        return own
    fields = (each for each in table.columns if each.path[:-1] == column.path)
    members = tuple((each.path[-1].lower(), _with_members(table, each)) for each in fields)
    record = (own.element or own)._replace(members=members)
    return own._replace(element=record) if own.element else record


def meets(own: DataType, promised: DataType) -> bool:
    """Whether a type is the promised one. What the promise leaves out, such as a size, is free."""
    if promised.collation and promised.collation.strip("'\"").lower() != own.collation.strip("'\"").lower():
        return False
    if promised.element:
        return bool(own.element and promised.arguments in ((), own.arguments) and meets(own.element, promised.element))
    if promised.members:
        is_alike = own.name == promised.name and [n for n, _ in own.members] == [n for n, _ in promised.members]
        return is_alike and all(meets(a, b) for (_, a), (_, b) in zip(own.members, promised.members, strict=True))
    if promised.arguments:
        return own.full_name == promised.full_name
    is_text = own.name in _ANY_TEXT and promised.name in _ANY_TEXT
    return is_text or (own.name, own.unsigned) == (promised.name, promised.unsigned)
