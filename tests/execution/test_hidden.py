"""One rule for data that row-level security hides: in scans, comparisons and suggestions, and through any view."""

import uuid

import pytest

from meta_qa import suite
from meta_qa.integrations.postgres.warehouse import Postgres
from tests.commands.compare.comparing import compared
from tests.warehouses import meta_qa, scanned

ROWS = "RETURNS TABLE (id bigint, amount bigint)"
OBJECTS = f"""
    SET search_path = qa;
    CREATE VIEW invoker WITH (security_invoker) AS SELECT * FROM secret;
    CREATE VIEW definer AS SELECT * FROM secret;
    CREATE FUNCTION direct() {ROWS} LANGUAGE sql AS 'SELECT * FROM qa.secret';
    CREATE FUNCTION on_view() {ROWS} LANGUAGE sql AS 'SELECT * FROM qa.invoker';
    CREATE FUNCTION on_definer() {ROWS} LANGUAGE sql AS 'SELECT * FROM qa.definer';
    CREATE FUNCTION on_function() {ROWS} LANGUAGE sql AS 'SELECT * FROM qa.direct()';
    CREATE FUNCTION atomic() {ROWS} LANGUAGE sql BEGIN ATOMIC SELECT * FROM invoker; END;
    CREATE FUNCTION as_owner() {ROWS} LANGUAGE sql SECURITY DEFINER AS 'SELECT * FROM qa.direct()';
    CREATE FUNCTION built() {ROWS} LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE 'TABLE qa.sec' || 'ret'; END $$;
    CREATE FUNCTION amount_of(int) RETURNS bigint LANGUAGE sql AS 'SELECT amount FROM qa.secret WHERE id = $1';
    CREATE FUNCTION negated(int) RETURNS int LANGUAGE sql AS 'SELECT -$1';
    CREATE OPERATOR @@@ (RIGHTARG = int, FUNCTION = amount_of)
"""
FILTERED = [
    *(f"SELECT * FROM {name}()" for name in ("direct", "on_view", "on_function", "atomic", "built")),
    "SELECT * FROM invoker",
    "SELECT amount_of(n) AS amount FROM generate_series(1, 2) AS n",
    "SELECT @@@ n AS amount FROM generate_series(1, 2) AS n",
    "SELECT unnest(xpath('//amount/text()', query_to_xml('TABLE qa.secret', false, false, '')))::text::int AS amount",
]
WHOLE = [
    "SELECT * FROM definer",
    "SELECT * FROM on_definer()",
    "SELECT * FROM as_owner()",
    "SELECT negated(1) AS amount",
]


@pytest.fixture
def reader(pg, postgres_server):
    """The URL of a role that sees only the first row of qa.secret. The second has a negative amount."""
    role = f"reader_{uuid.uuid4().hex[:8]}"
    pg.table([("id", "int", ""), ("amount", "int", "")], [[1, 5], [2, -5]], name="secret")
    pg.run(f"""
        CREATE ROLE {role} LOGIN PASSWORD 'pw'; GRANT USAGE ON SCHEMA qa TO {role};
        GRANT SELECT ON qa.secret TO {role}; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {role};
        ALTER TABLE qa.secret ENABLE ROW LEVEL SECURITY; CREATE POLICY first ON qa.secret USING (id = 1)
    """)
    return postgres_server.url(pg.source.rpartition("/")[2], role, "pw")


def test_a_policy_is_followed_through_views_functions_and_operators(pg, reader):
    views = (
        f"CREATE VIEW v{n:02} AS {query}; COMMENT ON COLUMN v{n:02}.amount IS '@assert=[larger_than(0)]'"
        for n, query in enumerate(FILTERED + WHOLE)
    )
    pg.run(";".join([OBJECTS, *views]))
    doubt = "nothing wrong was seen, but row-level security on qa.secret may hide rows. If that"
    found = [(result["status"], "row-level" in result["message"]) for result in scanned(reader)[1]]
    assert found == [("error", True)] * len(FILTERED) + [("fail", False)] * len(WHOLE)
    assert scanned(reader, "--table", "v00")[1][0]["message"].startswith(doubt)
    assert [result["status"] for result in scanned(pg.source)[1]] == ["fail"] * len(found)


