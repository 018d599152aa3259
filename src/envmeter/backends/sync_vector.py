"""The `sync` backend: Gymnasium's `SyncVectorEnv`, which steps its environments in one process."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from textwrap import indent
from typing import Any

from envmeter.adapters.base import Adapter, wrappers
from envmeter.adapters.gymnasium.env import is_gymnasium
from envmeter.backends.base import Backend, Sizing
from envmeter.errors import Unsupported
from envmeter.model import BackendSetup, Json
from envmeter.targets.source import Instance, Verbatim, call_code


class SyncVector(Backend):
    module, class_name = "gymnasium.vector", "SyncVectorEnv"
    is_gymnasium_vector = True

    @classmethod
    def default_envs(cls, sizing: Sizing) -> list[int]:
        return [sizing.batch]

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        if not is_gymnasium(closed.env):
            raise Unsupported("Gymnasium's vectors take only single gymnasium.Env objects")
        if self.adapter == "gym":
            raise Unsupported("Gymnasium's vectors cannot step the old Gym API")
        place = wrappers.mask_attribute(closed.env)
        return BackendSetup(mask_attribute=place[1] if place else None)

    def build(self, instance: Instance) -> Adapter:
        from envmeter.adapters.gymnasium.vector import GymnasiumVector

        instances = (Instance(instance.index + i, instance.seed + i) for i in range(instance.envs))
        adapter = GymnasiumVector(self.vector(list(map(self.env_fn, instances))))
        adapter.mask_attribute = adapter.mask_attribute or self.case.setup.mask_attribute
        return adapter

    def vector(self, env_fns: list[Callable[[], Any]]) -> Any:
        return getattr(import_module(self.module), self.class_name)(env_fns, **self.arguments())

    def arguments(self) -> dict[str, Json]:
        return self.case.setup.vector_arguments

    def env_fn(self, instance: Instance) -> Callable[[], Any]:
        return partial(self.source.make, instance)

    def expression(self) -> str:
        single, envs = self.source.code(1, index="i"), self.case.envs
        if self.source.takes_index:
            env_fns = f"[lambda i=i: {single} for i in range({envs})]"
        else:
            env_fns = f"[lambda: {single}] * {envs}"
        return call_code(f"{self.module}.{self.class_name}", Verbatim(env_fns), **self.arguments())

    def code(self) -> str:
        code = self.with_imports(f"envs = {self.expression()}", self.module.partition(".")[0])
        # A spawned child runs the script again.
        spawns = self.arguments().get("context") == "spawn"
        return f'if __name__ == "__main__":\n{indent(code, "    ")}' if spawns else code
