"""The state that all checks share, and the fresh workers that they run in."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.replay.traces import Evidence
from envmeter.model import Case
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.first_play import INTO_NEXT
from envmeter.studies.check.options import Options
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import Replay, Variant
from envmeter.studies.check.results import COVERAGE, Coverage
from envmeter.studies.check.scan import Scan
from envmeter.worker.env_probe import EnvProbe

DEFAULT_BUDGET_S = 60.0
FIRST_PLAY_SHARE = 1 / 6
LEAST_ALLOWANCE_S = 0.5
SHORT_MOVES = 300
HASH_SEED = 1
"""All workers get the same, except those that test what it changes."""


class CheckContext:
    def __init__(
        self, context: Context, case: Case, discovery: Discovery, options: Options, start: float
    ) -> None:
        self._context, self.discovery, self.seed = context, discovery, options.seed
        self.host, self.machine = context.host, context.machine
        self.budget_s = options.budget or DEFAULT_BUDGET_S
        self._end = start + self.budget_s
        self._case = replace(case, target=discovery.adapted(case.target))
        self.repeatable = False
        """Whether seeded play repeats. The checks that compare two plays need that."""
        self.interferes = False
        """Whether a second instance changes the play only later than discovery looks."""
        self._scanned: Scan | WorkerFailed | None = None
        self._playbook: str | None = None
        self._spare: tuple[LocalWorker, Callable[[], None]] | None = None

    @property
    def seeded_by(self) -> str | None:
        """`reset`, the name of the constructor's argument, or None if nothing can seed it."""
        identity = self.discovery.identity
        return "reset" if identity.takes_seed else identity.seed_parameter

    @property
    def seed_is_fixed(self) -> bool:
        """Whether the user has given the constructor's seed, so that we cannot vary it."""
        return self.seeded_by in self._case.target.args

    @property
    def is_served(self) -> bool:
        return self.discovery.support["sessions"].refusal is None

    @property
    def scripted(self) -> bool:
        return self._case.play.scripted

    @property
    def left_s(self) -> float:
        return self._end - time.monotonic()

    @property
    def allowance_s(self) -> float:
        """The time that the next play may take."""
        return max(self.left_s / 2, LEAST_ALLOWANCE_S)

    @property
    def timeout_s(self) -> float:
        return self.discovery.timeout_s(self.host.timeout)

    @property
    def scan(self) -> Scan:
        """The first play, which happens when a check first needs it. So does its failure."""
        if self._scanned is None:
            try:
                self._scanned = self._play_first()
            except WorkerFailed as error:
                self._scanned = error
        if isinstance(self._scanned, WorkerFailed):
            raise self._scanned
        return self._scanned

    def rehearse(self) -> None:
        """Let the user's policy or script play, once. Later workers replay its episodes."""
        if self._playbook is None and (self._case.play.policy or self.scripted):
            with self.fresh() as worker:
                seconds = self.budget_s * FIRST_PLAY_SHARE
                worker.call(CheckProbe.rehearse, self.file("playbook"), seconds)
            self._playbook = self.file("playbook")

    def replay(self, variant: Variant = "plain", *, moves: int | None = None) -> Replay:
        """Describe a replay of the first play. By default it goes a little past the first end."""
        past_end = self.scan.first_end + INTO_NEXT if self.scan.first_end else 0
        moves = moves or min(max(past_end, SHORT_MOVES), self.scan.moves)
        return Replay(self.file("first"), moves, self.allowance_s, variant)

    def file(self, name: str) -> str:
        return str(self.host.folder / name)

    def explained(self, replay: Replay, mismatch: Evidence) -> Evidence:
        """Add the values to a mismatch that was just found, by playing up to it again."""
        with self.fresh() as worker:
            return worker.call(CheckProbe.explain, replay, mismatch)

    @contextmanager
    def fresh(
        self,
        *,
        closing: bool = True,
        seed_shift: int = 0,
        hash_seed: int = HASH_SEED,
        seeded_globals: Sequence[str] = (),
        build: bool = True,
    ) -> Iterator[LocalWorker]:
        """Take a new process, and build a new environment in it."""
        usual = not seed_shift and hash_seed == HASH_SEED
        worker, wait = self._take_spare() if usual else self._launch(seed_shift, hash_seed)
        with self.host.holding(worker, closing=closing and self.discovery.close_failure is None):
            wait()
            if build:
                worker.call(CheckProbe.build, self.seed, self._playbook, list(seeded_globals))
            yield worker

    def close(self) -> None:
        if self._spare:
            self.host.stop(self._spare[0])

    def _play_first(self) -> Scan:
        self.rehearse()
        seconds = self.budget_s * FIRST_PLAY_SHARE
        with self.fresh() as worker:
            scan = worker.call(CheckProbe.scan, self.file("first"), seconds)
        seen = scan.steps, scan.episodes, scan.paid, scan.seconds, scan.first_end is not None
        self._context.add(COVERAGE, self._case, Coverage(*seen, self.budget_s), seed=self.seed)
        return scan

    def _take_spare(self) -> tuple[LocalWorker, Callable[[], None]]:
        """Let the next worker do its imports meanwhile, if two are known to get along."""
        taken, found = self._spare or self._launch(0, HASH_SEED), self.discovery
        get_along = found.tried_concurrency and found.second_process is None
        self._spare = self._launch(0, HASH_SEED) if get_along and self._context.cores > 1 else None
        return taken

    def _launch(self, seed_shift: int, hash_seed: int) -> tuple[LocalWorker, Callable[[], None]]:
        case = self._case
        if self.seeded_by not in ("reset", None):
            arguments = {str(self.seeded_by): self.seed + seed_shift} | case.target.args
            case = replace(case, target=replace(case.target, args=arguments))
        worker = self.host.launch(case, variables={"PYTHONHASHSEED": str(hash_seed)})
        return worker, worker.send(EnvProbe.load)
