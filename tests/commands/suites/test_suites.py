"""`meta-qa suite`: thresholds, folders, settings and the sample files of both tools."""

import json
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from threading import Event

import pytest
import yaml

from meta_qa import suite, suite_files
from tests import ROOT
from tests.commands.suites.running import query, write
from tests.warehouses import meta_qa

ONE = query("A", "csv", "n\n1\n")


def run(*arguments):
    done = meta_qa("suite", *arguments, "--format", "json")
    return done.exit_code, json.loads(done.stdout)["results"]


def threshold(path="check.yaml", **keys):
    Path(path).write_text(yaml.safe_dump({"conn_id": "db", "sql": "SELECT 10"} | keys))
    return path


@pytest.mark.parametrize(
    ("keys", "status", "message"),
    [
        ({"min_threshold": 10, "max_threshold": 10}, "pass", "the value is 10, with exactly 10 expected"),
        (
            {"min_threshold": 10.5, "check_description": "Sales"},
            "fail",
            "the value is 10, with at least 10.5 expected (Sales)",
        ),
        ({"min_threshold": None, "max_threshold": 0}, "fail", "the value is 10, with at most 0 expected"),
        (
            {"min_threshold": 1, "max_threshold_sql": "SELECT 9.0"},
            "fail",
            "the value is 10, with between 1 and 9 expected",
        ),
        ({"sql": "SELECT 0.1::DOUBLE", "max_threshold": 0.1}, "pass", "the value is 0.1, with at most 0.1 expected"),
        ({"sql": "SELECT 'NaN'::DOUBLE", "min_threshold": 0}, "fail", "the value is nan, with at least 0 expected"),
        (
            {"sql": f"SELECT {2**53 + 1}", "max_threshold": 2**53},
            "fail",
            f"the value is {2**53 + 1}, with at most {2**53} expected",
        ),
        (
            {"sql": "SELECT {n} + {{ n }} + len('{{}}')", "check_args": {"n": 4}, "max_threshold": 10},
            "pass",
            "the value is 10,",
        ),
        ({"sql": "SELECT {n}", "max_threshold": 1}, "error", "query sql: ${n} has no value."),
        ({"sql": "SELECT 1, 2", "max_threshold": 9}, "error", "query sql gave 1 row of 2 columns"),
        ({"sql": "FROM range(2)", "max_threshold": 9}, "error", "query sql gave 2 rows of 1 column"),
        ({"sql": "FROM range(0)", "max_threshold": 9}, "error", "query sql gave 0 rows of 1 column"),
        ({"sql": "SELECT true", "max_threshold": 9}, "error", "what query sql gave is not a number"),
        ({"min_threshold_sql": "SELECT NULL"}, "error", "query min_threshold_sql gave NULL"),
        ({"min_threshold": "1,5"}, "error", 'the threshold "1,5" is not a number'),
        ({"min_threshold": 9, "max_threshold": 1}, "error", "the minimum, 9, is above the maximum, 1."),
    ],
)
def test_a_value_is_held_between_its_thresholds(duck, keys, status, message):
    (result,) = suite(threshold(**keys), sources={"db": duck.source}).results
    assert (result.status, result.message[: len(message)]) == (status, message)


