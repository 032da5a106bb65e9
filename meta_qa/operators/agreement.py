"""The operator that compares a figure of one table with that of another."""

from decimal import Decimal

from sqlglot import exp

from meta_qa import sql as build
from meta_qa.errors import Mistake
from meta_qa.measures import Aggregate, Meaning
from meta_qa.measures.summaries import OWN, THEIRS, Disagreements
from meta_qa.metadata import Kind, Table
from meta_qa.operators.arguments import Amount, ColumnNames, NameList, SqlAggregate, TableName, Text, WrongArgument
from meta_qa.operators.context import Expression, guarded_sql
from meta_qa.operators.definition import operator
from meta_qa.operators.groups import exact, is_finite
from meta_qa.operators.keys import in_target, key_pairs, target_filter
from meta_qa.operators.rules import Rule, Subject, Verdict, require_comparable, tally
from meta_qa.sql import Tree
from meta_qa.sql.fields import PARENT, deepest, field_of
from meta_qa.text.wording import listed, number


@operator("table", windowed=False)
def agrees_with(
    it: Subject,
    table: TableName,
    sql: SqlAggregate | None = None,
    target_sql: Text | None = None,
    keys: ColumnNames | None = None,
    target_keys: NameList | None = None,
    within: Amount = Decimal(0),
    target_where: Text | None = None,
) -> Rule:
    """A key fails when this table and `table` give different figures for it, or when only one of them has it.

    The figure is the aggregate `sql`, by default `count(*)`. `target_sql` and `target_keys` are those of the other
    table, and by default the same. `rows` and `failed` count keys, and NULL is a key like any other. With no `keys`
    there is one figure. Two figures may differ by `within`, which sums of floats need, as their rounding varies.
    Two NULL figures agree.

    The other table's `@where` never applies: `target_where` filters it. Its figures appear only in samples, unless they
    are counts.

        @assert=[agrees_with(staging.bills)]
        @assert=[agrees_with(items, 'sum(total)', target_sql='sum(amount)', keys=[id], target_keys=[bill], within=0.01)]
    """
    if target_keys and not keys:
        raise WrongArgument("target_keys", "target_keys needs keys, which name the same columns in this table.")
    own = sql or _target_aggregate(it, table, "count(*)")
    with in_target(table, "target_sql" if target_sql else "sql"):
        theirs = _target_aggregate(it, table, target_sql or own.typed)
    pairs = key_pairs(table, keys, target_keys) if keys else ()
    for field, key in pairs:
        require_comparable(field, key, ordered=False)
    where = target_filter(it, table, target_where)
    their_fields = [*theirs.fields, *(key for _, key in pairs)]
    for field in their_fields:
        if field.null_doubt:
            raise Mistake(f'in {table.full_name}, "{field.name}" is in doubt, as {field.null_doubt}')
    has_floats = any(field.kind is Kind.FLOAT for field in (*own.fields, *theirs.fields))
    has_counts = not pairs and _is_plain_count(own) and _is_plain_count(theirs)
    disagreements = Disagreements(
        Aggregate(own.sql, own.tree, Meaning((own.canonical,), own.reads_clock)),
        table,
        Aggregate(theirs.sql, theirs.tree, Meaning((theirs.canonical,), theirs.reads_clock)),
        tuple(field.name for field in theirs.fields),
        deepest(their_fields),
        where.condition if where else None,
        tuple(sorted(pairs)),
        it.dialect.write(_agree(it, within, has_floats)),
        Meaning((number(within), own.fields, theirs.fields)),
        has_counts,
    )
    here, there = own.typed, theirs.typed
    if pairs:
        here += f" by {listed(field.name for field, _ in pairs)}"
        there += f" by {listed(key.name for _, key in pairs)}"
    other = f"{table.full_name} where {where.typed}" if where else table.full_name
    other = f"{'that' if here == there else there} of {other}"
    margin = f" within {number(within)}" if within else ""

    def judge(counts: tuple[int, int, int, int]) -> Verdict:
        judged, failed, own_count, their_count = counts
        if pairs:
            return tally(judged, failed, f"do not agree{margin}: {here}, against {other}", noun="key")
        if not judged:
            return Verdict(None, "neither table has a figure to judge", 0, 0)
        found = f"{here} {'does not agree' if failed else 'agrees'} with {other}{margin}"
        return Verdict(not failed, f"{found}: {own_count:,} and {their_count:,}" if has_counts else found, 1, failed)

    about = [table.full_name, own.canonical, theirs.canonical, *(f.name for pair in sorted(pairs) for f in pair)]
    return Rule(
        f"{here} agrees with {other}{margin}",
        (disagreements,),
        judge,
        (*about, "", where.canonical if where else ""),
        (*(keys or ()), *own.fields),
        disagreements,
        limits=margin,
        link=(here, there),
    )


def _target_aggregate(it: Subject, table: Table, text: str) -> Expression:
    return guarded_sql(text, table, it, lambda column: field_of(table, column, alias=PARENT), aggregate=True)


def _is_plain_count(figure: Expression) -> bool:
    """Whether the whole figure is one count, unlike `count(*) * max(salary)`."""
    return figure.is_count and isinstance(figure.tree, exp.Anonymous | exp.Count)


def _agree(it: Subject, within: Decimal, has_floats: bool) -> Tree:
    def at_most(one: str, other: str) -> Tree:
        limit = build.operation(exp.Add, build.own_column(other), exact(it, within))
        return exp.LTE(this=build.own_column(one), expression=limit)

    equal = exp.EQ(this=build.own_column(OWN), expression=build.own_column(THEIRS))
    near = [at_most(OWN, THEIRS), at_most(THEIRS, OWN)] if within else [equal]
    return build.all_of([*near, is_finite(build.own_column(OWN)) if has_floats else None])
