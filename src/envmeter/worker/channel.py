"""The worker's channel to the runner: JSON lines, separate from its noisy standard output."""

import json
import os
import threading
import time

from envmeter.model import Json

# The runner times out on silence, so long work sends a heartbeat this often.
HEARTBEAT_S = 0.1


class Channel:
    def __init__(self, descriptor: int) -> None:
        self._file = os.fdopen(descriptor, "w", encoding="ascii")
        self._lock = threading.Lock()
        self._last_sent = 0.0
        self._done = 0
        self.phase = "start"

    def send(self, **message: Json) -> None:
        with self._lock:
            self._file.write(json.dumps(message) + "\n")
            self._file.flush()
            self._last_sent = time.monotonic()

    def enter(self, phase: str) -> None:
        """Announce the next phase, so that a crash or a hang can be attributed to it."""
        self.phase = phase
        self.send(phase=phase)

    def close(self) -> None:
        self._file.close()

    def heartbeat(self) -> None:
        if time.monotonic() - self._last_sent > HEARTBEAT_S:
            done, self._done = self._done, 0
            self.send(phase=self.phase, done=done)

    def advance(self) -> None:
        """Count a finished piece of work, which the next heartbeat reports as progress."""
        self._done += 1
        self.heartbeat()
