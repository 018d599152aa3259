"""The adapter for Isaac Lab and mjlab: batches of tensors on a device, which reset in the step."""

import copy
import sys
from functools import cached_property
from itertools import count
from typing import Any

from envmeter.adapters.base import Chooser, Counts, presampled, tensors, wrappers
from envmeter.adapters.base.episode_counter import EpisodeCounter
from envmeter.adapters.base.vector import Vector
from envmeter.errors import Unsupported
from envmeter.model import Work

_LIBRARIES = ("isaaclab.envs", "mjlab.envs")


class IsaacEnv(Vector):
    reseeds = resets_within_step = is_simulator = seeds_globals = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if hasattr(env.unwrapped, "action_spaces"):
            raise Unsupported("Isaac Lab's multi-agent tasks are not supported")
        self.size = int(env.unwrapped.num_envs)
        self._has_stepped = False
        if not getattr(env.unwrapped.cfg, "compute_final_obs", False):
            self.without_final_observations = (
                "It gives no last observation of an episode, as is usual for its library, whose "
                "learners estimate that value. In Isaac Lab, env.compute_final_obs=true adds it."
            )

    @classmethod
    def accepts(cls, env: Any) -> bool:
        kinds = type(getattr(env, "unwrapped", env)).__mro__
        return any(kind.__module__.startswith(_LIBRARIES) for kind in kinds)

    def reset(self, seed: int | None = None) -> None:
        import torch

        # A reset modifies tensors that a step has made, which is only allowed in inference mode.
        with torch.inference_mode(self._has_stepped):
            self._observation, self._info = self.env.reset(seed=seed)
        self._counter = EpisodeCounter(self.size, resets_on_next_call=False)
        self.synchronise()

    def restart(self, seed: int) -> tuple[Any, Any]:
        """Before the first step, Newton's velocity limits read as zero, and resets clamp to them.

        So that all starts from a seed are alike, one step comes first.
        """
        if not self._has_stepped:
            self.reset(seed)
            self.step(self.random_actions(seed)(None, None))
        self.reset(seed)
        return self._observation, self._info

    def step(self, actions: Any) -> tuple[Any, ...]:
        """Return copies of the reward and the flags, whose buffers it uses again."""
        import torch

        self._has_stepped = True
        with torch.inference_mode():
            actions = tensors.actions_like(self._observation)(actions)
            observation, *results, info = self.env.step(actions)
            return observation, *(result.clone() for result in results), info

    def final_observation(self, info: Any, index: int) -> Any:
        batch = info.get("final_obs")
        return batch and tensors.row_on_host(batch, index)

    def advance(self, calls: int) -> Counts:
        import torch

        step, choose, flags = self.env.step, self.choose, []
        observation, info, self._has_stepped = self._observation, self._info, True
        with torch.inference_mode():
            for _ in range(calls):
                observation, _, terminated, truncated, info = step(choose(observation, info))
                flags.append(terminated | truncated)
            self._observation, self._info = observation, info
            self.synchronise()
            return self._counter.count(flags)

    def random_actions(self, seed: int) -> Chooser:
        import torch

        inner, generator = self.env.unwrapped, torch.Generator().manual_seed(seed)
        space = self.single_action_space()
        if not hasattr(space, "low"):
            from isaaclab.envs.utils.spaces import sample_space

            seeds = count(seed)

            def sample_anew() -> Any:
                # Samples come from a copy of the space, so they would repeat without a new seed.
                space.seed(next(seeds))
                return sample_space(space, inner.device, self.size)

            return presampled(sample_anew, self.size)
        low, high = torch.as_tensor(space.low), torch.as_tensor(space.high)

        def sample() -> Any:
            uniform = torch.rand((self.size, *space.shape), generator=generator)
            return (low + (high - low) * uniform).to(inner.device)

        return presampled(sample, self.size)

    def single_action_space(self) -> Any:
        return self._action_space

    def single_observation_space(self) -> Any:
        space = self.env.unwrapped.single_observation_space
        return space if type(space).__module__.startswith("gymnasium.") else None

    def describe(self) -> Work:
        inner = self.env.unwrapped
        return Work(
            observation=wrappers.space_text(inner.single_observation_space),
            action=wrappers.space_text(inner.single_action_space),
            frame_skip=inner.cfg.decimation,
            episode_limit=inner.max_episode_length,
        )

    def sub_timings(self) -> dict[str, float]:
        """Read all of Isaac Lab's named timers."""
        timers = sys.modules.get("isaaclab.utils.timer")
        named = timers.Timer.timing_info.items() if timers else ()
        return {name: timer["mean"] * timer["n"] for name, timer in named}

    @cached_property
    def _action_space(self) -> Any:
        """A Box is mostly unbounded here. The library's own scripts then sample from [-1, 1]."""
        import numpy as np
        from gymnasium.spaces import Box

        space = self.env.unwrapped.single_action_space
        if not hasattr(space, "low"):
            return copy.deepcopy(space)
        low, high = (np.broadcast_to(bound, space.shape) for bound in (space.low, space.high))
        is_bounded = np.isfinite(low) & np.isfinite(high)
        low, high = np.where(is_bounded, low, -1), np.where(is_bounded, high, 1)
        return Box(low.astype(np.float32), high.astype(np.float32))
