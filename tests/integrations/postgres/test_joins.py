"""Which of Postgres's joins run in small batches."""

import pytest

import meta_qa
from meta_qa.integrations.postgres import warehouse
from meta_qa.integrations.postgres.warehouse import SMALL_BATCHES, Postgres

TABLES = """
    CREATE TABLE qa.parent AS SELECT md5(n::text) AS id FROM generate_series(1, 60000) AS n;
    CREATE TABLE qa.child AS SELECT md5(n::text) AS k FROM generate_series(8, 60007) AS n;
    CREATE TABLE qa.few AS SELECT * FROM qa.parent LIMIT 10;
    CREATE VIEW qa.seen AS TABLE qa.parent;
    ANALYZE qa.parent, qa.child, qa.few
"""


@pytest.mark.parametrize(
    ("parent", "options", "failed", "is_batched"),
    [
        ("parent", "", 7, True),
        ("parent", "?options=-ctemp_file_limit%3D0", 7, False),
        ("few", "", 59997, False),
        ("seen", "", 7, False),
    ],
)
def test_only_large_stored_tables_are_joined_through_temporary_files(
    pg, monkeypatch, parent, options, failed, is_batched
):
    pg.run(f"{TABLES}; COMMENT ON COLUMN qa.child.k IS '@assert=[related_to({parent}, id)]'")
    sent, answers = [], Postgres.answers
    monkeypatch.setattr(warehouse, "FEWEST_ROWS", 50_000)
    monkeypatch.setattr(Postgres, "answers", lambda self, text: sent.append(text) or answers(self, text))
    assert [result.failed for result in meta_qa.scan(pg.source + options).results] == [failed]
    assert any(text.startswith(SMALL_BATCHES) for text in sent) == is_batched
