"""Reduces each episode to statistics. Episodes are independent, which their steps are not."""

from collections.abc import Iterator

import numpy as np

from envmeter.engine.equivalence import layouts, matrices
from envmeter.engine.equivalence.episode_data import EpisodeData, is_part_of
from envmeter.engine.equivalence.matrices import Floats
from envmeter.engine.equivalence.results import (
    ACTION,
    OBSERVATION,
    REWARD,
    TERMINATED,
    TRUNCATED,
    Layout,
    Summaries,
)

LENGTH = "length"
FIRST, LAST, MEAN, DEVIATION, TOTAL = "first", "last", "mean", "deviation", "total"
CHANGE, RESPONSE, WITH_REWARD, NON_FINITE = "change", "response", "with reward", "non-finite"
STILL = "still"
"""The share of steps that leave a value unchanged. It shows a clipped, rounded or stale sensor."""
Block = tuple[str, str]


class Summariser:
    def __init__(self) -> None:
        self._rows: list[dict[Block, Floats]] = []
        self._episodes: list[tuple[int, bool, int]] = []
        self._opaque: dict[str, None] = {}
        self._layouts: list[dict[str, Layout]] = []

    def add(self, episode: EpisodeData, rewarded_steps: int) -> None:
        row = {(LENGTH, TOTAL): np.array([float(episode.steps)])}
        action, reward = (_signal(episode, root) for root in (ACTION, REWARD))
        arrays: dict[str, Layout] = {}
        for name, column in episode.columns.items():
            if name in (TERMINATED, TRUNCATED):
                row[name, LAST] = np.array(column.rows[-1:])
            elif not is_part_of(name, ACTION):
                matrix = column.matrix()
                with np.errstate(all="ignore"):
                    statistics = _statistics(name, matrix, column.steps, action, reward)
                    row |= {(name, statistic): values for statistic, values in statistics}
                if column.kind == "text" or len(column.shapes) > 1:
                    self._opaque[name] = None
                elif column.sizes[0] > 1:
                    arrays[name] = layouts.of(matrix, column.sizes[0])
        if episode.unknown_last_observation:
            row = {
                key: values for key, values in row.items() if not is_part_of(key[0], OBSERVATION)
            }
            self._opaque[OBSERVATION] = None
        self._rows.append(row)
        self._layouts.append(arrays)
        self._episodes.append((episode.steps, episode.ended, rewarded_steps))

    def finish(self) -> Summaries:
        widths: dict[Block, int] = {}
        for row in self._rows:
            widths |= {block: max(len(cells), widths.get(block, 0)) for block, cells in row.items()}
        starts = dict(zip(widths, np.cumsum([0, *widths.values()]), strict=False))
        values = np.zeros((len(self._rows), sum(widths.values())))
        for index, row in enumerate(self._rows):
            for block, cells in row.items():
                values[index, starts[block] : starts[block] + len(cells)] = cells
        return Summaries(
            blocks=list(map(list, widths)),
            widths=list(widths.values()),
            values=matrices.pack(values),
            steps=[episode[0] for episode in self._episodes],
            ended=[episode[1] for episode in self._episodes],
            paid=[episode[2] for episode in self._episodes],
            opaque=list(self._opaque),
            layouts=layouts.merged(self._layouts),
        )


def _statistics(
    name: str, matrix: Floats, at_steps: list[int], action: Floats, reward: Floats
) -> Iterator[tuple[str, Floats]]:
    values, steps = matrices.block_means(matrix, layouts.WIDTH), np.array(at_steps)
    finite = np.isfinite(values)
    values, count = np.where(finite, values, 0.0), len(steps)
    total = values.sum(axis=0)
    centred = values - total / count
    yield NON_FINITE, np.array([1.0 - finite.all()])
    yield FIRST, values[0]
    yield LAST, values[-1]
    yield MEAN, total / count
    yield DEVIATION, np.sqrt((centred**2).sum(axis=0) / count)
    # Swapped or reversed actions leave all of the above as it was, under random play.
    if is_part_of(name, OBSERVATION):
        changes = np.diff(values, axis=0)
        yield CHANGE, np.abs(changes).sum(axis=0) / count
        yield STILL, (np.abs(changes) <= 1e-5 * np.abs(values[1:])).sum(axis=0) / count
        yield RESPONSE, action[steps[1:]] @ changes / count
        yield WITH_REWARD, reward[steps] @ centred / count
    else:
        yield TOTAL, total
        yield RESPONSE, action[steps] @ values / count


def _signal(episode: EpisodeData, root: str) -> Floats:
    """Reduce all the parts of a field to one number for each timestep, centred on 0."""
    signal = np.zeros(episode.steps + 1)
    for name, column in episode.columns.items():
        if is_part_of(name, root):
            means = matrices.block_means(column.matrix(), 1).sum(axis=1)
            signal[column.steps] += np.nan_to_num(means, posinf=0, neginf=0)
    signal[1:] -= signal[1:].sum() / max(episode.steps, 1)
    return signal
