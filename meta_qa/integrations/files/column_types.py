"""The type of a column of text: the one that holds every value unchanged. No sample and no locale decides it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from meta_qa.config.file_settings import FileSettings
from meta_qa.integrations.files.conversions import exact_number, formatted_time, plain_number
from meta_qa.integrations.files.declared import MOST_DIGITS
from meta_qa.integrations.files.reading import Cells, Shelf, hint

_WHOLE = r"-?(0|[1-9]\d*)"  # 007 and +44 are codes
_DAY = r"\d{4}(-\d\d-|/\d\d/)\d\d"
_NAMED_MONTH = r"(?i:[\d\W]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W[\d\W]*\d)"
_CLOCK = rf"{_DAY}[T ]\d\d:\d\d"
# A value is of the first form that it fits.
FORMS = {
    "decimal": rf"{_WHOLE}(\.\d+)?|-?\.\d+",
    "date": _DAY,
    "timestamp": rf"{_CLOCK}(:\d\d(\.\d{{1,6}})?)?",
    "utc": rf"{_CLOCK}:\d\d(\.\d{{1,6}})?Z",
    "zoned": rf"{_CLOCK}:\d\d(\.\d{{1,6}}0*)?( UTC|[+-]\d\d(:?\d\d)?)",
    "nanoseconds": rf"{_CLOCK}:\d\d\.\d{{7,9}}Z?",
    "float": rf"{_WHOLE}(\.\d+)?[eE][+-]?([012]?\d)?\d|NaN|nan|-?(inf|Inf|Infinity)",
    "boolean": "(?i)true|false",
    "figure": rf"\W{{0,3}}\d[\d\W]*(T[\d\W]*Z?|[AaPp][Mm])?|{_NAMED_MONTH}",  # a number or time in another style
}
NUMBER_FORMS = frozenset({"decimal", "float"})
TIME_FORMS = frozenset({"date", "timestamp", "utc", "zoned", "nanoseconds"})
TYPES = {  # the first that holds all of a column's forms
    "BOOLEAN": {"boolean"},
    "DATE": {"date"},
    "TIMESTAMP": {"date", "timestamp"},
    "TIMESTAMPTZ": {"date", "timestamp", "utc", "zoned"},
    "TIMESTAMP_NS": {"date", "timestamp", "utc", "nanoseconds"},
    "DOUBLE": NUMBER_FORMS,
}
FAMILIES = (
    (NUMBER_FORMS, "a number such as -1234.5"),
    (TIME_FORMS, "a time such as 2027-01-31 06:00:00"),
    (frozenset({"boolean"}), "true or false"),
    (NUMBER_FORMS | TIME_FORMS, "a number such as -1234.5 or a date such as 2027-01-31"),
)
NO_VALUES = "no values"
TWO_READINGS = (
    "its points or commas could mark decimals or thousands. "
    'Add decimal: "." or decimal: "," to the table\'s "file:" settings.'
)
GLANCE = 1000  # rows, in which mostly words settle that a column is text
FLOAT_DIGITS = 17
CENSUS = """
SELECT place, form, count(*),
       max(if(point > 0, point - 1, size) - starts_with(cell, '-')::INT),
       max(if(point > 0, size - point, 0)),
       max(if(point > 0 AND size > 15, strlen(ltrim(replace(cell, '.', ''), '-0')), 0)),
       bool_and(CASE WHEN size > 15 AND form IN ('decimal', 'float') THEN {as_float} IS NOT NULL ELSE true END)
FROM (SELECT *, {form} AS form, strpos(cell, '.') AS point, strlen(cell) AS size FROM ({cells}) WHERE cell IS NOT NULL)
GROUP BY 1, 2
"""


class Tally(NamedTuple):
    """A column's values of one form. For decimals, the most digits: before the point, after it, and significant."""

    values: int
    whole: int
    scale: int
    digits: int
    fit_floats: bool


class Typing(NamedTuple):
    """How a column of text is read."""

    type: str = "VARCHAR"
    value: str = ""  # its SQL, unless it stays text
    doubt: str = ""  # why it stays text though it looks like more
    mark: str | None = None  # the decimal mark, where reading its numbers depended on one


