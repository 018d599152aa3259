"""A player whose random actions are the same on both sides of a comparison of data."""

from typing import Any

from envmeter.adapters.base import NO_TASK, Adapter, Outcome, Task, replies
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.vector import Vector
from envmeter.model import Json
from envmeter.play import portable_actions
from envmeter.play.all_rows import AllRowsPlayer
from envmeter.play.batches import plays_batches
from envmeter.play.first_row import FirstRowPlayer


class PortablePlayer(Player):
    """Hides what libraries do differently: sampling, batches, and resets within the last step."""

    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter.env)
        self._inner = _single_player(adapter)
        self.takes_transcript = self._inner.takes_transcript
        self._random: portable_actions.RandomActions | None = None
        self._started = False

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        outcome = self._inner.reset(seed, task) if task else self._inner.reset(seed)
        if not self._started:  # Some spaces are known only after a reset.
            self._started, space = True, self._inner.action_space()
            if portable_actions.describe(space) and not isinstance(self._inner, AllRowsPlayer):
                self._random = portable_actions.RandomActions(space)
        return outcome

    def seed_actions(self, seed: int) -> None:
        if not isinstance(self._inner, FirstRowPlayer):  # Golden files hold one stream of those.
            self._inner.seed_actions(seed)
        if self._random:
            self._random.seed(seed)

    def sample(self) -> Any:
        # In a game of several agents, each may have a space of its own.
        if self._random is None or not self._inner.has_one_action_space:
            return self._inner.sample()
        if (mask := self._inner.mask()) is None:
            return self._random.any()
        return self._random.legal(mask) if self._random.can_follow_masks() else self._inner.sample()

    def step(self, action: Any) -> Outcome:
        outcome = replies.player_outcome(self._inner.step(action))
        self.agent_rewards = self._inner.agent_rewards
        return self._inner.last_step_of(outcome)

    def mask(self) -> Any:
        return self._inner.mask()

    def action_from(self, logged: Json) -> Any:
        return self._inner.action_from(logged)

    def action_space(self) -> Any:
        return self._inner.action_space()

    def observation_space(self) -> Any:
        return self._inner.observation_space()


def _single_player(adapter: Adapter) -> Player:
    if isinstance(adapter, Vector) and adapter.is_simulator and adapter.resets_within_step:
        return AllRowsPlayer(adapter)
    return FirstRowPlayer(adapter) if plays_batches(adapter) else adapter.player()
