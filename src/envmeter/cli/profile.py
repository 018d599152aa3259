from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("profile")
@click.argument("target")
@click.option("--native", is_flag=True, help="Add C frames, through py-spy.")
@click.option("--backend", metavar="NAME", help="Such as sync or async.  [default: loop]")
@options.number("--envs", help="The vector's size.")
@options.number("--rounds", help="Fresh processes that time the layers.  [default: 3]")
@click.option("--duration", type=float, metavar="SECONDS", help="Of each pass.  [default: 1]")
@options.number("--top-n", help="Hot functions to report.  [default: 30]")
@options.episode
@options.common
def command(target: str, **given: Any) -> None:
    """Where does a step's time go?

    A flame graph is saved beside the record, and by -o NAME.speedscope.json.

    \b
    Example:
      envmeter profile Ant-v5 --native
    """
    launch("profile", target, **given)
