"""A new failure says which days its rows are from."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import meta_qa as library
from tests.engines import every_engine
from tests.history.nights import Night

MIB = 2**20
AT, FILLED = ["created_at", "timestamp", ""], ["v", "int", "@assert=not_null"]


def origin(night, check="not_null"):
    return night.message(check).partition("; failing rows by created_at: ")[2]


def nulls_on(*days):
    return [["2026-02-01 12:00:00", 1], *([day and f"{day} 23:30:00", None] for day in days)]


@pytest.mark.parametrize("engine", every_engine("duck", "pg", "sqlite"))
def test_each_new_failure_has_its_days_from_one_more_query(engine, request, monkeypatch):
    monkeypatch.setattr("meta_qa.execution.origins.EXTRA_BYTES", 10)  # the least that is billed dwarfs these tables
    bed = request.getfixturevalue(engine)
    columns = [AT, ["v", "int", "@assert=[not_null, between(max=5)]"], ["p", "int", "@assert=[related_to(parent, id)]"]]
    rows = [["2026-03-01 23:30:00", None, 1]] * 2 + [["2026-02-20 00:30:00", 9, 1], ["2024-05-06 12:00:00", 1, 7]]
    bed.load({"parent": {"columns": [["id", "int", ""]], "rows": [[1]]}, "t": {"columns": columns, "rows": rows}})
    flags = getattr(bed, "flags", ())
    first, second = Night(bed.source, 2, *flags), Night(bed.source, 3, *flags)
    assert [origin(first, check) for check in ("not_null", "between", "related_to")] == [
        "all 2 from 2026-03-01",
        "1 from 2026-02-20",
        "1 from 2024-05-06",
    ]
    assert origin(second) == ""
    assert first.run["queries"] <= Night(bed.source, 3, "--no-store", *flags).run["queries"] + 1


def test_a_repeated_key_has_no_day_and_costs_the_other_failures_none(duck):
    columns = [AT, FILLED, ["id", "int", "@assert=not_duplicates"]]
    night = Night(duck.table(columns, [["2026-03-01 12:00:00", None, 1], ["2026-02-01 12:00:00", 5, 1]]), 2)
    assert (origin(night), origin(night, "not_duplicates")) == ("1 from 2026-03-01", "")


@pytest.mark.parametrize(
    ("days", "said"),
    [
        (["2026-02-27", "2026-03-01"], "all 2 from 2026-02-27 to 2026-03-01"),
        (["2024-01-02", "2026-03-01"], "spread since 2024-01-02, with the latest from 2026-03-01"),
        (
            ["2024-01-02", "2025-01-02", *["2026-03-01"] * 3],
            "3 from 2026-03-01 and 2 spread since 2024-01-02",
        ),
        (["2026-03-01", None], "1 from 2026-03-01, and 1 with no day"),
        ([None], "1 with no day"),
    ],
)
def test_the_words_follow_how_the_rows_are_spread(duck, days, said):
    assert origin(Night(duck.table([AT, FILLED], nulls_on(*days)), 2)) == said


def test_a_failure_that_has_grown_tenfold_says_it_again(duck):
    Night(duck.table([AT, FILLED], nulls_on("2026-02-02")), 1)
    duck.run("INSERT INTO qa.t SELECT '2026-03-01', NULL FROM range(20)")
    assert origin(Night(duck.source, 2)) == "20 from 2026-03-01 and 1 from 2026-02-02"


def test_only_the_rows_in_the_checks_scope_are_dated(duck):
    columns = [AT, ["v", "int", "@assert=[not_null(window=3)]"]]
    assert origin(Night(duck.table(columns, nulls_on("2024-01-02", "2026-03-01")), 2)) == "1 from 2026-03-01"


@pytest.mark.parametrize(
    "columns",
    [
        [["birth_date", "timestamp", ""], FILLED],
        [["created_at", "timestamp", "@assert=timestamp_sanity"], ["v", "int", ""]],
    ],
)
def test_a_day_that_would_give_away_a_value_is_not_said(duck, columns):
    [result] = Night(duck.table(columns, nulls_on("1961-07-04")), 2).results
    assert (result["status"], "1961" in result["message"]) == ("fail", False)


def test_an_alert_carries_the_days(duck, webhook):
    Night(duck.table([AT, FILLED], nulls_on("2026-03-01", "2026-03-01")), 2, "--notify", webhook.url)
    assert "; failing rows by created_at: all 2 from 2026-03-01" in str(webhook.take())


@pytest.mark.parametrize(
    ("days", "said"),
    [
        (100, "1 from 2026-12-31, and 1 from earlier days"),
        (30, "1 from 2026-12-31, and 1 from earlier days"),
        (10, ""),
    ],
)
def test_on_bigquery_it_bills_at_most_a_tenth_more(bigquery, days, said):
    noon = datetime(2026, 12, 31, 12, tzinfo=UTC)
    fields = [{"name": "at", "type": "TIMESTAMP"}, {"name": "v", "type": "INTEGER", "description": "@assert=not_null"}]
    fields += [{"name": "w", "type": "INTEGER", "description": "@assert=not_null"}] if days > 10 else []
    rows = [(noon - timedelta(age), None if age in (0, 9) else 1, 1)[: len(fields)] for age in range(days)]
    bigquery.add_table("qa.t", fields, rows, scale=MIB, timePartitioning={"type": "DAY", "field": "at"})
    run = library.scan(f"bigquery://{bigquery.project}/qa", now="2027-01-01T02:00:00Z", store="history.db")
    assert run.results[0].message.partition("; failing rows by at: ")[2] == said
    first, *extra = [job.billed for job in bigquery.jobs.values() if job.billed]
    assert sum(extra) <= first / 10


def test_a_new_failure_that_is_no_rule_on_rows_has_no_days(duck):
    checks = "row_count(max=0), row_count(max=0, where='v IS NULL'), row_count(max=0, by=v)"
    duck.table([AT, FILLED], nulls_on("2026-03-01"), f"@assert=[{checks}]")
    Path("a.yaml").write_text("tables: {t: {queries: {any: SELECT 1}}}")
    run = library.scan(duck.source, annotations="a.yaml", store="h.db")
    assert [(r.check, r.change, "failing rows by" in r.message) for r in run.results] == [
        *[("row_count", "new", False)] * 3,
        ("query", "new", False),
        ("not_null", "new", True),
    ]
