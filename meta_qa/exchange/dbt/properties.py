"""Reading dbt's property files, such as schema.yml."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from meta_qa.exchange.dbt import jinja, typos
from meta_qa.exchange.dbt.arguments import Operand, operand
from meta_qa.exchange.dbt.models import Location, Tables, start_model
from meta_qa.exchange.dbt.rules import Model, Test, import_freshness, import_tests
from meta_qa.exchange.documents import Node, WrongShape, flag, items, mapping, named, text
from meta_qa.exchange.drafts import Draft
from meta_qa.language.annotation_files import Gap
from meta_qa.language.parser import read

_OWN_DATABASE = re.compile(r"\s*\{\{-?\s*target\.(database|project|catalog|dbname)\s*-?\}\}\s*")
_UNNAMED = "only dbt can name its database and schema. Use the manifest, or import with --database and --schema."
_SETTINGS = {"severity", "enabled", "where", "limit", "warn_if", "error_if", "fail_calc", "meta"}
_IGNORED_KEYS = {"name", "description", "tags", "store_failures", "store_failures_as", "database", "schema", "alias"}


class Resource(NamedTuple):
    table: str
    node: Node  # with its config, and with what a table inherits from its source
    unknown: str = ""  # why it has no table that can be checked
    source_gaps: tuple[Gap, ...] = ()  # for misspelt or misplaced keys in its source


def read_properties(
    files: Mapping[str, Node], docs: Mapping[str, str], engine: str | None, location: Location
) -> dict[str, Draft]:
    tables = Tables()
    resources = [each for path, file in files.items() for each in _resources(file, path, tables, location)]
    drafts: defaultdict[str, Draft] = defaultdict(Draft)
    for table, node, unknown, inherited in resources:
        if str(node.get("enabled")).lower() in ("false", "no", "off"):
            continue
        columns = dict(named(node.get("columns"), f"the columns of {table}"))
        model = start_model(drafts[table], node, columns, engine, tables, partial(jinja.rendered, docs=docs))
        model.draft.gaps.extend(inherited)
        tests = _tests(model, node, None)
        for name, column in named(node.get("columns"), table):
            tests += _tests(model, column, name)
        import_tests(model, tests)
        import_freshness(model, node)
        if unknown:
            descriptions = model.draft.descriptions.values()
            is_checked = any(each.calls or read(each.description).checks for each in descriptions)
            has_rules = tests or is_checked or any(gap.status for gap in model.draft.gaps) or node.get("versions")
            drafts[table] = Draft(gaps=[Gap(None, "every test", unknown)] if has_rules else [])
    return drafts


def _resources(file: Node, path: str, tables: Tables, location: Location) -> Iterator[Resource]:
    typos.refuse_unknown_sections(file, path)
    for kind in typos.KINDS:
        for name, typed in named(file.get(kind), f'"{kind}" in {path}'):
            node = _configured(typed, name)
            alias = _static(node.get("alias") or name)
            table, unknown = _located(node, location, location.schema, alias or name)
            if node.get("materialized") == "ephemeral":
                unknown = "the model is ephemeral, so it has no table."
            elif alias is None or node.get("versions"):
                unknown = "only dbt can name the model's tables. Import target/manifest.json instead."
            tables.refs[name] = None if unknown else table
            yield Resource(table, node, unknown)
    for source_name, typed in named(file.get("sources"), f'"sources" in {path}'):
        source = _configured(typed, source_name)
        schema = _static(source.get("schema") or source.get("dataset") or source_name) or location.schema
        gaps = tuple(typos.misplaced_keys(source, typos.SOURCE_KEYS))
        members = named(source.get("tables"), f"the tables of {source_name}")
        if gaps and not members:
            raise WrongShape(f'{path}: in the source {source_name}, "{gaps[0].rule}": {gaps[0].reason}')
        for name, own in members:
            node = _inherited(source, _configured(own, name))
            identifier = _static(node.get("identifier") or name)
            table, unknown = _located(source, location, schema, identifier or name)
            if identifier is None:
                unknown = "its identifier is Jinja. Import the manifest instead."
            tables.sources[source_name, name] = None if unknown else table
            yield Resource(table, node, unknown, gaps)


def _located(node: Node, location: Location, schema: str | None, name: str) -> tuple[str, str]:
    """A table's name, and if it is in a database that cannot be named, why it is not checked."""
    typed = str(next(filter(None, map(node.get, ("database", "project", "catalog", "target_database"))), ""))
    database = "" if _OWN_DATABASE.fullmatch(typed) else _static(typed)
    database = database if location.database is None else location.database
    if database is None or (database and not schema):
        return location.table(None, schema, name), _UNNAMED
    return location.table(database, schema, name), ""


def _configured(node: Node, name: str) -> Node:
    """dbt has moved settings under `config`, and still reads them in both places."""
    return {**node, **mapping(node.get("config"), f"the config of {name}")}


def _inherited(source: Node, table: Node) -> Node:
    node = {key: source[key] for key in ("enabled", "loaded_at_field", "freshness") if key in source} | dict(table)
    if isinstance(source.get("freshness"), dict) and isinstance(table.get("freshness"), dict):
        node["freshness"] = source["freshness"] | table["freshness"]
    return node


def _static(name: Any) -> str | None:
    """A name as text, or None if it holds Jinja that only dbt can evaluate."""
    found = jinja.rendered(str(name)).strip()
    return None if jinja.UNKNOWN in found else found


def _tests(model: Model, node: Node, column: str | None) -> list[Test]:
    model.draft.gaps.extend(typos.misplaced_keys(node, typos.COLUMN_KEYS if column else typos.RULE_KEYS, column))
    if column:
        config = mapping(node.get("config"), f"the config of {column}")
        model.draft.gaps.extend(typos.misplaced_keys(config, (), column))
    tests = []
    for key in typos.TEST_KEYS:
        for typed in items(node.get(key), f'"{key}" of {node.get("name")}'):
            name = next(iter(typed), "test") if isinstance(typed, dict) else str(typed)
            with model.draft.translating(column, name):
                quoted = flag(node.get("quote"), "quote")
                tests.append(_test(typed, operand(column, model.engine, quoted) if column else None, model.engine))
    return tests


def _test(typed: Any, subject: Operand | None, engine: str | None) -> Test:
    if not isinstance(typed, dict):
        return Test(text(typed, "its name"), subject, {}, {})
    if "test_name" in typed:
        name, body = text(typed["test_name"], "its test_name"), {k: v for k, v in typed.items() if k != "test_name"}
    elif len(typed) == 1:
        name = next(iter(typed))
        body = dict(mapping(typed[name], "it"))
    else:
        raise WrongShape("its arguments should be indented further than its name.")
    config, nested = mapping(body.pop("config", None), "its config"), body.pop("arguments", None)
    body |= mapping(nested, "its arguments")
    inner = mapping(body.pop("config", None), "the config in its arguments")
    config = {key: body[key] for key in _SETTINGS & body.keys()} | dict(inner) | dict(config)
    own_column = body.pop("column_name", None)
    if own_column and (subject is None or "column_name" in (nested or {})):
        subject = operand(jinja.without_jinja(text(own_column, "its column_name"), "column_name"), engine)
    return Test(name, subject, {key: body[key] for key in body if key not in _SETTINGS | _IGNORED_KEYS}, config)
