"""The cross-entropy method: tries a generation of policies, and draws the next around the best."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from envmeter.engine.search.results import Generation, Goal, Rollout, Search
from envmeter.model.clocks import Deadline
from envmeter.play.search.policy import Layout, Weights
from envmeter.runner.calls import OutOfTime

CANDIDATES, ELITES = 24, 5
PRUNED, MOST_DROPPED, GAIN = 8, 0.7, (0.3, 0.5)
"""So many of the candidates are elites that lose up to that share of their weights."""
STEPS_A_CANDIDATE, MOST_SEEDS = 200, 16
"""Short episodes tell little, so a candidate plays as many as fill about so many steps."""
NOISE = 0.25
"""The share of the first spread that is added to the elites' own, and fades out over the search."""
SETTLED_GENERATIONS = 2
FEWEST_GENERATIONS = 4
"""If two seeds for each candidate would leave fewer, it gets one."""
FINALISTS, FINAL_SEEDS, FINAL_SHARE = 4, 8, 0.2
MOST_QUADRATIC_FEATURES, LEAST_QUADRATIC_STEPS = 8, 100_000
FIRST_SEED = 2**20
"""A search draws its seeds from here on, so that those below are fresh for judging its result."""

Score = tuple[float, ...]


class Players(Protocol):
    layout: Layout
    horizon: int

    def measure_nearness(self, is_wanted: bool) -> None: ...

    def play(
        self, policies: Sequence[Weights], seeds: Sequence[int], deadline: Deadline
    ) -> list[list[Rollout]]: ...


def score(goal: Goal, rollouts: Sequence[Rollout], horizon: int) -> Score:
    """Among policies that reach the goal equally, the one with the higher return is better."""
    total = fmean(rollout.total for rollout in rollouts)
    if goal == "success":
        return -fmean(0 if r.success else 1 + r.distance for r in rollouts), total
    if goal == "haste":
        return (-fmean(r.length if r.success else 2 * horizon for r in rollouts),)
    if goal == "quitting":
        lengths = (r.length if r.terminated and not r.success else horizon + 1 for r in rollouts)
        return -fmean(lengths), total
    return (total,)


