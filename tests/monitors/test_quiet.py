"""What chance and ordinary habits bring about, and `monitor` lets pass, beside the faults that are just beyond it."""

import pytest

import meta_qa
from tests.monitors.shop import Shop, broken


@pytest.fixture
def shop(duck, tmp_path):
    return Shop(duck, tmp_path / "history.db")


@pytest.mark.parametrize(("rows", "factor", "is_odd"), [(3, 2, False), (3, 100, True), (60, 2, True)])
def test_a_size_is_judged_by_how_many_rows_show_it(shop, rows, factor, is_odd):
    shop.load(30, rows)
    shop.run(f"UPDATE qa.orders SET total = total * {factor} WHERE id >= 30000")
    assert ("values" in shop.night(31)) == is_odd


@pytest.mark.parametrize(("factor", "is_odd"), [(4, False), (10, True)])
def test_a_figure_that_has_had_a_wild_day_is_odd_only_if_it_is_far_wilder(shop, factor, is_odd):
    shop.run(f"UPDATE qa.orders SET total = total * CASE id // 1000 WHEN 9 THEN 2 WHEN 29 THEN {factor} ELSE 1 END")
    assert ("values" in shop.night(30)) == is_odd


def test_a_number_that_seldom_varies_may_be_constant_for_a_day(shop):
    shop.run("UPDATE qa.orders SET total = if(id % 1000 <= id // 1000 % 3 AND id < 29000, 9, 4.5)")
    assert shop.night(30) == {}


def test_the_newest_rows_may_be_at_an_earlier_stage(shop):
    shop.run("ALTER TABLE qa.orders ADD status TEXT; UPDATE qa.orders SET status = if(id < 27000, 'shipped', 'new')")
    assert "values" not in shop.night(30)


def test_the_id_of_another_thing_may_start_to_repeat(shop):
    shop.run("ALTER TABLE qa.orders ADD buyer_id INT; UPDATE qa.orders SET buyer_id = id % 29000")
    assert shop.night(30) == {}


def test_a_label_whose_rows_come_in_batches_may_have_a_day_off(shop):
    shop.run("UPDATE qa.orders SET country = 'Oz' WHERE id % 1000 < [10, 40, 0, 10, 12, 10][id // 1000 % 6 + 1]")
    shop.run("UPDATE qa.orders SET country = 'Narnia' WHERE country = 'Oz' AND id >= 29000")
    assert "labels" not in shop.night(30)


def test_one_large_order_at_an_odd_hour_each_week_is_no_habit(shop):
    shop.run(
        "UPDATE qa.orders SET created_at = created_at::DATE + INTERVAL 19 HOUR WHERE id % 7000 BETWEEN 1000 AND 1015"
    )
    shop.run("UPDATE qa.orders SET created_at = created_at - INTERVAL 5 HOUR WHERE id BETWEEN 29000 AND 29015")
    assert "arrival" not in shop.night(30, "06")


def test_the_more_tables_are_watched_the_further_out_chance_must_be(duck):
    def is_odd():
        return "volume" in broken(meta_qa.scan(duck.source, monitor=True, now="2026-11-26T03:00"))

    rows = "if(range = 55, 4, [20, 14, 25, 17, 26, 19, 15, 24, 21][range % 9 + 1])"
    days = f"SELECT DATE '2026-10-01' + range::INT AS made, unnest(range({rows})) FROM range(56)"
    duck.run(f"CREATE TABLE qa.t AS SELECT made FROM ({days})")
    assert is_odd()
    duck.run(";".join(f"CREATE TABLE qa.t{number} (n INT)" for number in range(60)))
    assert not is_odd()


def test_a_label_is_not_missed_on_a_weekday_of_which_no_sound_day_is_known(shop):
    for number in range(30, 45):
        shop.load(number)
    shop.run("UPDATE qa.orders SET country = 'Gondor' WHERE country = 'Mordor' AND id // 1000 % 7 = 2")
    shop.run("UPDATE qa.orders SET country = 'Oz' || id // 1000 WHERE id // 1000 IN (30, 37) AND id % 4 = 0")
    assert ["labels" in shop.night(number) for number in (30, 31, 38, 44, 45)] == [False, True, True, False, False]


