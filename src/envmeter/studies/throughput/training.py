"""Predicts a case's rate in training, where a model is called once for each batch."""

from collections.abc import Iterable
from functools import partial

from envmeter.engine.timing.results import Schedule, Timing
from envmeter.engine.timing.series import Rate, Series

DEFAULT_MODEL_S = 0.0005
"""The rough cost of one call of a small network in PyTorch. It hardly grows with the batch."""


def has_larger_batch(series: Series, schedule: Schedule) -> bool:
    """Return whether a learner would get more from each call than the other vectors give it."""
    return schedule.batch is not None and series.first.built.batch > schedule.batch


def rate_of(series: Series, schedule: Schedule) -> Rate:
    """Return a function that gives a timing's rate with the model's cost added to every call."""
    return partial(_rate_with, schedule.model_s, series.discovery.paced)


def _rate_with(model_s: float, paced: bool, timing: Timing) -> float:
    added_s = model_s * timing.calls
    if paced:  # The model runs while the environment would have waited for its clock.
        added_s = max(added_s - timing.seconds * max(1 - timing.cores_busy, 0), 0)
    return timing.steps / (timing.seconds + added_s)


def rivals(
    choice: Series, others: Iterable[Series], model_s: float, lead: float
) -> list[tuple[float, Series]]:
    """Find the nearest model costs, below and above, at which another case leads by `lead`.

    `model_s` is the whole cost of a call, whether it was assumed or measured.
    """
    choice_s, choice_calls = _per_step(choice)
    below: list[tuple[float, Series]] = []
    above: list[tuple[float, Series]] = []
    for rival in others:
        rival_s, rival_calls = (lead * amount for amount in _per_step(rival))
        ahead_s = rival_s - choice_s + model_s * (rival_calls - choice_calls)
        if ahead_s > 0 and rival_calls != choice_calls:
            crossing_s = (choice_s - rival_s) / (rival_calls - choice_calls)
            if crossing_s > 0:
                (below if crossing_s < model_s else above).append((crossing_s, rival))
    return [min(side, key=lambda pair: abs(pair[0] - model_s)) for side in (below, above) if side]


def _per_step(series: Series) -> tuple[float, float]:
    """Return the environment's seconds per step, without the model, and model calls per step."""
    has_model = series.case.play.has_policy
    env_s = series.median(lambda t: (t.seconds - (t.choosing_s if has_model else 0)) / t.steps)
    return env_s, series.median(lambda t: t.calls / t.steps)
