"""`meta-qa compare rows` beside Google's Data Validation Tool and reladiff, from one Postgres database to another.

    python -m tools.benchmarks.compare [--rows 1000000 10000000] [--tables 200] [--patience 1] [--only meta-qa]
    python -m tools.benchmarks.compare --only meta-qa --duckdb [--key text] [--other PROGRAM]

Each program runs once, as a user would start it, and must report exactly the rows that were changed. A peer is
stopped once it is well behind, or holds more memory than a shared machine can spare.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb
import psycopg

from tools.beds.environments import python_with
from tools.beds.postgres import Server, postgres

SIDES = ("source", "target")
SMALL_ROWS = 1000
PATIENCE = {"reladiff": 3, "DVT": 6, "other": 6}  # times meta-qa's seconds
LEAST_SECONDS, MOST_BYTES = 60, 6e9
QUIET = {"NO_GCE_CHECK": "true", "AWS_EC2_METADATA_DISABLED": "true", "DO_NOT_TRACK": "1"}
KEYS = {"integer": "i::bigint", "text": "md5(i::text)"}
NUMBER = "extract(epoch FROM created_at - '2020-01-01')::bigint"  # of a row, whatever its key
TYPES = "SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = %s::regclass"
TABLE = """
CREATE TABLE {0} AS
SELECT {2} AS id, i % 50000 AS customer_id, (ARRAY['new', 'paid', 'sent', 'lost'])[1 + i % 4] AS status,
       'user' || i || '@example.com' AS email, (i % 100000 / 100.0)::numeric(12, 2) AS amount,
       nullif(i % 7, 0) AS items, timestamp '2020-01-01' + i * interval '1 s' AS created_at, i % 3 = 0 AS is_gift
FROM generate_series(1, {1}) AS i;
ALTER TABLE {0} ADD PRIMARY KEY (id)
"""
# Its command line takes one table, so it is given the benefit of one process for all.
RELADIFF_MANY = """
import sys, reladiff
source, target, *tables = sys.argv[1:]
columns = ("customer_id", "status", "email", "amount", "items", "created_at", "is_gift")
databases = [reladiff.connect(url, 2) for url in (source, target)]
for table in tables:
    sides = [reladiff.TableSegment(each, (table,), ("id",), extra_columns=columns) for each in databases]
    for sign, row in reladiff.diff_tables(*sides, algorithm="hashdiff", max_threadpool_size=2):
        print(sign, row)
"""


class Runner(NamedTuple):
    command: Callable[[list[str]], list[str | Path]]
    changed: Callable[[str], int]  # from its output


class Lap(NamedTuple):
    seconds: float
    cpu_seconds: float  # its own and the server's
    megabytes: float
    finished: bool


def meta_qa(program: Path, *sources: str) -> Runner:
    def command(tables: list[str]) -> list[str | Path]:
        chosen = ["--table", tables[0] if len(tables) == 1 else "small_*"]
        return [program, "compare", "rows", *sources, *chosen, "--format", "json", "--no-store"]

    return Runner(command, lambda output: sum(result["failed"] for result in json.loads(output)["results"]))


def reladiff(server: Server) -> Runner:
    python = python_with("reladiff", ["reladiff==0.6.0", "psycopg2-binary"])
    source, target = map(server.url, SIDES)

    def command(tables: list[str]) -> list[str | Path]:
        if len(tables) > 1:
            return [python, "-c", RELADIFF_MANY, source, target, *tables]
        tuning = ["--threads", "2", "--assume-unique-key", "--skip-sort-results"]
        return [python.with_name("reladiff"), source, *tables, target, *tables, "--columns", "%", *tuning]

    return Runner(command, lambda output: sum(line.startswith("+") for line in output.splitlines()))


def dvt(server: Server) -> Runner:
    program = python_with("dvt", ["google-pso-data-validator==8.10.1"]).with_name("data-validation")
    login = ["--host", "127.0.0.1", "--port", str(server.port), "--user", "postgres", "--password", "unused"]
    for side in SIDES:
        add = [str(program), "connections", "add", "-c", side, "Postgres", *login, "--database", side]
        subprocess.run(add, check=True, capture_output=True)

    def command(tables: list[str]) -> list[str | Path]:
        chosen = ["-sc", "source", "-tc", "target", "-tbls", ",".join(f"public.{table}" for table in tables)]
        return [program, "validate", "row", *chosen, "--hash", "*", "-pk", "id", "-fs", "fail", "-fmt", "csv"]

    return Runner(command, lambda output: sum(",fail," in line for line in output.splitlines()))


PEERS = {"reladiff": reladiff, "DVT": dvt}


def execute(server: Server, side: str, *statements: str) -> None:
    with psycopg.connect(server.url(side), autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement.encode())


def copy_target(server: Server, tables: list[str], path: Path) -> None:
    """Make a DuckDB file with the target's tables."""
    path.unlink(missing_ok=True)
    with psycopg.connect(server.url("target")) as target, duckdb.connect(path) as copy:
        for table in tables:
            with (
                path.with_suffix(".csv").open("wb") as file,
                target.cursor().copy(f"COPY {table} TO STDOUT CSV".encode()) as rows,
            ):
                file.writelines(rows)
            columns = ", ".join(each for (each,) in target.execute(f"{TYPES} AND attnum > 0 ORDER BY attnum", [table]))
            copy.execute(f"CREATE TABLE {table} ({columns}); COPY {table} FROM '{file.name}' (HEADER false)")


