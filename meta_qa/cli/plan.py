"""meta-qa plan"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

import meta_qa
from meta_qa.cli import history_options, options
from meta_qa.cli.commands import Command, is_typed
from meta_qa.cli.output import emit, say
from meta_qa.reports.text import one_line, visible
from meta_qa.text.wording import size

if TYPE_CHECKING:
    from meta_qa.commands.plan import Planned


def _format(ctx: click.Context, flag: click.Parameter, text: str) -> str:
    """Only a typed --format counts here, as one in the settings is meant for the reports."""
    return click.Choice(["sql", "json"], False).convert(text, flag, ctx) if is_typed("format") else "sql"


@click.command("plan", cls=Command)
@options.source
@options.survey
@click.option("--monitor", is_flag=True, help="Plan a scan with --monitor.")
@history_options.store_or_none
@click.option(
    "--format",
    metavar="[sql|json]",
    default="sql",
    callback=_format,
    help="SQL with its costs in comments, or JSON.",
)
@options.output
def command(format: str, output: str | None, **arguments: Any) -> None:
    """Show the SQL that a scan would send, and its cost.

    No row is read. It exits with 3 if a check has a mistake, or the warehouse's dry run refuses it.

    \b
    Example:
      meta-qa plan bigquery://my-project/shop --window 3
    """
    planned = meta_qa.plan(**arguments)
    emit(_as_json(planned) if format == "json" else _as_sql(planned), output)
    for mistake in planned.mistakes:
        say(mistake.message)
    raise click.exceptions.Exit(3 if planned.mistakes else 0)


def _as_json(planned: Planned) -> str:
    costs = [step.bytes for step in planned.steps if step.certain]
    document = {
        "format": 1,
        "bytes": None if None in costs or not (planned.table_bytes or planned.full_bytes) else sum(filter(None, costs)),
        **planned._asdict(),
        "steps": [step._asdict() for step in planned.steps],
        "mistakes": [mistake.to_dict() for mistake in planned.mistakes],
    }
    return json.dumps(document, indent=1) + "\n"


def _as_sql(planned: Planned) -> str:
    blocks = []
    for step in planned.steps:
        cost = f": {_size(step.bytes)}" if planned.table_bytes and step.certain else ""
        doubt = "" if step.certain else " (unless the queries above settle it)"
        notes = filter(None, (f"{', '.join(step.tables)}{cost}{doubt}", step.warning))
        blocks.append("".join(f"-- {one_line(note)}\n" for note in notes) + f"{visible(step.sql)};\n")
    if planned.table_bytes or planned.full_bytes:
        blocks.append("".join(f"-- {one_line(line)}\n" for line in _costs(planned)))
    return "\n".join(blocks)


def _costs(planned: Planned) -> list[str]:
    costs = [step.bytes for step in planned.steps if step.certain]  # the others are sent only where they are free
    total = _size(sum(filter(None, costs)))
    if None in costs:
        total = f"{total}, and more that the dry runs cannot tell"
    budget = "" if planned.budget is None else f" (--max-bytes leaves {_size(planned.budget)})"
    tables = [f"  {name}: {_size(cost)}" for name, cost in sorted(planned.table_bytes.items())]
    full = [f"Without the stored measures: {_size(planned.full_bytes)}"] if planned.full_bytes else []
    return [*(["Each table, if scanned alone:"] if tables else []), *tables, f"Total: {total}{budget}", *full]


def _size(amount: int | None) -> str:
    return "unknown" if amount is None else size(amount)
