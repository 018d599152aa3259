"""Works out what each call of concurrent rollouts waited for.

A call follows the one before it in its episode, its task or its thread. Where all rollouts stop and
then go on together, there is a barrier, and the calls after it wait for all of those before it.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass, field

from envmeter.studies.watch.results import Span

TOGETHER_S = 0.005
"""Calls that begin or end within this time do so together."""


@dataclass(eq=False)
class Call:
    span: Span
    previous_step: "Call | None" = None
    """For a step, the call before it in its episode."""
    next_step: "Call | None" = None
    cause: "Call | None" = None
    """The call that it waited for. None if that is its wave's barrier, or is not known."""
    is_awaited: bool = False
    wave: int = 0


@dataclass
class Wave:
    """The calls between two barriers."""

    begins_batch: bool
    """Whether no episode was under way at its barrier."""
    calls: list[Call] = field(default_factory=list)

    @property
    def last(self) -> Call:
        return max(self.calls, key=lambda call: call.span.end)


def waves(spans: list[Span]) -> list[Wave]:
    """Link the calls to their causes, and group them by barriers. All are in order of start."""
    calls = _linked(sorted(spans, key=lambda span: (span.start, -span.end)))
    found = _split_at_barriers(calls)
    for wave in found:
        _explain_starts(wave)
    return found


def _linked(spans: list[Span]) -> list[Call]:
    calls: list[Call] = []
    last_of_env: dict[int, Call] = {}
    last_of_lane: dict[int, Call] = {}
    for span in spans:
        on_env, in_lane = last_of_env.get(span.env), last_of_lane.get(span.lane)
        if on_env and span.end <= on_env.span.end:
            continue  # An async step has run the plain one in an executor.
        calls.append(call := Call(span))
        if span.kind == "step" and on_env and on_env.span.end <= span.start:
            call.previous_step, on_env.next_step = on_env, call
            if in_lane and in_lane.span.env not in (0, span.env):
                in_lane = None  # A pool's thread has served another episode in between.
        causes = [c for c in (call.previous_step, in_lane) if c and c.span.end <= span.start]
        call.cause = max(causes, key=lambda cause: cause.span.end, default=None)
        last_of_lane[span.lane] = call
        if span.env:
            last_of_env[span.env] = call
    return calls


def _split_at_barriers(calls: list[Call]) -> list[Wave]:
    found, last = [Wave(begins_batch=True)], calls[0].span
    resumptions = [-math.inf, -math.inf]  # The two latest starts that open episodes have next.
    for call in calls:
        start = call.span.start
        tolerance_s = TOGETHER_S + (last.end - last.start) / 10
        none_is_open = resumptions[-1] < start
        resume_together = start <= resumptions[0] and resumptions[-1] <= start + tolerance_s
        if found[-1].calls and start >= last.end and (none_is_open or resume_together):
            found.append(Wave(begins_batch=none_is_open))
        found[-1].calls.append(call)
        call.wave = len(found) - 1
        if call.cause and call.cause.wave < call.wave:
            call.cause = None
        if call.cause:
            call.cause.is_awaited = True
        if call.next_step:
            resumptions = sorted([*resumptions, call.next_step.span.start])[1:]
        last = max(last, call.span, key=lambda span: span.end)
    return found


def _explain_starts(wave: Wave) -> None:
    """Give causes to rollouts that begin late, as those do that wait for a free slot."""
    finished = sorted((c for c in wave.calls if not c.is_awaited), key=lambda call: call.span.end)
    ends = [call.span.end for call in finished]
    for call in wave.calls:
        if call.cause or call.previous_step or not (count := bisect_right(ends, call.span.start)):
            continue
        before = finished[count - 1]
        is_at_once = call.span.start - before.span.end <= TOGETHER_S
        if before.span.start < call.span.start and (is_at_once or call.span.env):
            call.cause = before
