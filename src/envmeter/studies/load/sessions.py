"""Sessions that think, call and wait for their group, each on a thread of its own."""

import math
import random
import threading
import time
from array import array
from collections.abc import Callable
from itertools import count
from typing import Any

from envmeter.adapters.base import Adapter
from envmeter.adapters.base.replies import error_in
from envmeter.errors import Unsupported, UsageError
from envmeter.play.actors import Actor
from envmeter.play.episode_actors import ScriptActor
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.load.results import Load

Z_99 = 2.326
AFTER_ERROR_S = 0.05
"""A pause, so that calls which fail at once do not flood the server."""

now = time.perf_counter


class _Stopped(BaseException):
    """Raised inside a session's script to end it when the load is over."""


class Calls:
    """When each call was due, and when its reply came. Arrays keep millions of them small."""

    def __init__(self) -> None:
        self.due, self.done = array("d"), array("d")

    def add(self, due: float, done: float) -> None:
        self.done.append(done)
        self.due.append(due)

    def latencies(self, start: float, end: float) -> list[float]:
        pairs = zip(self.due, self.done, strict=False)
        return [done - due for due, done in pairs if start <= due < end]


class Session:
    def __init__(
        self,
        adapter: Adapter,
        actor: Actor,
        load: Load,
        seed: int,
        served: bool,
    ) -> None:
        self._timeout_s, self._served = load.timeout_s, served
        self.steps, self.resets, self.episode_ends = Calls(), Calls(), array("d")
        self.choices, self._last_reply = Calls(), now()
        """From each reply to the next step, which is the time of the policy or the model."""
        self.errors: list[tuple[float, str]] = []
        self.waits: list[tuple[float, float]] = []
        self.pending: float | None = None
        """When the call that is under way was due."""
        self.lost = self._failed = False
        self.fault: BaseException | None = None
        """What the user's own code raised."""
        self._think, self._seed, self._random = load.think, seed, random.Random(seed)
        self._stopping = threading.Event()
        self._loop = EpisodeLoop(adapter, actor, intercept=self._call)
        adapter.actions_are_made_up = False  # Each error is counted here, whatever was raised.
        self._picks_own_seeds = isinstance(actor, ScriptActor)
        if not self._picks_own_seeds:
            self._loop.open()

    def run(self, first: int, stride: int, group: threading.Barrier) -> None:
        try:
            for index in count(first, stride):
                self.waits.append((began := now(), math.inf))
                group.wait()
                self.waits[-1] = began, now()
                self._episode(index)
        except (_Stopped, threading.BrokenBarrierError):
            pass
        except BaseException as error:
            self.fault = error

    def stop(self) -> None:
        self._stopping.set()

    def _episode(self, index: int) -> None:
        self._failed = False
        try:
            if not self.lost:
                self._play(index)
                self.episode_ends.append(now())
                return
        except (Unsupported, UsageError):
            raise
        except Exception:
            if not self._failed:  # After an error, a script may well fail on the reply.
                raise
        self._sleep_until(now() + AFTER_ERROR_S)

    def _play(self, index: int) -> None:
        seed = self._seed + index
        episode = Episode(None if self._picks_own_seeds else seed, seed, number=index)
        for _ in self._loop.timesteps([episode]):
            pass

    def _call(self, name: str, call: Callable[[], Any]) -> Any:
        """Make a reset at once, or a step after thinking, and note when it was due and done."""
        log = self.steps if name == "step" else self.resets
        if name == "step":
            self.choices.add(self._last_reply, now())
        self.pending = due = now() + (self._thinking_s() if name == "step" else 0.0)
        try:
            self._sleep_until(due)
            reply = call()
        except (Unsupported, UsageError):
            raise
        except Exception as error:
            self._note_error(due, f"{type(error).__name__}: {error}"[:300])
            self.lost = self._served and isinstance(error, ConnectionError)
            raise
        else:
            done = now()
            late = (
                f"no reply within {self._timeout_s:g} s" if done - due > self._timeout_s else None
            )
            if message := error_in(reply) or late:
                self._note_error(due, message)
            else:
                log.add(due, done)
            return reply
        finally:
            self.pending, self._last_reply = None, now()

    def _note_error(self, due: float, message: str) -> None:
        known = self.errors and self.errors[-1][1] == message
        self.errors.append((due, self.errors[-1][1] if known else message))
        self._failed = True

    def _thinking_s(self) -> float:
        if len(self._think) < 2:
            return sum(self._think)
        median, p99 = self._think
        return median * self._random.lognormvariate(0, math.log(p99 / median) / Z_99)

    def _sleep_until(self, moment: float) -> None:
        left_s = moment - now()
        if self._stopping.wait(left_s) if left_s > 0 else self._stopping.is_set():
            raise _Stopped
