"""Sees which files a worker's Python code touches: to list them, and to keep it from harm."""

from functools import cache

from envmeter.file_access import access_log, guard


@cache
def watch() -> None:
    """Start what the runner has asked for, once in a process."""
    access_log.start()
    guard.start()
