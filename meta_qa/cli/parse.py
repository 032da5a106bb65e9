"""meta-qa parse"""

from __future__ import annotations

import json
import sys

import click

from meta_qa.cli.output import emit, say
from meta_qa.errors import MetaQaError, Mistake


@click.command("parse", context_settings={"ignore_unknown_options": True})
@click.argument("text")
def command(text: str) -> None:
    """Show how one description is understood, as JSON.

    With - it reads standard input. It exits with 3 on any mistake that shows without a catalog: in the syntax, an
    operator, an argument, a pattern or SQL.

    \b
    Example:
      meta-qa parse "Order key;@assert=[not_null, not_duplicates]"
    """
    from meta_qa.language.near_misses import ROW_FILTERS
    from meta_qa.language.parser import MAX_BYTES, as_json, parse

    try:
        if text == "-":
            if sys.stdin is None:
                raise MetaQaError("standard input is closed.")
            text = click.open_file("-", encoding="utf-8-sig").read(MAX_BYTES + 1)
        annotation = parse(text)
    except UnicodeDecodeError:
        raise MetaQaError("standard input is not UTF-8.") from None
    except Mistake as mistake:
        say(str(mistake))
        raise click.exceptions.Exit(3) from None
    emit(json.dumps(as_json(annotation), indent=2) + "\n")
    if annotation.checks or annotation.params.keys() & ROW_FILTERS:
        from meta_qa.commands.parse import mistakes_in

        if mistakes := mistakes_in(annotation):
            say("\n".join(mistakes))
            raise click.exceptions.Exit(3)
