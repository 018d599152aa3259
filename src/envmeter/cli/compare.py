from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("compare")
@click.argument("base", required=False)
@click.argument("new", required=False)
@click.option("--against", metavar="REF", help="The base is this git commit; the new, your files.")
@options.pairs("--base-arg", "Like --env-arg, for the base side alone.")
@options.pairs("--new-arg", "Like --env-arg, for the new side alone.")
@click.option("--base-backend", metavar="NAME", help="The base side's backend.")
@click.option("--new-backend", metavar="NAME", help="The new side's backend.")
@click.option("--base-python", type=options.FILE, help="The base side's interpreter.")
@click.option("--new-python", type=options.FILE, help="The new side's interpreter.")
@click.option("--threshold", type=float, metavar="PERCENT", help="What matters.  [default: 3]")
@click.option("--gate", is_flag=True, help="Exit with 1 if the new side is slower.")
@click.option("--preset", metavar="NAME", help="EnvPool's table: atari, mujoco, box2d or procgen.")
@options.timing
@options.common
def command(base: str | None, new: str | None, **given: Any) -> None:
    """Is NEW really faster than BASE, and is that fair?

    BASE and NEW are targets, or two saved records. One target is enough if an option sets the
    sides apart.

    \b
    Examples:
      envmeter compare my_env:MyEnv --against main --gate
      envmeter compare Ant-v5 --base-backend sync --new-backend async --envs 4
      envmeter compare monday.jsonl tuesday.jsonl
    """
    launch("compare", base, new, **given)
