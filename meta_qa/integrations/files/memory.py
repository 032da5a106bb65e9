"""DuckDB's limit of memory, beyond which its work goes to the temporary folder."""

from __future__ import annotations

from pathlib import Path

from duckdb import DuckDBPyConnection

from meta_qa.integrations.files.names import is_gzipped

LEAST, PER_THREAD = 600_000_000, 150_000_000  # bytes. Each thread needs buffers of its own
TEXT_THREADS = LEAST // PER_THREAD
LARGE_TEXT, GZIP_RATIO = 32 * 1024 * 1024, 50


class MemoryLimit:
    """It depends on the number of threads, and never on the number of rows."""

    def __init__(self, database: DuckDBPyConnection) -> None:
        self.database, self.is_lifted = database, False
        self._set("current_setting('threads')")

    def fit_text(self, path: Path) -> None:
        """A large text file would fill any limit, so from then on the command keeps to the least."""
        if path.stat().st_size * (GZIP_RATIO if is_gzipped(path) else 1) > LARGE_TEXT and not self.is_lifted:
            self._set(f"least(current_setting('threads'), {TEXT_THREADS})")

    def lift(self) -> None:
        """Some work cannot move to the disk, as on a very wide table. It then gets the memory that DuckDB allows."""
        self._run("RESET GLOBAL memory_limit")
        self.is_lifted = True

    def _set(self, threads: str) -> None:
        wanted = f"greatest({LEAST}, {PER_THREAD} * current_setting('threads')::BIGINT)"
        limit = f"least({wanted}, parse_formatted_bytes(current_setting('memory_limit')))"
        self._run(f"SET GLOBAL threads = {threads}; SET GLOBAL memory_limit = {limit} || ' B'")

    def _run(self, statement: str) -> None:
        with self.database.cursor() as cursor:
            cursor.execute(statement)
