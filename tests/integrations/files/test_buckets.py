"""Files, parts and Delta tables at s3:// and gs://, on loopback."""

import json
import os
import shutil
from datetime import date, timedelta
from pathlib import Path
from uuid import uuid4

import duckdb
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from meta_qa.errors import MetaQaError
from meta_qa.execution.shortcuts import SMALL
from meta_qa.integrations import connect
from tests.integrations.files.test_delta import WITH_VECTORS, actions, delete_by_vector, field
from tests.integrations.files.test_parts import part, tables
from tests.integrations.files.test_reading import outcomes, run
from tests.integrations.files.test_sources import contents, saved, scan
from tests.warehouses import NOW, meta_qa, scanned

MADE_UP_LOGIN = {
    "AWS_ACCESS_KEY_ID": "made-up-key-id",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret",
    "AWS_SESSION_TOKEN": "made-up-token",
}


@pytest.fixture(scope="module")
def server():
    from tools.beds.buckets import serving

    with serving() as bucket:
        yield bucket


@pytest.fixture
def bucket(server, monkeypatch):
    """The bucket, with none of this machine's logins in reach."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "CLOUDSDK_"))]:
        monkeypatch.delenv(name)
    nowhere = dict.fromkeys(
        ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG"), "none"
    )
    for name, value in (server.environment | nowhere | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)
    server.served.clear()
    server.refused = ""
    return server


@pytest.fixture
def root():
    """A folder, whose name is also this test's own prefix in the bucket."""
    return f"run{uuid4().hex}"


def url(path, scheme="s3"):
    return f"{scheme}://lake/{path}?anonymous=true"


def orders(folder, ids, **options):
    schema = pa.schema([field("id", pa.int64(), "Key;@assert=[not_null, not_duplicates]"), ("k", pa.string())])
    rows = pa.table([ids, ["a b/%é"] * len(ids)], schema=schema)
    write_deltalake(folder, rows, partition_by="k", description="Orders", mode="overwrite", **options)


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_every_kind_of_table_gives_the_rows_that_it_has_on_disk(bucket, root, scheme):
    orders(f"{root}/orders", [1, 2, 2], configuration=WITH_VECTORS)
    delete_by_vector(f"{root}/orders", *actions(f"{root}/orders", "add"), [2])
    part(f"{root}/parts/k=a%2Fb [1]/part-0.parquet"), saved(f"{root}/parts/_SUCCESS", "{}")
    part(f"{root}/one.parquet"), saved(f"{root}/text.csv.gz", "id\n1\n"), saved(f"{root}/lines.jsonl", '{"id": 1}')
    bucket.upload(root, scheme)
    assert tables(url(root, scheme)) == {"lines": 1, "one": 1, "orders": 2, "parts": 1, "text": 1}
    for name in os.listdir(root):
        assert contents(url(f"{root}/{name}", scheme)) == contents(f"{root}/{name}")


@pytest.mark.parametrize("name", ["a#1", "a b", "a%20b", "é"])
def test_a_key_is_taken_as_it_is_written(bucket, root, name):
    orders("t", [1])
    Path(root).mkdir(), Path("t").rename(f"{root}/{name}")
    bucket.upload(root)
    assert tables(url(f"{root}/{name}")) == {name: 1}


def test_every_command_takes_a_bucket(bucket, root):
    orders(f"{root}/orders", [1, 2, 2]), part("copy.parquet", "SELECT unnest([1, 2, 3])::BIGINT AS id, 'a b/%é' AS k")
    bucket.upload(root)
    source = url(f"{root}/orders")
    code, results = scanned(source, "--samples", "5")
    assert (code, outcomes(results), len(results[1]["samples"])) == (1, [("pass", 0, 3), ("fail", 1, 3)], 2)
    assert '"orders"' in meta_qa("plan", source).stdout
    assert meta_qa("lint", source).exit_code == meta_qa("docs", source, "site").exit_code == 0
    assert "Key" in next(Path("site").rglob("*orders*.md")).read_text()
    assert "orders" in meta_qa("suggest", source).stdout
    assert "not_duplicates" in meta_qa("annotate", "pull", source).stdout
    assert {each["status"] for each in run("doctor", source)[1]} == {"pass", "empty"}
    assert run("compare", "schema", source, f"{root}/orders")[0] == 0
    code, results = run("compare", "rows", source, "copy.parquet")
    assert (code, max(each["failed"] or 0 for each in results)) == (1, 1)


def test_history_and_monitors_follow_a_table_from_night_to_night(bucket, root):
    days = [date(2026, 12, 31) - timedelta(days) for days in range(35) for _ in range(100)]
    schema = pa.schema([field("id", pa.int64(), "@assert=[not_null]"), ("day", pa.date32())])
    write_deltalake(root, pa.table([range(len(days)), days], schema=schema))
    bucket.upload(root)
    code, results = scanned(url(root), "--monitor")
    assert (code, {each["status"] for each in results} - {"empty"}) == (0, {"pass"})
    write_deltalake(root, pa.table([[None], [date(2027, 1, 1)]], schema=schema), mode="append")
    bucket.upload(root)
    code, results = scanned(url(f"{root}/"), "--monitor", "--now", "2027-01-02T12:00:00Z")
    broken = {each["check"]: each["change"] for each in results if each["status"] in ("fail", "warn")}
    assert (code, broken["not_null"], len(broken) > 1) == (1, "new", True)
    assert meta_qa("history").stdout.count(f"s3://lake/{root}") == 2


