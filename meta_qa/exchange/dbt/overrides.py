"""The macros by which a dbt project gives a known test a meaning of its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from meta_qa.exchange.documents import Node, items, mapping
from meta_qa.exchange.drafts import Inexact
from meta_qa.grouping import group_by

_EVERY_TEST = ("get_where_subquery", "get_test_sql")  # these choose a test's rows, and count its failures
_PARENT_ADAPTERS = {"redshift": "postgres", "databricks": "spark"}


class Overrides:
    """The macros of a manifest that are not dbt's own."""

    def __init__(self, macros: Mapping[str, Node], metadata: Node) -> None:
        adapter = str(metadata.get("adapter_type"))
        adapters = {adapter, _PARENT_ADAPTERS.get(adapter, adapter)}
        self._builtin = {"dbt", *(f"dbt_{each}" for each in adapters)}
        self.macros, self.project = macros, metadata.get("project_name")
        self.prefixes = [f"{each}__" for each in sorted({"default", *adapters})]  # of the macros that dispatch finds
        custom = (key for key, macro in macros.items() if macro.get("package_name") not in self._builtin)
        self.by_name = group_by(custom, lambda key: str(macros[key].get("name")))

    def refuse_test(self, test: Node, name: str, namespace: str | None) -> None:
        """Raise Inexact if the test runs a macro in place of the one that we translate."""
        for macro in _EVERY_TEST:
            self.refuse(test, macro)
        self.refuse(test, f"test_{name}", namespace)

    def refuse(self, node: Node, macro: str, package: str | None = None) -> None:
        """Raise Inexact if, for this node, another macro overrides dbt's, or that package's, of this name."""
        names = [prefix + macro for prefix in self.prefixes] + [macro] * (package is None)
        for key in (key for name in names for key in self.by_name.get(name, ())):
            owner = self.macros[key].get("package_name")
            is_searched = self.project is None or owner in (self.project, node.get("package_name"))
            if owner != package and (is_searched or key in self._called(node)):
                raise Inexact(f"the project gives it a meaning of its own, in {owner}.{self.macros[key].get('name')}.")

    def code_of(self, node: Node) -> Iterator[str]:
        """The Jinja of a node, and of each macro that it calls, other than dbt's own."""
        yield str(node.get("raw_code"))
        for key in self._called(node):
            if (macro := self.macros.get(key, {})).get("package_name") not in self._builtin:
                yield str(macro.get("macro_sql"))

    def _called(self, node: Node) -> Iterator[str]:
        """Each macro that the node calls, however indirectly. That shows where a search order has sent a dispatch."""
        seen, pending = set(), [node]
        while pending:
            for key in map(str, items(mapping(pending.pop().get("depends_on"), "depends_on").get("macros"), "macros")):
                if key not in seen:
                    seen.add(key)
                    pending.append(self.macros.get(key, {}))
                    yield key
