"""Splits a watched run's time into its phases."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

from envmeter.model import Metric, Row
from envmeter.studies.watch.hook.stacks import is_named_like_evaluation
from envmeter.studies.watch.results import Bucket, Run, Site, Totals

LONG_BURST = 5
"""Call sites that alternate after fewer steps than this belong to one loop."""
LONG_BUCKETS = 4
"""A gap is long if it is this many buckets above the median: about four times as long."""
LEAST_PAUSE, LEAST_UPDATE = 24, 19
"""The lowest bucket in which a gap can be long: 4 ms if an optimiser ran, and 0.7 ms if not."""
LEAST_INFERRED = 0.01
"""Gaps that recur but take less of the run are no evidence of learning."""
RARE, OFF_POLICY = 1 / 3, 1 / 16
"""At most `RARE` of the gaps count as long. If there are more than `OFF_POLICY` updates for each
gap without one, the updates are part of the ordinary step."""


@dataclass(frozen=True)
class Spent:
    """Seconds by phase, and counts, from the first step on."""

    env_step: float = 0.0
    env_reset: float = 0.0
    acting: float = 0.0
    learning: float = 0.0
    evaluation: float = 0.0
    pauses: float = 0.0
    """Long gaps that are not learning: checkpoints, logging, and the like."""
    steps: int = 0
    calls: int = 0
    resets: int = 0
    updates: int = 0

    @property
    def env(self) -> float:
        return self.env_step + self.env_reset

    @property
    def total(self) -> float:
        return self.env + self.acting + self.learning + self.evaluation + self.pauses

    def __sub__(self, other: Self) -> "Spent":
        return Spent(
            *(max(getattr(self, f.name) - getattr(other, f.name), 0) for f in fields(self))
        )


class Splitter:
    """Assigns time to phases, by rules that it derives from the final totals of the run.

    The same rules then apply to the totals at any earlier moment.
    """

    def __init__(self, last: Totals, *, may_infer: bool = True) -> None:
        self._is_evaluation = [_is_evaluation(site, last) for site in last.sites]
        self.evaluation = [
            site
            for site, is_evaluation in zip(last.sites, self._is_evaluation, strict=True)
            if is_evaluation
        ]
        self.training = training = [site for site in last.sites if site not in self.evaluation]
        self.main = max(training, key=lambda site: site.calls * site.size)
        gaps = _merged(site.gaps for site in training)
        after_updates = _merged(site.after_updates for site in training)
        least = LEAST_PAUSE if last.updates else LEAST_UPDATE
        self._usual_s, self._first_long = _usual_gap(gaps, least)
        self._usual_after_s = self._usual_s
        self._first_long_after = _median_bucket(gaps) + LONG_BUCKETS
        if _count(after_updates) > OFF_POLICY * _count(gaps):
            self._usual_after_s, self._first_long_after = _usual_gap(after_updates, least)
        self._learning_buckets: set[float] = set()
        if may_infer and not last.updates:
            recurring = _recurring_buckets(gaps, self._first_long)
            seconds = sum(bucket[2] for bucket in gaps if bucket[0] in recurring)
            if seconds >= LEAST_INFERRED * sum(map(_total_seconds, training)):
                self._learning_buckets = recurring
        elif may_infer and (unseen_calls := _calls_since_updates_stopped(self.main)):
            self._infer_unseen_updates(gaps, after_updates, unseen_calls)

    def _infer_unseen_updates(self, gaps: list[Bucket], after: list[Bucket], calls: int) -> None:
        """Find updates that no longer call the optimiser, as those of a replayed CUDA graph.

        If most steps have one, then only the gaps after the visible ones show what acting costs.
        """
        first_long = _median_bucket(after) + LONG_BUCKETS // 2
        long = [bucket for bucket in gaps if bucket[0] >= first_long]
        if _count(long) > RARE * calls:
            self._first_long, self._learning_buckets = first_long, {bucket[0] for bucket in long}
            self._usual_s = _mean([bucket for bucket in after if bucket[0] < first_long])
        else:
            self._learning_buckets = _recurring_buckets(gaps, max(self._first_long, first_long))

    @property
    def infers_learning(self) -> bool:
        """Whether long gaps that recur were taken for learning, since no optimiser was seen."""
        return bool(self._learning_buckets)

    def is_evaluation(self, site: int) -> bool:
        return site < len(self._is_evaluation) and self._is_evaluation[site]

    def phase_of_gap(self, bucket: int, *, after_update: bool) -> str:
        if bucket < (self._first_long_after if after_update else self._first_long):
            return "acting"
        return "learning" if bucket in self._learning_buckets and not after_update else "other"

    def spent(self, totals: Totals) -> Spent:
        """Split the time up to `totals` into phases. Only a long gap's excess is not acting."""
        sites = list(zip(totals.sites, self._is_evaluation, strict=False))
        training = [site for site, is_evaluation in sites if not is_evaluation]
        acting = pauses = 0.0
        learning, updates = totals.learning_s, totals.updates
        for number, count, seconds in _merged(site.gaps for site in training):
            excess = max(seconds - count * self._usual_s, 0) if number >= self._first_long else 0
            acting += seconds - excess
            if number in self._learning_buckets:
                learning, updates = learning + excess, updates + int(count)
            else:
                pauses += excess
        for number, count, seconds in _merged(site.after_updates for site in training):
            is_long = number >= self._first_long_after
            excess = max(seconds - count * self._usual_after_s, 0) if is_long else 0
            acting, pauses = acting + seconds - excess, pauses + excess
        return Spent(
            env_step=sum(site.step_s for site in training),
            env_reset=sum(site.reset_s for site in training),
            acting=acting,
            learning=learning,
            evaluation=sum(_total_seconds(site) for site, is_evaluation in sites if is_evaluation),
            pauses=pauses,
            steps=sum(site.steps for site in training),
            calls=sum(site.calls for site in training),
            resets=sum(site.resets for site in training),
            updates=updates,
        )


