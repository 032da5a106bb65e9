"""What `suggest` proposes, what it holds back, and what it leaves as it was."""

import os
import re
from datetime import datetime, timedelta
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meta_qa.commands.annotate import push
from meta_qa.commands.scan import scan
from meta_qa.commands.suggest import profiling, suggest
from meta_qa.language import annotation_files
from meta_qa.language.parser import parse
from tests.warehouses import NOW, DuckDBBed, meta_qa

NOON = datetime(2027, 1, 1, 12)
STATUSES = ("new", "paid", "on hold")


def ago(hours):
    return str(NOON - timedelta(hours=hours))


def table(rows, description="", **columns):
    """Each column is (type, function of the row's number), and perhaps a description."""
    return {
        "description": description,
        "columns": [[name, kind, text[0] if text else ""] for name, (kind, _, *text) in columns.items()],
        "rows": [[value(n) for _, value, *_ in columns.values()] for n in range(rows)],
    }


SERIAL = ("int", lambda n: n + 1)
SHOP = {
    "customers": table(30, id=SERIAL, first_name=("text", lambda n: ("Ana", "Bo")[n % 2])),
    "orders": table(
        120,
        "One row per order",
        id=SERIAL,
        customer_id=("int", lambda n: n % 30 + 1, "Who bought;@warn=[not_null]"),
        status=("text", lambda n: STATUSES[n % 3]),
        quantity=("int", lambda n: n % 5),
        created_at=("timestamp", lambda n: ago(2 * n + 3)),
        shipped_at=("timestamp", lambda n: ago(2 * n + 1) if n % 10 else None),
    ),
    "order_lines": table(60, order_id=("int", lambda n: n // 3 + 1), line_number=("int", lambda n: n % 3)),
}
EXPECTED = {
    "customers.id": ["not_null", "not_duplicates"],
    "order_lines": ["not_duplicates(order_id, line_number)"],
    "order_lines.order_id": ["related_to(orders, id)", "not_null"],
    "order_lines.line_number": ["not_null"],
    "orders.id": ["not_null", "not_duplicates"],
    "orders.customer_id": ["related_to(customers, id)"],
    "orders.status": ["not_null", "one_of('new', 'on hold', 'paid')"],
    "orders.quantity": ["not_null", "between(min=0)"],
    "orders.created_at": ["not_null", "timestamp_sanity", "lower_than(shipped_at, or_equal=true)", "fresh(days=2)"],
    "orders.shipped_at": ["not_percentile_null(0.25)", "timestamp_sanity"],
}


def checks(found, operator=""):
    by_place = {}
    for each in found.suggestions:
        if each.check.startswith(operator) and (operator or each.check != "monitor"):
            place = ".".join(filter(None, (each.table.partition(".")[2], each.column)))
            by_place.setdefault(place, []).append(each.check)
    return by_place


def suggested(source, operator="", **options):
    return checks(suggest(source, now=NOW, **options), operator)


def statuses(source, found, now=NOW):
    """Those of the checks that were tried, which a monitor is not."""
    return {each.status for each in scan(source, annotations=found.entries, now=now).results if each.check != "monitor"}


@pytest.mark.parametrize("engine", ["duck", "pg", "redshift", "bq", "sqlite"])
def test_every_engine_gets_the_same_suggestions_which_pass_today_and_tomorrow(engine, request):
    bed = request.getfixturevalue(engine)
    source = bed.load(SHOP)
    found = suggest(source, now=NOW, annotations=getattr(bed, "annotations", None), exclude="public.*")
    assert checks(found) == EXPECTED
    assert found.problems == []
    assert statuses(source, found) == statuses(source, found, "2027-01-02T12:00:00Z") == {"pass"}


def test_files_get_the_same_suggestions(duck, tmp_path):
    duck.load(SHOP)
    (folder := tmp_path / "files").mkdir()
    for name in SHOP:
        duck.run(f"COPY qa.{name} TO '{folder / name}.csv'")
    found = suggest(folder, now=NOW)
    assert checks(found) == EXPECTED | {"orders.customer_id": ["related_to(customers, id)", "not_null"]}
    assert statuses(folder, found) == {"pass"}


def test_the_command_prints_a_file_with_a_reason_above_each_check(duck):
    source = duck.load({"tags": table(3, "Labels", id=SERIAL, kind=("text", str), at=("date", lambda _: None))})
    done = meta_qa("suggest", source)
    assert (done.exit_code, done.stderr) == (0, "Suggested 3 new checks on 1 table.\n")
    assert done.stdout == (
        "tables:\n"
        "  # monitor: watches volume, arrival, schema, values and labels against the table's past\n"
        "  qa.tags:\n"
        '    description: "Labels;@warn=[monitor]"\n'
        "    columns:\n"
        "      # not_null: it is a key; all 3 rows pass\n"
        "      # not_duplicates: named as this table's key; all 3 rows pass\n"
        '      id: "@assert=[not_null, not_duplicates]"\n'
    )


def test_after_a_push_nothing_new_is_suggested(bed):
    source = bed.load(SHOP)
    first = suggest(source, now=NOW)
    push(source, first.entries)
    second = suggest(source, now=NOW)
    assert (second.suggestions, second.entries) == ([], first.entries)


def test_a_file_is_built_on_and_never_replaced(duck, tmp_path):
    source, file = duck.load(SHOP), tmp_path / "a.yaml"
    file.write_text(
        mine := 'tables:\n  customers: {columns: {ID: "Mine;@assert=not_null"}}\n  gone: {description: x}\n'
    )
    done = meta_qa("suggest", source, "--output", file)
    assert (done.exit_code, file.read_text()) == (2, mine)
    assert (
        meta_qa("suggest", source, "--output", "b.yaml", "--annotations", file, "--table", "customers").exit_code == 0
    )
    entries = annotation_files.load("b.yaml")
    assert entries["qa.customers"].columns["id"] == "Mine;@assert=[not_null, not_duplicates]"
    assert entries["gone"].description == "x"


def test_descriptions_are_kept_to_the_byte_but_for_verdicts(duck):
    typed = " Clé;  100% \r\n@OWNER = 'x' ;@assert = [ 'Not_Null()' , ]"
    texts = {
        "id": f"{typed};@qa=pass since 2026-12-01",
        "b": "B;@assert=[not_null",
        "c": "@ignore=1",
        "price": "é" * 1010,
    }
    source = duck.load({"t": table(30, **{name: (*SERIAL, text) for name, text in texts.items()})})
    found = suggest(source)
    assert found.entries["qa.t"].columns == texts | {"id": typed.replace("()' ,", "()', not_duplicates ,")}
    assert found.comments["qa.t", "b"][0].startswith("Left alone until its syntax is mended")
    assert found.comments["qa.t", "price"][0] == "not_null holds, but would take the text past 1,024 characters."


def test_checks_in_both_the_catalog_and_a_file_are_kept(duck):
    source = duck.load({"t": table(3, id=(*SERIAL, "Old;@assert=[not_null]"))})
    over = {"t": annotation_files.Entry(None, {"id": "New;@warn=[between(min=1)]"})}
    text = suggest(source, annotations=over).entries["qa.t"].columns["id"]
    assert text == "New;@assert=[not_null, not_duplicates];@warn=[between(min=1)]"


def test_a_number_in_a_merged_description_stays_as_typed(duck):
    source = duck.load({"t": table(0, "@title=1.10", id=SERIAL)})
    found = suggest(source, annotations={"t": annotation_files.Entry("Words;@version=2.50", {})})
    assert found.entries["qa.t"].description == "Words;@title=1.10;@version=2.50"


def test_ignored_empty_and_unparsed_tables_get_no_checks(duck):
    tables = {
        "customers": table(30, "@ignore=1", id=SERIAL),
        "empty": table(0, id=SERIAL),
        "odd": table(30, "@where='a", id=SERIAL),
        "orders": table(3, customer_id=SERIAL),
    }
    found = suggest(duck.load(tables))
    assert [(each.table, each.check) for each in found.suggestions] == [("qa.orders", "monitor")]
    assert (found.entries["qa.customers"].description, found.entries["qa.odd"].description) == (
        "@ignore=1",
        "@where='a",
    )
    assert found.comments["qa.empty", None] == ["No rows, so nothing to suggest."]
    assert meta_qa("suggest", duck.source).exit_code == 3


def test_a_check_that_does_the_same_job_is_not_suggested_again(duck):
    orders = table(
        120,
        "@assert=[fresh(days=9, on=created_at), not_duplicates(id)]",
        id=(*SERIAL, "@assert=not_percentile_null"),
        created_at=("timestamp", lambda n: ago(2 * n + 3), "@warn=[not_null, timestamp_sanity('2020-01-01')]"),
        shipped_at=("timestamp", lambda n: ago(n), "@assert=[larger_than(Created_At), timestamp_sanity]"),
    )
    assert suggested(duck.load({"orders": orders})) == {}


def test_only_the_rows_within_a_tables_filter_are_profiled(duck):
    source = duck.load({"t": table(6, "@where=live", id=("int", lambda n: n // 2), live=("bool", lambda n: n % 2))})
    assert suggested(source) == {"t.id": ["not_null", "not_duplicates"]}


def test_an_unreadable_table_is_named_and_costs_no_other(duck):
    duck.load({"t": table(3, id=SERIAL), "u": table(3, id=SERIAL)})
    duck.run("CREATE VIEW qa.v AS SELECT * FROM qa.u; DROP TABLE qa.u")
    done = meta_qa("suggest", duck.source)
    assert done.exit_code == 3
    assert done.stderr.startswith("Not profiled: qa.v: ")
    assert done.stderr.endswith("Suggested 3 new checks on 1 table.\n")


def test_what_holds_only_by_luck_is_not_suggested(duck):
    tables = {
        "customers": table(500, id=SERIAL),
        "ratings": table(9, id=SERIAL),
        "visits": table(
            40,
            id=SERIAL,
            customer_id=SERIAL,
            amount=SERIAL,
            rating=("int", lambda n: n % 5 + 1),
            customers=("int", lambda n: n % 5 + 1),
            legacy_customer_id=SERIAL,
            loaded_at=("timestamp", lambda n: ago(1)),
            due_at=("timestamp", lambda n: ago(n)),
        ),
        "pairs": table(40, a_id=("int", lambda n: min(n, 38)), b_id=("int", lambda n: max(n, 1))),
    }
    found = suggest(duck.load(tables), now=NOW, tables=["visits", "pairs"])
    assert [(each.column, each.check) for each in found.suggestions if each.column and each.check != "not_null"] == [
        ("id", "not_duplicates"),
        ("customer_id", "related_to(customers, id)"),
        ("loaded_at", "timestamp_sanity"),
    ]


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (range(30), ["fresh(days=2)"]),
        ([0, 1, 2, 3, 4, 7, 8], ["fresh(days=4)"]),
        (range(2, 60, 7), ["fresh(days=14)"]),
        (range(40, 90), None),
        (range(5, 90), None),
        ([0, 0, 0, 0], None),
        (range(-9, 30), None),
    ],
)
def test_freshness_follows_the_rhythm_of_a_live_table(duck, days, expected):
    source = duck.load({"t": table(len(days), at=("timestamp", lambda n: ago(24 * days[n] + 1)))})
    assert suggested(source, "fresh").get("t.at") == expected


def test_times_in_a_chain_are_ordered_by_neighbours(duck):
    names = ("created_at", "shipped_at", "delivered_at", "expected_delivery_at")
    times = {name: ("timestamp", lambda n, step=step: ago(n + 9 - step)) for step, name in enumerate(names)}
    assert suggested(duck.load({"t": table(10, **times)}), "lower_than") == {
        "t.created_at": [f"lower_than({name}, or_equal=true)" for name in ("shipped_at", "expected_delivery_at")],
        "t.shipped_at": ["lower_than(delivered_at, or_equal=true)"],
    }


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("handled_by", ["alice", "bob"]),
        ("gender", ["female", "male"]),
        ("marital_status", ["single", "married"]),
        ("store_id", ["north", "south"]),
        ("status", ["ana@example.com", "open"]),
        ("status", ["Ana Silva", "open"]),
        ("status", ["Mary-Jane O Neil", "open"]),
        ("status", ["ana.silva", "open"]),
        ("type", ["555-0100", "open"]),
        ("type", ["the parcel was left outside", "open"]),
        ("status", ["Paid", "paid"]),
        ("status", ["open"] * 30 + ["shut"] * 29 + ["rare"]),
        ("category", [f"kind{n}" for n in range(13)]),
    ],
)
def test_values_that_are_personal_or_no_closed_set_appear_nowhere(duck, column, values):
    rows = 60 if len(values) == 60 else 260
    text = suggest(duck.load({"t": table(rows, **{column: ("text", lambda n: values[n % len(values)])})})).text
    assert text.splitlines()[2:] == ["  qa.t:", '    description: "@warn=[monitor]"']


def test_declared_keys_are_suggested_whatever_their_names(bed):
    bed.run("""CREATE TABLE qa.a (x INT PRIMARY KEY); INSERT INTO qa.a VALUES (1);
        CREATE TABLE qa.b (y INT REFERENCES qa.a (x), z INT, PRIMARY KEY (y, z)); INSERT INTO qa.b VALUES (1, 1)""")
    assert suggested(bed.source) == {
        "a.x": ["not_null", "not_duplicates"],
        "b": ["not_duplicates(y, z)"],
        "b.y": ["not_null", "related_to(a, x)"],
        "b.z": ["not_null"],
    }


@pytest.mark.parametrize(
    ("parent", "key", "column", "kind"),
    [
        ("categories", "id", "CategoryID", "int"),
        ("dim_customer", "customer_key", "customer_key", "int"),
        ("addresses", "id", "billing_address_id", "int"),
        ("stg_shop__users", "user_id", "created_by", "int"),
        ("countries", "country_code", "country", "text"),
        ("products", "sku", "sku", "text"),
    ],
)
def test_a_name_finds_its_parent(duck, parent, key, column, kind):
    source = duck.load({parent: table(5, **{key: (kind, str)}), "t": table(3, id=SERIAL, **{column: (kind, str)})})
    assert suggested(source, "related_to") == {f"t.{column}": [f"related_to({parent}, {key})"]}


def test_of_tables_that_open_with_one_column_the_parent_is_where_it_is_unique(duck):
    shapes = {"people": lambda n: f"p{n}", "goals": lambda n: f"p{n % 3}", "fouls": lambda n: f"p{n % 2}"}
    tables = {name: table(6, player=("text", value)) for name, value in shapes.items()}
    tables |= {name: table(6, ticket_id=SERIAL) for name in ("left", "right")}
    related = ["related_to(people, player)"]
    assert suggested(duck.load(tables), "related_to") == {"fouls.player": related, "goals.player": related}


@pytest.mark.parametrize("selected", ["*", "games"])
def test_half_of_a_key_is_no_parent(duck, selected):
    teams = table(40, year=("int", lambda n: n // 4), team_id=("int", lambda n: n % 4))
    games = table(40, id=SERIAL, team_id=("int", lambda n: n % 4))
    assert suggested(duck.load({"teams": teams, "games": games}), "related_to", tables=selected) == {}


@pytest.mark.parametrize(("kind", "rows", "is_found"), [("text", 30, True), ("text", 9, False), ("int", 30, False)])
def test_a_shared_name_points_to_the_one_table_where_it_is_unique_beyond_luck(duck, kind, rows, is_found):
    tables = {name: table(30, id=SERIAL, player_id=(kind, lambda n: str(n % 5))) for name in ("goals", "best_players")}
    source = duck.load(tables | {"people": table(rows, id=SERIAL, player_id=(kind, str))})
    related = {f"{name}.player_id": ["related_to(people, player_id)"] for name in tables if is_found}
    assert suggested(source, "related_to") == related


@pytest.mark.parametrize(
    ("column", "values"),
    [("country", ("France", "United States")), ("channel", ("shop", "web")), ("currency_iso", ("EUR", "USD"))],
)
def test_a_plain_label_gets_its_value_set(duck, column, values):
    source = duck.load({"t": table(40, **{column: ("text", lambda n: values[n % 2])})})
    assert parse(f"@assert={suggested(source, 'one_of')[f't.{column}'][0]}").checks[0].args == values


def test_a_reader_who_may_see_some_columns_of_a_view_gets_suggestions_for_those(pg):
    role = f"reader_{uuid4().hex}"
    pg.run(f"""CREATE VIEW qa.v AS SELECT 1 AS id, 2 AS pay; CREATE ROLE {role} LOGIN PASSWORD 'pw';
        GRANT USAGE ON SCHEMA qa TO {role}; GRANT SELECT (id) ON qa.v TO {role}""")
    found = suggest(re.sub("//[^@/]*@", f"//{role}:pw@", pg.source))
    assert (checks(found), found.problems) == ({"v.id": ["not_null", "not_duplicates"]}, [])


def test_what_a_sample_shows_is_confirmed_on_every_row(bed):
    bed.run("""CREATE VIEW qa.t AS SELECT least(n, 50009) AS id, nullif(n, 50005) AS price,
        CASE WHEN n > 50000 THEN 'new' WHEN n % 2 = 0 THEN 'paid' ELSE 'lost' END AS status
        FROM generate_series(1, 50010) AS s(n)""")
    assert suggested(bed.source) == {
        "t.id": ["not_null"],
        "t.price": ["not_percentile_null(0.01)", "between(min=0)"],
        "t.status": ["not_null", "one_of(lost, new, paid)"],
    }


def test_a_table_takes_one_query_and_one_more_for_its_days_and_for_each_value_set(redshift):
    source = redshift.load({"orders": {**SHOP["orders"], "rows": SHOP["orders"]["rows"][:25]}})
    assert len(suggest(source, now=NOW, tables="orders").suggestions) == 10
    assert sum('"qa"."orders"' in each and not each.startswith("EXPLAIN") for each in redshift.statements) == 3


def test_a_large_partitioned_postgres_table_gets_a_window(pg, monkeypatch):
    monkeypatch.setattr(profiling, "LARGE", 100)
    pg.run("""CREATE TABLE qa.t (id int, at date) PARTITION BY RANGE (at); CREATE TABLE qa.p PARTITION OF qa.t DEFAULT;
        INSERT INTO qa.t SELECT least(n, 50), DATE '2027-01-01' - n FROM generate_series(0, 200) AS n""")
    found = suggest(pg.source, now=NOW, tables="t")
    assert (found.entries["qa.t"].description, checks(found)["t.id"]) == (
        "@window=7;@warn=[monitor]",
        ["not_null", "not_duplicates"],
    )
    assert statuses(pg.source, found) == {"pass"}


TIMES = st.sampled_from([None, "1970-01-01", "2030-01-01", *(ago(hours) for hours in range(-20, 200, 20))])
NUMBERS = st.sampled_from([None, -1, 0, 1, 2, 3])
POOLS = {
    "id": ("int", st.integers(0, 50)),
    "t_id": ("int", NUMBERS),
    "parent_id": ("int", NUMBERS),
    "price": ("float", st.sampled_from([None, 0.0, 1.5, "NaN", "-0.0"])),
    "status": ("text", st.sampled_from([None, "a", "1", "true", "None", "a b", "é", "a ", "it's", "1e3", "1-2"])),
    "created_at": ("timestamptz", TIMES),
    "shipped_on": ("date", TIMES),
}


@settings(max_examples=15 * int(os.environ.get("META_QA_FUZZ", "1")))
@given(st.fixed_dictionaries({c: st.lists(v, min_size=1, max_size=4) for c, (_, v) in POOLS.items()}), st.booleans())
def test_any_suggestion_passes_and_is_made_once(tmp_path_factory, values, is_small):
    columns = {name: (POOLS[name][0], lambda n, own=own: own[n % len(own)]) for name, own in values.items()}
    source = DuckDBBed(tmp_path_factory.mktemp("any") / "a.duckdb").load({"t": table(3 if is_small else 60, **columns)})
    found = suggest(source, now=NOW)
    push(source, found.entries)
    results = scan(source, now=NOW).results if found.suggestions else []
    assert [each.status for each in results if each.check != "monitor"] == ["pass"] * (len(found.suggestions) - 1)
    assert suggest(source, now=NOW).suggestions == []
