"""SQL that reads a value as a number, a boolean or a time, and fails on one that is not."""

from __future__ import annotations

from functools import cache

import sqlglot
from sqlglot import exp

from meta_qa import sql
from meta_qa.metadata import NUMBERS, Kind
from meta_qa.sql import Sql, Tree

REFUSAL = "meta-qa: "

# In these templates, x is the column and `refusal` an expression that fails. Times become text of one width,
# in UTC. The fraction is handled apart, because SQLite's functions round it to milliseconds.
_REAL_DAY = "date(substr(x, 1, 10), '+0 days') = substr(x, 1, 10)"
_SECONDS = "datetime(substr(x, 1, 19) || ltrim(substr(x, 20), '.0123456789'))"
_FRACTION = "substr(printf('%.9f', '0' || substr(x, 20)), 2, 7)"
_ANY_TIME = f"WHEN {_REAL_DAY} AND {_SECONDS} IS NOT NULL THEN {{}} WHEN x IS NOT NULL THEN refusal END"
_USUAL_DATE = "CASE WHEN date(x, '+0 days') = x THEN x || ' 00:00:00.000000' "  # these two are only quicker
_USUAL_TIME = "CASE WHEN datetime(x, '+0 days') = x THEN x || '.000000' "
CHECKED_READS = {
    **dict.fromkeys(NUMBERS, ("a number", "CASE WHEN typeof(x) IN ('text', 'blob') THEN refusal ELSE x END")),
    Kind.BOOLEAN: ("0 or 1", "CASE WHEN x NOT IN (0, 1) THEN refusal ELSE x END"),
    Kind.DATE: ("an ISO date", _USUAL_DATE + _ANY_TIME.format("substr(x, 1, 10) || ' 00:00:00.000000'")),
    Kind.TIMESTAMP: ("an ISO time", _USUAL_TIME + _ANY_TIME.format(f"{_SECONDS} || {_FRACTION}")),
}
# Beside a cast, text that is a number compares as that number.
CASTABLE = "CASE WHEN CAST(x AS NUMERIC) <> x THEN refusal ELSE x END"


def checked_read(template: str, value: exp.Expr, message: str) -> Tree:
    """The template applied to a value. The query fails with the `message` if the value does not fit."""
    parts = {"x": value.sql("sqlite"), "refusal": refusal(message).sql("sqlite")}
    tree = _parsed(template).transform(lambda n: sql.tree(Sql(parts[n.name])) if isinstance(n, exp.Column) else n)
    return sql.tree(Sql(tree.sql("sqlite", copy=False)))


@cache
def _parsed(template: str) -> exp.Expr:
    """The template as a tree, with no function known to the parser, so that none is translated."""

    class Literally(sqlglot.Parser):
        FUNCTIONS = {}  # noqa: RUF012

    return Literally().parse(sqlglot.tokenize(template), template)[0]  # type: ignore[return-value]


def refusal(message: str) -> Tree:
    """SQL that fails with this message. SQLite has no function for that, but its error on a bad JSON path quotes it."""
    return sql.call("json_extract", sql.text("{}"), sql.text(REFUSAL + message))