def test_a_label_that_comes_back_after_weeks_is_not_new_unless_it_was_an_incident(shop):
    for number in range(30, 52):
        shop.load(number)
    shop.run("UPDATE qa.orders SET country = 'Oz' WHERE id // 1000 IN (3, 50) AND id % 4 = 0")
    shop.run("UPDATE qa.orders SET country = 'Utopia' WHERE id // 1000 IN (29, 51) AND id % 4 = 0")
    assert ["labels" in shop.night(number) for number in (30, 51, 52)] == [True, False, True]


@pytest.mark.parametrize(
    ("days", "rows", "is_odd"), [("8, 10, 12", 20, False), ("8, 10, 12", 50, True), ("8", 20, True)]
)
def test_a_new_label_is_judged_by_how_often_and_how_large_others_have_come(shop, days, rows, is_odd):
    shop.run(f"UPDATE qa.orders SET country = 'Group ' || id // 1000 WHERE id // 1000 IN ({days}) AND id % 1000 < 15")
    shop.run(f"UPDATE qa.orders SET country = 'Oz' WHERE id BETWEEN 29000 AND 29000 + {rows} - 1")
    assert ("is new" in shop.night(30).get("labels", "")) == is_odd


def test_labels_that_all_came_on_one_day_are_no_habit(shop):
    shop.run("UPDATE qa.orders SET country = reverse(country) WHERE id < 10000")
    shop.run("UPDATE qa.orders SET country = 'Oz' WHERE id >= 29000 AND id % 4 = 0")
    assert shop.night(30)["labels"].endswith("country has a label that is new in 25% of rows")


def test_a_large_label_is_missed_though_few_rows_are_left_without_it(shop):
    shop.run("UPDATE qa.orders SET country = if(id % 1000 < 52, 'Narnia', 'Mordor')")
    shop.run("DELETE FROM qa.orders WHERE id >= 29000 AND country = 'Narnia'")
    assert "country lacks a label that usually has 86.7% of rows" in shop.night(30)["labels"]


def test_a_large_label_that_has_had_a_low_day_may_be_missing_from_a_few_rows(shop):
    shop.run("UPDATE qa.orders SET country = if(id % 1000 < if(id // 1000 = 20, 24, 52), 'Narnia', 'Mordor')")
    shop.run("DELETE FROM qa.orders WHERE id >= 29000 AND country = 'Narnia'")
    assert "labels" not in shop.night(30)


@pytest.mark.parametrize(("nulls", "is_odd"), [(1, False), (3, True)])
def test_a_few_rows_show_a_flood_in_a_column_that_was_never_null(shop, nulls, is_odd):
    shop.load(30, 6)
    shop.run(f"UPDATE qa.orders SET total = NULL WHERE id BETWEEN 30000 AND 30000 + {nulls} - 1")
    assert ("values" in shop.night(31)) == is_odd


def test_a_number_that_has_varied_widely_on_some_days_may_not_go_constant(shop):
    shop.run("UPDATE qa.orders SET total = 1000 WHERE id % 9000 = 0")
    shop.run("UPDATE qa.orders SET total = 47 WHERE id >= 29000")
    assert "total is the same in all rows" in shop.night(30)["values"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("INSERT INTO qa.t VALUES ('2026-11-25')", "2 rows on Wed 2026-11-25"),
        ("DELETE FROM qa.t WHERE made = '2026-11-15'", "1 row on Sun 2026-11-15 by made, and now there are 0"),
    ],
)
def test_a_table_with_one_row_on_every_day_may_neither_double_a_day_nor_lose_one(duck, tmp_path, change, words):
    def night(now):
        return broken(meta_qa.scan(duck.source, monitor=True, now=f"{now}T03:00", store=tmp_path / "history.db"))

    duck.run("CREATE TABLE qa.t AS SELECT DATE '2026-10-01' + range::INT AS made FROM range(55)")
    assert night("2026-11-25") == {}
    duck.run(f"INSERT INTO qa.t VALUES ('2026-11-25'); {change}")
    assert words in night("2026-11-26")["volume"]


