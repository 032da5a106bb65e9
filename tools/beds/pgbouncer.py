"""A throwaway pgbouncer on loopback, in transaction mode, whose clients all share one server connection."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tools.beds.environments import apt_install, free_port, locked, wait_until
from tools.beds.postgres import ACCOUNT, ROOT

CONFIG = """
[databases]
{database} = host=127.0.0.1 port={server} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
"""


@contextmanager
def pgbouncer(server_port: int, database: str) -> Iterator[str]:
    """Yield the URL of a database of that server, through the pooler."""
    program, port = _program(), free_port()
    with tempfile.TemporaryDirectory(prefix="meta-qa-pgbouncer-") as name:
        folder, url = Path(name), f"postgresql://postgres@127.0.0.1:{port}/{database}"
        if ROOT:
            shutil.chown(folder, ACCOUNT["user"])
        (folder / "pooler.ini").write_text(CONFIG.format(database=database, server=server_port, port=port))
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen([program, "pooler.ini"], cwd=folder, stdout=log, stderr=log, **ACCOUNT)
        try:
            wait_until(lambda: psycopg.connect(url).close(), psycopg.OperationalError, process, folder / "log")
            yield url
        finally:
            process.kill()
            process.wait()


def _program() -> str:
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    with locked("pgbouncer"):
        if not shutil.which("pgbouncer", path=path):
            apt_install("pgbouncer")
    if found := shutil.which("pgbouncer", path=path):
        return found
    raise RuntimeError("This test needs pgbouncer. Install it and put it on PATH.")
