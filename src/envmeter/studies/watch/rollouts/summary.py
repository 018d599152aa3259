"""Splits concurrent rollouts' time along their critical path, and replays them under changes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from math import exp
from statistics import fmean

from envmeter.studies.watch.gains import FREE, TWICE_AS_FAST
from envmeter.studies.watch.results import Rollouts, Span
from envmeter.studies.watch.rollouts import graph
from envmeter.studies.watch.rollouts.graph import Call, Wave

_PHASES = {"step": "env_step", "reset": "env_reset", "grader": "grader", "model": "acting"}
# A change -> the factors by which it multiplies the time of phases.
_CHANGES = {
    TWICE_AS_FAST: {"env_step": 0.5, "env_reset": 0.5},
    FREE: {"env_step": 0.0, "env_reset": 0.0},
    "grader twice as fast": {"grader": 0.5},
    "model twice as fast": {"acting": 0.5},
}


def summarise(spans: list[Span], processes: int = 1, is_cut: bool = False) -> Rollouts:
    updates = sorted(span.end for span in spans if span.kind == "update")
    waves = graph.waves([span for span in spans if span.kind != "update"])
    path = _Path(waves, updates)
    calls = Counter(_PHASES[call.span.kind] for wave in waves for call in wave.calls)
    seconds = path.seconds()
    batches = [_episodes(batch) for batch in _batches(waves)]
    changes = {
        name: factors
        for name, factors in _CHANGES.items()
        if any(calls[phase] or seconds[phase] for phase in factors)
    }
    return Rollouts(
        start=path.start,
        seconds=seconds,
        calls={**calls, "learning": len(updates)},
        replayed_s={name: path.replayed_s(factors) for name, factors in changes.items()},
        at_once=max(map(_most_at_once, batches)),
        straggler_s=sum(map(_straggler_s, batches)),
        queued_share=_queued_share([call for wave in waves for call in wave.calls]),
        overlapping_updates=_overlapping(updates, [span for batch in batches for span in batch]),
        processes=processes,
        is_cut=is_cut,
    )


class _Path:
    def __init__(self, waves: list[Wave], updates: list[float]) -> None:
        self._waves, self._updates = waves, updates
        self._last_calls = [wave.last for wave in waves]
        self.start, end = waves[0].calls[0].span.start, self._last_calls[-1].span.end
        self._last_learning_s = max([end, *updates[-1:]]) - end

    def seconds(self) -> dict[str, float]:
        """Walk back from the last call to the first, and add up the phases on the way."""
        seconds = dict.fromkeys((*_PHASES.values(), "learning", "other"), 0.0)
        seconds["learning"] = self._last_learning_s
        call: Call | None = self._last_calls[-1]
        while call:
            for phase, part_s in self._parts(call):
                seconds[phase] += part_s
            call = self._before(call)
        return seconds

    def replayed_s(self, factors: dict[str, float]) -> float:
        """Return the time of the same rollouts if some phases took these multiples of theirs."""
        ends: dict[Call, float] = {}
        barrier = 0.0
        for wave in self._waves:
            for call in wave.calls:
                taken_s = sum(factors.get(phase, 1) * s for phase, s in self._parts(call))
                ends[call] = (ends[call.cause] if call.cause else barrier) + taken_s
            barrier = max(ends[call] for call in wave.calls)
        return barrier + self._last_learning_s

    def _before(self, call: Call) -> Call | None:
        return call.cause or (self._last_calls[call.wave - 1] if call.wave else None)

    def _parts(self, call: Call) -> Iterator[tuple[str, float]]:
        """Yield the phases of a call and of the gap before it, each with its seconds.

        A gap is acting only if it lies within an episode and ends in a step.
        """
        before, span = self._before(call), call.span
        since = before.span.end if before else self.start
        if (count := bisect_right(self._updates, span.start)) and self._updates[count - 1] > since:
            yield "learning", self._updates[count - 1] - since
            since = self._updates[count - 1]
        yield "acting" if call.previous_step else "other", span.start - since
        yield _PHASES[span.kind], span.end - span.start


def _batches(waves: list[Wave]) -> list[list[Call]]:
    batches: list[list[Call]] = []
    for wave in waves:
        if wave.begins_batch:
            batches.append([])
        batches[-1] += wave.calls
    return batches


def _episodes(calls: list[Call]) -> list[tuple[float, float]]:
    """Return the start and the end of each episode. Without an environment, a lane is one."""
    episodes: dict[object, tuple[float, float]] = {}
    first_of: dict[Call, Call] = {}
    for call in [call for call in calls if call.span.env] or calls:
        first_of[call] = first_of.get(call.previous_step or call, call)
        key = first_of[call] if call.span.env else call.span.lane
        episodes[key] = episodes.get(key, (call.span.start,))[0], call.span.end
    return list(episodes.values())


def _most_at_once(episodes: list[tuple[float, float]]) -> int:
    events = sorted(event for start, end in episodes for event in ((start, 1), (end, -1)))
    return max(1, *accumulate(change for _, change in events))


def _straggler_s(episodes: list[tuple[float, float]]) -> float:
    """Return how long a batch's slots wait, on average, for its last episode to end."""
    last_ends = sorted(end for _, end in episodes)[-_most_at_once(episodes) :]
    return last_ends[-1] - fmean(last_ends)


def _overlapping(updates: list[float], episodes: list[tuple[float, float]]) -> int:
    """Count the updates that ran while several episodes were under way."""
    starts, ends = (sorted(moments) for moments in zip(*episodes, strict=True))
    return sum(bisect_right(starts, now) - bisect_right(ends, now) > 1 for now in updates)


def _queued_share(calls: list[Call]) -> float:
    """Return the share of steps that began just as another episode's step ended, beyond chance.

    Such steps were waiting for a thread, a lock or the event loop, and not for the model.
    """
    steps = sorted((c for c in calls if c.span.kind == "step"), key=lambda call: call.span.end)
    ends = [step.span.end for step in steps]
    windows_s = [min((step.span.end - step.span.start) / 10, 0.002) for step in steps]
    queued = 0
    for step in steps:
        if step.previous_step and (count := bisect_right(ends, step.span.start)):
            is_another = steps[count - 1].span.env != step.span.env
            has_waited = step.span.start - step.previous_step.span.end > 2 * windows_s[count - 1]
            is_handed_on = step.span.start - ends[count - 1] < windows_s[count - 1]
            queued += is_another and has_waited and is_handed_on
    if not queued:
        return 0.0
    by_chance = 1 - exp(-sum(windows_s) / (ends[-1] - steps[0].span.start))
    return max(queued / len(steps) - by_chance, 0.0) / (1 - by_chance)
