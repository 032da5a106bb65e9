"""A family's shards as a UNION ALL, in which each shard has the columns of the newest."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from meta_qa import sql
from meta_qa.integrations.bigquery.tables import SUFFIX
from meta_qa.metadata import Column, Kind, Table
from meta_qa.sql import Sql, Tree

Signature = tuple[str, bool, str]  # a column's name, whether it is an array, and its type


def union(family: Table, columns: Sequence[Column], shards: Sequence[Table]) -> Sql:
    """These top-level columns and the suffix, from each shard. What a shard lacks is NULL, as through a wildcard."""
    selects = []
    for shard in shards:
        values = [_aliased(_value(family, shard, each, sql.own_column("qa_d")), each) for each in columns]
        suffix = sql.named(sql.text(shard.name[-8:]), SUFFIX.name)
        source = sql.table(shard.name, family.schema, family.database)
        source.set("alias", exp.TableAlias(this=sql.bare("qa_d")))
        selects.append(_text(sql.select([*values, suffix], source)))
    return Sql(" UNION ALL ".join(selects))


def type_conflict(family: Table, columns: Sequence[Column], shards: Sequence[Table]) -> str:
    """Why these columns cannot be read together from the shards, if one has another type in some shard."""
    wanted = {column.path[0] for column in columns}
    for shard in shards:
        for column in family.columns:
            own = shard.column_names.get(column.name) if column.path[0] in wanted else None
            if own and signature(own) != signature(column):
                return (
                    f'"{column.name}" is {own.type} in {shard.name}, and {column.type} in the newest shard. '
                    "Leave that shard out with @window or a @where on _TABLE_SUFFIX, or change its type."
                )
    return ""


def signature(column: Column) -> Signature:
    """What must agree for two tables' columns to be read as one. Sizes and collations need not."""
    return column.name.casefold(), column.repeated, (column.data_type.element or column.data_type).name


def _members(table: Table, record: Column) -> list[Column]:
    return [column for column in table.columns if column.path[:-1] == record.path]


def _layout(table: Table, column: Column) -> list[Signature]:
    """The signatures of a column and of all the fields inside it, in order."""
    return [signature(column), *(inner for member in _members(table, column) for inner in _layout(table, member))]


def _value(family: Table, shard: Table, column: Column, holder: Tree) -> Tree:
    """A field of `holder`, which is a row or a record of the shard, in the type that the family gives it."""
    if not (own := shard.column_names.get(column.name)):
        if column.kind is Kind.OTHER:  # the catalog does not keep the type of a range's bounds
            return exp.Null()
        return sql.cast(exp.Array() if column.repeated else exp.Null(), _type(family, column))
    value = sql.dotted(holder.copy(), own.path[-1])
    if column.kind is not Kind.STRUCT or own.kind is not Kind.STRUCT or _layout(shard, own) == _layout(family, column):
        return value
    # A union matches the fields of records by position, so a record with other fields is built again.
    alias = f"qa_e{len(column.path)}"
    record = sql.own_column(alias) if column.repeated else value
    members = (_aliased(_value(family, shard, each, record), each) for each in _members(family, column))
    rebuilt = sql.call("STRUCT", *members)
    if not column.repeated:
        return sql.only_if(sql.is_set(value), rebuilt)
    elements = f"UNNEST({_text(value)}) AS {alias} WITH OFFSET AS {alias}_place"
    return sql.call("ARRAY", Sql(f"SELECT {_text(rebuilt)} FROM {elements} ORDER BY {alias}_place"))


def _type(family: Table, column: Column) -> str:
    name = (column.type.partition(" ")[0] if column in family.pseudo_columns else signature(column)[2]).upper()
    if column.kind is Kind.STRUCT:
        members = (f"{_text(sql.quoted(each.path[-1]))} {_type(family, each)}" for each in _members(family, column))
        name = f"STRUCT<{', '.join(members)}>"
    return f"ARRAY<{name}>" if column.repeated else name


def _aliased(value: Tree, column: Column) -> Tree:
    return exp.Alias(this=value, alias=sql.quoted(column.path[-1]))


def _text(tree: Tree) -> str:
    return tree.sql("bigquery")
