"""meta-qa import"""

from __future__ import annotations

from typing import Any

import click

import meta_qa
from meta_qa.cli import options
from meta_qa.cli.commands import Group
from meta_qa.cli.output import emit_translation

_flags = options.together(
    click.argument("path", type=options.PATH),
    options.schema,
    click.option("--engine", metavar="NAME", help="Whose SQL the file is in, such as bigquery, where it does not say."),
    options.output,
)


@click.group("import", cls=Group)
def command() -> None:
    """Print the annotations file for dbt's tests or an ODCS contract.

    Each rule that cannot be carried over exactly is listed on standard error.

    \b
    Example:
      meta-qa import dbt target/manifest.json > annotations.yaml
    """


@command.command("dbt")
@_flags
@click.option("--database", metavar="NAME", help="The database or project of every table, in place of the file's.")
def dbt(output: str | None, **arguments: Any) -> None:
    """Import a schema.yml, a folder of them, or a manifest.json.

    \b
    Example:
      meta-qa import dbt models/schema.yml --schema analytics --output annotations.yaml
    """
    emit_translation(meta_qa.import_dbt(**arguments), output)


@command.command("odcs")
@_flags
def odcs(output: str | None, **arguments: Any) -> None:
    """Import a contract in the Open Data Contract Standard, version 3.

    \b
    Example:
      meta-qa import odcs orders.odcs.yaml --output annotations.yaml
    """
    emit_translation(meta_qa.import_odcs(**arguments), output)
