"""What each table had in the last scan: its checks, its columns, and whether it had rows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from meta_qa.binding.checks import aspect_text
from meta_qa.binding.survey import AnnotatedTable
from meta_qa.history.tables import StateTable
from meta_qa.language.parser import parameters, read
from meta_qa.language.unparser import call_text
from meta_qa.metadata import Table
from meta_qa.operators.monitor import ASPECTS

CATALOG = ""  # the origin of checks that are in the source's own descriptions
SHARDED = re.compile(r"(\*|[0-9]{8})$")  # the end of the name of a family, or of one of its shards


class WrittenChecks(NamedTuple):
    """The checks that one description holds."""

    text: str  # the description, which is empty if the checks come from an annotations file
    ids: dict[str, str]  # by expression. The id is "" for a check that has had a mistake ever since it was written


ChecksByColumn: TypeAlias = dict[str, WrittenChecks]  # with "" for the table's own description


class TableState(NamedTuple):
    """What a table had, from one origin: the catalog, or a scan's annotations files."""

    table_name: str
    origin: str
    bare_name: str
    owner: str | None
    checks: str  # ChecksByColumn, as JSON
    lost: int = 0  # 1 while any of its descriptions has lost its checks
    contents: str = "none"  # `some` rows, `none` as expected, `emptied`, or `any` if it may be empty
    lost_columns: str | None = None  # those descriptions, as a JSON list. None while `lost` means all of them
    column_types: str | None = None  # JSON of each column's type, in order, by which a renamed one is recognised

    @property
    def by_column(self) -> ChecksByColumn:
        return {column: WrittenChecks(*pair) for column, pair in json.loads(self.checks or "{}").items()}

    @property
    def losses(self) -> list[str]:
        """The columns whose checks are lost, with "" for the table's own."""
        return list(json.loads(self.lost_columns or self.checks)) if self.lost else []

    def with_checks(self, written: ChecksByColumn, losses: Sequence[str]) -> TableState:
        lost_columns = to_json(losses) if losses else None
        # A state without checks is forgotten, but a shard that had none would inherit its family's checks again.
        is_kept = written or SHARDED.search(self.table_name)
        return self._replace(
            checks=to_json(written) if is_kept else "", lost=int(bool(losses)), lost_columns=lost_columns
        )

    def without_column(self, column: str) -> TableState:
        """This state once the loss of a column's checks has been accepted."""
        written = {name: each for name, each in self.by_column.items() if name != column}
        return self.with_checks(written, [name for name in self.losses if name != column])


TABLE_STATES = StateTable("meta_qa_tables", TableState, ("origin", "table_name"), lost="integer")


def checks_by_origin(
    described: AnnotatedTable, schema_description: str, has_files: bool
) -> tuple[ChecksByColumn, ChecksByColumn]:
    """A table's checks in two parts: those from the catalog, and those from annotations files."""
    stored = set(_catalog_expressions(described.table, schema_description)) if has_files else None
    in_catalog: ChecksByColumn = {}
    in_files: ChecksByColumn = {}
    for check in described.checks:
        column, text = check.column_name or "", (check.column or check.table).description
        if check.is_by_flag:
            continue
        if check.expression:
            name = check.id if check.rule else ""
            if stored is None or (column, check.expression) in stored:
                in_catalog.setdefault(column, WrittenChecks(text, {})).ids[check.expression] = name
            else:
                in_files.setdefault(column, WrittenChecks("", {})).ids[check.expression] = name
        elif read(text).mistake and any(each.mark.name in ("assert", "warn") for each in parameters(text)):
            in_catalog.setdefault(column, WrittenChecks(text, {"": ""}))  # checks that cannot even be read
    return in_catalog, in_files


def _catalog_expressions(table: Table, schema_description: str) -> Iterator[tuple[str, str]]:
    texts = [("", schema_description), ("", table.description), *((c.name, c.description) for c in table.columns)]
    for column, description in texts:
        for call in read(description).checks:
            yield column, call_text(call)
            yield from ((column, aspect_text(call, aspect)) for aspect in ASPECTS if call.name == "monitor")


def renamed_columns(old: TableState, today: ChecksByColumn, table: Table) -> dict[str, str]:
    """For each column that has gone since the last scan, the new column that its checks have moved to, if any.

    That column has the same type, operators and prose. With no prose to go by, it must also have the same position
    in a table with as many columns as before.
    """
    had, columns, losses = old.by_column, table.column_names.exact, old.losses
    types: dict[str, str] = json.loads(old.column_types or "{}")  # format 1 did not record them
    new = [column for column in today if column and column not in (types or had)]

    def operators(checks: ChecksByColumn, column: str) -> set[str]:
        return {expression.partition("(")[0] for expression in checks[column].ids}

    def is_alike(before: str, after: str) -> bool:
        prose = read(had[before].text).prose
        is_in_place = len(types) == len(columns) and (before, after) in zip(types, columns, strict=True)
        has_type = types.get(before) in (None, columns[after].stored_type)
        has_operators = operators(had, before) <= operators(today, after)
        return has_type and has_operators and prose == read(today[after].text).prose and bool(prose or is_in_place)

    found = {}
    for column in had:
        is_newly_gone = column and column not in columns and column not in losses
        if is_newly_gone and (alike := next((each for each in new if is_alike(column, each)), None)):
            found[column] = alike
            new.remove(alike)
    return found


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
