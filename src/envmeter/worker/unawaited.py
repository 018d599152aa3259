"""Raises an error for a call that was never awaited: it does no work, and so would look fast."""

import warnings
from typing import Any

from envmeter.model.paths import is_installed

_CALLS = ("reset", "step", "reset_async", "step_async")


class NeverAwaited(RuntimeError):
    """A coroutine was dropped before it ran."""


class UnawaitedCalls:
    """Detects dropped coroutines, in place of Python's warning, which many programs filter out."""

    def __init__(self) -> None:
        self._first: str | None = None
        warnings._warn_unawaited_coroutine = self._note  # type: ignore[attr-defined]

    def forget(self) -> None:
        self._first = None

    def check(self) -> None:
        if name := self._first:
            raise NeverAwaited(
                f"{name}() was called and never awaited, so it did nothing. Await it, in a "
                "function written with `async def`"
            )

    def _note(self, coroutine: Any) -> None:
        """Remember the first dropped step, reset or coroutine of the user's code.

        A library may drop coroutines of its own, which says nothing about the episode.
        """
        name, file = coroutine.__qualname__, coroutine.cr_code.co_filename
        if name.rpartition(".")[2] in _CALLS or not (is_installed(file) or "/envmeter/" in file):
            self._first = self._first or name
