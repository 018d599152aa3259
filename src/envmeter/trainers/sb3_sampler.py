"""A sampler for Stable-Baselines3: a copy of the model, which runs the library's own rollout."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from io import BytesIO
from typing import Any

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from envmeter.trainers.torch import fingerprint, use_one_thread

FIELDS = ("observations", "actions", "values", "log_probs", "advantages", "returns")


class Sampler:
    def __init__(self, heartbeat: Callable[[], None], make_env: Callable[[], Any]) -> None:
        use_one_thread()
        self._heartbeat, self._make_env = heartbeat, make_env
        self._envs: list[Any] = []
        self._replica = b""

    def start(self, replica: bytes, statistics: Any, envs: int, seed: int) -> None:
        if replica != self._replica:
            self._model, self._replica = PPO.load(BytesIO(replica), device="cpu"), replica
            self._model.set_logger(Logger(None, []))
        while len(self._envs) < envs:
            self._envs.append(self._make_env())
            self._heartbeat()
        vector = DummyVecEnv([lambda env=env: env for env in self._envs[:envs]])
        self._statistics = statistics
        if statistics:
            statistics.set_venv(vector)
            statistics.training, vector = True, statistics
        self._model.env, self._model.n_envs = PPO._wrap_env(vector), envs
        self._model.set_random_seed(seed)
        self._callback = self._model._setup_learn(0, self._on_step)[1]

    def sample(self, state: dict[str, Any], merged: list[Any], steps: int) -> tuple[Any, Any, str]:
        model = self._model
        model.policy.load_state_dict(
            {name: torch.as_tensor(array) for name, array in state.items()}
        )
        set_moments(self._statistics, merged)
        buffer = buffer_for(model, steps, model.n_envs)
        model.collect_rollouts(model.env, self._callback, buffer, steps)
        fields = {name: getattr(buffer, name) for name in FIELDS}
        return fields, moments(self._statistics), fingerprint(model.policy.state_dict())

    def _on_step(self, *_: object) -> bool:
        self._heartbeat()
        return True

    def close(self) -> None:
        for env in self._envs:
            env.close()


def buffer_for(model: Any, steps: int, envs: int) -> Any:
    """Make an empty rollout buffer of the model's kind, for `steps` steps of `envs`."""
    spaces = model.observation_space, model.action_space
    discounts = {"gamma": model.gamma, "gae_lambda": model.gae_lambda}
    kind, extra = model.rollout_buffer_class, model.rollout_buffer_kwargs
    return kind(steps, *spaces, model.device, n_envs=envs, **discounts, **extra)


def moments(statistics: Any) -> list[Any]:
    """Return the running means and variances of a `VecNormalize`, or an empty list for None."""
    if statistics is None:
        return []
    seen = vars(statistics).get("obs_rms", {})
    return [*(seen.values() if isinstance(seen, dict) else [seen]), statistics.ret_rms]


def set_moments(statistics: Any, values: list[Any]) -> None:
    for running, value in zip(moments(statistics), deepcopy(values), strict=True):
        running.mean, running.var, running.count = value.mean, value.var, value.count


def merge(totals: list[Any], moved: Iterable[list[Any]]) -> None:
    """Merge into `totals` the samples that each sampler's copy has seen since it was sent."""
    before = deepcopy(totals)
    for copy in moved:
        for total, old, new in zip(totals, before, copy, strict=True):
            if count := new.count - old.count:
                mean = (new.mean * new.count - old.mean * old.count) / count
                between = (mean - old.mean) ** 2 * old.count * count / new.count
                squares = new.var * new.count - old.var * old.count - between
                total.update_from_moments(mean, squares / count, count)
