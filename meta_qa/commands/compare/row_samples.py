"""A few of the rows that differ: their keys and, for changed rows, the columns concerned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from meta_qa.commands.compare.differences import DifferenceSearch
from meta_qa.commands.compare.parsed_values import comparable_form
from meta_qa.commands.compare.row_queries import RowQueries
from meta_qa.commands.compare.sides import Rows
from meta_qa.execution.samples import plain

Sample = dict[str, Any]


class SampleRow(NamedTuple):
    key: list[Any]
    shown: list[Any]  # the other values, as a report shows them
    forms: list[Hashable]  # the same values, as they are compared


def differing_rows(search: DifferenceSearch) -> dict[str, list[Sample]]:
    """The samples of each check that has any, by one query a side."""
    hashes = sorted({key for keys in search.keys.values() for key in keys})
    answers = search.pair.fetch(*(side.samples(hashes) for side in search.queries))
    source, target = map(_by_key, search.queries, answers)
    key_names, names = (
        [value.field.name for value in each] for each in (search.queries[0].keys, search.queries[0].values)
    )
    samples: defaultdict[str, list[Sample]] = defaultdict(list)
    for check, keys in search.keys.items():
        for key in keys:
            if row := next(iter(source[key] + target[key]), None):  # unless it has been deleted since
                sample = dict(zip(key_names, row.key, strict=True))
                if check == "changed":
                    sample["differences"] = _differences(names, source[key], target[key])
                elif search.queries[0].is_keyless:
                    own, other = (source[key], target[key])[:: 1 if check == "only_in_source" else -1]
                    sample |= zip(names, (_unpaired(own, other) or row).shown, strict=True)
                samples[check].append(sample)
    return {check: sorted_samples(found) for check, found in samples.items()}


def repeated_keys(sides: Sequence[RowQueries], limit: int) -> list[Sample]:
    found = [
        {value.field.name: plain(shown) for value, shown in zip(queries.keys, key, strict=True)}
        | {f"rows in the {queries.side.role}": copies}
        for queries in sides
        for _, *key, copies in queries.side.fetch(queries.repeated_keys(limit))
    ]
    return sorted_samples(found)[:limit]


def sorted_samples(samples: list[Sample]) -> list[Sample]:
    def rank(value: Any) -> tuple[int, Any]:
        return (0, value) if isinstance(value, int | float) else (1, str(value))

    return sorted(samples, key=lambda sample: list(map(rank, sample.values())))


def _by_key(queries: RowQueries, rows: Rows) -> defaultdict[int, list[SampleRow]]:
    found: defaultdict[int, list[SampleRow]] = defaultdict(list)
    keys, columns = len(queries.keys), len(queries.keys) + len(queries.values)
    for key_hash, *cells in rows:
        shown = list(map(plain, cells[:columns]))
        texts = zip(queries.values, cells[columns:], strict=True)
        forms = [comparable_form(value, text) for value, text in texts]
        found[int(key_hash)].append(SampleRow(shown[:keys], shown[keys:], forms))
    return found


def _unpaired(rows: list[SampleRow], others: list[SampleRow]) -> SampleRow | None:
    """The first row that equals none of the others, or else the first row."""
    return next((row for row in rows if all(row.forms != each.forms for each in others)), next(iter(rows), None))


def _differences(names: list[str], source: list[SampleRow], target: list[SampleRow]) -> Sample:
    """The columns in which two rows of one key differ. If the key is repeated, the first unmatched rows are used."""
    own, other = _unpaired(source, target), _unpaired(target, source)
    if not (own and other):
        return {}
    return {
        name: {"source": own.shown[index], "target": other.shown[index]}
        for index, name in enumerate(names)
        if own.forms[index] != other.forms[index]
    }
