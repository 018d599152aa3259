"""The curvature ratio and the noise scale, against exact values."""

import pytest
import torch

from envmeter.trainers import signals


@pytest.mark.parametrize("seed", range(3))
def test_the_curvature_ratio_is_that_of_the_whole_hessian(seed):
    torch.manual_seed(seed)
    inputs, advantages = torch.randn(64, 4), torch.randn(64)

    def loss(weights):
        hidden = torch.tanh(inputs @ weights[:80].view(4, 20))
        return -(advantages * torch.log_softmax(hidden @ weights[80:].view(20, 2), 1)[:, 0]).mean()

    weights = torch.randn(120, requires_grad=True)
    exact = torch.linalg.eigvalsh(torch.autograd.functional.hessian(loss, weights))
    found = signals.curvature_ratio(loss(weights), [weights])
    assert found == pytest.approx(float(-exact[-1] / exact[0]), rel=1e-3)


@pytest.mark.parametrize(("eigenvalues", "ratio"), [([6.0, 1.0, -2.0], 3), ([6.0, 1.0], None)])
def test_a_quadratic_has_its_own_ratio_and_a_convex_one_has_none(eigenvalues, ratio):
    weights = torch.ones(len(eigenvalues), requires_grad=True)
    loss = (torch.tensor(eigenvalues) * weights**2).sum() / 2
    assert signals.curvature_ratio(loss, [weights]) == (ratio and pytest.approx(ratio))


def linear_in(gradients):
    weights = torch.zeros(gradients.shape[1], dtype=torch.float64, requires_grad=True)
    return lambda at: (gradients[at] @ weights).mean(), [weights], torch.arange(len(gradients))


def test_with_slices_of_one_sample_the_noise_scale_is_the_textbook_estimate():
    torch.manual_seed(0)
    gradients = 1 + torch.randn(16, 5, dtype=torch.float64)
    trace = gradients.var(0).sum()
    exact = trace / (gradients.mean(0).square().sum() - trace / 16)
    assert signals.noise_scale(*linear_in(gradients)) == pytest.approx(float(exact))


def test_the_noise_scale_is_the_variance_over_the_squared_mean():
    torch.manual_seed(0)
    gradients = 0.5 + 3 * torch.randn(4096, 400, dtype=torch.float64)
    assert signals.noise_scale(*linear_in(gradients)) == pytest.approx(36, rel=0.06)


def test_a_gradient_that_is_all_noise_has_no_scale():
    assert signals.noise_scale(*linear_in(torch.tensor([[1.0], [-1.0]] * 8).double())) is None
