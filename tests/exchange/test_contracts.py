"""ODCS contracts: lint, test, diff, and use under --annotations."""

import json
from copy import deepcopy

import pytest

import meta_qa as library
from tests.exchange.documents import contract, results, saved, worst
from tests.warehouses import meta_qa

ROWS = """
CREATE TABLE qa.t (n INTEGER, s VARCHAR(9), price DECIMAL(9, 2), day DATE, seen TIMESTAMP, tags VARCHAR[]);
INSERT INTO qa.t VALUES (1, 'xACC1', 1.5, '2020-01-01', '2020-01-01 00:00', ARRAY['a']),
                        (1, 'n/a', 2, '2020-06-01', '2020-06-01 10:00', ARRAY['a', 'b']),
                        (4, NULL, 4, NULL, NULL, NULL), (NULL, 'ACC2', NULL, NULL, NULL, NULL);
CREATE TABLE qa.parents (pk INTEGER);
INSERT INTO qa.parents VALUES (1), (4);
"""


def options(name, kind, **given):
    return {"name": name, "logicalType": kind, "logicalTypeOptions": given}


def quality(name, **rule):
    return {"name": name, "quality": [rule]}


CASES = [
    ({"name": "n", "required": True}, "fail"),
    ({"name": "n", "unique": True}, "fail"),
    ({"name": "s", "unique": True, "required": False}, "pass"),
    ({"name": "s", "primaryKey": True}, "fail"),
    ({"name": "Number", "physicalName": "n", "relationships": [{"to": "parents.pk"}]}, "pass"),
    ({"name": "n", "enum": [{"value": 1}]}, "fail"),
    (options("n", "integer", minimum=1, maximum=4, format="u8"), "pass"),
    (options("n", "integer", exclusiveMaximum=4), "fail"),
    (options("n", "integer", minimum=1, exclusiveMinimum=True), "fail"),
    (options("n", "integer", multipleOf=2), "fail"),
    (options("price", "number", multipleOf=0.5) | {"physicalType": "decimal"}, "pass"),
    (options("s", "string", pattern="ACC[0-9]|/"), "pass"),
    (options("s", "string", pattern="^ACC[0-9]|/"), "fail"),
    (options("s", "string", minLength=3, maxLength=5), "pass"),
    (options("s", "string", format="email"), "fail"),
    (options("day", "date", minimum="2020-01-01", maximum="2020-06-01", format="yyyy-MM-dd"), "pass"),
    (options("day", "date", exclusiveMinimum="2020-01-01"), "fail"),
    (options("seen", "timestamp", maximum="2020-06-01"), "fail"),
    (options("seen", "timestamp", maximum="2020-06-01 20:00:00+10:00"), "pass"),
    (options("seen", "timestamp", exclusiveMaximum="2020-06-01 20:00:00+10:00"), "fail"),
    (options("tags", "array", maxItems=1), "fail"),
    ({"name": "tags", "logicalType": "array", "items": options("tag", "string", pattern="^a$")}, "fail"),
    (quality("n", metric="nullValues", mustBe=0, severity="warning"), "warn"),
    (quality("n", metric="nullValues", mustBe=1), "pass"),
    (quality("n", metric="nullValues", mustBeLessThan=1), "fail"),
    (quality("n", metric="nullValues", mustBeLessThan=25, unit="percent"), "fail"),
    (quality("n", metric="nullValues", mustBeLessOrEqualTo=25, unit="percent"), "pass"),
    (quality("s", metric="missingValues", arguments={"missingValues": [None, "n/a"]}, mustBeLessThan=2), "fail"),
    (quality("n", metric="invalidValues", arguments={"validValues": [1, 4]}, mustBe=0), "pass"),
    (quality("n", metric="invalidValues", arguments={"validValues": [1]}, mustBeLessThan=26, unit="percent"), "pass"),
    (quality("n", metric="duplicateValues", mustBeLessOrEqualTo=1), "pass"),
    (quality("n", rule="duplicateCount", mustBe=0), "fail"),
    (quality("n", metric="rowCount", mustBeBetween=[3, 5]), "pass"),
    (quality("n", metric="rowCount", mustBeBetween=[4, 6]), "fail"),
    (quality("n", metric="rowCount", mustNotBeBetween=[3, 5]), "fail"),
    (quality("n", metric="rowCount", mustNotBeBetween=[4, 6]), "pass"),
    (quality("n", type="sql", query="SELECT avg(n) FROM t", mustBeBetween=[1, 2]), "fail"),
    (quality("n", metric="rowCount", mustBeGreaterThan=4), "fail"),
    (quality("n", type="sql", query="SELECT count(*) FROM {object} WHERE {property} > 3;", mustBe=0), "fail"),
    (quality("n", type="sql", query="SELECT avg(n) AS mean FROM qa.t WHERE price < 3 -- cheap", mustBe=1), "pass"),
    (quality("n", type="sql", query="SELECT max(extract(year FROM day)) y FROM t", mustBeLessThan=2020), "fail"),
    (quality("n", type="custom", engine="meta-qa", implementation="lower_than(price, or_equal=true)"), "pass"),
]


