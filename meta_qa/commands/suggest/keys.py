"""Keys: the columns that are declared or named as one, and sets of columns that cannot be unique by luck."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from math import prod
from typing import NamedTuple

from meta_qa.commands.suggest.ideas import ENOUGH, NOT_DUPLICATES, Idea, Profile, Trial
from meta_qa.commands.suggest.names import (
    KEY_ENDINGS,
    Words,
    column_words,
    entity,
    is_short_for,
    stem,
    vocabulary,
    without_digits,
)
from meta_qa.metadata import TEXTS, TIMES, Column, Kind, Table, make_call

KEY_KINDS = TEXTS | {Kind.INTEGER, Kind.DECIMAL}
HANDLES = vocabulary("email username login sku slug isbn")
OWNERS_OF_HANDLES = vocabulary("user customer account member employee staff product book article post")
POSITIONS = vocabulary("line seq sequence position version index step rank")
PERIODS = vocabulary("year quarter month week day hour season period")
FOREIGN = vocabulary("external ext legacy old remote vendor provider partner")  # keys of another system
MEASURES = vocabulary(
    "rating score rank level grade count price cost amount total quantity stock inventory population age size "
    "weight budget salary year quarter month week day hour time date position"
)
PROSE = vocabulary("description desc comment note remark text body content message summary url phone password")
WIDEST_GRAIN = 4  # columns
EXPECTED_REPEATS = 5  # a pair that chance would repeat this often is unique by luck in under 1% of tables


class Key(NamedTuple):
    column: Column
    words: Words
    is_sure: bool  # declared or named as the table's own; otherwise only the data can make it one
    is_unmarked: bool = False  # a text that nothing marks as a key, so a name that points to it needs the values too


class Parent(NamedTuple):
    table: Table
    key: Key

    @property
    def is_plain(self) -> bool:
        """Whether the key is `id` or bears its table's whole name, so that no other table has a better claim."""
        return self.key.is_sure and (self.key.words == ("id",) or names_table(self.key.words, self.table))

    def is_key(self, profile: Profile | None, may_be_broken: bool) -> bool:
        """Whether it is unique enough to be a parent. The plainer its name, the more repeats are taken as faults."""
        trial = self.key.column.name, NOT_DUPLICATES
        if len(self.table.primary_key) > 1 and self.key.column.name in self.table.primary_key:
            return False
        if may_be_broken and self.is_plain and (self.key.words == ("id",) or self.key.column == self.table.columns[0]):
            return True
        if self.key.is_sure:
            rows, repeats = profile.counts(trial) if profile else (0, 0)
            return repeats <= rows / 10
        is_likely = self.key.column == self.table.columns[0] or self.key.words[-1] not in KEY_ENDINGS
        return bool(profile and profile.holds(trial, 1 if is_likely else ENOUGH))


def may_link(column: Column, named: Words) -> bool:
    """Whether it may hold a key. Prose, counts such as `orders` and other systems' keys, as legacy_user_id, do not."""
    if column.kind not in KEY_KINDS or not FOREIGN.isdisjoint((stem(named) or named)[:-1]):
        return False
    if column.kind in TEXTS:
        return named[-1] not in PROSE
    named = without_digits(named)
    is_plural = not column.name.lower().rstrip("_0123456789").endswith(named[-1])
    return stem(named) is not None or not (is_plural or named[-1] in MEASURES)


def names_table(named: Words, table: Table) -> bool:
    """Whether it is the table's whole name and a key's ending, as customer_id is for customers."""
    return "".join(stem(named) or ()) == "".join(entity(table))


def keys_of(table: Table, entities: Collection[str]) -> list[Key]:
    """The columns that may tell a table's rows apart, the likeliest first. `entities` has each table's, joined."""
    named = {c: words for c, words in column_words(table).items() if len(c.path) == 1 and not c.repeated}
    declared = {*table.unique, *(table.primary_key if len(table.primary_key) == 1 else ())}
    foreign = {name for key in table.foreign_keys for name in key.columns}
    own = [
        Key(column, words, True)
        for column, words in named.items()
        if column.name in declared
        or (column.kind in KEY_KINDS and column.name not in foreign and _is_own(words, entity(table), entities))
    ]
    own.sort(key=lambda key: (key.column.name not in table.primary_key, key.words[-1] not in KEY_ENDINGS))
    first = table.columns[0] if table.columns else None
    if not own and not table.primary_key and first in named and _may_open_as_key(first, named[first]):
        own = [Key(first, named[first], False)]
    taken = {key.column for key in own}
    others = (c for c, words in named.items() if _is_natural(words, entity(table)) and may_link(c, words))
    return [*own, *(Key(column, named[column], False) for column in others if column not in taken)]


def _is_natural(named: Words, thing: Words) -> bool:
    """Whether it is named for what a row is, as in elements.element, fiscal_periods.period and time_of_day.tod."""
    if named in (("code",), thing, thing[-1:], (*thing, "name")):
        return True
    is_start = len(thing) == 1 and thing[0].startswith(named[0])  # as tech is of technology
    return len(named) == 1 and len(named[0]) > 2 and (is_start or named[0] == "".join(word[0] for word in thing))


def _may_open_as_key(first: Column, named: Words) -> bool:
    is_named = stem(named) is not None or named[-1].endswith(("id", "no"))  # as are pid and empno
    return first.kind in TEXTS or (first.kind in KEY_KINDS and is_named)


