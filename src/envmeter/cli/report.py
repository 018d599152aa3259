from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("report")
@click.argument("record", type=options.FILE)
@options.output
def command(record: str, **given: Any) -> None:
    """Show a saved run again.

    Every run saves its record under .envmeter/ in the current folder.

    \b
    Example:
      envmeter report run.jsonl -o run.md
    """
    launch("report", record, **given)
