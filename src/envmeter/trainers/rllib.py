"""The trainer for RLlib's PPO, APPO and IMPALA, on its new API stack with its learner and runners.

A round is not `Algorithm.train`, which fixes the sizes when it is built and, for APPO and IMPALA,
has no rounds at all. The algorithm is built without remote runners, and ours run in lockstep.
"""

import math
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from typing import Any

from envmeter.errors import UsageError, suggest
from envmeter.model import LOCAL_RAY, Json, scratch
from envmeter.targets.addresses import import_place
from envmeter.trainers import signals
from envmeter.trainers.protocol import Rollout, Trainer
from envmeter.trainers.rllib_runner import Runner
from envmeter.trainers.torch import counting_updates, fingerprint, require_gymnasium, use_one_thread
from envmeter.worker import ray_start

ALGORITHMS = ("PPO", "APPO", "IMPALA")

_ENV = "envmeter"
_MODULE = "default_policy"
_KL = ("learners", _MODULE, "curr_kl_coeff")
_SAMPLED, _TRAINED = "num_env_steps_sampled_lifetime", "num_env_steps_trained_lifetime"
_CONNECTORS = ("env_to_module_connector", "module_to_env_connector")
_IN_THIS_PROCESS: dict[str, Json] = {
    "num_env_runners": 0,
    "num_envs_per_env_runner": 1,
    "create_local_env_runner": True,
    "num_learners": 0,
    "num_gpus_per_learner": 0,
    "num_gpus_per_env_runner": 0,
    "num_aggregator_actors_per_learner": 0,
    "evaluation_interval": None,
    "evaluation_num_env_runners": 0,
    "env": _ENV,
    "env_config": {},
    "log_sys_usage": False,
}


