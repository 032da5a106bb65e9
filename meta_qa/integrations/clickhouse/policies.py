"""Which row policies and masking policies stand between this login and a table's data.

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
SELECT database, name, engine, multiIf(engine = 'View', create_table_query, engine = 'Merge', engine_full, '')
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
TABLE_NAME = re.compile(rf"{_PART}\.{_PART}")
SUBQUERY = re.compile(rf"(?<!FROM )(?<!JOIN )(?<!AS )\((SELECT|WITH) |\bIN \(?{_PART}\.")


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
        yield from (self.hiding(*key) for key in self._beneath(engine, definition))

    def _beneath(self, engine: str, definition: str) -> list[tuple[str, str]]:
        """The tables that a view names, or the views that a Merge table takes in, as far as this login may see them."""
        if engine == "Merge":
            schema, pattern = map(_unescaped, re.findall(r"'(?:[^'\\]|\\.)*'", definition)[-2:])
            views = "engine = 'View' AND match(database, {}) AND match(name, {})"
            where = views.format(*map(self.warehouse.dialect.literals, (schema, pattern)))
            return [(row[0], row[1]) for row in self.warehouse.fetch(f"{DEFINITIONS} AND {where}").rows]
        named = ((_unescaped(schema), _unescaped(table)) for schema, table in TABLE_NAME.findall(definition))
        return [key for key in named if key in self._definitions]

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
