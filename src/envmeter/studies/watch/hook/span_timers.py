"""The timers around the calls of agent rollouts: async steps, graders and chat endpoints."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from types import FunctionType
from typing import Any

from . import facts, output, stacks
from .spans import IS_INSIDE, SPANS
from .timeline import ORIGIN, THREADS
from .timers import MARK

ASYNC_METHODS = {
    **dict.fromkeys(("step", "step_async", "_step_async", "call_tool"), "step"),
    **dict.fromkeys(("reset", "reset_async", "_reset_async"), "reset"),
}
# Module -> its classes' methods that send an HTTP request.
HTTP_CLIENTS = {
    "httpx._client": ("Client.send", "AsyncClient.send"),
    "httpx2._client": ("Client.send", "AsyncClient.send"),
    "aiohttp.client": ("ClientSession._request",),
    "requests.sessions": ("Session.send",),
    "urllib.request": ("OpenerDirector.open",),
}
_MODEL_PATHS = ("/completions", "/v1/responses", "/v1/messages", "/generate", "/api/chat")
_GENERATORS = 0x20 | 0x200
"""The flags `inspect.CO_GENERATOR` and `CO_ASYNC_GENERATOR`."""
_GRADER_WORDS = ("reward", "score", "grade", "judge", "verif")
_REPLY_PARAMETERS = {
    *("solution_str", "completion", "completions", "response", "reply", "model_output"),
    *("model_response", "predict_str", "prediction", "generation"),
}


def timed(function: Any, kind: str, how: str = "") -> Any:
    """Wrap a function, so that its calls are logged as spans of this kind.

    The timer uses no globals, so a function that is pickled by value takes none of ours along.
    """
    system, untimed = sys, nullcontext

    def span(args: Any, kwargs: Any) -> Any:
        if getattr(system, "_envmeter_is_compiling", bool)():
            return untimed()
        begin = getattr(system, "_envmeter_span", None)
        return begin(kind, how, args, kwargs) if begin else untimed()

    def timer(*args: Any, **kwargs: Any) -> Any:
        with span(args, kwargs):
            return function(*args, **kwargs)

    async def async_timer(*args: Any, **kwargs: Any) -> Any:
        with span(args, kwargs):
            return await function(*args, **kwargs)

    wrapper = functools.wraps(function)(async_timer if facts.is_async(function) else timer)
    setattr(wrapper, MARK, True)
    return wrapper


@contextmanager
def span(kind: str, how: str, args: Any, kwargs: Any) -> Iterator[None]:
    is_wanted = False
    with output.never_failing():
        is_nested = IS_INSIDE.get() or THREADS.timeline.depth or ORIGIN.get(THREADS.timeline).depth
        is_wanted = not is_nested and _is_of_kind(kind, how, args, kwargs)
        if is_wanted:
            SPANS.turn_on()
            THREADS.timeline.on_first_call()
    if not is_wanted:
        yield
        return
    IS_INSIDE.set(True)
    start = time.perf_counter()
    try:
        yield
    finally:
        with output.never_failing():
            IS_INSIDE.set(False)
            env = args[0] if kind in ("step", "reset") else None
            SPANS.add(kind, start, time.perf_counter(), env, how)


def time_requests(module: Any) -> None:
    for name in HTTP_CLIENTS.get(module.__name__, ()):
        owner, method = name.split(".")
        client = getattr(module, owner)
        setattr(client, method, timed(getattr(client, method), "model"))


def time_graders(target: str) -> None:
    """Put timers on the user's reward functions, and on the function that is named `target`."""
    for module in list(sys.modules.values()):
        values = facts.own(module, "__dict__") or {}
        if module is sys.modules["__main__"] or stacks.is_users(values.get("__file__") or "<>"):
            for value in list(values.values()):
                if type(value) is FunctionType and _is_grader(value, target):
                    _time_in_place(value, "named" if value.__name__ == target else "")


def _is_of_kind(kind: str, how: str, args: Any, kwargs: Any) -> bool:
    if kind == "grader" and how != "named":  # A loss may be named like one, but takes no text.
        values = (*args, *kwargs.values())
        firsts = (value[0] if type(value) is list and value else value for value in values)
        return any(isinstance(first, (str, list)) for first in firsts)
    return kind != "model" or _asks_a_model(args, kwargs)


def _asks_a_model(args: Any, kwargs: Any) -> bool:
    """Return whether a request goes to a chat endpoint. Its address is not kept."""
    for value in (*args[1:3], kwargs.get("request")):
        address = getattr(value, "url", None) or getattr(value, "full_url", value)
        is_address = isinstance(address, str) or type(address).__name__ == "URL"
        if is_address and str(address).partition("?")[0].rstrip("/").endswith(_MODEL_PATHS):
            return True
    return False


def _is_grader(function: FunctionType, target: str) -> bool:
    code, name = function.__code__, function.__name__
    if function.__closure__ or code.co_flags & _GENERATORS or hasattr(function, MARK):
        return False
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    takes_reply = not _REPLY_PARAMETERS.isdisjoint(parameters)
    is_named = any(word in name.lower() for word in _GRADER_WORDS)
    return name == target or (takes_reply and is_named and stacks.is_users(code.co_filename))


def _time_in_place(function: FunctionType, how: str) -> None:
    """Replace a function's code by a call of its timer, since lists may hold it already."""

    def forward(*args: Any, _envmeter_timer: Any, **kwargs: Any) -> Any:
        return _envmeter_timer(*args, **kwargs)

    async def async_forward(*args: Any, _envmeter_timer: Any, **kwargs: Any) -> Any:
        return await _envmeter_timer(*args, **kwargs)

    original = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    original.__kwdefaults__ = function.__kwdefaults__
    original.__annotations__ = facts.own(function, "__annotations__") or {}
    vars(function).update({"__wrapped__": original, MARK: True})
    timer = {"_envmeter_timer": timed(original, "grader", how)}
    function.__kwdefaults__ = (function.__kwdefaults__ or {}) | timer
    function.__code__ = (async_forward if facts.is_async(original) else forward).__code__
