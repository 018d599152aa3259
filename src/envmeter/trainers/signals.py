"""The curvature ratio and the gradient noise scale, said to predict when more samples help."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

Loss = Callable[[Any], Any]
"""The mean loss of the samples at some indices, as a scalar tensor."""

SLICES = 16
MAX_ITERATIONS = 150
TIME_LIMIT_S = 30.0
# Relative errors of an eigenvalue: small enough to stop at, and small enough to report.
CONVERGED = 1e-3
USABLE = 0.05


def curvature_and_noise(
    loss: Loss, parameters: Sequence[Any], size: int, heartbeat: Callable[[], None]
) -> tuple[float | None, float | None]:
    learnt = [parameter for parameter in parameters if parameter.requires_grad]
    curvature = curvature_ratio(loss(torch.arange(size)), learnt, heartbeat)
    # Shuffled, since neighbours in a rollout are not independent samples.
    return curvature, noise_scale(loss, learnt, torch.randperm(size))


def curvature_ratio(
    loss: Any, parameters: Sequence[Any], heartbeat: Callable[[], None] = lambda: None
) -> float | None:
    """Return minus the Hessian's largest eigenvalue over its smallest, by the Lanczos method.

    Return None if the smallest is not negative, or if either could not be found to within 5%.
    """
    gradient = _gradient(loss, parameters, create_graph=True)
    start = torch.randn_like(gradient)
    basis, diagonal, below = [start / start.norm()], list[float](), list[float]()
    deadline = time.monotonic() + TIME_LIMIT_S
    for _ in range(min(MAX_ITERATIONS, len(gradient))):
        heartbeat()
        vector = _gradient(gradient @ basis[-1], parameters, retain_graph=True)
        diagonal.append(float(vector @ basis[-1]))
        known = torch.stack(basis)
        for _ in range(2):  # Once is not enough in single precision.
            vector = vector - known.T @ (known @ vector)
        length = float(vector.norm())
        lowest, highest, error = _extreme_eigenvalues(diagonal, below, length)
        # With few vectors, a Ritz value can sit on an eigenvalue that is not yet the extreme one.
        if not length or (error < CONVERGED and len(basis) >= 20) or time.monotonic() > deadline:
            break
        basis.append(vector / length)
        below.append(length)
    return -highest / lowest if lowest < 0 and error < USABLE else None


def noise_scale(loss: Loss, parameters: Sequence[Any], order: Any) -> float | None:
    """Return the batch size at which gradient noise equals the signal, or None if no signal shows.

    The squared norms of the whole batch's gradient and of its slices' give unbiased estimates of
    the true gradient's squared norm, and of the trace of the samples' covariance.
    """
    slices = min(SLICES, len(order))
    small = len(order) // slices
    large = small * slices
    if slices < 2:
        return None
    gradients = [_gradient(loss(part), parameters).double() for part in order[:large].split(small)]
    of_large = float(torch.stack(gradients).mean(0).square().sum())
    of_small = sum(float(gradient.square().sum()) for gradient in gradients) / slices
    signal = (large * of_large - small * of_small) / (large - small)
    noise = (of_small - of_large) / (1 / small - 1 / large)
    return noise / signal if signal > 0 else None


def _extreme_eigenvalues(
    diagonal: list[float], below: list[float], rest: float
) -> tuple[float, float, float]:
    """Return the least and greatest Ritz values, and a bound on their larger relative error."""
    lower = torch.diag(torch.tensor(below, dtype=torch.float64), -1)
    values, vectors = torch.linalg.eigh(torch.diag(torch.tensor(diagonal).double()) + lower)
    errors = (rest * vectors[-1] / values).abs()
    return float(values[0]), float(values[-1]), float(max(errors[0], errors[-1]))


def _gradient(scalar: Any, parameters: Sequence[Any], **options: bool) -> Any:
    parts = torch.autograd.grad(scalar, parameters, materialize_grads=True, **options)
    return torch.cat([part.flatten() for part in parts])
