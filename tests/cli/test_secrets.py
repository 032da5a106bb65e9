"""A password appears in no output, file, store or traceback, whatever the command and wherever it came from."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest

from meta_qa.text.redaction import masked
from tests.warehouses import meta_qa

PASSWORD = "Sesame4711"
SUITE = """
name: s
queries: [{name: Q, engine: shop, value: SELECT a FROM qa.t}]
tests: [{name: t, asserts: [Q.a > 0]}]
"""
# In an order in which each finds the files that it reads. KEEP stands for --store and --notify.
COMMANDS = """
scan SOURCE KEEP --format json --output results.json --docs docs --samples 1 --publish
scan SOURCE KEEP --format junit --docs site --html
lint SOURCE --format json
plan SOURCE
docs SOURCE docs --results results.json
suggest SOURCE
annotate pull SOURCE --output pulled.yaml
annotate diff SOURCE notes.yaml
annotate push SOURCE notes.yaml
annotate add SOURCE t.a not_duplicates
annotate remove SOURCE t.a not_duplicates
publish SOURCE --results results.json
publish SOURCE --remove
export odcs SOURCE --output contract.yaml
export dbt SOURCE
export sql SOURCE
export jsonschema SOURCE
contract test contract.yaml SOURCE KEEP --format json
compare schema SOURCE SOURCE KEEP --format json
compare columns SOURCE SOURCE KEEP --format markdown
compare rows SOURCE SOURCE KEEP --primary-keys a --table t
suite suite.yaml --source shop=URL KEEP --format json
history --store URL
history --store URL --check qa.t.a
history prune --store URL --older-than 1
""".strip().splitlines()


@pytest.fixture
def login(pg, postgres_server):
    """The URL of a role that needs PASSWORD, with a place for it."""
    role = f"owner_{uuid4().hex[:8]}"
    pg.table([["a", "int", "@assert=[not_null]"]], [[1], [None]])
    pg.run(f"CREATE ROLE {role} SUPERUSER LOGIN PASSWORD '{PASSWORD}'")
    Path("suite.yaml").write_text(SUITE)
    Path("notes.yaml").write_text("tables: {qa.t: {description: Words}}")
    return f"postgresql://{role}{{}}@127.0.0.1:{postgres_server.port}/{pg.source.rpartition('/')[2]}"


def words_for(way, login, password, webhook, monkeypatch):
    """What SOURCE, URL and KEEP stand for, when the password comes this way."""
    url = {"URL": login.format(f":{password}"), "parameter": f"{login.format('')}?password={password}"}.get(way)
    if url is None:
        monkeypatch.setenv("SECRET" if way == "variable" else way, password)
        url = login.format("")
    hook = f"json://qa:{password}@{webhook.address}/hook"
    if way == "variable":
        secret = login.format(":${SECRET}")
        settings = f'store = "{secret}"\nnotify = "{hook.replace(password, "${SECRET}")}"\n[sources]\nshop = "{secret}"'
        Path("meta-qa.toml").write_text(settings)
        return {"SOURCE": "shop", " --source shop=URL": "", " --store URL": "", "KEEP": "--notify-on always"}
    return {"SOURCE": url, "URL": url, "KEEP": f"--store {url} --notify {hook} --notify-on always"}


def run(command, words):
    for word, meaning in words.items():
        command = command.replace(word, meaning)
    return meta_qa(*command.split())


@pytest.mark.parametrize(
    "way", ["URL", *(pytest.param(way, marks=pytest.mark.full) for way in ("parameter", "variable", "PGPASSWORD"))]
)
def test_no_command_shows_or_keeps_a_password_whether_right_or_wrong(way, login, pg, webhook, monkeypatch, caplog):
    monkeypatch.setenv("META_QA_DEBUG", "1")
    caplog.set_level("INFO")
    for password, statuses in ((PASSWORD, {0, 1}), (f"{PASSWORD}x", {2, 3})):
        words = words_for(way, login, password, webhook, monkeypatch)
        for command in COMMANDS:
            done = run(command, words)
            assert done.exit_code in statuses, (command, done.output)
            assert PASSWORD not in done.output, command

    files = [path for path in Path.cwd().parent.glob(f"{Path.cwd().name}*/**/*") if path.is_file()]
    tables = pg.run(
        "SELECT table_to_xml(oid, true, true, '')::text FROM pg_class WHERE relname ~ 'meta_qa' AND relkind = 'r'"
    )
    posts = webhook.take()
    assert files and tables and posts
    assert PASSWORD not in str([*map(Path.read_bytes, files), tables, posts, caplog.text])


@pytest.mark.parametrize(
    "command",
    [
        "scan test.duckdb URL",
        "scan test.duckdb --annotations URL",
        "scan test.duckdb --config URL",
        "scan test.duckdb --table URL",
        "scan test.duckdb --now URL",
        "scan test.duckdb --docs-url URL",
        "scan test.duckdb --notify URL",
        "scan test.duckdb --stor=URL",
        "suite URL",
        "suite . --source URL",
        "contract test URL test.duckdb",
        "import dbt URL",
        "export URL dbt",
        "URL scan",
    ],
)
def test_a_url_in_the_place_of_another_argument_keeps_its_password(command, duck):
    duck.table([["a", "int", "@assert=[not_null]"]], [[1]])
    done = run(command, {"URL": f"nodriver://qa:{PASSWORD}@127.0.0.1/shop"})
    assert done.exit_code in (2, 3)
    assert PASSWORD not in done.output


def test_the_traceback_of_a_bug_holds_no_password(login):
    bug = "import psycopg; psycopg.Connection.execute = None; from meta_qa.cli import main; main()"
    command = [sys.executable, "-c", bug, "scan", login.format(f":{PASSWORD}")]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"META_QA_DEBUG": "1"})
    assert "Traceback" in done.stderr
    assert PASSWORD not in done.stdout + done.stderr


MISTYPED = [
    "qa@127.0.0.1:1/shop&password=PW",
    "qa@127.0.0.1:1/shop;password=PW",
    "qa@127.0.0.1:1/shop password=PW",
    "qa@127.0.0.1:1/shop#password=PW",
    "qa@127.0.0.1:1/shop/password=PW",
    "qa@127.0.0.1;pwd=PW/shop",
    "qa@127.0.0.1:1/shop?sslmode=disable?password=PW",
    "qa@127.0.0.1:1/shop?sslmode=disable;password=PW",
    "qa:Xy@PW?Z@127.0.0.1:1/shop",
]
MISTYPED_SOURCES = [
    "qa:Xy@PW/a?b=c@127.0.0.1:1/shop",
    "qa:12/PW?b=c@127.0.0.1:1/shop",
    "qa/PW@127.0.0.1:1/shop",
    "qa;password=PW@127.0.0.1:1/shop",
    "/qa:PW@127.0.0.1:1/shop",
    "qa@127.0.0.1:1/shop&password=PW@x",
    "qa@127.0.0.1:1/shop?password:PW",
    "qa@127.0.0.1:1/shop?password=a&PW",
    "qa@127.0.0.1:1/shop?password=PW&password=b",
]
MISTYPED_ALERTS = ["qa:Xy@PW@127.0.0.1:1/hook", "qa:Xy@PW/Z@127.0.0.1:1/hook", "qa:12/PW@127.0.0.1:1/hook"]


@pytest.fixture
def only_webhook(webhook, monkeypatch):
    """The webhook, in a test that fails if any other connection is tried."""
    look_up = socket.getaddrinfo

    def refuse_others(host, port, *rest, **more):
        if f"{host}:{port}" != webhook.address:
            pytest.fail("a connection was tried")
        return look_up(host, port, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", refuse_others)
    monkeypatch.setattr("psycopg.connect", lambda *_, **__: pytest.fail("a connection was tried"))
    return webhook


@pytest.mark.parametrize(
    ("before", "scheme", "urls", "cause"),
    [
        ([], "postgresql", MISTYPED + MISTYPED_SOURCES, "URL is mistyped"),
        (["test.duckdb", "--store"], "postgresql", MISTYPED + MISTYPED_SOURCES, "--store cannot be read"),
        (["test.duckdb", "--notify"], "json", MISTYPED + MISTYPED_ALERTS, "is mistyped"),
    ],
    ids=["source", "store", "alert"],
)
def test_a_mistyped_url_is_refused_before_connecting_and_not_repeated(before, scheme, urls, cause, duck, only_webhook):
    duck.table([["a", "int", "@assert=[not_null]"]], [[1]])
    for url in urls:
        done = meta_qa("scan", *before, f"{scheme}://{url.replace('PW', PASSWORD)}", "--notify", only_webhook.url)
        [(_, post)] = only_webhook.take()
        assert (done.exit_code, cause in done.stderr) == (2, True), url
        assert PASSWORD not in f"{done.output}{post}", url


@pytest.mark.parametrize("url", ["postgresql:/qa:PW@db/shop", "postgresql//qa:PW@db/shop", "host=db password=PW"])
def test_a_named_source_that_is_no_url_is_not_repeated_as_a_path(url, only_webhook):
    Path("meta-qa.toml").write_text(f'[sources]\nshop = "{url.replace("PW", PASSWORD)}"')
    done = meta_qa("scan", "shop", "--notify", only_webhook.url)
    assert (done.exit_code, "the source is not a URL" in done.stderr) == (2, True)
    assert PASSWORD not in f"{done.output}{only_webhook.take()}"


def test_a_url_in_the_wrong_place_is_masked_in_the_alert_too(duck, only_webhook):
    duck.table([["a", "int", "@assert=[not_null]"]], [[1]])
    for flag in ("--annotations", "--table", "--now"):
        meta_qa("scan", duck.source, flag, f"postgresql://me@corp:a {PASSWORD}@db/shop", "--notify", only_webhook.url)
        [message] = only_webhook.messages()
        assert ("me@corp:***@" in message, PASSWORD in message) == (True, False)


def test_a_webhook_url_without_its_flag_is_not_quoted_back(duck):
    done = meta_qa("scan", duck.source, f"https://hooks.test/services/{PASSWORD}")
    assert (done.exit_code, done.stdout, PASSWORD in done.stderr) == (2, "", False)
    assert done.stderr.startswith('meta-qa: no engine "https".')
    done = meta_qa("lint", duck.source, f"https://hooks.test/services/{PASSWORD}")
    assert (done.exit_code, done.stderr.splitlines()[-1]) == (2, "Error: Got unexpected extra argument (https://***)")


def test_a_label_is_reported_and_stored_without_its_password(duck):
    duck.table([["a", "int", "@assert=not_null"]], [[1]])
    url = f"postgresql://qa:{PASSWORD}@db/shop"
    typed = ["env=prod", f"origin={url}", f"password={PASSWORD}", f"{url}?sslmode=require"]
    labels = [word for each in typed for word in ("--label", each)]
    report = json.loads(meta_qa("scan", duck.source, "--store", "h.db", "--format", "json", *labels).stdout)
    with closing(sqlite3.connect("h.db")) as store:
        [(stored,)] = store.execute("SELECT labels FROM meta_qa_runs")
    safe = "postgresql://qa:***@db/shop"
    expected = {"env": "prod", "origin": safe, "password": "***", f"{safe}?sslmode": "require"}
    assert report["run"]["labels"] == json.loads(stored) == expected


@pytest.mark.parametrize(
    "text",
    [
        "cannot connect to postgresql://qa@db:5432/shop: no role me@corp",
        "Write it as engine://user:password@host:port/database.",
        "Key;@assert=[not_null(where='token=5')];@password=kept",
    ],
)
def test_text_with_no_password_is_not_masked(text):
    assert masked(text) == text
