"""The command that prints a script for tab completion."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script for a shell's tab completion.

    \b
    Examples:
      eval "$(envmeter completion bash)"
      envmeter completion fish > ~/.config/fish/completions/envmeter.fish
    """
    kind = get_completion_class(shell)
    assert kind is not None
    click.echo(kind(context.find_root().command, {}, "envmeter", "_ENVMETER_COMPLETE").source())
