"""Plays the same cycle over and over in the worker: some steps, and then a reset."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from envmeter.adapters.base import Adapter, Player
from envmeter.engine.replay import play
from envmeter.engine.replay.play import Episode

SPEED_STEPS = 6


@dataclass(frozen=True)
class Played:
    steps: int
    seconds: float
    ended: bool


@dataclass(frozen=True)
class Speed:
    step_s: float
    reference_s: float
    """The time of a fixed piece of plain Python, which shows the machine's current speed."""


class Cycles(ABC):
    def __init__(self, heartbeat: Callable[[], None]) -> None:
        self._heartbeat = heartbeat

    def play(self, most_steps: float = math.inf, longest_s: float = math.inf) -> Played:
        """Step to the episode's end, or to either limit.

        The reset comes last, so that what an episode holds until then does not look like a leak.
        """
        steps, ended, start = 0, False, time.perf_counter()
        while not ended and steps < most_steps and time.perf_counter() - start < longest_s:
            steps, ended = steps + 1, self._step()
            self._heartbeat()
        played = Played(steps, time.perf_counter() - start, ended)
        self._reset()
        self._heartbeat()
        return played

    def speed(self) -> Speed:
        """Time a few steps, and keep the best of several tries, since noise only adds time."""
        steps, reference = [], []
        for _ in range(9):
            played = self.play(SPEED_STEPS)
            steps.append(played.seconds / played.steps)
            start = time.perf_counter()
            sum(each * each for each in range(5000))
            reference.append(time.perf_counter() - start)
        return Speed(min(steps), min(reference))

    @abstractmethod
    def _step(self) -> bool:
        """Take a step, and return whether the episode has ended."""

    @abstractmethod
    def _reset(self) -> None: ...


class RandomCycles(Cycles):
    """Uses the adapter's own loop, which every adapter has."""

    def __init__(self, adapter: Adapter, seed: int, heartbeat: Callable[[], None]) -> None:
        super().__init__(heartbeat)
        self._adapter, self._ended = adapter, 0
        adapter.reset(seed)
        adapter.choose = adapter.random_actions(seed)

    def _step(self) -> bool:
        self._ended += self._adapter.advance(1).episodes
        return self._ended >= self._adapter.size

    def _reset(self) -> None:
        self._ended = 0
        self._adapter.reset()


class ReplayedCycles(Cycles):
    """Uses a player, for the user's own actions."""

    def __init__(
        self, player: Player, episodes: Iterator[Episode], heartbeat: Callable[[], None]
    ) -> None:
        super().__init__(heartbeat)
        self._player, self._episodes = player, episodes
        self._reset()

    def _step(self) -> bool:
        move = next(self._moves, None)
        return move is None or move.ends > 0

    def _reset(self) -> None:
        self._moves = play.moves(self._player, [next(self._episodes)])
        next(self._moves)
