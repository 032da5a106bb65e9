"""Locks, lost rights, lost connections and kills during a write: no damaged description, and a true account."""

import resource
import signal
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from meta_qa.commands import annotate
from meta_qa.commands.annotate.publish import publish, unpublish
from meta_qa.commands.scan import scan
from meta_qa.integrations.comments import CommentWriter
from meta_qa.writing import Unfinished
from tests.descriptions import backups, file_of, stored, tables_of
from tests.warehouses import NOW, meta_qa

OLD = {place: "Old" for table in "abc" for place in (table, f"{table}.id")}
NEW = dict.fromkeys(OLD, "New")
ALL_BUT_B = NEW | {"b": "Old", "b.id": "Old"}


@pytest.fixture
def other(postgres_url):
    """Someone else's session, whose transaction stays open."""
    with psycopg.connect(postgres_url) as connection:
        yield connection


def waiting(pg, event="relation"):
    """The process id of a session, once one waits for a lock or at the gate."""
    for _ in range(3000):
        if found := pg.run(f"SELECT pid FROM pg_stat_activity WHERE wait_event = '{event}'"):
            return found[0][0]
        time.sleep(0.01)
    pytest.fail("no session came to wait")


def gate(pg, other):
    """Make a writer wait in the midst of table b: after its own description, and before its column's."""
    other.execute("SELECT pg_advisory_lock(1)")
    pg.run("""CREATE FUNCTION gate() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
        IF obj_description('qa.b'::regclass) ~ 'New|@qa' THEN
            SET LOCAL lock_timeout = 0; PERFORM pg_advisory_xact_lock(1);
        END IF; END $$;
        CREATE EVENT TRIGGER gate ON ddl_command_end EXECUTE FUNCTION gate()""")


@pytest.mark.parametrize("relation", ["TABLE qa.t (id int, n int)", "VIEW qa.t AS SELECT 1 AS id, 2 AS n"])
def test_a_push_keeps_an_edit_that_is_committed_while_it_waits(pg, other, relation):
    pg.run(f"CREATE {relation}")
    other.execute("COMMENT ON COLUMN qa.t.id IS 'Theirs'")
    with ThreadPoolExecutor() as pool:
        pushing = pool.submit(annotate.push, pg.source, file_of({"t.id": "Ours", "t.n": "Ours"}))
        waiting(pg)
        other.commit()
        with pytest.raises(Unfinished, match=r"Not written: qa\.t\.id: someone else has just edited it"):
            pushing.result()
    assert stored(pg.source) == {"t.id": "Theirs", "t.n": "Ours"}


@pytest.mark.parametrize("engine", ["pg", "redshift_stand_in"])
def test_a_check_is_added_to_words_that_were_edited_meanwhile(engine, request, other):
    bed = request.getfixturevalue(engine)
    source = bed.load(tables_of({"t.id": "Old"}))
    other.execute("COMMENT ON COLUMN qa.t.id IS 'Theirs'")
    with ThreadPoolExecutor() as pool:
        adding = pool.submit(annotate.add_check, source, "t.id", "not_null")
        waiting(bed)
        other.commit()
        adding.result()
    assert stored(source) == {"t.id": "Theirs;@assert=[not_null]"}


@pytest.mark.parametrize("engine", ["pg", pytest.param("redshift_stand_in", marks=pytest.mark.full)])
def test_a_locked_table_costs_only_itself(engine, request, other):
    source = request.getfixturevalue(engine).load(tables_of(OLD))
    other.execute("LOCK qa.b IN SHARE MODE")
    done = meta_qa("annotate", "push", source, file_of(NEW), "--timeout", 1)
    assert (done.exit_code, stored(source)) == (2, ALL_BUT_B)
    assert "Wrote 4 of 6 descriptions in 2 tables.\nNot written: qa.b: another session holds a lock" in done.stderr


def test_a_table_that_is_no_longer_ours_costs_a_publish_only_that_table(pg, postgres_server):
    source = pg.load(tables_of({f"{table}.id": "@assert=[not_null]" for table in "abc"}))
    run, role = scan(source, now=NOW), f"writer_{uuid.uuid4().hex[:8]}"
    pg.run(f"""CREATE USER {role} PASSWORD 'hush' CONNECTION LIMIT 1; GRANT USAGE ON SCHEMA qa TO {role};
        ALTER TABLE qa.a OWNER TO {role}; ALTER TABLE qa.c OWNER TO {role}""")
    with pytest.raises(Unfinished) as stopped:
        publish(postgres_server.url(source.rpartition("/")[2], role, "hush"), run)
    assert stopped.value.outcome.failed == ["qa.b: must be owner of relation b"]
    assert [place for place, text in stored(source).items() if "@qa=pass" in text] == ["a.id", "c.id"]


