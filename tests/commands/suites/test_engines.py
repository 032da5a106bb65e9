"""Where a suite's rows come from: SQL, delimited text and HTTP."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from threading import Barrier, Event

import psycopg
import pytest

from meta_qa.commands.suites import javascript, rest, suite
from meta_qa.commands.suites.parameters import in_sql
from meta_qa.errors import Mistake
from meta_qa.sql.queries import read_only_query
from tests.commands.suites.running import query, results, verdicts, write


def test_values_keep_their_types_from_any_source(bed):
    values = """SELECT 9007199254740993 AS n, CAST(18.00 AS DECIMAL(9, 2)) AS d, CAST(0.5 AS DOUBLE PRECISION) AS f,
        DATE '2027-01-02' AS day, TIMESTAMP '2027-01-02' AS naive, TIMESTAMPTZ '2027-01-02 09:00:00+09' AS zoned,
        true AS yes, 'l''eau \\ %s' AS s, CAST(NULL AS INTEGER) AS nothing, ARRAY[1] AS list, avg(2) AS mean;"""
    asserts = [
        "Q.n == 9007199254740993 && Q.n != 9007199254740992 && Q.d == 18 && Q.f * Q.d == 9 && Q.yes && Q.mean == 2",
        'Q.day == Q.naive && Q.naive == Q.zoned && Q.day == "2027-01-02" && Q.s == "l\'eau \\\\ %s"',
    ]
    found = verdicts([query("Q", "Hive", values)], asserts, "Q.nothing < 1", sources={"hive": bed.source})
    assert found == ["pass", "fail"]


def test_a_failed_query_costs_only_the_tests_that_use_it(bed):
    queries = [
        query("Good", "pig", "SELECT 1 AS n"),
        query("None", "pig", "SELECT 1 AS n WHERE false"),
        query("Bad", "pig", "SELECT n FROM missing"),
        query("Latin", "pig", "A = LOAD 'data' USING PigStorage() AS (n:int);"),
        query("Lost", "hive", "SELECT 1 AS n"),
    ]
    found = verdicts(queries, *(f"{each['name']}.n == 1" for each in queries), sources={"pig": bed.source})
    assert found.pop(2).startswith("query Bad: ")
    assert found == [
        "pass",
        "empty",
        "query Latin: Pig Latin is not supported. Rewrite it as SQL, and pass --source pig=URL.",
        'query Lost: no source "hive". Pass --source hive=URL, or add it under [sources] in meta-qa.toml.',
    ]


def test_a_suite_cannot_write(bed, tmp_path):
    bed.run("CREATE TABLE qa.t AS SELECT 1 AS n")
    writes = [
        "DELETE FROM qa.t RETURNING n",
        "SELECT 1 AS n; COMMIT; DELETE FROM qa.t",
        "WITH gone AS (DELETE FROM qa.t RETURNING n) SELECT n FROM gone",
        "WITH one AS (SELECT 1) INSERT INTO qa.t SELECT * FROM one",
        "SELECT n INTO qa.u FROM qa.t",
        "SELECT n FROM qa.t FOR UPDATE",
        f"COPY qa.t TO '{tmp_path}/out.csv'",
        f"ATTACH '{tmp_path}/other.duckdb'",
        "EXPLAIN ANALYZE DELETE FROM qa.t",
        f"SELECT * FROM enable_logging(storage_path = '{tmp_path}/logs')",
        "SELECT pg_catalog.set_config('search_path', 'qa', false) AS n",
    ]
    queries = [query(f"Q{number}", "db", text) for number, text in enumerate(writes)]
    found = verdicts(queries, *(f"{each['name']}.n == 1" for each in queries), sources={"db": bed.source})
    assert [said for said in found if "Queries are read-only" not in said] == []
    assert bed.run("SELECT * FROM qa.t") == [(1,)]
    assert {path.name for path in tmp_path.iterdir()} <= {"suite.yaml", "test.duckdb"}


def test_a_parameter_stays_text_in_sql(bed):
    text = "x' OR '1'='1 \\' -- ${T}; %s"
    queries = [query("Q", "db", "SELECT '${T}' AS s, 1-${N} AS n -- ${UNUSED}")]
    options = {"sources": {"db": bed.source}, "parameters": {"T": text, "N": -1}}
    assert verdicts(queries, 'Q.s == "${T}" && Q.n == 2', **options) == ["pass"]


@pytest.mark.parametrize(
    ("dialect", "text", "value", "sent"),
    [
        ("postgres", "SELECT 1 FROM t WHERE dt=${V}", "2015-06-23", "SELECT 1 FROM t WHERE dt='2015-06-23'"),
        ("hive", "SELECT 1 FROM events_${V} /* old */ ;", "20150623", "SELECT 1 FROM events_20150623"),
        ("bigquery", "SELECT 1 FROM `${V}.shop.t`", "my-project", "SELECT 1 FROM `my-project.shop.t`"),
        ("bigquery", "SELECT '${V}', r'\\d;'", "a\\'", "SELECT 'a\\\\\\'', r'\\d;'"),
        ("mysql", "SELECT ${V} /*! INTO OUTFILE 'x' */ FROM t", "t.n", "SELECT t.n FROM t"),
        ("tsql", "(SELECT TOP ${V} [a;] FROM t)", "1", "(SELECT TOP 1 [a;] FROM t)"),
    ],
)
def test_sql_is_sent_as_written_less_its_comments(dialect, text, value, sent):
    assert read_only_query(in_sql(text, {"V": value}, dialect), dialect).text == sent


@pytest.mark.parametrize(
    ("dialect", "text", "reason"),
    [
        ("postgres", "SELECT ${V}", "stands outside quotes"),
        ("postgres", "SELECT $$${V}$$", "could end the quotes"),
        ("bigquery", 'SELECT "${V}"', "could end the quotes"),
        ("bigquery", "SELECT '\\${V}'", "could end the quotes"),
        ("bigquery", "EXPORT DATA OPTIONS(uri='x') AS SELECT 1", "read-only"),
        ("tsql", "SELECT 1 FROM t DROP TABLE t", "cannot be read as tsql SQL"),
        ("postgres", "SELECT '", "never closed"),
        ("postgres", "-- nothing", "no SQL"),
        ("postgres", "SELECT " + "(" * 5000 + "1" + ")" * 5000, "nests too deeply|cannot be read"),
    ],
    ids=lambda value: value[:30],
)
def test_doubtful_sql_is_refused(dialect, text, reason):
    with pytest.raises(Mistake, match=reason):
        read_only_query(in_sql(text, {"V": "\"'$$"}, dialect), dialect)


def test_a_slow_query_is_cancelled(pg):
    queries = [query("Q", "db", "SELECT 1 AS n FROM pg_sleep(60)")]
    (said,) = verdicts(queries, "Q.n == 1", sources={"db": pg.source}, timeout=0.3)
    assert said.startswith("query Q: the query was cancelled after 0.3 s")


def test_delimited_text_is_read_inline_or_from_a_file():
    Path("checks").mkdir()
    Path("checks/7.csv").write_bytes('\ufeffa , b\r\n1, "x,\u00e9"\r\n\r\n'.encode())
    queries = [
        query("File", "csv", "${N}.csv", a="LONG"),
        query("Odd", "csv", "a\\u0001b\n${N}\\u0001x,\u00e9", delimiter="\x01"),
    ]
    path = write(queries, "File.a * 7 == Odd.a && File.b == Odd.b", path="checks/suite.yaml")
    (result,) = suite(path, parameters={"N": 7}).results
    assert (result.message, result.rows) == ("1 assert held", 1)


def test_no_row_of_delimited_text_is_dropped_or_rounded():
    texts = ["a,b\n1,2\n3", "a\n1.5", 'a\n"1', "gone.csv", "a\n${V}", "a;b\n1;2"]
    queries = [query(f"Q{number}", "csv", text, a="LONG") for number, text in enumerate(texts)]
    found = verdicts(queries, *(f"{each['name']}.a > 0" for each in queries), parameters={"V": "1\n2"})
    assert [said.partition(". ")[0] for said in found] == [
        "query Q0: line 3: its cells number 1, and the header's 2",
        "query Q1: row 1: a is not a LONG.",
        "query Q2: line 2: a quoted value is not closed",
        'query Q3: there is no file "gone.csv", here or beside the suite.',
        "query Q4: the value of ${V} holds a quote, a line break or a delimiter.",
        "pass",
    ]


def test_a_file_that_ends_in_a_total_is_refused_until_skip_footer_is_stated():
    text = "item,n\na,10\nb,20\nTotal,30\n"
    Path("sales.csv").write_text(text)
    queries = [query(name, "csv", "sales.csv") for name in "ABC"] + [query("Inline", "csv", text)]
    for each, rows in zip(queries[1:], "10", strict=False):
        each["metadata"] = [{"key": "skip_footer", "value": rows}]
    refused, *found = results(queries, *(f"{each['name']}.n > 0" for each in queries))
    assert (refused.status, refused.message) == (
        "error",
        "query A: row 3 holds the sum of the rows above. Is that a footer? "
        "Add the key skip_footer, with the value 1, to its metadata. If not, make that 0.",
    )
    assert [(result.status, result.rows) for result in found] == [("pass", 2), ("pass", 3), ("pass", 3)]


def test_a_wait_for_a_lock_is_announced_and_named_when_it_times_out(pg, caplog):
    pg.run("CREATE TABLE qa.t (id INT)")
    with psycopg.connect(pg.source) as holder:
        holder.execute("LOCK qa.t")
        (said,) = verdicts(
            [query("Q", "db", "SELECT id FROM qa.t")], "Q.id > 0", sources={"db": pg.source}, timeout=0.8
        )
    assert caplog.messages == ["Waiting for qa.t, which another session has locked."]
    assert said.startswith("query Q: another session had locked qa.t, and the query was cancelled")


def test_sqlite_and_files_are_sources_too():
    with closing(sqlite3.connect("shop.sqlite")) as database:
        database.execute("CREATE TABLE sales AS SELECT 1 AS id, 0.1 AS total")
    Path("ledger.csv").write_text("id,total\n1,0.10\n")
    queries = [query("S", "shop", "SELECT * FROM sales;"), query("L", "files", "FROM ledger")]
    sources = {"shop": "sqlite:///shop.sqlite", "files": "ledger.csv"}
    assert verdicts(queries, "S.total == L.total where S.id == L.id", sources=sources) == ["pass"]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('{"n": [1, 2.5]}', "pass"),
        ('[{"n": 1}, {"n": 2, "tags": ["a"]}]', "pass"),
        ('{"n": 1, "about": {"a": 1}}', "pass"),
        ('[{"n": 1}, {}]', "fail"),
        ("[]", "empty"),
        ("{}", 'R has no column "n".'),
        ('{"n": [1, 2], "m": [1]}', "query R: the columns of the reply differ in length."),
        ("<html>", "query R: the reply is not JSON"),
        ((200, "[]", {"Content-Length": 9}), "query R: 127.0.0.1"),
    ],
)
def test_a_reply_is_read_as_json(serve, reply, verdict):
    (said,) = verdicts([query("R", "rest", url=serve(lambda _: reply).url, rest_retry=0)], "R.n > 0")
    assert said.startswith(verdict)


def test_a_request_has_its_method_body_and_headers_with_parameters_as_text(serve):
    server, text = serve(lambda _: '{"n": 1}'), 'a"&b=/\u00e9'
    post = query("R", "rest", url="${BASE}/q?x=${T}", method="POST", body='{"x": "${T}", "n": ${N}}', X_Count="${N}")
    assert verdicts([post], "R.n == 1", parameters={"BASE": server.url, "T": text, "N": 3}) == ["pass"]
    (asked,) = server.asked
    assert (asked.method, asked.path, asked.headers["X-Count"]) == ("POST", "/q?x=a%22%26b%3D%2F%C3%A9", "3")
    assert json.loads(asked.body) == {"x": text, "n": 3}


def test_only_a_passing_fault_is_retried_and_no_secret_is_shown(serve, monkeypatch):
    monkeypatch.setattr(rest, "FIRST_PAUSE", 0)
    statuses, release = iter([503, 429, 200]), Event()
    flaky, denied = serve(lambda _: (next(statuses), '{"n": 1}', {})), serve(lambda _: (401, '{"n": 1}', {}))
    slow = serve(lambda _: str(release.wait()))
    queries = [
        query("A", "rest", url=flaky.url),
        query("B", "rest", url=denied.url.replace("//", "//qa:hunter2@") + "/hunter2?key=hunter2"),
        query("C", "rest", url=slow.url, rest_timeout=50, rest_retry=1),
        query("D", "rest", url=denied.url, Token="hunter2\nX: y"),
        query("E", "rest", url=denied.url, method="DELETE"),
        query("F", "rest", url=Path("suite.yaml").absolute().as_uri()),
    ]
    found = verdicts(queries, *(f"{name}.n == 1" for name in "ABCDEF"))
    release.set()
    assert found == [
        "pass",
        f"query B: {denied.url[7:]} answered with status 401, after 1 attempt.",
        f"query C: {slow.url[7:]} did not answer within 0.05 s, after 2 attempts.",
        "query D: its url or one of its headers holds a character that HTTP does not allow.",
        "query E: its method is DELETE. Suites are read-only: use GET or POST.",
        "query F: its metadata needs a url that starts with http:// or https://.",
    ]
    assert [asked.headers["Authorization"] for asked in denied.asked] == ["Basic cWE6aHVudGVyMg=="]


def test_headers_do_not_follow_a_redirect_to_another_server(serve):
    other = serve(lambda _: '{"n": 1}')
    first = serve(lambda asked: (302, "", {"Location": "/moved" if asked.path == "/" else other.url}))
    assert verdicts([query("R", "rest", url=first.url, Token="hunter2")], "R.n == 1") == ["pass"]
    assert [asked.headers["Token"] for asked in first.asked + other.asked] == ["hunter2", "hunter2", None]


def test_a_priority_group_runs_side_by_side_and_before_the_next(serve):
    together = Barrier(2, timeout=20)
    server = serve(lambda asked: json.dumps({"n": together.wait() if asked.path == "/pair" else 0}))
    plan = {"A": ("/none", None), "B": ("/pair", 2), "C": ("/first", -1), "D": ("/pair", 2), "Idle": ("/unused", 0)}
    queries = [query(name, "rest", priority=priority, url=server.url + path) for name, (path, priority) in plan.items()]
    assert verdicts(queries, "A.n + B.n + C.n + D.n == 1", "A.n == 0") == ["pass", "pass"]
    assert [asked.path for asked in server.asked] == ["/first", "/pair", "/pair", "/none"]


def test_javascript_turns_a_reply_into_columns(serve):
    script = """function read(input) { // it's one row a line
        return JSON.stringify({n: input.split("\\n").map(Number), s: ['${T}', '${T}']}); }"""
    queries = [query("R", "rest", script, url=serve(lambda _: "3\n4.5").url, rest_function="read")]
    (result,) = results(queries, "R.n >= 3 && R.s == \"'+1+'\"", parameters={"T": "'+1+'"})
    assert (result.status, result.rows) == ("pass", 2)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("while (true) {}", "its JavaScript was stopped after 0.5 s."),
        ("return /(a+)+$/.test('a'.repeat(60) + 'b')", "its JavaScript was stopped after 0.5 s."),
        ("for (var a = []; ; ) a.push([{}])", "its JavaScript needs more than 4 MiB of memory."),
        ("return process()", "its JavaScript failed: RangeError: Maximum call stack size exceeded"),
        ("", "what process() returned is not JSON"),
        *((name, f"its JavaScript failed: ReferenceError: {name}") for name in ("std", "os", "require", "fetch")),
    ],
)
def test_javascript_has_limits_and_no_way_out(serve, monkeypatch, body, verdict):
    monkeypatch.setattr(javascript, "SECONDS", 0.5)
    monkeypatch.setattr(javascript, "MEMORY", 4 << 20)
    (said,) = verdicts([query("R", "rest", f"function process() {{ {body} }}", url=serve(lambda _: "").url)], "R.n")
    assert said.startswith(f"query R: {verdict}")


def test_without_the_extra_javascript_names_it(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "quickjs", None)
    (said,) = verdicts([query("R", "rest", "function process() {}", url=serve(lambda _: "").url)], "R.n")
    assert "pip install '.[javascript]'" in said


@pytest.mark.full
def test_bigquery_is_read_and_billed(bigquery):
    bigquery.add_table("shop.orders", [{"name": "total", "type": "NUMERIC"}], [("1.10",), ("2.20",)])
    project = bigquery.client().project
    path = write([query("Q", "bq", "SELECT SUM(total) AS n FROM `${P}.shop.orders`;")], "Q.n == 3.3")
    found = suite(path, sources={"bq": f"bigquery://{project}/shop"}, parameters={"P": project})
    assert (found.results[0].status, found.bytes_billed) == ("pass", 10 << 20)
