"""Writing a schema.yml. Every check becomes one of dbt's four built-in tests, so it runs with no package."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import cache
from typing import Any

from sqlglot import Dialect, exp

from meta_qa import sql
from meta_qa.binding.survey import AnnotatedTable
from meta_qa.config import yaml_files
from meta_qa.engines import built_in
from meta_qa.exchange.dbt.jinja import escaped
from meta_qa.exchange.dbt.rules import ORIGIN
from meta_qa.exchange.drafts import Inexact
from meta_qa.exchange.exports import Export, Exported, description_of, plain_number, without_empty
from meta_qa.grouping import group_by
from meta_qa.measures import Count, Filled, Newest, Nulls, Orphans, Repeats
from meta_qa.metadata import Annotation, Kind, Table
from meta_qa.sql import Part, Tree
from meta_qa.text import wording

TestParts = tuple[str, dict[str, Any], dict[str, Any]]  # its name, arguments and config
_SIMPLE_TEXT = re.compile(r"[^'\\{(]*")


def schema_yml(export: Export, as_sources: bool) -> str:
    survey = export.survey
    ignored = (table for table in survey.catalog.tables if table.full_name in survey.ignored)
    unchecked = (AnnotatedTable(table, Annotation(), {}, ()) for table in ignored)
    tables = sorted([*survey.tables, *unchecked], key=lambda each: each.table.full_name)
    references = {each.table: _reference(export, each.table, as_sources) for each in tables}
    nodes = {each.table: _node(export, each, references, each.table.full_name in survey.ignored) for each in tables}
    if as_sources:
        sources = [
            {"name": escaped(schema), "tables": [{"name": escaped(table.name), **nodes[table]} for table in members]}
            for schema, members in group_by(nodes, lambda table: table.schema).items()
        ]
        return yaml_files.dumps({"version": 2, "sources": sources})
    models = []
    for table, node in nodes.items():
        name = export.names[table.full_name]
        config = {"alias": escaped(table.name)} if name != table.name else {}
        persist = {"persist_docs": {"relation": True, "columns": True}}
        models.append({"name": escaped(name), "config": config | persist, **node})
    return yaml_files.dumps({"version": 2, "models": models})


def _reference(export: Export, table: Table, as_sources: bool) -> str:
    return f"source({table.schema!r}, {table.name!r})" if as_sources else f"ref({export.names[table.full_name]!r})"


def _node(export: Export, described: AnnotatedTable, references: dict[Table, str], ignored: bool) -> dict[str, Any]:
    tests: dict[str | None, list[dict[str, Any]]] = {}
    for each in export.checks(described):
        try:
            live = each.live()
            name, arguments, config = _test(live, references)
            place = each.column if "column_name" not in arguments else None
            tests.setdefault(place, []).append({name: _body(export, live, arguments, config)})
        except Inexact as why:
            export.add_gap(each.check, f"{why} It stays in the description.")
    columns = []
    for column in described.table.columns:
        needs_quotes = len(column.path) == 1 and not _is_bare(column.name)
        description = description_of(column.description, described.columns.get(column.name))
        if len(column.path) == 1 or description:
            node = without_empty(name=escaped(column.name), quote=needs_quotes, description=escaped(description))
            columns.append(node | without_empty(data_tests=tests.get(column.name)))
    description = description_of(described.table.description, None if ignored else described.annotation)
    return without_empty(description=escaped(description), data_tests=tests.get(None), columns=columns)


@cache
def _is_bare(name: str) -> bool:
    """Whether every engine reads the name as it is without quotes."""
    reserved = (Dialect.get_or_raise(each.name).generator_class.RESERVED_KEYWORDS for each in built_in())
    return bool(re.fullmatch("[a-z_][a-z0-9_]*", name)) and not any(name in words for words in reserved)


def _body(export: Export, each: Exported, arguments: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """What stands under a test's name in the YAML, with the check's filter and severity added to its config."""
    check = each.check
    if where := each.filter():
        if "\\" in where:  # dbt reads a `where` a second time, as a Jinja string
            raise Inexact("dbt would misread the backslash in its filter.")
        config["where"] = escaped(where)
    if escaped(pasted := arguments.get("column_name", each.column or "")) != pasted:
        raise Inexact("its SQL has braces that read as Jinja, where dbt has no way to escape them.")
    is_derived = bool(config) or "column_name" in arguments or "CASE" in arguments.get("field", "")
    if check.mute_until and check.severity == "assert":
        export.add_gap(each.check, "dbt cannot end a mute, so the test only warns. Export again when the mute is over.")
    if check.severity == "warn" or check.mute_until:
        config["severity"] = "warn"
    if is_derived:
        origin = without_empty(column=escaped(each.column or ""), check=escaped(check.expression or ""))
        config["meta"] = {ORIGIN: origin}
    # dbt pastes a column_name as it stands, and renders each of the other arguments.
    arguments = {key: escaped(v) if isinstance(v, str) and key != "column_name" else v for key, v in arguments.items()}
    name = re.sub(r"\W+", "_", f"{check.table.name} {each.column or ''} {check.name} {check.id}", flags=re.ASCII)
    return without_empty(name=name, description=is_derived and escaped(check.words), arguments=arguments, config=config)


def _test(each: Exported, references: dict[Table, str]) -> TestParts:
    check, offending = each.check, each.rule.offending
    each.require_plain_rows()
    if check.scope.arrays:
        raise Inexact("it judges the elements of an array.")
    if isinstance(offending, Repeats | Orphans) and check.tolerance:
        raise Inexact("dbt's test counts failures another way, so it cannot take a tolerance.")
    if isinstance(offending, Repeats):
        return "unique", {} if each.is_top_level else {"column_name": each.sql(_combination(each, offending))}, {}
    if isinstance(offending, Orphans):
        own = {} if each.is_top_level else {"column_name": each.sql(offending.field.sql)}
        return "relationships", own | _parent(each, offending, references), {}
    if isinstance(offending, Count | Nulls):
        return _row_test(each, offending)
    if check.name == "row_count":
        low, high = each.arguments.get("min"), each.arguments.get("max")
        out = f"< {low}" if high is None else f"> {high}" if low is None else f"not between {low} and {high}"
        return "not_null", {"column_name": "NULLIF(1, 1)"}, {"error_if": out, "warn_if": out}
    if isinstance(newest := next(iter(each.rule.measures), None), Newest) and newest.recent:
        recent = _null_where(sql.all_of([newest.when, newest.recent.sql]))
        return "not_null", {"column_name": each.sql(recent)}, {"error_if": "= 0", "warn_if": "= 0"}
    raise Inexact("none of dbt's own tests can do this.")


def _null_where(condition: Part) -> Tree:
    """SQL that is NULL in the rows that meet the condition, so that dbt's `not_null` finds them."""
    return sql.choice((condition, exp.Null()), otherwise=sql.integer(1))


