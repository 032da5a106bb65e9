"""Relationships: the declared ones, and for each other column the one key that its name and values point to best."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from meta_qa.commands.suggest import broken
from meta_qa.commands.suggest.by_names import Aliases
from meta_qa.commands.suggest.by_values import UNLIKE, Ranges, fit, values_of
from meta_qa.commands.suggest.ideas import NOT_DUPLICATES, Idea, Profile, Trial
from meta_qa.commands.suggest.keys import Key, Parent, may_link, names_table
from meta_qa.commands.suggest.names import entity, stem, words
from meta_qa.metadata import TEXTS, Column, Table, make_call

Candidates: TypeAlias = dict[Parent, float]  # with the points that the column's name gives each

WHOLE_NAME = 9.6  # points that only a table's whole name earns. The values cannot overrule it
ENOUGH_POINTS = 7  # from the name alone, or from the name and the values together
HINTED = 4  # points that a name has if it says anything of the parent
INCLUDED = 2  # points for having no orphan
MOST_MISSING = 0.05  # the share of rows that may be orphans where the name is not enough
MOST_PARENTS = 3  # to try for a column
MOST_GUESSES = 12  # to try for a table, where the name is not enough
TIE = 0.25  # candidates that are closer than this are as good as each other, unless one is named


def declared_ideas(profile: Profile) -> Iterator[Idea]:
    table, usable = profile.table, {column.name for column in profile.named}
    for key in table.foreign_keys:
        if not usable.issuperset(key.columns):
            continue
        parent, why = key.parent.removeprefix(f"{table.schema}."), "declared as a foreign key"
        if len(key.columns) == 1:
            yield Idea(key.columns[0], make_call("related_to", parent, *key.parent_columns), why, is_firm=True)
        else:
            targets = {} if key.parent_columns in ((), key.columns) else {"target_keys": key.parent_columns}
            yield Idea(None, make_call("related_to", parent, keys=key.columns, **targets), why, is_firm=True)


def is_firm(column: str, parent: Parent) -> bool:
    """Whether the name says it plainly, as customer_id does of customers.id."""
    return parent.is_plain and names_table(words(column), parent.table)


def link_idea(child: Table, column: str, parent: Parent) -> Idea:
    name = parent.table.full_name.removeprefix(f"{child.schema}.")
    call = make_call("related_to", name, parent.key.column.name)
    return Idea(column, call, f"its name points to {name}", is_firm=is_firm(column, parent))


def by_name(profile: Profile, aliases: Aliases, own: list[Key]) -> dict[str, Candidates]:
    """The candidates of each column that has no declared parent."""
    table = profile.table
    declared = {name for key in table.foreign_keys for name in key.columns}
    plain = [key.column for key in own if Parent(table, key).is_plain]
    return {
        column.name: {} if column in plain else aliases.candidates(table, column, named)
        for column, named in profile.named.items()
        if may_link(column, named) and column.name not in declared
    }


def likeliest(candidates: Candidates) -> list[Parent]:
    """The parents to try before anything is known of the data. If too many are as good as the best, there are none."""
    ranked = sorted(candidates, key=lambda parent: -candidates[parent])
    is_open = len(ranked) > MOST_PARENTS and candidates[ranked[0]] - candidates[ranked[MOST_PARENTS]] < 0.1
    return [] if is_open and not ranked[0].key.is_sure else ranked[:MOST_PARENTS]


def _is_polymorphic(profile: Profile, column: Column) -> bool:
    """Whether another column says which table each row points to, as owner_type does for owner_id."""
    of = stem(profile.named[column])
    return bool(of and {(*of, "type"), (*of, "table")} & {*profile.named.values()})


def _claim(profile: Profile | None, column: str) -> tuple[int, bool, int]:
    """Of the tables that share a key, the parent is the largest, then opens with it, then has the shortest name."""
    if profile is None:
        return 0, False, 0
    return profile.rows, profile.table.columns[0].name == column, -len(entity(profile.table))


class Rank(NamedTuple):
    """Of two candidates for a column, the one with the greater rank is the parent."""

    is_mostly_matched: bool
    whole_name: float  # the name's points, if it has the table's whole name
    is_named: bool  # the name alone has enough points
    total: float
    claim: tuple[int, bool, int]  # see `_claim`


class Links:
    """Weighs candidates by what the profiles show so far. What has not been measured yet is taken to go well."""

    def __init__(self, profiles: Mapping[Table, Profile], keys: Mapping[Profile, list[Key]]) -> None:
        self.profiles, self.keys = profiles, keys
        proven = ((p, key) for p, own in keys.items() for key in own if p.holds((key.column.name, NOT_DUPLICATES)))
        self.ranges = Ranges({Parent(profile.table, key): profile for profile, key in proven})

    def shortlist(self, child: Profile, named: Mapping[str, Candidates]) -> dict[str, Candidates]:
        """For each column, the few candidates that are worth a query, by its name or by its range."""
        lists, guesses = {}, []
        for column in (column for column in child.named if column.name in named):
            name, found = column.name, named[column.name]
            if firm := [found[parent] for parent in self._ranks(child, name, found) if is_firm(name, parent)]:
                found = {parent: points for parent, points in found.items() if points > max(firm) - TIE}
            elif not _is_polymorphic(child, column):
                guessed = self.ranges.candidates(child, column)
                found = guessed | {parent: max(points, guessed.get(parent, points)) for parent, points in found.items()}
            ranks = self._ranks(child, name, found)
            # Other children may hold the column's very name, and must not crowd out their parent's `id`.
            plain = [parent for parent in ranks if parent.is_plain and found[parent] >= HINTED][:1]
            kept = list(dict.fromkeys([*plain, *ranks]))[:MOST_PARENTS]
            ranks = {parent: rank for parent, rank in ranks.items() if parent in kept}
            lists[name] = {parent: found[parent] for parent in ranks}
            guesses += [(rank.total, name, parent) for parent, rank in ranks.items() if not rank.is_named]
        for _, name, parent in sorted(guesses, key=lambda guess: -guess[0])[MOST_GUESSES:]:
            del lists[name][parent]
        return lists

    def to_count(self, child: Profile, lists: Mapping[str, Candidates]) -> list[Trial]:
        """The trials that count distinct values, in the columns whose parent still depends on that."""
        return [
            (name, NOT_DUPLICATES)
            for name, tried in lists.items()
            if not child.counts((name, NOT_DUPLICATES))[0]
            if not all(rank.is_named and p.key.is_sure for p, rank in self._ranks(child, name, tried).items())
        ]

    def chosen(self, child: Profile, lists: Mapping[str, Candidates]) -> list[tuple[Parent, Idea]]:
        """A table's relationships. Beside a link to a parent's own key, one to another of its columns is a copy."""
        links = [link for column, tried in lists.items() if (link := self._best(child, column, tried))]
        by_own_key = {parent.table for parent, _ in links if parent.key.is_sure}
        return [(parent, idea) for parent, idea in links if parent.key.is_sure or parent.table not in by_own_key]

    def _best(self, child: Profile, column: str, tried: Candidates) -> tuple[Parent, Idea] | None:
        """The best of the parents that were tried, unless another table is as good."""
        judged = {p: points for p, points in tried.items() if child.counts(link_idea(child.table, column, p).trial)[0]}
        if not (ranks := self._ranks(child, column, judged)):
            return None
        parent, best = next(iter(ranks.items()))
        close = best if best.is_named else best._replace(total=best.total - TIE)
        if any(other.table is not parent.table and rank >= close for other, rank in ranks.items()):
            return None
        idea = link_idea(child.table, column, parent)
        return parent, idea if best.is_named else idea._replace(why=f"its values point to {idea.call.args[0]}")

    def _ranks(self, child: Profile, column: str, candidates: Candidates) -> dict[Parent, Rank]:
        """The candidates that are not ruled out, the best first."""
        ranks = [(p, rank) for p, points in candidates.items() if (rank := self._rank(child, column, p, points))]
        return dict(sorted(ranks, key=lambda each: each[1], reverse=True))

    def _rank(self, child: Profile, column: str, parent: Parent, points: float) -> Rank | None:
        profile, is_named = self.profiles.get(parent.table), points >= ENOUGH_POINTS
        idea, values = link_idea(child.table, column, parent), values_of(child, column)
        if not parent.is_key(profile, may_be_broken=is_named and profile is not child) or broken.is_wrong(child, idea):
            return None
        if (values and values.high == "") or self._is_own_key(child, column, parent, points):  # blanks match by luck
            return None
        rows, orphans = child.counts(idea.trial)
        share, evidence = orphans / (rows or 1), fit(values, values_of(profile, parent.key.column.name))
        total = points + evidence + (0 if orphans and parent.key.column.kind not in TEXTS else INCLUDED)
        if not (is_named or (total >= ENOUGH_POINTS and share <= MOST_MISSING and evidence > UNLIKE)):
            return None
        claim = _claim(None if parent.key.is_sure else profile, parent.key.column.name)
        return Rank(share <= 0.5, points if points >= WHOLE_NAME else 0, is_named, total - bool(orphans) - share, claim)

    def _is_own_key(self, child: Profile, column: str, parent: Parent, points: float) -> bool:
        """Whether a column that hardly repeats is likelier its table's own key, or a copy of that, than a link."""
        filled, repeats = child.counts((column, NOT_DUPLICATES))
        if not filled or repeats > filled / 2 or points >= WHOLE_NAME:
            return False
        is_named = points >= ENOUGH_POINTS
        if any(key.column.name == column and (key.is_sure or points < HINTED) for key in self.keys[child]):
            return True
        if is_named and parent.key.is_sure:
            return False
        profile = self.profiles.get(parent.table)
        if profile is child:
            return filled - repeats >= 0.9 * child.rows
        return not repeats and not self._extends(child, column, parent, is_named)

    def _extends(self, child: Profile, column: str, parent: Parent, is_named: bool) -> bool:
        """Whether a table has one row for each of some rows of a parent, where the names leave that in doubt."""
        rows, orphans = child.counts(link_idea(child.table, column, parent).trial)
        values, is_first = values_of(child, column), child.table.columns[0].name == column
        is_row_number = is_first and values and (values.low, values.high) == (1, child.rows)  # a longer table has them
        own, other = _claim(child, column), _claim(self.profiles.get(parent.table), parent.key.column.name)
        is_lesser = own < other if is_named else own[0] < other[0]
        return is_lesser and orphans <= MOST_MISSING * rows and not (is_row_number or parent.key.is_unmarked)
