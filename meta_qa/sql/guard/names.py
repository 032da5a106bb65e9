"""Finds the column that a name in users' SQL means."""

from __future__ import annotations

from meta_qa.errors import Mistake
from meta_qa.metadata import Column, Kind, Table
from meta_qa.sql import Tree, dotted
from meta_qa.sql.guard.limits import MAX_DEPTH, TOO_DEEP
from meta_qa.sql.syntax import Syntax


def find_column(path: list[str], table: Table, syntax: Syntax, quoted: bool) -> tuple[Column, list[str]]:
    """The column that a path names, and the keys that follow if it holds JSON."""
    folded = [part.casefold() for part in path]
    owners = [[], [table.name.casefold()], [table.schema.casefold(), table.name.casefold()]]
    paths = [path[len(owner) :] for owner in owners if folded[: len(owner)] == owner and len(path) > len(owner)]
    for rest in paths:
        if column := table.column_names.get(".".join(rest)):
            return column, []
    for rest in paths if syntax.dotted_fields else []:
        if (column := table.column_names.get(rest[0])) and column.kind is Kind.OPAQUE:
            return column, rest[1:]
    try:
        return table.column(".".join(paths[-1])), []
    except Mistake as mistake:
        hint = " Text goes in single quotes." if quoted and '"' in syntax.name_quotes else ""
        raise mistake.reworded(mistake.reason + hint) from None


def field_access(value: Tree, names: list[str]) -> Tree:
    """The value followed by each of these field names, as in value.a.b."""
    if len(names) > MAX_DEPTH:
        raise Mistake(TOO_DEEP)
    for name in names:
        if not name.replace(" ", "_").replace("-", "_").isidentifier():
            raise Mistake(f"the field {name[:40]!r} cannot be named with a dot. Use a subscript.")
    return dotted(value, *names)
