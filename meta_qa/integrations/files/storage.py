"""Where a source's files are kept. This is the machine's own disk, and `buckets` has the cloud's."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from meta_qa.config.outputs import note_input
from meta_qa.errors import MetaQaError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# What the system and installers keep. Packages hold thousands of files, and Parquet for their own tests.
NOT_THE_USERS = ("lost+found", "site-packages", "dist-packages", "node_modules")


class Entry(NamedTuple):
    """A file or a folder."""

    path: str
    is_folder: bool = False
    size: int | None = None  # in bytes, where it is known without asking

    @property
    def name(self) -> str:
        return os.path.basename(self.path)


def is_hidden(name: str) -> bool:
    """Whether readers of a lake pass over this name, as they do `_SUCCESS`, `_temporary` and `.part-0.crc`."""
    is_private = name.startswith(".") or (name.startswith("_") and "=" not in name)
    return is_private or name in NOT_THE_USERS or name.endswith(("._COPYING_", "_$folder$", ".crc"))


class Storage:
    """The disk. Every method raises MetaQaError for what it cannot read."""

    def absolute(self, path: str) -> str:
        return os.path.abspath(path)

    def entry(self, path: str) -> Entry | None:
        return Entry(path, os.path.isdir(path)) if os.path.isdir(path) or os.path.isfile(path) else None

    def entries(self, folder: str) -> list[Entry]:
        """What lies directly in a folder, in the order of the names."""
        with self.explained(folder), os.scandir(folder) as found:
            return sorted(Entry(each.path, each.is_dir()) for each in found)

    def walk(self, folder: str) -> Iterator[Entry]:
        """The files at any depth. A hidden folder may be given in place of the files in it."""
        for entry in self.entries(folder):
            yield from self.walk(entry.path) if entry.is_folder and not is_hidden(entry.name) else [entry]

    def size(self, file: Entry) -> int:
        with self.explained(file.path):
            return os.path.getsize(file.path)

    def read(self, file: Entry, start: int, length: int) -> bytes:
        with self.explained(file.path), open(file.path, "rb") as opened:
            opened.seek(start)
            return opened.read(length)

    def on_disk(self, file: Entry, copy: Path) -> Path:
        """The file itself, or if it is kept elsewhere a copy, whose name is `copy` with the file's ending."""
        if not os.path.isfile(file.path):
            raise MetaQaError("it is not a file.")
        return Path(file.path)

    def attach(self, database: DuckDBPyConnection) -> None:
        """Give DuckDB a way to the files that will be admitted."""

    def admit(self, files: Iterable[Entry]) -> None:
        """Let DuckDB read these files."""
        for file in files:
            note_input(file.path)

    def delta_options(self) -> dict[str, str]:
        """The address and the login with which deltalake reaches the same files."""
        return {}

    @contextmanager
    def explained(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise MetaQaError(f"cannot read {path}: {error.strerror}.") from None
