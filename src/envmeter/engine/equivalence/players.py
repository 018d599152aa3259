"""Opens a player that takes the same actions on both sides, whatever their libraries."""

from collections.abc import Callable
from typing import Any

from envmeter.adapters.base import NO_TASK, Adapter, Outcome, Player, Task
from envmeter.engine.equivalence import actions
from envmeter.engine.equivalence.lane import Lane
from envmeter.engine.replay.players import open_player, plays_batches
from envmeter.model import Case, Json


class SidePlayer(Player):
    """Draws portable random actions, or asks the policy. A vector is played by its first lane."""

    def __init__(self, adapter: Adapter, case: Case, policy: Callable[[Any], Any] | None) -> None:
        super().__init__(adapter.env)
        self._inner = Lane(adapter) if plays_batches(adapter) else open_player(adapter, case)
        self._policy = policy
        self._random: actions.RandomActions | None = None
        self.described_space: Json = None
        self._started = False

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        self._last = self._inner.reset(seed, task)
        if not self._started:  # Some spaces are known only after a reset.
            self._started, space = True, self._inner.action_space()
            self.described_space = actions.describe(space)
            self._random = actions.RandomActions(space) if self.described_space else None
        return self._last

    def seed_actions(self, seed: int) -> None:
        self._inner.seed_actions(seed)
        if self._random:
            self._random.seed(seed)

    def sample(self) -> Any:
        if self._policy:
            return self._policy(self._last.observation)
        # In a game of several agents, each may have a space of its own.
        if self._random is None or not self._inner.has_one_action_space:
            return self._inner.sample()
        if (mask := self._inner.mask()) is None:
            return self._random.any()
        return self._random.legal(mask) if self._random.can_follow_masks() else self._inner.sample()

    def step(self, action: Any) -> Outcome:
        self._last = self._inner.last_step_of(self._inner.step(action))
        return self._last
