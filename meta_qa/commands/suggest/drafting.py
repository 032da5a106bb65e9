"""Adds suggestions to the descriptions that are there, with nothing lost and nothing said twice."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import chain, count
from typing import NamedTuple

from meta_qa.binding.entries import tables_of
from meta_qa.commands.suggest.ideas import Idea, Profile, Trial
from meta_qa.config.file_settings import FileSettings
from meta_qa.errors import Mistake
from meta_qa.language import annotation_files
from meta_qa.language.annotation_files import Entry
from meta_qa.language.parser import read
from meta_qa.language.published import without_verdict
from meta_qa.language.unparser import annotation_text, call_text, with_check, with_param
from meta_qa.metadata import Annotation, Argument, Call, Catalog, Table
from meta_qa.reports.text import one_line
from meta_qa.text.wording import counted, number

Texts = dict[str | None, str]  # a table's descriptions by column, and its own under None
COLUMN_LIMIT, TABLE_LIMIT = 1024, 16384  # BigQuery's, in characters, and the least of any engine
WHOLE_TABLE = ("fresh", "monitor")  # a table needs one of each, and they choose their own rows
SAME_JOB = {
    "not_percentile_null": "not_null",
    "not_window_percentile_null": "not_null",
    "not_blank": "not_null",
    "larger_than": "between",
    "lower_than": "between",
}


class Suggestion(NamedTuple):
    table: str
    column: str | None
    check: str
    reason: str


@dataclass
class Suggested:
    """An annotations file in the making. `entries` can be given to `scan(annotations=...)` and to `push`."""

    entries: dict[str, Entry] = field(default_factory=dict)
    suggestions: list[Suggestion] = field(default_factory=list)
    broken: list[Suggestion] = field(default_factory=list)  # checks that should hold and do not, the worst first
    problems: list[str] = field(default_factory=list)  # one for each table that could not be profiled
    comments: dict[tuple[str, str | None], list[str]] = field(default_factory=dict)
    bytes_billed: int | None = None
    files: dict[Table, FileSettings] = field(default_factory=dict)  # as the given annotations stated them
    queries: dict[Table, dict[str, annotation_files.BadRowsQuery]] = field(default_factory=dict)  # likewise

    @property
    def text(self) -> str:
        lines = [f"#   {one_line(each)}\n" for each in self.faults]
        heading = ["# Broken today. These checks are left out below. Mend the rows, then run suggest again.\n"]
        return "".join(heading + lines if lines else []) + annotation_files.dumps(self.entries, self.comments)

    @property
    def faults(self) -> list[str]:
        """One sentence for each broken check."""
        return [f"{'.'.join(filter(None, each[:2]))}: {each.check}: {each.reason}" for each in self.broken]

    def comment(self, table: Table, column: str | None, text: str) -> None:
        self.comments.setdefault((table.full_name, column), []).append(text)

    def add(self, table: Table, texts: Texts) -> None:
        order = {column.name: position for position, column in enumerate(table.columns)}
        names = sorted(texts, key=lambda name: order.get(name or "", len(order)))
        if texts or (table.full_name, None) in self.comments or table in self.files or table in self.queries:
            entry = Entry.of({name: texts[name] for name in names}, file=self.files.get(table))
            self.entries[table.full_name] = replace(entry, queries=self.queries.get(table, {}))


def given_texts(entries: Sequence[tuple[str, Entry]], catalog: Catalog, draft: Suggested) -> dict[Table, Texts]:
    """The descriptions in the given annotations, by table. Globs, schemas and missing tables go to the draft."""
    given: dict[Table, Texts] = {}
    for name, entry in entries:
        table = None
        with suppress(Mistake):
            tables, is_globbed = tables_of(name, entry, catalog)
            table = None if is_globbed or entry.is_schema else tables[0]
        if table is None:
            under = draft.entries.get(name, Entry())
            columns = {column: _merged(under.columns.get(column, ""), text) for column, text in entry.columns.items()}
            description = _merged(under.description or "", entry.description or "") or None
            draft.entries[name] = replace(entry, description=description, columns={**under.columns, **columns})
            continue
        if entry.file is not None:
            draft.files[table] = entry.file.over(draft.files.get(table, FileSettings()))
        for title, query in entry.queries.items():  # one file cannot hold two queries of one name
            kept = draft.queries.setdefault(table, {})
            titles = chain([title], (f"{title}_{number}" for number in count(2)))
            kept[next(each for each in titles if kept.get(each, query) == query)] = query
        texts = given.setdefault(table, {})
        spelt = {column.name.casefold(): column.name for column in table.columns}
        for column, text in entry.texts.items():
            if column is not None and column not in table.column_names.exact:
                column = spelt.get(column.casefold(), column)
            texts[column] = _merged(texts.get(column, ""), text)
    return given


def descriptions(table: Table, over: Texts) -> Texts:
    stored: Texts = {None: table.description, **{column.name: column.description for column in table.columns}}
    merged = {
        name: _merged(without_verdict(stored.get(name, "")), without_verdict(over.get(name, "")))
        for name in stored | over
    }
    return {name: text for name, text in merged.items() if text}


def _merged(under: str, over: str) -> str:
    """Two descriptions as one. If either already says all that both do, it is returned as it was typed."""
    if not under or not over:
        return under or over
    old, new = read(under), read(over)
    both = replace(new.over(old), checks=tuple(dict.fromkeys(old.checks + new.checks)))
    if old.mistake or new.mistake:
        return over if new.mistake else under
    return over if both == new else under if both == old else annotation_text(both)


def write(draft: Suggested, profile: Profile, texts: Texts, ideas: Sequence[Idea]) -> None:
    """Put the new ideas in the texts, and their reasons in the draft."""
    table = profile.table
    for name, annotation in profile.columns.items():
        if annotation.mistake:
            draft.comment(table, name, f"Left alone until its syntax is mended: {annotation.mistake.reason}")
    ideas = _new(profile, ideas)
    if ideas and profile.window is not None:
        ideas = _windowed(draft, profile, texts, ideas)
    for idea in sorted(ideas, key=lambda idea: not idea.is_firm):
        column, why = idea.column, idea.why
        call = idea.call if idea.is_firm else replace(idea.call, severity="warn")
        text, limit = texts.get(column, ""), TABLE_LIMIT if column is None else COLUMN_LIMIT
        try:
            longer = with_check(text, call)
        except Mistake:
            longer = text
        if read(longer).checks == read(text).checks:
            draft.comment(table, column, f"{call.name} holds, but cannot follow this text.")
        elif len(text) <= limit < len(longer):
            draft.comment(table, column, f"{call.name} holds, but would take the text past {limit:,} characters.")
        else:
            texts[column] = longer
            draft.comment(table, column, f"{call.name}: {why}")
            draft.suggestions.append(Suggestion(table.full_name, column, call_text(call), why))


def _new(profile: Profile, ideas: Sequence[Idea]) -> list[Idea]:
    """Each idea once, unless a check that is there does its job."""
    taken = {job for column, check in _checks(profile) for job in _jobs(column, check)}
    first: dict[Trial, Idea] = {}
    for idea in ideas:
        first.setdefault(idea.trial, idea)
    return [idea for idea in first.values() if taken.isdisjoint(_jobs(idea.column, idea.call))]


def _windowed(draft: Suggested, profile: Profile, texts: Texts, ideas: Sequence[Idea]) -> list[Idea]:
    """Give the table a @window or, if that would narrow checks that it already has, give each new one its own."""
    table, days = profile.table, Decimal(number(Decimal(str(profile.window))))
    period = f"only the last {counted(days, 'day')} by {table.partitioned_by} were read"
    if "time_column" not in profile.annotation.params and not any(_checks(profile)):
        texts[None] = with_param(texts.get(None, ""), "window", days)
        draft.comment(table, None, f"@window: {period}, which also keeps each scan cheap")
        return list(ideas)
    draft.comment(table, None, f"window=: {period}. A @window would also narrow the checks that were here.")
    scope: tuple[tuple[str, Argument], ...] = (("window", days),)
    if "time_column" in profile.annotation.params:
        scope += (("on", table.partitioned_by),)
    return [
        idea
        if idea.call.name in WHOLE_TABLE
        else idea._replace(call=replace(idea.call, kwargs=idea.call.kwargs + scope))
        for idea in ideas
    ]


def _checks(profile: Profile) -> Iterator[tuple[str | None, Call]]:
    annotations: dict[str | None, Annotation] = {None: profile.annotation, **dict(profile.columns.items())}
    return ((name, check) for name, annotation in annotations.items() for check in annotation.checks)


def _jobs(column: str | None, check: Call) -> set[tuple[str, frozenset[str]]]:
    """What a check guards against. Nothing is suggested for a job that the user has already written a check for."""
    arguments = [*check.args, *(value for name, value in check.kwargs if name == "other")]
    names = [name.casefold() for name in (column, *arguments) if isinstance(name, str)]
    if check.name == "related_to" and (keys := dict(check.kwargs).get("keys")):
        return {("related_to", frozenset(str(key).casefold() for key in (keys if isinstance(keys, tuple) else [keys])))}
    if check.name in WHOLE_TABLE:
        return {(check.name, frozenset())}
    if check.name == "not_duplicates" or (check.name in ("lower_than", "larger_than") and len(names) > 1):
        return {(check.name.replace("larger", "lower"), frozenset(names))}
    return {(SAME_JOB.get(check.name, check.name), frozenset(names[:1]))}
