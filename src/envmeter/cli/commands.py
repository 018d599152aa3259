"""Builds each study's command from its options model."""

import inspect
from dataclasses import MISSING
from typing import Any

import click

from envmeter.cli.launch import launch
from envmeter.compat.command_lines import DROP_INS
from envmeter.engine import registry
from envmeter.engine.commands import SUMMARIES
from envmeter.options import Option, base_type, flag, syntax_of

# This type only serves tab completion: the study checks the file.
_PATH = click.Path(readable=False)


def command(study: str) -> click.Command:
    model = registry.options_model(study)
    text = f"{SUMMARIES[study]}\n\n{inspect.getdoc(model)}"
    if not model.modes:
        return _command(study, None, text)
    modes = [_command(study, mode, mode_text) for mode, mode_text in model.modes.items()]
    return click.Group(study, modes, help=text)


def _command(study: str, mode: str | None, text: str | None) -> click.Command:
    model, drop_in = registry.options_model(study), DROP_INS.get(study)
    declared = model.declared()
    names = [n for n in model.offered() if n != "mode" and declared[n].mode in (None, mode)]
    positional = [name for name in names if declared[name].position is not None]
    params: list[click.Parameter] = [_flag(n, declared[n]) for n in names if n not in positional]
    params += drop_in.params if drop_in else [_argument(n, declared[n]) for n in positional]
    params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print only JSON."))
    params.append(
        click.Option(["-v", "--verbose"], is_flag=True, help="Print all, not one screen.")
    )

    has_command = any(syntax_of(option.hint).is_command for option in declared.values())

    def callback(as_json: bool, **arguments: Any) -> None:
        arguments = drop_in.translate(**arguments) if drop_in else arguments
        words = [mode] if mode else []
        for value in map(arguments.pop, positional):
            words += value if isinstance(value, tuple) and not has_command else [value]
        launch(study, *words, as_json=as_json, **arguments)

    settings = {"allow_interspersed_args": not has_command}
    return click.Command(mode or study, settings, callback, params, help=text)


def _argument(name: str, option: Option) -> click.Argument:
    syntax = syntax_of(option.hint)
    nargs, kind = -1 if syntax.repeatable else 1, _PATH if syntax.is_path else None
    required = option.default is MISSING
    metavar = None if required else f"[{option.help}]"
    return click.Argument([name], required=required, nargs=nargs, type=kind, metavar=metavar)


def _flag(name: str, option: Option) -> click.Option:
    """Build an option's flag. If it is left out, Click gives None and the model's default holds."""
    syntax, kind = syntax_of(option.hint), base_type(option.hint)
    names, text, default = [flag(name), *option.aliases, name], option.help, option.default
    if kind is bool:
        return click.Option(names, is_flag=True, help=text)
    if default not in (None, (), {}):
        shown = ",".join(default) if kind is tuple else str(default).removesuffix(".0")
        text += f"  [default: {shown}]"
    kind = _PATH if syntax.is_path else kind if kind in (int, float) else str
    multiple = syntax.repeatable
    return click.Option(names, type=kind, metavar=syntax.metavar, multiple=multiple, help=text)
