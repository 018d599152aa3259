"""The options of `audit`."""

from dataclasses import dataclass

from envmeter.model import Play
from envmeter.options.model import option
from envmeter.options.shared import ACTIONS, EPISODE, TargetOptions
from envmeter.options.types import Address, Seconds


@dataclass(frozen=True, kw_only=True)
class Options(TargetOptions):
    """Is it sound, how fast is it, and what to fix first?

    It runs check, startup, throughput, profile and sensitivity actions, and ends with a verdict.

    \b
    Example:
      envmeter audit LunarLander-v3 -o report.html
    """

    budget: Seconds = option("The time for all of it.", 75.0)
    episode: Address | None = option(EPISODE)
    actions: Address | None = option(ACTIONS)

    @property
    def play(self) -> Play:
        return Play(episode=self.episode, actions=self.actions)
