"""Checks that an observation, or an array in `info`, does not change after it was returned."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from envmeter.model import codes
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest, leaves
from envmeter.studies.check.watcher import BaseWatcher

WATCHED_OBSERVATIONS = 8
DEEPEST_KEY = 3


class _Returned(NamedTuple):
    observation: Any
    info_arrays: dict[str, Any]
    """Only these are held, since many environments fill one dict anew, which loses nothing."""
    step: int
    digests: dict[str, str]


class Watcher(BaseWatcher):
    code = codes.ALIASED_OBSERVATION

    def __init__(self, loop: EpisodeLoop) -> None:
        super().__init__(loop)
        self._returned: deque[_Returned] = deque()

    def fault_in(self, timestep: TimeStep) -> str | None:
        """Look again at the last observation, and at the one that is about to be forgotten."""
        returned, observation = self._returned, timestep.outcome.observation
        suspects = [returned[-1]] if returned else []
        if len(returned) == WATCHED_OBSERVATIONS:
            suspects.append(returned.popleft())
        arrays = dict(_arrays_in(timestep.outcome.info, "info"))
        returned.append(
            _Returned(observation, arrays, timestep.step, _digests(observation, arrays))
        )
        for earlier in suspects:
            then, now = earlier.digests, _digests(earlier.observation, earlier.info_arrays)
            for path in (key for key in then | now if then.get(key) != now.get(key)):
                source = f"step {earlier.step}" if earlier.step else "a reset"
                return f"the {path} that {source} returned had been changed in place"
        return None


def _arrays_in(value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if type(value).__name__ == "ndarray" and not value.dtype.hasobject:
        yield path, value
    elif isinstance(value, Mapping) and depth < DEEPEST_KEY:
        for key, part in value.items():
            yield from _arrays_in(part, f"{path}[{key!r}]", depth + 1)


def _digests(observation: Any, info_arrays: dict[str, Any]) -> dict[str, str]:
    named = (*leaves(observation, "observation"), *info_arrays.items())
    return {path: digest(leaf) for path, leaf in named}
