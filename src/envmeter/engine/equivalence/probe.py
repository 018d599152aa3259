"""The worker side of a comparison of data. Each play gets a new instance of the environment."""

import json
import pickle
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING

from envmeter.engine.equivalence.results import SeedUse
from envmeter.engine.replay.play import Episode
from envmeter.errors import Unsupported
from envmeter.model import encode
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe

if TYPE_CHECKING:
    from envmeter.engine.equivalence.session import Session


@dataclass(frozen=True)
class Extent:
    """How much the first side plays. It stops at the most, or once it has all of the least."""

    most_s: float
    most_episodes: int
    least_episodes: int
    least_steps: int
    least_s: float
    """Play that has taken this long needs no more steps."""

    def is_enough(self, episodes: int, steps: int, seconds: float) -> bool:
        long_enough = steps >= self.least_steps or seconds >= self.least_s
        return episodes >= self.least_episodes and long_enough


class EquivalenceProbe(EnvProbe):
    """Results go into files of the run's folder, since they can be large."""

    _session: "Session"

    def build(self, seed: int, instance_seed: int, info_keys: list[str]) -> None:
        """Build it. `instance_seed` is for an environment that its constructor seeds."""
        if not find_spec("numpy"):
            raise Unsupported("comparing data needs NumPy in the environment's interpreter")
        from envmeter.engine.equivalence.session import Session

        self.load()
        adapter = self.add_instance(Instance(0, instance_seed, self.case.envs))
        self._seed, heartbeat = seed, self.channel.heartbeat
        self.channel.enter("step")
        self._session = Session(adapter, self.case, self.policy, info_keys, heartbeat)

    def record(self, file: str, extent: Extent) -> None:
        episodes = self._episodes(0, extent.most_episodes, extent.least_s or extent.most_s)
        unlimited = zip(episodes, repeat(None))
        _write(file, self._session.record(unlimited, extent.most_s, extent.is_enough))

    def follow(self, file: str, limits: list[int], seconds: float, playbook: str | None) -> None:
        """Record the episodes of another recording, each for at most as many steps."""
        if playbook:
            episodes = pickle.loads(Path(playbook).read_bytes())
        else:
            episodes = self._episodes(0, len(limits), seconds)
        limited = zip(episodes, limits, strict=False)
        _write(file, self._session.record(limited, seconds, lambda *_: False))

    def write_playbook(self, file: str) -> bool:
        """Keep the recording's actions, for another side to take. Return whether that worked."""
        try:
            Path(file).write_bytes(pickle.dumps([each.episode for each in self._session.played]))
        except (pickle.PicklingError, AttributeError, TypeError):
            return False
        return True

    def seed_use(self, seconds: float) -> SeedUse | None:
        return self._session.seed_use(seconds)

    def summarise(self, file: str, first: int, most: int, limit: int, seconds: float) -> None:
        """Play `most` episodes from the number `first` on, each for at most `limit` steps."""
        episodes = self._episodes(first, most, seconds / 2)
        _write(file, self._session.summarise(episodes, limit, seconds))

    def close(self) -> None:
        super().close()
        self.adapters.clear()

    def _episodes(self, first: int, most: int, rehearsal_s: float) -> list[Episode]:
        if self.script:
            seed = self._seed + first
            return self._session.rehearsed(self.script, seed, first, most, rehearsal_s)
        return list(islice(self._session.in_pairs(self._seed + (first + 1) // 2), most))


def _write(file: str, result: object) -> None:
    Path(file).write_text(json.dumps(encode(result)))
