"""A summary or a snapshot has the same rows on every day, so a change that chance would excuse elsewhere counts."""

import pytest

import meta_qa
from meta_qa.commands.history import accept
from tests.monitors.shop import broken, day


class Summary:
    """A row for each country on each day. `night(99)` judges the day 98, and the countries differ widely in size."""

    def __init__(self, duck, store):
        self.duck, self.store = duck, store

    def night(self, number, rows="true", sales="sales", countries=5):
        given = f"range({number}) AS a(n), range({countries}) AS b(c), (SELECT 3 ** (c % 6) * (100 + hash(n, c) % 4))"
        columns = f"DATE '{day(0)}' + n::INT AS day, 'Land ' || c AS country, {sales} AS sales"
        self.duck.run(f"CREATE OR REPLACE TABLE qa.daily AS SELECT {columns} FROM {given} AS s(sales) WHERE {rows}")
        return broken(meta_qa.scan(self.duck.source, monitor=True, now=f"{day(number)}T03:00", store=self.store))


@pytest.fixture
def summary(duck, tmp_path):
    return Summary(duck, tmp_path / "history.db")


@pytest.mark.parametrize(
    ("change", "aspect", "words"),
    [
        ({"rows": "(n, c) <> (99, 2)"}, "labels", "lacks a label that usually has 20% of rows"),
        ({"rows": "c < 5 OR n = 99", "countries": 6}, "labels", "new in 16.7% of rows"),
        ({"sales": "if(n = 99 AND c < 2, NULL, sales)"}, "values", "sales is NULL in 40% of rows"),
        ({"sales": "if(n = 99, 3, 1) * sales"}, "values", "times larger than usual"),
    ],
)
def test_each_of_a_few_rows_counts(summary, change, aspect, words):
    assert summary.night(99) == {}
    [(found, message)] = summary.night(100, **change).items()
    assert (found, words in message) == (aspect, True)


@pytest.mark.parametrize(
    ("days_off", "is_odd"),
    [("c = 4 AND n % 3 = 0", True), ("c = 0 AND n IN (20, 60)", False), ("c > 0 AND n = 15 * c", False)],
)
def test_it_may_lack_a_label_where_such_labels_have_had_days_off(summary, days_off, is_odd):
    assert ("labels" in summary.night(100, f"NOT ({days_off}) AND (n, c) <> (99, 0)")) == is_odd


def test_a_rebuild_may_not_drop_one_of_many_labels_from_all_days(summary):
    assert summary.night(99, countries=120) == {}
    [message] = summary.night(100, "c <> 7", countries=120).values()
    assert "the earlier days of country have lost a label that had about 0.8% of rows" in message


def test_a_second_label_is_missed_right_after_the_first_was_accepted(summary):
    first = "NOT (c = 1 AND n >= 99)"
    assert summary.night(100, first, countries=40).keys() == {"labels"}
    accept(["daily"], summary.store)
    assert summary.night(101, first, countries=40) == {}
    message = summary.night(102, f"{first} AND NOT (c IN (2, 3) AND n = 101)", countries=40)["labels"]
    assert message.endswith("country lacks a label that usually has 2.6% of rows (and 1 more like it)")


@pytest.mark.parametrize(
    ("lost", "words"), [("n = 99", "300 rows on Fri 2027-01-08"), ("n = 90", "there were 400 rows on Wed 2026-12-30")]
)
def test_a_snapshot_may_not_lose_a_quarter_of_a_day(summary, lost, words):
    assert summary.night(99, countries=400) == {}
    assert words in summary.night(100, f"NOT ({lost} AND c >= 300)", countries=400)["volume"]


def test_a_snapshot_may_grow_slowly_and_keep_an_accepted_size(summary):
    grown = "c < 300 + n // 4"
    assert summary.night(99, grown, countries=400) == {}
    smaller = f"{grown} AND (n < 99 OR c >= 60)"
    assert "volume" in summary.night(100, smaller, countries=400)
    accept(["daily"], summary.store)
    assert [summary.night(number, smaller, countries=400) for number in (101, 102, 109)] == [{}, {}, {}]
