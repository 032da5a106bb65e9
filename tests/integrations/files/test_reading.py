"""What a text file's cells mean: its settings, its doubts, and the types that others give it."""

import csv
import json
import random
from datetime import date
from decimal import Decimal

import duckdb
import psycopg
import pytest

from meta_qa.integrations.files import memory
from meta_qa.language import annotation_files
from tests.integrations.files.test_sources import contents, saved, scan
from tests.warehouses import meta_qa


def judged(name, text, checks, **file):
    """The results of checks on the column v."""
    return scan(saved(name, text), {"t": {"file": file, "columns": {"v": f"@assert=[{checks}]"}}})[1]


def outcomes(results):
    return [(result["status"], result["failed"], result["rows"]) for result in results]


def run(*arguments):
    done = meta_qa(*arguments, "--format", "json")
    return done.exit_code, json.loads(done.stdout)["results"]


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("t.csv", 'id,"Total\namount"\r\n1,2\r\n,3\r\n', [(1, 2), (None, 3)]),
        ("t.csv", 'id,"Total\r\namount"\n1,2\n', [(1, 2)]),
        ("t.csv", "sep=;\nid;n\r\n1;2\r\n", [(1, 2)]),
        ("t.csv", 'id,v\n1,"a\r\n\nb"\r\n2,c\r', [(1, "a\r\n\nb"), (2, "c")]),
        ("t.csv", "Name, Vorname;Betrag\nMuster, Max;15\n", [("Muster, Max", 15)]),
        ("t.tsv", 'id\tv\n1\t"Night\n2\t\n3\tSingle 12"\n', [(1, '"Night'), (2, None), (3, 'Single 12"')]),
        ("t.tsv", 'id\tv\n1\t"Dawn" live\n', [(1, '"Dawn" live')]),
        ("t.tsv", 'id\tv\n1\t"two\nlines"\n2\t"5"" wide"\n', [(1, "two\nlines"), (2, '5" wide')]),
        ("t.csv", "a;b\n1.234,50;1.200\n-5,25;1.200.000\n", [(Decimal("1234.5"), 1200), (Decimal("-5.25"), 1200000)]),
        ("t.csv", "a;b\n1;0.500\n2;1.200\n", [(1, Decimal("0.5")), (2, Decimal("1.2"))]),
        ("t.csv", 'a,b\n"1,234.50",1.200\n', [(Decimal("1234.5"), Decimal("1.2"))]),
        ("t.csv", "a,b\n1,NULL\n\\N,2027-01-31\n", [(1, None), (None, date(2027, 1, 31))]),
        ("t.csv", 'a,b\n1,""\n2,\n3,x\n', [(1, ""), (2, None), (3, "x")]),
        ("t.csv", "a,b\n1,x\n2,y\n3,\n", [(1, "x"), (2, "y"), (3, None)]),
        ("t.jsonl", '{"a":12345678901234567890123,"b":[{"c":-98765432109876543210}]}',
         [(12345678901234567890123, [{"c": -98765432109876543210}])]),
        ("t.jsonl", '{"a":12345678901234567890123}\n{"a":0.5}', [(12345678901234567890123,), (0.5,)]),
    ],
)  # fmt: skip
def test_a_file_that_leaves_no_doubt_gives_its_rows(name, text, rows):
    assert contents(saved(name, text))[1] == rows


@pytest.mark.parametrize(
    ("text", "check", "setting", "value", "outcome"),
    [
        ("id;v\n1;1.200\n2;3.500\n", "between(0, 100)", "decimal", ",", ("fail", 2, 2)),
        ("id;v\n1;1.200\n2;3.500\n", "between(0, 100)", "decimal", ".", ("pass", 0, 2)),
        ("id;v\n1;1.200\n", "satisfies('v <> 1200')", "decimal", ",", ("fail", 1, 1)),
        ('id,v\n1,"1,200"\n', "between(0, 100)", "decimal", ".", ("fail", 1, 1)),
        ("id,v\n1,NULL\n2,\\N\n", "not_null", "null", ["NULL", "\\N"], ("fail", 2, 2)),
        ("id,v\n1,NA\n2,FR\n", "not_blank", "null", [], ("pass", 0, 2)),
        ("id,v\n1,NA\n2,FR\n", "satisfies('v IS NOT NULL')", "null", "NA", ("fail", 1, 2)),
        ('id,v\n1,""\n2,ab\n', "not_null", "null", "", ("fail", 1, 2)),
        ("id,v\n1,01/02/2027\n", "between(min='2027-01-15')", "date_format", "%d/%m/%Y", ("pass", 0, 1)),
        ("id,v\n1,007\n", "between(max=6)", "types", {"v": "integer"}, ("fail", 1, 1)),
    ],
)
def test_a_check_in_doubt_is_an_error_that_names_the_setting_that_settles_it(text, check, setting, value, outcome):
    [doubted] = judged("t.csv", text, check)
    assert (doubted["status"], setting in doubted["message"]) == ("error", True)
    assert outcomes(judged("t.csv", text, check, **{setting: value}))[-1] == outcome


