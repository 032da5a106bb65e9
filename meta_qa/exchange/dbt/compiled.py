"""A dbt test as the query that `dbt compile` wrote for it."""

from __future__ import annotations

import re
from collections.abc import Mapping

from meta_qa.exchange.dbt.overrides import Overrides
from meta_qa.exchange.documents import Node, mapping
from meta_qa.exchange.drafts import Inexact
from meta_qa.language.annotation_files import BadRowsQuery

_PART = re.compile(r'"(?:[^"]|"")*"|`[^`]*`|[^."`]+')
# Such a test does its work only under `dbt test`. Under `dbt compile` it writes a query that always passes.
_ASKS_THE_COMMAND = re.compile(r"\bflags\s*\.\s*WHICH\b|\binvocation_args_dict\b")


def relation_at(relation: str, database: str | None, schema: str | None) -> str:
    """A table's name in SQL with another database or schema, quoted as it was. An empty database is left out."""
    parts = _PART.findall(relation)
    for position, name in ((-2, schema), (-3, database)):
        if name is not None and len(parts) >= -position:
            quote = parts[position][0] if parts[position][0] in '"`' else "" if name.isidentifier() else '"'
            parts[position] = name and quote + (name.replace(quote, quote * 2) if quote else name) + quote
    return ".".join(filter(None, parts))


class Compiler:
    """Gives the queries of one manifest's tests."""

    def __init__(self, overrides: Overrides, relations: Mapping[str, str], old_locations: set[str]) -> None:
        """`relations` gives each table's name in SQL, by the name that dbt wrote.

        `old_locations` are the databases and schemas from which tables were moved.
        """
        self.overrides, self.relations, self.old_locations = overrides, relations, old_locations
        names = "|".join(map(re.escape, sorted(relations, key=len, reverse=True)))
        is_moved = any(old != new for old, new in relations.items())
        self._relation = re.compile(rf'(?<![\w."`])(?:{names})(?![\w$])') if is_moved else None

    def query(self, test: Node, column: str | None) -> BadRowsQuery:
        """The test's query. It raises Inexact if the manifest has none that gives dbt's verdict."""
        config = mapping(test.get("config"), "its config")
        self.overrides.refuse(test, "get_test_sql")
        is_elementary = mapping(test.get("test_metadata"), "test_metadata").get("namespace") == "elementary"
        if is_elementary or any(map(_ASKS_THE_COMMAND.search, self.overrides.code_of(test))):
            raise Inexact("It does its work only under `dbt test`, so its compiled SQL shows nothing.")
        if not (text := str(test.get("compiled_code") or test.get("compiled_sql") or "").strip()):
            raise Inexact("To run its own SQL, give the manifest of `dbt compile`.")
        if (severity := str(config.get("severity") or "error").lower()) not in ("error", "warn"):
            raise Inexact(f'Its severity is "{severity}", and not error or warn.')
        limit = "" if config.get("limit") is None else f"\nlimit {config['limit']}"
        names = ("fail_calc", "warn_if") if severity == "warn" else ("fail_calc", "warn_if", "error_if")
        settings = {name: str(config[name]).strip() for name in names if config.get(name)}
        description = str(test.get("description") or "").strip()
        return BadRowsQuery(self._moved(text) + limit, severity == "warn", description, column, **settings)

    def _moved(self, text: str) -> str:
        if self._relation is None:
            return text
        # A macro may build a table's name by itself, and the test would then read the old table.
        words = set(re.findall(r"[\w$-]+", self._relation.sub("", text).casefold()))
        for name in sorted(self.old_locations):
            if name.casefold() in words:
                raise Inexact(f'Its SQL names "{name}" in a way that cannot be moved. Compile it for that target.')
        return self._relation.sub(lambda found: self.relations[found[0]], text)
