"""Caps the memory that a worker, and each process that it starts, can take during a block."""

import re
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

EXTRA_BYTES = 4 * 2**30
_STATUS = Path("/proc/self/status")


@contextmanager
def applied() -> Iterator[None]:
    """Allow 4 GB more than the worker has now. Only Linux says how much that is."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    if used := _STATUS.exists() and re.search(r"VmData:\s*(\d+) kB", _STATUS.read_text()):
        limits = [limit for limit in before if limit != resource.RLIM_INFINITY]
        cap = min([1024 * int(used[1]) + EXTRA_BYTES, *limits])
        resource.setrlimit(resource.RLIMIT_DATA, (cap, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