def test_a_quoted_empty_text_has_no_characters():
    assert outcomes(judged("t.csv", 'id,v\n1,""\n2,ab\n', "length(min=2)", null=[])) == [("fail", 1, 2)]


@pytest.mark.parametrize(
    ("cells", "checks", "failed"),
    [
        ("75001 750", r"matches('\d{5}'), length(min=5), formatted_as(digits), one_of('750'), between(max=999)",
         [1, 1, 0, 1, 1]),
        ("2026-01-01 2026/01/02", "formatted_as(iso_date), between(min='2026-01-02')", [1, 1]),
        ("1.5 1.50", "length(max=3), not_duplicates", [1, 1]),
        ('"1.1" "1.10"', "not_duplicates", [0]),
        ("TRUE false", "matches('[A-Z]+')", [1]),
    ],
)  # fmt: skip
def test_checks_on_text_see_it_as_written(cells, checks, failed):
    assert [result["failed"] for result in judged("t.csv", "\n".join(["v", *cells.split()]), checks)] == failed


def test_a_column_of_digits_is_related_to_one_of_codes_as_written():
    assert outcomes(judged("t.csv", "v,code\n7,007\n12,12\n", "related_to(t, code)")) == [("fail", 1, 2)]


@pytest.mark.parametrize("text", ["id,v\n1,750\n2,75001\n", "id,v\r\n1,750\n  \n2,75001\r\n"])
def test_the_sql_of_a_check_on_text_runs_in_any_duckdb(text):
    [result] = judged("t.csv", text, "length(min=5)")
    assert [row[:2] for row in duckdb.sql(result["sql"]).fetchall()] == [(1, 750)]


REPORT = "Ventes \"2027\r\n\r\nid^v^le\r\n1^'Orléans^€'^31.01.2027\r\n2^néant^01.02.2027\r\nFin\r\n".encode("cp1252")
SETTINGS = {"encoding": "windows-1252", "delimiter": "^", "quote": "'", "null": "néant", "skip": "2"}
SETTINGS |= {"skip_footer": "1", "date_format": "%d.%m.%Y", "types": "id:text"}


def test_a_file_that_cannot_be_read_within_the_limit_of_memory_gets_more(monkeypatch):
    monkeypatch.setattr(memory, "LEAST", 10_000_000)  # less than the reader's buffer
    monkeypatch.setattr(memory, "PER_THREAD", 0)
    assert outcomes(judged("t.csv", "id,v\n" + "1,\n" * 1000, "not_null")) == [("fail", 1000, 1000)]


def test_settings_go_after_a_question_mark_or_in_the_annotations_file():
    source = f"{saved('t.csv', REPORT)}?{'&'.join(map('='.join, SETTINGS.items()))}"
    assert contents(source)[1] == [("1", "Orléans^€", date(2027, 1, 31)), ("2", None, date(2027, 2, 1))]
    assert outcomes(judged("t.csv", REPORT, "not_null", **SETTINGS)) == [("fail", 1, 2)]


def test_a_stated_footer_of_no_rows_keeps_the_last_row():
    text, check = "id,v\n1,10\n2,20\n,30\n", "aggregate('sum(v)', min=50)"
    assert [judged("t.csv", text, check, skip_footer=rows)[0]["value"] for rows in (0, 1)] == [60, 30]


