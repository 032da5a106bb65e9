"""List a store's runs or a check's results, delete old runs, and accept a loss."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from meta_qa.binding.selection import matches
from meta_qa.config.settings import Settings
from meta_qa.engines import engine_of
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.grouping import group_by
from meta_qa.history import accepting, schema
from meta_qa.history.accepting import names_of
from meta_qa.history.store import Store, as_count
from meta_qa.history.tables import Row, State, StateTable
from meta_qa.integrations.stores import StoreName, address_of, file_of, open_database, store_label
from meta_qa.results import iso_time
from meta_qa.sources import resolve
from meta_qa.text.times import instant, shifted

RUN_COLUMNS = "now, command, source, selection, clock, passed, warned, failed, errors, empty, exit_code, run_id"
MOST_CHECKS = 50  # that one `--check` may list


class NoHistory(MetaQaError):
    """Nothing was ever stored there."""


@contextmanager
def _opened(name: StoreName) -> Iterator[Store]:
    """Open a store that exists. Reading history never creates one."""
    address = address_of(name)
    absent = NoHistory(f"there is no history in {store_label(address)}. A scan with this store starts it.")
    if (file := file_of(address)) and not os.path.exists(file):
        raise absent
    with closing(open_database(address)) as database:
        try:
            version = schema.version_of(database)
        except MetaQaError as error:
            raise MetaQaError(f"cannot read the history in {store_label(address)}: {error}") from None
        if version is None:
            raise absent
        yield Store(database)


def stored_rows(name: StoreName | None, table: StateTable[Row], source: str) -> State[Row]:
    """The rows of one of the store's tables that the next scan of a source would start from."""
    if name:
        with suppress(NoHistory), _opened(name) as store:
            if store.database.has_table(table.name):
                return store.load(table, store.series("scan", source))
    return State(table)


def _series(store: Store, source: str | None, settings: Settings | None) -> dict[str, str]:
    """The source of each series. `source` selects some, and is written as in the list of runs or as for a scan."""
    stored = store.database.rows(
        "SELECT series, source, command, subject FROM meta_qa_runs "
        "GROUP BY series, source, command, subject ORDER BY MAX(run)"
    )
    known = {series: name for series, name, _, _ in stored}
    if source is None:
        return known
    name, names = source, [row[1] for row in stored]
    if name not in names:
        found = resolve(source, settings)
        engine = engine_of(found)
        name = str(engine.listed_as(found))
        if engine.is_file and not found.host:
            name = f"{found.engine}:///{os.path.abspath(found.database)}"
    chosen = (store.series(command, name, subject) for command, subject in {row[2:] for row in stored})
    if not (series := sorted(known.keys() & chosen)):
        raise MetaQaError(f"no run of {name} is stored.{did_you_mean(name, names)}")
    return {each: known[each] for each in series}


def runs(
    store: StoreName = True, source: str | None = None, limit: int = 20, settings: Settings | None = None
) -> list[dict[str, Any]]:
    """The last runs, newest first."""
    with _opened(store) as opened:
        series = [*_series(opened, source, settings)]
        query = f"SELECT {RUN_COLUMNS} FROM meta_qa_runs WHERE series IN ? ORDER BY run DESC LIMIT ?"
        return _records(RUN_COLUMNS.split(", "), opened.database.rows(query, series, limit) if series else [])


def past(
    check: str, store: StoreName = True, source: str | None = None, limit: int = 20, settings: Settings | None = None
) -> list[dict[str, Any]]:
    """The last results of each check that is named: by its id, or by a glob on its table or its table.column."""
    with _opened(store) as opened:
        sources, database = _series(opened, source, settings), opened.database
        query = "SELECT series, check_id, table_name, column_name, expression FROM meta_qa_checks"
        known = [row for row in database.rows(query) if row[0] in sources]
        chosen = {row[:2]: row[2:] for row in known if row[1] == check or matches([check], *names_of(*row[2:4]))}
        if not chosen:
            hint = did_you_mean(check, (name for row in known for name in names_of(*row[2:4])))
            raise MetaQaError(f'no stored check has the id, table or column "{check}".{hint}')
        if len(chosen) > MOST_CHECKS:
            raise MetaQaError(f'"{check}" names {len(chosen):,} checks. Name one by its id, or by table.column.')
        query = (
            "SELECT r.series, x.check_id, r.now, x.status, x.rows_judged, x.rows_failed, x.value, x.message "
            "FROM meta_qa_results AS x JOIN meta_qa_runs AS r ON r.run = x.run "
            "WHERE x.check_id IN ? ORDER BY r.run DESC"
        )
        results = group_by(database.rows(query, [name for _, name in chosen]), lambda row: row[:2])
    rows = [
        (sources[series], name, *chosen[series, name], now, *counts, as_count(value), message)
        for series, name in sorted(chosen, key=str)
        for _, _, now, *counts, value, message in results.get((series, name), [])[:limit]
    ]
    names = ["source", "id", "table", "column", "expression", "now", "status", "rows", "failed", "value", "message"]
    return _records(names, rows)


def prune(
    store: StoreName = True,
    source: str | None = None,
    *,
    days: int | None = None,
    keep: int | None = None,
    settings: Settings | None = None,
) -> int:
    """Delete the runs that are older than `days` and not among the last `keep` of their series. Gives how many.

    The last run of a series stays, as does what is broken and what each table had.
    """
    if days is None and keep is None:
        raise MetaQaError("say which runs to keep: --keep 30 for the last 30, or --older-than 90 for 90 days.")
    start = shifted(datetime.now(UTC), -(days or 0))
    with _opened(store) as opened:
        database, old_runs = opened.database, []
        with database.transaction():
            for series in _series(opened, source, settings):
                found = database.rows("SELECT run, now FROM meta_qa_runs WHERE series = ? ORDER BY run DESC", series)
                old_runs += [number for number, now in found[keep or 1 :] if days is None or instant(now) < start]
            opened.delete_runs(old_runs)
            database.change("DELETE FROM meta_qa_checks WHERE check_id NOT IN (SELECT check_id FROM meta_qa_results)")
        database.shrink()
    return len(old_runs)


def accept(
    tables: Sequence[str],
    store: StoreName = True,
    source: str | None = None,
    *,
    for_good: bool = False,
    settings: Settings | None = None,
) -> list[str]:
    """Accept what these tables, or columns as `table.column`, have lost. Gives a sentence for each loss.

    The id of a broken `steady` makes it learn its figure afresh. With `for_good`, rows and values that are gone may
    go again.
    """
    with _opened(store) as opened:
        schema.prepare(opened.database)
        with opened.database.transaction():
            sources = _series(opened, source, settings)
            by_series = {series: accepting.Losses(opened, series, for_good) for series in sources}
            pending = [loss for losses in by_series.values() for loss in losses.pending]
            chosen = list(dict.fromkeys(loss for name in tables for loss in accepting.losses_named(name, pending)))
            series_of = {loss: series for series, losses in by_series.items() for loss in losses.pending}
            if len(names := sorted({sources[series_of[loss]] for loss in chosen})) > 1:
                raise MetaQaError(f"that matches tables in {' and '.join(names)}. Choose one with --source.")
            for series, losses in group_by(chosen, series_of.__getitem__).items():
                by_series[series].accept(losses)
    return list(dict.fromkeys(f"Accepted that {loss.what}." for loss in chosen))


def _records(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[dict[str, Any]]:
    records = (dict(zip(names, row, strict=True)) for row in rows)
    return [record | {"now": iso_time(instant(record["now"]))} for record in records]
