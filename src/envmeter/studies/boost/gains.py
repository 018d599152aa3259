"""One checkpoint's repeats, as rows and as a recommendation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

from envmeter import stats
from envmeter.engine.analysis import failed_row, geometric_metric, reward_metric
from envmeter.model import Code, Finding, Json, Metric, Row, Trial, codes, figures
from envmeter.studies.boost.options import Options
from envmeter.studies.boost.results import Gain, Round, RoundCost

MOST_REPEATS = 300
"""If it would take more to tell a gain from chance, it is too small to go after."""


@dataclass
class Series:
    """One job over all repeats."""

    repeats: dict[int, Gain] = field(default_factory=dict)
    failed: Trial | None = None

    @property
    def rewards(self) -> dict[int, float]:
        found = {} if self.failed else self.repeats
        return {number: fmean(each.returns.values) for number, each in sorted(found.items())}

    @property
    def spent(self) -> list[RoundCost]:
        return [each.spent for each in self.repeats.values() if each.spent]

    def differences(self, other: "Series") -> list[float]:
        """This reward less the other's, paired by repeat."""
        theirs = other.rewards
        return [own - theirs[number] for number, own in self.rewards.items() if number in theirs]

    def over(self, other: "Series", alpha: float = stats.ALPHA) -> stats.Estimate | None:
        return stats.mean(found, alpha) if (found := self.differences(other)) else None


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

    def key(self, at: int) -> dict[str, Json]:
        plan = self.options.rounds[at]
        return {"checkpoint": self.name, "workers": plan.workers, "envs": plan.envs}

    def rows(self) -> list[Row]:
        rows = []
        for at, own in enumerate(self.candidates):
            if failed := own.failed or self.before.failed:
                rows.append(failed_row(self.key(at), failed))
            elif own.repeats:
                label = "base" if at == 0 else self._standing(own)
                rows.append(
                    Row(self.key(at), metrics=self._metrics(at), labels=(label,) * bool(label))
                )
        return rows

    def control_rows(self) -> list[Row]:
        rows = []
        for at, control in enumerate(self.controls):
            if control.failed:
                rows.append(failed_row(self.key(at), control.failed))
            elif control.repeats:
                metrics = {
                    "gain_from_updates": reward_metric(control.over(self.candidates[0])),
                    "gain_from_data": reward_metric(self.candidates[at].over(control)),
                    "updates": Metric(fmean(each.updates for each in control.spent)),
                }
                rows.append(Row(self.key(at), metrics=metrics))
        return rows

    def episodes(self) -> list[tuple[float, float]]:
        """Each one's return, after its candidate's environments as a multiple of the base's."""
        sizes = [each.workers * each.envs for each in self.options.rounds]
        return [
            (size / sizes[0], value)
            for size, own in zip(sizes, self.candidates, strict=True)
            for number in own.rewards
            for value in own.repeats[number].returns.values
        ]

    def advice(self) -> list[Finding]:
        """The smallest candidate that beats the base, and that no other is shown to beat."""
        base, names = self.candidates[0], self.options.candidates
        others = {at: own for at, own in enumerate(self.candidates) if at and own.over(base)}
        if not others:
            return []
        better = {at: own for at, own in others.items() if self._standing(own) == "gains"}
        if not better:
            return [self._no_gain(others)]
        rounds = self.options.rounds
        unbeaten = [
            at
            for at, own in better.items()
            if not any(self._standing(rival, own) == "gains" for rival in better.values())
        ]
        at = min(unbeaten or better, key=lambda at: (rounds[at].samples, rounds[at].workers))
        own, usual = self._metrics(at), self._metrics(0)
        cost = "cost_serverless" if self.options.serverless else "cost_serverful"
        times = {
            word: figures.number((own[name].value or 0) / (usual[name].value or 1), 2)
            for word, name in (("samples", "samples"), ("time", "seconds"), ("cost", cost))
        }
        message = (
            f"At {self.title}, use {names[at]}: {figures.with_margin(own['gain_over_base'])} "
            f"over {names[0]}, for {', '.join(f'{x}x the {k}' for k, x in times.items())}."
        )
        return [Finding(codes.RECOMMENDATION, "info", message, self.key(at), headline=True)]

    @property
    def _alpha(self) -> float:
        return stats.ALPHA / (len(self.candidates) - 1)

    def _standing(self, own: Series, rival: Series | None = None) -> str:
        found = own.over(rival or self.candidates[0], self._alpha)
        return "" if not found or not found.excludes(0) else "gains" if found.value > 0 else "loses"

    def _no_gain(self, others: dict[int, Series]) -> Finding:
        base, names = self.candidates[0], self.options.candidates
        at = max(others, key=lambda at: fmean(others[at].differences(base)))
        differences = others[at].differences(base)
        best = figures.with_margin(reward_metric(stats.mean(differences)))
        message = f"At {self.title}, nothing is shown to beat {names[0]}; {names[at]} adds {best}."
        if len(differences) < 2:
            message += " It takes --repeats 2 or more to tell."
        elif needed := stats.samples_to_tell(differences, self._alpha, MOST_REPEATS):
            message += f" A new run with about --repeats {needed} would tell."
        return Finding(Code("no-gain"), "info", message, self.key(0), headline=True)

    def _metrics(self, at: int) -> dict[str, Metric]:
        own, plan, price = self.candidates[at], self.options.rounds[at], self.options.price

        def spent(figure: Callable[[RoundCost], float], unit: str) -> Metric:
            return geometric_metric(map(figure, own.spent), unit)

        def mean_of(series: Series) -> Metric:
            rewards = list(series.rewards.values())
            return reward_metric(stats.mean(rewards) if rewards else None)

        metrics = {
            "reward_before": mean_of(self.before),
            "reward_after": mean_of(own),
            "gain": reward_metric(own.over(self.before)),
            "gain_over_base": reward_metric(own.over(self.candidates[0])),
            "samples": Metric(fmean(each.samples for each in own.spent)),
            "updates": Metric(fmean(each.updates for each in own.spent)),
            "seconds": spent(lambda each: _seconds(each, plan), "s"),
            "sampling_s": spent(lambda each: each.sampling_s, "s"),
            "learning_s": spent(lambda each: each.learning_s, "s"),
            "cold_start_s": spent(lambda each: each.cold_start_s, "s"),
            "cost_serverful": spent(lambda each: price.serverful(each, plan.workers), "USD"),
            "cost_serverless": spent(lambda each: price.serverless(each, plan.workers), "USD"),
        }
        cost = "cost_serverless" if plan.serverless else "cost_serverful"
        for word, name in (("sample", "samples"), ("second", "seconds"), ("dollar", cost)):
            metrics[f"gain_per_{word}"] = _per(metrics["gain"], metrics[name].value, word)
        return metrics


def _seconds(spent: RoundCost, plan: Round) -> float:
    return spent.sampling_s + spent.learning_s + spent.cold_start_s * plan.serverless


def _per(gain: Metric, amount: float | None, word: str) -> Metric:
    """The interval is the gain's alone, which dwarfs that of the time."""
    parts = (gain.value, gain.low, gain.high)
    value, low, high = (None if each is None or not amount else each / amount for each in parts)
    return Metric(value, low, high, f"reward/{word}")
