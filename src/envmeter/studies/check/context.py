"""The state that all checks share: the first play, and the fresh workers that they run in."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from envmeter.engine import evidence
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.search import auto
from envmeter.model import Case
from envmeter.play.differences import Evidence
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.allowances import Allowances
from envmeter.studies.check.first_play import INTO_NEXT, FirstPlay
from envmeter.studies.check.fresh_workers import FreshWorkers, Setting
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.replays import Replay, Variant
from envmeter.studies.check.results import COVERAGE, SKILLED_COVERAGE, PlayCoverage, Result

LEAST_ALLOWANCE_S = 0.5
SHORT_LENGTH = 300
"""A short replay has this many resets and steps, if that is a small part of the first play."""
FEW_STEPS = 3


class CheckContext:
    def __init__(self, context: Context, case: Case, discovery: Discovery, seed: int) -> None:
        self._context, self.discovery, self.seed = context, discovery, seed
        self.host, self.machine, self.deadline = context.host, context.machine, context.deadline
        self._case = replace(case, target=discovery.adapted(case.target), envs=discovery.rows)
        self.play = case.play
        self.workers = FreshWorkers(context, self._case, discovery, seed)
        limit = discovery.identity.work.episode_limit
        self.patience = evidence.patience(context.deadline.seconds, limit)
        self.repeatable = False
        """Whether seeded play repeats. The checks that compare two plays need that."""
        self.is_without_chance = False
        """Whether all its episodes were shown to repeat, though its reset takes no seed."""
        self.interferes = False
        """Whether a second instance changes the play only later than discovery looks."""
        self._first_play: FirstPlay | WorkerFailed | None = None
        self._episodes_file: str | None = None
        self.allowances = Allowances()
        self.searched_policy: str | None = None
        """The file of the policy that plays, in the context that `skilled` returns."""

    @property
    def seeded_by(self) -> str | None:
        """`reset`, the name of the constructor's argument, or None if nothing can seed it."""
        identity = self.discovery.identity
        return "reset" if identity.takes_seed else identity.seed_parameter

    @property
    def can_replay(self) -> bool:
        """Whether one instance can play an episode twice."""
        return self.seeded_by == "reset" or self.is_without_chance

    @property
    def seed_is_fixed(self) -> bool:
        """Whether the user has given the constructor's seed, so that we cannot vary it."""
        return self.seeded_by in self._case.target.args

    @property
    def is_served(self) -> bool:
        return self.discovery.support["sessions"].refusal is None

    @property
    def allowance_s(self) -> float:
        """The time that the next play may take."""
        return max(self.deadline.left_s, LEAST_ALLOWANCE_S)

    @property
    def timeout_s(self) -> float:
        return self.discovery.timeout_s(self.host.timeout)

    @property
    def first_play(self) -> FirstPlay:
        """The first play, which happens when a check first needs it. So does its failure."""
        if self._first_play is None:
            try:
                self._first_play = self._play_first()
            except WorkerFailed as error:
                self._first_play = error
        if isinstance(self._first_play, WorkerFailed):
            raise self._first_play
        return self._first_play

    @cached_property
    def skilled(self) -> "CheckContext | None":
        """The same checks under a searched policy, if one could be found."""
        policy = auto.skilled_policy(self._context, self._case, self.discovery, self.seed)
        if policy is None:
            return None
        twin = copy.copy(self)
        twin.searched_policy, twin._first_play, twin.repeatable = policy, None, False
        twin.patience = evidence.SKILLED_PATIENCE
        return twin

    def under(self, allowances: Allowances) -> "CheckContext":
        """Return a copy whose workers play under other allowances, for an experiment."""
        twin = copy.copy(self)
        twin.allowances = allowances
        return twin

    def allow(self, allowances: Allowances) -> None:
        """Have all later checks play under allowances. The first play is then made again."""
        self.allowances, self._first_play = allowances, None
        if skilled := vars(self).get("skilled"):
            skilled.allow(allowances)

    def record_episodes(self) -> None:
        """Let the user's policy, script or log play, once. Later workers replay its episodes."""
        if self._episodes_file is None and (self.play.chooses or self.play.scripted):
            file = self.file("episodes")
            with self.fresh() as worker:
                worker.call(CheckProbe.record_episodes, file, self.allowance_s / 3, self.patience)
            self._episodes_file = file

    def replay(self, variant: Variant = "plain", *, length: int | None = None) -> Replay:
        """Describe a replay of the first play. By default it goes a little past the first end."""
        first = self.first_play
        past_end = first.first_end + INTO_NEXT if first.first_end else SHORT_LENGTH
        usual = max(past_end, min(SHORT_LENGTH, first.length // 10))
        return Replay(
            self.file("first"), min(length or usual, first.length), self.allowance_s, variant
        )

    def file(self, name: str) -> str:
        return str(self.host.folder / (f"skilled-{name}" if self.searched_policy else name))

    def explained(self, replay: Replay, mismatch: Evidence) -> Evidence:
        """Add the values to a mismatch that was just found, by playing up to it again."""
        with self.fresh() as worker:
            return worker.call(CheckProbe.explain, replay, mismatch)

    @contextmanager
    def fresh(self, *, closing: bool = True, **setting: Any) -> Iterator[LocalWorker]:
        """Hold a new process with a new environment. `setting` has the fields of `Setting`."""
        worker, wait_until_built = self.workers.take(Setting(**setting))
        with self.host.holding(worker, closing=closing and self.discovery.close_failure is None):
            wait_until_built()
            if self.allowances != Allowances():
                worker.call(CheckProbe.allow, self.allowances)
            if self.searched_policy:
                worker.call(CheckProbe.use_policy, self.searched_policy)
            if self._episodes_file:
                worker.call(CheckProbe.use_episodes, self._episodes_file)
            yield worker

    def at_random(self, check: Callable[[LocalWorker], Result]) -> Result:
        """Run a check that takes random actions, which an environment may allow only a policy."""
        try:
            with self.fresh() as worker:
                return check(worker)
        except WorkerFailed as error:
            if not (self.play.chooses and error.failure.cause == "raised") or self.play.actions:
                raise
            refusal = error.failure.first_line
            return Result(skipped=f"its random actions were refused ({refusal}): add --actions")

    def _play_first(self) -> FirstPlay:
        self.record_episodes()
        with self.fresh() as worker:
            seconds = self.allowance_s / 2  # It has to be played once more, to see that it repeats.
            first = worker.call(CheckProbe.play_first, self.file("first"), seconds, self.patience)
        seen = PlayCoverage(
            **vars(first.coverage),
            seconds=first.seconds,
            whole=first.first_end is not None,
            is_enough=first.is_enough,
            possible_crash=first.possible_crash,
        )
        kind = SKILLED_COVERAGE if self.searched_policy else COVERAGE
        if self.allowances == Allowances():
            self._context.add(kind, self._case, seen, seed=self.seed)
        return first
