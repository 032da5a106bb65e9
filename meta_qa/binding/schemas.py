"""What a schema's description passes down to its tables: its checks, @owner, @window and @ignore."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from meta_qa import operators
from meta_qa.binding.checks import Binder
from meta_qa.binding.scopes import Scopes
from meta_qa.errors import Mistake
from meta_qa.language.parser import param_text, read
from meta_qa.language.unparser import call_text
from meta_qa.metadata import Annotation, Call, Catalog, Table
from meta_qa.operators.context import Context
from meta_qa.results import Result, check_id

INHERITED = ("owner", "window", "ignore")


def passed_down(schema: Table, annotation: Annotation, binder: Binder) -> tuple[Annotation, list[Result]]:
    """The valid part of a schema's annotation, and an error for each mistake, so that no table repeats it."""
    mistakes = {"description": annotation.mistake} if annotation.mistake else {}
    params = {name: value for name, value in annotation.params.items() if name in INHERITED}
    for name in ("time_column", "where"):
        if name in annotation.params:
            reason = f"@{name} names columns, so it belongs in a table's description."
            mistakes[name] = Mistake(reason, annotation.spots.get(name))
    scopes = Scopes(Context(schema, binder.subject, None, binder.find_table), replace(annotation, params=params), None)
    for mistake in scopes.mistakes():
        mistakes["window"] = Mistake(mistake.reason.removeprefix("the table's "), mistake.spot)
        del params["window"]
    checks = []
    for call in annotation.checks:
        try:
            checks.append(_table_check(call))
        except Mistake as mistake:
            mistakes[call_text(call)] = Mistake(f"{call.name}: {mistake.reason}", mistake.spot or call.spot)
    table, owner = schema.full_name, param_text(annotation, "owner")
    error = partial(Result, table=table, column=None, check=None, expression=None, status="error", owner=owner)
    errors = [
        error(check_id(table, "", "", "schema", about), message=f"{table}: in the schema's description: {mistake}")
        for about, mistake in mistakes.items()
    ]
    spots = {name: spot for name, spot in annotation.spots.items() if name in params}
    return Annotation("", params, tuple(checks), spots), errors


def _table_check(call: Call) -> Call:
    if call.mistake:
        raise Mistake(call.mistake.reason, call.mistake.spot)
    if operators.find(call.name).on == "column":
        raise Mistake("it checks a column. For many columns, use a glob in an annotations file.")
    return call


def inheriting(table: Table, own: Annotation, schema: Annotation) -> Annotation:
    """A table's annotation over its schema's. Its own check of an operator replaces the schema's."""
    if not schema.params and not schema.checks:
        return own
    names = {call.name for call in own.checks}
    params = {name: value for name, value in schema.params.items() if name != "window" or table.has_times}
    checks = tuple(call for call in schema.checks if call.name not in names)
    return own.over(replace(schema, params=params, checks=checks))


def is_ignored(table: Table, catalog: Catalog) -> bool:
    """Whether the catalog's own descriptions put a table under @ignore."""
    inherited = read(catalog.schemas.get(table.schema, "")).params.get("ignore")
    return bool(read(table.description).params.get("ignore", inherited))
