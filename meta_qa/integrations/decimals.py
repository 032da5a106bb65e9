"""Constants for engines whose decimals have 38 digits.

Such an engine casts a column and the constants that it is compared with to one type. If they need more digits between
them, Spark rounds and Trino fails.
"""

from __future__ import annotations

from decimal import Context, Decimal

from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.metadata import Kind
from meta_qa.sql import Tree
from meta_qa.sql.fields import Field

MOST_DIGITS = 38
INTEGER_DIGITS = 20  # a constant with no point may count as this many, however small it is


class LimitedDecimals(Dialect):
    def fitted(self, value: Decimal, against: Field, rounding: str) -> Decimal:
        if against.kind not in (Kind.INTEGER, Kind.DECIMAL) or against.computed:
            return value
        whole, scale = digits(against)
        room = max(whole, INTEGER_DIGITS)  # the same for every constant, so that a list of them fits as well
        if value.adjusted() < room and room + max(scale, len(f"{value:f}".partition(".")[2])) <= MOST_DIGITS:
            return value
        if value.copy_abs() < 10**whole:
            near = value.quantize(Decimal(1).scaleb(-scale), rounding, Context(MOST_DIGITS + 1))
            if near.copy_abs() < 10**whole:
                return near
        return Decimal("Infinity").copy_sign(value)

    def number(self, value: Decimal, against: Field) -> Tree:
        if against.kind is not Kind.FLOAT and sum(map(str.isdigit, f"{value:f}".lstrip("-0"))) > MOST_DIGITS:
            raise Mistake(f"{self.name.title()} has no exact number of more than {MOST_DIGITS} digits.")
        return super().number(value, against)


def digits(field: Field) -> tuple[int, int]:
    """The digits of an exact number before and after its point."""
    own = field.data_type
    if field.kind is Kind.INTEGER:
        return len(str(2 ** (own.size or 64))), 0
    return (own.precision or 0) - (own.scale or 0), own.scale or 0
