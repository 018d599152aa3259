"""Backends: each builds one lane's adapter from a source, and gives the code that does the same."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from envmeter.adapters import targets
from envmeter.adapters.base.protocol import Adapter
from envmeter.adapters.catalog import BACKENDS, entry
from envmeter.errors import Unsupported
from envmeter.model.case import Case
from envmeter.model.codec import Json
from envmeter.model.work import Work
from envmeter.targets.source import Instance, Source


class Builder:
    """Builds the environment just as the target does."""

    def __init__(self, source: Source, case: Case) -> None:
        self.source = source
        self.case = case
        self.adapter = case.target.adapter or source.adapter
        self.decorate: Callable[[Any], Any] | None = None
        """For a backend with child processes: applied to each environment, in its child."""

    def prepare(self, specimen: Adapter, timeout_s: float) -> dict[str, Json]:
        """Find the options that this backend needs for the target, or raise `Unsupported`.

        This runs once a study, after the target's `specimen` has been closed.
        """
        return {}

    def build(self, instance: Instance) -> Adapter:
        self.source.ready()
        adapter = targets.adapt(self.source.make(instance), self.adapter)
        if adapter.batches_itself:
            adapter.size = instance.envs
        return adapter

    def describe(self, adapter: Adapter) -> Work:
        return self.source.identify(adapter.describe())

    def expression(self) -> str:
        return self.source.code(self.case.envs)

    def code(self) -> str:
        name = "env" if self.case.backend == "loop" else "envs"
        return self._after_setup(f"{name} = {self.expression()}")

    def _after_setup(self, statement: str, *imports: str) -> str:
        steps = [*self.source.setup.split("; "), *(f"import {each}" for each in imports), statement]
        return "; ".join(filter(None, dict.fromkeys(steps)))


def builder_for(source: Source, case: Case) -> Builder:
    if source.backends is not None and case.backend not in source.backends:
        raise Unsupported(f"this target runs only on: {', '.join(source.backends)}")
    builder: Builder = entry(BACKENDS[case.backend].builder)(source, case)
    return builder


class Loop(Builder):
    def prepare(self, specimen: Adapter, timeout_s: float) -> dict[str, Json]:
        if specimen.size > 1:
            raise Unsupported(
                f"the target is a vector of {specimen.size}, and takes no num_envs parameter"
            )
        return {}


class Native(Builder):
    """The target itself if it is a vector, or else its own vector form."""

    def __init__(self, source: Source, case: Case) -> None:
        super().__init__(source, case)
        if case.options.get("vector_form"):
            self.source, self.adapter = source.native(), None

    def prepare(self, specimen: Adapter, timeout_s: float) -> dict[str, Json]:
        if specimen.vector:
            return {}
        self.source.native()
        return {"vector_form": True}


class Independent(Builder):
    """Each worker has the target itself, or a `sync` vector of it."""

    def __init__(self, source: Source, case: Case) -> None:
        super().__init__(source, case)
        batched = case.envs > 1 and not case.options.get("vector")
        self._inner = (entry(BACKENDS["sync"].builder) if batched else Builder)(source, case)

    def prepare(self, specimen: Adapter, timeout_s: float) -> dict[str, Json]:
        return {"vector": specimen.vector}

    def build(self, instance: Instance) -> Adapter:
        adapter: Adapter = self._inner.build(instance)
        return adapter

    def code(self) -> str:
        worker, module = self.workers(f"rollout({self._inner.expression()})")
        workers = (
            f"workers = [{worker} for _ in range({self.case.workers})]"
            "  # rollout(env) is your own loop"
        )
        return self._after_setup(workers, module, *["gymnasium"] * (self.case.envs > 1))

    def workers(self, rollout: str) -> tuple[str, str]:
        """The code for one worker that runs `rollout`, and the module that it needs."""
        threads = BACKENDS[self.case.backend].lanes == "threads"
        module, kind = ("threading", "Thread") if threads else ("multiprocessing", "Process")
        return f"{module}.{kind}(target=lambda: {rollout})", module


class Sessions(Builder):
    def prepare(self, specimen: Adapter, timeout_s: float) -> dict[str, Json]:
        if self.source.backends != ("sessions",):
            raise Unsupported("sessions need a server, written as ws://host:port")
        return {}

    def code(self) -> str:
        clients = f"envs = [{self.expression()} for _ in range({self.case.workers})]"
        return self._after_setup(clients)


class Actors(Independent):
    """The `ray` backend. Its workers are those of `processes`, each held by an actor."""

    def prepare(self, specimen: Adapter, timeout_s: float) -> dict[str, Json]:
        if not find_spec("ray"):
            raise Unsupported("Ray is not installed: add the `ray` extra")
        return super().prepare(specimen, timeout_s)

    def workers(self, rollout: str) -> tuple[str, str]:
        return f"ray.remote(lambda: {rollout}).remote()", "ray"
