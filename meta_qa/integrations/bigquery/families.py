"""How a statement reads a family of shards: by its wildcard where BigQuery allows that, or else as a union."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress

import sqlglot
from sqlglot import exp

from meta_qa import sql
from meta_qa.errors import MetaQaError, QueryError
from meta_qa.integrations.bigquery import unions
from meta_qa.integrations.bigquery.catalog import CatalogReader
from meta_qa.integrations.bigquery.tables import SUFFIX, columns_of, prefix_of
from meta_qa.metadata import Column, Table
from meta_qa.sql import Sql, Tree

MOST_TABLES = 1000  # that one query may name
FAMILY = "family"  # in the meta of a table's node: its key among the known families
COMPARISONS: dict[type[exp.Expr], Callable[[str, str], bool]] = {
    exp.EQ: operator.eq,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
}


class Families:
    """The dialect marks each mention of a family. Wildcard or union is chosen when the statement is written."""

    def __init__(self, reader: CatalogReader) -> None:
        self.reader = reader
        self.known: dict[str, Table] = {}
        self._offered: dict[str, set[tuple[str, bool, str]] | None] = {}  # each wildcard's columns, or None if refused
        self._clashes: dict[Sql, str] = {}  # for a union, why its shards cannot be read together
        self._with_wildcards: dict[str, Tree] = {}  # statements by their text, before their sources were chosen

    def mark(self, select: exp.Select, family: Table) -> None:
        self.known[key := f"{family.database}.{family.full_name}"] = family
        select.args["from_"].this.meta[FAMILY] = key

    def written(self, tree: Tree, write: Callable[[Tree], Sql]) -> Sql:
        if not (mentions := _mentions(tree)):
            return write(tree)
        original = tree.copy()
        has_wildcard = [self._choose_source(mention) for mention in mentions]
        text = write(tree)
        if any(has_wildcard):
            self._with_wildcards[text] = original
        return text

    def without_wildcards(self, query: str) -> Tree | None:
        """Give up the wildcards of a statement that failed as it ran, and return its tree to be written again."""
        tree = self._with_wildcards.pop(query, None)
        for mention in _mentions(tree) if tree else ():
            self._offered[mention.meta[FAMILY]] = None
        return tree

    def require_one_type(self, query: str) -> None:
        """Refuse a union in which a column has two types. BigQuery would convert it, or not name the shard."""
        for union, reason in list(self._clashes.items()):
            if f"({union})" in query:
                raise QueryError(reason)

    def _choose_source(self, mention: exp.Table) -> bool:
        """Put a source in the mention's place, and tell whether that is a wildcard."""
        key, alias, select = mention.meta.pop(FAMILY), mention.alias, mention.parent_select
        assert select
        family = self.known[key]
        columns = _columns_named(family, select, alias)
        stars = [value for value in select.expressions if isinstance(value, exp.Star)]
        source = None
        if not self._wildcard_serves(key, columns):
            source = self._union(family, columns, _window(family, select), with_others=bool(stars))
        is_wildcard = source is None
        if is_wildcard and family.full_name in self.reader.ambiguous:
            source = _narrow_wildcard(family, _window(family, select))
        if source is not None:
            mention.replace(exp.Table(this=exp.Var(this=f"({source})"), alias=exp.TableAlias(this=sql.bare(alias))))
            for star in stars:
                star.set("except_", [sql.own_column(each.name) for each in family.pseudo_columns])  # reserved names
        return is_wildcard

    def _wildcard_serves(self, key: str, columns: Sequence[Column]) -> bool:
        """Whether the wildcard has these columns. It has those of the table created last, which may be an old day's."""
        family = self.known[key]
        if key not in self._offered:
            self._offered[key] = self._columns_offered(family)
        offered, names = self._offered[key], {column.path[0] for column in columns}
        needed = {unions.signature(column) for column in family.columns if column.path[0] in names}
        return offered is not None and needed <= offered

    def _columns_offered(self, family: Table) -> set[tuple[str, bool, str]] | None:
        """The wildcard's columns, or None if BigQuery refuses it. Only a dry run shows every reason for that."""
        if not family.name.endswith("*"):
            return None
        name = f"{prefix_of(family)}{_century(family) if family.full_name in self.reader.ambiguous else ''}*"
        probe = exp.Select(expressions=[exp.Star()], from_=exp.From(this=unions.table_node(family, name)))
        try:
            return set(map(unions.signature, columns_of(self.reader.jobs.estimate(probe.sql("bigquery")).fields)))
        except QueryError:
            return None
        except MetaQaError:  # we may run no job at all, and an export needs none
            return set(map(unions.signature, family.columns))

    def _union(
        self, family: Table, columns: Sequence[Column], suffixes: Sequence[str], *, with_others: bool
    ) -> Sql | None:
        """These shards as a union. If there can be none, the caller sends the wildcard, and BigQuery says why."""
        if len(suffixes) > MOST_TABLES:
            return None
        with suppress(MetaQaError):
            # With no shard in the window, the newest stands in for its types, and the statement's filter rejects it.
            if shards := self.reader.shards(family, suffixes or family.shards[-1:]):
                if with_others:  # whole rows are listed, as far as the shards agree on their types
                    every = (column for column in family.columns if len(column.path) == 1)
                    columns = [each for each in every if each in columns or not unions.clash(family, [each], shards)]
                pseudo = [column for column in family.pseudo_columns if column != SUFFIX]
                text = unions.union(family, [*columns, *pseudo], shards)
                text = text if suffixes else Sql(f"{text} WHERE FALSE")
                if reason := unions.clash(family, columns, shards):
                    self._clashes[text] = reason
                return text
        return None


