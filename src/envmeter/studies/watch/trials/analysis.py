"""Compares each change with the unchanged script, round by round, and picks the best."""

from dataclasses import dataclass
from functools import cached_property

from envmeter import stats
from envmeter.engine.analysis import failed_row, metric
from envmeter.model import Finding, Metric, Record, Row, Trial, codes, decode
from envmeter.model.figures import counted, duration, number
from envmeter.studies.watch import limits
from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import TRIAL, Run, TrialTime
from envmeter.studies.watch.trials import changes
from envmeter.studies.watch.trials.changes import ONE_THREAD, UNCHANGED

LEAST_ROUNDS, MOST_ROUNDS = 4, 8
WORTHWHILE, PRECISION = 1.05, 1.12
"""A change has to gain the first. It is measured until its interval is within the second."""
HOPELESS = 0.6
"""A change is dropped once all its rounds were this slow, beside all of another's or no change."""


@dataclass(frozen=True)
class Measured:
    change: str
    pairs: list[tuple[TrialTime, TrialTime]]
    """The unchanged and the changed run of each round."""

    @property
    def speedups(self) -> list[float]:
        return [base.stretch_s / new.stretch_s for base, new in self.pairs]

    @property
    def training(self) -> stats.Estimate:
        return stats.geometric_mean(self.speedups)

    @property
    def later_start_s(self) -> float:
        """How much longer it takes to reach the stretch. Only a loss counts."""
        return max(stats.mean([new.lead_s - base.lead_s for base, new in self.pairs]).value, 0.0)


class Trials:
    def __init__(self, record: Record, run: Run) -> None:
        self._run, self._cores = run, record.header.machine.usable_cores
        trials = record.of(TRIAL)
        self._failed: dict[str, Trial] = {t.key: t for t in trials if t.failure}
        times = {(t.key, t.round): decode(TrialTime, t.data) for t in trials if not t.failure}
        self._measured: dict[str, Measured] = {}
        for (name, round_), time in times.items():
            if name not in (UNCHANGED, *self._failed) and (UNCHANGED, round_) in times:
                measured = self._measured.setdefault(name, Measured(name, []))
                measured.pairs.append((times[UNCHANGED, round_], time))

    def undecided(self) -> list[str]:
        """Name the changes that need another round."""
        if UNCHANGED in self._failed:
            return []
        to_beat = max([WORTHWHILE, *(m.training.low or 0.0 for m in self._measured.values())])
        least = HOPELESS * max([1.0, *(min(m.speedups) for m in self._measured.values())])
        hopeful = (m for m in self._measured.values() if max(m.speedups) >= least)
        return [measured.change for measured in hopeful if not _is_decided(measured, to_beat)]

    def rows(self) -> list[Row]:
        rows = []
        for measured in sorted(self._measured.values(), key=lambda m: -self._whole(m).value):
            metrics = {
                "speedup": metric(self._whole(measured), "x"),
                "training_speedup": metric(measured.training, "x"),
                "rounds": Metric(len(measured.pairs)),
            }
            rows.append(Row({"change": measured.change}, metrics=metrics))
        return rows + [failed_row({"change": name}, t) for name, t in self._failed.items()]

    def findings(self) -> list[Finding]:
        if not self._measured:
            message = f"No change was measured: {self._why_none()}."
            return [Finding(codes.PARTIAL, "warning", message, headline=True)]
        helpful = [measured for measured in self._measured.values() if self._helps(measured)]
        if not helpful:
            message = f"None of {counted(len(self._measured), 'change')} was shown to help."
            return [Finding(codes.NO_SPEEDUP, "info", message, headline=True)]
        best = max(helpful, key=lambda measured: self._whole(measured).value)
        message = f"Measured: with {best.change}, training is {_times_as_fast(best.training)}."
        if self._run.ending == "exited":
            message += f" The whole run is {_times_as_fast(self._whole(best))}."
        elif best.later_start_s > 1:
            pays_s = best.later_start_s / (1 - 1 / best.training.value)
            message += (
                f" It starts {duration(best.later_start_s)} later, so it pays only if the script "
                f"trains for over {duration(pays_s)}."
            )
        offered = changes.candidates(self._run, self._cores)
        message += "".join(f" {change.advice}" for change in offered if change.name == best.change)
        return [Finding(codes.RECOMMENDATION, "info", message, {"change": best.change}, True)]

    def advice_on_threads(self) -> str | None:
        """Say what one thread gains. Return None if the trials show that threads are no fault."""
        if (measured := self._measured.get(ONE_THREAD)) is None:
            return "That could not be tried."
        if not self._helps(measured):
            return None
        return f"With that, training was {_times_as_fast(measured.training)}."

    @cached_property
    def _split(self) -> Split:
        return Split.of(self._run)

    def _helps(self, measured: Measured) -> bool:
        """Return whether it gains for sure. The level allows for the number of changes tried."""
        strict = stats.geometric_mean(measured.speedups, stats.ALPHA / len(self._measured))
        is_sure = len(measured.pairs) >= LEAST_ROUNDS and (strict.low or 0.0) > 1
        return is_sure and strict.value >= WORTHWHILE and self._whole(measured).value > 1

    def _whole(self, measured: Measured) -> stats.Estimate:
        """Return the speedup with the start. That of a run which was cut short does not count."""
        if self._run.ending != "exited":
            return measured.training
        split = self._split
        fixed_s, later_s = split.phases["startup"], measured.later_start_s
        if sum(site.bursts for site in split.splitter.evaluation) < split.rounds / 2:
            fixed_s += split.spent.evaluation  # It is too rare to have been in the stretch.
        value, low, high = (
            speedup and split.wall_s / (fixed_s + later_s + (split.wall_s - fixed_s) / speedup)
            for speedup in measured.training
        )
        return stats.Estimate(value or 0.0, low, high)

    def _why_none(self) -> str:
        run = self._run
        if self._failed:
            return "the table `trials` has the reasons"
        if not limits.saw_training(run) or limits.not_one_loop(run):
            return "--try needs one loop that steps environments and learns in turns"
        if not changes.candidates(run, self._cores):
            return "the script uses one thread already, and no vector that can be swapped"
        if not changes.stretch(run):
            return "the first run held no whole round of training. Give more --seconds"
        return "no round was finished"


def _is_decided(measured: Measured, to_beat: float) -> bool:
    value, _, high = measured.training
    if high is None:
        return False
    is_precise = len(measured.pairs) >= LEAST_ROUNDS and high / value < PRECISION
    is_losing = max(measured.speedups) < to_beat and value < to_beat / 1.1
    is_clear = measured.training.excludes(1) or value < WORTHWHILE
    return high < to_beat or is_losing or (is_precise and is_clear)


def _times_as_fast(speedup: stats.Estimate) -> str:
    value, low, high = (number(end or 0.0, 3) for end in speedup)
    return f"{value} times as fast ({low} to {high})"
