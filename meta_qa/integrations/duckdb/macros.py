"""Keeps a database's macros and types from overriding the built-in ones of the same name.

DuckDB looks for a name in the database before it looks among its own, so a macro called `length`, `count_star` or `-`
would change our queries, and could do what the guard forbids. A view still calls the macros of its own database.
"""

from __future__ import annotations

from collections.abc import Callable

from meta_qa import sql
from meta_qa.warehouse import Answer

# No macro can change these two, as they name each function in full and use no operator.
NAMES = """
SELECT 'function', function_name, internal FROM system.main.duckdb_functions()
UNION ALL SELECT 'type', type_name, internal FROM system.main.duckdb_types()
"""
SCHEMAS = "SELECT system.main.current_database(), database_name, schema_name FROM system.main.duckdb_schemas()"


def builtins_first(fetch: Callable[[str], Answer]) -> str:
    """The statements that make a connection prefer the built-ins, or nothing if none is overridden."""
    names: dict[bool, set[tuple[str, str]]] = {True: set(), False: set()}
    for kind, name, is_builtin in fetch(NAMES).rows:
        names[is_builtin].add((kind, name.lower()))
    if not names[True] & names[False]:
        return ""
    rows = fetch(SCHEMAS).rows
    database = rows[0][0]
    # A schema that is not in the path could no longer be named without its database.
    schemas = dict.fromkeys(["main", *(schema for _, owner, schema in rows if owner == database)])
    path = ",".join(["system.main", *(f"{_name(database)}.{_name(schema)}" for schema in schemas)])
    return (
        f"SET search_path = {sql.text(path).sql('duckdb')};"
        f"CREATE TEMP MACRO current_database() AS {sql.text(database).sql('duckdb')}"  # it would be "system" now
    )


def _name(name: str) -> str:
    return sql.quoted(name).sql("duckdb")
