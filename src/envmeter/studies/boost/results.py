"""The kinds of trial in a `boost` record, and their data."""

from dataclasses import dataclass, field

from envmeter.model import Printed

TRAINER, CHECKPOINTS, SIGNALS, GAIN = "trainer", "checkpoints", "signals", "gain"
BEFORE = -1
"""The candidate number that means the checkpoint itself, before any training."""


@dataclass(frozen=True)
class Round:
    """The plan for one round of sampling and learning."""

    workers: int
    envs: int
    steps: int
    """The steps that each environment takes."""
    whole_batch_updates: int | None = None
    """If set, the number of full-batch updates, in place of the trainer's own rule."""
    updates_as_for: int | None = None
    """For a control: as many updates as the trainer would make on this many samples."""
    serverless: bool = False

    @property
    def samples(self) -> int:
        return self.workers * self.envs * self.steps


@dataclass(frozen=True)
class RoundCost:
    """The work that one round did, and the time that it took."""

    samples: int
    updates: int
    sampling_s: float
    learning_s: float
    cold_start_s: float
    """The time to start the samplers: in this round if serverless, else at the last cold start."""


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    most_steps: int
    seed: int


@dataclass(frozen=True)
class Returns:
    values: list[float]
    cut: int
    """The number of episodes that had not ended at the step limit."""
    seconds: float
    mean_steps: float = 0.0


@dataclass(frozen=True)
class Restored:
    """What the trainer reports after restoring a checkpoint."""

    fingerprint: str
    algorithm: str
    note: str | None
    companions: list[str]


@dataclass(frozen=True)
class Signals:
    curvature_ratio: float | None
    noise_scale: float | None
    seconds: float


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """The path as the user wrote it, or the baseline's round."""
    path: str
    restored: Restored


@dataclass
class Baseline:
    rounds: int = 0
    samples: int = 0
    seconds: float = 0.0
    cost: float = 0.0
    rewards: list[float] = field(default_factory=list)
    """The reward after each round, if a stopping condition needs it."""
    stopped: Printed[str | None] = None


@dataclass(frozen=True)
class Checkpoints:
    found: list[Checkpoint]
    baseline: Baseline | None = None


@dataclass(frozen=True)
class Job:
    """One combination to measure: a checkpoint and a candidate, each given by its index."""

    checkpoint: int
    candidate: int
    control: bool = False
    """Whether to train on the base's samples, with this candidate's number of updates."""


@dataclass(frozen=True)
class Gain:
    """The result of one repeat of a job. `spent` is None if the job did no training."""

    returns: Returns
    spent: RoundCost | None = None
