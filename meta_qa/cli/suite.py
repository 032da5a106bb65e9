"""meta-qa suite"""

from __future__ import annotations

from typing import Any

import click

import meta_qa
from meta_qa.cli import history_options, options
from meta_qa.cli.commands import current_settings
from meta_qa.cli.output import report


@click.command("suite", cls=history_options.Alerting)
@click.argument("paths", metavar="PATH...", type=options.PATH, nargs=-1, required=True)
@click.option(
    "--source",
    "sources",
    metavar="NAME=URL",
    multiple=True,
    callback=options.pairs,
    help="What a connection or engine name means.",
)
@click.option("--parameter", "parameters", metavar="K=V", multiple=True, callback=options.pairs, help="Fills ${K}.")
@options.limits
@options.results
@history_options.flags
@history_options.mail_server
def command(**arguments: Any) -> None:
    """Run the tests in YAML files, or in folders of them.

    It reads the files of validatar, rb_quality_plugin and Google's Data Validation Tool. Queries only read. A name
    that no --source gives is looked up under [sources] in meta-qa.toml.

    It exits with 0 if all is well, 1 if a test failed, 2 if it found no test, and 3 if a test could not run.

    \b
    Example:
      meta-qa suite checks/ --source hive=postgresql://qa@db/shop --parameter DATE=2027-01-31
    """
    report(meta_qa.suite, settings=current_settings(), **arguments)
