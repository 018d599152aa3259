"""Holds back the signals that end a program while it forks."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def deferred() -> Iterator[None]:
    """Run the program's handlers of SIGINT and SIGTERM after the block, not within it.

    Python drops an exception that is raised in a fork's hooks, so Ctrl-C would be lost there. Just
    after them, it would leave a child that nobody stops. A signal mask cannot prevent either, since
    another thread then takes the signal, and the handler still runs.
    """
    with ExitStack() as afterwards, ExitStack() as handlers:

        def note(number: int, _: object) -> None:
            afterwards.callback(signal.raise_signal, number)

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(usual := signal.getsignal(number)):
                    handlers.callback(signal.signal, number, usual)
                    signal.signal(number, note)
        yield
