"""A text file has no types of its own, so it is read by those of the table that it is compared with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from meta_qa.commands.compare.sides import TablePair, first_failure, take_measures
from meta_qa.config.file_settings import Declared
from meta_qa.datatypes import Kind
from meta_qa.errors import QueryError
from meta_qa.measures import Filled
from meta_qa.operators.rules import tally
from meta_qa.results import Result
from meta_qa.sql.fields import field_of


def adopt_partner_types(pair: TablePair) -> None:
    """Have each side that is a text file read its columns as the other side's types."""
    for side, other in (pair.sides, pair.sides[::-1]):
        if not side.table.is_text_file:
            continue
        types = {column.name: column.data_type for column in other.columns()}
        if other.table.is_text_file:
            # A decimal is compared with a float as a float, so it has to fit one.
            decimals = {column.name.casefold() for column in side.columns() if column.kind is Kind.DECIMAL}
            types = {n: each for n, each in types.items() if each.kind is Kind.FLOAT and n.casefold() in decimals}
        # Text that is too long for the other side can still be compared, and shown.
        unlimited = {name: each._replace(size=None) if each.kind is Kind.TEXT else each for name, each in types.items()}
        if unlimited:
            side.table = side.warehouse.with_types(side.table, {n: Declared(each) for n, each in unlimited.items()})


def type_failures(pair: TablePair, results: Sequence[Result]) -> Iterator[Result]:
    """A failure for each compared column with values that do not fit its type, and so were compared as NULL."""
    named = {result.column.casefold() for result in results if result.column}
    for side in (side for side in pair.sides if side.table.is_text_file):
        compared = (each for each in side.columns() if each.name in side.columns_read or each.name.casefold() in named)
        fields = [field_of(side.table, column) for column in compared if column.is_declared and column.written]
        [counts] = take_measures([side], [[Filled(each) for field in fields for each in (field.as_written, field)]])
        if failure := first_failure(counts.values()):
            side.failed_sql = failure.sql
            raise QueryError(failure.message)
        for field in fields:
            values = counts[Filled(field.as_written)]
            if failed := values - counts[Filled(field)]:
                message = f"in the {side.role}, {tally(values, failed, f'do not fit {field.type}').message}"
                yield pair.result("has_type", "fail", message, field.name, [side.role], rows=values, failed=failed)
