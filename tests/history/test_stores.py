"""History on each engine, and what becomes of it when things go wrong."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from meta_qa.commands import history
from meta_qa.history import schema
from meta_qa.history.recorder import KEPT_DAYS, KEPT_RUNS, HistoryOptions, record_run
from meta_qa.integrations.sqlite.store import SQLiteStore
from meta_qa.integrations.stores import address_of, open_database
from meta_qa.results import Result, Run, Undelivered, check_id
from tests import ROOT
from tests.history.nights import Night, at, describe, two_tables
from tests.warehouses import meta_qa
from tools.beds.environments import free_port

START = datetime(2026, 3, 1, tzinfo=UTC)


def append(where, checks=1, now=START):
    results = [Result(f"{number:016}", "s.t", "c", "not_null", "not_null", "fail", 9, 1) for number in range(checks)]
    return record_run(lambda: Run(results, "duckdb:///x", now), HistoryOptions(store=where), "suite", "", pinned=True)


def query(path, text):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(text).fetchall()


@pytest.fixture(params=["sqlite", "postgres", pytest.param("bigquery", marks=pytest.mark.full)])
def url(request):
    if request.param != "bigquery":
        return "sqlite:///history.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    front = request.getfixturevalue("bigquery")
    front.judge = False
    front.client().create_dataset("history")
    return f"bigquery://{front.project}/history"


def test_every_engine_keeps_the_same_history(duck, url, webhook):
    two_tables(duck)
    awkward = "95% l'eau \\ ? %s é😀;@assert=[aggregate('avg(id) / 4', min=1, where=\"'?' <> '%s' OR id > 0\")]"
    describe(duck, "b.id", awkward)
    flags = ["--store", url, "--notify", webhook.url, "--samples", 1]
    assert Night(duck.source, 1, *flags).marks == ["a.id not_null fail new 1", "b.id aggregate fail new 1"]
    describe(duck, "b.id", "")
    night = Night(duck.source, 2, *flags, "--docs", "site", "--html")
    assert (night.marks, night.stderr) == (["a.id not_null fail still 1", "b has_checks error new 2"], "")
    assert night.message("has_checks").endswith(awkward)
    assert meta_qa("history", "accept", "b", "--store", url).exit_code == 0
    assert [(r["now"], r["status"], r["value"]) for r in history.past("b.id", url)] == [(at(1), "fail", 0.25)]
    assert meta_qa("history", "prune", "--keep", 1, "--store", url).stderr == "Deleted 1 run.\n"
    assert Night(duck.source, 3, *flags).marks == ["a.id not_null fail still 1"]
    assert [(run["now"], run["failed"], run["errors"]) for run in history.runs(url)] == [(at(3), 1, 0), (at(2), 1, 1)]
    assert len(webhook.take()) == 2


@pytest.mark.parametrize("url", ["sqlite", "postgres"], indirect=True)
def test_runs_at_once_are_all_kept_and_only_one_finds_the_failure_new(url):
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda _: append(url, 200), range(6)))
    assert sorted(run.results[0].change for run in runs) == ["new"] + ["still"] * 5
    assert [run["failed"] for run in history.runs(url)] == [200] * 6


def test_a_run_that_is_killed_as_it_writes_leaves_the_earlier_ones_whole():
    append("h.db", 5)
    script = """
