"""What `monitor` makes of repairs, late loads and losses that take many nights."""

import pytest

from meta_qa.commands.history import accept
from tests.monitors.shop import Shop


@pytest.fixture
def shop(duck, tmp_path):
    found = Shop(duck, tmp_path / "history.db")
    found.night(30)
    return found


def reload(shop, number):
    shop.run(f"DELETE FROM qa.orders WHERE id // 1000 = {number}")
    shop.load(number)


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        ("note = NULL", "values"),
        ("total = 0", "values"),
        ("total = total * 100", "values"),
        ("country = replace(country, 'Mordor', 'Gondor')", "labels"),
    ],
)
def test_a_fault_that_was_mended_is_reported_when_it_comes_again(shop, change, aspect):
    for number in (30, 32):
        shop.load(number)
        shop.run(f"UPDATE qa.orders SET {change} WHERE id // 1000 = {number}")
        assert aspect in shop.night(number + 1)
        reload(shop, number)
        shop.load(number + 1)
        assert shop.night(number + 2) == {}


@pytest.mark.parametrize(
    ("rows", "words"),
    [((60, 60), ""), ((25, 60), "25 rows on Sat 2026-10-31"), ((60, 0), "0 rows on Sun 2026-11-01")],
)
def test_a_late_load_is_judged_when_it_comes(shop, rows, words):
    assert "volume" in shop.night(32)
    for number, count in enumerate((*rows, 60), 30):
        if count:
            shop.load(number, count)
    assert shop.night(33).get("volume", "").partition(" by ")[0] == words


@pytest.mark.parametrize(("has_time", "first_alarm"), [(True, 2), (False, 4)])
def test_small_losses_on_many_nights_add_up(shop, has_time, first_alarm):
    if not has_time:
        shop.run("ALTER TABLE qa.orders DROP created_at")
        shop.night(30, "04")
    found = []
    for night in range(1, 6):
        if has_time:
            shop.load(29 + night)
        shop.run(f"DELETE FROM qa.orders WHERE id < 30000 AND id % 1000 < {night * (6 if has_time else 5)}")
        found.append("volume" in shop.night(30 + night))
    assert found == [night >= first_alarm for night in range(1, 6)]
    accept(["orders"], shop.store)
    assert "volume" not in shop.night(35, "09")