def checked(bed, document, *flags):
    return results("contract", "test", saved(document, "contract.yaml"), bed.source, *flags)


def test_each_rule_keeps_its_meaning(bed):
    bed.run(ROWS)
    runs = [library.check_contract(saved(contract(given), "contract.yaml"), bed.source) for given, _ in CASES]
    assert [(given, worst(run.to_dict()["results"])) for (given, _), run in zip(CASES, runs, strict=True)] == CASES


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (quality("n", type="custom", engine="soda", implementation="x"), "custom soda"),
        (quality("n", type="sql", query="SELECT count(*) FROM parents", mustBe=0), "FROM parents"),
        (quality("n", type="sql", query="SELECT count(*) FROM t GROUP BY n", mustBe=0), "GROUP BY"),
        (quality("n", type="sql", query="SELECT count(*) FROM t; DROP TABLE t", mustBe=0), "DROP"),
        (quality("n", metric="nullValues", mustbe=0), 'Did you mean "mustBe"'),
        (quality("n", metric="nullValues"), "has no mustBe"),
        (options("tags", "array", uniqueItems=True), "uniqueItems"),
        (options("s", "string", maxLenght=1), "maxLenght"),
        ({"name": "n", "requried": True}, 'Did you mean "required"'),
        ({"name": "n", "relationships": [{"to": "other.yaml#/schema/a/properties/b"}]}, "another contract"),
    ],
)
def test_a_rule_that_cannot_be_carried_is_never_green(duck, given, named):
    duck.run(ROWS)
    status, found = checked(duck, contract(given))
    assert status == 3 and [named in r["message"] for r in found if r["status"] != "pass"] == [True]
    assert named in meta_qa("import", "odcs", "contract.yaml").stderr
    assert results("scan", duck.source, "--annotations", "contract.yaml")[0] == 3


def test_a_rule_in_words_is_empty_and_freshness_is_run(duck):
    duck.run(ROWS)
    promises = [{"property": "freshness", "value": "PT2H", "element": "t.seen"}, {"property": "retention", "value": 1}]
    document = contract(quality("seen", type="text", description="Checked by us."), top={"slaProperties": promises})
    status, found = checked(duck, document, "--now", "2020-06-01T11:00")
    assert (status, [(r["expression"], r["status"]) for r in found if not r["check"].startswith("has_")]) == (
        0,
        [("SLA retention", "empty"), ("fresh(hours=2)", "pass"), ('text "Checked by us."', "empty")],
    )


@pytest.mark.parametrize(
    ("column", "logical", "physical", "status"),
    [
        ("n", "integer", "int4", "pass"),
        ("N", "number", None, "pass"),
        ("n", "string", None, "fail"),
        ("n", "integer", "bigint", "fail"),
        ("s", "string", "varchar(9)", "pass"),
        ("s", "string", "string", "pass"),
        ("price", "integer", None, "fail"),
        ("price", "number", "numeric", "pass"),
        ("price", "number", "NUMERIC(9,2)", "pass"),
        ("price", "number", "numeric(9, 3)", "fail"),
        ("seen", "date", None, "fail"),
        ("seen", "timestamp", "timestamp", "pass"),
        ("seen", "timestamp", "timestamptz", "fail"),
        ("tags", "array", "list", "pass"),
        ("tags", "string", None, "fail"),
        ("gone", "string", None, "fail"),
    ],
)
def test_columns_and_types_are_results(bed, column, logical, physical, status):
    bed.run(ROWS)
    _, found = checked(bed, contract({"name": column, "logicalType": logical, "physicalType": physical}))
    assert [(r["check"], r["status"]) for r in found] == [("has_table", "pass"), ("has_column", status)]


