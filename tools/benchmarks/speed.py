"""`make bench`: each command and its library function, on a small warehouse and on large ones.

    python -m tools.benchmarks.speed [--engine duckdb postgres clickhouse trino spark] [--size small many long]
        [--only scan lint] [--tables 2000] [--laps 3] [--cpu]

Seconds are medians. A command's ratio is to a scan of the same warehouse in the same run.
On a busy machine use --cpu, which counts the CPU seconds of meta_qa and of a Postgres server, but of no other.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import psycopg

import meta_qa
from tools.benchmarks import warehouses
from tools.benchmarks.checks import cpu_seconds

COMMAND = Path(sys.executable).with_name("meta-qa")
SIZES = {"small": (3, 1_000), "many": (2_000, 100), "long": (2, 1_000_000)}  # tables, and rows in each
FEWER_TABLES = {"clickhouse": 200, "trino": 50, "spark": 50}  # for "many", where a table is slow to create


def jobs(source: str, engine: str, tables: int) -> dict[str, tuple[str, Callable[[], object]]]:
    """Each command's arguments, and the same through the library. Later ones read what earlier ones write."""
    query = {"name": "q", "engine": "db", "value": f"SELECT count(*) AS n FROM {warehouses.SCHEMA}.t0"}
    suite = {"name": "s", "queries": [query], "tests": [{"name": "t", "asserts": ["q.n > 0"]}]}
    Path("suite.yaml").write_text(json.dumps(suite))
    Path("groups.yaml").write_text(warehouses.group_checks(tables))
    Path("manifest.json").write_text(warehouses.manifest(engine, tables))
    meta_qa.scan(source, monitor=True, store="monitors.db", now=datetime.now(UTC) - timedelta(1))  # the first night
    both = f"{source} {source} --table *"
    return {
        "scan": (f"scan {source} --format json --output run.json", lambda: meta_qa.scan(source)),
        "scan --monitor": (
            f"scan {source} --monitor --store monitors.db",
            lambda: meta_qa.scan(source, monitor=True, store="monitors.db"),
        ),
        "scan, groups": (
            f"scan {source} --annotations groups.yaml --store groups.db",
            lambda: meta_qa.scan(source, annotations="groups.yaml"),
        ),
        "scan, dbt": (
            f"scan {source} --annotations manifest.json --store dbt.db",
            lambda: meta_qa.scan(source, annotations="manifest.json"),
        ),
        "lint": (f"lint {source}", lambda: meta_qa.lint(source)),
        "plan": (f"plan {source}", lambda: meta_qa.plan(source)),
        "docs": (f"docs {source} docs --results run.json", lambda: meta_qa.docs(source, "docs", "run.json")),
        "docs --html": (
            f"docs {source} site --results run.json --html",
            lambda: meta_qa.docs(source, "site", "run.json", True),
        ),
        "suggest": (f"suggest {source}", lambda: meta_qa.suggest(source)),
        "annotate pull": (f"annotate pull {source} --output a.yaml", lambda: meta_qa.pull(source)),
        "annotate push": (f"annotate push {source} a.yaml", lambda: meta_qa.push(source, "a.yaml")),
        "publish": (f"publish {source} --results run.json", lambda: meta_qa.publish(source, "run.json")),
        "export dbt": (f"export dbt {source} --output dbt.yml", lambda: meta_qa.export("dbt", source)),
        "import dbt": ("import dbt dbt.yml", lambda: meta_qa.import_dbt("dbt.yml")),
        "import manifest": ("import dbt manifest.json", lambda: meta_qa.import_dbt("manifest.json")),
        "export odcs": (f"export odcs {source} --output odcs.yaml", lambda: meta_qa.export("odcs", source)),
        "contract test": (f"contract test odcs.yaml {source}", lambda: meta_qa.check_contract("odcs.yaml", source)),
        "compare columns": (f"compare columns {both}", lambda: meta_qa.compare("columns", source, source, tables="*")),
        "compare rows": (f"compare rows {both}", lambda: meta_qa.compare("rows", source, source, tables="*")),
        "suite": (
            f"suite suite.yaml --source db={source}",
            lambda: meta_qa.suite("suite.yaml", sources={"db": source}),
        ),
        "history": ("history", lambda: None),
    }


def run(*command: str | Path, statuses: Sequence[int] = (0,)) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in statuses:
        raise SystemExit(f"{command} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def seconds(work: Callable[[], object], laps: int, clock: Callable[[], float] = time.perf_counter) -> float:
    def lap() -> float:
        started = clock()
        work()
        return clock() - started

    return median(lap() for _ in range(laps))


def cpu_clock(source: str) -> Callable[[], float]:
    server = None
    if source.startswith("postgres"):
        with psycopg.connect(source) as connection:
            [(text,)] = connection.execute("SELECT pg_read_file('postmaster.pid')")
        server = int(text.split()[0])
    return lambda: cpu_seconds(server) + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def time_jobs(engine: str, tables: int, rows: int, options: argparse.Namespace) -> None:
    print(f"\n{engine}, {tables:,} tables of {rows:,} rows\n{'':17}command  ratio   library")
    with warehouses.filled(engine, warehouses.statements(engine, tables, rows)) as source:
        timed = partial(seconds, laps=options.laps, clock=cpu_clock(source) if options.cpu else time.perf_counter)
        scan = 0.0
        for name, (arguments, function) in jobs(source, engine, tables).items():
            if name == "scan" or name.startswith(tuple(options.only)):
                taken = timed(partial(run, COMMAND, *arguments.split()))
                scan = scan or taken
                library = "" if name == "history" else f"{timed(function):7.2f} s"
                print(f"{name:16}{taken:6.2f} s {taken / scan:5.1f}x {library}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", nargs="+", default=list(warehouses.NUMBERS))
    parser.add_argument("--size", nargs="+", default=list(SIZES))
    parser.add_argument("--only", nargs="+", default=[""], help="the starts of the commands to time, besides scan")
    parser.add_argument("--tables", type=int, help='how many "many" has at most')
    parser.add_argument("--laps", type=int, default=3)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()

    clock = cpu_clock("") if options.cpu else time.perf_counter
    bare = seconds(partial(run, sys.executable, "-c", "import click"), 9, clock)
    for arguments in (["--help"], ["parse", "Key;@assert=[not_null]"]):
        taken = seconds(partial(run, COMMAND, *arguments), 9, clock)
        print(f"{arguments[0]:16}{taken:7.2f} s {taken / bare:5.1f}x importing click")
    for engine in options.engine:
        for size in options.size:
            tables, rows = SIZES[size]
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                os.environ["XDG_STATE_HOME"] = folder
                time_jobs(engine, min(tables, options.tables or FEWER_TABLES.get(engine, tables)), rows, options)


if __name__ == "__main__":
    main()
