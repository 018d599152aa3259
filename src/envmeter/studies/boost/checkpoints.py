"""Gets the checkpoints to start from: the user's own, or those of a baseline trained here."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import fmean

from envmeter.engine.context import Context
from envmeter.errors import UsageError
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.restarting_worker import RestartingWorker
from envmeter.studies.boost.options import AT, Options
from envmeter.studies.boost.probe import BoostProbe
from envmeter.studies.boost.results import Baseline, Checkpoint, Checkpoints, RoundCost

MAX_BASELINE_ROUNDS = 1000
"""The limit for a baseline that has a stopping condition and no `--at`."""


def inspect(worker: RestartingWorker, name: str, path: str, seed: int) -> Checkpoint:
    """Restore a checkpoint once to describe it. Raise `UsageError` if it cannot be used."""
    try:
        return Checkpoint(name, path, worker.call(BoostProbe.restore, path, seed))
    except WorkerFailed as error:
        reason = error.unless_usage().message.removeprefix("ValueError: ").strip().rstrip(".")
        if not error.failure.message.startswith("ValueError"):  # Other errors are unclear.
            reason = f"{reason[:400]}. It must be complete, and match this --trainer and target"
        raise UsageError(f"The checkpoint {name} cannot be used: {reason}.") from None


def from_user(worker: RestartingWorker, options: Options) -> Checkpoints:
    paths = {name: str(Path(name).absolute()) for name in options.checkpoint or ()}
    return Checkpoints([inspect(worker, name, path, options.seed) for name, path in paths.items()])


def from_baseline(context: Context, worker: RestartingWorker, options: Options) -> Checkpoints:
    """Train with the base candidate, and save a checkpoint beside the record at each `--at`."""
    folder = context.recorder.artifact_dir or context.host.folder
    folder.mkdir(parents=True, exist_ok=True)
    save_rounds, baseline, saved = options.at or AT, Baseline(), {}
    last = MAX_BASELINE_ROUNDS if options.stops_early and not options.at else max(save_rounds)
    plan = replace(options.rounds[0], serverless=False)
    context.progress.stage("training the baseline")
    context.progress.expect(last)
    try:
        worker.call(BoostProbe.restore, None, options.seed)
    except WorkerFailed as error:
        raise WorkerFailed(error.unless_usage()) from None
    for number in count():
        if number in save_rounds or number == last or baseline.stopped:
            saved[str(number)] = worker.call(BoostProbe.save, str(folder / f"round-{number}"))
        if number == last or baseline.stopped:
            break
        _add_round(baseline, worker.call(BoostProbe.train, plan, options.seed + number), options)
        if options.target_reward is not None or options.plateau:
            returns = worker.call(BoostProbe.evaluate, options.evaluation(options.seed))
            baseline.rewards.append(fmean(returns.values))
            baseline.seconds += returns.seconds
        baseline.stopped = reason_to_stop(baseline, options)
        context.progress.advance()
    inspected = [inspect(worker, name, path, options.seed) for name, path in saved.items()]
    return Checkpoints(inspected, baseline)


def reason_to_stop(baseline: Baseline, options: Options) -> str | None:
    """Return why the baseline's training should stop now, or None to go on."""
    rewards = baseline.rewards
    if options.target_reward is not None and rewards[-1] >= options.target_reward:
        return f"its reward reached {options.target_reward:g}"
    if options.max_cost and baseline.cost >= options.max_cost:
        return f"it had spent the budget of ${options.max_cost:g}"
    if options.plateau and len(rewards) - 1 - rewards.index(max(rewards)) >= options.plateau:
        return f"its best reward had stood for {options.plateau} rounds"
    return None


def _add_round(baseline: Baseline, spent: RoundCost, options: Options) -> None:
    baseline.rounds += 1
    baseline.samples += spent.samples
    baseline.seconds += spent.sampling_s + spent.learning_s
    baseline.cost += options.price.serverful(spent, options.rounds[0].workers)