Census = dict[str, Tally]  # by form


def types_of(shelf: Shelf, columns: Mapping[str, str], cells: Cells, settings: FileSettings) -> dict[str, Typing]:
    """The columns that are, or look like, more than text. `columns` holds the SQL of each one's text, by name."""

    def is_text(found: Census) -> bool:
        usual = _usual(found)
        return usual == "text" or (not cells.delimiter and usual not in (*TIME_FORMS, "figure", None))

    typings = _formatted(shelf, columns, settings.date_format) if settings.date_format else {}
    glance = _census(shelf.over(f"FROM {shelf.table} LIMIT {GLANCE}"), columns)
    wanted = {name: cell for name, cell in columns.items() if name not in typings and not is_text(glance[name])}
    census: dict[str, Census] = {}
    for usual in {_usual(glance[name]) for name in wanted}:
        alike = {name: cell for name, cell in wanted.items() if _usual(glance[name]) == usual}
        census |= {name: found for name, found in _census(shelf, alike, usual).items() if not is_text(found)}
    if cells.delimiter:
        typings |= _punctuated(shelf, columns, census, cells.delimiter, settings.decimal)
    for name, found in census.items():
        if name in typings:
            continue
        if not found:
            typings[name] = Typing(doubt=NO_VALUES)
        elif not (type_name := _type(found)):
            typings[name] = Typing(doubt=_doubt(shelf, columns[name], found))
        elif type_name.startswith("DECIMAL") and _are_labels(shelf, columns[name], type_name, cells):
            reason = "its values are quoted, and some differ only by zeros at the end."
            typings[name] = Typing(doubt=f"{reason} Are they numbers? {hint('types', f'{{{name}: decimal}}')}")
        else:
            typings[name] = Typing(type_name, f"({columns[name]})::{type_name}")
    return typings


def number_type(shelf: Shelf, cell: str) -> str | None:
    """The type that holds each of these numbers exactly, if one does."""
    return _type(_census(shelf, {"": cell})[""])


def _time_type(date_format: str) -> str:
    has_zone, has_clock = (
        any(f"%{code}" in date_format.replace("%-", "%") for code in each) for each in ("zZ", "HIXcT")
    )
    return "TIMESTAMPTZ" if has_zone else "TIMESTAMP" if has_clock else "DATE"


def _formatted(shelf: Shelf, columns: Mapping[str, str], date_format: str) -> dict[str, Typing]:
    """The columns that are written in the stated date format, wholly or mostly."""
    times = {name: formatted_time(cell, date_format) for name, cell in columns.items()}
    counts = shelf.totals([f"count({each[name]})" for name in columns for each in (columns, times)])
    typings, type_name = {}, _time_type(date_format)
    for name, values, fitting in zip(columns, counts[::2], counts[1::2], strict=True):
        if 0 < fitting == values:
            typings[name] = Typing(type_name, f"{times[name]}::{type_name}")
        elif 2 * fitting > values:
            row = shelf.first_row(f"{columns[name]} IS NOT NULL AND {times[name]} IS NULL")
            typings[name] = Typing(doubt=f"row {row:,} does not fit the date_format")
    return typings


def _punctuated(
    shelf: Shelf, columns: Mapping[str, str], census: Mapping[str, Census], delimiter: str, stated: str | None
) -> dict[str, Typing]:
    """The columns of numbers whose reading depends on the decimal mark, such as 1.200 and 1,5.

    Unless the mark is stated, a column has the only one under which all of its own values are numbers. In a file with
    commas between its cells that can only be the point, and 1.200 needs no proof until some column has decimal commas.
    """

    def depends(found: Census) -> bool:
        decimals = found.get("decimal")
        is_like_thousands = decimals and decimals.scale and (stated or (decimals.scale == 3 and decimals.whole <= 3))
        return found.keys() <= {"figure", *NUMBER_FORMS} and bool("figure" in found or is_like_thousands)

    names = [name for name, found in census.items() if depends(found)]
    if (stated == "." or (not stated and delimiter == ",")) and not any("figure" in census[name] for name in names):
        return {}
    numbers = {mark: {name: plain_number(columns[name], mark) for name in names} for mark in ".,"}
    readings = {mark: _census(shelf, numbers[mark]) for mark in ".,"}
    fits = {name: [mark for mark in ".," if readings[mark][name].keys() <= NUMBER_FORMS] for name in names}
    typings = {}
    for name, marks in fits.items():
        is_usual = delimiter == "," and "figure" not in census[name] and [","] not in fits.values()
        is_proven = marks == ["."] or (marks == [","] and delimiter != ",")
        mark = stated or (marks[0] if marks and (is_usual or is_proven) else "")
        if mark in marks and (type_name := _type(readings[mark][name])):
            if mark == "," or "figure" in census[name]:
                typings[name] = Typing(type_name, f"({numbers[mark][name]})::{type_name}", mark=mark)
        elif marks:
            other_mark = f'its numbers do not have "{stated}" as their decimal mark'
            typings[name] = Typing(doubt=other_mark if stated else TWO_READINGS)
    return typings


