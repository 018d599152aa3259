"""Turns an exception into a `Failure` whose traceback shows the user's frames and none of ours."""

import re
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from envmeter.errors import EpisodeError, Refused, Unsupported, UsageError
from envmeter.model import Failure
from envmeter.vector.errors import ChildDied

_PACKAGE = Path(__file__).resolve().parent.parent
_INTERNAL = ("<frozen importlib", "/concurrent/futures/")
_SLIPS = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)
_WRONG_CALL = re.compile(
    r"\(\) (missing \d+ required|got an unexpected keyword|got multiple values|takes .* positional)"
)
LONGEST_TEXT = 4000


class ChildFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def is_internal(filename: str) -> bool:
    """Whether a frame in this file would only distract from the user's code."""
    ours = filename.startswith(f"{_PACKAGE}/") and not filename.startswith(f"{_PACKAGE}/demos/")
    return ours or any(part in filename for part in _INTERNAL)


def describe(error: BaseException, phase: str) -> Failure:
    import traceback

    if isinstance(error, ChildFailed):
        return replace(error.failure, phase=phase)
    episode = None
    if isinstance(error, EpisodeError) and error.__cause__:
        episode, error = error.index, error.__cause__
    if isinstance(error, Refused):
        return Failure("refused", str(error), phase, accepted=error.accepted)
    if isinstance(error, UsageError | Unsupported):
        is_usage = isinstance(error, UsageError)
        return Failure("usage" if is_usage else "unsupported", str(error), phase)
    if isinstance(error, ChildDied):
        return Failure("died", str(error), phase)
    if isinstance(error, EOFError | ConnectionError) and (death := _dead_child()):
        return Failure("died", death, phase)

    message = f"{type(error).__name__}: {error}".removesuffix(": ")[:LONGEST_TEXT]
    # From a child of `SharedVectorEnv`, the frames that matter are the child's.
    all_frames = getattr(error, "child_frames", None) or traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in all_frames if not is_internal(frame[0])]
    if not frames and isinstance(error, TypeError) and _WRONG_CALL.search(str(error)):
        return Failure("unsupported", _our_wrong_call(error), phase)
    stack = "".join(traceback.format_list(frames))[-LONGEST_TEXT:]
    stack = stack and f"Traceback (most recent call last):\n{stack}{message}"
    own_line = None if frames else _own_line(error, all_frames)
    failure = Failure("raised", message, phase, stack, episode=episode, own_line=own_line)
    return replace(failure, exception=type(error).__name__)


def _our_wrong_call(error: TypeError) -> str:
    """Explain a call of ours that the user's function does not take. None of its code has run."""
    missing = re.search(r"reset\w*\(\) missing .*?'(\w+)'", str(error))
    if missing:
        fix = f"Give it with --env-arg {missing[1]}=VALUE"
    else:
        fix = "If its API is its own, drive it with --episode, or bring an --adapter"
    return f"envmeter's own call did not fit, and the environment is not at fault: {error}. {fix}"


def _own_line(error: BaseException, frames: Sequence[Any]) -> str | None:
    """Name our line, unless we raised on purpose, as for a server's error."""
    if not frames or not isinstance(error, _SLIPS) or type(error).__module__ != "builtins":
        return None
    return f"{frames[-1][0].removeprefix(f'{_PACKAGE}/')}:{frames[-1][1]}"


def ending(code: int) -> str:
    """Describe how a process ended, from a return code that is negative for a signal."""
    if code >= 0:
        return f"exited with status {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    hint = " (often the kernel, when memory runs out)" if -code == signal.SIGKILL else ""
    return f"was killed by {name}{hint}"


def _dead_child() -> str | None:
    """Describe how a child process died, if one did. A vector only sees a broken pipe."""
    import gc
    from multiprocessing.process import BaseProcess

    time.sleep(0.1)  # A pipe closes a moment before its owner can be reaped.
    for candidate in gc.get_objects():
        with suppress(ValueError, AttributeError):  # Closed, or only half built.
            if issubclass(type(candidate), BaseProcess) and candidate.exitcode:
                return f"the environment's process {candidate.name} {ending(candidate.exitcode)}"
    return None
