"""What is new, still broken or fixed, and what has vanished."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import meta_qa as library
from meta_qa.history.recorder import HistoryOptions, record_run
from meta_qa.history.timeline import StoredRun, pinned_position
from meta_qa.results import Interrupted, Result, Run
from tests.history.nights import Night, at, describe, two_tables
from tests.warehouses import meta_qa

FAILING = "a.id not_null fail still 1"


@pytest.fixture
def shop(duck):
    """Two tables after their first night."""
    assert Night(two_tables(duck), 1).marks == ["a.id not_null fail new 1"]
    return duck


def test_neither_an_error_nor_an_empty_filter_fixes_a_failure_or_resets_its_date(duck):
    duck.run("CREATE TABLE qa.t (v TEXT, w INT); INSERT INTO qa.t VALUES ('-1', 1), ('5', 0)")
    describe(duck, "t.v", '@assert=[satisfies("CAST(v AS INT) > 0", where="w = 1")]')
    steps = [
        ("w = w", "fail new 1"),
        ("v = 'x'", "error new 1"),
        ("v = '-1'", "fail still 1"),
        ("w = 0", "empty"),
        ("w = 1", "fail still 1"),
        ("v = '1'", "pass fixed 1"),
        ("v = '-1'", "fail new 7"),
    ]
    for day, (change, expected) in enumerate(steps, 1):
        duck.run(f"UPDATE qa.t SET {change}")
        assert Night(duck.source, day).marks == [f"t.v satisfies {expected}"]


def test_a_warning_that_becomes_a_failure_is_new_and_muting_it_is_not(duck):
    duck.table([["id", "int", "@warn=not_null"]], [[None]])
    assert Night(duck.source, 1).marks == ["t.id not_null warn new 1"]
    describe(duck, "t.id", "@assert=not_null")
    assert Night(duck.source, 2).marks == ["t.id not_null fail new 1"]
    describe(duck, "t.id", "@assert=not_null(mute_until='2026-04-01')")
    night = Night(duck.source, 3)
    assert (night.marks, night.news) == (["t.id not_null warn still 1"], [])


@pytest.mark.parametrize("typo", ["@assert=[not_nul, not_duplicates]", "@assert=[not_null, not_duplicates"])
def test_a_check_that_turns_into_a_mistake_is_not_lost_and_comes_back_as_it_was(shop, typo):
    for day in (2, 4):
        describe(shop, "a.id", typo)
        night = Night(shop.source, day)
        assert ([mark.endswith(f"error new {day}") for mark in night.marks], night.news) == ([True], [])
        describe(shop, "a.id", "@assert=[not_null, not_duplicates]")
        night = Night(shop.source, day + 1)
        assert night.marks == [FAILING]
        assert [news.startswith("The error in qa.a.id") for news in night.news] == [True]


def test_a_lost_check_is_news_once_and_an_edited_threshold_is_none(shop):
    describe(shop, "a.id", "@assert=[not_null(tolerance=0.1)]")
    night = Night(shop.source, 2)
    assert (night.marks, night.news) == ([FAILING], ["qa.a.id has lost its check not_duplicates."])
    assert Night(shop.source, 3).news == []


def test_a_failing_check_that_was_removed_is_new_when_it_returns(shop):
    describe(shop, "a.id", "@assert=[not_duplicates]")
    assert Night(shop.source, 2).marks == []
    describe(shop, "a.id", "@assert=[not_null, not_duplicates]")
    assert Night(shop.source, 3).marks == ["a.id not_null fail new 3"]


def test_wiping_every_description_gives_errors_until_they_are_mended_or_accepted(shop):
    shop.run("CREATE OR REPLACE TABLE qa.a AS FROM qa.a; CREATE OR REPLACE TABLE qa.b AS FROM qa.b")
    assert Night(shop.source, 2).marks == ["a has_checks error new 2", "b has_checks error new 2"]
    night = Night(shop.source, 3, "--table", "b")
    assert (night.exit_code, night.marks, night.results[0]["owner"]) == (3, ["b has_checks error still 2"], "finance")
    assert night.message("has_checks").endswith("\n    id: Key;@assert=[not_null];@owner=finance")
    assert night.accept("has_checks").stderr == "Accepted that qa.b has lost its checks.\n"
    describe(shop, "a.id", "@assert=[not_null, not_duplicates]")
    night = Night(shop.source, 4)
    assert (night.marks, night.news) == ([FAILING], ["qa.a is fixed: it has checks again."])


def test_checks_that_are_not_put_back_after_a_wipe_are_news(shop):
    describe(shop, "a.id", "")
    Night(shop.source, 2)
    Night(shop.source, 2, "--window", "1")
    describe(shop, "a.id", "@assert=not_null")
    news = ["qa.a.id has lost its check not_duplicates.", "qa.a is fixed: it has checks again."]
    assert Night(shop.source, 3).news == news


def test_a_named_table_that_is_gone_is_an_error_and_a_misspelt_one_is_refused(shop):
    shop.run("DROP TABLE qa.a; DROP TABLE qa.b")
    night = Night(shop.source, 2, "--table", "b")
    assert (night.exit_code, night.marks) == (3, ["b has_checks error new 2"])
    assert "is gone" in night.message("has_checks")
    assert Night(shop.source, 2, "--table", "bb").exit_code == 2
    assert Night(shop.source, 3).marks == ["a has_checks error new 3", "b has_checks error still 2"]


def test_accepting_a_table_whose_name_reads_as_a_glob_accepts_no_other(shop):
    shop.run('ALTER TABLE qa.a RENAME TO "*"')
    Night(shop.source, 2)
    shop.run('DROP TABLE qa."*"; DROP TABLE qa.b')
    Night(shop.source, 3)
    assert meta_qa("history", "accept", "qa.*").stderr == "Accepted that qa.* has lost its checks.\n"
    assert meta_qa("history", "accept", "qa.*", "b").stderr.count("Accepted") == 2


def test_ignoring_a_table_is_news_and_no_error(shop):
    describe(shop, "b", "@ignore=1")
    night = Night(shop.source, 2)
    assert (night.marks, night.news) == ([FAILING], ["qa.b is now under @ignore, so its checks no longer run."])
    assert Night(shop.source, 3).news == []


@pytest.mark.parametrize("table", ["", '@where="id > 5"', "@window=1"])
def test_an_emptied_table_fails_whatever_narrows_its_checks(bed, table):
    bed.table([["id", "int", "@assert=not_null"], ["day", "date", ""]], [[1, "2020-01-01"]], table)
    sound = 3 if table else 0  # under a filter, the one check judges nothing
    assert [Night(bed.source, day).exit_code for day in (1, 2)] == [sound, sound]
    bed.run("DELETE FROM qa.t")
    assert Night(bed.source, 3).marks == ["t has_rows fail new 3", "t.id not_null empty"]
    night = Night(bed.source, 4)
    assert (night.exit_code, night.marks[0]) == (1, "t has_rows fail still 3")
    bed.run("INSERT INTO qa.t VALUES (1, '2020-01-01')")
    night = Night(bed.source, 5)
    assert (night.exit_code, night.news) == (sound, ["qa.t is fixed: it has rows again."])


@pytest.mark.parametrize(("flags", "next_time"), [([], 1), (["--for-good"], 3)])
def test_an_emptied_table_can_be_accepted_once_or_for_good(duck, flags, next_time):
    duck.table([["id", "int", "@assert=not_null"]], [[1]])
    store = ["--store", "my history.db"]
    Night(duck.source, 1, *store)
    duck.run("DELETE FROM qa.t")
    assert Night(duck.source, 2, *store).accept("has_rows", *flags).exit_code == 0
    night = Night(duck.source, 3, *store)
    assert (night.marks, night.news) == (["t.id not_null empty"], [])
    duck.run("INSERT INTO qa.t VALUES (1)")
    Night(duck.source, 4, *store)
    duck.run("DELETE FROM qa.t")
    assert Night(duck.source, 5, *store).exit_code == next_time


@pytest.mark.parametrize("format", ["table", "markdown", "junit", "csv"])
def test_every_report_names_the_command_that_accepts(shop, format):
    shop.run("DELETE FROM qa.a; DROP TABLE qa.b")
    report = meta_qa("scan", shop.source, "--format", format).stdout
    assert ["meta-qa history accept qa.a" in report, "meta-qa history accept qa.b" in report] == [True, True]


def test_history_adds_no_query_where_the_checks_saw_rows(shop):
    assert Night(shop.source, 2).run["queries"] == Night(shop.source, 2, "--no-store").run["queries"]


def test_the_plan_shows_the_query_that_asks_for_a_row(duck):
    duck.table([["id", "int", '@assert=not_null(where="id > 5")']], [[1]])
    steps = library.plan(duck.source).steps
    assert [(step.certain, step.sql.endswith("LIMIT 1")) for step in steps] == [(True, False), (False, True)]
    assert Night(duck.source, 1).run["queries"] == 2


@pytest.mark.full
def test_an_emptied_table_is_noticed_on_bigquery_with_no_more_bytes_billed(bigquery):
    fields = [{"name": "id", "type": "INTEGER", "description": '@assert=not_null(where="id > 5")'}]
    source = f"bigquery://{bigquery.project}/qa"
    bigquery.add_table("qa.t", fields, [(1,)])
    assert Night(source, 1).run["bytes_billed"] == Night(source, 1, "--no-store").run["bytes_billed"]
    bigquery.client().delete_table("qa.t")
    bigquery.add_table("qa.t", fields, [])
    assert Night(source, 2).marks == ["t has_rows fail new 2", "t.id not_null empty"]


def test_a_narrower_or_overlaid_scan_changes_nothing_for_the_next(shop):
    shop.run("CREATE TABLE qa.c AS SELECT 1 AS id")
    Path("more.yaml").write_text("tables:\n  qa.c:\n    columns: {id: '@assert=not_null'}\n")
    Path("less.yaml").write_text(
        "tables:\n  qa.b: {description: '@ignore=1'}\n  qa.a:\n    columns: {id: '@ignore=1'}\n"
    )
    for flags, marks in [
        (["--table", "b"], []),
        (["--exclude", "b"], [FAILING]),
        (["--annotations", "more.yaml"], [FAILING]),
        (["--annotations", "less.yaml"], []),
    ]:
        odd, usual = Night(shop.source, 2, *flags), Night(shop.source, 2)
        assert (odd.marks, odd.news, usual.marks, usual.news) == (marks, [], [FAILING], [])


def test_a_window_loses_no_check_and_fixes_none(pg):
    pg.run("CREATE TABLE qa.t (id INT, day DATE) PARTITION BY RANGE (day); CREATE TABLE qa.p PARTITION OF qa.t DEFAULT")
    pg.run("INSERT INTO qa.t VALUES (NULL, '2020-01-01'), (1, '2026-03-02')")
    describe(pg, "t.id", "@assert=not_null")
    nights = [Night(pg.source, 1), Night(pg.source, 2, "--window", "3"), Night(pg.source, 3)]
    assert [night.marks for night in nights] == [["t.id not_null fail new 1"], [], ["t.id not_null fail still 1"]]
    assert [night.news for night in nights] == [[], [], []]


def test_a_scan_with_a_file_does_not_use_up_a_wipe_of_the_catalog(shop):
    Path("more.yaml").write_text("tables:\n  qa.b: {description: '@assert=row_count(min=1)'}\n")
    describe(shop, "b.id", "")
    nights = [Night(shop.source, day, "--annotations", "more.yaml") for day in (2, 3)]
    assert [night.marks[1:] for night in nights] == [[f"b.id has_checks error {c} 2"] for c in ("new", "still")]
    assert Night(shop.source, 4).marks == [FAILING, "b has_checks error new 4"]


def test_checks_that_vanish_from_a_file_are_missed_by_scans_with_that_file(duck):
    duck.table([["id", "int", ""]], [[1]])
    Path("all.yaml").write_text("tables:\n  qa.t:\n    columns: {id: '@assert=not_null'}\n")
    Night(duck.source, 1, "--annotations", "all.yaml")
    Path("all.yaml").write_text("tables: {}\n")
    assert Night(duck.source, 2, "--annotations", "all.yaml").message("has_checks").endswith("id: @assert=[not_null]")


def test_a_look_at_another_time_changes_nothing_for_the_usual_runs(duck):
    duck.table([["day", "date", "@assert=fresh(days=2)"]], [["2026-03-01"]])
    assert Night(duck.source, 10).marks == ["t.day fresh fail new 10"]
    assert Night(duck.source, 2).marks == []
    assert Night(duck.source, None, "--now", "2099-01-09").marks == ["t.day fresh fail still 10"]
    assert Night(duck.source, 11).marks == ["t.day fresh fail still 10"]


@pytest.mark.parametrize("month", ["2020-05", "2099-05"])
def test_pinned_runs_follow_on_from_one_another_after_a_run_by_the_clock(duck, webhook, month):
    duck.table([["id", "int", "@assert=not_null"]], [[1]] * 10, "@assert=steady")

    def night(day, change="SELECT 1"):
        duck.run(change)
        marks = Night(duck.source, None, "--now", f"{month}-{day:02}", "--notify", webhook.url).marks
        return marks, len(webhook.take())

    learning = "t steady empty"
    assert Night(duck.source, None).marks == [learning]
    assert night(1, "INSERT INTO qa.t VALUES (NULL)") == ([learning, "t.id not_null fail new 1"], 1)
    assert night(2) == ([learning, "t.id not_null fail still 1"], 0)
    assert night(3, "UPDATE qa.t SET id = 1")[0][1:] == ["t.id not_null pass fixed 1"]
    assert night(9, "INSERT INTO qa.t FROM qa.t") == (["t steady fail new 9"], 1)
    assert night(10, "COMMENT ON COLUMN qa.t.id IS '@assert=[]'") == (["t steady fail still 9"], 1)
    assert night(11) == (["t steady fail still 9"], 0)
    assert Night(duck.source, None).marks == [learning]


def test_a_look_ahead_starts_from_what_is_broken_today_and_a_replay_starts_afresh(shop):
    assert Night(shop.source, None, "--now", "2099-01-05").marks == [FAILING]
    assert Night(shop.source, 9).marks == [FAILING]
    assert [Night(shop.source, day).marks for day in (4, 5)] == [
        [f"a.id not_null fail {c} 4"] for c in ("new", "still")
    ]


@pytest.mark.parametrize(
    ("now", "last", "clock", "expected"),
    [
        (1, 0, "live", "aside"),
        (-1, -2, "live", "pinned"),
        (2, 1, "pinned", "pinned"),
        (0, -100, "pinned", "pinned"),
        (0, 900, "pinned", "pinned"),
        (901, 900, "pinned", "pinned"),
    ],
)
def test_which_pinned_runs_follow_on_from_the_last(now, last, clock, expected):
    wall = datetime(2026, 3, 1, tzinfo=UTC)
    assert pinned_position(wall + timedelta(now), [StoredRun(wall + timedelta(last), 1, clock)], wall).clock == expected


def test_an_interrupted_scan_stores_nothing(shop):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(Interrupted):
        library.scan(shop.source, store=True, now=at(2), progress=interrupt)
    assert len(json.loads(meta_qa("history", "--format", "json").stdout)) == 1
    assert Night(shop.source, 3).marks == [FAILING]


def test_sources_are_kept_apart(shop, pg):
    pg.table([["id", "int", "@assert=not_null"]], [[None]], name="a")
    assert Night(pg.source, 2).marks == ["a.id not_null fail new 2"]
    assert Night(shop.source, 2).marks == [FAILING]
    for source, runs in ((pg.source, 1), (os.path.basename(shop.source), 2)):
        assert len(json.loads(meta_qa("history", "--format", "json", "--source", source).stdout)) == runs


def test_the_library_and_no_store_leave_no_file(duck):
    library.scan(two_tables(duck))
    assert Night(duck.source, 1, "--no-store").marks == ["a.id not_null fail"]
    assert meta_qa("history").exit_code == 2
    assert not os.path.exists(os.environ["XDG_STATE_HOME"])


def test_any_command_is_compared_with_its_own_earlier_runs():
    def change(status, subject):
        run = Run([Result("1", "s.t", None, "sums", "sums", status)], "duckdb:///x")
        return record_run(lambda: run, HistoryOptions(store="h.db"), "compare", subject).results[0].change

    steps = [("fail", "x"), ("fail", "y"), ("fail", "x"), ("pass", "x"), ("pass", "x")]
    assert [change(*step) for step in steps] == ["new", "new", "still", "fixed", None]


def test_history_lists_runs_and_the_past_of_a_check(shop):
    shop.run("UPDATE qa.a SET id = 2 WHERE id IS NULL")
    check = Night(shop.source, 2, "--table", "a").results[0]["id"]
    source = f"duckdb:///{shop.source}"
    assert [line.split() for line in meta_qa("history").stdout.splitlines()[1:]] == [
        [at(2), "scan", "2", "0", "0", "0", "0", "pinned", source, "--table", "a"],
        [at(1), "scan", "2", "0", "1", "0", "0", "pinned", source],
    ]
    assert meta_qa("history", "--check", check).stdout == (
        f"qa.a.id  not_null  [{check}, {source}]\n"
        "now                   status  rows  failed  message\n"
        f"{at(2)}  pass    2     0\n"
        f"{at(1)}  fail    2     1       1 of 2 rows is NULL\n"
    )
    assert len(json.loads(meta_qa("history", "--check", "a.id", "--limit", 1, "--format", "json").stdout)) == 2


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--check", "a.idd"], 'Did you mean "a.id"?'),
        (["prune"], "say which runs to keep"),
        (["accept", "a"], "the last scan found nothing to accept"),
        (["--store", "none.db", "prune", "--keep", "1"], "there is no history in"),
        (["--store", "mysql://qa:hunter2@127.0.0.1/x"], "--store cannot be read"),
        (["--store", "postgresql:/qa:hunter2@127.0.0.1/x"], "--store cannot be read"),
    ],
)
def test_a_mistaken_history_command_says_why(shop, arguments, said):
    done = meta_qa("history", *arguments)
    assert (done.exit_code, said in done.stderr, "hunter2" in done.stderr) == (2, True, False)
