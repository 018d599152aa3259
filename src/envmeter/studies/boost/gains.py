"""Computes what more actors gained at one checkpoint, and which number to recommend."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

from envmeter import stats
from envmeter.engine.analysis import failed_row, geometric_metric, reward_metric
from envmeter.model import Code, Finding, Json, Metric, Row, Trial, codes, figures
from envmeter.studies.boost.options import Options
from envmeter.studies.boost.results import Gain, Round, RoundCost

MOST_REPEATS = 300
"""A gain that needs more repeats than this to tell from chance is too small to pursue."""


@dataclass
class Series:
    """The results of one job, by repeat."""

    repeats: dict[int, Gain] = field(default_factory=dict)
    failed: Trial | None = None

    @property
    def rewards(self) -> dict[int, float]:
        """The mean return of each repeat, by its number. Empty if the job failed."""
        repeats = {} if self.failed else self.repeats
        return {number: fmean(gain.returns.values) for number, gain in sorted(repeats.items())}

    @property
    def spent(self) -> list[RoundCost]:
        """The cost of each repeat's round of training."""
        return [gain.spent for gain in self.repeats.values() if gain.spent]

    def differences(self, other: "Series") -> list[float]:
        """Subtract the rewards of `other` from those of this series, paired by repeat."""
        theirs = other.rewards
        return [ours - theirs[number] for number, ours in self.rewards.items() if number in theirs]

    def mean_reward(self) -> Metric:
        rewards = list(self.rewards.values())
        return reward_metric(stats.mean(rewards) if rewards else None)

    def over(self, other: "Series", alpha: float = stats.ALPHA) -> stats.Estimate | None:
        """Estimate the mean gain in reward over `other`, or return None if no repeat is paired."""
        return stats.mean(differences, alpha) if (differences := self.differences(other)) else None