@dataclass(frozen=True)
class Split:
    """The phases of a whole run, which add up to its wall time."""

    splitter: Splitter
    spent: Spent
    phases: dict[str, float]

    @classmethod
    def of(cls, run: Run) -> "Split":
        last = run.timeline[-1]
        splitter = Splitter(last, may_infer=not run.long_gaps_are_saving)
        # The interpreter's teardown follows the hook's last write, and does not count as the run.
        was_killed = run.ending == "exited" and not last.is_last
        spent, end = splitter.spent(last), run.end if was_killed else last.now
        learning = spent.learning
        if splitter.infers_learning and last.is_last:  # A run ends with an update, and no step.
            learning += min(last.now - last.mark, spent.learning / spent.updates)
        phases = {
            "startup": last.first_step - run.start,
            "env_step": spent.env_step,
            "env_reset": spent.env_reset,
            "acting": spent.acting,
            "learning": learning,
        }
        if splitter.evaluation:
            phases["evaluation"] = spent.evaluation
        return cls(
            splitter, spent, phases | {"other": max(end - run.start - sum(phases.values()), 0)}
        )

    @property
    def rounds(self) -> int:
        """How often the run went from learning back to stepping the environment."""
        if self.splitter.infers_learning:
            return self.spent.updates
        after_updates = _merged(site.after_updates for site in self.splitter.training)
        return max(int(_count(after_updates)), self.splitter.main.rounds)

    @property
    def wall_s(self) -> float:
        return sum(self.phases.values())


def phase_rows(seconds: dict[str, float], calls: dict[str, int]) -> list[Row]:
    """Return the table `phases`, with each phase's share of them all."""
    wall_s, calls = sum(seconds.values()), calls | {"startup": 1}
    return [
        Row(
            {"phase": name},
            metrics={
                "seconds": Metric(phase_s, unit="s"),
                "share": Metric(phase_s / wall_s, unit="share"),
                "calls": Metric(calls.get(name)),
            },
        )
        for name, phase_s in seconds.items()
    ]


