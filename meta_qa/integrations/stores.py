"""What history needs of a database, and how the value of --store is read and opened."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Protocol, TypeAlias

from meta_qa.config.outputs import require_unread
from meta_qa.engines import LOCAL_STORE, built_in, by_scheme, engine_of
from meta_qa.errors import MetaQaError
from meta_qa.integrations.failures import first_line
from meta_qa.sources import Source, resolve
from meta_qa.text.redaction import masked
from meta_qa.text.wording import listed

StoreName: TypeAlias = str | os.PathLike[str] | Source | bool


class Database(Protocol):
    """Statements are standard SQL with `?` for each value, and `IN ?` for a list. Every failure is a MetaQaError."""

    address: Source
    errors: tuple[type[Exception], ...] = ()  # those of its driver

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors in this block into ours, each as one line with no secret."""
        try:
            yield
        except self.errors as error:
            message = getattr(error, "strerror", None) or getattr(error, "message", error)
            raise MetaQaError(f"{self.address.without_secrets(first_line(message).rstrip('.'))}.") from None

    def has_table(self, name: str) -> bool: ...

    def create(self, name: str, columns: Mapping[str, str], key: str) -> None:
        """Make a table, or add the columns that it lacks. Each column is `text`, `integer`, `float` or `time`."""

    def rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]: ...

    def transaction(self) -> AbstractContextManager[object]:
        """The changes made in the block happen together or not at all. Its reads need not see them."""

    def change(self, statement: str, *values: Any) -> None:
        self.rows(statement, *values)

    def insert(self, name: str, columns: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> None:
        """Add rows, whose times are ISO text."""

    def shrink(self) -> None:
        """Give back the space of deleted rows, where the engine does not do so by itself."""

    def close(self) -> None: ...


def address_of(store: StoreName) -> Source:
    """What --store means: a URL, or the path of a SQLite file. True is the file in the user's state folder."""
    if isinstance(store, bool):
        state = os.environ.get("XDG_STATE_HOME", "")
        folder = state if os.path.isabs(state) else os.path.expanduser("~/.local/state")
        return Source(LOCAL_STORE, database=os.path.join(folder, "meta-qa", "history.sqlite"))
    found = store if isinstance(store, Source) else _read(os.fspath(store).strip())
    engine = found and by_scheme(found.engine)
    if not (found and engine and engine.store) or (engine.is_file and found.host):
        forms = listed(["a path", *(each.store_url for each in built_in() if each.store)], "or")
        raise MetaQaError(f"--store cannot be read. Write it as {forms}.")
    if engine.is_file:
        return Source(found.engine, database=os.path.abspath(os.path.expanduser(found.database)))
    return found


def _read(text: str) -> Source | None:
    """A URL or a path. It is None for a mistyped URL, whose password must not end up in the name of a file."""
    if "://" in text:
        with suppress(MetaQaError):
            return resolve(text)
    return None if re.search(r"\w\w:/|:.*@", text) or masked(text) != text else Source(LOCAL_STORE, database=text)


def file_of(address: Source) -> str:
    """The path of a store that is a file on this machine. It is empty for any other."""
    return address.database if engine_of(address).is_file else ""


def store_label(address: Source) -> str:
    """A store as messages name it, with no secret."""
    return file_of(address) or str(address)


def open_database(address: Source) -> Database:
    require_unread(address.database)
    engine = engine_of(address)
    if engine.store is None:
        raise MetaQaError(f"{engine.title} cannot hold history.")
    return engine.load(engine.store)(address)
