"""Stable-Baselines3's PPO as the learner. It has no parallel samplers, so those are ours."""

import json
import re
import zipfile
from collections.abc import Callable, Sequence
from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from envmeter.adapters.source import parameters
from envmeter.errors import UsageError, suggest
from envmeter.model.codec import Json
from envmeter.trainers import sb3_sampler, signals
from envmeter.trainers.processes import Processes
from envmeter.trainers.protocol import Rollout, Trainer
from envmeter.trainers.sb3_sampler import FIELDS, Sampler, moments
from envmeter.trainers.torch import counting_updates, fingerprint, require_gymnasium, use_one_thread

_OURS = {"n_steps": "--steps", "seed": "--seed", "env": "the target"}


class Sb3(Trainer):
    algorithm = "PPO"

    def __init__(self, make_env: Callable[[], Any], arguments: dict[str, Json]) -> None:
        super().__init__(make_env, {"device": "cpu", **arguments})
        known = ["normalize", *(name for name in parameters(PPO) if name not in _OURS)]
        for name in (each for each in arguments if each not in known):
            fix = f" Use {_OURS[name]}." if name in _OURS else suggest(name, known)
            raise UsageError(f"--trainer-arg cannot set {name!r} for PPO.{fix}")
        use_one_thread()
        self._normalize = self.arguments.pop("normalize", None)
        require_gymnasium(env := make_env())
        self._vector = DummyVecEnv([lambda: env])
        self._samplers = Processes(Sampler, make_env)
        self._restored: Path | None = None

    def restore(self, checkpoint: Path | None, seed: int) -> None:
        if checkpoint is None or checkpoint != self._restored:
            self._restored, self.note, self.companions = None, None, ()
            self._model = self._load(checkpoint) if checkpoint else self._new(seed)
            self._model.set_logger(Logger(None, []))  # The default one makes a folder in /tmp.
            self._model.save(replica := BytesIO())
            self._replica = replica.getvalue()
            self._state = deepcopy((self._model.get_parameters(), moments(self._statistics)))
            self._restored = checkpoint
        # A round moves the optimiser and the running statistics as well as the weights.
        self._model.set_parameters(deepcopy(self._state[0]))
        sb3_sampler.set_moments(self._statistics, self._state[1])
        self.minibatch, self.epochs = self._rule

    def start(self, workers: int, envs: int, seed: int) -> None:
        # The seed is given anew: with the saved one, all repeats would be the same.
        self._active = [(envs, seed + n * envs) for n in range(workers)]
        shared = self._replica, self._statistics
        self._samplers.call(Sampler.start, [(*shared, *own) for own in self._active])

    def sample(self, steps: int) -> Rollout:
        weights = {k: v.cpu().numpy() for k, v in self._model.policy.state_dict().items()}
        same = [(weights, moments(self._statistics), steps)] * len(self._active)
        parts, moved, fingerprints = zip(*self._samplers.call(Sampler.sample, same), strict=True)
        buffer = sb3_sampler.buffer_for(self._model, steps, sum(envs for envs, _ in self._active))
        for name in FIELDS:
            setattr(buffer, name, _side_by_side([part[name] for part in parts]))
        buffer.full, self._model.rollout_buffer = True, buffer
        sb3_sampler.merge(moments(self._statistics), moved)
        return Rollout(steps * buffer.n_envs, fingerprints)

    def learn(self, minibatch: int, epochs: int) -> int:
        # Not `learn`, which would move a schedule on: to a rate of zero, or below.
        self._model.batch_size, self._model.n_epochs = minibatch, epochs
        with counting_updates(self._model.policy.optimizer, self.beat) as count:
            self._model.train()
        self._model.batch_size, self._model.n_epochs = self._rule
        return count[0]

    def act(self, observations: list[Any]) -> Sequence[Any]:
        first, batch = observations[0], np.asarray(observations)
        if isinstance(first, dict):
            batch = {key: np.asarray([each[key] for each in observations]) for key in first}  # type: ignore[assignment]
        if self._statistics:
            batch = self._statistics.normalize_obs(batch)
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

        def loss(at: Any) -> Any:
            """At the weights that sampled, every ratio is 1 and nothing is clipped."""
            seen = data.observations
            seen = {k: v[at] for k, v in seen.items()} if isinstance(seen, dict) else seen[at]
            values, log_probs, entropy = model.policy.evaluate_actions(seen, actions[at])
            gain = advantages[at] * torch.exp(log_probs - data.old_log_prob[at])
            error = (data.returns[at] - values.flatten()).square()
            entropy = -log_probs if entropy is None else entropy
            return (model.vf_coef * error - gain - model.ent_coef * entropy).mean()

        return signals.both(loss, list(model.policy.parameters()), len(advantages), self.beat)

    def _new(self, seed: int) -> Any:
        space = self._vector.observation_space
        policy = "CnnPolicy" if is_image_space(space) else "MlpPolicy"
        usual = {"policy": "MultiInputPolicy" if isinstance(space, spaces.Dict) else policy}
        try:
            model = PPO(env=self._vector, seed=seed, n_steps=2, **usual | self.arguments)
        except (AssertionError, NotImplementedError, TypeError, ValueError) as error:
            raise UsageError(f"PPO refuses the target or a --trainer-arg: {error}") from None
        self._statistics = (
            VecNormalize(self._vector, gamma=model.gamma) if self._normalize else None
        )
        self._rule = model.batch_size, model.n_epochs
        return model

    def _load(self, checkpoint: Path) -> Any:
        if not zipfile.is_zipfile(checkpoint):
            raise ValueError("it is not a whole .zip file of Stable-Baselines3")
        given = {name: each for name, each in self.arguments.items() if name != "policy"}
        model = PPO.load(checkpoint, env=self._vector, n_steps=2, **given)
        saved = _saved_settings(checkpoint)
        if "clip_range" not in saved:
            raise ValueError("it was saved by another algorithm than PPO")
        if model.lr_schedule(model._current_progress_remaining) <= 0:
            last_round = saved["n_steps"] * saved["n_envs"] / max(model._total_timesteps, 1)
            model._current_progress_remaining = last_round
            self.note = (
                "Its learning rate had decayed to zero, so the rounds use that of one round "
                f"before its end: {model.lr_schedule(last_round):.2g}. "
                "--trainer-arg learning_rate=RATE sets another."
            )
        self._statistics = self._load_statistics(checkpoint, model._last_original_obs is not None)
        self._rule = model.batch_size, model.n_epochs
        return model

    def _load_statistics(self, checkpoint: Path, needed: bool) -> Any:
        """The zip does not hold those of `VecNormalize`, and nothing warns if they are left out."""
        stem, folder = checkpoint.stem, checkpoint.parent
        ours = [folder / f"{stem}.vecnormalize.pkl"]
        usual = [
            re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1", stem, count=1) + ".pkl",
            f"{stem}/vecnormalize.pkl",
            "vecnormalize.pkl",
            "vec_normalize.pkl",
        ]
        wanted = needed if self._normalize is None else self._normalize
        places = ours + [folder / each for each in usual] * bool(wanted)
        if isinstance(self._normalize, str):
            places = [Path(self._normalize).absolute()]
        if self._normalize is not False and (file := next(filter(Path.is_file, places), None)):
            self.companions = (file,)
            return VecNormalize.load(str(file), self._vector)
        if wanted:
            raise ValueError(
                f"it needs the statistics of its VecNormalize. Save them as {places[0]}, or name "
                "their file with --trainer-arg normalize=FILE"
            )
        return None


def _saved_settings(checkpoint: Path) -> dict[str, Json]:
    with zipfile.ZipFile(checkpoint) as archive:
        return dict(json.loads(archive.read("data")))


def _side_by_side(parts: list[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {key: _side_by_side([part[key] for part in parts]) for key in parts[0]}
    return np.concatenate(parts, axis=1)
