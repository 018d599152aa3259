"""A sampler for RLlib: an actor around the library's own runner."""

from typing import Any

from envmeter.trainers.torch import fingerprint, use_one_thread


class Runner:
    """Holds one RLlib env runner at a time, so that a new trial needs no new process."""

    _runner: Any = None

    def start(self, config: Any, connectors: Any, number: int, seed: int) -> None:
        from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

        self.close()
        use_one_thread()
        # The runner adds its index to the seed, and each environment adds its own.
        config.seed = seed - (number + 1)
        self._runner = SingleAgentEnvRunner(config=config, worker_index=number + 1)
        self._runner.set_state(connectors)

    def sample(self, state: Any, samples: int) -> tuple[Any, Any, str]:
        runner = self._runner
        runner.set_state(state)
        episodes = runner.sample(num_timesteps=samples)
        runner.get_metrics()  # It would keep every episode until asked.
        weights = runner.module.get_state(inference_only=True)
        return episodes, runner._env_to_module.get_state(), fingerprint(weights)

    def close(self) -> None:
        if self._runner:
            self._runner.stop()
