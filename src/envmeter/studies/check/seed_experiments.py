"""Short experiments in the worker on what an environment does with seeds and generators."""

import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, takewhile

from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.play import generators
from envmeter.play.differences import short
from envmeter.play.episodes import Episode
from envmeter.play.loop import EpisodeLoop
from envmeter.play.recording import Fingerprint, fingerprint
from envmeter.play.values import digest, fields

SHORT_LENGTH = 60
BLAME_S = 2.0
SAMPLED_EPISODES = 16


@dataclass(frozen=True)
class Blame:
    """How often two replays diverged at each action, and how many distinct actions were played."""

    actions: dict[str, int] = field(default_factory=dict)
    played: int = 0


class SeedExperiments:
    def __init__(self, loop: EpisodeLoop, first: Episode) -> None:
        """`first` is the first episode of the checks. The experiments vary its seed."""
        self._loop, self._first = loop, first
        self._seed = first.seed or 0

    def generators_ignoring_seed(self) -> list[str]:
        """Name the RNGs whose state varies under one seed, or that are used but never reseeded."""

        def after_reset(seed: int) -> dict[str, tuple[object, str]]:
            self._fingerprints(seed, 1)
            return generators.held_by(self._loop.env)

        first, other = after_reset(self._seed), after_reset(self._seed + OTHER_SEED)
        self._fingerprints(self._seed, SHORT_LENGTH)
        played, again = generators.held_by(self._loop.env), after_reset(self._seed)
        names = []
        for name in sorted(first.keys() & other.keys() & played.keys() & again.keys()):
            generator, state = first[name]
            in_use = played[name][1] != state or again[name][0] is not generator
            if again[name][1] != state or (other[name][1] == state and in_use):
                names.append(name)
        return names

    def generators_made_anew(self) -> list[str]:
        """Name the RNGs that an unseeded reset replaces with one that no seed has fixed."""

        def around_an_unseeded_reset() -> list[dict[str, tuple[object, str]]]:
            held = []
            for seed in (self._seed, None):
                self._fingerprints(seed, 1)
                held.append(generators.held_by(self._loop.env))
            return held

        (before, after), (_, again) = around_an_unseeded_reset(), around_an_unseeded_reset()
        common = sorted(before.keys() & after.keys() & again.keys())
        return [n for n in common if before[n][0] is not after[n][0] and after[n][1] != again[n][1]]

    def unstable_fields(self, length: int) -> list[str]:
        """Name the fields of the observation in which two plays differ, unless that is all."""

        def play() -> list[dict[str, str]]:
            timesteps = islice(self._loop.timesteps([self._first]), length)
            named = (fields("observation", step.outcome.observation) for step in timesteps)
            return [{name: digest(leaf) for name, leaf in step} for step in named]

        pairs = list(zip(play(), play(), strict=False))
        names = dict.fromkeys(name for one, _ in pairs for name in one)
        unstable = [name for name in names if any(a.get(name) != b.get(name) for a, b in pairs)]
        return unstable if len(unstable) < len(names) else []

    def blame_actions(self) -> Blame:
        diverged, played = Counter[str](), set[str]()
        deadline = time.perf_counter() + BLAME_S
        for shift in takewhile(lambda _: time.perf_counter() < deadline, range(40)):
            episode = Episode(self._seed + shift, shift)
            one = [
                fingerprint(timestep)
                for timestep in islice(self._loop.timesteps([episode]), SHORT_LENGTH)
            ]
            for expected, timestep in zip(one, self._loop.timesteps([episode]), strict=False):
                played.update([short(timestep.action)] if timestep.step else [])
                if fingerprint(timestep) != expected:
                    diverged.update([short(timestep.action)] if timestep.step else [])
                    break
        return Blame(dict(diverged), len(played))

    def repeats_one_episode(self, length: int) -> bool:
        """Whether unseeded resets all give one episode, while seeds give a wide choice of them.

        A sound environment with few possible episodes passes by chance under once in 1,000 times.
        """
        self._fingerprints(self._seed, 1)
        first = self._fingerprints(None, length)
        if any(self._fingerprints(None, length) != first for _ in range(SAMPLED_EPISODES - 1)):
            return False
        seeds = range(self._seed, self._seed + SAMPLED_EPISODES)
        commonest = Counter(self._fingerprints(seed, length) for seed in seeds).most_common(1)
        return commonest[0][1] <= SAMPLED_EPISODES / 2

    def _fingerprints(self, seed: int | None, length: int) -> tuple[Fingerprint, ...]:
        played = self._loop.timesteps([self._first._replace(seed=seed)])
        return tuple(map(fingerprint, islice(played, length)))
