"""Checks that an observation does not change after it was returned."""

from collections import deque
from typing import Any, NamedTuple

from envmeter.model import codes
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.play.values import digest, leaves
from envmeter.studies.check.watcher import BaseWatcher

WATCHED_OBSERVATIONS = 8


class _Returned(NamedTuple):
    observation: Any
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
        returned.append(_Returned(observation, timestep.step, _digests(observation)))
        for earlier in suspects:
            then, now = earlier.digests, _digests(earlier.observation)
            for path in (key for key in then | now if then.get(key) != now.get(key)):
                source = f"step {earlier.step}" if earlier.step else "a reset"
                return f"the observation{path} that {source} returned had been changed in place"
        return None


def _digests(observation: Any) -> dict[str, str]:
    return {path: digest(leaf) for path, leaf in leaves(observation)}
