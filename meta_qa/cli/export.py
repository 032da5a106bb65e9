"""meta-qa export"""

from __future__ import annotations

from typing import Any

import click

import meta_qa
from meta_qa.cli import options
from meta_qa.cli.commands import Command
from meta_qa.cli.output import emit_translation


@click.command("export", cls=Command)
@click.argument("format", type=click.Choice(["dbt", "odcs", "jsonschema", "sql"], case_sensitive=False))
@options.source
@options.selection
@options.annotations_file
@click.option("--as-sources", is_flag=True, help="For dbt: write the tables as sources, not as models.")
@options.limits
@options.output
def command(output: str | None, **arguments: Any) -> None:
    """Print the tables and checks of SOURCE in another format.

    The format is dbt's schema.yml, an ODCS contract, a JSON Schema for rows, or CREATE TABLE statements. Each check
    that the format cannot say exactly is listed on standard error. No row is read.

    \b
    Example:
      meta-qa export dbt shop.duckdb --output models/schema.yml
    """
    emit_translation(meta_qa.export(**arguments), output)
