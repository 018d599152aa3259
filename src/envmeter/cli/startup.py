from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("startup")
@click.argument("words", nargs=-1, metavar="TARGET")
@options.number("--rounds", help="Fresh processes after the first.  [default: 5]")
@click.option("--envs", "--num_envs", "envs", metavar="LIST", help="Several give the cost of each.")
@options.number("--top-n", "--top_n", "top_n", help="Functions for each phase.  [default: 30]")
@click.option(
    "--whitelist",
    "--whitelist_config",
    "whitelist",
    type=options.FILE,
    help="YAML: for each phase, patterns of the functions to report.",
)
@click.option("--package", metavar="LIST", help="Count these packages as the environment's own.")
@click.option("--config", metavar="ADDRESS", help="A function to time as task_config.")
@click.option("--launch", metavar="ADDRESS", help="A context manager to time as app_launch.")
@click.option(
    "--isaac-format",
    "--benchmark_backend",
    "isaac_format",
    metavar="NAME",
    help="Write Isaac Lab's files: omniperf, json, osmo, summary or schema.",
)
@click.option(
    "--output-path", "--output_path", "output_path", type=options.FILE, help="The folder for them."
)
@click.option("--task", metavar="NAME", help="Isaac Lab's spelling of the target.")
@click.option("--device", metavar="NAME", help="Short for --env-arg device=NAME.")
@click.option("--headless", is_flag=True, help="Isaac Lab's flag; no window is the default.")
@options.common
def command(
    words: tuple[str, ...], task: str | None, device: str | None, headless: bool, **given: Any
) -> None:
    """Where does the time before the first step go?

    With --task, the command stands in for Isaac Lab's script: further words are configuration
    overrides, and its omniperf file is written unless another format is named.

    \b
    Examples:
      envmeter startup Ant-v5 --envs 1,16,64
      envmeter startup --task Isaac-Cartpole --num_envs 4096 --benchmark_backend json
    """
    if task is not None:
        target = f"isaaclab:{task}" if task.startswith("Isaac") and ":" not in task else task
        given["isaac_format"] = given["isaac_format"] or "omniperf"
        given["env_arg"] += words
    elif len(words) == 1:
        (target,) = words
    else:
        raise click.UsageError("Name one TARGET.")
    given["env_arg"] += (f"device={device}",) if device else ()
    launch("startup", target, **given)
