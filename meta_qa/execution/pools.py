"""Aggregates the rows of several tables in one step, on an engine that shuffles a whole read to count a key's values.

Each table gives its keys, and for any other count only a flag. So less is shuffled, and the engine plans one
aggregation in place of one for each table.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.execution import selects
from meta_qa.execution.selects import Read
from meta_qa.grouping import group_by
from meta_qa.measures import Measure, Repeats
from meta_qa.metadata import Kind
from meta_qa.sql import Sql, Tree

FLAG, EXTREME, INTEGER = "flag", "extreme", "integer"


class _Input(NamedTuple):
    """What an aggregate function takes from each row."""

    kind: str  # FLAG, EXTREME, or the type of a key
    sql: Sql


def key_types(read: Read) -> tuple[str, ...]:
    """Reads can be pooled if these are equal and not empty. A table with fewer keys would be shuffled by NULL."""
    if not all(need.measure.can_pool for need in read):
        return ()
    return tuple(sorted(_key_type(need.measure) for need in read if need.measure.hashes_rows))


def _key_type(measure: Measure) -> str:
    field = measure.fields[0] if isinstance(measure, Repeats) else None  # or else it is a hash
    return f"key {field.type}" if field and (field.is_array or field.kind is not Kind.INTEGER) else INTEGER


def pooled(reads: dict[int, Read], columns: Sequence[Sequence[int]], width: int, dialect: Dialect) -> exp.Select:
    """The union's row for each of these reads, by position. A read of no rows has none."""
    names: dict[tuple[str, Hashable], str] = {}
    inputs: dict[int, dict[str, Sql]] = {}
    values: list[dict[int, str]] = [{} for _ in range(width)]
    scoped = {position: selects.scoped(selects.with_row_counts(read), dialect) for position, read in reads.items()}
    for position, own in scoped.items():
        used: Counter[str] = Counter()
        named: dict[_Input, str] = {}
        for at, (measure, scope) in zip(columns[position], own.measures, strict=True):
            form, parts = _taken_apart(measure, scope, dialect)
            for part in parts:
                if part not in named:
                    used[part.kind] += 1
                    # A union would change the type of a least or greatest value, so each has a column to itself.
                    slot = part.kind, (used[part.kind], position if part.kind == EXTREME else None)
                    named[part] = names.setdefault(slot, f"qa_c{len(names)}")
            values[at][position] = form.format(*(named[part] for part in parts))
        inputs[position] = {name: part.sql for part, name in named.items()}
    padding = {name: Sql("FALSE" if kind == FLAG else "NULL") for (kind, _), name in names.items()}
    rows: list[Tree] = []
    for position, own in scoped.items():
        given = {"qa_read": Sql(str(position))} | padding | inputs[position]
        rows.append(own.rows([value if rows else sql.named(value, name) for name, value in given.items()]))
    select = sql.select_from([Sql("qa_read"), *(_by_read(each, len(reads)) for each in values)], sql.union_all(rows))
    select.set("group", exp.Group(expressions=[sql.own_column("qa_read")]))
    return select


def _by_read(values: dict[int, str], reads: int) -> Tree:
    """One column of the answer, from the SQL of its value for each read that has one."""
    alike = group_by(values, values.__getitem__)
    if not alike:
        return exp.Null()
    if len(alike) == 1 and len(values) == reads:
        return sql.tree(Sql(*alike))
    return sql.choice(*((sql.among(Sql("qa_read"), positions), Sql(text)) for text, positions in alike.items()))


@lru_cache(maxsize=8192)
def _taken_apart(measure: Measure, scope: Sql | None, dialect: Dialect) -> tuple[str, list[_Input]]:
    """A measure's aggregate with a placeholder for each input, and those inputs."""
    parts: list[_Input] = []

    def hoisted(node: Tree) -> Tree:
        if not isinstance(node, exp.AggFunc) or isinstance(value := node.this, exp.Star):
            return node
        name = sql.tree(Sql(f"{{{len(parts)}}}"))
        if isinstance(value, exp.Distinct):
            parts.append(_Input(_key_type(measure), dialect.write(value.expressions[0])))
            return sql.count(exp.Distinct(expressions=[name]))
        if isinstance(node, exp.Count):
            parts.append(_Input(FLAG, dialect.write(sql.is_set(value))))
            return sql.call("COUNT_IF", name)
        parts.append(_Input(EXTREME, dialect.write(value)))
        return type(node)(this=name)

    return dialect.write(sql.tree(measure.aggregate(scope, dialect)).transform(hoisted)), parts
