"""The worker's private line to the runner: JSON lines, apart from its noisy standard output."""

import json
import os
import threading
import time

from envmeter.model import Json

# The runner's time-out counts silence, so long work shows this often that it is alive.
HEARTBEAT_S = 0.1


class Channel:
    def __init__(self, descriptor: int) -> None:
        self._file = os.fdopen(descriptor, "w", encoding="ascii")
        self._lock = threading.Lock()
        self._last_sent = 0.0
        self.phase = "start"

    def send(self, **message: Json) -> None:
        with self._lock:
            self._file.write(json.dumps(message) + "\n")
            self._file.flush()
            self._last_sent = time.monotonic()

    def enter(self, phase: str) -> None:
        """Name what happens next, so that a crash or a hang there can be placed."""
        self.phase = phase
        self.send(phase=phase)

    def heartbeat(self) -> None:
        if time.monotonic() - self._last_sent > HEARTBEAT_S:
            self.send(phase=self.phase)