def _is_evaluation(site: Site, totals: Totals) -> bool:
    """Return whether this call site is evaluation.

    Its loop must have no updates, and long stretches of steps. Then it is evaluation if it steps
    after learning began while another site has updates in its loop, or if its function is named
    like evaluation while another site's is not.
    """
    others = [other_site for other_site in totals.sites if other_site is not site]
    if site.updates_within or site.calls < LONG_BURST * site.bursts:
        return False
    is_named = [is_named_like_evaluation(caller.function) for caller in (site, *others)]
    another_site_learns = any(other_site.updates_within for other_site in others)
    steps_during_learning = site.last >= totals.first_update and another_site_learns
    return steps_during_learning or (is_named[0] and not all(is_named))


def _calls_since_updates_stopped(site: Site) -> int:
    """Return the calls since the last update, if they are far more than between two before it."""
    rounds, since = site.rounds or _count(site.after_updates), site.calls - site.last_updated_call
    if not site.last_updated_call:
        return 0
    period = (site.last_updated_call - site.first_updated_call) / max(rounds - 1, 1)
    is_most_of_the_run = since > site.last_updated_call - site.first_updated_call
    return since if is_most_of_the_run and since > 2 * (period or site.first_updated_call) else 0


def _total_seconds(site: Site) -> float:
    """Return all the time charged to a call site: steps, resets and the gaps between them."""
    gaps_s = sum(seconds for _, _, seconds in (*site.gaps, *site.after_updates))
    return site.step_s + site.reset_s + gaps_s


def _merged(histograms: Iterable[list[Bucket]]) -> list[Bucket]:
    """Add several histograms into one."""
    merged: dict[float, Bucket] = {}
    for number, count, seconds in (bucket for histogram in histograms for bucket in histogram):
        _, counted, so_far = merged.get(number, (number, 0, 0))
        merged[number] = [number, counted + count, so_far + seconds]
    return sorted(merged.values())


def _count(buckets: Iterable[Bucket]) -> float:
    return sum(count for _, count, _ in buckets)


def _mean(buckets: list[Bucket]) -> float:
    return sum(seconds for _, _, seconds in buckets) / max(_count(buckets), 1)


def _median_bucket(buckets: list[Bucket]) -> float:
    """Return the number of the bucket that holds the median gap."""
    half = _count(buckets) / 2
    for index, (number, _, _) in enumerate(buckets):
        if _count(buckets[: index + 1]) >= half:
            return number
    return 0


def _usual_gap(buckets: list[Bucket], least: int) -> tuple[float, float]:
    """Return the mean of the ordinary gaps, and the number of the first bucket of long gaps."""
    first_long = max(_median_bucket(buckets) + LONG_BUCKETS, least)
    while _count(bucket for bucket in buckets if bucket[0] >= first_long) > RARE * _count(buckets):
        first_long += 1
    return _mean([bucket for bucket in buckets if bucket[0] < first_long]), first_long


def _recurring_buckets(buckets: list[Bucket], first_long: float) -> set[float]:
    """Return the numbers of the buckets around the recurring long gaps that take the most time.

    Return none if those gaps take no more than a tenth of the time of all gaps.
    """
    long = [bucket for bucket in buckets if bucket[0] >= first_long]
    groups = [[bucket for bucket in long if abs(bucket[0] - centre[0]) <= 2] for centre in long]
    recurring = (group for group in groups if _count(group) >= 2)
    best = max(recurring, key=lambda group: sum(bucket[2] for bucket in group), default=[])
    matters = sum(bucket[2] for bucket in best) > 0.1 * sum(bucket[2] for bucket in buckets)
    return {bucket[0] for bucket in best} if matters else set()
