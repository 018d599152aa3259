"""Observes which files a worker's Python code touches, to log them and to block changes."""

from functools import cache

from envmeter.file_access import access_log, guard


@cache
def watch() -> None:
    """Start the access log and the guard, if the runner asked for them. Runs once per process."""
    access_log.start()
    guard.start()
