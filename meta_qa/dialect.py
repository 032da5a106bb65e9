"""How checks are written in standard SQL. Each warehouse overrides only what differs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from datetime import time as TimeOfDay
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import sqlglot
from sqlglot import exp

from meta_qa import sql
from meta_qa.datatypes import STANDARD, Types
from meta_qa.engines import by_dialect, exchange_rules
from meta_qa.engines.exchange import ExchangeRules
from meta_qa.errors import Mistake
from meta_qa.metadata import NUMBERS, TEXTS, TIMES, Kind, Table
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import ROW, Arrays, Field, reference

if TYPE_CHECKING:
    from meta_qa.sql.syntax import Syntax

SINGLE_PRECISION = (Decimal("1e-45"), Decimal("3.40282356e38"))  # beyond these a REAL is 0 or infinite


class Dialect:
    """A method may raise Mistake where its engine cannot give the answer that the others give."""

    name = ""  # sqlglot's name for it
    types: Types = STANDARD  # parses any spelling of one of its types
    text_type = "VARCHAR"
    double_type = "DOUBLE PRECISION"
    integer_type = "BIGINT"
    time_type = "TIME"
    timestamp_type = "TIMESTAMP"
    zoned_type: str | None = "TIMESTAMP WITH TIME ZONE"  # None where a constant has no zone, and the session is in UTC
    max_measures = 1000  # in one select list
    max_hash_tables: int | None = None  # in one query of small tables, where each takes memory however few its rows
    batch = 1  # how many reads of small tables go in one query
    union_batch = 0  # how many reads of any size go in one UNION ALL, where a query is costly to start
    pools_rows = False  # in such a union, keyed tables are counted together. It needs COUNT_IF and our `count_if`
    batches_any_type = True  # each is a statement of its own, or else only reads of one row of integers are batched
    columnar = True  # a second read costs only the columns that it names
    bills_bytes = False  # the bytes that a query reads are billed, so a second read costs money
    bills_column_once = False  # a statement pays for a column once, however many of its selects read it
    has_dry_run = False  # `Warehouse.cost` can price a query without running it
    nests_rows = False  # it has `nested`, so measures for each group can share a statement with the others
    has_null_elements = True  # a stored array can hold NULL
    has_ancient_times = False  # before the year 1, or -infinity, which Python has no value for
    has_infinite_times = False  # the text 'infinity' can stand for a time later than any other
    selects_keys = False  # a select list can repeat the `key` of text or an integer from GROUP BY, to show its value
    groups_keys = False  # a read of only a key's repeats is faster as a GROUP BY than as COUNT(DISTINCT)
    has_anti_join = False  # it has ANTI JOIN, and runs that faster than NOT EXISTS
    has_bitmaps = False  # it has `not_in_bitmap`, and runs that faster than NOT EXISTS
    nan_is_largest = True  # or else it cannot be stored, or fails every comparison by itself
    full_names: Mapping[str, str] = {}  # of the built-in functions that a user's function could shadow

    @cached_property
    def syntax(self) -> Syntax:
        """The SQL that users may write in descriptions: that of the built-in engine with this name, or the standard."""
        from meta_qa.sql.syntax import standard_syntax

        engine = by_dialect(self.name)
        return engine.load(engine.syntax) if engine and engine.syntax else standard_syntax(self.name)

    @cached_property
    def exchange(self) -> ExchangeRules:
        return exchange_rules(self.name)

    @cached_property
    def _writer(self) -> sqlglot.Dialect:
        return sqlglot.Dialect.get_or_raise(self.name)

    def write(self, tree: Tree, *, pretty: bool = False) -> Sql:
        """The tree as text, which can stand as a part of another. The tree may be changed on the way."""
        for written in tree.find_all(exp.Var, exp.DataType) if pretty else ():
            # A line break in SQL that is already text is inside a literal or a name, where an indent would change it.
            for key, text in list(written.args.items()):
                if isinstance(text, str):
                    written.set(key, text.replace("\n", self._writer.generator_class.SENTINEL_LINE_BREAK))
        return Sql(self._writer.generate(sql.grouped(tree), copy=False, pretty=pretty))

    def literals(self, *texts: str) -> str:
        """These texts as string constants, with commas between them."""
        return ", ".join(self.write(sql.text(text)) for text in texts)

    def quoted(self, *names: str) -> str:
        """These names in quotes, with dots between them."""
        return ".".join(self.write(sql.quoted(name)) for name in names)

    def combine(self, selects: Sequence[exp.Select], *, pretty: bool = False) -> str:
        """One query for several selects. If it is one statement, each of them has one row."""
        return ";\n".join(self.write(select, pretty=pretty) for select in selects)

    def split_answer(self, rows: Sequence[tuple[Any, ...]], selects: int) -> Iterable[Any]:
        """The values of those selects, in order, from the rows of the query that `combine` made."""
        return chain.from_iterable(rows)

    def nested(self, select: exp.Select) -> exp.Select:
        """A select of one value, which holds all the rows of this select."""
        raise NotImplementedError

    def nested_rows(self, value: Any) -> list[tuple[Any, ...]]:
        """Those rows, from that value as the driver gave it."""
        raise NotImplementedError

    def pasteable(self, query: str) -> str:
        """A SELECT of ours in a form that runs in the engine's own console."""
        return query

    def for_reading(self, select: exp.Select, tables: Sequence[Table]) -> str:
        """A select as a person would write it in that console. `tables` are those that it reads, its own first."""
        from meta_qa.sql.readable import readable

        query = self.write(select)
        before, found, after = self.pasteable(query).rpartition(query)
        return before + (found and readable(query, self.name, tables)) + after

    # Tables

    def table(self, table: Table) -> exp.Table:
        database = sql.quoted(table.database) if table.database else None
        return exp.Table(this=sql.quoted(table.name), db=sql.quoted(table.schema), catalog=database)

    def select(self, values: Iterable[Part], table: Table, arrays: Arrays = (), alias: str = ROW) -> exp.Select:
        """The values from each row of the table, or from each element of the innermost array."""
        source: Tree = exp.Table(this=exp.Var(this=f"({table.query})")) if table.query else self.table(table)
        if table.first_rows is not None:
            limit = exp.Limit(expression=sql.integer(table.first_rows))
            source = exp.Subquery(this=exp.Select(expressions=[exp.Star()], from_=exp.From(this=source), limit=limit))
        source.set("alias", exp.TableAlias(this=sql.bare(alias)))
        select = exp.Select(expressions=[sql.tree(value) for value in values], from_=exp.From(this=source))
        for depth, path in enumerate(arrays):
            elements = self.unnest(reference(path, arrays[:depth], alias), f"{alias}{depth + 1}")
            select.append("joins", exp.Join(this=elements, kind="CROSS"))
        return select

    def unnest(self, array: Tree, alias: str) -> Tree:
        names = exp.TableAlias(this=sql.bare(f"{alias}s"), columns=[sql.bare(alias)])
        return exp.Unnest(expressions=[array], alias=names)

    # Values

    def value(self, field: Field) -> Tree:
        """The field in a form to compare with `number`, `time` and `boolean`, and to take the greatest of."""
        return field.sql

    def operand(self, field: Field) -> Tree:
        """The field as SQL from a description sees it."""
        return self.value(field) if field.kind in NUMBERS else field.sql

    def present(self, field: Field) -> Tree:
        """Something that is NULL just where `not_null` fails."""
        return field.sql

    def string(self, value: str) -> Tree:
        """A constant to compare with `text`."""
        return sql.text(value)

    def boolean(self, value: bool) -> Tree:
        return exp.Boolean(this=value)

    def text(self, field: Field) -> Tree:
        """The field as text that compares by code point, with no CHAR padding."""
        return sql.cast(field.sql, self.text_type)

    def key(self, field: Field) -> Tree:
        """Something that is equal in two rows just when the field is. NaN equals itself."""
        return self.text(field) if field.kind is Kind.TEXT else field.sql

    def pair(self, left: Field, right: Field) -> tuple[Tree, Tree]:
        """Two fields of comparable kinds, in forms that compare alike on every engine."""
        kinds = {left.kind, right.kind}
        if kinds <= TEXTS and kinds != {Kind.UUID}:
            own, other = self.text(left), self.text(right)
            # A UUID is the same in either letter case.
            return (sql.call("LOWER", own), sql.call("LOWER", other)) if Kind.UUID in kinds else (own, other)
        if kinds <= TIMES and len(kinds) > 1:
            return self.utc(left, left.sql), self.utc(right, right.sql)
        if kinds <= NUMBERS and Kind.FLOAT in kinds and left.data_type != right.data_type:
            return sql.cast(left.sql, self.double_type), sql.cast(right.sql, self.double_type)
        return left.sql, right.sql

    def rounding(self, left: Field, right: Field) -> Tree | None:
        """The sign of left less right where `pair` makes them equal floats, if one is exact and the other a float.

        Past 2^53 a float has no room for every integer, so unequal numbers can be cast to the same one.
        """
        exact, other = (right, left) if left.kind is Kind.FLOAT else (left, right)
        if other.kind is not Kind.FLOAT or exact.kind not in (Kind.INTEGER, Kind.DECIMAL):
            return None
        whole_type, bits = self.whole_type(exact)
        value, nearest = self.write(self.value(exact)), self.write(sql.cast(self.value(exact), self.double_type))

        def is_under(power: int) -> Tree:
            return exp.LT(this=sql.call("ABS", nearest), expression=self.number(Decimal(2**power), other))

        def times(value: Part, factor: Decimal, like: Field) -> Tree:
            return exp.Mul(this=sql.tree(value), expression=self.number(factor, like))

        def sign(whole: Part, near: Part) -> Tree:
            # The greatest integer of a type is cast to a float that the type cannot hold, but it can hold half of that.
            half = self.write(sql.cast(times(near, Decimal("0.5"), other), whole_type))
            return sql.choice(
                (exp.GT(this=sql.minus(whole, half), expression=sql.tree(half)), sql.integer(above)),
                (exp.LT(this=sql.minus(whole, half), expression=sql.tree(half)), sql.integer(-above)),
                otherwise=sql.integer(0),
            )

        above, unit = 1 if exact is left else -1, Decimal(2**64)
        cases = [(is_under(53), sql.integer(0)), (is_under(bits), sign(value, nearest))]
        is_wide = exact.kind is Kind.DECIMAL or 10 ** (exact.data_type.precision or 0) > unit
        if is_wide and bits == 64:  # subtract the same multiple of 2^64 from both sides, which is exact
            units = self.write(sql.call("FLOOR", times(nearest, 1 / unit, other)))
            whole = sql.minus(value, times(sql.cast(units, whole_type), unit, exact))
            near = sql.parenthesised(sql.minus(nearest, times(units, unit, other)))
            cases.append((is_under(127), sign(self.write(whole), self.write(near))))
        return sql.choice(*cases, otherwise=sql.integer(-above if exact.kind is Kind.INTEGER else 0))

    def wide_integer(self, field: Field) -> Tree:
        """A whole number in a type where the difference of two is exact, or else an error."""
        return sql.cast(self.value(field), self.integer_type)

    def narrowed(self, number: Tree) -> Tree:
        """A whole number as `integer_type`. It is an error if it does not fit."""
        return sql.cast(number, self.integer_type)

    def whole_type(self, field: Field) -> tuple[str, int]:
        """The widest integer type that the engine subtracts exactly from the field, and its bits."""
        return self.integer_type, 64

    def ordered(self, left: Field, right: Field) -> tuple[Sql, Sql]:
        """Two values that are in the same order as the fields, even where `pair` rounds one."""
        first, second = map(self.write, self.pair(left, right))
        if (rounding := self.rounding(left, right)) is None:
            return first, second
        is_tie = self.write(exp.EQ(this=sql.tree(first), expression=sql.tree(second)))

        def unless_tied(value: Sql, instead: Tree) -> Sql:
            return self.write(sql.choice((is_tie, instead), otherwise=value))

        return unless_tied(first, rounding), unless_tied(second, sql.integer(0))

    def same_key(self, field: Field, other: Field, key: Tree, other_key: Tree) -> Tree | None:
        """That the keys of two fields are equal or both NULL, if a FULL JOIN on that is as fast as one on `=`."""
        return None

    def joined(self, child: Field, parent: Field) -> Tree:
        """The condition that a child's value is this parent's."""
        value, key = self.pair(child, parent)
        return exp.EQ(this=key, expression=value)

    def lookup(self, child: Field, parent: Field) -> tuple[Tree, Tree] | None:
        """The two sides of a NOT IN, on an engine that would run NOT EXISTS once for each row."""
        return None

    def shown(self, field: Field) -> Tree:
        """The field in a form that the driver can always fetch, for samples."""
        is_plain = field.kind in (Kind.INTEGER, Kind.FLOAT, Kind.BOOLEAN) and not field.is_array
        return field.sql if is_plain else sql.cast(field.sql, self.text_type)

    # Numbers

    def number(self, value: Decimal, against: Field) -> Tree:
        """An exact number, or the nearest float of the field's own width. An infinity from `fitted` is a float."""
        if against.kind is not Kind.FLOAT and not value.is_infinite():
            return exp.Literal(this=f"{value:f}", is_string=False)
        is_single = self.is_single(against) and SINGLE_PRECISION[0] < abs(value) < SINGLE_PRECISION[1]
        return sql.cast(sql.text(str(value)), "REAL" if is_single else self.double_type)

    def fitted(self, value: Decimal, against: Field, rounding: str) -> Decimal:
        """The number, or if the engine cannot hold it against the field, the next in that direction that it can."""
        return value

    def is_single(self, field: Field) -> bool:
        return field.kind is Kind.FLOAT and field.data_type.size == 32

    def nan(self, field: Field) -> Tree | None:
        """The condition that the field is NaN, where the engine takes NaN for the largest number."""
        if field.kind is not Kind.FLOAT or not self.nan_is_largest:
            return None
        return exp.EQ(this=field.sql, expression=sql.cast(sql.text("NaN"), self.double_type))

    # Times

    def time(self, moment: datetime, against: Field) -> Tree:
        """A UTC time as a constant of the field's own kind, so that the column needs no cast."""
        if against.kind is Kind.DATE:
            return sql.cast(sql.text(moment.date().isoformat()), "DATE")
        if against.kind is Kind.TIMESTAMPTZ and self.zoned_type:
            return sql.cast(sql.text(moment.isoformat(" ")), self.zoned_type)
        return sql.cast(sql.text(moment.replace(tzinfo=None).isoformat(" ")), self.timestamp_type)

    def as_time(self, value: Part) -> tuple[Tree, Kind]:
        """A user's expression as a timestamp, and the kind that it then has. The session is in UTC."""
        kind = Kind.TIMESTAMPTZ if self.zoned_type else Kind.TIMESTAMP
        return sql.cast(value, self.zoned_type or self.timestamp_type), kind

    def time_of_day(self, value: TimeOfDay) -> Tree:
        return sql.cast(sql.text(value.isoformat()), self.time_type)

    def interval(self, seconds: Decimal) -> Tree:
        return sql.cast(sql.text(f"{seconds:f} seconds"), "INTERVAL")

    def fills_null_times(self, field: Field) -> bool:
        """Whether `value` gives a time to the rows that have none here yet, such as those in a streaming buffer."""
        return False

    def utc(self, field: Field, value: Tree) -> Tree:
        """A value of the field's type as a time without a zone, whatever the session's zone."""
        if field.kind is Kind.TIMESTAMPTZ:
            return exp.Paren(this=exp.AtTimeZone(this=value, zone=sql.text("UTC")))
        return value

    def day(self, field: Field, value: Tree) -> Tree:
        """The date in UTC of a time that is in the form that `value` gives to the field."""
        return value if field.kind is Kind.DATE else sql.cast(self.utc(field, value), "DATE")

    def day_number(self, day: Part) -> Tree:
        """The days from 1970-01-01 to a date that `day` gave, as an integer."""
        return sql.operation(exp.Sub, day, sql.cast(sql.text("1970-01-01"), "DATE"))

    def date_part(self, unit: str, time: Part) -> Tree:
        """The YEAR, MONTH or HOUR of a value that `day` or `utc` gave, as an integer."""
        return sql.cast(sql.extracted(unit, time), self.integer_type)

    def hour(self, field: Field, value: Tree) -> Tree:
        """The hour in UTC of such a time, as a whole number."""
        return sql.cast(sql.extracted("HOUR", self.utc(field, value)), self.integer_type)

    # Text and arrays

    def has_element(self, array: Field, element: Field, constant: Tree) -> Tree:
        """The condition that the constant is among the array's elements, or their fields. It may be NULL if not."""
        is_it = exp.EQ(this=self.text(element) if element.kind in TEXTS else self.value(element), expression=constant)
        return self.any_element(array.sql, f"{element.alias}{len(element.arrays)}", is_it)

    def any_element(self, array: Tree, alias: str, condition: Tree) -> Tree:
        """That the condition holds for some element of the array, which it calls by this alias."""
        elements = exp.From(this=self.unnest(array, alias))
        return exp.Exists(this=sql.filtered(exp.Select(expressions=[sql.integer(1)], from_=elements), [condition]))

    def length(self, field: Field) -> Tree:
        """Code points of text, or elements of an array."""
        return exp.ArraySize(this=field.sql) if field.is_array else exp.Length(this=self.text(field))

    def matches(self, field: Field, pattern: str) -> Tree:
        """The condition that the whole value matches a valid RE2 pattern."""
        raise Mistake(f"{self.name} cannot match a regular expression exactly as RE2 does.")

    # Measures

    def count_if(self, condition: Part | None, scope: Sql | None) -> Tree:
        """How many rows in the scope meet a boolean condition, which is not evaluated for the other rows."""
        if scope is None and condition is None:
            return sql.count()
        return sql.count(sql.only_if(scope, sql.only_if(condition, sql.integer(1))))

    def count_values(self, field: Field, scope: Sql | None) -> Tree:
        return sql.count(sql.only_if(scope, field.sql))

    def count_nulls(self, value: Tree, scope: Sql | None) -> Tree:
        return sql.minus(self.count_if(None, scope), sql.count(sql.only_if(scope, value)))

    def before_grouping(self, rows: exp.Select) -> exp.Select:
        """A select whose computed values fall into few groups, with any change that makes a GROUP BY over it faster."""
        return rows

    def key_hash(self, fields: Sequence[Field]) -> Tree | None:
        """A 64-bit hash that is equal wherever the fields' `key`s are, if the engine counts those faster than keys."""
        return None

    def not_in_bitmap(self, place: Tree, places: exp.Select, size: int) -> Tree:
        """That a number from 0 to below `size` is not among such numbers in the select's column `qa_place`."""
        raise NotImplementedError

    def distinct_in_words(self, field: Field) -> tuple[Tree, Tree] | None:
        """With `groups_keys`, for integers as bits: the number of a value's word, and the count of a word's values."""
        return None

    def distinct_in_range(self, field: Field, low: int, high: int) -> Tree | None:
        """A faster count of distinct integers known to lie in a narrow range, if the engine has one."""
        return None
