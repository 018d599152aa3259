"""The command line: the only code that prints or exits.

Only Click and the options models are imported until a command runs, so that help is quick.
"""

import click

import envmeter
from envmeter.cli import commands, completion
from envmeter.engine import registry


class _ByQuestion(click.Group):
    """A command group whose help lists the commands under the question that they answer."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for question, names in (
            registry.QUESTIONS | {"And for your shell:": ("completion",)}
        ).items():
            formatter.write_paragraph()
            formatter.write_text(question)
            with formatter.indentation():
                helps = (self.commands[name].get_short_help_str(80) for name in names)
                formatter.write_dl([(n.ljust(width), h) for n, h in zip(names, helps, strict=True)])


@click.group(
    cls=_ByQuestion,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(envmeter.__version__, prog_name="envmeter")
def main() -> None:
    """Measure reinforcement-learning environments.

    \b
    Examples:
      envmeter audit CartPole-v1 -o report.html
      envmeter throughput CartPole-v1
    """


for study in registry.STUDIES:
    main.add_command(commands.command(study))
main.add_command(completion.command)
