"""Replays real rows night by night through `scan`, and counts the false alarms and the incidents that are caught.

python -m tools.benchmarks.monitors SAKILA_FOLDER [WAREHOUSE...] [--every DAYS]

SAKILA_FOLDER holds a gzipped CSV file for each table. The other rows come from packages on PyPI.
Each night has the rows up to midnight. An incident is staged on a copy, and is caught if its table gets
a warning that it does not get on that night without the incident.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import duckdb

import meta_qa
from meta_qa.results import Result
from tools.benchmarks import monitor_chance, public_rows
from tools.benchmarks.monitor_incidents import SCHEMA, Target, incidents
from tools.benchmarks.public_databases import load_flights, load_sakila


class Replay(NamedTuple):
    load: Callable[[Path, Path], object]  # fills a database, given the folder of sakila
    prepare: str  # SQL that then runs on it
    first_night: date
    nights: int
    targets: list[Target]  # tables with no target, and those with no time, have all their rows from the start
    has_incidents: bool = True


# The shop rents for a week and then rests for two. Each rest is closed up by whole days, so that each night has a load.
CLOSED_UP = """
CREATE TEMP TABLE days AS
SELECT day, to_days((sum(CASE WHEN gap > 1 THEN gap ELSE 0 END) OVER (ORDER BY day))::INT) AS rest
FROM (SELECT day, day - lag(day) OVER (ORDER BY day) AS gap
      FROM (SELECT DISTINCT rental_date::DATE AS day FROM rental));
