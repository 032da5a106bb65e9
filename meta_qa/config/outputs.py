"""Stops a command from overwriting a file that it reads.

Many inputs are named only inside other files, so each reader reports its file to `note_input` before it opens it.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from glob import iglob
from pathlib import Path
from typing import TypeAlias

from meta_qa.errors import MetaQaError

PathName: TypeAlias = str | os.PathLike[str]
JOURNALS = (".wal", "-wal", "-shm", "-journal")  # beside a DuckDB or SQLite file, they may hold its newest rows

# The paths that running commands will write, by flag. It is global, as inputs are opened on many threads.
_reserved: list[Mapping[str, str]] = []
_clashes: dict[str, str] = {}  # why a reserved path must not be written


@contextmanager
def reserved(outputs: Mapping[str, str]) -> Iterator[None]:
    """While the block runs, reading one of these paths is an error. Each key is the flag that names the path."""
    _reserved.append(outputs)
    try:
        yield
    finally:
        _reserved.remove(outputs)
        for path in outputs.values():
            _clashes.pop(path, None)


@contextmanager
def reading_own_output() -> Iterator[None]:
    """While the block runs, a command may read its output file, to carry a part of it into the new one."""
    outputs, _reserved[:] = _reserved[:], []
    try:
        yield
    finally:
        _reserved[:] = outputs


def note_input(path: PathName) -> None:
    """Raise if the file is one of the reserved outputs, by any name or link."""
    if _reserved and (identity := _identity(path)):
        _refuse(lambda output: _identity(output) == identity, "is a file that this command reads")


def note_database(path: PathName) -> None:
    """As `note_input`, for a database file and its journals."""
    for suffix in ("", *JOURNALS) if _reserved else ():
        note_input(os.path.realpath(path) + suffix)


def note_folder(folder: PathName, is_input: Callable[[Path], bool]) -> None:
    """Raise if an output, which need not exist yet, lies where the next run would take it for an input."""

    def lies_there(output: str) -> bool:
        path, root = Path(os.path.realpath(output)), Path(os.path.realpath(folder))
        return path.is_relative_to(root) and path != root and is_input(path.relative_to(root))

    _refuse(lies_there, f"would be one of the files that this command reads in {folder}")


def note_glob(pattern: str) -> None:
    """As `note_input`, for each file that a pattern such as `days/*.csv` matches."""
    for path in iglob(os.path.expanduser(pattern), recursive=True):
        note_input(path)


def replaces_a_file() -> bool:
    """Whether --output names a file that exists. Only then is it worth a query to learn more of the inputs."""
    return any(os.path.isfile(outputs.get("--output", "")) for outputs in _reserved)


def require_unread(path: PathName) -> None:
    """Raise if the path has turned out to be an input. A suite catches that error at first, and goes on to write."""
    if reason := _clashes.get(os.fspath(path)):
        raise MetaQaError(reason)


def _refuse(clashes: Callable[[str], bool], fault: str) -> None:
    for flag, output in [pair for outputs in _reserved for pair in outputs.items()]:
        if clashes(output):
            _clashes[output] = f"{flag} {output} {fault}. Choose another name."
            raise MetaQaError(_clashes[output])


def _identity(path: PathName) -> tuple[int, int] | str | None:
    """What all names of one file share. None for a folder, a pipe or a device, which no output replaces."""
    try:
        found = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    except ValueError:  # no file has such a name
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
