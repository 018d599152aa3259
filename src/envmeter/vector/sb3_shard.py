"""Steps one process's share of a `SharedVecEnv`, exactly as `DummyVecEnv` would."""

from collections.abc import Sequence
from typing import Any

from stable_baselines3.common.vec_env.patch_gym import _patch_env

from envmeter.vector.infos import Info
from envmeter.vector.memory import Layout
from envmeter.vector.shard import Shard
from envmeter.vector.spaces import leaves

TRUNCATED = "TimeLimit.truncated"

Event = tuple[int, Info, Info | None]
"""An environment's index, the info of its step, and the info of its reset if one followed."""


class Sb3Shard(Shard):
    def adopt(self, env: Any) -> Any:
        env = _patch_env(env)
        if any(env.unwrapped is other.unwrapped for other in self.envs):
            raise ValueError("Two functions returned one environment. Each has to make a new one.")
        return env

    def prepare(self, layout: Layout) -> None:
        self._rewards, self._dones, *self._arrays = self.map_results(layout)
        self._space = self.envs[0].observation_space
        self._is_one_array = not hasattr(self._space, "spaces")

    def reset(self, seeds: Sequence[Any], options: Sequence[Any]) -> list[Info]:
        infos = []
        for row, env in enumerate(self.envs):
            try:
                given = {"options": options[row]} if options[row] else {}
                observation, info = env.reset(seed=seeds[row], **given)
                self._store(row, observation)
            except Exception as error:
                self.blame(error, row)
                raise
            infos.append(info)
        return infos

    def split(self, batch: Any) -> Any:
        return batch

    def step(self, actions: Sequence[Any]) -> list[Event] | None:
        rewards, dones, events, row = self._rewards, self._dones, [], 0
        try:
            for row, env in enumerate(self.envs):
                observation, rewards[row], terminated, truncated, info = env.step(actions[row])
                dones[row] = done = terminated or truncated
                if info or done:
                    info[TRUNCATED], reset_info = truncated and not terminated, None
                    if done:
                        info["terminal_observation"] = observation
                        observation, reset_info = env.reset()
                    events.append((self.indices[row], info, reset_info))
                self._store(row, observation)
        except Exception as error:
            self.blame(error, row)
            raise
        return events or None

    def _store(self, row: int, observation: Any) -> None:
        if self._is_one_array:
            self._arrays[0][row] = observation
            return
        for array, part in zip(self._arrays, leaves(self._space, observation), strict=True):
            array[row] = part
