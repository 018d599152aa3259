"""The command line: the only code that prints or exits.

Only Click is imported until a command runs, so that help and completion answer at once.
"""

import click

import envmeter
from envmeter.cli import boost, check, compare, profile, report, sensitivity, startup, throughput


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(envmeter.__version__, prog_name="envmeter")
def main() -> None:
    """Measure reinforcement-learning environments.

    \b
    Example:
      envmeter throughput CartPole-v1
    """


for module in (throughput, compare, startup, profile, check, sensitivity, boost, report):
    main.add_command(module.command)
