from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("run")
@click.argument("suite", type=options.FILE)
@options.resume
@options.output
def command(suite: str, **given: Any) -> None:
    """Run a suite of targets and studies, with budgets.

    \b
    Example:
      envmeter run suite.toml -o suite.html

    \b
    where suite.toml holds:
      [[run]]
      study = ["check", "throughput"]
      target = "CartPole-v1"
      min_steps_per_s = 20_000
    """
    launch("run", suite, **given)
