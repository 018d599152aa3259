"""The `sessions` backend: concurrent sessions on one OpenEnv server."""

from collections.abc import Sequence

from envmeter.adapters.base import Adapter
from envmeter.backends.base import Backend, Sizing
from envmeter.errors import Unsupported
from envmeter.model import BackendSetup


class Sessions(Backend):
    workers_are = "threads"
    takes_envs = False

    @classmethod
    def worker_counts(cls, sizing: Sizing, asked: Sequence[int] | None) -> Sequence[int]:
        """Return the session counts to measure. They always include 1, as the baseline."""
        return sorted({1, *(asked or (2, 4, 8))})

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        if self.source.backends != ("sessions",):
            raise Unsupported("sessions need a server, written as ws://host:port")
        return BackendSetup()

    def code(self) -> str:
        sessions = f"[{self.expression()} for _ in range({self.case.workers})]"
        return self.with_imports(f"envs = {sessions}")
