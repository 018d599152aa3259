"""The adapters for TorchRL. Both step with `step_and_maybe_reset`."""

import math
from typing import Any

import torch
from torchrl import envs

from envmeter.adapters.base import Adapter, Chooser, Counts, presampled, tensors, wrappers
from envmeter.adapters.base.episode_counter import EpisodeCounter
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.vector import Vector
from envmeter.adapters.torchrl.data import Translator, is_batch, layers
from envmeter.adapters.torchrl.player import BatchPlayer, SinglePlayer
from envmeter.errors import Unsupported
from envmeter.model import Work


class TorchRl(Adapter):
    reseeds = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.size, self.data = math.prod(env.batch_size), Translator(env)
        # It leaves the reset to EnvPool, which spends that row's next call on it.
        self._resets_late = isinstance(env, envs.MultiThreadedEnvWrapper)
        if "done" not in env.done_keys or env.full_done_spec["done"].shape.numel() != self.size:
            raise Unsupported(
                "it has no single `done` for each environment, so no episodes to count"
            )

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, envs.EnvBase) and not env.batch_size

    def reset(self, seed: int | None = None) -> None:
        if seed is not None:
            self.env.set_seed(seed)
        self.current = self.env.reset()
        self._counter = EpisodeCounter(self.size, resets_on_next_call=self._resets_late)
        self.synchronise()

    def advance(self, calls: int) -> Counts:
        step, data, flags = self.env.step_and_maybe_reset, self.data, []
        ring = getattr(self.choose, "ring", None)
        with torch.no_grad():
            for _ in range(calls):
                if ring:
                    action = next(ring)
                else:
                    action = data.packed(self.choose(data.observation(self.current), None))
                stepped, self.current = step(self.current.update(action))
                done = stepped.get(("next", "done"))
                flags.append(done.numpy().tobytes() if done.is_cpu else done.clone())
        self.synchronise()
        return self._counter.count(flags)

    def random_actions(self, seed: int) -> Chooser:
        """Return a chooser. Presampling restores PyTorch's global generator, which specs use."""
        self.masked = self.data.masked
        if self.masked:
            return lambda observation, info: self.data.random_action(self.current)
        with tensors.seeded(seed):
            return presampled(lambda: self.data.random_action(None), self.size)

    def describe(self) -> Work:
        transforms, base = layers(self.env)
        skips = [
            transform.frame_skip
            for transform in transforms
            if isinstance(transform, envs.FrameSkipTransform)
        ]
        limits = [
            transform.max_steps
            for transform in transforms
            if isinstance(transform, envs.StepCounter)
        ]
        if isinstance(base, envs.GymWrapper):
            skips += [base.wrapper_frame_skip, wrappers.frame_skip(wrappers.layers(base._env))]
        elif type(base)._has_frame_skip:  # Otherwise the frame skip is among the transforms.
            skips.append(wrappers.own_attribute(base, "frame_skip") or 1)
        return Work(
            observation=self.data.observation_text(),
            action=wrappers.space_text(self.data.action_space()),
            frame_skip=None if is_batch(base) or None in skips else math.prod(skips),
            episode_limit=min(filter(None, limits), default=None),
        )

    def sub_timings(self) -> dict[str, float]:
        return {}  # A batch would forward the lookup to its workers, which would crash.

    def player(self) -> Player:
        transforms, base = layers(self.env)
        resets_itself = wrappers.own_attribute(base, "_torchrl_native_autoreset")
        if resets_itself or any(
            isinstance(transform, envs.AutoResetTransform) for transform in transforms
        ):
            raise Unsupported("with auto_reset, TorchRL replaces each last observation by a filler")
        if len(self.env.batch_size) > 1:
            raise Unsupported("a batch of several dimensions cannot be replayed: flatten it")
        return (BatchPlayer if self.vector else SinglePlayer)(self.env, self.data)

    def close(self) -> None:
        self.env.close(raise_if_closed=False)


class TorchRlBatch(TorchRl, Vector):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.resets_within_step = not self._resets_late
        self.serial = isinstance(layers(env)[1], envs.SerialEnv)

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, envs.EnvBase)

    def restart(self, seed: int) -> tuple[Any, Any]:
        self.reset(seed)
        return self.data.observation(self.current), None

    def final_observation(self, info: Any, index: int) -> Any:
        batch = info["final_obs"]
        return {k: v[index] for k, v in batch.items()} if isinstance(batch, dict) else batch[index]

    def single_observation_space(self) -> Any:
        return None

    def single_action_space(self) -> Any:
        return self.data.action_space()
