"""The points of training to start from: the user's own, or those of a baseline trained here."""

from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from statistics import fmean

from envmeter.engine.context import Run
from envmeter.errors import UsageError
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.restarting_worker import Bench
from envmeter.studies.boost.options import AT, Settings
from envmeter.studies.boost.probe import BoostProbe, Restored, RoundCost

LONGEST_BASELINE = 1000
"""In rounds, for one that is given a reason to stop and no `--at`."""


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
    """After each round, if a reason to stop depends on them."""
    stopped: str | None = None


@dataclass(frozen=True)
class Checkpoints:
    found: list[Checkpoint]
    baseline: Baseline | None = None


def inspect(bench: Bench, name: str, path: str, seed: int) -> Checkpoint:
    try:
        return Checkpoint(name, path, bench.call(BoostProbe.restore, path, seed))
    except WorkerFailed as error:
        reason = error.unless_usage().message.removeprefix("ValueError: ").strip().rstrip(".")
        if not error.failure.message.startswith("ValueError"):  # It does not explain itself.
            reason = f"{reason[:400]}. It has to be whole, and of this --trainer and this target"
        raise UsageError(f"The checkpoint {name} cannot be used: {reason}.") from None


def of_user(bench: Bench, settings: Settings) -> Checkpoints:
    paths = {name: str(Path(name).absolute()) for name in settings.checkpoint or ()}
    return Checkpoints([inspect(bench, *each, settings.seed) for each in paths.items()])


def of_baseline(run: Run, bench: Bench, settings: Settings) -> Checkpoints:
    """Trained at the base's size. It is saved beside the record, at each round asked for."""
    (folder := run.recorder.artifact_dir or run.host.folder).mkdir(parents=True, exist_ok=True)
    at, baseline, saved = settings.at or AT, Baseline(), {}
    last = LONGEST_BASELINE if settings.stops_early and not settings.at else max(at)
    plan = replace(settings.rounds[0], serverless=False)
    run.progress.stage("training the baseline")
    run.progress.expect(last)
    try:
        bench.call(BoostProbe.restore, None, settings.seed)
    except WorkerFailed as error:
        raise WorkerFailed(error.unless_usage()) from None
    for number in count():
        if number in at or number == last or baseline.stopped:
            saved[str(number)] = bench.call(BoostProbe.save, str(folder / f"round-{number}"))
        if number == last or baseline.stopped:
            break
        _add(baseline, bench.call(BoostProbe.train, plan, settings.seed + number), settings)
        if settings.target_reward is not None or settings.plateau:
            returns = bench.call(BoostProbe.evaluate, settings.evaluation(settings.seed))
            baseline.rewards.append(fmean(returns.values))
            baseline.seconds += returns.seconds
        baseline.stopped = reason_to_stop(baseline, settings)
        run.progress.advance()
    return Checkpoints([inspect(bench, *each, settings.seed) for each in saved.items()], baseline)


def reason_to_stop(baseline: Baseline, settings: Settings) -> str | None:
    rewards = baseline.rewards
    if settings.target_reward is not None and rewards[-1] >= settings.target_reward:
        return f"its reward reached {settings.target_reward:g}"
    if settings.max_cost and baseline.cost >= settings.max_cost:
        return f"it had spent the budget of ${settings.max_cost:g}"
    if settings.plateau and len(rewards) - 1 - rewards.index(max(rewards)) >= settings.plateau:
        return f"its best reward had stood for {settings.plateau} rounds"
    return None


def _add(baseline: Baseline, spent: RoundCost, settings: Settings) -> None:
    baseline.rounds += 1
    baseline.samples += spent.samples
    baseline.seconds += spent.sampling_s + spent.learning_s
    baseline.cost += settings.price.serverful(spent, settings.rounds[0].workers)
