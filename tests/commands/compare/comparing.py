"""For the tests of `compare`: the command's results, and one table of Python values on any engine."""

import json
from datetime import datetime

from sqlglot import exp

from tests.warehouses import meta_qa

KINDS = ("int", "decimal", "float", "text", "bool", "date", "timestamp", "timestamptz", "bytes")
STANDARD = "BIGINT", "DECIMAL(20, 4)", "DOUBLE PRECISION", "VARCHAR(200)", "BOOLEAN", "DATE", "TIMESTAMP"
TYPES = {
    "duckdb": ("BIGINT", "DECIMAL(24, 7)", "DOUBLE", "VARCHAR COLLATE NOCASE", *STANDARD[4:], "TIMESTAMPTZ", "BLOB"),
    "postgres": (*STANDARD, "TIMESTAMPTZ", "BYTEA"),
    "redshift": (*STANDARD, "TIMESTAMPTZ", "VARBYTE"),
    "sqlite": (*STANDARD[:3], "TEXT COLLATE NOCASE", *STANDARD[4:], "TIMESTAMPTZ", "BLOB"),
    "mysql": (*STANDARD[:6], "DATETIME(6)", "DATETIME(6)", "VARBINARY(50)"),
    "snowflake": (*STANDARD, "TIMESTAMP_TZ", "BINARY"),
    "trino": (*STANDARD[:6], "TIMESTAMP(6)", "TIMESTAMP(6) WITH TIME ZONE", "VARBINARY"),
    "clickhouse": (*KINDS[:-1], "text"),
    "spark": (
        *STANDARD[:2],
        "DOUBLE",
        "STRING COLLATE UTF8_LCASE",
        *STANDARD[4:6],
        "TIMESTAMP_NTZ",
        "TIMESTAMP",
        "BINARY",
    ),
    "bigquery": ("INTEGER", "NUMERIC", "FLOAT", "STRING", "BOOLEAN", "DATE", "DATETIME", "TIMESTAMP", "BYTES"),
}
BYTES = {"duckdb": "from_hex('{}')", "snowflake": "HEX_DECODE_BINARY('{}')", "sqlite": "x'{}'", "mysql": "x'{}'"}


def compared(kind, source, target, *flags):
    """The exit status, and the results by check, or by (column, check)."""
    done = meta_qa("compare", kind, source, target, "--format", "json", "--no-store", *flags)
    assert done.stdout, done.stderr
    results = json.loads(done.stdout, parse_constant=_refuse)["results"]
    return done.exit_code, Results(results)


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


class Results(list):
    def one(self, check, column=None):
        [result] = [each for each in self if (each["check"], each["column"]) == (check, column)]
        return result

    @property
    def failed(self):
        """The counts of the three checks of rows, and of any other that broke. An error shows as its message."""
        return {r["check"]: r["message"] if r["status"] == "error" else r["failed"] for r in self}

    @property
    def statuses(self):
        return {(r["column"], r["check"]): r["status"] for r in self}


def counts(only_in_source=0, only_in_target=0, changed=0, **others):
    return {"only_in_source": only_in_source, "only_in_target": only_in_target, "changed": changed, **others}


def store(bed, name, columns, rows):
    """Make a table, whose `columns` map each name to one of KINDS."""
    types = dict(zip(KINDS, TYPES[bed.engine], strict=True))
    if bed.engine == "bigquery":
        return bed.add(name, [{"name": column, "type": types[kind]} for column, kind in columns.items()], rows)
    if bed.engine in ("clickhouse", "spark", "trino"):  # which cast no text by themselves
        return bed.table([(column, types[kind], "") for column, kind in columns.items()], rows, name=name)
    bed.run(f"CREATE TABLE qa.{name} ({', '.join(f'{column} {types[kind]}' for column, kind in columns.items())})")
    lists = [", ".join(_literal(value, bed.engine) for value in row) for row in rows]
    if bed.engine == "sqlite":  # whose reading of digits may be off in a float's last bit
        import sqlite3
        from contextlib import closing

        with closing(sqlite3.connect(bed.path)) as connection, connection:
            plain = [[v if isinstance(v, int | float | bytes | None) else str(v) for v in row] for row in rows]
            connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", plain)
    elif lists:
        bed.run(f"INSERT INTO qa.{name} VALUES ({'), ('.join(lists)})")


def _literal(value, engine):
    if value is None or isinstance(value, bool):
        return str(value).upper().replace("NONE", "NULL")
    if isinstance(value, bytes):
        return BYTES.get(engine, "decode('{}', 'hex')").format(value.hex())
    if isinstance(value, datetime) and engine == "mysql" and value.tzinfo:
        value = value.replace(tzinfo=None) - value.utcoffset()
    return exp.Literal.string(str(value)).sql(engine)