def workloads(server: Server, sizes: list[int], small_tables: int, key: str) -> Iterator[tuple[str, list[str], int]]:
    """Each one's name, tables and changed rows, once the databases hold it."""
    for rows in sizes:
        for side in SIDES:
            execute(
                server, side, "DROP TABLE IF EXISTS orders", TABLE.format("orders", rows, key), "VACUUM ANALYZE orders"
            )
        for changed in (0, 100, rows // 10):
            if changed:  # evenly spread, and each lot holds the one before
                change = f"UPDATE orders SET amount = amount + 1 WHERE {NUMBER} % {rows // changed} = 0"
                execute(server, "target", change, "VACUUM ANALYZE orders")
            yield f"{rows:,} rows, {changed:,} changed", ["orders"], changed
    if tables := [f"small_{number}" for number in range(small_tables)]:
        for side in SIDES:
            execute(server, side, *(TABLE.format(table, SMALL_ROWS, key) for table in tables), "VACUUM ANALYZE")
        execute(
            server, "target", *(f"UPDATE {table} SET amount = amount + 1 WHERE {NUMBER} = 7" for table in tables[::10])
        )
        yield f"{len(tables)} tables of {SMALL_ROWS:,} rows, {len(tables[::10])} changed", tables, len(tables[::10])


def server_seconds(server: Server) -> float:
    """The CPU time of the server's finished sessions, on Linux. Any that a stopped program left are ended first."""
    execute(server, "postgres", f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname IN {SIDES}")
    time.sleep(0.3)
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def lap(server: Server, runner: Runner, tables: list[str], changed: int, limit: float) -> Lap:
    before = server_seconds(server)
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(runner.command(tables), stdout=output, stderr=errors)
        finished = True
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            if time.perf_counter() - started > limit or pages * os.sysconf("SC_PAGE_SIZE") > MOST_BYTES:
                os.kill(process.pid, signal.SIGKILL)
                finished = False
            time.sleep(0.02)
        _, status, usage = ended
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if finished and (process.returncode not in (0, 1) or runner.changed(output.read()) != changed):
            raise SystemExit(f"{process.args!r:.200} did not find {changed} changes:\n{errors.read()[-2000:]}")
        if finished and "Traceback" in (complaints := errors.read()):
            raise SystemExit(complaints[-2000:])
    cpu_seconds = usage.ru_utime + usage.ru_stime + server_seconds(server) - before
    return Lap(seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e6, finished)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--patience", type=float, default=1, help="Wait this many times as long for a peer.")
    parser.add_argument("--only", nargs="*", choices=["meta-qa", *PEERS], default=list(PEERS))
    parser.add_argument("--key", choices=KEYS, default="integer")
    parser.add_argument("--duckdb", action="store_true", help="meta-qa's target is a copy in a DuckDB file.")
    parser.add_argument("--other", type=Path, help="Also time this meta-qa program, such as an earlier release's.")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, postgres(shared_buffers="512MB", autovacuum="off") as server:
        os.environ.update(QUIET, PSO_DV_CONN_HOME=folder)
        execute(server, "postgres", *(f"CREATE DATABASE {side}" for side in SIDES))
        file = Path(folder, "target.duckdb")
        sources = server.url("source"), str(file) if flags.duckdb else server.url("target")
        programs = {"meta-qa": Path(sys.executable).with_name("meta-qa"), "other": flags.other}
        runners = {name: meta_qa(program, *sources) for name, program in programs.items() if program}
        runners |= {name: make(server) for name, make in PEERS.items() if name in flags.only}
        print("| workload | program | seconds | ratio | CPU seconds | peak MB |\n|---|---|--:|--:|--:|--:|")
        for workload, tables, changed in workloads(server, flags.rows, flags.tables, KEYS[flags.key]):
            if flags.duckdb:
                copy_target(server, tables, file)
            ours = None
            for name, runner in runners.items():
                limit = flags.patience * max(LEAST_SECONDS, PATIENCE[name] * ours.seconds) if ours else 3600
                done = lap(server, runner, tables, changed, limit)
                ours = ours or done
                figures = (done.seconds, done.seconds / ours.seconds, done.cpu_seconds, done.megabytes)
                cells = (f"{'' if done.finished else 'over '}{figure:,.1f}" for figure in figures)
                print(f"| {workload} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
