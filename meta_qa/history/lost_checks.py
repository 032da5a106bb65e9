"""Notices the checks that a description had in earlier scans and has no more, and tables that have been emptied."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import deepcopy

from meta_qa.binding.checks import Check
from meta_qa.binding.schemas import is_ignored
from meta_qa.binding.survey import AnnotatedTable, Survey
from meta_qa.grouping import group_by
from meta_qa.history.changes import HAS_CHECKS, HAS_ROWS, News
from meta_qa.history.table_states import (
    CATALOG,
    ChecksByColumn,
    TableState,
    WrittenChecks,
    checks_by_origin,
    renamed_columns,
    to_json,
)
from meta_qa.history.tables import State
from meta_qa.language.parser import param_text, read
from meta_qa.language.unparser import call_text
from meta_qa.measures import Count
from meta_qa.metadata import Annotation, Column, Kind, Table
from meta_qa.operators import Rule, Verdict
from meta_qa.reports.text import one_line
from meta_qa.results import check_id
from meta_qa.text.wording import place_name


class LostChecks:
    """Compares one scan with what its tables had before, and makes the checks `has_checks` and `has_rows`.

    A table has one state for each origin of its checks: the catalog, and each set of annotations files that it was
    scanned with. `files` is this scan's set. `remedy` says how to accept a loss at a table or a column.
    """

    def __init__(self, states: State[TableState], files: str | None, remedy: Callable[[str], str]) -> None:
        self.states, self.files, self.remedy = states, files, remedy
        self._checks: list[Check] = []
        self.news: list[News] = []
        self.accepted: set[str] = set()  # the ids of the losses that a description now declares to be on purpose
        self.former_ids: dict[str, str] = {}  # for each check of a renamed column, the id that it had
        self.former_columns: dict[tuple[str, str], str] = {}  # by table and column, the name that it had
        # A scan without a file knows nothing of that file's checks, and so cannot find them missing.
        origins = {origin for origin in {origin for origin, _ in states} if _real_paths(origin) <= _real_paths(files)}
        self._before: dict[str, dict[str, TableState]] = {}  # by table and origin
        for state in states.values():
            if state.origin in origins:
                self._before.setdefault(state.table_name, {})[state.origin] = state
        self._after = {table: dict(known) for table, known in self._before.items()}

    @property
    def known_tables(self) -> list[tuple[str, str]]:
        """The full and the bare name of each table that had checks."""
        checked = (state for known in self._before.values() for state in known.values() if state.checks != "{}")
        return list({state.table_name: state.bare_name for state in checked}.items())

    @property
    def has_new_files(self) -> bool:
        """Whether this scan has checks from annotations files, and no earlier scan used those files."""
        had, has = ({origin for known in each.values() for origin in known} for each in (self._before, self._after))
        return had <= {CATALOG} and not has <= {CATALOG}

    def update_states(self) -> None:
        """Replace the stored states with this scan's. A table with no checks left is forgotten."""
        for known in self._after.values():
            for state in known.values():
                self.states.put(state)
                if not state.checks:
                    del self.states[state.origin, state.table_name]

    def compare_descriptions(self, survey: Survey) -> list[Check]:
        """A `has_checks`, with its error, for each description, column or table that had checks and has none."""
        catalog, schemas = survey.catalog, survey.catalog.schema_names.exact
        for described in survey.tables:
            if described.checks or described.table.full_name in self._before or described.table.shards:
                self._compare_table(described, catalog.schemas.get(described.table.schema, ""))
        for name, annotation in survey.schemas.items():
            if name in schemas and (name, "*") not in catalog.unread:
                self._compare_table(_schema_as_table(schemas[name], annotation), "")
        schema_names = {each.full_name for each in schemas.values()}
        for name, bare_name in self.known_tables:
            known = self._after[name]
            if name not in schema_names and catalog.lacks(name) and survey.selection.selects(name, bare_name):
                known |= {origin: each.with_checks(each.by_column, [*each.by_column]) for origin, each in known.items()}
                self._report_loss(name, None, "it had checks, and is gone or can no longer be seen", _lost(known))
            elif name in survey.ignored and is_ignored(catalog.table_names.exact[name], catalog):
                owner = next(iter(known.values())).owner
                self.news.append(News(f"{name} is now under @ignore, so its checks no longer run.", owner))
                self.accepted |= {result_id(name, column) for each in known.values() for column in ["", *each.losses]}
                self.accepted.add(result_id(name, "", HAS_ROWS))
                known |= {origin: each.with_checks({}, []) for origin, each in known.items()}
        return self._checks

    def compare_rows(self, has_rows: Mapping[str, bool], survey: Survey) -> Iterator[Check]:
        """A `has_rows` for each table that had rows and has none. A table is not in `has_rows` if that is unknown."""
        for described in survey.tables:
            name = described.table.full_name
            if described.checks and (known := self._after.get(name)):
                contents = _contents([state.contents for state in known.values()], has_rows.get(name))
                if any(each.rule and each.rule.expects_no_rows and not each.scope.words for each in described.checks):
                    contents = "none"  # its rows are bad ones, so to lose them is no fault
                known |= {origin: state._replace(contents=contents) for origin, state in known.items()}
                if contents == "emptied":
                    rule = _has_rows(f"{name}: it had rows, and now has none.\n{self.remedy(name)}")
                    yield self._check(name, None, HAS_ROWS)._replace(table=described.table, rule=rule)

    def _compare_table(self, described: AnnotatedTable, schema_description: str) -> None:
        table, name = described.table, described.table.full_name
        before, after = self._before.get(name) or self._shard_states(table), {}
        owner = one_line(", ".join(dict.fromkeys(check.owner for check in described.checks if check.owner))) or None
        column_types = to_json({column.name: column.stored_type for column in table.columns})
        in_catalog, in_files = checks_by_origin(described, schema_description, self.files is not None)
        for origin in dict.fromkeys([CATALOG, self.files or CATALOG, *before]):
            old, today = before.get(origin), in_catalog if origin == CATALOG else in_files
            new = (old or TableState(name, origin, table.name, owner, "")).with_checks(today, [])
            if old and old.checks != new.checks:
                new = self._changed_state(old, today, described)
            if old or today:
                after[origin] = new._replace(owner=new.owner if new.lost else owner, column_types=column_types)
        if after:
            self._after[name] = after
            self._report_losses(described, _lost(after))

    def _shard_states(self, table: Table) -> dict[str, TableState]:
        """The states that a new shard or family starts from: those of the shard before it, or else of its family."""
        if not table.shards:
            return {}
        name, is_family = table.full_name, table.name.endswith("*")
        pattern = re.compile(re.escape(name[: -1 if is_family else -8]) + r"(\*|[0-9]{8})")
        related = sorted(filter(pattern.fullmatch, self._before))  # the family comes first
        nearest = [each for each in related if each < name] or related
        states = self._before[nearest[-1]] if nearest else {}
        return {origin: each._replace(table_name=name, bare_name=table.name) for origin, each in states.items()}

    def _changed_state(self, old: TableState, today: ChecksByColumn, described: AnnotatedTable) -> TableState:
        """The new state of a table whose checks have changed. It also keeps those that are lost or cannot run."""
        table, name = described.table, old.table_name
        # A state that an earlier scan left with only some of this scan's files must not take on the others' checks.
        is_own_origin = old.origin in (CATALOG, self.files)
        kept = deepcopy(today) if is_own_origin else {}
        new_names = renamed_columns(old, today, table)
        losses, by_column = [], group_by(described.checks, lambda check: check.column_name or "")
        for column, had in old.by_column.items():
            place = place_name(name, column)
            if new_name := new_names.get(column):
                self.news.append(News(f"{place} is now {new_name}, and its checks have moved with it.", old.owner))
                new_ids = today[new_name].ids
                self.former_ids |= {new_ids[each]: old_id for each, old_id in had.ids.items() if each in new_ids}
                self.former_columns[name, new_name] = column
                continue
            holder = table.column_names.exact.get(column) if column else table  # None if the column is gone
            in_catalog = read(holder.description if holder else "")
            with_files = described.columns.get(column) if column else described.annotation  # None under @ignore
            on_purpose = bool(holder) and (_has_ignore(table, column) or _opts_out(in_catalog, with_files, old.origin))
            is_ignored_by_file = bool(holder) and with_files is None and not on_purpose
            checks = by_column.get(column, [])
            has_mistake = any(not check.rule for check in checks)
            # A new threshold changes only the expression, and a window only the id. A check that was there before
            # and has been renumbered to a removed one's id is no edit of that one.
            edited_ids = {check.id for check in checks if check.expression not in had.ids}
            expressions = {check.expression for check in checks}
            missing = {}
            for expression, old_id in had.ids.items():
                is_running = old_id in edited_ids or expression in expressions
                if is_own_origin and column in today and (not old_id or (is_running and not has_mistake)):
                    continue
                if is_running or is_ignored_by_file or has_mistake:
                    # Even if another origin supplies the check now, a scan without that origin must find it missing.
                    if not on_purpose and not (old_id and column in kept and old_id in kept[column].ids.values()):
                        kept.setdefault(column, WrittenChecks(had.text, {})).ids[expression] = old_id
                elif column or not self._was_inherited(expression, had.text, old, table):
                    missing[expression] = old_id
            # What a table inherits from its schema does not make up for its own description.
            has_none = column not in today or (old.origin == CATALOG and not (in_catalog.checks or in_catalog.mistake))
            if missing and has_none and not on_purpose:
                kept[column] = had
                losses.append(column)
                continue
            if not on_purpose and (wrong_type := _lost_to_new_type(described, column, missing)):
                kept.setdefault(column, WrittenChecks(had.text, {})).ids.update(wrong_type)
                losses.append(column)
                missing = {expression: old_id for expression, old_id in missing.items() if expression not in wrong_type}
            self.news += [News(f"{place} has lost its check {each}.", old.owner) for each in missing if missing[each]]
            if missing and on_purpose:
                self.accepted |= {result_id(name, column), result_id(name, "")}
            if missing and not described.checks:  # nothing asks any more whether the table has rows
                self.accepted.add(result_id(name, "", HAS_ROWS))
        return old.with_checks(kept, losses)

    def _was_inherited(self, expression: str, text: str, old: TableState, table: Table) -> bool:
        """Whether a table had this check from its schema, whose own state reports the loss once for all its tables."""
        if table.is_schema:
            return False
        if old.origin == CATALOG:
            own = read(text)
            return not own.mistake and expression.partition("(")[0] not in {call.name for call in own.checks}
        schema = self._before.get(f"{table.schema}.*", {}).get(old.origin)
        return schema is not None and any(expression in each.ids for each in schema.by_column.values())

    def _report_losses(self, described: AnnotatedTable, lost: ChecksByColumn) -> None:
        """Report a table that has no check left once, and otherwise each description that has lost its checks."""
        table, name = described.table, described.table.full_name
        if lost and table.is_schema:
            return self._report_loss(name, None, "the schema's description has lost its checks", lost)
        if lost and not described.checks:
            return self._report_loss(name, None, "it had checks, and has lost them all", lost)
        for column, had in lost.items():
            exists = not column or column in table.column_names.exact
            what = "its description has lost its checks" if exists else "the column had checks, and is gone"
            if wrong_type := _lost_to_new_type(described, column, had.ids):
                what, had = "its type no longer fits a check that a glob gives it", WrittenChecks("", wrong_type)
            self._report_loss(name, column or None, what, {column: had})

    def _report_loss(self, table: str, column: str | None, what: str, lost: ChecksByColumn) -> None:
        own = "(schema)" if table.endswith(".*") else "(table)"
        lines = (f"    {name or own}: {text or _as_written(checks)}" for name, (text, checks) in lost.items())
        place = place_name(table, column)
        message = "\n".join([f"{place}: {what}.", self.remedy(place), "Otherwise put back:", *lines])
        owners = {owner for text, _ in lost.values() if isinstance(owner := read(text).params.get("owner"), str)}
        check = self._check(table, column, HAS_CHECKS, owners.pop() if column and owners else None)
        self._checks.append(check._replace(error=message))

    def _check(self, table: str, column: str | None, name: str, owner: str | None = None) -> Check:
        """One of history's own checks. Its table or column may be gone, so only their names are known."""
        state = next(iter(self._after[table].values()))
        named_table = Table(table.removesuffix(f".{state.bare_name}"), state.bare_name, ())
        named_column = Column((column,), "", Kind.OTHER) if column else None
        check = Check(result_id(table, column or "", name), named_table, named_column, name, name)
        return check._replace(owner=owner or state.owner)


