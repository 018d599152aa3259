"""The main loop of a worker process, which answers the trainer's calls to its shard."""

import faulthandler
import os
import pickle
import signal
import threading
import time
from contextlib import suppress
from pkgutil import resolve_name
from typing import NamedTuple

from envmeter.vector import pickling, signals
from envmeter.vector.channel import Channel
from envmeter.vector.errors import RemoteError
from envmeter.vector.memory import SharedFile
from envmeter.vector.placement import Placement
from envmeter.vector.recipes import Recipe
from envmeter.vector.shard import Files, Shard
from envmeter.vector.status import INTERRUPT_AFTER_S, LIMITS_S, Stage, Status

SPIN_S = 0.001
"""A process busy-waits this long before it sleeps, which covers a call of a small model. During a
longer wait, such as an update, the learner needs the core."""
LIFE_CHECK_S = 0.2
END = 0
"""The number of the request to end, and of the reply with any error from closing."""


class Link(NamedTuple):
    """The start-up settings of a worker. They are plain data, since they are also sent as JSON."""

    number: int
    workers: int
    rows: list[int]
    shard: str
    """The shard's class, as `module:name`."""
    trainer: int
    has_own_core: bool
    ignored_signals: list[int]
    descriptors: list[int]
    """The pipes for requests and replies, and then the shared files for the crash dump, messages,
    status, actions and results."""


class _Abandoned(BaseException):
    """Interrupts a call that is still running after the worker was told to end."""


def serve(link: Link, recipe: Recipe | None = None) -> None:
    """Answer requests until the trainer says to end, or dies. Only a fork is given `recipe`."""
    for descriptor in link.descriptors:
        os.set_inheritable(descriptor, False)
    requests, replies, crash, *shared_descriptors = link.descriptors
    faulthandler.enable(crash)
    messages, status, *files = map(SharedFile, shared_descriptors)
    channel = Channel(requests, replies, messages)
    shard = resolve_name(link.shard)(link.rows, Files(*files), recipe)
    _Worker(link, channel, Status(status, link.workers), shard).run()


class _Worker:
    def __init__(self, link: Link, channel: Channel, status: Status, shard: Shard) -> None:
        self._link, self._channel, self._status, self._shard = link, channel, status, shard
        self._placement = Placement(status, link.number, is_wanted=link.has_own_core)
        self._is_overdue = False

    def run(self) -> None:
        threading.Thread(target=self._enforce_ending, daemon=True).start()
        signals.disregard(self._link.ignored_signals, self._abandon_if_overdue)
        worker_pid = os.getpid()
        try:
            with suppress(EOFError, ConnectionError, _Abandoned):
                self._answer_all()
        finally:
            if os.getpid() == worker_pid:  # An environment's own fork may end up here too.
                self._close()

    def _answer_all(self) -> None:
        channel, spin_s = self._channel, SPIN_S if self._link.has_own_core else 0.0
        while True:
            number, request = channel.receive(spin_s, 0) or self._sleep_until_request()
            if number == END:
                return
            self._placement.update()
            # A negative number asks only for a reply, to show that earlier requests are done.
            channel.send(number, b"" if number < 0 else self._answer(request))

    def _sleep_until_request(self) -> tuple[int, bytes]:
        with self._placement.staying():
            while not (message := self._channel.receive(0, LIFE_CHECK_S)):
                if self._should_end():
                    return END, b""
        return message

    def _answer(self, request: bytes) -> bytes:
        """Run a request, and return the pickled reply.

        An empty request asks for a step, and an empty reply stands for None.
        """
        try:
            if request:
                method, arguments = pickle.loads(request)
                result = getattr(self._shard, method)(*arguments)
            else:
                result = self._shard.step_shared()
            return b"" if result is None else pickling.for_trainer((result, None))
        except Exception as error:
            return pickling.for_trainer((None, RemoteError.of(error)))

    def _close(self) -> None:
        self._status.stages[self._link.number] = Stage.CLOSING
        try:
            self._shard.close()
        except Exception as error:
            with suppress(OSError):
                self._channel.send(END, pickling.for_trainer((None, RemoteError.of(error))))
        self._status.stages[self._link.number] = Stage.EXITING

    def _should_end(self) -> bool:
        return bool(self._status.stop[0]) or os.getppid() != self._link.trainer

    def _abandon_if_overdue(self) -> None:
        if self._is_overdue and self._status.stages[self._link.number] == Stage.WORKING:
            self._is_overdue = False
            raise _Abandoned

    def _enforce_ending(self) -> None:
        """Exit the process if a stage of its shutdown exceeds its time limit.

        This runs in a thread of the worker, since the trainer may be dead.
        """
        while not self._should_end():
            time.sleep(LIFE_CHECK_S)
        stage, since, was_interrupted = Stage.WORKING, time.monotonic(), False
        while (waited_s := time.monotonic() - since) < LIMITS_S[stage]:
            if stage is Stage.WORKING and waited_s > INTERRUPT_AFTER_S and not was_interrupted:
                self._is_overdue = was_interrupted = True
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            time.sleep(LIFE_CHECK_S / 4)
            if (now := Stage(self._status.stages[self._link.number])) is not stage:
                stage, since = now, time.monotonic()
        os._exit(1)
