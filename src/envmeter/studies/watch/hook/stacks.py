"""Reads call stacks: which frames are the user's own code, and what their functions are named."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from types import CodeType, FrameType

_HOOK, _STANDARD_LIBRARY = (file.rpartition("/")[0] + "/" for file in (__file__, os.__file__))
_EVALUATION = ("eval", "test", "validat")
_SAVING = {"save", "checkpoint", "dump", "log", "write", "upload", "render", "video"}


def upwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


@cache
def is_users(file: str) -> bool:
    """Return whether a file is the user's own, and not of Python, a package or the hook."""
    is_installed = "/site-packages/" in file or "/dist-packages/" in file
    is_generated = file.startswith("<") and file != "<string>"
    return not (is_installed or is_generated or file.startswith((_HOOK, _STANDARD_LIBRARY)))


def users_frames(frame: FrameType | None) -> Iterator[FrameType]:
    return (caller for caller in upwards(frame) if is_users(caller.f_code.co_filename))


def evaluating_code(frame: FrameType | None) -> CodeType | None:
    """Return the innermost function on the stack that is named like evaluation."""
    while frame is not None:
        if is_named_like_evaluation(frame.f_code.co_name):
            return frame.f_code
        frame = frame.f_back
    return None


@cache
def is_named_like_evaluation(name: str) -> bool:
    return any(word.startswith(_EVALUATION) for word in name.lower().split("_"))


def is_saving(frame: FrameType) -> bool:
    """Return whether a function on the stack is named like saving or logging."""
    return any(map(_is_named_like_saving, (caller.f_code.co_name for caller in upwards(frame))))


@cache
def _is_named_like_saving(name: str) -> bool:
    words = name.lower().split("_")
    return not _SAVING.isdisjoint(words) and "prob" not in words
