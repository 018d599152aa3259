"""The worker side of `boost`: holds a trainer, measures its rounds, and evaluates its policy."""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from envmeter.adapters.registry import adapt
from envmeter.backends.child_processes import make_env
from envmeter.errors import Unsupported, UsageError
from envmeter.model import Json, Target, scratch
from envmeter.play.actors import RandomActor
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.boost.results import Evaluation, Restored, Returns, Round, RoundCost, Signals
from envmeter.targets import Instance, addresses
from envmeter.trainers.protocol import TRAINERS, Trainer, seed_everything
from envmeter.worker.packages import imported_versions
from envmeter.worker.probe import Probe

T = TypeVar("T")

EVALUATION_OFFSET = 2**29
"""Keeps the evaluation seeds apart from the training seeds."""


def make_numbered_env(target: Target) -> Any:
    """Make an environment with the run's next `worker_index`, counted across all processes."""
    with (scratch() / "indices").open("ab", buffering=0) as counter:
        counter.write(b".")
        return make_env(target, Instance(counter.tell() - 1))


class BoostProbe(Probe):
    def build(self, trainer: str, arguments: dict[str, Json]) -> dict[str, str]:
        """Build the trainer, and return the versions of the packages in use."""
        self.channel.enter("python_imports")
        kind = addresses.subclass(TRAINERS.get(trainer, trainer), Trainer, "--trainer")
        self.channel.enter("env_creation")
        self._make_env = partial(make_numbered_env, self.case.target)
        self._trainer: Trainer = kind(self._make_env, arguments)
        self._trainer.beat = self.channel.heartbeat
        self._loops = [self._new_loop()]
        self._cold_start_s: float | None = None
        return imported_versions()

    def restore(self, checkpoint: str | None, seed: int) -> Restored:
        self.channel.enter("restore")
        seed_everything(seed)
        trainer, self._started = self._trainer, False
        trainer.restore(Path(checkpoint) if checkpoint else None, seed)
        companions = [str(path) for path in trainer.companions]
        return Restored(trainer.fingerprint(), trainer.algorithm, trainer.note, companions)

    def train(self, plan: Round, seed: int) -> RoundCost:
        """Train one round. Episodes continue from round to round until the next `restore`."""
        samples, sampling_s = self._sample(plan, seed)
        trainer = self._trainer
        minibatch, epochs = trainer.minibatch, trainer.epochs
        if plan.whole_batch_updates:
            minibatch, epochs = samples, plan.whole_batch_updates
        elif plan.updates_as_for:
            factor = math.ceil(plan.updates_as_for / minibatch) / math.ceil(samples / minibatch)
            epochs = max(1, round(epochs * factor))
        seed_everything(seed)
        updates, learning_s = self._timed("learn", trainer.learn, min(minibatch, samples), epochs)
        return RoundCost(samples, updates, sampling_s, learning_s, self._cold_start_s or 0.0)

    def signals(self, plan: Round, seed: int) -> Signals | None:
        """Measure the curvature ratio and the noise scale. Return None if the trainer cannot."""
        if type(self._trainer).signals is Trainer.signals:
            return None
        sampling_s = self._sample(plan, seed)[1]
        seed_everything(seed)
        values, seconds = self._timed("signals", self._trainer.signals)
        return values and Signals(*values, sampling_s + seconds)

    def evaluate(self, plan: Evaluation) -> Returns:
        """Play one episode per environment: taking the first to end would favour short ones."""
        self._loops += [self._new_loop() for _ in range(plan.episodes - len(self._loops))]
        (values, cut, steps), seconds = self._timed("evaluate", self._play, plan)
        if not all(map(math.isfinite, values)):
            raise ValueError("a return is NaN or infinite; `envmeter check` looks for the cause")
        return Returns(values, cut, seconds, steps / plan.episodes)

    def save(self, stem: str) -> str:
        self.channel.enter("save")
        return str(self._trainer.save(Path(stem)))

    def close(self) -> None:
        self.channel.enter("close")
        self._trainer.stop()
        for loop in self._loops:
            getattr(loop.env, "close", lambda: None)()

    def _new_loop(self) -> EpisodeLoop:
        self.channel.heartbeat()
        adapter = adapt(self._make_env(), self.case.target.adapter)
        loop = EpisodeLoop(adapter, RandomActor())  # The trainer gives it each action.
        try:
            loop.open()
        except Unsupported as error:
            raise UsageError(f"The target cannot be evaluated: {error}.") from None
        return loop

    def _sample(self, plan: Round, seed: int) -> tuple[int, float]:
        """Collect one rollout, starting samplers if needed. Return its samples and seconds."""
        trainer = self._trainer
        if plan.serverless:
            trainer.stop()
        if plan.serverless or not self._started:
            _, seconds = self._timed("start_samplers", trainer.start, plan.workers, plan.envs, seed)
            if plan.serverless or self._cold_start_s is None:
                self._cold_start_s = seconds
            self._started = True
        expected = trainer.fingerprint()
        rollout, seconds = self._timed("sample", trainer.sample, plan.steps)
        if plan.serverless:
            trainer.stop()
        if (in_sync := list(rollout.fingerprints).count(expected)) != plan.workers:
            raise RuntimeError(
                f"only {in_sync} of {plan.workers} samplers had the learner's weights, so their "
                "samples say nothing about this checkpoint"
            )
        return rollout.samples, seconds

    def _play(self, plan: Evaluation) -> tuple[list[float], int, int]:
        """Return each episode's return, the number of episodes cut short, and the total steps."""
        seed = plan.seed + EVALUATION_OFFSET
        seed_everything(seed)
        playing = dict(enumerate(self._loops[: plan.episodes]))
        observations = [
            loop.reset(Episode(seed + index)).outcome.observation for index, loop in playing.items()
        ]
        values, steps = [0.0] * plan.episodes, 0
        for _ in range(plan.most_steps):
            self.channel.heartbeat()
            # Ended episodes stay in the batch, so each episode gets the same noise in every trial.
            actions = self._trainer.act(observations)
            steps += len(playing)
            for index, loop in list(playing.items()):
                outcome = next(loop.steps([actions[index]])).outcome
                observations[index] = outcome.observation
                values[index] += float(outcome.reward)
                if outcome.ended:
                    del playing[index]
            if not playing:
                break
        return values, len(playing), steps

    def _timed(self, phase: str, work: Callable[..., T], *arguments: object) -> tuple[T, float]:
        self.channel.enter(phase)
        start = time.perf_counter()
        return work(*arguments), time.perf_counter() - start
