"""The worker side of a comparison of data. Each play gets a new instance of the environment."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.results import SeedUse
from envmeter.errors import Unsupported
from envmeter.model import encode
from envmeter.play import recording
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe

if TYPE_CHECKING:
    from envmeter.engine.equivalence.recorder import SideRecorder


class EquivalenceProbe(EnvProbe):
    """Results go into files of the run's folder, since they can be large."""

    _recorder: "SideRecorder"

    def build(self, seed: int, batch: Batch, info_keys: list[str], plain_only: bool) -> None:
        """Build the instance for a batch. One that its constructor seeds gets a seed of its own."""
        if not find_spec("numpy"):
            raise Unsupported("comparing data needs NumPy in the environment's interpreter")
        from envmeter.engine.equivalence.recorder import SideRecorder

        self.load()
        if batch.policy:
            self.use_policy(batch.policy)
        envs, self._seed, self._batch = self.case.envs, seed, batch
        adapter = self.add_instance(Instance(batch.slot * envs, seed + batch.first, envs))
        self.channel.enter("step")
        self._recorder = SideRecorder(
            adapter,
            self.actor,
            self.channel,
            info_keys,
            ignored=self.case.play.ignore,
            plain_only=plain_only,
        )

    def record(self, file: str) -> None:
        episodes = self._recorder.episodes(self._seed, self._batch)
        _write(file, self._recorder.record(episodes, self._batch))

    def follow(self, file: str, limits: list[int]) -> None:
        """Record the episodes of another recording, each for at most as many steps."""
        episodes = self._recorder.episodes(self._seed, self._batch)
        _write(file, self._recorder.follow(episodes, limits, self._batch.seconds))

    def save_actions(self, file: str) -> bool:
        """Keep the recording's actions, for another side to take. Return whether that worked."""
        try:
            recording.save(file, [played.episode for played in self._recorder.played])
        except Unsupported:
            return False
        return True

    def seed_use(self, seconds: float) -> SeedUse | None:
        return self._recorder.seed_use(seconds)

    def unrepeated_seeds(self, steps: int, seconds: float) -> int | None:
        return self._recorder.unrepeated_seeds(steps, seconds)

    def summarise(self, file: str, step_limit: int) -> None:
        """Reduce the batch's episodes to statistics, each played for `step_limit` steps at most."""
        episodes = self._recorder.episodes(self._seed, self._batch)
        _write(file, self._recorder.summarise(episodes, step_limit, self._batch.seconds))

    def close(self) -> None:
        super().close()
        self.adapters.clear()


def _write(file: str, result: object) -> None:
    Path(file).write_text(json.dumps(encode(result)))
