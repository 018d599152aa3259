"""Runs seeded trials: walks, and actions from one state. A trial's number alone determines it."""

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from envmeter.adapters.base import Outcome, Player
from envmeter.engine.replay.values import digest
from envmeter.engine.tasks.offered import start_of
from envmeter.model import Json
from envmeter.studies.sensitivity import action_choices, state_restore
from envmeter.studies.sensitivity.rewards import Signal
from envmeter.studies.sensitivity.state_restore import RestoreMethod
from envmeter.studies.sensitivity.trials import Attempt, Design, Result, Walk

# With --action, the mean of all legal actions is estimated from this many of the others.
BASELINE_ACTIONS = 16
REDRAWS = 200


class State(NamedTuple):
    """How to replay a state, and the random draws that all actions tried there share."""

    seed: int
    task: Json
    path: list[Any]
    observation: str
    base_action: Any
    future_seed: int


class Experiment:
    def __init__(
        self,
        player: Player,
        signal: Signal,
        design: Design,
        heartbeat: Callable[[], None] = lambda: None,
    ) -> None:
        self.player, self.signal, self.design, self.heartbeat = player, signal, design, heartbeat
        self.choices: list[action_choices.Choice] = []
        self._mismatch: RestoreMethod | None = None

    def reset(self, player: Player, seed: int, task: Json) -> Outcome:
        return player.reset(*start_of(task, self.design.task_arg, seed))

    def walk(self, number: int, task: Json, steps: tuple[int, int]) -> Walk:
        """Take a random walk. Its number fixes its length and random stream on every task."""
        rng = self._rng(number)
        outcome = self.reset(self.player, rng.randrange(2**30), task)
        self.player.seed_actions(rng.randrange(2**30))
        rewards, seconds = [], 0.0
        for _ in range(rng.randint(*steps)):
            action, start = self.draw(self.player), time.perf_counter()
            outcome = self.player.step(action)
            seconds += time.perf_counter() - start
            rewards.append(self.signal(outcome))
            self.heartbeat()
            if outcome.ended:
                break

        return Walk.of(rewards, seconds, outcome)

    def random_steps(self, task: Json) -> Iterator[Outcome]:
        """Yield the outcomes of random actions, episode after episode."""
        for seed in count():
            outcome = self.reset(self.player, seed, task)
            while not outcome.ended:
                self.heartbeat()
                yield (outcome := self.player.step(self.draw(self.player)))

    def warm_up_steps(self, number: int) -> int:
        rng = random.Random(f"{self.design.seed} {number} steps")
        return rng.randint(0, self.design.max_warmup_steps)

    def warm_up(self, number: int, task: Json) -> State | None:
        """Step the player to the state with this number; None if the episode ends first."""
        rng, player = self._rng(number), self.player
        outcome = self.reset(player, seed := rng.randrange(2**30), task)
        player.seed_actions(rng.randrange(2**30))
        path = []
        for _ in range(self.warm_up_steps(number)):
            path.append(self.draw(player))
            outcome = player.step(path[-1])
            self.heartbeat()
            if outcome.ended:
                return None
        observation = digest(outcome.observation)
        return State(seed, task, path, observation, self.draw(player), rng.randrange(2**30))

    def actions_to_try(self, number: int) -> tuple[int, list[int]]:
        """Return how many actions are legal in the player's state, and which of them to try."""
        unmasked = action_choices.legal(self.player, self.choices)
        legal = [each for each in unmasked if each not in self.design.broken]
        if self.design.chosen is None:
            return len(legal), legal
        others = [each for each in legal if each not in self.design.chosen]
        others = self._rng(-number - 1).sample(others, min(len(others), BASELINE_ACTIONS))
        return len(legal), [each for each in legal if each in self.design.chosen or each in others]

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
        experiment = Experiment(self.player, self.signal, design, self.heartbeat)
        experiment.choices = self.choices
        return experiment

    def try_after_warm_up(self, number: int, task: Json, action: int) -> Result | str | None:
        """Repeat the warm-up and try one action; None if the episode ends or it is illegal."""
        state = self.warm_up(number, task)
        if state is None or action not in action_choices.legal(self.player, self.choices):
            return None
        return self.act(state, action, self.player)

    def try_via(self, method: RestoreMethod, state: State, action: int) -> Result | str:
        """Restore the state by `method` and try an action. Only a replay moves the player."""
        self.heartbeat()
        if method == "replay":
            outcome = self.reset(self.player, state.seed, state.task)
            for each in state.path:
                outcome = self.player.step(each)
                self.heartbeat()
            if digest(outcome.observation) != state.observation:
                self._mismatch = "replay"
            return self.act(state, action, self.player)
        try:
            branch = state_restore.in_fork if method == "fork" else state_restore.in_snapshot
            return branch(self.player, partial(self.act, state, action))
        except state_restore.ForkFailed as error:
            return str(error)

    def act(self, state: State, action: int, player: Player) -> Result | str:
        """Take the action, then `horizon` random steps. Return the result, or an error's text."""
        try:
            chosen, start = self.choices[action].make(state.base_action), time.perf_counter()
            outcome = player.step(chosen)
            seconds = time.perf_counter() - start
            reward, seen = self.signal(outcome), digest(outcome.observation)
            still = seen == state.observation
            if self.design.horizon:
                player.seed_actions(state.future_seed)
            for _ in range(self.design.horizon):
                if outcome.ended:
                    break
                self.heartbeat()
                outcome = player.step(self.draw(player))
                reward = reward.plus(self.signal(outcome))
                seen = digest([seen, outcome.observation])
        except Exception as error:
            return f"{type(error).__name__}: {error}"[:300]
        return Result(reward, seconds, outcome.ended, seen, still)

    def _from_state(self, state: State, actions: list[int], live: int) -> dict[int, Result | str]:
        """Try each action. `live` runs on the player itself, and so checks the fork or snapshot."""
        replay = partial(self.try_via, "replay", state)
        if self.design.restore == "replay":
            direct = self.act(state, live, self.player)
            return {each: direct if each == live else replay(each) for each in actions}
        results = {each: self.try_via(self.design.restore, state, each) for each in actions}
        direct = self.act(state, live, self.player)
        if same(direct, results[live]):
            return results | {live: direct}
        self._mismatch = self.design.restore
        return {each: replay(each) for each in actions}

    def draw(self, player: Player) -> Any:
        """Sample an action that holds none of the choices that are known to fail."""
        action, choices = player.sample(), self.choices
        bad = [choices[index] for index in (*self.design.broken, *self.design.avoided)]
        for _ in range(REDRAWS if bad else 0):
            if not any(action_choices.holds(action, each) for each in bad):
                break
            action = player.sample()
        return action

    def _rng(self, number: int) -> random.Random:
        return random.Random(f"{self.design.seed} {number}")


def same(one: Result | str | None, other: Result | str | None) -> bool:
    """Compare two results, ignoring their times. Compares reprs, so that NaN equals NaN."""
    first, second = (x._replace(seconds=0) if isinstance(x, Result) else x for x in (one, other))
    return repr(first) == repr(second)
