"""Translates a dbt test, constraint or freshness rule into checks, with its severity, filter and thresholds."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from meta_qa.errors import Mistake, did_you_mean
from meta_qa.exchange import documents
from meta_qa.exchange.dbt.arguments import Arguments, Operand, Translation, operand
from meta_qa.exchange.dbt.elementary import ELEMENTARY
from meta_qa.exchange.dbt.expectations import EXPECTATIONS
from meta_qa.exchange.dbt.jinja import rendered
from meta_qa.exchange.dbt.translations import TRANSLATIONS, recent
from meta_qa.exchange.documents import Node, WrongShape, mapping
from meta_qa.exchange.drafts import Draft, Inexact, column_for, with_filter
from meta_qa.exchange.fragments import ANY, NONE, Limits, aggregate_within, row_sql
from meta_qa.language.annotation_files import BadRowsQuery, Gap, MappedTest
from meta_qa.language.parser import read
from meta_qa.language.unparser import call_text
from meta_qa.metadata import Call, Severity, make_call

ORIGIN = "meta_qa"  # in an exported test's `meta`: the check in the description that it was made from
KNOWN_TESTS = TRANSLATIONS | EXPECTATIONS | ELEMENTARY
_THRESHOLD = re.compile(r"\s*(!=|<>|>=|<=|=|>|<)\s*(-?\d{1,30})\s*")


class Test(NamedTuple):
    name: str  # with its package
    subject: Operand | None
    arguments: Node
    config: Node
    title: str = ""  # the name of this use of the test, which only a manifest gives
    query: BadRowsQuery | None = None  # its compiled SQL
    lacks_query: str = ""  # why a manifest has none that can be run
    refusal: str = ""  # why it cannot be translated, where that is known from the start


class Model(NamedTuple):
    """A model, seed, snapshot or source table."""

    draft: Draft
    engine: str | None
    table_of: Callable[[str], str]
    data_types: dict[str, str]

    def arguments(self, given: Node) -> Arguments:
        return Arguments(given, self.engine, self.table_of)


def import_tests(model: Model, tests: list[Test]) -> None:
    required = frozenset(
        test.subject.column
        for test in tests
        if test.name == "not_null" and test.subject and test.subject.column and _is_unconditional(test.config)
        if not test.refusal
    )
    for test in tests:
        column = test.subject and test.subject.column
        with model.draft.translating(column, test.title if test.refusal else test.name):
            config = model.arguments(test.config)
            if not config.flag("enabled", True):
                model.draft.gaps.append(Gap(column, test.name, "it is disabled in dbt.", None))
            elif not _is_ours(test, model.draft):
                try:
                    _translate(model, test, config, required)
                except (Inexact, WrongShape, Mistake) as why:
                    _add_as_query(model.draft, test, why.reason if isinstance(why, Mistake) else str(why))


def _add_as_query(draft: Draft, test: Test, reason: str) -> None:
    """Run a test that has no exact check as its compiled SQL. `reason` says why it has none."""
    if test.query is None:
        raise Inexact(f"{reason} {test.lacks_query}".strip())
    if read(draft.at(None).description).params.get("ignore"):
        raise Inexact("the description's @ignore would keep it from running.")
    draft.queries[test.title] = test.query


def _is_unconditional(config: Node) -> bool:
    defaults = {"enabled": "true", "severity": "error", "where": "none", "error_if": "!= 0", "fail_calc": "count(*)"}
    return all(str(config.get(key, default)).lower() == default for key, default in defaults.items())


def _is_ours(test: Test, draft: Draft) -> bool:
    """Whether `export dbt` made the test from a check that its description still has."""
    typed = mapping(mapping(test.config.get("meta"), "its meta").get(ORIGIN), f"its {ORIGIN}")
    origin = {key: rendered(str(value)) for key, value in typed.items()}
    place = draft.descriptions.get(origin.get("column")) if origin else None
    return bool(place and str(origin.get("check")) in map(call_text, read(place.description).checks))


def _translate(model: Model, test: Test, config: Arguments, required: frozenset[str]) -> None:
    """Add a test's checks to the draft, or raise and add none. `required` are the columns tested with not_null."""
    column = test.subject and test.subject.column
    if test.refusal or test.name not in KNOWN_TESTS:
        raise Inexact(test.refusal or "no check does what this test does.")
    data_type = model.data_types.get(column or "", "")
    arguments = Arguments(test.arguments, model.engine, model.table_of, test.subject, data_type, required)
    translation = KNOWN_TESTS[test.name](arguments)
    if test.query and not translation.is_exact:
        raise Inexact("our checks differ from it in rare cases.")
    filters = config.sql("where"), arguments.sql("row_condition") if test.name in EXPECTATIONS else None
    arguments.refuse_unused()
    fail_calc = config.text("fail_calc", translation.fail_calc)
    if fail_calc.replace(" ", "").lower() != translation.fail_calc.replace(" ", ""):
        raise Inexact("it has a fail_calc of its own.")
    by_severity = [(severity, _within(translation, limits, config)) for severity, limits in _thresholds(config).items()]
    checks = [
        (column_for(call, place), severity, with_filter(call, *filters))
        for severity, calls in by_severity
        for call in calls
        for place in _places(test, call)
    ]
    for place, _, _ in checks:
        model.draft.require_all_rows(place)
    for place, severity, call in checks:
        model.draft.add(place, [call], severity)
    if not checks:
        model.draft.gaps.append(Gap(column, test.name, "it cannot fail.", None))
    elif test.title:
        texts = tuple((place, severity, call_text(call)) for place, severity, call in checks)
        model.draft.mapped.append(MappedTest(test.title, texts, test.query))


