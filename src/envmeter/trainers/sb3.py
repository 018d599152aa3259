"""The trainer for Stable-Baselines3's PPO. It has no parallel samplers, so those are ours."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any

import stable_baselines3  # noqa: F401 - First, so that it is the one named if it is missing.

# isort: split
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from envmeter.errors import UsageError, suggest
from envmeter.model import Json
from envmeter.targets import parameters
from envmeter.trainers import sb3_sampler, signals
from envmeter.trainers.processes import Processes
from envmeter.trainers.protocol import Rollout, Trainer
from envmeter.trainers.sb3_checkpoint import Loaded, load
from envmeter.trainers.sb3_sampler import FIELDS, Sampler, moments
from envmeter.trainers.torch import counting_updates, fingerprint, require_gymnasium, use_one_thread

_RESERVED = {"n_steps": "--steps", "seed": "--seed", "env": "the target"}


class Sb3(Trainer):
    algorithm = "PPO"

    def __init__(self, make_env: Callable[[], Any], arguments: dict[str, Json]) -> None:
        super().__init__(make_env, {"device": "cpu", **arguments})
        known = ["normalize", *(name for name in parameters(PPO) if name not in _RESERVED)]
        for name in arguments:
            if name not in known:
                fix = f" Use {_RESERVED[name]}." if name in _RESERVED else suggest(name, known)
                raise UsageError(f"--trainer-arg cannot set {name!r} for PPO.{fix}")
        use_one_thread()
        self._normalize = self.arguments.pop("normalize", None)
        require_gymnasium(env := make_env())
        self._vector = DummyVecEnv([lambda: env])
        self._samplers = Processes(lambda: self.beat(), Sampler, make_env)
        self._restored: Path | None = None
        if isinstance(self._normalize, str) and not Path(self._normalize).is_file():
            raise UsageError(f"--trainer-arg normalize: there is no file {self._normalize}.")
        if arguments:
            self._new_model(0)  # Validates the arguments, which loading a checkpoint does not.

    def restore(self, checkpoint: Path | None, seed: int) -> None:
        if checkpoint is None or checkpoint != self._restored:
            self._restored, given = None, (self._vector, self.arguments, self._normalize)
            loaded = load(checkpoint, *given) if checkpoint else self._new_model(seed)
            self._model, self._statistics = loaded.model, loaded.statistics
            self.note, self.companions = " ".join(loaded.notes) or None, loaded.companions
            self.minibatch, self.epochs = self._model.batch_size, self._model.n_epochs
            self._model.set_logger(Logger(None, []))  # The default one makes a folder in /tmp.
            self._model.save(replica := BytesIO())
            self._replica = replica.getvalue()
            self._state = deepcopy((self._model.get_parameters(), moments(self._statistics)))
            self._restored = checkpoint
        # A round changes the optimiser and the running statistics as well as the weights.
        self._model.set_parameters(deepcopy(self._state[0]))
        sb3_sampler.set_moments(self._statistics, self._state[1])
        self._acted = 0

    def start(self, workers: int, envs: int, seed: int) -> None:
        # Reseed: with the checkpoint's seed, all repeats would be the same.
        self._active = [(envs, seed + n * envs) for n in range(workers)]
        shared = self._replica, self._statistics
        self._samplers.call(
            Sampler.start, [(*shared, *envs_and_seed) for envs_and_seed in self._active]
        )

    def sample(self, steps: int) -> Rollout:
        weights = {k: v.cpu().numpy() for k, v in self._model.policy.state_dict().items()}
        same = [(weights, moments(self._statistics), steps)] * len(self._active)
        parts, updated_moments, fingerprints = zip(
            *self._samplers.call(Sampler.sample, same), strict=True
        )
        buffer = sb3_sampler.buffer_for(self._model, steps, sum(envs for envs, _ in self._active))
        for name in FIELDS:
            setattr(buffer, name, _concatenate_envs([part[name] for part in parts]))
        buffer.full, self._model.rollout_buffer = True, buffer
        sb3_sampler.merge(moments(self._statistics), updated_moments)
        return Rollout(steps * buffer.n_envs, fingerprints)

    def learn(self, minibatch: int, epochs: int) -> int:
        # Call `train`, since `learn` would advance a schedule to a learning rate of zero, or below.
        self._model.batch_size, self._model.n_epochs = minibatch, epochs
        with counting_updates(self._model.policy.optimizer, self.beat) as count:
            self._model.train()
        self._model.batch_size, self._model.n_epochs, self._acted = self.minibatch, self.epochs, 0
        return count[0]

    def act(self, observations: list[Any]) -> Sequence[Any]:
        first, batch = observations[0], np.asarray(observations)
        if isinstance(first, dict):
            batch = {
                key: np.asarray([observation[key] for observation in observations]) for key in first
            }  # type: ignore[assignment]
        if self._statistics:
            batch = self._statistics.normalize_obs(batch)
        # Under gSDE, `predict` would use one noise for ever, where a rollout draws it anew.
        every = self._model.sde_sample_freq
        if self._model.use_sde and (self._acted % every if every > 0 else self._acted) == 0:
            self._model.policy.reset_noise(len(observations))
        self._acted += 1
        return list(self._model.predict(batch)[0])

    def fingerprint(self) -> str:
        return fingerprint(self._model.policy.state_dict())

    def save(self, stem: Path) -> Path:
        self._model.save(path := Path(f"{stem}.zip"))
        if self._statistics:
            self._statistics.save(f"{stem}.vecnormalize.pkl")
        return path

    def stop(self) -> None:
        self._samplers.end()

    def signals(self) -> tuple[float | None, float | None]:
        model = self._model
        data = next(model.rollout_buffer.get())
        advantages = data.advantages
        if model.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        discrete = isinstance(model.action_space, spaces.Discrete)
        actions = data.actions.long().flatten() if discrete else data.actions

        def loss(indices: Any) -> Any:
            """Return PPO's loss at the sampling weights: every ratio is 1, so none is clipped."""
            seen = data.observations
            seen = (
                {k: v[indices] for k, v in seen.items()}
                if isinstance(seen, dict)
                else seen[indices]
            )
            values, log_probs, entropy = model.policy.evaluate_actions(seen, actions[indices])
            gain = advantages[indices] * torch.exp(log_probs - data.old_log_prob[indices])
            error = (data.returns[indices] - values.flatten()).square()
            entropy = -log_probs if entropy is None else entropy
            return (model.vf_coef * error - gain - model.ent_coef * entropy).mean()

        weights = list(model.policy.parameters())
        return signals.curvature_and_noise(loss, weights, len(advantages), self.beat)

    def _new_model(self, seed: int) -> Loaded:
        space = self._vector.observation_space
        policy = "CnnPolicy" if is_image_space(space) else "MlpPolicy"
        usual = {"policy": "MultiInputPolicy" if isinstance(space, spaces.Dict) else policy}
        try:
            model = PPO(env=self._vector, seed=seed, n_steps=2, **usual | self.arguments)
        except (AssertionError, NotImplementedError, TypeError, ValueError) as error:
            raise UsageError(f"PPO refuses the target or a --trainer-arg: {error}") from None
        if not self._normalize:
            return Loaded(model)
        # The policy scales images itself.
        parts = dict(space.spaces) if isinstance(space, spaces.Dict) else {None: space}
        keys = [
            k
            for k, part in parts.items()
            if isinstance(part, spaces.Box) and not is_image_space(part)
        ]
        which = {"norm_obs": bool(keys), "norm_obs_keys": None if None in parts else keys}
        return Loaded(model, VecNormalize(self._vector, gamma=model.gamma, **which))


def _concatenate_envs(parts: list[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {key: _concatenate_envs([part[key] for part in parts]) for key in parts[0]}
    return np.concatenate(parts, axis=1)
