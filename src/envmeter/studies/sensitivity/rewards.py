"""Which number counts as the reward, and how an environment names its tasks."""

from collections.abc import Mapping
from enum import EnumMeta
from itertools import islice
from typing import Any

from envmeter.adapters.base import wrappers
from envmeter.adapters.base.protocol import Outcome
from envmeter.model import Json
from envmeter.targets.source import parameters

MOST_TASKS = 10_000


class Signal:
    """The reward, in one of the environment's reward spaces if so named; or an entry of `info`."""

    def __init__(self, env: Any, name: str | None) -> None:
        self.key = None if name in (None, "reward") else name
        self.known = ["reward"]
        for layer in wrappers.layers(env):
            spaces = wrappers.own_attribute(layer, "reward_spaces") or getattr(
                wrappers.own_attribute(layer, "reward"), "spaces", ()
            )
            self.known += map(str, spaces)
            if self.key in spaces:
                layer.reward_space, self.key = self.key, None

    def find(self, outcome: Outcome) -> Any:
        """None where this step's `info` lacks the entry. A dot goes one level deeper."""
        if self.key is None:
            return outcome.reward
        if isinstance(outcome.info, Mapping) and self.key in outcome.info:
            return outcome.info[self.key]
        found = outcome.info
        for part in self.key.split("."):
            found = found.get(part) if isinstance(found, Mapping) else None
        return found

    def __call__(self, outcome: Outcome) -> float:
        value = self.find(outcome)
        return 0.0 if value is None else float(value.item() if hasattr(value, "item") else value)


def listed_tasks(env: Any) -> list[Json]:
    found = next(filter(None, (listing(each, "tasks") for each in wrappers.layers(env))), [])
    return [each if isinstance(each, str | int | float) else str(each) for each in found]


def listing(owner: Any, name: str) -> list[Any]:
    """What an attribute or method lists. One of that name may well mean something else."""
    try:
        found = wrappers.own_attribute(owner, name)
        if isinstance(found, EnumMeta):
            return list(found.__members__)
        found = found() if callable(found) else found
        return [] if hasattr(found, "shape") else list(islice(found, MOST_TASKS + 1))
    except (TypeError, ValueError):
        return []


def task_argument(env: Any) -> str | None:
    """The argument of `reset`, or the option, that picks a task, if the environment shows it."""
    stack = wrappers.layers(env)
    declared = next(
        filter(None, (wrappers.own_attribute(each, "task_arg") for each in stack)), None
    )
    usual = next(
        (name for name in ("benchmark", "task") if name in parameters(stack[-1].reset)), None
    )
    return declared or usual or ("task" if listed_tasks(env) else None)
