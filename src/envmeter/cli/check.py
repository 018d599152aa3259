from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("check")
@click.argument("target")
@click.option("--strict", is_flag=True, help="Fail on hazards too, not only on wrong data.")
@click.option("--only", metavar="LIST", help="Run just these checks.")
@options.actions
@options.common
def command(target: str, **given: Any) -> None:
    """Is the data right: seeds, isolation, leaks?

    \b
    Example:
      envmeter check my_env.py:MyEnv --strict
    """
    launch("check", target, **given)
