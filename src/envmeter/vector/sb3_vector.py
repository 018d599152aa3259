"""`SharedVecEnv`: the vector for Stable-Baselines3."""

import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.preprocessing import check_for_nested_spaces
from stable_baselines3.common.vec_env import VecEnv

from envmeter.vector.infos import Info
from envmeter.vector.pool import Pool
from envmeter.vector.sb3_shard import TRUNCATED, Sb3Shard
from envmeter.vector.shard import EnvFn
from envmeter.vector.spaces import assemble, batch_layout

Indices = int | Sequence[int] | None
_IMMUTABLE = (int, float, str, np.number, np.bool_)


class SharedVecEnv(VecEnv):
    """A drop-in for `DummyVecEnv` and `SubprocVecEnv` that steps on all usable cores.

    `workers` counts this process, which steps a share too; it defaults to the usable cores.
    `start_method` is one of `multiprocessing`.
    """

    def __init__(
        self, env_fns: Sequence[EnvFn], workers: int | None = None, start_method: str | None = None
    ) -> None:
        self._pool = Pool(Sb3Shard, list(env_fns), workers, start_method)
        self.workers = len(self._pool.shares)
        try:
            self._prepare(self._pool.own.envs[0])
        except BaseException:
            self._pool.close()
            raise

    def _prepare(self, first: Any) -> None:
        super().__init__(self._pool.size, first.observation_space, first.action_space)
        self.metadata = first.metadata
        check_for_nested_spaces(self.observation_space)
        if (observed := batch_layout(self.observation_space, self.num_envs)) is None:
            raise ValueError(f"Stable-Baselines3 cannot batch {self.observation_space}.")
        outcome = [((self.num_envs,), np.dtype(kind)) for kind in (np.float32, np.bool_)]
        layout = [*outcome, *observed]
        self._rewards, self._dones, *self._observed = self._pool.files.results.arrays(layout)
        self._pool.call("prepare", layout)

    def reset(self) -> Any:
        def arguments(share: range) -> tuple[Any, ...]:
            return self._seeds[share.start : share.stop], self._options[share.start : share.stop]

        parts = self._pool.call_each("reset", arguments)
        self.reset_infos[:] = [info for part in parts for info in part]
        self._reset_seeds()
        self._reset_options()
        return self._observations()

    def step_async(self, actions: Any) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[Info]]:
        infos: list[Info] = [{TRUNCATED: False} for _ in range(self.num_envs)]
        for events in self._pool.step(self.actions, list):
            for index, info, reset_info in events or ():
                # A child's infos were copied on their way here.
                infos[index] = _copied(info) if index in self._pool.own.indices else info
                if reset_info is not None:
                    self.reset_infos[index] = reset_info
        return self._observations(), self._rewards.copy(), self._dones.copy(), infos

    def close(self) -> None:
        self._pool.close()

    def get_images(self) -> list[Any]:
        if self.render_mode != "rgb_array":
            message = f"Images need the render mode rgb_array, not {self.render_mode}."
            warnings.warn(message, stacklevel=2)
            return [None] * self.num_envs
        return self.env_method("render")

    def has_attr(self, attr_name: str) -> bool:
        return all(self._apply(_has, None, attr_name))  # Its value may not survive pickling.

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return self._apply(_get, indices, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._apply(setattr, indices, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: Indices = None, **method_kwargs: Any
    ) -> list[Any]:
        return self._apply(_call, indices, method_name, method_args, method_kwargs)

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return self._apply(is_wrapped, indices, wrapper_class)

    def _apply(self, function: Callable[..., Any], indices: Indices, *arguments: Any) -> list[Any]:
        return self._pool.apply(function, [(i, arguments) for i in self._get_indices(indices)])

    def _observations(self) -> Any:
        return assemble(self.observation_space, map(np.ndarray.copy, self._observed))


def _copied(info: Info) -> Info:
    return {k: each if isinstance(each, _IMMUTABLE) else deepcopy(each) for k, each in info.items()}


def _has(env: Any, name: str) -> bool:
    try:
        _get(env, name)
    except AttributeError:
        return False
    return True


def _get(env: Any, name: str) -> Any:
    return env.get_wrapper_attr(name)


def _call(env: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return _get(env, name)(*args, **kwargs)
