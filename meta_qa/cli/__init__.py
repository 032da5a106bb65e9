"""The `meta-qa` command. Each subcommand is the `command` of the module with its name."""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from meta_qa.errors import MetaQaError
from meta_qa.garbage import NEW_OBJECTS
from meta_qa.text.redaction import without_urls

INTERRUPTED = 130
COMMANDS = "scan lint plan docs parse doctor demo history suggest annotate publish import export contract compare suite"


class MetaQa(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in self.list_commands(ctx) else None

    def invoke(self, ctx: click.Context) -> Any:
        from meta_qa.cli.output import say

        try:
            return super().invoke(ctx)
        except MetaQaError as error:
            say(f"meta-qa: {error}")
            ctx.exit(2)
        except click.UsageError as error:
            # A URL in the wrong place on the command line is quoted back as a name or a path.
            if (message := without_urls(error.format_message())) == error.format_message():
                raise
            raise click.UsageError(message, error.ctx) from None
        except KeyboardInterrupt as stop:
            say("\n".join(["meta-qa: interrupted.", *getattr(stop, "__notes__", ())]))
            ctx.exit(INTERRUPTED)


@click.group(cls=MetaQa, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="meta-qa", prog_name="meta-qa")
def cli() -> None:
    """Run the checks in your warehouse's table and column descriptions, and document it with the results.

    \b
    A description with checks:
      Order key;@assert=[not_null, not_duplicates]

    \b
    Example:
      meta-qa demo
      meta-qa scan postgresql://qa@localhost/shop --docs docs
    """


def main() -> None:
    sys.stderr = sys.stderr or open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115 - it is None if it was closed
    gc.set_threshold(NEW_OBJECTS)
    sys.setswitchinterval(0.001)  # or a thread whose query has ended waits 5 ms for its turn to send the next
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # nohup has it ignored
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    status: list[int] = []
    atexit.register(_leave, status)  # so it runs after every handler that the command registers
    try:
        cli(prog_name="meta-qa")
    except SystemExit as stop:
        status += [stop.code] if isinstance(stop.code, int) else []
        raise
    except Exception as error:  # Python's own status for this, 1, would read as a failed check
        if os.environ.get("META_QA_DEBUG"):
            raise
        print(f"meta-qa: unexpected {type(error).__name__}. Set META_QA_DEBUG=1 to see where.", file=sys.stderr)
        sys.exit(2)


def _leave(status: list[int]) -> None:
    """End the process before Python frees its objects one by one. If output is left that fails, Python reports it."""
    with suppress(OSError, ValueError):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if status:
            os._exit(status[0])
