"""Translates between TorchRL's TensorDicts and plain observations, actions and spaces."""

from typing import Any

import torch
from tensordict import TensorDictBase
from torchrl import data as specs
from torchrl import envs

from envmeter.adapters.base import spaces
from envmeter.adapters.base.actions import MASK_KEY
from envmeter.errors import Unsupported

_BOOKKEEPING = ("step_count", "episode_reward", "is_init")


class Translator:
    """Converts one environment's TensorDicts to plain values, and back.

    A single key becomes its value, and several become a dict. A one-hot action becomes its index.
    """

    def __init__(self, env: Any) -> None:
        self._env, self._batch_dims = env, len(env.batch_size)
        keys = env.observation_spec.keys(include_nested=True, leaves_only=True)
        self._observation_keys = [key for key in keys if key not in _BOOKKEEPING]
        self._key = env.action_keys[0] if len(env.action_keys) == 1 else None
        self._spec = env.full_action_spec[self._key] if self._key else None
        self._one_hot = type(self._spec) is specs.OneHot
        transforms, base = layers(env)
        self._env_samples_legal = any(
            isinstance(transform, envs.ActionMask) for transform in transforms
        ) or (type(base).rand_action is not envs.EnvBase.rand_action)
        self.has_mask = MASK_KEY in self._observation_keys
        self._masks = {
            action: mask
            for action in env.action_keys
            for mask in self._observation_keys
            if _path(mask) == (*_path(action)[:-1], MASK_KEY)
        }
        in_spec = (getattr(env.full_action_spec[key], "mask", None) for key in env.action_keys)
        self.masked = (
            self._env_samples_legal or bool(self._masks) or any(m is not None for m in in_spec)
        )
        self._rule_hidden = is_batch(base) and "mask" in self._observation_keys and not self.masked

    def observation(self, step: Any) -> Any:
        if len(self._observation_keys) == 1:
            return step.get(self._observation_keys[0])
        return {_name(key): step.get(key) for key in self._observation_keys}

    def random_action(self, current: Any) -> Any:
        """Return a TensorDict. A mask counts even without the transform that applies it."""
        if self._env_samples_legal:
            return self._env.rand_action(current.copy()).select(*self._env.action_keys)
        if self._rule_hidden:
            raise Unsupported("its batch hides the rule for legal actions: give --policy")
        spec = self._env.full_action_spec
        for action, mask in self._masks.items():
            legal = current.get(mask).bool()
            if hasattr(spec[action], "update_mask"):  # Out of turn, an agent has no legal action.
                spec[action].update_mask(legal | ~legal.any(-1, keepdim=True))
        return spec.rand()

    def packed(self, action: Any) -> Any:
        """Convert a plain action to a TensorDict."""
        if isinstance(action, TensorDictBase):
            return action
        if (spec := self._spec) is None:
            return self._env.full_action_spec.encode(action)
        value = torch.as_tensor(action, device=spec.device)
        if self._one_hot and value.shape != spec.shape:
            value = torch.nn.functional.one_hot(value.long(), spec.shape[-1])
        return self._env.full_action_spec.zero().set(
            self._key, value.to(spec.dtype).reshape(spec.shape)
        )

    def plain(self, action: Any) -> Any:
        """Convert a TensorDict action to an array, unless it has several action keys."""
        if self._key is None:
            return action
        value = action.get(self._key).cpu()
        return (value.int().argmax(-1) if self._one_hot else value).numpy()

    def action_space(self) -> Any:
        """Return the action space, or None if only the environment can sample legal actions."""
        if (spec := self._spec) is None or (self.masked and not self.has_mask):
            return None
        shape = tuple(spec.shape[self._batch_dims :])
        choices = shape[:-1] if self._one_hot else shape
        if type(spec) in (specs.OneHot, specs.Categorical) and choices in ((), (1,)):
            return spaces.Discrete(int(spec.space.n))
        if isinstance(spec, specs.Bounded):
            first = (0,) * self._batch_dims
            low, high = (bound.cpu()[first].numpy() for bound in (spec.space.low, spec.space.high))
            return spaces.box(low, high, shape, low.dtype)
        return None

    def observation_text(self) -> str:
        def text(key: Any) -> str:
            spec = self._env.observation_spec[key]
            shape, kind = spec.shape[self._batch_dims :], str(spec.dtype).removeprefix("torch.")
            return f"{'x'.join(map(str, shape)) or 'scalar'} {kind}"

        if len(self._observation_keys) == 1:
            return text(self._observation_keys[0])
        return (
            "{"
            + ", ".join(sorted(f"{_name(key)}: {text(key)}" for key in self._observation_keys))
            + "}"
        )


def _name(key: Any) -> str:
    return ".".join(_path(key))


def _path(key: Any) -> tuple[str, ...]:
    return (key,) if isinstance(key, str) else tuple(key)


def is_batch(base: Any) -> bool:
    return isinstance(base, envs.SerialEnv | envs.ParallelEnv)


def layers(env: Any) -> tuple[list[Any], Any]:
    """Return the transforms, and the environment beneath them."""
    transforms: list[Any] = []
    while isinstance(env, envs.TransformedEnv):
        transform = env.transform
        transforms += transform if isinstance(transform, envs.Compose) else [transform]
        env = env.base_env
    return transforms, env
