"""The jobs of `boost`: restore a checkpoint, train one round with a candidate, and evaluate."""

import random
from dataclasses import replace
from typing import Any

from envmeter.engine.context import Context
from envmeter.engine.jobs import JobQueue
from envmeter.model import Case, Failure, decode
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.local_host import Host
from envmeter.runner.restarting_worker import RestartingWorker
from envmeter.studies.boost.options import Options
from envmeter.studies.boost.probe import BoostProbe
from envmeter.studies.boost.results import BEFORE, GAIN, SIGNALS, Checkpoint, Gain, Job, Round

SEEDS_PER_REPEAT = 100_003

Repeat = tuple[Job, int]
"""A job, and the number of its repeat."""


class TrainerWorker(RestartingWorker):
    """A worker that builds the trainer whenever it starts or restarts."""

    def __init__(self, host: Host[Any], case: Case, options: Options) -> None:
        super().__init__(host, case)
        self._trainer = options.trainer, options.trainer_arg

    def prepare(self, worker: WorkerHandle) -> None:
        self.packages = worker.call(BoostProbe.build, *self._trainer)


class BoostQueue(JobQueue[Repeat, TrainerWorker]):
    """Batches the jobs by checkpoint and repeat. One worker runs a batch, in shuffled order."""

    def __init__(
        self, context: Context, case: Case, options: Options, checkpoints: list[Checkpoint]
    ) -> None:
        super().__init__(context)
        self._case, self._options, self.checkpoints = case, options, checkpoints
        resumed = (trial for trial in context.recorder.record.of(GAIN) if not trial.failure)
        done = {(decode(Job, trial.key), trial.round) for trial in resumed}
        batches = (
            self._batch(index, n)
            for index in range(len(checkpoints))
            for n in range(options.repeats)
        )
        self.batches = [
            left
            for batch in batches
            if (left := [repeat for repeat in batch if repeat not in done])
        ]
        self._failed: set[Job] = set()

    def measure_signals(self, worker: TrainerWorker) -> None:
        """Measure curvature and noise on the largest rollout, which gives the best estimate."""
        self.context.progress.stage("measuring curvature and noise")
        plan = replace(max(self._options.rounds, key=lambda r: r.samples), serverless=False)
        if self._options.ray_address:  # This machine may be too small for the candidate.
            plan = replace(plan, workers=1, envs=plan.workers * plan.envs)
        seed = self._options.seed
        for index in range(len(self.context.recorder.record.of(SIGNALS)), len(self.checkpoints)):
            outcome: object
            try:
                self._restore(worker, index, seed)
                outcome = worker.call(BoostProbe.signals, plan, seed)
            except WorkerFailed as error:
                outcome = error.failure
                worker.discard()
            self.context.add(SIGNALS, self._case, outcome, 0, seed, key=index)
        self.context.progress.stage("training one round at a time")
        self.context.progress.expect(sum(map(len, self.batches)))

    def new_worker(self, host: Host[Any], index: int) -> TrainerWorker:
        return TrainerWorker(host, self._case, self._options)

    def next_batch(self, size: int) -> list[Repeat]:
        """Take the next batch, without the jobs that failed in an earlier repeat."""
        while self.batches:
            if batch := [repeat for repeat in self.batches.pop(0) if repeat[0] not in self._failed]:
                return batch
        return []

    def perform(self, worker: TrainerWorker, repeat: Repeat) -> Gain:
        job, seed = repeat[0], self._seed(repeat[1])
        try:
            self._restore(worker, job.checkpoint, seed)
            spent = None
            if job.candidate != BEFORE:
                spent = worker.call(BoostProbe.train, self._round(job), seed)
            return Gain(worker.call(BoostProbe.evaluate, self._options.evaluation(seed)), spent)
        except WorkerFailed:
            worker.discard()  # Its samplers may be in any state.
            raise

    def record(self, repeat: Repeat, outcome: object, nodes: tuple[str, ...]) -> None:
        job, number = repeat
        if isinstance(outcome, Failure):
            self._failed.add(job)
        self.context.add(GAIN, self._case, outcome, number, self._seed(number), nodes, job)
        self.context.progress.advance()

    def _seed(self, number: int) -> int:
        return (self._options.seed + (number + 1) * SEEDS_PER_REPEAT) % 2**29

    def _batch(self, checkpoint: int, number: int) -> list[Repeat]:
        jobs = [
            Job(checkpoint, candidate) for candidate in range(BEFORE, len(self._options.candidates))
        ]
        if self._options.control:
            jobs += [replace(job, control=True) for job in jobs if job.candidate > 0]
        random.Random(self._seed(number) + checkpoint).shuffle(jobs)
        return [(job, number) for job in jobs]

    def _round(self, job: Job) -> Round:
        """Return the job's round. A control has the base's samples and the candidate's updates."""
        base, candidate = self._options.rounds[0], self._options.rounds[job.candidate]
        return replace(base, updates_as_for=candidate.samples) if job.control else candidate

    def _restore(self, worker: TrainerWorker, index: int, seed: int) -> None:
        """Restore a checkpoint, and fail if its weights differ from those seen at first."""
        checkpoint = self.checkpoints[index]
        restored = worker.call(BoostProbe.restore, checkpoint.path, seed)
        if restored.fingerprint != checkpoint.restored.fingerprint:
            message = "restoring the checkpoint gave other weights than it did at first"
            raise WorkerFailed(Failure("raised", message, "restore"))
