"""Random actions and action masks. Sampling can cost more than a step, so it is done ahead."""

import copy
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import cycle, islice
from typing import Any

from envmeter.adapters.base.tensors import to_host
from envmeter.errors import Unsupported

Chooser = Callable[[Any, Any], Any]
"""`choose(observation, info)` returns the action, or the batch of actions."""

MASK_KEY = "action_mask"
MASK_ATTRIBUTES = ("action_masks", "action_mask", "valid_action_mask")


def presampled(sample: Callable[[], Any], size: int = 1) -> Chooser:
    """Cycle through presampled actions. The length is prime, so that episodes do not align."""
    ring = cycle([sample() for _ in range(1009 if size == 1 else 251 if size <= 256 else 31)])

    def choose(observation: Any, info: Any) -> Any:
        return next(ring)

    choose.ring = ring  # type: ignore[attr-defined]
    return choose


def stream(choose: Chooser, seen: Callable[[], tuple[Any, Any]], count: int) -> Iterator[Any]:
    """Yield the next actions, for a loop so fast that even one call per step would show.

    `seen` returns the latest observation and info. Presampled actions never need it.
    """
    ring = getattr(choose, "ring", None)
    return islice(ring, count) if ring else (choose(*seen()) for _ in range(count))


class TimedChooser:
    """Adds up the time spent choosing, for a policy or a mask whose cost is reported."""

    def __init__(self, choose: Chooser, clock: Callable[[], float]) -> None:
        self._choose = choose
        self._clock = clock
        self.seconds = 0.0

    def __call__(self, observation: Any, info: Any) -> Any:
        start = self._clock()
        action = self._choose(observation, info)
        self.seconds += self._clock() - start
        return action


class Sampler:
    """Random actions from a Gym or Gymnasium space, which it seeds."""

    def __init__(self, space: Any, seed: int) -> None:
        self.space = space
        self._discrete = is_discrete(space)
        self._start = int(getattr(space, "start", 0)) if self._discrete else 0
        self.seed(seed)

    @classmethod
    def on_copy(cls, space: Any) -> "Sampler":
        """Sample from a private copy of the space. Not for timing: see `own_attribute`."""
        with suppress(TypeError):  # A space that cannot be copied is used as it is.
            space = copy.deepcopy(space)
        return cls(space, 0)

    def seed(self, seed: int) -> None:
        if hasattr(self.space, "seed"):
            self.space.seed(seed)
        self._random = random.Random(seed)

    def any(self) -> Any:
        if hasattr(self.space, "sample"):
            return self.space.sample()
        if not self._discrete:
            raise Unsupported("its action space cannot be sampled: give --policy or --episode")
        # The space only imitates Gym's, as Crafter's does.
        return self._start + self._random.randrange(self.space.n)

    def legal(self, mask: Any) -> Any:
        """Return a random action that the mask allows. With no mask, any action is allowed."""
        if mask is None:
            return self.any()
        if not self._discrete:
            return self.space.sample(mask=as_gymnasium_mask(self.space, mask))
        flags = mask.tolist() if hasattr(mask, "tolist") else mask
        legal = [index for index, allowed in enumerate(flags) if allowed]
        if not legal:
            raise ValueError("the action mask allows no action, yet the episode has not ended")
        return self._start + legal[int(self._random.random() * len(legal))]


def is_discrete(space: Any) -> bool:
    return hasattr(space, "n") and getattr(space, "shape", ()) == ()


def as_gymnasium_mask(space: Any, mask: Any) -> Any:
    """Convert an action mask to the form that Gymnasium's `space.sample` takes."""
    import numpy as np

    if isinstance(mask, Mapping):
        return {key: as_gymnasium_mask(space[key], mask.get(key)) for key in space}
    if mask is None:
        return None
    if not hasattr(space, "nvec") and not hasattr(space, "spaces"):
        flags = np.asarray(to_host(mask), dtype=np.int8)
        if space.shape and flags.size == 2 * np.prod(space.shape):
            # MultiBinary, with whether 0 and whether 1 is allowed. For Gymnasium, 2 means either.
            zero, one = np.moveaxis(flags.reshape(*space.shape, 2), -1, 0)
            return (one + (zero & one)).astype(np.int8)
        return flags
    if hasattr(space, "nvec") and np.ndim(mask[0]) == 0:  # One flat mask for all dimensions.
        mask = np.split(np.asarray(to_host(mask)), np.cumsum(space.nvec)[:-1])
    return tuple(as_gymnasium_mask(space[index], part) for index, part in enumerate(mask))
