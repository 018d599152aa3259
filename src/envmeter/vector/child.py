"""The parent's handle on one child process."""

import pickle
import signal
import socket
import time
from contextlib import suppress
from typing import Any

from envmeter.vector import generators, worker
from envmeter.vector.channel import Channel
from envmeter.vector.errors import ChildDied
from envmeter.vector.memory import SharedFile
from envmeter.vector.shard import Shard


class Child:
    def __init__(self, context: Any, shard: Shard, spin_s: float) -> None:
        self.indices = shard.indices
        ours, theirs = socket.socketpair()
        messages, seed = SharedFile(), generators.seed_for(shard.indices.start)
        self._channel = Channel(ours, messages, spin_s)
        self._number = 0
        self.busy = False
        """Whether a request may be unanswered."""
        # Not a daemon, since a daemon's environments could not start processes of their own.
        self._process = context.Process(
            target=worker.serve,
            args=(shard, theirs, messages, spin_s, seed),
            name=f"envmeter-vector-{shard.indices.start}",
        )
        try:
            with theirs:
                self._process.start()
            self.pid: int = self._process.pid
        except BaseException:
            self._channel.close()
            raise

    def send(self, request: bytes) -> None:
        self.busy = True
        self._number += 1
        self._signal(self._number, request)

    def receive(self) -> Any:
        """Return the result of the last request, or raise its error."""
        reply = self._wait_for(self._number)
        if not reply:
            return None
        result, failure = pickle.loads(reply)
        if failure:
            raise failure.restored()
        return result

    def settle(self) -> None:
        """Wait until a request that Ctrl-C or an error cut short is done, and drop its result."""
        if self.busy:
            self._number += 1
            self._signal(-self._number, b"")
            self._wait_for(-self._number)

    def hang_up(self) -> None:
        """Tell the child to close its environments and exit."""
        with suppress(OSError):  # It has died.
            self._channel.hang_up()

    def stop(self, deadline: float) -> None:
        try:
            self._process.join(max(deadline - time.monotonic(), 0))
        finally:
            self._process.kill()
            self._process.join()
            self._process.close()
            self._channel.close()

    def _signal(self, number: int, request: bytes) -> None:
        try:
            self._channel.send(number, request)
        except ConnectionError:
            raise self._death() from None

    def _wait_for(self, wanted: int) -> memoryview:
        try:
            while True:
                number, reply = self._channel.receive(self._process.is_alive)
                if number == wanted:
                    self.busy = False
                    return reply
        except (EOFError, ConnectionError):
            raise self._death() from None

    def _death(self) -> ChildDied:
        self._process.join(1)  # A socket closes a moment before its owner can be reaped.
        code, first, last = self._process.exitcode, self.indices[0], self.indices[-1]
        if code is None:
            ending = "closed its channel"
        elif code < 0:
            ending = f"was ended by signal {-code} ({signal.strsignal(-code)})"
        else:
            ending = f"exited with status {code}"
        held = f"environment {first}" if first == last else f"environments {first} to {last}"
        return ChildDied(f"The process of {held} {ending}")
