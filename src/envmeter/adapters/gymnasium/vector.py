"""The adapter for Gymnasium vector environments, in all three autoreset modes."""

from dataclasses import replace
from traceback import extract_tb
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.spaces import Discrete
from gymnasium.vector import SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array

from envmeter.adapters.base import Chooser, Counts, Sampler, presampled, tensors, wrappers
from envmeter.adapters.base.episode_counter import EpisodeCounter, keep
from envmeter.adapters.base.masks import reader as mask_reader
from envmeter.adapters.base.vector import Vector
from envmeter.errors import Unsupported
from envmeter.model import Work


class GymnasiumVector(Vector):
    reseeds = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.size = int(env.num_envs)
        # Before Gymnasium 1.0, a vector was an `Env`, and reset within the step.
        usual = "SameStep" if isinstance(env, Env) else "NextStep"
        mode = getattr(env, "metadata", {}).get("autoreset_mode", usual)
        self.autoreset = getattr(mode, "value", mode)
        self.resets_within_step = self.autoreset == "SameStep"
        self.mask_attribute: str | None = None
        """The name under which each inner environment keeps its mask, if it does."""
        self.serial = isinstance(getattr(env, "unwrapped", None), SyncVectorEnv)
        if inner := self._inner():
            self.mask_attribute = (wrappers.mask_attribute(inner) or (None, None))[1]

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, VectorEnv)

    def reset(self, seed: int | None = None) -> None:
        self._observation, self._info = self.env.reset(seed=seed)
        self._counter = EpisodeCounter(self.size, resets_on_next_call=self.autoreset == "NextStep")
        self.synchronise()

    def restart(self, seed: int) -> tuple[Any, Any]:
        if self.autoreset == "Disabled":
            raise Unsupported("a vector that never resets by itself cannot be replayed")
        self.reset(seed)
        return self._observation, self._info

    def final_observation(self, info: Any, index: int) -> Any:
        batch = next((info[key] for key in ("final_obs", "final_observation") if key in info), None)
        return None if batch is None else row_of(batch, index)

    def first_mask(self) -> Any:
        masks = self._masks_by_attribute()
        return masks and masks(None, None)[0]

    def advance(self, calls: int) -> Counts:
        try:
            return self._advance(calls)
        except (TypeError, ValueError) as error:
            if extract_tb(error.__traceback__)[-1].name != "_add_info":
                raise
            raise Unsupported(
                "Gymnasium's vectors need each entry of info to keep its type and shape, and one "
                f"does not ({error}): drop or convert it in a wrapper"
            ) from None

    def _advance(self, calls: int) -> Counts:
        step, choose, manual = self.env.step, self.choose, self.autoreset == "Disabled"
        observation, info = self._observation, self._info
        flags = []
        for _ in range(calls):
            observation, _, terminated, truncated, info = step(choose(observation, info))
            ended = terminated | truncated
            flags.append(ended.tobytes() if type(ended) is np.ndarray else keep(ended))
            if manual and ended.any():
                observation, info = self.env.reset(options={"reset_mask": ended})
        self._observation, self._info = observation, info
        self.synchronise()
        return self._counter.count(flags)

    def random_actions(self, seed: int) -> Chooser:
        convert = tensors.actions_like(self._observation)
        masks = self._masks_by_attribute_or_data()
        if masks is None:
            # Batch the single space, since a wrapped EnvPool leaves `action_space` unbatched.
            sampler = Sampler(batch_space(self.single_action_space(), self.size), seed)
            return presampled(lambda: convert(sampler.any()), self.size)
        self.masked = True
        choose = legal_batches(self.single_action_space(), self.size, masks, seed)
        return lambda observation, info: convert(choose(observation, info))

    def describe(self) -> Work:
        outer = wrappers.describe(self.env)
        inner = wrappers.describe(env) if (env := self._inner()) else outer
        return replace(
            inner,
            observation=wrappers.space_text(self.single_observation_space()),
            action=wrappers.space_text(self.single_action_space()),
            wrappers=(*(outer.wrappers or ()), *(inner.wrappers or ())) if env else outer.wrappers,
        )

    def _masks_by_attribute_or_data(self) -> Chooser | None:
        latest = self._observation, self._info
        in_data = mask_reader(self, self.single_action_space(), *latest, batched=True)
        return in_data or self._masks_by_attribute()

    def _inner(self) -> Any:
        return next(iter(getattr(self.env.unwrapped, "envs", ())), None)

    def _masks_by_attribute(self) -> Chooser | None:
        if self.mask_attribute is None:
            return None
        return lambda observation, info: list(self.env.unwrapped.call(self.mask_attribute))


def legal_batches(space: Any, size: int, masks: Chooser, seed: int) -> Chooser:
    """Choose a legal action per environment. One that has ended may allow none, and ignores it."""
    if isinstance(space, Discrete):
        uniform, shape = np.random.default_rng(seed).random, (size, int(space.n))

        def choose_indices(observation: Any, info: Any) -> Any:
            batch = tensors.to_host(masks(observation, info))
            # `info` batches lists as object arrays.
            if getattr(batch, "dtype", None) == np.object_:
                batch = [np.ones(shape[1]) if mask is None else mask for mask in batch]
            allowed = np.asarray(batch, dtype=np.bool_)
            return (uniform(shape) + allowed).argmax(axis=1) + space.start

        return choose_indices

    sampler = Sampler(space, seed)

    def choose_each(observation: Any, info: Any) -> Any:
        batch = masks(observation, info)
        actions = [sampler.legal(row_of(batch, index)) for index in range(size)]
        return concatenate(space, actions, create_empty_array(space, size))

    return choose_each


def row_of(batch: Any, index: int) -> Any:
    """Take one environment's part of a batch, whose dicts and tuples are outermost."""
    if isinstance(batch, dict):
        return {key: row_of(part, index) for key, part in batch.items()}
    return (
        tuple(row_of(part, index) for part in batch) if isinstance(batch, tuple) else batch[index]
    )