def _are_labels(shelf: Shelf, cell: str, type_name: str, cells: Cells) -> bool:
    """Whether quoted values that differ, such as the versions "1.1" and "1.10", would be one number."""
    if '"' not in cells.first_rows:
        return False
    [(first,)] = shelf.fetch(f"SELECT {cell} FROM {shelf.table} WHERE {cell} NOT NULL LIMIT 1")
    scale = f"strlen(split_part({cell}, '.', 2))"
    if f'"{first}"' not in cells.first_rows or shelf.totals([f"min({scale}) = max({scale})"])[0]:
        return False
    return bool(shelf.totals([f"count(DISTINCT {cell}) > count(DISTINCT ({cell})::{type_name})"])[0])


def _census(shelf: Shelf, columns: Mapping[str, str], likely: str | None = None) -> dict[str, Census]:
    """The forms of each column's values, in one query. It is faster if most of them have the `likely` form."""
    names = list(columns)
    found: dict[str, Census] = {name: {} for name in names}
    if names:
        cells = f"SELECT unnest([{', '.join(columns.values())}]) AS cell, unnest(range({len(names)})) AS place"
        query = CENSUS.format(
            form=_form("cell", likely), as_float=exact_number("cell", "DOUBLE"), cells=f"{cells} FROM {shelf.table}"
        )
        for place, form, *tally in shelf.fetch(query):
            found[names[place]][form] = Tally(*tally)
    return found


def _form(column: str, likely: str | None = None) -> str:
    order = sorted(FORMS, key=lambda name: name != likely or name == "figure")  # which overlaps the others
    tests = {name: f"regexp_full_match({column}, '{pattern}')" for name, pattern in FORMS.items()}
    for name in TIME_FORMS:
        tests[name] += f" AND TRY_CAST({column} AS TIMESTAMP) IS NOT NULL"  # not February 30
    return "CASE " + " ".join(f"WHEN {tests[name]} THEN '{name}'" for name in order) + " ELSE 'text' END"


def _usual(found: Census) -> str | None:
    return max(sorted(found), key=lambda form: found[form].values, default=None)


def _type(found: Census) -> str | None:
    fit_floats = all(tally.fit_floats for tally in found.values())
    if found.keys() != {"decimal"}:
        return next((name for name, held in TYPES.items() if found.keys() <= held and fit_floats), None)
    _, whole, scale, digits, _ = found["decimal"]
    if scale > 12 and digits <= FLOAT_DIGITS and fit_floats:  # as programs print floats
        return "DOUBLE"
    if whole + scale > MOST_DIGITS:
        return None
    return f"DECIMAL({whole + scale}, {scale})" if scale else "BIGINT" if whole <= 18 else "HUGEINT"


def _doubt(shelf: Shelf, cell: str, found: Census) -> str:
    if found.keys() <= NUMBER_FORMS:
        return "it has numbers with more digits than its type could hold"
    family, noun = next((each for each in FAMILIES if _usual(found) in each[0]), FAMILIES[-1])
    row = shelf.first_row(f"{cell} IS NOT NULL AND {_form(cell)} NOT IN {tuple(family)}")
    cause = f"row {row:,} is not {noun}" if row else "its values are of several kinds"
    return f'{cause}. State its "null", "date_format" or "types" in the table\'s "file:" settings.'
