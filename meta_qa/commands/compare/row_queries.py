"""One side's queries for a comparison of rows. Each reads the table once.

A row has a hash of its key, and a hash of all that is compared. A bucket is the rows whose key's hash leaves one
remainder, so buckets are even, and the same on both sides, whatever the key's type, spread or collation.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.commands.compare.sides import Side
from meta_qa.integrations.canonical.standard import Value
from meta_qa.metadata import TIMES, Kind
from meta_qa.sql import Part, Sql, Tree, among, operation

KEY, ROW, EXACT, IDENTITY = Sql("qa_key"), Sql("qa_row"), Sql("qa_exact"), Sql("qa_identity")
# Primes, so that neither has a bearing on the bucket. With 1,009 packs, one stays under Redshift's 64 KB.
PACKS, SHARD_PRIME = 1009, 1_000_000_007
ROWS_OF_A_KEY = 20  # fetched for a sample, should the key be repeated
# A key of one integer below 2^38, or of two with the second below MIX_PRIME, needs no digest. Its hash is 2^62, which
# no SHA-256 of ours reaches, plus the first integer, with 24 bits below it in which multiplications have mixed both.
# No two such keys share a hash, and any series of them spreads evenly.
NUMBER_BITS, MIXED_BITS, MIX_FACTORS, MIX_PRIME = 38, 24, (10_368_889, 6_949_351), 2**24 - 3


class Buckets(NamedTuple):
    """The rows whose key's hash, divided by the modulus, leaves one of these remainders."""

    modulus: int
    remainders: list[int]


class RowQueries:
    """Builds one side's queries. For a table with no key, `keys` holds every value that SQL can compare."""

    def __init__(
        self,
        side: Side,
        keys: Sequence[Value],
        values: Sequence[Value],
        shard: tuple[int, int],
        is_keyless: bool,
        integer_keys: bool,
    ) -> None:
        """`integer_keys` says that both sides pass `has_integer_key`."""
        self.is_keyless = is_keyless
        self.side, self.canonical, self.keys, self.values, self.shard = side, side.canonical, keys, values, shard
        self.write = side.canonical.write
        self.parsed = [value for value in values if value.needs_parsing]
        self.key_hash, self.row_hash = self._hash(keys), self._hash([*keys, *values])
        if integer_keys:
            numbers = [self.write(sql.cast(key.field.sql, side.warehouse.dialect.integer_type)) for key in keys]
            fits = sql.all_of(
                exp.Between(this=key.field.sql, low=sql.integer(0), high=sql.integer(limit - 1))
                for key, limit in zip(keys, (2**NUMBER_BITS, MIX_PRIME), strict=False)
            )
            self.key_hash = self.write(sql.choice((fits, _integer_hash(numbers)), otherwise=self.key_hash))

    def _hash(self, values: Sequence[Value]) -> Sql:
        return self.write(self.canonical.as_integer(self.write(self.canonical.digest(values))))

    def checksums(self, modulus: int, within: Buckets | None = None) -> str:
        """By bucket: its number, and then the totals that `differences.Bucket` names."""
        inner: dict[str, Part] = {ROW: self.row_hash}
        identity, is_unique = KEY, False
        if not self.is_keyless:
            identity = IDENTITY
            is_unique = any(key.field.name in self.side.table.unique and _stays_unique(key) for key in self.keys)
            inner[IDENTITY] = sql.only_if(
                self._key_has_no_null(), sql.integer(1) if is_unique else self.canonical.distinct(self.keys)
            )
        distinct = sql.count(identity if is_unique else exp.Distinct(expressions=[sql.tree(identity)]))
        length = sql.integer(0)
        if self.parsed:
            inner["qa_length"] = self.canonical.length(self.canonical.joined(self.parsed))
            length = sql.call("SUM", Sql("qa_length"))
        outer = [
            _remainder(KEY, modulus),
            sql.count(),
            self.canonical.total(ROW),
            sql.count(identity),
            distinct,
            length,
        ]
        return self.write(_grouped(self._select(outer, inner, _inside(within)), 1))

    def packs(self, buckets: Buckets) -> str:
        """The buckets' rows as "key:row" pairs of hashes, many joined into one value, which is quick to fetch."""
        hashes = self.canonical.concatenated([self.canonical.as_text(KEY), sql.text(":"), self.canonical.as_text(ROW)])
        outer = [_remainder(KEY, PACKS), self.canonical.packed(hashes)]
        return self.write(_grouped(self._select(outer, {ROW: self.row_hash}, _inside(buckets)), 1))

    def listing(self, buckets: Buckets, part: int, parts: int) -> str:
        """Each distinct row in a part of the buckets: its key's hash, its own hash and its copies.

        If some values need parsing, there follow the hash of the other values, and the text of each that does.
        """
        exact = self._hash([*self.keys, *(value for value in self.values if not value.needs_parsing)])
        texts = _numbered(map(self.canonical.canonical, self.parsed))
        inner: dict[str, Part] = {ROW: self.row_hash, EXACT: exact, **texts}
        outer: list[Part] = [KEY, ROW, sql.count(), *(sql.call("MIN", Sql(name)) for name in (EXACT, *texts) if texts)]
        in_part = among(_remainder(EXACT, parts), [part]) if parts > 1 else None
        return self.write(_grouped(self._select(outer, inner, _inside(buckets), in_part), 2))

    def samples(self, key_hashes: list[int]) -> str:
        """The rows of these keys: the key's hash, each column to show, and each value's canonical text."""
        cells = (shown(self.side, value) for value in (*self.keys, *self.values))
        inner = _numbered([*cells, *map(self.canonical.canonical, self.values)])
        order = exp.Order(expressions=[sql.tree(ROW)])
        place = exp.Window(this=sql.call("ROW_NUMBER"), partition_by=[sql.tree(KEY)], order=order, over="OVER")
        names = [KEY, *map(Sql, inner)]
        rows = self._select(
            [*names, sql.named(place, "qa_place")], {ROW: self.row_hash, **inner}, among(KEY, key_hashes)
        )
        is_early = operation(exp.LTE, Sql("qa_place"), ROWS_OF_A_KEY)
        return self.write(sql.filtered(sql.select_from(names, rows, "qa_r"), [is_early]))

    def repeated_keys(self, limit: int) -> str:
        """Some keys that several rows have: each column to show, and how many rows."""
        cells = _numbered(shown_in_group(self.side, key) for key in self.keys)
        inner = {IDENTITY: sql.only_if(self._key_has_no_null(), self.canonical.distinct(self.keys)), **cells}
        outer: list[Part] = [IDENTITY, *(sql.call("MIN", Sql(name)) for name in cells), sql.count()]
        select = _grouped(self._select(outer, inner, sql.is_set(IDENTITY)), 1)
        select.set("having", exp.Having(this=operation(exp.GT, sql.count(), 1)))
        select.set("limit", exp.Limit(expression=sql.integer(limit)))
        return self.write(select)

    def _key_has_no_null(self) -> Tree:
        return sql.all_of(sql.is_set(key.field.sql) for key in self.keys)

    def _select(self, outer: Iterable[Part], inner: Mapping[str, Part], *conditions: Tree | None) -> exp.Select:
        index, count = self.shard
        in_shard = among(_remainder(_remainder(KEY, SHARD_PRIME), count), [index - 1]) if count > 1 else None
        named: dict[str, Part] = {KEY: self.key_hash, **inner}
        rows = self.side.select(sql.named(value, name) for name, value in named.items())
        every = sql.select_from(map(Sql, named), rows, "qa_e")
        chosen = sql.filtered(every, [*conditions, in_shard])
        return sql.select_from(outer, self.canonical.dialect.before_grouping(chosen))


