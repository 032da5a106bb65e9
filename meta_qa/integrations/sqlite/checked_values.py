"""SQL that reads a value as a number, a boolean or a time, and fails on one that is not."""

from __future__ import annotations

from meta_qa import sql
from meta_qa.metadata import NUMBERS, Kind
from meta_qa.sql import Sql, Tree

REFUSAL = "meta-qa: "

# In these templates, {x} is the column and {refusal} an expression that fails. Times become text of one width,
# in UTC. The fraction is handled apart, because SQLite's functions round it to milliseconds.
_REAL_DAY = "DATE(SUBSTR({x}, 1, 10), '+0 days') = SUBSTR({x}, 1, 10)"
_SECONDS = "DATETIME(SUBSTR({x}, 1, 19) || LTRIM(SUBSTR({x}, 20), '.0123456789'))"
_FRACTION = "SUBSTR(PRINTF('%.9f', '0' || SUBSTR({x}, 20)), 2, 7)"
_IF_VALID = f"WHEN {_REAL_DAY} AND {_SECONDS} IS NOT NULL THEN "
_OR_REFUSE = " WHEN {x} IS NOT NULL THEN {refusal} END"
_USUAL_DATE = "CASE WHEN DATE({x}, '+0 days') = {x} THEN {x} || ' 00:00:00.000000' "  # these two are only quicker
_USUAL_TIME = "CASE WHEN DATETIME({x}, '+0 days') = {x} THEN {x} || '.000000' "
CHECKED_READS = {
    **dict.fromkeys(NUMBERS, ("a number", "CASE WHEN TYPEOF({x}) IN ('text', 'blob') THEN {refusal} ELSE {x} END")),
    Kind.BOOLEAN: ("0 or 1", "CASE WHEN {x} NOT IN (0, 1) THEN {refusal} ELSE {x} END"),
    Kind.DATE: ("an ISO date", _USUAL_DATE + _IF_VALID + "SUBSTR({x}, 1, 10) || ' 00:00:00.000000'" + _OR_REFUSE),
    Kind.TIMESTAMP: ("an ISO time", _USUAL_TIME + _IF_VALID + f"{_SECONDS} || {_FRACTION}" + _OR_REFUSE),
}
# Beside a cast, text that is a number compares as that number.
CASTABLE = "CASE WHEN CAST({x} AS NUMERIC) <> {x} THEN {refusal} ELSE {x} END"


def checked_read(template: str, value: Tree, message: str) -> Tree:
    """The template applied to a value. The query fails with the `message` if the value does not fit."""
    return sql.tree(Sql(template.format(x=value.sql("sqlite"), refusal=refusal(message).sql("sqlite"))))


def refusal(message: str) -> Tree:
    """SQL that fails with this message. SQLite has no function for that, but its error on a bad JSON path quotes it."""
    return sql.call("json_extract", sql.text("{}"), sql.text(REFUSAL + message))
