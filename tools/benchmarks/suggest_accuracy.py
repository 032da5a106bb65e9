"""Measures the relationships that `suggest` finds in public databases, and whether its checks outlast later rows.

python -m tools.benchmarks.suggest_accuracy [--samples FOLDER] [NAME...]
"""

import argparse
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

from meta_qa.commands.scan import scan
from meta_qa.commands.suggest import suggest
from meta_qa.language.parser import parse
from tools.benchmarks import application_databases as applications
from tools.benchmarks import declared_databases as declared
from tools.benchmarks import public_databases as public

Loader = Callable[[Path], set[str]]
DATABASES: dict[str, Loader] = {
    "TPC-H": public.load_tpch,
    "TPC-DS": public.load_tpcds,
    "Lahman": public.load_lahman,
    "nycflights13": public.load_flights,
    "Northwind": public.load_northwind,
    "Eunomia": public.load_omop,
    "mendeleev": public.load_elements,
    "eeweather": public.load_weather,
    **{name: partial(public.load_text_to_sql, name=name) for name in public.TEXT_TO_SQL},
    "Zabbix": declared.load_zabbix,
    "Brewtarget": declared.load_brewtarget,
    "XrayDB": public.load_xray,
    "Airflow": declared.load_airflow,
    "AMCSD": declared.load_crystals,
    "classicmodels": declared.load_classicmodels,
    "Coquimbo": declared.load_transit,
    "Derby": declared.load_tours,
    "Firebird": declared.load_firebird,
    "GO.db": declared.load_ontology,
    "LedgerSMB": declared.load_ledger,
    "pg_catalog": declared.load_catalog,
    "Temoa": declared.load_temoa,
    "Tryton": declared.load_tryton,
    "TxDb": declared.load_genes,
    "GNUmed": applications.load_gnumed,
    "JMdict": applications.load_dictionary,
    "Kenya": applications.load_kenya,
    "MLflow": applications.load_mlflow,
    "Optuna": applications.load_optuna,
    "Wagtail": applications.load_wagtail,
}
HELD_OUT: dict[str, Loader] = {  # no rule was written for these. Move one up if that changes
    "AiiDA": applications.load_aiida,
    "AppBuilder": applications.load_app_builder,
    "DAViCal": applications.load_davical,
    "Glewlwyd": applications.load_glewlwyd,
    "Oscar": applications.load_oscar,
    "BuildingStandards": declared.load_building_standards,
    "ChemFuncT": declared.load_chemical_uses,
    "Cities": declared.load_cities,
    "OurAirports": declared.load_airports,
}


def relationships(source: Path) -> set[str]:
    """Those that are suggested, and those that are named as broken."""
    found, named = suggest(source), set()
    for table, column, check, _ in [*found.suggestions, *found.broken]:
        [call] = parse(f"@assert={check}").checks
        if call.name == "related_to" and column:
            named.add(f"{table.partition('.')[2]}.{column}>{call.args[0]}.{call.args[1]}")
    return named


def _ends(relationship: str) -> list[str]:
    """The child's table and column, then the parent's, each quoted."""
    return [f'"{name}"' for name in relationship.replace(">", ".").split(".")]


def with_values(source: Path, true: set[str]) -> set[str]:
    """The relationships whose parent column exists and whose own is not all NULL. No data can confirm the others."""
    with duckdb.connect(source, config=declared.CONFIG) as database:
        query = "SELECT 1 FROM {0} WHERE {1} IS NOT NULL LIMIT 1"
        names = database.sql("SELECT lower(table_name || '.' || column_name) FROM duckdb_columns()").fetchall()
        real = (each for each in true if (each.lower().partition(">")[2],) in names)
        return {each for each in real if database.sql(query.format(*_ends(each))).fetchall()}


def later_statuses(source: Path, true: set[str]) -> Counter[str]:
    """Suggest on the first half of each table, with the parent rows that those need, and scan the whole."""
    earlier = Path(shutil.copy(source, source.with_name(f"earlier_{source.name}")))
    with duckdb.connect(earlier, config=declared.CONFIG) as database:
        sizes = database.sql("SELECT table_name, estimated_size FROM duckdb_tables()").fetchall()
        for table, rows in sizes * 3:  # deleting a child's rows frees its parent's
            unused = [
                f" AND {key}::TEXT NOT IN (SELECT {column}::TEXT FROM {child} WHERE {column} IS NOT NULL)"
                for child, column, parent, key in map(_ends, true)
                if parent == f'"{table.lower()}"'
            ]
            database.execute(f'DELETE FROM "{table}" WHERE rowid >= {rows / 2}{"".join(unused)}')
    found = suggest(earlier)
    return (
        Counter(
            f"monitor {each.status}" if each.check == "monitor" else each.status
            for each in scan(source, annotations=found.entries).results
        )
        if found.suggestions
        else Counter()
    )


def report(name: str, path: Path, keys: set[str]) -> Counter[str]:
    true, found = ({each.lower() for each in own} for own in (with_values(path, keys), relationships(path)))
    print(f"{name}: {len(true)} true, {len(found)} named, {len(found & true)} of them true")
    print(f"  missed: {sorted(true - found)}\n  wrong: {sorted(found - true)}")
    print(f"  on later rows: {dict(later_statuses(path, true))}", flush=True)
    return Counter(true=len(true), named=len(found), both=len(found & true))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=Path, metavar="FOLDER", help="holds the folders chinook and sakila")
    parser.add_argument("names", nargs="*", metavar="NAME")
    arguments, loaders = parser.parse_args(), DATABASES | HELD_OUT
    if samples := arguments.samples:
        loaders["Chinook"] = partial(public.load_chinook, folder=samples / "chinook")
        loaders["Sakila"] = partial(public.load_sakila, folder=samples / "sakila")
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for name in arguments.names or loaders:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "data.duckdb"
            totals["Held out" if name in HELD_OUT else "Tuned to"] += report(name, path, loaders[name](path))
    for group, counts in totals.items():
        print(f"{group}: {counts['true']} true, {counts['named']} named, {counts['both']} of them true")


if __name__ == "__main__":
    main()
