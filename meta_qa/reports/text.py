"""Makes users' text safe to print: nothing in it may move a cursor, reorder a line or become markup."""

from __future__ import annotations

import re
from unicodedata import combining, east_asian_width

# Control codes but tab and line feed, bidi overrides, and what UTF-8 or XML cannot hold.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_CARETS = re.compile(r"^(.*)\n( +)(\^+)$", re.MULTILINE)


def visible(text: str) -> str:
    """The text with its control characters escaped, as `\\x1b`."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """As `visible`, for a name or a value, whose line breaks must not start a line of ours."""
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def cells(text: str) -> int:
    """How wide the text is in a fixed-width font."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text if not combining(char))


def aligned(message: str) -> str:
    """As `visible`, with carets kept under their spot although characters before it are wide or escaped."""

    def redrawn(found: re.Match[str]) -> str:
        line, start, end = found[1].removesuffix("\r"), len(found[2]), len(found[2] + found[3])
        before, width = cells(visible(line[:start].ljust(start))), cells(visible(line[start:end]))
        return f"{line}\n{' ' * before}{'^' * max(width, 1)}"

    return visible(_CARETS.sub(redrawn, message) if "^" in message else message)
