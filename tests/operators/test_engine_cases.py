"""The shared cases, on each bed that a module of fixtures lists. What an engine cannot do must be a named error."""

from collections import ChainMap

import pymysql
import pytest

from tests.engines import BEDS, FIXTURES, SECOND_CATALOGS, every_engine
from tests.fixtures.engines import WITH_NAN
from tests.warehouses import CASES, assert_case, assert_listed

TESTED_ELSEWHERE = ["duck", "pg", "bq", "redshift"]  # their own tests run the cases
GAPS = ChainMap(*(getattr(module, "GAPS", {}) for module in FIXTURES))
OWN_MEANING = ChainMap(*(getattr(module, "OWN_MEANING", {}) for module in FIXTURES))


def on_engine(engine, case):
    key = engine, case["name"]
    changed = dict.fromkeys(GAPS.get(key, ()), "error") | dict.fromkeys(OWN_MEANING.get(key, ()), "fail")
    if not changed:
        return case
    expect = [[*row[:3], changed[at]] if at in changed else row for at, row in enumerate(case["expect"])]
    return {**case, "expect": expect, "exit": 1 if any(row[3] == "fail" for row in expect) else 3}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("engine", every_engine(*BEDS, without=TESTED_ELSEWHERE, also=SECOND_CATALOGS))
def test_a_scan_finds_what_the_case_expects_and_its_sql_lists_the_bad_rows(request, engine, case):
    bed = request.getfixturevalue(engine)
    if bed.engine == "mysql" and case["name"] in WITH_NAN:
        with pytest.raises(pymysql.Error, match=r"(?i)Incorrect double value"):
            bed.load(case["tables"])  # no table there can hold a NaN
        return
    if getattr(bed, "lowers_names", False):
        case = {**case, "expect": [[t.lower(), c and c.lower(), *rest] for t, c, *rest in case["expect"]]}
    if getattr(bed, "lowers_table_names", False):
        case = {**case, "expect": [[table.lower(), *rest] for table, *rest in case["expect"]]}
    results = assert_case(on_engine(engine, case), bed.load(case["tables"]), *bed.flags, "--samples", 100)
    for position, reason in GAPS.get((engine, case["name"]), {}).items():
        assert reason in results[position]["message"]
    assert_listed(bed, results)
