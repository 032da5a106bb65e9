"""Which rows a check judges: the table's filter, the check's own, its window, and the arrays it looks into."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from meta_qa import sql
from meta_qa.binding.skipped import Skipped, without_elements, without_record
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.measures import Condition, Filled, Meaning
from meta_qa.metadata import TIMES, Annotation, Argument, Call
from meta_qa.operators import Operator, Rule
from meta_qa.operators.arguments import Converter, read_amount, read_condition, read_name
from meta_qa.operators.context import Context, Expression, require_partition_filter, row_filter
from meta_qa.operators.definition import converted
from meta_qa.operators.times import since, until
from meta_qa.sql.fields import Arrays, Field, deepest
from meta_qa.text.times import shifted
from meta_qa.text.wording import counted, number

T = TypeVar("T")
TABLE_PARAMETERS = ("where", "window", "time_column")


class Scope(NamedTuple):
    arrays: Arrays = ()
    conditions: tuple[Condition, ...] = ()
    fields: tuple[Field, ...] = ()  # those that the conditions read
    words: str = ""  # the filters in words, for messages
    about: tuple[str, ...] = ()  # the same, for the check's id
    has_window: bool = False
    skipped: tuple[Skipped, ...] = ()  # the rows that pass its filters, and yet are not judged
    arrival_time: Field | None = None  # its window's time column, by which history counts the rows that arrived


EVERY_ROW = Scope()


def common_argument(call: Call, name: str, converter: Converter, context: Context) -> Any:
    """The value of an argument that any operator takes, or None."""
    for given, value in call.kwargs:
        if given == name and value is not None:
            return converted(converter, value, call.spots.get(name), context)
    return None


class Scopes:
    """The scopes of one table's checks."""

    def __init__(self, context: Context, annotation: Annotation, default_window: Decimal | None) -> None:
        self.context, self.annotation = context, annotation
        self.default_window = None  # --window applies only to a table that is partitioned by time
        if default_window is not None and (key := context.table.column_names.exact.get(context.table.partitioned_by)):
            self.default_window = default_window if key.kind in TIMES else None
        self.has_no_filter = self.default_window is None and not {"where", "window"} & annotation.params.keys()

    @cached_property
    def where(self) -> Expression | None:
        return self._parameter("where", lambda value: row_filter(str(value), self.context.table, self.context.subject))

    @cached_property
    def window(self) -> Decimal | None:
        days = self._parameter("window", lambda value: read_amount(_as_argument(value), self.context))
        return self.default_window if days is None else days

    def _parameter(self, name: str, convert: Callable[[Any], T]) -> T | None:
        if self.annotation.params.get(name) is None:
            return None
        try:
            return convert(self.annotation.params[name])
        except Mistake as mistake:
            raise mistake.reworded(f"the table's @{name}: {mistake.reason}", self.annotation.spots.get(name)) from None

    def mistakes(self) -> Iterator[Mistake]:
        """What is wrong with the table's own parameters, whether or not a check needs them."""
        for use in (
            lambda: self.where,
            lambda: self.window,
            lambda: self._parameter("time_column", lambda _: self.context.time_field(None)),
        ):
            try:
                use()
            except Mistake as mistake:
                yield mistake

    def scope(self, call: Call, operator: Operator, rule: Rule, context: Context) -> Scope:
        scope = self._scope(call, operator, rule, context)
        if context.table.needs_partition_filter and rule.measures:  # a monitor filters its own reads
            recent = tuple(condition for each in rule.measures for condition in each.own_filters())
            require_partition_filter(context.table, scope.conditions + recent, _partition_remedy(operator, context))
        return scope

    def _scope(self, call: Call, operator: Operator, rule: Rule, context: Context) -> Scope:
        checked, dialect = rule.array or context.subject.field, context.subject.dialect
        arrays = deepest(filter(None, (checked, *rule.fields)))
        record = _record(checked, rule, dialect) if checked else None
        if self.has_no_filter and not (call.kwargs or arrays or rule.within or record):
            return EVERY_ROW

        own_filter = common_argument(call, "where", read_condition, context)
        filters: list[Expression] = [each for each in (self.where, own_filter) if each]
        conditions = [each.condition for each in filters]
        fields = [field for each in filters for field in each.fields]
        words = [f"where {each.typed}" for each in filters]
        about = sorted(each.canonical for each in filters)

        days = common_argument(call, "window", read_amount, context)
        days = None if not operator.windowed else self.window if days is None else days
        arrival_time = None
        if days is not None:
            on = common_argument(call, "on", _read_on, context) or context.time_field(None)
            conditions.append(since(context.subject, on, shifted(context.subject.now, -days), or_null=True))
            # BigQuery's partition time is NULL for rows that have only just been streamed in.
            arrival_time = on if all(on.name != each.name for each in context.table.pseudo_columns) else None
            if rule.counts_arrivals and arrival_time:
                # It names no column to prune by, so that the window's other checks share their read with it.
                so_far = until(context.subject, on, shifted(context.subject.now, 1))
                conditions.append(replace(so_far, columns=frozenset()))
            fields.append(on)
            words.append(f"in the last {counted(days, 'day')} by {on.name}")
            about.append(f"{number(days)} days by {on.name}")
        elif "on" not in operator.parameters:  # it is unused without a window, but must still name a time column
            common_argument(call, "on", _read_on, context)

        for field in fields:
            if field.arrays != arrays[: len(field.arrays)]:
                raise Mistake(f'"{field.name}" is inside an array whose elements this check does not judge.')
        skipped: list[Skipped] = []
        if all(each.judges_rows for each in rule.measures):
            chosen = (*conditions, *rule.within)
            read_fields = [*filter(None, (checked, *rule.fields, *fields))]
            skipped += without_elements(context.table, arrays, chosen, read_fields, dialect) if arrays else ()
            if checked and record is not None:
                skipped += without_record(context.table, arrays, chosen, checked, dialect)
        if record is not None:
            meaning = Meaning(("has record", checked))
            conditions.append(Condition(dialect.write(sql.is_set(record)), frozenset(), meaning=meaning))
        conditions += rule.within
        return Scope(
            arrays,
            tuple(conditions),
            tuple(fields),
            " and ".join(words),
            tuple(about),
            days is not None,
            tuple(skipped),
            arrival_time,
        )


def _record(field: Field, rule: Rule, dialect: Dialect) -> sql.Tree | None:
    """The record that must not be NULL for the field to be judged. It is None where testing it would only add cost."""
    skips_nulls = rule.offending is not None and Filled(field) in rule.measures
    is_element = field.path[:-1] in field.arrays
    is_needless = (dialect.bills_bytes and skips_nulls) or (is_element and not dialect.has_null_elements)
    return None if is_needless else field.record


def _read_on(name: Argument, context: Context) -> Field:
    return context.time_field(read_name(name, context))


def _partition_remedy(operator: Operator, context: Context) -> str:
    by = context.table.partitioned_by
    if context.table.column(by).kind not in TIMES:
        return "a @where on it to the table, or where= to the check"
    if not operator.windowed:
        return f"on={by}, or a where= on it, to the check"
    time_column = "" if context.time_column in (None, by) else f"@time_column={by} and "
    return f"{time_column}@window=3, or a @where on it, to the table"


def _as_argument(value: Any) -> Any:
    """A parameter's value as a check's argument. A number is exact, even if it was in quotes."""
    text = str(value)
    return Decimal(text) if text.removeprefix("-").replace(".", "", 1).isdecimal() else text
