"""A worker's log: a file, so that printing never blocks, and capped, so that it fills no disk."""

import os
import re
from contextlib import suppress
from pathlib import Path

from envmeter.worker.failures import LONGEST_TEXT, is_internal

LARGEST = 2**20
KEPT_BYTES = 2**15
TAIL_LINES = 15

# How faulthandler starts a dump, and writes a frame.
_DUMP = re.compile(r"Fatal Python error: |(?:Current thread|Thread) 0x\w+.*most recent call first")
_FRAME = re.compile(r'  File "(.*)", line \d+ in ')
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Log:
    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        path.unlink()

    def cap(self) -> None:
        """Truncate the log to its last lines if it has grown beyond `LARGEST` bytes."""
        if self.size() > LARGEST:
            end = self._tail()
            with suppress(OSError):
                os.ftruncate(self.descriptor, 0)
                os.write(self.descriptor, end)

    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def evidence(self) -> tuple[str, str]:
        """Return faulthandler's stacks without our own frames, and the output before them."""
        text = _COLOUR.sub("", self._tail().decode(errors="replace"))
        dump = _DUMP.search(text)
        output, stacks = (text[: dump.start()], text[dump.start() :]) if dump else (text, "")
        tail = [line for line in output.splitlines() if line.strip()][-TAIL_LINES:]
        return _user_stacks(stacks)[:LONGEST_TEXT], "\n".join(tail)[-LONGEST_TEXT:]

    def close(self) -> None:
        os.close(self.descriptor)

    def _tail(self) -> bytes:
        return os.pread(self.descriptor, KEPT_BYTES, max(0, self.size() - KEPT_BYTES))


def _user_stacks(dump: str) -> str:
    """Return the distinct stacks of a faulthandler dump, without envmeter's own frames."""
    threads: list[list[str]] = []
    for line in dump.splitlines():
        if _DUMP.match(line):
            threads.append([])
        elif (frame := _FRAME.match(line)) and not is_internal(frame[1]):
            threads[-1].append(line)
    # An idle thread of ours has only the frames of `threading` left.
    busy = [
        "\n".join(frames)
        for frames in threads
        if any("/threading.py" not in frame_line for frame_line in frames)
    ]
    return "\n".join(f"Stack (most recent call first):\n{stack}" for stack in dict.fromkeys(busy))
