"""Times a scan of 50 Trino tables with 10 checks each, beside a query for each check, and beside Soda 3 and 4.

python -m tools.benchmarks.trino_scan [ROWS...]

For each number of rows in a table, all take turns for three laps, and the median counts. Each rival has to find the
same broken check in every table.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from time import monotonic
from typing import Any

import trino.dbapi
import yaml

from tools.beds.environments import python_with
from tools.beds.trino import run, trino_server

TABLES = [f"t{number}" for number in range(50)]
SAMPLE = TABLES[::5]  # the tables are alike, so a query for each check is timed on these alone
SIZES = (10_000, 200_000)
LAPS = 3  # in the first the server is still compiling, at the cost of whoever goes first
ROWS = """
SELECT n, n % 100, n * 0.5, IF(n % 2 = 0, 'paid', 'open'), IF(n > 1, 'x' || CAST(n AS varchar))
FROM (SELECT a * 1000 + b AS n FROM UNNEST(SEQUENCE(0, {} / 1000 - 1)) AS s(a), UNNEST(SEQUENCE(1, 1000)) AS t(b))
"""
TYPES = {"id": "bigint", "shop": "bigint", "total": "double", "status": "varchar", "note": "varchar"}
# The column, our check, the count of its bad rows, and the same check for Soda 3 and for Soda 4.
CHECKS: list[tuple[str, str, str, dict[str, Any], dict[str, Any]]] = [
    *((name, "not_null", f"COUNT_IF({name} IS NULL)", {"missing_count": {}}, {"missing": {}}) for name in TYPES),
    ("id", "not_duplicates", "COUNT(id) - COUNT(DISTINCT id)", {"duplicate_count": {}}, {"duplicate": {}}),
    *(
        (name, check, f"COUNT_IF({bad})", {"invalid_count": {key: limit}}, {"invalid": {key.replace(" ", "_"): limit}})
        for name, check, bad, key, limit in [
            ("shop", "between(max=99)", "shop > 99", "valid max", 99),
            ("total", "between(min=0)", "total < 0", "valid min", 0),
            ("status", "one_of(paid, open)", "status NOT IN ('paid', 'open')", "valid values", ["paid", "open"]),
            ("note", "length(max=9)", "LENGTH(note) > 9", "valid max length", 9),
        ]
    ),
]
SODA_3 = """
from soda.scan import Scan
scan = Scan()
scan.set_data_source_name("bench")
scan.add_configuration_yaml_file("source3.yml")
scan.add_sodacl_yaml_file("checks.yml")
scan.execute()
scan.assert_no_error_logs()
print(len(scan.get_checks_fail()))
"""
SODA_4 = """
from glob import glob
from soda_core.common.yaml import ContractYamlSource, DataSourceYamlSource
from soda_core.contracts.contract_verification import ContractVerificationSession
session = ContractVerificationSession.execute(
    [ContractYamlSource.from_file_path(path) for path in glob("contract_*.yml")],
    data_source_yaml_sources=[DataSourceYamlSource.from_file_path("source4.yml")],
)
print(sum(r.outcome.name == "FAILED" for each in session.contract_verification_results for r in each.check_results))
"""


def described_columns() -> str:
    texts = {name: ", ".join(check for column, check, *_ in CHECKS if column == name) for name in TYPES}
    return ", ".join(f"{name} {kind} COMMENT '@assert=[{texts[name]}]'" for name, kind in TYPES.items())


def create_tables(port: int, rows: int) -> None:
    def create(table: str) -> None:
        run(port, f"CREATE TABLE bench.{table} ({described_columns()})")
        run(port, f"INSERT INTO bench.{table} {ROWS.format(rows)}")

    run(port, "DROP SCHEMA IF EXISTS bench CASCADE")
    run(port, "CREATE SCHEMA bench")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(create, TABLES))


def write_soda_files(port: int, folder: Path) -> None:
    login = {"host": "127.0.0.1", "port": str(port), "catalog": "memory", "http_scheme": "http", "user": "qa"}
    login["auth_type"] = "NoAuthentication"
    own = {"type": "trino", "username": "qa", "schema": "bench", "sampler": {"disable_samples": True}}
    columns = [{"name": name, "checks": [each[4] for each in CHECKS if each[0] == name]} for name in TYPES]
    files = {
        "source3.yml": {"data_source bench": login | own},
        "source4.yml": {"name": "bench", "type": "trino", "connection": login},
        **{f"contract_{t}.yml": {"dataset": f"bench/memory/bench/{t}", "columns": columns} for t in TABLES},
    }
    write_with_checks(folder, files)


def write_with_checks(folder: Path, files: dict[str, Any]) -> None:
    """Write these files, Soda 3's checks, and the setting that turns its telemetry off."""
    lines = [(f"{metric}({column}) = 0", body) for column, *_, check, _ in CHECKS for metric, body in check.items()]
    common = {
        ".soda/config.yml": {"send_anonymous_usage_stats": False, "user_cookie_id": "none"},
        "checks.yml": {f"checks for {t}": [{line: body} if body else line for line, body in lines] for t in TABLES},
    }
    (folder / ".soda").mkdir()
    for name, content in (files | common).items():
        (folder / name).write_text(yaml.safe_dump(json.loads(json.dumps(content))))  # with no aliases