class RLlib(Trainer):
    def __init__(self, make_env: Callable[[], Any], arguments: dict[str, Json]) -> None:
        super().__init__(make_env, dict(arguments))
        self._requested = str(self.arguments.pop("algorithm", "")).upper()
        if self._requested not in ("", *ALGORITHMS):
            raise UsageError(f"--trainer-arg algorithm takes: {', '.join(ALGORITHMS)}.")
        self._ray = ray_start.load(LOCAL_RAY)
        use_one_thread()
        if ours := self.arguments.keys() & {"seed", *_IN_THIS_PROCESS}:
            raise UsageError(f"envmeter sets {min(ours)} itself: leave it out of --trainer-arg.")
        require_gymnasium(env := make_env())
        env.close()
        # RLlib would otherwise start a Ray of its own, with defaults that reach outside.
        ray_start.connect(LOCAL_RAY, {"env_vars": {"PYTHONPATH": _import_path()}}, cpus=1)
        import_module("ray.tune").register_env(_ENV, lambda _: make_env())
        # Without this, each algorithm that is built would leave a folder in ~/ray_results.
        vars(import_module("ray.tune.trainable.trainable"))["DEFAULT_STORAGE_PATH"] = str(scratch())
        self._runners: list[Any] = []
        self._restored: Path | None = None
        self._algorithm: Any = None

    def restore(self, checkpoint: Path | None, seed: int) -> None:
        if checkpoint is None or checkpoint != self._restored:
            self._build(checkpoint, seed)
        learner, connectors, kl, self._sampled = deepcopy(self._state)
        # Without this, the learner would silently ignore weights that are older than its own.
        self._learner._weights_seq_no = 0
        self._learner.set_state(learner)
        self._local.set_state(connectors)
        # The entropy and KL coefficients are not part of the learner's state.
        self._learner.entropy_coeff_schedulers_per_module[_MODULE].update(self._sampled)
        if kl is not None:
            self._learner.curr_kl_coeffs_per_module[_MODULE].data.fill_(kl)

    def start(self, workers: int, envs: int, seed: int) -> None:
        # With no CPU reserved, more runners than cores can start instead of waiting for ever.
        actor = self._ray.remote(num_cpus=0)(Runner)
        self._runners += [actor.remote() for _ in range(workers - len(self._runners))]
        self._active, self._envs = self._runners[:workers], envs
        config = self._algorithm.config.copy(copy_frozen=False)
        config.env_runners(num_env_runners=workers, num_envs_per_env_runner=envs)
        state = self._local.get_state(_CONNECTORS)
        numbered = enumerate(self._active)
        calls = [runner.start.remote(config, state, n, seed + n * envs) for n, runner in numbered]
        self._ray.get(calls)

    def sample(self, steps: int) -> Rollout:
        # RLlib's own push does not wait, and can leave a runner with its random weights.
        state = self._ray.put({"rl_module": self._weights(), **self._local.get_state(_CONNECTORS)})
        calls = [runner.sample.remote(state, steps * self._envs) for runner in self._active]
        parts, filters, fingerprints = zip(*self._ray.get(calls), strict=True)
        connector = self._local._env_to_module
        connector.set_state(connector.merge_states(list(filters)))
        self._episodes = [episode for part in parts for episode in part]
        self._sampled += (samples := sum(map(len, self._episodes)))
        return Rollout(samples, fingerprints)

    def learn(self, minibatch: int, epochs: int) -> int:
        from ray.rllib.core.learner.learner import Learner

        with counting_updates(self._learner.get_optimizer(), self.beat) as count:
            # The base class's method, which is also what IMPALA's learner thread calls.
            results = Learner.update(
                self._learner,
                episodes=self._episodes,
                timesteps={_SAMPLED: self._sampled, _TRAINED: self._sampled},
                num_epochs=epochs,
                minibatch_size=minibatch if minibatch < sum(map(len, self._episodes)) else None,
                shuffle_batch_per_epoch=self._algorithm.config.shuffle_batch_per_epoch,
            )
        # Aggregate as `train` does. Only this puts the KL coefficient into a checkpoint.
        self._algorithm.metrics.aggregate([results], key="learners")
        return count[0]

    def act(self, observations: list[Any]) -> Sequence[Any]:
        from ray.rllib.env.single_agent_episode import SingleAgentEpisode

        local, module = self._local, self._learner.module[_MODULE]
        before = deepcopy(local.get_state(_CONNECTORS))
        spaces = {"observation_space": local.env.single_observation_space}
        episodes = [
            SingleAgentEpisode(observations=[observation], **spaces) for observation in observations
        ]
        shared = {"rl_module": module, "episodes": episodes, "explore": True, "shared_data": {}}
        outputs = module.forward_exploration(local._env_to_module(batch={}, **shared))
        chosen = local._module_to_env(batch=outputs, **shared)
        local.set_state(before)  # An evaluation must not update a running filter.
        return list(chosen.get("actions_for_env", chosen["actions"]))

    def fingerprint(self) -> str:
        return fingerprint(self._weights())

    def save(self, stem: Path) -> Path:
        self._local.num_env_steps_sampled_lifetime = self._sampled
        self._algorithm.save_to_path(stem)
        return stem

    def stop(self) -> None:
        self._ray.get([runner.close.remote() for runner in self._runners])
        for runner in self._runners:
            self._ray.kill(runner)
        self._runners.clear()

    def signals(self) -> tuple[float | None, float | None] | None:
        if self.algorithm != "PPO":
            return None
        from ray.rllib.core.learner.training_data import TrainingData
        from tree import map_structure

        learner = self._learner
        batch = learner._make_batch_if_necessary(TrainingData(episodes=self._episodes))[_MODULE]
        real = batch["loss_mask"].nonzero().flatten()  # The other rows only bootstrap a value.
        columns = {name: column for name, column in batch.items() if name != "infos"}

        def loss(indices: Any) -> Any:
            part = {_MODULE: map_structure(lambda column: column[real[indices]], columns)}
            outputs = learner.module.forward_train(part)
            return learner.compute_losses(fwd_out=outputs, batch=part)[_MODULE]

        parameters = list(learner.module[_MODULE].parameters())
        return signals.curvature_and_noise(loss, parameters, len(real), self.beat)

    def _build(self, checkpoint: Path | None, seed: int) -> None:
        """Build the algorithm, load any checkpoint, and keep the state that `restore` resets to."""
        config = _saved_config(checkpoint) if checkpoint else _new_config(self._requested or "PPO")
        self.algorithm = config.algo_class.__name__
        if self._requested not in ("", self.algorithm):
            raise ValueError(f"it is of {self.algorithm}, not of {self._requested}")
        known = [name.lstrip("_") for name in vars(config)]
        for name in self.arguments:
            if name not in known:
                raise UsageError(f"{self.algorithm} has no setting {name!r}.{suggest(name, known)}")
        config.update_from_dict({**self.arguments, **_IN_THIS_PROCESS, "seed": seed})
        if self._algorithm:
            self._algorithm.stop()
        self._restored = self._algorithm = None
        self._algorithm = algorithm = config.build_algo()
        self._learner, self._local = algorithm.learner_group._learner, algorithm.env_runner
        names = [type(connector).__name__ for connector in self._local._env_to_module.connectors]
        if self._local.module.is_stateful() or any("Stack" in n or "Prev" in n for n in names):
            raise UsageError("The rllib trainer cannot evaluate a policy that uses past steps.")
        if checkpoint:
            algorithm.restore_from_path(str(checkpoint))
        kl = self._kl_coefficient()
        if kl is not None and "kl_coeff" not in self.arguments:
            saved = algorithm.metrics.peek(_KL, default=kl, latest_merged_only=True)
            kl = float(saved) if math.isfinite(saved) else kl
        sampled = algorithm.metrics.peek(("env_runners", _SAMPLED), default=0)
        sampled = max(sampled, self._local.num_env_steps_sampled_lifetime)
        self._set_learning_rate(sampled)
        learner = self._learner.get_state(not_components="metrics_logger")
        self._state = deepcopy((learner, self._local.get_state(_CONNECTORS), kl, sampled))
        self.minibatch = config.minibatch_size or config.train_batch_size_per_learner
        self.epochs, self._restored = config.num_epochs, checkpoint

    def _set_learning_rate(self, sampled: int) -> None:
        """Apply the user's learning rate, which the checkpoint's would otherwise override."""
        learner, optimizer = self._learner, self._learner.get_optimizer()
        if (rate := self.arguments.get("lr")) is not None:
            schedule = learner._optimizer_lr_schedules.get(optimizer)
            learner._set_optimizer_lr(optimizer, schedule.update(sampled) if schedule else rate)
        warning = "Its learning rate is zero, so no round can change it. Set --trainer-arg lr=."
        self.note = warning if learner._get_optimizer_lr(optimizer) <= 0 else None

    def _weights(self) -> Any:
        return self._learner.module[_MODULE].get_state(inference_only=True)

    def _kl_coefficient(self) -> float | None:
        coefficients = getattr(self._learner, "curr_kl_coeffs_per_module", None)
        return None if coefficients is None else float(coefficients[_MODULE])


