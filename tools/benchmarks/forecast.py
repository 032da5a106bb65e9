"""How often `monitor` alarms on real daily counts, and how many spoilt days it catches.

python -m tools.benchmarks.forecast FOLDER [--every N]

FOLDER holds CSV files with the columns `day,value`. Each becomes a table that is scanned every morning, with a store,
and nothing is ever accepted. A day that a file lacks has no rows and is not counted.
"""

import argparse
import csv
import shutil
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import duckdb

import meta_qa
from tools.benchmarks.public_databases import CONFIG

WARM_UP = 28  # days that are not judged
MOST_ROWS = 500  # on a table's median day. A larger series is scaled down to this
FACTORS = {"halved": 0.5, "empty": 0, "doubled": 2}


def read(path: Path) -> dict[date, int]:
    with path.open() as file:
        series = {date.fromisoformat(row["day"]): float(row["value"]) for row in csv.DictReader(file)}
    scale = min(MOST_ROWS / median(series.values()), 1)
    return {day: round(value * scale) for day, value in series.items()}


def alarms(folder: Path, day: date, rows: int, store: str) -> bool:
    """Whether the next morning's scan warns, if the day has so many rows."""
    (folder / "newest.csv").write_text(f"{day},{rows}\n")
    [result] = meta_qa.scan(folder / "series.duckdb", now=f"{day + timedelta(1)}T06:00Z", store=folder / store).results
    if result.status not in ("pass", "warn"):
        raise RuntimeError(f"{day} was not judged: {result.message}")
    return result.status == "warn"


def create(series: dict[date, int], folder: Path) -> None:
    """A view with the series' rows before the day that newest.csv names, and that file's count for the day itself."""
    (folder / "newest.csv").write_text("2000-01-01,0\n")
    newest = f"read_csv('{folder}/newest.csv', auto_detect=false, columns={{day: 'DATE', n: 'INT'}})"
    days = f"WITH newest AS (FROM {newest}) FROM counts WHERE day < (SELECT day FROM newest) UNION ALL FROM newest"
    rows = ", ".join(f"(DATE '{day}', {count})" for day, count in series.items())
    with duckdb.connect(folder / "series.duckdb", config=CONFIG) as database:
        database.execute(f"CREATE TABLE counts AS FROM (VALUES {rows}) AS given(day, n)")
        database.execute(f"CREATE VIEW days AS SELECT day FROM (SELECT day, unnest(range(n)) FROM ({days}))")
        database.execute("COMMENT ON VIEW days IS '@warn=[monitor(volume, on=day)]'")


def shares(series: dict[date, int], every: int, folder: Path) -> list[float]:
    """The shares of days with an alarm, of those on which one begins, and of each kind of spoilt day that is caught."""
    create(series, folder)
    first, real, spoilt = [*series][WARM_UP], [], {name: [] for name in FACTORS}
    for number in range((max(series) - first).days + 1):
        day = first + timedelta(number)
        for name, factor in FACTORS.items() if day in series and number and not number % every else ():
            shutil.copy(folder / "history.db", folder / "trial.db")
            spoilt[name].append(alarms(folder, day, int(series[day] * factor), "trial.db"))
        is_odd = alarms(folder, day, series.get(day, 0), "history.db")
        real += [is_odd] if day in series else []
    begun = [now and not before for before, now in pairwise([False, *real])]
    return [*map(fmean, (real, begun, *spoilt.values()))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=5, metavar="N", help="spoil every Nth day")
    given = parser.parse_args()
    print(f"| series | alarms | alarms that begin | {' | '.join(FACTORS)} |")
    found = []
    for path in sorted(given.folder.glob("*.csv")):
        with TemporaryDirectory() as folder:
            found.append(shares(read(path), given.every, Path(folder)))
        print(f"| {path.stem} | {' | '.join(f'{share:.2%}' for share in found[-1])} |", flush=True)
    print(f"| mean | {' | '.join(f'{fmean(column):.2%}' for column in zip(*found, strict=True))} |")


if __name__ == "__main__":
    main()
