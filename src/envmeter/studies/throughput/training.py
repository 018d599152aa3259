"""Predicts a case's rate in training, where a model is called once for each batch."""

from collections.abc import Iterable
from functools import partial

from envmeter.engine.timing.results import Timing
from envmeter.engine.timing.series import Rate, Series

DEFAULT_MODEL_S = 0.0005
"""About one call of a small network in PyTorch. It hardly grows with the batch."""


def rate_with(model_s: float, paced: bool) -> Rate:
    return partial(_rate_with, model_s, paced)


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
    own_s, own_calls = _per_step(choice)
    below: list[tuple[float, Series]] = []
    above: list[tuple[float, Series]] = []
    for other in others:
        other_s, other_calls = (lead * amount for amount in _per_step(other))
        ahead_s = other_s - own_s + model_s * (other_calls - own_calls)
        if ahead_s > 0 and other_calls != own_calls:
            crossing_s = (own_s - other_s) / (other_calls - own_calls)
            if crossing_s > 0:
                (below if crossing_s < model_s else above).append((crossing_s, other))
    nearest = (sorted(side, key=lambda pair: abs(pair[0] - model_s))[:1] for side in (below, above))
    return [pair for side in nearest for pair in side]


def _per_step(series: Series) -> tuple[float, float]:
    """Return the environment's own seconds for a step, and the model's calls for one."""
    has_model = series.case.play.has_policy
    own_s = series.median(lambda t: (t.seconds - (t.choosing_s if has_model else 0)) / t.steps)
    return own_s, series.median(lambda t: t.calls / t.steps)
