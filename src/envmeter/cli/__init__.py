"""The command line: the only code that prints or exits.

A command is built only when it is named, so the list of them needs no more than Click.
"""

import click

import envmeter
from envmeter.cli import completion
from envmeter.engine.commands import QUESTIONS, SUMMARIES


class _ByQuestion(click.Group):
    """A command group whose help lists the commands under the question that they answer."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*SUMMARIES, "completion"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in SUMMARIES:
            from envmeter.cli import commands

            return commands.command(cmd_name)
        return super().get_command(ctx, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for_shell = {"completion": completion.command.get_short_help_str(80)}
        for question, summaries in (QUESTIONS | {"And for your shell:": for_shell}).items():
            formatter.write_paragraph()
            formatter.write_text(question)
            with formatter.indentation():
                formatter.write_dl([(name.ljust(width), text) for name, text in summaries.items()])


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


main.add_command(completion.command)
