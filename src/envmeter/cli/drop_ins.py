"""Alternative spellings of arguments, so that Isaac Lab's and CompilerGym's commands still run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

Given = dict[str, Any]


class DropIn(NamedTuple):
    params: list[click.Parameter]
    """The parameters that replace the TARGET argument."""
    translate: Callable[..., Given]
    """Turns all the command's values into the study's options."""


def _only(words: Sequence[str]) -> str:
    if len(words) != 1:
        raise click.UsageError("Name one TARGET.")
    return words[0]


def _isaac_lab(
    words: tuple[str, ...], task: str | None, device: str | None, headless: bool, **given: Any
) -> Given:
    if task is None:
        given["target"] = _only(words)
    else:
        needs_prefix = task.startswith("Isaac") and ":" not in task
        given["target"] = f"isaaclab:{task}" if needs_prefix else task
        given["isaac_format"] = given["isaac_format"] or "omniperf"
        given["env_arg"] += words
    if device:
        given["env_arg"] += (f"device={device}",)
    return given


def _compiler_gym(words: tuple[str, ...], env: str | None, **given: Any) -> Given:
    return given | {"target": _only(words if env is None else (*words, env))}


def _expanded_glob(words: tuple[str, ...], checkpoint: tuple[str, ...], **given: Any) -> Given:
    """The shell turns `--checkpoint runs/*.zip` into one value, followed by more words."""
    target = _only(words[:1] if checkpoint else words)
    return given | {"target": target, "checkpoint": checkpoint + words[1:]}


_WORDS = click.Argument(["words"], nargs=-1, metavar="TARGET")
_ISAAC_LAB_FLAGS = [
    click.Option(["--task"], metavar="NAME", help="Isaac Lab's spelling of the target."),
    click.Option(["--device"], metavar="NAME", help="Short for --env-arg device=NAME."),
    click.Option(["--headless"], is_flag=True, help="Isaac Lab's flag; no window is the default."),
]
_ENV_FLAG = click.Option(["--env"], metavar="TARGET", help="CompilerGym's spelling of the target.")

DROP_INS = {
    "startup": DropIn([_WORDS, *_ISAAC_LAB_FLAGS], _isaac_lab),
    "sensitivity": DropIn([_WORDS, _ENV_FLAG], _compiler_gym),
    "boost": DropIn([_WORDS], _expanded_glob),
}
