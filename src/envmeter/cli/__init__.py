"""The command line: the only code that prints or exits.

Only Click is imported until a command runs, so that help and completion answer at once.
"""

import click

import envmeter
from envmeter.cli import (
    audit,
    boost,
    check,
    compare,
    completion,
    profile,
    report,
    run,
    sensitivity,
    startup,
    throughput,
)


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(envmeter.__version__, prog_name="envmeter")
def main() -> None:
    """Measure reinforcement-learning environments.

    \b
    Examples:
      envmeter audit CartPole-v1 -o report.html
      envmeter throughput CartPole-v1
    """


for module in (audit, throughput, compare, startup, profile, check, sensitivity, boost):
    main.add_command(module.command)
for module in (run, report, completion):
    main.add_command(module.command)