UPDATE rental SET rental_date = rental_date - rest FROM days WHERE rental_date::DATE = day;
UPDATE payment SET payment_date = payment_date - rest FROM days WHERE payment_date::DATE = day;
"""
IN_UTC = """
SET TimeZone = 'UTC';
ALTER TABLE flights ALTER time_hour TYPE TIMESTAMP;
ALTER TABLE weather ALTER time_hour TYPE TIMESTAMP;
"""
SAKILA = [
    Target("rental", "rental_date", key="rental_id", label="staff_id", other="inventory_id"),
    Target("payment", "payment_date", "amount", key="payment_id", label="staff_id", other="rental_id"),
    Target("film", "", "rental_rate", "title", "film_id", "rating", "length"),
    Target("customer", text="email", key="customer_id", label="store_id", other="address_id"),
]
FLIGHTS = [
    Target("flights", "time_hour", "distance", "tailnum", label="carrier", other="dest", stamp="time_hour"),
    Target("weather", "time_hour", "pressure", "origin", label="origin", other="dewp"),
    Target("planes", "", "seats", "model", label="manufacturer", other="engine"),
]
# Tables of unrelated businesses, each with the year from which it is moved to 2017, by whole weeks.
TUNING = {
    Target("retail", "created_at", "Price", "Description", label="Country", other="StockCode"): 2011,
    Target("pizzas", "created_at", "price", "name", label="size", other="type", stamp="created_at"): 2015,
    Target("emails", "created_at", "num_char", label="number", other="cc"): 2012,
    Target("tweets", "created_at"): 2015,
    Target("births", "created_at", "births", "state", other="wday"): 1987,
    Target("stations", "created_at"): 2015,
}
MORE_TUNING = {
    Target("groceries", "created_at", "sales_value", other="store_id", stamp="created_at"): 2017,
    Target("searches", "created_at", "orig_destination_distance", label="posa_continent", other="cnt"): 2014,
    Target("stays", "created_at", "avg_price_per_room", "country", label="meal", other="agent"): 2017,
    Target("pets", "created_at", text="primary_breed", label="species", other="zip_code"): 2018,
    Target("road", "created_at", "traffic_volume", "weather_main", other="temp"): 2017,
    Target("stocks", "created_at", "volume", "symbol", other="open"): 2017,
}
FEW_ROWS = {
    Target("stops", "created_at", "lat", "neighborhood", label="problem", other="MDC", stamp="created_at"): 2017,
    Target("ratings", "created_at", "rating", "title", other="genres"): 2016,
    Target("reports", "created_at", "age", "neighborhood", label="force_type", other="sex"): 2018,
    Target("strikes", "created_at", "speed", "operator", label="time_of_day", other="sky"): 1998,
}
SENSORS = {
    Target("air", "created_at", "PRES", key="No", label="cbwd", other="DEWP"): 2013,
    Target("rooms", "created_at", "T1", other="lights"): 2016,
    Target("cities", "created_at", "avg_humidity", "city", label="city", other="events"): 2017,
    Target("bikes", "created_at", "count", other="pn"): 2015,
}
HELD_OUT = {
    Target("discs", "created_at", "dollar_value", other="number_of_cds"): 1998,
    Target("parking", "created_at", "Occupancy", "SystemCodeNumber", other="Capacity", stamp="created_at"): 2016.72,
    Target("power", "created_at", "Voltage", other="Global_intensity"): 2007,
    Target("calls", "created_at", "Calls", stamp="created_at"): 2003.3,
}


def mixed(years: dict[Target, float]) -> Replay:
    moves = (
        f"UPDATE {each.table} SET created_at = created_at + to_weeks({round((2017 - year) * 365.25 / 7)})"
        for each, year in years.items()
    )
    tables = [each.table for each in years]
    return Replay(lambda path, _: public_rows.load(path, *tables), ";".join(moves), date(2017, 2, 1), 58, [*years])


REPLAYS = {
    "sakila": Replay(load_sakila, "", date(2005, 6, 1), 85, SAKILA),
    "sakila-closed-up": Replay(load_sakila, CLOSED_UP, date(2005, 6, 2), 27, SAKILA),
    "flights-spring": Replay(lambda path, _: load_flights(path), IN_UTC, date(2013, 3, 1), 60, FLIGHTS),
    "flights-autumn": Replay(lambda path, _: load_flights(path), IN_UTC, date(2013, 9, 15), 60, FLIGHTS),
    "tuning": mixed(TUNING),
    "more-tuning": mixed(MORE_TUNING),
    "few-rows": mixed(FEW_ROWS),
    "sensors": mixed(SENSORS),
    "held-out": mixed(HELD_OUT),
    "chance": Replay(
        lambda path, _: monitor_chance.load(path),
        "",
        monitor_chance.FIRST_NIGHT,
        monitor_chance.NIGHTS,
        [Target(name, "created_at") for name in monitor_chance.TABLES],
        has_incidents=False,
    ),
}


def alarms(folder: Path, store: str, night: date) -> list[Result]:
    run = meta_qa.scan(folder / "night.duckdb", monitor=True, now=f"{night}T03:00", store=folder / store)
    return [result for result in run.results if result.status not in ("pass", "empty")]


def warned(results: list[Result], target: Target) -> set[str]:
    return {each.expression for each in results if each.status == "warn" and each.table == f"main.{target.table}"}


def load_night(folder: Path, targets: list[Target], night: date, incident: str = "") -> None:
    with duckdb.connect(folder / "night.duckdb") as database:
        database.execute(f"ATTACH '{folder / 'all.duckdb'}' AS source (READ_ONLY); BEGIN")
        for target in targets:
            rows = f"WHERE {target.time} < DATE '{night}'" if target.time else ""
            database.execute(f"CREATE OR REPLACE TABLE {target.table} AS FROM source.{target.table} {rows}")
        database.execute(f"COMMIT; {incident}")


def has_rows(folder: Path, target: Target, night: date) -> bool:
    rows = f"WHERE {target.time}::DATE = DATE '{night}' - 1" if target.time else ""
    with duckdb.connect(folder / "night.duckdb") as database:
        return bool(database.sql(f"SELECT 1 FROM {target.table} {rows} LIMIT 1").fetchall())


def checksum(folder: Path, target: Target) -> object:
    with duckdb.connect(folder / "night.duckdb") as database:
        return database.sql(f"SELECT sum(hash(own)) FROM {target.table} AS own").fetchall()


def replay(name: str, sakila: Path, every: int, folder: Path) -> None:
    chosen = REPLAYS[name]
    chosen.load(folder / "all.duckdb", sakila)
    with duckdb.connect(folder / "all.duckdb") as database:
        database.execute(chosen.prepare)
    shutil.copy(folder / "all.duckdb", folder / "night.duckdb")
    noisy, staged, missed = 0, Counter[str](), Counter[str]()
    for number in range(chosen.nights):
        night = chosen.first_night + timedelta(number)
        load_night(folder, chosen.targets, night)
        if number:
            shutil.copy(folder / "history.db", folder / "before.db")
        clean = alarms(folder, "history.db", night)
        noisy += bool(clean)
        for each in clean:
            print(f"  alarm on {night}: {each.table} {each.expression}: {each.message.splitlines()[0]}")
        for target in chosen.targets if chosen.has_incidents and number % every == every // 2 else ():
            if not has_rows(folder, target, night):  # an idle day cannot be spoilt
                continue
            sound = checksum(folder, target)
            for incident, statement in incidents(target, night - timedelta(1)).items():
                shutil.copy(folder / "before.db", folder / "trial.db")
                load_night(folder, [target], night, statement)
                if incident not in SCHEMA and checksum(folder, target) == sound:  # it found no row to spoil
                    continue
                staged[incident] += 1
                if not warned(alarms(folder, "trial.db", night), target) - warned(clean, target):
                    missed[incident] += 1
                    print(f"  missed on {night}: {incident} in {target.table}")
            load_night(folder, [target], night)
    caught = staged.total() - missed.total()
    print(f"{name}: {caught} of {staged.total()} incidents caught; alarms on {noisy} of {chosen.nights} clean nights")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sakila", type=Path)
    parser.add_argument("warehouses", nargs="*", default=[*REPLAYS])
    parser.add_argument("--every", type=int, default=20, help="the nights from one round of incidents to the next")
    arguments = parser.parse_args()
    for name in arguments.warehouses:
        with tempfile.TemporaryDirectory() as folder:
            replay(name, arguments.sakila, arguments.every, Path(folder))


if __name__ == "__main__":
    main()
