"""`SharedVectorEnv`: the vector for Gymnasium, from 0.29 on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import gymnasium.vector
import numpy as np
from gymnasium.error import AlreadyPendingCallError, NoAsyncCallError
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from envmeter.vector import arguments, attributes, generators, gymnasium_spaces, infos
from envmeter.vector.attributes import IS_BEFORE_1_0
from envmeter.vector.gymnasium_shard import BEFORE_1_0, NEXT_STEP, Extras, GymnasiumShard
from envmeter.vector.pool import Call, Pool, in_row_order
from envmeter.vector.recipes import EnvFn
from envmeter.vector.spaces import assemble, batch_layout, leaves

Step = tuple[Any, Any, Any, Any, dict[str, Any]]
Seeds = int | Sequence[int | None] | None

_MODES = getattr(gymnasium.vector, "AutoresetMode", None)
_POSITIONAL_ORDERS = (
    # `AsyncVectorEnv`'s order comes before `SyncVectorEnv`'s, since it is always safe to read a
    # single boolean as `shared_memory`.
    "shared_memory copy context daemon worker observation_mode autoreset_mode",
    "copy observation_mode autoreset_mode",
    "observation_space action_space shared_memory copy context daemon worker",
    "workers autoreset_mode copy context",
)


class SharedVectorEnv(VectorEnv):
    """A drop-in for `SyncVectorEnv` and `AsyncVectorEnv` that steps on all usable cores.

    It takes the arguments of either, by name or in their order, and also `workers`.

    Args:
        env_fns: A function for each environment, which builds it in a worker.
        workers: The number of worker processes. By default there is one for each usable core.
        copy: If false, the next call overwrites the observations.
        context: "fork" to fork the workers. Otherwise each is a new interpreter.
        autoreset_mode: When an environment is reset after its last step, as in Gymnasium.
        observation_mode: "same", "different", or a pair of spaces, as in Gymnasium.
        observation_space, action_space: The spaces of one environment, as in Gymnasium 0.29.
        shared_memory, daemon: Accepted for compatibility, and ignored.
    """

    def __init__(self, env_fns: Iterable[EnvFn], *in_order: Any, **by_name: Any) -> None:
        self._set_up(list(env_fns), **arguments.named(in_order, _POSITIONAL_ORDERS, by_name))

    def _set_up(
        self,
        env_fns: list[EnvFn],
        workers: int | None = None,
        copy: bool = True,
        context: str | None = None,
        autoreset_mode: Any = None,
        observation_mode: Any = "same",
        observation_space: Any = None,
        action_space: Any = None,
        shared_memory: bool = True,
        daemon: bool = True,
        worker: None = None,
    ) -> None:
        if worker is not None:
            raise ValueError("A worker function of your own cannot be used: leave `worker` out.")
        self.env_fns, self.copy, self.observation_mode = env_fns, copy, observation_mode
        mode = self._choose_mode(autoreset_mode)
        self._pending: tuple[str, Callable[[float | None], Any]] | None = None
        self._pool = pool = Pool(GymnasiumShard, env_fns, workers, context)
        try:
            first, self.workers = pool.descriptions[0], len(pool.shares)
            batched, single, actions = gymnasium_spaces.of_vector(
                pool.descriptions, observation_mode, observation_space, action_space
            )
            base_arguments = [pool.size, single, actions] if IS_BEFORE_1_0 else []
            super().__init__(*base_arguments)
            self.num_envs, self.render_mode = pool.size, first.render_mode
            self.metadata = {**first.metadata}
            if _MODES:
                self.metadata["autoreset_mode"] = self.autoreset_mode
            self.observation_space, self.single_observation_space = batched, single
            self.action_space, self.single_action_space = batch_space(actions, pool.size), actions
            self._share_memory(mode)
        except BaseException:
            pool.close()
            raise

    def reset(self, *, seed: Seeds = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Reset all environments, or those of `options["reset_mask"]`. An int seeds the first."""
        with self._pool.lock:
            self._pending = None
            return self._reset_result(self._start_reset(seed, options), None)

    def step(self, actions: Any) -> Step:
        with self._pool.lock:
            self._refuse_if_pending("step")
            return self._step_result(self._start_step(actions), None)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each environment, or read an attribute that is not callable."""
        return self._start_call(name, args, kwargs)(None)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each environment. A list or a tuple holds a value for each."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"Got {len(values)} values for {self.num_envs} environments.")
        self._pool.apply(
            attributes.assign, [(row, (name, value)) for row, value in enumerate(values)]
        )

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def reset_async(self, seed: Seeds = None, options: Any = None) -> None:
        with self._pool.lock:
            self._refuse_if_pending("reset_async")
            self._pending = "reset", partial(self._reset_result, self._start_reset(seed, options))

    def reset_wait(self, timeout: float | None = None, **_: Any) -> Any:
        return self._wait("reset", timeout)

    def step_async(self, actions: Any) -> None:
        """Start a step, and return at once."""
        with self._pool.lock:
            self._refuse_if_pending("step_async")
            self._pending = "step", partial(self._step_result, self._start_step(actions))

    def step_wait(self, timeout: float | None = None) -> Any:
        """Return the step's result. Raises `multiprocessing.TimeoutError` after `timeout`."""
        return self._wait("step", timeout)

    def call_async(self, name: str, *args: Any, **kwargs: Any) -> None:
        with self._pool.lock:
            self._refuse_if_pending("call_async")
            self._pending = "call", self._start_call(name, args, kwargs)

    def call_wait(self, timeout: float | None = None) -> Any:
        return self._wait("call", timeout)

    def close_extras(self, timeout: float | None = None, terminate: bool = False) -> None:
        """Close the environments, waiting at most `timeout`. With `terminate`, kill the workers."""
        if hasattr(self, "_pool"):  # Gymnasium also closes a vector whose constructor failed.
            self._pool.close(0 if terminate else timeout)

    @property
    def np_random_seed(self) -> tuple[int, ...]:
        return self.get_attr("np_random_seed")

    @property
    def np_random(self) -> tuple[np.random.Generator, ...]:
        return self.get_attr("np_random")

    @property
    def envs(self) -> list[Any]:
        raise AttributeError("The environments are in other processes: use call and get_attr.")

    def _choose_mode(self, asked: Any) -> str:
        if _MODES:
            self.autoreset_mode = _MODES(asked or NEXT_STEP)
            return str(self.autoreset_mode.value)
        if asked is not None:
            raise TypeError("autoreset_mode needs Gymnasium 1.1 or later.")
        return BEFORE_1_0 if IS_BEFORE_1_0 else NEXT_STEP

    def _share_memory(self, mode: str) -> None:
        single, actions = self.single_observation_space, self.single_action_space
        size = self.num_envs
        outcome = [((size,), np.dtype(kind)) for kind in (np.float64, np.bool_, np.bool_)]
        layout = [*outcome, *(batch_layout(single, size) or ())]
        arrays = self._pool.files.results.arrays(layout)
        self._rewards, self._terminated, self._truncated, *self._observed = arrays
        self._has_fixed_actions = batch_layout(actions, size) is not None
        self._order = np.argsort(np.concatenate(self._pool.shares))
        self._pool.call("prepare", layout, single, actions, mode)

    def _refuse_if_pending(self, method: str) -> None:
        if self._pending:
            name = self._pending[0]
            raise AlreadyPendingCallError(f"Call {name}_wait before {method}.", name)

    def _wait(self, name: str, timeout: float | None) -> Any:
        with self._pool.lock:
            if not self._pending or self._pending[0] != name:
                raise NoAsyncCallError(f"Call {name}_async before {name}_wait.", name)
            (_, result), self._pending = self._pending, None
            return result(timeout)

    def _start_reset(self, seed: Seeds, options: Any) -> Call:
        if seed is None or isinstance(seed, int):
            seeds = [None if seed is None else seed + row for row in range(self.num_envs)]
        elif len(seeds := list(seed)) != self.num_envs:
            raise ValueError(f"Got {len(seeds)} seeds for {self.num_envs} environments.")
        mask, global_seeds = [True] * self.num_envs, None
        if _MODES and options is not None and "reset_mask" in options:
            # The mask is removed from the caller's dict, as in Gymnasium's vectors. Wrappers would
            # notice a difference.
            mask = _checked_mask(options.pop("reset_mask"), self.num_envs)
        else:
            global_seeds = generators.from_trainer()

        def arguments_of(rows: list[int]) -> tuple[Any, ...]:
            return [seeds[row] for row in rows], options, [mask[row] for row in rows], global_seeds

        return self._pool.start("reset", arguments_of)

    def _start_step(self, actions: Any) -> Call:
        arrays = leaves(self.single_action_space, actions) if self._has_fixed_actions else None
        return self._pool.start_step(arrays, lambda: list(iterate(self.action_space, actions)))

    def _start_call(
        self, name: str, args: Any, kwargs: Mapping[str, Any]
    ) -> Callable[[float | None], tuple[Any, ...]]:
        calls = [(row, (name, args, kwargs)) for row in range(self.num_envs)]
        results = self._pool.start_apply(attributes.call_or_get, calls)
        return lambda timeout: tuple(results(timeout))

    def _reset_result(self, call: Call, timeout: float | None) -> tuple[Any, dict[str, Any]]:
        extras = self._pool.finish(call, timeout)
        return self._observations(extras), self._infos(extras)

    def _step_result(self, call: Call, timeout: float | None) -> Step:
        extras = self._pool.finish(call, timeout)
        return (
            self._observations(extras),
            self._rewards.copy(),
            self._terminated.copy(),
            self._truncated.copy(),
            self._infos(extras) if any(extras) else {},
        )

    def _observations(self, extras: list[Any]) -> Any:
        space = self.single_observation_space
        if self._observed:
            arrays = map(np.ndarray.copy, self._observed) if self.copy else iter(self._observed)
            return assemble(space, arrays)
        singles = in_row_order(self._pool.shares, [observations for _, observations in extras])
        return concatenate(space, singles, create_empty_array(space, self.num_envs))

    def _infos(self, extras: list[Extras]) -> dict[str, Any]:
        parts = [part[0] if part else [] for part in extras]
        if (batched := infos.joined(parts, self._order)) is not None:
            return batched
        entries: infos.Entries = []
        for rows, part in zip(self._pool.shares, parts, strict=True):
            entries += (
                zip(rows, part.infos(), strict=True) if isinstance(part, infos.Table) else part
            )
        batched = {}
        for row, info in sorted(entries, key=itemgetter(0)):
            batched = self._add_info(batched, info, row)
        return batched


def _checked_mask(mask: Any, size: int) -> list[bool]:
    if not isinstance(mask, np.ndarray) or mask.dtype != np.bool_:
        raise TypeError("options['reset_mask'] must be a NumPy array of dtype bool.")
    if mask.shape != (size,) or not mask.any():
        raise ValueError(f"options['reset_mask'] needs {size} flags, and one True.")
    return list(mask.tolist())
