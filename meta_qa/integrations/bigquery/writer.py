"""Writes BigQuery's descriptions and status labels, with one patch for each table that is guarded by its etag."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from datetime import date
from functools import partial
from typing import Any

from google.api_core.exceptions import Forbidden, PreconditionFailed
from google.cloud import bigquery

from meta_qa.errors import Disconnected, MetaQaError
from meta_qa.integrations.bigquery.failures import message_of, reason_of
from meta_qa.integrations.bigquery.tables import LAST_SCAN, STATUS, Json, has_policy, stored_names, table_of
from meta_qa.integrations.bigquery.warehouse import BigQuery
from meta_qa.metadata import Table
from meta_qa.writing import Change, Outcome, Place, Writer, by_table

UPDATE, UPDATE_DATASET = "bigquery.tables.update", "bigquery.datasets.update"
POLICY_TAG_RIGHTS = "bigquery.tables.setCategory, and datacatalog.taxonomies.get on the taxonomy of each policy tag"
COLUMN_LIMIT, TABLE_LIMIT = 1024, 16384  # characters
IGNORED = "BigQuery accepted the change, and did not make it."
MAX_ATTEMPTS = 5  # while others keep changing a table between our reading it and our patch


class BigQueryWriter(Writer):
    def __init__(self, warehouse: BigQuery) -> None:
        self.client, self.jobs, self.project = warehouse.client, warehouse.queries, warehouse.project
        self._fetched: dict[Table, Json | None] = {}  # reused for the first patch, as the etag shows if it is stale

    def refusal(self, place: Place) -> str:
        if place.column and place.table.type == "materialized view":
            return "BigQuery cannot change a materialized view's columns. Give its checks to a scan with --annotations."
        return ""

    def excess(self, place: Place, text: str) -> str:
        limit = COLUMN_LIMIT if place.column else TABLE_LIMIT
        if len(text) > limit:
            return f"it would be {len(text):,} characters long, and BigQuery's limit is {limit:,}"
        return ""

    def missing_rights(self, tables: Sequence[Table]) -> dict[Table, str]:
        def may_update(table: Table) -> bool:
            held = self.jobs.call(self.client.test_iam_permissions, self._reference(table), [UPDATE])
            return UPDATE in held.get("permissions", ())

        denied = [table for table, may in self.jobs.in_parallel(may_update, tables).items() if not may]
        return dict.fromkeys(denied, f"grant {UPDATE}, which roles/bigquery.dataEditor has.")

    def empty(self, candidates: Collection[Place]) -> list[Place]:
        self._fetched = self.jobs.in_parallel(self._resource, (p.table for p in candidates if not p.table.is_schema))
        holders = {table: _by_path(resource) for table, resource in self._fetched.items() if resource}
        return [p for p in candidates if holders.get(p.table, {}).get(_path(p), {}).get("description") == ""]

    def labels(self, tables: Sequence[Table]) -> dict[Table, str]:
        listed = self.jobs.in_parallel(self._statuses, (table.schema for table in tables))
        # A shard keeps the verdicts that it was given while it was the newest.
        names = ((table.schema, name) for table in tables for name in stored_names(table)[:-1])
        shards = [Table(schema, name, ()) for schema, name in names if name in listed[schema]]
        older = [table_of(resource) for resource in self.jobs.in_parallel(self._resource, shards).values() if resource]
        return {t: status for t in (*tables, *older) if (status := listed[t.schema].get(stored_names(t)[-1]))}

    def write(self, changes: Sequence[Change], outcome: Outcome, labels: Mapping[Table, str | None]) -> None:
        own = by_table(changes)

        def write_one(table: Table) -> None:
            try:
                self._patch(table, own.get(table, ()), {STATUS: labels[table]} if table in labels else {}, outcome)
            except Disconnected:
                raise
            except MetaQaError as error:
                cause = _with_write_advice(error, UPDATE_DATASET if table.is_schema else UPDATE)
                outcome.failed.append(f"{Place(table)}: {cause}")

        self.jobs.in_parallel(write_one, [*own, *labels])
        outcome.failed.sort()

    def stamp(self, tables: Sequence[Table], day: date | None, outcome: Outcome) -> None:
        stamp = partial(self._label_dataset, day.isoformat() if day else None, outcome)
        self.jobs.in_parallel(stamp, (table.schema for table in tables))

    def _patch(self, table: Table, changes: Sequence[Change], labels: Json, outcome: Outcome) -> None:
        """Edit the table's JSON and send what changed. Start again if someone else changed the table meanwhile."""
        for _ in range(MAX_ATTEMPTS):
            get: Any = self.client.get_dataset if table.is_schema else self.client.get_table
            stored = self._fetched.pop(table, None) or self.jobs.call(get, self._reference(table)).to_api_repr()
            edited, done, conflicts = _edited(stored, changes)
            patch = {key: edited.get(key) for key in ("description", "schema") if edited.get(key) != stored.get(key)}
            if any(stored.get("labels", {}).get(key) != value for key, value in labels.items()):
                patch["labels"] = labels  # those that a patch leaves out stay
            try:
                reply = self._send(stored, patch) if patch else stored
            except Disconnected:
                outcome.doubts.append(f"{table.full_name} was being written: it has all of its changes, or none.")
                raise
            if reply is None:
                continue
            # BigQuery ignores some parts of a patch without an error, so its reply says what was written.
            intended, found = _descriptions(edited), _descriptions(reply)
            ignored = [each for each in done if found.get(_path(each.place)) != intended[_path(each.place)]]
            outcome.written.extend(change for change in done if change not in ignored)
            outcome.failed.extend([*conflicts, *(f"{change.place}: {IGNORED}" for change in ignored)])
            outcome.failed.extend(_side_effects(table, edited, reply, done))
            if any((reply.get("labels") or {}).get(key) != value for key, value in labels.items()):
                outcome.failed.append(f"the label {STATUS} of {table.full_name}: {IGNORED}")
            elif labels:
                outcome.labelled.append(table)
            return
        raise MetaQaError("others keep changing it. Try again later.")

    def _send(self, stored: Json, patch: Json) -> Json | None:
        """Send the patch. Returns the table as it then is, or None if someone has changed it since it was read."""
        sent = {key: stored[key] for key in ("tableReference", "datasetReference", "etag") if key in stored} | patch
        with self.jobs.translating_errors():
            try:
                if "datasetReference" in sent:
                    dataset = bigquery.Dataset.from_api_repr(sent)
                    return self.client.update_dataset(dataset, list(patch), **self.jobs.retries).to_api_repr()
                request = bigquery.Table.from_api_repr(sent)
                return self.client.update_table(request, list(patch), **self.jobs.retries).to_api_repr()
            except PreconditionFailed:
                return None
            except Forbidden as error:
                # A schema that left its tags out might lose them, and to repeat them may count as setting them.
                if reason_of(error) != "accessDenied" or not any(map(has_policy, _by_path(patch).values())):
                    raise
                rights = f"{UPDATE}. As the table has tagged columns, it may also need {POLICY_TAG_RIGHTS}"
                raise MetaQaError(f"{message_of(error)}. Writing needs {rights}.") from None

    def _reference(self, table: Table) -> Any:
        """The dataset or the table that holds the descriptions."""
        dataset = bigquery.DatasetReference(self.project, table.schema)
        return dataset if table.is_schema else dataset.table(stored_names(table)[-1])

    def _resource(self, table: Table) -> Json | None:
        return self.jobs.get_table(self.project, table.schema, stored_names(table)[-1])

    def _statuses(self, dataset: str) -> dict[str, str]:
        """The status label of each table in the dataset that has one."""
        entries = self.jobs.list_tables(self.project, dataset) or {}
        return {name: labels[STATUS] for name, each in entries.items() if STATUS in (labels := each.get("labels", {}))}

    def _label_dataset(self, day: str | None, outcome: Outcome, dataset: str) -> None:
        reference = bigquery.DatasetReference(self.project, dataset)
        try:
            was = self.jobs.call(self.client.get_dataset, reference).labels.get(LAST_SCAN, "")
            if (day > was) if day else was:  # a date only moves forward, and None removes it
                request = bigquery.Dataset(reference)
                request.labels = {LAST_SCAN: day}
                if self.jobs.call(self.client.update_dataset, request, ["labels"]).labels.get(LAST_SCAN) != day:
                    raise MetaQaError(IGNORED)
        except MetaQaError as error:
            cause = _with_write_advice(error, UPDATE_DATASET)
            # Many who may edit tables may not edit their dataset, and that should not fail each night's job.
            is_denied = cause != str(error)
            (outcome.skipped if is_denied else outcome.failed).append(f"the label {LAST_SCAN} of {dataset}: {cause}")


