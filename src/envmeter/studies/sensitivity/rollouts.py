"""Plays whole episodes of one task with the user's policy, script or log."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from envmeter.adapters.base import Adapter, Outcome
from envmeter.adapters.base.replies import step_outcome, understood
from envmeter.engine.replay import generators
from envmeter.engine.replay.values import digest
from envmeter.engine.tasks.offered import start_of
from envmeter.errors import EpisodeError, Unsupported
from envmeter.model import Json
from envmeter.studies.sensitivity.experiment import Experiment
from envmeter.worker.user_code import EpisodeScript, LoggedEpisodes, actions_of, bind, view_of


@dataclass
class Rollout:
    outcomes: list[Outcome] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    """A digest of each."""
    seconds: float = 0.0


class Rollouts:
    def __init__(
        self,
        adapter: Adapter,
        experiment: Experiment,
        policy: Callable[[Any], Any] | None,
        script: EpisodeScript | None,
    ) -> None:
        self._adapter, self._experiment = adapter, experiment
        self._policy, self._script = policy, script
        self._logged = defaultdict(list)
        for episode in script.episodes if isinstance(script, LoggedEpisodes) else ():
            self._logged[episode.task].append(episode)

    def play(self, number: int, task: Json, group: int, most_steps: int) -> Rollout:
        """The rollouts of one group start alike. Only the policy's own chance sets them apart."""
        player, design = self._experiment.player, self._experiment.design
        self._rollout = Rollout()
        self._chance = random.Random(f"{design.seed} {number} {task}").randrange(2**30)
        if logged := self._logged.get(str(task)):
            episode = logged[number % len(logged)]
            player.reset(episode.seed, episode.reset)
            any(self._step(player.step, action).ended for action in actions_of(episode, player))
        elif self._policy:
            seed = random.Random(f"{design.seed} {number // group}").randrange(2**30)
            outcome = self._reset(player.reset, *start_of(task, design.task_arg, seed))
            while not outcome.ended and len(self._rollout.outcomes) < most_steps:
                outcome = self._step(player.step, self._policy(outcome.observation))
        else:
            self._play_script(task)
        if not self._rollout.outcomes:
            raise Unsupported("no step was taken")
        return self._rollout

    def _play_script(self, index: int) -> None:
        assert self._script is not None
        env, play = bind(self._script, self._adapter)
        calls = {"reset": partial(self._reset, env.reset), "step": partial(self._step, env.step)}
        try:
            play(view_of(env, **calls), index)
        except Unsupported:
            raise
        except Exception as error:
            raise EpisodeError(index) from error

    def _reset(self, reset: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Some resets seed the global generators, and a policy that uses those would not vary."""
        result = reset(*args, **kwargs)
        generators.seed_globals(generators.loaded(), self._chance)
        return result

    def _step(self, step: Callable[..., Any], action: Any, **kwargs: Any) -> Any:
        self._rollout.actions.append(digest(action))
        start = time.perf_counter()
        result = step(action, **kwargs)
        self._rollout.seconds += time.perf_counter() - start
        self._rollout.outcomes.append(understood(step_outcome(result)))
        self._experiment.heartbeat()
        return result
