"""`SharedVecEnv`: the vector for Stable-Baselines3."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space, iterate
from stable_baselines3.common.preprocessing import check_for_nested_spaces
from stable_baselines3.common.vec_env import VecEnv

from envmeter.vector import arguments, attributes, generators
from envmeter.vector.infos import Info, Table
from envmeter.vector.pool import Call, Pool, in_row_order
from envmeter.vector.recipes import EnvFn
from envmeter.vector.sb3_shard import TRUNCATED, Sb3Shard
from envmeter.vector.spaces import assemble, batch_layout

Indices = int | Sequence[int] | None
_POSITIONAL_ORDERS = ("start_method", "workers start_method")


class SharedVecEnv(VecEnv):
    """A drop-in for `DummyVecEnv` and `SubprocVecEnv` that steps on all usable cores.

    Args:
        env_fns: A function for each environment, which builds it in a worker.
        start_method: "fork" to fork the workers. Otherwise each is a new interpreter.
        workers: The number of worker processes. By default there is one for each usable core.
    """

    def __init__(self, env_fns: Iterable[EnvFn], *in_order: Any, **by_name: Any) -> None:
        self._set_up(list(env_fns), **arguments.named(in_order, _POSITIONAL_ORDERS, by_name))

    def _set_up(
        self, env_fns: list[EnvFn], start_method: str | None = None, workers: int | None = None
    ) -> None:
        self._pool = pool = Pool(Sb3Shard, env_fns, workers, start_method)
        self._step: Call | None = None
        try:
            first, self.workers = pool.descriptions[0], len(pool.shares)
            super().__init__(pool.size, first.observation_space, first.action_space)
            self.metadata = first.metadata
            self._share_memory()
        except BaseException:
            pool.close()
            raise

    def _share_memory(self) -> None:
        check_for_nested_spaces(self.observation_space)
        if (observed := batch_layout(self.observation_space, self.num_envs)) is None:
            raise ValueError(f"Stable-Baselines3 cannot batch {self.observation_space}.")
        outcome = [((self.num_envs,), np.dtype(kind)) for kind in (np.float32, np.bool_)]
        layout = [*outcome, *observed]
        self._rewards, self._dones, *self._observed = self._pool.files.results.arrays(layout)
        self._pool.call("prepare", layout, self.observation_space)

    def reset(self) -> Any:
        global_seeds = generators.from_trainer()

        def arguments_of(rows: list[int]) -> tuple[Any, ...]:
            return [self._seeds[r] for r in rows], [self._options[r] for r in rows], global_seeds

        with self._pool.lock:
            self._step = None
            parts = self._pool.finish(self._pool.start("reset", arguments_of))
            self.reset_infos[:] = in_row_order(self._pool.shares, parts)
            self._reset_seeds()
            self._reset_options()
            return self._observations()

    def step_async(self, actions: Any) -> None:
        """Start a step, and return at once."""

        def split() -> list[Any]:
            if isinstance(actions, Mapping):
                return list(iterate(batch_space(self.action_space, self.num_envs), actions))
            return list(actions)

        with self._pool.lock:
            self._step = self._pool.start_step([actions], split)

    def step_wait(self) -> tuple[Any, Any, Any, list[Info]]:
        with self._pool.lock:
            step, self._step = self._step, None
            if step is None:
                raise RuntimeError("Call step_async before step_wait.")
            infos = self._infos(self._pool.finish(step))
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
        # This avoids `get_attr`, since the value may not survive pickling.
        return all(self._apply(attributes.has, None, attr_name))

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return self._apply(attributes.get, indices, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._apply(setattr, indices, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: Indices = None, **method_kwargs: Any
    ) -> list[Any]:
        return self._apply(attributes.call, indices, method_name, method_args, method_kwargs)

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return self._apply(attributes.is_wrapped, indices, wrapper_class)

    def _apply(self, function: Callable[..., Any], indices: Indices, *arguments: Any) -> list[Any]:
        return self._pool.apply(function, [(i, arguments) for i in self._get_indices(indices)])

    @property
    def envs(self) -> list[Any]:
        raise AttributeError(
            "The environments are in other processes: use env_method and get_attr."
        )

    def _observations(self) -> Any:
        return assemble(self.observation_space, map(np.ndarray.copy, self._observed))

    def _infos(self, extras: list[Any]) -> list[Info]:
        infos: list[Info] = [{TRUNCATED: False} for _ in range(self.num_envs)]
        for rows, part in zip(self._pool.shares, extras, strict=True):
            entries, endings = part or ((), ())
            if type(entries) is Table:
                entries = zip(rows, entries.infos(), strict=True)
            for row, info in entries:
                info[TRUNCATED], infos[row] = False, info
            for row, info, reset_info in endings:
                infos[row], self.reset_infos[row] = info, reset_info
        return infos
