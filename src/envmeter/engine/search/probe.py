"""The worker side of a search: plays policies on one environment, or on the rows of a simulator."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from envmeter.adapters.base import Adapter, tensors
from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.adapters.base.vector import Vector
from envmeter.engine.search.results import Rollout
from envmeter.engine.search.rows import Job, Rows
from envmeter.engine.search.tally import Criteria, Tally
from envmeter.errors import Unsupported
from envmeter.model.clocks import Deadline
from envmeter.play.all_rows import AllRowsPlayer
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.play.search import features, outputs
from envmeter.play.search.nearness import Region
from envmeter.play.search.policy import Layout, Policy, Weights
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe

SUCCESS_KEYS = ("is_success", "success")
LOOK_STEPS = 2000
"""The steps of random play by which the observation is standardised."""


class _OutOfTime(Exception):
    pass


class SearchProbe(EnvProbe):
    holds_wrappers_still = True

    def build(self, index: int, horizon: int, success_key: str | None) -> None:
        self.load()
        self.add_instance(Instance(index, envs=self.case.envs))
        adapter, self._rows = self.identified()[1], None
        if isinstance(adapter, Vector) and adapter.resets_within_step and adapter.size > 1:
            self._rows = Rows(adapter, self.episode_loop(adapter), horizon)
            self.loop = self._all_rows_loop(adapter)
        else:
            self.loop = self.one_row_loop(adapter)
        self.horizon, self._success_keys = horizon, (success_key,) if success_key else SUCCESS_KEYS
        self._deadline = Deadline(math.inf)
        self.channel.enter("step")

    def find_layout(self, seed: int) -> Layout:
        import numpy as np

        first = self.loop.reset(Episode(seed, seed)).outcome.observation
        actions = outputs.outputs_of(self.loop.action_space())
        if not (inputs := list(features.inputs_of(first, self.loop.observation_space()))):
            raise Unsupported("a search needs an observation that holds numbers")
        read, is_masked = features.Features(inputs), self.loop.mask() is not None
        played = (step for number in count(seed) for step in self.timesteps(None, number))
        known = (step for step in played if step.outcome.observation is not UNKNOWN)
        seen = np.array([read(step.outcome.observation) for step in islice(known, LOOK_STEPS)])
        seen = np.where(np.isfinite(seen), seen, 0.0)
        is_one_hot = np.repeat(
            [part.kind == "one-hot" for part in inputs], [p.size for p in inputs]
        )
        # A few huge values would inflate a standard deviation, and hide the usual ones.
        middle = np.subtract(*np.percentile(seen, [84, 16], axis=0))
        spread = np.where(middle > 1e-8, np.minimum(middle, seen.std(0)), seen.std(0))
        scale = np.where(is_one_hot | (spread < 1e-8), 1.0, spread)
        # Zero often means something, as in an error, so a value that lies around it keeps it.
        mean = np.where(is_one_hot | (abs(seen.mean(0)) < scale), 0.0, seen.mean(0))
        return Layout(inputs, actions, mean.tolist(), scale.tolist(), is_masked)

    def use(
        self, layout: Layout, region: Region | None = None, seeks_success: bool = False
    ) -> None:
        self.layout, read = layout, features.Features(layout.inputs)
        self._criteria = Criteria(self._success_keys, read, layout.scale, region, seeks_success)

    def play(
        self, policies: list[Weights | None], seeds: list[int], seconds: float, in_detail: bool
    ) -> list[list[Rollout]] | None:
        """Play each policy from each seed, or return None if that takes more than `seconds`.

        Among the policies, None stands for random actions.
        """
        self._deadline = Deadline(seconds)
        players = [Policy(self.layout, weights) if weights else None for weights in policies]
        try:
            if self._rows:
                return self._play_in_rows(self._rows, players, seeds, in_detail)
            return [
                [self.rollout(self.timesteps(policy, seed), in_detail=in_detail) for seed in seeds]
                for policy in players
            ]
        except _OutOfTime:
            return None
        finally:
            self._deadline = Deadline(math.inf)

    def timesteps(self, policy: Policy | None, seed: int) -> Iterator[TimeStep]:
        yield self.loop.reset(Episode(seed, seed))
        actions = self._choices(policy) if policy else (self.loop.sample() for _ in count())
        yield from self.loop.steps(actions, self.horizon)

    def rollout(self, timesteps: Iterator[TimeStep], *, in_detail: bool) -> Rollout:
        """Add up the first episode of some play."""
        tally = Tally(next(timesteps).seed, self._criteria, in_detail=in_detail)
        for timestep in islice(timesteps, self.horizon):
            tally.add(timestep.outcome)
            self._stop_if_late()
            if timestep.ends:
                return tally.rollout(is_cut=False)
        return tally.rollout(is_cut=True)

    def _play_in_rows(
        self, rows: Rows, policies: list[Policy | None], seeds: list[int], in_detail: bool
    ) -> list[list[Rollout]]:
        """A seed picks a reset of the batch and a row of it, as it does for `AllRowsPlayer`.

        Several policies cannot share a row, so their episodes fill the rows from the first seed on.
        """
        wanted = [policy for policy in policies for _ in seeds]
        if len(policies) > 1:
            first = seeds[0] - seeds[0] % rows.size
            seeds = list(range(first, first + len(wanted)))
        batches = defaultdict[int, dict[int, Job]](dict)
        for policy, seed in zip(wanted, seeds, strict=True):
            batch_seed, row = divmod(seed, rows.size)
            batches[batch_seed][row] = policy, Tally(seed, self._criteria, in_detail=in_detail)

        self.loop = self._all_rows_loop(self.loop.adapter)
        played = {seed: rows.play(seed, jobs, self._stop_if_late) for seed, jobs in batches.items()}
        in_order = (played[seed // rows.size][seed % rows.size] for seed in seeds)
        return [list(islice(in_order, len(wanted) // len(policies))) for _ in policies]

    def _all_rows_loop(self, adapter: Adapter) -> EpisodeLoop:
        """Its player remembers where the batch is, so it is made anew after any other play."""
        assert isinstance(adapter, Vector)
        player = AllRowsPlayer(adapter)
        return EpisodeLoop(
            adapter, self.actor, self.channel.heartbeat, open_player=lambda _: player
        )

    def _stop_if_late(self) -> None:
        if self._deadline.has_passed:
            raise _OutOfTime

    def _choices(self, policy: Policy) -> Iterator[Any]:
        loop, is_masked = self.loop, self.layout.is_masked
        convert = tensors.actions_like(loop.last.outcome.observation)
        while True:
            yield convert(policy(loop.last.outcome.observation, loop.mask() if is_masked else None))
