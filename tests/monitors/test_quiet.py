"""What chance and ordinary habits bring about, and `monitor` lets pass."""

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