def _edited(stored: Json, changes: Sequence[Change]) -> tuple[Json, list[Change], list[str]]:
    """A table's JSON with the changes made, the changes that could be made, and why the others could not."""
    edited, done, conflicts = deepcopy(stored), [], []
    holders = _by_path(edited)
    for change in changes:
        try:
            if (holder := holders.get(_path(change.place))) is None:
                raise MetaQaError("the column has just been dropped.")
            text = change.onto(holder.get("description"))
        except MetaQaError as conflict:
            conflicts.append(f"{change.place}: {conflict}")
            continue
        if text is not None or "description" in holder:
            holder["description"] = text  # null removes it, where leaving the key out would keep it
        done.append(change)
    return edited, done, conflicts


def _by_path(resource: Json) -> dict[tuple[str, ...], Json]:
    """The objects in a table's JSON that take a description, by path: its own, and each field's."""

    def within(parent: Json, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Json]]:
        for field in parent.get("fields", ()):
            yield (*path, field["name"]), field
            yield from within(field, (*path, field["name"]))

    return {(): resource, **dict(within(resource.get("schema", {}), ()))}


def _descriptions(resource: Json) -> dict[tuple[str, ...], str]:
    return {path: holder.get("description") or "" for path, holder in _by_path(resource).items()}


def _side_effects(table: Table, intended: Json, reply: Json, changes: Sequence[Change]) -> Iterator[str]:
    """What a patch changed that it was not meant to."""
    changed, found = {_path(change.place) for change in changes}, _by_path(reply)
    for path, holder in _by_path(intended).items():
        place, now = ".".join((table.full_name, *path)), found.get(path, {})
        if has_policy(holder) and not has_policy(now):
            yield f"{place}: BigQuery dropped its policy tag or data policy during the write. Put it back now."
        if path not in changed and (was := holder.get("description") or "") != (now.get("description") or ""):
            yield f"{place}: BigQuery changed its description during the write. It was: {was}"


def _path(place: Place) -> tuple[str, ...]:
    return place.column.path if place.column else ()


def _with_write_advice(error: MetaQaError, right: str) -> str:
    cause, advice, _ = str(error).partition(" Reading needs ")
    return f"{cause} Writing needs {right}." if advice else cause