def test_a_value_that_does_not_fit_a_stated_type_fails_and_is_never_rounded():
    text = "id,v\n1,1.50\n2,1.234\n3,x\n4,\n5,1e2\n6,12345\n"
    fit, total = judged("t.csv", text, "aggregate('sum(v)', min=0)", types={"v": "decimal(5,2)"})
    assert (fit["expression"], *outcomes([fit]), total["value"]) == ("has_type(DECIMAL(5,2))", ("fail", 3, 5), 101.5)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("encodng: utf-8", 'Did you mean "encoding"?'),
        ("encoding: klingon", "encoding must be"),
        ("skip: -1", "skip must be"),
        ("null:", "null must be"),
        ("types: {a: word}", "types must be"),
        ("types: {b: text}", 'names no column "b"'),
        ("date_format: '%Q'", "date_format is not"),
    ],
)
def test_a_mistaken_setting_is_named(setting, words):
    checks = saved("checks.yaml", f"tables:\n  t:\n    file:\n      {setting}\n")
    done = meta_qa("scan", saved("t.csv", "a\n1\n"), "--annotations", checks)
    assert (done.exit_code, words in done.stderr) == (2, True), done.stderr


def test_settings_survive_being_written_and_are_not_pushed():
    path = saved("a.yaml", json.dumps({"tables": {"t": {"file": SETTINGS, "columns": {"v": "Value"}}}}))
    entries = annotation_files.load(path)
    assert annotation_files.load(saved("b.yaml", annotation_files.dumps(entries))) == entries
    duckdb.connect("db.duckdb").execute("CREATE TABLE t (v INT)").close()
    assert meta_qa("annotate", "push", "db.duckdb", path).exit_code == 0
    assert meta_qa("annotate", "pull", "db.duckdb").stdout == 'tables:\n  main.t:\n    columns:\n      v: "Value"\n'


@pytest.mark.parametrize(
    ("row", "misfits"), [("13001,20,2,01/02/2026", []), ("13001,0.125,2.5,31/02/2026", ["amount", "n", "day"])]
)
def test_a_file_is_read_by_its_contracts_types(row, misfits):
    properties = [
        {"name": "zip", "logicalType": "string", "logicalTypeOptions": {"pattern": "^[0-9]{5}$"}},
        {"name": "amount", "logicalType": "number", "physicalType": "decimal(10,2)"},
        {"name": "n", "logicalType": "integer", "physicalType": "int"},
        {"name": "day", "logicalType": "date", "logicalTypeOptions": {"format": "dd/MM/yyyy"}},
    ]
    contract = {"apiVersion": "v3.1.0", "kind": "DataContract", "schema": [{"name": "t", "properties": properties}]}
    file = saved("t.csv", f"zip,amount,n,day\n75001,10,1,31/01/2026\n{row}\n")
    _, results = run("contract", "test", saved("c.odcs.yaml", json.dumps(contract)), file)
    assert [(r["column"], r["failed"]) for r in results if r["status"] != "pass"] == [(name, 1) for name in misfits]


EXPORTED = """SELECT * FROM (VALUES
    (1, '75001', '1.10', '', 1.5::DECIMAL(12, 4), 0.1::FLOAT, 1e300, true, DATE '2027-01-31', TIME '06:00:01.5',
     TIMESTAMP '2027-01-31', TIMESTAMPTZ '2027-01-31 06:00:00+09', INTERVAL 3 DAY, uuid(), 'a\\xFF'::BLOB, [1, NULL]),
    (2, '13001', '2', 'NULL', NULL, NULL, 'NaN'::DOUBLE, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
    ) AS v(id)"""

IN_POSTGRES = """SELECT 1 AS id, '007'::varchar(5) AS zip, 'a'::char(3) AS padded, '' AS blank, NULL::text AS missing,
    1.50::numeric AS amount, 0.1::real AS share, true AS paid, now() AS at, now()::timestamp AS local,
    now()::date AS day,
    now()::time AS clock, interval '1 mon 2 days 03:00' AS span, gen_random_uuid() AS key, '\\x00ff'::bytea AS bytes,
    ARRAY['a b', NULL] AS tags, '{"a": 1}'::jsonb AS extra, '10.0.0.1'::inet AS address"""


@pytest.mark.parametrize("kind", ["schema", "columns", "rows"])
def test_a_table_equals_its_own_export(kind):
    duckdb.connect("db.duckdb").execute(
        f"CREATE TABLE t AS {EXPORTED}; ALTER TABLE t ADD PRIMARY KEY (id); COPY t TO 't.csv'"
    ).close()
    for sources in (("db.duckdb", "t.csv"), ("t.csv", "db.duckdb")):
        status, results = run("compare", kind, *sources, *["--primary-keys", "id"] * (kind == "rows"))
        assert status == 0, [result["message"] for result in results if result["status"] != "pass"]


