"""The `envpool` and `envpool-async` backends: EnvPool's own version of a standard task."""

from importlib.util import find_spec

from envmeter.adapters.base import Adapter
from envmeter.backends.base import Backend, Sizing
from envmeter.errors import Unsupported, UsageError
from envmeter.model import BackendSetup, Case, Json
from envmeter.targets import Source


class EnvPool(Backend):
    own_code = pooled = True
    library = "envpool"

    def __init__(self, source: Source, case: Case) -> None:
        super().__init__(source, case)
        if case.setup.envpool_task:
            from envmeter.adapters.envpool import Task

            try:
                self.source = Task(f"envpool:{case.setup.envpool_task}", source.args)
            except UsageError as error:
                raise Unsupported(f"{error} Only the same task and version count.") from None
            self.source.args |= self.settings()
            self.adapter = Task.adapter

    @classmethod
    def default_envs(cls, sizing: Sizing) -> list[int]:
        return [sizing.batch]

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        if not find_spec("envpool"):
            raise Unsupported("EnvPool is not installed: pip install envpool")
        if self.source.adapter == "envpool":
            return BackendSetup(envpool_task=self.source.name)
        if self.source.registered_id is None:
            raise Unsupported("EnvPool has only its own versions of standard tasks")
        # Use the same id, with its version. EnvPool is slow to import, so the id is checked later.
        return BackendSetup(envpool_task=self.source.registered_id.removeprefix("ALE/"))

    def settings(self) -> dict[str, Json]:
        """Return the pool options that the user set, under EnvPool's names for them."""
        pool = self.case.pool
        given = {"num_threads": pool.threads, "thread_affinity_offset": pool.affinity}
        return {name: value for name, value in given.items() if value is not None}


class AsyncEnvPool(EnvPool):
    @classmethod
    def default_envs(cls, sizing: Sizing) -> list[int]:
        return [3 * sizing.batch]

    def settings(self) -> dict[str, Json]:
        # EnvPool works best with two and a half to three times as many environments as the batch.
        batch = self.case.pool.batch_size or max(1, round(self.case.envs / 3))
        return super().settings() | {"batch_size": batch}
