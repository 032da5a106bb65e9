"""Steps through the tokens of users' SQL, and reads the parts that hold no expression: types, units and names."""

from __future__ import annotations

from collections.abc import Collection

from meta_qa.errors import Mistake, did_you_mean
from meta_qa.sql.guard.tokens import Token, tokenize
from meta_qa.sql.syntax import Syntax, words

SUBQUERY = "a subquery is not allowed: the SQL may use only the table's own columns."
REFUSALS = {
    **dict.fromkeys(("SELECT", "FROM", "WITH", "EXISTS", "VALUES", "TABLE", "UNION"), SUBQUERY),
    **dict.fromkeys(("?", ":"), "parameters are not allowed."),
    "OVER": "window functions are not allowed.",
    "*": "* stands only in count(*). Name the columns.",
    ".": "a function cannot be called with a dot. Write lower(name), not name.lower().",
    "WHERE": "write the condition alone, without WHERE.",
}
MAX_TYPE_SIZE = 65_535
UNITS = words("""
    century centuries date datetime day days dayofweek dayofyear decade decades dow doy epoch hour hours isodow isoweek
    isoyear microsecond microseconds millennium millisecond milliseconds minute minutes month months quarter quarters
    second seconds time timezone timezone_hour timezone_minute week weeks weekday year years yearweek
    d dd dw h hr hrs m min mins mm mon mons ms qtr s sec secs us w y yr yrs yy yyyy""")
WEEKDAYS = words("sunday monday tuesday wednesday thursday friday saturday")


class TokenStream:
    def __init__(self, text: str, syntax: Syntax) -> None:
        self.syntax, self.tokens, self.at = syntax, tokenize(text, syntax), 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        self.at += 1
        return self.peek(-1)

    def take(self, *choices: str) -> str:
        """Move past the first choice that comes next, and return it. A choice may be several words."""
        first = self.peek().key
        for choice in choices if first else ():
            if choice.startswith(first) and all(self.peek(n).key == key for n, key in enumerate(choice.split())):
                self.at += len(choice.split())
                return choice
        return ""

    def expect(self, choice: str) -> str:
        if not self.take(choice):
            raise self.unexpected(f'"{choice}"')
        return choice

    def expect_in(self, keys: Collection[str], wanted: str) -> str:
        if self.peek().key not in keys:
            raise self.unexpected(wanted)
        return self.advance().key

    def unexpected(self, wanted: str) -> Mistake:
        token = self.peek()
        found = "its end" if token.kind == "end" else repr(token.text[:40])
        after = f" after {self.peek(-1).text[:40]!r}" if self.at else ""
        return Mistake(REFUSALS.get(token.key, f"cannot read the SQL: expected {wanted}{after}, but found {found}."))

    def path(self) -> list[str]:
        """Read one or more names with dots between them."""
        parts: list[str] = []
        while not parts or self.take("."):
            if self.peek().kind not in ("word", "name"):
                raise self.unexpected("a name" if parts else "a value")
            parts.append(self.advance().text)
        return parts

    def unit(self) -> str:
        if self.peek().kind == "string" and self.peek().text.upper() in UNITS:
            return self.advance().text.upper()
        unit = self.expect_in(UNITS, "a unit such as DAY")
        if unit == "WEEK" and self.take("("):
            return f"WEEK({self.expect_in(WEEKDAYS, 'a day of the week')}{self.expect(')')}"
        return unit

    def type_name(self) -> str:
        token = self.advance()
        if token.key not in self.syntax.types or self.peek().key == ".":
            hint = did_you_mean(token.text, sorted(self.syntax.types))
            raise Mistake(f"cannot cast to {token.text[:40]!r}: only plain built-in types are allowed.{hint}")
        name = f"{token.key} {self.take('PRECISION', 'VARYING')}".strip()
        if self.take("("):
            sizes = [self._size()]
            if self.take(","):
                sizes.append(self._size())
            name += f"({', '.join(sizes)}{self.expect(')')}"
        if zone := self.take("WITH TIME ZONE", "WITHOUT TIME ZONE"):
            name += f" {zone}"
        return f"{name}[]" if self.take("[ ]") else name

    def _size(self) -> str:
        size = self.peek()
        if not (size.kind == "number" and size.text.isdecimal() and float(size.text) <= MAX_TYPE_SIZE):
            raise self.unexpected(f"a size of at most {MAX_TYPE_SIZE:,}")
        return self.advance().text
