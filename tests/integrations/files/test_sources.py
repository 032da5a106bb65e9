"""CSV, TSV, Parquet and JSON Lines files as sources."""

import gzip
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

from meta_qa.errors import MetaQaError
from meta_qa.integrations import connect
from meta_qa.integrations.files import tables as files
from meta_qa.warehouse import Access
from tests.warehouses import meta_qa, scanned

CLEAN = 'id,name,day\n1,"Zoë, Ann",2027-01-02\n2,,2027-01-03\n'
ROWS = [(1, "Zoë, Ann", date(2027, 1, 2)), (2, None, date(2027, 1, 3))]


def saved(name, content):
    path, data = Path(name), content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return path


def contents(path):
    with connect(path) as warehouse:
        [table] = warehouse.catalog().tables
        rows = warehouse.fetch(f"SELECT * FROM {warehouse.dialect.write(warehouse.dialect.table(table))}").rows
        return {column.name: column.type for column in table.columns}, rows


def scan(source, tables, *flags):
    return scanned(source, "--annotations", saved("checks.yaml", json.dumps({"tables": tables})), *flags)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", CLEAN),
        ("T.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("t.csv", CLEAN.replace("\n", "\r")),
        ("t.csv", f"\n\n{CLEAN}\n\n"),
        ("t.csv", CLEAN.rstrip().replace("2027-01-", "2027/01/")),
        ("t.csv", 'id, name, day\n1, "Zoë, Ann", 2027-01-02\n2, , 2027-01-03\n'),
        ("t.csv", "sep=;\nid;name;day\n1;Zoë, Ann;2027-01-02\n2;;2027-01-03\n"),
        ("t.csv", "id|name|day\n1|Zoë, Ann|2027-01-02\n2||2027-01-03\n"),
        ("t.csv", CLEAN.replace("\n", "\r\n", 2)),
        ("t.csv", "\n" + CLEAN.replace("\n", "\r\n")),
        ("t.csv", CLEAN.replace("\n2", "\n   \n2")),
        ("t.csv", CLEAN.replace("day\n", "day,\n")),
        ("t.csv", CLEAN.replace("day\n", "day\n--,----,---\n")),
        ("t.csv", '"id","name","day"\n"1","Zoë, Ann","2027-01-02"\n"2","","2027-01-03"\n'),
        ("t.tsv.gz", "id\tname\tday\n1\tZoë, Ann\t2027-01-02\n2\t\t2027-01-03\n"),
        ("day=1/it's \"[a]*?.csv", CLEAN),
        ("t.jsonl.gz", '\ufeff{"id":1,"name":"Zoë, Ann","day":"2027-01-02"}\r\n\r\n{"day":"2027-01-03","id":2}'),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(name, text):
    saved("day=1/it's \"ab!.csv", "id,name,day\n9,the glob would match this,2020-01-01\n")
    types, rows = contents(saved(name, text))
    assert (list(types), rows) == (["id", "name", "day"], ROWS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "a,b\n1,2\nsecret\n", "line 3: its cells number 1, and the header's 2"),
        ("t.csv", "a,b\n1,2,secret\n3,4,5\n", "line 2: its cells number 3, and the header's 2"),
        ("t.csv", "Sales report\na,b\n1,2\n", '"skip"'),
        ("t.csv", "Sales report,\na,b\n1,2\n", '"skip: LINES"'),
        ("t.csv", 'a,b\n1,"secret\n2,x\n', "line 2: a quoted value is not closed"),
        ("t.csv", "Sales report\na;b\n1;2\n", '"skip: LINES"'),
        ("t.csv", "a,b\r\n1,2\n\nsecret\r\n", "line 4: its cells number 1"),
        ("t.csv", "a,b\nsecret,10\ny,20\nTotal,30\n", '"skip_footer: 1"'),
        ("t.csv", "a,b\n1,10\n2,20\n,30\n", '"skip_footer: 1"'),
        ("t.csv", "a,b\n1,secret\n,\n,\n", '"skip_footer: 2"'),
        ("t.tsv", '"a"\t"b"\n1\t"secret\n2\ty"\n', '"quote: none"'),
        ("t.csv", "a\nsecret\n".encode("utf-16"), '"encoding: windows-1252"'),
        ("t.tsv", "a;b\n1;secret\n", "delimiter: ';'"),
        ("t.xlsx", "PK", "is a spreadsheet"),
        ("t.csv", "a,A\n1,2\n", 'names "a" 2 times'),
        ("t.csv", "", "it is empty"),
        ("t.csv", "a\nsecret é\n".encode("latin-1"), "not UTF-8"),
        ("t.csv", b"a\n" + b"x\n" * 600_000 + b"secret \xe9\n", "line 600002: it is not UTF-8"),
        ("t.jsonl", '{"a":1}\n{"a":"secret\n', "one whole object on each line"),
        ("t.jsonl", '{"a":1}\nnull\n', "row 2 is not a JSON object"),
        ("t.jsonl", '{"a":1,"a":null}\n', "has a key twice"),
        ("t.parquet", "PAR1 and no more", "not Parquet"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_file_that_cannot_be_read_whole_is_one_line_with_the_cause_and_no_value(name, content, cause):
    done = meta_qa("scan", saved(name, content))
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert "secret" not in done.stderr


def test_a_compressed_file_that_is_cut_short_is_refused():
    path = saved("t.csv.gz", "a\n" + "".join(f"{n}\n" for n in range(300_000)))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(MetaQaError, match="end of GZIP stream"):
        contents(path)


@pytest.mark.parametrize(
    ("cells", "type_name", "values"),
    [
        ("1 -20", "BIGINT", [1, -20]),
        ("12345678901234567890123", "HUGEINT", [12345678901234567890123]),
        ("9007199254740993 0.10", "DECIMAL(18,2)", [9007199254740993, Decimal("0.1")]),
        ("0.30000000000000004 2", "DOUBLE", [0.30000000000000004, 2]),
        ("1e-3 inf", "DOUBLE", [0.001, float("inf")]),
        ("TRUE false", "BOOLEAN", [True, False]),
        ("T F", "VARCHAR", None),
        ("1 2 007", "VARCHAR /* row 3 is not a number", None),
        ("1 2 0x1F", "VARCHAR /* row 3 is not a number", None),
        ("9" * 39, "VARCHAR /* it has numbers with more digits", None),
        ("01/02/2027", "VARCHAR /* row 1 is not a number such as -1234.5 or a date", None),
        ("2027-02-27 2027-02-28 2027-02-30", "VARCHAR /* row 3 is not a time", None),
    ],
)
def test_a_column_takes_a_type_only_if_every_value_keeps_its_meaning(cells, type_name, values):
    types, rows = contents(saved("t.csv", "\n".join(["a", *cells.split()])))
    assert types["a"].startswith(type_name)
    assert [value for (value,) in rows] == (values or cells.split())


def test_the_last_of_many_rows_counts_for_the_type_and_is_named():
    path = saved("t.csv", "a,b\n" + "1,1\n" * 50_000 + "1.5,N/A\n")
    checks = {"a": "@assert=[between(max=1)]", "b": "@assert=[between(max=1), satisfies('b > 0'), not_null]"}
    _, results = scan(path, {"t": {"columns": checks}})
    assert [(r["status"], r["failed"]) for r in results] == [("fail", 1), *[("error", None)] * 3]
    assert "row 50,001 is not a number" in results[1]["message"]
    assert all("null: ['N/A']" in result["message"] for result in results[2:])


def test_times_with_and_without_zones_are_utc():
    path = saved("t.csv", "a\n2027-01-01T09:00:00+09:00\n2027-01-01 00:00:00\n2027-01-01T00:00:00Z\n2027-01-01\n")
    _, [result] = scan(path, {"t": {"columns": {"a": "@assert=[not_duplicates]"}}})
    assert result["failed"] == 3


def test_dates_in_a_local_style_are_not_put_in_order_as_text_but_can_be_related():
    path = saved("t.csv", "a,b\n01/03/2027,02/01/2027\n")
    _, results = scan(path, {"t": {"columns": {"a": "@assert=[lower_than(b), related_to(t, b)]"}}})
    assert [result["status"] for result in results] == ["error", "fail"]


def test_json_keeps_late_keys_nested_fields_and_text_that_looks_like_more():
    lines = ['{"id":"12","day":"01-02-2027","items":[{"sku":"a"}]}'] * 30_000 + ['{"late":1,"items":[{"sku":null}]}']
    path = saved("t.jsonl", "\n".join(lines))
    checks = {"id": "@assert=[one_of('12')]", "day": "@assert=[one_of('01-02-2027')]"}
    checks |= {"items.sku": "@assert=[not_null]", "late": "@assert=[satisfies('late - 2 < 0')]"}
    _, results = scan(path, {"t": {"columns": checks}})
    assert [(r["rows"], r["failed"]) for r in results] == [(30_000, 0), (30_000, 0), (30_001, 1), (1, 0)]


def test_in_a_folder_a_bad_file_costs_only_its_own_checks():
    for name, text in {
        "orders.csv": "c\n1\n3\n",
        "ragged.csv": "a,b\n1\n",
        "empty.csv": "",
        "._orders.csv": "",
    }.items():
        saved(f"data/{name}", text)
    saved("data/twice.csv", "a\n1\n"), saved("data/Twice.jsonl", '{"a":1}'), saved("data/notes.txt", "")
    duckdb.sql("COPY (SELECT 1 AS id) TO 'data/customers.parquet'")
    both = {"description": "@assert=[row_count(min=1)]", "columns": {"a": "@assert=[not_null]"}}
    orders = {"columns": {"c": "@assert=[related_to(customers, id), related_to(ragged, a)]"}}
    status, results = scan("data", {"orders": orders, "ragged": both, "empty": both, "twice": both})
    expected = [
        *[("main.Twice", "error", "Twice.jsonl and twice.csv would be one table")] * 2,
        *[("main.empty", "error", "cannot read empty.csv: it is empty")] * 2,
        ("main.orders", "fail", "1 of 2 values has no match in main.customers.id"),
        ("main.orders", "error", "cannot read ragged.csv: line 2"),
        *[("main.ragged", "error", "cannot read ragged.csv: line 2")] * 2,
    ]
    assert status == 1
    for result, (table, verdict, words) in zip(results, expected, strict=True):
        assert (result["table"], result["status"], words in result["message"]) == (table, verdict, True)


def test_each_selected_file_is_read_once_and_no_other(monkeypatch):
    read = []
    monkeypatch.setitem(files.TEXT_READERS, "csv", lambda *given: read.append(given[1].stem) or files.read_csv(*given))
    saved("data/a.csv", CLEAN), saved("data/b.csv", CLEAN)
    checks = {"description": "@assert=[not_duplicates(id, day)]", "columns": {"name": "@assert=[not_null]"}}
    status, _ = scan("data", {"a": checks}, "--table", "a", "--samples", 1)
    assert (status, read) == (1, ["a"])


def test_a_query_reads_the_files_that_it_names_and_nothing_can_be_written():
    saved("data/a.csv", CLEAN), saved("data/My b.csv", CLEAN)
    with connect("data") as warehouse:
        assert warehouse.fetch('SELECT count(*) FROM A JOIN main."My b" USING (id)').rows == [(2,)]
    with pytest.raises(MetaQaError, match="no place for descriptions"), connect("data", Access(writable=True)):
        pass


def test_the_chinook_files_are_related_as_its_schema_says(samples):
    checks = {"TrackId": "@assert=[related_to(Track)]", "UnitPrice": "@assert=[between(0.99, 1.99)]"}
    _, results = scan(samples / "chinook", {"InvoiceLine": {"columns": checks}})
    assert [(result["status"], result["rows"]) for result in results] == [("pass", 2240)] * 2


def test_sql_can_say_how_to_read_a_column():
    checks = {"ordered": "strptime(ordered, '%d/%m/%Y') >= DATE '2020-01-01'", "zip": "length(zip::text) = 5"}
    columns = {name: f'@assert=[satisfies("{sql}")]' for name, sql in checks.items()}
    _, results = scan(saved("t.csv", "ordered,zip\n31/12/2019,75001\n01/02/2020,750\n"), {"t": {"columns": columns}})
    assert [(result["rows"], result["failed"]) for result in results] == [(2, 1), (2, 1)]


ANY_TYPE = """between(0, 9), between(min='2020-01-01'), larger_than(0), lower_than(id), one_of(1, 2), one_of(true),
    one_of(x), matches('x'), timestamp_sanity, related_to(t, id), not_duplicates, satisfies('a > 0'),
    satisfies("a > DATE '2020-01-01'"), aggregate('avg(a)', min=1)"""


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [("t.csv", "id,a\n", 0), ("t.csv", "id,a\n1,\n2,\n", 2), ("t.jsonl", '{"id":1,"a":null}', 1)],
)
def test_a_column_with_no_value_fits_any_check(name, text, rows):
    columns = {"id": "@assert=[related_to(t, a, window=1, on=a)]"}
    columns["a"] = f"@assert=[not_null, fresh(days=1), {ANY_TYPE}]"
    _, (orphans, nulls, fresh, *others) = scan(saved(name, text), {"t": {"columns": columns}})
    assert [(r["status"], r["failed"]) for r in (orphans, nulls)] == [("fail" if rows else "empty", rows)] * 2
    assert fresh["status"] == "fail"
    assert [result["status"] for result in others] == ["empty"] * 14, [result["message"] for result in others]


def test_a_results_sql_lists_the_bad_rows_in_any_duckdb():
    saved("data/it's.csv", "id, day\n1, 2027-01-01\n10, 2027-01-02\n")
    saved("data/b.jsonl", '{"id":1,"at":"2027-01-01"}')
    duckdb.sql("COPY (SELECT 1 AS id) TO 'data/c.parquet'")
    checks = "@assert=[between(max=9), related_to(b), related_to(c), satisfies('day::text::int > 0')]"
    _, (*failed, broken) = scan("data", {"it's": {"columns": {"id": checks}}})
    assert [duckdb.sql(result["sql"]).fetchall() for result in failed] == [[(10, date(2027, 1, 2))]] * 3
    with pytest.raises(duckdb.ConversionException, match="2027-01-01"):
        duckdb.sql(broken["sql"]).fetchall()


def test_a_column_that_starts_late_gets_its_type_whatever_its_name():
    types, _ = contents(saved("t.csv", "cell,place,size\n" + "x,,\n" * 1500 + "x,1.5,word\n"))
    assert types == {"cell": "VARCHAR", "place": "DECIMAL(2,1)", "size": "VARCHAR"}
