"""One case's timings over all rounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from envmeter import stats
from envmeter.backends.base import Backend
from envmeter.backends.registry import BACKENDS
from envmeter.engine import fairness
from envmeter.engine.analysis import geometric_metric
from envmeter.engine.discovery.results import Discoveries, Discovery
from envmeter.engine.timing.probe import MANY_EPISODES, BuildInfo
from envmeter.engine.timing.results import PROBE, SCHEDULE, Schedule, Timing
from envmeter.model import Case, Failure, Json, Metric, Record, Trial, Work, decode
from envmeter.model.codec import DecodeError

LEAST_ENDED_SHARE = 2 / 3
"""Episodes that ended must hold this share of a vector's steps, or they are the short ones."""

Rate = Callable[[Timing], float]


@dataclass(eq=False)
class Series:
    case: Case
    discovery: Discovery
    rounds: dict[int, Timing] = field(default_factory=dict)
    failed: Trial | None = None
    """The trial that leaves the case without a rate: any failure, except one of the cluster."""
    dropped: Failure | None = None
    """The cluster failure that cost the case a round."""
    alpha: float = stats.ALPHA
    """The level of its intervals, which is stricter if a stopping rule chose the rounds."""
    built: BuildInfo | None = None
    """What was built in the first round, in which a worker describes its work."""

    def add(self, trial: Trial) -> None:
        if trial.failure is None:
            timing = decode(Timing, trial.data)
            if timing.seconds <= 0:
                raise DecodeError("a timing took no time")
            self.built, self.failed = self.built or timing.built, None
            # Rounds of whole episodes replace those that saw only their first steps.
            if timing.whole and not self.whole:
                self.rounds.clear()
            if timing.whole or not self.whole:
                self.rounds[trial.round] = timing
        elif trial.failure.cause in ("lost", "unplaced"):
            self.dropped = trial.failure
            self.failed = None if self.rounds else trial
        else:
            self.failed = trial

    @property
    def whole(self) -> bool:
        return any(timing.whole for timing in self.rounds.values())

    @property
    def partial(self) -> bool:
        """Whether its rate is known to rest on less than whole episodes."""
        return any(timing.whole is False for timing in self.rounds.values())

    @property
    def key(self) -> dict[str, Json]:
        return {"backend": self.case.backend, "workers": self.case.workers, "envs": self.case.envs}

    @property
    def backend(self) -> type[Backend]:
        return BACKENDS[self.case.backend]

    @property
    def timings(self) -> list[Timing]:
        return list(self.rounds.values())

    @property
    def first(self) -> Timing:
        return self.timings[0]

    @property
    def work(self) -> Work:
        return (self.built and self.built.work) or self.discovery.identity.work

    @property
    def packages(self) -> dict[str, str]:
        return (self.built and self.built.packages) or {}

    @property
    def rate(self) -> stats.Estimate:
        return stats.geometric_mean([timing.rate for timing in self.timings], self.alpha)

    @property
    def played(self) -> fairness.PlayTotals:
        streams = self.backend.total_envs(self.case) * len(self.rounds)
        length = self.median(lambda timing: timing.episode_length)
        return fairness.PlayTotals(self.total("steps"), self.total("episodes"), streams, length)

    @property
    def episode_rates(self) -> list[float]:
        """Episodes a second in each round. It is empty if the episodes that ended do not tell."""
        if not self.total("episodes") or self._misses_long_episodes:
            return []
        return [timing.episode_rate(self.backend.total_envs(self.case)) for timing in self.timings]

    @property
    def episode_medians_s(self) -> list[float | None]:
        return [] if self._misses_long_episodes else [t.episode_p50_s for t in self.timings]

    @property
    def _misses_long_episodes(self) -> bool:
        """Whether much of a vector's play was in episodes that outlasted its windows."""
        envs = self.backend.total_envs(self.case)
        few = [t for t in self.timings if t.episode_length and t.episodes < MANY_EPISODES * envs]
        in_ended = sum(t.episodes * (t.episode_length or 0) for t in few)
        return self.case.envs > 1 and in_ended < LEAST_ENDED_SHARE * sum(t.steps for t in few)

    @property
    def error_share(self) -> float:
        return (errors := self.total("error_replies")) / (errors + self.total("steps"))

    @property
    def choosing_share(self) -> Metric:
        """The share of the time spent in the policy, or in choosing legal actions."""
        loops = self.backend.loops(self.case)
        shares = (t.choosing_s / (t.seconds * loops) for t in self.timings)
        return geometric_metric(shares, "share")

    def total(self, name: str) -> int:
        return sum(getattr(timing, name) for timing in self.timings)

    def median(self, figure: Callable[[Timing], float | None]) -> float:
        """Return the median over rounds, or 0 if no round has the figure."""
        return median([value for value in map(figure, self.timings) if value is not None] or [0.0])

    def rounds_with(self, other: "Series") -> list[int]:
        return [number for number in self.rounds if number in other.rounds]

    def ratios_over(self, base: "Series", rate: Rate = lambda timing: timing.rate) -> list[float]:
        """Return the ratio of this rate to that of `base` in each round that both played."""
        return [rate(self.rounds[at]) / rate(base.rounds[at]) for at in self.rounds_with(base)]

    def speedup_over(
        self, base: "Series", alpha: float | None = None, rate: Rate = lambda timing: timing.rate
    ) -> stats.Estimate | None:
        """Return the ratio of this rate to that of `base`, paired by round."""
        ratios = self.ratios_over(base, rate)
        return stats.geometric_mean(ratios, alpha or self.alpha) if ratios else None

    def differences_from(self, base: "Series") -> list[str]:
        work = fairness.differences(base.work, self.work)
        return work + fairness.length_difference(base.played, self.played) + self._other_versions()

    def _other_versions(self) -> list[str]:
        """List the packages whose version on a cluster node differs from the local one."""
        here, there = self.discovery.identity.packages or {}, self.packages
        return [
            f"{name} {here[name]} against {version}"
            for name, version in there.items()
            if self.backend.remote and here.get(name, version) != version
        ]


def collect(record: Record, discoveries: Discoveries, alpha: float = stats.ALPHA) -> list[Series]:
    """Group the timing trials into series, ordered by backend and then by size."""
    by_place: dict[tuple[int, int, int, str], Series] = {}
    for trial in record.of(PROBE):
        case = trial.case
        place = (list(BACKENDS).index(case.backend), case.workers, case.envs, case.side or "")
        by_place.setdefault(place, Series(case, discoveries[case.side], alpha=alpha)).add(trial)
    return [by_place[place] for place in sorted(by_place)]


def schedule_of(record: Record) -> Schedule:
    """Return the record's schedule. Without one, it had fixed rounds, no budget and no model."""
    schedules = (decode(Schedule, trial.data) for trial in record.of(SCHEDULE))
    return next(schedules, Schedule(math.inf, adaptive=False))
