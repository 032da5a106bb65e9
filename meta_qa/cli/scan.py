"""meta-qa scan"""

from __future__ import annotations

from typing import Any

import click

import meta_qa
from meta_qa.cli import history_options, options
from meta_qa.cli.commands import current_settings, is_typed
from meta_qa.cli.output import report
from meta_qa.integrations import open_early
from meta_qa.sources import Source, resolve_all


def _sources(ctx: click.Context, _: click.Parameter, texts: tuple[str, ...]) -> dict[str, Source] | None:
    return None if ctx.resilient_parsing else resolve_all(texts, current_settings())


@click.command("scan", cls=history_options.Alerting)
@click.argument("source", nargs=-1, required=True, callback=_sources)
@options.survey
@click.option("--monitor", is_flag=True, help="Also watch each table for what departs from its past, as warnings.")
@click.option("--check", metavar="GLOB", multiple=True, help="Only these checks: an operator, or an id.")
@click.option("--docs", type=options.FOLDER, metavar="DIR", help="Also write the documentation, with the results.")
@click.option("--html", is_flag=True, help="With --docs: write a static site, not Markdown.")
@click.option("--publish", is_flag=True, help="Also write each verdict into its description, as @qa.")
@click.option("--full", is_flag=True, help="Read every row, even where stored measures show that none has changed.")
@history_options.flags
@options.results
def command(**arguments: Any) -> None:
    """Run the checks in the descriptions of SOURCE.

    SOURCE is a URL (bigquery://project/dataset, redshift://user@host/db, postgresql://user@host/db), the path of a
    database file, a data file or a folder of them, or a name under [sources] in meta-qa.toml. Several sources give one
    report, one site and one alert.

    It exits with 0 if all is well, 1 if a check failed, 2 if it could not scan, and 3 if a check could not run or
    none judged anything.

    \b
    Example:
      meta-qa scan shop.duckdb --table 'shop.order*' --samples 5 --docs docs
    """
    if not (arguments["docs"] or arguments["docs_url"] or is_typed("html")):
        arguments["html"] = False  # the setting is for the runs that write docs
    open_early(next(iter(arguments["source"].values())))  # it opens while the code of a scan is imported
    report(meta_qa.scan, **arguments)
