"""For each checkpoint, repeat and candidate: restore, train one round, and evaluate."""

import random
from contextlib import suppress
from dataclasses import dataclass, replace

from envmeter.engine import nodes
from envmeter.engine.context import Run
from envmeter.errors import UsageError
from envmeter.model.case import Case
from envmeter.model.codec import decode
from envmeter.model.trial import Failure
from envmeter.runner import restarting_worker
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.ray import code_bundle
from envmeter.runner.ray.host import RayHost
from envmeter.runner.restarting_worker import NodeLost
from envmeter.studies.boost.checkpoints import Checkpoint
from envmeter.studies.boost.options import Settings
from envmeter.studies.boost.probe import BoostProbe, Returns, Round, RoundCost

SIGNALS, GAIN = "signals", "gain"
BEFORE = -1
"""In place of a candidate's number: the checkpoint itself, with no round trained."""
SEEDS_PER_REPEAT = 100_003


@dataclass(frozen=True)
class Job:
    checkpoint: int
    candidate: int
    control: bool = False
    """The base's samples, with this candidate's number of updates."""


@dataclass(frozen=True)
class Gain:
    returns: Returns
    spent: RoundCost | None = None


class Bench(restarting_worker.Bench):
    def equip(self, worker: WorkerHandle) -> None:
        self.packages = worker.call(BoostProbe.build)


class Sweep:
    """A repeat's candidates run on one bench, one at a time, in shuffled order."""

    def __init__(self, run: Run, case: Case, settings: Settings, found: list[Checkpoint]) -> None:
        self._run, self._case, self._settings, self._checkpoints = run, case, settings, found
        resumed = (each for each in run.recorder.record.of(GAIN) if not each.failure)
        self._done = {(decode(Job, each.case.options), each.round) for each in resumed}
        self._failed: set[Job] = set()
        self._losses = nodes.Losses()
        self._left = [(at, n) for at in range(len(found)) for n in range(settings.repeats)]

    def measure_signals(self, on: Bench) -> None:
        """On a rollout of the largest candidate, which estimates them best."""
        self._run.progress.stage("measuring curvature and noise")
        plan = replace(max(self._settings.rounds, key=lambda r: r.samples), serverless=False)
        if self._settings.ray_address:  # This machine may be too small for the candidate.
            plan = replace(plan, workers=1, envs=plan.workers * plan.envs)
        seed = self._settings.seed
        for at in range(len(self._run.recorder.record.of(SIGNALS)), len(self._checkpoints)):
            outcome: object
            try:
                self._restore(on, at, seed)
                outcome = on.call(BoostProbe.signals, plan, seed)
            except WorkerFailed as error:
                outcome = error.failure
                on.discard()
            self._run.add(
                SIGNALS, replace(self._case, options={"checkpoint": at}), outcome, 0, seed
            )
        self._run.progress.stage("training one round at a time")
        self._run.progress.expect(len(self._left))

    def on_cluster(self, cluster: RayHost, local: Bench) -> Failure | None:
        """A trial's learner and samplers share one node, and take a CPU for each sampler."""
        files = [f for each in self._checkpoints for f in (each.path, *each.restored.companions)]
        cpus = max(each.workers for each in self._settings.rounds)
        files += code_bundle.relative_paths(self._settings.trainer_arg)
        try:
            cluster.open(self._run.cores, local.call(BoostProbe.sources), files, cpus)
        except UsageError as error:  # The record is kept, so that --resume finds the baseline.
            return Failure("usage", str(error))
        local.close(BoostProbe.close)

        def work(seats: int) -> bool:
            benches = [Bench(cluster, self._case) for _ in range(seats)]
            failures = self._run.host.each(self.work, benches, at_once=seats)
            if failures[0] and all(failures):
                raise WorkerFailed(failures[0])
            return not self._left

        return nodes.spread(cluster, work, most=len(self._left))

    def work(self, on: Bench) -> Failure | None:
        """Returns why the trainer could not be built, if it could not."""
        try:
            with suppress(NodeLost):
                while self._left and not self._run.host.closing:
                    on.open()
                    if taken := self._take():
                        self._repeat(on, *taken)
        except WorkerFailed as error:
            return error.failure
        finally:
            on.close(BoostProbe.close)
        return None

    def _take(self) -> tuple[int, int] | None:
        try:
            return self._left.pop(0)
        except IndexError:  # Another bench was quicker.
            return None

    def _repeat(self, on: Bench, checkpoint: int, number: int) -> None:
        settings = self._settings
        seed = (settings.seed + (number + 1) * SEEDS_PER_REPEAT) % 2**29
        jobs = [Job(checkpoint, at) for at in range(BEFORE, len(settings.candidates))]
        jobs += [replace(job, control=True) for job in jobs[2:]] * settings.control
        random.Random(seed + checkpoint).shuffle(jobs)
        for job in jobs:
            if job in self._failed or (job, number) in self._done:
                continue
            outcome: Gain | Failure
            try:
                outcome = self._trial(on, job, seed)
            except WorkerFailed as error:
                outcome = error.failure
                self._failed.add(job)
                on.discard()  # Its samplers may be in any state.
            except NodeLost:
                if not self._losses.blame((job, number), on.nodes):
                    self._left.append((checkpoint, number))
                    raise
                outcome = nodes.TOOK_NODES_DOWN
                self._failed.add(job)
            if self._run.host.closing:  # A trial that Ctrl-C cut short is no failure.
                return
            case = replace(self._case, options=vars(job))
            self._run.add(GAIN, case, outcome, number, seed, on.nodes)
            self._done.add((job, number))
        self._run.progress.advance()

    def _trial(self, on: Bench, job: Job, seed: int) -> Gain:
        self._restore(on, job.checkpoint, seed)
        spent = (
            None if job.candidate == BEFORE else on.call(BoostProbe.train, self._round(job), seed)
        )
        return Gain(on.call(BoostProbe.evaluate, self._settings.evaluation(seed)), spent)

    def _round(self, job: Job) -> Round:
        base, own = self._settings.rounds[0], self._settings.rounds[job.candidate]
        return replace(base, updates_as_for=own.samples) if job.control else own

    def _restore(self, on: Bench, at: int, seed: int) -> None:
        checkpoint = self._checkpoints[at]
        restored = on.call(BoostProbe.restore, checkpoint.path, seed)
        if restored.fingerprint != checkpoint.restored.fingerprint:
            message = "restoring the checkpoint gave other weights than it did at first"
            raise WorkerFailed(Failure("raised", message, "restore"))
