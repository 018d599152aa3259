"""The loop that reads the clock around `advance`, in the worker. All step rates come from it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from envmeter.adapters.base import Adapter, Counts
from envmeter.adapters.base.actions import TimedChooser
from envmeter.errors import Unsupported
from envmeter.model import Printed

Clock = Callable[[], float]

# One `advance` is planned to take no longer than this, so that a heartbeat can follow it.
LONGEST_ADVANCE_S = 0.25
KEPT_LENGTHS = 2000
OVERSHOOT = 0.01
"""How far a loop may run past the episode's end at which it stops, as a share of its calls."""

WARM_UP_WINDOW_S = 0.012
WARM_UP_WINDOWS = 50
SETTLED_GAIN = 1.07
LONG_EPISODE_S = 1.0
"""After two whole episodes of this length, nothing is still warming up."""


@dataclass(frozen=True)
class Window:
    """The work done between two readings of a clock that all processes of a machine share."""

    start: float
    end: float
    calls: int = 0
    steps: int = 0
    episodes: int = 0
    agent_steps: int = 0
    choosing_s: float = 0.0
    errors: int = 0
    """The replies that carried an error."""
    first_error: Printed[str | None] = None
    cut: int = 0
    """The episodes among them that a log stopped before their end."""

    @property
    def seconds(self) -> float:
        return self.end - self.start


def merge(windows: list[Window]) -> Window:
    """Sum the work over one shared window, which defines the rate of several workers."""
    busy = [window for window in windows if window.calls] or windows
    return Window(
        start=min(window.start for window in busy),
        end=max(window.end for window in busy),
        calls=sum(window.calls for window in busy),
        steps=sum(window.steps for window in busy),
        episodes=sum(window.episodes for window in busy),
        agent_steps=sum(window.agent_steps for window in busy),
        choosing_s=sum(window.choosing_s for window in busy),
        errors=sum(window.errors for window in busy),
        first_error=next((window.first_error for window in busy if window.errors), None),
        cut=sum(window.cut for window in busy),
    )


@dataclass
class Quota:
    """Fixed work that a loop has still to do: either steps or episodes."""

    left: int
    in_episodes: bool
    timeout_s: float
    idle_s: float = 0.0
    calls: int = 0
    steps: int = 0
    episodes: int = 0
    lengths: list[int] = field(default_factory=list)

    def next_calls(self, batch: int) -> int:
        """Plan as many calls as will hardly overshoot: one call at a time would cost speed."""
        if not self.in_episodes:  # A call of a script is a whole episode's steps.
            per_call = max(batch, self.steps / self.calls) if self.calls else math.inf
            return max(1, int(self.left / per_call))
        if self.lengths:
            length = sum(self.lengths) / len(self.lengths)
            steps = min(self.left * length, (self.episodes + self.left) * length - self.steps) / 4
        else:
            steps = self.calls * batch / 16 if self.episodes != self.calls else 0
        return max(math.ceil(self.left / batch), int(steps / batch))

    def spend(self, calls: int, counts: Counts, seconds: float) -> None:
        self.calls += calls
        self.steps += counts.steps
        self.episodes += counts.episodes
        self.lengths += counts.lengths[: max(0, 100 - len(self.lengths))]
        done = counts.episodes if self.in_episodes else counts.steps + len(counts.errors)
        self.left -= done
        self.idle_s = 0.0 if done else self.idle_s + seconds
        if self.idle_s > self.timeout_s:
            reason = f"no episode ended within {self.timeout_s:g} s"
            raise Unsupported(f"{reason}: use --steps, or raise --timeout")


@dataclass(frozen=True)
class WarmUp:
    seconds: float
    first_call_s: float
    call_s: float
    """The steady-state time of a call, in a long run of calls."""
    unit_s: float
    """The time of one call made alone, which also fills and drains any pipeline."""


