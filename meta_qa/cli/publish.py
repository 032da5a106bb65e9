"""meta-qa publish"""

from __future__ import annotations

from typing import Any

import click

import meta_qa
from meta_qa.cli import annotate, options
from meta_qa.cli.commands import Command, is_typed


@click.command("publish", cls=Command)
@options.source
@click.option("--results", type=options.FILE, help="The JSON report of a scan.")
@click.option("--remove", is_flag=True, help="Take every verdict and label out again.")
@click.option("--other-source", is_flag=True, help="Accept results from another address, such as a replica's.")
@annotate.dry_run
@annotate.backups
@options.selection
@options.annotations_file
@options.timeout
def command(remove: bool, **arguments: Any) -> None:
    """Put each verdict of a scan at the end of its description, as @qa.

    Only verdicts that have changed are written. On BigQuery each table also gets the label qa_status, and each dataset
    qa_last_scan.

    \b
    Example:
      meta-qa scan shop.duckdb --format json --output results.json
      meta-qa publish shop.duckdb --results results.json
    """
    both = remove and is_typed("results")
    if both or not (remove or arguments["results"]):
        raise click.UsageError("give either --results FILE or --remove.")
    if remove:
        del arguments["results"], arguments["other_source"], arguments["annotations"]
    outcome = meta_qa.unpublish(**arguments) if remove else meta_qa.publish(**arguments)
    annotate.print_outcome(outcome, arguments["dry_run"], verdicts=True)
