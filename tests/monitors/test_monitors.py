"""What `monitor` catches, what it lets pass, and what it remembers."""

import sqlite3
from itertools import pairwise

import pytest

import meta_qa
from meta_qa.commands.history import accept
from meta_qa.reports import wording
from meta_qa.results import Interrupted
from tests.monitors.shop import COUNTRIES, Shop, broken, day

LAST_DAY = "created_at >= '2026-10-30'"
ON = "on Fri 2026-10-30 by created_at"


@pytest.fixture
def shop(duck, tmp_path):
    return Shop(duck, tmp_path / "history.db")


def test_the_first_scan_judges_the_last_full_day_and_names_its_time_column(shop):
    shop.run("ALTER TABLE qa.orders ADD updated_at TIMESTAMP; UPDATE qa.orders SET updated_at = created_at")
    run = shop.scan(30, store=None)
    assert [(each.expression, each.status) for each in run.results] == [
        ("monitor(volume)", "pass"),
        ("monitor(arrival)", "pass"),
        ("monitor(schema)", "empty"),
        ("monitor(values)", "pass"),
        ("monitor(labels)", "pass"),
    ]
    assert run.results[0].message.startswith(f"60 rows {ON}, with about 60 usual")


@pytest.mark.parametrize(
    ("change", "aspect", "words"),
    [
        ("DELETE FROM qa.orders WHERE {}", "volume", f"0 rows {ON}, with about 60 usual"),
        ("DELETE FROM qa.orders WHERE {}", "arrival", "some were due on Fri 2026-10-30"),
        ("DELETE FROM qa.orders WHERE {} AND id % 1000 < 30", "volume", "30 rows"),
        ("INSERT INTO qa.orders FROM qa.orders WHERE {}", "volume", "120 rows"),
        ("UPDATE qa.orders SET created_at = '1970-01-01' WHERE {} AND id % 10 = 0", "arrival", "have a time before"),
        ("UPDATE qa.orders SET created_at = '2099-01-01' WHERE {} AND id % 10 = 0", "arrival", "a time in the future"),
        ("UPDATE qa.orders SET created_at = created_at - INTERVAL 5 HOUR WHERE {}", "arrival", "5 hours earlier"),
        ("UPDATE qa.orders SET total = NULL WHERE {} AND id % 2 = 0", "values", "total is NULL in 50% of rows"),
        ("UPDATE qa.orders SET total = 0 WHERE {} AND id % 2 = 0", "values", "total is zero in 50% of rows"),
        ("UPDATE qa.orders SET total = 'NaN' WHERE {}", "values", "total is NaN, infinite or extreme in 100% of rows"),
        ("UPDATE qa.orders SET note = ' ' WHERE {} AND id % 2 = 0", "values", "note is blank in 50% of rows"),
        ("UPDATE qa.orders SET total = total * 100 WHERE {}", "values", "times larger than usual"),
        ("UPDATE qa.orders SET total = -total WHERE {}", "values", "total is negative in 100% of rows, with 0% usual"),
        ("UPDATE qa.orders SET total = 47.11 WHERE {}", "values", "total is the same in all rows"),
        ("UPDATE qa.orders SET note = left(note, 8) WHERE {}", "values", "8.0 characters long on average, with 11.0"),
        ("UPDATE qa.orders SET note = upper(note) WHERE {}", "values", "note is without small letters in 100%"),
        ("UPDATE qa.orders SET id = id - 1000 WHERE {}", "values", "id was unique, and 60 rows now repeat a value"),
        ("DELETE FROM qa.orders WHERE {} AND country = 'Mordor'", "labels", "lacks a label that usually has 25%"),
        ("UPDATE qa.orders SET country = 'Oz' WHERE {} AND id % 10 = 0", "labels", "a label that is new in 10% of"),
    ],
)
def test_an_incident_is_caught_by_the_first_scan_with_a_query_that_runs(shop, change, aspect, words):
    shop.run(change.format(LAST_DAY))
    [result] = [each for each in shop.scan(30).results if each.expression == f"monitor({aspect})"]
    assert result.status == "warn"
    assert words in result.message
    assert shop.run(result.sql)
    assert words in shop.night(30, "09")[aspect], "a second scan on the same day finds the same"


