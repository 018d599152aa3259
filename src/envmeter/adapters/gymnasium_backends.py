"""The `sync` and `async` backends: Gymnasium's own vectors around any single environment."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

from envmeter.adapters import children
from envmeter.adapters.base import wrappers
from envmeter.adapters.base.protocol import Adapter
from envmeter.adapters.builders import Builder
from envmeter.errors import Unsupported
from envmeter.model.codec import Json
from envmeter.targets.source import Instance, Verbatim, call_code

# Gymnasium's defaults first. Daemons cannot have children, and some libraries do not survive fork.
_WAYS_TO_START: tuple[dict[str, Json], ...] = (
    {},
    {"daemon": False},
    {"context": "spawn"},
    {"context": "spawn", "daemon": False},
)


class Sync(Builder):
    kind = "SyncVectorEnv"

    def prepare(self, specimen: Adapter, timeout_s: float) -> dict[str, Json]:
        if not find_spec("gymnasium") or not is_gymnasium(specimen.env):
            raise Unsupported("Gymnasium's vectors take only single gymnasium.Env objects")
        if self.adapter == "gym":
            raise Unsupported("Gymnasium's vectors cannot step the old Gym API")
        place = wrappers.mask_attribute(specimen.env)
        return {"mask_attribute": place and place[1]}

    def build(self, instance: Instance) -> Adapter:
        import gymnasium

        from envmeter.adapters.gymnasium.vector import GymnasiumVector

        instances = [
            Instance(instance.index + each, instance.seed + each) for each in range(instance.envs)
        ]
        env = getattr(gymnasium.vector, self.kind)(
            list(map(self.maker, instances)), **self._keywords
        )
        adapter = GymnasiumVector(env)
        adapter.mask_attribute = adapter.mask_attribute or self.case.options.get("mask_attribute")
        return adapter

    def maker(self, instance: Instance) -> Callable[[], Any]:
        return partial(self.source.make, instance)

    def expression(self) -> str:
        single, envs = self.source.code(1, index="i"), self.case.envs
        if self.source.takes_index:
            makers = f"[lambda i=i: {single} for i in range({envs})]"
        else:
            makers = f"[lambda: {single}] * {envs}"
        return call_code(f"gymnasium.vector.{self.kind}", Verbatim(makers), **self._keywords)

    def code(self) -> str:
        return self._after_setup(f"envs = {self.expression()}", "gymnasium")

    @property
    def _keywords(self) -> dict[str, Json]:
        return dict(self.case.options.get("keywords", {}))


class Async(Sync):
    kind = "AsyncVectorEnv"

    def prepare(self, specimen: Adapter, timeout_s: float) -> dict[str, Json]:
        options = super().prepare(specimen, timeout_s)
        ways = (
            way
            for way in _WAYS_TO_START
            if children.exit_code_in_child(self.case.target, way, timeout_s) == 0
        )
        keywords = dict(next(ways, {}))  # If no way works, the case itself will show why.
        if not _fits_shared_memory(specimen.env.observation_space):
            keywords["shared_memory"] = False
        return {**options, "keywords": keywords}

    def maker(self, instance: Instance) -> Callable[[], Any]:
        return partial(children.make, self.case.target, instance, self.decorate)


def is_gymnasium(env: Any) -> bool:
    import gymnasium

    return isinstance(env, gymnasium.Env) and not isinstance(env, gymnasium.vector.VectorEnv)


def _fits_shared_memory(space: Any) -> bool:
    from gymnasium.vector.utils import create_shared_memory

    try:
        create_shared_memory(space)
    except Exception:  # Each kind of space refuses with an error of its own.
        return False
    return True