def test_the_other_sides_type_does_not_settle_the_decimal_mark():
    duckdb.connect("db.duckdb").execute("CREATE TABLE t AS SELECT 1 AS id, 1.2 AS v").close()
    _, results = run("compare", "rows", "db.duckdb", saved("t.csv", "id;v\n1;1.200\n"), "--primary-keys", "id")
    assert any(r["status"] == "error" and "Add decimal" in r["message"] for r in results), results


def test_a_table_in_postgres_equals_its_own_export(postgres_url):
    with psycopg.connect(postgres_url) as database, open("t.csv", "wb") as file:
        database.execute(f"CREATE TABLE t AS {IN_POSTGRES}")
        with database.cursor().copy("COPY t TO STDOUT (FORMAT csv, HEADER)") as rows:
            file.writelines(rows)
    status, results = run("compare", "rows", postgres_url, "t.csv", "--primary-keys", "id")
    assert status == 0, [result["message"] for result in results if result["status"] != "pass"]


def test_a_value_that_does_not_fit_the_other_sides_type_does_not_equal_null():
    duckdb.connect("db.duckdb").execute("CREATE TABLE t AS SELECT 1 AS id, NULL::INT AS v").close()
    status, results = run("compare", "rows", "db.duckdb", saved("t.csv", "id,v\n1,x\n"), "--primary-keys", "id")
    assert (status, [(r["column"], r["failed"]) for r in results if r["status"] == "fail"]) == (1, [("v", 1)])


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("dialect", ["excel", "excel-tab", "unix", ";", "|"])
def test_random_tables_that_python_writes_come_back_the_same(dialect, quoting):
    chance = random.Random(f"{dialect} {quoting}")
    pieces = ["a", "Zoë", "語", " ", ",", ";", "|", "\t", '"', "'", "\\", "\n", "\r\n", "12", "#"]

    def words():
        parts = [*chance.choices(pieces, k=chance.randrange(4)), "x"]
        return chance.choice("x\"'") + "".join(chance.sample(parts, len(parts)))

    makers = [
        words,
        words,
        lambda: chance.randint(-(10**20), 10**20),
        lambda: date.fromordinal(chance.randint(700_000, 800_000)),
    ]
    for _ in range(4):
        columns = chance.choices(makers, k=chance.randint(1, 4))
        names = ["id", *(f"c{n}" + chance.choice(["", " x", "\nx"]) for n in range(len(columns)))]
        rows = [
            (n, *(each() if chance.random() < 0.8 else None for each in columns)) for n in range(chance.randrange(25))
        ]
        style = {"dialect": dialect} if len(dialect) > 1 else {"delimiter": dialect}
        with open("t.csv", "w", encoding=chance.choice(["utf-8", "utf-8-sig"]), newline="") as file:
            csv.writer(file, quoting=quoting, **style).writerows([names, *rows])
        types, found = contents("t.csv")
        assert (list(types), found) == (names, rows)
    _, results = scan("t.csv", {"t": {"columns": dict.fromkeys(names, "@assert=[not_null]")}})
    counts = [(len(rows), sum(row[n] is None for row in rows)) for n in range(len(names))]
    assert [(result["rows"], result["failed"]) for result in results] == counts


def stated_checks():
    entry = {"file": {"encoding": "cp1252", "types": {"n": "integer"}}, "columns": {"id": "@assert=[length(min=2)]"}}
    checks = saved("checks.yaml", json.dumps({"tables": {"t": entry}}))
    return saved("t.csv", "id,n,é\n10,5,a\n20,6,b\n".encode("cp1252")), "--annotations", checks


def test_a_suggested_file_keeps_the_settings():
    entries = annotation_files.load(saved("new.yaml", meta_qa("suggest", *stated_checks()).stdout))
    assert entries["main.t"].file.stated == {"encoding": "cp1252", "types": {"n": "integer"}}


@pytest.mark.parametrize("format", ["sql", "dbt", "odcs", "jsonschema"])
def test_an_export_names_only_the_files_own_columns(format):
    done = meta_qa("export", format, *stated_checks())
    assert (done.exit_code, "(as written)" in done.stdout, "has_type" in done.stdout) == (0, False, False), done.stderr
