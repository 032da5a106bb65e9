"""Writes GitHub's Markdown in which nothing in users' text acts as markup."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from meta_qa.reports.text import one_line, visible

_ICONS = {"fail": "❌", "error": "🛑", "warn": "⚠️", "empty": "⚪", "pass": "✅"}
_ACTIVE = re.compile(
    r"""
      (?P<mention> (?<![A-Za-z0-9]) (?: @\w | \#\d ) [\w/@\#-]* )
    | [\\`*\[\]<>&|~$\#{]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore inside a word does nothing, and names are full of them
    | :(?=//) | (?<=www)\.        # GitHub would make a link, with our backslashes in it
    | ^[-+=:] | (?:(?<=^\d)|(?<=\d\d))[.)](?=\s|$)
    """,
    re.VERBOSE,
)
# Renderers disagree on a backslash before a pipe. A brace could open a template tag on GitHub Pages.
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "|": "&#124;", "{": "&#123;"}


def _escaped(found: re.Match[str]) -> str:
    # No escape stops GitHub from notifying @someone, but it leaves code alone.
    return f"`{found[0]}`" if found["mention"] else _ENTITIES.get(found[0], "\\" + found[0])


def text(words: str) -> str:
    """The words on one line of Markdown, fit for a heading, a link or a table's cell."""
    return "<br>".join(_ACTIVE.sub(_escaped, line.strip()) for line in visible(words).split("\n"))


def status(state: str, words: str = "") -> str:
    """A state's icon and, since an icon alone is not enough, its name or other words."""
    return f"{_ICONS.get(state, '')}\xa0{words or state}".lstrip()


def code(source: str) -> str:
    source = one_line(source)
    if "`" in source or "|" in source:
        return f"<code>{_ACTIVE.sub(_escaped, source)}</code>"
    return f"`{source}`" if source else ""


def block(source: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}{language}\n{visible(source)}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of cells that are Markdown already, without the columns that hold nothing."""
    body = list(rows)
    filled = [index for index, column in enumerate(zip(*body, strict=True)) if any(column)]
    lines = [header, ["---"] * len(header), *body] if filled else []
    return "\n".join(f"| {' | '.join([line[index] for index in filled])} |" for line in lines)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
