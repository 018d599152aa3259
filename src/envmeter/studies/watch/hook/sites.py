"""The totals of one place in the code that steps an environment."""

from __future__ import annotations

from types import CodeType, FrameType
from typing import Any

from . import facts, trial

BUCKETS_PER_OCTAVE, BUCKETS = 2, 72
SHORTEST_GAP_S = 1e-6


class Gaps:
    """A histogram of the times between steps, so that rare long ones can be told apart later."""

    def __init__(self) -> None:
        self.counts, self.seconds = [0] * BUCKETS, [0.0] * BUCKETS

    def as_json(self) -> list[list[float]]:
        return [
            [bucket, n, round(self.seconds[bucket], 7)] for bucket, n in enumerate(self.counts) if n
        ]


class Site:
    """One call site of `step`. Under a function that is named like evaluation, it is another."""

    def __init__(self, env: Any, frame: FrameType, under: CodeType | None, is_single: bool) -> None:
        self.codes = frame.f_code, under  # Kept, so that no other code gets their ids.
        function = (under or frame.f_code).co_name
        place = f"{frame.f_code.co_filename.rpartition('/')[2]}:{frame.f_lineno}"
        self.facts = {
            "function": function,
            "place": place,
            "layers": [f"{type(e).__module__}.{type(e).__name__}" for e in facts.layers(env)],
            "is_single": is_single,
        }
        self.size = facts.size(env, is_single)
        self.steps_subsets = facts.own(env, "env_num") is not None  # Tianshou's vectors do.
        self.calls = self.resets = self.updates_within = self.bursts = self.idle_rows = 0
        self.first_updated_call = self.last_updated_call = self.rounds = self.number = 0
        self.ended_round = False
        """Whether an update followed its last step. Evaluation may come before its next."""
        self.step_s = self.reset_s = self.inner_s = 0.0
        self.last = 0.0
        self.gaps, self.after_updates = Gaps(), Gaps()
        self.next_mark = trial.first_mark([function, place])

    def begin_round(self) -> None:
        """Note that the latest call was the first since an update."""
        self.first_updated_call = self.first_updated_call or self.calls
        self.last_updated_call, self.ended_round = self.calls, False
        self.rounds += 1

    def as_json(self) -> dict[str, Any]:
        numbers = {k: value for k, value in vars(self).items() if isinstance(value, (int, float))}
        gaps = {"gaps": self.gaps.as_json(), "after_updates": self.after_updates.as_json()}
        return {**self.facts, **numbers, **gaps}
