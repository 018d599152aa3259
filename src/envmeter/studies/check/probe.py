"""The worker side of the checks. Each gets fresh processes, so no earlier one affects it."""

import copy
import gc
import pickle
import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from envmeter.adapters.base import Player, wrappers
from envmeter.adapters.base.tensors import is_tensor
from envmeter.backends.child_processes import exit_code_in_child
from envmeter.backends.registry import BACKENDS
from envmeter.backends.sync_vector import SyncVector
from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.engine.replay import players, random_play, traces
from envmeter.engine.replay.random_play import Move
from envmeter.engine.replay.traces import Entry, Evidence
from envmeter.engine.replay.values import digest
from envmeter.errors import Unsupported
from envmeter.model import BackendSetup, Json
from envmeter.studies.check.gymnasium_only import as_arrays, run_env_checker, through_vector
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe

SCAN_MOVES = 5000
SCAN_S = 2.0
SHORT_MOVES = 60
STEPS_PER_CYCLE = 3


@dataclass
class Scan:
    moves: int = 0
    has_space: bool = False
    non_finite: Evidence | None = None
    outside: Evidence | None = None
    aliased: Evidence | None = None


@dataclass(frozen=True)
class Speed:
    steps_s: float
    reference_s: float
    """The time of a fixed piece of plain Python, which shows the machine's current speed."""


@dataclass(frozen=True)
class Blame:
    """How often two replays diverged at each action, and how many distinct actions were played."""

    actions: dict[str, int] = field(default_factory=dict)
    played: int = 0


