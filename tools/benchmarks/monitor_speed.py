"""Times monitors on 1,000 small tables, and on the race's `deep` beside its checks.

    python -m tools.benchmarks.monitor_speed HARNESS_FOLDER [small|deep] [--engine duckdb postgres] [--tables N]

Each figure is one run of the command, but for the third night, which is through the library.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import chdir
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import meta_qa
from tools.benchmarks.speed import COMMAND, run, seconds
from tools.benchmarks.warehouses import filled


def renamed(table: Any, number: int) -> Any:
    """A copy that shares no column's name with another table, so that no SQL is written once for all of them."""
    columns = [replace(each, name=f"{each.name}_{number}") for each in table.columns]
    return replace(table, name=f"t{number:04}", columns=columns)


def timed(label: str, work: Callable[[], object]) -> None:
    print(f"  {label:28}{seconds(work, laps=1):6.2f} s", flush=True)


def time_nights(engine: str, tables: Iterable[Any], last: datetime, *, has_checks: bool) -> None:
    statements = [*(table.setup_sql() for table in tables), "ANALYZE"]
    with tempfile.TemporaryDirectory() as folder, chdir(folder), filled(engine, statements) as source:
        scan = partial(run, COMMAND, "scan", source, "--store", "history.db")
        for night, days in (("first", 2), ("second", 1)):
            now = (last - timedelta(days)).isoformat()
            timed(f"monitors, {night} night", partial(scan, "--monitor", "--check", "monitor", "--now", now))
        third = partial(meta_qa.scan, source, store="history.db", monitor=True, check="monitor", now=last)
        timed("monitors, third night", third)
        if has_checks:
            timed("its checks", partial(scan, statuses=(1,)))


def without_checks(table: Any) -> Any:
    return replace(table, columns=[replace(each, asserts=()) for each in table.columns])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("harness")
    parser.add_argument("workloads", nargs="*", default=["small", "deep"])
    parser.add_argument("--engine", nargs="+", default=["duckdb", "postgres"])
    parser.add_argument("--tables", type=int, default=1000)
    arguments = parser.parse_args()
    sys.dont_write_bytecode = True
    sys.path.insert(0, arguments.harness)
    import workloads

    last, wide = workloads.NOW - timedelta(5), workloads.wide()  # the rows end five days ago
    small = [without_checks(renamed(wide[n % len(wide)], n)) for n in range(arguments.tables)]
    for name in arguments.workloads:
        for engine in arguments.engine:
            print(f"{name}, {engine}")
            time_nights(engine, small if name == "small" else workloads.deep(), last, has_checks=name == "deep")


if __name__ == "__main__":
    main()
