"""What import, export and contract share: a flag, and printing a file with the list of what it lacks."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from meta_qa.cli.output import emit, say
from meta_qa.reports.text import one_line

if TYPE_CHECKING:
    from meta_qa.commands.importing import Translated

schema = click.option("--schema", metavar="NAME", help="The schema or dataset that holds the file's tables.")


def deliver(translated: Translated, output: str | None) -> None:
    from meta_qa.commands.importing import gap_text

    emit(translated.text, output)
    for table, gap in translated.gaps:
        say(f"{'not carried over' if gap.status else 'note'}: {one_line(gap_text(table, gap))}")
