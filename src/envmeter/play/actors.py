"""Who plays: random actions, a list, a policy, a model, a log or a script.

Each actor plays in two ways. In the episode loop, a study sees every step. In an adapter's timed
loop, nothing is looked at.
"""

import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import cycle
from typing import TYPE_CHECKING, Any

from envmeter.adapters.base import Adapter, Chooser, tensors
from envmeter.adapters.base.actions import TimedChooser
from envmeter.errors import UsageError
from envmeter.play.batches import Batcher
from envmeter.play.episodes import Episode, TimeStep
from envmeter.targets import parameters

if TYPE_CHECKING:
    from envmeter.play.loop import EpisodeLoop

PRESAMPLED = 251
"""How many actions or batches are drawn ahead. It is prime, so that episodes do not align."""


class Actor(ABC):
    makes_up_actions = False
    """Whether its actions are envmeter's own, which an environment may fairly refuse."""
    is_seeded = True
    """Whether an action seed fixes its actions. If not, a replay needs a recording of them."""
    takes_time = False
    """Whether choosing an action takes time that a timing should report."""
    episode_count: int | None = None
    """How many episodes it has, if they run out."""

    @property
    def at_random(self) -> "Actor":
        """The actor for experiments that need random actions."""
        return self

    @abstractmethod
    def choose(self, loop: "EpisodeLoop") -> Any:
        """Return the action to take after the loop's last time step."""

    def timesteps(self, loop: "EpisodeLoop", episode: Episode) -> Iterator[TimeStep]:
        """Play one episode in the loop."""
        yield loop.reset(episode)
        yield from loop.steps()

    def driver(self, adapter: Adapter) -> Adapter:
        """Return the adapter whose `advance` plays as this actor does, for timing."""
        return adapter

    def attach(self, driver: Adapter, seed: int, clock: Callable[[], float] | None = None) -> None:
        """Give a driver its actions, after its first reset.

        With a `clock`, the time spent in a policy, or in choosing under a mask, is added up.
        """
        driver.actions_are_made_up = self.makes_up_actions
        choose = self._chooser(driver, seed)
        takes_time = driver.masked or self.takes_time
        driver.choose = TimedChooser(choose, clock) if clock and takes_time else choose

    @abstractmethod
    def _chooser(self, adapter: Adapter, seed: int) -> Chooser: ...


class RandomActor(Actor):
    """Takes random actions, which are legal wherever the environment says what is legal."""

    makes_up_actions = True

    def choose(self, loop: "EpisodeLoop") -> Any:
        return loop.sample_own()

    def _chooser(self, adapter: Adapter, seed: int) -> Chooser:
        return adapter.random_actions(seed)


class DelayedActor(RandomActor):
    """Stands for a model in a timing: it sleeps before each random action or batch."""

    takes_time = True

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    @cached_property
    def at_random(self) -> Actor:
        return RandomActor()

    def _chooser(self, adapter: Adapter, seed: int) -> Chooser:
        at_random = adapter.random_actions(seed)

        def after_a_wait(observation: Any, info: Any) -> Any:
            time.sleep(self._seconds)
            return at_random(observation, info)

        return after_a_wait


class ListActor(Actor):
    """Draws from the user's `--actions`, which are all taken to be legal."""

    def __init__(self, given: Any) -> None:
        """`given` is a list, a dict by name, or a function that returns one."""
        self._given = given
        self._named: dict[str, Any] = {}

    def named(self, env: Any) -> dict[str, Any]:
        """Return the actions by their names. A function may need the environment to list them."""
        if not self._named:
            given = self._given
            if callable(given):
                given = given(env) if parameters(given) else given()
            if not isinstance(given, Mapping | list | tuple) or not given:
                raise UsageError(
                    "--actions must give a list of actions, or a dict of them by name."
                )
            pairs = given.items() if isinstance(given, Mapping) else ((repr(a), a) for a in given)
            self._named = {str(name): action for name, action in pairs}
        return self._named

    def choose(self, loop: "EpisodeLoop") -> Any:
        action = self._draw(loop.adapter, loop.random, loop.batcher)
        convert = tensors.actions_like(loop.last.outcome.observation)
        return convert(action) if loop.batcher else action

    def _chooser(self, adapter: Adapter, seed: int) -> Chooser:
        rng, batcher = random.Random(seed), Batcher(adapter) if adapter.vector else None
        count = PRESAMPLED if adapter.size <= 256 else 31
        ring = cycle([adapter.typed(self._draw(adapter, rng, batcher)) for _ in range(count)])
        if batcher:
            return lambda observation, info: tensors.actions_like(observation)(next(ring))
        return lambda observation, info: next(ring)

    def _draw(self, adapter: Adapter, rng: random.Random, batcher: Batcher | None) -> Any:
        actions = list(self.named(adapter.env).values())
        if batcher is None:
            return rng.choice(actions)
        return batcher.stack(rng.choices(actions, k=batcher.size))


class UsersActor(Actor):
    """The base of the actors that run the user's own code or data, which no seed of ours fixes."""

    is_seeded = False

    def __init__(self, at_random: Actor) -> None:
        self._at_random = at_random

    @property
    def at_random(self) -> Actor:
        return self._at_random


class PolicyActor(UsersActor):
    """Asks the user's `--policy`, which may answer in plain text or with a dict."""

    takes_time = True

    def __init__(self, policy: Callable[[Any], Any], at_random: Actor) -> None:
        super().__init__(at_random)
        self._policy = policy

    def choose(self, loop: "EpisodeLoop") -> Any:
        observation = loop.last.outcome.observation
        if loop.batcher:
            return loop.batcher.ask(self._policy, observation)
        return self._policy(observation)

    def _chooser(self, adapter: Adapter, seed: int) -> Chooser:
        policy, typed = self._policy, adapter.typed
        if adapter.vector:
            ask = Batcher(adapter).ask
            return lambda observation, info: ask(policy, observation)
        return lambda observation, info: typed(policy(observation))