class CrossEntropy:
    def __init__(
        self,
        players: Players,
        goal: Goal,
        seed: int,
        deadline: Deadline,
        on_steps: Callable[[float], None],
    ) -> None:
        self._players, self._goal = players, goal
        self._deadline, self._on_steps = deadline, on_steps
        self._rng = np.random.default_rng([seed, *goal.encode()])
        self._steps, self._curve = 0, list[Generation]()
        self._length = float(players.horizon)
        """The mean length of the best episodes so far."""

    def search(
        self, steps: int, *, is_blind: bool = False, starts: Sequence[Weights] = ()
    ) -> Search:
        """Search for about `steps`. A quadratic policy gets half, if the features are few."""
        layout = self._players.layout
        are_values = all(part.kind == "values" for part in layout.inputs)
        is_small = are_values and len(layout.mean) <= MOST_QUADRATIC_FEATURES
        tries_quadratic = is_small and self._goal == "return" and steps >= LEAST_QUADRATIC_STEPS
        degrees = [0] if is_blind else [1, 2] if tries_quadratic else [1]
        if self._goal == "haste":  # It only has to speed up a policy that succeeds.
            degrees = [max(starts[0].degree, 1)]
        self._best = starts[0] if starts else Weights(0, [0.0] * layout.parameters(0))
        known, was_cut_short = list(starts), False
        try:
            for number, degree in enumerate(degrees, 1):
                found, is_settled = self._evolve(degree, steps * number // len(degrees), known)
                self._best = self._best_of([*known, *found], steps)
                known = [self._best]
                if is_settled:
                    break
        except OutOfTime:
            was_cut_short = True
        self._players.measure_nearness(False)
        self._on_steps(max(steps - self._steps, 0))
        return Search(self._best, self._steps, self._curve, was_cut_short)

    def _evolve(self, degree: int, until: int, known: list[Weights]) -> tuple[list[Weights], bool]:
        """Return the last elites and their mean, and whether more search would find the same."""
        size, first_step = self._players.layout.parameters(degree), self._steps
        mean, first_spread = np.zeros(size), self._first_spread(degree)
        spread, settled = first_spread, 0
        carried = [np.pad(w.values, (0, size - len(w.values))) for w in known if w.degree <= degree]
        elites = np.array([mean])
        while self._steps < until and settled < SETTLED_GENERATIONS:
            if self._goal == "success":
                self._players.measure_nearness(True)
            drawn = mean + spread * self._rng.standard_normal((CANDIDATES, size))
            drawn[-PRUNED:] = self._pruned(elites if len(elites) > 1 else drawn)
            drawn[: len(carried)] = carried or drawn[:0]
            candidates = [Weights(degree, values.tolist()) for values in drawn]
            played = self._play(candidates, self._seeds_a_candidate(until))
            scores = [score(self._goal, rollouts, self._players.horizon) for rollouts in played]
            best = sorted(range(CANDIDATES), key=scores.__getitem__, reverse=True)[:ELITES]
            episodes = [rollout for at in best for rollout in played[at]]
            self._curve.append(Generation(self._steps, fmean(r.total for r in episodes)))
            self._length = max(fmean(rollout.length for rollout in episodes), 1)
            if min(scores) == max(scores) and not settled:  # Nothing tells them apart: look anew.
                continue
            self._best = self._best if known else candidates[best[0]]
            settled = settled + 1 if self._is_done(episodes) else 0
            left = max(1 - (self._steps - first_step) / (until - first_step), 0)
            better = [at for at in best if scores[at] > min(scores)] or best
            elites = drawn[better]
            mean, carried = elites.mean(0), [elites[0]]
            spread = np.hypot(elites.std(0), NOISE * left * first_spread)
        found = [Weights(degree, values.tolist()) for values in (mean, *elites[: FINALISTS - 1])]
        return found, settled >= SETTLED_GENERATIONS

    def _is_done(self, episodes: list[Rollout]) -> bool:
        """All elites get one return from every seed, such as the highest, and not by lingering."""
        lacks_success = self._goal == "success" and not all(r.success for r in episodes)
        return len({rollout.total for rollout in episodes}) == 1 and not lacks_success

    def _pruned(self, parents: NDArray[np.float64]) -> NDArray[np.float64]:
        """Drop some weights and scale the rest. Many good controllers are sparse and sharp."""
        chosen, rng = parents[self._rng.integers(len(parents), size=PRUNED)], self._rng
        is_kept = rng.random(chosen.shape) > rng.uniform(0, MOST_DROPPED, (PRUNED, 1))
        return chosen * is_kept * rng.lognormal(*GAIN, (PRUNED, 1))

    def _seeds_a_candidate(self, steps: int) -> int:
        fewest = 1 if 2 * CANDIDATES * self._length * FEWEST_GENERATIONS > steps else 2
        return int(np.clip(STEPS_A_CANDIDATE / self._length, fewest, MOST_SEEDS))

    def _first_spread(self, degree: int) -> float:
        """With many features, each weight is smaller, so that the outputs keep their size."""
        layout = self._players.layout
        active = sum(1 if part.kind == "one-hot" else part.size for part in layout.inputs)
        return 1.0 if degree == 0 else min(1.0, 2 / active**0.5)

    def _best_of(self, policies: list[Weights], steps: int) -> Weights:
        affordable = FINAL_SHARE * steps / (len(policies) * self._length)
        played = self._play(policies, int(np.clip(affordable, 1, FINAL_SEEDS)))
        scores = [score(self._goal, rollouts, self._players.horizon) for rollouts in played]
        return policies[scores.index(max(scores))]

    def _play(self, policies: list[Weights], seeds: int) -> list[list[Rollout]]:
        starts = self._rng.integers(FIRST_SEED, 2**30, seeds).tolist()
        played = self._players.play(policies, starts, self._deadline)
        steps = sum(max(rollout.length, 1) for rollouts in played for rollout in rollouts)
        self._steps += steps
        self._on_steps(steps)
        return played
