"""Imports an audit's target once, in a process that later studies fork their workers from."""

import sys
from contextlib import suppress

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.model import Case
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.fork_parent import ForkParent
from envmeter.worker.forking import ForkProbe


class WarmTarget:
    """It imports in the background, while the checks run in new interpreters."""

    def __init__(self, context: Context, case: Case, discovery: Discovery) -> None:
        self._host, self._worker = context.host, None
        has_room = discovery.tried_concurrency and discovery.second_process is None
        if has_room and discovery.preload and sys.platform == "linux":
            self._worker = self._host.launch(case)
            libraries = list(discovery.preload.libraries)
            self._wait = self._worker.send(ForkProbe.preload_target, libraries)

    def parent(self) -> ForkParent | None:
        """Wait for the imports. Return None if they failed, or left what a fork would lack."""
        with suppress(WorkerFailed):
            if self._worker and self._wait():
                return ForkParent(self._worker, self._host.folder)
        return None

    def close(self) -> None:
        if self._worker:
            self._host.stop(self._worker)
