"""The base of backends whose workers step independently, each the target or a `sync` vector."""

from collections.abc import Sequence
from typing import ClassVar

from envmeter.adapters.base import Adapter
from envmeter.backends.base import Backend, Sizing
from envmeter.backends.sync_vector import SyncVector
from envmeter.model import BackendSetup, Case
from envmeter.targets import Instance, Source


class Independent(Backend):
    independent = True
    module: ClassVar[str]
    worker_code: ClassVar[str]
    """The code for one worker, with `{}` for its function."""

    def __init__(self, source: Source, case: Case) -> None:
        super().__init__(source, case)
        batched = case.envs > 1 and not case.setup.is_vector
        self._inner = (SyncVector if batched else Backend)(source, case)

    @classmethod
    def worker_counts(cls, sizing: Sizing, asked: Sequence[int] | None) -> Sequence[int]:
        return asked or sizing.core_counts

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        return BackendSetup(is_vector=closed.vector)

    def build(self, instance: Instance) -> Adapter:
        return self._inner.build(instance)

    def code(self) -> str:
        work = f"work = lambda: rollout({self._inner.expression()})  # rollout is your own loop."
        worker = self.worker_code.format("work")
        workers = f"workers = [{worker} for _ in range({self.case.workers})]"
        modules = [self.module, "gymnasium"] if self.case.envs > 1 else [self.module]
        return self.with_imports(f"{work}\n{workers}", *modules)
