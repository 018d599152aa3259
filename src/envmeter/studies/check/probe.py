"""Gathers evidence. Each check has fresh processes, so that none is misled by an earlier one."""

import copy
import gc
import pickle
import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from envmeter.adapters.base import wrappers
from envmeter.adapters.base.protocol import Player
from envmeter.adapters.base.tensors import is_tensor
from envmeter.backends.child_processes import exit_code_in_child
from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.engine.replay import players, random_play, traces
from envmeter.engine.replay.random_play import Move
from envmeter.engine.replay.traces import Entry, Evidence
from envmeter.engine.replay.values import digest
from envmeter.errors import Unsupported
from envmeter.model import Json
from envmeter.studies.check.gymnasium_only import as_arrays, run_env_checker, through_vector
from envmeter.targets.source import Instance
from envmeter.worker.env_probe import EnvProbe

SCAN_MOVES = 5000
SCAN_S = 2.0
SHORT_MOVES = 60
STEPS_A_CYCLE = 3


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
    """A fixed piece of plain Python, which shows how fast the machine is just now."""


@dataclass(frozen=True)
class Blame:
    """The actions at which two replays parted, and how many different ones were played."""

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
        """Play as the trace in the file did, with the same random actions whatever the seed."""
        earlier: list[Entry] = pickle.loads(Path(file).read_bytes())
        if first_episode:
            earlier = [each for each in earlier if each.seed == self._seed]
        moves = random_play.play(self._player(), self._seed + seed_shift, action_seed=self._seed)
        return traces.first_difference(
            earlier, traces.record(moves, self.channel.heartbeat, len(earlier))
        )

    def start_differs(self) -> Evidence | None:
        """Between resets with one seed and no step between them."""
        starts = [self._trace(self._player(), 1) for _ in range(4)]
        return next(
            filter(None, (traces.first_difference(starts[0], each) for each in starts)), None
        )

    def generators_ignoring_seed(self) -> list[str]:
        """Those in use whose state after a reset does not follow from the seed, or never varies."""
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
        player, parted, played = self._player(), Counter[str](), set[str]()
        deadline = time.perf_counter() + SCAN_S
        for seed in takewhile(lambda _: time.perf_counter() < deadline, range(40)):
            one, other = (self._trace(player, SHORT_MOVES, self._seed + seed) for _ in range(2))
            played.update(each.action for each in one if each.step)
            if (spot := traces.first_difference(one, other)) and spot.step:
                parted[spot.action] += 1
        return Blame(dict(parted), len(played))

    def differs_beside_another(self) -> Evidence | None:
        own, other = (
            self._player(),
            players.open_player(self.backend.build(Instance(1)), self.case),
        )
        alone = self._trace(own)
        both = zip(
            random_play.play(own, self._seed),
            random_play.play(other, self._seed + OTHER_SEED),
            strict=True,
        )
        return traces.first_difference(
            alone, traces.record((a for a, _ in both), self.channel.heartbeat, len(alone))
        )

    def scan(self) -> Scan:
        player, scan = self._player(), Scan()
        deadline, kept = time.perf_counter() + SCAN_S, None
        for move in islice(random_play.play(player, self._seed), SCAN_MOVES):
            now, observation = traces.entry(move), move.outcome.observation
            scan.moves += 1
            unreal = traces.non_finite(now.values)
            scan.non_finite = scan.non_finite or _spot(now, unreal)
            space = player.observation_space()
            if space is not None and not unreal and not any(map(is_tensor, _top(observation))):
                scan.has_space = True
                if scan.outside is None and not space.contains(observation):
                    scan.outside = _spot(now, traces.why_outside(space, observation))
            if kept and scan.aliased is None and digest(kept[0]) != kept[1]:
                scan.aliased = _spot(now, "the observation before was changed in place")
            kept = observation, digest(observation)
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
            self._steps(STEPS_A_CYCLE)
            self.channel.heartbeat()
        gc.collect()

    def speed(self) -> Speed:
        """The best of a few tries, since noise only ever adds time."""
        steps, reference = [], []
        for _ in range(9):
            steps.append(self._steps(2 * STEPS_A_CYCLE))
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
                twin = copy.deepcopy(player)
            except Exception as error:
                raise Unsupported(f"it cannot be copied at all ({error})") from None
            original = traces.record(self._go_on(player, taken), self.channel.heartbeat)
            try:
                copied = traces.record(
                    self._go_on(twin, taken), self.channel.heartbeat, len(original)
                )
            except Exception as error:
                return Evidence(
                    self._seed,
                    taken,
                    "any",
                    f"the copy raises {type(error).__name__}: {error}"[:200],
                )
            if spot := traces.first_difference(original, copied):
                return spot
        return None

    def exit_code_in_child(self, start: dict[str, Json], timeout_s: float) -> int | None:
        return exit_code_in_child(self.case.target, start, timeout_s)

    def vector_differs(self, backend: str, keywords: dict[str, Json]) -> Evidence | None:
        moves = islice(random_play.play(self._player(), self._seed), SHORT_MOVES * 3)
        actions, plain = [], []
        for move in takewhile(lambda each: each.seed == self._seed, moves):
            actions.append(move.action)
            observation = as_arrays(self._adapter.env.observation_space, move.outcome.observation)
            outcome = move.outcome._replace(observation=observation)
            plain.append(traces.entry(move._replace(outcome=outcome)))
            self.channel.heartbeat()
        self._adapter.close()
        outcomes = through_vector(self.case.target, backend, keywords, self._seed, actions[1:])
        again = (Move(self._seed, at, actions[at], each) for at, each in enumerate(outcomes))
        try:
            # One more than it has, so that the generator runs to its end and closes the vector.
            batched = traces.record(again, self.channel.heartbeat, len(plain) + 1)
        except (TypeError, ValueError) as error:
            return Evidence(self._seed, 0, "", f"the vector cannot hold its values ({error})")
        return traces.first_difference(plain, batched, cast=True)

    def own_checker(self) -> list[str]:
        """The objection, which may be empty, and then the advice."""
        objection, advice = run_env_checker(self._adapter.env)
        if objection:
            (player := self._player()).reset(self._seed)
            if player.mask() is not None:
                raise Unsupported("it ignores the action mask, and so may have broken the game")
        return [objection or "", *advice]

    def _player(self) -> Player:
        return players.open_player(self._adapter, self.case)

    def _trace(
        self, player: Player, count: int | None = None, seed: int | None = None
    ) -> list[Entry]:
        moves = random_play.play(player, self._seed if seed is None else seed)
        return traces.record(moves, self.channel.heartbeat, count)

    def _go_on(self, player: Player, step: int) -> Iterator[Move]:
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
    """Each random generator that the environment holds, with a digest of its state."""
    owners = [getattr(each, "__dict__", {}) for each in wrappers.layers(env)]
    held = {name: (value, _state(value)) for owner in owners for name, value in owner.items()}
    return {name: (value, digest(state)) for name, (value, state) in held.items() if state}


def _spot(entry: Entry, text: str | None) -> Evidence | None:
    return Evidence(entry.seed, entry.step, entry.action, text) if text else None


def _top(observation: Any) -> list[Any]:
    return list(observation.values()) if isinstance(observation, dict) else [observation]


def _state(value: Any) -> Any:
    if isinstance(value, random.Random):
        return value.getstate()
    if type(value).__module__.startswith("numpy.random"):
        return (
            value.bit_generator.state if hasattr(value, "bit_generator") else value.__getstate__()
        )
    return None
