"""A throwaway MariaDB or MySQL server on loopback, set up so that lazy assumptions about zones and modes fail."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pymysql

from tools.beds.environments import apt_install, conda_program, free_port, locked, wait_until

SETTINGS = [
    "--bind-address=127.0.0.1",
    "--default-time-zone=+09:00",
    "--sql-mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,HIGH_NOT_PRECEDENCE,STRICT_ALL_TABLES",
    "--character-set-server=utf8mb4",
    "--innodb-flush-log-at-trx-commit=0",
    "--skip-log-bin",
]


@contextmanager
def mysql(flavour: str) -> Iterator[int]:
    """Start "mariadb" or "mysql", yield its port, and remove it afterwards. `root` has no password."""
    with tempfile.TemporaryDirectory(prefix="meta-qa-mysql-") as folder:
        port, log = free_port(), Path(folder, "log")
        common = ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.geteuid() == 0)]
        if flavour == "mariadb":
            server, own = _mariadb(), []
            initialise = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal", "--skip-test-db"]
        else:
            server, own = str(conda_program("mysql", "mysql-server", "mysqld")), ["--mysqlx=OFF"]
            initialise = [server, *common, "--initialize-insecure"]
        subprocess.run(initialise, check=True, capture_output=True)
        with log.open("wb") as file:
            command = [server, *common, *own, *SETTINGS, f"--port={port}", f"--socket={folder}/socket"]
            process = subprocess.Popen([*command, f"--pid-file={folder}/pid"], stdout=file, stderr=file)
        try:
            wait_until(
                lambda: pymysql.connect(host="127.0.0.1", port=port, user="root").close(), pymysql.Error, process, log
            )
            yield port
        finally:
            process.kill()
            process.wait()


def _mariadb() -> str:
    path = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
    with locked("mariadb"):
        if not shutil.which("mariadbd", path=path):
            apt_install("mariadb-server-core", "mariadb-client-core")  # the "core" packages start no service
    found = shutil.which("mariadbd", path=path)
    if found is None:
        raise RuntimeError("The tests need MariaDB 10.5 or later. Install it and put `mariadbd` on PATH.")
    return found
