"""Logs each file that a worker reads or writes, for `--resume` and for `--against`."""

import os
import sys

from envmeter.file_access import calls
from envmeter.file_access.journal import Journal
from envmeter.model.paths import is_installed

VARIABLE = "ENVMETER_ACCESS_LOG"
"""The environment variable that names the journal. A forked worker gets another value than its
parent."""
_SYSTEM = ("/proc/", "/sys/", "/dev/", __file__.rsplit("/", 2)[0] + "/")
_IMPORT_SYSTEM = ("importlib", "importlib_metadata", "pkg_resources", "pkgutil", "linecache")


def start() -> None:
    """Start logging file accesses in this process, if the runner asked for it."""
    if VARIABLE in os.environ:
        calls.listen(_AccessLog())


class _AccessLog:
    def __init__(self) -> None:
        self._seen: set[tuple[str, str]] = set()
        os.register_at_fork(after_in_child=self._seen.clear)

    def __call__(self, access: calls.Access, path: str) -> None:
        if (access, path) in self._seen or is_installed(path):
            return
        if access in ("look", "list"):
            caller = str(sys._getframe(2).f_globals.get("__name__"))
            if caller.partition(".")[0] in _IMPORT_SYSTEM:
                return  # Importing searches all of `sys.path`, whatever the environment needs.
        self._seen.add((access, path))
        real = os.path.realpath(path)
        if not real.startswith(_SYSTEM) and (file := os.environ.get(VARIABLE)):
            Journal(file).add(access, real)
