"""The flags for history and alerts, which every command that gives results shares."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import click

from meta_qa.cli import options
from meta_qa.cli.commands import Command, is_typed
from meta_qa.cli.output import say
from meta_qa.config.settings import Settings
from meta_qa.errors import MetaQaError

store = click.option(
    "--store",
    type=options.FILE,
    metavar="URL",
    help="Where history is kept: SQLite, Postgres or BigQuery.  [default: your state folder]",
)
mail_server = click.option("--mail-server", metavar="URL", help="Sends the e-mail: mailtos://user:password@host.")


def store_or_none(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add --store and --no-store to a command, whose function gets them as the library's one argument `store`."""

    @store
    @click.option("--no-store", is_flag=True, help="Neither read nor write history.")
    @wraps(function)
    def with_one_argument(*, store: str | None, no_store: bool, **rest: Any) -> Any:
        is_off = no_store and (is_typed("no_store") or not is_typed("store"))  # a flag wins over a setting
        return function(store=False if is_off else store or True, **rest)

    return with_one_argument


flags = options.together(
    store_or_none,
    click.option(
        "--notify", metavar="[OWNER=]URL", multiple=True, help="Alert by e-mail, Slack, Teams or webhook (apprise)."
    ),
    click.option(
        "--notify-on",
        type=click.Choice(["change", "failure", "always"], case_sensitive=False),
        default="change",
        show_default=True,
        help="When to alert.",
    ),
    click.option("--docs-url", metavar="URL", help="Where the docs are served, for the links in alerts."),
)


class Alerting(Command):
    """A command that sends an alert when its flags or settings are refused, unless it runs in a terminal."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except (click.UsageError, MetaQaError) as error:
            if not sys.stderr.isatty():
                from meta_qa.history.alerts import could_not_run

                name = ctx.command_path.partition(" ")[2]
                for line in could_not_run(self._notify(name.partition(" ")[0], args), name, _refusal(error)):
                    say(f"meta-qa: {line}")
            raise

    def _notify(self, section: str, args: list[str]) -> list[str]:
        """The values of --notify, as far as they can be read from a command line or settings that have a mistake."""
        lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
        typed = self.make_parser(lenient).parse_args(args)[0]
        found: list[str] = typed.get("notify") or os.environ.get("META_QA_NOTIFY", "").split()
        if not found:
            with suppress(MetaQaError):
                settings = Settings.load(typed.get("config"))
                written = settings.for_command(section).get("notify", [])
                for text in written if isinstance(written, list) else [written]:
                    with suppress(MetaQaError):
                        found.append(str(settings.expand(text)))
        return found


def _refusal(error: Exception) -> str:
    """The cause to give in the alert. click's own message repeats what was typed, which may be a secret."""
    if isinstance(error, MetaQaError):
        return str(error)
    if isinstance(error, click.BadParameter) and error.param:
        return f"{error.param.opts[0]} is missing, or has a value that it cannot take."
    if isinstance(error, click.NoSuchOption):
        return f"there is no flag {error.option_name}."
    return "its command line has a mistake."
