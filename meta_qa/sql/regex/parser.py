"""Parses a pattern as RE2 does, and writes each part of it again in another flavour of regular expression."""

from __future__ import annotations

import re
from typing import NamedTuple

from meta_qa.errors import Mistake, did_you_mean
from meta_qa.sql.regex import characters
from meta_qa.sql.regex.characters import CATEGORIES, POSIX, SCRIPTS, Ranges, inverted, merged, pairs
from meta_qa.sql.regex.flavours import Flavour

MAX_DEPTH = 32
MAX_REPEAT = 1_000  # RE2's own limit, on nested counts multiplied
MAX_WRITTEN = 200_000
REPEAT = r"([*+?])\??|\{(0|[1-9][0-9]{0,8})(?:(,)(0|[1-9][0-9]{0,8})?)?\}\??"
BOUNDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
ESCAPE_HINTS = {
    "Z": " Write \\z.",
    "u": " Write \\x{...} or the character itself.",
    **dict.fromkeys("123456789gk", " It has no backreferences."),
}


class Piece(NamedTuple):
    text: str
    repeats: int = 1  # the largest product of nested counts
    single: bool = True  # whether a count may follow it with no group around it


class PatternParser:
    """With no flavour, it only checks the syntax, which needs no Unicode tables."""

    def __init__(self, pattern: str, flavour: Flavour | None) -> None:
        self.pattern, self.flavour = pattern, flavour
        self.at, self.written = 0, 0
        self.flags: set[str] = set()
        self.quoting = False  # whether a \Q runs to the end
        self.names: list[tuple[int, int]] = []  # where groups are named

    def take(self, rule: str) -> re.Match[str] | None:
        match = re.compile(rule, re.DOTALL).match(self.pattern, self.at)
        self.at = match.end() if match else self.at
        return match

    def parse(self) -> str:
        text = self.alternatives(0).text
        if self.at < len(self.pattern):
            raise Mistake("the pattern has a ) with no ( before it. Write \\) for the character.")
        return text

    def alternatives(self, depth: int) -> Piece:
        branches = [self.sequence(depth)]
        while self.take(r"\|"):
            branches.append(self.sequence(depth))
        repeats = max((piece.repeats for branch in branches for piece in branch), default=1)
        return Piece("|".join("".join(piece.text for piece in branch) for branch in branches), repeats)

    def sequence(self, depth: int) -> list[Piece]:
        pieces: list[Piece] = []
        while self.at < len(self.pattern) and self.pattern[self.at] not in "|)":
            if not (count := self.take(REPEAT)):
                pieces += self.atoms(depth)
            elif not pieces:
                raise Mistake(f"the pattern has nothing to repeat before {count[0]}. Write .{count[0]} for any text.")
            elif again := self.take(REPEAT):
                raise Mistake(f"the pattern has two counts in a row, {count[0]}{again[0]}, which RE2 does not allow.")
            else:
                pieces[-1] = self.repeated(pieces[-1], count)
        return pieces

    def repeated(self, piece: Piece, count: re.Match[str]) -> Piece:
        sign, least, comma, most = count.groups()
        low, high = BOUNDS[sign] if sign else (int(least), int(most) if most else None if comma else int(least))
        if high is not None and high < low:
            raise Mistake(f"the pattern's count {count[0]} runs backwards.")
        repeats = piece.repeats * (high or low or 1)
        if repeats > MAX_REPEAT:
            raise Mistake(f"with {count[0]} the pattern repeats something more than {MAX_REPEAT:,} times.")
        text = piece.text if piece.single else f"(?:{piece.text})"
        return Piece(self.flavour.repeated(text, low, high) if self.flavour else "", repeats, single=False)

    def atoms(self, depth: int) -> list[Piece]:
        if self.take(r"\("):
            return self.group(depth + 1)
        if quoted := self.take(r"\\Q(.*?)(\\E|\Z)"):
            self.quoting = not quoted[2]
            return [self.one_of(self.cased(pairs(character * 2))) for character in quoted[1]]
        if anchor := self.take(r"[$^]|\\[AzbB]"):
            name = anchor[0] if "m" in self.flags else {"^": r"\A", "$": r"\z"}.get(anchor[0], anchor[0])
            return [Piece(self.flavour.anchor(name) if self.flavour else "", single=False)]
        if self.take(r"\\C"):
            self.only_in_re2("\\C, a single byte,")
            return [Piece("")]
        if self.take(r"\."):
            return [self.one_of(characters.EVERYTHING if "s" in self.flags else inverted(pairs("\n\n")))]
        if self.take(r"\["):
            return [self.one_of(self.bracket())]
        if (named := self.named_class()) is not None:
            return [self.one_of(named)]
        code = self.character()
        return [self.one_of(self.cased(((code, code),)))]

    def group(self, depth: int) -> list[Piece]:
        if depth > MAX_DEPTH:
            raise Mistake(f"the pattern nests more than {MAX_DEPTH} groups.")
        outer = self.flags
        if around := self.take(r"\?<?[=!]"):
            raise Mistake(f"the pattern has ({around[0]}, but RE2 has no lookahead or lookbehind. Use two checks.")
        if flags := self.take(r"\?([imsU]*)(?:-([imsU]+))?([:)])"):
            self.flags = (outer | set(flags[1])) - set(flags[2] or "")
            if flags[3] == ")":
                return []
        elif name := self.take(r"\?P?<\w+>"):
            self.names.append(name.span())
        elif unknown := self.take(r"\?.{0,2}"):
            raise Mistake(f"the pattern has ({unknown[0]}, which RE2 does not know. Its flags are i, m, s and U.")
        inside = self.alternatives(depth)
        if not self.take(r"\)"):
            raise Mistake("the pattern has a ( that is not closed. Write \\( for the character.")
        self.flags = outer
        return [Piece(f"(?:{inside.text})", inside.repeats)]

    def bracket(self) -> Ranges:
        negated, start = self.take(r"\^"), self.at
        ranges: set[tuple[int, int]] = set()
        while self.at == start or not self.take(r"\]"):
            if self.at == len(self.pattern):
                raise Mistake("the pattern has a [ that is not closed. Write \\[ for the character.")
            if posix := self.take(r"\[:(\^?)(.*?):\]"):
                if posix[2] not in POSIX:
                    hint = did_you_mean(posix[2], POSIX)
                    raise Mistake(f"the pattern has an unknown class {posix[0][:40]}.{hint}")
                ranges.update(self.cased(pairs(POSIX[posix[2]]), negated=bool(posix[1])))
            elif (named := self.named_class()) is not None:
                ranges.update(named)
            else:
                low = self.character()
                high = self.character() if self.take(r"-(?=[^\]])") else low
                if high < low:
                    raise Mistake(f"the pattern's range from {chr(low)!r} to {chr(high)!r} runs backwards.")
                ranges.update(self.cased(((low, high),)))
        return inverted(merged(ranges)) if negated else merged(ranges)

    def named_class(self) -> Ranges | None:
        if perl := self.take(r"\\([dswDSW])"):
            return self.cased(pairs(characters.PERL[perl[1].lower()]), negated=perl[1].isupper())
        if not (unicode := self.take(r"\\([pP])(?:\{(\^?)([^}]*)\}|(.))")):
            return None
        name = unicode[3] or unicode[4] or ""
        if name in CATEGORIES.split():
            ranges = characters.category(name) if self.flavour else ()
            return self.cased(ranges, negated=(unicode[1] == "P") != bool(unicode[2]))
        if name not in SCRIPTS.split():
            hint = did_you_mean(name, (CATEGORIES + SCRIPTS).split())
            raise Mistake(f"the pattern has an unknown class {unicode[0][:40]}.{hint}")
        self.only_in_re2(f"the script {unicode[0]}")
        return ()

    def character(self) -> int:
        if not self.take(r"\\"):
            self.at += 1
            return ord(self.pattern[self.at - 1])
        if octal := self.take("0[0-7]{0,2}|[1-7][0-7]{1,2}"):
            return int(octal[0], 8)
        if digits := self.take(r"x(?:([0-9a-fA-F]{2})|\{([0-9a-fA-F]+)\})"):
            if (code := int(digits[1] or digits[2], 16)) > characters.LAST:
                raise Mistake(f"the pattern's \\{digits[0][:40]} is past the end of Unicode.")
            return code
        letter = self.pattern[self.at : self.at + 1]
        if not letter:
            raise Mistake("the pattern ends with a lone backslash.")
        if letter not in CONTROLS and (letter.isalnum() or not letter.isascii()):
            raise Mistake(f"the pattern has \\{letter}, which RE2 does not allow there.{ESCAPE_HINTS.get(letter, '')}")
        self.at += 1
        return ord(CONTROLS.get(letter, letter))

    def cased(self, ranges: Ranges, negated: bool = False) -> Ranges:
        """The characters in both letter cases if the flag i is on, and then inverted if `negated`."""
        if self.flavour and "i" in self.flags:
            ranges = characters.folded(ranges)
        self.count_written(len(ranges))
        return inverted(ranges) if negated else ranges

    def one_of(self, ranges: Ranges) -> Piece:
        text = self.flavour.one_of(ranges) if self.flavour else ""
        self.count_written(len(text))
        return Piece(text)

    def count_written(self, size: int) -> None:
        self.written += size
        if self.flavour and self.written > MAX_WRITTEN:
            raise Mistake(f"the pattern is too large once its classes are spelt out for {self.flavour.name}.")

    def only_in_re2(self, construct: str) -> None:
        if self.flavour:
            engine = self.flavour.name
            raise Mistake(f"{construct} cannot be matched exactly by {engine}. List the characters in [...].")
