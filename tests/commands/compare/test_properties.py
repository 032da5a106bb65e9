"""Changes planted in a copy on another engine are all found, and nothing else is."""

import math
import os
import random
import struct
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import pytest

from meta_qa.commands.compare import differences
from tests.commands.compare.comparing import KINDS, compared, counts, store
from tests.engines import ENGINES
from tests.warehouses import DuckDBBed, PostgresBed

COLUMNS = {"k1": "text", "k2": "int", **{f"c_{kind}": kind for kind in KINDS}, "c_next": "text"}
TEXTS = ["", " ", "a", "A", "a ", "ab", "|", "|,", "|0", "|!", "a|", "NULL", "é", "e\u0301", "ß", "😀", "\\", "'", "%s"]
FLOATS = [0.0, 0.1, 1.0, -2.5, 1e15, 1e20, 1e-7, 2.0**63, -(2.0**63), 2**0.5, 0.5, 1e308, 0.30000000000000004, 1e-300]
FLOATS += [2.0**-10, -(2.0**-10), -0.001, 0.0009, 2.0**52 - 0.5, 0.5 - 2.0**52, 19.99]  # around the quick form's limits
SPECIAL = [math.nan, math.inf, -math.inf, 5e-324, 2.2250738585072014e-308]
SEEDS = range(int(os.environ.get("META_QA_FUZZ", "1")))
QUICK = [
    "duck-duck",
    "pg-pg",
    "duck-pg",
    "pg-bq",
    "bq-duck",
    "redshift-duck",
    "pg-redshift",
    "redshift-bq",
    "sqlite-pg",
]
SLOW = [*(pair for name in ENGINES if (pair := f"{name}-duck") not in QUICK), "pg-mysql", "sqlite-bq", "mysql-sqlite"]
PAIRS = [*QUICK, *(pytest.param(pair, marks=pytest.mark.full) for pair in SLOW)]


@pytest.fixture
def beds(request, tmp_path):
    """Two beds. A second Postgres is another database, since the Redshift bed stands on the first."""
    names = request.param.split("-")
    found = []
    for place, name in enumerate(names):
        if name == "duck":
            found.append(DuckDBBed(tmp_path / f"side{place}.duckdb"))
        elif name == "pg":
            database = request.getfixturevalue("postgres_server").database()
            found.append(PostgresBed(database.__enter__()))
            request.addfinalizer(lambda database=database: database.__exit__(None, None, None))
        else:
            found.append(request.getfixturevalue(name))
    return found


def drawn(kind, chance, special):
    if chance.random() < 0.1:
        return None
    moment = datetime(1965, 1, 1) + timedelta(seconds=chance.randrange(2**31))
    moment += timedelta(microseconds=chance.choice([0, 0, 1, 500_000, 120_000, 123_456]))
    any_float = struct.unpack("d", struct.pack("Q", chance.randrange(2**52, 2**62)))[0]
    return chance.choice(
        {
            "int": [0, 1, -1, 10, 2**32, 2**32 + 1, 2**63 - 1, -(2**63) + 1, chance.randrange(10**6)],
            "decimal": [Decimal(text) for text in ("0", "18", "100", "-18", "0.71", "-0.0001", "12345678901.2345")],
            "float": [*FLOATS, *special, any_float, -any_float, chance.random()],
            "text": TEXTS,
            "bool": [True, False],
            "date": [moment.date(), date(1970, 1, 1)],
            "timestamp": [moment, datetime(2020, 10, 10)],
            "timestamptz": [moment.replace(tzinfo=timezone(timedelta(hours=hours))) for hours in (0, 9, -8)],
            "bytes": [b"", b"\0", b"\xff\xab", b"a", b"a "],
        }[kind]
    )


def nudged(value):
    """The nearest different value, or None where the type has no such thing."""
    match value:
        case bool() | None:
            return None
        case float():
            return math.nextafter(value, 0.7) if math.isfinite(value) else None
        case int() | Decimal():
            return -value if value else value + 1
        case datetime():
            return value + timedelta(microseconds=1)
        case date():
            return value + timedelta(days=1)
    return value + (" " if isinstance(value, str) else b"\0")


def plain(value):
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC)
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def tables(seed, special):
    chance = random.Random(seed)
    keys = chance.sample([(text, number) for text in TEXTS for number in (0, 1, 2, 2**32, -1)], 70)
    kinds = list(COLUMNS.values())[2:]
    rows = [[*key, *(drawn(kind, chance, special) for kind in kinds)] for key in keys]
    source, target = rows[3:], [list(row) for row in rows[:-4]]
    for place, row in enumerate(target[5:35]):
        column = 2 + place % len(kinds)
        row[column] = nudged(row[column]) if place % 3 else drawn(kinds[column - 2], chance, special)
    target[40][2], target[41][2] = target[41][2], target[40][2]
    chance.shuffle(target)
    return source, target