def result_id(table: str, column: str, check: str = HAS_CHECKS) -> str:
    """The id of the result that reports a loss."""
    return check_id(table, column, check, "history")


def _has_rows(message: str) -> Rule:
    return Rule("Has rows, as it had before", (Count(),), lambda rows: Verdict(rows > 0, message, rows))


def _schema_as_table(schema: Table, annotation: Annotation) -> AnnotatedTable:
    """A schema, with a stand-in for each check that it passes down, so that their loss is noticed as a table's is."""
    owner, rule = param_text(annotation, "owner"), Rule("", (), lambda: Verdict(None, ""))
    checks = [
        Check(check_id(schema.full_name, c.name), schema, None, c.name, call_text(c), c.severity, owner, rule=rule)
        for c in annotation.checks
    ]
    checks += [Check("", schema, None, None, None)] if annotation.mistake else []
    return AnnotatedTable(schema, annotation, {}, tuple(checks))


def _lost_to_new_type(described: AnnotatedTable, column: str, checks: Mapping[str, str]) -> dict[str, str]:
    """Those of a column's former checks that a glob still asks for, but that its type no longer fits."""
    return {
        expression: name
        for expression, name in checks.items()
        if name and (column, expression.partition("(")[0]) in described.wrong_types
    }


def _as_written(checks: Collection[str]) -> str:
    """Checks from an annotations file, as they are to be put back. Queries are named after the description."""
    calls = [each for each in checks if not each.startswith("query(")]
    described = [f"@assert=[{', '.join(calls)}]"] if calls else []
    return " and ".join([*described, *(each for each in checks if each not in calls)])