def _new_config(algorithm: str) -> Any:
    module = import_place(f"ray.rllib.algorithms.{algorithm.lower()}")
    return getattr(module, f"{algorithm}Config")()


def _saved_config(checkpoint: Path) -> Any:
    if not (file := checkpoint / "class_and_ctor_args.pkl").is_file():
        raise ValueError("it is not a folder that RLlib's Algorithm.save_to_path wrote")
    # RLlib silently skips a missing part, which would leave random weights.
    if not any(checkpoint.glob(f"learner_group/learner/rl_module/{_MODULE}/module_state.*")):
        raise ValueError("it holds no weights of a single agent's policy")
    saved = pickle.loads(file.read_bytes())
    if saved["class"].__name__ not in ALGORITHMS:
        raise ValueError(f"it is of {saved['class'].__name__}, not of {', '.join(ALGORITHMS)}")
    (state,), _ = saved["ctor_args_and_kwargs"]
    return state["class"].from_state(state)


def _import_path() -> str:
    """Return our import path, plus a folder with only envmeter, which Ray's workers may lack."""
    (folder := scratch() / f"path-{os.getpid()}").mkdir()
    (folder / "envmeter").symlink_to(Path(__file__).parent.parent)
    return os.pathsep.join([str(folder), *sys.path])
