"""Runs in RLlib's venv, as the trainer of a `boost` run, and asserts on the way."""

from pathlib import Path

from envmeter.trainers.rllib import _ENV, _MODULE, RLlib, _new_config


class Inspected(RLlib):
    """Before anything else, it has RLlib's own `train` write the checkpoint that the run names."""

    def __init__(self, make_env, arguments):
        super().__init__(make_env, arguments)
        from ray.rllib.connectors.env_to_module import MeanStdFilter

        config = _new_config("PPO").environment(_ENV).debugging(seed=0, log_sys_usage=False)
        config.env_runners(
            num_env_runners=0, env_to_module_connector=lambda *_, **__: MeanStdFilter()
        )
        config.training(lr=0.01, train_batch_size_per_learner=256, num_epochs=8, kl_target=1e-4)
        algorithm = config.build_algo()
        algorithm.train()
        self.kl = algorithm.train()["learners"][_MODULE]["curr_kl_coeff"]
        assert self.kl > 0.4
        algorithm.config._is_frozen = False
        algorithm.config.num_env_runners = 8
        algorithm.save_to_path(Path("theirs").absolute())

    def sample(self, steps):
        assert abs(self._kl_coefficient() - self.kl) < 1e-6
        assert abs(self._learner.get_optimizer().param_groups[0]["lr"] - 0.0002) < 1e-9
        assert self._sampled == 512
        before = self._seen()
        assert 512 <= before < 700
        rollout = super().sample(steps)
        assert self._seen() >= before + rollout.samples
        return rollout

    def _seen(self):
        (state,) = (v for k, v in self._local._env_to_module.get_state().items() if "Mean" in k)
        return next(iter(state.values()))["running_stats"][0]["num_pushes"]

    def close_the_loop(self):
        """A checkpoint of ours keeps the coefficient too."""
        moved = self._kl_coefficient()
        self.restore(self.save(Path("ours").absolute()), 0)
        assert abs(self._kl_coefficient() - moved) < 1e-6 < abs(moved - self.kl)

    def signals(self):
        found = super().signals()
        self.learn(64, 4)
        self.close_the_loop()
        return found
