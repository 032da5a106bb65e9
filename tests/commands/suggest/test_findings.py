"""What `suggest` names as broken, what it only warns of, and the keys, parents and rhythms that it finds."""

from datetime import date, timedelta
from hashlib import sha256

import pytest

from meta_qa.commands.scan import scan
from meta_qa.commands.suggest import suggest
from meta_qa.language import annotation_files
from tests.commands.suggest.test_suggest import SERIAL, SHOP, ago, checks, statuses, suggested, table
from tests.warehouses import NOW, meta_qa


def test_the_file_opens_with_what_is_broken_however_much_is(duck, tmp_path):
    users = table(20, id=("int", lambda n: n // 2 + 1))
    source = duck.load({"users": users, "t": table(40, id=SERIAL, user_id=SERIAL)})
    done = meta_qa("suggest", source)
    faults = [
        "qa.t.user_id: related_to(users, id): 30 of 40 values have no match in qa.users.id",
        "qa.users.id: not_duplicates: 10 of 20 rows repeat another row's value",
    ]
    assert done.stdout.splitlines()[0].startswith("# Broken today.")
    assert done.stdout.splitlines()[1:4] == [*(f"#   {each}" for each in faults), "tables:"]
    assert done.stderr.splitlines()[:2] == [f"Broken today: {each}" for each in faults]
    (file := tmp_path / "a.yaml").write_text(done.stdout)
    assert annotation_files.load(file) == suggest(source).entries
    assert statuses(source, suggest(source)) == {"pass"}


def test_a_few_bad_rows_are_broken_and_a_wrong_guess_is_not(duck):
    orders = table(
        40,
        id=("int", lambda n: n or None),
        manager_id=("int", lambda n: n + 100),
        quantity=("int", lambda n: n - 1),
        price=("int", lambda n: n - 20),
        created_at=("timestamp", lambda n: ago(5)),
        shipped_at=("timestamp", lambda n: ago(1 if n else 9)),
    )
    found = suggest(duck.load({"orders": orders, "employees": table(5, id=SERIAL)}), now=NOW)
    assert [(each.column, each.check) for each in found.broken] == [
        ("id", "not_null"),
        ("quantity", "between(min=0)"),
        ("created_at", "lower_than(shipped_at, or_equal=true)"),
    ]


def test_a_part_of_the_grain_that_repeats_is_not_broken(duck):
    teams = table(40, year=("int", lambda n: n // 4), team_id=("int", lambda n: n % 4))
    found = suggest(duck.load({"teams": teams}))
    assert (found.broken, checks(found, "not_duplicates")) == ([], {"teams": ["not_duplicates(year, team_id)"]})


def test_a_table_whose_rows_have_stopped_is_broken(duck):
    found = suggest(duck.load({"t": table(60, at=("timestamp", lambda n: ago(24 * (n + 5))))}), now=NOW)
    assert found.faults == [
        "qa.t.at: fresh(days=2): rows came on 24 recent days, at most 1 day apart, but the last was 5 days ago"
    ]


def test_what_only_the_data_suggests_warns_and_does_not_fail_on_later_rows(duck):
    found = suggest(source := duck.load(SHOP), now=NOW)
    assert found.entries["qa.orders"].columns["id"] == "@assert=[not_null, not_duplicates]"
    assert found.entries["qa.orders"].columns["status"] == "@warn=[not_null, one_of('new', 'on hold', 'paid')]"
    duck.run("INSERT INTO qa.orders VALUES (900, 1, 'lost', -1, NULL, NULL)")
    assert statuses(source, found) == {"pass", "warn"}
    duck.run("INSERT INTO qa.orders VALUES (901, 999, 'new', 1, NULL, NULL)")
    assert statuses(source, found) == {"pass", "warn", "fail"}


@pytest.mark.parametrize("window", ["", "@window=7;@time_column=at"])
@pytest.mark.parametrize("hour", ["03", "23"])
def test_the_fresh_limit_of_a_weekday_table_is_the_same_on_every_day(duck, hour, window):
    days = [day for n in range(70) if (day := date(2026, 11, 1) + timedelta(n)).weekday() < 5]
    source = duck.load({"t": table(len(days), window, at=("timestamp", lambda n: f"{days[n]} 12:00:00"))})
    for day in range(31, 24, -1):
        duck.run(f"DELETE FROM qa.t WHERE \"at\" > '2026-12-{day} {hour}:00:00'")
        assert checks(suggest(source, now=f"2026-12-{day}T{hour}:00:00Z"), "fresh") == {"t.at": ["fresh(days=4)"]}


@pytest.mark.parametrize(
    ("parent", "key", "column", "kind"),
    [
        ("country", "code", "countrycode", "text"),
        ("currency", "currencycode", "fromcurrencycode", "text"),
        ("planes", "tailnum", "tailnum", "text"),
        ("auth_user", "id", "user_id", "int"),
        ("triggers", "triggerid", "triggerid_up", "int"),
        ("publications", "pid", "pid", "int"),
        ("teams", "id", "team1_id", "int"),
        ("customer_demographics", "id", "cdemo_sk", "int"),
        ("users", "id", "approved_by", "int"),
        ("languages", "id", "language", "int"),
        ("airports", "faa", "origin", "text"),
        ("business_unit_classes", "id", "bu_class_id", "int"),
        ("purchase_orders", "id", "po_id", "int"),
        ("senses", "id", "sid", "int"),
        ("fiscal_periods", "period", "period", "int"),
        ("ui_views", "id", "view", "int"),
    ],
)
def test_a_parent_is_found_and_its_key_is_checked(duck, parent, key, column, kind):
    keys, child = (kind, lambda n: str(100 + n)), (kind, lambda n: str(100 + n % 3))
    source = duck.load({parent: table(5, **{key: keys}), "t": table(9, id=SERIAL, **{column: child})})
    found = suggest(source)
    assert checks(found, "related_to") == {f"t.{column}": [f"related_to({parent}, {key})"]}
    assert checks(found, "not_duplicates") == {place: ["not_duplicates"] for place in (f"{parent}.{key}", "t.id")}


@pytest.mark.parametrize("engine", ["duck", "pg", "sqlite"])
def test_values_find_a_parent_only_where_one_key_holds_them_all(engine, request):
    def codes(prefix, count):
        return "text", lambda n: f"{prefix}{n % count}"

    tables = {name: table(5, tag=codes(prefix, 5)) for name, prefix in {"a": "AA", "b": "BB", "c": "BB"}.items()}
    tables["t"] = table(12, id=SERIAL, one=codes("AA", 4), both=codes("BB", 4), none=codes("AA", 6), few=codes("AA", 2))
    source = request.getfixturevalue(engine).load(tables)
    assert suggested(source, "related_to") == {"t.one": ["related_to(a, tag)"]}


def test_a_number_whose_name_says_nothing_finds_a_key_only_by_missing_its_holes(duck):
    tables = {"people": table(40, id=("int", lambda n: 1 + n * n)), "rooms": table(40, id=SERIAL)}
    tables["t"] = table(80, id=SERIAL, leader=("int", lambda n: 1 + (n % 40) ** 2), wing=("int", lambda n: 1 + n % 40))
    assert suggested(duck.load(tables), "related_to") == {"t.leader": ["related_to(people, id)"]}


def test_among_many_like_keys_a_column_is_tried_against_the_one_that_it_shares_an_end_with(duck):
    def hashes(seed, count):
        return "text", lambda n: sha256(f"{seed} {n % count}".encode()).hexdigest()

    tables = {f"p{seed}": table(20, id=hashes(seed, 20)) for seed in range(12)}
    tables["t"] = table(60, id=SERIAL, judge=hashes(7, 20), digest=hashes("other", 20))
    assert suggested(duck.load(tables), "related_to") == {"t.judge": ["related_to(p7, id)"]}


@pytest.mark.parametrize(
    ("parent", "key", "column"),
    [("products", "sku", "sku"), ("products", "label", "gift_product_label"), ("time_of_day", "tod", "tod")],
)
def test_a_natural_key_beside_an_id_is_a_parent(duck, parent, key, column):
    tables = {parent: table(5, id=SERIAL, **{key: ("text", "k{}".format)})}
    tables["t"] = table(9, id=SERIAL, **{column: ("text", lambda n: f"k{n % 2}")})
    assert suggested(duck.load(tables), "related_to") == {f"t.{column}": [f"related_to({parent}, {key})"]}


def test_a_text_that_nothing_marks_as_a_key_is_neither_broken_nor_the_parent_of_another_such(duck):
    users, orders = (table(rows, id=SERIAL, email=("text", "u{}".format)) for rows in (8, 10))
    found = suggest(duck.load({"users": users, "orders": orders}))
    assert (checks(found, "related_to"), found.broken) == ({}, [])


def test_a_copy_of_a_parents_column_is_no_second_relationship(duck):
    child = table(9, id=SERIAL, country_id=("int", lambda n: 1 + n % 3), country_code=("text", lambda n: f"C{n % 3}"))
    source = duck.load({"countries": table(5, id=SERIAL, code=("text", "C{}".format)), "t": child})
    assert suggested(source, "related_to") == {"t.country_id": ["related_to(countries, id)"]}


def test_a_key_keeps_the_prefix_that_its_tables_columns_share(duck):
    transcripts = table(9, tx_id=SERIAL, tx_name=("text", lambda _: "a"))
    source = duck.load({"transcripts": transcripts, "t": table(9, id=SERIAL, tx_id=("int", lambda n: 1 + n % 2))})
    assert suggested(source, "related_to") == {"t.tx_id": ["related_to(transcripts, tx_id)"]}


def test_of_two_tables_with_the_same_keys_the_one_with_the_longer_name_is_the_child(duck):
    source = duck.load({name: table(9, isin=("text", "X{}".format)) for name in ("bonds", "bond_ratings")})
    assert suggested(source, "related_to") == {"bond_ratings.isin": ["related_to(bonds, isin)"]}


def test_row_numbers_do_not_point_to_those_of_a_longer_table(duck):
    source = duck.load({"a": table(30, entry_id=SERIAL), "b": table(50, entry_id=SERIAL)})
    assert suggested(source, "related_to") == {}


def test_one_small_number_does_not_confirm_a_vague_name(duck):
    source = duck.load({"orgs": table(3, id=SERIAL), "t": table(9, id=SERIAL, origin_id=("int", lambda _: 3))})
    assert suggested(source, "related_to") == {}


def test_children_that_share_a_columns_name_do_not_crowd_out_their_parent(duck):
    tables = {name: table(9, sid=("int", lambda n, at=at: 60 - at - 5 * n)) for at, name in enumerate("abcde")}
    found = suggested(duck.load({"senses": table(60, id=SERIAL), **tables}), "related_to")
    assert found == {f"{name}.sid": ["related_to(senses, id)"] for name in tables}


def test_a_prefix_that_tables_share_is_no_part_of_their_names(duck):
    tables = {"cms_page": table(9, id=SERIAL), "cms_site": table(2, id=SERIAL), "cms_pinned": table(3, page_id=SERIAL)}
    tables["cms_visit"] = table(8, id=SERIAL, page_id=("int", lambda n: 1 + n % 2))
    assert suggested(duck.load(tables), "related_to") == {
        f"cms_{name}.page_id": ["related_to(cms_page, id)"] for name in ("pinned", "visit")
    }


@pytest.mark.parametrize(("other", "links"), [("note", 1), ("target_type", 0), ("target_table", 0)])
def test_values_find_no_parent_for_a_column_whose_table_another_column_names(duck, other, links):
    child = table(80, id=SERIAL, target_id=("int", lambda n: 1 + (n % 40) ** 2), **{other: ("text", lambda _: "a")})
    source = duck.load({"people": table(40, id=("int", lambda n: 1 + n * n)), "t": child})
    assert len(suggested(source, "related_to")) == links


def test_a_column_named_key_that_repeats_is_no_parent_and_is_not_broken(duck):
    keys = "text", lambda n: f"k{n % 3}"
    found = suggest(duck.load({"tags": table(30, key=keys), "t": table(9, id=SERIAL, tag_key=keys)}))
    assert (checks(found, "related_to"), found.broken) == ({}, [])


def test_a_column_of_blanks_has_no_parent(duck):
    hosts = table(5, host_code=("text", lambda n: "h" * n))
    assert (
        suggested(duck.load({"hosts": hosts, "t": table(9, id=SERIAL, host=("text", lambda _: ""))}), "related_to")
        == {}
    )


def test_a_name_that_is_no_code_points_to_the_column_that_holds_it(duck):
    countries = table(5, country_code=("text", lambda n: f"C{n}"), country=("text", lambda n: f"Land{n}"))
    source = duck.load({"countries": countries, "t": table(9, id=SERIAL, country=("text", lambda n: f"Land{n % 3}"))})
    assert suggested(source, "related_to") == {"t.country": ["related_to(countries, country)"]}


def test_a_table_of_links_points_to_the_table_that_it_is_named_for(duck):
    links = table(4, id=SERIAL, parent_id=SERIAL, child_id=SERIAL)
    assert suggested(duck.load({"hops": table(5, id=SERIAL), "hop_links": links}), "related_to") == {
        f"hop_links.{name}": ["related_to(hops, id)"] for name in ("parent_id", "child_id")
    }


def test_the_suggested_monitor_watches_a_column_that_gets_no_check(duck):
    rows = table(1200, id=SERIAL, city=("text", "c{:04}".format), created_at=("timestamp", lambda n: ago(n + 1)))
    found = suggest(source := duck.load({"t": rows}), now=NOW)
    assert (checks(found, "monitor"), "t.city" in checks(found)) == ({"t": ["monitor"]}, False)

    def warnings():
        return [each for each in scan(source, annotations=found.entries, now=NOW).results if each.status == "warn"]

    assert warnings() == []
    duck.run("UPDATE qa.t SET city = NULL WHERE created_at >= '2026-12-31'")
    assert [(each.check, "city" in each.message) for each in warnings()] == [("monitor", True)]


def test_a_table_that_has_a_monitor_gets_no_second(duck):
    assert suggested(duck.load({"t": table(3, "@assert=[monitor(volume)]", id=SERIAL)}), "monitor") == {}


def test_the_grain_of_a_summary_is_found(duck):
    day = ("date", lambda n: str(date(2026, 1, 1) + timedelta(n // 3)))
    by_country = table(60, sales_date=day, country=("text", lambda n: "XYZ"[n % 3]), revenue=SERIAL)
    by_day = table(30, day=("date", lambda n: str(date(2026, 1, 1) + timedelta(n))), revenue=SERIAL)
    assert suggested(duck.load({"sales": by_country, "totals": by_day}), "not_duplicates") == {
        "sales": ["not_duplicates(sales_date, country)"],
        "totals.day": ["not_duplicates"],
    }


def test_a_foreign_key_of_several_columns_is_one_check_and_is_suggested_once(bed):
    bed.run("""CREATE TABLE qa.items (id INT, n INT, PRIMARY KEY (id, n)); INSERT INTO qa.items VALUES (1, 1), (1, 2);
        CREATE TABLE qa.t (bill INT, n INT, FOREIGN KEY (bill, n) REFERENCES qa.items (id, n));
        INSERT INTO qa.t VALUES (1, 2)""")
    found = suggest(bed.source)
    assert checks(found, "related_to") == {"t": ["related_to(items, keys=[bill, n], target_keys=[id, n])"]}
    assert (found.broken, statuses(bed.source, found)) == ([], {"pass"})
    assert suggest(bed.source, annotations=found.entries).suggestions == []
