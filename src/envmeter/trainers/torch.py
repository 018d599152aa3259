"""Helpers that the PyTorch trainers share."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import gymnasium
import torch

from envmeter.adapters.gymnasium.env import GymnasiumEnv
from envmeter.errors import UsageError


def use_one_thread() -> None:
    """Use one thread: more would compete with the samplers, and tie results to the machine."""
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)


def require_gymnasium(env: Any) -> None:
    """Refuse an environment that a trainer's vectors cannot hold. It takes one step to tell."""
    if not isinstance(env, gymnasium.Env):
        raise UsageError(
            f"This trainer needs a single gymnasium.Env, and the target made a "
            f"{type(env).__name__}. Wrap it in one, or bring your own --trainer."
        )
    adapter = GymnasiumEnv(env)
    adapter.reset(0)
    adapter.choose = adapter.random_actions(0)
    adapter.advance(1)
    if obstacle := adapter.vector_obstacle():
        raise UsageError(f"This trainer cannot take the target. {obstacle}.")


def fingerprint(weights: Mapping[str, Any]) -> str:
    """Hash a model's weights, to check that two copies are the same."""
    hashed = hashlib.blake2b(digest_size=8)
    for name in sorted(weights):
        hashed.update(torch.as_tensor(weights[name]).detach().cpu().numpy().tobytes())
    return hashed.hexdigest()


@contextmanager
def counting_updates(optimizer: Any, heartbeat: Callable[[], None]) -> Iterator[list[int]]:
    """Count optimiser steps in a one-item list. Early stopping makes the count unpredictable."""
    count = [0]

    def after_update(*_: object) -> None:
        count[0] += 1
        heartbeat()

    hook = optimizer.register_step_post_hook(after_update)
    try:
        yield count
    finally:
        hook.remove()
