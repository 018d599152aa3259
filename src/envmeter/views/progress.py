"""Progress on standard error: a bar with the time left on a terminal, plain lines when piped."""

import time

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from envmeter.views.text import one_line

# There is no drawing thread: it would take CPU from the case that is being timed.
_REDRAW_S = 0.5
_MOST_RESULTS = 8
_LEAST_SHARE = 0.1
"""Until this share is done, the pace so far says too little about the time left."""


class ProgressView:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._live = Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._stage = ""
        self._results: dict[str, str] = {}
        self._drawn = 0.0
        self.expect(0)

    def __enter__(self) -> "ProgressView":
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def stage(self, text: str) -> None:
        self._stage = one_line(text)
        if self._console.is_interactive:
            self._live.start()  # Not before now, so that a command that we run has the terminal.
            self._draw()
        else:
            left = self._time_left()
            self._console.print(Text(f"{self._stage}, {left}" if left else self._stage))

    def note(self, text: str) -> None:
        self._console.print(Text(one_line(text), style="dim"))

    def result(self, name: str, text: str) -> None:
        self._results[name] = line = one_line(f"{name}: {text}")
        if self._live.is_started:
            self._draw()
        elif not self._console.is_interactive:
            self._console.print(Text(line), soft_wrap=True)

    def expect(self, parts: float) -> None:
        self._parts, self._done, self._began = parts, 0.0, time.monotonic()

    def advance(self, parts: float = 1.0) -> None:
        self._done += parts
        if self._live.is_started and time.monotonic() - self._drawn > _REDRAW_S:
            self._draw()

    def _time_left(self) -> str:
        if not _LEAST_SHARE * self._parts <= self._done < self._parts:
            return ""
        seconds = (time.monotonic() - self._began) * (self._parts / self._done - 1)
        minutes, rest = divmod(round(seconds), 60)
        return f"{minutes}:{rest:02} left"

    def _draw(self) -> None:
        grid = Table.grid(padding=(0, 2))
        bar = ProgressBar(total=self._parts or 1, completed=self._done, width=30)
        grid.add_row(Text(self._stage), bar, Text(self._time_left(), style="dim"))
        lines = list(self._results.values())[-_MOST_RESULTS:]
        results = (Text(line, no_wrap=True, overflow="ellipsis") for line in lines)
        self._live.update(Group(*results, grid), refresh=True)
        self._drawn = time.monotonic()
