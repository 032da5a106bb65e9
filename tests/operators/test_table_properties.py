"""On every engine, checks on groups, on rows in order and on two tables give the counts that plain Python gives."""

import os

import pytest

from meta_qa.execution import shortcuts
from tests.engines import SECOND_CATALOGS, every_engine
from tests.operators.table_oracle import random_case
from tests.warehouses import assert_case, assert_listed

LOCAL_BIGQUERY = False
FUZZ = int(os.environ.get("META_QA_FUZZ", "1"))


@pytest.mark.parametrize("seed", range(FUZZ))
@pytest.mark.parametrize("engine", every_engine("duck", "pg", "sqlite", "bq", also=SECOND_CATALOGS))
def test_fuzz_random_tables_give_the_counts_of_plain_python(request, engine, seed):
    bed, case = request.getfixturevalue(engine), random_case(f"{engine} {seed}")
    source = bed.load(case["tables"])
    assert_listed(bed, assert_case(case, source, *getattr(bed, "flags", ()), "--samples", 100))


@pytest.mark.parametrize("seed", range(FUZZ))
def test_fuzz_large_tables_give_the_same_counts_by_their_shortcuts(duck, seed, monkeypatch):
    monkeypatch.setattr(shortcuts, "SMALL", -1)
    case = random_case(f"large {seed}", tables=8)
    assert_case(case, duck.load(case["tables"]))
