"""Snowflake's connector against fakesnow, which shows the calls and the catalog, and not Snowflake's own meaning."""

import os
import subprocess
import sys
import warnings

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from meta_qa.errors import MetaQaError, QueryError
from meta_qa.integrations import connect
from meta_qa.metadata import Kind
from tests.warehouses import meta_qa, scanned

NOT_NULL = "@assert=[not_null]"


def test_a_url_names_the_account_database_and_schema_and_its_options_get_their_types(snowflake):
    from meta_qa.integrations.snowflake.login import login_arguments
    from meta_qa.sources import resolve

    url = resolve("snowflake://qa:pw@org-acct/shop/sales?role=r&login_timeout=5&client_session_keep_alive=false")
    assert login_arguments(url) == {
        **{"user": "qa", "password": "pw", "account": "org-acct", "database": "shop", "schema": "sales"},
        **{
            "role": "r",
            "login_timeout": 5,
            "client_session_keep_alive": False,
            "platform_detection_timeout_seconds": 0,
        },
    }


def test_a_schema_in_the_url_narrows_the_scan_but_not_its_parents(snowflake):
    snowflake.table([("a", "int", "@assert=[related_to(crm.p)]")], [[1], [2]])
    for statement in ("CREATE SCHEMA crm", "CREATE TABLE crm.p (id INT PRIMARY KEY)", "INSERT INTO crm.p VALUES (1)"):
        snowflake.run(statement)
    source = snowflake.source.replace("?", "/qa?")
    assert [(result["table"], result["failed"]) for result in scanned(source)[1]] == [("QA.t", 1)]
    with connect(source) as warehouse:
        assert [table.full_name for table in warehouse.catalog().tables] == ["QA.t"]


def test_a_pattern_that_posix_cannot_express_is_an_error(snowflake):
    _, results = scanned(snowflake.table([("a", "text", r"@assert=[matches('\ba'), matches('^(?i)a$')]")], [["A"]]))
    assert [result["status"] for result in results] == ["error", "pass"]
    assert "Snowflake cannot match word boundaries" in results[0]["message"]


def test_only_queries_are_sent_and_their_columns_are_described(snowflake):
    with connect(snowflake.table([("a", "int", ""), ("b", "decimal", ""), ("c", "text", "")], [])) as warehouse:
        with pytest.raises(QueryError, match="read-only"):
            warehouse.fetch('DROP TABLE qa."t"')
        described = warehouse.describe('SELECT * FROM (SELECT * FROM qa."t") AS qa_t')
    assert [column.kind for column in described] == [Kind.INTEGER, Kind.DECIMAL, Kind.TEXT]


def outcomes(source, *flags):
    return [each["message"] if each["status"] == "error" else each["failed"] for each in scanned(source, *flags)[1]]


def test_a_policy_turns_a_clean_result_into_an_error(snowflake):
    snowflake.table([("a", "int", NOT_NULL)], [[1]], name="filtered")
    source = snowflake.table([(name, "int", NOT_NULL) for name in ("own", "by_tag", "labelled", "plain")], [[1] * 4])
    snowflake.model(filtered=["filtered"], masked=["t.own"], masked_by_tag=["t.by_tag"], tagged=["t.labelled"])
    filtered, own, by_tag, labelled, plain = outcomes(source)
    assert "a row access policy on QA.filtered may hide rows" in filtered
    assert "QA.t.own has a masking policy" in own
    assert "QA.t.by_tag may be masked through a tag" in by_tag
    assert (labelled, plain, scanned(source, "--accept-hidden", "*")[0]) == (0, 0, 0)


def test_text_compares_by_code_point_under_a_collation_that_the_catalog_does_not_show(snowflake):
    snowflake.run("CREATE TABLE qa.t (a VARCHAR COLLATE 'en-ci')")
    snowflake.run("COMMENT ON COLUMN qa.t.a IS '@assert=[one_of(x), not_duplicates]'")
    snowflake.run("INSERT INTO qa.t VALUES ('x'), ('X')")
    assert snowflake.run("SELECT COUNT(*) FROM qa.t WHERE a = 'x'") == [(2,)]
    assert snowflake.run("SELECT collation_name FROM information_schema.columns WHERE table_name = 'T'") == [(None,)]
    assert outcomes(snowflake.source) == [1, 0]


@pytest.fixture
def shop(snowflake):
    snowflake.table([("id", "int", NOT_NULL), ("b", "int", "")], [[1, 1]], name="parent")
    snowflake.table([("a", "int", NOT_NULL), ("b", "int", "")], [[None, 1]], name="other")
    snowflake.table([("a", "int", "@assert=[related_to(PARENT, id)]")], [[1], [2]], name="child")
    return snowflake


