"""Masked columns, external tables, and refusals that name what to grant."""

import math
from datetime import date
from threading import Event

import pytest

from meta_qa.integrations.bigquery import jobs
from tests.bigquery_beds import field
from tests.warehouses import meta_qa, scanned

LOCAL_BIGQUERY = False
GUARDS = {
    "policyTags": {"names": ["taxonomies/1/policyTags/2"]},
    "dataPolicies": [{"name": "dataPolicies/1"}],
    "dataPolicyList": {"dataPolicies": [{"name": "dataPolicies/1"}]},
    "dataGovernanceTagsInfo": {"dataGovernanceTags": {"project/pii": "high"}},
}


def results_of(bigquery, *flags):
    return scanned(f"bigquery://{bigquery.project}/qa", *flags)[1]


@pytest.mark.parametrize("key", GUARDS)
def test_each_way_to_mask_a_column_costs_that_columns_checks_alone(bigquery, key):
    fields = [field("a", "INTEGER", "not_null", **{key: GUARDS[key]}), field("b", "INTEGER", "not_null")]
    bigquery.add_table("qa.t", fields, [[1, 1]])
    bigquery.policies.masked.add("qa.t.a")
    assert [r["status"] for r in results_of(bigquery)] == ["error", "pass"]


@pytest.mark.parametrize("in_dry_runs", [True, False])
def test_one_columns_tag_does_not_explain_the_masking_of_another(bigquery, in_dry_runs):
    tagged = field("a", "INTEGER", "not_null", policyTags=GUARDS["policyTags"])
    items = field("items", "RECORD", "", field("b", "INTEGER", "not_null"), mode="REPEATED")
    bigquery.add_table("qa.t", [tagged, items], [{"a": 1, "items": [{"b": 1}]}])
    bigquery.policies.masked |= {"qa.t.a", "qa.t.items.b"}
    bigquery.policies.masking_in_dry_runs = in_dry_runs
    _, untagged = results_of(bigquery)
    assert (untagged["status"], "a column that its query reads is masked" in untagged["message"]) == ("error", True)


@pytest.mark.parametrize("keys", [["day"], ["country", "day"]])
def test_a_window_reads_only_its_part_of_a_hive_layout(bigquery, keys):
    fields = [field("a", "INTEGER", "not_null"), field("at", "DATE"), field("country", "STRING"), field("day", "DATE")]
    rows = [{"a": 1, "day": date(2026, 12, day)} for day in range(22, 32)]
    hive = {"hivePartitioningOptions": {"fields": keys, "requirePartitionFilter": True}}
    bigquery.add_table("qa.t", fields, rows, externalDataConfiguration=hive)
    assert [(r["status"], r["rows"]) for r in results_of(bigquery, "--window", 2)] == [("pass", 2)]
    assert [job.cost.processed for job in bigquery.jobs.values() if job.answer] == [2 * 16]
    assert "@window=3" in results_of(bigquery)[0]["message"]


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ("Access Denied: BigQuery BigQuery: Permission denied while getting Drive credentials.", "auth/drive.readonly"),
        ("Access Denied: Connection c: User does not have bigquery.connections.use permission.", "connectionUser"),
    ],
)
def test_a_refused_external_table_names_the_scope_or_role_that_it_needs(bigquery, message, advice):
    bigquery.add_table("qa.t", [field("a", "INTEGER", "not_null")], [[1]], externalDataConfiguration={})
    bigquery.fail("POST", 403, math.inf, message=message)
    [result] = results_of(bigquery)
    assert (advice in result["message"], "dataViewer" in result["message"]) == (True, False)


@pytest.mark.parametrize("condition", ["p[SAFE_OFFSET(0)].ssn <> ''", "json_value(to_json(r), '$.ssn') <> ''"])
def test_a_masked_field_is_noticed_through_its_record_or_array(bigquery, condition):
    ssn, other = field("ssn", "STRING", policyTags=GUARDS["policyTags"]), field("n", "INTEGER", "not_null")
    fields = [field("r", "RECORD", "", ssn, other), field("p", "RECORD", "", ssn, mode="REPEATED")]
    row = {"r": {"ssn": "XXX", "n": 1}, "p": [{"ssn": "XXX"}]}
    bigquery.add_table("qa.t", fields, [row], description=f'@assert=[satisfies("{condition}")]')
    bigquery.policies.masked |= {"qa.t.r.ssn", "qa.t.p.ssn"}
    masked, sibling = results_of(bigquery)
    assert (masked["status"], 'ssn" has a policy tag' in masked["message"], sibling["status"]) == (
        "error",
        True,
        "pass",
    )


@pytest.mark.parametrize("kind", ["hive", "hive with a required filter", "view"])
def test_a_windowed_external_table_or_view_fails_once_it_is_emptied(bigquery, kind):
    fields = [field("a", "INTEGER", "not_null"), field("day", "DATE")]
    hive = {"hivePartitioningOptions": {"fields": ["day"], "requirePartitionFilter": "required" in kind}}
    view = {"view": {"query": f"SELECT * FROM `{bigquery.project}.qa.base`"}}

    def scan(*days):
        rows = [[1, day] for day in days]
        bigquery.add_table("qa.base", [field("a", "INTEGER"), fields[1]], rows)
        resource = view if kind == "view" else {"externalDataConfiguration": hive}
        bigquery.add_table("qa.t", fields, rows, description="@window=2", **resource)
        return [(r["check"], r["status"]) for r in results_of(bigquery, "--store", "past.db")]

    assert scan(date(2027, 1, 1)) == [("not_null", "pass")]
    assert scan(date(2020, 1, 1)) == [("not_null", "empty")]
    assert scan() == [("has_rows", "fail"), ("not_null", "empty")]


def test_a_sample_from_an_array_shows_the_text_of_a_row_with_no_time_or_integer(bigquery):
    items = field("p", "RECORD", "", field("v", "INTEGER", "larger_than(0)"), mode="REPEATED")
    bigquery.add_table("qa.t", [field("h", "STRING"), items], [{"h": "abc", "p": [{"v": -1}]}])
    assert results_of(bigquery, "--samples", 2)[0]["samples"] == [{"h": "abc", "p.v": -1}]


@pytest.mark.parametrize("stalled", ["/jobs", "/queries/"])
def test_the_timeout_ends_a_request_that_gets_no_answer(bigquery, monkeypatch, stalled):
    bigquery.add_table("qa.t", [field("a", "INTEGER", "not_null")], [[1]])
    assert [r["status"] for r in results_of(bigquery)] == ["pass"]
    answer, released = bigquery.answer, Event()

    def stall(request):
        if stalled in request.path and "dryRun': True" not in str(request.body) and "cancel" not in request.path:
            released.wait(30)
        return answer(request)

    monkeypatch.setattr(bigquery, "answer", stall)
    monkeypatch.setattr(jobs, "MIN_RETRY_SECONDS", 0)
    done = meta_qa("scan", f"bigquery://{bigquery.project}/qa", "--timeout", 1)
    released.set()
    assert (done.exit_code, "ReadTimeout" in done.stdout + done.stderr) == (3, True)
