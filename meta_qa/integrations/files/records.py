"""A delimited file as Python's csv module reads it: its header, and a plain copy of a file that DuckDB cannot take."""

from __future__ import annotations

import csv
import gzip
import re
import zlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO, cast

from meta_qa.config.file_settings import FileSettings
from meta_qa.errors import MetaQaError
from meta_qa.integrations.files.names import is_gzipped, split_ending
from meta_qa.integrations.files.reading import (
    FOOTER_ROWS,
    LONGEST_ROW,
    NOT_UTF8,
    OPEN_QUOTE,
    RAGGED,
    TITLE_HINT,
    TOO_LONG,
    hint,
)

DELIMITERS = "\t;|,"  # a tie goes to the first, as prose holds commas
START = 1_000_000  # characters, within which the header must end
FIRST_ROWS = 100


class Record(NamedTuple):
    line: int  # the one that it starts on
    text: str
    cells: list[str]


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    quote: str
    skipped: int  # lines above it
    height: int  # its own lines
    is_spaced: bool  # a space follows each delimiter, as people type it
    is_quoted: bool
    is_plain: bool  # DuckDB can read the file as it is
    first_rows: str


def read_header(path: Path, settings: FileSettings) -> Header:
    with _opened(path, settings) as file:
        skipped = sum(1 for _ in islice(file, settings.skip or 0))
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", file.read(START))
    blank = next((at for at, line in enumerate(lines) if not re.fullmatch(r"(sep=.)?\s*", line)), None)
    if blank is None:
        raise MetaQaError("it is empty, with not even a header.")
    above, lines, skipped = lines[:blank], lines[blank:], skipped + blank
    if "\0" in lines[0]:
        raise MetaQaError(_undecoded(settings))
    quote = '"' if settings.quote is None else settings.quote
    stated = settings.delimiter or [line[4] for line in above if line.startswith("sep=")]
    is_tsv = not stated and split_ending(path)[1] == ".tsv"
    choices = stated or ("\t" if is_tsv and "\t" in lines[0] else DELIMITERS)
    splits = {each: _first_records(lines, each, quote) for each in choices if each != quote}
    delimiter = max(splits, key=lambda each: _fit(splits[each]))
    if len(splits[delimiter][0].cells) == 1:
        for each in () if stated else splits.keys() & {";", "\t"}:
            if len(splits[each]) > 2 and all(len(row.cells) > 1 for row in splits[each][1:] if row.text.strip()):
                raise MetaQaError(f"its header has one cell, and its rows have more. {TITLE_HINT}")
        delimiter = "\t" if is_tsv else list(splits)[-1]
    elif is_tsv and delimiter != "\t":
        raise MetaQaError(f"its header has no tab. {hint('delimiter', repr(delimiter))} For one column, make that tab.")
    header, *rows = splits[delimiter]
    height = rows[0].line - 1 if rows else len(lines)
    if height > 1 and not rows and header.text.count(quote) % 2:
        raise MetaQaError(f"line {skipped + 1}: {OPEN_QUOTE}")
    line_ends = {line[len(line.rstrip("\r\n")) :] for line in (*above, lines[0])}
    is_spaced = 0 < header.text.count(f"{delimiter} ") == header.text.count(delimiter)
    return Header(
        _names(header, rows, skipped + 1),
        delimiter,
        quote,
        skipped,
        height,
        is_spaced=is_spaced,
        is_quoted=bool(quote) and all(f"{quote}{cell}{quote}" in header.text for cell in header.cells),
        is_plain=height == 1 and len(line_ends) == 1 and not settings.skip and not is_spaced,
        first_rows="".join(row.text for row in rows),
    )