def test_a_threshold_comes_from_another_source_and_sql_from_a_file(duck, pg):
    duck.run("CREATE TABLE qa.sales AS SELECT 12 AS n")
    pg.run("CREATE TABLE qa.plan AS SELECT 11 AS n")
    Path("sales.sql").write_text("SELECT n FROM qa.sales;\n")
    older_layout = {
        "test_name": "sales",
        "threshold": {"max_threshold_sql": "SELECT n FROM qa.plan", "threshold_conn_id": "plan"},
        "fields": {"conn_id": "db", "sql": "sales.sql"},
    }
    Path("check.yaml").write_text(yaml.safe_dump(older_layout))
    Path("meta-qa.toml").write_text(f'[sources]\nplan = "{pg.source}"\ndb = "overruled.duckdb"')
    status, (result,) = run("check.yaml", "--source", f"db={duck.source}")
    assert (status, result["check"], result["value"], result["sql"]) == (1, "sales", 12, "SELECT n FROM qa.sales")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("sql: SELECT 1\nconn_id: db", "has no threshold"),
        ("sql: SELECT 1\nconn_id: db\nmin_threshold: 0\nmax_treshold: 0", 'Did you mean "max_threshold"?'),
        ("sql: SELECT '{{ macros.x() }}'\nconn_id: db\nmin_threshold: 0", "Jinja is not supported"),
        ("tests:\n- name: t\n  assert: [1 > 2]", 'test 1: unknown key "assert". Did you mean "asserts"?'),
        ("tests:\n- asserts:\n  - !(1 > 2)", "quotes"),
        ("queries:\n- name: A", 'query 1: "engine" is missing.'),
        ("tests:", "has no queries and no tests"),
        ("", "is not a suite"),
    ],
)
def test_a_mistaken_file_is_refused_with_its_reason(text, reason):
    Path("bad.yaml").write_text(text)
    done = meta_qa("suite", "bad.yaml")
    assert (done.exit_code, done.stdout) == (2, "")
    assert done.stderr.startswith("meta-qa: bad.yaml") and reason in done.stderr


def test_a_folder_runs_whole_and_a_bad_file_costs_only_itself():
    write([ONE], "A.n == 1", path="checks/a.yaml")
    write([], "A.n == 1", path="checks/deep/a.YML")
    write([], "false", path="checks/.hidden/b.yaml")
    Path("checks/c.yaml").write_text("tests: [")
    status, found = run("checks", "checks/a.yaml")
    assert [(each["table"], each["check"], each["status"]) for each in found] == [
        ("a", "t0", "pass"),
        ("a", "t0", "pass"),
        ("c", None, "error"),
    ]
    assert (status, len({each["id"] for each in found})) == (3, 3)


def test_history_follows_a_test_from_one_parameter_to_the_next():
    write([ONE], {"asserts": ["A.n == ${N}"], "warnOnly": True})
    nights = [run("suite.yaml", "--parameter", f"N={n}", "--fail-on", "warn") for n in (2, 3, 1)]
    assert [(status, result["change"]) for status, (result,) in nights] == [(1, "new"), (1, "still"), (0, "fixed")]


def test_a_source_that_is_down_is_an_error_without_its_password(pg):
    url = pg.source.replace("//postgres", "//nobody:hunter2")
    threshold(min_threshold=1)
    down, unnamed = (meta_qa("suite", "check.yaml", "--source", each) for each in (f"db={url}", f"{url}?db=x"))
    assert (down.exit_code, unnamed.exit_code) == (3, 2)
    assert "cannot connect" in down.stdout and "hunter2" not in down.output + unnamed.output


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_ctrl_c_stops_a_request_at_once_and_still_reports(serve, stop):
    asked, release = Event(), Event()
    server = serve(lambda _: (asked.set(), str(release.wait()))[1])
    write([query("R", "rest", url=server.url)], "R.n == 1")
    command = [sys.executable, "-m", "meta_qa", "suite", "suite.yaml"]
    heed = partial(signal.signal, stop, signal.SIG_DFL)  # the tests may run under nohup
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=heed) as process:
        asked.wait(30)
        process.send_signal(stop)
        report, _ = process.communicate(timeout=30)
    release.set()
    assert process.returncode == 130 and b"interrupted before this test had run" in report


def test_the_validatar_samples_give_their_verdicts(samples, duck):
    rows = "SELECT true AS is_page_view, true AS is_logged_in, true AS x, true AS y, 20270101 AS dt"
    duck.run(f"CREATE TABLE hourly_data AS {rows}; CREATE TABLE sample_data AS {rows}")
    status, found = run(samples / "validatar", "--source", f"hive={duck.source}", "--parameter", "DATE=20270101")
    assert status == 1
    assert [(each["status"], each["rows"], each["failed"]) for each in found[:2]] == [("pass", 11, 0), ("fail", 9, 5)]
    reasons = ["has no asserts", '"PL" is not a column', 'XY has no column "x"', "has no asserts"]
    for result, reason in zip(found[2:], reasons, strict=True):
        assert result["status"] in ("error", "warn") and reason in result["message"]


