"""From a file's cells to its columns: which texts are NULL, which type each column has, and what is in doubt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from meta_qa.config.file_settings import Declared, FileSettings, stated_type
from meta_qa.datatypes import DataType, Kind
from meta_qa.errors import MetaQaError, Mistake
from meta_qa.integrations.duckdb.catalog import with_fields
from meta_qa.integrations.duckdb.types import TYPES
from meta_qa.integrations.files.column_types import NO_VALUES, TWO_READINGS, Typing, types_of
from meta_qa.integrations.files.conversions import plain_number
from meta_qa.integrations.files.declared import MOST_DIGITS, has_sizes, read_as
from meta_qa.integrations.files.dialect import AS_WRITTEN
from meta_qa.integrations.files.reading import Cells, Shelf, quoted, text
from meta_qa.metadata import NUMBERS, Column, Names

SURE_NULLS = ("NULL", "null", "\\N")  # among numbers, times or booleans
LIKE_NULLS = (*SURE_NULLS, "(null)", "NA", "N/A", "n/a", "#N/A", "-")
FLOAT_HOLDS = 15  # the digits of a decimal that a float always keeps
DOUBT = " /* {} */"  # after a type, which messages and pages show
NULL_DOUBT = (
    'its file may or may not mean NULL by {0}. Add "null: [{1}]" to the table\'s "file:" settings if it does, '
    'and "null: []" if it does not.'
)


class Columns:
    """The columns of one file. Its text is kept as it was read, so a column can later be given another type."""

    def __init__(self, shelf: Shelf, cells: Cells, settings: FileSettings) -> None:
        self.cells, self.settings = cells, settings
        self.stored = shelf.types()
        texts = [name for name, type_name in self.stored.items() if type_name == "VARCHAR"]
        spellings = ("", *(LIKE_NULLS if settings.null is None else settings.null))
        self.marks = _marks(shelf, texts, spellings) if cells.delimiter else {}
        self.has_bare_empty = any(None in marks for marks in self.marks.values())
        self.inferred = types_of(shelf, {name: self._among_values(name) for name in texts}, cells, settings)
        self.declared: dict[str, Typing] = {}
        self.unreadable: set[str] = set()
        names = Names("column", {name: name for name in self.stored})
        try:
            self.stated = {
                names.find(name): Declared(stated_type(kind)) for name, kind in (settings.types or {}).items()
            }
        except Mistake as mistake:
            raise MetaQaError(f'its "types" setting names {mistake.reason}') from None
        self.declare(shelf, {})

    def declare(self, shelf: Shelf, types: Mapping[str, Declared]) -> None:
        """Read these columns as these types, unless the settings state others."""
        self.declared, self.unreadable = {}, set()
        wanted = {name: each for name, each in types.items() if self._may_be(name, each.type.kind)}
        for name, declared in (wanted | self.stated).items():
            inferred = self.inferred.get(name, Typing())
            if declared.type.kind in NUMBERS and inferred.doubt == TWO_READINGS:
                self.unreadable.add(name)  # a type does not say which of two numbers 1.200 is
                continue
            is_text = declared.type.kind is Kind.TEXT and not declared.type.element
            cell = self._among_text(name) if is_text else self._among_values(name)
            mark, date_format = (
                self.settings.decimal or inferred.mark,
                declared.date_format or self.settings.date_format,
            )
            value = read_as(cell, Declared(_sized(shelf, cell, declared.type, mark), date_format), mark)
            type_name = (
                "VARCHAR" if value == cell else f"VARCHAR({declared.type.size})" if is_text else declared.type.kind
            )
            self.declared[name] = Typing(type_name, value)

    def select(self, *, as_written: bool) -> str:
        """A SELECT with no FROM. With `as_written` it also gives the text of each column that has another type."""
        values = {name: self._value(name) for name in self.stored}
        if as_written:
            values |= {name + AS_WRITTEN: self._written(name) for name in self.stored if self._has_text(name)}
        listed = (value if value == quoted(name) else f"{value} AS {quoted(name)}" for name, value in values.items())
        return f"SELECT {', '.join(listed)}"

    def described(self, name: str, type_name: str) -> list[Column]:
        """The column that the SELECT gives under this name and type, and then the fields inside it."""
        column, *fields = with_fields((name,), type_name)
        typing, marks = self._typing(name), self.marks.get(name, set())
        is_text = column.kind is Kind.TEXT and not column.repeated
        null_doubt = self._null_doubt(name) if is_text else ""
        is_empty = typing.doubt == NO_VALUES and not marks - {None, *self._text_nulls(name)}
        doubt = typing.doubt if typing.doubt != NO_VALUES or is_empty else ""
        column = column._replace(
            type=(typing.type if is_text else type_name) + (DOUBT.format(doubt) if doubt else ""),
            untyped=is_empty,
            written=name + AS_WRITTEN if self._has_text(name) else "",
            is_declared=name in self.declared,
            null_doubt=null_doubt,
            denied=f'"{name}" is in doubt, as {TWO_READINGS}' if name in self.unreadable else "",
        )
        return [column, *fields]

    def _typing(self, name: str) -> Typing:
        return self.declared.get(name) or self.inferred.get(name, Typing())

    def _has_text(self, name: str) -> bool:
        return self._typing(name).type != "VARCHAR" and name + AS_WRITTEN not in self.stored

    def _may_be(self, name: str, kind: Kind) -> bool:
        """A cell of a CSV file may be of any type. In JSON a number stays a number, and a string is none."""
        if name not in self.stored or self.cells.delimiter or self.inferred.get(name, Typing()).doubt == NO_VALUES:
            return name in self.stored
        if self.stored[name] == "VARCHAR":
            return kind not in (*NUMBERS, Kind.BOOLEAN, Kind.OPAQUE, Kind.STRUCT)
        return kind in NUMBERS and TYPES.parse(self.stored[name]).kind in NUMBERS and "[" not in self.stored[name]

    def _value(self, name: str) -> str:
        return self._typing(name).value or (self._among_text(name) if name in self.marks else quoted(name))

    def _written(self, name: str) -> str:
        return self._among_text(name) if self._typing(name).type.startswith("VARCHAR") else self._among_values(name)

    def _among_text(self, name: str) -> str:
        return self._without(name, self._text_nulls(name))

    def _among_values(self, name: str) -> str:
        """A column's text, less what can only be NULL among numbers, times or booleans."""
        nulls = SURE_NULLS if self.settings.null is None else self.settings.null
        return self._without(name, self._spelt(name, ("", *nulls)))

    def _without(self, name: str, nulls: Sequence[str]) -> str:
        cell = quoted(name) if self.stored[name] == "VARCHAR" else f"{quoted(name)}::VARCHAR"
        return f"if({cell} IN ({', '.join(map(text, nulls))}), NULL, {cell})" if nulls else cell

    def _spelt(self, name: str, spellings: Sequence[str]) -> list[str]:
        """The column's cells that are one of these spellings, with or without spaces around it."""
        found = (cell for cell in self.marks.get(name, ()) if cell is not None)
        return sorted(cell for cell in found if cell in spellings or cell.strip(" ") in spellings)

    def _text_nulls(self, name: str) -> list[str]:
        if self.settings.null is not None:
            return self._spelt(name, self.settings.null)
        # A program that quotes every value, and leaves no cell bare, has no other way to write NULL than "".
        return [""] * ("" in self.marks.get(name, ()) and self.cells.quotes_all and not self.has_bare_empty)

    def _null_doubt(self, name: str) -> str:
        if self.settings.null is not None:
            return ""
        found = {cell.strip(" ") for cell in self._spelt(name, LIKE_NULLS)}
        is_unclear = "" in self.marks.get(name, ()) and not self.cells.quotes_all and not self.has_bare_empty
        if is_unclear or (self._typing(name).doubt and any(self._spelt(name, [""]))):  # or spaces among numbers
            found.add("")
        spellings = [f"'{each}'" for each in (*LIKE_NULLS, "") if each in found]
        return NULL_DOUBT.format(" and ".join(spellings), ", ".join(spellings)) if spellings else ""