@pytest.mark.parametrize(
    ("change", "aspect", "words"),
    [
        ("DELETE FROM qa.orders WHERE id // 1000 = 9", "volume", "60 rows on Sat 2026-10-10 by created_at, and now"),
        ("DELETE FROM qa.orders WHERE id < 6000", "volume", "360 rows on 6 days from Thu 2026-10-01 to Tue 2026-10-06"),
        ("ALTER TABLE qa.orders DROP note", "schema", "note is gone"),
        ("ALTER TABLE qa.orders RENAME note TO remark", "schema", "seems to be renamed to remark"),
        ("ALTER TABLE qa.orders ALTER paid TYPE TEXT", "schema", "paid was BOOLEAN and is now VARCHAR"),
        ("CREATE TABLE qa.other AS SELECT 1 AS n; DROP TABLE qa.orders", "schema", "the table is gone"),
    ],
)
def test_a_loss_is_reported_until_it_is_accepted(shop, change, aspect, words):
    for number in range(30, 34):
        shop.load(number)
    shop.night(30)
    shop.run(change)
    for number in (31, 32, 33):
        assert words in shop.night(number)[aspect]
    accept(["orders"], shop.store)
    assert shop.night(34) == {}


def test_a_volume_that_lasts_is_reported_as_a_new_level_and_not_as_fixed(shop):
    for number in range(30, 42):
        shop.load(number, 150)
    shop.run("COMMENT ON TABLE qa.orders IS '@warn=[monitor(volume)]'")
    runs = [shop.scan(number) for number in range(31, 42)]
    assert "fixed" not in {each.change for run in runs for each in run.results}
    assert [news for run in runs for news in run.news] == [
        "qa.orders monitor(volume) has settled at a new level, and has not gone back to the old one."
    ]


@pytest.mark.parametrize(
    ("first", "second", "news"),
    [
        ("UPDATE {} SET note = NULL", "UPDATE {} SET total = 0", "values) has found more: total is zero in 100%"),
        ("ALTER TABLE {} DROP note", "ALTER TABLE {} DROP total", "schema) has found more: total is gone."),
        (
            "DELETE FROM {} WHERE id > 30000",
            "DELETE FROM {} WHERE id // 1000 = 9",
            "volume) has found more: there were",
        ),
        ("UPDATE {} SET country = 'Gondor'", "UPDATE {} SET paid = false", "labels) has found more: the earlier days"),
    ],
)
def test_a_further_incident_in_a_broken_aspect_is_news_once(shop, first, second, news):
    shop.night(30)
    for number in (30, 31, 32):
        shop.load(number)
    shop.run(first.format("qa.orders"))
    assert shop.scan(31).news == []
    shop.run(second.format("qa.orders"))
    assert [each for each in shop.scan(32).news if each.startswith(f"qa.orders monitor({news}")]
    assert shop.scan(33).news == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("SET country = 'Gondor' WHERE country = 'Mordor'", "lost a label that had about 25% of rows"),
        ("SET country = 'Avalon' WHERE id % 10 = 0", "gained a label that has about 10% of rows"),
    ],
)
def test_a_rebuild_that_changes_the_labels_of_all_days_is_reported_until_it_is_accepted(shop, change, words):
    shop.night(30)
    for number in range(30, 50):
        shop.load(number)
    shop.run(f"UPDATE qa.orders {change}")
    for number in (31, 47, 48):
        assert shop.night(number)["labels"].endswith(f"the earlier days of country have {words}")
    accept(["orders"], shop.store)
    assert "labels" not in shop.night(49)


def test_a_label_that_comes_once_a_month_is_usual_and_hides_no_other(shop):
    for number in range(30, 35):
        shop.load(number)
    shop.run("UPDATE qa.orders SET country = 'Avalon' WHERE day(created_at) = 3 AND id % 5 = 0")
    shop.run("UPDATE qa.orders SET country = 'Utopia' WHERE id // 1000 = 34 AND id % 5 = 0")
    assert "labels" not in shop.night(33)
    assert "labels" not in shop.night(34)
    assert shop.night(35)["labels"].endswith("country has a label that is new in 20% of rows")


