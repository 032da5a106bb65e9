"""The arguments and flags that several commands share."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from meta_qa.cli.commands import current_settings, is_typed
from meta_qa.errors import MetaQaError
from meta_qa.reports import FORMATS
from meta_qa.sources import Source, resolve

F = TypeVar("F", bound=Callable[..., Any])
FILE, FOLDER = click.Path(dir_okay=False, readable=False), click.Path(file_okay=False, readable=False)
PATH = click.Path(readable=False)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator that adds all these flags, in this order."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def source_argument(name: str = "source") -> Callable[[F], F]:
    def read(ctx: click.Context, _: click.Parameter, text: str | None) -> Source | None:
        return None if text is None or ctx.resilient_parsing else resolve(text, current_settings())

    return click.argument(name, callback=read)


def pairs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """The callback of a flag that is given as K=V, many times."""
    if not all(text.find("=") > 0 for text in texts):
        raise click.BadParameter("write each as KEY=VALUE.")
    found: dict[str, str] = {}
    for key, _sign, value in (text.partition("=") for text in texts):
        if found.setdefault(key, value) != value:
            raise click.BadParameter(f'"{key}" is given twice, with different values. Keep one.')
    return found


def _bytes(_: click.Context, __: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) ?(?:([KMGTP])(I)?)?B?", text.strip().upper())
    if not found:
        raise click.BadParameter("write a size such as 500MB, 20GiB or 1000000.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " KMGTP".index(found[2] or " "))


def _seconds(_: click.Context, __: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds <= 1_000_000:
        raise click.BadParameter("give a number of seconds above 0, and at most a million.")
    return seconds


def _listing_format(ctx: click.Context, flag: click.Parameter, text: str) -> str:
    choice = click.Choice(["table", "json"], case_sensitive=False)
    if text.lower() in FORMATS and text.lower() not in choice.choices and not is_typed("format"):
        return "table"  # a setting such as junit is meant for the reports
    return choice.convert(text, flag, ctx)


def _writable(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
    if path and not os.path.isdir(os.path.dirname(path) or "."):
        raise MetaQaError(f"cannot write {path}: its folder does not exist.")
    return path


source = source_argument()
exclude = click.option("--exclude", metavar="GLOB", multiple=True, help="Not these tables.")
selection = together(
    click.option("--table", "tables", metavar="GLOB", multiple=True, help="Only these: schema.table, or a bare name."),
    exclude,
)
annotations_file = click.option(
    "--annotations",
    type=PATH,
    multiple=True,
    help="A file of descriptions to lay over the catalog's, or a folder of them. Repeatable.",
)
timeout = click.option(
    "--timeout", type=float, metavar="SECONDS", callback=_seconds, help="Cancel any query that takes longer."
)
limits = together(
    timeout,
    click.option(
        "--max-bytes", metavar="SIZE", callback=_bytes, help="The whole run's budget on BigQuery.  [default: 1TiB]"
    ),
)
schema = click.option("--schema", metavar="NAME", help="The schema or dataset that holds the file's tables.")
now = click.option("--now", metavar="TIME", help="The time that checks take as now, such as 2027-01-31T06:00:00Z.")
# The keyword arguments of commands.surveying.SurveyOptions.
survey = together(
    selection,
    annotations_file,
    click.option("--dbt-schema", metavar="NAME", help="Look here for the models in dbt's files, such as a CI dataset."),
    now,
    click.option("--window", type=float, metavar="DAYS", help="Judge only recent rows of tables partitioned by time."),
    click.option("--sanity-start", metavar="DATE", help="Where timestamp_sanity starts.  [default: 1971-01-01]"),
    limits,
)
output = click.option("--output", type=FILE, callback=_writable, help="Write to this file, not to standard output.")
report = together(
    click.option(
        "--format", type=click.Choice(FORMATS, case_sensitive=False), default="table", help="The report's format."
    ),
    output,
)
listing = together(
    click.option(
        "--format", metavar="[table|json]", default="table", callback=_listing_format, help="The list's format."
    ),
    output,
)
fail_on = click.option(
    "--fail-on",
    type=click.Choice(["warn", "empty"], case_sensitive=False),
    multiple=True,
    help="Exit 1 on this status too.",
)
samples = click.option(
    "--samples", type=click.IntRange(0, 1_000_000), default=0, metavar="N", help="Show up to N offending rows."
)
labels = click.option("--label", "labels", metavar="K=V", multiple=True, callback=pairs, help="Kept with the run.")
jobs = click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="How many queries run side by side.")
accept_hidden = click.option(
    "--accept-hidden", metavar="GLOB", multiple=True, help="Tables whose filtered or masked view is the one to check."
)
results = together(report, fail_on, samples, labels, jobs, accept_hidden)
