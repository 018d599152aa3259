"""The `threads` backend: independent workers in the threads of one process."""

from collections.abc import Sequence

from envmeter.adapters.base import Adapter, event_loop
from envmeter.backends.base import Sizing
from envmeter.backends.independent import Independent
from envmeter.errors import Unsupported
from envmeter.model import BackendSetup


class Threads(Independent):
    workers_are = "threads"
    module, worker_code = "threading", "threading.Thread(target={})"

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        if event_loop.runs_on_the_loop(closed.env):
            raise Unsupported("its calls share one event loop: `envmeter load` runs many at once")
        return super().prepare(closed, timeout_s)

    @classmethod
    def worker_counts(cls, sizing: Sizing, asked: Sequence[int] | None) -> Sequence[int]:
        return asked or sizing.core_counts[-1:]