def test_only_the_columns_of_selected_tables_and_their_parents_are_read(shop):
    shop.model()
    assert outcomes(shop.source, "--table", "child") == [1]
    read = [text for text in shop.log()["statements"] if "information_schema.columns" in text]
    assert [text.partition("table_name IN ")[2].split()[0] for text in read] == ["('child')", "('parent')"]


def test_a_narrow_catalog_still_knows_the_tables_that_a_file_or_a_typing_mistake_means(shop, tmp_path):
    [(database,)] = shop.run("SELECT CURRENT_DATABASE()")
    (tmp_path / "more.yaml").write_text(
        f"tables: {{{database}.qa.other: {{columns: {{b: ok}}}}, qa.gone: {{description: x}}}}"
    )
    found = outcomes(shop.source, "--table", "parent", "--annotations", "more.yaml")
    assert sorted(str(each).partition(" Did")[0] for each in found) == [
        "0",
        'qa.gone: in the annotations file: no table "qa.gone".',
    ]
    assert 'Did you mean "child"?' in meta_qa("scan", shop.source, "--table", "chilt").output


def test_a_catalog_that_is_refused_as_too_large_is_read_in_parts(shop):
    shop.run("CREATE SCHEMA crm")
    shop.run("CREATE TABLE crm.p (id INT)")
    shop.model(most_rows={"columns": 2, "tables": 3})
    assert outcomes(shop.source) == [1, 1, 0]


def test_a_key_pair_logs_in_and_no_option_becomes_a_session_parameter(snowflake, tmp_path):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"s3cret")
    )
    (tmp_path / "key.p8").touch(0o600)
    (tmp_path / "key.p8").write_bytes(key)
    address = snowflake.source.replace("///", "//qa@fake/").replace("connection_name=fake", "host=127.0.0.1")
    options = f"port={snowflake.port}&protocol=http&ocsp_fail_open=true&disable_ocsp_checks=true&timezone=Asia/Tokyo"
    snowflake.model()
    with (
        warnings.catch_warnings(action="error", category=FutureWarning),
        connect(f"{address}&{options}&authenticator=SNOWFLAKE_JWT&private_key_file=key.p8&private_key_file_pwd=s3cret"),
    ):
        [login] = snowflake.log()["logins"]
    assert (login["AUTHENTICATOR"], login["TOKEN"].count("."), "s3cret" in str(login)) == ("SNOWFLAKE_JWT", 2, False)
    assert login["SESSION_PARAMETERS"]["TIMEZONE"] == "UTC"
    assert login["CLIENT_ENVIRONMENT"].get("PLATFORM") in (["disabled"], None)  # connector 5 then sends none
    assert [name for name in login["SESSION_PARAMETERS"] if "OCSP" in name.upper() or "KEY" in name.upper()] == []


def test_the_connector_sends_no_telemetry(snowflake):
    snowflake.model()
    with connect(snowflake.source) as warehouse:
        assert warehouse.fetch("SELECT 1").rows == [(1,)]
    assert snowflake.log()["telemetry"] == []


def test_an_unknown_option_is_refused_before_any_login(snowflake):
    snowflake.model()
    with pytest.raises(MetaQaError) as refusal, connect(f"{snowflake.source}&pasword=s3cret"):
        pass
    assert 'no option "pasword". Did you mean "password"?' in str(refusal.value)
    assert ("s3cret" in str(refusal.value), snowflake.log()["logins"]) == (False, [])


def test_loading_the_driver_turns_the_platform_probes_off():
    name = "SNOWFLAKE_DISABLE_PLATFORM_DETECTION"
    code = f"import os, meta_qa.integrations.snowflake.login; print(os.environ['{name}'])"  # it makes no connection
    environment = {key: value for key, value in os.environ.items() if key != name}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "true\n"


@pytest.mark.parametrize("mask", ["masked", "masked_by_tag", "tagged"])
def test_a_mask_beneath_a_view_turns_a_clean_result_into_an_error(snowflake, mask):
    source = snowflake.table([("a", "text", "")], [["x"]])
    snowflake.table([("a", "text", NOT_NULL)], [["X"]], name="v")
    snowflake.model(beneath={"v": ["t"]}, **{mask: ["t.a"]})
    [result] = scanned(source)[1]
    is_told = "QA.v.a may be computed from a masked column: QA.t.a" in result["message"]
    assert (result["status"], is_told) == (("pass", False) if mask == "tagged" else ("error", True))
