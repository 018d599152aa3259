"""The options that several studies share."""

from dataclasses import MISSING, fields, replace

from envmeter.model import Case, Play, Target, expanded
from envmeter.options.model import BaseOptions, option
from envmeter.options.types import Address, Arguments, Interpreter, Seconds, Seed

TIMEOUT_S = 60.0

ACTIONS = "Your own list or dict of typed actions."
EPISODE = "f(env, index) plays one whole episode."
POLICY = "f(observation) returns the action."
TRAJECTORIES = "Replay logged episodes: JSONL, or verifiers' traces."
RAY_ADDRESS = "Run on Ray: HOST:PORT, auto, or local to start one."
RESUME = "Continue the last run with these options."


class TargetOptions(BaseOptions):
    """The options of every study that measures a target."""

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
        """Those of its options that say where actions come from."""
        play = Play(**{each.name: getattr(self, each.name, None) for each in fields(Play)})
        log = play.trajectories and str(expanded(play.trajectories).absolute())
        return replace(play, trajectories=log)

    @property
    def cases(self) -> list[Case]:
        """Each target, with the user's functions that go with it, on the plain loop."""
        return [Case(self.subject, play=self.play)]