import os
from meta_qa.results import Result, Run
from meta_qa.history.recorder import HistoryOptions, Store, record_run
add_run = Store.add_run
Store.add_run = lambda *arguments: (add_run(*arguments), os.kill(os.getpid(), 9))
results = [Result(str(n), "s.t", None, "x", "x", "fail", message="x" * 200) for n in range(20_000)]
record_run(lambda: Run(results, "duckdb:///x"), HistoryOptions(store="h.db"), "suite", "")
"""
    size = os.path.getsize("h.db")
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert os.path.getsize("h.db") > size, "the kill must come after the file was written to"
    assert append("h.db", 5).results[0].change == "still"
    assert query("h.db", "SELECT COUNT(*), COUNT(DISTINCT run) FROM meta_qa_results") == [(10, 2)]


def test_a_full_disk_loses_neither_the_report_nor_an_earlier_run(monkeypatch):
    append("h.db")

    def with_no_room(address):
        database = SQLiteStore(address)
        database.change("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr("meta_qa.integrations.sqlite.store.SQLiteStore", with_no_room)
    with pytest.raises(Undelivered, match="disk is full") as raised:
        append("h.db", 2000)
    assert len(raised.value.run.results) == 2000
    assert query("h.db", "SELECT (SELECT COUNT(*) FROM meta_qa_runs), COUNT(*) FROM meta_qa_results") == [(1, 1)]


def test_a_store_that_is_down_costs_no_report_docs_or_alert_and_shows_no_password(duck, webhook):
    url = f"postgresql://qa:hunter2@127.0.0.1:{free_port()}/history"
    night = Night(two_tables(duck), 1, "--store", url, "--docs", "docs", "--notify", webhook.url)
    assert (night.exit_code, night.marks) == (2, ["a.id not_null fail"])
    assert night.stderr.startswith("meta-qa: history could not be kept in postgresql://qa@127.0.0.1")
    [message] = webhook.messages()
    assert message.startswith("PROBLEM history could not be kept") and "FAIL qa.a.id not_null\n" in message
    assert Path("docs/tables/qa.a.md").exists()
    assert "hunter2" not in night.stdout + night.stderr + message


def test_a_default_store_that_cannot_be_read_is_a_failure(duck):
    duck.table([["id", "int", "@assert=not_null"]], [[1]])
    Night(duck.source, 1)
    Path(address_of(True).database).write_text("Not a database\n" * 100)
    night = Night(duck.source, 2)
    assert (night.exit_code, len(night.results), "history could not be kept" in night.stderr) == (2, 1, True)


def test_a_default_store_that_cannot_be_made_costs_one_line(duck):
    Path(os.environ["XDG_STATE_HOME"]).write_text("a file, where a folder is needed")
    night = Night(two_tables(duck), 1)
    assert (night.exit_code, night.marks, night.stderr.count("\n")) == (1, ["a.id not_null fail"], 1)


@pytest.mark.parametrize("content", ["later", "foreign"])
def test_a_file_that_is_not_ours_to_write_is_left_as_it_is(content):
    if content == "later":
        append("h.db")
        query("h.db", "UPDATE meta_qa_format SET version = 99")
    else:
        Path("h.db").write_text("Some notes\n" * 100)
    before = Path("h.db").read_bytes()
    with pytest.raises(Undelivered, match="in format 99" if content == "later" else "not a database"):
        append("h.db")
    assert Path("h.db").read_bytes() == before


def restore_format_1(url, source):
    """Put the store that format 1 wrote into any engine."""
    dump = (ROOT / "tests/stores/format-1.sql").read_text()
    with closing(sqlite3.connect(":memory:")) as old, closing(open_database(address_of(url))) as database:
        old.executescript(dump.replace("SERIES", check_id("scan", source, "")).replace("SOURCE", source))
        with database.transaction():
            for table in schema.TABLES:
                if names := [row[1] for row in old.execute(f"PRAGMA table_info({table.name})")]:
                    columns = {name: table.columns[name] for name in names}
                    database.create(table.name, columns, table.key)
                    if rows := old.execute(f"SELECT * FROM {table.name}").fetchall():
                        database.insert(table.name, columns, rows)


def test_a_store_of_format_1_is_listed_as_it_is_and_upgraded_by_a_scan(duck, url):
    two_tables(duck)
    restore_format_1(url, f"duckdb:///{duck.source}")
    assert [run["now"] for run in history.runs(url)] == [at(1)]
    describe(duck, "b.id", "")
    duck.run("UPDATE qa.a SET id = NULL")
    for day, change in ((2, "new"), (3, "still")):
        night = Night(duck.source, day, "--store", url)
        assert (night.marks, night.stderr) == (
            ["a.id not_null fail still 1", f"a.id not_duplicates fail {change} 2", f"b has_checks error {change} 2"],
            "",
        )
    assert [each["now"] for each in history.past("a.id", url)] == [at(3), at(2), at(1)] * 2
    with closing(open_database(address_of(url))) as database:
        assert [version for (version,) in database.rows("SELECT version FROM meta_qa_format")] == [schema.VERSION]


def test_a_loss_that_format_1_recorded_can_be_accepted(duck):
    two_tables(duck)
    restore_format_1("h.db", f"duckdb:///{duck.source}")
    query("h.db", "UPDATE meta_qa_tables SET lost = 1 WHERE table_name = 'qa.b'")
    duck.run("DROP TABLE qa.b")
    assert history.accept(["b"], "h.db") == ["Accepted that qa.b has lost its checks."]
    assert Night(duck.source, 2, "--store", "h.db").marks == ["a.id not_null fail still 1"]


def test_runs_that_format_1_stored_under_a_link_go_on_by_either_name(duck):
    os.symlink(two_tables(duck), "link.duckdb")
    restore_format_1("h.db", f"duckdb:///{os.path.abspath('link.duckdb')}")
    marks = [Night(name, 2, "--store", "h.db").marks for name in ("link.duckdb", duck.source)]
    assert marks == [["a.id not_null fail still 1"]] * 2


def test_the_default_store_keeps_the_last_runs_and_one_a_day_and_a_named_one_keeps_all():
    times = [START + timedelta(hours=12 * number) for number in range(2 * KEPT_DAYS + 10)]
    for now in times:
        last = append(True, now=now)
    kept_times = [datetime.fromisoformat(run["now"]) for run in reversed(history.runs(limit=999))]
    assert kept_times == sorted({*times[-KEPT_RUNS:], *times[1::2][-KEPT_DAYS:]})
    assert last.results[0].since == "2026-03-01T00:00:00Z"
    for now in times[:1] * (KEPT_RUNS + 5):
        append("h.db", now=now)
    assert len(history.runs("h.db", limit=999)) == KEPT_RUNS + 5


def test_pruning_by_age_spares_younger_runs():
    for days in (100, 50, 5, 1):
        append("h.db", now=datetime.now(UTC) - timedelta(days))
    assert [history.prune("h.db", days=days) for days in (30, 30, 0)] == [2, 0, 1]


def test_the_store_holds_no_sample_and_no_secret(duck, webhook):
    duck.table([["name", "text", "@assert=one_of(a)"]], [["Lovelace"]])
    night = Night(duck.source, 1, "--store", "h.db", "--samples", 5, "--notify", f"{webhook.url}/hunter2")
    assert "Lovelace" in night.stdout
    assert not re.search(b"Lovelace|hunter2", Path("h.db").read_bytes())


def test_a_scan_with_the_default_store_imports_neither_sqlalchemy_nor_apprise(duck):
    command = [sys.executable, "-X", "importtime", "-m", "meta_qa", "scan", two_tables(duck)]
    imported = set(re.findall(r"\| +(\w+)$", subprocess.run(command, capture_output=True, text=True).stderr, re.M))
    assert imported & {"sqlite3", "sqlalchemy", "apprise"} == {"sqlite3"}


def test_the_docs_name_every_column_and_their_query_runs(duck):
    page = (ROOT / "docs/reference/store.md").read_text()
    for table in schema.TABLES:
        section = page.partition(f"### `{table.name}`")[2].partition("\n#")[0]
        assert [column for column in table.columns if f"`{column}`" not in section] == []
    Night(two_tables(duck), 1, "--store", "h.db")
    assert query("h.db", re.search(r"```sql\n(.*?)```", page, re.S)[1]) == [(at(1), "qa.a", "id", "not_null", 1)]
    assert json.loads(query("h.db", "SELECT labels FROM meta_qa_runs")[0][0]) == {}
