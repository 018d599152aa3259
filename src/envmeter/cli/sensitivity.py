from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


def _number(name: str, *aliases: str, help: str) -> options.Decorator:
    """With CompilerGym's spelling too, which has underscores."""
    key = name.replace("-", "_")
    return options.number(*dict.fromkeys([f"--{name}", f"--{key}", *aliases]), key, help=help)


_shared = options.group(
    click.argument("target", required=False),
    click.option("--env", metavar="TARGET", help="CompilerGym's spelling of the target."),
    _number("trials", "--num_trials", help="For each action or task.  [default: 100]"),
    click.option("--task-arg", metavar="NAME", help="The argument or option of reset for a task."),
    click.option("--reward", metavar="NAME", help="An entry of info, or one of its reward spaces."),
    options.actions,
    _number("max-attempts-multiplier", help="The most attempts for each trial.  [default: 5]"),
    _number("workers", "--nproc", help="Parallel processes.  [default: the usable cores]"),
    options.ray_address,
    options.resume,
    click.option(
        "--output-dir",
        "--output_dir",
        "output_dir",
        type=options.FILE,
        help="For CompilerGym's CSVs.",
    ),
    options.common,
)


@click.group("sensitivity")
def command() -> None:
    """Which actions and which tasks move the reward?"""


@command.command()
@click.option("--action", metavar="LIST", help="Only these, by name, as in --action=-adce,-sroa.")
@click.option("--task", "--benchmark", "task", metavar="VALUE", help="A seed, or a named task.")
@_number("max-warmup-steps", help="Random steps before the action, at most.  [default: 25]")
@click.option("--replay", is_flag=True, help="Reach states by replay alone, with no copy or fork.")
@_number("horizon", help="Add the rewards of this many shared random steps after it.")
@_shared
def actions(**given: Any) -> None:
    """What does each action pay, from the same states?

    \b
    Example:
      envmeter sensitivity actions LunarLander-v3 --horizon 5
    """
    _launch("actions", **given)


@command.command()
@click.option(
    "--tasks",
    "--benchmark",
    "tasks",
    metavar="LIST",
    help="Values, @FILE with one a line, or all that the environment lists.  [default: seeds 0-9]",
)
@_number("min-steps", help="The shortest walk.  [default: 10]")
@_number("max-steps", help="The longest walk.  [default: 100]")
@_shared
def tasks(**given: Any) -> None:
    """What do random walks return on each task?

    \b
    Example:
      envmeter sensitivity tasks envmeter.demos.compiler:Compiler --tasks all
    """
    _launch("tasks", **given)


def _launch(mode: str, target: str | None, env: str | None, **given: Any) -> None:
    if (target is None) == (env is None):
        raise click.UsageError("Name one TARGET.")
    launch("sensitivity", mode, target or env, **given)
