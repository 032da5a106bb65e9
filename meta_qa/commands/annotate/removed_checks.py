"""The checks that a push stops or weakens, by changing their own description or that of their table or record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from meta_qa.language.parser import param_text, read
from meta_qa.language.unparser import call_text
from meta_qa.metadata import Severity
from meta_qa.writing import Change, Place


def removed_checks(changes: Sequence[Change]) -> Iterator[tuple[Place, str]]:
    """Each check that ran before the changes, and after them does not run, only warns, or has another filter."""
    texts = {change.place: change.after for change in changes}
    for table in dict.fromkeys(place.table for place in texts):
        top = Place(table)
        if table.is_schema and read(texts[top]).params.get("ignore") and not read(top.description).params.get("ignore"):
            yield top, "the checks of all its tables, but for those with @ignore=0"
        before, after = (param_text(read(text), "where") for text in (top.description, texts.get(top, top.description)))
        for place in [top, *(Place(table, column) for column in table.columns)]:
            left = _running(place, texts)
            for text, severity in _running(place, {}):
                if (text, severity) not in left and (text, "assert") not in left:
                    yield place, f"{text} (it now only warns)" if (text, "warn") in left else text
                elif after and after != before:
                    yield place, f"{text} (it now judges only rows where {after})"


def _running(place: Place, texts: Mapping[Place, str]) -> list[tuple[str, Severity]]:
    """The checks of a place once these texts are written. @ignore on its table or on a record above it stops them."""
    table, path = place.table, place.column.path if place.column else ()
    holders = (Place(table, table.column_names.exact.get(".".join(path[:depth]))) for depth in range(len(path) + 1))
    if any(read(texts.get(each, each.description)).params.get("ignore") for each in holders):
        return []
    checks = read(texts.get(place, place.description)).checks
    return list(dict.fromkeys((call_text(call), call.severity) for call in checks))
