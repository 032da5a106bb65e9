"""A contract's objects and properties, under the names that they have in a warehouse."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from meta_qa.errors import MetaQaError
from meta_qa.exchange.documents import Node, mapping, named
from meta_qa.exchange.drafts import Inexact


class Property(NamedTuple):
    column: str  # a nested field has its whole path
    node: Node
    aliases: frozenset[str]  # by which a reference may name it

    @property
    def element(self) -> Node:
        """What an array says of its items."""
        return mapping(self.node.get("items"), f"the items of {self.column}")


class Object(NamedTuple):
    table: str
    node: Node
    properties: dict[str, Property]  # by column

    @property
    def aliases(self) -> set[str]:
        return {self.table, *_aliases(self.node)}

    def column(self, name: str) -> str:
        """The column of a property. A name that the contract does not have is taken as a column's."""
        by_name = (each for each in self.properties.values() if each.node["name"] == name and "." not in each.column)
        others = (each for each in self.properties.values() if name in each.aliases)
        return next((each.column for found in (by_name, others) for each in found), name)


@dataclass(frozen=True)
class Contract:
    node: Node
    objects: list[Object]

    def find(self, reference: Any) -> tuple[Object | None, str, str]:
        """The object, table and column of `orders.id` or `schema/orders/properties/id`."""
        typed = str(reference)
        if "#" in typed:
            raise Inexact(f"{typed} is in another contract.")
        parts = typed.strip("/").split("/")[1::2] if "/" in typed else typed.split(".")
        if len(parts) < 2:
            raise Inexact(f"{typed} is not written as object.property.")
        path = ".".join(part for part in parts[1:] if part not in ("properties", "items")) or parts[-1]
        by_name = [each for each in self.objects if each.node["name"] == parts[0]]
        for each in by_name or [each for each in self.objects if parts[0] in each.aliases]:
            return each, each.table, each.column(path)
        return None, ".".join(parts[:-1]), parts[-1]


def is_3_0(document: Node) -> bool:
    return str(document.get("apiVersion")).removeprefix("v").startswith("3.0.")


def contract_of(document: Node, path: str, schema: str | None = None) -> Contract:
    version = str(document.get("apiVersion"))
    if document.get("kind") != "DataContract":
        raise MetaQaError(f'{path} is not an ODCS contract: it has no "kind: DataContract".')
    if not version.removeprefix("v").startswith("3."):
        raise MetaQaError(f"{path} has apiVersion {version}, and only version 3 of ODCS is read.")
    objects: list[Object] = []
    for name, node in named(document.get("schema"), f'"schema" in {path}'):
        table = str(node.get("physicalName") or name)
        table = f"{schema}.{table.rpartition('.')[2]}" if schema else ".".join(table.split(".")[-3:])
        properties = list(_properties(node, name, "", {""}))
        _require_distinct([*(each.table for each in objects), table], f"{path}: {name}: the table")
        _require_distinct([each.column for each in properties], f"{path}: {name}: the column")
        objects.append(Object(table, node, {each.column: each for each in properties}))
    return Contract(document, objects)


def _require_distinct(names: list[str], what: str) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise MetaQaError(f'{what} "{twice[0]}" is described twice. Keep one.')


def _properties(parent: Node, where: str, prefix: str, prefixes: set[str]) -> Iterator[Property]:
    for name, node in named(parent.get("properties"), f"the properties of {where}"):
        aliases = frozenset(start + alias for start in prefixes for alias in _aliases(node))
        found = Property(prefix + str(node.get("physicalName") or name), node, aliases)
        yield found
        # The outer levels keep one name each, so that deep nesting does not multiply the aliases.
        starts = {f"{prefix}{alias}." for alias in _aliases(node)}
        for holder in (node, found.element):
            yield from _properties(holder, f"{where}.{name}", f"{found.column}.", starts)


def _aliases(node: Node) -> set[str]:
    return {str(node[key]) for key in ("name", "physicalName", "id") if node.get(key)}
