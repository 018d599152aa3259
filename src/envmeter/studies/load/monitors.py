"""Monitors what delays all sessions alike: our threads waking late, and a blocked server."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from envmeter.studies.load.sessions import Calls, now

LAG_EVERY_S = 0.01
HEALTH_EVERY_S = 0.05


class Monitor:
    """Repeats a trivial call until the process ends, timing each from when it was due."""

    def __init__(self, call: Callable[[], object], every_s: float) -> None:
        self.calls = Calls()
        threading.Thread(target=self._run, args=(call, every_s), daemon=True).start()

    def _run(self, call: Callable[[], object], every_s: float) -> None:
        while True:
            due = now() + every_s
            time.sleep(every_s)
            with suppress(OSError):  # A server need not have a health page.
                call()
                self.calls.add(due, now())
