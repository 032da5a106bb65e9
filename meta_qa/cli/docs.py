"""meta-qa docs"""

from __future__ import annotations

from typing import Any

import click

import meta_qa
from meta_qa.cli import options
from meta_qa.cli.commands import Command
from meta_qa.cli.output import say


@click.command("docs", cls=Command)
@options.source
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.option("--results", type=options.FILE, help="The JSON report of an earlier scan.")
@click.option("--html", is_flag=True, help="Write a static site, not Markdown.")
@options.survey
def command(**arguments: Any) -> None:
    """Document SOURCE in DIR, without reading a row.

    It writes an index and a page for each table, and never changes a file that it did not write. Without --results,
    the checks show as not run.

    \b
    Example:
      meta-qa docs shop.duckdb site --html --results results.json
    """
    say(f"Wrote the docs: {meta_qa.docs(**arguments)}")
