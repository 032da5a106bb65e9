"""meta-qa history"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import click

from meta_qa.cli import history_options, options
from meta_qa.cli.commands import Command, Group, current_settings, is_typed
from meta_qa.cli.output import emit, say
from meta_qa.reports.text import cells, one_line
from meta_qa.text.wording import counted, place_name

_store_and_source = options.together(
    history_options.store, click.option("--source", metavar="SOURCE", help="Only the runs of this source.")
)


class GroupWithFlags(Group, Command):
    """A group with flags of its own."""


def _arguments() -> dict[str, Any]:
    """The arguments that all the subcommands share. --store and --source may stand before the subcommand or after."""
    ctx = click.get_current_context()
    above = ctx.parent or ctx
    typed = click.core.ParameterSource.COMMANDLINE
    store, source = (
        (above if above.get_parameter_source(name) == typed and not is_typed(name) else ctx).params[name]
        for name in ("store", "source")
    )
    return {"store": store or True, "source": source, "settings": current_settings()}


@click.group("history", cls=GroupWithFlags, invoke_without_command=True, subcommand_metavar="[COMMAND] [ARGS]...")
@_store_and_source
@click.option("--check", metavar="CHECK", help="The past of a check: its id, or its table or table.column.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, metavar="N", help="The last N runs."
)
@options.listing
def command(check: str | None, limit: int, format: str, output: str | None, **_: Any) -> None:
    """List stored runs, or the past of a check.

    The JSON has more fields than the table.

    \b
    Example:
      meta-qa history --check shop.orders.id
    """
    if click.get_current_context().invoked_subcommand:
        return

    from meta_qa.commands import history

    arguments: dict[str, Any] = _arguments() | {"limit": limit}
    records = history.past(check, **arguments) if check else history.runs(**arguments)
    if format == "json":
        text = json.dumps(records, indent=2) + "\n"
    elif check:
        text = "\n".join(_past(list(own)) for _, own in groupby(records, key=lambda r: (r["source"], r["id"])))
    else:
        text = _grid(records, "now command passed warned failed errors empty clock source selection")
    emit(text, output)


@command.command()
@_store_and_source
@click.option("--keep", type=click.IntRange(1), metavar="N", help="Keep the last N runs of each source.")
@click.option("--older-than", type=click.IntRange(0), metavar="DAYS", help="Delete only runs older than this.")
def prune(keep: int | None, older_than: int | None, **_: Any) -> None:
    """Delete old runs. What is broken, and since when, is kept.

    \b
    Example:
      meta-qa history prune --older-than 90
    """
    from meta_qa.commands import history

    say(f"Deleted {counted(history.prune(days=older_than, keep=keep, **_arguments()), 'run')}.")


@command.command()
@click.argument("tables", metavar="TABLE[.COLUMN]...", nargs=-1, required=True)
@_store_and_source
@click.option("--for-good", is_flag=True, help="Never again fail because these rows or values are gone.")
def accept(tables: tuple[str, ...], for_good: bool, **_: Any) -> None:
    """Accept that a table or a column is gone, or has lost its checks, rows or values.

    With the id of a broken `steady`, that check learns its figure afresh.

    \b
    Example:
      meta-qa history accept 'shop.old_*'
    """
    from meta_qa.commands import history

    say("\n".join(map(one_line, history.accept(tables, for_good=for_good, **_arguments()))))


def _past(records: Sequence[Mapping[str, Any]]) -> str:
    first = records[0]
    place = place_name(first["table"], first["column"])
    heading = f"{place}  {first['expression'] or ''}  [{first['id']}, {first['source']}]"
    return f"{one_line(heading)}\n{_grid(records, 'now status rows failed value message')}"


def _grid(records: Sequence[Mapping[str, Any]], columns: str) -> str:
    names = [name for name in columns.split() if any(record[name] not in (None, "") for record in records)]
    rows = [names, *([one_line(str("" if r[name] is None else r[name])) for name in names] for r in records)]
    widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]
    padded = ([cell + " " * (width - cells(cell)) for cell, width in zip(row, widths, strict=True)] for row in rows)
    return "".join("  ".join(row).rstrip() + "\n" for row in padded)
