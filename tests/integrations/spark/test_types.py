"""What needs no server: the fields in a type's name, and queries that do more than read."""

import pytest

from meta_qa.errors import Mistake
from meta_qa.integrations.spark.types import with_fields
from meta_qa.sql.queries import read_only_query


def test_the_name_of_a_records_type_gives_each_field_with_its_comment():
    spelt = (
        "STRUCT<`X, ``y``:>`: DECIMAL(9,2) NOT NULL COMMENT 'it\\'s, a: \\\\ <a>\nb'"
        ", z: ARRAY<STRUCT<Q: STRING COLLATE UTF8_LCASE COMMENT 'deep'>> COMMENT 'list', m: MAP<INT, STRUCT<k: INT>>>"
    )
    assert [(c.path, c.type, c.repeated, c.description) for c in with_fields("s", spelt, "top")][1:] == [
        (("s", "X, `y`:>"), "DECIMAL(9,2)", False, "it's, a: \\ <a>\nb"),
        (("s", "z"), "ARRAY<STRUCT<`Q`: STRING>>", True, "list"),
        (("s", "z", "Q"), "STRING", False, "deep"),
        (("s", "m"), "MAP<INT, STRUCT<`k`: INT>>", False, ""),
    ]


@pytest.mark.parametrize("outer", ["MAP<STRING, {}>", "ARRAY<ARRAY<{}>>"])
def test_a_check_on_a_field_that_no_path_reaches_is_kept_for_its_error(outer):
    spelt = outer.format("STRUCT<id: INT COMMENT '@assert=[not_null]', note: INT COMMENT 'Only prose'>")
    _, field = with_fields("r", spelt, "")
    assert (field.name, field.description) == ("r.id", "@assert=[not_null]") and "inside a MAP" in field.denied


@pytest.mark.parametrize(
    "query",
    [
        "WITH s AS (SELECT 1) INSERT INTO t SELECT * FROM s",
        "FROM s INSERT OVERWRITE TABLE t SELECT a",
        "SELECT TRANSFORM(a) USING 'cat' AS (b) FROM t",
        "SELECT reflect('java.util.UUID', 'randomUUID')",
    ],
)
def test_a_query_that_does_more_than_read_is_refused(query):
    with pytest.raises(Mistake):
        read_only_query(query, "spark")