def _marks(shelf: Shelf, names: list[str], spellings: Sequence[str]) -> dict[str, set[str | None]]:
    """Each column's distinct cells that are empty, or one of these spellings with or without spaces around it."""
    listed, longest = ", ".join(map(text, spellings)), max(len(each.encode()) for each in spellings)
    is_padded = f"(cell LIKE ' %' OR cell LIKE '% ') AND trim(cell, ' ') IN ({listed})"
    is_mark = f"cell IS NULL OR (strlen(cell) <= {longest} AND cell IN ({listed})) OR ({is_padded})"
    cells = f"SELECT unnest([{', '.join(map(quoted, names))}]) AS cell, unnest(range({len(names)})) AS place"
    query = f"SELECT DISTINCT place, cell FROM ({cells} FROM {shelf.table}) WHERE {is_mark}"
    found: dict[str, set[str | None]] = {name: set() for name in names}
    for place, cell in shelf.fetch(query):
        found[names[place]].add(cell)
    return found


def _sized(shelf: Shelf, cell: str, wanted: DataType, mark: str | None) -> DataType:
    """The type, or for a decimal that DuckDB lacks, one of its own that holds the column's values."""
    if wanted.kind is not Kind.DECIMAL or wanted.element:
        return wanted
    if has_sizes(wanted):  # a NUMERIC in Postgres may be NaN
        may_be_float = wanted.name == "numeric" and (wanted.precision or 0) <= FLOAT_HOLDS
        return DataType(Kind.FLOAT) if may_be_float and shelf.totals([f"bool_or({cell} = 'NaN')"])[0] else wanted
    number = plain_number(f"trim({cell})", mark) if mark else f"trim({cell})"
    exponent = rf"coalesce(try_cast(regexp_extract({number}, '[eE]([-+]?\d{{1,3}})$', 1) AS INT), 0)"
    before = rf"strlen(regexp_extract({number}, '^[-+]?0*(\d*)', 1)) + {exponent}"
    after = rf"strlen(rtrim(regexp_extract({number}, '\.(\d*)', 1), '0')) - {exponent}"
    is_number = f"try_cast({number} AS DOUBLE) IS NOT NULL"
    whole, scale = shelf.totals([f"greatest(max({each}) FILTER ({is_number}), 0)" for each in (before, after)])
    scale = max(0, min(scale, MOST_DIGITS - whole))
    return wanted._replace(precision=min(MOST_DIGITS, max(whole, 1) + scale), scale=scale)
