"""rb_quality_plugin's files: one value from SQL, between a minimum and a maximum."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal
from math import isfinite
from pathlib import Path
from typing import Any, TypeAlias

from meta_qa.commands.suites.parameters import Parameters, in_text
from meta_qa.commands.suites.queries import QueryResults, SuiteQuery, pending_result
from meta_qa.commands.suites.sections import Section
from meta_qa.config.files import read_text
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.operators.expressions import is_within, within_bounds
from meta_qa.results import Result
from meta_qa.text import wording

Number: TypeAlias = Decimal | float
Limit: TypeAlias = SuiteQuery | str | None

TYPES = ("dq_check_value_threshold", "dq_check_sql_threshold")
SECTIONS = ("threshold", "fields")  # the plugin's older layout groups the keys under these
KEYS = """
    sql conn_id type task_id test_name check_description check_args min_threshold max_threshold min_threshold_sql
    max_threshold_sql threshold_conn_id email notification_emails email_on_failure owner use_legacy_sql
    conn_type threshold_conn_type data_quality_class eval_threshold push_conn_id push_conn_type
    retries retry_delay email_on_retry pool queue priority_weight trigger_rule depends_on_past"""
# The plugin has Airflow fill {{ name }}, and then Python's format() fill {name}.
_FIELD = re.compile(r"\$\{[^{}\s]+\}|\{\{\s*([A-Za-z_]\w*)\s*\}\}|\{([A-Za-z_]\w*)\}|(\{\{ +[A-Za-z_]|\{% )|\{\{|\}\}")
_NUMBER = re.compile(r"[-+]?(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")


@dataclass(frozen=True)
class ThresholdTest:
    """A test that one query's value lies between two limits, each a number or another query."""

    result: Result  # until it is judged
    description: str
    query: SuiteQuery
    low: Limit
    high: Limit
    recipients: tuple[str, ...]

    def queries(self) -> list[SuiteQuery]:
        return [each for each in (self.query, self.low, self.high) if isinstance(each, SuiteQuery)]

    def judge(self, queries: QueryResults, samples: int) -> Result:
        sent = queries.sent[self.query].text if self.query in queries.sent else None
        try:
            value = _one_value(self.query, queries)
            low, high = (self._bound(bound, queries) for bound in (self.low, self.high))
            if low is not None and high is not None and not is_within(low, None, high):
                raise Mistake(f"the minimum, {low}, is above the maximum, {high}.")
        except MetaQaError as error:
            return self.result._replace(message=str(error), sql=sent)
        verdict = within_bounds("the value", value, low, high)
        message = f"{verdict.message} ({self.description})" if self.description else verdict.message
        result = self.result._replace(status="pass", value=verdict.value, message=message)
        return result if verdict.holds else result._replace(status="fail", sql=sent)

    def _bound(self, bound: Limit, queries: QueryResults) -> Number | None:
        if bound is None:
            return None
        if isinstance(bound, str):
            return _number(in_text(bound, self.query.parameters), f'the threshold "{bound}"')
        if (value := _one_value(bound, queries)) != value:
            raise Mistake(f"query {bound.name} gave NaN, where a number is needed.")
        return value


def _one_value(query: SuiteQuery, queries: QueryResults) -> Number:
    result_table = queries.result_table(query)
    if (result_table.rows, len(result_table.columns)) != (1, 1):
        shape = f"{wording.counted(result_table.rows, 'row')} of {wording.counted(len(result_table.columns), 'column')}"
        raise Mistake(f"query {query.name} gave {shape}, where exactly one value is needed.")
    (value,) = result_table.first
    if value is None:
        raise Mistake(f"query {query.name} gave NULL, where a number is needed. Did its filter match no row?")
    if isinstance(value, float | Decimal):
        return value if isfinite(value) else float(value)
    return _number(str(value), f"what query {query.name} gave")


def _number(text: str, what: str) -> Decimal:
    if not _NUMBER.fullmatch(text.strip()):
        raise Mistake(f"{what} is not a number such as 1200 or 0.5.")
    return Decimal(text)


def read(data: dict[str, Any], path: Path, parameters: Parameters) -> ThresholdTest:
    sections = [name for name in SECTIONS if isinstance(data.get(name), dict)]
    layers = [{key: value for key, value in data.items() if key not in sections}, *map(data.__getitem__, sections)]
    file = Section({key: value for layer in layers for key, value in layer.items()}, str(path), KEYS.split())
    if file.text("type", TYPES[0]) not in TYPES:
        raise MetaQaError(f'{path}: "type" must be {wording.listed(TYPES, "or")}.')
    if file.flag("use_legacy_sql"):
        raise MetaQaError(f"{path}: BigQuery's legacy SQL is not supported. Rewrite the query in GoogleSQL.")
    arguments = file.data.get("check_args", {})
    if not isinstance(arguments, dict) or not all(isinstance(value, str) for value in arguments.values()):
        raise MetaQaError(f'{path}: under "check_args", write each as name: value.')

    def query(key: str, source: str) -> SuiteQuery:
        return SuiteQuery(key, _sql(file.text(key), path), arguments | dict(parameters), source=source)

    def bound(key: str) -> Limit:
        if f"{key}_sql" not in file.data:
            return file.text(key, "") or None
        if key in file.data:
            raise MetaQaError(f"{path} has both {key} and {key}_sql. Keep one.")
        return query(f"{key}_sql", file.text("threshold_conn_id", file.text("conn_id")))

    low, high = bound("min_threshold"), bound("max_threshold")
    if low is None and high is None:
        raise MetaQaError(f"{path} has no threshold, so it cannot fail. Add min_threshold or max_threshold.")
    mails = "email_on_failure" not in file.data or file.flag("email_on_failure")
    addresses = " ".join(file.texts("email") + file.texts("notification_emails")) if mails else ""
    limits = wording.bounds(*(each.name if isinstance(each, SuiteQuery) else each for each in (low, high)))
    result = pending_result(path.stem, file.text("task_id", file.text("test_name", path.stem)), limits)
    return ThresholdTest(
        result._replace(owner=file.text("owner", "") or None),
        " ".join(file.text("check_description", "").split()),
        query("sql", file.text("conn_id")),
        low,
        high,
        tuple(re.findall(r"[^\s,;]+", addresses)),
    )


def _sql(text: str, path: Path) -> str:
    """The SQL, or that in the file which it names, with each argument written as ${name}."""
    if re.fullmatch(r"(?:(?!select\s).)+\.sql", text.strip(), re.IGNORECASE):
        text = read_text(path.parent / text.strip())

    def placeholder(field: re.Match[str]) -> str:
        if field[3]:
            raise MetaQaError(
                f"{path}: Jinja is not supported, apart from {{{{ name }}}}. Pass the value as a parameter."
            )
        name = field[1] or field[2]
        return f"${{{name}}}" if name else field[0] if field[0].startswith("$") else field[0][0]

    return _FIELD.sub(placeholder, text)