def has_integer_key(side: Side, keys: Sequence[Value]) -> bool:
    """Whether the key is one or two columns that hold only integers, and are compared as they are."""
    are_integers = all(key.read_as is key.field.kind is Kind.INTEGER and not key.field.is_array for key in keys)
    return are_integers and 1 <= len(keys) <= len(MIX_FACTORS) and side.canonical.enforces_types


def _integer_hash(numbers: Sequence[Sql]) -> Tree:
    terms = (operation(exp.Mul, number, factor) for number, factor in zip(numbers, MIX_FACTORS, strict=False))
    mixed = _remainder(operation(exp.Add, *terms), MIX_PRIME)
    return operation(exp.Add, 2 ** (NUMBER_BITS + MIXED_BITS), operation(exp.Mul, numbers[0], 2**MIXED_BITS), mixed)


def _grouped(select: exp.Select, columns: int) -> exp.Select:
    """The select, grouped by its first columns."""
    select.set("group", exp.Group(expressions=[sql.integer(place + 1) for place in range(columns)]))
    return select


def shown(side: Side, value: Value) -> Tree:
    """The value for a sample. Bytes and times are in canonical text, so that the two sides can be read together."""
    field = value.field
    if field.kind in (Kind.BYTES, Kind.TIME, *TIMES) and not field.is_array:
        return side.canonical.canonical(value)
    return side.warehouse.dialect.shown(field)


def shown_in_group(side: Side, value: Value) -> Tree:
    """The value as a sample shows it, in a type of which every engine can take the least."""
    is_boolean = value.field.kind is Kind.BOOLEAN and not value.field.is_array
    return side.canonical.bit(value.field) if is_boolean else shown(side, value)


def _stays_unique(key: Value) -> bool:
    """Whether values that the engine tells apart still differ once they are read."""
    return not (key.trim or key.ignore_case or key.replacements or key.read_as is Kind.FLOAT)


def _numbered(values: Iterable[Part]) -> dict[str, Part]:
    return {f"qa_c{place}": value for place, value in enumerate(values)}


def _remainder(number: Part, modulus: int) -> Tree:
    return operation(exp.Mod, number, modulus)


def _inside(buckets: Buckets | None) -> Tree | None:
    if buckets is None or len(buckets.remainders) == buckets.modulus:
        return None
    return among(_remainder(KEY, buckets.modulus), buckets.remainders)
