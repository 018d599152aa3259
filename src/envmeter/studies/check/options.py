"""The options of `check`."""

from dataclasses import dataclass
from typing import Annotated

from envmeter.model import Play
from envmeter.options.model import option
from envmeter.options.shared import ACTIONS, TargetOptions
from envmeter.options.types import Address, one_of

CHECK_NAMES = (
    *("determinism", "seeding", "reset", "finite", "spaces", "aliasing", "instances", "isolation"),
    *("vectors", "copy", "memory", "descriptors", "speed", "fork", "close", "gymnasium"),
)
CheckName = Annotated[str, one_of(CHECK_NAMES)]


@dataclass(frozen=True, kw_only=True)
class Options(TargetOptions):
    """Is the data right: seeds, isolation, leaks?

    \b
    Example:
      envmeter check my_env.py:MyEnv --strict
    """

    strict: bool = option("Fail on hazards too, not only on wrong data.", False)
    only: tuple[CheckName, ...] | None = option("Run just these checks.")
    actions: Address | None = option(ACTIONS)

    @property
    def play(self) -> Play:
        return Play(actions=self.actions)
