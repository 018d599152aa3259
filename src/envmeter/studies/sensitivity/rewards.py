"""Reads the reward signal from a step."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from envmeter.adapters.base import Outcome, wrappers


class Reward(tuple[float, ...]):
    """One number for each objective. Most environments have one."""

    def plus(self, other: "Reward") -> "Reward":
        return Reward(a + b for a, b in zip_longest(self, other, fillvalue=0.0))

    @property
    def total(self) -> float:
        return sum(self)

    @property
    def objectives(self) -> list[float | None]:
        """The reward of each objective, if there are several."""
        return list(self) if len(self) > 1 else []


class Signal:
    """Reads what `--reward` names: the reward, one of the reward spaces, or an entry of `info`."""

    def __init__(self, env: Any, name: str | None) -> None:
        self.key = None if name in (None, "reward") else name
        self.known = ["reward"]
        for layer in wrappers.layers(env):
            spaces = wrappers.own_attribute(layer, "reward_spaces")
            spaces = spaces or getattr(wrappers.own_attribute(layer, "reward"), "spaces", ())
            self.known += map(str, spaces)
            if self.key in spaces:
                layer.reward_space, self.key = self.key, None

    def find(self, outcome: Outcome) -> Any:
        """Return the raw value, or None if `info` lacks it. A dotted key reads nested entries."""
        if self.key is None:
            return outcome.reward
        if isinstance(outcome.info, Mapping) and self.key in outcome.info:
            return outcome.info[self.key]
        value = outcome.info
        for part in self.key.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        return value

    def __call__(self, outcome: Outcome) -> Reward:
        value = self.find(outcome)
        value = value.tolist() if hasattr(value, "tolist") else 0.0 if value is None else value
        return Reward(map(float, value if isinstance(value, list | tuple) else [value]))
