"""Steps one worker's share of a `SharedVecEnv`, exactly as `DummyVecEnv` would.

It imports Stable-Baselines3, and with it PyTorch, only for an environment of the old Gym.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium

from envmeter.vector import infos
from envmeter.vector.generators import GlobalSeeds
from envmeter.vector.infos import Info, snapshot
from envmeter.vector.memory import Layout
from envmeter.vector.shard import Shard
from envmeter.vector.spaces import is_one_array, leaves

TRUNCATED = "TimeLimit.truncated"

Ending = tuple[int, Info, Info]
"""A row whose episode has ended, the info of its last step, and that of the reset after it."""
Extras = tuple[infos.Table | infos.Entries, list[Ending]] | None
"""What the shared arrays do not hold: the infos of the rows that go on, and the endings."""


class Sb3Shard(Shard):
    def adopt(self, env: Any) -> Any:
        if not isinstance(env, gymnasium.Env):
            from stable_baselines3.common.vec_env.patch_gym import _patch_env

            env = _patch_env(env)
        if any(env.unwrapped is earlier.unwrapped for earlier in self.envs):
            raise ValueError("Two functions returned one environment. Each has to make a new one.")
        return env

    def prepare(self, layout: Layout, space: Any) -> None:
        """Map the shared result arrays, and store the vector's observation space.

        The vector's space is used, since an environment's own may have its keys in another order.
        """
        self._rewards, self._dones, *self._arrays = self.map_results(layout)
        self._space, self._is_one_array = space, is_one_array(space)

    def reset(
        self, seeds: Sequence[Any], options: Sequence[Any], global_seeds: GlobalSeeds
    ) -> list[Info]:
        self.seed_globals(global_seeds, seeds)
        reset_infos = []
        for row, env, seed, env_options in zip(self.rows, self.envs, seeds, options, strict=True):
            try:
                if env_options:
                    observation, info = env.reset(seed=seed, options=env_options)
                else:
                    observation, info = env.reset(seed=seed)
                self._store(row, observation)
            except Exception as error:
                self.blame(error, row)
                raise
            reset_infos.append(snapshot(info))
        return reset_infos

    def split(self, arrays: list[Any]) -> Any:
        return arrays[0]

    def step(self, actions: Sequence[Any]) -> Extras:
        rewards, dones, entries, endings, row = self._rewards, self._dones, [], [], 0
        try:
            for row, env, action in zip(self.rows, self.envs, actions, strict=True):
                observation, rewards[row], terminated, truncated, info = env.step(action)
                dones[row] = done = terminated or truncated
                if done:
                    last_info = {**snapshot(info), TRUNCATED: truncated and not terminated}
                    last_info["terminal_observation"] = snapshot(observation)
                    observation, info = env.reset()
                    endings.append((row, last_info, snapshot(info)))
                elif info:
                    entries.append((row, snapshot(info)))
                self._store(row, observation)
        except Exception as error:
            self.blame(error, row)
            raise
        if len(entries) == len(self.rows) and (table := infos.table_of([i for _, i in entries])):
            return table, endings
        return (entries, endings) if entries or endings else None

    def _store(self, row: int, observation: Any) -> None:
        if self._is_one_array:
            self._arrays[0][row] = observation
            return
        for array, part in zip(self._arrays, leaves(self._space, observation), strict=True):
            array[row] = part
