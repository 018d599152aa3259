"""The worker side of the checks. Each gets fresh processes, so no earlier one affects it."""

import gc
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice

from envmeter.backends.child_processes import exit_code_in_child
from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.model import Json
from envmeter.model.clocks import Deadline, Stopwatch
from envmeter.model.coverage import Patience
from envmeter.play import generators, recording
from envmeter.play.batches import plays_batches
from envmeter.play.differences import Evidence, compared_values, first_difference
from envmeter.play.episodes import Episode, TimeStep, all_seeded, as_training
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check import first_play, replays
from envmeter.studies.check.allowances import Allowances
from envmeter.studies.check.cycles import (
    Cycle,
    Cycles,
    CyclesPlayed,
    RandomCycles,
    ReplayedCycles,
    Speed,
)
from envmeter.studies.check.first_play import FirstPlay, StoppingRule
from envmeter.studies.check.replays import Replay, ReplayResult
from envmeter.studies.check.seed_experiments import Blame, SeedExperiments
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe


class CheckProbe(EnvProbe):
    """A check can also call a function of its own file, which is then given this probe."""

    holds_wrappers_still = True
    _recorded: list[Episode] | None = None
    _seeds_every_reset = False

    def build(self, seed: int, seeded_globals: list[str]) -> None:
        self.load()
        self.seed = seed
        generators.seed_globals(seeded_globals, seed)
        self.adapter = self.add_instance(Instance(0, seed, self.case.envs))
        self.channel.enter("step")

    def record_episodes(self, file: str, seconds: float, patience: Patience) -> None:
        """Let the user's policy, script or log play, and write its episodes with their actions."""
        rule = self._stopping_rule(seconds, patience)
        recording.save(file, first_play.record_episodes(self.loop, self.episodes(), rule))

    def use_episodes(self, file: str) -> None:
        """From now on, replay the episodes that `record_episodes` wrote."""
        self._recorded = recording.load(file)

    def allow(self, allowances: Allowances) -> None:
        """From now on, play in the way that gets around a known cause of nondeterminism."""
        self._seeds_every_reset, play = allowances.seeds_every_reset, self.case.play
        ignored = (*(play.ignore or ()), *allowances.ignored)
        self.case = replace(self.case, play=replace(play, ignore=ignored))

    def play_first(self, file: str, seconds: float, patience: Patience) -> FirstPlay:
        """Play for the watchers, and write the fingerprints that later replays have to match."""
        rule = self._stopping_rule(seconds, patience)
        played, fingerprints = first_play.play(self.loop, self.episodes(), rule)
        recording.save(file, fingerprints)
        return played

    def record(self, replay: Replay) -> bool:
        """Write a replay's fingerprints and its episodes. Return whether there was time for all."""
        deadline, fingerprints = Deadline(replay.seconds), []
        episodes: list[Episode] = []
        actions: list[object] = []
        for timestep in islice(self._replayed(replay), replay.length):
            fingerprints.append(recording.fingerprint(timestep))
            if timestep.step:
                actions.append(timestep.action)
            else:
                actions = []
                episodes.append(timestep.start._replace(actions=actions))
            if deadline.has_passed:
                break
        recording.save(replay.file, fingerprints)
        if replay.variant == "as stored":
            recording.save(f"{replay.file}.episodes", episodes)
        return len(fingerprints) == replay.length

    def compare(self, replay: Replay) -> ReplayResult:
        return replays.compare(self._replayed(replay), replay)

    def explain(self, replay: Replay, mismatch: Evidence) -> Evidence:
        """Play up to a mismatch that another worker found, and name the values that differ."""
        timestep = next(islice(self._replayed(replay), mismatch.position, None), None)
        theirs = recording.load(f"{replay.file}.differs")
        text = timestep and first_difference(compared_values(timestep), theirs)
        return replace(mismatch, text=text or mismatch.text)

    def generators_ignoring_seed(self) -> list[str]:
        return self._experiments().generators_ignoring_seed()

    def seed_sets_its_generators(self) -> bool:
        ignoring = self.generators_ignoring_seed()
        return not ignoring and bool(generators.held_by(self.adapter.env))

    def generators_made_anew(self) -> list[str]:
        return self._experiments().generators_made_anew()

    def unstable_fields(self, length: int) -> list[str]:
        return self._experiments().unstable_fields(length)

    def blame_actions(self) -> Blame:
        return Blame() if self._recorded else self._experiments().blame_actions()

    def repeats_one_episode(self, length: int) -> bool:
        return self._experiments().repeats_one_episode(length)

    def first_cycle(self, longest_s: float, patience: Patience) -> Cycle:
        """Play one episode, to see whether it ends."""
        deadline, waiting = Deadline(longest_s), Deadline(patience.seconds)
        return self._cycles.play(
            lambda steps: deadline.has_passed or (steps > patience.steps and waiting.has_passed)
        )

    def cycle(self, count: int, steps: int | None) -> CyclesPlayed:
        """Play episodes to their end, or for `steps` at most."""
        most, stopwatch = math.inf if steps is None else steps, Stopwatch()
        lengths = [self._cycles.play(lambda taken: taken >= most).steps for _ in range(count)]
        gc.collect()
        return CyclesPlayed(lengths, stopwatch.seconds)

    def speed(self) -> Speed:
        return self._cycles.speed()

    def exit_code_in_child(self, start: dict[str, Json], timeout_s: float) -> int | None:
        return exit_code_in_child(self.case.target, start, timeout_s)

    @cached_property
    def loop(self) -> EpisodeLoop:
        return self.episode_loop(self.adapter)

    def episodes(self, shift: int = 0) -> Iterator[Episode]:
        """Yield the episodes of the checks. With shifted seeds, they still get the same actions."""
        seed_all = self._seeds_every_reset
        if self._recorded:
            return _reseeded(self._recorded, self.seed if seed_all else None, shift)
        if seed_all or not self.adapter.continues_seed or plays_batches(self.adapter):
            return all_seeded(self.seed + shift, self.seed)
        return as_training(self.seed + shift, self.seed)

    @cached_property
    def _cycles(self) -> Cycles:
        if self._recorded:
            return ReplayedCycles(self.loop, cycle(self._recorded))
        return RandomCycles(self.adapter, self.actor.at_random, self.seed, self.channel.heartbeat)

    def _stopping_rule(self, seconds: float, patience: Patience) -> StoppingRule:
        return StoppingRule(self.adapter.size if self.loop.batcher else 1, seconds, patience)

    def _replayed(self, replay: Replay) -> Iterator[TimeStep]:
        shift = OTHER_SEED if replay.variant == "other seed" else 0
        timesteps = self.loop.timesteps(self.episodes(shift))
        if replay.variant == "as stored":
            return map(self._as_a_vector_stores_it, timesteps)
        if replay.variant == "beside another":
            if len(self.adapters) == 1:
                self.add_instance(Instance(1, self.seed + OTHER_SEED))
            episodes = cycle(self._recorded) if self._recorded else self.episodes(OTHER_SEED)
            others = self.episode_loop(self.adapters[1]).timesteps(episodes)
            return (timestep for timestep, _ in zip(timesteps, others, strict=False))
        return timesteps

    def _as_a_vector_stores_it(self, timestep: TimeStep) -> TimeStep:
        from envmeter.play.twin_rows import as_stored

        stored = as_stored(self.adapter.env.observation_space, timestep.outcome.observation)
        return timestep._replace(outcome=timestep.outcome._replace(observation=stored))

    def _experiments(self) -> SeedExperiments:
        return SeedExperiments(self.loop, next(self.episodes()))


def _reseeded(recorded: list[Episode], first_seed: int | None, shift: int) -> Iterator[Episode]:
    """Shift the episodes' seeds. With `first_seed`, those that have none get one."""
    for number, episode in enumerate(recorded):
        seed = episode.seed
        if seed is None and first_seed is not None:
            seed = first_seed + number
        yield episode._replace(seed=None if seed is None else seed + shift)
