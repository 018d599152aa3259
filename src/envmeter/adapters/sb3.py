"""The adapter for Stable-Baselines3 `VecEnv` objects, which reset within the step."""

import math
from dataclasses import replace
from typing import Any

from envmeter.adapters.base import Chooser, Counts, Sampler, presampled, wrappers
from envmeter.adapters.base.episode_counter import EpisodeCounter, keep
from envmeter.adapters.base.masks import reader as mask_reader
from envmeter.adapters.base.vector import Vector
from envmeter.adapters.gymnasium.vector import legal_batches
from envmeter.errors import UsageError
from envmeter.model import Work


class VecEnv(Vector):
    reseeds = resets_within_step = True

    def __init__(self, env: Any) -> None:
        from stable_baselines3.common.vec_env import DummyVecEnv

        super().__init__(env)
        self.serial = isinstance(env.unwrapped, DummyVecEnv)
        self.size = int(env.num_envs)
        if not hasattr(env, "has_attr"):
            raise UsageError("envmeter needs Stable-Baselines3 2.6 or later: upgrade it.")

    @classmethod
    def accepts(cls, env: Any) -> bool:
        from stable_baselines3.common import vec_env

        return isinstance(env, vec_env.VecEnv)

    def reset(self, seed: int | None = None) -> None:
        if seed is not None:
            self.env.seed(seed)
        self._observation = self.env.reset()
        self._counter = EpisodeCounter(self.size, resets_on_next_call=False)

    def restart(self, seed: int) -> tuple[Any, Any]:
        self.reset(seed)
        return self._observation, None

    def split_flags(self, flags: list[Any], info: Any) -> tuple[Any, Any]:
        import numpy as np

        truncated = np.array([bool(env_info.get("TimeLimit.truncated")) for env_info in info])
        return flags[0] & ~truncated, flags[0] & truncated

    def final_observation(self, info: Any, index: int) -> Any:
        return info[index].get("terminal_observation")

    def first_mask(self) -> Any:
        masks = self._masks_by_method() if self.masked else None
        return masks and masks(None, None)[0]

    def advance(self, calls: int) -> Counts:
        step, choose, observation = self.env.step, self.choose, self._observation
        flags = []
        for _ in range(calls):
            observation, _, done, _ = step(choose(observation, None))
            flags.append(keep(done))
        self._observation = observation
        return self._counter.count(flags)

    def random_actions(self, seed: int) -> Chooser:
        from gymnasium.vector.utils import batch_space

        in_data = mask_reader(self, self.env.action_space, self._observation, None, batched=True)
        masks = in_data or self._masks_by_method()
        if masks is not None:
            self.masked = True
            return legal_batches(self.env.action_space, self.size, masks, seed)
        sampler = Sampler(batch_space(self.env.action_space, self.size), seed)
        return presampled(sampler.any, self.size)

    def describe(self) -> Work:
        if inner := getattr(self.env.unwrapped, "envs", None):
            work = wrappers.describe(inner[0])
        else:  # The environments live in other processes.
            names = filter(self.env.has_attr, ("frame_skip", "_skip", "_frameskip"))
            skips = [self.env.get_attr(name, 0)[0] for name in names]
            fixed = all(isinstance(skip, int) for skip in skips)
            work = Work(frame_skip=math.prod(skips) if fixed else None)
        observation = wrappers.space_text(self.env.observation_space)
        action = wrappers.space_text(self.env.action_space)
        return replace(work, observation=observation, action=action)

    def _masks_by_method(self) -> Chooser | None:
        if not self.env.has_attr("action_masks"):
            return None
        return lambda observation, info: self.env.env_method("action_masks")
