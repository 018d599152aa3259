"""The worker side of the checks. Each gets fresh processes, so no earlier one affects it."""

import gc
import math
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice

from envmeter.adapters.base import Outcome, Player
from envmeter.backends.child_processes import exit_code_in_child
from envmeter.backends.registry import BACKENDS
from envmeter.backends.sync_vector import SyncVector
from envmeter.engine.discovery.probe import OTHER_SEED
from envmeter.engine.replay import generators, play, players, traces
from envmeter.engine.replay.play import Episode, Move
from envmeter.engine.replay.traces import Evidence, Place
from envmeter.errors import Unsupported
from envmeter.model import BackendSetup, Json
from envmeter.studies.check import copies, first_play, replays
from envmeter.studies.check.cycles import Cycles, Played, RandomCycles, ReplayedCycles, Speed
from envmeter.studies.check.gymnasium_only import as_stored, run_env_checker, through_vector
from envmeter.studies.check.replays import Comparison, Replay
from envmeter.studies.check.scan import Scan
from envmeter.studies.check.seed_experiments import Blame, Reseeded, SeedExperiments
from envmeter.targets import Instance
from envmeter.worker.env_probe import EnvProbe


class CheckProbe(EnvProbe):
    def build(self, seed: int, playbook: str | None, seeded_globals: list[str]) -> None:
        """Build it. A playbook holds the episodes of a policy or a script."""
        self.load()
        self._seed = seed
        self._playbook: list[Episode] | None = replays.read(playbook) if playbook else None
        generators.seed_globals(seeded_globals, seed)
        self._adapter = self.add_instance(Instance(0, seed))
        self.channel.enter("step")

    def rehearse(self, playbook: str, seconds: float) -> None:
        """Let the user's policy or script play, and write the playbook."""
        user = self._player(), self.policy, self.script
        episodes = first_play.rehearse(
            self._adapter, *user, self._seed, seconds, self.channel.heartbeat
        )
        try:
            replays.write(playbook, episodes)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise Unsupported(f"the actions cannot be kept for a replay ({error})") from None

    def scan(self, file: str, seconds: float) -> Scan:
        """Play for the first time, look at every move, and write its checksums."""
        player = self._player()
        moves = self._moves(player, self._episodes())
        scan, prints = first_play.scan(self._adapter, player, moves, seconds)
        replays.write(file, prints)
        return scan

    def record(self, replay: Replay) -> bool:
        """Write a replay's checksums. Return whether there was time for all its moves."""
        prints, self._recorded = [], []
        for move in replays.until(replay.seconds, islice(self._replayed(replay), replay.moves)):
            prints.append(traces.fingerprint(move))
            self._recorded.append(move._replace(outcome=Outcome(None), action_after=None))
        replays.write(replay.file, prints)
        return len(prints) == replay.moves

    def compare(self, replay: Replay) -> Comparison:
        return replays.compare(self._replayed(replay), replay)

    def explain(self, replay: Replay, mismatch: Evidence) -> Evidence:
        """Play up to a mismatch that another worker found, and name the values that differ."""
        move = next(islice(self._replayed(replay), mismatch.move, None), None)
        text = move and traces.difference(
            traces.values(move), replays.read(f"{replay.file}.differs")
        )
        return replace(mismatch, text=text or mismatch.text)

    def generators_ignoring_seed(self) -> list[str]:
        return self._experiments().generators_ignoring_seed()

    def generators_made_anew(self) -> list[str]:
        return self._experiments().generators_made_anew()

    def blame_actions(self) -> Blame:
        return Blame() if self._playbook else self._experiments().blame_actions()

    def repeats_one_episode(self, moves: int) -> bool:
        return self._experiments().repeats_one_episode(moves)

    def reseeded_globals(self, names: list[str], moves: int) -> Reseeded:
        return self._experiments().reseeded_globals(names, moves)

    def first_cycle(self, longest_s: float) -> Played:
        return self._cycles.play(longest_s=longest_s)

    def cycle(self, count: int, steps: int | None) -> list[int]:
        """Play episodes to their end, or for `steps` at most. Return the steps of each."""
        taken = [
            self._cycles.play(math.inf if steps is None else steps).steps for _ in range(count)
        ]
        gc.collect()
        return taken

    def speed(self) -> Speed:
        return self._cycles.speed()

    def copy_differs(self, replay: Replay) -> Comparison:
        player = self._player()
        return copies.compare(player, self._episodes, replay, self.channel.heartbeat)

    def exit_code_in_child(self, start: dict[str, Json], timeout_s: float) -> int | None:
        return exit_code_in_child(self.case.target, start, timeout_s)

    def write_moves(self, file: str) -> None:
        """Write the moves of the last `record`, and close the environment to make room."""
        replays.write(file, self._recorded)
        self.adapters.pop().close()

    def vector_differs(
        self, replay: Replay, moves: str, backend: str, setup: BackendSetup, seed: int
    ) -> Comparison:
        self.load()  # This worker may have built nothing so far.
        case = replace(self.case, backend=backend, workers=2, envs=2, setup=setup)
        builder = BACKENDS[backend](self.source, case)
        assert isinstance(builder, SyncVector)
        self.channel.enter("env_creation")
        # The instance that played comes second: a vector's first row hides more faults.
        vector = builder.vector([builder.env_fn(Instance(index, seed)) for index in (1, 0)])
        self.channel.enter("step")
        played = replays.read(moves)
        try:
            return replays.compare(self._beating(through_vector(vector, played)), replay)
        except (TypeError, ValueError) as error:
            text = f"the vector cannot hold its values ({error})"
            return Comparison(Evidence(Place.of(played[0]), text), explained=True)
        finally:
            vector.close()

    def gymnasium_checker(self) -> list[str]:
        """Return the checker's error, which may be empty, followed by its warnings."""
        objection, advice = run_env_checker(self._adapter.env)
        if objection:
            (player := self._player()).reset(self._seed)
            if player.mask() is not None:
                raise Unsupported("it ignores the action mask, and so may have broken the game")
        return [objection or "", *advice]

    @cached_property
    def _cycles(self) -> Cycles:
        if not (self._playbook or self.case.play.actions):
            return RandomCycles(self._adapter, self._seed, self.channel.heartbeat)
        episodes = cycle(self._playbook) if self._playbook else self._episodes()
        return ReplayedCycles(self._player(), episodes, self.channel.heartbeat)

    def _player(self) -> Player:
        return players.open_player(self._adapter, self.case)

    def _episodes(self, shift: int = 0, all_seeded: bool = False) -> Iterator[Episode]:
        """The episodes of the checks. With another seed, they still get the same actions."""
        if self._playbook:
            return _reseeded(self._playbook, self._seed if all_seeded else None, shift)
        if all_seeded or not self._adapter.continues_seed or players.plays_batches(self._adapter):
            return play.all_seeded(self._seed + shift, self._seed)
        return play.as_training(self._seed + shift, self._seed)

    def _replayed(self, replay: Replay) -> Iterator[Move]:
        shift = OTHER_SEED if replay.variant == "other seed" else 0
        moves = self._moves(self._player(), self._episodes(shift, replay.variant == "all seeded"))
        if replay.variant == "as stored":
            space = self._adapter.env.observation_space
            seen = ((move, as_stored(space, move.outcome.observation)) for move in moves)
            return (move._replace(outcome=move.outcome._replace(observation=x)) for move, x in seen)
        if replay.variant == "beside another":
            if len(self.adapters) == 1:
                self.add_instance(Instance(1, self._seed + OTHER_SEED))
            other = players.open_player(self.adapters[1], self.case)
            episodes = cycle(self._playbook) if self._playbook else self._episodes(OTHER_SEED)
            return (move for move, _ in zip(moves, self._moves(other, episodes), strict=False))
        return moves

    def _moves(self, player: Player, episodes: Iterable[Episode]) -> Iterator[Move]:
        return self._beating(play.moves(player, episodes))

    def _beating(self, moves: Iterator[Move]) -> Iterator[Move]:
        for move in moves:
            self.channel.heartbeat()
            yield move

    def _experiments(self) -> SeedExperiments:
        player = self._player()
        return SeedExperiments(
            player, lambda each: self._moves(player, each), next(self._episodes())
        )


def _reseeded(playbook: list[Episode], first_seed: int | None, shift: int) -> Iterator[Episode]:
    """Shift the episodes' seeds. With `first_seed`, those that have none get one."""
    for number, episode in enumerate(playbook):
        seed = episode.seed
        if seed is None and first_seed is not None:
            seed = first_seed + number
        yield episode._replace(seed=None if seed is None else seed + shift)