def test_a_lost_connection_leaves_each_table_whole_and_tells_what_was_written(pg, other, monkeypatch):
    source = pg.load(tables_of(OLD))
    gate(pg, other)
    monkeypatch.setattr(CommentWriter, "batch_size", 1)
    with ThreadPoolExecutor() as pool:
        pushing = pool.submit(meta_qa, "annotate", "push", source, file_of(NEW))
        pg.run(f"SELECT pg_terminate_backend({waiting(pg, 'advisory')})")
        done = pushing.result()
    assert (done.exit_code, stored(source)) == (2, OLD | {"a": "New", "a.id": "New"})
    assert done.stderr.startswith("meta-qa: the connection was lost")
    assert "Wrote 2 of 6 descriptions in 1 table.\nUnsure: 2 descriptions had been sent" in done.stderr


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_push_leaves_a_backup_no_session_and_nothing_half_written(pg, other, how):
    source = pg.load(tables_of(OLD))
    gate(pg, other)
    command = [sys.executable, "-m", "meta_qa", "annotate", "push", source, file_of(NEW)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        session = waiting(pg, "advisory")
        process.send_signal(how)
        told = process.stderr.read()
    pg.run("SET lock_timeout = '20s'; BEGIN; LOCK qa.b; COMMIT")  # until its session has let go
    assert pg.run(f"SELECT pid FROM pg_stat_activity WHERE pid = {session} AND wait_event = 'advisory'") == []
    assert stored(source) == OLD
    assert annotate.diff(source, *backups()).changes == []
    assert ("interrupted.\nWrote 0 of 6 descriptions." in told) == (how == signal.SIGTERM)


def test_a_publish_that_loses_its_connection_still_reports_the_scan_and_the_next_one_finishes(pg, other, monkeypatch):
    texts = {place: "@assert=[not_null]" if "." in place else "@assert=[row_count(min=1)]" for place in OLD}
    source = pg.load(tables_of(texts))
    gate(pg, other)
    monkeypatch.setattr(CommentWriter, "batch_size", 1)
    with ThreadPoolExecutor() as pool:
        scanning = pool.submit(meta_qa, "scan", source, "--publish", "--format", "csv")
        pg.run(f"SELECT pg_terminate_backend({waiting(pg, 'advisory')})")
        done = scanning.result()
    assert (done.exit_code, done.stdout.count(',"pass",')) == (2, 6)
    assert "Wrote 2 of 6 descriptions in 1 table." in done.stderr
    assert [place for place, text in stored(source).items() if text != texts[place]] == ["a", "a.id"]
    pg.run("DROP EVENT TRIGGER gate")
    assert len(publish(source, scan(source)).written) == 4
    unpublish(source)
    assert stored(source) == texts


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [("Old" * 2000, "New", "nothing was changed, for want of a backup"), ("Old", "New" * 2000, "Wrote 0 of 1 ")],
    ids=["for the backup", "for the database"],
)
def test_a_disk_with_no_room_damages_no_description_and_leaves_no_half_backup(duck, old, new, told):
    source = duck.load(tables_of({"t.id": old}))
    command = [sys.executable, "-B", "-m", "meta_qa", "annotate", "push", source, file_of({"t.id": new})]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    )
    assert (done.returncode, stored(source)) == (2, {"t.id": old})
    assert told in done.stderr
    assert [annotate.diff(source, backup).changes for backup in backups()] == ([[]] if old == "Old" else [])


def test_a_duckdb_file_that_another_process_has_open_is_refused_in_one_line(duck):
    source = duck.load(tables_of(OLD))
    holder = f"import duckdb; held = duckdb.connect({source!r}, read_only=True); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", holder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        done = meta_qa("annotate", "push", source, file_of(NEW))
        process.communicate(b"\n")
    assert (done.exit_code, done.stderr.count("\n"), stored(source)) == (2, 1, OLD)
    assert "lock" in done.stderr


def test_two_thousand_descriptions_reach_postgres_in_five_round_trips(pg, monkeypatch):
    columns = [[f"c{number}", "int", ""] for number in range(20)]
    source = pg.load({f"t{number}": {"columns": columns, "rows": []} for number in range(100)})
    texts = {f"t{table}.{name}": "Key;@assert=[not_null]" for table in range(100) for name, *_ in columns}
    sent, execute = [], psycopg.Connection.execute
    monkeypatch.setattr(psycopg.Connection, "execute", lambda *given: sent.append(given[1]) or execute(*given))
    annotate.push(source, file_of(texts))
    assert len(sent) == 5  # two for the settings, the catalog, the locks, the comments
    assert stored(source) == texts


@pytest.mark.full
def test_an_interrupted_push_to_duckdb_says_so_and_writes_nothing(duck):
    source = duck.table([[f"c{number}", "int", ""] for number in range(2000)], [])
    file = file_of({f"t.c{number}": "New" for number in range(2000)})
    command = [sys.executable, "-m", "meta_qa", "annotate", "push", source, file]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not backups() and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.7)
        process.terminate()
        told = process.stderr.read()
    assert (process.returncode, stored(source)) == (130, {})
    assert "interrupted.\nWrote 0 of 2,000 descriptions." in told
