"""The SQL of a column's figures is shared by all columns of its type, and still speaks of that column alone."""

from datetime import UTC, datetime

import pytest

from meta_qa.integrations.duckdb.dialect import DuckDBDialect
from meta_qa.integrations.sqlite.dialect import SQLiteDialect
from meta_qa.metadata import Kind
from meta_qa.monitors.figures import figures_of
from meta_qa.operators import Subject
from meta_qa.sql.fields import Field


def totals(name, dialect):
    it = Subject(None, dialect, datetime(2027, 1, 1, tzinfo=UTC), datetime(1971, 1, 1, tzinfo=UTC))
    return {
        each.kind: each.total for each in figures_of(Field(tuple(name.split("/")), "INTEGER", Kind.INTEGER), it, False)
    }


@pytest.mark.parametrize(
    ("name", "quoted"),
    [("total", '"total"'), ('a "b', '"a ""b"'), ("qa_any0", '"qa_any0"'), ("qa_any1/a b", '"qa_any1"."a b"')],
)
def test_each_column_is_read_under_its_own_name(name, quoted):
    assert totals(name, DuckDBDialect())["zeros"] == f"COALESCE(COUNT_IF(qa_t.{quoted} <> 0), 0)"


def test_columns_of_one_type_get_the_figures_that_their_names_call_for():
    dialect = DuckDBDialect()
    found = [list(totals(name, dialect)) for name in ("price_per_day", "user_id", "year")]
    assert found == [["nulls", "zeros", "negative", "size", "spread"], ["nulls", "zeros"], ["nulls"]]


def test_a_message_within_the_sql_names_the_real_column():
    assert "\"it''s\" (INTEGER) holds a value that is not" in totals("it's", SQLiteDialect())["zeros"]
