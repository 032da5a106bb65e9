"""What is particular to Spark, on its real Thrift server. The shared cases also run on it."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import sleep
from uuid import uuid4

import pytest

import meta_qa as library
from meta_qa.errors import QueryError, TableError
from meta_qa.integrations import connect
from meta_qa.warehouse import Access
from tests.commands.suites.running import query, verdicts
from tests.oracle import random_case
from tests.warehouses import assert_case, assert_listed, meta_qa, scanned

pytestmark = pytest.mark.full
ENDLESS = "SELECT MAX(id % 7) FROM RANGE(0, 1000000000000, 1, 2)"  # it takes both of the server's cores


def found(results):
    return [r["message"] if r["status"] == "error" else (r["status"], r["failed"]) for r in results]


def test_random_tables_give_the_counts_of_plain_python(spark):
    case = random_case("spark")
    assert_case(case, spark.load(case["tables"]))


def test_text_is_compared_exactly_whatever_its_collation(spark_shop):
    columns = [
        (
            "a",
            "STRING COLLATE UTF8_LCASE",
            "@assert=[one_of(paid), not_duplicates, matches('[a-z]+'), related_to(t, b)]",
        ),
        ("b", "STRING COLLATE UNICODE_CI_AI_RTRIM", "@assert=[one_of(paid), not_duplicates]"),
        ("c", "CHAR(4)", "@assert=[one_of(a), length(max=1)]"),
        ("d", "text", "@assert=[one_of('${java:user.name}\f'), matches('.*\\f')]"),
    ]
    rows = [["paid", "paid", "a", "${java:user.name}\f"], ["PAID", "páid ", "ab", "f"]]
    _, results = scanned(spark_shop.table(columns, rows), "--samples", 5)
    assert found(results) == [("fail", 1) if n else ("pass", 0) for n in (1, 0, 1, 1, 1, 0, 1, 1, 1, 1)]


def test_numbers_are_not_rounded_and_do_not_wrap(spark_shop):
    columns = [
        ("a", "DECIMAL(38, 0)", "@assert=[larger_than(0.6), lower_than(1.4), one_of(1.2), lower_than(b)]"),
        ("b", "DECIMAL(38, 20)", "@assert=[lower_than(10000000000000000000000000000), larger_than(c)]"),
        ("c", "DECIMAL(9, 0)", ""),
        ("n", "int", ""),
    ]
    rows = [[1, "1.00000000000000000001", c, 2**63 - 1] for c in (1, 0, 0)]
    checks = "@assert=[aggregate('avg(c)', min=0.33333333), aggregate('sum(n)', min=0)]"
    _, results = scanned(spark_shop.table(columns, rows, checks))
    assert [r["status"] for r in results] == ["pass", "error", "pass", "pass", "fail", "error", "pass", "pass"], results
    assert "ARITHMETIC_OVERFLOW" in results[1]["message"] and "would round" in results[5]["message"]


def test_integer_keys_are_counted_as_bits_to_the_ends_of_their_types(spark_shop):
    def keys(bits):
        ends = [-(2 ** (bits - 1)), 1 - 2 ** (bits - 1), 2 ** (bits - 1) - 2, 2 ** (bits - 1) - 1]
        return [*ends, *range(-66, 67), None, None, ends[0], ends[-1], -1, 63, 63]

    checks = ["not_duplicates", "not_duplicates(where='{0} < 0')", "not_duplicates(where='{0} IS NULL')"]
    types = {"a": ("TINYINT", 8), "b": ("SMALLINT", 16), "c": ("INT", 32), "d": ("BIGINT", 64)}
    columns = [(name, kind, f"@assert=[{', '.join(checks).format(name)}]") for name, (kind, _) in types.items()]
    source = spark_shop.table(columns, zip(*(keys(bits) for _, bits in types.values()), strict=True))
    found = [(r.status, r.rows, r.failed) for r in library.scan(source).results]
    assert found[0::3] == [("fail", 142, 5)] * 4
    assert found[1::3] == [("fail", 70, 2)] * 4
    assert [status for status, _, _ in found[2::3]] == ["empty"] * 4
    assert "DISTINCT" not in meta_qa("plan", source).output


def test_keys_of_other_types_and_of_several_columns_have_exact_repeats(spark_shop):
    columns = [(name, kind, "@assert=[not_duplicates]") for name, kind in [("f", "float"), ("d", "date")]]
    columns += [("a", "text", ""), ("b", "text", "")]
    rows = [["0.0", "2020-01-01", "x", None], ["-0.0", "2020-01-01", None, "x"], ["NaN", None, "x", "y"]]
    rows += [["NaN", None, "y", "x"], [None, None, None, None]]
    keys = "@assert=[not_duplicates(a, b), not_duplicates(a, b, nulls_equal=true), not_duplicates(a, d)]"
    results = library.scan(spark_shop.table(columns, rows, keys)).results
    assert [(r.rows, r.failed) for r in results] == [(2, 0), (5, 0), (1, 0), (4, 2), (2, 1)]


def test_twelve_tables_with_keys_take_three_queries(spark_shop):
    columns = [("id", "int", "@assert=[not_null, not_duplicates]")]
    tables = {f"t{n:02}": {"columns": columns, "rows": [[64]] * (n + 1)} for n in range(12)}
    run = library.scan(spark_shop.load(tables))
    assert ([r.failed for r in run.results[1::2]], run.queries) == ([*range(12)], 3)


def test_a_window_goes_by_the_partition_column_and_reads_no_other_partition(spark_shop):
    spark_shop.run(
        """CREATE TABLE t (id INT COMMENT '@assert=[not_null, not_duplicates]', made TIMESTAMP, shop INT, day DATE)
        USING parquet PARTITIONED BY (shop, day)""",
        "INSERT INTO t VALUES (NULL, NULL, 1, DATE '2020-01-01'), (1, NULL, 1, DATE '2027-01-01')",
    )
    [(file,)] = spark_shop.run("SELECT input_file_name() FROM t WHERE id IS NULL")
    Path(file.removeprefix("file://")).write_text("not Parquet")
    run = library.scan(spark_shop.source, window=3, now="2027-01-01T12:00:00Z")
    assert ([(r.status, r.rows) for r in run.results], run.queries) == ([("pass", 1), ("pass", 1)], 2)
    assert [r.status for r in library.scan(spark_shop.source).results] == ["error", "error"]


def test_fields_of_records_and_elements_of_arrays_are_checked(spark_shop):
    spark_shop.run(
        """CREATE TABLE t (
            buyer STRUCT<`E mail`: STRING COLLATE UTF8_LCASE COMMENT '@assert=[not_null, not_duplicates]'>,
            lines ARRAY<STRUCT<
                n: BIGINT COMMENT '@assert=[larger_than(0), related_to(t, id)]',
                sku: STRING COMMENT '@assert=[contains(x)]'>> COMMENT '@assert=[length(max=1)]',
            id INT) USING parquet""",
        """INSERT INTO t VALUES (STRUCT('a'), ARRAY(STRUCT(1, 'x'), STRUCT(0, NULL)), 1),
        (STRUCT('A'), ARRAY(STRUCT(2, 'y')), 2), (STRUCT(NULL), ARRAY(STRUCT(2, 'x')), 3)""",
    )
    _, results = scanned(spark_shop.source, "--samples", 5)
    assert found(results) == [("fail", 1), ("pass", 0), *[("fail", 1)] * 4]
    assert_listed(spark_shop, results)


def test_times_outside_pythons_years_are_judged(spark_shop):
    checks = "@assert=[between(min='1900-01-01', max='2100-01-01'), fresh(1)]"
    rows = [[day, day] for day in ("-0044-03-15", "+10000-01-01", "2020-01-01")]
    _, results = scanned(spark_shop.table([("a", "date", checks), ("b", "timestamptz", checks)], rows), "--samples", 5)
    assert [r["status"] for r in results] == ["fail"] * 4, results


def test_a_format_with_its_own_metadata_is_described_and_a_broken_table_spoils_nothing(spark_shop):
    url = "jdbc:derby:memory:other;create=true"
    spark_shop.run(
        f"""CREATE TABLE j USING jdbc OPTIONS (url '{url}', dbtable 'SYSIBM.SYSDUMMY1') COMMENT 'Two\\nlines'""",
        "CREATE TABLE gone (a INT) USING parquet",
        "CREATE VIEW v (a COMMENT '@assert=[not_null]') AS SELECT a FROM gone",
        "DROP TABLE gone",
        "CREATE TABLE h (a INT COMMENT '@assert=[not_null]') STORED AS TEXTFILE",
        "INSERT INTO h VALUES (1)",
    )
    with connect(spark_shop.source) as warehouse:
        table = warehouse.catalog().table("j")
        assert (table.description, [column.name for column in table.columns]) == ("Two\nlines", ["IBMREQD"])
        assert warehouse.outside(["SHOP", "H"]).name == "h"
    assert [(r["table"], r["status"]) for r in scanned(spark_shop.source)[1]] == [
        ("shop.h", "pass"),
        ("shop.v", "error"),
    ]


def test_checks_inside_a_struct_are_found_in_a_format_with_its_own_metadata(spark_shop):
    """Under its long name, Parquet is read as Delta would be. DESCRIBE also cuts a record of this width short."""
    wide = ", ".join(f"f{n}: INT" for n in range(30))
    spark_shop.run(
        f"""CREATE TABLE t (id INT, `the buyer` STRUCT<{wide}, name: STRING COMMENT '@assert=[not_null]'>
        COMMENT '@assert=[not_null]') USING org.apache.spark.sql.parquet""",
        f"INSERT INTO t VALUES (1, STRUCT({'1, ' * 30}NULL))",
    )
    assert [(r["column"], r["status"]) for r in scanned(spark_shop.source)[1]] == [
        ("the buyer", "pass"),
        ("the buyer.name", "fail"),
    ]


def test_the_tables_are_those_of_the_servers_default_catalog(spark_shop, monkeypatch):
    from meta_qa.integrations.spark import session

    other = {
        "spark.sql.catalog.other": "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog",
        "spark.sql.catalog.other.url": f"jdbc:derby:memory:{uuid4().hex};create=true",
        "spark.sql.defaultCatalog": "other",
    }
    spark_shop.run(
        "CREATE TABLE t (old INT) USING parquet", *(f"SET {name}=`{value}`" for name, value in other.items())
    )
    spark_shop.run("CREATE SCHEMA other.shop", "CREATE TABLE other.shop.t (a INT)", "CREATE TABLE other.shop.u (b INT)")
    monkeypatch.setattr(session, "SETTINGS", session.SETTINGS | other)
    with connect(spark_shop.source) as warehouse:
        assert [(t.name, t.columns[0].name) for t in warehouse.catalog().tables] == [("t", "a"), ("u", "b")]


def test_descriptions_are_written_and_put_back(spark_shop):
    def described():
        with connect(spark_shop.source) as warehouse:
            catalog = warehouse.catalog()
        tables = [[t.description, *((c.type, c.description) for c in t.columns)] for t in catalog.tables]
        return catalog.schemas, tables

    spark_shop.run(
        """CREATE TABLE t (a CHAR(3) COMMENT 'Old', s STRUCT<b: STRING COLLATE UTF8_LCASE COMMENT 'Kept'>, day DATE)
        USING parquet PARTITIONED BY (day)""",
        "CREATE VIEW v AS SELECT a FROM t",
    )
    before, text = described(), "It's \\ é ${env:HOME}\nand more"
    own = {"description": text, "columns": {"a": text, "s": text}}
    document = {"tables": {"shop.t": own, "shop.v": {"description": text}}}
    Path("a.json").write_text(json.dumps(document))
    done = meta_qa("annotate", "push", spark_shop.source, "a.json")
    assert done.exit_code == 0, done.output
    t = [text, ("CHAR(3)", text), ("STRUCT<`b`: STRING>", text), ("STRING", "Kept"), ("DATE", "")]
    assert described() == ({}, [t, [text, ("CHAR(3)", "Old")]])
    assert spark_shop.run("SELECT collation(s.b) FROM (SELECT FIRST(s) AS s FROM t)") == [
        ("SYSTEM.BUILTIN.UTF8_LCASE",)
    ]
    [backup] = Path("meta-qa-backups").iterdir()
    assert meta_qa("annotate", "push", spark_shop.source, backup).exit_code == 0
    assert described() == before


def test_a_comment_that_the_metastore_ignores_is_not_called_written(spark_shop):
    spark_shop.run("CREATE TABLE t (a INT) USING parquet")
    Path("a.yaml").write_text("schemas: {shop: New}")
    done = meta_qa("annotate", "push", spark_shop.source, "a.yaml")
    assert (done.exit_code, "took the comment, but did not keep it" in done.output) == (2, True), done.output


def test_a_validatar_suite_of_hive_queries_runs(spark_shop):
    spark_shop.run(
        "CREATE TABLE hits (is_view BOOLEAN, tags STRING, total DECIMAL(9, 2)) PARTITIONED BY (dt STRING)",
        "INSERT INTO hits PARTITION (dt='20270101') VALUES (true, 'a,b', 1.10), (false, 'a', 2.20)",
    )
    views = """SELECT SUM(CASE WHEN is_view = true THEN 1 ELSE 0 END) AS views, SUM(total) AS total,
        MAX(to_date(dt, 'yyyyMMdd')) AS day FROM hits TABLESAMPLE(100 percent) WHERE dt=${DATE}"""
    tags = 'SELECT tag, COUNT(*) AS n FROM hits LATERAL VIEW explode(split(tags, ",")) t AS tag GROUP BY tag'
    queries = [query("V", "hive", views), query("T", "Hive", tags)]
    asserts = ['V.views == 1 && V.total == 3.3 && V.day == "2027-01-01"', "T.n >= 1", "T.n == 2"]
    options = {"sources": {"hive": spark_shop.source}, "parameters": {"DATE": "20270101"}}
    assert verdicts(queries, *asserts, **options) == ["pass", "pass", "fail"]


def test_a_slow_query_is_stopped_on_the_server_and_no_error_quotes_a_row(spark_shop):
    with connect(spark_shop.table([("a", "text", "")], [["secret"]]), Access(timeout=5)) as warehouse:
        with pytest.raises(TableError, match="cancelled after 5"):
            warehouse.fetch(ENDLESS)
        # This needs a core, which it gets only if that query has stopped.
        with pytest.raises(QueryError, match=r"^a value in the data broke the query \(CAST_INVALID_INPUT\)"):
            warehouse.fetch("SELECT CAST(a AS bigint) FROM t")
        with pytest.raises(QueryError, match=r"^\[PARSE_SYNTAX_ERROR\] Syntax error at or near"):
            warehouse.fetch("SELECT 1 +")
        with pytest.raises(QueryError, match="must start with SELECT"):
            warehouse.fetch("DROP TABLE t")
        with pytest.raises(TableError, match=r"^\[TABLE_OR_VIEW_NOT_FOUND\] The table or view `gone` cannot be found"):
            warehouse.fetch("SELECT 1 FROM gone")
    with connect(spark_shop.source) as warehouse, ThreadPoolExecutor() as pool:
        running = pool.submit(warehouse.fetch, ENDLESS)
        sleep(1)
        warehouse.cancel()
        assert str(running.exception(60)) == "the query was cancelled on the server."
    assert spark_shop.run("SELECT a FROM t") == [("secret",)]


def test_a_server_that_is_not_spark_is_refused(spark_shop, monkeypatch):
    from TCLIService import TCLIService

    def as_hive(self, request, real=TCLIService.Client.GetInfo):
        response = real(self, request)
        response.infoValue.stringValue = "Apache Hive"
        return response

    monkeypatch.setattr(TCLIService.Client, "GetInfo", as_hive)
    done = meta_qa("scan", spark_shop.source)
    assert (done.exit_code, 'the server is "Apache Hive"' in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("rest", "message"),
    [("shpo", "`shpo` cannot be found"), ("shop?ssl=true", 'no option "ssl"'), ("shop?auth=x", "auth must be one of")],
)
def test_a_wrong_schema_or_option_is_named(spark_port, rest, message):
    done = meta_qa("scan", f"hive://qa@127.0.0.1:{spark_port}/{rest}")
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


def test_a_table_with_a_variant_is_checked(spark_shop):
    spark_shop.run(
        "CREATE TABLE t (id INT COMMENT '@assert=[larger_than(1)]', body VARIANT COMMENT '@assert=[not_null]')",
        "INSERT INTO t VALUES (1, parse_json('{}')), (2, NULL)",
    )
    assert found(scanned(spark_shop.source)[1]) == [("fail", 1), ("fail", 1)]


def test_an_empty_partition_is_not_a_fresh_one(spark_shop):
    spark_shop.run(
        "CREATE TABLE t (id INT, day DATE COMMENT '@assert=[fresh(days=2)]') USING parquet PARTITIONED BY (day)",
        "INSERT INTO t VALUES (1, DATE '2020-01-01')",
        "ALTER TABLE t ADD PARTITION (day = '2027-01-01')",
    )
    assert [r.status for r in library.scan(spark_shop.source, now="2027-01-01T12:00:00Z").results] == ["fail"]


def test_a_table_that_skips_unreadable_files_is_no_pass(spark_shop):
    options = {"a": "ignoreCorruptFiles 'true'", "b": "IGNOREMISSINGFILES 'TRUE'", "c": "ignoreCorruptFiles 'false'"}
    for name, option in options.items():
        spark_shop.run(f"CREATE TABLE {name} (v INT COMMENT '@assert=[not_null]') USING parquet OPTIONS ({option})")
        spark_shop.run(f"INSERT INTO {name} VALUES (1)")
    _, results = scanned(spark_shop.source)
    assert [r["status"] for r in results] == ["error", "error", "pass"]
    assert "ignoreCorruptFiles=true, which skips" in results[0]["message"]
    assert scanned(spark_shop.source, "--accept-hidden", "*")[0] == 0
