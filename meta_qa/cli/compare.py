"""meta-qa compare"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import click

import meta_qa
from meta_qa.cli import history_options, options
from meta_qa.cli.commands import Group
from meta_qa.cli.output import emit, report, say
from meta_qa.config.files import read_text
from meta_qa.reports.text import one_line, visible
from meta_qa.text.wording import size


def _columns(flag: str, text: str) -> Callable[[options.F], options.F]:
    return click.option(flag, metavar="COLUMNS", multiple=True, help=text)


subjects = options.together(
    options.source_argument("source"),
    options.source_argument("target"),
    click.option(
        "--table", "tables", metavar="GLOB[=GLOB]", multiple=True, help="Only these; after = is the target's name."
    ),
    options.exclude,
    click.option("--source-query", metavar="SQL", help="A SELECT that stands in for the source's table."),
    click.option("--target-query", metavar="SQL", help="A SELECT that stands in for the target's table."),
    click.option("--source-query-file", type=options.FILE, help="The same, from a file."),
    click.option("--target-query-file", type=options.FILE, help="The same, from a file."),
    _columns("--exclude-columns", "Not these columns: names or globs, with commas between them."),
)
reading = options.together(
    click.option("--filters", metavar="SQL[:SQL]", multiple=True, help="Only these rows; after : is the target's."),
    click.option("--now", metavar="TIME", help="The time that filters take as now."),
    click.option("--dry-run", is_flag=True, help="Show the first queries and their cost, and read no row."),
    options.accept_hidden,
    options.samples,
    options.jobs,
)
results = options.together(options.limits, options.report, options.fail_on, options.labels, history_options.flags)


@click.group("compare", cls=Group)
def command() -> None:
    """Show that the tables of a target match those of a source.

    SOURCE and TARGET are any two sources, on the same engine or not. It exits with 0 if they match, 1 if they
    differ, 2 if it could not compare, and 3 if a part could not be compared.

    \b
    Example:
      meta-qa compare rows postgresql://qa@db/shop bigquery://my-project/shop --table 'public.*=shop.*'
    """


@command.command(cls=history_options.Alerting)
@subjects
@click.option("--allow-list", metavar="TYPE:TYPE", multiple=True, help="Pairs of types that may differ: int32:int64.")
@click.option("--allow-list-file", type=options.FILE, help="The same, one a line.")
@results
def schema(allow_list: tuple[str, ...], allow_list_file: str | None, **flags: Any) -> None:
    """Compare the columns' names, types and nullability.

    \b
    Example:
      meta-qa compare schema old.duckdb new.duckdb --allow-list 'int32:int64,!string:string'
    """
    _compare("schema", allow_list=allow_list + ((read_text(allow_list_file),) if allow_list_file else ()), **flags)


@command.command(cls=history_options.Alerting)
@subjects
@_columns("--count", "Count the values of these columns, or of all with '*'.")
@_columns("--sum", "Add them up. Text counts by its length, and a time by its seconds since 1970.")
@_columns("--min", "Take the least.")
@_columns("--max", "Take the greatest.")
@_columns("--avg", "Take the mean.")
@_columns("--std", "Take the sample's standard deviation.")
@_columns("--grouped-columns", "Do so for each group of rows.")
@click.option("--threshold", type=float, default=0, metavar="PERCENT", help="How far the target may be off.")
@reading
@results
def columns(**flags: Any) -> None:
    """Compare the row counts, and aggregates of columns.

    \b
    Example:
      meta-qa compare columns old.duckdb new.duckdb --table shop.orders --sum '*' --grouped-columns status
    """
    _compare("columns", **flags)


@command.command(cls=history_options.Alerting)
@subjects
@_columns("--primary-keys", "The key.  [default: the declared key, or else a not_duplicates check]")
@_columns("--comparison-fields", "Only these columns.  [default: all]")
@click.option("--case-insensitive-match", is_flag=True, help="Letter case does not count.")
@click.option("--ignore-trailing-spaces", is_flag=True, help="Spaces at the end of text do not count.")
@click.option("--shard", metavar="I/N", help="Only the Ith of N shares of the keys.")
@options.annotations_file
@reading
@results
def rows(**flags: Any) -> None:
    """Find the rows that are on one side only, or have changed.

    \b
    Example:
      meta-qa compare rows old.duckdb new.duckdb --table shop.orders --primary-keys id --samples 5
    """
    _compare("rows", **flags)


def _compare(kind: str, **flags: Any) -> NoReturn:
    for role in ("source", "target"):
        if path := flags.pop(f"{role}_query_file"):
            if flags[f"{role}_query"] is not None:
                raise click.UsageError(f"give --{role}-query or --{role}-query-file, not both.")
            flags[f"{role}_query"] = read_text(path)
    if flags.pop("dry_run", False):
        _dry_run(kind, **flags)
    report(meta_qa.compare, kind=kind, **flags)


def _dry_run(kind: str, *, format: str, output: str | None, accept_hidden: tuple[str, ...], **flags: Any) -> NoReturn:
    from meta_qa.commands.compare import dry_run
    from meta_qa.history.recorder import split_options

    _, what_to_compare = split_options(flags)
    steps, problems = dry_run(kind, **what_to_compare)
    blocks = []
    for step in steps:
        cost = "" if step.bytes is None else f": {size(step.bytes)}"
        blocks.append(f"-- {step.role} {one_line(step.table)}{cost}\n{visible(step.sql)};\n")
    emit("\n".join(blocks), output)
    for problem in problems:
        say(f"{problem.table}: {problem.message}")
    raise click.exceptions.Exit(3 if problems else 0)
