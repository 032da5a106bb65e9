"""Data to standard output or a file, and messages to standard error."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

import click

from meta_qa.config.files import write_atomically
from meta_qa.errors import MetaQaError
from meta_qa.reports import render
from meta_qa.reports.progress import progress
from meta_qa.reports.text import aligned, one_line
from meta_qa.results import Interrupted, Run, Undelivered
from meta_qa.text.redaction import masked

if TYPE_CHECKING:
    from meta_qa.commands.importing import Translated


def say(message: str) -> None:
    """Write a message to standard error."""
    with suppress(OSError):  # there is nowhere left to say so
        click.echo(aligned(masked(message)), err=True)


def emit(text: str, output: str | None = None) -> None:
    """Write data to the file of --output, or to standard output."""
    if output and output != "-":
        return write_atomically(output, text)
    if sys.stdout is None:
        raise MetaQaError("cannot write to standard output: it is closed.")
    try:
        click.echo(text.encode(errors="backslashreplace"), nl=False)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError):  # as with `| head`, which must not change the exit status
            raise MetaQaError(f"cannot write to standard output: {error.strerror}.") from None


def emit_translation(translated: Translated, output: str | None) -> None:
    """Write an imported or exported file, and list on standard error what it lacks."""
    from meta_qa.commands.importing import gap_text

    emit(translated.text, output)
    for table, gap in translated.gaps:
        say(f"{'not carried over' if gap.status else 'note'}: {one_line(gap_text(table, gap))}")


def show(run: Run, format: str = "table", output: str | None = None) -> None:
    """Write a run's report."""
    terminal = not output and sys.stdout is not None and sys.stdout.isatty()
    colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    emit(render(run, format, colour=colour, width=shutil.get_terminal_size().columns if terminal else None), output)


def report(command: Callable[..., Run], /, *, format: str, output: str | None, **arguments: Any) -> NoReturn:
    """Run a command under a progress bar, show its results even if it is stopped, and exit with their status."""
    try:
        with progress() as advance:
            run = command(progress=advance, say=say, **arguments)
    except (Interrupted, Undelivered) as stopped:
        show(stopped.run, format, output)
        raise
    show(run, format, output)
    raise click.exceptions.Exit(run.exit_code)
