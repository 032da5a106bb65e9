"""When the source or the server fails a scan: one clear message, the right exit status, and never a false pass."""

import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from meta_qa.integrations.postgres.warehouse import Postgres
from tests.warehouses import PostgresBed, meta_qa, scanned
from tools.beds.environments import free_port
from tools.beds.postgres import postgres

CHECKED = {"columns": [["a", "int", "@assert=[not_null, not_duplicates]"]], "rows": [[1]]}
SLOW = """
    CREATE VIEW qa.slow AS SELECT length(pg_sleep(20)::text) AS a;
    COMMENT ON COLUMN qa.slow.a IS '@assert=[not_null, not_duplicates]'
"""
FINISHED = "SELECT pid FROM pg_stat_activity WHERE state = 'idle' AND query ~ 'quick' AND datname = current_database()"
SLEEPING = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


def until(condition):
    for _ in range(200):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


def statuses(results):
    return [(result["table"], result["status"]) for result in results][::2]


@pytest.fixture
def reader(pg, postgres_server):
    """A role with no rights yet, and the URL with which it logs in."""
    role = f"reader_{uuid4().hex[:8]}"
    pg.run(f"CREATE ROLE {role} LOGIN PASSWORD 'p@ss/w:rd#1'; GRANT USAGE ON SCHEMA qa TO {role}")
    return (
        role,
        f"postgresql+psycopg2://{role}:p@ss/w:rd#1@127.0.0.1:{postgres_server.port}/{pg.source.rpartition('/')[2]}",
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("missing.duckdb", "missing.duckdb"),
        ("duckdb:///missing.duckdb", "missing.duckdb"),
        ("postgrse://qa:hunter2@127.0.0.1/shop", 'Did you mean "postgres"?'),
        ("postgresql:/qa:hunter2@127.0.0.1/shop", "not a URL"),
        ("postgresql://qa:hunter2/shop", "URL cannot be read"),
        ("postgresql://qa:hunter2@127.0.0.1:{closed}/shop", "Connection refused"),
        ("postgresql://nobody:hunter2@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("postgresql://127.0.0.1:{port}/postgres?user=a@b&password=hunter2", 'failed for user "a@b"'),
        ("postgresql://qa:hunter2@127.0.0.1:{port}/postgres?sslmod=require", "sslmod"),
        ("postgresql://qa@127.0.0.1:{port}/postgres?password=x&hunter2=1", "an & is written %26"),
        ("shop", "[sources]"),
    ],
)
def test_a_source_that_cannot_be_opened_is_one_line_with_no_password(source, cause, postgres_server, tmp_path):
    done = meta_qa("scan", source.format(port=postgres_server.port, closed=free_port()))
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr and "hunter2" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_database_is_named_and_left_alone():
    Path("notes.duckdb").write_text("notes")
    done = meta_qa("scan", "notes.duckdb")
    assert (done.exit_code, Path("notes.duckdb").read_text()) == (2, "notes")
    assert "not a valid DuckDB database" in done.stderr


def test_a_missing_driver_names_its_extra():
    code = "import sys; sys.modules['psycopg'] = None; from meta_qa.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "scan", "postgresql://127.0.0.1/x"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "meta-qa[postgres]" in done.stderr


def test_a_table_without_permission_is_told_once_and_spoils_no_other(pg, reader):
    role, url = reader
    pg.load({"open": CHECKED, "secret": CHECKED})
    pg.run(f"GRANT SELECT ON qa.open TO {role}")
    status, results = scanned(url)
    assert (status, statuses(results)) == (3, [("qa.open", "pass"), ("qa.secret", "error")])
    report = meta_qa("scan", url).output
    assert (
        report.count("permission denied") == 1
        and "p@ss" not in report + meta_qa("scan", url, "--format", "json").output
    )


def test_a_column_or_a_parent_without_permission_costs_only_its_checks(pg, reader):
    role, url = reader
    columns = [["a", "int", "@assert=[not_null, related_to(secret)]"], ["b", "int", "@assert=[not_null]"]]
    pg.load({"part": {"columns": columns, "rows": [[1, 1]]}, "secret": CHECKED})
    pg.run(f"GRANT SELECT (a) ON qa.part TO {role}")
    assert [result["status"] for result in scanned(url, "--table", "part")[1]] == ["pass", "error", "error"]


def test_rows_hidden_by_row_level_security_are_no_pass_until_accepted(pg, reader):
    role, url = reader
    pg.table([["a", "int", "@assert=[not_null, larger_than(1)]"]], [[1], [None]])
    pg.run(f"""
        ALTER TABLE qa.t ENABLE ROW LEVEL SECURITY; CREATE POLICY mine ON qa.t USING (a = 1);
        CREATE VIEW qa.v WITH (security_invoker) AS SELECT * FROM qa.t; CREATE VIEW qa.whole AS SELECT * FROM qa.t;
        COMMENT ON COLUMN qa.v.a IS '@assert=[not_null]'; COMMENT ON COLUMN qa.whole.a IS '@assert=[not_duplicates]';
        GRANT SELECT ON ALL TABLES IN SCHEMA qa TO {role};
    """)
    results = scanned(url)[1]
    assert [result["status"] for result in results] == ["error", "fail", "error", "pass"]
    assert "row-level security on qa.t" in results[0]["message"]
    assert [result["status"] for result in scanned(url, "--accept-hidden", "qa.t")[1]] == [
        "pass",
        "fail",
        "error",
        "pass",
    ]


