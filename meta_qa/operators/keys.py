"""Operators on keys: uniqueness and relationships."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from meta_qa.errors import Mistake, UnknownName
from meta_qa.measures import Count, Orphans, Repeats
from meta_qa.metadata import Column, Table
from meta_qa.operators.arguments import ColumnName, ColumnNames, Flag, Name, NameList, TableName, Text, WrongArgument
from meta_qa.operators.context import Expression, require_partition_filter, row_filter
from meta_qa.operators.definition import operator
from meta_qa.operators.rules import Rule, Subject, Verdict, all_filled, require_comparable, require_groupable, tally
from meta_qa.sql.fields import PARENT, Field, Pairs, deepest, field_of
from meta_qa.text.wording import counted, listed


@operator("either")
def not_duplicates(it: Subject, *columns: ColumnName, nulls_equal: Flag = False) -> Rule:
    """A row fails when it repeats another's value, so `failed` is the judged rows less the distinct values.

    On a table, name the columns whose combination is unique. Rows with a NULL in it are not judged, unless
    `nulls_equal` makes NULL a value like any other. `unique` is another name for it, and gives the same id.

        @assert=[not_duplicates]
        @assert=[not_duplicates(order_id, line)]
    """
    if it.field and columns:
        raise Mistake("on a column it takes no names. For a combination, move it to the table's description.")
    if not it.field and not columns:
        raise Mistake("on a table it needs the columns that are unique together, as in not_duplicates(a, b).")
    if len(set(columns)) < len(columns):
        raise Mistake("a column is named twice.")
    if nulls_equal and len(columns) < 2:
        raise WrongArgument("nulls_equal", "nulls_equal is for a combination of columns. For one, add not_null.")
    fields = (it.field,) if it.field else tuple(sorted(columns))
    for field in fields:
        require_groupable(field)
        it.dialect.key(field)  # an engine that cannot tell these values apart says so now
    repeats = Repeats(fields, nulls_equal=nulls_equal)
    what = listed(field.name for field in columns) if columns else "value"

    def judge(total: int, rows: int, failed: int) -> Verdict:
        return tally(rows, failed, f"repeat another row's {what}", noun="row", total=total)

    measures = (Count(), Count() if nulls_equal else all_filled(it, fields), repeats)
    about = (*sorted(field.name for field in columns), *["", "nulls_equal"] * nulls_equal)
    return Rule(f"No two rows have the same {what}", measures, judge, about, columns, repeats)


@operator("either")
def related_to(
    it: Subject,
    table: TableName,
    column: Name | None = None,
    target_where: Text | None = None,
    keys: ColumnNames | None = None,
    target_keys: NameList | None = None,
) -> Rule:
    """A row fails when no row of `table` has its value.

    `table` is in the same schema, or is written `schema.table` or `project.dataset.table`. It may be outside the
    selection. `column` is by default the one of the same name, or else the target's one-column primary key.
    The target's own `@where` and `@window` never apply, since that would invent orphans: `target_where` filters it.

    On a table, `keys` are the columns of a key, and `target_keys` those that they point at, by default of the same
    names. A row with a NULL in its key is not judged.

        @assert=[related_to(customers, id)]
        @assert=[related_to(items, keys=[bill, n], target_keys=[id, n])]
    """
    if it.field and (keys or target_keys):
        raise Mistake("on a column it takes no keys. For a key of several, move it to the table's description.")
    if it.field:
        with in_target(table, "column" if column else "table"):
            key = field_of(table, _target(it.field, table, column), elements=True, alias=PARENT)
        pairs: Pairs = ((it.field, key),)
    elif keys and column is None:
        pairs = key_pairs(table, keys, target_keys)
    else:
        raise Mistake(f"on a table it takes keys, as in related_to({table.name}, keys=[a, b], target_keys=[x, y]).")
    for field, key in pairs:
        require_comparable(field, key, ordered=False)
        it.dialect.joined(field, key)  # an engine that cannot match these values says so now
        it.dialect.nan(key)
    where = target_filter(it, table, target_where)
    (field, key), *more = ordered = sorted(pairs)
    orphans = Orphans(field, table, key, where.condition if where else None, more=tuple(more))
    own, theirs = (", ".join(each.name for each in side) for side in zip(*pairs, strict=True))
    target = f"{table.full_name} ({theirs})" if more else f"{table.full_name}.{theirs}"
    among = f"{target} where {where.typed}" if where else target

    def judge(total: int, rows: int, failed: int) -> Verdict:
        return tally(rows, failed, f"have no match in {among}", noun="row" if keys else "value", total=total)

    about = [table.full_name, *(each.name for pair in ordered for each in pair)] if keys else [target]
    about += [where.canonical] if where else []
    measures = (Count(), all_filled(it, [field for field, _ in ordered]), orphans)
    words = f"Every {f'({own})' if keys else 'value'} is in {among}"
    return Rule(words, measures, judge, tuple(about), keys or (), orphans, link=(own, theirs))


@contextmanager
def in_target(table: Table, argument: str) -> Iterator[None]:
    """Report a mistake in this block as one in an argument that names something of the other table."""
    try:
        yield
    except Mistake as mistake:
        raise WrongArgument(argument, f"in {table.full_name}, {mistake.reason}", mistake) from None


def key_pairs(table: Table, keys: Sequence[Field], target_keys: Sequence[str] | None) -> Pairs:
    """Each column of a key, with its counterpart in the other table."""
    names = [key.name for key in keys] if target_keys is None else target_keys
    if len(names) != len(keys):
        raise WrongArgument("target_keys", f"it has {counted(len(keys), 'key')}, and target_keys names {len(names)}.")
    with in_target(table, "target_keys" if target_keys else "keys"):
        theirs = [field_of(table, table.column(name), elements=True, alias=PARENT) for name in names]
        deepest(theirs)
    return tuple(zip(keys, theirs, strict=True))


def target_filter(it: Subject, table: Table, target_where: str | None) -> Expression | None:
    try:
        where = row_filter(target_where, table, it, PARENT) if target_where is not None else None
    except Mistake as mistake:
        raise WrongArgument("target_where", mistake.reason, mistake) from None
    require_partition_filter(table, (where.condition,) if where else (), "target_where= with one")
    return where


def _target(field: Field, table: Table, name: str | None) -> Column:
    if name is not None:
        return table.column(name)
    if same := table.column_names.get(field.name) or table.column_names.get(field.path[-1]):
        return same
    if len(table.primary_key) == 1:
        return table.column(table.primary_key[0])
    example = "id" if "id" in table.column_names.exact else "column"
    raise UnknownName(
        f'no column "{field.name}" and no one-column primary key. Name one: related_to({table.name}, {example}).'
    )
