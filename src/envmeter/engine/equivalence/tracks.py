"""Joins the fields of all episodes into the tracks of a recording."""

from collections.abc import Sequence

import numpy as np

from envmeter.engine.equivalence import matrices
from envmeter.engine.equivalence.episode_data import WIDTH, EpisodeData, finite_peak, is_part_of
from envmeter.engine.equivalence.results import OBSERVATION, Kind, Track

NOT_KNOWN = -1
_KINDS: tuple[Kind, ...] = ("integer", "real", "text")


def of(episodes: Sequence[EpisodeData]) -> dict[str, Track]:
    """Make a track of each field. It ends where the episodes had no more room for values."""
    names = dict.fromkeys(name for episode in episodes for name in episode.columns)
    return {name: _track(name, episodes) for name in names}


def _track(name: str, episodes: Sequence[EpisodeData]) -> Track:
    columns = [played.columns[name] for played in episodes if name in played.columns]
    width = min(max(max(part.sizes) for part in columns), WIDTH)
    timesteps = sum(played.kept_timesteps for played in episodes)
    sizes, values, first = np.zeros((timesteps, 1)), np.zeros((timesteps, width)), 0
    for episode in episodes:
        if column := episode.columns.get(name):
            rows, matrix = first + np.array(column.steps), column.matrix()
            sizes[rows, 0], values[rows, : matrix.shape[1]] = column.sizes, matrix
        first += episode.kept_timesteps
        if episode.unknown_last_observation and is_part_of(name, OBSERVATION):
            sizes[first - 1] = NOT_KNOWN
    shapes = {tuple(n for n in shape if n != 1) for part in columns for shape in part.shapes}
    return Track(
        kind=max((part.kind for part in columns), key=_KINDS.index),
        shapes=sorted("x".join(map(str, shape)) or "1" for shape in shapes)[:2],
        sizes=matrices.pack(sizes),
        values=matrices.pack(values),
        peak=max(finite_peak(values), *(part.peak for part in columns)),
    )
