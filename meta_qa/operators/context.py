"""The table and column that a check is on, which decide what the names in its arguments mean."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.measures import Condition, Meaning
from meta_qa.metadata import TIMES, Column, Kind, Table
from meta_qa.operators.rules import Subject
from meta_qa.sql import Sql, Tree
from meta_qa.sql.fields import ROW, Field, deepest, field_of
from meta_qa.text.wording import listed

LOOKS_LIKE_SQL = re.compile(r"[(\[:+*/|']|\s-|^case\s", re.IGNORECASE)
DATE_FUNCTIONS = frozenset({"DATE", "DATE_FROM_UNIX_DATE", "MAKE_DATE", "PARSE_DATE", "SAFE.PARSE_DATE", "TO_DATE"})


@dataclasses.dataclass(frozen=True)
class Expression:
    """SQL from a description, once it has passed the guard."""

    typed: str
    canonical: str  # the same for any spelling
    sql: Sql
    fields: tuple[Field, ...]
    tree: Tree = dataclasses.field(compare=False)
    reads_clock: bool

    @property
    def meaning(self) -> Meaning:
        return Meaning(("sql", self.canonical, self.fields), self.reads_clock)

    @property
    def is_count(self) -> bool:
        return self.canonical.lower().startswith("count(")

    @property
    def condition(self) -> Condition:
        return Condition(self.sql, frozenset(field.name for field in self.fields), typed=True, meaning=self.meaning)


class Context(NamedTuple):
    """What is needed to look up the columns and tables that a check's arguments name."""

    table: Table
    subject: Subject
    time_column: str | None  # the table's @time_column
    find_table: Callable[[str, Table], Table]

    def field(self, name: str) -> Field:
        """A column by its full path, or by its name within the record that holds the checked one."""
        checked, names = self.subject.field, self.table.column_names
        is_nested = checked is not None and len(checked.path) > 1
        sibling = names.get(".".join((*checked.path[:-1], name))) if checked and is_nested else None
        return self._field_of(names.get(name) or sibling or names.find(name))

    def _field_of(self, column: Column) -> Field:
        checked = self.subject.field
        return field_of(self.table, column, elements=checked is not None and column.path in checked.arrays)

    def time_field(self, name: str | None, *, besides: Field | None = None) -> Field:
        """The time column: the one named, the table's own, the partitioning one, or the only one."""
        if name := name or self.time_column:
            if LOOKS_LIKE_SQL.search(name) and not self.table.column_names.get(name):
                return self._computed_time(name)
            field = self.field(name).taken_for(Kind.TIMESTAMP)
            if field.kind not in TIMES or field.is_array:
                raise Mistake(f"the time column {field} is not a date or a timestamp.")
            return field
        times = [c for c in self.table.column_names.exact.values() if c.kind in TIMES and not c.repeated]
        times = [column for column in times if besides is None or column.path != besides.path]
        partitioning = [column for column in times if column.name == self.table.partitioned_by]
        candidates = partitioning or [column for column in times if len(column.path) == 1] or times
        if len(candidates) == 1:
            return self._field_of(candidates[0])
        if not candidates:
            raise Mistake(f"it needs a time column, and the table has no {'other ' * bool(besides)}date or timestamp.")
        names = listed((f'"{column.name}"' for column in candidates), "or")
        raise Mistake(f"it needs a time column. Choose {names} with on=, or with @time_column= on the table.")

    def _computed_time(self, text: str) -> Field:
        """An expression as the time column. It is a timestamp, unless it plainly makes a date."""
        found = guarded_sql(text, self.table, self.subject, self._field_of, is_value=True)
        if not found.fields or found.reads_clock:
            raise Mistake("a row's time must come from its columns, and not from a constant or the clock.")
        dialect = self.subject.dialect
        value, kind = (sql.tree(found.sql), Kind.DATE) if _is_date(found) else dialect.as_time(found.sql)
        doubt = next(filter(None, (each.null_doubt for each in found.fields)), "")
        field = Field((found.canonical,), kind.name, kind, arrays=deepest(found.fields), null_doubt=doubt)
        return field._replace(computed=dialect.write(value), sources=found.fields)

    def expression(self, text: str, *, aggregate: bool = False) -> Expression:
        return guarded_sql(text, self.table, self.subject, self._field_of, aggregate=aggregate)


def _is_date(found: Expression) -> bool:
    """Whether it is a cast to DATE, a call that makes a date, or a choice among columns of dates."""
    function = found.tree.name if isinstance(found.tree, exp.Anonymous) else ""
    if function in ("COALESCE", "GREATEST", "LEAST") and found.canonical.count("(") == 1:
        return all(each.kind is Kind.DATE for each in found.fields)
    return function in DATE_FUNCTIONS or (function.endswith("CAST") and found.canonical.endswith(" AS DATE)"))


def guarded_sql(
    text: str,
    table: Table,
    it: Subject,
    field: Callable[[Column], Field],
    *,
    aggregate: bool = False,
    is_value: bool = False,
) -> Expression:
    """A user's SQL once the guard has accepted it: a condition, an aggregate or a row's value."""
    from meta_qa.sql import guard
    from meta_qa.sql.guard.arrays import require_arrays

    def reference(column: Column) -> Tree:
        return it.dialect.operand(field(column))

    found = guard.expression(
        text, syntax=it.dialect.syntax, table=table, reference=reference, now=it.now, aggregate=aggregate
    )
    fields = tuple(map(field, found.columns))
    require_arrays(found.tree, fields)
    is_lone_name = len(fields) == 1 and text.strip(' \t\n()"`').casefold() == fields[0].name.casefold()
    is_condition = not (aggregate or is_value)
    if is_lone_name and is_condition and fields[0].kind is not Kind.BOOLEAN:
        raise Mistake(f"{fields[0]} is not a condition. Compare it with something.")
    if found.lacks_condition and is_condition:
        raise Mistake(guard.conditions.NOT_A_CONDITION)
    if it.dialect.full_names:
        guard.qualify(found.tree, it.dialect.full_names)
    written = it.dialect.write(sql.parenthesised(found.tree.copy()))
    return Expression(text.strip(), found.canonical, written, fields, found.tree, found.reads_clock)


def row_filter(text: str, table: Table, it: Subject, alias: str = ROW) -> Expression:
    """A condition that keeps or drops whole rows of a table, and so reads no element of an array."""
    found = guarded_sql(text, table, it, lambda column: field_of(table, column, alias=alias))
    if nested := [field for field in found.fields if field.arrays]:
        raise Mistake(f'"{nested[0].name}" is inside an array, so it cannot filter whole rows.')
    return found


def require_partition_filter(table: Table, conditions: tuple[Condition, ...], remedy: str) -> None:
    names = {table.partitioned_by, *(column.name for column in table.pseudo_columns)}
    if table.needs_partition_filter and not any(names & each.columns for each in conditions):
        raise Mistake(f'{table.full_name} can only be read with a filter on "{table.partitioned_by}". Add {remedy}.')
