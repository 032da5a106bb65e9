"""A comparison of a table that another session locks or writes to."""

import psycopg
import pytest

import meta_qa
from meta_qa.commands.compare.differences import DifferenceSearch


@pytest.mark.parametrize("kind", ["columns", "rows"])
def test_a_wait_for_a_lock_is_announced_and_named_when_it_times_out(pg, duck, caplog, kind):
    for bed in (pg, duck):
        bed.run("CREATE TABLE qa.t (id INT)")
    with psycopg.connect(pg.source) as holder:
        holder.execute("LOCK qa.t")
        result = meta_qa.compare(kind, duck.source, pg.source, timeout=0.8).results[0]
    assert caplog.messages == ["Waiting for qa.t, which another session has locked."]
    assert result.status == "error"
    assert result.message.startswith("in the target: another session had locked qa.t, and the query was cancelled")


def test_a_row_that_is_loaded_again_after_its_key_was_dropped_has_no_partner(pg, duck, monkeypatch):
    for bed in (pg, duck):
        bed.run("CREATE TABLE qa.t (id INT PRIMARY KEY, v INT); INSERT INTO qa.t VALUES (1, 1), (2, 2)")
    find = DifferenceSearch.find

    def after_a_load(search):
        pg.run("ALTER TABLE qa.t DROP CONSTRAINT t_pkey; INSERT INTO qa.t VALUES (1, 1)")
        return find(search)

    monkeypatch.setattr(DifferenceSearch, "find", after_a_load)
    results = meta_qa.compare("rows", pg.source, duck.source).results
    assert [(result.rows, result.failed) for result in results] == [(3, 1), (2, 0), (2, 0)]
