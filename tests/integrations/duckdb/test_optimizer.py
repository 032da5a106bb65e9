"""DuckDB's optimizer is off for the planner's queries of tiny stored tables, and for nothing else."""

from meta_qa.integrations import connect
from meta_qa.integrations.duckdb.warehouse import TINY

SETTING = "SELECT current_setting('enable_optimizer')"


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
