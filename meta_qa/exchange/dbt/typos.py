"""Finds misspelt or misplaced keys in a dbt property file, as the tests under them would silently not run."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.exchange.dbt.rules import KNOWN_TESTS
from meta_qa.exchange.documents import Node
from meta_qa.language.annotation_files import Gap

KINDS = ("models", "seeds", "snapshots")
TEST_KEYS = ("tests", "data_tests")
RULE_KEYS = (*TEST_KEYS, "columns", "constraints", "freshness")
COLUMN_KEYS = (*TEST_KEYS, "constraints")
SOURCE_KEYS = ("tables", "freshness")
AGE_KEYS = ("error_after", "warn_after")
_SECTIONS = (*KINDS, "sources")
_OTHER_SECTIONS = ("anchors", "analyses", "functions", "macros", "metrics", "semantic_models", "unit_tests")
# These hold no rule of their own, or whatever their author likes.
_FREE_KEYS = {"config", "contract", "description", "external", "meta", "tags", "versions"}


def refuse_unknown_sections(file: Node, path: str) -> None:
    for key, value in file.items():
        if key not in (*_SECTIONS, *_OTHER_SECTIONS, *TEST_KEYS) and _is_section(key, value):
            hint = did_you_mean(key, _SECTIONS) or ' Use "models:" or "sources:", or "anchors:" for anchors.'
            raise MetaQaError(f'{path}: dbt has no key "{key}", so the tests under it would not run.{hint}')


def misplaced_keys(node: Node, read: Collection[str], column: str | None = None) -> Iterator[Gap]:
    """A gap for each key that is not among those `read`, and yet looks like one of them or holds tests."""
    for key, value in node.items():
        if key not in read and key not in _FREE_KEYS:
            hint = did_you_mean(key, read) if isinstance(value, list | dict) else ""
            if key in RULE_KEYS and value:
                yield Gap(column, key, "dbt does not read that key here. Check how far it is indented.")
            elif hint or _holds_rules(value) or (_is_test(value) and did_you_mean(key, TEST_KEYS)):
                yield Gap(column, key, f"dbt has no such key.{hint}")


def _is_test(value: Any) -> bool:
    return any(str(name) in KNOWN_TESTS for name in (value if isinstance(value, dict) else [value]))


def _holds_rules(value: Any) -> bool:
    if isinstance(value, list):
        return any(_is_test(item) or _holds_rules(item) for item in value)
    return isinstance(value, dict) and any(
        (key in (*TEST_KEYS, *AGE_KEYS) and inner) or (key != "meta" and _holds_rules(inner))
        for key, inner in value.items()
    )


def _is_section(key: str, value: Any) -> bool:
    """Whether it holds models or sources with rules, and not just an anchor for a column or a test."""
    is_near = bool(did_you_mean(key, _SECTIONS))
    nodes = value if isinstance(value, list) else [value]
    return any(
        _holds_rules(node) and (is_near or ("name" in node and node.keys() & {"tables", "columns"}))
        for node in nodes
        if isinstance(node, dict)
    )
