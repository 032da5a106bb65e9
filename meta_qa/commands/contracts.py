"""Lint an ODCS contract, test a source against it, and compare two versions of it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from meta_qa.binding.selection import Selection
from meta_qa.binding.survey import take_survey
from meta_qa.commands import surveying
from meta_qa.commands.importing import contract_entries, server_engines
from meta_qa.commands.scan import Flags
from meta_qa.commands.surveying import SourceName
from meta_qa.config.outputs import PathName
from meta_qa.config.settings import as_tuple
from meta_qa.dialect import Dialect
from meta_qa.errors import MetaQaError, Mistake, UnknownName
from meta_qa.exchange import documents
from meta_qa.exchange.odcs.changes import ContractChange, changes
from meta_qa.exchange.odcs.contract import Contract, contract_of, is_3_0
from meta_qa.exchange.odcs.file_types import typed_by
from meta_qa.exchange.odcs.shapes import column_result, shape_result
from meta_qa.exchange.odcs.standard import problems
from meta_qa.execution.measuring import in_order, measure
from meta_qa.execution.workers import Progress
from meta_qa.history.recorder import open_recorder, split_options
from meta_qa.history.scans import CheckHistory
from meta_qa.language.annotation_files import Entry
from meta_qa.metadata import Catalog, Table
from meta_qa.results import Result, Run


def lint_contract(file: PathName) -> list[str]:
    """Each place where a contract breaks the standard's JSON schema, and how."""
    return problems(documents.load(file))


def diff_contracts(old: PathName, new: PathName) -> list[ContractChange]:
    """The changes from one version of a contract to the next, with those that break something first."""
    return sorted(changes(_contract(old), _contract(new)), key=lambda change: not change.breaks)


def check_contract(
    file: PathName,
    source: SourceName,
    *,
    schema: str | None = None,
    samples: int = 0,
    jobs: int | None = None,
    accept_hidden: str | Sequence[str] = (),
    progress: Progress | None = None,
    **flags: Unpack[Flags],
) -> Run:
    """Check a source's tables, columns, types and data. The arguments are the flags of `meta-qa contract test`."""
    history_options, survey_options = split_options(flags)
    subject = os.path.abspath(file)
    with open_recorder(history_options, "contract", subject) as recorder:
        contract, options = _contract(file, schema), surveying.binding_options(survey_options)
        if not contract.objects:
            raise MetaQaError(f'{file} has no tables under "schema:".')
        with surveying.opened(source, survey_options) as warehouse:
            warehouse.use_file_settings(options.file_settings)
            catalog = _without_descriptions(typed_by(contract, warehouse.catalog(), warehouse))
            entries = contract_entries(contract, warehouse.dialect.name)
            shapes, rules = _check_shapes(contract, entries, catalog, options.selection, warehouse.dialect)
            if not shapes:
                raise MetaQaError(f"no table of {file} is selected.")
            options = options._replace(entries=[(table.full_name, entry) for table, entry in rules.items()])
            survey = take_survey(warehouse, catalog, sorted(rules, key=lambda table: table.full_name), options)
            history, hidden = CheckHistory(recorder, warehouse, options, "contract", subject), as_tuple(accept_hidden)
            found = measure(
                warehouse, survey, history, jobs=jobs, samples=samples, accept_hidden=hidden, progress=progress
            )
        positions = {(t.full_name, column.name): at for t in rules for at, column in enumerate(t.columns)}
        results = sorted([*shapes, *found.results], key=lambda r: positions.get((r.table, r.column or ""), -1))
        run = history.run_of(found._replace(results=in_order([], results)), survey)
        return recorder.finish(recorder.record(run, history.scope, history.empty.news))


def _contract(file: PathName, schema: str | None = None) -> Contract:
    return contract_of(documents.load(file), str(file), schema)


def _without_descriptions(catalog: Catalog) -> Catalog:
    """No @where, @window or @ignore in the catalog, on a schema or below it, may hide rows from a contract."""
    tables = (
        replace(table, description="", columns=tuple(column._replace(description="") for column in table.columns))
        for table in catalog.tables
    )
    return replace(catalog, tables=tuple(tables), schemas={})


def _check_shapes(
    contract: Contract, entries: Mapping[str, Entry], catalog: Catalog, selection: Selection, dialect: Dialect
) -> tuple[list[Result], dict[Table, Entry]]:
    """Results on whether each selected table and column is there as promised, and the rules of the tables that are."""
    engines = server_engines(contract) - {None}
    is_home = not engines or dialect.name in engines
    results, rules_by_table = [], {}
    for promised in contract.objects:
        try:
            table = catalog.table(promised.table)
        except Mistake as mistake:
            name = catalog.local_name(promised.table)
            if selection.selects(".".join(name.split(".")[-2:]), name.rpartition(".")[2]):
                results.append(_missing_table_result(name, mistake, catalog))
            continue
        if table in rules_by_table:
            raise MetaQaError(f"the contract describes {table.full_name} twice. Keep one.")
        if selection.selects(table.full_name, table.name):
            columns = {
                name: column_result(table, each, dialect.types, is_home=is_home, is_3_0=is_3_0(contract.node))
                for name, each in promised.properties.items()
            }
            results += [shape_result(table.full_name, None, "pass", f"the {table.type} exists"), *columns.values()]
            entry = entries.get(promised.table, Entry())
            absent = {name for name, result in columns.items() if result.column not in table.column_names.exact}
            rules_by_table[table] = replace(
                entry, columns={k: text for k, text in entry.columns.items() if k not in absent}
            )
    return results, rules_by_table


def _missing_table_result(table: str, mistake: Mistake, catalog: Catalog) -> Result:
    schema, _, name = table.casefold().rpartition(".")
    for (its_schema, its_name), reason in catalog.unread.items():
        if schema in ("", its_schema.casefold()) and its_name.casefold() in (name, "*"):
            return shape_result(table, None, "error", f"{its_schema}.{its_name} could not be read: {reason}")
    if not isinstance(mistake, UnknownName):
        return shape_result(table, None, "error", f"{mistake.reason.partition('. Write')[0]}. Give --schema.")
    return shape_result(table, None, "fail", f"the contract has it, but the source has {mistake.reason}")
