"""Checks that no observation or reward is NaN or infinite."""

import math
from typing import Any

from envmeter.model import codes
from envmeter.model.coverage import Coverage
from envmeter.play import differences
from envmeter.play.differences import Place
from envmeter.play.episodes import TimeStep
from envmeter.studies.check.results import Result
from envmeter.studies.check.watcher import BaseWatcher


class Watcher(BaseWatcher):
    code = codes.NON_FINITE
    _null: str | None = None
    """The first value that a server sent as null, where a number belongs."""

    def fault_in(self, timestep: TimeStep) -> str | None:
        values = differences.values_of(timestep)
        is_served = self.loop.adapter.sends_nan_as_null
        if is_served and self._null is None and (path := _null_number(timestep, values)):
            self._null = f"{path} is null {Place.of(timestep)}"
        return non_finite(values)

    def result(self, coverage: Coverage) -> Result:
        if self.fault or not self._null:
            return super().result(coverage)
        reason = (
            f"{self._null}, and a server sends NaN as null. Return 0.0 in place of None, or check "
            "the environment's class"
        )
        return Result(skipped=reason, unanswered=True)


def non_finite(values: dict[str, Any]) -> str | None:
    """Describe the first value that is NaN or infinite."""
    for path, leaf in values.items():
        if isinstance(leaf, float) and not math.isfinite(leaf):
            return f"{path} is {leaf}"
        if getattr(getattr(leaf, "dtype", None), "kind", "") == "f":
            index = differences.first_true((leaf != leaf) | (abs(leaf) == math.inf))
            if index is not None:
                return f"{path}{list(index) or ''} is {leaf[index]}"
    return None


def _null_number(timestep: TimeStep, values: dict[str, Any]) -> str | None:
    """Name a step's reward if it is null, or else a null in a list of real numbers."""
    if timestep.step and values.get("observation.reward", 0.0) is None:
        return "the reward"
    items = {path: leaf for path, leaf in values.items() if path[-1] == "]" and path[-2].isdigit()}
    of_reals = {path.rpartition("[")[0] for path, leaf in items.items() if isinstance(leaf, float)}
    nulls = (path for path, leaf in items.items() if leaf is None)
    return next((path for path in nulls if path.rpartition("[")[0] in of_reals), None)
