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
        shop.run(f"DELETE FROM qa.orders WHERE id < 30000 AND id % 1000 < {night * 5}")
        found.append("volume" in shop.night(30 + night))
    assert found == [night >= first_alarm for night in range(1, 6)]
    accept(["orders"], shop.store)
    assert "volume" not in shop.night(35, "09")


@pytest.mark.parametrize(
    ("change", "aspect"), [("note = NULL", "values"), ("country = replace(country, 'Mordor', 'Gondor')", "labels")]
)
def test_a_fault_that_is_mended_each_day_and_comes_each_night_is_no_habit(shop, change, aspect):
    for number in (30, 31, 32):
        shop.load(number)
        shop.run(f"UPDATE qa.orders SET {change} WHERE id // 1000 = {number}")
        assert aspect in shop.night(number + 1)
        reload(shop, number)


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        ("UPDATE qa.orders SET note = NULL WHERE id // 1000 = {}", "values"),
        ("UPDATE qa.orders SET id = id // 2 * 2 WHERE id // 1000 = {}", "values"),
        ("DELETE FROM qa.orders WHERE id // 1000 = {} AND id % 1000 >= 25", "volume"),
    ],
)
def test_a_bad_day_that_was_accepted_is_not_the_usual_once_it_is_over(shop, change, aspect):
    found = []
    for number in range(30, 34):
        shop.load(number)
        if number != 32:
            shop.run(change.format(number))
        found.append(aspect in shop.night(number + 1))
        if number == 30:
            accept(["orders"], shop.store)
    assert found == [True, False, False, True]


@pytest.mark.parametrize("doubled", [28, 30])
def test_a_recent_day_that_was_loaded_twice_is_reported_until_it_is_mended(shop, doubled):
    shop.load(doubled)
    for number in (30, 31):
        shop.load(number)
        assert "seem to be 60 that were loaded more than once" in shop.night(number + 1)["volume"]
    reload(shop, doubled)
    assert "volume" not in shop.night(32, "09")


def test_a_loss_is_not_made_up_for_by_new_days(shop):
    shop.run("DELETE FROM qa.orders WHERE id % 5 = 0")
    for number in range(30, 40):
        shop.load(number)
        if number in (30, 39):
            assert "there were 1,800 rows on 30 days" in shop.night(number + 1)["volume"]


@pytest.mark.parametrize(
    ("change", "aspect", "words"),
    [("note = NULL", "values", "note is NULL in 25% of rows"), ("country = 'Oz'", "labels", "is new in 25% of rows")],
)
def test_rows_that_come_late_to_a_day_that_had_passed_are_judged(shop, change, aspect, words):
    shop.run("INSERT INTO qa.orders SELECT * REPLACE (id + 500 AS id) FROM qa.orders WHERE id BETWEEN 28000 AND 28019")
    shop.run(f"UPDATE qa.orders SET {change} WHERE id BETWEEN 28500 AND 28519")
    shop.load(30)
    for hour in ("03", "09"):
        found = shop.night(31, hour)[aspect]
        assert found.startswith("on Thu 2026-10-29") and words in found
    shop.load(31)
    assert shop.night(32) == {}


def test_a_short_load_is_not_mended_by_an_idle_day(shop):
    shop.run("CREATE TABLE qa.weekdays AS FROM qa.orders WHERE isodow(created_at) < 6 AND id < 29020")
    flags = {"tables": "weekdays"}
    assert [shop.night(number, **flags)["volume"][:14] for number in (30, 31)] == ["20 rows on Fri"] * 2
    accept(["weekdays"], shop.store)
    assert "volume" not in shop.night(32, **flags)


@pytest.mark.parametrize(
    ("arguments", "aspects"), [("on=created_at", {"schema", "volume"}), ("where='total > 0'", {"schema"})]
)
def test_an_edit_of_the_monitor_forgets_only_what_no_longer_applies(shop, arguments, aspects):
    shop.load(30)
    shop.run("ALTER TABLE qa.orders DROP note; DELETE FROM qa.orders WHERE id // 1000 = 9")
    shop.run(f"COMMENT ON TABLE qa.orders IS $$@warn=[monitor({arguments})]$$")
    assert shop.night(31).keys() == aspects


def test_a_table_that_loses_its_time_column_is_still_due_to_grow_and_its_days_are_not_forgotten(shop):
    shop.run("ALTER TABLE qa.orders ALTER created_at TYPE TEXT")
    shop.load(30)
    assert shop.night(31).keys() == {"schema"}
    assert shop.night(32)["volume"].startswith("the table has 1,860 rows, and had 1,860 on Sun 2026-11-01")
    shop.run("ALTER TABLE qa.orders ALTER created_at TYPE TIMESTAMP; DELETE FROM qa.orders WHERE id // 1000 = 9")
    assert "there were 60 rows on Sat 2026-10-10" in shop.night(32, "09")["volume"]


