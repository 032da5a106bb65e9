"""DuckDB's optimizer and its threads are off for small stored tables, and for nothing else."""

import duckdb

from meta_qa.execution.shortcuts import SMALL
from meta_qa.integrations import connect
from meta_qa.integrations.duckdb.warehouse import TINY

SETTING = "SELECT current_setting('enable_optimizer')"
THREADS = "SELECT current_setting('threads')"


def test_only_queries_of_tiny_stored_tables_go_unoptimized(duck):
    duck.run(f"""
        CREATE TABLE qa.tiny AS FROM range({TINY});
        CREATE TABLE qa.larger AS FROM range({TINY + 1});
        CREATE VIEW qa.shown AS FROM qa.tiny;
    """)
    with connect(duck.source) as warehouse:
        tables = {table.name: table for table in warehouse.catalog().tables}

        def is_optimized(*names):
            return warehouse.fetch_measures(SETTING, [tables[name] for name in names]).rows[0][0]

        assert [is_optimized("tiny"), is_optimized("tiny", "larger"), is_optimized("shown")] == [False, True, True]
        assert (is_optimized("tiny"), warehouse.fetch(SETTING).rows) == (False, [(True,)])


def test_duckdb_keeps_its_threads_unless_all_that_the_file_holds_are_small_tables(duck):
    def threads_after(statement):
        duck.run(statement)
        with connect(duck.source) as warehouse:
            warehouse.catalog()
            return warehouse.fetch(THREADS).rows

    usual = duckdb.sql(THREADS).fetchall()
    assert threads_after(f"CREATE TABLE qa.small AS FROM range({SMALL})") == [(1,)]
    assert threads_after("CREATE VIEW qa.shown AS FROM qa.small") == usual
    assert threads_after("DROP VIEW qa.shown; INSERT INTO qa.small VALUES (1)") == usual
