"""Which tables, views and functions row-level security filters, through any chain of views, functions and operators.

The catalog knows the tables of most functions only as words in their bodies. So a function is taken to use everything
that it names, and one that builds its own SQL is taken to read every table.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from meta_qa.grouping import group_by
from meta_qa.warehouse import Answer

Key: TypeAlias = tuple[str, int]  # the system table that lists an object, and its id there
Use: TypeAlias = tuple[Key, int]  # an object, and the current user when it is run

RELATION, FUNCTION = "pg_class", "pg_proc"
WORD = re.compile(r"\w+")
RUNS_TEXT_AS_SQL = re.compile(
    r"\b(execute|prepare|spi_(exec|query|prepare)\w*|\w+_to_xml\w*|ts_stat|crosstab\w*|connectby\w*)\b"
)


class Definition(NamedTuple):
    """A view, a function, an operator, or a table with row-level security."""

    name: str
    runs_as: int | None  # the role that becomes the current user inside it
    reads_as: int | None  # the role whose policies apply to the tables that it names, if not the current user
    body: str


class Filtered(NamedTuple):
    """What may hide rows from this login, each with the name of a table whose policies do that."""

    relations: dict[int, str]  # by id
    functions: dict[str, str]  # by name, in lower case
    names: frozenset[str]  # of them all and of operators, in lower case and as they stand between quotes


def find_filtered(fetch: Callable[[str], list[Answer]]) -> Filtered:
    answers = fetch(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
    policies, objects, dependencies, [(login,)] = (answer.rows for answer in answers)
    filtered = {((RELATION, table), role): name for table, role, name in policies}
    definitions = {(row[0], row[1]): Definition(*row[2:]) for row in objects}
    used_by = _usage(definitions, dependencies)

    # Follow each object down to the tables that it reads, and note the way back.
    found: dict[Use, str] = {use: name for use, name in filtered.items() if use[1] == login}
    callers: defaultdict[Use, list[Use]] = defaultdict(list)
    pending = [(key, login) for key in definitions] if filtered else []
    seen, tables = set(pending), {table for table, _ in filtered}
    while pending:
        use = pending.pop()
        definition = definitions[use[0]]
        user = definition.runs_as or use[1]
        for target in used_by(use[0]):
            if name := filtered.get((target, definition.reads_as or user)):
                found.setdefault(use, name)
            elif target not in tables:
                callers[target, user].append(use)
                if (target, user) not in seen:
                    seen.add((target, user))
                    pending.append((target, user))

    # Then go back up, and mark every object that uses a filtered one.
    to_mark = deque(sorted(found))
    while to_mark:
        use = to_mark.popleft()
        for caller in callers[use]:
            if caller not in found:
                found[caller] = found[use]
                to_mark.append(caller)
    own = {key: name for (key, user), name in found.items() if user == login}
    return Filtered(
        {oid: name for (listing, oid), name in own.items() if listing == RELATION},
        {definitions[key].name.lower(): name for key, name in own.items() if key[0] == FUNCTION},
        frozenset(definitions[key].name.lower().replace('"', '""') for key in own),
    )


def _usage(definitions: dict[Key, Definition], dependencies: list[tuple[Any, ...]]) -> Callable[[Key], list[Key]]:
    """A function that gives the objects which one object may use."""
    recorded = group_by(dependencies, lambda row: row[:2])
    named = group_by(definitions, lambda key: definitions[key].name.lower().replace('"', '""'))
    quoted_names = [name for name in named if not WORD.fullmatch(name)]

    @cache
    def used_by(key: Key) -> list[Key]:
        body = definitions[key].body.lower()
        if RUNS_TEXT_AS_SQL.search(body):
            return sorted(each for each in definitions if each[0] == RELATION)
        names = {*WORD.findall(body), *(name for name in quoted_names if name in body)}
        used = {row[2:] for row in recorded.get(key, ())} | {each for name in names for each in named.get(name, ())}
        return sorted(each for each in used if each in definitions and each != key)

    return used_by
