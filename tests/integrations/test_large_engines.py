"""What Trino, Spark and ClickHouse each have to do, beyond the tests that run on every engine."""

import tracemalloc

import pytest

import meta_qa
from tests.commands.suites.running import query, verdicts

pytestmark = pytest.mark.full
NUMBERS = {  # the integers from 0 up to a thousand times {0}
    "trino": "SELECT a * 1000 + b AS n FROM UNNEST(SEQUENCE(0, {0} - 1)) AS s(a), UNNEST(SEQUENCE(0, 999)) AS t(b)",
    "spark": "SELECT id AS n FROM RANGE({0}000)",
    "clickhouse": "SELECT number AS n FROM numbers({0}000)",
}


@pytest.fixture(params=NUMBERS)
def server(request):
    return request.getfixturevalue(request.param)


def test_our_memory_does_not_grow_with_the_rows(server):
    columns = [
        ("id", "int", "@assert=[not_duplicates, lower_than(0)]"),
        ("parent", "int", "@assert=[related_to(t, id)]"),
    ]
    source = server.table(columns, [])

    def peak_after_adding(thousands, failed):
        server.run(f"INSERT INTO qa.t SELECT n, -1 - n FROM ({NUMBERS[server.engine].format(thousands)})")
        tracemalloc.start()
        try:
            run = meta_qa.scan(source, samples=5, jobs=1)  # with more, the peak depends on which answers overlap
            assert [result.failed for result in run.results] == failed
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak_after_adding(1, [0, 1000, 1000])  # this one pays for the imports
    few, many = peak_after_adding(1, [1000, 2000, 2000]), peak_after_adding(300, [2000, 302_000, 302_000])
    assert many < few + 300_000  # under a byte for each row


def test_a_suite_reads_values_with_their_types(server):
    columns = [("n", "int", ""), ("price", "decimal", ""), ("day", "date", ""), ("word", "text", "")]
    source = server.table(columns, [[1, "0.1", "2027-01-01", "it's \\"], [2, "0.2", "1960-01-01", None]])
    queries = [
        query("A", "db", "SELECT SUM(n) AS n, SUM(price) AS total, MIN(day) AS day FROM qa.t"),
        query("B", "db", "SELECT n FROM qa.t WHERE word = '${WORD}'"),
        query("C", "db", "SELECT n FROM qa.gone"),
    ]
    asserts = ['A.n == 3 && A.total == 0.3 && A.day == "1960-01-01"', "B.n == 1", "A.n > 3", "C.n == 1"]
    *found, error = verdicts(queries, *asserts, sources={"db": source}, parameters={"WORD": "it's \\"})
    assert (found, "gone" in error) == (["pass", "pass", "fail"], True), error