def possible_keys(table: Table, own: Sequence[Key]) -> list[Key]:
    """Its `own` keys, columns that may be its key under another name, as player_id is in people, and its texts."""

    def is_marked(column: Column, named: Words) -> bool:
        if column == table.columns[0]:
            return POSITIONS.isdisjoint(named)
        is_named = bool(stem(named)) and (named[-1] in KEY_ENDINGS or named[:1] == entity(table)[:1])
        return is_named and column.kind in TEXTS  # integers match by luck

    taken = [key.column for key in own]
    others = (
        Key(column, named, False, not is_marked(column, named))
        for column, named in column_words(table).items()
        if len(column.path) == 1 and not (column.repeated or column.hidden or column.denied or column in taken)
        if may_link(column, named)
    )
    return [*own, *(key for key in others if key.column.kind in TEXTS or not key.is_unmarked)]


def _is_own(named: Words, thing: Words, entities: Collection[str]) -> bool:
    of = stem(named)
    if of is None:
        return len(thing) == 1 and named == (f"{thing[0][0]}id",)  # pid in publications
    if not of:
        return named[0] in KEY_ENDINGS
    short, whole = "".join(of), "".join(thing)
    is_abbreviation = is_short_for(short, "".join(thing[-1:]))
    is_short = short not in entities and named[-1] in KEY_ENDINGS and (is_abbreviation or of == thing[-1:])
    return short == whole or is_short


def key_ideas(profile: Profile, keys: Sequence[Key]) -> Iterator[Idea]:
    table = profile.table
    for position, (column, named, is_sure, _) in enumerate(keys):
        if (column.name,) == table.primary_key or column.name in table.unique:
            yield Idea(column.name, NOT_DUPLICATES, "declared as a key", is_firm=True)
        elif is_sure:
            is_main = position == 0 and named[-1] in KEY_ENDINGS
            is_firm = is_main and Parent(table, keys[0]).is_plain
            yield Idea(column.name, NOT_DUPLICATES, "named as this table's key", 1 if is_main else ENOUGH, is_firm)
        elif column == table.columns[0]:
            least = 5 * ENOUGH if stem(named) is None else ENOUGH
            yield Idea(column.name, NOT_DUPLICATES, "the first column, in a table with no other key", least)
    if OWNERS_OF_HANDLES.intersection(entity(table)[-1:]):
        for column, named in profile.named.items():
            if "".join(named) in HANDLES and column.kind in TEXTS and column not in [key.column for key in keys]:
                yield Idea(column.name, NOT_DUPLICATES, "named as an identifier", 5 * ENOUGH)
    if len(table.primary_key) > 1 and {column.name for column in profile.named}.issuperset(table.primary_key):
        yield Idea(None, make_call("not_duplicates", *table.primary_key), "declared as the key", is_firm=True)


def grain_ideas(profile: Profile) -> list[Idea]:
    """Leading columns that may tell the rows apart together, the fewest first.

    They are a key with a line number, or the dates, keys and labels that open a summary or a table of links.
    """
    if profile.table.primary_key:
        return []
    leading = [(c, named) for c, named in profile.named.items() if len(c.path) == 1][: WIDEST_GRAIN + 1]
    lines = [c for c, named in leading if c.kind is Kind.INTEGER and POSITIONS.intersection(named)]
    owners = [c for c, named in leading[:2] if c.kind in KEY_KINDS and stem(named)][:1]
    grains: list[tuple[str, ...]] = [(owner.name, line.name) for owner in owners for line in lines if line != owner]
    groups = [c.name for c, named in leading if c in lines or _is_dimension(c, named)][:WIDEST_GRAIN]
    grains += [tuple(groups[:width]) for width in range(2, len(groups) + 1)]
    why = "each repeats by itself, and chance would repeat them together"
    ideas = [Idea(None, make_call("not_duplicates", *grain), why, ENOUGH) for grain in dict.fromkeys(grains)]
    if leading and leading[0][0].kind is Kind.DATE:
        ideas.insert(0, Idea(leading[0][0].name, NOT_DUPLICATES, "the table has one row for each date", ENOUGH))
    return ideas


def _is_dimension(column: Column, named: Words) -> bool:
    if column.kind in TEXTS | TIMES:
        return True
    return column.kind in KEY_KINDS and (bool(stem(named)) or named[-1] in PERIODS)


def members(idea: Idea) -> list[Trial]:
    """The trials that count the distinct values in each column of a grain."""
    return [(str(name), NOT_DUPLICATES) for name in idea.call.args]


def _is_no_luck(profile: Profile, grain: Idea) -> bool:
    """Whether independent columns with as many distinct values as these would have repeated."""
    counts = [profile.counts(trial) for trial in members(grain)]
    if not counts:
        return True
    combinations = prod(rows - repeats for rows, repeats in counts)
    is_many = min(rows for rows, _ in counts) ** 2 >= 2 * EXPECTED_REPEATS * combinations
    return is_many and all(repeats for _, repeats in counts)


def best_grain(profile: Profile, ideas: Sequence[Idea]) -> list[Idea]:
    return [idea for idea in profile.confirmed(ideas) if _is_no_luck(profile, idea)][:1]
