"""The race of `trino_scan`, on Spark's Thrift server. Soda 4 has no connection for that server.

python -m tools.benchmarks.spark_scan [ROWS...]
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools.beds.environments import python_with
from tools.beds.spark import session, spark_server
from tools.benchmarks.trino_scan import SIZES, SODA_3, TABLES, described_columns, output, race, scan, write_with_checks

ROWS = """
SELECT id, id % 100, id * 0.5, IF(id % 2 = 0, 'paid', 'open'), IF(id > 1, 'x' || id, NULL) FROM RANGE(1, {}, 1, 1)
"""
AS_DEPLOYED = {  # Spark's own defaults, which the tests turn off, and a shuffle that suits two cores
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.codegen.wholeStage": "true",
    "spark.sql.codegen.factoryMode": "FALLBACK",
    "spark.sql.shuffle.partitions": "2",
}


def create_tables(port: int, rows: int) -> None:
    def create(tables: list[str]) -> None:
        with session(port) as cursor:
            for table in tables:
                cursor.execute(f"CREATE TABLE IF NOT EXISTS bench.{table} ({columns}) USING parquet")
                cursor.execute(f"INSERT OVERWRITE bench.{table} {ROWS.format(rows + 1)}")

    columns = described_columns().replace("varchar", "string")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(create, (TABLES[::2], TABLES[1::2])))


def main(*sizes: int) -> None:
    soda3 = python_with("soda3-spark", ["soda-core-spark==3.5.6", "pyhive[hive-pure-sasl]", "setuptools"])
    with (
        spark_server(AS_DEPLOYED, is_timed=True) as port,
        session(port) as cursor,
        tempfile.TemporaryDirectory() as name,
    ):
        login = {"type": "spark", "method": "hive", "scheme": None, "host": "127.0.0.1", "port": port, "username": "qa"}
        own = {"catalog": "bench", "schema": "bench", "sampler": {"disable_samples": True}}
        write_with_checks(folder := Path(name), {"source3.yml": {"data_source bench": login | own}})
        sodas = {"Soda 3": lambda: int(output(folder, soda3, "-c", SODA_3).split()[-1])}
        cursor.execute("CREATE SCHEMA bench")
        for rows in sizes or SIZES:
            create_tables(port, rows)
            with session(port) as fresh:  # an older session would remember the files that were replaced
                race(rows, partial(scan, f"hive://qa@127.0.0.1:{port}/bench", folder), sodas, fresh)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