@pytest.mark.parametrize(("rows", "alarms"), [([28, 38, 56], [1, 0, 0]), ([28, 38, 33, 33], [1, 0, 1, 1])])
def test_a_day_between_half_and_usual_ends_a_holiday_but_does_not_make_a_fall_the_usual(shop, rows, alarms):
    shop.run("DELETE FROM qa.orders WHERE id % 1000 >= [60, 54, 57, 52, 59][id // 1000 % 5 + 1]")
    found = []
    for number, count in enumerate(rows, 30):
        shop.load(number, count)
        found.append("volume" in shop.night(number + 1))
    assert found == alarms


def test_a_load_that_overlaps_the_last_one_repeats_its_keys_on_each_scan_of_that_day(shop):
    shop.night(30)
    shop.load(30)
    shop.run("INSERT INTO qa.orders FROM qa.orders WHERE id BETWEEN 29000 AND 29003")
    for hour in ("03", "04"):
        assert "id was unique, and 4 rows now repeat a value" in shop.night(31, hour)["values"]


@pytest.mark.parametrize(("value", "words"), [("NULL", "NULL in 100%"), ("amount * 100", "100 times larger")])
def test_a_renamed_column_is_judged_by_its_past_at_once(shop, value, words):
    shop.night(30)
    shop.load(30)
    shop.run(f"ALTER TABLE qa.orders RENAME total TO amount; UPDATE qa.orders SET amount = {value} WHERE id >= 30000")
    assert words in shop.night(31)["values"]


def test_the_nulls_from_before_a_column_was_added_are_not_its_usual(shop):
    shop.night(30)
    for number in range(30, 35):
        shop.load(number)
    shop.run("ALTER TABLE qa.orders ADD tip INT; UPDATE qa.orders SET tip = 5 WHERE id BETWEEN 30000 AND 33999")
    assert "tip is NULL in 100% of rows, with 0% usual" in shop.night(35)["values"]


@pytest.mark.parametrize("is_doubled", [False, True])
def test_a_load_that_was_wrong_for_over_a_week_passes_once_it_is_mended(shop, is_doubled):
    shop.night(30)
    for number in range(30, 40):
        shop.load(number, 60 if is_doubled else 30)
        if is_doubled:
            shop.load(number)
        assert "volume" in shop.night(number + 1)
    shop.run("DELETE FROM qa.orders WHERE id >= 30000")
    for number in range(30, 41):
        shop.load(number)
    assert shop.night(41) == {}


def test_rare_labels_that_come_with_a_backfill_are_no_large_new_label(shop):
    shop.run("UPDATE qa.orders SET country = 'Land ' || [1, 2, 3][id % 1000 - 56] WHERE id % 1000 > 56")
    shop.run("CREATE TABLE late AS FROM qa.orders WHERE id % 1000 >= 44 AND id >= 15000")
    shop.run("DELETE FROM qa.orders WHERE id IN (SELECT id FROM late)")
    shop.night(30, tables="orders")
    shop.run("INSERT INTO qa.orders FROM late; DROP TABLE late")
    assert "earlier days" not in shop.night(30, "04").get("labels", "")


def test_an_accepted_holiday_does_not_cover_an_outage_that_goes_on_for_a_week(shop):
    shop.night(31)
    accept(["orders"], shop.store)
    assert [[*shop.night(number)] for number in (32, 36, 37, 38)] == [[], [], ["volume"], ["volume"]]
    accept(["orders"], shop.store)
    assert [shop.night(number) for number in (39, 60)] == [{}, {}]


def test_a_flood_that_takes_nearly_all_rows_is_told_again(shop):
    shop.run("UPDATE qa.orders SET total = NULL WHERE id >= 29000 AND id % 4 = 0")
    shop.night(30)
    shop.load(30)
    shop.run("UPDATE qa.orders SET total = NULL WHERE id >= 30000")
    assert shop.scan(31).news == [
        "qa.orders monitor(values) has found more: total is NULL in 100% of rows, with 0% usual."
    ]


@pytest.mark.parametrize(("lost", "aspects"), [(20, set()), (5, {"volume"})])
def test_a_table_with_no_time_that_has_never_shrunk_may_not_lose_a_fifth(shop, lost, aspects):
    shop.run("ALTER TABLE qa.orders DROP created_at; UPDATE qa.orders SET country = 'Land ' || id WHERE id < 20")
    for number in range(30, 39):
        shop.night(number)
    shop.run(f"DELETE FROM qa.orders WHERE id % {lost} = 0")
    assert shop.night(39).keys() - {"schema"} == aspects
