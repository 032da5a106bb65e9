"""Put a scan's verdicts in the descriptions that they judge, and take them out again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Unpack

from meta_qa.binding.survey import AnnotatedTable, take_survey
from meta_qa.commands.annotate import backups as backup_files
from meta_qa.commands.annotate.applying import length_test, reporting_partial_write
from meta_qa.commands.result_files import read_results
from meta_qa.commands.surveying import Globs, SourceName, SurveyOptions, binding_options, selection_of
from meta_qa.config.outputs import PathName
from meta_qa.errors import MetaQaError
from meta_qa.execution.verdicts import error_result
from meta_qa.grouping import group_by
from meta_qa.history.changes import HAS_CHECKS, HAS_ROWS
from meta_qa.history.combined_runs import part_of
from meta_qa.integrations.writers import opened, writer_for
from meta_qa.language.parser import read
from meta_qa.language.published import Published, has_typed_verdict, verdict_in, with_verdict, without_verdict
from meta_qa.metadata import Table
from meta_qa.results import BROKEN, WORST_FIRST, Result, Run
from meta_qa.sources import resolve
from meta_qa.writing import Change, Outcome, Place, Writer, places


def check_publishable(source: SourceName) -> None:
    """Refuse a source that cannot be written, before a scan spends anything on it."""
    writer_for(resolve(source))


def publish(
    source: SourceName,
    results: Run | PathName,
    *,
    dry_run: bool = False,
    other_source: bool = False,
    backups: PathName = backup_files.FOLDER,
    **options: Unpack[SurveyOptions],
) -> Outcome:
    """Write the verdicts that have changed. `results` is a run, or a file from `meta-qa scan --format json`.

    The run knows its own `now`, `window` and `sanity_start`. Raises Unfinished if only a part could be written.
    """
    run = results if isinstance(results, Run) else read_results(results)
    of_run: SurveyOptions = {"now": run.now, "window": run.window, "sanity_start": run.sanity_start}
    binding = binding_options(options | of_run, source)
    with opened(resolve(source), options.get("timeout"), dry_run, options.get("max_bytes")) as (warehouse, writer):
        run = next((part_of(run, at) for at, name in run.sources.items() if _same_source(name, warehouse.name)), run)
        if run.sources:
            raise MetaQaError(f"the results are of {run.source}, and none of these is {warehouse.name}.")
        if not other_source and not _same_source(run.source, warehouse.name):
            raise MetaQaError(
                f"the results are of {run.source}, not of {warehouse.name}. "
                "If both hold the same data, add --other-source."
            )
        catalog = warehouse.catalog()
        remembered = {(result.table, result.table.partition(".")[2]) for result in run.results}
        tables = selection_of(options).tables_in(catalog, warehouse.name, remembered)
        surveyed = {each.table: each for each in take_survey(warehouse, catalog, tables, binding).tables}
        publisher, today = _Publisher(writer, writer.labels(tables)), run.now.date().isoformat()
        found = group_by(run.results, attrgetter("table"))
        judged = []
        for table in dict.fromkeys([*tables, *publisher.old_labels]):
            described, own = surveyed.get(table), found.get(table.full_name)
            if run.checks:
                if described and own and _latest(table) <= today:
                    publisher.update(described, own, today, is_rerun=True)
            elif not described or not (own or described.checks):
                publisher.clear(table)
            elif own and not isinstance(results, Run) and (latest := _latest(table)) > today:
                publisher.outcome.skipped.append(
                    f"{table.full_name}: it has a verdict of {latest}, after these results."
                )
            elif own:
                publisher.update(described, own, today)
                judged.append(table)
        if not dry_run:
            with reporting_partial_write(publisher.outcome):
                publisher.write(backups)
                writer.stamp(judged, run.now.date(), publisher.outcome)
    return publisher.outcome


def unpublish(
    source: SourceName,
    *,
    dry_run: bool = False,
    backups: PathName = backup_files.FOLDER,
    tables: Globs = (),
    exclude: Globs = (),
    timeout: float | None = None,
) -> Outcome:
    """Remove every verdict and label of the selected tables, which leaves each description as people wrote it."""
    with opened(resolve(source), timeout, dry_run) as (warehouse, writer):
        catalog = warehouse.catalog()
        selected = selection_of({"tables": tables, "exclude": exclude}).tables_in(catalog, warehouse.name)
        publisher = _Publisher(writer, writer.labels(selected))
        for table in dict.fromkeys([*selected, *publisher.old_labels]):
            publisher.clear(table)
        if not dry_run:
            partial_schemas = {table.schema for table in set(catalog.tables) - set(selected)}
            in_whole_schemas = [table for table in selected if table.schema not in partial_schemas]
            with reporting_partial_write(publisher.outcome):
                publisher.write(backups)
                writer.stamp(in_whole_schemas, None, publisher.outcome)
    return publisher.outcome


@dataclass
class _Publisher:
    """Collects the changes to verdicts and labels, and then writes them."""

    writer: Writer
    old_labels: Mapping[Table, str]
    new_labels: dict[Table, str | None] = field(default_factory=dict)  # only those that change
    outcome: Outcome = field(default_factory=Outcome)

    def update(self, described: AnnotatedTable, results: Sequence[Result], today: str, is_rerun: bool = False) -> None:
        """Set a table's verdicts from its results. A description gets no pass while one of its checks has no result.

        After a rerun of some checks, a verdict that also covers others can only become worse.
        """
        # The id misses a change of threshold, and the expression a change of the table's filter, so both must match.
        table, seen = described.table, {(result.id, result.expression) for result in results}
        unseen = [check for check in described.checks if (check.id, check.expression) not in seen]
        results = [*results, *(error_result(check, check.error) for check in unseen if check.error)]
        unchecked = {check.column_name for check in unseen if not check.error}
        # What history says of a table as a whole, such as that it has lost its checks, shows in the label alone.
        by_column = group_by(
            (each for each in results if each.check not in (HAS_CHECKS, HAS_ROWS)), attrgetter("column")
        )
        for place in places(table):
            name, old = place.column_name, verdict_in(place.description)
            own = by_column.get(name, []) if name is None or name in described.columns else []
            if is_rerun and name in unchecked:
                if worse := _worse(own, old and old.status):
                    self.set_verdict(place, Published(worse, _since(own, worse, today), _broken(own, worse)))
            elif status := _status(own, name in unchecked):
                since = old.since if old and old.status == status else ""
                self.set_verdict(place, Published(status, since or _since(own, status, today), _broken(own, status)))
            elif name in unchecked:
                self.outcome.skipped.append(f"{place}: its checks have changed since these results. Scan again.")
                self.set_verdict(place, old if old and old.status != "pass" else None)
            else:
                self.set_verdict(place, None)
        label = self.old_labels.get(table)
        if is_rerun and unchecked:
            self.set_label(table, _worse(results, label) or label)
        else:
            self.set_label(table, _status(results, bool(unchecked)) or (None if label == "pass" else label))

    def clear(self, table: Table) -> None:
        for place in places(table):
            self.set_verdict(place, None)
        self.set_label(table, None)

    def set_label(self, table: Table, status: str | None) -> None:
        if self.old_labels.get(table) != status:
            self.new_labels[table] = status

    def set_verdict(self, place: Place, verdict: Published | None) -> None:
        stored = place.description
        if verdict == verdict_in(stored) and not has_typed_verdict(stored):
            return
        if refusal := self.writer.refusal(place):
            self.outcome.skipped.append(f"{place}: {refusal}")
            return
        redo = partial(self._published, place, verdict)
        after = redo(stored)
        if verdict and after == without_verdict(stored):
            self.outcome.skipped.append(f"{place}: its description leaves no room for the verdict, {verdict.status}.")
        if after != stored:
            self.outcome.changes.append(Change(place, after, redo))

    def _published(self, place: Place, verdict: Published | None, stored: str) -> str:
        """The stored text with the verdict, unless someone has just changed the checks that it was about."""
        if stored != place.description and has_typed_verdict(stored):
            raise MetaQaError("someone else has just edited its @qa, and their edit is kept.")
        has_same_checks = read(stored).checks == read(place.description).checks
        return with_verdict(stored, verdict if has_same_checks else None, length_test(self.writer, place))

    def write(self, backups: PathName) -> None:
        changes = self.outcome.changes
        if typed := [change.place for change in changes if has_typed_verdict(change.before)]:
            self.outcome.backup = backup_files.save(backups, typed, ())
        self.writer.write(changes, self.outcome, self.new_labels)


def _same_source(a: str, b: str) -> bool:
    """One login may scan and another publish. A BigQuery project holds each of its datasets."""
    try:
        one, other = (replace(resolve(name), user="") for name in (a, b))
    except MetaQaError:
        return False
    if not (one.database and other.database):
        one = replace(one, database=other.database)
    return str(one) == str(other)


def _latest(table: Table) -> str:
    """The date of the table's newest verdict, or an empty text."""
    return max((verdict.since for place in places(table) if (verdict := verdict_in(place.description))), default="")


def _status(results: Sequence[Result], is_partial: bool) -> str | None:
    """The worst status, unless there is none, or a check that has no result might be worse."""
    worst = min((result.status for result in results), key=WORST_FIRST.index, default=None)
    return None if is_partial and worst != "fail" else worst


def _worse(results: Sequence[Result], old: str | None) -> str | None:
    """The worst status, if it is broken and worse than the old one."""
    worst = _status(results, is_partial=False)
    worse = next((status for status in BROKEN if status in (old, worst)), None)
    return None if worse == old else worse


def _since(results: Iterable[Result], status: str, today: str) -> str:
    """The date since which the results have had this status. The history may know one before the first publish."""
    return min([today, *(each.since[:10] for each in results if each.since and each.status == status)])


def _broken(results: Sequence[Result], status: str) -> str:
    """The broken checks by operator, numbered where a description has several of one."""
    totals, seen, names = Counter(each.check for each in results), Counter[str | None](), []
    for result in results:
        seen[result.check] += 1
        if result.status in BROKEN:
            number = f" #{seen[result.check]}" * (totals[result.check] > 1)
            name = result.check if result.check and result.check.isidentifier() else "description"
            names.append(name + number + f" ({result.status})" * (result.status != status))
    return ", ".join(names)
