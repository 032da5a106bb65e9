"""One cron line, ten nights in a row, against Postgres: the report, the alert and the site of each."""

import html
import json
import re
from pathlib import Path

from tests.history.nights import Night, describe

ORDERS = "One row per order;@owner=sales;@assert=[steady(row_count, window=1)]"
CUSTOMER_KEY = "Customer key;@assert=[not_null, not_duplicates]"


def test_ten_nights(pg, postgres_server, webhook, mailbox):
    pg.run("CREATE TABLE qa.orders (id INT, at TIMESTAMPTZ); CREATE TABLE qa.customers AS SELECT 1 AS id")
    describe(pg, "orders", ORDERS)
    describe(pg, "orders.id", "Order key;@assert=[not_null]")
    describe(pg, "customers.id", CUSTOMER_KEY)

    def night(day, rows=100):
        """Load the day's orders, and scan. Gives the report, the alert's headlines, and the text of the site."""
        pg.run(f"INSERT INTO qa.orders SELECT n, '2026-03-{day:02} 01:00Z' FROM generate_series(1, {rows}) AS n")
        flags = ["--store", store, "--docs", "site", "--html", "--docs-url", "https://docs.test"]
        report = Night(pg.source, day, *flags, "--notify", webhook.url, "--notify", f"sales={mailbox.url}&to=s@x.test")
        alerts = webhook.messages()
        assert len(alerts) <= 1 and report.stderr.count("\n") == (day == 1)  # the first night has no past
        for link in re.findall(r"https://docs.test/(\S+)", "".join(alerts)):
            assert Path("site", link).is_file()
        site = html.unescape(re.sub(r"<[^>]*>", " ", Path("site/index.html").read_text()))
        return report, re.findall(r"^[A-Z]{4,} .*", "".join(alerts), re.M), " ".join(site.split())

    learning = "orders steady empty"
    with postgres_server.database() as store:
        report, alert, site = night(1, 40)  # a Sunday
        assert (report.exit_code, report.marks, alert) == (0, [learning], [])
        assert "too little history" in report.message("steady")

        pg.run("INSERT INTO qa.orders VALUES (NULL, '2026-01-01')")
        report, alert, site = night(2)
        assert (report.exit_code, report.marks) == (1, [learning, "orders.id not_null fail new 2"])
        assert alert == ["FAIL qa.orders.id not_null (new, owner: sales)"]
        assert "1 of 141 rows is NULL" in site and "1 new" in site

        report, alert, site = night(3, 104)
        assert (report.exit_code, report.marks, alert) == (1, [learning, "orders.id not_null fail still 2"], [])
        assert "still failing since 2026-03-02 02:00 UTC" in site

        pg.run("DELETE FROM qa.orders WHERE id IS NULL")
        report, alert, site = night(4, 97)
        assert (report.exit_code, report.marks) == (0, [learning, "orders.id not_null pass fixed 2"])
        assert alert == ["FIXED qa.orders.id not_null"]
        assert "Fixed 1" in site and "is NULL" not in site

        pg.run("DROP TABLE qa.customers; CREATE TABLE qa.customers AS SELECT 1 AS id")
        report, alert, site = night(5)
        assert (report.exit_code, report.marks) == (3, ["customers has_checks error new 5", learning])
        assert alert == ["ERROR qa.customers has_checks (new)"]
        assert "has lost them all" in site
        page = html.unescape(Path("site/tables/qa.customers.html").read_text())
        assert CUSTOMER_KEY in page and "meta-qa history accept qa.customers" in page

        report, alert, site = night(6, 102)
        assert (report.exit_code, report.marks, alert) == (3, ["customers has_checks error still 5", learning], [])
        assert "still broken since 2026-03-05 02:00 UTC" in site

        describe(pg, "customers.id", CUSTOMER_KEY)
        report, alert, site = night(7, 38)
        assert (report.exit_code, report.marks) == (0, [learning])
        assert alert == ["NEWS qa.customers is fixed: it has checks again."]
        assert "has checks again" in site and "has lost them all" not in site

        report, alert, site = night(8, 42)  # a quiet Sunday is no news
        assert (report.exit_code, report.marks, alert) == (0, [], [])
        assert "4 passed" in site

        report, alert, site = night(9, 50)
        assert (report.exit_code, report.marks) == (1, ["orders steady fail new 9"])
        assert alert == ["FAIL qa.orders steady(row_count, window=1) (new, owner: sales)"]
        assert "the row count is 50, with 59 to 182 expected" in site

        report, alert, site = night(10, 101)
        assert (report.exit_code, report.marks) == (0, ["orders steady pass fixed 9"])
        assert alert == ["FIXED qa.orders steady(row_count, window=1)"]

    page = html.unescape(Path("site/tables/qa.orders.html").read_text())
    trends = [json.loads(found) for found in re.findall(r"\[\[\d{10},.*?\]\]", page)]
    assert [40, 100, 104, 97, 100, 102, 38, 42, 50, 101] in [[point[-1] for point in trend] for trend in trends]
    assert [sent["Subject"].rpartition("(")[2] for _, sent in mailbox.mails] == ["1 new)", "1 fixed)"] * 2
