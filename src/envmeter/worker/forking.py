"""The worker side of a warm parent: it imports the libraries once, and forks workers."""

import atexit
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from envmeter.worker.packages import changed_variables, imported_sources
from envmeter.worker.probe import Probe


@dataclass(frozen=True)
class Preload:
    """What a spawned worker had loaded once it had built and stepped the target."""

    libraries: tuple[str, ...]
    own_modules: tuple[str, ...]
    """The user's code. Each worker imports that itself, since it may differ between sides."""
    variables: tuple[str, ...]
    """The names of the environment variables that had changed."""


class Forked(BaseException):
    """Raised in a new child to unwind the parent's call. It holds the child's two descriptors."""


class ForkProbe(Probe):
    def preload(self, wanted: Preload) -> bool:
        """Import the libraries. Return whether a fork is now as good as a new process."""
        descriptors, sources = _count_proc_entries("fd"), imported_sources()
        self._import(wanted.libraries)
        return (
            _can_fork(descriptors)
            and imported_sources() == sources
            and not any(name in sys.modules and name not in sources for name in wanted.own_modules)
            # The user's code set any other variable, perhaps to configure a library before import.
            and set(wanted.variables) <= set(changed_variables())
        )

    def preload_target(self, libraries: list[str]) -> bool:
        """Import the target itself, and then the libraries. Return whether it can be forked."""
        from envmeter.targets.resolve import resolve

        descriptors = _count_proc_entries("fd")
        resolve(self.case.target)
        self._import(libraries)
        # A fork must not run the imports' exit handlers, which may delete what other forks need.
        atexit.register(os._exit, 0)
        return _can_fork(descriptors)

    def _import(self, modules: Sequence[str]) -> None:
        for name in modules:
            with suppress(Exception):  # Some modules exist only once another has created them.
                import_module(name)
            self.channel.heartbeat()

    def listen(self, address: str) -> None:
        """Open the socket on which the runner sends the descriptors of each new worker."""
        import socket

        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(address)

    def fork(self, variables: dict[str, str]) -> int:
        """Fork a worker, with the three descriptors that the runner has just sent."""
        import socket

        reader, writer, output = socket.recv_fds(self._socket, 1, 3)[1]
        if child := os.fork():
            for descriptor in (reader, writer, output):
                os.close(descriptor)
            return child
        self._socket.close()
        os.setsid()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        os.environ.update(variables)
        raise Forked(reader, writer)

    def exit_code(self, child: int) -> int | None:
        return exit_code_of(child)

    def close(self) -> None:
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def exit_code_of(child: int) -> int | None:
    """Return a child's exit code, negative for a signal, or None if it is still running.

    The child is not reaped, so that no other process can get its id while the runner has it.
    """
    ended = os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    if ended is None:
        return None
    return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status


def _can_fork(descriptors_before: int) -> bool:
    """Return whether the imports left no thread, process or connection that a fork would lack."""
    # OpenBLAS stops its threads for a fork. Any other thread would be missing in a child.
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)
    return (
        _count_proc_entries("task") == 1
        and _count_proc_entries("fd") == descriptors_before  # Such as a GPU or a display.
        and not _has_children()
    )


def _count_proc_entries(folder: str) -> int:
    return len(list(Path("/proc/self", folder).iterdir()))


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
