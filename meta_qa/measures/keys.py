"""Measures of a key, which may have several columns: its repeats, and its values that a parent table lacks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.helper import find_new_name

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.measures.definition import Condition, Measure, Need, Parent
from meta_qa.metadata import Kind, Table
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import PARENT, Field, deepest


@dataclass(frozen=True)
class Repeats(Measure):
    """The number of rows with no NULL in these fields, less the number of their distinct combinations."""

    fields: tuple[Field, ...]
    span: tuple[int, int] | None = None  # a narrow range that is known to hold every value
    nulls_equal: bool = False  # rows with a NULL count too; only for several fields
    counts_faults = True
    hashes_rows = True
    can_pool = True

    def identity(self) -> tuple[object, ...]:
        return "repeats", self.fields, self.nulls_equal

    def is_aggregate(self) -> bool:
        return len(self.fields) == 1

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        [field] = self.fields
        quick = dialect.distinct_in_range(field, *self.span) if self.span and scope is None else None
        distinct = quick or sql.count(exp.Distinct(expressions=[sql.only_if(scope, dialect.key(field))]))
        return sql.minus(dialect.count_values(field, scope), distinct)

    def select_alone(self, need: Need, dialect: Dialect) -> exp.Select | None:
        if not dialect.groups_keys:
            return None
        [field] = self.fields
        key, distinct = dialect.distinct_in_words(field) or (dialect.key(field), sql.integer(1))
        return _repeats_by_group(need, key, distinct, dialect)

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        by = grouping.keys if (grouping := need.measure.groups()) else ()
        keys = {f"qa_key{position}": each.key(dialect) for position, each in enumerate(by)}
        labels = {f"qa_label{position}": each.label(dialect) for position, each in enumerate(by)}
        values = [sql.named(value, name) for name, value in (keys | labels | {"qa_copies": sql.count()}).items()]
        repeated = self._judged_rows(need, values, dialect)
        positions = map(sql.integer, range(1, len(by) + 1))
        repeated.set("group", exp.Group(expressions=[*positions, *map(dialect.key, self.fields)]))
        repeated.set("having", exp.Having(this=exp.GT(this=sql.count(), expression=sql.integer(1))))
        total = _total(sql.minus(sql.own_column("qa_copies"), sql.integer(1)), dialect)
        select = sql.select_from([*(exp.Min(this=sql.own_column(name)) for name in labels), total], repeated)
        select.set("group", exp.Group(expressions=[*map(sql.own_column, keys)]) if by else None)
        return select

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        copies = exp.Window(this=sql.count(), partition_by=[*map(dialect.key, self.fields)], over="OVER")
        counter = find_new_name({column.name.casefold() for column in need.table.columns}, "qa_copies")
        shown = [sql.own_column(each.alias) if each.alias else each.copy() for each in values]
        inner = self._judged_rows(need, [*values, sql.named(copies, counter)], dialect)
        repeated = exp.GT(this=sql.own_column(counter), expression=sql.integer(1))
        return sql.filtered(sql.select_from(shown, inner), [repeated])

    def _judged_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        return need.rows(values, dialect, *(sql.is_set(field.sql) for field in self.fields if not self.nulls_equal))


@dataclass(frozen=True)
class RepeatedHashes(Measure):
    """As `Repeats`, but of the keys' hashes. Equal keys have equal hashes, so this is never the smaller count."""

    repeats: Repeats
    is_alone: bool = False  # in a select of its own, where sorting the hashes takes less time and memory
    counts_faults = True
    hashes_rows = True
    can_pool = True

    def identity(self) -> tuple[object, ...]:
        return "repeated hashes", self.repeats

    def is_aggregate(self) -> bool:
        return not self.is_alone

    def aggregate(self, scope: Sql | None, dialect: Dialect) -> Part:
        hashed, filled = self._hashed(dialect)
        judged = dialect.write(sql.all_of([scope, *filled])) if scope or filled else None
        distinct = sql.count(exp.Distinct(expressions=[sql.only_if(judged, hashed)]))
        if len(filled) == 1:  # the same count as that of the column's values, which the engine then takes once
            return sql.minus(dialect.count_values(self.repeats.fields[0], scope), distinct)
        return sql.minus(sql.count(sql.only_if(judged, sql.integer(1))), distinct)

    def select_alone(self, need: Need, dialect: Dialect) -> exp.Select | None:
        if not dialect.groups_keys:
            return None
        hashed, filled = self._hashed(dialect)
        key = sql.only_if(sql.all_of(filled) if filled else None, hashed)
        return _repeats_by_group(need, key, sql.integer(1), dialect)

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        hashed, filled = self._hashed(dialect)
        hashes = need.rows([sql.named(hashed, "qa_hash")], dialect, *filled)
        copy = exp.Window(this=sql.call("ROW_NUMBER"), partition_by=[sql.own_column("qa_hash")], over="OVER")
        copies = sql.select_from(values, sql.select_from([sql.named(copy, "qa_copy")], hashes))
        return sql.filtered(copies, [exp.GT(this=sql.own_column("qa_copy"), expression=sql.integer(1))])

    def _hashed(self, dialect: Dialect) -> tuple[Tree, list[Tree]]:
        """The hash of a row's key, and the conditions under which the row is judged."""
        hashed = dialect.key_hash(self.repeats.fields)
        assert hashed is not None
        return hashed, [sql.is_set(field.sql) for field in self.repeats.fields if not self.repeats.nulls_equal]


