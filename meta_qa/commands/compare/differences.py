"""Finds the rows that differ: it checksums buckets of rows, then lists the buckets that disagree, a page at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from heapq import nsmallest
from math import ceil
from threading import Lock
from typing import Any, NamedTuple

from meta_qa.commands.compare.parsed_values import comparable_form
from meta_qa.commands.compare.row_queries import Buckets, RowQueries
from meta_qa.commands.compare.sides import Rows, TablePair

CHECKS = ("only_in_source", "only_in_target", "changed")
PAGE = 800_000  # packed rows of one side that are in memory at a time
UNPACKED_WEIGHT = 8  # a row that is fetched by itself takes the memory of this many packed rows
CHARACTERS_A_ROW = 16  # this much text takes the memory of one packed row
FIRST_BUCKETS, MOST_BUCKETS = 1024, 32768  # in one answer
LEAST_SPLIT = 32
FINEST = 2**24  # a bucket that is still too large at this modulus holds a repeated key, so splitting it is no use
_one_large_page = Lock()  # however many tables are compared at once


class Bucket(NamedTuple):
    """The totals of one bucket on one side."""

    rows: int = 0
    checksum: int = 0
    non_null_keys: int = 0
    distinct_keys: int = 0
    characters: int = 0  # in the values that need parsing


class DifferingBucket(NamedTuple):
    """A bucket whose two sides disagree."""

    remainder: int
    rows: int
    weight: int  # the memory that listing it takes, in packed rows
    is_packable: bool  # no key is repeated, and no value needs parsing


class DifferenceSearch:
    """Counts the differing rows. Identical rows are paired first; the rest that share a key are the changed ones."""

    def __init__(self, pair: TablePair, source: RowQueries, target: RowQueries, samples: int) -> None:
        self.pair, self.queries, self.samples = pair, (source, target), samples
        self.counts = dict.fromkeys(CHECKS, 0)
        self.keys: dict[str, list[int]] = {check: [] for check in CHECKS}  # the hashes of some, for samples
        self.listed = 0
        estimates = [side.table.rows for side in pair.sides if side.table.rows is not None]
        self.modulus = (
            min(FIRST_BUCKETS, max(16, _power_of_two_below(max(estimates) // 64))) if estimates else FIRST_BUCKETS
        )

    def find(self) -> list[Bucket]:
        """Fill in the counts, and give the totals of each side."""
        sides = self._checksums(self.modulus)
        self._search(self.modulus, _differing_buckets(*sides))
        return [Bucket(*map(sum, zip(*buckets.values(), strict=True))) for buckets in sides]

    def _fetch(self, query: Callable[[RowQueries], str]) -> tuple[Rows, Rows]:
        return self.pair.fetch(*map(query, self.queries))

    def _checksums(self, modulus: int, within: Buckets | None = None) -> list[dict[int, Bucket]]:
        answers = self._fetch(lambda side: side.checksums(modulus, within))
        return [{int(number): Bucket(*map(int, figures)) for number, *figures in rows} for rows in answers]

    def _search(self, modulus: int, differing: list[DifferingBucket]) -> None:
        if modulus < FINEST:
            self._split(modulus, [bucket for bucket in differing if bucket.weight > PAGE])
            differing = [bucket for bucket in differing if bucket.weight <= PAGE]
        pages = list(_pages(differing))
        while pages:
            page = pages.pop()
            with _one_large_page if sum(bucket.weight for bucket in page) > PAGE // 20 else nullcontext():
                self._list(modulus, page)
            rest = [bucket for page in pages for bucket in page]
            if len(pages) > 2 and modulus < FINEST and self._is_sparse(rest):
                return self._split(modulus, rest)

    def _is_sparse(self, differing: list[DifferingBucket]) -> bool:
        """Whether, going by the pages so far, a split would clear most of these rows."""
        expected = sum(self.counts.values()) / self.listed * sum(bucket.rows for bucket in differing)
        return not self.queries[0].parsed and expected < len(differing) * _split_factor(differing) / 4

    def _split(self, modulus: int, differing: list[DifferingBucket]) -> None:
        factor = _split_factor(differing)
        step = MOST_BUCKETS // factor
        for start in range(0, len(differing), step):
            within = Buckets(modulus, [bucket.remainder for bucket in differing[start : start + step]])
            self._search(modulus * factor, _differing_buckets(*self._checksums(modulus * factor, within)))

    def _list(self, modulus: int, page: list[DifferingBucket]) -> None:
        buckets = Buckets(modulus, [bucket.remainder for bucket in page])
        self.listed += sum(bucket.rows for bucket in page)
        if page[0].is_packable:
            self._list_packed(buckets)
        else:
            self._list_rows(buckets, ceil(sum(bucket.weight for bucket in page) / PAGE))

    def _list_packed(self, buckets: Buckets) -> None:
        sides = [{int(pack): words for pack, words in rows} for rows in self._fetch(lambda side: side.packs(buckets))]
        for pack in sorted(sides[0].keys() | sides[1].keys()):
            source, target = (
                queries.canonical.unpacked(packs.pop(pack)) if pack in packs else []
                for queries, packs in zip(self.queries, sides, strict=True)
            )
            self._tally(*map(_keys, _unpaired(source, target)))

    def _list_rows(self, buckets: Buckets, parts: int) -> None:
        unpaired = Counter[int](), Counter[int]()
        for part in range(parts):
            source, target = (
                Counter({(key, row, *parsed): copies for key, row, copies, *parsed in rows})
                for rows in self.pair.fetch(*(side.listing(buckets, part, parts) for side in self.queries))
            )
            if self.queries[0].parsed:
                source, target = self._parsed(source - target), self._parsed(target - source)
            for keys, rows in zip(unpaired, (source - target, target - source), strict=True):
                for (key, *_), copies in rows.items():
                    keys[int(key)] += copies
        self._tally(*unpaired)

    def _parsed(self, rows: Counter[tuple[Any, ...]]) -> Counter[tuple[Any, ...]]:
        """The rows with their texts parsed, so that rows with equal values count as one."""
        found = Counter[tuple[Any, ...]]()
        for (key, _, exact, *texts), copies in rows.items():
            found[key, exact, *map(comparable_form, self.queries[0].parsed, texts)] += copies
        return found

    def _tally(self, source: Counter[int], target: Counter[int]) -> None:
        """Count each side's rows that have no identical partner, given by their keys' hashes."""
        changed = Counter[int]() if self.queries[0].is_keyless else source & target
        for check, keys in zip(CHECKS, (source - changed, target - changed, changed), strict=True):
            self.counts[check] += keys.total()
            self.keys[check] += nsmallest(self.samples - len(self.keys[check]), keys)


def _unpaired(source: list[str], target: list[str]) -> tuple[Iterable[str], Iterable[str]]:
    """Each side's words that have no partner. A row may repeat even here, if it was written during the comparison."""
    ours, theirs = set(source), set(target)
    if len(ours) == len(source) and len(theirs) == len(target):  # sets are faster
        return ours - theirs, theirs - ours
    return (Counter(source) - Counter(target)).elements(), (Counter(target) - Counter(source)).elements()


