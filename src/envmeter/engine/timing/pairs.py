"""The pairs of a comparison: their ratios, and which of them need another round."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from envmeter import stats
from envmeter.engine.timing import stopping
from envmeter.engine.timing.pace import Pace
from envmeter.engine.timing.series import Series

# Two processes that run the same code differ slightly in speed for their whole lifetime. So
# precision comes from many short rounds, not from long ones.
DURATION_S = 0.12
SLICE_S = 0.002


def paired(pace: Pace) -> Pace:
    """Adapt a pace for a comparison: short slices, and no timing of single steps."""
    return replace(pace, shortest_slice_s=SLICE_S, paired=True, latencies=False)


def pairs_of(all_series: Iterable[Series]) -> list[list[Series]]:
    """Group the series into pairs, base first. A case that was ruled out has no partner."""
    numbered: dict[int, list[Series]] = {}
    base_first = sorted(all_series, key=lambda series: series.case.side != "base")
    for series in base_first:
        for number in series.case.pairs:
            numbered.setdefault(number, []).append(series)
    return [numbered[number] for number in sorted(numbered)]


def alpha_for(rounds: int, pairs: int, adaptive: bool) -> float:
    """Return the significance level of one pair's interval.

    Bonferroni's correction makes the intervals of all pairs hold together.
    """
    return (stopping.verdict_alpha(rounds) if adaptive else stats.ALPHA) / max(pairs, 1)


class UntilDecided:
    """Times each pair until it has a verdict other than `inconclusive`."""

    most_rounds = stopping.VERDICT_ROUNDS[-1]

    def __init__(self, threshold: float, pairs: int = 1, *, adaptive: bool = True) -> None:
        self._threshold, self._pairs, self._adaptive = threshold, pairs, adaptive

    def wanted(self, all_series: list[Series]) -> list[Series]:
        """Return the series that need another round: both sides of each undecided pair."""
        open_pairs = [p for p in pairs_of(all_series) if len(p) == 2 and not self._is_decided(*p)]
        return list(dict.fromkeys(series for pair in open_pairs for series in pair))

    def essential(self, wanted: Sequence[Series]) -> int:
        return len(wanted)

    def standing(self, all_series: list[Series]) -> str | None:
        pairs = (pair for pair in pairs_of(all_series) if len(pair) == 2)
        speeds = [speed.value for base, new in pairs if (speed := new.speedup_over(base))]
        return f"the new side's speed is about {min(speeds) - 1:+.0%}" if speeds else None

    def _is_decided(self, base: Series, new: Series) -> bool:
        if not self._adaptive:
            return False
        rounds = len(new.rounds_with(base))
        speed = new.speedup_over(base, alpha_for(rounds, self._pairs, adaptive=True))
        return speed is not None and stopping.is_decided(speed, rounds, self._threshold)
