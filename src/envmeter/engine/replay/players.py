"""Opens a case's player: the adapter's own, or one that draws from the user's `--actions`."""

import random
from collections.abc import Mapping
from typing import Any

from envmeter.adapters.base import NO_TASK, Adapter, Outcome, Player, Task
from envmeter.errors import UsageError
from envmeter.model import Case
from envmeter.targets import addresses, parameters


def plays_batches(adapter: Adapter) -> bool:
    """Whether one action of its player is a whole batch, and so its play never ends."""
    return adapter.vector and not adapter.batches_itself


def open_player(adapter: Adapter, case: Case) -> Player:
    if case.play.actions is None:
        return adapter.player()
    found = addresses.load(case.play.actions, "--actions", or_data=True)
    if callable(found):
        found = found(adapter.env) if parameters(found) else found()
    if not isinstance(found, Mapping | list | tuple) or not found:
        raise UsageError("--actions must give a list of actions, or a dict of them by name.")
    named = found.items() if isinstance(found, Mapping) else ((repr(each), each) for each in found)
    return ListPlayer(adapter.player(), {str(name): action for name, action in named})


class ListPlayer(Player):
    """Draws from a list of typed actions, which are all taken to be legal."""

    def __init__(self, inner: Player, actions: dict[str, Any]) -> None:
        super().__init__(inner.env)
        self._inner, self.actions = inner, actions

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        return self._inner.reset(seed, task)

    def seed_actions(self, seed: int) -> None:
        self._random = random.Random(seed)

    def sample(self) -> Any:
        return self._random.choice(list(self.actions.values()))

    def step(self, action: Any) -> Outcome:
        return self._inner.step(action)

    def observation_space(self) -> Any:
        return self._inner.observation_space()
