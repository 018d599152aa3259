"""Decides how long each slice of a case is, and when the case has played enough in a round."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence

from envmeter.engine.timing.interleaving import LONGEST_SLICE_S, UNITS_PER_SLICE
from envmeter.engine.timing.pace import Pace
from envmeter.engine.timing.probe import MANY_EPISODES, SlicePlan
from envmeter.engine.timing.results import Timing
from envmeter.engine.timing.worker_group import WorkerGroup
from envmeter.model import Failure


class Window(ABC):
    """What `interleave` schedules: the timed play of one case, or of two in lockstep."""

    groups: Sequence[WorkerGroup]
    sliced: bool

    @property
    @abstractmethod
    def progress(self) -> float: ...

    @property
    @abstractmethod
    def stride(self) -> float: ...

    @abstractmethod
    def run_slice(self) -> None: ...

    def is_whole(self, group: WorkerGroup) -> bool:
        """Return whether the group's slices so far cover whole episodes."""
        if not group.slices:
            return False
        last = group.slices[-1]
        if last.at_episode_end or last.episodes_per_env >= MANY_EPISODES:
            return True
        # Loops side by side cannot each stop at their own end: the first would count as idle.
        before = group.slices[-2].episodes_per_env if len(group.slices) > 1 else 0
        return group.loops > 1 and last.episodes_per_env >= 1 and last.episodes_per_env > before

    def outcomes(self) -> dict[WorkerGroup, Timing | Failure]:
        return {
            group: group.finish(
                sliced=self.sliced, whole=self.is_whole(group) and not _only_cut_episodes(group)
            )
            for group in self.groups
        }


class TimedWindow(Window):
    """Plays for the duration, and then to the end of an episode, but for at most `longest_s`."""

    def __init__(
        self, group: WorkerGroup, duration_s: float, longest_s: float, cpu: int | None = None
    ) -> None:
        """The slices of a single thread all start on `cpu`, whose caches then stay warm."""
        self.groups, self._group = [group], group
        self._duration_s, self._longest_s = duration_s, longest_s
        episode_s = 0.0 if group.failure else min(group.episode_s, longest_s)
        self._expected_s = max(duration_s, episode_s)
        self._slice_s = group.slice_seconds(self._expected_s)
        self.sliced = self._slice_s is not None
        self._cpu = cpu if self.sliced and group.single_threaded else None
        self._in_overtime = self._done = False

    @property
    def progress(self) -> float:
        if self._done or self._group.failure:
            return 1.0
        return _below_one(self._group.seconds / self._expected_s)

    @property
    def stride(self) -> float:
        return self._slice_s / self._expected_s if self._slice_s else 1.0

    def run_slice(self) -> None:
        self._run_one()
        while not self.sliced and self.progress < 1:
            self._run_one()

    def _run_one(self) -> None:
        group, usual_s = self._group, self._slice_s or math.inf
        length = 0.0 if self._in_overtime else max(self._duration_s - group.seconds, 0.0)
        self._in_overtime = length < 1.5 * usual_s
        length, overtime = (length if self._in_overtime else usual_s), 0.0
        if self._in_overtime and group.loops == 1:
            overtime = max(min(usual_s, self._longest_s - group.seconds - length), 0.0)
        elif self._in_overtime:
            length = length or min(usual_s, max(self._duration_s, self._expected_s / 20))
        group.run_slice(SlicePlan(group.lead_in_s, length, overtime, cpu=self._cpu))
        out_of_time = self._longest_s <= max(self._duration_s, 1.02 * group.seconds)
        self._done = self._in_overtime and (self.is_whole(group) or out_of_time)


