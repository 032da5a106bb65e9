"""Renders the Markdown in a description. Only emphasis, code, lists, tables and web links are kept."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from html import escape
from urllib.parse import quote
from xml.etree.ElementTree import Element, fromstring

import nh3
from markdown import Markdown
from markdown.inlinepatterns import InlineProcessor, LinkInlineProcessor, SimpleTagInlineProcessor
from markdown.preprocessors import Preprocessor
from markdown.util import AtomicString

from meta_qa.reports import markup
from meta_qa.reports.text import visible

MAX_LENGTH = 20_000  # characters; a longer description is shown as typed, as the parser can take minutes over one
TAGS = {"p", "br", "em", "strong", "code", "pre", "a", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"}
_MAY_BE_MARKDOWN = re.compile(r"[\n*`\\&]|://|(?<!\w)_|^\s*(?:[-+]|\d+\.|##+)\s")
_LIST_ITEM = re.compile(r"(?:[-+*]|\d+\.) +\S")
_NESTED_TOO_DEEP = re.compile(r"(?:(?:[-+*]|\b\d+\.)[ \t]+){20}")
_IN_URL = r"""[^\s<>()\[\]{}|"`\x00-\x1f\u3001\u3002\uff09\uff0c]"""
_URL = rf"\bhttps?://(?=\w)(?:{_IN_URL}|\({_IN_URL}*\)|\[{_IN_URL}*\])+(?<![.,;:!?'*])"
# Stricter than Markdown's own, so that `2*3*4`, `count(*)`, `events_*` and `__init__` stay as typed.
_STRONG = r"(?<![\w*])(\*\*|__(?=[^_]* ))(?=[^\s*_])(.{1,500}?)(?<=\S)\1(?![\w*])"
_EMPHASIS = r"(?<![\w*./'\"])([*_])(?=[^\s*_).,/'\"])((?:(?!\1).){1,500}?)(?<=[^\s(*_./])\1(?![\w*])"


class _BareURL(InlineProcessor):
    """Makes a link of a web address that stands in the text."""

    ANCESTOR_EXCLUDES = ("a",)

    def handleMatch(self, found: re.Match[str], data: str) -> tuple[Element, int, int]:  # type: ignore[override]
        link = Element("a", href=found[0].strip("<>"))
        link.text = AtomicString(link.attrib["href"])
        return link, *found.span()


class _WebLink(LinkInlineProcessor):
    """Leaves `[text](target)` as typed unless the target is a web address."""

    def getLink(self, data: str, index: int) -> tuple[str, str | None, int, bool]:
        target, title, end, is_link = super().getLink(data, index)
        return target, title, end, is_link and re.match(r"https?://\w", target) is not None


class _Lines(Preprocessor):
    """Lets a list start right under a sentence, as GitHub does, and turns a heading into bold text."""

    def run(self, lines: list[str]) -> list[str]:
        result: list[str] = []
        in_list = False
        for line in lines:
            if _LIST_ITEM.match(line) and not in_list:
                result.append("")
            in_list = bool(_LIST_ITEM.match(line) or (in_list and line))
            result.append(re.sub(r"^##+ +(\S.*)", r"\n**\1**\n", line.rstrip()))  # one # is as in "# of orders"
        return result


@cache
def _parser() -> Markdown:
    parser = Markdown(extensions=["tables", "fenced_code", "nl2br", "sane_lists"])
    parser.preprocessors.deregister("html_block")
    parser.preprocessors.register(_Lines(parser), "lines", 20)
    for name in ("code", "hashheader", "setextheader", "hr", "quote", "reference"):
        parser.parser.blockprocessors.deregister(name)
    inline = parser.inlinePatterns
    for name in ("html", "automail", "reference", "short_reference", "em_strong", "em_strong2", "not_strong"):
        inline.deregister(name, strict=False)
    for name in ("image_link", "image_reference", "short_image_ref"):
        inline.deregister(name)
    inline.register(_WebLink(r"!?\[", parser), "link", 160)  # an image becomes a link
    inline.register(_BareURL(f"<{_URL}>|{_URL}", parser), "autolink", 120)
    inline.register(SimpleTagInlineProcessor(_STRONG, "strong"), "strong", 60)
    inline.register(SimpleTagInlineProcessor(_EMPHASIS, "em"), "emphasis", 50)
    return parser


@lru_cache(maxsize=4096)
def as_html(prose: str) -> str:
    """The description as HTML that is safe to put in a page."""
    prose = visible(prose)
    if _MAY_BE_MARKDOWN.search(prose) and len(prose) <= MAX_LENGTH and not _NESTED_TOO_DEEP.search(prose):
        rendered, allowed = _parser().reset().convert(prose), {"a": {"href"}, "ol": {"start"}}
        return nh3.clean(rendered, TAGS, attributes=allowed, url_schemes={"http", "https"}, link_rel="noreferrer")
    return prose and f"<p>{escape(prose, quote=False)}</p>".replace("\n", "<br>\n")


def as_text(prose: str) -> str:
    """The description's words on one line, without their marks."""
    return " ".join("".join(_tree(prose).itertext()).split()) if _MAY_BE_MARKDOWN.search(prose) else prose


def as_markdown(prose: str) -> Iterator[str]:
    """The description as blocks of GitHub's Markdown, which show what `as_html` shows."""
    for block in _tree(prose):
        if block.tag == "pre":
            yield markup.block("".join(block.itertext()).rstrip("\n"))
        elif block.tag == "table":
            header, *rows = ([_content(cell) for cell in row] for row in block.iter("tr"))
            yield "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
        elif block.tag in ("ul", "ol"):
            items = enumerate(map(_content, block), int(block.get("start", 1)))
            yield "\n".join(f"{f'{number}.' if block.tag == 'ol' else '*'} {item}" for number, item in items)
        else:
            yield _content(block)


def as_markdown_line(prose: str) -> str:
    """As `as_markdown`, on one line that fits in a table's cell."""
    return _content(_tree(prose)) if _MAY_BE_MARKDOWN.search(prose) else markup.text(prose)


def _tree(prose: str) -> Element:
    # An entity can stand for a character that XML cannot hold.
    html = visible(as_html(prose)).replace("<br>", "<br/>").replace("&nbsp;", "\xa0")
    return fromstring(f"<div>{html}</div>")


def _content(parent: Element) -> str:
    """What is inside an element. Tags are written as HTML, which cannot pair up with a neighbour's marks."""
    parts = [_text(parent.text)]
    for child in parent:
        parts += [_element(child), _text(child.tail)]
    return "".join(parts).removesuffix("<br>")


def _element(element: Element) -> str:
    if element.tag in ("br", "p", "pre"):
        return f"{_content(element)}<br>"
    if element.tag == "a":
        url = quote(element.get("href", ""), safe="%/:?#@!$&'()*+,;=")
        if url == element.text:
            return f"<{url}>"
        return f'<a href="{escape(url)}">{_content(element)}</a>'
    start = f' start="{int(element.attrib["start"])}"' if "start" in element.attrib else ""
    return f"<{element.tag}{start}>{_content(element)}</{element.tag}>"


def _text(words: str | None) -> str:
    """`markup.text`, with the spaces that keep the words apart from their neighbours."""
    words = (words or "").strip("\n")
    return " " * words.startswith(" ") + markup.text(words) + " " * (words.endswith(" ") and not words.isspace())
