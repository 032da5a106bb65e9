"""Times a scan of Parquet parts and of a Delta table, beside one query of plain DuckDB on the same files.

python -m tools.benchmarks.lake [ROUNDS]

Each figure is the least CPU time of the rounds. Plain DuckDB is given a glob, so it reads no Delta log.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

import duckdb
from deltalake import write_deltalake

import meta_qa

SIZES = {"small": (1000, 3), "many": (600_000, 3000), "long": (8_000_000, 40)}  # rows, and partitions of one file each
ROWS = """
SELECT md5(i::TEXT) AS id, i % 9973 / 100 AS total, if(i % 3 = 0, 'paid', 'open') AS status,
       DATE '2027-01-01' - (i * {1} // {0})::INT AS day
FROM range({0}) AS t(i)
"""
CHECKS = """
tables:
  t:
    columns:
      id: "@assert=[not_null, not_duplicates]"
      total: "@assert=[not_null, between(0, 100)]"
      status: "@assert=[one_of(paid, open)]"
      day: "@assert=[not_null]"
"""
PLAIN = """
SELECT count(*), count(id), count(DISTINCT id), count(total), count_if(total NOT BETWEEN 0 AND 100),
       count_if(status NOT IN ('paid', 'open')), count(day)
FROM read_parquet('{}/day=*/*.parquet')
"""


def cpu_seconds(work: Callable[[], object]) -> float:
    def spent() -> float:
        return process_time() + os.times().children_user + os.times().children_system

    before = spent()
    work()
    return spent() - before


def python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def scan(table: str, checks: str) -> None:
    assert {result.status for result in meta_qa.scan(table, annotations=checks).results} == {"pass"}


def plain(query: str) -> None:
    with duckdb.connect() as database:
        database.execute(query).fetchall()


def race(table: str, checks: str, rounds: int) -> str:
    query = PLAIN.format(table)
    entrants = (
        partial(python, "-m", "meta_qa", "scan", table, "--annotations", checks, "--no-store"),
        partial(python, "-c", f"import duckdb; duckdb.execute({query!r}).fetchall()"),
        partial(scan, table, checks),
        partial(plain, query),
    )
    laps = [[cpu_seconds(each) for each in entrants] for _ in range(rounds)]
    command, script, library, in_process = map(min, zip(*laps, strict=True))
    return f"{command:.2f} s, {command / script:.1f} times | {library:.2f} s, {library / in_process:.1f} times"


def main(rounds: int = 3) -> None:
    print("| table | the command | the library |\n|---|--:|--:|")
    for size, shape in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            (checks := Path(folder, "checks.yaml")).write_text(CHECKS)
            rows = duckdb.sql(ROWS.format(*shape))
            rows.write_parquet(f"{folder}/t.parquet", partition_by=["day"])
            write_deltalake(f"{folder}/t.delta", rows.to_arrow_reader(), partition_by="day")
            for kind in ("parquet", "delta"):
                print(f"| {size}, {kind} | {race(f'{folder}/t.{kind}', str(checks), rounds)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