@pytest.mark.parametrize("change", ["note = NULL", "total = total * 100"])
def test_an_incident_that_began_before_the_first_scan_is_no_part_of_the_usual(shop, change):
    shop.load(30)
    shop.run(f"UPDATE qa.orders SET {change} WHERE id >= 20000")
    assert "values" in shop.night(30)
    assert "values" in shop.night(31)


def test_a_column_that_is_filled_in_after_days_is_quiet_once_that_has_been_seen(shop):
    for number in range(30, 38):
        shop.load(number)
    found = []
    for number in range(30, 38):
        shop.run(f"UPDATE qa.orders SET total = if(id < {number - 3}000, 50, NULL)")
        found.append("values" in shop.night(number))
    assert found == [True] * 3 + [False] * 5


@pytest.mark.parametrize(
    ("change", "aspect"), [("note = NULL", "values"), ("created_at = created_at + INTERVAL 5 HOUR", "arrival")]
)
def test_an_incident_on_a_night_with_no_scan_is_found_by_each_scan_of_the_next_day(shop, change, aspect):
    shop.night(30)
    for number in (30, 31, 32):
        shop.load(number)
    shop.run(f"UPDATE qa.orders SET {change} WHERE id // 1000 = 30")
    for hour in ("03", "05"):
        assert "on Sat 2026-10-31" in shop.night(33, hour)[aspect]
    shop.load(33)
    assert shop.night(34) == {}


def test_an_accepted_outage_ends_when_rows_come_again(shop):
    shop.night(30)
    assert shop.night(32).keys() == {"volume", "arrival"}
    accept(["orders"], shop.store)
    assert shop.night(33) == {}
    for number in (33, 34):
        shop.load(number)
        assert shop.night(number + 1) == {}
    assert shop.night(36).keys() == {"volume", "arrival"}


def test_a_monitor_keeps_no_label_from_the_name_of_a_type(shop):
    shop.run("ALTER TABLE qa.orders ALTER country TYPE ENUM('Narnia', 'Mordor', 'Gondor')")
    shop.run("COMMENT ON COLUMN qa.orders.id IS '@assert=not_null'")
    shop.night(30)
    assert "Narnia" not in "".join(sqlite3.connect(shop.store).iterdump())
    shop.run("ALTER TABLE qa.orders ALTER country TYPE TEXT")
    assert shop.night(30, "09") == {"schema": "country was ENUM and is now VARCHAR"}


def test_the_monitors_of_an_interrupted_scan_are_errors(shop):
    def interrupt(done, total):
        raise KeyboardInterrupt

    shop.run("COMMENT ON COLUMN qa.orders.id IS '@assert=not_null'")
    with pytest.raises(Interrupted) as stop:
        shop.scan(30, progress=interrupt)
    found = {(each.status, each.message) for each in stop.value.run.results if each.expression != "not_null"}
    assert found == {("error", "the scan was interrupted before this check had run.")}


def test_a_table_whose_rows_are_all_old_does_not_pass_for_its_arrival(shop):
    [result] = [each for each in shop.scan(450).results if each.expression == "monitor(arrival)"]
    assert (result.status, result.message[:37]) == ("empty", "no row has come since Fri 2026-11-20 ")


def test_an_added_column_is_news(shop):
    shop.night(30)
    shop.load(30)
    shop.run("ALTER TABLE qa.orders ADD coupon TEXT")
    run = shop.scan(31)
    assert (broken(run), run.news) == ({}, ["qa.orders has 1 new column: coupon."])


