from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("report")
@click.argument("records", nargs=-1, required=True, type=options.FILE)
@options.output
def command(records: tuple[str, ...], **given: Any) -> None:
    """Show saved runs again.

    Every run saves its record under .envmeter/ in the current folder. Several records of one
    target show its history.

    \b
    Examples:
      envmeter report run.jsonl -o run.md
      envmeter report .envmeter/*-throughput-*.jsonl -o history.html
    """
    launch("report", *records, **given)
