"""Steps one worker's share of a `SharedVectorEnv`, exactly as `SyncVectorEnv` would."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space, iterate

from envmeter.vector import infos
from envmeter.vector.generators import GlobalSeeds
from envmeter.vector.infos import snapshot
from envmeter.vector.memory import Layout
from envmeter.vector.shard import Shard
from envmeter.vector.spaces import assemble, is_one_array, leaves

NEXT_STEP, SAME_STEP, DISABLED = "NextStep", "SameStep", "Disabled"
"""The values of Gymnasium's `AutoresetMode`."""
BEFORE_1_0 = "0.29"
"""The autoreset mode of Gymnasium 0.29: like `SAME_STEP`, but with other keys in the info."""

Extras = tuple[infos.Table | infos.Entries, list[Any] | None] | None
"""What the shared arrays do not hold: the infos, and observations that have no fixed size."""


class GymnasiumShard(Shard):
    def prepare(self, layout: Layout, observations: Any, actions: Any, mode: str) -> None:
        """Map the shared result arrays, and store the vector's spaces and autoreset mode.

        The vector's spaces are used, since an environment's own may have their keys in another
        order.
        """
        self._rewards, self._terminated, self._truncated, *self._arrays = self.map_results(layout)
        self._space, self._action_space, self._mode = observations, actions, mode
        self._action_batches = batch_space(actions, len(self.envs))
        self._has_one_action_array = is_one_array(actions)
        is_array = is_one_array(observations)
        self._shape_and_dtype = is_array and (observations.shape, observations.dtype)
        """An observation with this shape and dtype needs no check and no cast."""
        self._unshared: dict[int, Any] = {}
        self._ended: set[int] = set()

    def reset(
        self,
        seeds: Sequence[Any],
        options: Any,
        mask: Sequence[bool],
        global_seeds: GlobalSeeds | None,
    ) -> Extras:
        if global_seeds:
            self.seed_globals(global_seeds, seeds)
        entries = []
        for row, env, seed, is_chosen in zip(self.rows, self.envs, seeds, mask, strict=True):
            if not is_chosen:
                continue
            arguments = {"seed": seed, "options": options}
            if self._mode == BEFORE_1_0:
                arguments = {name: value for name, value in arguments.items() if value is not None}
            try:
                observation, info = env.reset(**arguments)
                self._store(row, observation)
            except Exception as error:
                self.blame(error, row)
                raise
            self._ended.discard(row)
            entries.append((row, snapshot(info)))
        return self._extras(entries, one_info_per_row=all(mask))

    def split(self, arrays: list[Any]) -> Any:
        if self._has_one_action_array:
            return arrays[0]
        return list(iterate(self._action_batches, assemble(self._action_space, iter(arrays))))

    def step(self, actions: Sequence[Any]) -> Extras:
        rewards, terminated, truncated = self._rewards, self._terminated, self._truncated
        ended, resets_in_same_step = self._ended, self._mode in (SAME_STEP, BEFORE_1_0)
        entries: infos.Entries = []
        row, one_info_per_row = 0, True
        try:
            for row, env, action in zip(self.rows, self.envs, actions, strict=True):
                if row in ended:
                    assert self._mode == NEXT_STEP, "The episode has ended: reset it first."
                    observation, info = env.reset()
                    rewards[row] = terminated[row] = truncated[row] = False
                    ended.remove(row)
                else:
                    observation, rewards[row], is_terminal, is_truncated, info = env.step(action)
                    terminated[row], truncated[row] = is_terminal, is_truncated
                    if (is_terminal or is_truncated) and resets_in_same_step:
                        observation, info = self._reset_in_same_step(
                            row, env, observation, info, entries
                        )
                        one_info_per_row = False
                    elif is_terminal or is_truncated:
                        ended.add(row)
                self._store(row, observation)
                if info:
                    entries.append((row, snapshot(info)))
        except Exception as error:
            self.blame(error, row)
            raise
        return self._extras(entries, one_info_per_row)

    def _reset_in_same_step(
        self, row: int, env: Any, observation: Any, info: infos.Info, entries: infos.Entries
    ) -> tuple[Any, infos.Info]:
        """Reset an environment within its last step, and put that step's values into the info."""
        last_observation, last_info = snapshot(observation), snapshot(info)
        observation, info = env.reset()
        if self._mode == BEFORE_1_0:
            return observation, {
                **info,
                "final_observation": last_observation,
                "final_info": last_info,
            }
        entries.append((row, {"final_obs": last_observation, "final_info": last_info}))
        return observation, info

    def _store(self, row: int, observation: Any) -> None:
        """Store an observation at once, since the next environment may reuse its array."""
        if (
            type(observation) is np.ndarray
            and (observation.shape, observation.dtype) == self._shape_and_dtype
        ):
            self._arrays[0][row] = observation
            return
        if not self._arrays:
            self._unshared[row] = snapshot(observation)
            return
        for array, part in zip(self._arrays, leaves(self._space, observation), strict=True):
            if np.shape(part) != array.shape[1:]:
                raise ValueError(
                    f"An observation has shape {np.shape(part)}, and its space {array.shape[1:]}."
                )
            np.copyto(array[row, ...], np.asarray(part), casting="same_kind")

    def _extras(self, entries: infos.Entries, one_info_per_row: bool) -> Extras:
        observations = None if self._arrays else [self._unshared.get(row) for row in self.rows]
        one_info_per_row = one_info_per_row and len(entries) == len(self.rows)
        if one_info_per_row and (table := infos.table_of([info for _, info in entries])):
            return table, observations
        return (entries, observations) if entries or observations else None
