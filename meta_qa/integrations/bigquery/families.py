"""How a statement reads a family of shards: by its wildcard where BigQuery allows that, or else as a union."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress

import sqlglot
from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import MetaQaError, QueryError
from meta_qa.integrations.bigquery.catalog import CatalogReader
from meta_qa.integrations.bigquery.tables import SUFFIX, columns_of, prefix_of
from meta_qa.integrations.bigquery.unions import Signature, signature, type_conflict, union
from meta_qa.metadata import Column, Table
from meta_qa.sql import Sql, Tree

MAX_TABLES = 1000  # that one query may name
FAMILY = "family"  # in the meta of a table's node: its key among the known families
COMPARISONS: dict[type[exp.Expr], Callable[[str, str], bool]] = {
    exp.EQ: operator.eq,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
}


class Families:
    """The dialect marks each reference to a family. Wildcard or union is chosen when the statement is written."""

    def __init__(self, reader: CatalogReader) -> None:
        self.reader = reader
        self.known: dict[str, Table] = {}
        self._wildcard_columns: dict[str, set[Signature] | None] = {}  # None where BigQuery refuses the wildcard
        self._type_conflicts: dict[Sql, str] = {}  # for a union, why its shards cannot be read together
        self._with_wildcards: dict[str, Tree] = {}  # statements by their text, before their sources were chosen

    def mark(self, select: exp.Select, family: Table) -> None:
        self.known[key := f"{family.database}.{family.full_name}"] = family
        select.args["from_"].this.meta[FAMILY] = key

    def write(self, tree: Tree, write: Callable[[Tree], Sql]) -> Sql:
        if not (references := _references(tree)):
            return write(tree)
        original = tree.copy()
        has_wildcard = [self._choose_source(reference) for reference in references]
        text = write(tree)
        if any(has_wildcard):
            self._with_wildcards[text] = original
        return text

    def without_wildcards(self, query: str) -> Tree | None:
        """Give up the wildcards of a statement that failed as it ran, and return its tree to be written again."""
        tree = self._with_wildcards.pop(query, None)
        for reference in _references(tree) if tree else ():
            self._wildcard_columns[reference.meta[FAMILY]] = None
        return tree

    def require_one_type(self, query: str) -> None:
        """Refuse a union in which a column has two types. BigQuery would convert it, or not name the shard."""
        for text, reason in list(self._type_conflicts.items()):
            if f"({text})" in query:
                raise QueryError(reason)

    def _choose_source(self, reference: exp.Table) -> bool:
        """Replace the reference by a union if its wildcard will not do. Returns whether a wildcard is still used."""
        key, alias, select = reference.meta.pop(FAMILY), reference.alias, reference.parent_select
        assert select
        family = self.known[key]
        columns = _columns_named(family, select, alias)
        stars = [value for value in select.expressions if isinstance(value, exp.Star)]
        source = None
        if not self._wildcard_has(key, columns):
            source = self._union(family, columns, _suffixes_read(family, select), all_columns=bool(stars))
        is_wildcard = source is None
        if is_wildcard and family.full_name in self.reader.ambiguous:
            source = _narrow_wildcard(family, _suffixes_read(family, select))
        if source is not None:
            reference.replace(exp.Table(this=exp.Var(this=f"({source})"), alias=exp.TableAlias(this=sql.bare(alias))))
            for star in stars:
                star.set("except_", [sql.own_column(each.name) for each in family.pseudo_columns])  # reserved names
        return is_wildcard

    def _wildcard_has(self, key: str, columns: Sequence[Column]) -> bool:
        """Whether the wildcard has these columns. It has those of the shard created last, perhaps a backfill."""
        family = self.known[key]
        if key not in self._wildcard_columns:
            self._wildcard_columns[key] = self._probe_wildcard(family)
        offered, names = self._wildcard_columns[key], {column.path[0] for column in columns}
        needed = {signature(column) for column in family.columns if column.path[0] in names}
        return offered is not None and needed <= offered

    def _probe_wildcard(self, family: Table) -> set[Signature] | None:
        """The wildcard's columns, or None if BigQuery refuses it. Only a dry run shows every reason for that."""
        if not family.name.endswith("*"):
            return None
        century = _century(family) if family.full_name in self.reader.ambiguous else ""
        probe = sql.select([exp.Star()], _wildcard(family, century))
        try:
            return set(map(signature, columns_of(self.reader.jobs.estimate(probe.sql("bigquery")).fields)))
        except QueryError:
            return None
        except MetaQaError:  # we may run no job at all, and an export needs none
            return set(map(signature, family.columns))

    def _union(
        self, family: Table, columns: Sequence[Column], suffixes: Sequence[str], *, all_columns: bool
    ) -> Sql | None:
        """These shards as a union. If there can be none, the caller sends the wildcard, and BigQuery says why."""
        if len(suffixes) > MAX_TABLES:
            return None
        with suppress(MetaQaError):
            # With no shard in the window, the newest stands in for its types, and the statement's filter rejects it.
            if shards := self.reader.shards(family, suffixes or family.shards[-1:]):
                if all_columns:  # whole rows are listed, as far as the shards agree on their types
                    every = (column for column in family.columns if len(column.path) == 1)
                    columns = [each for each in every if each in columns or not type_conflict(family, [each], shards)]
                pseudo = [column for column in family.pseudo_columns if column != SUFFIX]
                text = union(family, [*columns, *pseudo], shards)
                text = text if suffixes else Sql(f"{text} WHERE FALSE")
                if reason := type_conflict(family, columns, shards):
                    self._type_conflicts[text] = reason
                return text
        return None


