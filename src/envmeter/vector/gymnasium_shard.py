"""Steps one process's share of a `SharedVectorEnv`, exactly as `SyncVectorEnv` would."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector.utils import batch_space, concatenate, iterate

from envmeter.vector import infos
from envmeter.vector.memory import Layout
from envmeter.vector.shard import Shard
from envmeter.vector.spaces import assemble

SMALL_BYTES = 2**15


class Extras(NamedTuple):
    """What the shared arrays do not hold."""

    infos: infos.Table | infos.Entries | None
    observations: list[Any] | None
    """Only for a space of no fixed size."""


class GymnasiumShard(Shard):
    def prepare(self, layout: Layout, shares_observations: bool, autoreset_mode: str) -> None:
        self._rewards, self._terminated, self._truncated, *arrays = self.map_results(layout)
        self._space = self.envs[0].observation_space
        self._batch = assemble(self._space, iter(arrays)) if shares_observations else None
        self._action_batches = batch_space(self.action_space, len(self.envs))
        self._mode = autoreset_mode
        self._observations: list[Any] = [None] * len(self.envs)
        self._ended = [False] * len(self.envs)

    def reset(self, seeds: Sequence[Any], options: Any, mask: Sequence[bool]) -> Extras | None:
        entries = []
        for row, env in enumerate(self.envs):
            if mask[row]:
                try:
                    self._observations[row], info = env.reset(seed=seeds[row], options=options)
                except Exception as error:
                    self.blame(error, row)
                    raise
                self._ended[row] = False
                if info:
                    entries.append((self.indices[row], info))
        return self._publish(entries)

    def split(self, batch: Any) -> Any:
        return batch if type(batch) is np.ndarray else list(iterate(self._action_batches, batch))

    def step(self, actions: Sequence[Any]) -> Extras | None:
        observations, ended, first = self._observations, self._ended, self.indices.start
        rewards, terminated, truncated = self._rewards, self._terminated, self._truncated
        same_step, entries, row = self._mode == "SameStep", [], 0
        try:
            for row, env in enumerate(self.envs):
                if ended[row]:
                    assert self._mode == "NextStep", "The episode has ended: reset it first."
                    observations[row], info = env.reset()
                    rewards[row] = terminated[row] = truncated[row] = ended[row] = False
                else:
                    observations[row], rewards[row], over, cut, info = env.step(actions[row])
                    terminated[row], truncated[row] = over, cut
                    if (over or cut) and same_step:
                        final = {"final_obs": observations[row], "final_info": infos.snapshot(info)}
                        entries.append((first + row, final))
                        observations[row], info = env.reset()
                    elif over or cut:
                        ended[row] = True
                if info:
                    entries.append((first + row, info))
        except Exception as error:
            self.blame(error, row)
            raise
        return self._publish(entries)

    def _publish(self, entries: infos.Entries) -> Extras | None:
        packed = infos.packed(entries, self.indices) if entries else None
        if self._batch is None:
            return Extras(packed, self._observations)
        if not self._stack_quickly():
            concatenate(self._space, self._observations, self._batch)
        return Extras(packed, None) if packed else None

    def _stack_quickly(self) -> bool:
        """Store small observations that need no cast, in a quarter of `concatenate`'s time."""
        batch = self._batch
        if type(batch) is not np.ndarray or batch.nbytes > SMALL_BYTES:
            return False
        stacked = np.array(self._observations)
        fits = stacked.shape == batch.shape and stacked.dtype == batch.dtype
        if fits:
            batch[...] = stacked
        return bool(fits)
