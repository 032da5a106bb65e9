"""What the readers of every format share: where a file's cells are kept, and DuckDB's errors in our words."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from meta_qa.errors import MetaQaError
from meta_qa.integrations.files.names import is_gzipped


def hint(setting: str, value: object) -> str:
    return f'Add "{setting}: {value}" to the table\'s "file:" settings.'


def without_hint(message: str) -> str:
    """A refusal for a reader who has no "file:" settings."""
    return message.partition(' Add "')[0]


LONGEST_ROW = 16 * 1024 * 1024  # bytes, which is also DuckDB's own limit for JSON
FOOTER_ROWS = 20  # the last rows, among which a footer is looked for
NOT_UTF8 = f"it is not UTF-8. {hint('encoding', 'windows-1252')} Name another if it was saved in that, such as utf-16."
TITLE_HINT = f"Is there a title above the header? {hint('skip', 'LINES')}"
RAGGED = (
    "its cells number {1}, and the header's {0}. Quote a value that holds the delimiter. "
    'Add "skip", "skip_footer" or "delimiter" to the table\'s "file:" settings '
    "for a title, a footer or another delimiter."
)
OPEN_QUOTE = (
    f'a quoted value is not closed. Within one, write a quote as "". {hint("quote", "none")} Quotes are then data.'
)
MERGED = (
    "a quoted value spans lines that could each be a row. "
    f"Are quotes data? {hint('quote', 'none')} If they are not, add quote: '\"'."
)
OUT_OF_MEMORY = "it needs more memory than this machine has."
TOO_LONG = f"a row is longer than the limit of {LONGEST_ROW >> 20} MiB."
BUCKET_ERROR = r"\ATraceback .*(?:\n .*)*\nTableError: (.*)"  # one of ours, raised while DuckDB was reading a bucket
BAD_PARQUET = r"\AInvalid Input Error: (?:No magic bytes found at end of file '(.*)'|File '(.*)' too small)"
# DuckDB's messages quote rows, so each is known by a pattern and told in other words.
CAUSES = {
    r"\AInvalid Input Error: ditto marks": MERGED,
    BUCKET_ERROR: "{0}",
    r"Expected Number of Columns: (\d+) Found: (\d+)": RAGGED,
    r"unterminated quote": OPEN_QUOTE,
    r"Invalid unicode|invalid utf-8|UTF-16|UTF-32": NOT_UTF8,
    r"Maximum line size|maximum_object_size": TOO_LONG,
    r"Malformed JSON": "it is not JSON Lines, with one whole object on each line.",
    r"[Dd]uplicate (key|name|struct)": "an object has a key twice, or two keys differ only in letter case.",
    r"Failed to parse format specifier": "its date_format is not one that strptime knows.",
    r"\AIO Error: (.*)": "{0}",
    r"\AOut of Memory Error.*": OUT_OF_MEMORY,
    r"magic bytes|too small to be a Parquet": "it is not Parquet, or its end is missing.",
}


class Shelf(NamedTuple):
    """The place for one file's cells while a command runs."""

    database: DuckDBPyConnection
    table: str  # as SQL
    folder: Path

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.table}{suffix}"

    def over(self, select: str) -> Shelf:
        """The same place, with the rows of a SELECT as its table."""
        return self._replace(table=f"({select})")

    def fetch(self, query: str) -> list[tuple[Any, ...]]:
        return self.database.execute(query).fetchall()

    def types(self) -> dict[str, str]:
        return {name: type_name for name, type_name, *_ in self.fetch(f"DESCRIBE FROM {self.table}")}

    def keep(self, select: str) -> None:
        self.database.execute(f"CREATE OR REPLACE TABLE {self.table} AS {select}")

    @contextmanager
    def holding(self, arrow: object) -> Iterator[str]:
        """The name under which SQL can read an Arrow table while the block runs."""
        self.database.register("qa_arrow", arrow)
        try:
            yield "qa_arrow"
        finally:
            self.database.unregister("qa_arrow")

    def first_row(self, condition: str) -> int | None:
        """The number of the first row that meets the condition, counted from 1."""
        numbered = f"SELECT row_number() OVER () AS place, {condition} AS found FROM {self.table}"
        rows = self.fetch(f"SELECT place FROM ({numbered}) WHERE found LIMIT 1")
        return rows[0][0] if rows else None

    def totals(self, aggregates: list[str]) -> tuple[Any, ...]:
        return self.fetch(f"SELECT {', '.join(aggregates)} FROM {self.table}")[0] if aggregates else ()


class Cells(NamedTuple):
    """A file that has been read, before its text is given types."""

    select: str  # gives the same cells from the file, in any DuckDB
    delimiter: str = ""  # empty for JSON
    quotes_all: bool = False
    first_rows: str = ""
    footer: Sequence[list[str]] = ()  # the rows that a number in skip_footer left out


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text(value: str) -> str:
    """A literal. sqlglot would take longer to write the paths of many parts than DuckDB takes to read them."""
    return "'" + value.replace("'", "''") + "'"


def file_argument(path: Path) -> str:
    """Just this file, though its name may hold * or [, and with no column added for a folder such as day=1."""
    argument = f"{text(glob.escape(str(path.absolute())))}, hive_partitioning = false"
    return argument + ", compression = 'gzip'" * is_gzipped(path)


@contextmanager
def explained() -> Iterator[None]:
    """DuckDB's errors become ours, with no value of a row in them."""
    try:
        yield
    except duckdb.InterruptException:
        raise
    except (duckdb.Error, UnicodeError) as error:
        raise MetaQaError(_cause(str(error))) from None


def _cause(message: str) -> str:
    line = re.search(r"CSV Error on Line: (\d+)", message)
    for pattern, cause in CAUSES.items():
        if found := re.search(pattern, message):
            return (f"line {line[1]}: " if line else "") + cause.format(*found.groups())
    return f"DuckDB cannot read it ({message.partition(':')[0].lower()})."