def _references(tree: Tree) -> list[exp.Table]:
    return [node for node in tree.find_all(exp.Table) if FAMILY in node.meta]


def _century(family: Table) -> str:
    """The digits that every shard's suffix starts with, by which a wildcard can leave other tables out."""
    return "20" if family.shards[0] > "2" else ""


def _wildcard(family: Table, century: str) -> exp.Table:
    return sql.table(f"{prefix_of(family)}{century}*", family.schema, family.database)


def _narrow_wildcard(family: Table, suffixes: Sequence[str]) -> Sql:
    """A select from a longer wildcard, such as events_20*, which puts the century back in front of the suffix."""
    century, short = _century(family), sql.own_column(SUFFIX.name)
    suffix = sql.named(sql.call("CONCAT", sql.text(century), short), SUFFIX.name)
    others = [sql.named(sql.own_column(each.name), each.name) for each in family.pseudo_columns if each != SUFFIX]
    # Only constant bounds on the bare suffix are sure to skip shards.
    ends = [sql.text(each.removeprefix(century)) for each in (*suffixes[:1], *suffixes[-1:])]
    span = exp.Between(this=short.copy(), low=ends[0], high=ends[1]) if ends else exp.false()
    select = sql.select([exp.Star(), suffix, *others], _wildcard(family, century))
    return Sql(sql.filtered(select, [span]).sql("bigquery"))


def _columns_named(family: Table, select: exp.Select, alias: str) -> list[Column]:
    """The top-level columns that a select names. Parts of it are text already, so its text is searched."""
    columns = [column for column in family.columns if len(column.path) == 1]
    text = select.sql("bigquery")
    return [column for column in columns if f"{alias}.{sql.quoted(column.name).sql('bigquery')}" in text]


def _suffixes_read(family: Table, select: exp.Select) -> list[str]:
    """The suffixes of the shards whose rows the select's filter may let through."""
    try:
        condition = sqlglot.parse_one(select.args["where"].this.sql("bigquery"), read="bigquery")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return list(family.shards)
    alias = select.args["from_"].this.alias
    return [suffix for suffix in family.shards if _may_be_true(condition, alias, suffix)]


def _may_be_true(condition: exp.Expr, alias: str, suffix: str) -> bool:
    """False only where comparisons of the bare suffix with constants rule a shard out."""
    condition = condition.unnest()
    if isinstance(condition, exp.And | exp.Or):
        combine = all if isinstance(condition, exp.And) else any
        return combine(_may_be_true(each, alias, suffix) for each in condition.flatten())
    column = condition.args.get("this")
    if not isinstance(column, exp.Column) or (column.table, column.name) != (alias, SUFFIX.name):
        return True
    operands = [each for each in condition.iter_expressions() if each is not column]
    if isinstance(condition, exp.Is):
        return not isinstance(condition.expression, exp.Null) or bool(condition.args.get("negate"))
    if not all(each.is_string for each in operands):
        return True
    if isinstance(condition, exp.Between):
        return bool(condition.args["low"].name <= suffix <= condition.args["high"].name)
    if isinstance(condition, exp.In):
        return suffix in (each.name for each in operands)
    compare = COMPARISONS.get(type(condition))
    return compare is None or compare(suffix, operands[0].name)
