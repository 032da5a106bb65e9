"""What the names of tables and columns say, as words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from itertools import takewhile
from typing import TypeAlias

from meta_qa.metadata import Column, Table

Words: TypeAlias = tuple[str, ...]


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEY_ENDINGS = vocabulary("id key sk pk fk uuid guid")
CODE_ENDINGS = vocabulary("code cd number no num nr nbr ref via")
LAYERS = vocabulary("dim dimension fact fct stg staging raw src int base tbl t d f v vw lkp lookup")

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\dA-Z_]+|[A-Z]|\d+")
# Names such as custkey and shipdate run their words together.
_RUN_TOGETHER = re.compile(
    r"(.{3,}?)(id|key|code|num|date|time|status|type|mode|flag|number|price|cost|qty|priority|segment)"
)
_WHOLE = vocabulary(
    "valid invalid unpaid prepaid postpaid liquid fluid rapid hybrid android monkey turkey hockey "
    "candidate validate mandate lifetime runtime downtime overtime datetime prototype "
    "barcode unicode geocode platinum aluminum"
)
_PLURALS = {"people": "person", "children": "child", "movies": "movie", "series": "series", "statuses": "status"}


@lru_cache(maxsize=65536)
def words(name: str) -> Words:
    """In lower case and in the singular: `BillingAddressID` gives billing, address, id."""
    found: list[str] = []
    for word in map(str.lower, _WORD.findall(name)):
        together = None if word in _WHOLE else _RUN_TOGETHER.fullmatch(word)
        found += together.groups() if together else [word]
    return tuple(map(_singular, found))


def _singular(word: str) -> str:
    if word in _PLURALS or len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return _PLURALS.get(word, word)
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


def entity(table: Table) -> Words:
    """What a row of the table is: `dim_customers` and `stg_shop__customers` both give customer."""
    named = words(table.name.rpartition("__")[2])
    if len(named) > 1 and named[0] in LAYERS:
        return named[1:]
    return named[:-1] if len(named) > 1 and named[-1] in LAYERS else named


def unprefixed(tables: Collection[Table]) -> dict[Table, Words]:
    """The entities that have a prefix, without it. A prefix, such as auth, opens three tables' names and is none's."""
    things = {table: entity(table) for table in tables}
    openings = Counter((table.schema, thing[:1]) for table, thing in things.items())
    whole = {(table.schema, thing) for table, thing in things.items()}
    prefixes = {opening for opening, count in openings.items() if count >= 3} - whole
    return {table: thing[1:] for table, thing in things.items() if (table.schema, thing[:1]) in prefixes}


def column_words(table: Table) -> dict[Column, Words]:
    """Each column's words, less a short prefix that all of them share, as in o_orderkey and o_comment."""
    named = {column: words(column.path[-1]) or ("",) for column in table.columns}
    openings = {each[0] if len(each) > 1 else None for each in named.values()}
    prefix = openings.pop() if len(openings) == 1 else None
    is_shared = prefix is not None and len(prefix) <= 3 and len(named) > 1
    return {column: each[1:] for column, each in named.items()} if is_shared else named


def without_digits(named: Words) -> Words:
    return tuple(word for word in named if not word.isdigit()) or named


def shared_start(one: str, other: str) -> int:
    """How many characters two texts open with alike."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


@lru_cache(maxsize=65536)
def is_short_for(short: str, word: str) -> bool:
    """Whether it is the word's start, with any later consonants (`cust`, `dept`), or differs only in its ending."""
    shared = shared_start(short, word)
    if len(short) < 3 or short == word or not shared:
        return False
    if shared >= 4 and shared == len(short) - 1 == len(word) - 1:  # ordine and ordini
        return True
    later = iter(word[shared:])
    return all(letter not in "aeiou" and letter in later for letter in short[shared:])


def stem(named: Words) -> Words | None:
    """What a key is the key of: customer for `customer_id`, nothing for `id`, and None if it is not named as a key."""
    if named[-1] in KEY_ENDINGS | CODE_ENDINGS:
        return named[:-1]
    return named[1:] if named[0] in ("id", "fk", "pk", "cd", "cod", "codigo") else None
