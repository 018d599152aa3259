"""Messages between the trainer and one worker: a short signal on a pipe, the rest in memory."""

import os
import select
import struct
import time

from envmeter.vector.memory import SharedFile

# The number of the request, and the size of the pickle. It is small enough to arrive whole or not
# at all, so Ctrl-C never leaves half a message behind.
_SIGNAL = struct.Struct("qq")


class Channel:
    """One end of a channel. The two ends take turns, so one file holds the messages of both."""

    def __init__(self, incoming: int, outgoing: int, file: SharedFile) -> None:
        self._incoming, self._outgoing, self._file = incoming, outgoing, file
        os.set_blocking(incoming, False)
        self._idle_polls = [self._new_poll()]

    def send(self, number: int, message: bytes = b"") -> None:
        if message:
            self._file.view(len(message))[:] = message
        os.write(self._outgoing, _SIGNAL.pack(number, len(message)))

    def receive(self, spin_s: float, sleep_s: float) -> tuple[int, bytes] | None:
        """Return the next message, or None if none comes in time. Raises EOFError at the end.

        It busy-waits for `spin_s` first, since waking a process costs more than many steps do.
        """
        # A signal's handler may wait here too, and one poll object cannot serve both.
        poller = self._idle_polls.pop() if self._idle_polls else self._new_poll()
        poll, is_ready = poller.poll, None
        if spin_s and not (is_ready := poll(0)):
            until = time.perf_counter() + spin_s
            while not is_ready and time.perf_counter() < until:
                os.sched_yield()
                is_ready = poll(0)
        is_ready = is_ready or poll(1000 * sleep_s)
        self._idle_polls.append(poller)
        try:
            signal = os.read(self._incoming, _SIGNAL.size) if is_ready else None
        except BlockingIOError:  # A signal handler has read the message first.
            return None
        if signal:
            number, size = _SIGNAL.unpack(signal)
            return number, bytes(self._file.view(size)) if size else b""
        if signal is None:
            return None
        raise EOFError

    def close(self) -> None:
        descriptors, self._incoming, self._outgoing = (self._incoming, self._outgoing), -1, -1
        for descriptor in descriptors:
            os.close(descriptor)
        self._file.close()

    def _new_poll(self) -> "select.poll":
        poller = select.poll()
        poller.register(self._incoming, select.POLLIN)
        return poller