@pytest.mark.parametrize("other_policy", ["ENABLE", "DISABLE"])
def test_a_policy_that_begins_during_the_scan_is_an_error(pg, reader, monkeypatch, other_policy):
    pg.table([("a", "int", "@assert=[not_null]")], [[1], [None]])
    pg.run(f"ALTER TABLE qa.secret {other_policy} ROW LEVEL SECURITY; CREATE POLICY filled ON qa.t USING (a = 1)")
    catalog = Postgres.catalog

    def before_the_policy(self):
        found = catalog(self)
        pg.run("ALTER TABLE qa.t ENABLE ROW LEVEL SECURITY")
        return found

    monkeypatch.setattr(Postgres, "catalog", before_the_policy)
    [result] = scanned(reader)[1]
    assert result["status"] == "error"
    assert 'policy for table "t", which the catalog did not show when the run began' in result["message"]


def test_a_match_in_a_filtered_parent_stands_and_an_orphan_is_an_error_until_the_parent_is_accepted(pg, reader):
    pg.table([(name, "int", "@assert=[related_to(secret, id)]") for name in "ab"], [[1, 2]])
    matched, unmatched = scanned(reader)[1]
    assert (matched["status"], unmatched["status"], unmatched["failed"]) == ("pass", "error", None)
    assert unmatched["message"] == (
        "1 of 1 value has no match in qa.secret.id, but row-level security on qa.secret may hide rows. "
        "If that is the data you mean to check, add --accept-hidden qa.secret."
    )
    assert [result["status"] for result in scanned(reader, "--accept-hidden", "qa.secret")[1]] == ["pass", "fail"]


def test_a_difference_says_that_rows_may_be_hidden(pg, reader):
    pg.run("CREATE TABLE qa.copy AS TABLE qa.secret")
    done = meta_qa("compare", "columns", reader, reader, "--table", "secret=copy", "--format", "json")
    assert done.exit_code == 1
    assert "; but in the source row-level security on qa.secret may hide rows" in done.stdout


def test_a_mask_that_the_engine_finds_late_is_heeded_by_scan_compare_and_suggest(pg, monkeypatch):
    monkeypatch.setattr(Postgres, "masked", lambda self, table, column: "it is masked" * (column.name == "status"))
    rows = [[n, "ab"[n % 2], "cd"[n % 2]] for n in range(400)]
    pg.table([("id", "int", ""), ("status", "text", ""), ("kind", "text", "")], rows)
    draft = meta_qa("suggest", pg.source).stdout
    assert ("one_of(c, d)" in draft.replace("'", ""), "status" in draft) == (True, False)
    assert compared("rows", pg.source, pg.source, "--table", "t", "--primary-keys", "id")[0] == 3
    pg.run("COMMENT ON COLUMN qa.t.status IS '@assert=[not_null]'; COMMENT ON COLUMN qa.t.kind IS '@assert=[not_null]'")
    assert [result["status"] for result in scanned(pg.source)[1]] == ["error", "pass"]


@pytest.mark.parametrize(
    ("rows", "name"), [("qa.secret", "qa.secret"), ("qa.invoker", "qa.invoker"), ("qa.direct()", "query")]
)
def test_a_query_of_a_suite_or_a_comparison_does_not_pass_on_filtered_rows(pg, reader, tmp_path, rows, name):
    pg.run(OBJECTS)
    query, path = f"SELECT count(*) AS n FROM {rows} WHERE amount < 0", tmp_path / "suite.yaml"
    path.write_text(
        f"queries: [{{name: Q, engine: db, value: '{query}'}}]\ntests: [{{name: none, asserts: ['Q.n == 0']}}]"
    )
    [doubted] = suite(path, sources={"db": reader}).results
    assert doubted.message == (
        "nothing wrong was seen, but row-level security on qa.secret may hide rows. "
        f"If that is the data you mean to check, add --accept-hidden {name}."
    )
    [accepted] = suite(path, sources={"db": reader}, accept_hidden=name).results
    [whole] = suite(path, sources={"db": pg.source}).results
    assert (doubted.status, accepted.status, whole.status) == ("error", "pass", "fail")
    assert compared("columns", reader, reader, "--source-query", query, "--target-query", "SELECT 0 AS n")[0] == 3
