"""The checks behind a contract's `quality` rules."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from sqlglot import TokenType, exp

from meta_qa.errors import Mistake, did_you_mean
from meta_qa.exchange import fragments
from meta_qa.exchange.documents import Node, WrongShape, items, mapping, number, text
from meta_qa.exchange.drafts import Draft, Inexact, with_filter
from meta_qa.exchange.fragments import NONE, Limits, aggregate_within, count_where
from meta_qa.exchange.odcs.contract import Object
from meta_qa.language.annotation_files import Gap
from meta_qa.language.parser import parse
from meta_qa.metadata import Call, Severity, make_call
from meta_qa.sql.queries import bracket_depths, read_only_query

ENGINE = "meta-qa"  # of a custom rule whose implementation is one of our checks
OPERATORS: dict[str, Callable[..., Limits]] = {
    "mustBe": lambda n: Limits(n, n),
    "mustNotBe": lambda n: Limits(n, n, outside=True),
    "mustBeGreaterThan": lambda n: Limits(n, above=True),
    "mustBeGreaterOrEqualTo": lambda n: Limits(n),
    "mustBeLessThan": lambda n: Limits(high=n, below=True),
    "mustBeLessOrEqualTo": lambda n: Limits(high=n),
    # The standard defines it as mustBeGreaterThan and mustBeLessThan together.
    "mustBeBetween": lambda low, high: Limits(low, high, above=True, below=True),
    "mustNotBeBetween": lambda low, high: Limits(low, high, above=True, below=True, outside=True),
}
_WARNING_SEVERITIES = ("info", "warning", "warn", "low", "minor", "trivial")
_OLD_NAMES = {"duplicateCount": "duplicateValues", "validValues": "invalidValues", "nullCheck": "nullValues"}
_PLACEHOLDER = re.compile(r"\$?\{(object|table|model|property|column|field)\}")


class QualityRule(NamedTuple):
    """One item under `quality`, with the object and the column that it is on."""

    node: Node
    owner: Object
    column: str | None
    engine: str | None

    @property
    def metric(self) -> str:
        typed = str(self.node.get("metric") or self.node.get("rule") or "")
        return _OLD_NAMES.get(typed, typed)

    @property
    def label(self) -> str:
        """Its name, or else enough of it to find it by."""
        node = self.node
        what = self.metric or " ".join(str(node[key]) for key in ("type", "engine") if node.get(key)) or "rule"
        title = node.get("name") or node.get("id") or node.get("description") or node.get("query")
        return f'{what} "{" ".join(str(title).split())[:100]}"' if title else what

    @property
    def sql(self) -> str:
        if self.column is None:
            raise Inexact("it belongs on a property.")
        return fragments.name_sql(self.column, self.engine)

    def argument(self, name: str) -> Any:
        return mapping(self.node.get("arguments"), "its arguments").get(name, self.node.get(name))


def import_quality(draft: Draft, rule: QualityRule) -> None:
    node = rule.node
    if node.get("type") == "text" or not (node.get("type") or rule.metric or node.get("query") or _operators(node)):
        draft.gaps.append(Gap(rule.column, rule.label, "it is written for people, and cannot be run.", "empty"))
        return
    severity: Severity = "warn" if str(node.get("severity")).strip().lower() in _WARNING_SEVERITIES else "assert"
    with draft.translating(rule.column, rule.label, node):
        draft.add(rule.column, _calls(rule), severity)


def _operators(node: Node) -> list[str]:
    return [key for key in node if key.lower().startswith("must")]


def _calls(rule: QualityRule) -> list[Call]:
    node = rule.node
    if node.get("type") == "custom":
        if node.get("engine") != ENGINE:
            raise Inexact("it is written for another tool.")
        found = parse(f"@assert={text(node.get('implementation'), 'its implementation')}")
        if found.params or not found.checks:
            raise WrongShape("its implementation should be a check, and nothing else.")
        return list(found.checks)
    limits = [_limits(name, node[name]) for name in _operators(node)]
    if not limits and node.get("rule") not in _OLD_NAMES:
        raise WrongShape("it has no mustBe, mustBeLessThan or the like.")
    translate = _query if node.get("query") or node.get("type") == "sql" else _metric
    return [call for each in limits or [NONE] for call in translate(rule, each)]


def _limits(name: str, value: Any) -> Limits:
    if name not in OPERATORS:
        raise WrongShape(f'the standard has no "{name}".{did_you_mean(name, OPERATORS)}')
    bounds = items(value, name) if name.endswith("Between") else [value]
    if name.endswith("Between") and len(bounds) != 2:
        raise WrongShape(f"{name} should be two numbers.")
    return OPERATORS[name](*(number(bound, name) for bound in bounds))


def _metric(rule: QualityRule, limits: Limits) -> list[Call]:
    """The checks for a rule on a metric: a plain check where no row may fail, else a tolerance or an aggregate."""
    unit = str(rule.node.get("unit") or "rows").lower()
    if unit not in ("rows", "percent") or (unit, rule.metric) == ("percent", "rowCount"):
        raise Inexact(f'its unit "{unit}" does not fit it.')
    if rule.metric == "rowCount":
        return fragments.rows_within(limits)
    if rule.metric not in _METRICS:
        raise Inexact(f'the standard has no metric "{rule.metric}".{did_you_mean(rule.metric, _METRICS)}')
    strict, count = _METRICS[rule.metric](rule)
    is_share = unit == "percent" and not (limits.high == 0 and not limits.below and not limits.outside)
    if not is_share and limits.of_count() == NONE:
        return strict
    if is_share and limits.low is None and limits.high is not None and 0 < limits.high < 100:
        share = limits.high / 100
        if rule.metric == "nullValues":
            return [make_call("not_percentile_null", share) if limits.below else make_call("not_null", tolerance=share)]
        # A tolerance is a share of the values, which is a share of the rows only where none is NULL.
        is_required = rule.column is not None and rule.owner.properties[rule.column].node.get("required") is True
        if is_required and len(strict) == 1 and not limits.below:
            return [replace(strict[0], kwargs=(*strict[0].kwargs, ("tolerance", share)))]
    if count is None:
        raise Inexact("it needs a count of failures that no check makes. mustBe: 0 can be carried.")
    if is_share:
        return aggregate_within(f"100.0 * ({count}) / nullif(count(*), 0)", limits)
    return aggregate_within(count, limits.of_count())


def _values(rule: QualityRule, name: str) -> tuple[list[Any], str]:
    values = [value for value in items(rule.argument(name), f"its {name}") if value is not None]
    return values, ", ".join(fragments.constant_sql(value, rule.engine) for value in values)


def _nulls(rule: QualityRule) -> tuple[list[Call], str | None]:
    return [make_call("not_null")], f"count(*) - count({rule.sql})"


def _missing(rule: QualityRule) -> tuple[list[Call], str | None]:
    values, written = _values(rule, "missingValues")
    if not values:
        return _nulls(rule)
    present = f"{rule.sql} IS NOT NULL AND {rule.sql} NOT IN ({written})"
    return [make_call("satisfies", present)], count_where(f"NOT ({present})")


def one_of_check(column: str, values: list[Any]) -> Call:
    """`one_of` refuses true and false together, as they leave nothing to fail."""
    constants = [fragments.constant(value) for value in values if value is not None]
    if not constants:
        raise WrongShape("it lists no value.")
    is_both = {repr(each) for each in constants} == {"True", "False"}
    return make_call("satisfies", f"{column} IN (TRUE, FALSE)") if is_both else make_call("one_of", *constants)


def _invalid(rule: QualityRule) -> tuple[list[Call], str | None]:
    values, written = _values(rule, "validValues")
    column, pattern = rule.sql, rule.argument("pattern")
    if pattern is None:
        return [one_of_check(column, values)], count_where(f"{column} NOT IN ({written})")
    matching = make_call("matches", fragments.search_pattern(text(pattern, "its pattern")))
    return [one_of_check(column, values), matching] if values else [matching], None


def _duplicates(rule: QualityRule) -> tuple[list[Call], str | None]:
    names = [rule.owner.column(str(name)) for name in items(rule.argument("properties"), "its properties")]
    if names:
        return [make_call("not_duplicates", *names)], None
    return [make_call("not_duplicates")], f"count({rule.sql}) - count(DISTINCT {rule.sql})"


# Each gives the checks that allow no failure, and an aggregate that counts the failures, if there is one.
_METRICS = {"nullValues": _nulls, "missingValues": _missing, "invalidValues": _invalid, "duplicateValues": _duplicates}


def _query(rule: QualityRule, limits: Limits) -> list[Call]:
    aggregate, where = _parts(rule)
    if re.fullmatch(r"count\s*\(\s*[*1]\s*\)", aggregate, re.IGNORECASE):
        if where and limits.of_count() == NONE:  # as a row rule it can list the rows
            return [make_call("satisfies", f"NOT ({where})")]
        return [with_filter(call, where) for call in fragments.rows_within(limits)]
    return [with_filter(call, where) for call in aggregate_within(aggregate, limits)]


def _parts(rule: QualityRule) -> tuple[str, str | None]:
    """The aggregate and the filter of `SELECT aggregate FROM own_table WHERE filter`, each as it was typed."""

    def filled(found: re.Match[str]) -> str:
        is_table = found[1] in ("object", "table", "model")
        return fragments.name_sql(rule.owner.table, rule.engine) if is_table else rule.sql

    query = _PLACEHOLDER.sub(filled, text(rule.node.get("query"), "its query"))
    query = re.sub(r"\$?\{(?:schema|dataset|project|catalog|database)\}\.", "", query)
    refusal = Inexact("only one aggregate over the contract's own table, with or without WHERE, can be carried.")
    try:
        _, _, tokens, tree = read_only_query(query, rule.engine)
    except Mistake as mistake:
        raise Inexact(f"{mistake.reason} If it is in one engine's own SQL, give --engine.") from None
    clauses = {key for key, value in tree.args.items() if value} if tree else set()
    if not isinstance(tree, exp.Select) or clauses - {"where"} != {"expressions", "from_"} or len(tree.selects) != 1:
        raise refusal
    table = tree.args["from_"].this
    own = {name.rpartition(".")[2].casefold() for name in rule.owner.aliases}
    is_own = isinstance(table, exp.Table) and table.name.casefold() in own and not table.args.get("sample")
    uses_alias = any(column.table == table.alias != "" for column in tree.find_all(exp.Column))
    if not is_own or uses_alias or not tree.selects[0].find(exp.AggFunc):
        raise refusal
    positions: dict[TokenType, int] = {}
    for position, (token, depth) in enumerate(zip(tokens, bracket_depths(tokens), strict=True)):
        if not depth and tokens[position - 1].token_type is not TokenType.DISTINCT:
            positions.setdefault(token.token_type, position)
    end = positions[TokenType.FROM] - isinstance(tree.selects[0], exp.Alias)
    end -= tokens[end - 1].token_type is TokenType.ALIAS
    aggregate = query[tokens[1].start : tokens[end - 1].end + 1]
    where = query[tokens[positions[TokenType.WHERE] + 1].start : tokens[-1].end + 1] if "where" in clauses else None
    return fragments.row_sql(aggregate), where and fragments.row_sql(where)
