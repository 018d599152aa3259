"""Runs seeded trials: walks, and actions from one state. A trial's number alone determines it."""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from envmeter.adapters.base import Outcome
from envmeter.engine.tasks.offered import start_of
from envmeter.model import Json
from envmeter.play import recording
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest
from envmeter.studies.sensitivity import action_choices, state_restore
from envmeter.studies.sensitivity.rewards import Signal
from envmeter.studies.sensitivity.state_restore import RestoreMethod
from envmeter.studies.sensitivity.trials import Attempt, Design, Result, Walk

# With --action, the mean of all legal actions is estimated from this many of the others.
BASELINE_ACTIONS = 16
REDRAWS = 200
KEPT_WARM_UPS = 16


class State(NamedTuple):
    """How to replay a state, and the random draws that all actions tried there share."""

    way_there: Episode
    observation: str
    base_action: Any
    future_seed: int


class Experiment:
    def __init__(self, loop: EpisodeLoop, signal: Signal, design: Design) -> None:
        self.loop, self.signal, self.design = loop, signal, design
        self.choices: list[action_choices.Choice] = []
        self._mismatch: RestoreMethod | None = None
        self._recorded: dict[tuple[int, int], Episode] = {}
        """The user's own play of the latest warm-ups, by their number and length."""

    def start(self, seed: int, task: Json, action_seed: int) -> Episode:
        """Describe the start of an episode of a task."""
        seed, arguments = start_of(task, self.design.task_arg, seed)
        return Episode(seed, action_seed, task=arguments)

    def reset(self, seed: int, task: Json, action_seed: int) -> None:
        self.loop.reset(self.start(seed, task, action_seed))

    def random_steps(self, most: int | None = None) -> Iterator[TimeStep]:
        """Go on with random actions, to the episode's end or for `most` steps."""
        return self.loop.steps(self._draws(self.loop), most)

    def walk(self, number: int, task: Json, steps: tuple[int, int]) -> Walk:
        """Take a random walk. Its number fixes its length and random stream on every task."""
        rng = self._rng(number)
        self.reset(rng.randrange(2**30), task, rng.randrange(2**30))
        rewards, seconds = [], 0.0
        for timestep in self.random_steps(rng.randint(*steps)):
            seconds += timestep.seconds
            rewards.append(self.signal(timestep.outcome))
        return Walk.of(rewards, seconds, self.loop.last.outcome)

    def random_outcomes(self, task: Json) -> Iterator[Outcome]:
        """Yield the outcomes of random actions, episode after episode."""
        for seed in count():
            self.reset(seed, task, seed)
            yield from (timestep.outcome for timestep in self.random_steps())

    def warm_up_steps(self, number: int) -> int:
        rng = random.Random(f"{self.design.seed} {number} steps")
        return rng.randint(0, self.design.max_warmup_steps)

    def warm_up(self, number: int, task: Json) -> State | None:
        """Step to the state with this number; None if the episode ends first."""
        rng, loop, steps = self._rng(number), self.loop, self.warm_up_steps(number)
        start = self.start(rng.randrange(2**30), task, rng.randrange(2**30))
        if not loop.actor.is_seeded:
            start = self._users_warm_up(start._replace(number=abs(number)), number, steps)
        loop.reset(start)
        played = self.random_steps(steps) if start.actions is None else loop.steps(start.actions)
        path = [timestep.action for timestep in played]
        if loop.last.outcome.ended:
            return None
        observation = digest(loop.last.outcome.observation)
        return State(
            start._replace(actions=path), observation, self.draw(loop), rng.randrange(2**30)
        )

    def _users_warm_up(self, start: Episode, number: int, steps: int) -> Episode:
        """Record the first steps of the user's policy, script or log, short of their end."""
        if (number, steps) not in self._recorded:
            if len(self._recorded) >= KEPT_WARM_UPS:
                self._recorded.clear()
            played = next(recording.record(self.loop, [start], lambda t: t.step >= steps))
            actions = played.actions or []
            before_end = actions if played.cut_short else actions[:-1]
            warm_up = played._replace(actions=before_end[:steps], action_seed=start.action_seed)
            self._recorded[number, steps] = warm_up
        return self._recorded[number, steps]

    def actions_to_try(self, number: int) -> tuple[int, list[int]]:
        """Return how many actions are legal in the current state, and which of them to try."""
        unmasked = action_choices.legal(self.loop, self.choices)
        legal = [action for action in unmasked if action not in self.design.broken]
        if self.design.chosen is None:
            return len(legal), legal
        others = [action for action in legal if action not in self.design.chosen]
        others = self._rng(-number - 1).sample(others, min(len(others), BASELINE_ACTIONS))
        return len(legal), [
            action for action in legal if action in self.design.chosen or action in others
        ]

    def attempt(self, number: int, task: Json) -> Attempt:
        if (state := self.warm_up(number, task)) is None:
            return Attempt()
        legal, actions = self.actions_to_try(number)
        attempt = Attempt(legal)
        if not self.design.paired:
            for action in actions:
                if (result := self.try_after_warm_up(number, task, action)) is not None:
                    attempt.add(action, result)
        elif actions:
            live = actions[number % len(actions)]
            self._mismatch = None
            results = self._from_state(state, actions, live)
            attempt.mismatch = self._mismatch
            attempt.live = live if self.design.restore == "fork" else None
            if self._mismatch != "replay":  # Or the results would be those of other states.
                for action in actions:
                    attempt.add(action, results[action])
        for index, error in attempt.errors.items() if self.design.horizon else ():
            if self.succeeds_alone(number, task, int(index)):
                return Attempt(later_error=error)
        return attempt

    def succeeds_alone(self, number: int, task: Json, action: int) -> bool:
        """Whether the action itself works at a state, without the random steps after it."""
        alone = self.with_design(replace(self.design, horizon=0))
        return isinstance(alone.try_after_warm_up(number, task, action), Result)

    def with_design(self, design: Design) -> "Experiment":
        experiment = Experiment(self.loop, self.signal, design)
        experiment.choices, experiment._recorded = self.choices, self._recorded
        return experiment

    def try_after_warm_up(self, number: int, task: Json, action: int) -> Result | str | None:
        """Repeat the warm-up and try one action; None if the episode ends or it is illegal."""
        state = self.warm_up(number, task)
        if state is None or action not in action_choices.legal(self.loop, self.choices):
            return None
        return self.act(state, action, self.loop)

    def try_via(self, method: RestoreMethod, state: State, action: int) -> Result | str:
        """Restore the state by `method` and try an action. Only a replay changes our instance."""
        self.loop.heartbeat()
        if method == "replay":
            if digest(self.loop.replay(state.way_there).outcome.observation) != state.observation:
                self._mismatch = "replay"
            if self.loop.last.outcome.ended:
                self._mismatch = "replay"
                return "the replay ended before it reached the state"
            return self.act(state, action, self.loop)
        try:
            branch = state_restore.in_fork if method == "fork" else state_restore.in_snapshot
            return branch(self.loop, partial(self.act, state, action))
        except state_restore.ForkFailed as error:
            return str(error)

    def act(self, state: State, action: int, loop: EpisodeLoop) -> Result | str:
        """Take the action, then `horizon` random steps. Return the result, or an error's text."""
        try:
            (tried,) = loop.steps([self.choices[action].make(state.base_action)])
            outcome, seconds = tried.outcome, tried.seconds
            reward, seen = self.signal(outcome), digest(outcome.observation)
            still = seen == state.observation
            if self.design.horizon:
                loop.seed_actions(state.future_seed)
            for timestep in loop.steps(self._draws(loop), self.design.horizon):
                outcome = timestep.outcome
                reward = reward.plus(self.signal(outcome))
                seen = digest((seen, outcome.observation))
        except Exception as error:
            return f"{type(error).__name__}: {error}"[:300]
        return Result(reward, seconds, outcome.ended, seen, still)

    def _from_state(self, state: State, actions: list[int], live: int) -> dict[int, Result | str]:
        """Try each action. `live` runs on our own instance, and so checks the fork or snapshot."""
        replay = partial(self.try_via, "replay", state)
        if self.design.restore == "replay":
            direct = self.act(state, live, self.loop)
            return {action: direct if action == live else replay(action) for action in actions}
        results = {action: self.try_via(self.design.restore, state, action) for action in actions}
        direct = self.act(state, live, self.loop)
        if same(direct, results[live]):
            return results | {live: direct}
        self._mismatch = self.design.restore
        return {action: replay(action) for action in actions}

    def draw(self, loop: EpisodeLoop) -> Any:
        """Sample an action that holds none of the choices that are known to fail."""
        action, choices = loop.sample(), self.choices
        bad = [choices[index] for index in (*self.design.broken, *self.design.avoided)]
        for _ in range(REDRAWS if bad else 0):
            if not any(action_choices.holds(action, choice) for choice in bad):
                break
            action = loop.sample()
        return action

    def _draws(self, loop: EpisodeLoop) -> Iterator[Any]:
        while True:
            yield self.draw(loop)

    def _rng(self, number: int) -> random.Random:
        return random.Random(f"{self.design.seed} {number}")


def same(one: Result | str | None, other: Result | str | None) -> bool:
    """Compare two results, ignoring their times. Compares reprs, so that NaN equals NaN."""
    first, second = (x._replace(seconds=0) if isinstance(x, Result) else x for x in (one, other))
    return repr(first) == repr(second)
