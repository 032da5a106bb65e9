"""meta-qa contract"""

from __future__ import annotations

import json
from typing import Any

import click

import meta_qa
from meta_qa.cli import history_options, options
from meta_qa.cli.commands import Group
from meta_qa.cli.output import emit, report, say
from meta_qa.reports.text import one_line
from meta_qa.text.wording import counted


@click.group("contract", cls=Group)
def command() -> None:
    """Lint, test and compare ODCS data contracts.

    \b
    Example:
      meta-qa contract test orders.odcs.yaml shop.duckdb
    """


@command.command("lint")
@click.argument("file", type=options.FILE)
@options.output
def lint(file: str, output: str | None) -> None:
    """Check FILE against the standard's JSON schema. It exits with 1 if the contract is not valid.

    \b
    Example:
      meta-qa contract lint orders.odcs.yaml
    """
    problems = meta_qa.lint_contract(file)
    emit("".join(one_line(f"{file}: {problem}") + "\n" for problem in problems), output)
    if problems:
        raise click.exceptions.Exit(1)
    say(f"{file} is a valid contract.")


@command.command("test", cls=history_options.Alerting)
@click.argument("file", type=options.FILE)
@options.source
@options.schema
@options.selection
@options.now
@options.limits
@options.results
@history_options.flags
def test(**arguments: Any) -> None:
    """Check that SOURCE has the tables, columns and types of the contract in FILE, and keeps its rules.

    The contract's servers are never contacted. A rule that cannot be run is a result too, and never a pass. The exit
    status is that of a scan.

    \b
    Example:
      meta-qa contract test orders.odcs.yaml postgresql://qa@localhost/shop --schema sales
    """
    report(meta_qa.check_contract, **arguments)


@command.command("diff")
@click.argument("old", type=options.FILE)
@click.argument("new", type=options.FILE)
@click.option(
    "--breaking-for",
    "party",
    type=click.Choice(["readers", "writers"], case_sensitive=False),
    help="Exit 1 only for changes that break this side.  [default: either]",
)
@options.listing
def diff(old: str, new: str, party: str | None, format: str, output: str | None) -> None:
    """List the changes from OLD to NEW. It exits with 1 if one is breaking.

    A change breaks readers if it takes a promise away, and writers if data that was right may now be wrong.

    \b
    Example:
      meta-qa contract diff v1/orders.odcs.yaml v2/orders.odcs.yaml
    """
    changes = meta_qa.diff_contracts(old, new)
    if format == "json":
        emit(json.dumps([change._asdict() for change in changes], indent=2) + "\n", output)
    else:
        emit("".join(one_line(str(change)) + "\n" for change in changes), output)
    breaking = sum(party in change.breaks if party else bool(change.breaks) for change in changes)
    say(f"{counted(len(changes), 'change')}, {breaking:,} breaking{f' for {party}' if party else ''}.")
    raise click.exceptions.Exit(int(breaking > 0))
