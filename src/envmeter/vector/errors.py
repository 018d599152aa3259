"""What a vector raises when one of its child processes fails."""

import pickle
import traceback
from typing import NamedTuple


class ChildDied(ChildProcessError):
    """A worker process has died. The vector can only be closed now."""


class RemoteError(NamedTuple):
    """An exception on its way from a child to the parent."""

    error: Exception
    notes: list[str]
    frames: list[tuple[str, int | None, str, str | None]]

    @classmethod
    def of(cls, error: Exception) -> "RemoteError":
        text = "".join(traceback.format_exception(error)).rstrip()
        notes = [*getattr(error, "__notes__", ()), f"In the child process:\n{text}"]
        stack = traceback.extract_tb(error.__traceback__)
        frames = [(frame.filename, frame.lineno, frame.name, frame.line) for frame in stack]
        if not _survives_pickling(error):
            error = RuntimeError(f"{type(error).__name__}: {error}")
        return cls(error, notes, frames)

    def restored(self) -> Exception:
        vars(self.error).update(__notes__=self.notes, child_frames=self.frames)
        return self.error


def _survives_pickling(error: Exception) -> bool:
    """Return whether an exception is the same after pickling and unpickling.

    It is not if its constructor takes other arguments than it stores.
    """
    try:
        return str(pickle.loads(pickle.dumps(error))) == str(error)
    except Exception:
        return False
