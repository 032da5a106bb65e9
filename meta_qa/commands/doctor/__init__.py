"""Try, step by step, everything that a scan needs of a source, and name what is missing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from time import monotonic

from meta_qa.binding.selection import Selection
from meta_qa.binding.survey import take_survey
from meta_qa.commands.doctor.known_answers import known_answers
from meta_qa.commands.doctor.reading import obstacle
from meta_qa.commands.surveying import SourceName, binding_options
from meta_qa.config.settings import as_tuple
from meta_qa.errors import MetaQaError
from meta_qa.execution.workers import workers
from meta_qa.integrations import connect, writers
from meta_qa.language.parser import read
from meta_qa.metadata import Catalog, Table
from meta_qa.results import Result, Run, Status, check_id
from meta_qa.sources import Source, resolve
from meta_qa.text.wording import counted
from meta_qa.warehouse import Access, Warehouse

STEPS = ("login", "catalog", "dry run", "reading", "writing", "operators")
MOST_TABLES = 100  # are tried for reading and writing, as each takes a request


def doctor(
    source: SourceName,
    *,
    tables: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    timeout: float | None = None,
) -> Run:
    """Try the login, the catalog, a dry run, reading, the right to write, and every operator's SQL.

    Each result's `check` is its step. No row is read and nothing is written.
    """
    started, source = monotonic(), resolve(source)
    with ExitStack() as stack:
        try:
            warehouse = stack.enter_context(connect(source, Access(timeout)))
        except MetaQaError as error:
            return Run([_result("login", "fail", str(error))], str(source), seconds=monotonic() - started)
        results = list(_steps(source, warehouse, Selection(as_tuple(tables), as_tuple(exclude))))
    return Run(results, warehouse.name, seconds=monotonic() - started, bytes_billed=warehouse.bytes_billed)


def _steps(source: Source, warehouse: Warehouse, selection: Selection) -> Iterator[Result]:
    yield _result("login", "pass", f"opened {warehouse.name}")
    try:
        catalog = warehouse.catalog()
        tables = selection.tables_in(catalog, warehouse.name)
    except MetaQaError as error:
        catalog, tables = Catalog(()), []
        yield _result("catalog", "fail", str(error))
    else:
        unread = [_result("catalog", "fail", each.message, each.table) for each in selection.unread(catalog)]
        checked = list(filter(_has_checks, tables))
        found = f"{counted(len(tables), 'table')}, {len(checked):,} with checks"
        yield from unread or [_result("catalog", "pass", found)]
        tables = list(dict.fromkeys([*checked, *tables]))
    tried = tables[:MOST_TABLES]
    amount = counted(len(tables), "table") if len(tried) == len(tables) else f"{len(tried)} of {len(tables):,} tables"
    yield from (dry_run := _tried("dry run", partial(_dry_run, warehouse)))
    can_query = dry_run[0].status != "fail"
    if tried and can_query:
        yield from _tried("reading", partial(_reading, warehouse, catalog, tried, amount))
    if tried:
        yield from _tried("writing", partial(_writing, source, warehouse, tried, amount), "warn")
    if can_query:
        has_arrays = any(column.repeated for table in tables for column in table.columns)
        yield from _tried("operators", partial(known_answers, warehouse, has_arrays))


def _tried(step: str, attempt: Callable[[], list[Result]], refused: Status = "fail") -> list[Result]:
    try:
        return attempt()
    except MetaQaError as error:
        return [_result(step, refused, str(error))]


def _has_checks(table: Table) -> bool:
    return any(read(text).checks for text in (table.description, *(column.description for column in table.columns)))


def _dry_run(warehouse: Warehouse) -> list[Result]:
    if not warehouse.dialect.has_dry_run:
        return [_result("dry run", "empty", "this engine does not bill by the byte")]
    warehouse.cost("SELECT 1")
    return [_result("dry run", "pass", "queries can be priced before they run")]


def _reading(warehouse: Warehouse, catalog: Catalog, tables: Sequence[Table], amount: str) -> list[Result]:
    survey = take_survey(warehouse, catalog, tables, binding_options({}))
    denials = {column.denied for table in catalog.tables for column in table.columns if column.denied}
    with workers(warehouse.jobs, warehouse.cancel) as pool:
        found = zip(survey.tables, pool.map(partial(obstacle, warehouse, denials), survey.tables), strict=True)
        obstacles = [_result("reading", *each, described.table.full_name) for described, each in found if each]
    return obstacles or [_result("reading", "pass", f"{amount} can be read")]


def _writing(source: Source, warehouse: Warehouse, tables: Sequence[Table], amount: str) -> list[Result]:
    try:
        writer = writers.writer_for(source)(warehouse)
    except MetaQaError as error:
        return [_result("writing", "empty", str(error))]
    return [
        _result("writing", "warn", f"{grant} Only annotate and publish need that.", table.full_name)
        for table, grant in writer.missing_rights(tables).items()
    ] or [_result("writing", "pass", f"{amount} can be described")]


def _result(step: str, status: Status, message: str, table: str = "") -> Result:
    return Result(check_id(step, table), table, None, step, None, status, message=message)
