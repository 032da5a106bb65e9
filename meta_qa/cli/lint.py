"""meta-qa lint"""

from __future__ import annotations

from typing import Any

import click

import meta_qa
from meta_qa.cli import options
from meta_qa.cli.commands import Command
from meta_qa.cli.output import show


@click.command("lint", cls=Command)
@options.source
@options.survey
@options.report
def command(format: str, output: str | None, **arguments: Any) -> None:
    """Find mistakes in descriptions, without reading a row.

    It exits with 3 if there are any.

    \b
    Example:
      meta-qa lint bigquery://my-project/shop --annotations annotations.yaml
    """
    run = meta_qa.lint(**arguments)
    show(run, format, output)
    raise click.exceptions.Exit(run.exit_code)