@pytest.mark.parametrize("kind", ["parts", "delta"])
def test_only_the_columns_and_partitions_that_checks_need_are_fetched(bucket, root, kind):
    rows = duckdb.sql(
        "SELECT n AS id, sha256(n::TEXT) AS wide, DATE '2027-01-01' - n::INT % 4 AS day FROM range(80000) t(n)"
    )
    if kind == "delta":
        write_deltalake(root, rows.to_arrow_table(), partition_by="day")
    else:
        rows.write_parquet(root, partition_by=["day"])
    bucket.upload(root)
    size = sum(file.stat().st_size for file in Path(root).rglob("*.parquet"))

    def fetched(column, scope=""):
        bucket.served.clear()
        checks = {"description": scope, "columns": {column: "@assert=[not_duplicates]"}}
        [result] = scan(url(root), {root: checks}, "--no-store")[1]
        parts = [each for each in bucket.served if each.path.endswith(".parquet")]
        return result["rows"], sum(each.size for each in parts) / size

    assert fetched("id") == (80000, pytest.approx(0.1, abs=0.1))
    assert fetched("wide", "@where=\"day = DATE '2027-01-01'\"") == (20000, pytest.approx(0.25, abs=0.05))
    assert fetched("wide", "@window=1") == (40000, pytest.approx(0.5, abs=0.05))


def test_a_unique_text_key_of_a_large_table_is_fetched_once(bucket, root):
    part(f"{root}/part-0.parquet", f"SELECT md5(n::TEXT) AS id FROM range({SMALL + 1}) t(n)")
    bucket.upload(root)
    results = scan(url(root), {root: {"columns": {"id": "@assert=[not_blank, not_duplicates]"}}})[1]
    assert outcomes(results) == [("pass", 0, SMALL + 1)] * 2
    assert sum(each.size for each in bucket.served) < 1.1 * os.path.getsize(f"{root}/part-0.parquet")


def test_tables_that_a_bucket_holds_and_are_not_read_are_errors(bucket, root):
    for name in ("good", "lost", "silver/deep"):
        orders(f"{root}/{name}", [1])
    shutil.rmtree(f"{root}/lost/_delta_log"), part(f"{root}/raw/_temporary/part-0.parquet")
    bucket.upload(root)
    results = scan(url(root), {}, "--no-store")[1]
    errors = {each["table"]: each["message"] for each in results if each["status"] == "error"}
    assert list(errors) == ["main.lost", "main.silver"]
    assert "no _delta_log" in errors["main.lost"] and "the Delta table silver/deep is" in errors["main.silver"]


@pytest.mark.parametrize("refused", ["lake", "_delta_log", ".parquet", ".csv", "orders"])
def test_a_refusal_is_an_error_and_no_credential_is_kept_or_shown(bucket, root, monkeypatch, capfd, refused):
    orders(f"{root}/orders", [1]), saved(f"{root}/text.csv", "id\n1\n")
    bucket.upload(root)
    for name, value in MADE_UP_LOGIN.items():
        monkeypatch.setenv(name, value)
    bucket.refused = refused
    checks = saved("checks.yaml", json.dumps({"tables": {"text": {"columns": {"id": "@assert=[not_null]"}}}}))
    flags = ("--annotations", checks, "--now", NOW, "--store", "past.db", "--docs", "site", "--format", "json")
    done = meta_qa("scan", f"s3://lake/{root}", *flags)
    assert done.exit_code in (2, 3) and "access is denied" in done.output, done.output
    assert all("made-up-key-id" in each.login for each in bucket.served)
    written = b"".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())
    assert "made-up" not in f"{done.output} {capfd.readouterr()} {written}"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("s3://lake/t", "no credentials were found. Set AWS_PROFILE"),
        ("gs://lake/t", "no credentials were found. Run `gcloud"),
        ("s3://none/t?anonymous=true", "there is no such bucket"),
        ("s3://lake/none.csv?anonymous=true", "it does not exist"),
        ("gs://lake/none?anonymous=true", "it does not exist"),
        ("s3://id:made-up@lake/t", "with its credentials in the environment"),
        ("s3://lake/t?secret=made-up", "secret"),
    ],
)
def test_a_source_that_cannot_be_opened_says_why(bucket, source, cause):
    done = meta_qa("scan", source)
    assert (done.exit_code, cause in done.output, "made-up" in done.output) == (2, True, False), done.output


def test_a_part_that_is_empty_is_an_error(bucket, root):
    part(f"{root}/part-0.parquet"), saved(f"{root}/part-1.parquet", "")
    bucket.upload(root)
    with pytest.raises(MetaQaError, match=r"its part part-1\.parquet is empty"):
        contents(url(root))


@pytest.mark.parametrize(
    ("pattern", "kept", "cause"),
    [
        ("*/*.parquet", 0, "replaced or cut short"),
        ("*/*.parquet", -1, "replaced or cut short"),
        ("*/*1.json", 0, "empty"),
    ],
)
def test_a_delta_table_with_a_file_cut_short_is_an_error(bucket, root, pattern, kept, cause):
    orders(root, [1]), orders(root, [2, 2])
    for file in Path(root).glob(pattern):
        file.write_bytes(file.read_bytes()[:kept])
    bucket.upload(root)
    with pytest.raises(MetaQaError, match=cause):
        contents(url(root))


def test_a_scan_stays_at_one_version_and_sql_reaches_no_other_key(bucket, root):
    orders(f"{root}/orders", [1]), part(f"{root}/other.parquet")
    bucket.upload(root)
    with connect(url(f"{root}/orders")) as warehouse:
        warehouse.catalog()
        DeltaTable(f"{root}/orders").delete()
        bucket.upload(root)
        assert warehouse.fetch("SELECT id FROM orders").rows == [(1,)]
        with pytest.raises(MetaQaError, match="reaches only the source's tables"):
            warehouse.fetch(f"SELECT * FROM read_parquet('s3://lake/{root}/other.parquet')")
    assert not [each for each in bucket.served if "other" in each.path]
