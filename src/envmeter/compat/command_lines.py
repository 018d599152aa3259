"""Alternative spellings of arguments, so that Isaac Lab's and CompilerGym's commands still run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from envmeter.adapters.isaaclab.launcher import LAUNCHER_ARGUMENTS
from envmeter.options.types import ISAAC_3, ISAAC_FORMATS

Given = dict[str, Any]


class DropIn(NamedTuple):
    params: list[click.Parameter]
    """The parameters that replace the TARGET argument."""
    translate: Callable[..., Given]
    """Turns all the command's values into the study's options."""


def _single_target(words: Sequence[str]) -> str:
    if len(words) != 1:
        raise click.UsageError("Name one TARGET.")
    return words[0]


def _isaac_lab(
    words: tuple[str, ...], task: str | None, benchmark_formatter: str | None, **options: Any
) -> Given:
    """Translate the arguments of Isaac Lab's start-up benchmark into the options of `startup`."""
    launcher = {name: options.pop(name) for name in LAUNCHER_ARGUMENTS}
    del launcher["headless"]  # No window is the default.
    options["verbose"] = launcher["verbose"]  # It is our own flag too.
    if task is None and not any(word.lower().startswith("isaac") for word in words):
        del launcher["verbose"]
    if benchmark_formatter:
        names = [name.strip() for name in benchmark_formatter.split(",")]
        formats = (name + ISAAC_3 if name + ISAAC_3 in ISAAC_FORMATS else name for name in names)
        options["isaac_format"] = options["isaac_format"] or ",".join(formats)
    if task is None:
        options["target"] = _single_target(words)
    else:
        needs_prefix = task.startswith("Isaac") and ":" not in task
        options["target"] = f"isaaclab:{task}" if needs_prefix else task
        options["isaac_format"] = options["isaac_format"] or "omniperf"
        options["env_arg"] += words
    options["env_arg"] += tuple(f"{name}={value}" for name, value in launcher.items() if value)
    return options


def _compiler_gym(
    words: tuple[str, ...],
    env: str | None,
    observation: str | None,
    own_trials: int | None,
    own_multiplier: int | None,
    **options: Any,
) -> Given:
    """Translate the arguments of CompilerGym's scripts into the options of `sensitivity`."""
    options["target"] = _single_target(words if env is None else (*words, env))
    if observation:
        options["env_arg"] += (f"observation_space={observation}",)
    newer = {"trials": own_trials, "max_attempts_multiplier": own_multiplier}
    return options | {name: value for name, value in newer.items() if value is not None}


def _expanded_glob(words: tuple[str, ...], checkpoint: tuple[str, ...], **options: Any) -> Given:
    """Collect `--checkpoint runs/*.zip`, which the shell expands to one value and more words."""
    target = _single_target(words[:1] if checkpoint else words)
    return options | {"target": target, "checkpoint": checkpoint + words[1:]}


_WORDS = click.Argument(["words"], nargs=-1, metavar="TARGET")
_SHOWN = {
    "device": "Short for --env-arg device=NAME.",
    "headless": "Isaac Lab's flag; no window is the default. Its other launcher flags work too.",
}
_ISAAC_LAB_FLAGS = [
    click.Option(["--task"], metavar="NAME", help="Isaac Lab's spelling of the target."),
    click.Option(["--benchmark_formatter"], metavar="LIST", help="Formats, as 3.0 writes them."),
    *(
        click.Option(
            [f"--{name}", *(["--viz"] if name == "visualizer" else []), name],
            is_flag=is_switch,
            metavar=None if is_switch else "NAME",
            help=_SHOWN.get(name),
            hidden=name not in _SHOWN,
        )
        for name, is_switch in LAUNCHER_ARGUMENTS.items()
        if name != "verbose"
    ),
]
_SCRIPTS = ("action", "benchmark")
_COMPILER_GYM_FLAGS = [
    click.Option(["--env"], metavar="TARGET", help="CompilerGym's spelling of the target."),
    click.Option(["--observation"], hidden=True),
    click.Option(
        [*(f"--num_{script}_sensitivity_trials" for script in _SCRIPTS), "own_trials"],
        type=int,
        hidden=True,
    ),
    click.Option(
        [*(f"--max_{script}_attempts_multiplier" for script in _SCRIPTS), "own_multiplier"],
        type=int,
        hidden=True,
    ),
]

DROP_INS = {
    "startup": DropIn([_WORDS, *_ISAAC_LAB_FLAGS], _isaac_lab),
    "sensitivity": DropIn([_WORDS, *_COMPILER_GYM_FLAGS], _compiler_gym),
    "boost": DropIn([_WORDS], _expanded_glob),
}