def _real_paths(origin: str | None) -> set[str]:
    return {os.path.realpath(path) for path in (origin or "").split(os.pathsep) if path}


def _lost(states: Mapping[str, TableState]) -> ChecksByColumn:
    """The lost checks of a table, from all its origins."""
    found: ChecksByColumn = {}
    for state in states.values():
        for column, each in state.by_column.items() if state.lost else ():
            if column in state.losses:
                found.setdefault(column, each)
    return found


def _has_ignore(table: Table, column: str) -> bool:
    """Whether the catalog has @ignore on the column, or on a record that holds it."""
    columns = table.column_names.exact
    path = columns[column].path if column else ()
    holders = (columns.get(".".join(path[: depth + 1])) for depth in range(len(path)))
    return any(read(each.description).params.get("ignore") for each in holders if each)


def _opts_out(in_catalog: Annotation, with_files: Annotation | None, origin: str) -> bool:
    """Whether the origin's own text says that it is meant to have no checks, by `@assert=[]` or a file's @ignore."""
    if origin == CATALOG:
        return bool(_empty_lists(in_catalog)) and not in_catalog.checks
    return with_files is None or bool(_empty_lists(with_files) - _empty_lists(in_catalog))


def _empty_lists(annotation: Annotation) -> set[str]:
    spots = ((name, annotation.spots.get(name)) for name in ("assert", "warn"))
    return {name for name, spot in spots if spot and re.fullmatch(r"\[\s*\]", spot.text[spot.start :])}


def _contents(before: Collection[str], has_rows: bool | None) -> str:
    """A table's next `TableState.contents`. `has_rows` is None where the scan could not tell."""
    if "any" in before:
        return "any"
    if has_rows:
        return "some"
    if "emptied" in before or ("some" in before and has_rows is False):
        return "emptied"
    return "some" if "some" in before else "none"
