"""Plays the same cycle over and over in the worker: some steps, and then a reset."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from envmeter.adapters.base import Adapter
from envmeter.play.actors import Actor
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop

SPEED_STEPS = 6


@dataclass(frozen=True)
class Cycle:
    steps: int
    seconds: float
    ended: bool


@dataclass(frozen=True)
class CyclesPlayed:
    lengths: list[int]
    seconds: float
    """Their time, less any waiting for a core."""


@dataclass(frozen=True)
class Speed:
    step_s: float
    reference_s: float
    """The time of a fixed piece of plain Python, which shows the machine's current speed."""


class Cycles(ABC):
    def __init__(self, heartbeat: Callable[[], None]) -> None:
        self._heartbeat = heartbeat

    def play(self, should_stop: Callable[[int], bool]) -> Cycle:
        """Step to the episode's end, or until `should_stop` is true of the steps so far.

        The reset comes last, so that what an episode holds until then does not look like a leak.
        """
        steps, ended, start = 0, False, time.perf_counter()
        while not ended and not should_stop(steps):
            steps, ended = steps + 1, self._step()
            self._heartbeat()
        played = Cycle(steps, time.perf_counter() - start, ended)
        self._reset()
        self._heartbeat()
        return played

    def speed(self) -> Speed:
        """Time a few steps, and keep the best of several tries, since noise only adds time."""
        steps, reference = [], []
        for _ in range(9):
            played = self.play(lambda steps: steps >= SPEED_STEPS)
            steps.append(played.seconds / played.steps)
            start = time.perf_counter()
            sum(n * n for n in range(5000))
            reference.append(time.perf_counter() - start)
        return Speed(min(steps), min(reference))

    @abstractmethod
    def _step(self) -> bool:
        """Take a step, and return whether the episode has ended."""

    @abstractmethod
    def _reset(self) -> None: ...


class RandomCycles(Cycles):
    """Uses the adapter's own loop, which every adapter has."""

    def __init__(
        self, adapter: Adapter, actor: Actor, seed: int, heartbeat: Callable[[], None]
    ) -> None:
        super().__init__(heartbeat)
        self._adapter, self._ended = adapter, 0
        adapter.reset(seed)
        actor.attach(adapter, seed)

    def _step(self) -> bool:
        self._ended += self._adapter.advance(1).episodes
        return self._ended >= self._adapter.size

    def _reset(self) -> None:
        self._ended = 0
        self._adapter.reset()


class ReplayedCycles(Cycles):
    """Replays the episodes of the user's policy, script or log."""

    def __init__(self, loop: EpisodeLoop, episodes: Iterator[Episode]) -> None:
        super().__init__(loop.heartbeat)
        self._loop, self._episodes = loop, episodes
        self._reset()

    def _step(self) -> bool:
        timestep = next(self._timesteps, None)
        return timestep is None or timestep.ends > 0

    def _reset(self) -> None:
        self._timesteps = self._loop.timesteps([next(self._episodes)])
        next(self._timesteps)
