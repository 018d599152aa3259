"""The trainer's handle on one worker process."""

import multiprocessing
import os
import pickle
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from envmeter.vector.channel import Channel
from envmeter.vector.errors import ChildDied, RemoteError
from envmeter.vector.launch import Process
from envmeter.vector.memory import SharedFile
from envmeter.vector.status import LIMITS_S, Stage, Status
from envmeter.vector.worker import END, LIFE_CHECK_S, SPIN_S, Link

_KILL_GRACE_S = 1.0
"""A worker enforces its own shutdown limits. If native code prevents that, the trainer kills it
this much later."""


class Reply:
    """The answer to one request. It is filled in by whoever waits for the worker next."""

    content: bytes | None = None

    def result(self) -> Any:
        """Return what the worker returned, or raise what it raised."""
        if not self.content:
            return None
        failure: RemoteError | None
        result, failure = pickle.loads(self.content)
        if failure:
            raise failure.restored()
        return result


class Child:
    def __init__(self, link: Link, start: Callable[[Link], Process]) -> None:
        """Start the worker. `link` lacks only the descriptors of its own pipes and files."""
        self.rows, self._number = link.rows, link.number
        self._spin_s = SPIN_S if link.has_own_core else 0.0
        # We keep both ends of the requests, so that writing never raises SIGPIPE.
        (self._their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        self._channel = Channel(replies, requests, messages := SharedFile())
        self._crash = SharedFile()
        """The worker's crash dump. On stderr, the dumps of simultaneous crashes would be mixed."""
        self._requests = 0
        self._awaited: dict[int, Reply] = {}
        try:
            private = [
                self._their_requests,
                their_replies,
                self._crash.descriptor,
                messages.descriptor,
            ]
            self._process = start(link._replace(descriptors=private + link.descriptors))
        except BaseException:
            self._close_channel()
            raise
        finally:
            os.close(their_replies)

    def send(self, request: bytes, *, sign: int = 1) -> Reply:
        """Send a request. Call `settle` first. With `sign=-1`, the worker only acknowledges it."""
        self._requests += 1
        number = sign * self._requests
        self._awaited[number] = reply = Reply()
        self._channel.send(number, request)
        return reply

    def wait_for(self, reply: Reply, deadline: float | None = None) -> None:
        """Wait until the reply has arrived.

        Raises `multiprocessing.TimeoutError` at the deadline, and `ChildDied` if the worker dies.
        """
        spin_s, sleep_s = self._spin_s, LIFE_CHECK_S
        while reply.content is None:
            if deadline is not None:
                sleep_s = min(LIFE_CHECK_S, max(deadline - time.monotonic(), 0))
            if self._take_reply(spin_s, sleep_s):
                continue
            spin_s = 0.0
            # If it has died, its own children may be holding the pipe open.
            if self._process.exitcode is not None and not self._take_reply(0, 0):
                raise self._death_error()
            if reply.content is None and deadline is not None and time.monotonic() >= deadline:
                raise multiprocessing.TimeoutError(f"{self._name} did not answer in time")

    def settle(self) -> None:
        """Wait until no request is under way. Ctrl-C may have cut one off at any point."""
        if self._awaited:
            if self._process.exitcode is not None:
                raise self._death_error()
            self.wait_for(self.send(b"", sign=-1))
            self._awaited.clear()

    def tell_to_end(self) -> None:
        self._channel.send(END)

    def wait_for_exit(self, status: Status, start: float, deadline: float) -> None:
        """Wait for a worker that was told to end at `start`. Raise any error from its `close`."""
        stage, since = Stage.WORKING, start
        while self._process.exitcode is None:
            if (now := Stage(status.stages[self._number])) is not stage:
                stage, since = now, time.monotonic()
            if time.monotonic() > min(deadline, since + LIMITS_S[stage] + _KILL_GRACE_S):
                break
            self._process.join(0.01)
        self._awaited[END] = last = Reply()
        with suppress(ChildDied):
            while self._take_reply(0, 0):
                pass
        last.result()

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self._close_channel()

    @property
    def _name(self) -> str:
        shown = ", ".join(map(str, self.rows[:8]))
        if len(self.rows) > 8:
            shown += ", ..."
        noun = "environments" if len(self.rows) > 1 else "environment"
        return f"The process of {noun} {shown}"

    def _take_reply(self, spin_s: float, sleep_s: float) -> bool:
        """Receive one message and store it in its `Reply`. Return whether a message came."""
        try:
            message = self._channel.receive(spin_s, sleep_s)
        except EOFError:
            raise self._death_error() from None
        if message and (reply := self._awaited.get(message[0])):
            reply.content = message[1]
            del self._awaited[message[0]]
        return message is not None

    def _close_channel(self) -> None:
        self._channel.close()
        self._crash.close()
        os.close(self._their_requests)

    def _death_error(self) -> ChildDied:
        """Print the worker's crash dump, and return the error that says how the worker ended."""
        self._process.join(1)  # A pipe closes a moment before its owner can be reaped.
        with suppress(OSError):
            os.write(2, os.pread(self._crash.descriptor, 2**16, 0))
        os.ftruncate(self._crash.descriptor, 0)
        if (code := self._process.exitcode) is None:
            return ChildDied(f"{self._name} closed its channel")
        if code < 0:
            return ChildDied(
                f"{self._name} was ended by signal {-code} ({signal.strsignal(-code)})"
            )
        return ChildDied(f"{self._name} exited with status {code}")
