"""Verdicts go into descriptions only when they change, change nothing else, and come out to the byte."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meta_qa.commands import annotate
from meta_qa.commands.annotate.publish import publish, unpublish
from meta_qa.commands.scan import scan
from meta_qa.language.parser import read
from meta_qa.language.published import Published, verdict_in, with_verdict, without_verdict
from meta_qa.results import Result
from tests.descriptions import backups, file_of, stored, tables_of
from tests.language.test_unparser import PIECES
from tests.warehouses import NOW, meta_qa, scanned

LATER = "2027-01-09T12:00:00Z"
TEXTS = {
    "t": "Things \n;@assert=[row_count(min=1)];",
    "t.id": "@assert=[not_null, one_of(1, 2)]",
    "t.n": "95% it's \\;@assert=[not_null, between(min=0), between(min=7)];@warn=[one_of(4)]",
    "u": "No checks",
    "u.id": "Open;@title='never closed",
    "u.n": "@assert=[not_null(where='id > 9')]",
}
VERDICTS = {
    "t": "pass since 2027-01-01",
    "t.id": "pass since 2027-01-01",
    "t.n": "fail since 2027-01-01: not_null, between #2, one_of (warn)",
    "u.id": "error since 2027-01-01: description",
    "u.n": "empty since 2027-01-01",
}


def verdicts(source):
    return {place: text.partition("@qa=")[2] for place, text in stored(source).items() if "@qa=" in text}


def results_file(source, *flags, now=NOW):
    meta_qa("scan", source, "--now", now, "--format", "json", "--output", "results.json", *flags)
    return "results.json"


def test_verdicts_are_written_once_change_no_other_command_and_come_out_to_the_byte(writable):
    source = writable.load(tables_of(TEXTS))
    seen = (scanned(source, "--no-store"), annotate.pull(source))
    done = meta_qa("publish", source, "--results", results_file(source))
    assert (done.exit_code, done.stdout) == (0, "")
    assert stored(source) == TEXTS | {place: f"{TEXTS[place]};@qa={verdict}" for place, verdict in VERDICTS.items()}
    assert (scanned(source, "--no-store"), annotate.pull(source)) == seen
    assert annotate.diff(source, file_of(TEXTS)).changes == []
    assert str(publish(source, scan(source, now=LATER))) == "Nothing to change."
    assert meta_qa("publish", source, "--remove").exit_code == 0
    assert (stored(source), backups()) == (TEXTS, [])


def test_scan_publishes_and_keeps_its_own_exit_status(duck):
    source = duck.load(tables_of(TEXTS))
    assert (scanned(source, "--publish")[0], verdicts(source)) == (1, VERDICTS)


def test_the_date_moves_only_with_the_status(duck):
    source = duck.load(tables_of(TEXTS))
    publish(source, scan(source, now=NOW))
    duck.run("UPDATE qa.t SET id = 3, n = 5 WHERE n IS NULL")
    assert len(publish(source, scan(source, now=LATER)).written) == 2
    changed = {"t.id": "fail since 2027-01-09: one_of", "t.n": "fail since 2027-01-01: between #2, one_of (warn)"}
    assert verdicts(source) == VERDICTS | changed


def test_history_dates_a_fault_from_before_the_first_publish(duck):
    source = duck.load(tables_of({"t.n": "@assert=[not_null]"}))
    run = scan(source, now=NOW)
    publish(source, replace(run, results=[run.results[0]._replace(since="2026-12-24T03:00:00Z")]))
    assert verdicts(source) == {"t.n": "fail since 2026-12-24: not_null"}


def test_a_dry_run_shows_the_verdicts_and_writes_none(duck):
    source = duck.load(tables_of({"t.id": "@assert=[not_null]"}))
    done = meta_qa("publish", source, "--results", results_file(source), "--dry-run")
    assert done.stdout == "qa.t.id\n- @assert=[not_null]\n+ @assert=[not_null];@qa=pass since 2027-01-01\n"
    assert verdicts(source) == {}


def test_results_of_another_source_are_refused_unless_they_are_meant(duck):
    results = results_file(duck.load(tables_of(TEXTS)))
    copy = shutil.copy(duck.source, "copy.duckdb")
    done = meta_qa("publish", copy, "--results", results)
    assert (done.exit_code, verdicts(copy)) == (2, {})
    assert f"the results are of duckdb:///{duck.source}" in done.stderr
    meta_qa("publish", copy, "--results", results, "--other-source")
    assert verdicts(copy) == VERDICTS


def test_one_login_may_scan_and_another_publish(pg):
    source = pg.load(tables_of(TEXTS))
    run = scan(source, now=NOW)
    publish(source, replace(run, source=run.source.replace("postgres@", "reader@")))
    assert verdicts(source) == VERDICTS


def test_an_old_file_does_not_overrule_a_newer_verdict(duck):
    source = duck.load(tables_of({"t.id": "@assert=[not_null]"}))
    old = results_file(source)
    duck.run("UPDATE qa.t SET id = NULL")
    publish(source, scan(source, now=LATER))
    assert publish(source, old).skipped == ["qa.t: it has a verdict of 2027-01-09, after these results."]
    assert verdicts(source) == {"t.id": "fail since 2027-01-09: not_null"}


@pytest.mark.parametrize("checks", ["between(min=2)", "between(min=1), not_duplicates"])
def test_a_pass_is_not_claimed_for_checks_that_changed_after_the_scan(duck, checks):
    source = duck.load(tables_of({"t.id": "@assert=[between(min=1)]"}))
    results = results_file(source)
    duck.run(f"COMMENT ON COLUMN qa.t.id IS '@assert=[{checks}];@qa=pass since 2026-01-01'")
    assert publish(source, results).skipped[0] == "qa.t.id: its checks have changed since these results. Scan again."
    assert verdicts(source) == {}


def test_verdicts_go_with_their_checks_and_stay_on_tables_that_were_not_scanned(duck):
    kept, gone = "@assert=[not_null];@qa=warn", {"t.n": "N;@qa=fail", "v": "@ignore=1;@qa=pass", "w.n": "@qa=pass"}
    source = duck.load(tables_of({"t.id": "@assert=[not_null]", "u.id": kept, **gone}))
    run = scan(source, tables="t", now=NOW)
    homeless = Result("x", "qa.dropped", None, None, None, "error", message="gone")
    publish(source, replace(run, results=[*run.results, homeless]))
    assert verdicts(source) == {"t.id": "pass since 2027-01-01", "u.id": "warn"}
    unpublish(source, tables="u")
    assert list(verdicts(source)) == ["t.id"]


def test_checks_from_a_file_get_verdicts_that_leave_no_trace(duck):
    source = duck.load(tables_of({"t": ""}))
    duck.run("COMMENT ON COLUMN qa.t.n IS ''")
    file = file_of({"t.id": "@assert=[not_null]", "t.n": "@assert=[not_null]"})
    results = results_file(source, "--annotations", file)
    assert publish(source, results).skipped == []
    assert publish(source, results, annotations=file).changes == []
    assert verdicts(source) == {"t.id": "pass since 2027-01-01", "t.n": "fail since 2027-01-01: not_null"}
    unpublish(source)
    assert duck.run("SELECT comment FROM duckdb_columns() WHERE table_name = 't'") == [(None,), ("",)]


def test_a_check_that_fails_from_a_file_is_not_hidden_by_one_that_passes_in_the_description(duck):
    source = duck.load(tables_of({"t.n": "@assert=[between(min=0)]"}))
    publish(source, results_file(source, "--annotations", file_of({"t.n": "@assert=[not_null]"})))
    assert verdicts(source) == {"t.n": "fail since 2027-01-01: not_null"}


def test_a_pass_is_not_claimed_for_rows_that_the_tables_filter_left_out_of_the_scan(duck):
    source = duck.load(tables_of({"t": "@where='id = 2'", "t.n": "@assert=[not_null]"}))
    results = results_file(source)
    duck.run("COMMENT ON TABLE qa.t IS NULL")
    assert publish(source, results).skipped == ["qa.t.n: its checks have changed since these results. Scan again."]
    assert verdicts(source) == {}


def test_words_typed_after_a_verdict_are_saved_before_it_is_replaced(duck):
    source = duck.load(tables_of({"t.id": "@assert=[not_null];@qa=pass since 2026-01-01 Ask finance first."}))
    annotate.add_check(source, "t.id", "not_duplicates")
    backup = publish(source, scan(source, now=NOW)).backup
    assert verdicts(source) == {"t.id": "pass since 2027-01-01"}
    annotate.push(source, backup)
    assert verdicts(source) == {"t.id": "pass since 2026-01-01 Ask finance first."}


@pytest.mark.parametrize("flags", [(), ("--remove", "--results", "results.json")])
def test_publish_needs_either_results_or_remove(duck, flags):
    done = meta_qa("publish", duck.source, *flags)
    assert done.exit_code == 2
    assert "give either --results FILE or --remove." in done.stderr


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_fuzz_a_verdict_changes_nothing_of_how_any_text_is_read(text):
    verdict = Published("fail", "2027-01-01", "not_null, satisfies #2 (warn)")
    published = with_verdict(text, verdict, lambda _: True)
    was, now = read(text), read(published)
    assert (without_verdict(published), verdict_in(published)) == (text, verdict)
    assert replace(now, params={name: value for name, value in now.params.items() if name != "qa"}) == was
    assert str(now.mistake) == str(was.mistake)
