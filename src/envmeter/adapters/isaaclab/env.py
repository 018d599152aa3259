"""The adapter for Isaac Lab: vectors of tensors on one device, which reset within the step."""

from contextlib import suppress
from itertools import count
from typing import Any

from envmeter.adapters.base import Adapter, Chooser, Counts, presampled, wrappers
from envmeter.adapters.base.episode_counter import EpisodeCounter
from envmeter.errors import Unsupported
from envmeter.model import Work

_TIMERS = ("scene_creation", "simulation_start")


class IsaacEnv(Adapter):
    vector = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if hasattr(env.unwrapped, "action_spaces"):
            raise Unsupported("Isaac Lab's multi-agent tasks are not supported")
        self.size = int(env.unwrapped.num_envs)

    @classmethod
    def accepts(cls, env: Any) -> bool:
        kinds = type(getattr(env, "unwrapped", env)).__mro__
        return any(kind.__module__.startswith("isaaclab.envs") for kind in kinds)

    def reset(self, seed: int | None = None) -> None:
        import torch

        # The seed went into the configuration. A later reset modifies tensors that a step made,
        # which is only allowed in inference mode.
        with torch.inference_mode(seed is None):
            self._observation, self._info = self.env.reset()
        self._counter = EpisodeCounter(self.size, resets_on_next_call=False)
        self.synchronise()

    def advance(self, calls: int) -> Counts:
        import torch

        step, choose, flags = self.env.step, self.choose, []
        observation, info = self._observation, self._info
        with torch.inference_mode():
            for _ in range(calls):
                observation, _, terminated, truncated, info = step(choose(observation, info))
                flags.append(terminated | truncated)
            self._observation, self._info = observation, info
            self.synchronise()
            return self._counter.count(flags)

    def random_actions(self, seed: int) -> Chooser:
        """Sample from [-1, 1], as Isaac Lab's own scripts do: its Box spaces are unbounded."""
        import torch

        inner, generator = self.env.unwrapped, torch.Generator().manual_seed(seed)
        space = inner.single_action_space
        if not hasattr(space, "low"):
            from isaaclab.envs.utils.spaces import sample_space

            seeds = count(seed)

            def sample_anew() -> Any:
                # Samples come from a copy of the space, so they would repeat without a new seed.
                space.seed(next(seeds))
                return sample_space(space, inner.device, self.size)

            return presampled(sample_anew, self.size)
        shape = (self.size, *space.shape)

        def sample() -> Any:
            uniform = torch.rand(shape, generator=generator, dtype=torch.float32)
            return (2 * uniform - 1).to(inner.device)

        return presampled(sample, self.size)

    def synchronise(self) -> None:
        import torch

        if str(device := self.env.unwrapped.device).startswith("cuda"):
            torch.cuda.synchronize(device)

    def describe(self) -> Work:
        inner = self.env.unwrapped
        return Work(
            observation=wrappers.space_text(inner.single_observation_space),
            action=wrappers.space_text(inner.single_action_space),
            frame_skip=inner.cfg.decimation,
            episode_limit=inner.max_episode_length,
        )

    def sub_timings(self) -> dict[str, float]:
        from isaaclab.utils.timer import Timer, TimerError

        timings = {}
        for name in _TIMERS:
            with suppress(TimerError):
                timings[name] = float(Timer.get_timer_info(name))
        return timings
