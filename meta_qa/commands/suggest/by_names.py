"""How strongly a column's name points to a table's key, in points.

Each key has aliases, such as its table's name, that are worth points. Each column's name has readings, such as its last
word, that cost points. A column is scored against every key that has one of its readings as an alias.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from meta_qa.commands.suggest.keys import FOREIGN, HANDLES, KEY_KINDS, Key, Parent
from meta_qa.commands.suggest.names import (
    KEY_ENDINGS,
    LAYERS,
    Words,
    column_words,
    entity,
    is_short_for,
    stem,
    unprefixed,
    vocabulary,
    without_digits,
    words,
)
from meta_qa.metadata import TEXTS, Column, Kind, Table

STAFF, USERS = ("employee", "emp", "staff"), ("user",)
ROLES = {
    **dict.fromkeys(vocabulary("manager mgr supervisor boss reportto rep representative salesperson leader"), STAFF),
    **dict.fromkeys(vocabulary("author creator owner assignee reviewer sender recipient createdby updatedby"), USERS),
    "buyer": ("customer", "user"),
    "by": USERS + STAFF,
    "txn": ("transaction",),
}
UPWARDS = vocabulary("parent reportto")  # they point at another row of their own table
TREES = vocabulary("child link tree hierarchy closure relation relationship edge")
GENERIC = vocabulary("name title type status state description label value text")
TEXT_POINTS = 6.5  # for a text that nothing marks as a key. They are too few without the values
MOST_SHARING = 100  # keys with one alias in a schema, past which it picks none of them


class Aliases:
    """The keys that columns may point to, by the names that those columns would have."""

    def __init__(self, keys: Mapping[Table, Sequence[Key]]) -> None:
        self.parents: dict[str, dict[str, dict[Parent, float]]] = defaultdict(lambda: defaultdict(dict))
        self.full_words: dict[str, dict[str, str]] = defaultdict(dict)  # by initial: each word to shorten, to its alias
        self.texts: dict[tuple[str, str], list[Parent]] = defaultdict(
            list
        )  # by schema and alias, as product_label or sku
        short_names = unprefixed(keys)
        for table, own in keys.items():
            for key in (key for key in own if key.is_unmarked):
                name = "".join(key.words)
                spelt = name if name in HANDLES else "".join(entity(table)) + name
                self.texts[table.schema, spelt].append(Parent(table, key))
            for key in (key for key in own if not key.is_unmarked):
                for alias, points in _aliases(table, key, key is own[0], short_names.get(table)):
                    self.parents["".join(alias)][table.schema].setdefault(Parent(table, key), points)
                    if alias and alias[-1] not in GENERIC and stem(alias) is None:
                        with_initials = "".join(word[0] for word in alias[:-1]) + alias[-1]  # cdemographic
                        self.full_words[with_initials[0]].setdefault(with_initials, "".join(alias))

    def candidates(self, table: Table, column: Column, named: Words) -> dict[Parent, float]:
        """The keys that a column's name may point to, each with the points of its best reading."""
        if len(column.path) > 1 and stem(named) == ():  # customer.id
            named = (*words(column.path[-2]), *named)
        if "id" in named[1:-1]:  # trigger_id_up is read as up_trigger_id
            after = named.index("id", 1) + 1
            named = named[after:] + named[:after]
        texts = (self.texts.get((table.schema, "".join(named[start:])), []) for start in range(len(named)))
        fitting = (parent for own in texts if len(own) <= MOST_SHARING for parent in own if parent.table is not table)
        found = {parent: TEXT_POINTS for parent in fitting if can_hold(table, column, named, parent)}
        for reading, cost in self._readings(table, column, named):
            for schema, parents in self.parents.get(reading, {}).items():
                for parent, points in parents.items() if len(parents) <= MOST_SHARING else ():
                    if can_hold(table, column, named, parent):
                        net = points - cost - 1.5 * (schema != table.schema) - _distance(table, named, parent)
                        found[parent] = max(net, found.get(parent, net))
        return found

    def _readings(self, table: Table, column: Column, named: Words) -> Iterator[tuple[str, float]]:
        yield "".join(stem(named) or ()), -0.5 * any(map(str.isdigit, named))  # table2_id may point to table2
        named = without_digits(named)  # and team1_id to teams
        of, own = stem(named), entity(table)
        if not (thing := named if of is None else of):
            return
        doubt = _doubt(column, named)
        ends = [(thing[start:], 2 + start / 10 if start else 0) for start in range(len(thing))]  # billing_address_id
        for end, cost in ends:
            yield "".join(end), doubt + cost
            yield "".join(named[-len(end) - 1 :]), doubt + cost
        yield "".join(named), doubt
        yield "".join(own + thing), doubt + 0.6  # status_id in orders, with order_statuses
        if own[:1] + thing != own:
            yield "".join(own[:1] + thing), doubt + 0.8  # and in order_lines
        for start in range(2, len(thing[-1]) - 3):  # fromcurrencycode
            yield thing[-1][start:], doubt + 2.5 + start / 100
        for word in thing[:-1] if of else ():  # product_parent_id
            yield word, 5
        last, cost = thing[-1], ends[-1][1]
        for full, alias in self.full_words.get(last[:1], {}).items():
            if is_short_for(last, full):
                yield alias, doubt + cost + 2.5
            elif is_short_for(full, last):
                yield alias, doubt + cost + 3.5
        roles = ["".join(thing), *([last] if of or last == "by" else [])]
        for role in (*roles, *(role for role in ROLES if of and is_short_for(last, role))):
            yield from ((name, 2.4 + at / 10) for at, name in enumerate(ROLES.get(role, ())))
            if role in UPWARDS:
                yield "".join(own), 2
        if thing in (("parent",), ("child",)) and TREES.intersection(own[-1:]):
            yield "".join(own[:-1]), 0.3  # child_id in category_links


