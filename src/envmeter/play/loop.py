"""The one loop that steps episodes. Only the adapters' timed loops step an environment besides."""

import copy
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import Any

from envmeter.adapters.base import Adapter, Outcome, replies
from envmeter.adapters.base.player import Player
from envmeter.errors import Unsupported
from envmeter.model import Json
from envmeter.model.coverage import Coverage
from envmeter.play import values
from envmeter.play.actors import Actor
from envmeter.play.batches import Batcher, plays_batches
from envmeter.play.episodes import Episode, TimeStep, copy_of

MOST_REFUSALS = 500
"""After so many made-up actions in a row were refused, the next is not expected to do better."""

Observer = Callable[[TimeStep], None]
"""Sees each reset and step as it happens, before the environment can reuse its arrays."""
Intercept = Callable[[str, Callable[[], Any]], Any]
"""Is given "reset" or "step" and the call that does it. It must return that call's result."""


class EpisodeLoop:
    """Lets an actor play one live environment, or one vector, a step at a time."""

    last: TimeStep

    def __init__(
        self,
        adapter: Adapter,
        actor: Actor,
        heartbeat: Callable[[], None] = lambda: None,
        *,
        intercept: Intercept = lambda name, call: call(),
        open_player: Callable[[Adapter], Player] | None = None,
        ignored: tuple[str, ...] | None = None,
    ) -> None:
        """`open_player` replaces the adapter's own player by one that takes single actions."""
        self.adapter, self.actor = adapter, actor
        self.heartbeat, self.intercept = heartbeat, intercept
        self._open_player, self._ignored = open_player, ignored or ()
        is_batched = plays_batches(adapter) and open_player is None
        self.batcher = Batcher(adapter) if is_batched else None
        self.resets = 0
        """How many episodes it has begun."""
        self._seed = self._unseeded = self._refusals = 0
        adapter.actions_are_made_up = actor.makes_up_actions

    def play(
        self,
        episodes: Iterable[Episode],
        *observers: Observer,
        until: Callable[[Coverage, TimeStep], bool] = lambda coverage, timestep: False,
    ) -> Coverage:
        """Play episodes for any number of observers, until they run out or `until` is true."""
        coverage = Coverage()
        for timestep in self.timesteps(episodes):
            for observe in observers:
                observe(timestep)
            self._count(coverage, timestep)
            if until(coverage, timestep):
                break
        return coverage

    def timesteps(self, episodes: Iterable[Episode]) -> Iterator[TimeStep]:
        """Play episodes, and yield each reset and each step."""
        for episode in episodes:
            if episode.actions is None:
                yield from self.actor.timesteps(self, episode)
            else:
                yield self.reset(episode)
                yield from self.steps(episode.actions)

    def reset(self, episode: Episode) -> TimeStep:
        arguments = (episode.seed, episode.task) if episode.task else (episode.seed,)
        reply = self.intercept("reset", partial(self._player.reset, *arguments))
        outcome = reply if isinstance(reply, Outcome) else replies.reset_outcome(reply)
        self.seed_actions(episode.action_seed)
        return self.note_reset(episode, outcome)

    def replay(self, episode: Episode) -> TimeStep:
        """Go to the end of a recorded episode by the quickest way, unobserved."""
        start, actions = self.reset(episode), episode.actions or []
        if actions and (outcome := self._player.skip(actions)):
            self.last = start._replace(step=len(actions), outcome=outcome)
        else:
            deque(self.steps(actions), maxlen=0)
        return self.last

    def steps(
        self, actions: Iterable[Any] | None = None, most: int | None = None
    ) -> Iterator[TimeStep]:
        """Go on in the current episode, to its end or for `most` steps. The actor chooses each
        action, unless `actions` are given; they are drawn one at a time, as they are needed."""
        if self.last.outcome.ended:
            return
        for action in islice(self._chosen() if actions is None else actions, most):
            given, start = copy_of(action), time.perf_counter()
            reply = self.intercept("step", partial(self._player.step, given))
            seconds, outcome = time.perf_counter() - start, replies.player_outcome(reply)
            if actions is None:  # Nothing else would tell when to stop.
                replies.understood(outcome)
            self._stop_if_all_are_refused(outcome)
            flags, agent_rewards = self._player.batch_flags(), self._player.agent_rewards
            yield self.note_step(action, given, outcome, seconds, flags, agent_rewards)
            if outcome.ended:
                return

    def note_reset(self, episode: Episode, outcome: Outcome) -> TimeStep:
        """Make the time step of a reset. A script calls this for those that it makes itself."""
        self.resets += 1
        if episode.seed is None:
            self._unseeded += 1
        else:
            self._seed, self._unseeded = episode.seed, 0
        self.last = TimeStep(episode, self._seed, self._unseeded, 0, outcome, ignored=self._ignored)
        self.heartbeat()
        return self.last

    def note_step(
        self,
        action: Any,
        action_after: Any,
        outcome: Outcome,
        seconds: float,
        flags: tuple[Any, Any] | None = None,
        agent_rewards: Any = None,
    ) -> TimeStep:
        """Make the time step of a step. A script calls this for those that it takes itself."""
        start, step = self.last.start, self.last.step + 1
        if flags is None:  # A script's episode is whole when the script returns.
            is_last_recorded = step == len(start.actions or ()) and not start.cut_short
            ends = int(outcome.ended or is_last_recorded)
        else:
            ends = int((flags[0] | flags[1]).sum())
        place = start, self._seed, self._unseeded, step
        self.last = TimeStep(
            *place,
            outcome,
            action,
            action_after,
            ends,
            flags,
            agent_rewards,
            seconds,
            self._ignored,
        )
        self.heartbeat()
        return self.last

    def seed_actions(self, seed: int) -> None:
        """Seed the random actions that are drawn from now on."""
        self._player.seed_actions(seed)
        self.random = random.Random(seed)

    def choose(self) -> Any:
        """Return the action that the actor takes now."""
        return self.actor.choose(self)

    def sample(self) -> Any:
        """Return a random action that is legal now: from the user's list, if there is one."""
        return self.actor.at_random.choose(self)

    def sample_own(self) -> Any:
        """Return a random action that is legal now, of those that the environment declares."""
        return self._player.sample()

    def copy(self) -> "EpisodeLoop":
        """Return a loop over a deep copy of the environment, in the same state."""
        twin = copy.copy(self)
        twin._player, twin.random = copy.deepcopy(self._player), copy.copy(self.random)
        return twin

    def open(self) -> None:
        """Prepare to take single actions. Raises `Unsupported` if the adapter cannot."""
        self._player  # noqa: B018

    @property
    def env(self) -> Any:
        return self._player.env

    @property
    def takes_transcript(self) -> bool:
        return self._player.takes_transcript

    def mask(self) -> Any:
        return self._player.mask()

    def action_space(self) -> Any:
        return self._player.action_space()

    def observation_space(self) -> Any:
        return self._player.observation_space()

    def action_from(self, logged: Json) -> Any:
        return self._player.action_from(logged)

    def right_action(self) -> Any:
        return self._player.right_action()

    @cached_property
    def _player(self) -> Player:
        """It is opened on first use, since a script needs none."""
        return self._open_player(self.adapter) if self._open_player else self.adapter.player()

    def _chosen(self) -> Iterator[Any]:
        while True:
            yield self.choose()

    def _stop_if_all_are_refused(self, outcome: Outcome) -> None:
        refusal = replies.refusal_in(outcome)
        self._refusals = self._refusals + 1 if refusal else 0
        if refusal and self._refusals >= MOST_REFUSALS:
            raise Unsupported(
                f"it refused {MOST_REFUSALS} made-up actions in a row ({refusal.message}). "
                "Give real ones, with --policy, --actions, --episode or --trajectories"
            )

    def _count(self, coverage: Coverage, timestep: TimeStep) -> None:
        if not timestep.step:
            return
        coverage.steps += self.adapter.size if self.batcher else 1
        coverage.episodes += timestep.ends
        if timestep.ends and timestep.agent_rewards is None:  # Agents may each end in another way.
            terminated, truncated = timestep.flags or timestep.outcome[2:4]
            coverage.terminated += _rows_with(terminated)
            coverage.truncated += _rows_with(truncated > terminated)
        rewards = values.leaves([timestep.outcome.reward, timestep.agent_rewards])
        if self.batcher:
            coverage.paid += max((_rows_with(reward) for _, reward in rewards), default=0)
        else:
            coverage.paid += any(_is_non_zero(reward) for _, reward in rewards)
        if error := replies.error_in(timestep.outcome):
            coverage.errors += 1
            coverage.first_error = coverage.first_error or error


def _rows_with(rewards: Any) -> int:
    """Count the rows of a batch whose reward is not zero."""
    if not getattr(rewards, "ndim", 0):
        return _is_non_zero(rewards)
    return int(rewards.reshape(len(rewards), -1).any(axis=1).sum())


def _is_non_zero(reward: Any) -> bool:
    return bool(reward.any() if hasattr(reward, "any") else reward)
