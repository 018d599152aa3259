"""Plays a TorchRL environment one action at a time, or a batch one batch at a time."""

import random
from typing import Any

import torch

from envmeter.adapters.base import NO_TASK, Outcome, Task, tensors
from envmeter.adapters.base.actions import MASK_KEY
from envmeter.adapters.base.player import Player
from envmeter.adapters.torchrl.data import Translator


class SinglePlayer(Player):
    def __init__(self, env: Any, data: Translator) -> None:
        super().__init__(env)
        self._data = data

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        if seed is not None:
            self.env.set_seed(seed)
        self._current = self.env.reset(**task)
        return Outcome(self._data.observation(self._current))

    def seed_actions(self, seed: int) -> None:
        self._random = random.Random(seed)

    def sample(self) -> Any:
        """Draw an action, and restore PyTorch's global generator, which specs sample from."""
        with tensors.seeded(self._random.getrandbits(32)):
            action = self._data.random_action(self._current)
        return self._data.plain(action)

    def step(self, action: Any) -> Outcome:
        with torch.no_grad():
            stepped = self.env.step(self._input_with(action))
        self._current = self.env.step_mdp(stepped)
        reward, terminated, truncated = self._results(stepped["next"])
        observation = self._data.observation(stepped["next"])
        return Outcome(observation, reward.item(), bool(terminated), bool(truncated))

    def mask(self) -> Any:
        return self._current.get(MASK_KEY).cpu().numpy() if self._data.has_mask else None

    def action_space(self) -> Any:
        return self._data.action_space()

    def _input_with(self, action: Any) -> Any:
        return self._current.copy().update(self._data.packed(action))

    def _results(self, after: Any) -> tuple[Any, Any, Any]:
        """Return each environment's reward, summed over its agents, and its two flags."""

        def rows(values: Any) -> Any:
            return values.reshape(*self.env.batch_size, -1).cpu()

        reward: Any = sum(rows(after.get(key)).sum(-1) for key in self.env.reward_keys)
        done, terminated = (rows(after.get(key)).any(-1) for key in ("done", "terminated"))
        cut = after.get("truncated", None)
        truncated = done & ~terminated if cut is None else rows(cut).any(-1)
        return reward.numpy(), terminated.numpy(), truncated.numpy()


class BatchPlayer(SinglePlayer):
    """The batch resets by itself, so its play never ends."""

    _flags: tuple[Any, Any] | None = None

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        self._flags = None
        return super().reset(seed, task)

    def step(self, action: Any) -> Outcome:
        with torch.no_grad():
            stepped, self._current = self.env.step_and_maybe_reset(self._input_with(action))
        reward, terminated, truncated = self._results(stepped["next"])
        self._flags, info = (
            (terminated, truncated),
            {"final_obs": self._data.observation(stepped["next"])},
        )
        return Outcome(self._data.observation(self._current), reward, info=info)

    def batch_flags(self) -> tuple[Any, Any] | None:
        return self._flags

    def mask(self) -> Any:
        return None

    def action_space(self) -> Any:
        return None
