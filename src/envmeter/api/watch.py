"""`envmeter.watch`: the typed Python function for the command of that name."""

from collections.abc import Sequence

from envmeter.api.study import Report, run_study
from envmeter.api.types import File, Files


def watch(
    command: str | Sequence[File],
    *,
    seconds: float | None = None,
    target: str | None = None,
    output: Files = None,
) -> Report:
    """Run a training command unchanged, and split its time into environment, acting and learning.

    The report's `exit_status` is the command's. After `seconds`, the command is ended as Ctrl-C
    would end it. `target` names an environment's class that is not found by itself.
    """
    return run_study("watch", command=command, seconds=seconds, target=target, output=output)