def test_neither_an_outage_nor_a_changed_unit_becomes_normal(shop):
    shop.run("CREATE TABLE qa.stopped AS FROM qa.orders")
    shop.night(30)
    for number in range(30, 80):
        shop.load(number)
    shop.run("UPDATE qa.orders SET total = total * 100, country = replace(country, 'Mordor', 'Oz') WHERE id >= 30000")
    shop.run("CREATE SCHEMA later; CREATE TABLE later.rows AS FROM qa.orders")
    for number in range(31, 81, 7):
        shop.run(f"DELETE FROM qa.orders; INSERT INTO qa.orders FROM later.rows WHERE id < {1000 * number}")
        found = {(r.table, r.expression) for r in shop.scan(number, tables="qa.*").results if r.status == "warn"}
        assert found == {
            ("qa.orders", "monitor(values)"),
            ("qa.orders", "monitor(labels)"),
            ("qa.stopped", "monitor(volume)"),
            ("qa.stopped", "monitor(arrival)"),
        }


def test_a_load_that_stays_halved_is_reported_until_it_is_accepted(shop):
    shop.run("COMMENT ON TABLE qa.orders IS '@warn=[monitor(volume)]'")
    for start, number in pairwise((30, 31, 32, 33, 40, 60, 80)):
        for each in range(start, number):
            shop.load(each, 40 if each == 31 else 30)
        assert "with about 60 usual" in shop.night(number)["volume"]
    shop.load(80, 30)
    accept(["orders"], shop.store)
    assert shop.night(80, "09") == shop.night(81) == {}


def test_a_halved_load_that_is_mended_passes_at_once(shop):
    shop.run("COMMENT ON TABLE qa.orders IS '@warn=[monitor(volume)]'")
    for number in range(30, 52):
        shop.load(number, 30 if number < 50 else 60)
    assert ["volume" in shop.night(number) for number in (31, 50, 51, 52)] == [True, True, False, False]


def test_an_accepted_level_is_the_usual_from_the_next_night(shop):
    def load(number, count):
        shop.load(number, count)
        shop.run(f"UPDATE qa.orders SET total = total * 100, country = 'Oz' WHERE id // 1000 = {number}")

    shop.night(30)
    load(30, 200)
    assert shop.night(31).keys() == {"volume", "values", "labels"}
    assert len(accept(["qa.orders"], shop.store)) == 3
    assert shop.night(31, "09") == {}
    load(31, 200)
    assert shop.night(32) == {}
    shop.load(32)
    assert shop.night(33).keys() == {"volume", "values", "labels"}


@pytest.mark.parametrize(
    ("has_time", "change", "first", "second", "aspect"),
    [
        (True, "ALTER TABLE qa.orders DROP {}", "note", "total", "schema"),
        (True, "DELETE FROM qa.orders WHERE id // 1000 = {}", 5, 9, "volume"),
        (False, "DELETE FROM qa.orders WHERE id >= {}", 15000, 7000, "volume"),
        (False, "DELETE FROM qa.orders WHERE country = '{}'", "Mordor", "Gondor", "labels"),
    ],
)
def test_accepting_covers_nothing_that_broke_after_the_last_scan(shop, has_time, change, first, second, aspect):
    if not has_time:
        shop.run("ALTER TABLE qa.orders DROP created_at")
    shop.night(30)
    shop.run(change.format(first))
    assert aspect in shop.night(30, "04")
    accept(["qa.orders"], shop.store)
    shop.run(change.format(second))
    run = shop.scan(30, "05")
    assert [each.change for each in run.results if each.expression == f"monitor({aspect})"] == ["new"]
    assert run.news == []


def test_a_purge_of_the_oldest_day_and_a_mended_load_lose_nothing(shop):
    shop.load(29)
    assert "volume" in shop.night(30)
    shop.run("DELETE FROM qa.orders WHERE id >= 29000")
    shop.load(29)
    for number in (30, 31, 32):
        shop.load(number)
        shop.run(f"DELETE FROM qa.orders WHERE id // 1000 = {number - 30}")
        assert shop.night(number + 1) == {}


def test_a_table_that_is_always_days_behind_is_quiet_from_its_second_night_until_it_stops(shop):
    assert shop.night(33).keys() == {"volume", "arrival"}
    for number in (30, 31, 32):
        shop.load(number)
        assert shop.night(number + 4) == {}
    assert shop.night(37).keys() == {"volume", "arrival"}