def test_another_engines_physical_types_are_not_compared_and_it_is_said(duck):
    duck.run(ROWS)
    server = {"servers": [{"server": "p", "type": "snowflake", "account": "a", "database": "d", "schema": "s"}]}
    _, found = checked(duck, contract({"name": "n", "logicalType": "number", "physicalType": "NUMBER"}, top=server))
    assert found[1]["message"] == "it is INTEGER; NUMBER is another engine's type, and was not compared"


def test_a_missing_table_fails_and_a_shared_name_needs_a_schema(duck):
    duck.run(ROWS + "CREATE TABLE main.t (n INTEGER); INSERT INTO main.t VALUES (1)")
    assert checked(duck, contract(name="nothing"))[0] == 1
    document = contract({"name": "n", "required": True})
    assert [checked(duck, document, *flags)[0] for flags in ([], ["--schema=qa"], ["--schema=main"])] == [3, 1, 0]


def test_descriptions_hide_no_row_from_a_contract(duck):
    duck.run(ROWS + "COMMENT ON TABLE qa.t IS '@where=\"n > 0\"'; COMMENT ON COLUMN qa.t.n IS '@ignore=1'")
    status, found = checked(duck, contract({"name": "n", "required": True}, description="Try @ignore=1 on it"))
    assert (status, found[-1]["failed"], found[-1]["rows"]) == (1, 1, 4)


@pytest.mark.parametrize("description", ["@ignore=1", "@window=1", "@assert=[row_count(max=1)]"])
def test_a_schemas_description_changes_nothing_in_a_contract_test(pg, description):
    pg.run(f"{ROWS} COMMENT ON SCHEMA qa IS '{description}'")
    status, found = checked(pg, contract({"name": "day", "required": True}))
    assert (status, [(r["check"], r["failed"], r["rows"]) for r in found if r["rows"]]) == (1, [("not_null", 2, 4)])


def test_nested_properties_keys_and_references_use_physical_names(duck):
    duck.run("CREATE TABLE qa.t AS FROM (VALUES (1, 1, [{'sku': 'a'}, {'sku': NULL}]), (1, 2, [])) v(a, b, lines)")
    key = [{"name": name.upper() * 2, "id": f"{name}_id", "physicalName": name, "primaryKey": True} for name in "ab"]
    lines = {"name": "lines", "logicalType": "array", "items": {"properties": [{"name": "sku", "required": True}]}}
    link = [{"from": "Things.BB", "to": "schema/Things/properties/a_id"}]
    _, found = checked(duck, contract(*key, lines, name="Things", physicalName="t", relationships=link))
    assert [(r["column"], r["expression"], r["failed"]) for r in found if r["failed"] is not None] == [
        (None, "not_duplicates(a, b)", 0),
        ("a", "not_null", 0),
        ("b", "not_null", 0),
        ("b", "related_to(t, a)", 1),
        ("lines.sku", "not_null", 1),
    ]


def test_a_contract_run_is_kept_in_history(duck):
    duck.run(ROWS)
    command = ["contract", "test", saved(contract({"name": "n", "required": True})), duck.source, "--format=json"]
    assert [json.loads(meta_qa(*command).stdout)["results"][-1]["change"] for _ in range(2)] == ["new", "still"]


def test_the_library_stores_a_run_only_when_asked(duck):
    duck.run(ROWS)
    file = saved(contract({"name": "n", "required": True}))
    runs = [library.check_contract(file, duck.source, store=store) for store in (None, "h.db", "h.db")]
    assert [run.results[-1].change for run in runs] == [None, "new", "still"]


def test_an_export_reads_back_with_the_same_bounds_and_title(duck):
    duck.run(ROWS + "COMMENT ON TABLE qa.t IS '@title=1.10;@version=2.10;@assert=[row_count(4, 9)]'")
    file = saved(library.export("odcs", duck.source, tables="t").text, "c.yaml")
    assert "\"@title='1.10';@version=2.10;@assert=[row_count(min=4, max=9)]\"" in library.import_odcs(file).text
    assert json.loads(library.export("jsonschema", duck.source, tables="t").text)["title"] == "1.10"


def test_lint_takes_the_forms_of_version_3_0_in_that_version_alone():
    rules = [{"rule": "duplicateCount", "mustBe": 0}, {"rule": "validValues", "validValues": [1]}]
    old = options("n", "integer", minimum=0, exclusiveMinimum=True) | {"quality": rules}
    found = [library.lint_contract(saved(contract(old, top={"apiVersion": each}))) for each in ("v3.0.2", "v3.1.0")]
    assert list(map(len, found)) == [0, 4]


