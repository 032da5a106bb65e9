"""Random tables give the counts that plain Python gives, on the plain path and on each fast one."""

import os
from collections import Counter

import pytest

from meta_qa.execution import shortcuts
from meta_qa.integrations.duckdb.warehouse import DuckDB
from meta_qa.integrations.postgres.warehouse import Postgres
from tests.oracle import random_case
from tests.warehouses import assert_case

SEEDS = range(3 * int(os.environ.get("META_QA_FUZZ", "1")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("size", ["small", "large"])
def test_fuzz_random_tables_give_the_counts_of_plain_python(bed, seed, size, monkeypatch):
    if size == "large":
        monkeypatch.setattr(shortcuts, "SMALL", -1)
    case = random_case(f"{size} {seed}")
    assert_case(case, bed.load(case["tables"]))


def test_the_random_tables_take_every_fast_path_and_every_way_back(bed, monkeypatch):
    monkeypatch.setattr(shortcuts, "SMALL", -1)
    sent = []
    engine = DuckDB if bed.engine == "duckdb" else Postgres
    monkeypatch.setattr(
        engine, "fetch", lambda self, query, fetch=engine.fetch: sent.append(query) or fetch(self, query)
    )
    case = random_case("paths", tables=24)
    for shape in case["tables"].values():
        shape["columns"] = [
            [name, kind, text if name in ("key", "ref") else ""] for name, kind, text in shape["columns"]
        ]
    case["expect"] = [row for row in case["expect"] if row[1] in ("key", "ref")]

    assert_case(case, bed.load(case["tables"]), "--no-store")  # or new failures are joined again, to date them

    joins = Counter("BETWEEN" in query for query in sent if "EXISTS" in query or "ANTI JOIN" in query)
    assert joins[True] and joins[False] and joins.total() < 20
    if bed.engine == "duckdb":
        assert all(any(way in query for query in sent) for way in ("BITSTRING_AGG", "ROW_NUMBER"))
