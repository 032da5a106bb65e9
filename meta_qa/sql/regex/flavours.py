"""Writes the parts of a pattern for engines that are not RE2, leaving nothing to their locale or their flags."""

from __future__ import annotations

from typing import NamedTuple

from meta_qa.sql.regex.characters import LAST, Ranges, inverted, merged

WORD = "[0-9A-Z_a-z]"
ANCHORS = {
    r"\A": r"\A",
    "^": r"(?<![^\n])",
    "$": r"(?![^\n])",
    r"\b": f"(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))",
    r"\B": f"(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))",
}
SURROGATES = (0xD800, 0xDFFF)  # no text holds them, and no pattern can
QUANTIFIERS = {(0, None): "*", (1, None): "+", (0, 1): "?"}


class Flavour(NamedTuple):
    """How one engine's regular expressions are written."""

    name: str  # for messages
    opening: str  # opens the group around the whole pattern
    end: str  # matches at the end of the text, and never before a last line break
    anything: str  # matches any character, including a line break
    control: str  # the format that writes a character by its code point
    max_count: int  # the largest n in x{n}

    def anchor(self, name: str) -> str:
        return self.end if name == r"\z" else ANCHORS[name]

    def one_of(self, ranges: Ranges) -> str:
        negated = bool(ranges) and ranges[-1][1] == LAST
        listed = inverted(merged([*(ranges if negated else inverted(ranges)), SURROGATES]))
        if not listed:
            return self.anything if negated else "(?:(?!))"
        inside = "".join(self._one(low) + (f"-{self._one(high)}" if high > low else "") for low, high in listed)
        if negated:
            return f"[^{inside}]"
        return inside if listed[0][0] == listed[-1][1] else f"[{inside}]"

    def _one(self, code: int) -> str:
        character = chr(code)
        if code <= 0x20 or 0x7F <= code <= 0xA0:
            return self.control.format(code)
        return f"\\{character}" if character in r"\.+*?()|[]{}^$-&~#:" else character

    def repeated(self, text: str, low: int, high: int | None) -> str:
        """Greedy or lazy, a count accepts the same whole values."""
        if (low, high) in QUANTIFIERS:
            return text + QUANTIFIERS[low, high]
        step = self.max_count
        if (high or low) > step:
            first = min(low, step)
            return self.repeated(text, first, step) + self.repeated(text, low - first, high and high - step)
        return f"{text}{{{low}}}" if low == high else f"{text}{{{low},{high or ''}}}"


# Only what PCRE, Java, ICU and Python read alike. The opening group undoes a collation that ignores case.
PCRE = Flavour("this engine's PCRE", "(?-i:", r"(?![\s\S])", r"[\s\S]", r"\x{:02x}", 1_000)
# Java's own, and Joni's copy of it, which would take \xa0 for a byte and not for a character.
JAVA = Flavour("Java's patterns", "(?:", r"\z", r"[\s\S]", r"\u{:04x}", 1_000)
