"""The options of `watch`: their flags, help, defaults and validation."""

import os
import shlex
import shutil
from dataclasses import MISSING
from typing import Annotated

from envmeter.errors import UsageError
from envmeter.options import BaseOptions, Syntax, option
from envmeter.options.types import Seconds
from envmeter.options.validation import as_iterable


def _parse_command(name: str, value: object) -> tuple[str, ...]:
    """Parse the command into its arguments.

    A single string that is not a program is split as a shell would, but nothing is expanded.
    """
    words = [os.fspath(w) if isinstance(w, os.PathLike) else str(w) for w in as_iterable(value)]
    if len(words) == 1 and "\0" not in words[0] and not shutil.which(words[0]):
        try:
            words = shlex.split(words[0])
        except ValueError as error:
            raise UsageError(f"The command cannot be split into words: {error}.") from None
    if not words or any("\0" in word for word in words):
        raise UsageError("Name the command to watch, as in: envmeter watch -- python train.py")
    return tuple(words)


Words = Annotated[
    tuple[str, ...],
    Syntax(
        "COMMAND...",
        _parse_command,
        repeatable=True,
        is_command=True,
        python_type="str | Sequence[File]",
    ),
]
ClassName = Annotated[str, Syntax("CLASS")]


class Options(BaseOptions):
    """COMMAND runs unchanged, with its own input, output and exit status. Its Python needs no
    envmeter.

    \b
    Examples:
      envmeter watch -- python train.py --lr 3e-4
      envmeter watch --seconds 60 -o run.html -- ./train.sh
      envmeter watch --try -- python train.py
    """

    command: Words = option(default=MISSING, position=1)
    seconds: Seconds | None = option(
        "Answer after this long, and end the command as Ctrl-C would.", defining=False
    )
    target: ClassName | None = option(
        "An environment's class, or a reward function, that is not found by itself."
    )
    try_: bool = option(
        "Run COMMAND several times, briefly, to measure what thread limits and other vectors gain. "
        "These runs have no network, and what they write is discarded.",
        False,
    )

    def check(self) -> None:
        if self.target is not None and not self.target.rpartition(":")[2].isidentifier():
            raise UsageError(
                f"--target takes a class or function, as in my_env:MyEnv, not {self.target!r:.60}."
            )