@dataclass(frozen=True)
class Orphans(Measure):
    """How many rows have a key that no row of the parent has. A row with a NULL in its key is not counted."""

    field: Field
    parent: Table
    key: Field  # the parent's, under the alias PARENT
    parent_filter: Condition | None = None
    known: tuple[int, int] | None = None  # a range of integers that the parent is known to have in full
    more: tuple[tuple[Field, Field], ...] = ()  # the rest of a key of several columns, as pairs of `field` and `key`
    counts_faults = True

    @property
    def pairs(self) -> tuple[tuple[Field, Field], ...]:
        return (self.field, self.key), *self.more

    def identity(self) -> tuple[object, ...]:
        return "orphans", self.pairs, self.parent, self.parent_filter

    def parents(self) -> tuple[Parent, ...]:
        filtered = sorted(self.parent_filter.columns) if self.parent_filter else ()
        return (Parent(self.parent, (*(key.name for _, key in self.pairs), *filtered)),)

    def is_typed(self) -> bool:
        return bool(self.parent_filter and self.parent_filter.typed)

    def validate(self, table: Table, dialect: Dialect) -> None:
        if self.parent is table and all(field.path == key.path for field, key in self.pairs):
            raise Mistake("it cannot fail, as it relates the column to itself. Name the column that it points at.")
        if self.more:
            self._unmatched(dialect)

    def is_aggregate(self) -> bool:
        return False

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        is_unknown = None
        if self.known:
            low, high = map(sql.integer, self.known)
            is_unknown = sql.negated(exp.Between(this=self.field.sql, low=low, high=high))
        filled = [sql.is_set(field.sql) for field, _ in self.pairs]
        if dialect.has_anti_join and not any(key.arrays or dialect.rounding(field, key) for field, key in self.pairs):
            parent = dialect.select((), self.parent, alias=PARENT).args["from_"].this
            select = need.rows(values, dialect, *filled, is_unknown)
            select.append("joins", exp.Join(this=parent, kind="ANTI", on=sql.all_of(self._matches(dialect))))
            return select
        return need.rows(values, dialect, *filled, is_unknown, self._unmatched(dialect))

    def _matches(self, dialect: Dialect) -> list[Part | None]:
        """The conditions under which a row of the parent is a row's match."""
        equal = [dialect.joined(field, key) for field, key in self.pairs]
        numbers = [sql.negated(nan) for _, key in self.pairs if (nan := dialect.nan(key))]
        return [*equal, *numbers, self.parent_filter.sql if self.parent_filter else None]

    def _unmatched(self, dialect: Dialect) -> Tree:
        narrowing = self.parent_filter.sql if self.parent_filter else None
        arrays = deepest(key for _, key in self.pairs)
        exact = [_is_exact(field, key, dialect) for field, key in self.pairs]
        sides = [found for field, key in self.pairs if (found := dialect.lookup(field, key))]
        if len(sides) == len(self.pairs):
            # A test of exactness reads only the side that is not a float, so it stands on that side.
            is_float = [field.kind is Kind.FLOAT for field, _ in self.pairs]
            of_parent = [test for test, floats in zip(exact, is_float, strict=True) if floats]
            of_child = [test for test, floats in zip(exact, is_float, strict=True) if not floats]
            keys = dialect.select([key for _, key in sides], self.parent, arrays, PARENT)
            sql.filtered(keys, [*(sql.is_set(key.sql) for _, key in self.pairs), narrowing, *of_parent])
            value = exp.Tuple(expressions=[value for value, _ in sides]) if self.more else sides[0][0]
            return sql.negated(sql.all_of([exp.In(this=value, query=exp.Subquery(this=keys)), *of_child]))
        parents = dialect.select([sql.integer(1)], self.parent, arrays, PARENT)
        return exp.Not(this=exp.Exists(this=sql.filtered(parents, [*self._matches(dialect), *exact])))


