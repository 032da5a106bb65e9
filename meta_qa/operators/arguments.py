"""The types that an operator's signature may use, each with the function that reads an argument as one."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, TypeAlias

from meta_qa.errors import Mistake
from meta_qa.metadata import Argument, Kind, Table
from meta_qa.operators.context import Context, Expression
from meta_qa.sql.fields import Field
from meta_qa.text.intervals import Interval, read_interval
from meta_qa.text.times import read_time

Converter: TypeAlias = Callable[[Argument, Context], Any]


class WrongArgument(Mistake):
    """A mistake that an operator finds in one of its arguments, so that the message can point at it."""

    def __init__(self, name: str, reason: str, cause: Mistake | None = None) -> None:
        super().__init__(reason)
        self.name, self.cause = name, cause


def shown(value: Argument) -> str:
    return "a list" if isinstance(value, tuple) else f"'{value}'" if isinstance(value, str) else str(value)


def read_number(value: Argument, context: Context) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        raise Mistake(f"expected a number, not {shown(value)}.")
    return Decimal(value)


def read_amount(value: Argument, context: Context) -> Decimal:
    if (number := read_number(value, context)) < 0:
        raise Mistake(f"expected 0 or more, not {value}.")
    return number


def read_count(value: Argument, context: Context) -> int:
    if (number := read_amount(value, context)) != int(number):
        raise Mistake(f"expected a whole number, not {value}.")
    return int(number)


def read_share(value: Argument, context: Context) -> Decimal:
    if not 0 <= (number := read_number(value, context)) <= 1:
        hint = f" For {value}%, write {number / 100}." if 1 < number <= 100 else ""
        raise Mistake(f"expected a share from 0 to 1, not {value}.{hint}")
    return number


def read_flag(value: Argument, context: Context) -> bool:
    if value not in (True, False):
        raise Mistake(f"expected true or false, not {shown(value)}.")
    return bool(value)


def read_text(value: Argument, context: Context) -> str:
    if not isinstance(value, str):
        raise Mistake(f"expected text in quotes, not {shown(value)}.")
    return value


def read_name(value: Argument, context: Context) -> str:
    """A name may look like a number, as a column called 2024 does."""
    return str(value) if type(value) is int else read_text(value, context)


def read_moment(value: Argument, context: Context) -> date | datetime:
    try:
        return read_time(read_text(value, context))
    except (ValueError, Mistake):
        raise Mistake(f"expected a date or time such as '2027-01-31', not {shown(value)}.") from None


def read_bound(value: Argument, context: Context) -> Decimal | date | datetime:
    return read_moment(value, context) if isinstance(value, str) else read_number(value, context)


def read_limit(value: Argument, context: Context) -> Decimal | date | datetime | time | Interval:
    """A bound, which on a column of times of day or of intervals is one of those."""
    kind = context.subject.field and context.subject.field.kind
    if kind is Kind.INTERVAL:
        if isinstance(value, str) and (interval := read_interval(value)):
            return interval
        raise Mistake(f"expected an interval such as '1 day 12 hours', not {shown(value)}.")
    if kind is Kind.TIME:
        with suppress(ValueError):
            if isinstance(value, str) and ":" in value and (of_day := time.fromisoformat(value)).tzinfo is None:
                return of_day
        raise Mistake(f"expected a time of day from '00:00' to '23:59:59.999999', not {shown(value)}.")
    return read_bound(value, context)


def read_column(value: Argument, context: Context) -> Field:
    return context.field(read_name(value, context))


def read_names(value: Argument, context: Context) -> tuple[str, ...]:
    """One name, or a list of them."""
    names = tuple(read_name(each, context) for each in (value if isinstance(value, tuple) else (value,)))
    if not names:
        raise Mistake("the list is empty. Name a column, or remove it.")
    return names


def read_columns(value: Argument, context: Context) -> tuple[Field, ...]:
    fields = tuple(map(context.field, read_names(value, context)))
    if len(set(fields)) < len(fields):
        raise Mistake("a column is named twice.")
    return fields


def read_column_or_number(value: Argument, context: Context) -> Field | Decimal:
    return context.field(value) if isinstance(value, str) else read_number(value, context)


def read_table(value: Argument, context: Context) -> Table:
    return context.find_table(read_name(value, context), context.table)


def read_condition(value: Argument, context: Context) -> Expression:
    return context.expression(read_text(value, context))


def read_aggregate(value: Argument, context: Context) -> Expression:
    return context.expression(read_text(value, context), aggregate=True)


def read_time_column(value: Argument, context: Context) -> Field:
    """On a column, that column, unless another is named."""
    checked = context.subject.field
    return checked if checked and value is None else context.time_field(None if value is None else str(value))


def read_other_time_column(value: Argument, context: Context) -> Field:
    return context.time_field(None if value is None else str(value), besides=context.subject.field)


IMPLIED: tuple[Converter, ...] = (read_time_column, read_other_time_column)  # they read a left-out argument, as None

Number: TypeAlias = Annotated[Decimal, read_number]
Amount: TypeAlias = Annotated[Decimal, read_amount]
Whole: TypeAlias = Annotated[int, read_count]
Share: TypeAlias = Annotated[Decimal, read_share]
Flag: TypeAlias = Annotated[bool, read_flag]
Text: TypeAlias = Annotated[str, read_text]
Name: TypeAlias = Annotated[str, read_name]
Moment: TypeAlias = Annotated[date | datetime, read_moment]
Bound: TypeAlias = Annotated[Decimal | date | datetime, read_bound]
Limit: TypeAlias = Annotated[Decimal | date | datetime | time | Interval, read_limit]
Constant: TypeAlias = Annotated[Argument, lambda value, context: value]
ColumnName: TypeAlias = Annotated[Field, read_column]
NameList: TypeAlias = Annotated[tuple[str, ...], read_names]
ColumnNames: TypeAlias = Annotated[tuple[Field, ...], read_columns]
ColumnOrNumber: TypeAlias = Annotated[Field | Decimal, read_column_or_number]
TableName: TypeAlias = Annotated[Table, read_table]
SqlCondition: TypeAlias = Annotated[Expression, read_condition]
SqlAggregate: TypeAlias = Annotated[Expression, read_aggregate]
TimeColumn: TypeAlias = Annotated[Field, read_time_column]
OtherTimeColumn: TypeAlias = Annotated[Field, read_other_time_column]


def require_bounds(low: Any, high: Any) -> None:
    if low is None and high is None:
        raise Mistake("it cannot fail without a bound. Give min=, max= or both.")
    if low is not None and high is not None and low > high:
        raise Mistake("it cannot pass, as min is above max. Swap them.")
