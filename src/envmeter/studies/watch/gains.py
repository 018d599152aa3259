"""Predicts the whole run's speed after a change to its environment or to its vector."""

from dataclasses import dataclass, replace
from functools import partial

from envmeter.model import Finding, Metric, Row, codes
from envmeter.model.figures import number
from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import Run, StandInTime
from envmeter.studies.watch.setup import Setup

TWICE_AS_FAST, FREE = "environment twice as fast", "free environment"
HALF_THE_EVALUATION = "half the evaluation"
WORTHWHILE_SPEEDUP = 1.15
"""A smaller predicted gain is within the error of the prediction."""
MOST_CALIBRATION = 4.0
"""A vector so much slower than its stand-in has a cost that the stand-in lacks, such as infos."""
ACTING_PER_ENV = 0.03
"""What each further environment adds to a small model's call, as a share of a call for one."""


@dataclass(frozen=True)
class Gain:
    """The predicted speedup of the run from one change."""

    change: str
    speedup: float
    training_speedup: float
    """The speedup without the start-up time, which is what a long run would gain."""
    vector: StandInTime | None = None
    changes_batch: bool = False

    @classmethod
    def of(cls, change: str, saved_s: float, training_s: float, startup_s: float) -> "Gain":
        after_s = max(training_s - saved_s, 1e-9)
        return cls(change, (startup_s + training_s) / (startup_s + after_s), training_s / after_s)

    @property
    def row(self) -> Row:
        labels = ("changes-batch",) if self.changes_batch else ()
        speedups = {"speedup": self.speedup, "training_speedup": self.training_speedup}
        metrics = {name: Metric(speedup, unit="x") for name, speedup in speedups.items()}
        return Row({"change": self.change}, metrics=metrics, labels=labels)


def predict(
    run: Run, split: Split, setup: Setup | None, stand_ins: list[StandInTime], cores: float
) -> list[Gain]:
    """Predict the gain from a faster environment, a free one, and each other vector timed.

    A run that was cut short would have gone on for long, so its start-up time does not count.
    """
    spent = split.spent
    training_s = split.wall_s - split.phases["startup"]
    startup_s = split.phases["startup"] if run.ending == "exited" else 0.0
    saving = partial(Gain.of, training_s=training_s, startup_s=startup_s)
    in_env_s = spent.env * stepping_share(split, setup, cores)
    evaluation = split.splitter.evaluation  # Evaluation steps the same environment, and gains too.
    in_env_s += sum((site.inner_s or site.step_s) + site.reset_s for site in evaluation)
    with_vector_s = spent.env + sum(site.step_s + site.reset_s for site in evaluation)
    gains = [saving(TWICE_AS_FAST, in_env_s / 2), saving(FREE, with_vector_s)]
    if evaluation:
        gains.append(saving(HALF_THE_EVALUATION, spent.evaluation / 2))
    current = next(
        (stand_in for stand_in in stand_ins if setup and _is_current(stand_in, setup)), None
    )
    if setup is None or current is None:
        return gains
    # Calibrate the stand-ins against the real run: the machine's speed may have drifted since, and
    # a stand-in's vector has less overhead.
    calibration = (spent.env / spent.calls) / current.batch_s
    if calibration > MOST_CALIBRATION:
        return gains
    for alternative in (stand_in for stand_in in stand_ins if stand_in is not current):
        batches = spent.steps / alternative.envs
        acting_s = (
            setup.acting_s * _model_call_cost(alternative.envs) / _model_call_cost(setup.envs)
        )
        saved_s = (
            spent.env + spent.acting - batches * (calibration * alternative.batch_s + acting_s)
        )
        gain = saving(f"{alternative.backend} x{alternative.envs}", saved_s)
        changes_batch = alternative.envs != setup.envs
        gains.append(replace(gain, vector=alternative, changes_batch=changes_batch))
    return gains


def stepping_share(split: Split, setup: Setup | None, cores: float) -> float:
    """Return the environments' part of the wait for their steps. The rest is the vector's work."""
    if setup is None:
        return 1.0
    at_once = 1 if setup.backend in ("loop", "sync") else _parallelism(setup, cores)
    return min(setup.step_s * split.spent.steps / at_once / (split.spent.env or 1.0), 1.0)


def recommendations(gains: list[Gain], setup: Setup | None) -> list[Finding]:
    """Recommend the best vector of the same size, and a larger one only for a further gain."""
    findings, to_beat = [], WORTHWHILE_SPEEDUP
    for changes_batch in (False, True):
        group = [gain for gain in gains if gain.vector and gain.changes_batch == changes_batch]
        best = max(group, key=lambda gain: gain.training_speedup, default=None)
        if setup is None or best is None or best.training_speedup < to_beat:
            continue
        # A serial vector is the simplest, so it wins unless another is clearly faster.
        serial = (gain for gain in group if gain.vector and gain.vector.backend == "sync")
        good = (
            gain
            for gain in serial
            if gain.training_speedup >= max(best.training_speedup / 1.05, to_beat)
        )
        best, to_beat = next(good, best), WORTHWHILE_SPEEDUP * best.training_speedup
        case = {"change": best.change}
        findings.append(Finding(codes.RECOMMENDATION, "info", _advice(best, setup), case, True))
    return findings


def _advice(gain: Gain, setup: Setup) -> str:
    assert gain.vector is not None
    vector = f"{setup.class_of(gain.vector.backend)} with {gain.vector.envs} environments"
    speedup = number(gain.training_speedup)
    advice = f"Use {vector}: training is predicted to be {speedup} times as fast."
    if gain.vector.backend == "async":
        advice += ' It starts processes, so the script needs `if __name__ == "__main__":`.'
    if not gain.changes_batch:
        return f"{advice} The algorithm gets the same batches, so --try can measure it."
    return (
        f"{advice} That changes the batch that the algorithm learns from: each step collects "
        f"{gain.vector.envs} samples in place of {setup.envs}. Shorten the rollouts, or add "
        "updates, to match. It assumes a small model, whose call hardly grows with the batch."
    )


def _is_current(stand_in: StandInTime, setup: Setup) -> bool:
    """Return whether a stand-in was timed with the backend and size that the run uses."""
    return (stand_in.backend, stand_in.envs) == (setup.backend.replace("loop", "sync"), setup.envs)


def _parallelism(setup: Setup, cores: float) -> float:
    """Return how many of a parallel vector's environments can step at the same time."""
    in_processes = setup.envs if setup.backend == "async" else min(setup.envs, cores)
    return min(in_processes, cores / max(1 - setup.waiting_share, 1e-3))


def _model_call_cost(envs: int) -> float:
    """Return the cost of a model call for `envs` environments, relative to a call for one."""
    return 1 + ACTING_PER_ENV * (envs - 1)
