"""The hooks for MuJoCo Playground, which has Brax's signatures, and its tasks as targets."""

from collections.abc import Collection
from typing import Any

import jax
from mujoco_playground import MjxEnv, dm_control_suite, registry, wrapper
from mujoco_playground._src import mjx_env

from envmeter.adapters.jax.brax import BraxHooks
from envmeter.adapters.jax.driver import JaxEnv
from envmeter.adapters.jax.hooks import EACH_STEP
from envmeter.adapters.jax.tasks import JaxTask
from envmeter.errors import UsageError
from envmeter.model import Json
from envmeter.targets import Instance, call_code


class _Hooks(BraxHooks):
    def usual_limits(self) -> tuple[int, int]:
        config = self.env.unwrapped._config
        return int(config.get("episode_length", 1000)), int(config.get("action_repeat", 1))

    def for_training(self) -> Any:
        if full_reset := any(vars(layer).get("_full_reset") for layer in self.wrappers):
            self.resets = EACH_STEP
        return wrapper.wrap_for_brax_training(self.env, *self.limits, full_reset=full_reset)

    def frames(self) -> int:
        return int(self.env.n_substeps)

    def physics(self) -> str:
        return f"mjx on {self.env.mjx_model.impl.value}"


class Playground(JaxEnv):
    library = _Hooks

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(getattr(env, "unwrapped", None), MjxEnv)


class Task(JaxTask):
    """`--env-arg`s override its configuration, except `full_reset`, which is the wrapper's."""

    title, adapter, module = "MuJoCo Playground", "playground", "mujoco_playground"
    setup = "from mujoco_playground import registry"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        on_cpu = {"impl": "jax"} if jax.default_backend() == "cpu" else {}  # Warp is for a GPU.
        super().__init__(address, on_cpu | args)
        self._full_reset = bool(self.args.pop("full_reset", False))

    def known(self) -> Collection[str]:
        return list(registry.ALL_ENVS)

    def downloads(self) -> bool:
        return self.name not in dm_control_suite.ALL_ENVS and not mjx_env.MENAGERIE_PATH.exists()

    def make(self, instance: Instance) -> Any:
        try:
            env = registry.load(self.name, config_overrides=self.args)
        except KeyError as error:
            raise UsageError(f"{self.name} has no such setting: {error.args[0]}") from None
        return wrapper.BraxAutoResetWrapper(env, full_reset=True) if self._full_reset else env

    def made_by(self) -> str:
        return call_code("registry.load", self.name, config_overrides=self.args)
