"""The `threads` backend: independent workers in the threads of one process."""

from collections.abc import Sequence

from envmeter.backends.base import Sizing
from envmeter.backends.independent import Independent


class Threads(Independent):
    workers_are = "threads"
    module, worker_code = "threading", "threading.Thread(target={})"

    @classmethod
    def worker_counts(cls, sizing: Sizing, asked: Sequence[int] | None) -> Sequence[int]:
        return asked or sizing.core_counts[-1:]
