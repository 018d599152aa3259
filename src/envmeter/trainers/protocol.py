"""The `Trainer` protocol: what a training library provides to `boost`, which does the timing."""

import random
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from envmeter.model import Json

TRAINERS = {"sb3": "envmeter.trainers.sb3:Sb3", "rllib": "envmeter.trainers.rllib:RLlib"}


class Rollout(NamedTuple):
    """What one `sample` gathered."""

    samples: int
    fingerprints: Sequence[str]
    """A hash of the weights that each sampler really used."""


class Trainer(ABC):
    """One learner, and the parallel samplers that feed it.

    A trial is `restore`, `start`, `sample` and `learn`; then envmeter evaluates through `act`.
    A baseline repeats `sample` and `learn`. One trainer serves many trials.
    """

    algorithm = "custom"
    minibatch = 64
    """`minibatch` and `epochs` are the trainer's rule for updates, and are read after `restore`."""
    epochs = 1
    note: str | None = None
    """Anything about the restored checkpoint that a reader of the figures has to know."""
    companions: Sequence[Path] = ()
    """The files that `restore` read besides the checkpoint, which other nodes need too."""

    def __init__(self, make_env: Callable[[], Any], arguments: dict[str, Json]) -> None:
        """`make_env()` builds the target. It can be pickled, and called in another process."""
        self.make_env = make_env
        self.arguments = arguments
        self.beat: Callable[[], None] = lambda: None
        """The heartbeat. Call it during long work, which would otherwise run into `--timeout`."""

    @abstractmethod
    def restore(self, checkpoint: Path | None, seed: int) -> None:
        """Load the checkpoint's whole state, or start anew for None. Raise if it is unusable."""

    @abstractmethod
    def start(self, workers: int, envs: int, seed: int) -> None:
        """Start `workers` samplers, each with `envs` environments, reset from the seed."""

    @abstractmethod
    def sample(self, steps: int) -> Rollout:
        """Send the samplers the weights, and have them take `steps` in every environment."""

    @abstractmethod
    def learn(self, minibatch: int, epochs: int) -> int:
        """Train for `epochs` passes over the last rollout, and return the number of updates."""

    @abstractmethod
    def act(self, observations: list[Any]) -> Sequence[Any]:
        """Return an action for each observation, sampled as in training."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Hash the learner's weights. A sampler's hash is equal only if its weights are."""

    @abstractmethod
    def save(self, stem: Path) -> Path:
        """Write a checkpoint at a path that starts with `stem`, and return that path."""

    def stop(self) -> None:  # noqa: B027 - A trainer with no processes has nothing to stop.
        """End the samplers, so that the next `start` is a cold one."""

    def signals(self) -> tuple[float | None, float | None] | None:
        """Return PPO's curvature ratio and gradient noise scale on the last rollout, or None."""
        return None


def seed_everything(seed: int) -> None:
    """Seed the global generators of Python, and of NumPy and PyTorch if they are in use."""
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
