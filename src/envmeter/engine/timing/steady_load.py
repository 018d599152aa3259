"""Keeps threads that play scripts busy until the last of them has finished its slice.

An episode cannot be cut short, so the window lasts until the slowest one ends. If the others stood
idle meanwhile, a long tail of episodes would more than halve the rate.
"""

import threading
from collections.abc import Callable
from dataclasses import replace

from envmeter.play.script_driver import ScriptDriver
from envmeter.worker.step_loop import Window


class SteadyLoad:
    def __init__(self, scripts: list[ScriptDriver], heartbeat: Callable[[], None]) -> None:
        self._scripts, self._heartbeat = scripts, heartbeat
        self._timing = len(scripts)
        self._lock = threading.Lock()
        self._steps_at_end: list[int] | None = None

    def stop(self) -> None:
        self._steps_at_end = [script.steps for script in self._scripts]

    def play_on(self, number: int, window: Window) -> Window:
        """Play until all are done, and add to a thread's window what it had finished by then."""
        script = self._scripts[number]
        before, episodes = script.steps, 0
        with self._lock:
            self._timing -= 1
            if not self._timing:
                self.stop()
        while self._steps_at_end is None:
            script.advance(1)
            episodes += self._steps_at_end is None
            self._heartbeat()
        return replace(
            window,
            calls=window.calls + episodes,
            steps=window.steps + self._steps_at_end[number] - before,
            episodes=window.episodes + episodes,
        )
