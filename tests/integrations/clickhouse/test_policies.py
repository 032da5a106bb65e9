"""Data and checks that ClickHouse hides from a login. A chDB with a login of its own needs its own process."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from meta_qa.integrations import connect
from meta_qa.integrations.clickhouse import policies
from tools.beds.environments import free_port

pytestmark = pytest.mark.full
CHECKED = "(a Int8 COMMENT '@assert=[larger_than(0)]')"
SCRIPT = """
import json, sys, clickhouse_connect, meta_qa
from meta_qa.integrations import connect
client = clickhouse_connect.get_client(interface="chdb", path="db", chdb_options={"config-file": "config.xml"})
for statement in sys.argv[1:]:
    client.command(statement)
source = "clickhouse:///qa?interface=chdb&path=db"
found = {each.table: each.message if each.status == "error" else each.status
         for each in meta_qa.scan(source, exclude=["sharded*"]).results}
with connect(source) as warehouse:  # there is no shard to read
    found |= {t.full_name: warehouse.hidden(t) for t in warehouse.catalog().tables if t.name.startswith("sharded")}
print(json.dumps(found))
"""


def scanned_as(login, *statements, profile=""):
    """Each table's status, or its error, for a login with these elements of users.xml."""
    shard = f"<shard><replica><host>127.0.0.1</host><port>{free_port()}</port></replica></shard>"
    Path("config.xml").write_text(
        f"<clickhouse><users_config>{Path.cwd()}/users.xml</users_config>"
        f"<remote_servers><one>{shard}</one></remote_servers></clickhouse>"
    )
    Path("users.xml").write_text(
        f"<clickhouse><profiles><default>{profile}</default></profiles>"
        f"<users><default><password/><profile>default</profile>{login}</default></users></clickhouse>"
    )
    done = subprocess.run([sys.executable, "-c", SCRIPT, *statements], capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return {name.removeprefix("qa."): found for name, found in json.loads(done.stdout).items()}


def test_a_row_policy_is_no_pass_whatever_it_lies_behind():
    views = {
        "over": "a FROM qa.t",
        "within": "a FROM qa.`open one` WHERE a IN (SELECT a FROM qa.t)",
        "scalar": "(SELECT min(a) FROM qa.t) AS a",
        "outer": "a FROM qa.scalar",
        "plain": "a FROM qa.`open one` WHERE a IN (SELECT a FROM qa.`open one`)",
        "sharded_view": "a FROM qa.sharded",
    }
    found = scanned_as(
        "<databases><qa><t><filter>a = 1</filter></t></qa></databases>",
        "CREATE DATABASE qa",
        *(f"CREATE TABLE qa.{name} {CHECKED} ENGINE MergeTree ORDER BY a" for name in ("t", "`open one`")),
        "INSERT INTO qa.t VALUES (1), (0)",
        "INSERT INTO qa.`open one` VALUES (1)",
        f"CREATE TABLE qa.sharded {CHECKED} ENGINE Distributed(one, qa, 'open one')",
        *(f"CREATE VIEW qa.{name} {CHECKED} AS SELECT {query}" for name, query in views.items()),
        f"CREATE VIEW qa.definers {CHECKED} DEFINER = default SQL SECURITY DEFINER AS SELECT {views['plain']}",
        f"CREATE TABLE qa.merged {CHECKED} ENGINE Merge(qa, '^(t|open one)$')",
        f"CREATE TABLE qa.merged_views {CHECKED} ENGINE Merge(qa, '^scalar$')",
    )
    assert [found.pop(name) for name in ("open one", "plain")] == ["pass", "pass"]
    assert "runs a subquery as its definer" in found.pop("definers")
    assert all("is read from other servers" in found.pop(name) for name in ("sharded", "sharded_view"))
    assert {name for name, error in found.items() if "a row policy filters" in error} == {
        *("t", "over", "within", "scalar", "outer", "merged", "merged_views")
    }, found


def test_a_filter_in_the_logins_profile_is_no_pass():
    table = f"CREATE TABLE qa.t {CHECKED} ENGINE MergeTree ORDER BY a"
    profile = "<additional_table_filters>{'qa.t': 'a = 1'}</additional_table_filters>"
    found = scanned_as("", "CREATE DATABASE qa", table, "INSERT INTO qa.t VALUES (1), (0)", profile=profile)
    assert "a row policy filters qa.t" in found["t"]


def test_a_column_that_is_not_granted_may_have_checks():
    columns = {"t": CHECKED[1:-1], "bare": "a Int8", "whole": CHECKED[1:-1]}
    tables = (
        f"CREATE TABLE qa.{name} ({own}, secret Int8 COMMENT '@assert=[larger_than(0)]') ENGINE Log"
        for name, own in columns.items()
    )
    scanned_as("", "CREATE DATABASE qa", *tables, *(f"INSERT INTO qa.{name} VALUES (1, 1)" for name in columns))
    grants = "SELECT(a) ON qa.t", "SELECT(a) ON qa.bare", "SELECT ON qa.whole", "SELECT ON system.*"
    found = scanned_as(f"<grants>{''.join(f'<query>GRANT {each}</query>' for each in grants)}</grants>")
    assert "qa.t has columns that are not granted" in found["t"]
    assert "some of its columns are not granted" in found["bare"]
    assert found["whole"] == "pass"


def hidden_in(bed):
    with connect(bed.source) as warehouse:
        return {table.name: reason for table in warehouse.catalog().tables if (reason := warehouse.hidden(table))}


def test_a_mask_that_applies_to_the_login_hides_its_table_and_the_views_of_it(clickhouse, monkeypatch):
    """Only ClickHouse Cloud can make a mask, so a table with the columns of the system table stands in for it."""
    layout = ", ".join(f"`{name}` {kind}" for name, kind, *_ in clickhouse.run("DESCRIBE system.masking_policies"))
    clickhouse.run(f"CREATE TABLE qa.masks ({layout}) ENGINE Memory")
    monkeypatch.setattr(policies, "MASKS", policies.MASKS.replace("system.masking_policies", "qa.masks"))
    masks = {"mine": "0, ['default'], []", "all": "1, [], []", "theirs": "0, ['x'], []", "spared": "1, [], ['default']"}
    for name, to in masks.items():
        clickhouse.table([("a", "int", "")], [[1]], name=name)
        clickhouse.run(f"CREATE VIEW qa.over_{name} AS SELECT a FROM qa.`{name}`")
        columns = "database, table, apply_to_all, apply_to_list, apply_to_except"
        clickhouse.run(f"INSERT INTO qa.masks ({columns}) VALUES ('qa', '{name}', {to})")
    found = hidden_in(clickhouse)
    assert set(found) == {"mine", "all", "over_mine", "over_all"}
    assert all("has a masking policy" in reason for reason in found.values())


def test_masks_that_may_not_be_listed_are_unknown_only_in_the_cloud(clickhouse, monkeypatch):
    clickhouse.table([("a", "int", "")], [[1]])
    assert hidden_in(clickhouse) == {}
    monkeypatch.setattr(policies, "HAS_MASKS", policies.HAS_MASKS.replace("value = '1'", "value = '0'"))
    assert "until this login is granted SHOW MASKING POLICIES" in hidden_in(clickhouse)["t"]
