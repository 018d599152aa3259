"""Plays whole episodes of one task with the user's policy, script or log."""

import random
from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from typing import Any

from envmeter.adapters.base.replies import understood
from envmeter.engine.tasks.offered import start_of
from envmeter.errors import Unsupported
from envmeter.model import Json
from envmeter.play import generators, values
from envmeter.play.episode_actors import LogActor, ScriptActor
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.sensitivity.trials import Design


class Rollouts:
    def __init__(self, loop: EpisodeLoop, design: Design) -> None:
        self._design, self._policy_seed = design, 0
        self._loop = EpisodeLoop(loop.adapter, loop.actor, loop.heartbeat, intercept=self._call)
        self.start: str | None = None
        """A digest of the start of the last rollout, if a policy or a model played it."""
        self._logged: dict[str, list[int]] = defaultdict(list)
        """The positions of each task's episodes in the log."""
        if isinstance(loop.actor, LogActor):
            for position, episode in enumerate(loop.actor.logged):
                self._logged[episode.task].append(position)

    def play(self, number: int, task: Json, group: int, most_steps: int) -> list[TimeStep]:
        """Return the steps of one rollout. Those of one group start alike, so that only the
        policy's own randomness sets them apart."""
        design, most = self._design, None
        self._policy_seed = random.Random(f"{design.seed} {number} {task}").randrange(2**30)
        if logged := self._logged.get(str(task)):
            episode = Episode(None, number=logged[number % len(logged)])
        elif isinstance(self._loop.actor, ScriptActor):
            episode = Episode(None, number=task)
        else:
            seed = random.Random(f"{design.seed} {number // group}").randrange(2**30)
            seed, arguments = start_of(task, design.task_arg, seed)
            episode, most = Episode(seed, task=arguments), most_steps
        timesteps = self._loop.timesteps([episode])
        first = next(timesteps, None)
        self.start = _digest_of_start(first.outcome.observation) if first and most else None
        played = (timestep for timestep in timesteps if timestep.step)
        if not (steps := list(islice(played, most))):
            raise Unsupported("no step was taken")
        for timestep in steps:
            understood(timestep.outcome)
        return steps

    def _call(self, name: str, call: Callable[[], Any]) -> Any:
        """Some resets seed the global generators, and a policy that uses those would not vary."""
        result = call()
        if name == "reset":
            generators.seed_globals(generators.loaded(), self._policy_seed)
        return result


def _digest_of_start(observation: Any) -> str:
    """Hash the longest text if that is a prompt, since other fields may hold an episode's id."""
    texts = (
        leaf for _, leaf in values.leaves(observation) if isinstance(leaf, str) and " " in leaf
    )
    return values.digest(max(texts, key=len, default=observation))
