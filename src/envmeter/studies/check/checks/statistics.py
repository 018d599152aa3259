"""Checks that a wrapper's `info["episode"]` agrees with the rewards and the steps that it gave."""

from collections.abc import Mapping
from typing import Any

from envmeter.model import codes
from envmeter.model.coverage import Coverage
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check import layer_taps
from envmeter.studies.check.layer_taps import Returned
from envmeter.studies.check.results import Result
from envmeter.studies.check.watcher import BaseWatcher

TOLERANCE = 1e-3
"""Of the sum of the rewards' sizes. Some wrappers add in 32 bits."""


class _Totals:
    """The episodes so far of one layer: one, or one for each row."""

    def __init__(self, rows: int) -> None:
        import numpy as np

        self.total, self.size, self.length = np.zeros((3, rows))
        self.only_resets = np.zeros(rows, bool)
        """The rows whose next step is a vector's reset."""


class Watcher(BaseWatcher):
    """Wrappers further out may scale rewards or skip frames, so each is held to its own steps."""

    code = codes.WRONG_EPISODE_STATISTICS

    def __init__(self, loop: EpisodeLoop) -> None:
        super().__init__(loop)
        self._totals: dict[int, _Totals] = {}
        self._has_statistics: dict[int, bool] = {}
        """By depth, whether a layer's last step had any."""
        self._wrong: str | None = None
        self._compared = 0
        self._names = layer_taps.tap(loop.adapter.env, self._on_step, self._on_reset)

    def fault_in(self, timestep: TimeStep) -> str | None:
        return self._wrong

    def result(self, coverage: Coverage) -> Result:
        if not self._compared:
            return Result(skipped='no wrapper added info["episode"]', applies=False)
        return super().result(coverage)

    def _on_reset(self, depth: int) -> None:
        self._totals.pop(depth, None)

    def _on_step(self, depth: int, step: Returned) -> None:
        import numpy as np

        ended = np.atleast_1d(np.logical_or(step.terminated, step.truncated))
        rewards = np.atleast_1d(step.reward)
        if rewards.shape != ended.shape or rewards.dtype.kind not in "biuf" or ended.ndim > 1:
            return
        totals = self._totals.get(depth) or self._totals.setdefault(depth, _Totals(len(ended)))
        totals.total += rewards
        totals.size += abs(rewards.astype(float))
        totals.length += ~totals.only_resets
        reported = {row: _reported(step.info, row) for row in np.flatnonzero(ended).tolist()}
        self._has_statistics[depth] = any(reported.values())
        for row, statistics in reported.items():
            if statistics and self._has_statistics.get(depth + 1) is False:
                self._compare(self._names[depth], statistics, totals, row)
            totals.total[row] = totals.size[row] = totals.length[row] = 0
        is_vector = np.ndim(step.terminated) > 0
        resets_later = is_vector and not getattr(self.loop.adapter, "resets_within_step", True)
        totals.only_resets = ended & resets_later

    def _compare(self, name: str, reported: tuple[float, float], totals: _Totals, row: int) -> None:
        self._compared += 1
        total, length = totals.total[row], totals.length[row]
        is_off = abs(reported[0] - total) > TOLERANCE * (totals.size[row] + TOLERANCE)
        if self._wrong is None and (is_off or reported[1] != length):
            self._wrong = (
                f"{name} reports a return of {reported[0]:g} in {reported[1]:g} steps, after it "
                f"gave {total:g} in {length:g},"
            )


def _reported(info: Any, row: int) -> tuple[float, float] | None:
    """Return the return and the length that an info holds for a row."""
    import numpy as np

    if isinstance(info, list | tuple):
        info, row = info[row], 0
    episode = info.get("episode") if isinstance(info, Mapping) else None
    if not isinstance(episode, Mapping) or not {"r", "l"} <= episode.keys():
        return None
    total, length = (np.ravel(episode[key]) for key in ("r", "l"))
    if len(total) != len(length) or row >= len(total) or total.dtype.kind not in "iuf":
        return None
    return float(total[row]), float(length[row])