def expected(source, target):
    own, other = ({tuple(row[:2]): list(map(plain, row[2:])) for row in rows} for rows in (source, target))
    names = list(COLUMNS)[2:]
    changed = {
        key: {name for name, a, b in zip(names, own[key], other[key], strict=True) if a != b}
        for key in own.keys() & other.keys()
    }
    return own.keys() - other.keys(), other.keys() - own.keys(), {key: names for key, names in changed.items() if names}


def store_both(beds, *tables):
    """ClickHouse has no type for bytes, so a pair that includes it holds them as hexadecimal text."""
    columns = COLUMNS
    if any(bed.engine == "clickhouse" for bed in beds):
        columns = COLUMNS | {"c_bytes": "text"}
        tables = [[[v.hex() if isinstance(v, bytes) else v for v in row] for row in rows] for rows in tables]
    for bed, rows in zip(beds, tables, strict=True):
        store(bed, "t", columns, rows)


def specials(beds):
    return [] if {bed.engine for bed in beds} & {"sqlite", "mysql"} else SPECIAL


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("beds", PAIRS, indirect=True)
def test_fuzz_every_planted_change_is_found_and_no_other(beds, seed):
    source, target = tables(f"{seed}{[bed.engine for bed in beds]}", specials(beds))
    store_both(beds, source, target)
    missing, extra, changed = expected(source, target)

    status, results = compared("rows", *(bed.source for bed in beds), "--primary-keys", "k1,k2", "--samples", 99)

    assert (status, results.failed) == (1, counts(len(missing), len(extra), len(changed)))
    assert all(each.get("samples") for each in results), results
    found = {
        check: [{name.lower(): value for name, value in each.items()} for each in results.one(check)["samples"]]
        for check in counts()
    }
    assert {(each["k1"], int(each["k2"])) for each in found["only_in_source"]} == missing
    assert {(each["k1"], int(each["k2"])) for each in found["only_in_target"]} == extra
    assert {(e["k1"], int(e["k2"])): set(map(str.lower, e["differences"])) for e in found["changed"]} == changed


@pytest.mark.parametrize("beds", PAIRS, indirect=True)
def test_every_aggregate_of_equal_tables_agrees_and_a_millionth_of_a_second_shows(beds):
    rows, _ = tables("aggregates", [])
    for row in rows:
        row[4] = row[4] and row[4] % 1000  # a sum of the largest floats is not a number on any engine
    late = sorted((row for row in rows if row[8]), key=lambda row: row[8])[10]
    store_both(beds, rows, [[*r[:8], nudged(r[8]), *r[9:]] if r is late else r for r in reversed(rows)])
    flags = [flag for name in ("count", "sum", "min", "max", "avg", "std") for flag in (f"--{name}", "*")]

    _, results = compared("columns", *(bed.source for bed in beds), *flags, "--grouped-columns", "c_bool")

    broken = {
        (str(r["column"]).lower(), r["check"]): r["failed"] or r["message"] for r in results if r["status"] != "pass"
    }
    assert broken == {("c_timestamp", "sum"): 1, ("c_timestamp", "avg"): 1}
    assert len(results) == 1 + 6 * len(COLUMNS)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("beds", ["duck-pg"], indirect=True)
def test_fuzz_counts_are_exact_with_repeated_keys_and_many_pages(beds, seed, monkeypatch):
    monkeypatch.setattr(differences, "PAGE", 150)
    monkeypatch.setattr(differences, "FINEST", 2**10)
    chance = random.Random(seed)
    rows = [(key, chance.randrange(9)) for key in [*range(1500), *[7] * 60, *[None] * 40, 8, 9]]
    share = Fraction(1, [400, 60, 10, 3][seed])
    source, target = (
        [(key, value + (chance.random() < share)) for key, value in rows if chance.random() > share] for _ in beds
    )
    for bed, own in zip(beds, (source, target), strict=True):
        store(bed, "t", {"id": "int", "v": "int"}, own)
    left, right = (
        Counter(key for key, _ in (Counter(a) - Counter(b)).elements()) for a, b in ((source, target), (target, source))
    )
    keys = [[key for key, _ in own if key is not None] for own in (source, target)]

    _, results = compared("rows", *(bed.source for bed in beds), "--primary-keys", "id")

    assert results.failed == counts(
        (left - right).total(),
        (right - left).total(),
        (left & right).total(),
        duplicate_keys=sum(len(own) - len(set(own)) for own in keys),
        null_keys=len(source) + len(target) - sum(map(len, keys)),
    )
