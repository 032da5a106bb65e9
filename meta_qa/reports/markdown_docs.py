"""The documentation as Markdown for GitHub: an index, and a page for each table."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from meta_qa.reports import prose, wording
from meta_qa.reports.documentation import Documentation
from meta_qa.reports.markdown import evidence, news
from meta_qa.reports.markup import block, code, document, status, table, text
from meta_qa.reports.pages import PAGES, CheckRow, ColumnRow, IndexRow, Link, Page, page_path, share, worst
from meta_qa.reports.text import one_line
from meta_qa.results import BROKEN
from meta_qa.text.wording import counted, percent

INDEX = "README.md"
FIXED_FILES = (INDEX,)
MAX_IN_OVERVIEW = 40  # relationships; a picture of more cannot be read
DIGITS = 1  # of the catalog's estimates, which drift from day to day and must not make a diff


def files(docs: Documentation) -> Iterator[tuple[str, str]]:
    """Each file's path and text. The index is last, so that it never links to a page that is not there yet."""
    for page in docs.pages:
        yield page_path(page.name), document(_page(page, docs))
    yield INDEX, document(_index(docs))


def with_relationships(page: str, table: str, docs: Documentation) -> str:
    """A page from an earlier run, with its last section brought up to date."""
    rest = re.sub(r"(?s)(.*)\n## Relationships\n\n`+mermaid\n.*", r"\1", page, count=1)
    return document([rest.rstrip("\n"), *_relationships(table, docs)])


def _index(docs: Documentation) -> Iterator[str]:
    yield "# Data documentation"
    yield f"{counted(len(docs.rows), 'table')} · {_summary(docs.totals)}"
    of_missing = (result for row in docs.rows if row.is_missing for result in row.notable)
    yield from _findings("Missing tables", wording.findings(of_missing))
    yield from news(docs.run) if docs.run else ()
    for schema, rows in docs.by_schema.items():
        yield f"## Tables in {text(one_line(schema))}" if schema else "## Tables"
        yield from prose.as_markdown(docs.schemas.get(schema, ""))
        header = ["Table", "Title", "Status", "Checks", "Described", "Checked", "Owner"]
        yield table(header, (_index_cells(row, docs) for row in rows))
    if 0 < len(docs.links) <= MAX_IN_OVERVIEW:
        yield from ("## Relationships", _diagram(docs.links))


def _index_cells(row: IndexRow, docs: Documentation) -> list[str]:
    def owner(name: str) -> str:
        """With several owners, an icon marks those whose own checks are broken."""
        state, shown = worst(row.owned[name]), text(docs.owners[name])
        return status(state, shown) if state in BROKEN and len(row.owned) > 1 else shown

    name = text(one_line(row.name))
    if not row.is_missing:
        name = f"[{name}]({page_path(row.name)})"
    elif not row.name.endswith(".*"):
        name += " (not found)"
    return [
        name,
        text(row.title),
        status(row.state) + (" (earlier scan)" if row.name in docs.stale else ""),
        ", ".join(wording.tallies(row.states).values()),
        *("" if row.is_missing else f"{share(part, row.columns)}%" for part in (row.described, row.checked)),
        ", ".join(map(owner, row.owned)),
    ]


def _summary(row: IndexRow) -> str:
    verdict = ", ".join(wording.tallies(row.states).values())
    described, checked = share(row.described, row.columns), share(row.checked, row.columns)
    coverage = f"{counted(row.columns, 'column')}, {described}% described, {checked}% checked"
    return status(row.state, verdict) + (f" · {coverage}" if row.columns else "")


def _page(page: Page, docs: Documentation) -> Iterator[str]:
    yield f"# {text(one_line(page.title or page.name))}"
    yield f"[All tables](../{INDEX}) · {page.table and page.table.type} {code(page.name)} · {_summary(page.index_row)}"
    yield from prose.as_markdown(page.prose)
    facts = (f"{name}: {text(value)}" for name, value in page.facts(DIGITS).items())
    yield "\n".join(f"- {item}" for item in (*_parameters(page.params), *facts))
    yield from _findings("Needs attention", page.findings)
    if page.columns:
        yield "## Columns"
        yield table(["Column", "Type", "Key", "NULL", "Description"], map(_column, page.columns))
    if page.checks:
        yield "## Checks"
        yield table(["On", "Check", "Written as", "Result", "What was found"], map(_check, page.checks))
    yield from _relationships(page.name, docs)


def _findings(heading: str, findings: Sequence[wording.Finding]) -> Iterator[str]:
    if findings:
        yield f"## {heading}"
    for result, place, check, notes in findings:
        found = text(wording.sentence(result) + (f" ({notes})" if notes else ""))
        yield f"**{status(result.status)}** {code(place)} {code(check)}<br>{found}"
        yield from evidence(result)


def _parameters(params: Mapping[str, str]) -> list[str]:
    return [f"{text(name)}: {prose.as_markdown_line(value)}" for name, value in params.items()]


def _column(column: ColumnRow) -> list[str]:
    title = column.title and f"<b>{text(column.title)}</b>"
    lines = [title, prose.as_markdown_line(column.prose), *_parameters(column.params)]
    nulls = "" if column.null_share is None else percent(column.null_share)
    return [code(column.name), code(column.type), "primary" * column.in_key, nulls, "<br>".join(filter(None, lines))]


def _check(check: CheckRow) -> list[str]:
    found = wording.sentence(check.result) if check.result else ""
    on = code(check.column) if check.column else "the table"
    return [on, text(check.words), code(check.expression), status(check.state), text(found)]


def _relationships(name: str, docs: Documentation) -> Iterator[str]:
    parents, children = docs.relatives(name)
    if not parents.links and not children.links:
        return

    def cells(other: str, link: Link) -> list[str]:
        shown = text(one_line(other))
        known = filter(None, [link.declared and "declared key", link.state != "no checks" and status(link.state)])
        target = page_path(other).removeprefix(f"{PAGES}/")
        linked = f"[{shown}]({target})" if other in docs.with_page else shown
        return [linked, f"{code(link.columns)} → {code(link.parent_columns)}", ", ".join(map(str, known))]

    drawn, count = parents.drawn + children.drawn, len(parents.links + children.links)
    yield from ("## Relationships", _diagram(drawn))
    if len(drawn) < count:
        yield f"The diagram shows {len(drawn)} of the {count:,} relationships below."
    yield table(["Parent", "Columns", "Basis"], (cells(link.parent, link) for link in parents.links))
    yield table(["Child", "Columns", "Basis"], (cells(link.child, link) for link in children.links))


def _diagram(links: Sequence[Link]) -> str:
    names: Iterable[str] = dict.fromkeys(name for link in links for name in (link.child, link.parent))
    nodes = {name: f"t{number}" for number, name in enumerate(names)}
    lines = [
        "flowchart LR",
        *(f'  {node}["{_label(name)}"]' for name, node in nodes.items()),
        *(f'  {nodes[link.child]} -->|"{_label(link.columns)}"| {nodes[link.parent]}' for link in links),
    ]
    return block("\n".join(lines), "mermaid")


def _label(name: str) -> str:
    """A name that Mermaid reads as neither syntax, Markdown nor HTML, and that keeps within its limit on size."""
    name = one_line(name if len(name) <= 80 else f"{name[:20]}…{name[-59:]}")
    return re.sub(r"[^\w.,]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", lambda found: f"#{ord(found[0])};", name)
