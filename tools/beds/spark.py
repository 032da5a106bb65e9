"""A throwaway Spark Thrift server on loopback, set up so that lazy assumptions about zones and modes fail."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pyhive import hive

from tools.beds.environments import QUICK_JAVA, free_port, python_with, wait_until

PYSPARK = "pyspark==4.3.0"
JAVA_OPTIONS = f"{QUICK_JAVA} -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
SETTINGS = {
    # In HTTP mode the server ignores its bind host, and listens on every interface.
    "spark.hadoop.hive.server2.transport.mode": "binary",
    "spark.hadoop.hive.server2.thrift.bind.host": "127.0.0.1",
    "spark.hadoop.hive.server2.enable.doAs": "false",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.session.timeZone": "Asia/Tokyo",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.parser.escapedStringLiterals": "true",
    "spark.sql.optimizer.metadataOnly": "true",
    # On tiny tables these save most of a query's time.
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.log.level": "WARN",
}


@contextmanager
def spark_server(overrides: Mapping[str, str] = {}, *, is_timed: bool = False) -> Iterator[int]:
    """Start a server with a Hive metastore of its own, yield its port, and remove it afterwards. It needs Java 17."""
    python = python_with("spark", [PYSPARK])
    (home,) = python.parent.parent.glob("lib/*/site-packages/pyspark")
    with tempfile.TemporaryDirectory(prefix="meta-qa-spark-") as folder:
        port, log = free_port(), Path(folder, "log")
        own = {
            "spark.hadoop.hive.server2.thrift.port": port,
            "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "spark.hadoop.hive.exec.scratchdir": f"{folder}/scratch",
            "spark.driver.extraJavaOptions": f"-Djava.io.tmpdir={folder} {'' if is_timed else JAVA_OPTIONS}",
        }
        command = [
            *(home / "bin" / "spark-submit", "--master", "local[2]", "--driver-memory", "3g"),
            *(
                part
                for name, value in (SETTINGS | own | dict(overrides)).items()
                for part in ("--conf", f"{name}={value}")
            ),
            *("--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"),
        ]
        variables = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
        with log.open("wb") as file:
            process = subprocess.Popen(command, cwd=folder, env=os.environ | variables, stdout=file, stderr=file)
        try:
            wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close(), OSError, process, log)
            yield port
        finally:
            process.kill()
            process.wait()


@contextmanager
def session(port: int) -> Iterator[Any]:
    """A cursor in UTC, with Spark's default quoting and strict casts."""
    settings = {
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.ansi.enabled": "true",
        "spark.sql.parser.escapedStringLiterals": "false",
        "spark.sql.variable.substitute": "false",
    }
    overlay = {f"set:hiveconf:{name}": value for name, value in settings.items()}
    with closing(hive.connect("127.0.0.1", port, username="qa", configuration=overlay)) as connection:
        yield connection.cursor()