def test_the_rb_quality_samples_fail_and_pass_as_they_say(samples, bed):
    bed.run("""
        CREATE TABLE price AS SELECT unnest(ARRAY[2, 34, 10, 50]) AS cost;
        CREATE TABLE rev AS SELECT unnest(ARRAY[5, 15, 7, 10]) AS amount;
        CREATE TABLE ret AS SELECT unnest(ARRAY[50, 65]) AS value, DATE '2026-12-20' AS date""")
    sources = ["--source", f"test_id={bed.source}", "--source", f"test_conn={bed.source}"]
    _, found = run(samples / "rb-quality", *sources, "--parameter", "start_date=2027-01-01")
    assert [(each["check"], each["status"], each["message"].partition(" (")[0]) for each in found] == [
        ("dq_check1", "fail", "the value is 37, with between 40 and 78 expected"),
        ("dq_check2", "pass", "the value is 24, with between 2 and 150 expected"),
    ]


def test_a_comparison_file_runs_beside_the_others(duck):
    duck.run("CREATE TABLE qa.a AS FROM range(3); CREATE TABLE qa.b AS FROM range(2)")
    count = {"type": "Column", "schema_name": "qa", "table_name": "a", "target_table_name": "b"}
    for name, target in (("counts", "db"), ("lost", "gone")):
        Path(f"{name}.yaml").write_text(yaml.safe_dump({"source": "db", "target": target, "validations": [count]}))
    write([ONE], "A.n == 1")
    status, found = run(".", "--source", f"db={duck.source}")
    assert status == 1
    assert [(each["table"], each["status"]) for each in found] == [
        ("lost", "error"),
        ("qa.a", "fail"),
        ("suite", "pass"),
    ]


def test_each_recipient_is_mailed_just_their_own_broken_tests(duck, mailbox):
    threshold("low.yaml", max_threshold=9, email=["ana@example.com", "bo@example.com"])
    threshold("high.yaml", min_threshold=11, notification_emails="bo@example.com")
    threshold("fine.yaml", min_threshold=1, email="cy@example.com")
    threshold("muted.yaml", min_threshold=11, email="cy@example.com", email_on_failure=False)
    flags = [".", "--source", f"db={duck.source}"]
    assert "No e-mail went to bo@example.com, ana@example.com" in meta_qa("suite", *flags).stdout
    assert meta_qa("suite", *flags, "--mail-server", mailbox.url).exit_code == 1
    told = {address: mail.get_body().get_content() for (address,), mail in mailbox.mails}
    assert {address: ("at most 9" in body, "at least 11" in body) for address, body in told.items()} == {
        "ana@example.com": (True, False),
        "bo@example.com": (True, True),
    }
    undelivered = meta_qa("suite", *flags, "--mail-server", "smtp.example.com")
    assert undelivered.exit_code == 2 and "3 failed" in undelivered.stdout


def test_the_manuals_examples_pass(bed):
    bed.run("""
        CREATE SCHEMA shop; CREATE TABLE shop.plan AS SELECT 2 AS orders;
        CREATE TABLE shop.orders AS SELECT *, DATE '2027-01-31' AS day
        FROM (VALUES ('de', 1200), ('fr', 801)) AS sold (country, total)""")
    page = (ROOT / "docs/reference/suites.md").read_text(encoding="utf-8")
    for number, example in enumerate(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)):
        Path(f"{number}.yaml").write_text(example)
    found = suite(".", sources={"warehouse": bed.source}, parameters={"DAY": "2027-01-31"})
    assert [result.status for result in found.results] == ["pass", "pass"]


def test_the_library_lists_the_suite_files_of_one_path_or_several():
    for name in ("all/b.yml", "all/deep/a.yaml", "all/.hidden.yaml", "all/notes.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    expected = [Path("all/b.yml"), Path("all/deep/a.yaml")]
    assert suite_files("all") == suite_files([Path("all"), "all/b.yml"]) == expected