def test_lint_names_each_problem_once_and_quotes_no_value():
    document = contract({"name": "a", "logicalType": "strng"}, {"name": "b", "requried": True}, {"name": "c"})
    document |= {"version": 1.0, "servers": [{"server": "p", "type": "postgres", "password": "hunter2", "host": "h"}]}
    del document["id"]
    done = meta_qa("contract", "lint", saved(document, "c.yaml"))
    assert done.exit_code == 1 and "hunter2" not in done.stdout
    assert sorted(line.split(": ")[1] for line in done.stdout.splitlines() if "servers" not in line) == [
        "schema[t].properties[a].logicalType",
        "schema[t].properties[b]",
        "the contract",
        "version",
    ]


@pytest.mark.parametrize("stray", [{"mustBe": 0}, {"host": "h"}, {"items": {}, "logicalType": "string"}])
def test_lint_refuses_a_known_key_in_the_wrong_place(stray):
    (problem,) = library.lint_contract(saved(contract({"name": "a", **stray})))
    assert problem == f'schema[t].properties[a]: "{next(iter(stray))}" does not belong here.'


def test_lint_agrees_with_the_samples_record(samples):
    invalid = [path.name for path in (samples / "odcs").glob("*.yaml") if library.lint_contract(path)]
    assert invalid == ["postgres.odcs.yaml"]


OLD = contract(
    options("n", "integer", minimum=0, maximum=9) | {"required": True, "physicalType": "int"},
    quality("s", type="custom", engine="soda", implementation="a"),
)


@pytest.mark.parametrize(
    ("position", "edit", "lines"),
    [
        (0, {}, []),
        (0, {"physicalType": "INTEGER"}, []),
        (0, {"description": "New"}, ["compatible: t.n: description added"]),
        (
            0,
            {"name": "Number", "physicalName": "n"},
            ["compatible: t.n: name changed", "compatible: t.n: physicalName added"],
        ),
        (0, {"required": False}, ["breaking for readers: t.n: rule removed: not_null"]),
        (0, {"unique": True}, ["breaking for writers: t.n: rule added: not_duplicates"]),
        (
            0,
            {"physicalType": "bigint"},
            ["breaking for readers and writers: t.n: physicalType changed from int to bigint"],
        ),
        (
            0,
            {"logicalTypeOptions": {"minimum": 1, "maximum": 9}},
            [
                "breaking for writers: t.n: rule added: between(min=1, max=9)",
                "compatible: t.n: rule removed: between(min=0, max=9)",
            ],
        ),
        (1, {"name": "z"}, ["breaking for readers: t.s: column removed", "compatible: t.z: column added"]),
        (
            1,
            quality("s", type="custom", engine="soda", implementation="b"),
            [
                "breaking for readers: t.s: rule removed: custom soda",
                "breaking for writers: t.s: rule added: custom soda",
            ],
        ),
    ],
)
def test_diff_says_whom_each_change_breaks(position, edit, lines):
    new = deepcopy(OLD)
    new["schema"][0]["properties"][position] |= edit
    command = ["contract", "diff", saved(OLD, "old.yaml"), saved(new, "new.yaml")]
    done = meta_qa(*command)
    assert (done.stdout.splitlines(), done.exit_code) == (lines, int("breaking" in str(lines)))
    assert meta_qa(*command, "--breaking-for=readers").exit_code == int("for readers" in str(lines))


def test_service_levels_do_not_move_with_the_order_of_tables():
    promise = {"slaProperties": [{"property": "retention", "value": 1}]}
    old, new = (contract(top=promise | {"schema": [{"name": name} for name in order]}) for order in ("ab", "ba"))
    assert library.diff_contracts(saved(old, "old.yaml"), saved(new, "new.yaml")) == []
    first = library.diff_contracts("old.yaml", saved(new | {"slaProperties": []}, "new.yaml"))[0]
    assert str(first) == "breaking for readers: contract: rule removed: SLA retention"


def test_a_file_that_is_no_version_3_contract_is_refused(duck):
    for document, message in (
        ({"a": 1}, "is not an ODCS contract"),
        (OLD | {"apiVersion": "v2.2.2"}, "only version 3"),
    ):
        done = meta_qa("contract", "test", saved(document), duck.source)
        assert done.exit_code == 2 and message in done.stderr