def output(folder: Path, *command: str | Path) -> str:
    settings = os.environ | {"HOME": str(folder), "SODA_CORE_TELEMETRY_ENABLED": "false", "DO_NOT_TRACK": "1"}
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    if not done.stdout:
        raise RuntimeError(done.stderr)
    return done.stdout


def scan(source: str, folder: Path) -> int:
    report = output(folder, sys.executable, "-m", "meta_qa", "scan", source, "--format", "json")
    return sum(result["status"] != "pass" for result in json.loads(report)["results"])


def query_each_check(cursor: Any) -> int:
    found = 0
    for query in (f"SELECT {count} FROM bench.{table}" for table in SAMPLE for _, _, count, *_ in CHECKS):
        cursor.execute(query)
        found += cursor.fetchall()[0][0] > 0
    return found


def race(rows: int, ours: Callable[[], int], sodas: Mapping[str, Callable[[], int]], cursor: Any) -> None:
    def seconds(find: Callable[[], int], tables: list[str] = TABLES) -> float:
        started = monotonic()
        if (broken := find()) != len(tables):
            raise RuntimeError(f"{broken} broken checks were found in {len(tables)} tables")
        return (monotonic() - started) * len(TABLES) / len(tables)

    racers = {"meta-qa": partial(seconds, ours)} | {name: partial(seconds, find) for name, find in sodas.items()}
    racers["a query for each check"] = partial(seconds, partial(query_each_check, cursor), SAMPLE)
    laps = [[racer() for racer in racers.values()] for _ in range(LAPS)]
    own = median(lap[0] for lap in laps)
    for name, times in zip(racers, zip(*laps, strict=True), strict=True):
        taken, each = median(times), ", ".join(f"{lap:.1f}" for lap in times)
        print(f"{rows:,} rows: {name} {taken:.1f} s ({each}), {taken / own:.1f} times ours", flush=True)


def main(*sizes: int) -> None:
    soda3 = python_with("soda3-trino", ["soda-core-trino==3.5.6", "setuptools"])
    soda4 = python_with("soda4-trino", ["soda-trino==4.28.0"])
    with trino_server(is_timed=True) as port, tempfile.TemporaryDirectory() as name:
        write_soda_files(port, folder := Path(name))
        sodas = {
            "Soda 4": lambda: int(output(folder, soda4, "-c", SODA_4).split()[-1]),
            "Soda 3": lambda: int(output(folder, soda3, "-c", SODA_3).split()[-1]),
        }
        cursor = trino.dbapi.Connection("127.0.0.1", port, "qa", catalog="memory").cursor()
        for rows in sizes or SIZES:
            create_tables(port, rows)
            race(rows, partial(scan, f"trino://qa@127.0.0.1:{port}/memory/bench", folder), sodas, cursor)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
