"""meta-qa suggest"""

from __future__ import annotations

import os
from typing import Any

import click

import meta_qa
from meta_qa.cli import options
from meta_qa.cli.commands import Command
from meta_qa.cli.output import emit, say
from meta_qa.errors import MetaQaError
from meta_qa.reports.progress import progress
from meta_qa.reports.text import one_line
from meta_qa.text.wording import counted, size


@click.command("suggest", cls=Command)
@options.source
@options.survey
@options.output
@options.jobs
def command(output: str | None, **arguments: Any) -> None:
    """Profile tables, and print an annotations file with checks that pass today.

    Each new check has its reason as a comment, and the descriptions that are there are kept. Nothing is written to
    SOURCE. It exits with 3 if a table could not be profiled.

    \b
    Example:
      meta-qa suggest shop.duckdb --output annotations.yaml
    """
    if output and output != "-" and os.path.isfile(output) and os.path.getsize(output):
        raise MetaQaError(f"{output} exists, and may hold your edits. Choose another name, or remove it.")
    with progress() as advance:
        found = meta_qa.suggest(progress=advance, **arguments)
    emit(found.text, output)
    for fault in found.faults:
        say(one_line(f"Broken today: {fault}"))
    for problem in found.problems:
        say(one_line(f"Not profiled: {problem}"))
    tables = counted(len({each.table for each in found.suggestions}), "table")
    billed = "" if found.bytes_billed is None else f" It billed {size(found.bytes_billed)}."
    say(f"Suggested {counted(len(found.suggestions), 'new check')} on {tables}.{billed}")
    raise click.exceptions.Exit(3 if found.problems else 0)
