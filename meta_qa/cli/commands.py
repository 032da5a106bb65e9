"""A click command whose flags also come from META_QA_* variables and from meta-qa.toml."""

from __future__ import annotations

import os
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any

import click

from meta_qa.config.outputs import note_database, note_input, reserved
from meta_qa.config.settings import PREFIX, Settings
from meta_qa.engines import built_in
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.sources import Source


class Command(click.Command):
    """The flag --fail-on is also META_QA_FAIL_ON, and `fail_on` at the top of the file or under [scan]."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        text = "The settings file.  [default: meta-qa.toml]"
        self.params.append(
            click.Option(
                ["--config"], metavar="FILE", is_eager=True, expose_value=False, callback=_configure, help=text
            )
        )
        for key, option in _options(self).items():
            option.envvar = PREFIX + key.upper()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # for shell completion
            return super().parse_args(ctx, args)
        _refuse_repeats(ctx, args)
        _refuse_misspelt_variables(self)
        rest = super().parse_args(ctx, args)
        _refuse_overwriting(ctx)
        return rest

    def invoke(self, ctx: click.Context) -> Any:
        with reserved(_outputs(ctx)):
            return super().invoke(ctx)


class Group(click.Group):
    command_class = Command


def current_settings() -> Settings:
    """The settings file of the running command."""
    settings: Settings = click.get_current_context().meta["settings"]
    return settings


def is_typed(name: str) -> bool:
    """Whether a flag of the running command was on the command line, and not in the settings."""
    return click.get_current_context().get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Refuse two values for a flag that takes one. click would keep the last and silently drop the others."""
    command = copy(ctx.command)
    command.params = [copy(parameter) for parameter in command.params]
    single = [p for p in command.params if isinstance(p, click.Option) and not (p.multiple or p.is_flag)]
    for option in single:
        option.multiple = True
    typed = command.make_parser(ctx).parse_args(list(args))[0]
    for option in single:
        values = ctx.meta.setdefault(f"typed {option.name}", set())  # a group and its subcommand share `meta`
        values.update(typed.get(option.name or "", ()))
        if len(values) > 1:
            raise MetaQaError(f"{option.opts[0]} takes one value, and is given {len(values)}. Keep one.")


def _refuse_misspelt_variables(command: click.Command) -> None:
    """Refuse a variable such as META_QA_ANOTATIONS. One that is not close to a flag's name may be the user's own."""
    known = {PREFIX + key.upper() for key in _options(command)}
    for name in [name for name in os.environ if name.startswith(PREFIX) and name not in known]:
        from meta_qa.language.near_misses import is_near

        # A digit at the end, as in META_QA_NOTIFY2, marks a second value for the settings file to use.
        if meant := [each for each in known if is_near(name, each, 1) and not name[-1].isdigit()]:
            raise MetaQaError(f"the variable {name} is no setting. Did you mean {min(meant)}?")


def _outputs(ctx: click.Context) -> dict[str, str]:
    """The files that the command will write, by their flags."""
    output = ctx.params.get("output")
    found = {"--output": output} if output and output != "-" else {}
    if "store" in ctx.params and (is_typed("store") or not ctx.params.get("no_store")):
        from meta_qa.integrations.stores import address_of, file_of

        with suppress(MetaQaError):  # the command itself says what is wrong with the store
            if path := file_of(address_of(ctx.params["store"] or True)):
                found["--store"] = path
    return found


def _refuse_overwriting(ctx: click.Context) -> None:
    """Refuse an output that is one of the input files that the arguments name, before any work is done."""
    outputs = _outputs(ctx)
    with reserved(outputs):
        note_input(ctx.meta["settings"].path)
        # Drivers read the files that these variables name, without our seeing it.
        for name in os.environ.keys() & {"SSL_CERT_FILE", *(name for each in built_in() for name in each.login_files)}:
            note_input(os.environ[name])
        for parameter in ctx.command.params:
            given = ctx.params.get(parameter.name or "") or ()
            for source in given.values() if isinstance(given, dict) else [given]:
                if isinstance(source, Source):
                    for value in filter(os.path.isfile, source.options.values()):  # such as a key or a certificate
                        note_input(value)
                    if source.database and not source.host:
                        note_database(source.database)
            if isinstance(parameter.type, click.Path) and parameter.name not in ("output", "store"):
                for path in [given] if isinstance(given, str) else given:
                    note_input(path)
    if store := outputs.pop("--store", None):
        with reserved(outputs):
            note_database(store)


def _options(command: click.Command) -> dict[str, click.Option]:
    """A command's options and those of its subcommands, by their keys in the file."""
    own = {max(p.opts, key=len)[2:].replace("-", "_"): p for p in command.params if isinstance(p, click.Option)}
    for subcommand in getattr(command, "commands", {}).values():
        own |= _options(subcommand)
    return own


def _configure(ctx: click.Context, _: click.Parameter, path: str | None) -> None:
    """Load the settings file, and make its values the defaults of the command's flags."""
    settings = ctx.meta["settings"] = Settings.load(path)
    if not settings.values:
        return
    top = ctx
    while top.parent and top.parent.parent:
        top = top.parent
    values, options = settings.for_command(top.info_name or ""), _options(ctx.command)
    if values.keys() - options.keys() - {"sources", top.info_name} or isinstance(values.get("source"), dict):
        _refuse_unknown_keys(settings, ctx.find_root())
    # Lazily, so that a variable need not be set for a value that a flag overrules.
    ctx.default_map = {
        option.name or key: partial(_flag_value, settings, option, values[key])
        for key, option in options.items()
        # A TOML table is a command's section, unless it holds the K=V pairs of a flag such as --label.
        if key in values and (option.multiple or not isinstance(values[key], dict))
    }


def _flag_value(settings: Settings, option: click.Option, value: Any) -> Any:
    """A value from the settings file, as it would have been typed."""
    value = settings.expand(value)
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list) and not option.multiple:
        raise MetaQaError(f"{settings.path}: {option.opts[0]} takes one value, not a list.")
    texts = [str(item) for item in (value if isinstance(value, list) else [value])]
    if isinstance(option.type, click.Path):
        texts = [settings.resolve_path(text) for text in texts]
    return texts if option.multiple else texts[0]


def _refuse_unknown_keys(settings: Settings, root: click.Context) -> None:
    assert isinstance(root.command, click.Group)
    commands = {name: root.command.get_command(root, name) for name in root.command.list_commands(root)}
    keys = {name: set(_options(command)) for name, command in commands.items() if command}
    anywhere = set().union(*keys.values())
    for key, value in settings.values.items():
        if key == "source" and isinstance(value, dict):  # some commands have a --source, which is no table
            raise MetaQaError(f'{settings.path}: no section [source]. Did you mean "sources"?')
        is_section = key in keys and isinstance(value, dict)
        allowed = keys[key] if is_section else anywhere | {"sources"}
        for name in value if is_section else [key]:
            if name.replace("-", "_") not in allowed:
                place = f" under [{key}]" if is_section else ""
                hint = did_you_mean(name, allowed if is_section else [*allowed, *keys])
                raise MetaQaError(f'{settings.path}: no setting "{name}"{place}.{hint}')