def _row_test(each: Exported, offending: Count | Nulls) -> TestParts:
    check = each.check
    bad = sql.is_null(each.dialect.present(offending.field)) if isinstance(offending, Nulls) else offending.when
    assert bad is not None
    if isinstance(offending, Nulls) and check.name != "not_null":
        return _share_test(each, bad, ">=", each.arguments.get("q", Decimal("0.05")))
    if check.tolerance:
        return _share_test(each, bad, ">", check.tolerance)
    if isinstance(offending, Nulls) and each.is_top_level and not offending.field.is_array:
        return "not_null", {}, {}
    if check.name == "one_of" and each.is_top_level:
        values, kind = each.arguments["values"], check.column and check.column.kind
        if kind is Kind.INTEGER:
            return "accepted_values", {"values": list(map(plain_number, values)), "quote": False}, {}
        if kind is Kind.TEXT and all(map(_SIMPLE_TEXT.fullmatch, values)):
            return "accepted_values", {"values": list(values)}, {}
    return "not_null", {"column_name": each.sql(_null_where(bad))}, {}


def _share_test(each: Exported, bad: Part, sign: str, share: Decimal) -> TestParts:
    """`accepted_values` gives the count of each value that it refuses: here 1 for bad rows, and 0 for good ones."""
    judged = each.rule.measures[1]
    is_good: Part | None = None
    if judged != each.rule.offending and isinstance(judged, Filled | Count):
        is_good = sql.is_set(judged.field.sql) if isinstance(judged, Filled) else judged.when
    grades = sql.choice((bad, sql.integer(1)), otherwise=sql.only_if(is_good, sql.integer(0)))
    failed = "sum(value_field * n_records)"
    calculation = f"case when {failed} {sign} {wording.number(share)} * sum(n_records) then {failed} else 0 end"
    arguments = {"column_name": each.sql(grades), "values": [-1], "quote": False}
    return "accepted_values", arguments, {"fail_calc": calculation}


def _combination(each: Exported, repeats: Repeats) -> Tree:
    """One value for the columns together, which is NULL in the rows that are not judged."""
    keys = [field.sql for field in repeats.fields]
    if len(keys) == 1:
        return keys[0]
    if (rules := each.dialect.exchange).row_function:
        row = sql.call(rules.row_function, *keys)
        together = sql.call(rules.row_to_text, row) if rules.row_to_text else sql.cast(row, "VARCHAR")
    else:  # with its length before each, no two combinations read alike
        together = _joined([_with_length(key, each.dialect.text_type) for key in keys])
    is_judged = None if repeats.nulls_equal else sql.all_of(sql.is_set(field.sql) for field in repeats.fields)
    return sql.only_if(is_judged, together)


def _with_length(value: Tree, text_type: str) -> Tree:
    """The value as text such as "3:abc", or "-" if it is NULL."""
    text = sql.cast(value, text_type)
    length = sql.cast(exp.Length(this=text.copy()), text_type)
    return exp.Coalesce(this=_joined([length, sql.text(":"), text]), expressions=[sql.text("-")])


def _joined(parts: list[Tree]) -> Tree:
    return parts[0] if len(parts) == 1 else exp.DPipe(this=_joined(parts[:-1]), expression=parts[-1])


def _parent(each: Exported, orphans: Orphans, references: dict[Table, str]) -> dict[str, Any]:
    if orphans.more:
        raise Inexact("its key has several columns.")
    if orphans.key.arrays:
        raise Inexact("its target is inside an array.")
    is_simple = not orphans.parent_filter and _is_bare(orphans.key.name)
    key = sql.only_if(orphans.parent_filter.sql if orphans.parent_filter else None, orphans.key.sql)
    # dbt disables a test that refers to a model it does not have, so a table outside the export goes by its name.
    to = references.get(orphans.parent) or each.dialect.write(each.dialect.table(orphans.parent))
    return {"to": to, "field": orphans.key.name if is_simple else each.sql(key)}
