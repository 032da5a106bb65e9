"""A shortcut only saves time: with any one of them switched off, every engine gives the same results."""

import os
from collections import Counter
from datetime import timedelta
from functools import partial
from random import Random

import pytest

import meta_qa
from meta_qa.dialect import Dialect
from meta_qa.execution import planner, shortcuts
from meta_qa.execution.runner import Runner
from tests.engines import every_engine
from tests.oracle import NOW, orphans, repeats
from tests.warehouses import scanned

LOCAL_BIGQUERY = False
SEEDS = range(int(os.environ.get("META_QA_FUZZ", "1")))
TABLES = 10
TAKEN = {  # by each engine; the others take none
    "duck": {"_enforced", "_bitmap", "_distinct_hashes", "_gapless_parent"},
    "pg": {"_enforced", "_distinct_hashes", "_gapless_parent", "_parent_bitmap", "_recent_first"},
    "bq": {"_recent_first"},
    "spark": {"_distinct_hashes"},
    "trino": {"_distinct_hashes"},
}


def random_tables(random, odd_values=()):
    """Rows of (key, ref, at, code). Keys are dense, or nearly so, and references are within them, or nearly so."""
    tables = {}
    for n in range(TABLES):
        first, size = random.choice([-2, 0, 1, 1, 2**53]), random.choice([0, 1, 5, 9, 9])
        keys = list(range(first, first + size))
        if keys and n % 2:
            keys[size // 2] = random.choice([None, first, first + size, 2**62, *odd_values])
        keys += keys[: random.choice([0, 0, 1, 2])]  # as when rows are loaded twice
        age = random.choice([0, 0, 3, -3])
        times = [NOW.replace(tzinfo=None) - timedelta(days=age, hours=random.choice([1, 30])) for _ in keys]
        tables[f"t{n}"] = [[key, None, at] for key, at in zip(keys, times, strict=True)]
    parents = {name: random.choice([other for other in tables if other != name]) for name in tables}
    for name, rows in tables.items():
        known = [row[0] for row in tables[parents[name]] if row[0] is not None] or [1]
        choices = [*known, None, *random.choice([[], [min(known) - 1], [min(known) + 2, max(known) + 1], odd_values])]
        for row in rows:
            row[1] = random.choice(choices)
            row.append(random.choice([None, "a", "A", "a "]) if random.random() < 0.3 else f"code {row[0]}")
    return tables, parents


def described(parent):
    return [
        ("k", "int", "@assert=[not_duplicates]"),
        ("ref", "int", f"@assert=[related_to({parent}, k)]"),
        ("at", "timestamp", "@assert=[fresh(hours=12)]"),
        ("code", "text", "@assert=[not_duplicates]"),
    ]


def expected(tables, parents):
    for name, rows in tables.items():
        keys, refs, times = ([row[n] for row in rows if row[n] is not None] for n in range(3))
        yield repeats(keys)
        yield orphans(refs, [row[0] for row in tables[parents[name]] if row[0] is not None])
        ages = [NOW.replace(tzinfo=None) - at for at in times]
        yield ["pass" if any(-timedelta(days=1) <= age <= timedelta(hours=12) for age in ages) else "fail"]
        yield repeats([row[3] for row in rows if row[3] is not None])


def assert_no_shortcut_matters(engine, scan, wanted, monkeypatch):
    taken = Counter()

    def counted(way):
        def tried(*arguments):
            found = way(*arguments)
            return found and found._replace(
                conclude=lambda *values: taken.update([way.__name__]) or found.conclude(*values)
            )

        return tried

    def verdicts():
        found = ([result["status"], result["rows"], result["failed"]] for result in scan())
        return [verdict[: len(model)] for verdict, model in zip(found, wanted, strict=True)]

    names = sorted(set().union(*TAKEN.values()))
    for name in names:
        monkeypatch.setattr(shortcuts, name, counted(getattr(shortcuts, name)))
    assert verdicts() == wanted
    monkeypatch.setattr(shortcuts, "SMALL", -1)  # which also switches off the batches of small tables
    assert verdicts() == wanted
    for name in list(taken):
        with monkeypatch.context() as patch:
            patch.setattr(shortcuts, name, lambda *_: None)
            assert verdicts() == wanted, f"without {name}"
    monkeypatch.setattr(planner, "shortcuts_for", lambda *_: iter(()))
    monkeypatch.setattr(Dialect, "max_measures", 1)
    assert verdicts() == wanted
    assert set(taken) == TAKEN.get(engine, set())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("engine", every_engine("duck", "pg", "sqlite", "bq"))
def test_fuzz_switching_off_a_shortcut_changes_no_verdict(engine, seed, request, monkeypatch):
    bed = request.getfixturevalue(engine)
    tables, parents = random_tables(Random(f"{engine} {seed}"), [2.5] if engine == "sqlite" else [])
    if engine == "bq":
        by_day = {"timePartitioning": {"type": "DAY", "field": "at"}}
        monkeypatch.setattr(bed, "add", partial(bed.add, **by_day))
    tables_given = {name: [[*row[:2], row[2].isoformat(), row[3]] for row in rows] for name, rows in tables.items()}
    source = bed.load(
        {name: {"columns": described(parents[name]), "rows": rows} for name, rows in tables_given.items()}
    )
    if engine in ("duck", "pg"):
        bed.run("""
            CREATE TABLE qa.u (k bigint PRIMARY KEY); INSERT INTO qa.u VALUES (1), (2);
            COMMENT ON COLUMN qa.u.k IS '@assert=[not_duplicates]';
            CREATE TABLE qa.v (k bigint); INSERT INTO qa.v VALUES (2), (3);
            COMMENT ON COLUMN qa.v.k IS '@assert=[related_to(u)]'
        """)
    wanted = [*expected(tables, parents), *[["pass", 2, 0], ["fail", 2, 1]] * (engine in ("duck", "pg"))]
    if engine == "pg":
        for name in ("t0", "t1", "t2"):
            bed.run(f"""
                ALTER TABLE qa.{name} RENAME TO {name}_all;
                CREATE TABLE qa.{name} (LIKE qa.{name}_all INCLUDING COMMENTS) PARTITION BY RANGE (at);
                ALTER TABLE qa.{name} ATTACH PARTITION qa.{name}_all DEFAULT
            """)
        bed.run("ANALYZE")
    flags = getattr(bed, "flags", ())
    assert_no_shortcut_matters(engine, lambda: scanned(source, *flags)[1], wanted, monkeypatch)


def large_table(bed, monkeypatch, rows, on_table="", **on_columns):
    """Make `qa.t`, which counts as large. Gives its source, and a list that collects the queries that are sent."""
    source = bed.load({"other": {"columns": [("k", "int", "")], "rows": []}})
    comments = "".join(f"COMMENT ON COLUMN qa.t.{c} IS '@assert=[{text}]';" for c, text in on_columns.items())
    bed.run(f"CREATE TABLE qa.t AS {rows}; COMMENT ON TABLE qa.t IS '{on_table}'; {comments} ANALYZE")
    sent, fetch = [], Runner._fetch
    monkeypatch.setattr(shortcuts, "SMALL", -1)
    monkeypatch.setattr(Runner, "_fetch", lambda runner, job: sent.append(job.text) or fetch(runner, job))
    return source, sent


@pytest.mark.parametrize("engine", ["duck", "pg"])
def test_hashes_settle_each_kind_of_key_that_is_unique_and_none_that_repeats(engine, request, monkeypatch):
    rows = """
        SELECT CAST(md5(CAST(i AS TEXT)) AS UUID) AS u, CAST(i AS BIGINT) * 4294967297 AS n, i % 2 AS odd,
            TIMESTAMP '2020-01-01' + i * INTERVAL '1 s' AS moment, DATE '2020-01-01' + CAST(i % 4 AS INT) AS d,
            CASE WHEN i < 3 THEN 'x' || i END AS rare
        FROM generate_series(1, 8) AS g(i)
    """
    keys = ("n, odd", "moment, odd", "odd, rare", "odd, rare, nulls_equal=true", "d, odd")
    on_table = f"@assert=[{', '.join(f'not_duplicates({key})' for key in keys)}]"
    source, sent = large_table(request.getfixturevalue(engine), monkeypatch, rows, on_table, u="not_duplicates")
    found = [(result.rows, result.failed) for result in meta_qa.scan(source).results]
    assert found == [(8, 0), (8, 0), (2, 0), (8, 4), (8, 4), (8, 0)]
    assert sum("GROUP BY" in text for text in sent) == 2
    assert not any('DISTINCT qa_t."u"' in text for text in sent)


def test_keys_with_equal_hashes_are_not_taken_for_repeats(pg, monkeypatch):
    rows = "SELECT md5(i::text) AS k FROM generate_series(1, 5) i"
    source, sent = large_table(pg, monkeypatch, rows, k="not_duplicates")
    monkeypatch.setattr("meta_qa.integrations.postgres.dialect.PostgresDialect.key_hash", lambda *_: "1")
    assert [(result.status, result.failed) for result in meta_qa.scan(source).results] == [("pass", 0)]
    assert len(sent) == 2


def test_hashes_are_not_tried_on_a_key_that_repeated_in_the_last_run(pg, monkeypatch, tmp_path):
    source, sent = large_table(pg, monkeypatch, "SELECT unnest(ARRAY['a', 'a', 'b']) AS k", k="not_duplicates")

    def night():
        sent.clear()
        [result] = meta_qa.scan(source, store=tmp_path / "history.db").results
        return result.failed, ["HASH" in text for text in sent]

    assert [night(), night()] == [(1, [True, False]), (1, [False])]
    pg.run("DELETE FROM qa.t; INSERT INTO qa.t VALUES ('a')")
    assert [night(), night()] == [(0, [False]), (0, [True])]


@pytest.mark.parametrize(
    ("type_name", "first"),
    [("smallint", -(2**15)), ("smallint", 2**15 - 200), ("int", -70), ("bigint", -(2**63)), ("bigint", 2**63 - 200)],
)
def test_a_bitmap_of_a_parent_with_gaps_finds_each_key_and_no_other(pg, monkeypatch, type_name, first):
    present = sorted({0, 199, *Random(first).sample([*range(64), *range(128, 200)], 70)})
    absent = sorted(set(range(200)) - set(present))
    keys = f"CAST('{{{','.join(str(first + place) for place in present)}}}' AS {type_name}[])"
    checks = {f"c{place}": "related_to(p, k)" for place in [*absent[::4], 200]}
    columns = [f"CASE WHEN n = 1 THEN {first + place} ELSE k END::{type_name} AS c{place}" for place in absent[::4]]
    rows = f"SELECT k, {', '.join(columns)}, 2::bigint << 40 AS c200 FROM unnest({keys}) WITH ORDINALITY AS u(k, n)"
    source, sent = large_table(pg, monkeypatch, rows, k="related_to(p, k)", **checks)
    pg.run(f"CREATE TABLE qa.p AS SELECT unnest({keys}) AS k; ANALYZE")
    assert [result.failed for result in meta_qa.scan(source).results] == [0, *[1] * len(columns), len(present)]
    assert sum("GET_BIT" in text for text in sent) == len(checks) + 1
    assert sum("NOT EXISTS" in text for text in sent) == len(checks)


@pytest.mark.parametrize(
    ("change", "failed"),
    [("DELETE FROM qa.p WHERE k = 3", 1), ("INSERT INTO qa.p VALUES (900); INSERT INTO qa.t VALUES (900)", 0)],
)
def test_a_parent_that_changes_before_its_bitmap_is_made_is_judged_as_it_then_is(pg, monkeypatch, change, failed):
    source, _ = large_table(pg, monkeypatch, "SELECT unnest(ARRAY[1, 3, 7]) AS k", k="related_to(p, k)")
    pg.run("CREATE TABLE qa.p AS TABLE qa.t; ANALYZE")
    fetch, changed = Runner._fetch, []

    def after_a_change(runner, job):
        if "GET_BIT" in job.text:
            changed.append(pg.run(change))
        return fetch(runner, job)

    monkeypatch.setattr(Runner, "_fetch", after_a_change)
    assert [result.failed for result in meta_qa.scan(source).results] == [failed]
    assert len(changed) == 1


@pytest.mark.parametrize(
    ("change", "failed"),
    [
        ("INSERT INTO qa.t VALUES (3)", 0),
        ("ALTER TABLE qa.t DROP CONSTRAINT t_pkey; INSERT INTO qa.t VALUES (1)", 1),
        ("ALTER TABLE qa.t RENAME TO old; CREATE TABLE qa.t AS SELECT 1 AS k FROM qa.old", 1),
        ("CREATE TABLE qa.heir () INHERITS (qa.t); INSERT INTO qa.heir VALUES (1)", 1),
    ],
)
def test_a_key_spares_the_count_only_if_it_outlasts_the_scan(pg, monkeypatch, change, failed):
    source, sent = large_table(pg, monkeypatch, "SELECT unnest(ARRAY[1, 2]) AS k", k="not_duplicates")
    pg.run("ALTER TABLE qa.t ADD PRIMARY KEY (k)")
    fetch = Runner._fetch

    def after_a_change(runner, job):
        if not sent:
            pg.run(change)
        return fetch(runner, job)

    monkeypatch.setattr(Runner, "_fetch", after_a_change)
    assert [result.failed for result in meta_qa.scan(source).results] == [failed]
    assert sum("DISTINCT" in text for text in sent) == failed


def test_equal_values_are_counted_only_for_an_order_that_fails(pg, monkeypatch, tmp_path):
    source, sent = large_table(pg, monkeypatch, "SELECT 1 AS a, 2 AS b", a="lower_than(b)")

    def night():
        sent.clear()
        [result] = meta_qa.scan(source, store=tmp_path / "history.db").results
        return "only equal values fail" in result.message, ['"a" = qa_t."b"' in text for text in sent]

    assert night() == (False, [False])
    pg.run("UPDATE qa.t SET b = 1")
    assert [night(), night()] == [(True, [False, True]), (True, [True])]
