"""The SQL that each engine is sent for every operator. Set META_QA_TEST_UPDATE=1 to accept a change that is meant."""

import os
import re
from pathlib import Path

import pytest
import yaml

import meta_qa as library
from tests import TESTS
from tests.engines import every_engine
from tests.warehouses import NOW

TABLES = yaml.safe_load((TESTS / "released" / "check_ids.yaml").read_text(encoding="utf-8"))["tables"]
LOCAL_BIGQUERY = False


@pytest.mark.parametrize("engine", every_engine("duck", "pg", "bq", "redshift", "snowflake", "mariadb", "sqlite"))
def test_an_engine_is_sent_the_same_sql(request, engine):
    bed = request.getfixturevalue(engine)
    source = bed.load({name: TABLES[name] for name in ("windowed", "p")})
    steps = library.plan(source, now=NOW, annotations=getattr(bed, "annotations", None)).steps
    sql = re.sub(r"(?i)test[-_][0-9a-f]{12}", "shop", "".join(f"{step.sql};\n" for step in steps))
    pinned = Path(__file__).with_name("pinned_sql") / f"{engine}.sql"
    if os.environ.get("META_QA_TEST_UPDATE"):
        pinned.write_text(sql, encoding="utf-8")
    assert sql == pinned.read_text(encoding="utf-8")