@pytest.mark.parametrize(
    ("value", "words"), [("NULL", "NULL"), ("0", "zero"), ("-55", "negative"), ("55000", "larger"), ("150", "")]
)
def test_the_one_row_of_a_daily_summary_is_judged(duck, value, words):
    rows = f"if(range = 55, {value}, 50 + range % 9) AS total, (range < 55)::INT AS flag FROM range(56)"
    duck.run(f"CREATE TABLE qa.t AS SELECT DATE '2026-10-01' + range::INT AS made, {rows}")
    found = broken(meta_qa.scan(duck.source, monitor=True, now="2026-11-26T03:00")).get("values", "")
    assert (bool(found), words in found, "flag" in found) == (bool(words), True, False)


def test_a_flood_in_a_row_a_day_shows_once_it_has_lasted(shop):
    shop.run("DELETE FROM qa.orders WHERE id % 1000 > id // 1000 % 3")
    shop.night(30)
    found = []
    for number in range(30, 34):
        shop.load(number, 1)
        shop.run("UPDATE qa.orders SET note = NULL WHERE id >= 30000")
        found.append("values" in shop.night(number + 1))
    assert found == [False, True, True, True]


def test_a_few_rows_may_be_null_at_once_where_some_have_been_before(shop):
    shop.load(30, 6)
    shop.run("UPDATE qa.orders SET total = NULL WHERE id >= 30000 OR id BETWEEN 9000 AND 9002")
    assert "values" not in shop.night(31)


@pytest.mark.parametrize(("label", "is_odd"), [("Oz", False), ("Ur", True)])
def test_the_mean_length_of_known_labels_may_move(shop, label, is_odd):
    shop.run("UPDATE qa.orders SET country = 'Oz' WHERE id % 1000 < 3")
    shop.run(f"UPDATE qa.orders SET country = '{label}' WHERE id BETWEEN 29000 AND 29040")
    assert ("values" in shop.night(30)) == is_odd


@pytest.mark.parametrize(("copied", "is_odd"), [("id >= 29000", True), ("id >= 29001", False), ("true", False)])
def test_a_day_that_was_loaded_twice_shows_by_its_even_counts_however_the_volume_varies(shop, copied, is_odd):
    shop.run("DELETE FROM qa.orders WHERE id % 1000 >= [13, 59, 21, 45, 29][id // 1000 % 5 + 1]")
    shop.run(f"INSERT INTO qa.orders FROM qa.orders WHERE {copied}")
    assert shop.night(30).get("volume", "").endswith("seem to be 29 that were loaded more than once") == is_odd


@pytest.mark.parametrize(("newest", "is_odd"), [("id % 5 - 1", False), ("id % 3 - 1", False), ("20 + id % 5", True)])
def test_a_temperature_may_rise_through_zero_but_not_flip_its_sign(shop, newest, is_odd):
    winter = "-[4, 9, 20, 14, 3, 11, 25][id // 1000 % 7 + 1] * (1 + id % 5 / 10)"
    shop.run(f"UPDATE qa.orders SET total = if(id < 29000, {winter}, {newest})")
    assert ("values" in shop.night(30)) == is_odd


def test_a_column_that_is_often_null_may_not_be_so_in_most_rows(shop):
    shop.run("DELETE FROM qa.orders")
    for number in range(30):
        shop.load(number, 120)
    shop.run("UPDATE qa.orders SET total = NULL WHERE id % 1000 < [46, 38, 52, 44, 58, 41, 48, 36][id // 1000 % 8 + 1]")
    assert shop.night(30) == {}
    shop.run("UPDATE qa.orders SET total = NULL WHERE id >= 29000 AND id % 2 = 0")
    assert "total is NULL in 66.7% of rows" in shop.night(30)["values"]
