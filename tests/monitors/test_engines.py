"""Monitors reach the same verdicts on every engine, and keep to the budget on BigQuery."""

from datetime import datetime

import pytest

import meta_qa
from tests.bigquery_beds import field
from tests.engines import every_engine
from tests.monitors.shop import COLUMNS, broken, day, orders

LOCAL_BIGQUERY = False
GIB = 2**30


@pytest.mark.parametrize("name", every_engine("duck", "pg", "sqlite", "bq"))
def test_each_engine_finds_the_same_incidents(request, name):
    spoilt = [
        [key, at.replace(f"T{at[11:13]}", f"T{int(at[11:13]) - 6:02}"), "Oz", total * 100, note.upper(), paid]
        for key, at, _, total, note, paid in orders(10, 40)
    ]
    rows = [*(row for number in range(10) for row in orders(number, 20)), *spoilt, *spoilt[:10]]
    bed = request.getfixturevalue(name)
    source = bed.load({"orders": {"columns": COLUMNS, "rows": rows}})
    found = broken(meta_qa.scan(source, monitor=True, now=f"{day(11)}T03:00", tables="orders"))
    found = {aspect: message.lower() for aspect, message in found.items()}
    assert found.keys() == {"volume", "arrival", "values", "labels"}
    assert found["volume"].startswith("50 rows on sun 2026-10-11 by created_at, with about 20 usual")
    assert "6 hours earlier" in found["arrival"]
    assert "country is 2.0 characters long on average, with 6.0 usual; total is about " in found["values"]
    assert "note is without small letters in 100% of rows, with 0% usual; id was unique, and 10" in found["values"]
    assert found["labels"].endswith(
        "50% of rows; country lacks a label that usually has 25% of rows (and 1 more like it)"
    )
    assert "country has a label that is new in 100% of rows" in found["labels"]


@pytest.mark.parametrize("name", every_engine("duck", "pg", "sqlite"))
def test_each_engine_looks_for_a_new_label_in_the_longer_past(request, name):
    rows = [row for number in range(34) for row in orders(number, 16)]
    for row in rows[::4]:
        row[2] = "Avalon" if row[0] // 1000 in (2, 33) else row[2]
    source = request.getfixturevalue(name).load({"orders": {"columns": COLUMNS, "rows": rows}})
    assert broken(meta_qa.scan(source, monitor=True, now=f"{day(34)}T03:00", tables="orders")) == {}


def test_small_tables_on_postgres_share_each_round_and_keep_their_own_rows(pg):
    def rows(last_day):
        return [*(row for number in range(10) for row in orders(number, 40)), *orders(10, last_day)]

    sizes = {"doubled": 80, "halved": 16, "usual": 40}
    source = pg.load({name: {"columns": COLUMNS, "rows": rows(size)} for name, size in sizes.items()})
    pg.run("ANALYZE")
    run = meta_qa.scan(source, monitor=True, now=f"{day(11)}T03:00")
    volumes = [(each.status, each.rows) for each in run.results if each.expression == "monitor(volume)"]
    assert (volumes, run.queries) == ([("warn", 80), ("warn", 16), ("pass", 40)], 3)


def test_a_column_that_can_no_longer_be_read_is_a_loss(pg, tmp_path):
    role = f"r_{pg.source.rpartition('/')[2]}"
    pg.load({"orders": {"columns": COLUMNS, "rows": orders(0)}})
    pg.run(f"CREATE ROLE {role} LOGIN PASSWORD 'pw'; GRANT USAGE ON SCHEMA qa TO {role}")
    flags = {"monitor": True, "now": f"{day(1)}T03:00", "store": tmp_path / "history.db"}
    found = []
    for columns in ("id, created_at, country, paid, note, total", "id, created_at, country, paid, note"):
        pg.run(f"REVOKE SELECT ON qa.orders FROM {role}; GRANT SELECT ({columns}) ON qa.orders TO {role}")
        found.append(broken(meta_qa.scan(pg.source.replace("postgres@", f"{role}:pw@"), **flags)))
    assert found == [{}, {"schema": "total can no longer be read"}]


FIELDS = [field("id", "INTEGER"), field("created_at", "TIMESTAMP"), field("total", "FLOAT")]
BY_DAY = {"timePartitioning": {"type": "DAY", "field": "created_at"}, "requirePartitionFilter": True}


def records(days):
    rows = (row for number in days for row in orders(number, 10))
    return [{"id": row[0], "created_at": datetime.fromisoformat(f"{row[1]}Z"), "total": row[3]} for row in rows]


def test_on_bigquery_volume_comes_from_the_partitions(bigquery):
    bigquery.changes.create("qa.orders", FIELDS, records(range(20)), description="@warn=[monitor(volume)]", **BY_DAY)
    run = meta_qa.scan(f"bigquery://{bigquery.project}/qa", now=f"{day(21)}T03:00")
    assert broken(run)["volume"].startswith("0 rows on Wed 2026-10-21 by created_at, with about 10 usual")
    assert [job.sql for job in bigquery.jobs.values() if "COUNT(*)" in job.sql and "created_at" in job.sql] == []


def test_on_bigquery_a_past_that_costs_too_much_is_learnt_night_by_night_as_the_plan_shows(bigquery, tmp_path):
    bigquery.add_table("qa.orders", FIELDS, records(range(60)), scale=2**22, **BY_DAY)  # a day is about 1 GiB
    source, flags = f"bigquery://{bigquery.project}/qa", {"monitor": True, "store": tmp_path / "history.db"}
    statuses = []
    for number in range(50, 55):
        flags |= {"now": f"{day(number)}T03:00", "max_bytes": 12 * GIB}
        planned = sum(step.bytes for step in meta_qa.plan(source, **flags).steps)
        run = meta_qa.scan(source, **flags)
        assert 0 < run.bytes_billed <= planned <= 12 * GIB
        statuses += [each.status for each in run.results if each.expression == "monitor(values)"]
    assert statuses == ["empty", "empty", "empty", "pass", "pass"]


@pytest.mark.parametrize(("gib", "is_new"), [(1000, False), (220, True)])
def test_on_bigquery_a_new_label_is_looked_for_only_as_far_back_as_the_budget_allows(bigquery, gib, is_new):
    rows = records(range(200))
    for row in rows:
        row["country"] = "Oz" if row["id"] // 1000 in (3, 199) and row["id"] % 2 else "Narnia" * 10
    bigquery.add_table("qa.orders", [*FIELDS, field("country", "STRING")], rows, scale=2**20, **BY_DAY)
    run = meta_qa.scan(f"bigquery://{bigquery.project}/qa", monitor=True, now=f"{day(200)}T03:00", max_bytes=gib * GIB)
    assert ("country has a label that is new in 50% of rows" in broken(run).get("labels", "")) == is_new
    assert [each for each in run.results if each.status == "error"] == []
    assert run.bytes_billed <= gib * GIB
