"""Runs the random trials of a vector side by side, one in each row."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

from envmeter.adapters.base import Outcome
from envmeter.play.batches import row_of, row_of_step
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest
from envmeter.studies.sensitivity.experiment import Experiment
from envmeter.studies.sensitivity.rewards import Reward
from envmeter.studies.sensitivity.trials import Attempt, Result, Walk

PROOF_STEPS = 15


class _RowStep(NamedTuple):
    reward: Reward
    seconds: float
    """The row's share of the batch's step."""
    outcome: Outcome
    """Without its values, except that the observation is a digest."""


class RowTrials:
    """Trial n is row n % size of batch n // size. `experiment` has the design and the choices."""

    def __init__(self, loop: EpisodeLoop, experiment: Experiment) -> None:
        self._loop, self._experiment, self._size = loop, experiment, loop.adapter.size
        self._attempts: dict[int, Attempt] = {}
        self._walks: dict[tuple[int, int | None], Walk] = {}

    def repeats(self, seed: int | None) -> bool:
        """Return whether a batch that is played twice gives the same data."""
        lengths = [PROOF_STEPS] * self._size
        first, second = (
            [[(step.reward, step.outcome) for step in row] for row in rows]
            for rows in (self._play(self._numbers(0), seed, lengths) for _ in range(2))
        )
        return repr(first) == repr(second)  # So that NaN equals NaN.

    def attempt(self, number: int, seed: int | None) -> Attempt:
        """`seed` is the task, if the user has named one."""
        if number not in self._attempts:
            self._attempts = self._attempts_of(number // self._size, seed)
        return self._attempts[number]

    def walk(self, number: int, seed: int | None, steps: tuple[int, int]) -> Walk:
        if (number, seed) not in self._walks:
            numbers = self._numbers(number // self._size)
            lengths = [self._rng(n).randint(*steps) for n in numbers]
            for n, (_, *played) in zip(numbers, self._play(numbers, seed, lengths), strict=True):
                rewards, seconds = [s.reward for s in played], sum(s.seconds for s in played)
                last = played[-1].outcome if played else Outcome(None)
                self._walks[n, seed] = Walk.of(rewards, seconds, last)
        return self._walks.pop((number, seed))

    def _attempts_of(self, batch: int, seed: int | None) -> dict[int, Attempt]:
        """Play the batch once for each action. Each row takes it after a warm-up of its own."""
        experiment, numbers = self._experiment, self._numbers(batch)
        warm_ups = list(map(experiment.warm_up_steps, numbers))
        lengths = [steps + 1 + experiment.design.horizon for steps in warm_ups]
        legal, actions = experiment.actions_to_try(batch)
        attempts = {number: Attempt() for number in numbers}
        for action in actions:
            rows = self._play(numbers, seed, lengths, (warm_ups, experiment.choices[action].make))
            for number, steps, played in zip(numbers, warm_ups, rows, strict=True):
                if after := played[steps + 1 :]:  # Otherwise its warm-up ended the episode.
                    attempts[number].legal = legal
                    attempts[number].add(action, _result(played[steps], after))
        return attempts

    def _play(
        self,
        numbers: range,
        seed: int | None,
        lengths: list[int],
        tried: tuple[list[int], Callable[[Any], Any]] | None = None,
    ) -> list[list[_RowStep]]:
        """Return each row's reset and steps, up to its length or to the end of its episode."""
        loop, rng = self._loop, self._rng(numbers[0])
        own_seed, action_seed = rng.randrange(2**30), rng.randrange(2**30)
        loop.reset(Episode(own_seed if seed is None else seed, action_seed))
        rows = [[self._row_step(row)] for row in range(self._size)]
        for step in range(max(lengths)):
            going = [
                row
                for row, played in enumerate(rows)
                if step < lengths[row] and not played[-1].outcome.ended
            ]
            if not going:
                break
            next(loop.steps([self._actions(step, tried)]))
            for row in going:
                rows[row].append(self._row_step(row))
        return rows

    def _actions(self, step: int, tried: tuple[list[int], Callable[[Any], Any]] | None) -> Any:
        loop, batch = self._loop, self._loop.sample()
        if tried is None or step not in tried[0]:
            return batch
        assert loop.batcher is not None
        pairs = zip(loop.batcher.split(batch), tried[0], strict=True)
        actions = [tried[1](action) if at == step else action for action, at in pairs]
        return loop.batcher.join(actions, loop.last.outcome.observation)

    def _row_step(self, row: int) -> _RowStep:
        timestep, signal = self._loop.last, self._experiment.signal
        outcome = row_of_step(timestep, row).outcome
        if signal.key and timestep.step:
            outcome = outcome._replace(info=_info_of(timestep.outcome.info, row))
        seen = Outcome(digest(outcome.observation), 0.0, outcome.terminated, outcome.truncated)
        return _RowStep(signal(outcome), timestep.seconds / self._size, seen)

    def _numbers(self, batch: int) -> range:
        return range(batch * self._size, (batch + 1) * self._size)

    def _rng(self, number: int) -> random.Random:
        return random.Random(f"{self._experiment.design.seed} {number}")


def _info_of(info: Any, row: int) -> Any:
    """Where a vector has reset within the step, the step's own info is `final_info`."""
    own = info[row] if isinstance(info, list | tuple) else row_of(info or {}, row)
    has_final = own.get("_final_info", True) and own.get("final_info")
    return own["final_info"] if has_final else own


def _result(before: _RowStep, after: list[_RowStep]) -> Result:
    reward = after[0].reward
    for step in after[1:]:
        reward = reward.plus(step.reward)
    seen = [step.outcome.observation for step in after]
    is_still = seen[0] == before.outcome.observation
    return Result(reward, after[0].seconds, after[-1].outcome.ended, digest(seen), is_still)
