"""Messages between the parent and one child: a short signal on a socket, the rest in memory."""

import os
import pickle
import select
import socket
import struct
import time
from collections.abc import Callable
from typing import Any

import cloudpickle

from envmeter.vector.memory import SharedFile

SPIN_S = 0.001
"""Waking a process costs more than many steps do, so wait this long before blocking. It spans a
small model's call. Through a longer wait, such as an update, the learner needs the core."""
LIFE_CHECK_MS = 200

# The number of the request, and the size of the pickle. It is small enough to arrive whole or not
# at all, so Ctrl-C never leaves half a message behind.
_SIGNAL = struct.Struct("qq")


def dumps(value: Any) -> bytes:
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError):  # Lambdas and local classes.
        return bytes(cloudpickle.dumps(value))


class Channel:
    """One end. The two ends take turns, so they can use one file for their messages."""

    def __init__(self, end: socket.socket, file: SharedFile, spin_s: float) -> None:
        self._socket, self._file, self._spin_s = end, file, spin_s
        end.settimeout(None)  # The program may have set a default for all sockets.
        self._poll = select.poll()
        self._poll.register(end, select.POLLIN)

    def send(self, number: int, message: bytes = b"") -> None:
        if message:
            self._file.view(len(message))[:] = message
        self._socket.send(_SIGNAL.pack(number, len(message)))

    def receive(self, peer_is_alive: Callable[[], bool]) -> tuple[int, memoryview]:
        """Wait for a message, which is valid until the next `send`.

        Raises EOFError if the peer is gone. Its own children may be holding the socket open.
        """
        poll, spin_until = self._poll.poll, time.perf_counter() + self._spin_s
        while not poll(0):
            if time.perf_counter() < spin_until:
                os.sched_yield()
            elif not poll(LIFE_CHECK_MS) and not peer_is_alive() and not poll(0):
                raise EOFError
        signal = self._socket.recv(_SIGNAL.size)
        if not signal:
            raise EOFError
        number, size = _SIGNAL.unpack(signal)
        return number, self._file.view(size)

    def hang_up(self) -> None:
        """Make the peer's next `receive` raise, whoever else holds this end."""
        self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._socket.close()
        self._file.close()