def _places(test: Test, call: Call) -> list[str | None]:
    """The columns to put a check on. Our checks skip a field whose record is NULL, but dbt counts it as NULL."""
    column = test.subject and test.subject.column
    if call.name == "fresh" and dict(call.kwargs)["on"] != column:
        return [None]
    if not column or "." not in column:
        return [column]
    if call.name == "not_null":
        parts = column.split(".")
        return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]
    sees_nulls = call.name in ("satisfies", "aggregate") and (
        test.name == "dbt_utils.expression_is_true" or re.search(r"NULL\b|count\(\*\)", str(call.args[0]))
    )
    return [None if sees_nulls else column]


def _thresholds(config: Arguments) -> dict[Severity, Limits]:
    """The failure counts that pass. dbt fails by error_if, unless the severity is warn, and warns by warn_if."""
    severity = config.text("severity", "error").lower()
    if severity not in ("error", "warn"):
        raise Inexact(f'its severity is "{severity}", and not error or warn.')
    warning = _allowed(config, "warn_if")
    if severity == "warn":
        return {"warn": warning}
    error = _allowed(config, "error_if")
    return {"assert": error} if warning in (error, ANY) else {"assert": error, "warn": warning}


def _allowed(config: Arguments, name: str) -> Limits:
    if not (found := _THRESHOLD.fullmatch(config.text(name, "!= 0"))):
        raise Inexact(f"its {name} is not a plain comparison with a number.")
    sign, count = found[1].replace("<>", "!="), Decimal(found[2])
    if "<" in sign:
        return Limits(count, above=sign == "<=").of_count()
    if ">" in sign:
        return Limits(high=count, below=sign == ">=").of_count()
    return Limits(count, count, outside=sign == "=").of_count()


def _within(translation: Translation, limits: Limits, config: Arguments) -> list[Call]:
    if limits == ANY:
        return []
    if (limit := config.bound("limit")) is not None and (limit == 0 or limits != NONE):
        raise Inexact("its limit caps the count that its thresholds judge.")
    if limits == NONE:
        return translation.calls
    if translation.failures is None:
        raise Inexact("its error_if or warn_if needs a count of failures that no check makes as dbt does.")
    return aggregate_within(translation.failures, limits)


def import_constraint(model: Model, constraint: Node, column: str | None) -> None:
    kind = str(constraint.get("type"))
    with model.draft.translating(column, f"constraint {kind}"):
        given = model.arguments(constraint)
        columns = [column] if column else [] if kind in ("check", "custom") else _names(given, "columns")
        if kind == "check":
            model.draft.add(column, [make_call("satisfies", row_sql(given.text("expression")))])
        elif kind == "foreign_key":
            keys = _names(given, "to_columns") if constraint.get("to") else []
            if len(columns) != len(keys):
                raise Inexact('a relationship needs "to", and as many "to_columns" as it has columns.')
            model.draft.add_foreign_key(columns, given.table("to"), keys)
        elif kind in ("not_null", "unique", "primary_key"):
            model.draft.add_key(columns, required=kind != "unique", unique=kind != "not_null")
        else:
            raise Inexact("no check does what this constraint does.")


def _names(given: Arguments, key: str) -> list[str]:
    return [operand(documents.text(each, f"each of {key}"), given.engine, True).name for each in given.items(key)]


def import_freshness(model: Model, settings: Node) -> None:
    with model.draft.translating(None, "freshness"):
        freshness = mapping(settings.get("freshness"), "it")
        ages: dict[Severity, str] = {"assert": "error_after", "warn": "warn_after"}
        for key in freshness.keys() - {*ages.values(), "filter", "build_after"}:
            raise Inexact(f'dbt has no key "{key}" there.{did_you_mean(key, [*ages.values(), "filter"])}')
        for severity, key in ages.items():
            age = model.arguments(mapping(freshness.get(key), f"its {key}"))
            for unknown in age.given.keys() - {"count", "period"}:
                raise Inexact(f'its {key} takes "count" and "period", and not "{unknown}".')
            if age.get("count") is None:
                continue
            if not settings.get("loaded_at_field"):
                raise Inexact("it has no loaded_at_field, so it rests on a query or on the warehouse's records.")
            time = model.arguments(settings).operand("loaded_at_field").text
            call = recent(time, age.number("count"), age.text("period"))
            model.draft.add(None, [with_filter(call, model.arguments(freshness).sql("filter"))], severity)