def test_a_table_dropped_after_the_catalog_was_read_is_an_error(pg, monkeypatch):
    pg.load({"gone": CHECKED, "kept": CHECKED})

    def catalog(self, read=Postgres.catalog):
        found = read(self)
        pg.run("DROP TABLE qa.gone")
        return found

    monkeypatch.setattr(Postgres, "catalog", catalog)
    status, results = scanned(pg.source)
    assert (status, statuses(results)) == (3, [("qa.gone", "error"), ("qa.kept", "pass")])
    assert results[0]["message"] == 'relation "qa.gone" does not exist'


def test_a_value_that_breaks_a_query_is_not_quoted(bed):
    checks = "@assert=[satisfies('CAST(a AS INTEGER) > 0'), satisfies('CAST(a AS INTEGER) > 0', where=\"a = '1'\")]"
    _, results = scanned(bed.table([["a", "text", checks]], [["1"], ["private"]]))
    assert [result["status"] for result in results] == ["error", "pass"]
    assert "private" not in json.dumps(results)
    with pytest.raises(Exception, match="private"):
        bed.run(results[0]["sql"])


def test_a_scan_cannot_write_even_through_a_view(pg):
    pg.run("""
        CREATE SEQUENCE qa.s; CREATE VIEW qa.v AS SELECT nextval('qa.s') AS a;
        COMMENT ON COLUMN qa.v.a IS '@assert=[not_null]'
    """)
    assert "read-only" in scanned(pg.source)[1][0]["message"]
    assert pg.run("SELECT is_called FROM qa.s") == [(False,)]


def test_a_time_out_cancels_the_query_and_spares_other_tables(bed):
    bed.load({"quick": CHECKED})
    bed.run(
        SLOW.replace("length(pg_sleep(20)::text) AS a", "hash(range) % 9 AS a FROM range(99999999999999)")
        if bed.engine == "duckdb"
        else SLOW
    )
    status, results = scanned(bed.source, "--timeout", 1)
    assert (status, statuses(results)) == (3, [("qa.quick", "pass"), ("qa.slow", "error")])
    assert "cancelled after 1 s" in results[-1]["message"]
    assert bed.engine == "duckdb" or not bed.run(SLEEPING)


def test_a_locked_table_times_out_alone(pg):
    pg.load({"free": CHECKED, "locked": CHECKED})
    with psycopg.connect(pg.source) as holder:
        holder.execute("LOCK qa.locked")
        assert statuses(scanned(pg.source, "--timeout", 1)[1]) == [("qa.free", "pass"), ("qa.locked", "error")]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_signal_leaves_no_query_running_and_what_finished_is_reported(pg, stop):
    pg.load({"quick": CHECKED})
    pg.run(SLOW)
    command = [sys.executable, "-m", "meta_qa", "scan", pg.source, "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as scan:
        until(lambda: pg.run(SLEEPING) and pg.run(FINISHED))
        time.sleep(0.2)
        scan.send_signal(stop)
        report, message = scan.communicate(timeout=30)
    until(lambda: not pg.run(SLEEPING))
    if stop != signal.SIGKILL:
        assert (scan.returncode, message) == (130, "meta-qa: interrupted.\n")
        assert statuses(json.loads(report)["results"]) == [("qa.quick", "pass"), ("qa.slow", "error")]


def test_a_dropped_connection_costs_only_its_query(pg):
    pg.load({"quick": CHECKED})
    pg.run(SLOW)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: pg.run(f"SELECT pg_terminate_backend({until(lambda: pg.run(SLEEPING))[0][0]})"))
        status, results = scanned(pg.source, "--jobs", 1)
    assert (status, statuses(results)) == (3, [("qa.quick", "pass"), ("qa.slow", "error")])
    assert "connection was lost" in results[-1]["message"]


def test_a_server_that_dies_turns_the_rest_into_errors():
    with postgres() as server, ThreadPoolExecutor() as pool:
        bed = PostgresBed(server.url("postgres"))
        bed.load({"quick": CHECKED})
        bed.run(SLOW)
        pool.submit(lambda: until(lambda: bed.run(SLEEPING)) and server.kill())
        status, results = scanned(bed.source, "--jobs", 1)
    assert (status, statuses(results)) == (3, [("qa.quick", "error"), ("qa.slow", "error")])


def test_a_role_with_one_connection_gets_its_queries_in_turn(pg, reader):
    role, url = reader
    pg.run(
        "".join(
            f"CREATE VIEW qa.v{n} AS SELECT 1 AS a; COMMENT ON COLUMN qa.v{n}.a IS '@assert=not_null';"
            for n in range(9)
        )
    )
    pg.run(f"ALTER ROLE {role} CONNECTION LIMIT 1; GRANT SELECT ON ALL TABLES IN SCHEMA qa TO {role}")
    assert [result["status"] for result in scanned(url)[1]] == ["pass"] * 9


def test_a_closed_pipe_keeps_the_verdict_and_a_full_disk_is_told(duck):
    command = [sys.executable, "-m", "meta_qa", "scan", duck.table([["a", "int", "@assert=not_null"]], [[None]])]
    command.append("--no-store")  # a first stored scan has a note for standard error
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as scan:
        scan.stdout.close()
        assert (scan.stderr.read(), scan.wait()) == (b"", 1)
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "meta-qa: cannot write to standard output: No space left on device.\n")
