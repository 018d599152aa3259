"""A worker's one event loop, on which all coroutines run, and blocking proxies for async code."""

import inspect
import os
import threading
import warnings
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

NOTE = (
    "Its calls are async, and were awaited one at a time on one event loop, which adds some tens "
    "of microseconds to each. `envmeter load` measures many at once."
)


class _Loop:
    """The main thread runs the loop itself, so that a profiler there sees into the coroutines.

    Once another thread needs it, it moves to a thread of its own for good.
    """

    def __init__(self) -> None:
        self.forget()
        os.register_at_fork(after_in_child=self.forget)

    def forget(self) -> None:
        self._loop: Any = None
        self._lock = threading.Lock()

    def run(self, awaitable: Awaitable[T]) -> T:
        # Import late, since `startup` has to time the environment's own import of asyncio.
        import asyncio

        on_main = threading.current_thread() is threading.main_thread()
        with self._lock:
            loop = self._loop = self._loop or _current_or_new()
            if not on_main and not loop.is_running():
                loop.call_soon_threadsafe((started := threading.Event()).set)
                threading.Thread(target=loop.run_forever, daemon=True).start()
                started.wait()
        if not loop.is_running():
            result: T = loop.run_until_complete(awaitable)
            return result
        if asyncio._get_running_loop() is loop:
            raise RuntimeError("a blocking call was made on the event loop: await it")
        return asyncio.run_coroutine_threadsafe(_awaited(awaitable), loop).result()


run = _Loop().run
"""Wait for an awaitable, from any thread."""


def call(function: Callable[..., Any], *args: Any) -> Any:
    """Call a function while the loop runs, so that it can start tasks, and await its result."""

    async def inside() -> Any:
        result = function(*args)
        return await result if inspect.isawaitable(result) else result

    return run(inside())


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


class Blocking:
    """A proxy for an environment, which awaits the environment's async methods when called."""

    has_plain_step = False
    """Whether `step` mostly runs in the caller's thread, with no turn on the loop."""

    def __init__(self, env: Any, methods: Mapping[str, Any], *, only_async: bool) -> None:
        self._env, self.only_async = env, only_async
        for name, method in methods.items():
            setattr(self, name, _BlockingMethod(method))

    def __getattr__(self, name: str) -> Any:
        # `copy` looks these names up before `_env` has been set.
        if name.startswith("__") or name == "_env":
            raise AttributeError(name)
        return getattr(self._env, name)


def blocking(env: Any, in_place_of: Mapping[str, Any] | None = None) -> Any:
    """Wrap an environment in a `Blocking` proxy, if it has async methods.

    `in_place_of` holds async methods that are to run in place of the synchronous ones.
    """
    if isinstance(env, Blocking):
        return env
    env_methods = {name: getattr(env, name, None) for name in ("reset", "step", "close")}
    methods = {name: method for name, method in env_methods.items() if is_async(method)}
    if not (in_place_of or methods.keys() - {"close"}):
        return env
    blocking_class = type(type(env).__name__, (Blocking,), {})  # Profiles and errors show its name.
    return blocking_class(env, {**methods, **(in_place_of or {})}, only_async=not in_place_of)


def with_plain_step(
    env: Blocking, plain: Callable[..., Any], needs_loop: Callable[[Any], bool]
) -> Blocking:
    """Let actions that do not need the loop go straight to `plain`."""
    awaited = env.step

    def step(action: Any, *args: Any, **kwargs: Any) -> Any:
        return (awaited if needs_loop(action) else plain)(action, *args, **kwargs)

    vars(step)["__wrapped__"] = awaited.__wrapped__
    vars(env).update(step=step, has_plain_step=True)
    return env


def runs_on_the_loop(env: Any) -> bool:
    return isinstance(env, Blocking) and not env.has_plain_step


def unblocked(env: Any) -> Any:
    """Return the environment inside a `Blocking` proxy, or `env` itself if it is not one."""
    return env._env if isinstance(env, Blocking) else env


class _BlockingMethod:
    def __init__(self, method: Callable[..., Awaitable[Any]]) -> None:
        self.__wrapped__ = method

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return run(self.__wrapped__(*args, **kwargs))


async def _awaited(awaitable: Awaitable[T]) -> T:
    return await awaitable


def _current_or_new() -> Any:
    """Return this thread's event loop, which a constructor may have kept, or else a new one."""
    import asyncio

    with warnings.catch_warnings(), suppress(RuntimeError):
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (loop := asyncio.get_event_loop()).is_closed():
            return loop
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    return loop