def test_columns_that_are_filled_in_later_are_quiet_from_the_second_night(shop):
    shop.run("ALTER TABLE qa.orders ADD shipped_at TIMESTAMP; ALTER TABLE qa.orders ADD carrier TEXT")
    found = []
    for number in range(30, 36):
        shop.run(f"""
            UPDATE qa.orders SET shipped_at = if(id < {number - 1}000, created_at, NULL),
                carrier = if(id < {number - 1}000, note, NULL), paid = id < {number - 1}000 AND id % 4 > 0""")
        found.append(sorted(shop.night(number)))
        shop.run("CREATE OR REPLACE TABLE new AS SELECT * EXCLUDE (shipped_at, carrier) FROM qa.orders LIMIT 0")
        shop.load(number, table="main.new")
        shop.run("INSERT INTO qa.orders BY NAME FROM new")
    assert found == [["labels", "values"], [], [], [], [], []]


@pytest.mark.parametrize(
    ("times", "quiet", "late"),
    [
        ("range(TIMESTAMP '2026-10-01', TIMESTAMP '2026-11-02 03:00', INTERVAL 1 HOUR)", "11-02T03", "11-02T15"),
        ("range(DATE '2026-10-01', DATE '2026-10-31', INTERVAL 1 DAY) WHERE isodow(range) < 6", "11-02T03", "11-03T03"),
        ("range(DATE '2026-01-01', DATE '2026-10-02', INTERVAL 1 MONTH)", "11-01T03", "11-02T03"),
    ],
    ids=["hourly", "on weekdays", "monthly"],
)
def test_a_table_is_late_by_its_own_habit(duck, times, quiet, late):
    duck.run(f"CREATE TABLE qa.t AS SELECT made FROM (SELECT range AS made FROM {times}), range(20)")
    assert broken(meta_qa.scan(duck.source, monitor=True, now=f"2026-{quiet}:00")) == {}
    assert "arrival" in broken(meta_qa.scan(duck.source, monitor=True, now=f"2026-{late}:00"))


def test_a_table_with_no_time_column_waits_for_history_and_is_then_judged_whole(shop):
    shop.run("ALTER TABLE qa.orders DROP created_at")
    first = shop.scan(30).results
    assert [each.status for each in first] == ["empty"] * 4
    assert "no time column to go by, so it waits for history" in first[0].message
    assert [each.status for each in shop.scan(31).results] == ["pass"] * 4
    shop.run("DELETE FROM qa.orders WHERE country = 'Narnia'; UPDATE qa.orders SET total = total / 100")
    found = shop.night(32)
    assert found["volume"].startswith("the table has 900 rows, and had 1,800 on Sun 2026-11-01")
    assert found["labels"] == "in the whole table: country lacks a label that usually has 50% of rows"
    assert "times smaller than usual" in found["values"]


def test_a_whole_table_is_compared_with_an_earlier_scan_of_the_same_day(shop):
    shop.run("ALTER TABLE qa.orders DROP created_at")
    shop.night(30)
    shop.run("UPDATE qa.orders SET total = NULL WHERE paid; UPDATE qa.orders SET id = 0 WHERE id = 1")
    assert shop.night(30, "04") == {
        "values": "in the whole table: total is NULL in 33.3% of rows, with 0% usual; "
        "id was unique, and 1 row now repeats a value"
    }


def test_a_new_label_in_a_whole_table_is_found_though_it_takes_the_place_of_a_rare_one(shop):
    shop.run("ALTER TABLE qa.orders DROP created_at; UPDATE qa.orders SET country = 'Utopia' WHERE id = 0")
    shop.night(30)
    shop.run("UPDATE qa.orders SET country = 'Avalon' WHERE paid")
    assert shop.night(31) == {"labels": "in the whole table: country has a label that is new in 33.3% of rows"}


def test_values_that_differ_on_one_day_of_each_month_are_usual(shop):
    shop.load(30)
    shop.load(31)
    shop.run("UPDATE qa.orders SET total = total * 20 WHERE day(created_at) = 1")
    assert shop.night(32) == {}


