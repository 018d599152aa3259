"""Compares two commits by speed, by behaviour or by start-up time, until there is an answer."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from statistics import median

from envmeter import stats
from envmeter.engine.context import Context
from envmeter.engine.equivalence import plan as equivalence
from envmeter.engine.equivalence.batch import Batch
from envmeter.engine.equivalence.effort import Effort
from envmeter.engine.equivalence.results import Tolerance
from envmeter.engine.equivalence.side import LiveSide, SideFailed
from envmeter.engine.sides import SIDES
from envmeter.engine.timing import pairs, plan, stopping
from envmeter.engine.timing.options import TimingOptions
from envmeter.engine.timing.parents import Parents
from envmeter.engine.timing.round_planner import RoundPlanner
from envmeter.engine.timing.rounds import Rounds
from envmeter.engine.timing.series import Series
from envmeter.model.clocks import Deadline
from envmeter.runner.calls import WorkerFailed
from envmeter.studies.bisect.options import Options
from envmeter.studies.bisect.probe import PHASES, StartProbe
from envmeter.studies.bisect.results import Answer, Pair
from envmeter.studies.bisect.versions import Version

TIME_SHARES = {"speed": 1 / 3, "startup": 1 / 3, "behaviour": 0.8}
"""The most that one pair may take of the time that is left, so that others can follow it."""
_ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("slower", "faster", "different"), "different"),
    **dict.fromkeys(("same", "identical", "close", "equivalent"), "same"),
    "inconclusive": "unknown",
}


@dataclass
class Measurement:
    """Each method fills in the pair, or raises `SideFailed`."""

    context: Context
    options: Options
    versions: tuple[Version, Version]
    seed: int
    witness: Batch | None = None
    """For behaviour: the episodes that told the ends apart. Without it, all are played."""
    series: list[Series] | None = None
    """What `speed` timed."""
    witnesses: list[Batch] = field(default_factory=list)
    """What `behaviour` found to tell this pair apart, the quickest to play first."""

    def __post_init__(self) -> None:
        left_s = self.context.deadline.left_s
        self._deadline = Deadline(left_s * TIME_SHARES[self.options.by])

    @property
    def method(self) -> Callable[[Pair], Pair]:
        return {"speed": self.speed, "behaviour": self.behaviour, "startup": self.startup}[
            self.options.by
        ]

    def speed(self, pair: Pair) -> Pair:
        own = self.options
        options = TimingOptions(target=own.target, seed=self.seed)
        cases = [version.on(side) for side, version in zip(SIDES, self.versions, strict=True)]
        discoveries = {
            c.side: series.discovery for c, series in zip(cases, self.versions, strict=True)
        }
        pace = pairs.paired(
            plan.pace_for(self.context, cases, discoveries, options, pairs.DURATION_S)
        )
        with Parents(self.context, discoveries) as parents:
            rounds = Rounds(self.context, discoveries, options, pace, parents)
            base, new = self.series = rounds.play(
                cases, RoundPlanner(options, self._deadline), pairs.UntilDecided(own.limit)
            )
        for version in (base, new):
            if version.failed and version.failed.failure:
                raise SideFailed(version.case, version.failed.failure)
        speed = new.speedup_over(base, stopping.verdict_alpha(len(new.rounds_with(base))))
        pair = replace(pair, partial=base.partial or new.partial)
        return self._with_ratio(pair, speed) if speed else pair

    def behaviour(self, pair: Pair) -> Pair:
        (base, new), seed = self.versions, self.options.seed  # The same episodes in every pair.
        with (
            LiveSide(self.context, base.on("base"), base.discovery, seed) as one,
            LiveSide(self.context, new.on("new"), new.discovery, seed) as other,
        ):
            limit = base.discovery.identity.work.episode_limit
            effort = Effort.thorough(self._deadline, episode_limit=limit)
            if self.witness:
                effort = Effort.replaying(self._deadline, self.witness)
            comparer = equivalence.Comparer(self.context, one, other, Tolerance(), effort)
            data, self.witnesses = comparer.run(), comparer.witnesses
        partial = not (data.coverage.episodes or self.witness)
        pair = replace(pair, replayed=self.witness is not None)
        return replace(pair, answer=_ANSWERS[data.verdict], data=data, partial=partial)

    def startup(self, pair: Pair) -> Pair:
        """Start new interpreters in turns. Each side goes first in every other round."""
        starts: list[list[dict[str, float]]] = [[], []]
        for rounds in range(1, stopping.VERDICT_ROUNDS[-1] + 1):
            for side in (0, 1) if rounds % 2 else (1, 0):
                starts[side].append(self._start(side))
            base, new = ([sum(phases.values()) for phases in side] for side in starts)
            speed = stats.paired_ratio(new, base, stopping.verdict_alpha(rounds))
            decided = stopping.is_decided(speed, rounds, self.options.limit)
            if decided or (rounds >= 2 and self._deadline.has_passed):
                break
        phases = {name: [median(x[name] for x in side) for side in starts] for name in PHASES}
        return self._with_ratio(replace(pair, phases=phases), speed)

    def _start(self, side: int) -> dict[str, float]:
        version = self.versions[side]
        case, closing = version.on(SIDES[side]), version.discovery.close_failure is None
        try:
            with self.context.host.worker(case, closing=closing) as worker:
                return worker.call(StartProbe.start, self.seed)
        except WorkerFailed as error:
            raise SideFailed(case, error.failure) from None

    def _with_ratio(self, pair: Pair, speed: stats.Estimate) -> Pair:
        answer = _ANSWERS[stats.verdict(speed, self.options.limit)]
        return replace(pair, answer=answer, ratio=speed.value, low=speed.low, high=speed.high)