def _keys(words: Iterable[str]) -> Counter[int]:
    return Counter(int(word.partition(":")[0]) for word in words)


def _differing_buckets(source: dict[int, Bucket], target: dict[int, Bucket]) -> list[DifferingBucket]:
    differing = []
    for remainder in sorted(source.keys() | target.keys()):
        sides = source.get(remainder, Bucket()), target.get(remainder, Bucket())
        if sides[0][:2] != sides[1][:2]:
            rows, characters = max(side.rows for side in sides), max(side.characters for side in sides)
            is_packable = not characters and all(side.rows == side.distinct_keys for side in sides)
            weight = rows if is_packable else rows * UNPACKED_WEIGHT + characters // CHARACTERS_A_ROW
            differing.append(DifferingBucket(remainder, rows, weight, is_packable))
    return differing


def _pages(differing: list[DifferingBucket]) -> Iterator[list[DifferingBucket]]:
    """Groups of buckets that fit in memory together, and are all packable or all not."""
    for is_packable in (False, True):
        page: list[DifferingBucket] = []
        weight = 0
        for bucket in (bucket for bucket in differing if bucket.is_packable is is_packable):
            if page and weight + bucket.weight > PAGE:
                yield page
                page, weight = [], 0
            page.append(bucket)
            weight += bucket.weight
        yield from [page] if page else []


def _split_factor(differing: list[DifferingBucket]) -> int:
    return max(LEAST_SPLIT, _power_of_two_below(MOST_BUCKETS // max(1, len(differing))))


def _power_of_two_below(number: int) -> int:
    return 1 << max(number.bit_length() - 1, 0)