def _mentions(tree: Tree) -> list[exp.Table]:
    return [node for node in tree.find_all(exp.Table) if FAMILY in node.meta]


def _century(family: Table) -> str:
    """The digits that every shard's suffix starts with, by which a wildcard can leave other tables out."""
    return "20" if family.shards[0] > "2" else ""


def _narrow_wildcard(family: Table, suffixes: Sequence[str]) -> Sql:
    """The family by a longer wildcard, as events_20*, with its suffix made whole again."""
    century, short = _century(family), sql.own_column(SUFFIX.name)
    suffix = sql.named(sql.call("CONCAT", sql.text(century), short), SUFFIX.name)
    others = [sql.named(sql.own_column(each.name), each.name) for each in family.pseudo_columns if each != SUFFIX]
    source = exp.From(this=unions.table_node(family, f"{prefix_of(family)}{century}*"))
    # Only constant bounds on the bare suffix are sure to skip shards.
    ends = [sql.text(each.removeprefix(century)) for each in (*suffixes[:1], *suffixes[-1:])]
    span = exp.Between(this=short.copy(), low=ends[0], high=ends[1]) if ends else exp.false()
    select = exp.Select(expressions=[exp.Star(), suffix, *others], from_=source)
    return Sql(sql.filtered(select, [span]).sql("bigquery"))


def _columns_named(family: Table, select: exp.Select, alias: str) -> list[Column]:
    """The top-level columns that a select names. Parts of it are text already, so its text is searched."""
    columns = [column for column in family.columns if len(column.path) == 1]
    text = select.sql("bigquery")
    return [column for column in columns if f"{alias}.{sql.quoted(column.name).sql('bigquery')}" in text]


def _window(family: Table, select: exp.Select) -> list[str]:
    """The suffixes of the shards whose rows the select's filter may let through."""
    try:
        condition = sqlglot.parse_one(select.args["where"].this.sql("bigquery"), read="bigquery")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return list(family.shards)
    alias = select.args["from_"].this.alias
    return [suffix for suffix in family.shards if _may_hold(condition, alias, suffix)]


def _may_hold(condition: exp.Expr, alias: str, suffix: str) -> bool:
    """False only where comparisons of the bare suffix with constants rule a shard out."""
    condition = condition.unnest()
    if isinstance(condition, exp.And | exp.Or):
        combine = all if isinstance(condition, exp.And) else any
        return combine(_may_hold(each, alias, suffix) for each in condition.flatten())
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
