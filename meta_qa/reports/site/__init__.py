"""The documentation as a static site that needs no server and no network."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, time
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from meta_qa.reports import pages, prose, wording
from meta_qa.reports.documentation import Documentation
from meta_qa.reports.pages import IndexRow, page_path
from meta_qa.reports.text import visible
from meta_qa.results import BROKEN, Day, Point, Result, Trend
from meta_qa.text.wording import counted, percent

HERE = Path(__file__).parent
# Each asset and its parts. A page that stays from an earlier release loads only the first two, and needs its charts.
ASSETS = {"site.css": ["site.css"], "site.js": ["site.js", "charts.js"], "index.js": ["index.js"]}
SEARCH = "assets/search.js"
INDEX = "index.html"
FIXED_FILES = (INDEX, SEARCH, *(f"assets/{name}" for name in ASSETS))
VALUE_UNITS = {"fresh": "hours old", "row_count": "rows", "null_share": "% NULL", "arrival": "days old"}
VALUE_UNITS |= dict.fromkeys(("values", "labels"), "unusual")
COUNT_UNITS = {"agrees_with": "disagreeing", "no_gaps": "missing"}
COUNT_UNITS |= dict.fromkeys(("not_null", "not_percentile_null", "not_window_percentile_null"), "rows NULL")
_RELATIONSHIPS = re.compile(r"(?:<h2>Relationships</h2>.*?)?(?=<h2[^>]*>(?:Checks on|Columns <)|</main>)", re.DOTALL)


def files(docs: Documentation) -> Iterator[tuple[str, str]]:
    """Each file's path and text. The index is last, so that it never links to a page that is not there yet."""
    for name, parts in ASSETS.items():
        yield f"assets/{name}", "\n".join((HERE / part).read_text(encoding="utf-8") for part in parts)
    for page in docs.pages:
        yield page_path(page.name, html=True), _render("table", docs=docs, page=page)
    # A script, since a page that is opened from a folder may not fetch JSON.
    yield SEARCH, f"const COLUMNS = {_json([_words(row) for row in docs.rows])};\n"
    yield INDEX, _render("index", docs=docs)


def with_relationships(page: str, table: str, docs: Documentation) -> str:
    """A page from an earlier run, with its relationships brought up to date."""
    return _RELATIONSHIPS.sub(lambda _: _render("relationships", docs=docs, name=table), page, count=1)


def _render(template: str, /, **values: object) -> str:
    return visible(_templates().get_template(f"{template}.html.j2").render(values))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.globals.update(wording=wording, pages=pages, counted=counted, percent=percent, BROKEN=BROKEN)
    templates.globals.update(path=lambda name: page_path(name, html=True), zip=zip)
    templates.filters.update(prose=lambda text: Markup(prose.as_html(text)), plain=prose.as_text)
    templates.filters.update(trend=_trend, units=_units, figures=_figures)
    return templates


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _words(row: IndexRow) -> list[list[str]]:
    return [[visible(name), visible(prose.as_text(words)), *map(visible, rest)] for name, words, *rest in row.words]


def _figures(row: IndexRow) -> Markup:
    """What the index's script filters and counts a table by, for an attribute in single quotes."""
    text = _json([row.states, row.owned, row.columns, row.described, row.checked])
    return Markup(text.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;"))


def _trend(trend: Trend, result: Result) -> str:
    """What the page's script draws a chart from."""
    return _json([_day(each, result) if isinstance(each, Day) else _run(each) for each in trend])


def _units(result: Result) -> tuple[str, str]:
    """The words that follow a check's value in a chart, and those that follow a count such as "3 of 9"."""
    measure, written = result.check or "", result.expression or ""
    if measure in ("steady", "monitor"):  # whose first argument names what they measure
        first = re.match(r"\w+\((?:measure=)?(['\"]|\w+\b(?!=))", written)
        measure = first[1] if first else "null_share" if result.column else "row_count"
    of_count = "groups failing" if re.search(r"\bby=", written) else COUNT_UNITS.get(measure, "rows failing")
    return VALUE_UNITS.get(measure, ""), of_count


def _run(point: Point) -> tuple[object, ...]:
    return int(point.now.timestamp()), point.status, point.rows, point.failed, point.value


def _day(day: Day, result: Result) -> tuple[object, ...]:
    """A day outside its usual range is marked as broken only while the monitor is."""
    is_outside = day.low is not None and day.high is not None and not day.low <= day.value <= day.high
    state = result.status if is_outside and result.status in BROKEN else "pass"
    midnight = int(datetime.combine(day.day, time(), UTC).timestamp())
    return midnight, "empty" if day.low is None else state, None, None, day.value, day.low, day.high
