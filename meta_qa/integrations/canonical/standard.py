"""A value's canonical text, its hash and its size in standard SQL. Each engine overrides only what differs.

Two values have the same canonical text just when they are equal:

    text, UUID    as it is             decimal    18.5, with no needless zero
    boolean       1 or 0               float      a whole number as such, and any other as two integers
    bytes         lower-case hex       time       2027-01-31 06:00:00.25, in UTC, with no needless zero
    record        its members, joined  array      its elements, joined
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import log
from typing import NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.metadata import NUMBERS, TIMES, Kind
from meta_qa.sql import Part, Sql, Tree, choice, extracted, operation, replaced
from meta_qa.sql.fields import Field

JSON = Kind.OPAQUE  # for `Value.read_as`: JSON text, which each engine lays out in its own way
HEX_DIGITS = 15  # of a SHA-256, so that the hash fits a signed 64-bit integer
UUID_BYTES = 16
LEAST_REAL, MOST_REAL = 2.0**-149, 2.0**128 - 2.0**104
SHORT = frozenset({*NUMBERS, *TIMES, Kind.BOOLEAN, Kind.UUID})  # no collation or limit of length merges their texts
NOT_FINITE = ("NaN", "Infinity", "-Infinity")
FLOAT_SHIFT, MANTISSA_BITS = 10, 52  # a float from 2^-10 to 2^52 is written the quick way: see `float_text`
# In joined text, the character after each "|" says what it stands for: the end of a value, NULL, or a "|" in the value.
END, NO_VALUE, ESCAPE = "|,", "|0", ("|", "|!")


class Value(NamedTuple):
    """A field, and how it is read so that it can be compared with its partner on the other side."""

    field: Field
    read_as: Kind  # the kind that both sides are converted to
    trim: bool = False  # trailing spaces do not count
    ignore_case: bool = False  # letter case does not count
    replacements: tuple[tuple[str, str], ...] = ()
    by_digits: bool = False  # a REAL is compared by its shortest digits, and not by its bits
    by_day: bool = False  # a time stands for its date
    needs_parsing: bool = False  # equal values may have different texts, so those are fetched and parsed
    null_is_empty: bool = False  # for an array
    element: Value | None = None  # of an array
    members: tuple[Value, ...] = ()  # of a record


def split_joined(joined: str) -> list[str | None]:
    """The texts that `Canonical.joined` was given."""
    return [None if part == NO_VALUE else part.replace(*ESCAPE[::-1]) for part in joined.split(END)[:-1]]


class Canonical:
    """Builds the SQL by which `compare` reads one engine. A method raises Mistake where that cannot be exact."""

    widest_exact = "DECIMAL(38, 0)"  # the type in which integers are summed
    prints_reals_exactly = False  # a REAL as text has its shortest exact digits
    has_nan = True  # and infinities
    nan_function = ""  # the test for NaN, where NaN does not equal itself
    keeps_null_arrays = True  # or it stores a NULL array as an empty one
    trusts_keys = True  # its planner may take a declared key for unique, though nothing enforces it
    skips_infinite_times = False  # their microseconds are NULL
    enforces_types = True  # or a column of numbers may hold text

    has_variadic_concat = False  # CONCAT takes any number of texts, and is NULL if one of them is
    sums_exactly = False  # SUM of any exact numbers neither rounds nor overflows
    renamed: Mapping[str, str] = {}  # its own names for the functions that go through `call`

    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.write = dialect, dialect.write

    def call(self, function: str, *arguments: Part) -> Tree:
        return sql.call(self.renamed.get(function, function), *arguments)

    # Canonical text

    def canonical(self, value: Value) -> Tree:
        """The value's canonical text, which is NULL just where the value is."""
        if value.element:
            elements = self.elements(value.field, value.element)
            return elements if value.null_is_empty else sql.only_if(sql.is_set(value.field.sql), elements)
        if value.members:
            return sql.only_if(sql.is_set(value.field.sql), self.joined(value.members))
        text = self.scalar(value)
        text = sql.call("SUBSTRING", text, sql.integer(1), sql.integer(10)) if value.by_day else text
        text = replaced(text, *value.replacements)
        text = self.without_trailing(text, " ") if value.trim else text
        return self.lower(text) if value.ignore_case else text

    def scalar(self, value: Value) -> Tree:
        field = value.field
        if value.read_as is JSON and (field.is_array or field.kind is not Kind.TEXT):
            return self.json(field)
        if field.is_array:
            return self.text(field)
        if Kind.FLOAT in (value.read_as, field.kind):
            return self.float_text(self.write(self.double(field, value.by_digits)))
        if value.read_as is Kind.TIMESTAMP:
            return self.timestamp(field)
        match field.kind:
            case Kind.BOOLEAN:
                return self.boolean(field)
            case Kind.INTEGER | Kind.DATE:
                return self.as_text(field.sql)
            case Kind.DECIMAL | Kind.TIME:
                return self.fraction(field)
            case Kind.BYTES:
                return self.hex(field)
            case Kind.INTERVAL:
                return self.interval(field)
        return self.text(field)

    def joined(self, values: Sequence[Value]) -> Tree:
        """Text from which each value could be read back, so that no two rows that differ share it."""
        return self.concatenated([part for value in values for part in (self.escaped(value), sql.text(END))])

    def escaped(self, value: Value) -> Tree:
        may_hold_bar = value.element or value.members or value.read_as in (Kind.TEXT, Kind.OTHER, JSON)
        escapes = [ESCAPE] if may_hold_bar or not self.enforces_types else []
        return sql.call("COALESCE", replaced(self.canonical(value), *escapes), sql.text(NO_VALUE))

    def concatenated(self, parts: Sequence[Part]) -> Tree:
        """The parts as one text. A long list is joined in halves, since engines limit the depth of an expression."""
        if self.has_variadic_concat:
            return sql.call("CONCAT", *parts)
        if len(parts) > 16:
            parts = [self.concatenated(parts[: len(parts) // 2]), self.concatenated(parts[len(parts) // 2 :])]
        return operation(exp.DPipe, *parts)

    def as_text(self, value: Part) -> Tree:
        return sql.cast(value, self.dialect.text_type)

    def text(self, field: Field) -> Tree:
        return self.dialect.text(field)

    def lower(self, text: Part) -> Tree:
        return self.call("LOWER", text)

    def without_trailing(self, text: Part, character: str) -> Tree:
        return sql.call("RTRIM", text, sql.text(character))

    def without_zeros(self, digits: Part) -> Tree:
        text = self.write(sql.tree(digits))
        trimmed = self.without_trailing(self.without_trailing(text, "0"), ".")
        return choice((operation(exp.Like, text, sql.text("%.%0")), trimmed), otherwise=text)

    def fraction(self, field: Field) -> Tree:
        """A decimal, or a time of day."""
        return self.without_zeros(self.as_text(field.sql))

    def bit(self, field: Field) -> Tree:
        return choice((field.sql, sql.integer(1)), (sql.negated(field.sql), sql.integer(0)))

    def boolean(self, field: Field) -> Tree:
        return self.as_text(self.bit(field))

    def moment(self, field: Field) -> Tree:
        """A date or a timestamp, as a timestamp in UTC with no zone."""
        return sql.cast(field.sql, "TIMESTAMP") if field.kind is Kind.DATE else self.dialect.utc(field, field.sql)

    def timestamp(self, field: Field) -> Tree:
        return self.without_zeros(self.as_text(self.moment(field)))

    def interval(self, field: Field) -> Tree:
        parts = [extracted(unit, field.sql) for unit in ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE")]
        texts = (self.as_text(sql.cast(part, self.dialect.integer_type)) for part in (*parts, self.in_minute(field)))
        return self.concatenated([each for text in texts for each in (text, sql.text(" "))])

    def in_minute(self, field: Field) -> Tree:
        """An interval's microseconds past its last whole minute."""
        raise self.unsupported(field)

    def hex(self, field: Field) -> Tree:
        return sql.call("LOWER", self.call("TO_HEX", field.sql))

    def json(self, field: Field) -> Tree:
        return self.text(field)

    def elements(self, array: Field, element: Value) -> Tree:
        """The elements, joined in order. It is empty text for an empty or NULL array."""
        raise self.unsupported(array)

    def unsupported(self, field: Field) -> Mistake:
        return Mistake(f"{field} cannot be compared exactly on {self.dialect.name}.")

    # Floats

    def constant(self, number: float | str) -> Tree:
        return sql.cast(sql.text(str(number)), self.dialect.double_type)

    def double(self, field: Field, by_digits: bool = False) -> Tree:
        # By way of text a decimal becomes the nearest float, which a direct cast does not promise.
        exact = self.as_text(field.sql) if field.kind is Kind.DECIMAL else field.sql
        wide = self.write(sql.cast(exact, self.dialect.double_type))
        if not (by_digits and self.prints_reals_exactly):
            return sql.tree(wide)
        digits = self.write(self.as_text(sql.cast(wide, "REAL")))
        fits = exp.Between(this=sql.call("ABS", wide), low=self.constant(LEAST_REAL), high=self.constant(MOST_REAL))
        is_single = operation(exp.EQ, sql.cast(sql.cast(digits, "REAL"), self.dialect.double_type), wide)
        typed = choice((is_single, sql.cast(digits, self.dialect.double_type)), otherwise=wide)
        return choice((fits, typed), otherwise=wide)

    def is_nan(self, field: Field) -> Tree | None:
        if self.nan_function and field.kind is Kind.FLOAT:
            return sql.call(self.nan_function, field.sql)
        return self.dialect.nan(field) if self.has_nan else None

    def float_text(self, number: Sql) -> Tree:
        """A float's exact text, by arithmetic alone, since engines print floats differently.

        Scaling by a power of 2 is exact on every engine. A float of ordinary size is scaled, and written as its whole
        part, "f", and its fraction. A tiny or huge one is its mantissa, "p", and its exponent, which takes far longer.
        """

        def power(exponent: Part) -> Tree:
            return sql.call("POWER", self.constant(2), exponent)

        def whole(value: Part) -> Tree:
            return self.as_text(sql.cast(value, self.dialect.integer_type))

        size = self.write(sql.call("ABS", number))
        scaled = self.write(operation(exp.Mul, number, self.constant(2**FLOAT_SHIFT)))
        floor = self.write(sql.call("FLOOR", scaled))
        fraction = operation(exp.Mul, operation(exp.Sub, scaled, floor), power(sql.integer(MANTISSA_BITS)))
        is_ordinary = exp.Between(
            this=sql.tree(size), low=power(sql.integer(-FLOAT_SHIFT)), high=power(sql.integer(MANTISSA_BITS))
        )
        # LN may be off in its last bit, so it only gives a power near the number, which is then put right.
        rounded = sql.call("ROUND", operation(exp.Mul, sql.call("LN", size), self.constant(1 / log(2))))
        near = self.write(sql.call("LEAST", sql.call("GREATEST", rounded, sql.integer(-1021)), sql.integer(1023)))
        below = choice((operation(exp.LT, size, power(near)), sql.integer(1)), otherwise=sql.integer(0))
        exponent = self.write(operation(exp.Sub, near, below))
        mantissa = operation(exp.Mul, operation(exp.Div, number, power(exponent)), power(sql.integer(MANTISSA_BITS)))
        is_whole = [
            operation(exp.LT, size, power(sql.integer(63))),
            operation(exp.EQ, number, sql.call("FLOOR", number)),
        ]
        return choice(
            *((self.equals(number, name), sql.text(name)) for name in (NOT_FINITE if self.has_nan else ())),
            (sql.all_of(is_whole), whole(number)),
            (is_ordinary, self.concatenated([whole(floor), sql.text("f"), whole(fraction)])),
            otherwise=self.concatenated([whole(mantissa), sql.text("p"), whole(exponent)]),
        )

    def equals(self, number: Sql, special: str) -> Tree:
        """The condition that a float is one of NOT_FINITE."""
        if self.nan_function and special == "NaN":
            return sql.call(self.nan_function, number)
        return operation(exp.EQ, number, self.constant(special))

    # Hashes

    def probe(self) -> Tree:
        """A constant that differs between servers whose hashes do."""
        return self.digest([])

    def digest(self, values: Sequence[Value]) -> Tree:
        """A hash of the values, with at least 60 good bits, for `as_integer`."""
        return self.short_sha256(self.joined(values) if values else sql.text(END), HEX_DIGITS)

    def distinct(self, values: Sequence[Value]) -> Tree:
        """An expression for COUNT(DISTINCT) of these values. Unlike `identity`, it may differ between engines."""
        first, *others = values
        if self.trusts_keys and any(each.read_as not in SHORT or each.element for each in values):
            return self.identity(values)
        if self.trusts_keys or others or first.element or first.read_as not in (Kind.INTEGER, Kind.TEXT):
            return self.joined(values)
        return first.field.sql if first.read_as is Kind.INTEGER else self.canonical(first)

    def identity(self, values: Sequence[Value]) -> Tree:
        """A label to group by, the same on both sides whatever the collation, that no planner takes for a key."""
        return self.short_sha256(self.joined(values), 32)

    def short_sha256(self, text: Part, digits: int) -> Tree:
        return sql.call("SUBSTRING", self.sha256(text), sql.integer(1), sql.integer(digits))

    def sha256(self, text: Part) -> Tree:
        """Of the UTF-8 bytes, in lower-case hex. MD5 is missing from new MySQL, and from servers in FIPS mode."""
        return sql.call("SHA2", text, sql.integer(256))

    def as_integer(self, digest: Sql) -> Tree:
        """A digest as a number from 0 to 2^63."""
        return sql.cast(self.concatenated([sql.text("0x"), digest]), self.dialect.integer_type)

    def packed(self, text: Part) -> Tree:
        """A group's texts joined by spaces, which is fetched many times faster than a row for each."""
        return self.call("STRING_AGG", text, sql.text(" "))

    def unpacked(self, words: str) -> list[str]:
        return words.split()

    # Aggregates

    def amount(self, value: Value) -> Tree:
        """The number that stands for a value in a sum: itself, its length, or its microseconds since 1970."""
        field = value.field
        if field.is_array:
            length = self.dialect.length(field)
            return sql.call("COALESCE", length, sql.integer(0)) if value.null_is_empty else length
        if field.kind in NUMBERS:
            return self.double(field, value.by_digits) if field.kind is Kind.FLOAT else field.sql
        if field.kind in TIMES:
            return self.microseconds(field)
        if field.kind is Kind.BOOLEAN:
            return self.bit(field)
        if field.kind is Kind.UUID and value.read_as is Kind.BYTES:
            return sql.only_if(sql.is_set(field.sql), sql.integer(UUID_BYTES))
        return self.size(field) if field.kind is Kind.BYTES else self.length(self.canonical(value))

    def length(self, text: Part) -> Tree:
        return self.call("LENGTH", text)

    def size(self, field: Field) -> Tree:
        return self.call("OCTET_LENGTH", field.sql)

    def microseconds(self, field: Field) -> Tree:
        raise self.unsupported(field)

    def total(self, amount: Part, field: Field | None = None) -> Tree:
        """An exact sum that does not overflow, as a number or its text: of integers, or of the field's own numbers."""
        is_exact = self.sums_exactly or (field and field.kind is Kind.DECIMAL)
        return self.call("SUM", amount if is_exact else sql.cast(amount, self.widest_exact))

    def deviation(self, amount: Part) -> Tree:
        return self.call("STDDEV_SAMP", amount)
