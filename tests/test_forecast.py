"""The usual range of a daily figure."""

from datetime import date, timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meta_qa.forecast import Forecast
from meta_qa.forecast.peer_days import easter

MONDAY = date(2025, 1, 6)


def days_from(start, count):
    return [start + timedelta(number) for number in range(count)]


def alarms(values, kind="count", rows=None, start=MONDAY, **options):
    """The positions of the values that lie outside their day's range."""
    days = days_from(start, len(values))
    forecast = Forecast(kind, days, values, **options)
    ranges = (forecast.range_on(day, rows) for day in days)
    return [at for at, usual in enumerate(ranges) if usual and not usual.holds(values[at])]


def arrivals(random, rate):
    """A day's count of rows that come by chance."""
    count, time = 0, random.expovariate(rate)
    while time < 1:
        count, time = count + 1, time + random.expovariate(rate)
    return count


def test_it_needs_three_days_of_which_one_is_a_week_old():
    forecast = Forecast("count", days_from(MONDAY, 3), [100] * 3)
    assert [forecast.range_on(MONDAY + timedelta(days)) for days in (2, 6, 7)] == [None, None, (70, 100, 130)]


def test_a_past_days_range_comes_from_the_days_before_it_alone():
    days = days_from(MONDAY, 40)
    assert Forecast("count", days, [100] * 20 + [900] * 20).range_on(days[20]) == (70, 100, 130)


def test_sensitivity_narrows_the_range():
    assert [alarms([100] * 20 + [80], sensitivity=each) for each in (1, 2)] == [[], [20]]


@pytest.mark.parametrize("before", [10, 35])
@pytest.mark.parametrize("level", [50, 300])
def test_a_step_alarms_for_a_week_and_is_not_taken_for_growth(before, level):
    values = [100] * before + [level] * 40
    days = days_from(MONDAY, len(values))
    forecast = Forecast("count", days, values)
    assert alarms(values) == [*range(before, before + 7)]
    assert {round(forecast.range_on(day).usual) for day in days[before + 7 :]} == {level}


def test_an_incident_in_a_short_past_does_not_widen_the_range():
    assert alarms([100] * 8 + [300, 100, 50]) == [8, 10]


def test_an_incident_neither_moves_the_range_nor_hides_the_next():
    assert alarms([100] * 30 + [50] * 4 + [100] * 3 + [50] + [100] * 30) == [30, 31, 32, 33, 37]


@pytest.mark.parametrize(
    ("kind", "usual", "out"), [("count", 100, 0), ("missing_share", 0.1, 1), ("magnitude", 50, 0.5)]
)
def test_an_outage_never_becomes_usual_and_its_end_is_no_alarm(kind, usual, out):
    assert alarms([usual] * 20 + [out] * 120 + [usual] * 20, kind, rows=1000) == [*range(20, 140)]


def test_rests_between_bursts_are_a_habit_from_the_second_on_but_no_excuse_for_a_longer_one():
    first, *later = ([size // 20] + [size] * 7 + [0] * 13 for size in (150, 250, 400, 600))
    values = [*first, *(each for burst in later for each in burst), 0, 0, 0, 0]
    values[45] = 0
    assert alarms(values) == [*range(8, 22), 45, 87]


def test_growth_with_idle_weekends_is_followed():
    values = [round(1000 * 1.02**day) * (day % 7 < 5) for day in range(121)]
    values[119] //= 2
    assert alarms(values) == [119]
    assert [at for at in alarms(values, change=0.05) if at > 28] == [119]


@pytest.mark.parametrize("usual", [0, 1000])
@pytest.mark.parametrize(
    "is_due",
    [
        lambda day: day.day == 1,
        lambda day: day.day == 15,
        lambda day: (day + timedelta(1)).day == 1,
        lambda day: day.weekday() < 5 and (day.day == 1 or (day.day <= 3 and day.weekday() == 0)),
    ],
)
def test_a_monthly_load_is_learnt_and_then_missed(is_due, usual):
    days = days_from(MONDAY, 330)
    due = [at for at, day in enumerate(days) if is_due(day)]
    values = [5000 if at in due[:-1] else usual for at in range(len(days))]
    assert [at for at in alarms(values) if at > due[1]] == [due[-1]]


def test_holidays_alarm_only_in_their_first_year():
    first = [date(2025, 4, 18), date(2025, 5, 26), date(2025, 11, 27), date(2025, 12, 25)]
    second = [date(2026, 4, 3), date(2026, 5, 25), date(2026, 11, 26), date(2026, 12, 25)]
    days = days_from(MONDAY, 724)
    values = [200 if day in first + second else 1000 for day in days]
    assert [days[at] for at in alarms(values)] == first


def test_easter_falls_on_its_known_dates():
    known = [date(1954, 4, 18), date(1981, 4, 19), date(2008, 3, 23), date(2027, 3, 28), date(2038, 4, 25)]
    assert [easter(each.year) for each in known] == known


@pytest.mark.parametrize("rate", [0.2, 1, 5, 20])
def test_a_handful_of_rows_a_day_is_quiet(rate):
    random = Random(1)
    assert len(alarms([arrivals(random, rate) for _ in range(300)])) <= 1


def test_a_small_but_regular_count_is_missed():
    assert alarms([5] * 20 + [6, 4, 5, 0]) == [23]


def test_a_share_is_judged_by_its_rows():
    past = Forecast("missing_share", days_from(MONDAY, 14), [0] * 14)
    day = MONDAY + timedelta(14)
    assert [past.range_on(day, rows).holds(0.2) for rows in (5, 500)] == [True, False]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_noisy_mean_is_quiet_until_its_unit_changes(sign):
    random = Random(1)
    values = [sign * 40 * random.lognormvariate(0, 0.2) for _ in range(200)]
    assert alarms([*values, sign * 4000], "magnitude") == [200]


@given(
    st.sampled_from(["count", "missing_share", "magnitude"]),
    st.dictionaries(st.integers(0, 500), st.sampled_from([0, 1]) | st.floats(0, 1), min_size=3, max_size=60),
    st.sampled_from([1, 1e9, -1e300]),
)
def test_fuzz_any_past_gives_a_range_around_its_usual_figure(kind, past, size):
    size = {"count": min(abs(size), 1e18), "magnitude": size}.get(kind, 1)
    days = [MONDAY + timedelta(each) for each in sorted(past)]
    found = Forecast(kind, days, [past[each] * size for each in sorted(past)]).range_on(days[-1] + timedelta(7), 10)
    assert found.holds(found.usual)
