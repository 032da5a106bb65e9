"""A throwaway Postgres server on loopback, set up so that lazy assumptions about zones and sorting fail."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg

from tools.beds.environments import CACHE, apt_install, free_port, locked, wait_until

ROOT = os.geteuid() == 0
# Postgres refuses to run as root, and no other account can read root's home.
ACCOUNT: dict[str, Any] = {"user": "nobody", "extra_groups": []} if ROOT else {}
CONDA_PREFIX = Path("/opt/meta-qa-dev/postgres") if ROOT else CACHE / "postgres"

LOGINS = "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n"
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "timezone": "Asia/Tokyo",
    "autovacuum": "off",  # its transactions would void a scan's proof of one snapshot at random
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
}


@dataclass(frozen=True)
class Server:
    """A running server. `postgres` logs in on trust; every other role needs its password."""

    port: int
    log: Path
    process: subprocess.Popen[bytes]

    def url(self, database: str = "postgres", user: str = "postgres", password: str | None = None) -> str:
        login = ":".join(quote(part, safe="") for part in (user, password) if part is not None)
        return f"postgresql://{login}@127.0.0.1:{self.port}/{quote(database, safe='')}"

    @contextmanager
    def database(self) -> Iterator[str]:
        """Yield the URL of a new, empty database, and drop it afterwards."""
        name = f"test_{uuid.uuid4().hex[:12]}"
        self._execute(f"CREATE DATABASE {name}")
        try:
            yield self.url(name)
        finally:
            if self.process.poll() is None:
                self._execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def stop(self) -> None:
        """Shut down as an administrator would: sessions are told why they end."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def kill(self) -> None:
        """Go down at once, as in a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def _execute(self, statement: str) -> None:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement.encode())


@contextmanager
def postgres(**settings: str) -> Iterator[Server]:
    """Start a server on a free port, with any further `postgresql.conf` settings, and remove it afterwards."""
    binaries = programs()
    with tempfile.TemporaryDirectory(prefix="meta-qa-postgres-") as name:
        folder, port = Path(name), free_port()
        if ROOT:
            shutil.chown(folder, ACCOUNT["user"])
        _initialise(binaries, folder / "data")
        options = [f"--{key}={value}" for key, value in {**SETTINGS, "port": port, **settings}.items()]
        with (folder / "log").open("wb") as log:
            command = [str(binaries / "postgres"), "-D", "data", *options]
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **ACCOUNT)
        server = Server(port, folder / "log", process)
        try:
            wait_until(lambda: psycopg.connect(server.url()).close(), psycopg.OperationalError, process, server.log)
            yield server
        finally:
            server.kill()


def programs() -> Path:
    """The folder with `initdb`, `postgres` and `psql`, installed first if the machine has none."""
    with locked("postgres"):
        found = _installed() or _install()
    if found is None:
        raise RuntimeError("The tests need Postgres 13 or later. Install it and put its `initdb` on PATH.")
    return found


def _installed() -> Path | None:
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    candidates = [*on_path, *packaged, CONDA_PREFIX / "bin/initdb"]
    return next((path.parent for path in candidates if path.with_name("postgres").exists()), None)


def _install() -> Path | None:
    if not apt_install("postgresql") and shutil.which("micromamba"):
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", CONDA_PREFIX, "-c", "conda-forge", "postgresql"], check=True
        )
    return _installed()


def _initialise(binaries: Path, data: Path) -> None:
    command = [str(binaries / "initdb"), "-D", str(data), "-U", "postgres", "-E", "UTF8", "--no-sync", "-A", "trust"]
    # Only version 15 and later, built with ICU, can sort as people do without a system locale.
    for collation in (["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"], ["--locale=C"]):
        done = subprocess.run([*command, *collation], cwd=data.parent, capture_output=True, text=True, **ACCOUNT)
        if done.returncode == 0:
            (data / "pg_hba.conf").write_text(LOGINS)
            return
    raise RuntimeError(f"initdb failed:\n{done.stderr}")
