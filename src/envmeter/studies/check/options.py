"""The options of `check`: their flags, help, defaults and validation."""

from typing import Annotated

from envmeter.options import ACTIONS, EPISODE, POLICY, TRAJECTORIES, TargetOptions, option
from envmeter.options.types import Address, Seconds, TrajectoryFile, one_of

CHECK_NAMES = (
    *("finite", "spaces", "rewards", "actions", "aliasing"),
    *("determinism", "seeding", "reset", "episodes", "globals", "instances", "isolation"),
    *("vectors", "copy", "memory", "descriptors", "threads", "speed", "fork", "close", "gymnasium"),
)
CheckName = Annotated[str, one_of(CHECK_NAMES)]


class Options(TargetOptions):
    """Is the data right: seeds, isolation, leaks?

    \b
    Example:
      envmeter check my_env.py:MyEnv --strict
    """

    strict: bool = option("Fail on hazards too, not only on wrong data.", False, defining=False)
    only: tuple[CheckName, ...] | None = option("Run just these checks.", defining=False)
    actions: Address | None = option(ACTIONS)
    policy: Address | None = option(POLICY)
    episode: Address | None = option(EPISODE)
    trajectories: TrajectoryFile | None = option(TRAJECTORIES)
    budget: Seconds | None = option("The time for all the checks.  [default: 60]", defining=False)

    def check(self) -> None:
        self.at_most_one("policy", "episode", "trajectories")
