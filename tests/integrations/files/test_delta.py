"""Delta tables as sources. deltalake writes them, and tests add by hand what only Spark would write."""

import base64
import json
import os
import shutil
import sys
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyroaring import BitMap64

from meta_qa.errors import MetaQaError
from meta_qa.integrations import connect
from tests.integrations.files.test_parts import part, tables
from tests.integrations.files.test_reading import outcomes, run
from tests.integrations.files.test_sources import contents, saved, scan
from tests.warehouses import meta_qa, scanned

BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
WITH_VECTORS = {"delta.enableDeletionVectors": "true"}


def field(name, type_, comment):
    return pa.field(name, type_, metadata={"comment": comment})


def actions(folder, kind):
    lines = (line for log in sorted(Path(folder, "_delta_log").glob("*.json")) for line in log.read_text().splitlines())
    return [action[kind] for action in map(json.loads, lines) if kind in action]


def commit(folder, *added):
    version = len(list(Path(folder, "_delta_log").glob("*.json")))
    saved(f"{folder}/_delta_log/{version:020}.json", "\n".join(map(json.dumps, added)))


def change_schema(folder, change, **others):
    metadata = actions(folder, "metaData")[-1]
    schema = json.loads(metadata["schemaString"])
    change(schema["fields"])
    commit(folder, {"metaData": metadata | {"schemaString": json.dumps(schema), **others}})


def delete_by_vector(folder, file, positions, kind="u"):
    """Delete rows as Spark does, by a bitmap in the log (i) or in a file (u)."""
    data, name = (1681511377).to_bytes(4, "little") + BitMap64(positions).serialize(), uuid4()
    encoded = base64.b85encode(data if kind == "i" else name.bytes, pad=True).decode()
    encoded = encoded.translate(str.maketrans(BASE85, Z85))
    vector = {"storageType": kind, "pathOrInlineDv": encoded, "sizeInBytes": len(data), "cardinality": len(positions)}
    if kind == "u":
        framed = len(data).to_bytes(4, "big") + data + zlib.crc32(data).to_bytes(4, "big")
        saved(f"{folder}/ab/deletion_vector_{name}.bin", b"\x01" + framed)
        vector |= {"pathOrInlineDv": f"ab{encoded}", "offset": 1}
    removed = {"path": file["path"], "dataChange": True, "deletionTimestamp": 1}
    commit(folder, {"remove": removed}, {"add": file | {"deletionVector": vector}})


def as_deltalake_reads(folder):
    found = QueryBuilder().register("t", DeltaTable(folder)).execute("SELECT * FROM t").read_all()
    return sorted(tuple(row.values()) for row in pa.table(found).to_pylist())


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_the_comments_of_a_table_its_columns_and_their_fields_are_checks(mapping):
    address = pa.struct([field("city", pa.string(), "@assert=[not_null]")])
    items = pa.list_(pa.struct([field("count", pa.int64(), "@assert=[larger_than(0)]")]))
    schema = pa.schema([field("id", pa.int64(), "Key;@assert=[not_duplicates]"), ("to", address), ("items", items)])
    rows = [[1, 1, 2], [{"city": "Oslo"}, {"city": None}, {"city": "Rome"}], [[{"count": 0}], [{"count": 1}], None]]
    configuration = {"delta.columnMapping.mode": mapping}
    described = "Orders;@assert=[row_count(min=3, max=3)]"
    write_deltalake("orders", pa.table(rows, schema=schema), description=described, configuration=configuration)
    code, results = scanned("orders")
    assert (code, [(each["table"], each["column"], each["status"]) for each in results]) == (
        1,
        [("main.orders", None, "pass"), *(("main.orders", name, "fail") for name in ("id", "to.city", "items.count"))],
    )
    assert "delta_scan(" in results[1]["sql"] and "version => 0" in results[1]["sql"]


def test_rows_of_removed_files_are_gone_and_a_command_stays_at_one_version():
    write_deltalake("t", pa.table({"id": [1, 2, 3]}))
    DeltaTable("t").delete("id = 2")
    DeltaTable("t").create_checkpoint()
    with connect("t") as warehouse:
        warehouse.catalog()
        write_deltalake("t", pa.table({"id": [9]}), mode="overwrite")
        assert warehouse.fetch("SELECT id FROM t").rows == [(1,), (3,)]
        DeltaTable("t").vacuum(0, dry_run=False, enforce_retention_duration=False)
        with pytest.raises(MetaQaError, match=r"part-.*\.parquet"):
            warehouse.fetch("SELECT max(id) FROM t")
    assert contents("t")[1] == [(9,)]


