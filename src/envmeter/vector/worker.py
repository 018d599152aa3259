"""The main loop of a child process, which answers the parent's calls to its shard."""

import multiprocessing
import os
import pickle
import signal
import socket
import threading
import time
from contextlib import suppress

from envmeter.vector import generators
from envmeter.vector.channel import LIFE_CHECK_MS, Channel, dumps
from envmeter.vector.errors import RemoteError
from envmeter.vector.memory import SharedFile
from envmeter.vector.shard import Shard

ORPHAN_GRACE_S = 2.0


def serve(shard: Shard, end: socket.socket, messages: SharedFile, spin_s: float, seed: int) -> None:
    # Ctrl-C is for the parent to handle. SIG_IGN would pass on to the programs that we start.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The trainer's handler may save a checkpoint.
    generators.seed_all(seed)
    orphaned = threading.Event()
    threading.Thread(target=_exit_with_parent, args=(orphaned,), daemon=True).start()
    channel = Channel(end, messages, spin_s)
    with suppress(EOFError, ConnectionError):
        while True:
            number, request = channel.receive(lambda: not orphaned.is_set())
            # A negative number asks only for a reply, to show that earlier requests are done.
            channel.send(number, b"" if number < 0 else _answer(shard, request))
    shard.close()


def _answer(shard: Shard, request: memoryview) -> bytes:
    """An empty request asks for a step, and an empty reply stands for None."""
    try:
        if request:
            method, arguments = pickle.loads(request)
            result = getattr(shard, method)(*arguments)
        else:
            result = shard.step_shared()
        return b"" if result is None else dumps((result, None))
    except Exception as error:
        return dumps((None, RemoteError.of(error)))


def _exit_with_parent(orphaned: threading.Event) -> None:
    """Let the main loop close the environments, but do not wait for one that is stuck."""
    parent, launcher = multiprocessing.parent_process(), os.getppid()
    assert parent is not None
    # Children forked later hold the pipe by which `is_alive` knows, so look at the id as well.
    while parent.is_alive() and os.getppid() == launcher:
        time.sleep(LIFE_CHECK_MS / 1000)
    orphaned.set()
    time.sleep(ORPHAN_GRACE_S)
    os._exit(1)
