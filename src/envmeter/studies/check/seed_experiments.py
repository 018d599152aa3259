"""Short experiments in the worker on what an environment does with seeds and generators."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile

from envmeter.adapters.base import Player
from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.engine.replay import generators, traces
from envmeter.engine.replay.play import Episode, Move
from envmeter.engine.replay.traces import Print

SHORT_MOVES = 60
BLAME_S = 2.0
SAMPLED_EPISODES = 16

Play = Callable[[list[Episode]], Iterator[Move]]


@dataclass(frozen=True)
class Blame:
    """How often two replays diverged at each action, and how many distinct actions were played."""

    actions: dict[str, int] = field(default_factory=dict)
    played: int = 0


@dataclass(frozen=True)
class Reseeded:
    """The global generators that the environment seeds, by when it does."""

    at_seeded_reset: list[str]
    later: list[str]


class SeedExperiments:
    def __init__(self, player: Player, play: Play, first: Episode) -> None:
        """`first` is the first episode of the checks. The experiments vary its seed."""
        self._player, self._play, self._first = player, play, first
        self._seed = first.seed or 0

    def generators_ignoring_seed(self) -> list[str]:
        """Name the RNGs whose state varies under one seed, or that are used but never reseeded."""

        def after_reset(seed: int) -> dict[str, tuple[object, str]]:
            self._prints(seed, 1)
            return generators.held_by(self._player.env)

        first, other = after_reset(self._seed), after_reset(self._seed + OTHER_SEED)
        self._prints(self._seed, SHORT_MOVES)
        played, again = generators.held_by(self._player.env), after_reset(self._seed)
        found = []
        for name in sorted(first.keys() & other.keys() & played.keys() & again.keys()):
            generator, state = first[name]
            in_use = played[name][1] != state or again[name][0] is not generator
            if again[name][1] != state or (other[name][1] == state and in_use):
                found.append(name)
        return found

    def generators_made_anew(self) -> list[str]:
        """Name the RNGs that an unseeded reset replaces with one that no seed has fixed."""

        def around_an_unseeded_reset() -> list[dict[str, tuple[object, str]]]:
            held = []
            for seed in (self._seed, None):
                self._prints(seed, 1)
                held.append(generators.held_by(self._player.env))
            return held

        (before, after), (_, again) = around_an_unseeded_reset(), around_an_unseeded_reset()
        common = sorted(before.keys() & after.keys() & again.keys())
        return [n for n in common if before[n][0] is not after[n][0] and after[n][1] != again[n][1]]

    def blame_actions(self) -> Blame:
        diverged, played = Counter[str](), set[str]()
        deadline = time.perf_counter() + BLAME_S
        for shift in takewhile(lambda _: time.perf_counter() < deadline, range(40)):
            episode = Episode(self._seed + shift, shift)
            one = [traces.fingerprint(move) for move in islice(self._play([episode]), SHORT_MOVES)]
            for expected, move in zip(one, self._play([episode]), strict=False):
                played.update([traces.short(move.action)] if move.step else [])
                if traces.fingerprint(move) != expected:
                    diverged.update([traces.short(move.action)] if move.step else [])
                    break
        return Blame(dict(diverged), len(played))

    def repeats_one_episode(self, moves: int) -> bool:
        """Whether unseeded resets all give one episode, while seeds give a wide choice of them.

        A sound environment with few possible episodes passes by chance under once in 1,000 times.
        """
        self._prints(self._seed, 1)
        first = self._prints(None, moves)
        if any(self._prints(None, moves) != first for _ in range(SAMPLED_EPISODES - 1)):
            return False
        seeds = range(self._seed, self._seed + SAMPLED_EPISODES)
        commonest = Counter(self._prints(seed, moves) for seed in seeds).most_common(1)
        return commonest[0][1] <= SAMPLED_EPISODES / 2

    def reseeded_globals(self, names: list[str], moves: int) -> Reseeded:
        """Find the generators that end in one state, whatever state they were in before."""

        def states(own_seed: int) -> list[dict[str, str]]:
            generators.seed_globals(names, own_seed)
            play = self._play([self._first, self._first._replace(seed=None)])
            next(play)
            seeded = generators.global_states()
            generators.seed_globals(names, own_seed)
            for _ in islice(play, moves):
                pass
            return [seeded, generators.global_states()]

        pairs = zip(states(1), states(2), strict=True)
        return Reseeded(*([name for name in names if a[name] == b[name]] for a, b in pairs))

    def _prints(self, seed: int | None, moves: int) -> tuple[Print, ...]:
        played = self._play([self._first._replace(seed=seed)])
        return tuple(map(traces.fingerprint, islice(played, moves)))