def write_plain_copy(path: Path, settings: FileSettings, header: Header, copy: Path) -> list[list[str]]:
    """Write the rows alone, in UTF-8, with one kind of line end. Return the rows that a number in skip_footer drops."""
    width, above, footer = len(header.names), header.skipped + header.height, settings.skip_footer or 0
    delimiter, quote = re.escape(header.delimiter), re.escape(header.quote)
    spaces = re.compile(f"(^|{delimiter}) *" + (f"((?:{quote}[^{quote}]*{quote})*)" if quote else "()"))
    last: deque[Record] = deque()

    def write(line: int, text: str, cells: list[str]) -> None:
        if (len(cells) or 1) < width or any(cells[width:]):
            raise MetaQaError(f"line {line}: {RAGGED.format(width, len(cells))}")
        output.write((spaces.sub(r"\1\2", text) if header.is_spaced else text).rstrip("\r\n") + "\n")

    with _opened(path, settings) as file, copy.open("w", encoding="utf-8", newline="") as output:
        output.write("header\n")
        for record in _records(islice(file, above, None), header.delimiter, header.quote, above + 1, strict=True):
            if width == 1 or len(record.cells) > 1 or record.text.strip():
                last.append(record)
            if len(last) > (footer if isinstance(footer, int) else FOOTER_ROWS):
                write(*last.popleft())
        if isinstance(footer, int):
            return [record.cells for record in last]
        starts = [at for at, record in enumerate(last) if header.delimiter.join(record.cells).startswith(footer)]
        for record in islice(last, max(starts, default=None)):
            write(*record)
    return []


def _records(lines: Iterable[str], delimiter: str, quote: str, line: int, *, strict: bool) -> Iterator[Record]:
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for each in lines:
            taken.append(each)
            yield each

    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    reader = csv.reader(
        noted(), delimiter=delimiter, quotechar=quote or None, skipinitialspace=delimiter != " ", strict=strict
    )
    try:
        for cells in reader:
            yield Record(line, "".join(taken), cells)
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        raise MetaQaError(f"line {line}: {TOO_LONG if 'limit' in str(error) else OPEN_QUOTE}") from None


def _first_records(lines: list[str], delimiter: str, quote: str) -> list[Record]:
    return list(islice(_records(lines, delimiter, quote, 1, strict=False), 1 + FIRST_ROWS))


def _fit(records: list[Record]) -> tuple[bool, bool, int]:
    """How well a delimiter splits a file: the header at all, most rows alike, and into how many cells."""
    header, *rows = (record.cells for record in records if record.text.strip())
    alike = sum(len(cells) in (len(header), len(header) - (not header[-1])) for cells in rows)
    return len(header) > 1, 2 * alike >= len(rows), len(header)


def _names(header: Record, rows: list[Record], line: int) -> list[str]:
    cells = [cell.strip() for cell in header.cells]
    if len(cells) > 1 and not any(cells[1:]):
        raise MetaQaError(f"line {line} names one column at most, of {len(cells)}. {TITLE_HINT}")
    while rows and len(cells) > 1 and not cells[-1] and any(1 < len(row.cells) < len(cells) for row in rows):
        cells.pop()  # a delimiter that ends the header, and not the rows
    names = [cell or f"column{position}" for position, cell in enumerate(cells, 1)]
    name, copies = Counter(map(str.lower, names)).most_common(1)[0]
    if copies > 1:
        raise MetaQaError(f'its header names "{name}" {copies} times. Give each column its own name.')
    return names


def names_of(path: Path, settings: FileSettings) -> list[str]:
    """The columns that a file names, if its header can be read."""
    with suppress(MetaQaError):
        return read_header(path, settings).names
    return []


def write_utf8_copy(path: Path, settings: FileSettings, copy: Path) -> None:
    with _opened(path, settings) as file, copy.open("w", encoding="utf-8", newline="") as output:
        output.writelines(file)


def _undecoded(settings: FileSettings) -> str:
    return f"it is not {settings.encoding}. {hint('encoding', 'NAME')}" if settings.encoding else NOT_UTF8


@contextmanager
def _opened(path: Path, settings: FileSettings) -> Iterator[TextIO]:
    opener = gzip.open if is_gzipped(path) else open
    try:
        with opener(path, "rt", encoding="utf-8-sig" if is_utf8(settings) else settings.encoding, newline="") as file:
            yield cast("TextIO", file)
    except UnicodeError:
        raise MetaQaError(_undecoded(settings)) from None
    except (OSError, EOFError, zlib.error) as error:
        raise MetaQaError(f"{getattr(error, 'strerror', None) or error}.") from None


def is_utf8(settings: FileSettings) -> bool:
    return re.fullmatch("(?i)utf[-_]?8(.sig)?", settings.encoding or "utf8") is not None
