"""History in a SQLite file."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from meta_qa.integrations.stores import Database
from meta_qa.sources import Source

SQL_TYPES = {"text": "TEXT", "integer": "INTEGER", "float": "REAL", "time": "TEXT"}
LOCK_WAIT = 30  # seconds to wait for another run's transaction


class SQLiteStore(Database):
    errors = (sqlite3.Error, OSError, OverflowError, ValueError)

    def __init__(self, address: Source) -> None:
        self.address = address
        with self.explained():
            os.makedirs(os.path.dirname(address.database), mode=0o700, exist_ok=True)
            self.connection = sqlite3.connect(address.database, timeout=LOCK_WAIT, isolation_level=None)

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    def create(self, name: str, columns: Mapping[str, str], key: str) -> None:
        listed = ", ".join(f"{column} {SQL_TYPES[kind]}" for column, kind in columns.items())
        self.change(f"CREATE TABLE IF NOT EXISTS {name} ({listed}, PRIMARY KEY ({key})) WITHOUT ROWID")
        present = {column for (column,) in self.rows("SELECT name FROM pragma_table_info(?)", name)}
        for column, kind in columns.items():
            if column not in present:
                self.change(f"ALTER TABLE {name} ADD COLUMN {column} {SQL_TYPES[kind]}")

    def rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        bound = [json.dumps(value) if isinstance(value, list) else value for value in values]
        query = query.replace("IN ?", "IN (SELECT value FROM json_each(?))")
        with self.explained():
            return self.connection.execute(query, bound).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.explained(), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    def insert(self, name: str, columns: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> None:
        marks = ", ".join("?" * len(columns))
        self.connection.executemany(f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({marks})", rows)

    def shrink(self) -> None:
        self.change("VACUUM")

    def close(self) -> None:
        self.connection.close()