@dataclass
class Point:
    """All that was measured from one checkpoint."""

    name: Json
    options: Options
    before: Series
    candidates: list[Series]
    controls: list[Series]

    @property
    def title(self) -> str:
        return f"round {self.name}" if isinstance(self.name, int) else str(self.name)

    def key(self, index: int) -> dict[str, Json]:
        plan = self.options.rounds[index]
        return {"checkpoint": self.name, "workers": plan.workers, "envs": plan.envs}

    def rows(self) -> list[Row]:
        rows = []
        for index, series in enumerate(self.candidates):
            if failed := series.failed or self.before.failed:
                rows.append(failed_row(self.key(index), failed))
            elif series.repeats:
                label = "base" if index == 0 else self._verdict(series)
                labels = (label,) if label else ()
                rows.append(Row(self.key(index), metrics=self._metrics(index), labels=labels))
        return rows

    def control_rows(self) -> list[Row]:
        rows = []
        for index, control in enumerate(self.controls):
            if control.failed:
                rows.append(failed_row(self.key(index), control.failed))
            elif control.repeats:
                metrics = {
                    "gain_from_updates": reward_metric(control.over(self.candidates[0])),
                    "gain_from_data": reward_metric(self.candidates[index].over(control)),
                    "updates": Metric(fmean(round_cost.updates for round_cost in control.spent)),
                }
                rows.append(Row(self.key(index), metrics=metrics))
        return rows

    def failures(self) -> list[tuple[str, Trial]]:
        names = self.options.candidates
        named = [("The evaluation", self.before), *zip(names, self.candidates, strict=True)]
        named += zip([f"The control of {name}" for name in names], self.controls, strict=True)
        return [
            (f"{name} at {self.title}", series.failed) for name, series in named if series.failed
        ]

    def episodes(self) -> list[tuple[float, float]]:
        """List (scale, return) for each episode. Scale is environments relative to the base."""
        sizes = [plan.workers * plan.envs for plan in self.options.rounds]
        return [
            (size / sizes[0], value)
            for size, series in zip(sizes, self.candidates, strict=True)
            for number in series.rewards
            for value in series.repeats[number].returns.values
        ]

    def advice(self) -> list[Finding]:
        """Recommend the smallest candidate that beats the base, and that no other beats."""
        base, names = self.candidates[0], self.options.candidates
        others = {
            index: series
            for index, series in enumerate(self.candidates)
            if index > 0 and series.over(base)
        }
        if not others:
            return []
        better = {
            index: series for index, series in others.items() if self._verdict(series) == "gains"
        }
        if not better:
            return [self._no_gain(others)]
        rounds = self.options.rounds
        unbeaten = [
            index
            for index, series in better.items()
            if not any(self._verdict(rival, series) == "gains" for rival in better.values())
        ]
        chosen = min(
            unbeaten or better, key=lambda index: (rounds[index].samples, rounds[index].workers)
        )
        best, baseline = self._metrics(chosen), self._metrics(0)
        cost = "cost_serverless" if self.options.serverless else "cost_serverful"
        ratios = []
        for word, name in (("samples", "samples"), ("time", "seconds"), ("cost", cost)):
            ratio = (best[name].value or 0) / (baseline[name].value or 1)
            ratios.append(f"{figures.number(ratio, 2)}x the {word}")
        gain = f"{figures.with_margin(best['gain_over_base'])} over {names[0]}"
        message = f"At {self.title}, use {names[chosen]}: {gain}, for {', '.join(ratios)}."
        return [Finding(codes.RECOMMENDATION, "info", message, self.key(chosen), headline=True)]

    @property
    def _alpha(self) -> float:
        """The significance level, with Bonferroni's correction for the number of candidates."""
        return stats.ALPHA / (len(self.candidates) - 1)

    def _verdict(self, series: Series, other: Series | None = None) -> str:
        """Return "gains", "loses" or "" (undecided) against `other`, by default the base."""
        difference = series.over(other or self.candidates[0], self._alpha)
        if not difference or not difference.excludes(0):
            return ""
        return "gains" if difference.value > 0 else "loses"

    def _no_gain(self, others: dict[int, Series]) -> Finding:
        """Report that no candidate beats the base, and how many repeats would decide it."""
        base, names = self.candidates[0], self.options.candidates
        best_index = max(others, key=lambda index: fmean(others[index].differences(base)))
        differences = others[best_index].differences(base)
        best = figures.with_margin(reward_metric(stats.mean(differences)))
        message = f"At {self.title}, nothing is shown to beat {names[0]}; "
        message += f"{names[best_index]} adds {best}."
        if len(differences) < 2:
            message += " It takes --repeats 2 or more to tell."
        elif needed := stats.samples_for_power(differences, self._alpha, MOST_REPEATS):
            message += f" A new run with about --repeats {needed} would tell."
        return Finding(Code("no-gain"), "info", message, self.key(0), headline=True)

    def _metrics(self, index: int) -> dict[str, Metric]:
        series, plan, price = self.candidates[index], self.options.rounds[index], self.options.price

        def spent(figure: Callable[[RoundCost], float], unit: str) -> Metric:
            return geometric_metric(map(figure, series.spent), unit)

        metrics = {
            "reward_before": self.before.mean_reward(),
            "reward_after": series.mean_reward(),
            "gain": reward_metric(series.over(self.before)),
            "gain_over_base": reward_metric(series.over(self.candidates[0])),
            "samples": Metric(fmean(round_cost.samples for round_cost in series.spent)),
            "updates": Metric(fmean(round_cost.updates for round_cost in series.spent)),
            "seconds": spent(lambda round_cost: _round_seconds(round_cost, plan), "s"),
            "sampling_s": spent(lambda round_cost: round_cost.sampling_s, "s"),
            "learning_s": spent(lambda round_cost: round_cost.learning_s, "s"),
            "cold_start_s": spent(lambda round_cost: round_cost.cold_start_s, "s"),
            "cost_serverful": spent(
                lambda round_cost: price.serverful(round_cost, plan.workers), "USD"
            ),
            "cost_serverless": spent(
                lambda round_cost: price.serverless(round_cost, plan.workers), "USD"
            ),
        }
        cost = "cost_serverless" if plan.serverless else "cost_serverful"
        for word, name in (("sample", "samples"), ("second", "seconds"), ("dollar", cost)):
            metrics[f"gain_per_{word}"] = _gain_per(metrics["gain"], metrics[name].value, word)
        return metrics


def _round_seconds(spent: RoundCost, plan: Round) -> float:
    """Return a round's wall time. Only a serverless round includes the cold start."""
    return spent.sampling_s + spent.learning_s + (spent.cold_start_s if plan.serverless else 0.0)


def _gain_per(gain: Metric, amount: float | None, word: str) -> Metric:
    """Divide a gain by `amount`. Only the gain's interval is kept: the time's is far smaller."""
    parts = (gain.value, gain.low, gain.high)
    value, low, high = (None if part is None or not amount else part / amount for part in parts)
    return Metric(value, low, high, f"reward/{word}")
