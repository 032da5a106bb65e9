"""The operator that judges by history."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from meta_qa.dialect import Dialect
from meta_qa.operators import BUILT_IN, Subject
from meta_qa.results import Point
from tests.history.nights import Night
from tests.warehouses import meta_qa

START = datetime(2026, 3, 2, tzinfo=UTC)


def played(counts, step=timedelta(1)):
    """A letter for each run of a table with these row counts: pass, Fail or empty."""
    past = []
    for number, rows in enumerate(counts):
        now = START + number * step
        holds = BUILT_IN["steady"].function(Subject(None, Dialect(), now, START)).judge(rows, past=past).holds
        past.append(Point(now, {None: "empty", True: "pass", False: "fail"}[holds], rows, None, rows))
    return "".join(point.status[0] for point in past).replace("f", "F")


def test_a_weekend_is_usual_on_a_weekend_and_not_on_a_monday():
    assert played([100, 100, 100, 100, 100, 30, 30] * 2 + [30]) == "e" * 7 + "p" * 7 + "F"


def test_a_bad_day_spoils_neither_the_next_day_nor_the_next_week():
    assert played([100] * 9 + [50] + [100] * 8)[9:] == "F" + "p" * 8


def test_a_new_level_fails_for_a_week_and_is_then_the_usual():
    assert played([100] * 30 + [300] * 40)[30:] == "F" * 7 + "p" * 33


@pytest.mark.parametrize("left", [0, 3])
def test_an_outage_never_becomes_the_usual(left):
    assert played([100] * 28 + [left] * 150 + [100])[28:] == "F" * 150 + "p"


@pytest.mark.parametrize("left", [0, 3])
def test_an_outage_that_begins_while_it_is_learning_is_not_learnt(left):
    assert played([100] * 4 + [left] * 30) == "e" * 7 + "F" * 27


def test_a_dead_load_does_not_pass_on_the_days_that_were_always_idle():
    assert played([100, 0, 0, 0, 0, 0, 0] * 4 + [0] * 60)[28:] == "F" * 60


def test_a_new_level_is_news_and_a_return_to_the_old_one_is_a_fix(duck):
    duck.table([["id", "int", ""]], [[1]] * 10, "@assert=steady")
    seen = {}
    for day, rows in [(1, 10), (2, 10), (3, 10), (8, 10), (9, 30), (10, 10), *((day, 30) for day in range(11, 22))]:
        duck.run(f"DELETE FROM qa.t; INSERT INTO qa.t FROM range({rows})")
        night = Night(duck.source, day)
        seen[day] = night.marks + night.news
    assert seen[10] == ["t steady pass fixed 9"]
    assert [said for day in range(11, 22) for said in seen[day] if " fail " not in said] == [
        "qa.t steady has settled at a new level, and has not gone back to the old one."
    ]


def test_an_outage_outlasts_pruning_and_can_be_accepted(duck):
    duck.table([["at", "timestamp", ""]], [], "@assert=[steady(row_count, window=1), row_count(max=99)]")
    for day in (1, 2, 3, 8):
        duck.run(f"INSERT INTO qa.t VALUES ('2026-03-0{day} 01:00:00')")
        Night(duck.source, day)
    duck.run("INSERT INTO qa.t VALUES (NULL)")
    assert Night(duck.source, 9).marks == ["t steady fail new 9"]
    meta_qa("history", "prune", "--keep", 1)
    night = Night(duck.source, 10)
    assert (night.marks, meta_qa("history", "accept", "t").exit_code) == (["t steady fail still 9"], 2)
    assert night.accept("steady").stderr == "Accepted that qa.t has a new level, which `steady` now learns afresh.\n"
    assert Night(duck.source, 11).marks == ["t steady empty"]


def test_a_weekday_that_changes_for_good_is_learnt():
    sundays = played([100] * 35 + ([100] * 6 + [10]) * 8)[41::7]
    assert sundays == "FFFppppp"


def test_a_spike_on_the_first_of_each_month_fails_only_the_first_time():
    counts = [3000 if (START + timedelta(day)).day == 1 else 1000 for day in range(130)]
    assert played(counts)[7:] == "p" * 23 + "F" + "p" * 99


def test_a_handful_of_rows_a_day_is_quiet():
    assert "F" not in played([3, 5, 1, 4, 0, 2, 6, 2, 7, 3, 0, 4, 1, 3, 8, 2, 2, 5, 1, 0, 4, 3, 6, 1, 2, 9, 3, 0, 1, 5])


def test_a_table_that_is_scanned_twice_a_day_passes_from_its_second_week():
    assert played([100, 1000] * 30, timedelta(hours=12)).lstrip("e") == "p" * 46


def test_the_bound_is_inclusive_on_both_sides():
    assert [played([100] * 8 + [rows])[-1] for rows in (69, 70, 130, 131, 0)] == ["F", "p", "p", "F", "F"]


@pytest.mark.parametrize(("days", "expected"), [(7, "eeepF"), (30, "eeepF"), (0.01, "eeeee")])
def test_it_learns_from_days_however_often_it_runs(days, expected):
    assert played([100] * 4 + [50], timedelta(days)) == expected


def test_an_hourly_scan_is_held_against_the_same_hour():
    assert played(([10] * 12 + [100] * 12) * 10, timedelta(hours=1))[-48:] == "p" * 48


def test_scans_twice_a_day_keep_to_their_own_hour_when_old_mornings_are_thinned():
    times = [START + timedelta(hours=12 * number) for number in range(80)]
    kept = sorted({*times[1::2], *times[-20:]})
    past = [Point(now, "pass", None, None, 1000 if now.hour else 100) for now in kept]
    rule = BUILT_IN["steady"].function(Subject(None, Dialect(), START + timedelta(40), START))
    assert [rule.judge(rows, past=past).holds for rows in (100, 50, 1000)] == [True, False, False]


def test_a_noisy_figure_gets_a_wider_range_which_still_leaves_out_half_and_double():
    figures = [100] * 7 + [100, 110, 90, 90, 110, 90, 110] + [100] * 7
    past = [Point(START + timedelta(day), "pass", rows, None, rows) for day, rows in enumerate(figures)]
    subject = Subject(None, Dialect(), START + timedelta(21), START)
    usual, exact = BUILT_IN["steady"].function(subject), BUILT_IN["steady"].function(subject, change=Decimal("0.3"))
    assert [usual.judge(rows, past=past).holds for rows in (50, 65, 150, 200)] == [False, True, True, False]
    assert [exact.judge(rows, past=past).holds for rows in (65, 150)] == [False, False]
    assert "with 61 to 181 expected" in usual.judge(50, past=past).message


def test_scanning_several_times_at_one_hour_loses_no_day():
    past = [Point(START + timedelta(day), "empty", 9, None, 9) for day in range(7) for _ in range(3)]
    rule = BUILT_IN["steady"].function(Subject(None, Dialect(), START + timedelta(7), START))
    assert rule.judge(9, past=past).holds is True


def test_each_measure_is_held_to_its_own_past(bed):
    columns = [["v", "int", "@assert=[steady, steady('avg(v)', change=0.1)]"]]
    bed.table(columns, [[10]] * 10, "@assert=steady")
    bed.table(columns, [[99]] * 3, "@assert=steady", name="u")
    assert [Night(bed.source, day).exit_code for day in (1, 2, 3)] == [3, 3, 3]
    bed.run("INSERT INTO qa.t VALUES (NULL), (32)")
    assert [(r["status"], r["message"]) for r in Night(bed.source, 8).results] == [
        ("pass", "the row count is 12, with 10 ± 30% expected"),
        ("pass", "the share of NULLs is 8.333%, with 0% to 43.65% expected"),
        ("fail", "avg(v) is 12, with 10 ± 10% expected"),
        ("pass", "the row count is 3, with 2 to 6 expected"),
        ("pass", "the share of NULLs is 0%, with 0% to 98.39% expected"),
        ("pass", "avg(v) is 99, with 99 ± 10% expected"),
    ]
    assert {r["status"] for r in Night(bed.source, 9, "--no-store").results} == {"empty"}


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("steady(null_share)", "is of a column"),
        ("steady(rowcount)", "expected row_count, null_share or an aggregate"),
        ("steady(change=20)", "For 20%, write 0.2."),
        ("steady('max(name)')", "number"),
    ],
)
def test_a_mistaken_steady_says_why(duck, check, said):
    [result] = Night(duck.table([["name", "text", ""]], [["a"]], f"@assert=[{check}]"), 1).results
    assert (result["status"], said in result["message"]) == ("error", True)
