"""Keeps the children off the core that the parent is running on.

Linux tends to wake a process on the core of the one that woke it, above all in a virtual machine,
whose idle cores look busy. The parent and the child then take turns on one core.
"""

import ctypes
import os
import sys
from collections.abc import Iterable
from contextlib import suppress


class Placement:
    def __init__(self, children: Iterable[int]) -> None:
        """`children` are process ids. Give none if they outnumber the other cores."""
        self._children = list(children) if sys.platform == "linux" else []
        self._current_cpu = ctypes.PyDLL(None).sched_getcpu if self._children else int
        self._avoided = -1

    def update(self) -> None:
        """Call it before waking the children. It costs a system call only if the parent moved."""
        if (cpu := self._current_cpu()) != self._avoided:
            self._avoided = cpu
            for child in self._children:
                with suppress(OSError):  # The child has died, or no other core is left.
                    os.sched_setaffinity(child, os.sched_getaffinity(0) - {cpu})
