"""meta-qa annotate"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import meta_qa
from meta_qa.cli import options
from meta_qa.cli.commands import Group
from meta_qa.cli.output import emit, say
from meta_qa.text.wording import counted

if TYPE_CHECKING:
    from meta_qa.writing import Outcome

dry_run = click.option("--dry-run", is_flag=True, help="Show the changes, and write nothing.")
backups = click.option(
    "--backups",
    type=options.FOLDER,
    metavar="DIR",
    default="meta-qa-backups",
    show_default=True,
    help="Where to save the words that are replaced.",
)
file = click.argument("file", type=options.PATH)
one_check = options.together(
    options.source, click.argument("target", metavar="TABLE[.COLUMN]"), click.argument("check")
)


def _diff_text(outcome: Outcome, verdicts: bool = False) -> str:
    """The changes as a diff, which leaves out each description's @qa unless `verdicts` is set."""
    from meta_qa.language.published import without_verdict
    from meta_qa.reports.changes import render

    return render(outcome.changes, str if verdicts else without_verdict)


def print_outcome(outcome: Outcome, dry_run: bool, changes: bool = False, verdicts: bool = False) -> None:
    """Say what was written, or show what would be."""
    if dry_run or changes:
        emit(_diff_text(outcome, verdicts))
    would = [f"Would write {counted(len(outcome.changes), 'description')}."]
    would += [*(f"Would remove from {place}: {check}" for place, check in outcome.removed), *outcome.notes()]
    say("\n".join(would) if dry_run else str(outcome))
    if outcome.failed:
        raise click.exceptions.Exit(2)


@click.group("annotate", cls=Group)
def command() -> None:
    """Keep descriptions in a file, write them to the catalog, or edit one.

    \b
    Example:
      meta-qa annotate pull shop.duckdb > annotations.yaml
      meta-qa annotate push shop.duckdb annotations.yaml
    """


@command.command("pull")
@options.source
@options.selection
@options.output
@options.timeout
def pull(output: str | None, **arguments: Any) -> None:
    """Print the descriptions of SOURCE as an annotations file.

    \b
    Example:
      meta-qa annotate pull bigquery://my-project/shop > annotations.yaml
    """
    emit(meta_qa.pull(**arguments, replacing=output), output)


@command.command("diff")
@options.source
@file
@options.selection
@click.option("--exit-code", is_flag=True, help="Exit 1 if there are differences.")
@options.output
@options.timeout
def diff(exit_code: bool, output: str | None, **arguments: Any) -> None:
    """Show where the descriptions in FILE (+) differ from those of SOURCE (-).

    \b
    Example:
      meta-qa annotate diff shop.duckdb annotations.yaml
    """
    found = meta_qa.diff(**arguments)
    emit(_diff_text(found), output)
    amount = len(found.changes) + len(found.failed)
    notes = [*found.failed, *(f"Skipped {gap}" for gap in found.skipped)]
    say("\n".join([*notes, f"{counted(amount, 'difference')}." if amount else "No difference."]))
    if amount and exit_code:
        raise click.exceptions.Exit(1)


@command.command("push")
@options.source
@file
@options.selection
@dry_run
@backups
@options.timeout
def push(**arguments: Any) -> None:
    """Write the descriptions in FILE to SOURCE.

    They are linted first, and those that they replace are saved in a file that pushes back. What FILE leaves out is
    untouched: an entry with checks and no prose keeps the prose that is there. Each check that is removed is listed.
    Entries that name a missing table or column are listed and left out, and the exit status is then 2.

    \b
    Example:
      meta-qa annotate push shop.duckdb annotations.yaml --dry-run
    """
    print_outcome(meta_qa.push(**arguments), arguments["dry_run"])


@command.command("add")
@one_check
@click.option("--warn", is_flag=True, help="Add it under @warn, not @assert.")
@dry_run
@options.timeout
def add(**arguments: Any) -> None:
    """Add a check to one description.

    \b
    Example:
      meta-qa annotate add shop.duckdb products.sku 'length(max=20)'
    """
    print_outcome(meta_qa.add_check(**arguments), arguments["dry_run"], changes=True)


@command.command("remove")
@one_check
@dry_run
@options.timeout
def remove(**arguments: Any) -> None:
    """Remove a check from one description.

    The operator's name is enough where the description has one such check.

    \b
    Example:
      meta-qa annotate remove shop.duckdb products.sku length
    """
    print_outcome(meta_qa.remove_check(**arguments), arguments["dry_run"], changes=True)
