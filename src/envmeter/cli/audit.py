from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("audit")
@click.argument("target")
@click.option("--budget", type=float, metavar="SECONDS", help="For all of it.  [default: 75]")
@options.episode
@options.actions
@options.common
def command(target: str, **given: Any) -> None:
    """Is it sound, how fast is it, and what to fix first?

    It runs check, startup, throughput, profile and sensitivity actions, and ends with a verdict.

    \b
    Example:
      envmeter audit LunarLander-v3 -o report.html
    """
    launch("audit", target, **given)