class FixedWork(Window):
    """Plays the steps or episodes that the user asked for. Every one of them is timed."""

    def __init__(self, group: WorkerGroup, pace: Pace) -> None:
        self.groups, self._group, self._pace = [group], group, pace
        self._slice_s = group.slice_seconds(None)
        self.sliced = self._slice_s is not None

    @property
    def progress(self) -> float:
        group = self._group
        if group.failure or not group.slices or not group.slices[-1].work_left:
            return float(bool(group.failure or group.slices))
        if self._pace.steps:
            return 1 - group.slices[-1].work_left / self._pace.steps
        return group.seconds / (group.seconds + 1)  # Episodes end too seldom to schedule by.

    @property
    def stride(self) -> float:
        if not self.sliced:
            return 1.0
        mean = self.progress / len(self._group.slices) if self._group.slices else 1e-9
        return mean if self._pace.steps else mean * (1 - self.progress)

    def run_slice(self) -> None:
        self._group.run_slice(SlicePlan(length=self._slice_s))

    def is_whole(self, group: WorkerGroup) -> bool:
        ended = sum(part.window.episodes for part in group.slices)
        return ended >= group.case.envs * (1 if self._pace.episodes else group.loops)


class Lockstep(Window):
    """Two sides that take the very same steps in turns, so that they differ in nothing but time."""

    sliced = True

    def __init__(
        self, groups: Sequence[WorkerGroup], pace: Pace, longest_s: float, rng: random.Random
    ) -> None:
        assert pace.duration is not None
        self.groups, self._playing, self._rng = groups, list(groups), rng
        self._duration_s, self._longest_s = pace.duration, longest_s
        self._slice_s = pace.shortest_slice_s
        self._expected_s = max(pace.duration, *(min(g.episode_s, longest_s) for g in groups))

    @property
    def progress(self) -> float:
        if not self._playing or any(group.failure for group in self.groups):
            return 1.0
        return _below_one(self._seconds / self._expected_s)

    @property
    def stride(self) -> float:
        return min(self._slice_s / self._expected_s, 1.0)

    def run_slice(self) -> None:
        costs = [_recent_call_s(group) for group in self._playing]
        # The faster side needs a whole slice. A random length times other steps in each round.
        calls = max(self._slice_s / min(costs), UNITS_PER_SLICE) * self._rng.uniform(0.7, 1.3)
        calls = math.ceil(min(calls, min(LONGEST_SLICE_S, self._expected_s / 4) / max(costs)))
        lead_in = min(math.ceil(min(g.lead_in_s for g in self._playing) / min(costs)), calls // 5)
        in_overtime = self._seconds >= self._duration_s
        length, overtime = (0, calls) if in_overtime else (calls, 0)
        for group in self._rng.sample(self._playing, len(self._playing)):
            group.run_slice(SlicePlan(lead_in, length, overtime, in_calls=True))
        if self._seconds >= max(self._duration_s, self._longest_s):
            self._playing = []
        elif self._seconds >= self._duration_s:
            self._playing = [group for group in self._playing if not self.is_whole(group)]

    @property
    def _seconds(self) -> float:
        return max(group.seconds for group in self.groups)


def windows_for(
    longest: dict[WorkerGroup, float], pace: Pace, rng: random.Random, cpu: int | None
) -> list[Window]:
    """Make a window for each group, or one for both sides of a pair that can run in lockstep."""
    if pace.duration is None:
        return [FixedWork(group, pace) for group in longest]
    alike: dict[object, list[WorkerGroup]] = {}
    for group in longest:
        case, steady = group.case, group.single_threaded and not pace.alone
        alike.setdefault((case.pairs, case.backend, case.envs) if steady else group, []).append(
            group
        )
    windows: list[Window] = []
    for groups in alike.values():
        if pace.paired and len(groups) == 2:
            windows.append(Lockstep(groups, pace, max(map(longest.__getitem__, groups)), rng))
        else:
            windows += [
                TimedWindow(member, pace.duration, longest[member], cpu) for member in groups
            ]
    return windows


def _only_cut_episodes(group: WorkerGroup) -> bool:
    """Return whether a log was replayed, and each of its episodes stopped before the end."""
    return all(part.window.cut == part.window.episodes for part in group.slices) and any(
        part.window.cut for part in group.slices
    )


def _recent_call_s(group: WorkerGroup) -> float:
    last = group.slices[-1].window if group.slices else None
    return last.seconds / last.calls if last and last.calls else group.warm.call_s


def _below_one(share: float) -> float:
    """Keep a progress figure below 1, since a window that outlasts its estimate is not done."""
    return share if share < 0.9 else 1 - 0.09 / share
