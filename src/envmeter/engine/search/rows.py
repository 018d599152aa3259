"""Plays one episode in each row of a simulator, so that one call steps many policies."""

from collections.abc import Callable, Mapping

from envmeter.adapters.base import Outcome, masks, tensors
from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.adapters.base.vector import Vector
from envmeter.engine.search.results import Rollout
from envmeter.engine.search.tally import Tally
from envmeter.play.batches import Batcher, row_of
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop
from envmeter.play.search.policy import Policy

Job = tuple[Policy | None, Tally]
"""Who plays a row, where None stands for random actions, and what adds its episode up."""


class Rows:
    """The vector has to reset within the step. A row without a job takes random actions."""

    def __init__(self, vector: Vector, loop: EpisodeLoop, horizon: int) -> None:
        """`loop` plays the vector's whole batches."""
        self._vector, self._loop, self._batcher = vector, loop, Batcher(vector)
        self.size, self._horizon = vector.size, horizon

    def play(
        self, batch_seed: int, jobs: Mapping[int, Job], after_step: Callable[[], None]
    ) -> dict[int, Rollout]:
        """Return the first episode of each row that has a job."""
        seen = self._loop.reset(Episode(batch_seed, batch_seed)).outcome
        space = self._vector.single_action_space()
        read_masks = masks.reader(self._vector, space, seen.observation, seen.info, batched=True)
        playing, ended = dict(jobs), dict[int, Rollout]()
        for _ in range(self._horizon):
            actions = self._batcher.split(self._loop.sample_own())
            observations = tensors.all_to_host(seen.observation)
            legal = read_masks and read_masks(seen.observation, seen.info)
            for row, (policy, _) in playing.items():
                if policy:
                    actions[row] = policy(row_of(observations, row), row_of(legal, row))
            seen = next(self._loop.steps([self._batcher.join(actions, seen.observation)])).outcome
            observations, rewards = map(tensors.all_to_host, seen[:2])
            on_host = Outcome(observations, rewards, info=seen.info)
            for row, (_, tally) in list(playing.items()):
                tally.add(outcome := self._outcome_of(on_host, row))
                if outcome.ended:
                    ended[row] = playing.pop(row)[1].rollout(is_cut=False)
            after_step()
            if not playing:
                break
        return ended | {row: tally.rollout(is_cut=True) for row, (_, tally) in playing.items()}

    def _outcome_of(self, batch: Outcome, row: int) -> Outcome:
        terminated, truncated = (bool(flags[row]) for flags in self._loop.last.flags or ())
        observation, info = row_of(batch.observation, row), row_of(batch.info or {}, row)
        if terminated or truncated:
            final = self._vector.final_observation(batch.info, row)
            observation, info = UNKNOWN if final is None else final, info.get("final_info", info)
        return Outcome(observation, row_of(batch.reward, row), terminated, truncated, info)
