"""Which row policies, masking policies and views' own limits stand between this login and a table's data.

Few logins may list the row policies, but a query's plan shows those that filter it, through views and Merge tables too.
It shows neither a view's subqueries, nor masks, nor what another server does.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from meta_qa.errors import QueryError
from meta_qa.integrations.failures import tolerating_refusal

if TYPE_CHECKING:
    from meta_qa.integrations.clickhouse.warehouse import ClickHouse

# With parallel replicas, a table of this server would be planned on another.
PLAN = "EXPLAIN actions = 1 SELECT 1 FROM {} SETTINGS allow_experimental_parallel_reading_from_replicas = 0"
FILTER = re.compile("Row.level (security )?filter|Additional filter", re.IGNORECASE)
DEFINITIONS = """
SELECT database, name, engine, if(engine IN ('View', 'Proxy', 'Merge', 'Alias'), create_table_query, '')
FROM system.tables WHERE lower(database) NOT IN ('system', 'information_schema')
"""
# Only ClickHouse Cloud has masks, and only since the release that brought this grant.
HAS_MASKS = """
SELECT (SELECT count() FROM system.settings WHERE name = 'cloud_mode' AND value = '1') > 0
AND (SELECT count() FROM system.privileges WHERE toString(privilege) = 'SHOW MASKING POLICIES') > 0
"""
MASKS = """
WITH arrayConcat([currentUser()], enabledRoles()) AS me
SELECT database, table, (apply_to_all OR hasAny(apply_to_list, me)) AND NOT hasAny(apply_to_except, me)
FROM system.masking_policies
"""
# The server stores a view's text in one layout, and names the database of each table in it.
_PART = r"(\w+|`(?:[^`\\]|\\.)*`)"
_TEXT = r"('(?:[^'\\]|\\.)*')"
TABLE_NAME = re.compile(rf"{_PART}\.{_PART}")
SUBQUERY = re.compile(rf"(?<!FROM )(?<!JOIN )(?<!AS )\((SELECT|WITH) |\bIN \(?{_PART}\.")
ALIASED = re.compile(rf"= Alias\({_TEXT}, {_TEXT}\)")
MERGED = re.compile(rf"(?:= Merge|\bmerge)\((?:(?:REGEXP\()?{_TEXT}\)?, |[^']*, )?{_TEXT}\)")
# A view's own SETTINGS win over the session's.
STOPS_EARLY = re.compile(r"\w+_overflow_mode(_leaf)? = '(break|any)'")


class Policies:
    def __init__(self, warehouse: ClickHouse) -> None:
        self.warehouse = warehouse
        self._known: dict[tuple[str, str], str] = {}

    def hiding(self, schema: str, table: str) -> str:
        """Why the table's data may not be the real data."""
        if (key := (schema, table)) not in self._known:
            self._known[key] = ""  # a view's text starts with its own name
            try:
                self._known[key] = next(filter(None, self._reasons(schema, table)), "")
            except QueryError:
                self._known[key] = f"ClickHouse would not show whether a policy hides data of {schema}.{table}"
        return self._known[key]

    def _reasons(self, schema: str, table: str) -> Iterator[str]:
        name, (engine, definition) = f"{schema}.{table}", self._definitions.get((schema, table), ("", ""))
        if self._masks is None:
            yield "the masking policies are unknown until this login is granted SHOW MASKING POLICIES"
            return
        if self._masks.get((schema, table)):
            yield f"{name} has a masking policy"
        if setting := STOPS_EARLY.search(definition):
            yield f"{name} sets {setting[0]}, so it may give only some of its rows"
        if engine.endswith("MergeTree") and self._has_no_filters:
            return
        lines = self.warehouse.ask(PLAN.format(self.warehouse.dialect.quoted(schema, table))).rows
        plan = "\n".join(line for (line,) in lines)
        if FILTER.search(plan):
            yield f"a row policy filters {name}"
        if "ReadFromRemote" in plan:
            yield f"{name} is read from other servers, whose policies cannot be seen"
        as_definer = "SQL SECURITY DEFINER" in definition  # its definer's policies apply, and not this login's
        for key, is_mine in self._masks.items():
            if (is_mine or as_definer) and f"({'.'.join(key)})" in plan:
                yield f"{name} reads {'.'.join(key)}, which has a masking policy"
        if as_definer and SUBQUERY.search(definition) and (self._masks or not self._has_no_filters):
            yield f"{name} runs a subquery as its definer, whose policies cannot be seen"
        yield from (self.hiding(*key) for key in self._beneath(definition))

    def _beneath(self, definition: str) -> Iterator[tuple[str, str]]:
        """The tables that a definition names, and the views that it merges, as far as this login may see them."""
        for schema, table in TABLE_NAME.findall(definition) + ALIASED.findall(definition):
            if (key := (_unescaped(schema), _unescaped(table))) in self._definitions:
                yield key
        for patterns in MERGED.findall(definition):  # a database that is not given as text could be any
            views = "engine IN ('View', 'Proxy', 'Alias') AND match(database, {}) AND match(name, {})"
            where = views.format(*(self.warehouse.dialect.literals(_unescaped(each or "''")) for each in patterns))
            yield from ((row[0], row[1]) for row in self.warehouse.fetch(f"{DEFINITIONS} AND {where}").rows)

    @cached_property
    def _definitions(self) -> dict[tuple[str, str], tuple[str, str]]:
        return {(schema, name): (engine, text) for schema, name, engine, text in self.warehouse.fetch(DEFINITIONS).rows}

    @cached_property
    def _has_no_filters(self) -> bool:
        with tolerating_refusal():
            count = "SELECT count() + length(getSetting('additional_table_filters')) FROM system.row_policies"
            return not self.warehouse.fetch(count).rows[0][0]
        return False

    @cached_property
    def _masks(self) -> dict[tuple[str, str], bool] | None:
        """Each table that has a mask, and whether one applies to this login. None if they may not be listed."""
        with tolerating_refusal():
            return {row[:2]: bool(row[2]) for row in sorted(self.warehouse.fetch(MASKS).rows)}
        return None if self.warehouse.fetch(HAS_MASKS).rows[0][0] else {}


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "`'" else text
