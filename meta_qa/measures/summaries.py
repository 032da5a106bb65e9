"""Measures that judge groups of rows, or the keys of two tables, in the warehouse. Only counts come back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Mistake
from meta_qa.measures.aggregates import Aggregate
from meta_qa.measures.definition import Condition, Meaning, Measure, Need, Parent
from meta_qa.measures.groups import ByValue
from meta_qa.metadata import Table
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import PARENT, Arrays, Field, Pairs

OWN, THEIRS, FIGURE = "qa_own", "qa_theirs", "qa_figure"


class Summary(Measure):
    """Several whole numbers from one select of its own, so that they all describe the same state of the table."""

    width = 2
    is_count = False

    def is_aggregate(self) -> bool:
        return False


def numbered(prefix: str, values: Iterable[Part]) -> list[Tree]:
    return [sql.named(value, f"{prefix}{position}") for position, value in enumerate(values)]


def own_columns(prefix: str, count: int) -> list[Tree]:
    return [sql.own_column(f"{prefix}{position}") for position in range(count)]


def group_by(select: exp.Select, keys: Iterable[Tree]) -> exp.Select:
    present = list(keys)
    select.set("group", exp.Group(expressions=present) if present else None)
    return select


def count_if(condition: Part | None) -> Tree:
    return sql.count(condition and sql.only_if(condition, sql.integer(1)))


@dataclass(frozen=True)
class BadGroups(Summary):
    """How many groups were judged, and how many are bad. The conditions name the figures qa_figure0 and so on."""

    by: tuple[Field, ...]
    figures: tuple[Measure, ...]
    names: tuple[str, ...]  # of the first figures, which samples show
    bad: Sql
    meaning: Meaning = field(compare=False)  # of `bad` and `judged`
    judged: Sql | None = None

    def identity(self) -> tuple[object, ...]:
        return "bad groups", self.by, self.figures, self.meaning

    def is_typed(self) -> bool:
        return any(each.is_typed() for each in self.figures)

    def listed_names(self) -> tuple[str, ...]:
        return *(each.name for each in self.by), *self.names

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        return sql.select_from([count_if(self.judged), count_if(self.bad)], self._groups(need, [], dialect))

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        groups = self._groups(need, numbered("qa_label", (ByValue(each).label(dialect) for each in self.by)), dialect)
        shown = [*own_columns("qa_label", len(self.by)), *own_columns(FIGURE, len(self.names))]
        return sql.filtered(sql.select_from(shown, groups), [self.bad])

    def _groups(self, need: Need, labels: Sequence[Tree], dialect: Dialect) -> exp.Select:
        figures = numbered(FIGURE, (each.aggregate(None, dialect) for each in self.figures))
        return group_by(need.rows([*labels, *figures], dialect), map(dialect.key, self.by))


@dataclass(frozen=True)
class Disagreements(Summary):
    """How many keys either table has, and for how many the figures differ or one table has no row.

    With no keys there is one figure. If both figures are counts, they follow as two more numbers.
    """

    figure: Aggregate
    target: Table
    target_figure: Aggregate  # under the alias PARENT
    target_columns: tuple[str, ...]  # that its figure reads
    target_arrays: Arrays
    target_filter: Condition | None
    pairs: Pairs
    agree: Sql  # a condition on qa_own and qa_theirs
    meaning: Meaning = field(compare=False)  # of `agree`
    gives_figures: bool = False
    width = 4
    judges_parent_rows = True

    def identity(self) -> tuple[object, ...]:
        theirs = self.target, self.target_figure, self.target_arrays, self.target_filter
        return "disagreements", self.figure, theirs, self.pairs, self.meaning

    def parents(self) -> tuple[Parent, ...]:
        filtered = sorted(self.target_filter.columns) if self.target_filter else ()
        return (Parent(self.target, (*(key.name for _, key in self.pairs), *self.target_columns, *filtered)),)

    def is_typed(self) -> bool:
        return True

    def validate(self, table: Table, dialect: Dialect) -> None:
        is_same = self.figure.meaning == self.target_figure.meaning and all(a.path == b.path for a, b in self.pairs)
        if self.target is table and is_same and not self.target_filter:
            raise Mistake("it compares the table with itself. Name another table, figure or key.")
        for pair in self.pairs:
            _comparable_keys(*pair, dialect)

    def listed_names(self) -> tuple[str, ...]:
        return *(key.name for key, _ in self.pairs), "figure", "target figure"

    def select(self, need: Need, dialect: Dialect) -> exp.Select:
        figures = (
            sql.cast(exp.Max(this=sql.own_column(name)) if self.gives_figures else sql.integer(0), dialect.integer_type)
            for name in (OWN, THEIRS)
        )
        has_figure = sql.any_of(sql.is_set(sql.own_column(name)) for name in (OWN, THEIRS))
        has_rows = exp.GT(this=sql.own_column("qa_rows"), expression=sql.integer(0))
        judged = None if self.pairs else sql.all_of([has_figure, has_rows])
        return sql.select_from([count_if(judged), count_if(self._bad()), *figures], self._keys(need, dialect))

    def counted_rows(self, need: Need, values: Sequence[Tree], dialect: Dialect) -> exp.Select:
        shown = [*own_columns("qa_label", len(self.pairs)), sql.own_column(OWN), sql.own_column(THEIRS)]
        return sql.filtered(sql.select_from(shown, self._keys(need, dialect, labelled=True)), [self._bad()])

    def _bad(self) -> Tree:
        has_both = exp.EQ(this=sql.own_column("qa_sides"), expression=sql.integer(2))
        both_null = sql.all_of(sql.is_null(sql.own_column(name)) for name in (OWN, THEIRS))
        return sql.not_true(sql.all_of([has_both, sql.any_of([self.agree, both_null])]))

    def _keys(self, need: Need, dialect: Dialect, *, labelled: bool = False) -> exp.Select:
        """A row for each key. A union pairs NULL keys on every engine, but a join is faster where it can."""
        keys, count = [_comparable_keys(*pair, dialect) for pair in self.pairs], len(self.pairs)

        def values(side: int, own: Part, theirs: Part) -> list[Tree]:
            labels = (sql.cast(ByValue(pair[side]).least_label(dialect), dialect.text_type) for pair in self.pairs)
            return [
                *numbered("qa_key", (each[side] for each in keys)),
                *(numbered("qa_label", labels) if labelled else ()),
                *(sql.named(own, OWN), sql.named(theirs, THEIRS)),
                *(() if count else [sql.named(sql.count(), "qa_rows")]),
            ]

        here = need.rows(values(0, self.figure.sql, exp.Null()), dialect)
        there = dialect.select(values(1, exp.Null(), self.target_figure.sql), self.target, self.target_arrays, PARENT)
        sql.filtered(there, [self.target_filter.sql] if self.target_filter else ())
        for side in (here, there):
            group_by(side, map(sql.integer, range(1, count + 1)))
        matches = [
            dialect.same_key(*pair, _column("qa_a", f"qa_key{n}"), _column("qa_b", f"qa_key{n}"))
            for n, pair in enumerate(self.pairs)
        ]
        if count and all(matches) and not labelled:
            return _joined(here, there, sql.all_of(matches))
        names = [OWN, THEIRS, *(f"qa_label{n}" for n in range(count) if labelled), *(() if count else ["qa_rows"])]
        merged = [*(sql.named(exp.Max(this=sql.own_column(n)), n) for n in names), sql.named(sql.count(), "qa_sides")]
        both = sql.union_all([here, there])
        return group_by(sql.select_from(merged, both, "qa_u"), own_columns("qa_key", count))


def _column(alias: str, name: str) -> Tree:
    return exp.Column(this=sql.bare(name), table=sql.bare(alias))


def _joined(here: exp.Select, there: exp.Select, on: Tree) -> exp.Select:
    for side in (here, there):
        side.append("expressions", sql.named(sql.integer(1), "qa_one"))
    sides = sql.named(sql.operation(exp.Add, _column("qa_a", "qa_one"), _column("qa_b", "qa_one")), "qa_sides")
    select = sql.select_from([_column("qa_a", OWN), _column("qa_b", THEIRS), sides], here, "qa_a")
    other = exp.Subquery(this=there, alias=exp.TableAlias(this=sql.bare("qa_b")))
    select.append("joins", exp.Join(this=other, side="FULL", on=on))
    return select


def _comparable_keys(own: Field, theirs: Field, dialect: Dialect) -> tuple[Tree, Tree]:
    """The two fields in forms that are equal, within a table and across the two, just when their values are."""
    if own.untyped or theirs.untyped:
        return exp.Null() if own.untyped else dialect.key(own), exp.Null() if theirs.untyped else dialect.key(theirs)
    if own.type == theirs.type and own.kind is theirs.kind:
        return dialect.key(own), dialect.key(theirs)
    if dialect.rounding(own, theirs):
        raise Mistake(f"{own} and {theirs} cannot be one key, as only one of them is exact.")
    if isinstance(match := dialect.joined(own, theirs), exp.EQ) and not dialect.lookup(own, theirs):
        return match.expression, match.this
    return dialect.lookup(own, theirs) or dialect.pair(own, theirs)
