"""The options of `bisect`: their flags, help, defaults and validation."""

from typing import Annotated

from envmeter.engine.sides import BUILD, Command, GitRef, Percent
from envmeter.errors import UsageError
from envmeter.options import (
    PlayOptions,
    Syntax,
    choice,
    option,
)

THRESHOLDS = {"speed": 3.0, "behaviour": 0.0, "startup": 10.0}
"""By default. A start is one noisy sample, where a round of steps is thousands."""


def _aspect(name: str, value: object) -> str:
    spelt_otherwise = {"behavior": "behaviour", "start-up": "startup"}
    return choice(name, spelt_otherwise.get(str(value).strip().lower(), value), THRESHOLDS)


Aspect = Annotated[str, Syntax("WHAT", _aspect)]


class Options(PlayOptions):
    """Each commit is measured in a copy of its files, so your checkout is never touched.

    \b
    Examples:
      envmeter bisect my_env:MyEnv --good v1.0
      envmeter bisect my_env:MyEnv --good main~50 --by behaviour
    """

    good: GitRef | None = option("A commit from before the change.")
    bad: GitRef = option("A commit from after it.", "HEAD")
    by: Aspect = option("What changed: speed, behaviour or startup.", "speed")
    threshold: Percent | None = option(
        "The smallest change that matters.  [default: 3, and 10 for startup]"
    )
    build: Command | None = option(BUILD)

    def check(self) -> None:
        super().check()
        if not self.good:
            raise UsageError("Name a commit from before the change, with --good REF.")
        if self.by == "behaviour" and self.threshold:
            raise UsageError("--threshold is for speed and startup. Behaviour is the same or not.")

    @property
    def limit(self) -> float:
        return (self.threshold or THRESHOLDS[self.by]) / 100