@dataclass(frozen=True)
class NotInBitmap(Measure):
    """As `Orphans`, but blind to the parent's integer keys outside a span. So it is never the smaller count."""

    orphans: Orphans
    span: tuple[int, int]
    counts_faults = True

    def identity(self) -> tuple[object, ...]:
        return "not in bitmap", self.orphans, self.span

    def parents(self) -> tuple[Parent, ...]:
        return self.orphans.parents()

    def is_aggregate(self) -> bool:
        return False

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        field, key = self.orphans.field, self.orphans.key
        low, high = (dialect.write(sql.cast(sql.text(str(bound)), dialect.integer_type)) for bound in self.span)

        def is_within(each: Field) -> Tree:
            return exp.Between(this=each.sql, low=sql.tree(low), high=sql.tree(high))

        def place(each: Field) -> Tree:
            return sql.operation(exp.Sub, each.sql, low)

        places = dialect.select([sql.named(place(key), "qa_place")], self.orphans.parent, key.arrays, PARENT)
        is_missing = dialect.not_in_bitmap(
            place(field), sql.filtered(places, [is_within(key)]), self.span[1] - self.span[0] + 1
        )
        return need.rows(values, dialect, sql.choice((is_within(field), is_missing), otherwise=sql.is_set(field.sql)))


def _repeats_by_group(need: Need, key: Tree, distinct: Tree, dialect: Dialect) -> exp.Select:
    """The need's repeats and its rows, given the distinct values that share a key. A NULL key has no repeats."""
    values = {"qa_key": key, "qa_repeats": sql.minus(sql.count(), distinct), "qa_rows": sql.count()}
    groups = need.rows([sql.named(value, name) for name, value in values.items()], dialect)
    groups.set("group", exp.Group(expressions=[key.copy()]))
    repeats = sql.only_if(sql.is_set(sql.own_column("qa_key")), sql.own_column("qa_repeats"))
    return sql.select_from([_total(repeats, dialect), _total(sql.own_column("qa_rows"), dialect)], groups)


def _total(counts: Tree, dialect: Dialect) -> Tree:
    return sql.cast(exp.Coalesce(this=exp.Sum(this=counts), expressions=[sql.integer(0)]), dialect.integer_type)


def _is_exact(field: Field, key: Field, dialect: Dialect) -> Tree | None:
    """The condition that a match between an exact number and a float does not rest on rounding."""
    rounding = dialect.rounding(field, key)
    return rounding and exp.EQ(this=rounding, expression=sql.integer(0))
