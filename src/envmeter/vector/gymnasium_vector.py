"""`SharedVectorEnv`: the vector for Gymnasium."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from envmeter.vector import infos
from envmeter.vector.gymnasium_shard import Extras, GymnasiumShard
from envmeter.vector.pool import Pool
from envmeter.vector.shard import EnvFn
from envmeter.vector.spaces import assemble, batch_layout


class SharedVectorEnv(VectorEnv):
    """A drop-in for `SyncVectorEnv` and `AsyncVectorEnv` that steps on all usable cores.

    `workers` counts this process, which steps a share too; it defaults to the usable cores.
    Without `copy`, the next call overwrites the observations. `context` is a start method of
    `multiprocessing`.
    """

    def __init__(
        self,
        env_fns: Sequence[EnvFn],
        workers: int | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        context: str | None = None,
    ) -> None:
        super().__init__()
        self.env_fns, self.copy = list(env_fns), copy
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._pool = Pool(GymnasiumShard, self.env_fns, workers, context)
        self.num_envs, self.workers = self._pool.size, len(self._pool.shares)
        try:
            self._prepare(self._pool.own.envs[0])
        except BaseException:
            self._pool.close()
            raise

    def _prepare(self, first: Any) -> None:
        self.metadata = {**first.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = first.render_mode
        self.single_observation_space = first.observation_space
        self.single_action_space = first.action_space
        self._pool.check_spaces()
        self.observation_space = batch_space(first.observation_space, self.num_envs)
        self.action_space = batch_space(first.action_space, self.num_envs)

        observed = batch_layout(first.observation_space, self.num_envs)
        outcome = [((self.num_envs,), np.dtype(kind)) for kind in (np.float64, np.bool_, np.bool_)]
        layout, self._shares_observations = [*outcome, *(observed or ())], observed is not None
        arrays = self._pool.files.results.arrays(layout)
        self._rewards, self._terminated, self._truncated, *self._observed = arrays
        self._pool.call("prepare", layout, self._shares_observations, self.autoreset_mode.value)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset all environments, or those of `options["reset_mask"]`. An int seeds the first."""
        if seed is None or isinstance(seed, int):
            seeds = [None if seed is None else seed + index for index in range(self.num_envs)]
        elif len(seeds := list(seed)) != self.num_envs:
            raise ValueError(f"Got {len(seeds)} seeds for {self.num_envs} environments.")
        mask = [True] * self.num_envs
        if options is not None and "reset_mask" in options:
            # Removed from the caller's dict, as Gymnasium's vectors do. Wrappers can tell.
            mask = self._checked_mask(options.pop("reset_mask"))

        def arguments(share: range) -> tuple[Any, ...]:
            return seeds[share.start : share.stop], options, mask[share.start : share.stop]

        extras = self._pool.call_each("reset", arguments)
        return self._observations(extras), self._infos(extras)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        extras = self._pool.step(actions, self._split)
        return (
            self._observations(extras),
            self._rewards.copy(),
            self._terminated.copy(),
            self._truncated.copy(),
            self._infos(extras),
        )

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each environment, or read an attribute that is not callable."""
        calls = [(index, (name, args, kwargs)) for index in range(self.num_envs)]
        return tuple(self._pool.apply(_call, calls))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each environment. A list or a tuple holds a value for each."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"Got {len(values)} values for {self.num_envs} environments.")
        self._pool.apply(_set, [(index, (name, value)) for index, value in enumerate(values)])

    @property
    def np_random_seed(self) -> tuple[int, ...]:
        return self.get_attr("np_random_seed")

    @property
    def np_random(self) -> tuple[np.random.Generator, ...]:
        return self.get_attr("np_random")

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_pool"):  # Gymnasium also closes a vector whose constructor failed.
            self._pool.close()

    def _checked_mask(self, mask: Any) -> list[bool]:
        if not isinstance(mask, np.ndarray) or mask.dtype != np.bool_:
            raise TypeError("options['reset_mask'] must be a NumPy array of dtype bool.")
        if mask.shape != (self.num_envs,) or not mask.any():
            raise ValueError(f"options['reset_mask'] needs {self.num_envs} flags, and one True.")
        return list(mask.tolist())

    def _split(self, actions: Any) -> list[Any]:
        return list(iterate(self.action_space, actions))

    def _observations(self, extras: list[Extras | None]) -> Any:
        space = self.single_observation_space
        if self._shares_observations:
            arrays = map(np.ndarray.copy, self._observed) if self.copy else iter(self._observed)
            return assemble(space, arrays)
        singles = [each for part in extras if part for each in part.observations or ()]
        batch = concatenate(space, singles, create_empty_array(space, self.num_envs))
        return deepcopy(batch) if self.copy else batch

    def _infos(self, extras: list[Extras | None]) -> dict[str, Any]:
        if not any(extras):
            return {}
        parts = [each and each.infos for each in extras]
        if (batched := infos.joined(parts, self.num_envs)) is not None:
            return batched
        batched = {}
        for share, part in zip(self._pool.shares, parts, strict=True):
            for index, info in part.entries(share) if isinstance(part, infos.Table) else part or ():
                batched = self._add_info(batched, info, index)
        return batched


def _call(env: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    found = env.get_wrapper_attr(name)
    return found(*args, **kwargs) if callable(found) else found


def _set(env: Any, name: str, value: Any) -> None:
    env.set_wrapper_attr(name, value)
