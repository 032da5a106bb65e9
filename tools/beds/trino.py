"""A throwaway Trino server on loopback, at UTC+9, with the catalogs `memory` and `iceberg`."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import trino.dbapi

from tools.beds.environments import QUICK_JAVA, conda_program, free_port, wait_until

JAVA_OPTIONS = ["-Xmx3g", "-XX:+UseG1GC", "-XX:ReservedCodeCacheSize=256m", "-Djdk.attach.allowAttachSelf=true"]
JAVA_OPTIONS += ["-Duser.timezone=Asia/Tokyo", "-Dfile.encoding=UTF-8"]
SETTINGS = """
coordinator=true
node-scheduler.include-coordinator=true
node.environment=test
node.id=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port={port}
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:{port}
web-ui.enabled=false
query.min-expire-age=10s
task.info.max-age=10s
plugin.dir={folder}/plugin
catalog.config-dir={folder}/catalog
access-control.config-files={folder}/access.properties
"""
ALLOWED = {"privileges": ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP", "GRANT_SELECT"]}
TABLE_RULES = [
    ALLOWED | {"table": "with_row_filter", "filter": "id IS NOT NULL"},
    ALLOWED | {"table": "with_column_mask", "columns": [{"name": "id", "mask": "0"}]},
    {
        "user": "analyst",
        "table": "with_denied.*",
        "privileges": ["SELECT"],
        "columns": [{"name": "secret", "allow": False}],
    },
    ALLOWED,
]
CATALOGS = {
    "memory": "connector.name=memory\nmemory.max-data-per-node=1GB",
    "iceberg": "connector.name=iceberg\niceberg.catalog.type=TESTING_FILE_METASTORE\n"
    "hive.metastore.catalog.dir=file://{folder}/iceberg",
}


@contextmanager
def trino_server(*, is_timed: bool = False) -> Iterator[int]:
    """Start a server, yield its port, and remove it afterwards. Any user may log in, with no password."""
    java = conda_program("trino", "trino-server=434", "java")
    home = java.parent.parent / "opt" / "trino-server"
    with tempfile.TemporaryDirectory(prefix="meta-qa-trino-") as name:
        folder, port = Path(name), free_port()
        for part in ("plugin", "catalog"):
            (folder / part).mkdir()
        for catalog, settings in CATALOGS.items():
            (folder / "plugin" / catalog).symlink_to(home / "plugin" / catalog)
            (folder / "catalog" / f"{catalog}.properties").write_text(settings.format(folder=folder))
        (folder / "config").write_text(SETTINGS.format(folder=folder, port=port))
        (folder / "rules.json").write_text(json.dumps({"tables": TABLE_RULES}))
        (folder / "access.properties").write_text(f"access-control.name=file\nsecurity.config-file={folder}/rules.json")
        options = JAVA_OPTIONS if is_timed else [*JAVA_OPTIONS, QUICK_JAVA]
        command = [java, *options, "-cp", f"{home}/lib/*", "-Dconfig=config", "io.trino.server.TrinoServer"]
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            wait_until(lambda: _try_a_worker(port), trino.exceptions.Error, process, folder / "log")
            yield port
        finally:
            process.kill()
            process.wait()


def run(port: int, statement: str, catalog: str = "memory") -> list[tuple[Any, ...]]:
    """The rows of one statement, run in UTC."""
    with trino.dbapi.Connection("127.0.0.1", port, "qa", catalog=catalog, timezone="UTC") as connection:
        return [tuple(row) for row in connection.cursor().execute(statement).fetchall()]


def _try_a_worker(port: int) -> None:
    run(port, "SELECT COUNT(*) FROM system.runtime.nodes")
