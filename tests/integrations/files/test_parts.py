"""A folder of Parquet parts as one table, and how such a folder is told from one of several tables."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest

from meta_qa.errors import MetaQaError
from meta_qa.integrations import connect
from meta_qa.integrations.files import memory
from tests.integrations.files.test_reading import outcomes, run
from tests.integrations.files.test_sources import contents, saved, scan
from tests.warehouses import meta_qa

UUID = "3f2a1c9e-5b7d-4e8f-9a0b-1c2d3e4f5a6b"


def part(path, select="SELECT 1 AS id"):
    duckdb.sql(select).write_parquet(str(saved("next.parquet", "")))
    Path("next.parquet").replace(saved(path, ""))


def parts(*paths):
    for path in paths:
        part(path) if "parquet" in path or "_0" in path else saved(path, "id\n1\n")


def tables(source):
    with connect(source) as warehouse:
        return {table.name: table.rows for table in warehouse.catalog().tables}


def test_what_spark_leaves_beside_its_parts_is_not_read():
    part(f"orders/day=2027-01-01/part-00000-{UUID}.c000.snappy.parquet")
    part(f"orders/day=__HIVE_DEFAULT_PARTITION__/part-00001-{UUID}.c000.snappy.parquet", "SELECT 2 AS id")
    part("orders/_temporary/0/day=2027-01-01/part-00002.parquet", "SELECT 3 AS id")
    for name in ("_SUCCESS", "README.md", "day=2027-01-01/.part-00000.parquet.crc", "day=2027-01-01_$folder$"):
        saved(f"orders/{name}", "")
    assert contents("orders") == ({"id": "INTEGER", "day": "DATE"}, [(1, date(2027, 1, 1)), (2, None)])
    checks = {"id": "@assert=[larger_than(1)]", "day": "@assert=[not_null]"}
    results = scan("orders/", {"orders": {"columns": checks}})[1]
    assert outcomes(results) == [("fail", 1, 2), ("fail", 1, 2)]
    assert sorted(duckdb.sql(each["sql"]).fetchall()[0][0] for each in results) == [1, 2]


@pytest.mark.parametrize(
    ("written", "type_name", "values"),
    [
        (["-5", "01", "12"], "BIGINT", [-5, 1, 12]),
        (["01234", "75001"], "VARCHAR", ["01234", "75001"]),
        (["NULL", "__HIVE_DEFAULT_PARTITION__"], "VARCHAR", ["NULL", None]),
        (["false", "true"], "BOOLEAN", [False, True]),
        (["2027-01-31", "2027-02-31"], "VARCHAR", ["2027-01-31", "2027-02-31"]),
        (["2027-01-31 06%3A00%3A00"], "TIMESTAMP", [datetime(2027, 1, 31, 6)]),
        (["", "Zo%C3%AB+", "[a]*'", "a%2Fb%3D%25"], "VARCHAR", ["", "Zoë+", "[a]*'", "a/b=%"]),
    ],
)
def test_a_partition_column_has_the_type_that_all_its_values_fit(written, type_name, values):
    parts(*(f"run=1/t/k={each}/part-0.parquet" for each in written))
    assert contents("./run=1/t") == ({"id": "INTEGER", "k": type_name}, [(1, each) for each in values])


def test_null_is_what_older_duckdb_calls_the_partition_of_nulls():
    parts("t/k=1/data_0.parquet", "t/k=NULL/data_0.parquet")
    assert contents("t")[1] == [(1, 1), (1, None)]


def test_the_folders_that_arrow_and_duckdb_write_give_their_rows_back():
    rows = [(1, "a b/c", 1), (2, None, 2), (3, "é=%", None)]
    table = pa.table(dict(zip(("file_index", "k", "n"), zip(*rows, strict=True), strict=True)))
    pyarrow.dataset.write_dataset(table, "a", format="parquet", partitioning=["k", "n"], partitioning_flavor="hive")
    pyarrow.parquet.write_to_dataset(table, "b", ["k", "n"])
    duckdb.from_arrow(table).write_parquet("c", partition_by=["k", "n"])
    duckdb.from_arrow(table).write_parquet("d", partition_by=["k"], write_partition_columns=True)
    assert [sorted(contents(folder)[1]) for folder in "abcd"] == [rows] * 4


def test_parts_may_add_reorder_and_widen_columns():
    part("t/part-0.parquet", "SELECT 1::SMALLINT AS id, 1.5 AS price, {'a': 1} AS s")
    part("t/part-1.parquet", "SELECT 'x' AS note, 5000000000 AS ID, 10.25 AS price, {'b': 'y', 'a': 2} AS s")
    pyarrow.parquet.write_table(pa.table({"id": [3], "note": [None], "never": [None]}), "t/part-2.parquet")
    part("t/part-3.parquet", "SELECT 4 AS id WHERE false")
    assert contents("t")[1] == [
        (1, Decimal("1.5"), {"a": 1, "b": None}, None, None),
        (5000000000, Decimal("10.25"), {"a": 2, "b": "y"}, "x", None),
        (3, None, None, None, None),
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1", "'1'"),
        ("9007199254740993", "1e0"),
        ("true", "2"),
        ("DATE '2027-01-01'", "TIMESTAMP '2027-01-01'"),
        ("{'a': [1]}", "{'a': ['1']}"),
        ("[1]", "1"),
        ("1::DECIMAL(38, 0)", "0.5::DECIMAL(38, 30)"),
    ],
)
def test_parts_whose_types_would_change_a_value_are_refused(one, other):
    part("t/part-0.parquet", f"SELECT {one} AS v"), part("t/part-1.parquet", f"SELECT {other} AS v")
    with pytest.raises(MetaQaError, match=r'column "v", which is .* in part-0\.parquet and .* in part-1\.parquet'):
        contents("t")


@pytest.mark.parametrize("kept", [0, 4, 100, -1])
def test_a_part_that_is_empty_or_cut_short_is_named(kept):
    parts("t/k=1/part-0.parquet", "t/k=2/part-0.parquet")
    saved("t/k=2/part-0.parquet", Path("t/k=2/part-0.parquet").read_bytes()[:kept])
    with pytest.raises(MetaQaError, match=r"its part k=2/part-0\.parquet is empty, cut short or not Parquet"):
        contents("t")


def test_parts_with_a_short_ending_are_read():
    for name in ("part-0.parquet", "late.parq", "later.pq"):
        part(f"t/{name}")
    assert tables("t") == {"t": 3}


def test_a_partition_that_is_a_link_to_nothing_is_an_error():
    part("t/k=1/part-0.parquet")
    Path("t/k=2").symlink_to("unmounted")
    with pytest.raises(MetaQaError, match="k=2 is a link to something that is gone"):
        contents("t")


def test_a_part_that_goes_while_a_command_runs_is_an_error():
    parts("t/k=[1]/part-0.parquet", "t/k=2/part-0.parquet", "t/k=[3]/part-0.parquet")
    with connect("t") as warehouse:
        assert warehouse.fetch("SELECT sum(id) FROM t").rows == [(3,)]
        Path("t/k=[1]/part-0.parquet").unlink()
        with pytest.raises(MetaQaError, match=r"part-0\.parquet"):
            warehouse.fetch("SELECT sum(id), max(k) FROM t")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["part-0.parquet", "part-1.parquet"], {"lake": 2}),
        (["part-0.parquet", "_started_1", "_committed_1"], {"lake": 1}),
        (["data_0.parquet", "data_1.parquet"], {"lake": 2}),
        (["000000_0", "000001_0"], {"lake": 2}),
        (["0000_part_00.parquet", "0001_part_00.parquet"], {"lake": 2}),
        (["2026/12/a.parquet", "2027/01/a.parquet"], {"lake": 2}),
        (["out1.parquet", "out2.parquet", "_SUCCESS"], {"lake": 2}),
        (["data_1.parquet", "data_2.parquet"], {"data_1": 1, "data_2": 1}),
        (["sales_2026.parquet", "sales_2027.parquet"], {"sales_2026": 1, "sales_2027": 1}),
        (["part.parquet", "partsupp.parquet", "_SUCCESS"], {"part": 1, "partsupp": 1}),
        (["a.csv", "a/part-0.parquet", "a/part-1.parquet", "old/a.parquet", "old/b.parquet", "raw/a.csv"], {"a": 1}),
        (["a.csv", "b.parquet", "day=1/a.parquet"], {"a": 1, "b": 1}),
        (["a.csv", "b/k=1/x.parquet", "c.parquet/x.parquet"], {"a": 1, "b": 1, "c": 1}),
        (["a/1.parquet", "a/2.parquet", "b/2027/part-0.parquet"], {"a": 2, "b": 1}),
    ],
)  # fmt: skip
def test_a_folder_is_one_table_only_if_it_holds_nothing_but_parts(files, expected):
    parts(*(f"lake/{each}" for each in files))
    assert tables("lake") == expected


def test_a_setting_overrules_the_names_of_the_files():
    parts("t/part-0.parquet", "t/part-1.parquet")
    assert tables("t?parts=false") == {"part-0": 1, "part-1": 1}
    parts("t/extra.parquet")
    assert tables("t") == {"extra": 1, "part-0": 1, "part-1": 1}
    assert tables("t?parts=true") == {"t": 3}


@pytest.mark.parametrize(
    ("source", "files", "cause"),
    [
        ("t", ["k=1/a.parquet", "k=2/a.csv"], "k=2/a.csv lies among its parts"),
        ("t", ["part-0.parquet", "part-1.parquet.tmp"], "part-1.parquet.tmp lies among its parts"),
        ("t", ["part-0.parquet", "_started_1", "_committed_1", "_started_2"], "left _started_2 has not finished"),
        ("t", ["k=1/a.parquet", "j=2/a.parquet"], "not partitioned by the same columns"),
        ("t", ["k=1/a.parquet", "part-0.parquet"], "not partitioned by the same columns"),
        ("t", ["part-0.parquet", "backup/part-0.parquet"], "the folder backup holds Parquet and is no partition"),
        ("t", ["data/k=1/a.parquet", "metadata/v1.metadata.json"], "it is an Iceberg table"),
        ("t/data", ["data/k=1/a.parquet", "metadata/v1.metadata.json"], "is a piece of the table"),
        ("t/data", [f"data/k=1/00000-0-{UUID}-00001.parquet"], "files of an Iceberg table"),
        ("t", ["k=1/a.parquet", ".hoodie/hoodie.properties"], "it is a Hudi table"),
        ("t", ["part-0.parquet", "_spark_metadata/0"], "the output of a Spark stream"),
        ("t", ["k=1/a.parquet", "k=1/_delta_log/0.json"], "files of a Delta table"),
        ("./t/k=1/j=1", ["k=1/j=1/part-0.parquet", "_delta_log/0.json"], "is a piece of the table"),
    ],
)
def test_a_folder_whose_files_may_not_be_just_its_rows_is_refused(source, files, cause):
    parts(*(f"t/{each}" for each in files))
    with pytest.raises(MetaQaError, match=cause):
        tables(source)


def test_a_bad_table_among_others_costs_only_its_own_checks():
    parts("lake/good/part-0.parquet"), saved("lake/bad/part-0.parquet", "")
    code, results = scan("lake", {name: {"description": "@assert=[row_count(min=1)]"} for name in ("bad", "good")})
    assert (code, [each["status"] for each in results]) == (3, ["error", "pass"])
    assert "its part part-0.parquet is empty" in results[0]["message"]


def test_a_folder_of_parts_is_compared_with_a_file_of_another_name():
    part("new/k=1/part-0.parquet"), part("old.parquet", "SELECT 1 AS id, 1::BIGINT AS k")
    code, results = run("compare", "rows", "old.parquet", "new", "--primary-keys", "id")
    assert (code, {each["status"] for each in results}) == (0, {"pass"})


def test_work_that_exceeds_the_limit_of_memory_goes_to_the_disk(monkeypatch):
    monkeypatch.setattr(memory, "LEAST", 80_000_000)
    monkeypatch.setattr(memory, "PER_THREAD", 0)
    part("t/part-0.parquet", "SELECT repeat('x', 100) || n AS id FROM range(1000000) t(n)")  # 100 MB
    with connect("t") as warehouse:
        warehouse.database.execute("SET threads = 1")
        assert warehouse.fetch("SELECT count(DISTINCT id) FROM t").rows == [(1_000_000,)]
        assert warehouse.fetch("SELECT current_setting('memory_limit')").rows == [("76.2 MiB",)]


def test_a_report_is_not_written_over_a_part():
    parts("t/k=1/part-0.parquet")
    checks = saved("checks.yaml", "tables: {t: {description: '@assert=[row_count(min=1)]'}}")
    done = meta_qa("scan", "t", "--annotations", checks, "--format", "json", "--output", "t/k=1/part-0.parquet")
    assert (done.exit_code, tables("t")) == (2, {"t": 1})
