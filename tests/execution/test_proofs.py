"""A pass is concluded only from what one snapshot shows, and every check that was written is run."""

import threading
import time

import psycopg
import pytest

from meta_qa import scan
from meta_qa.execution import shortcuts
from meta_qa.integrations.postgres import warehouse as postgres
from meta_qa.integrations.postgres.warehouse import Postgres
from tests.engines import every_engine
from tests.warehouses import scanned

LOCAL_BIGQUERY = False
KEY, CHILD = ("id", "int", "@assert=[not_duplicates]"), ("id", "int", "@assert=[related_to(p)]")
NOT_NULL = ("id", "int", "@assert=[not_null]")


def table(column, *values):
    return {"columns": [column], "rows": [[value] for value in values]}


def found(source, *flags):
    return [(r["table"].partition(".")[2], r["status"], r["failed"]) for r in scanned(source, *flags)[1]]


def wait_for_a_blocked_query(pg):
    deadline = time.monotonic() + 30
    while not pg.run("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_partition_is_checked_though_its_root_has_the_same_text_elsewhere(pg):
    pg.run("""
        CREATE TABLE qa.ev (day int, a text, b text) PARTITION BY LIST (day);
        CREATE TABLE qa.ev_1 PARTITION OF qa.ev FOR VALUES IN (1);
        CREATE TABLE qa.ev_2 PARTITION OF qa.ev FOR VALUES IN (2);
        INSERT INTO qa.ev VALUES (1, 'x', NULL);
        COMMENT ON COLUMN qa.ev.a IS '@assert=[not_null]'; COMMENT ON COLUMN qa.ev_1.b IS '@assert=[not_null]';
        COMMENT ON TABLE qa.ev IS '@assert=[row_count(min=1)]';
        COMMENT ON TABLE qa.ev_2 IS '@assert=[row_count(min=1)]';
        CREATE TABLE qa.ev_3 (LIKE qa.ev INCLUDING ALL); ALTER TABLE qa.ev ATTACH PARTITION qa.ev_3 FOR VALUES IN (3)
    """)
    assert [each[:2] for each in found(pg.source)] == [
        ("ev", "pass"),
        ("ev", "pass"),
        ("ev_1", "fail"),
        ("ev_2", "fail"),
    ]


def test_a_deferrable_key_is_counted(pg):
    pg.load({"c": table(CHILD, 3), "p": table(KEY, 1, 2)})
    pg.run("ALTER TABLE qa.p ADD PRIMARY KEY (id) DEFERRABLE")
    pg.run("SET session_replication_role = replica; INSERT INTO qa.p VALUES (1), (4)")
    assert found(pg.source) == [("c", "fail", 1), ("p", "fail", 1)]


@pytest.mark.parametrize(("child", "parent"), [([2.5], [1, 2, 3]), ([2], [1, 2.5, 3])])
def test_a_fraction_in_an_integer_column_of_sqlite_leaves_an_orphan(sqlite, child, parent):
    sqlite.load({"c": table(CHILD, *child), "p": table(KEY, *parent)})
    assert found(sqlite.source, *sqlite.flags) == [("c", "fail", 1), ("p", "pass", 0)]


@pytest.mark.parametrize(
    ("child", "after", "change"),
    [
        ([1, 2, 3, 4], 1, "INSERT INTO qa.p VALUES (4); INSERT INTO qa.c VALUES (5)"),
        ([1, 4], 1, "DELETE FROM qa.p WHERE id = 1; DELETE FROM qa.c WHERE id = 4"),
        ([1, 4], 2, "DELETE FROM qa.p WHERE id = 1; DELETE FROM qa.c WHERE id = 4"),
    ],
    ids=["after the child's range", "after the parent's range", "before the narrowed join"],
)
def test_an_orphan_that_exists_at_every_instant_is_found_while_the_tables_change(pg, monkeypatch, child, after, change):
    pg.load({"c": table(CHILD, *child), "p": table(KEY, 1, 2, 3)})
    pg.run("ANALYZE qa.c, qa.p")  # the larger table is read first
    monkeypatch.setattr(shortcuts, "SMALL", -1)
    sent, fetch = [], Postgres.fetch

    def fetch_then_change(self, query):
        answer = fetch(self, query)
        sent.append(query)
        if len(sent) == after:
            pg.run(change)
        return answer

    monkeypatch.setattr(Postgres, "fetch", fetch_then_change)
    assert found(pg.source, "--jobs", 1) == [("c", "fail", 1), ("p", "pass", 0)]
    assert ["MIN(" in query for query in sent[:3]] == [True, True, False]


def test_a_reload_under_repeatable_read_is_not_seen_as_an_empty_table(pg):
    pg.load({"t": table(NOT_NULL, None)})
    pg.run(f"ALTER DATABASE {pg.source.rpartition('/')[2]} SET default_transaction_isolation = 'repeatable read'")
    with psycopg.connect(pg.source) as loader:
        loader.execute("TRUNCATE qa.t; INSERT INTO qa.t VALUES (NULL)")
        committer = threading.Thread(target=lambda: (wait_for_a_blocked_query(pg), loader.commit()))
        committer.start()
        assert found(pg.source) == [("t", "fail", 1)]
        committer.join()


def test_the_other_tables_are_done_before_a_locked_one_is_named_and_waited_for(pg, caplog):
    pg.load({name: table(NOT_NULL, None) for name in "abc"})
    done, when_told = [], []
    with psycopg.connect(pg.source) as holder:
        holder.execute("LOCK qa.a")

        def progress(known, size):
            done.append((known, size))
            if caplog.messages and not when_told:
                when_told.append(done[-1])
                holder.commit()

        run = scan(pg.source, jobs=1, progress=progress)
    assert caplog.messages == ["Waiting for qa.a, which another session has locked."]
    assert [known / size for known, size in when_told] == [2 / 3]
    assert [result.status for result in run.results] == ["fail"] * 3


def test_a_time_out_on_a_locked_parent_names_the_lock_and_costs_no_other_check(pg):
    pg.load({"c": table(("id", "int", "@assert=[not_null, related_to(p)]"), 1), "p": table(("id", "int", ""), 1)})
    with psycopg.connect(pg.source) as holder:
        holder.execute("LOCK qa.p")
        _, results = scanned(pg.source, "--timeout", 0.8)
    assert [result["status"] for result in results] == ["pass", "error"]
    assert results[1]["message"].startswith("another session had locked qa.c or qa.p, and the query was cancelled")


def test_rows_that_cannot_be_read_cost_four_queries_however_many_checks_they_have(bed):
    bed.table([("a", "text", "")], [["x"]], name="raw")
    checks = ", ".join(f"larger_than({n})" for n in range(40))
    bed.run("CREATE VIEW qa.v AS SELECT length(a) AS n FROM qa.raw WHERE CAST(a AS int) > 0")
    bed.run(f"COMMENT ON COLUMN qa.v.n IS '@assert=[{checks}]'")
    run = scan(bed.source)
    assert ([result.status for result in run.results], run.queries) == (["error"] * 40, 4)


def test_two_checks_that_fail_alike_cost_the_others_nothing(bed):
    guilty = [f'satisfies("CAST(a AS int) > {n}")' for n in (1, 2)]
    checks = [guilty[0], *(f"length(max={n})" for n in range(1, 13)), guilty[1]]
    _, results = scanned(bed.table([("a", "text", f"@assert=[{', '.join(checks)}]")], [["x"]]))
    assert [result["status"] for result in results] == ["error", *["pass"] * 12, "error"]
    assert results[0]["message"] == results[-1]["message"]


@pytest.fixture(params=every_engine("duck", "pg", "sqlite", "bq"))
def engine(request):
    return request.getfixturevalue(request.param)


def test_an_integer_is_not_taken_for_the_float_that_it_rounds_to(engine):
    big = 2**53
    rows = [[1, 1], [big, big], [big + 1, big], [big + 3, big + 4], [-big - 1, -big], [2**63 - 1, 2**63], [None, 7]]
    columns = [
        ("i", "int", "@assert=[related_to(t, f), lower_than(f, or_equal=true), larger_than(f)]"),
        ("f", "float", "@assert=[related_to(t, i), lower_than(i)]"),
    ]
    source = engine.load({"t": {"columns": columns, "rows": rows}})
    assert [failed for *_, failed in found(source, *getattr(engine, "flags", ()))] == [4, 1, 5, 4, 5]


@pytest.mark.parametrize("engine", every_engine("duck", "pg", "bq", without=["sqlite"]), indirect=True)
def test_a_decimal_past_64_bits_is_not_taken_for_its_nearest_float(engine):
    """SQLite has no exact decimals."""
    big = 2**70 + 2**63 + 2**20
    rows = [[big, big], [big + 1, big], [big - 1, big], [-big, -big], [-big - 1, -big]]
    exact = "decimal(28, 0)" if engine.engine != "bigquery" else "decimal"
    columns = [("d", exact, "@assert=[related_to(t, f), lower_than(f, or_equal=true)]"), ("f", "float", "")]
    source = engine.load({"t": {"columns": columns, "rows": rows}})
    assert [failed for *_, failed in found(source, *getattr(engine, "flags", ()))] == [3, 1]


@pytest.mark.parametrize(("child", "parent"), [("hugeint", "uhugeint"), ("uhugeint", "double"), ("hugeint", "double")])
def test_integers_of_128_bits_are_matched_exactly(duck, child, parent):
    tables = {"c": table(("id", child, CHILD[2]), 2**100, 2**100 + 1), "p": table(("id", parent, ""), 2**100)}
    assert found(duck.load(tables)) == [("c", "fail", 1)]


def test_a_table_that_is_rebuilt_while_the_catalog_is_read_keeps_its_checks(pg, monkeypatch):
    pg.load({"t": table(NOT_NULL, None)})
    pause = "DO $$ BEGIN PERFORM pg_advisory_xact_lock(1); END $$;"
    monkeypatch.setattr(postgres, "QUERIES", postgres.QUERIES.replace(";\n\n", f";{pause}", 1))
    with psycopg.connect(pg.source) as loader:
        loader.execute("SELECT pg_advisory_xact_lock(1)")
        loader.execute("CREATE TABLE qa.new (LIKE qa.t INCLUDING ALL); INSERT INTO qa.new VALUES (NULL)")
        loader.execute("DROP TABLE qa.t; ALTER TABLE qa.new RENAME TO t")
        committer = threading.Thread(target=lambda: (wait_for_a_blocked_query(pg), loader.commit()))
        committer.start()
        assert found(pg.source) == [("t", "fail", 1)]
        committer.join()


@pytest.mark.full
@pytest.mark.parametrize("server", ["mariadb", "mysql"])
def test_a_locked_table_is_named_and_waited_for_on_mysql(server, request, caplog):
    import pymysql

    bed = request.getfixturevalue(server)
    bed.load({name: table(NOT_NULL, None) for name in "ab"})
    with pymysql.connect(host="127.0.0.1", port=bed.port, user="root") as holder:
        holder.cursor().execute("LOCK TABLES qa.a WRITE")
        run = scan(bed.source, timeout=20, progress=lambda *_: caplog.messages and holder.query("UNLOCK TABLES"))
    assert caplog.messages == ["Waiting for qa.a, which another session has locked."]
    assert [result.status for result in run.results] == ["fail"] * 2


@pytest.mark.parametrize(
    ("root", "check"),
    [
        ("", "not_percentile_null(0.05)"),
        ("", "not_null(tolerance=0.05)"),
        ("@where=day = 1", "not_null"),
        ("@ignore=1", "not_null"),
    ],
)
def test_a_partition_keeps_a_copied_check_that_its_roots_pass_does_not_imply(pg, root, check):
    pg.run(f"""
        CREATE TABLE qa.ev (day int, a int) PARTITION BY LIST (day);
        CREATE TABLE qa.ev_1 PARTITION OF qa.ev FOR VALUES IN (1);
        CREATE TABLE qa.ev_2 PARTITION OF qa.ev FOR VALUES IN (2);
        INSERT INTO qa.ev SELECT 1, 1 FROM generate_series(1, 100); INSERT INTO qa.ev VALUES (2, NULL);
        COMMENT ON TABLE qa.ev IS '{root}';
        COMMENT ON COLUMN qa.ev.a IS '@assert=[{check}]'; COMMENT ON COLUMN qa.ev_2.a IS '@assert=[{check}]'
    """)
    assert [each[:2] for each in found(pg.source) if each[1] != "pass"] == [("ev_2", "fail")]