class CheckProbe(EnvProbe):
    def build(self, seed: int) -> None:
        self._seed = seed
        self.load()
        self._adapter = self.add_instance(Instance(0, seed))
        self.channel.enter("step")

    def write_trace(self, file: str) -> int:
        trace = self._trace(self._player())
        Path(file).write_bytes(pickle.dumps(trace))
        return len(trace)

    def differs_from(self, file: str, seed_shift: int, first_episode: bool) -> Evidence | None:
        """Replay the saved trace, with the same actions whatever the seed, and compare the two."""
        earlier: list[Entry] = pickle.loads(Path(file).read_bytes())
        if first_episode:
            earlier = [each for each in earlier if each.seed == self._seed]
        moves = random_play.play(self._player(), self._seed + seed_shift, action_seed=self._seed)
        return traces.first_difference(earlier, self._record(moves, len(earlier)))

    def start_differs(self) -> Evidence | None:
        """Compare several resets with the same seed and no step between them."""
        starts = [self._trace(self._player(), 1) for _ in range(4)]
        differences = (traces.first_difference(starts[0], each) for each in starts)
        return next(filter(None, differences), None)

    def generators_ignoring_seed(self) -> list[str]:
        """Name the RNGs whose state varies under one seed, or that are used but never reseeded."""
        player = self._player()

        def after_reset(seed: int) -> dict[str, tuple[Any, str]]:
            player.reset(seed)
            return _generators(player.env)

        first, other = after_reset(self._seed), after_reset(self._seed + OTHER_SEED)
        self._trace(player, SHORT_MOVES)
        played, again = _generators(player.env), after_reset(self._seed)
        found = []
        for name in sorted(first.keys() & other.keys() & played.keys() & again.keys()):
            generator, state = first[name]
            in_use = played[name][1] != state or again[name][0] is not generator
            if again[name][1] != state or (other[name][1] == state and in_use):
                found.append(name)
        return found

    def blame_actions(self) -> Blame:
        player, diverged, played = self._player(), Counter[str](), set[str]()
        deadline = time.perf_counter() + SCAN_S
        for shift in takewhile(lambda _: time.perf_counter() < deadline, range(40)):
            one, other = (self._trace(player, SHORT_MOVES, shift) for _ in range(2))
            played.update(each.action for each in one if each.step)
            if (mismatch := traces.first_difference(one, other)) and mismatch.step:
                diverged[mismatch.action] += 1
        return Blame(dict(diverged), len(played))

    def differs_beside_another(self) -> Evidence | None:
        own = self._player()
        other = players.open_player(self.backend.build(Instance(1)), self.case)
        alone = self._trace(own)
        own_moves = random_play.play(own, self._seed)
        other_moves = random_play.play(other, self._seed + OTHER_SEED)
        interleaved = (move for move, _ in zip(own_moves, other_moves, strict=True))
        return traces.first_difference(alone, self._record(interleaved, len(alone)))

    def scan(self) -> Scan:
        player, scan = self._player(), Scan()
        deadline, previous = time.perf_counter() + SCAN_S, None
        for move in islice(random_play.play(player, self._seed), SCAN_MOVES):
            now, observation = traces.entry(move), move.outcome.observation
            scan.moves += 1
            non_finite = traces.non_finite(now.values)
            scan.non_finite = scan.non_finite or _evidence(now, non_finite)
            space = player.observation_space()
            if space is not None and not non_finite and not _has_tensor(observation):
                scan.has_space = True
                if scan.outside is None and not space.contains(observation):
                    scan.outside = _evidence(now, traces.why_outside(space, observation))
            if previous and scan.aliased is None and digest(previous[0]) != previous[1]:
                scan.aliased = _evidence(now, "the observation before was changed in place")
            previous = observation, digest(observation)
            self.channel.heartbeat()
            if time.perf_counter() > deadline:
                break
        return scan

    def cycle(self, resets: int) -> None:
        """Reset often, with a few steps between. Seeding each would make some resets very slow."""
        adapter = self._adapter
        if not hasattr(self, "_cycler"):
            self._cycler = self._player() if self.case.play.actions else None
            adapter.reset(self._seed)
            adapter.choose = adapter.random_actions(self._seed)
        for _ in range(resets):
            self._steps(STEPS_PER_CYCLE)
            self.channel.heartbeat()
        gc.collect()

    def speed(self) -> Speed:
        """Time a few steps, and keep the best of several tries, since noise only adds time."""
        steps, reference = [], []
        for _ in range(9):
            steps.append(self._steps(2 * STEPS_PER_CYCLE))
            start = time.perf_counter()
            sum(each * each for each in range(5000))
            reference.append(time.perf_counter() - start)
            self.channel.heartbeat()
        return Speed(min(steps), min(reference))

    def copy_differs(self) -> Evidence | None:
        player = self._player()
        for taken in (1, 7, 20):
            if list(islice(random_play.play(player, self._seed), taken))[-1].outcome.ended:
                continue
            try:
                clone = copy.deepcopy(player)
            except Exception as error:
                raise Unsupported(f"it cannot be copied at all ({error})") from None
            original = self._record(self._continue(player, taken))
            try:
                copied = self._record(self._continue(clone, taken), len(original))
            except Exception as error:
                text = f"the copy raises {type(error).__name__}: {error}"
                return Evidence(self._seed, taken, "any", text[:200])
            if mismatch := traces.first_difference(original, copied):
                return mismatch
        return None

    def exit_code_in_child(self, start: dict[str, Json], timeout_s: float) -> int | None:
        return exit_code_in_child(self.case.target, start, timeout_s)

    def vector_differs(self, backend: str, setup: BackendSetup) -> Evidence | None:
        moves = islice(random_play.play(self._player(), self._seed), SHORT_MOVES * 3)
        actions, plain = [], []
        for move in takewhile(lambda each: each.seed == self._seed, moves):
            actions.append(move.action)
            observation = as_arrays(self._adapter.env.observation_space, move.outcome.observation)
            outcome = move.outcome._replace(observation=observation)
            plain.append(traces.entry(move._replace(outcome=outcome)))
            self.channel.heartbeat()
        self._adapter.close()
        case = replace(self.case, backend=backend, workers=2, envs=2, setup=setup)
        builder = BACKENDS[backend](self.source, case)
        assert isinstance(builder, SyncVector)
        # The instance that played comes second, which in the shared vector is in a child.
        vector = builder.vector([builder.env_fn(Instance(index, self._seed)) for index in (1, 0)])
        outcomes = through_vector(vector, self._seed, actions[1:])
        again = (Move(self._seed, at, actions[at], each) for at, each in enumerate(outcomes))
        try:
            # Ask for one extra move, so that the generator finishes and closes the vector.
            batched = self._record(again, len(plain) + 1)
        except (TypeError, ValueError) as error:
            return Evidence(self._seed, 0, "", f"the vector cannot hold its values ({error})")
        return traces.first_difference(plain, batched, cast=True)

    def gymnasium_checker(self) -> list[str]:
        """Return the checker's error, which may be empty, followed by its warnings."""
        objection, advice = run_env_checker(self._adapter.env)
        if objection:
            (player := self._player()).reset(self._seed)
            if player.mask() is not None:
                raise Unsupported("it ignores the action mask, and so may have broken the game")
        return [objection or "", *advice]

    def _player(self) -> Player:
        return players.open_player(self._adapter, self.case)

    def _trace(self, player: Player, count: int | None = None, seed_shift: int = 0) -> list[Entry]:
        return self._record(random_play.play(player, self._seed + seed_shift), count)

    def _record(self, moves: Iterator[Move], count: int | None = None) -> list[Entry]:
        return traces.record(moves, self.channel.heartbeat, count)

    def _continue(self, player: Player, step: int) -> Iterator[Move]:
        player.seed_actions(self._seed + 1)
        for at in range(step, step + SHORT_MOVES):
            yield (move := Move(self._seed, at, action := player.sample(), player.step(action)))
            if move.outcome.ended:
                return

    def _steps(self, count: int) -> float:
        """Reset, and return the seconds of the steps after it."""
        if self._cycler is None:
            self._adapter.reset()
            start = time.perf_counter()
            self._adapter.advance(count)
            return time.perf_counter() - start
        moves = random_play.play(self._cycler, self._seed)
        next(moves)
        start = time.perf_counter()
        list(islice(moves, count))
        return time.perf_counter() - start


def _generators(env: Any) -> dict[str, tuple[Any, str]]:
    """Find each random generator that the environment holds, with a digest of its state."""
    owners = [getattr(each, "__dict__", {}) for each in wrappers.layers(env)]
    held = {name: (value, _rng_state(value)) for owner in owners for name, value in owner.items()}
    return {name: (value, digest(state)) for name, (value, state) in held.items() if state}


def _evidence(entry: Entry, text: str | None) -> Evidence | None:
    return Evidence(entry.seed, entry.step, entry.action, text) if text else None


def _has_tensor(observation: Any) -> bool:
    parts = observation.values() if isinstance(observation, dict) else [observation]
    return any(map(is_tensor, parts))


def _rng_state(value: Any) -> Any:
    if isinstance(value, random.Random):
        return value.getstate()
    if type(value).__module__.startswith("numpy.random"):
        if hasattr(value, "bit_generator"):
            return value.bit_generator.state
        return value.__getstate__()
    return None