class StepLoop:
    """Times one adapter, on one thread."""

    def __init__(
        self,
        adapter: Adapter,
        heartbeat: Callable[[], None] = lambda: None,
        clock: Clock = time.perf_counter,
    ) -> None:
        self.adapter = adapter
        self.heartbeat = heartbeat
        self.clock = clock
        self.lengths: list[int] = []
        self._calls = 0
        self._seconds = 0.0
        self.start_counting(adapter.size)

    def start_counting(self, envs: int) -> None:
        """Count episodes from here on. Each of the `envs` environments has just been reset."""
        self._envs, self._counted_calls, self._counted_episodes = envs, 0, 0
        self.at_episode_end = False
        """Whether an episode has just ended, and there has been one for each environment."""

    @property
    def episodes_per_env(self) -> float:
        return self._counted_episodes / self._envs

    @property
    def choosing_s(self) -> float:
        """The time spent so far in a policy, or in choosing masked actions."""
        choose = self.adapter.choose
        return choose.seconds if isinstance(choose, TimedChooser) else 0.0

    def run(
        self,
        deadline: float,
        *,
        shared: bool = False,
        quota: Quota | None = None,
        most_calls: float = math.inf,
        to_episode_end: bool = False,
    ) -> Window:
        """Advance at least once, and until about the deadline or whatever else is asked for.

        Loops that share a window close in on its end in short strides, since the first to stop
        would count as idle. A loop on its own takes one stride, and so drains a pipeline once.
        """
        advance, clock, choosing_s = self.adapter.advance, self.clock, self.choosing_s
        calls = steps = episodes = agent_steps = cut = 0
        errors: list[str] = []
        start = now = clock()
        stride, slack = (0.25, 0.0) if shared else (1.0, min((deadline - start) / 4, 0.002))
        while (not calls or now < deadline - slack) and (quota is None or quota.left > 0):
            size = int(min(self._calls_in((deadline - now) * stride), most_calls - calls))
            if quota:
                size = min(size, quota.next_calls(self.adapter.size))
            if to_episode_end:
                size = min(size, self._short_stride)
            counts = advance(size)
            before, now = now, clock()
            calls += size
            steps += counts.steps
            episodes += counts.episodes
            agent_steps += counts.agent_steps
            errors += counts.errors
            cut += counts.cut
            self._note(size, counts, now - before)
            if quota:
                quota.spend(size, counts, now - before)
            if calls >= most_calls or (to_episode_end and self.at_episode_end):
                break
            if now < deadline - slack:
                self.heartbeat()
        work = calls, steps, episodes, agent_steps, self.choosing_s - choosing_s
        return Window(start, now, *work, len(errors), errors[0] if errors else None, cut)

    @property
    def _short_stride(self) -> int:
        """Return the most calls of one `advance` that keep an overshoot within `OVERSHOOT`."""
        return max(1, int(OVERSHOOT * self._counted_calls))

    def _note(self, calls: int, counts: Counts, seconds: float) -> None:
        recent = calls <= self._short_stride or counts.episodes >= calls * self.adapter.size
        self._calls += calls
        self._seconds += seconds
        self._counted_calls += calls
        self._counted_episodes += counts.episodes
        self.at_episode_end = recent and counts.episodes > 0 and self.episodes_per_env >= 1
        if len(self.lengths) < KEPT_LENGTHS:
            self.lengths.extend(counts.lengths[:KEPT_LENGTHS])

    def warm_up(self) -> WarmUp:
        """Run until two windows in a row bring no real gain in speed."""
        first = self.run(-math.inf)
        best, settled = first.calls / max(first.seconds, 1e-9), 0
        for _ in range(WARM_UP_WINDOWS):
            self.heartbeat()
            # Windows grow with the warm-up, so that a slow climb does not pass for a plateau.
            length_s = min((self.clock() - first.end) / 2, LONGEST_ADVANCE_S)
            window = self.run(self.clock() + max(length_s, WARM_UP_WINDOW_S))
            self._calls, self._seconds = window.calls, window.seconds
            rate = window.calls / window.seconds
            settled = settled + 1 if rate < best * SETTLED_GAIN else 0
            best = max(best, rate)
            if settled == 2 or (best < 1 / LONG_EPISODE_S and window.episodes == window.calls):
                break
        call_s = unit_s = 1 / best
        if call_s < WARM_UP_WINDOW_S:
            unit_s = max(call_s, min(self.run(-math.inf).seconds for _ in range(2)))
        self.lengths.clear()
        return WarmUp(self.clock() - first.start, first.seconds, call_s, unit_s)

    def _calls_in(self, seconds: float) -> int:
        """Estimate how many calls fit into `seconds`, from the speed so far."""
        if seconds <= 0 or not self._seconds:
            return 1
        planned = min(seconds, LONGEST_ADVANCE_S) * self._calls / self._seconds
        # The calls so far may have missed a slow reset, so plan at most four times as many.
        return max(1, min(int(planned), 4 * self._calls))
