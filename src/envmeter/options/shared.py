"""The options that several studies share."""

from dataclasses import MISSING, fields, replace
from typing import ClassVar

from envmeter.model import Case, Play, Target, expanded
from envmeter.options.model import BaseOptions, option
from envmeter.options.types import (
    ActionList,
    Address,
    Arguments,
    Interpreter,
    Seconds,
    Seed,
    TrajectoryFile,
)

TIMEOUT_S = 60.0
BUDGET_S = 300.0

RAY_ADDRESS = "Run on Ray: HOST:PORT, auto, or local to start one."
RESUME = "Continue the last run with these options."


class TargetOptions(BaseOptions):
    """The options of every study that measures a target."""

    tries_single_actions: ClassVar[bool] = False
    """Whether it has a use for a list of actions beside a policy, a script or a log."""

    target: Address = option(default=MISSING, position=1)
    env_arg: Arguments = option("For the environment; JSON if it parses. Repeatable.", {})
    python: Interpreter | None = option("The workers' interpreter; it needs no envmeter.")
    adapter: Address | None = option("Use this adapter, and not the one detected.")
    seed: Seed = option("The first seed.", 0, defining=False)
    timeout: Seconds = option("The longest silence of a worker.", TIMEOUT_S, free_on_resume=True)

    @property
    def subject(self) -> Target:
        return Target(self.target, self.env_arg, self.python, self.adapter)

    @property
    def play(self) -> Play:
        """The options that say who plays."""
        play = Play(**{field.name: getattr(self, field.name, None) for field in fields(Play)})
        log = play.trajectories and str(expanded(play.trajectories).absolute())
        return replace(play, trajectories=log)

    @property
    def cases(self) -> list[Case]:
        """Each target, with the user's functions that go with it, on the plain loop."""
        return [Case(self.subject, play=self.play)]


class PlayOptions(TargetOptions):
    """The options of every study that steps an environment: who plays, and for how long at most."""

    policy: Address | None = option("f(observation) returns the action.")
    episode: Address | None = option("f(env, index) plays one whole episode.")
    trajectories: TrajectoryFile | None = option(
        "Replay logged episodes: JSONL, or verifiers' traces."
    )
    actions: ActionList | None = option("Draw from your own list or dict of actions.")
    budget: Seconds = option(
        "The most time for the whole command.", BUDGET_S, defining=False, free_on_resume=True
    )

    def check(self) -> None:
        super().check()
        self.at_most_one("policy", "episode", "trajectories")
        if not self.tries_single_actions:
            self.at_most_one("policy", "episode", "trajectories", "actions")
