"""Leaves signals to the trainer: a worker neither dies of them, nor runs the trainer's handlers."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

_FOR_THE_TRAINER = (signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2)
"""A terminal or a scheduler sends these to all processes, and the trainer may handle them later."""


def meant_for_trainer() -> list[int]:
    """List the signals that a worker has to survive."""
    handled = (number for number in signal.valid_signals() if callable(signal.getsignal(number)))
    return sorted({*map(int, _FOR_THE_TRAINER), *map(int, handled)})


def disregard(numbers: Iterable[int], on_interrupt: Callable[[], None]) -> None:
    """In a worker: do nothing on these signals, which were blocked since its start."""
    numbers = list(numbers)
    signal.set_wakeup_fd(-1)  # After a fork, it would wake the trainer's event loop.
    for number in numbers:
        # SIG_IGN would pass on to the programs that an environment starts.
        signal.signal(number, lambda *_: None)
    signal.signal(signal.SIGINT, lambda *_: on_interrupt())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)


@contextmanager
def blocked(numbers: Iterable[int]) -> Iterator[None]:
    """Block signals in this thread. A child process inherits the mask until it unblocks them."""
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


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
                if callable(handler := signal.getsignal(number)):
                    handlers.callback(signal.signal, number, handler)
                    signal.signal(number, note)
        yield