@pytest.mark.parametrize("kind", ["u", "i"])
def test_rows_in_deletion_vectors_are_gone(kind):
    rows = pa.table({"file_row_number": range(9000), "k": [n // 3000 for n in range(9000)]})
    write_deltalake("t", rows, partition_by="k", configuration=WITH_VECTORS)
    _, second, third = sorted(actions("t", "add"), key=lambda each: each["path"])
    delete_by_vector("t", second, [0, 2500, 2999], kind), delete_by_vector("t", third, range(1, 3000), kind)
    assert sorted(contents("t")[1]) == as_deltalake_reads("t")
    assert tables("t") == {"t": 5998}
    with connect("t") as warehouse:
        assert warehouse.fetch("SELECT * FROM t WHERE k = 2").rows == [(6000, 2)]
        assert warehouse.fetch("SELECT count(*) FROM t WHERE file_row_number > 5400").rows == [(598,)]


@pytest.mark.parametrize(("change", "cause"), [(bytes.swapcase, "damaged"), (lambda data: data[:-6], "damaged")])
def test_a_damaged_deletion_vector_is_an_error(change, cause):
    write_deltalake("t", pa.table({"id": range(200)}), configuration=WITH_VECTORS)
    delete_by_vector("t", *actions("t", "add"), [ord("a")])
    [file] = Path("t/ab").iterdir()
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(MetaQaError, match=cause):
        contents("t")


@pytest.mark.parametrize("mapping", ["name", "id"])
def test_renamed_and_dropped_columns_follow_the_mapping(mapping):
    marks = pa.array([[("k", {"v": 1})], None], pa.map_(pa.string(), pa.struct([("v", pa.int64())])))
    rows = pa.table({"a": [1, 2], "b": [3, 4], "gone": [5, 6], "p": ["x", "y"], "s": [{"f": 7}, None], "m": marks})
    write_deltalake("t", rows, partition_by="p", configuration={"delta.columnMapping.mode": mapping})

    def change(fields):
        a, b, gone, p, s, _ = fields
        a["name"], b["name"], p["name"], s["type"]["fields"][0]["name"] = "b", "a", "q", 'new "f"'
        gone["metadata"] = {"delta.columnMapping.id": 99, "delta.columnMapping.physicalName": "col-99"}

    change_schema("t", change, partitionColumns=["q"])
    columns, found = contents("t")
    assert list(columns) == ["b", "a", "gone", "q", "s", 's.new "f"', "m"]
    assert sorted(found) == [(1, 3, None, "x", {'new "f"': 7}, {"k": {"v": 1}}), (2, 4, None, "y", None, None)]


def test_files_that_only_ids_could_match_to_columns_are_refused():
    write_deltalake("t", pa.table({"a": [1]}), configuration={"delta.columnMapping.mode": "id"})
    change_schema("t", lambda fields: fields[0]["metadata"].update({"delta.columnMapping.physicalName": "other"}))
    with pytest.raises(MetaQaError, match="maps columns by id"):
        contents("t")


def test_older_files_take_the_columns_and_types_of_the_newest_schema():
    write_deltalake("t", pa.table({"id": pa.array([1], pa.int32()), "s": [{"a": 1}]}))
    later = pa.table({"id": pa.array([2], pa.int32()), "s": [{"a": 2, "b": "x"}], "note": ["n"]})
    write_deltalake("t", later, mode="append", schema_mode="merge")
    change_schema("t", lambda fields: fields[0].update(type="long"))
    columns, found = contents("t")
    assert columns["id"] == "BIGINT"
    assert sorted(found) == [(1, {"a": 1, "b": None}, None), (2, {"a": 2, "b": "x"}, "n")]


def test_partition_values_of_every_type_come_back():
    values = {
        "text": ("a b/%:=[*]'é", pa.string()),
        "word": ("NULL", pa.string()),
        "byte": (-1, pa.int8()),
        "long": (2**62 + 1, pa.int64()),
        "float": (0.5, pa.float32()),
        "double": (0.1 + 0.2, pa.float64()),
        "decimal": (Decimal("12.50"), pa.decimal128(20, 2)),
        "flag": (False, pa.bool_()),
        "day": (date(1969, 12, 31), pa.date32()),
        "moment": (datetime(2027, 1, 2, 3, 4, 5, 6, UTC), pa.timestamp("us", "UTC")),
        "local": (datetime(2027, 1, 2, 3, 4, 5, 6), pa.timestamp("us")),
    }
    rows = pa.table({"id": [1, 2], **{name: pa.array([value, None], kind) for name, (value, kind) in values.items()}})
    write_deltalake("t", rows, partition_by=list(values))
    assert sorted(contents("t")[1]) == [(1, *(value for value, _ in values.values())), (2, *[None] * len(values))]


def test_an_empty_partition_value_is_null():
    write_deltalake("t", pa.table({"id": [1], "k": [""]}), partition_by="k")
    assert contents("t")[1] == [(1, None)]


def test_a_binary_partition_value_is_read_as_deltalake_reads_it():
    write_deltalake("t", pa.table({"id": [1], "b": [b"\x01a"]}), partition_by="b")
    assert contents("t")[1] == as_deltalake_reads("t")


def test_a_table_with_no_file_is_empty():
    DeltaTable.create(
        "t", pa.schema([field("id", pa.int64(), "@assert=[not_null]"), ("k", pa.date32())]), partition_by="k"
    )
    assert outcomes(scanned("t")[1]) == [("empty", 0, 0)]


@pytest.mark.parametrize("feature", ["catalogManaged", "madeUp"])
def test_a_reader_feature_that_is_not_supported_is_named(feature):
    write_deltalake("t", pa.table({"id": [1]}))
    features = {"readerFeatures": [feature], "writerFeatures": [feature]}
    commit("t", {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    with pytest.raises(MetaQaError, match=f"(?i){feature[:7]}"):
        contents("t")


@pytest.mark.parametrize("path", ["../other/a.parquet", "file:///other/a.parquet", "s3://other/a.parquet"])
def test_a_log_cannot_name_files_outside_its_folder(path):
    write_deltalake("t", pa.table({"id": [1]}))
    commit("t", {"add": actions("t", "add")[0] | {"path": path}})
    with pytest.raises(MetaQaError, match="outside its folder"):
        contents("t")


def test_a_log_with_a_version_missing_is_an_error():
    for _ in range(3):
        write_deltalake("t", pa.table({"id": [1]}), mode="append")
    Path(f"t/_delta_log/{1:020}.json").unlink()
    with pytest.raises(MetaQaError, match="its Delta log cannot be read"):
        contents("t")


def test_a_newest_commit_that_has_left_only_its_checksum_is_an_error():
    for version in range(2):
        write_deltalake("t", pa.table({"id": [1]}), mode="append")
        saved(f"t/_delta_log/{version:020}.crc", "{}")
    assert tables("t") == {"t": 2}
    Path(f"t/_delta_log/{1:020}.json").unlink()
    with pytest.raises(MetaQaError, match="its Delta log cannot be read"):
        contents("t")


def test_a_checkpoint_stands_for_the_commits_that_were_cleaned_away():
    write_deltalake("t", pa.table({"id": [1, 2, 3]}), configuration=WITH_VECTORS)
    delete_by_vector("t", *actions("t", "add"), [1])
    DeltaTable("t").create_checkpoint()
    write_deltalake("t", pa.table({"id": [4]}), mode="append")
    for version in (0, 1):
        Path(f"t/_delta_log/{version:020}.json").unlink()
    assert sorted(contents("t")[1]) == [(1,), (3,), (4,)]


@pytest.mark.parametrize("change_feed", ["false", "true"])
def test_a_commit_that_lacks_its_last_lines_is_an_error(change_feed):
    rows = pa.table({"id": [1, 2, 3, 4], "k": [1, 1, 2, 2]})
    write_deltalake("t", rows, partition_by="k", configuration={"delta.enableChangeDataFeed": change_feed})
    write_deltalake("t", rows, mode="append")
    table = DeltaTable("t")
    table.optimize.compact()
    table.delete("id = 1")
    table.update({"id": "9"}, predicate="id = 2")
    table.merge(rows, "s.id = t.id", "s", "t").when_matched_update_all().when_not_matched_insert_all().execute()
    write_deltalake("t", rows.slice(2), mode="overwrite", predicate="k = 2")
    DeltaTable("t").restore(1)
    DeltaTable("t").vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert tables("t") == {"t": 8}
    for file in (Path(f"t/_delta_log/{version:020}.json") for version in (1, 2, 3, 4, 5, 6, 7)):
        lines = file.read_text().splitlines(keepends=True)
        last_file = max(at for at, line in enumerate(lines) if line.startswith(('{"add"', '{"remove"')))
        for kept in (0, 1, last_file):
            file.write_text("".join(lines[:kept]))
            with pytest.raises(MetaQaError, match=f"{file.name} is empty or cut short"):
                contents("t")
        file.write_text("".join(lines))


def test_a_commit_that_a_checkpoint_stands_for_may_be_empty():
    for _ in range(2):
        write_deltalake("t", pa.table({"id": [1]}), mode="append")
    DeltaTable("t").create_checkpoint()
    saved(f"t/_delta_log/{1:020}.json", "")
    assert tables("t") == {"t": 2}


def test_a_file_that_was_replaced_is_an_error():
    write_deltalake("t", pa.table({"id": range(100)}))
    part(f"t/{actions('t', 'add')[0]['path']}")
    with pytest.raises(MetaQaError, match=r"its file part-.* bytes, and its log says"):
        contents("t")


def test_a_check_on_a_field_that_no_path_reaches_is_an_error():
    record = pa.struct([field("n", pa.int64(), "@assert=[not_null]"), field("note", pa.string(), "Only prose")])
    types = {"marks": pa.map_(pa.string(), pa.struct([("inner", record)])), "grid": pa.list_(pa.list_(record))}
    schema = pa.schema([field("id", pa.int64(), "@assert=[not_null]"), *types.items()])
    write_deltalake("t", pa.table([[1], [None], [None]], schema=schema))
    code, results = scanned("t")
    errors = [each["column"] for each in results if "cannot be checked" in each["message"]]
    assert (code, len(results), sorted(errors)) == (3, 3, ["grid.n", "marks.inner.n"])


@pytest.mark.parametrize("kept", [0, 100])
def test_a_file_that_is_cut_short_is_an_error_even_for_a_count(kept):
    rows = pa.table([[1], [1]], schema=pa.schema([("id", pa.int64()), field("k", pa.int64(), "@assert=[not_null]")]))
    write_deltalake("t", rows, partition_by="k", description="@assert=[row_count(min=1)]")
    [file] = Path("t/k=1").iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    done = meta_qa("scan", "t")
    assert (done.exit_code, f"{file.name} has {kept} bytes" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "check",
    [
        "satisfies(\"id IN (SELECT id FROM 'other.csv')\")",
        "satisfies(\"id IN (FROM read_csv('other.csv'))\")",
        "not_null(where=\"read_text('other.csv') IS NULL\")",
        "related_to('other.csv', id)",
        "related_to(other.csv, id)",
    ],
)
def test_a_comment_reaches_no_other_file(check):
    saved("other.csv", "id\n1\n")
    write_deltalake("t", pa.table([[1]], schema=pa.schema([field("id", pa.int64(), f"@assert=[{check}]")])))
    assert (meta_qa("lint", "t").exit_code, outcomes(scanned("t")[1])) == (3, [("error", None, None)])


def test_a_folder_of_tables_relates_them_and_one_that_cannot_be_opened_is_an_error():
    schema = pa.schema([field("customer", pa.int64(), "@assert=[related_to(customers, id)]")])
    write_deltalake("lake/orders", pa.table([[1, 2]], schema=schema))
    write_deltalake("lake/customers", pa.table({"id": [1]}))
    saved(f"lake/broken/_delta_log/{0:020}.json", "{")
    code, results = scanned("lake")
    assert (code, sorted((each["table"], each["status"]) for each in results)) == (
        1,
        [("main.broken", "error"), ("main.orders", "fail")],
    )
    assert outcomes(scanned("lake", "--table", "orders")[1]) == [("fail", 1, 2)]


def checked_table(path, **options):
    schema = pa.schema([field("id", pa.int64(), "@assert=[not_null]"), ("k", pa.int64())])
    write_deltalake(path, pa.table([[1], [1]], schema=schema), **options)


def errors(source, *flags):
    code, results = scanned(source, "--no-store", *flags)
    return code, {each["table"]: each["message"] for each in results if each["status"] == "error"}


@pytest.mark.parametrize("partition_by", [None, "k"])
def test_a_table_that_has_lost_its_log_is_not_taken_for_plain_parts(partition_by):
    checked_table("lake/good")
    for mode in ("append", "overwrite"):
        checked_table("lake/t", partition_by=partition_by, mode=mode)
    shutil.rmtree("lake/t/_delta_log")
    code, found = errors("lake")
    assert (code, list(found)) == (3, ["main.t"]) and "it has no _delta_log" in found["main.t"]
    with pytest.raises(MetaQaError, match="it has no _delta_log"):
        tables("lake/t")
    assert tables("lake/t?parts=true") == {"t": 2}


@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (lambda: Path("lake/t").symlink_to("unmounted"), "t", "t is a link to something that is gone"),
        (lambda: checked_table("lake/silver/eu/t"), "silver", "the Delta table silver/eu/t is not read"),
        (lambda: checked_table("lake/rates"), "rates/", "the Delta table rates is not read"),
        (lambda: part("lake/silver/t/part-0.parquet"), "silver", "the Parquet files in silver/t are not read"),
        (lambda: (part("lake/t/part-0.parquet"), saved("lake/t/list.csv", "a")), "t", "files in t are not read"),
        (lambda: saved("lake/t/metadata/v1.metadata.json", "{}"), "t", "it is an Iceberg table"),
        (lambda: saved("lake/eu/t/metadata/v1.metadata.json", "{}"), "eu", "the Iceberg table eu/t is not read"),
        (lambda: saved("lake/t/a.md", "").with_name("k=1").symlink_to("gone"), "t", "t/k=1 is a link to something"),
    ],
)
@pytest.mark.parametrize("has_delta_table", [True, False])
def test_a_table_that_a_folder_holds_and_does_not_read_is_an_error_until_excluded(make, name, cause, has_delta_table):
    checked_table("lake/good") if has_delta_table else saved("lake/good.csv", "id\n1\n")
    for path in ("rates.csv", "README.md", "raw/a.csv", "raw/_temporary/part-0.parquet", ".trash/t/_delta_log/0.json"):
        saved(f"lake/{path}", "a\n1\n")
    make()
    checks = "--annotations", saved("checks.yaml", "tables: {good: {description: '@assert=[row_count(min=1)]'}}")
    code, found = errors("lake", *checks)
    assert (code, list(found)) == (3, [f"main.{name}"]) and cause in found[f"main.{name}"]
    assert errors("lake", *checks, "--exclude", f"main.{name}") == errors("lake", *checks, "--table", "good") == (0, {})


def test_a_projects_packages_and_other_files_are_no_tables_and_its_packages_are_not_searched(monkeypatch):
    for path in ("a.csv", "a.metadata.json", "archive/2026/a.csv", "src/model.metadata.json"):
        saved(f"project/{path}", "id\n1\n")
    for folder in (".venv/data", "env/lib/site-packages/pyarrow", "node_modules/arrow", "old/2026x"):
        part(f"project/{folder}/a.parquet")
    Path("project/env/python").symlink_to("gone")
    listed, scandir = set(), os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: (listed.add(os.path.basename(str(path))), scandir(path))[1])
    code, results = scan("project", {"a": {"columns": {"id": "@assert=[not_null]"}}}, "--exclude", "old")
    assert (code, [each["table"] for each in results]) == (0, ["main.a"])
    assert listed & {"lib", ".venv", "site-packages", "node_modules", "2026x"} == {"lib"}


def test_a_subfolder_that_cannot_be_listed_is_an_error(monkeypatch):
    saved("exports/a.csv", "id\n1\n"), saved("exports/private/b.csv", "id\n1\n")

    def scandir(path, real=os.scandir):  # permissions do not stop root
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    code, found = errors("exports")
    assert (code, list(found)) == (3, ["main.private"]) and "private: Permission denied" in found["main.private"]


def test_an_annotations_file_adds_to_the_comments_and_none_is_written_back():
    write_deltalake("t", pa.table([[1, None]], schema=pa.schema([field("id", pa.int64(), "@assert=[not_null]")])))
    results = scan("t", {"t": {"columns": {"id": "@assert=[larger_than(0)]"}}})[1]
    assert sorted((each["check"], each["status"]) for each in results) == [
        ("larger_than", "pass"),
        ("not_null", "fail"),
    ]
    assert '"@assert=[not_null]"' in meta_qa("annotate", "pull", "t").stdout
    done = meta_qa("annotate", "push", "t", "checks.yaml")
    assert (done.exit_code, DeltaTable("t").version()) == (2, 0)
    assert "descriptions cannot be written to t" in done.stderr


def test_two_delta_tables_are_compared():
    write_deltalake("old", pa.table({"id": [1, 2], "v": ["a", "b"]}))
    write_deltalake("new", pa.table({"id": [1, 2], "v": ["a", "c"]}), partition_by="v")
    code, results = run("compare", "rows", "old", "new", "--primary-keys", "id")
    assert (code, max(each["failed"] or 0 for each in results)) == (1, 1)


def test_without_the_extra_the_error_names_it(monkeypatch):
    write_deltalake("t", pa.table({"id": [1]}))
    for name in ("deltalake", "fsspec"):
        monkeypatch.setitem(sys.modules, name, None)
    for name in ("delta", "buckets"):
        monkeypatch.delitem(sys.modules, f"meta_qa.integrations.files.{name}", raising=False)
    for source in ("t", "s3://bucket/t"):
        with pytest.raises(MetaQaError, match=r"needs the extra meta-qa\[lake\]"):
            contents(source)
