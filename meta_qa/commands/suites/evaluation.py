"""Evaluates one assert over the results that it names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

import duckdb
from sqlglot import exp

from meta_qa import sql
from meta_qa.commands.suites.asserts import Assert, AssertNode
from meta_qa.commands.suites.conditions import AssertTranslator
from meta_qa.commands.suites.scratch import ResultTable, ScratchColumn, ScratchDatabase
from meta_qa.errors import Mistake, did_you_mean
from meta_qa.sql import Tree
from meta_qa.text.wording import listed

MAX_PAIRS = 100_000_000  # rows of a cross product


class Evaluated(NamedTuple):
    rows: int
    failed: int
    samples: list[dict[str, Any]] | None = None  # the values that the first failing rows compared, if asked for
    unjoined: Mapping[str, int] = {}  # by query, its rows that found no partner in the join


def positions_of(wanted: str, names: Iterable[str]) -> list[int]:
    """The positions of a name among `names`: those that match exactly, or else those that differ only in case."""
    names = list(names)
    exact = [position for position, name in enumerate(names) if name == wanted]
    return exact or [position for position, name in enumerate(names) if name.lower() == wanted.lower()]


def evaluate(
    parsed: Assert, result_tables: Mapping[str, ResultTable], scratch: ScratchDatabase, samples: int
) -> Evaluated:
    """`result_tables` has the result of each query, under its name as the assert writes it."""
    columns = {name.text: _column(name, result_tables) for name in parsed.names()}
    sizes = {result_table.table: result_table.rows for result_table in result_tables.values()}
    queries = {result_table.table: name for name, result_table in result_tables.items()}
    if not all(result_table.columns for result_table in result_tables.values()):
        return Evaluated(0, 0)
    _refuse_cross_product(parsed.where, columns, sizes)
    try:
        try:
            return _evaluated(parsed, AssertTranslator(columns, scratch), queries, samples)
        except (duckdb.OutOfRangeException, duckdb.ConversionException, duckdb.BinderException):
            # Exact arithmetic may have overflowed.
            return _evaluated(parsed, AssertTranslator(columns, scratch, exact=False), queries, samples)
    except duckdb.ConversionException:  # whose message quotes the value
        texts = [name for name, column in columns.items() if column.kind == "text"]
        advice = f" Look at the values of {listed(texts)}." if texts else ""
        raise Mistake(f"text does not read as what it is compared with.{advice}") from None
    except duckdb.InvalidInputException as error:  # the translator's own `error(...)`
        raise Mistake(str(error).partition("\n")[0].partition(": ")[2]) from None
    except duckdb.Error as error:
        raise Mistake(f"DuckDB cannot evaluate it ({str(error).partition(':')[0].lower()}).") from None
    except RecursionError:
        raise Mistake("the assert nests too deeply. Split it.") from None


def _column(name: AssertNode, result_tables: Mapping[str, ResultTable]) -> ScratchColumn:
    query, _, wanted = name.text.partition(".")
    result_table = result_tables[query]
    if not result_table.columns and not result_table.rows:  # an empty JSON list does not tell its columns
        return ScratchColumn(wanted, "null", "VARCHAR", result_table.table, "")
    names = [column.name for column in result_table.columns]
    found = positions_of(wanted, names)
    if len(found) > 1:
        raise Mistake(f'{query} has {len(found)} columns named "{wanted}". Rename one.', name.spot)
    if not found:
        hint = did_you_mean(wanted, names) or f" It has: {', '.join(names)[:200]}."
        raise Mistake(f'{query} has no column "{wanted}".{hint}', name.spot)
    return result_table.columns[found[0]]


def _evaluated(parsed: Assert, translator: AssertTranslator, tables: Mapping[str, str], samples: int) -> Evaluated:
    """`tables` has the name of the query whose result each table holds."""

    def select(values: list[Tree], *conditions: Tree) -> exp.Select:
        sources: list[Tree] = [exp.table_(table) for table in tables] or [exp.select("1").subquery()]
        joins = [exp.Join(this=source) for source in sources[1:]]
        rows = exp.Select(expressions=values, from_=exp.From(this=sources[0]), joins=joins)
        return sql.filtered(rows, [parsed.where and translator.condition(parsed.where), *conditions])

    def broken() -> Tree:
        return sql.negated(sql.call("coalesce", translator.condition(parsed.claim), exp.false()))

    fetch, columns = translator.scratch.fetch, translator.columns
    joined = list(tables) if len(tables) > 1 else []
    paired = [sql.count(exp.Distinct(expressions=[exp.column("rowid", table)])) for table in joined]
    [(rows, failed, *found)] = fetch(select([sql.count(), sql.count(sql.only_if(broken(), sql.integer(1))), *paired]))
    unjoined = {
        tables[table]: count
        for table, with_partner in zip(joined, found, strict=True)
        if (count := _rows_before_join(table, parsed.where, translator) - with_partner)
    }
    if not (failed and columns and samples):
        return Evaluated(rows, failed, None, unjoined)
    shown = [sql.cast(column.sql, "VARCHAR") for column in columns.values()]
    first = select(shown, broken()).order_by(*(exp.column("rowid", table) for table in tables), copy=False)
    offending = fetch(first.limit(samples, copy=False))
    return Evaluated(rows, failed, [dict(zip(columns, row, strict=True)) for row in offending], unjoined)


def _rows_before_join(table: str, where: AssertNode | None, translator: AssertTranslator) -> int:
    """How many rows of one result meet the parts of `where` that are about that result alone."""
    own = [part for part in _conjuncts(where) if {translator.columns[n.text].table for n in part.names()} <= {table}]
    rows = exp.Select(expressions=[sql.count()], from_=exp.From(this=exp.table_(table)))
    return int(translator.scratch.fetch(sql.filtered(rows, map(translator.condition, own)))[0][0])


def _refuse_cross_product(
    where: AssertNode | None, columns: Mapping[str, ScratchColumn], sizes: Mapping[str, int]
) -> None:
    groups = {table: frozenset([table]) for table in sizes}
    for equality in (part for part in _conjuncts(where) if part.kind == "=="):
        left, right = ({columns[name.text].table for name in side.names()} for side in equality.parts)
        if left and right and not left & right:
            joined = frozenset().union(*(groups[table] for table in left | right))
            groups |= dict.fromkeys(joined, joined)
    largest = [max(sizes[table] for table in group) for group in set(groups.values())]
    if prod(largest) > max([MAX_PAIRS, *largest]):
        raise Mistake(
            f"this pairs every row with every other, which makes {prod(largest):,} rows (the limit is {MAX_PAIRS:,})."
            " Join the results, as in: where A.id == B.id"
        )


def _conjuncts(node: AssertNode | None) -> Iterator[AssertNode]:
    if node and node.kind == "&&":
        for part in node.parts:
            yield from _conjuncts(part)
    elif node:
        yield node
