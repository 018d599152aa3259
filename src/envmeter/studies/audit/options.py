"""The options of `audit`: their flags, help, defaults and validation."""

from envmeter.options import ACTIONS, EPISODE, TRAJECTORIES, TargetOptions, option
from envmeter.options.types import Address, Seconds, TrajectoryFile


class Options(TargetOptions):
    """Is it sound, how fast is it, and what to fix first?

    It runs check, startup, throughput, profile and sensitivity actions, and ends with a verdict.

    \b
    Example:
      envmeter audit LunarLander-v3 -o report.html
    """

    budget: Seconds = option("The time for all of it.", 75.0, defining=False)
    episode: Address | None = option(EPISODE)
    trajectories: TrajectoryFile | None = option(TRAJECTORIES)
    actions: Address | None = option(ACTIONS)

    def check(self) -> None:
        self.at_most_one("episode", "trajectories")