def _aliases(table: Table, key: Key, is_main: bool, short_name: Words | None) -> Iterator[tuple[Words, float]]:
    """The best first."""
    thing, of = entity(table), stem(key.words)
    if is_main or key.is_sure or not of or of[: len(thing)] == thing:
        yield thing, 10
    if short_name and key.is_sure and is_main and "".join(short_name) not in GENERIC:
        yield short_name, 9.7
    if of and key.is_sure:
        yield of, 9.5
    if of != () and "".join(of or key.words) not in GENERIC and (FOREIGN | UPWARDS).isdisjoint(key.words):
        yield key.words, 9.5 if key.is_sure else 9
    if (whole := words(key.column.name)) != key.words:
        yield whole, 9  # emp_id, where every column starts with emp
    alike = (named for c, named in column_words(table).items() if c != key.column and c.kind is key.column.kind)
    others = {stem(named) or named for named in alike}
    if thing and key.words == ("id",):
        yield (f"{thing[-1][0]}id",), 4.5  # uid
    if len(thing) > 1 and is_main:
        initials = "".join(word[0] for word in thing)
        yield (initials[:-1], thing[-1]), 6.5  # bu_class for business_unit_class
        yield (initials,), 4.5  # po for purchase_orders
    for split in range(1, len(thing)) if is_main else ():
        # user is a part of auth_user, and product of product_catalog. A table that points to a thing is not that thing.
        for part, points in ((thing[split:], 7 + key.is_sure - split / 10), (thing[:split], 5)):
            if part not in others:
                yield part, 4 if "".join(part) in GENERIC else points


def _doubt(column: Column, named: Words) -> float:
    """The points that a number loses if it is not named as a key."""
    return 0 if column.kind in TEXTS or stem(named) is not None or named[-1].endswith("id") else 2


def can_hold(table: Table, column: Column, named: Words, parent: Parent) -> bool:
    """Whether a column and a key are of the same sort."""
    key = parent.key
    if (parent.table is table and key.column == column) or (column.kind in TEXTS) != (key.column.kind in TEXTS):
        return False
    if named[0] == "pk" and key.words != named:
        return False  # it says that it is its own table's key
    if parent.table is table and "".join(named) == "".join(entity(table)):
        return False  # rating in ratings is what a row holds
    if key.column.kind not in KEY_KINDS or (column.kind is Kind.DECIMAL and stem(named) is None):
        return False
    if stem(named) is None and key.words[-1] in ("uuid", "guid") and len(named) > 1 and named[-1] != "by":
        return False  # ldap_host names a host, but not by its uuid
    # order_number is no order_id, though both are numbers.
    is_code, is_id = named[-1] in ("number", "no", "num", "nr", "code", "cd"), key.words[-1] in KEY_ENDINGS
    return column.kind in TEXTS or named[0] in KEY_ENDINGS or not (is_code and is_id)


def _distance(table: Table, named: Words, parent: Parent) -> float:
    """A fraction of a point that decides between keys that a name fits equally well."""
    layer, other_layer = (LAYERS.intersection(words(each.name)[:1]) for each in (table, parent.table))
    differences = (
        not parent.key.is_sure,
        layer != other_layer and not (other_layer == {"dim"} and layer & {"fact", "fct"}),
        not set(entity(parent.table)) <= set(entity(table)),  # as user_roles has all the words of users
        entity(parent.table)[:1] != entity(table)[:1],
        parent.table.type != "table",
        named[-1] != parent.key.words[-1],
    )
    return sum(0.04 / 2**at for at, differs in enumerate(differences) if differs)
