"""A table while it is being imported: its descriptions, its checks, and the rules that have no exact check."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from meta_qa.errors import Mistake, Spot
from meta_qa.exchange.documents import WrongShape
from meta_qa.language.annotation_files import BadRowsQuery, Entry, Gap, MappedTest, SharedTest
from meta_qa.language.parser import read
from meta_qa.language.unparser import annotation_text, call_text
from meta_qa.metadata import Annotation, Call, Severity, make_call

_SYMBOLS = ("(?<![A-Za-z0-9])@", "=", ":", ";", r"\[", r"\(", "_")  # what can make prose look like a check


class Inexact(Exception):
    """A rule has no exact equivalent in the other format. The message is a sentence on why."""


def with_filter(call: Call, *conditions: str | None) -> Call:
    """The check, on only the rows that also meet these conditions."""
    kwargs = dict(call.kwargs)
    parts = [str(part).strip() for part in (kwargs.pop("where", None), *conditions) if part]
    where = " AND ".join(f"({part})" if len(parts) > 1 else part for part in parts)
    return replace(call, kwargs=(*kwargs.items(), ("where", where))) if where else call


def column_for(call: Call, column: str | None) -> str | None:
    """The description that takes a check about this column. Some checks belong on the table, which is None."""
    has_keys = call.name == "related_to" and "keys" in dict(call.kwargs)
    is_combination = call.name == "not_duplicates" and bool(call.args)
    return None if has_keys or is_combination or call.name in ("row_count", "agrees_with", "no_overlaps") else column


def as_prose(text: str) -> str:
    """The text in a form that parses as prose alone. As few kinds of symbol as possible become full-width ones."""
    for count in range(len(_SYMBOLS) + 1):
        for symbols in combinations(_SYMBOLS, count):
            prose = re.sub("|".join(symbols), _full_width, text.strip()) if symbols else text.strip()
            if read(f"{prose};@assert=not_null") == Annotation(prose, {}, (Call("not_null"),)):
                return prose
    return text.strip()  # it is too long, which is reported when the description is put together


def _full_width(sign: re.Match[str]) -> str:
    return chr(ord(sign[0]) + 0xFEE0)


@dataclass
class DraftDescription:
    """What will become the description of one table or column."""

    description: str = ""  # it may hold annotations of its own
    params: dict[str, Any] = field(default_factory=dict)
    spots: dict[str, Spot] = field(default_factory=dict)  # where parameters were typed, which keeps 1.10 as it is
    calls: list[Call] = field(default_factory=list)


@dataclass
class Draft:
    """One table that is being imported. Descriptions are kept by column, with the table's own under None."""

    descriptions: dict[str | None, DraftDescription] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    untranslated: list[tuple[str | None, str, Any]] = field(default_factory=list)  # each one's column, name, content
    queries: dict[str, BadRowsQuery] = field(default_factory=dict)
    mapped: list[MappedTest] = field(default_factory=list)
    shared: list[SharedTest] = field(default_factory=list)

    def at(self, column: str | None) -> DraftDescription:
        return self.descriptions.setdefault(column, DraftDescription())

    @contextmanager
    def translating(self, column: str | None, rule: str, content: Any = None) -> Iterator[None]:
        """Translate one rule in this block. If it has no exact check, record a gap and go on."""
        try:
            yield
        except (Inexact, WrongShape, Mistake) as why:
            self.gaps.append(Gap(column, rule, why.reason if isinstance(why, Mistake) else str(why)))
            self.untranslated.append((column, rule, content))

    def add(self, column: str | None, calls: list[Call], severity: Severity = "assert") -> None:
        for call in calls:
            place = column_for(call, column)
            self.require_all_rows(place)
            self.at(place).calls.append(replace(call, severity=severity))

    def add_key(self, columns: list[str], *, required: bool = True, unique: bool = True) -> None:
        for column in columns if required else ():
            self.add(column, [make_call("not_null")])
        if unique:
            self.add(columns[0], [make_call("not_duplicates", *columns if len(columns) > 1 else ())])

    def add_foreign_key(self, columns: list[str], parent: str, keys: list[str]) -> None:
        if len(columns) == 1:
            self.add(columns[0], [make_call("related_to", parent, keys[0])])
        else:
            target_keys = None if keys == columns else tuple(keys)
            self.add(None, [make_call("related_to", parent, keys=tuple(columns), target_keys=target_keys)])

    def require_all_rows(self, column: str | None) -> None:
        """Raise if a parameter in this column's or the table's description would keep a new check from some rows."""
        for place in filter(None, map(self.descriptions.get, (None, column))):
            for name, value in read(place.description).params.items():
                if name in ("where", "window") or (name == "ignore" and value):
                    raise Inexact(f"the description's @{name} would hide rows from it.")

    def drop_quoted_names(self) -> None:
        """Turn checks with quoted names into gaps. An unknown engine may read such a name as text, and so pass."""
        names = [f'"{part}"' for column in self.descriptions if column for part in column.split(".")]
        for column, place in self.descriptions.items():
            for call in list(place.calls):
                first_sql = call.args[0] if call.name in ("satisfies", "aggregate") and call.args else ""
                text = f"{first_sql} {dict(call.kwargs).get('where', '')}"
                if '"' in text and any(name in text for name in names):
                    place.calls.remove(call)
                    reason = "its SQL needs a name in quotes, which differ from engine to engine. Give --engine."
                    self.gaps.append(Gap(column, call_text(call), reason))

    def entry(self) -> Entry:
        gaps = list(self.gaps)
        texts = {}
        for column, place in self.descriptions.items():
            texts[column] = _description(place)
            if mistake := read(texts[column]).mistake:
                texts[column] = ""
                gaps.append(Gap(column, "every rule", mistake.reason))
        entry = Entry.of({column: text for column, text in texts.items() if text}, _numbered(gaps))
        return replace(entry, queries=self.queries, mapped=self.mapped, shared=self.shared)


def _description(place: DraftDescription) -> str:
    seen = {(call.severity, call_text(call)) for call in read(place.description).checks}
    new = {key: call for call in place.calls if (key := (call.severity, call_text(call))) not in seen}
    calls = tuple(sorted(new.values(), key=lambda call: call.severity))
    return annotation_text(Annotation(place.description, place.params, calls, place.spots))


def _numbered(gaps: list[Gap]) -> tuple[Gap, ...]:
    """Number the gaps that have the same text, so that each gets a result of its own."""
    counts, numbered = Counter[Gap](), []
    for gap in gaps:
        counts[gap] += 1
        numbered.append(gap._replace(rule=f"{gap.rule} ({counts[gap]})") if counts[gap] > 1 else gap)
    return tuple(numbered)