@pytest.mark.parametrize("name", ["dbt", "odcs", "jsonschema", "sql"])
def test_an_export_says_that_it_cannot_carry_a_monitor(duck, name):
    duck.table([("made", "timestamp", "")], [], "@assert=[monitor(volume)]")
    assert [gap for gap in meta_qa.export(name, duck.source).gaps if "monitor(volume)" in str(gap)]


def test_tables_that_move_together_are_one_finding(shop, monkeypatch):
    monkeypatch.setattr("meta_qa.monitors.run.BATCH", 2)  # even if they are read apart
    shop.run("CREATE TABLE qa.a AS FROM qa.orders; CREATE TABLE qa.b AS FROM qa.orders")
    found = wording.findings(each for each in shop.scan(31).results if each.status == "warn")
    assert [(each.place, each.first.expression) for each in found] == [
        ("3 tables", "monitor(volume)"),
        ("3 tables", "monitor(arrival)"),
    ]
    assert found[0].first.message.startswith("3 tables moved together, so look for one cause. In qa.a: 0 rows")


def test_a_label_is_named_only_in_samples_or_if_one_of_lists_it(shop):
    shop.run(f"UPDATE qa.orders SET country = 'Atlantis' WHERE {LAST_DAY} AND country = 'Mordor'")
    [result] = [each for each in shop.scan(30, samples=5).results if each.expression == "monitor(labels)"]
    assert [each["label"] for each in result.samples] == ["Mordor", "Atlantis"]
    stored = "\n".join(sqlite3.connect(shop.store).iterdump()) + result.message + result.sql
    assert [label for label in (*COUNTRIES, "Atlantis") if label in stored] == []
    shop.run("COMMENT ON COLUMN qa.orders.country IS '@warn=[one_of(Narnia, Mordor, Gondor)]'")
    message = shop.night(30)["labels"]
    assert "lacks the label 'Mordor'" in message
    assert "Atlantis" not in message


def test_a_description_chooses_severity_aspects_and_columns(shop):
    shop.run("COMMENT ON TABLE qa.orders IS '@assert=[monitor(volume, values, ignore=[total])]'")
    shop.run(f"UPDATE qa.orders SET total = NULL WHERE {LAST_DAY}; DELETE FROM qa.orders WHERE id > 29020")
    assert [(each.expression, each.status) for each in shop.scan(30).results] == [
        ("monitor(volume, ignore=[total])", "fail"),
        ("monitor(values, ignore=[total])", "pass"),
    ]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("monitor(created_at)", "A time column is given as on=created_at."),
        ("monitor(on=total)", "is not a date or a timestamp"),
        ("monitor(ignore=[totl])", 'Did you mean "total"?'),
        ("monitor(sensitivity=loud)", "expected low, normal or high"),
    ],
)
def test_a_wrong_argument_is_one_error(shop, call, words):
    shop.run(f"COMMENT ON TABLE qa.orders IS '@warn=[{call}]'")
    [result] = shop.scan(30).results
    assert result.status == "error"
    assert words in result.message


def test_a_scan_without_the_flag_loses_no_check_and_a_backfill_changes_no_memory(shop):
    shop.run("COMMENT ON COLUMN qa.orders.id IS '@assert=[not_null]'")
    shop.night(30)
    run = shop.scan(30, "09", monitor=False)
    assert ([each.status for each in run.results], run.news) == (["pass"], [])
    memory = sqlite3.connect(shop.store).execute("SELECT memory FROM meta_qa_monitors").fetchall()
    shop.night(20)
    assert sqlite3.connect(shop.store).execute("SELECT memory FROM meta_qa_monitors").fetchall() == memory


def test_later_nights_read_the_figures_of_new_days_only(shop):
    shop.night(30)
    steps = meta_qa.plan(shop.duck.source, monitor=True, store=shop.store, now=f"{day(31)}T03:00").steps
    [figures] = [step.sql for step in steps if "LN(" in step.sql]
    assert ">= CAST('2026-10-31 00:00:00'" in figures
