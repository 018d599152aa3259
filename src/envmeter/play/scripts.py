"""Makes plain functions of the user's policy and script, whether or not they are async."""

from collections.abc import Callable
from functools import partial
from types import CoroutineType
from typing import Any

from envmeter.adapters.base import Adapter, event_loop
from envmeter.errors import EpisodeError, Unsupported, UsageError

EpisodeScript = Callable[[Any, int], object]


def waited_for(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function so that a coroutine which it returns is run to its end."""

    def waiting(*args: Any) -> Any:
        result = function(*args)
        return event_loop.run(result) if type(result) is CoroutineType else result

    return waiting


def as_plain_function(script: EpisodeScript, adapter: Adapter) -> EpisodeScript:
    """Return a function that plays the script to its end, and names the episode that fails."""
    only_async = isinstance(adapter.env, event_loop.Blocking) and adapter.env.only_async
    awaits_its_calls = only_async or (adapter.awaitable and event_loop.is_async(script))
    plain = partial(_play_awaiting, script) if awaits_its_calls else waited_for(script)

    def play(env: Any, index: int) -> None:
        try:
            plain(env, index)
        except (Unsupported, UsageError):
            raise
        except Exception as error:
            raise EpisodeError(index) from error

    return play


def view_of(env: Any, **methods: Callable[..., Any]) -> Any:
    """Make a proxy of `env` with these methods. Patching `env` would catch its calls of itself."""
    members = {name: staticmethod(method) for name, method in methods.items()}
    forwarding = {
        "__class__": type(event_loop.unblocked(env)),
        "__getattr__": lambda _, name: getattr(env, name),
        "__setattr__": lambda _, name, value: setattr(event_loop.unblocked(env), name, value),
    }
    return type("View", (), members | forwarding)()


def _play_awaiting(script: EpisodeScript, env: Any, index: int) -> None:
    """Run a script that awaits its calls. Each is handed to this thread, which makes it on `env`.

    So everything that watches `env` stays plain code, and a call that blocks leaves the loop free.
    """
    import asyncio

    asked: asyncio.Queue[Any] = asyncio.Queue()
    tasks: list[Any] = []

    def awaitable(name: str) -> Callable[..., Any]:
        async def ask(*args: Any, **kwargs: Any) -> Any:
            call = partial(getattr(env, name), *args, **kwargs)
            if not tasks:  # A plain script, which runs a loop of its own.
                return await asyncio.to_thread(call)
            asked.put_nowait((call, answer := asyncio.get_running_loop().create_future()))
            return await answer

        ask.__qualname__ = f"env.{name}"
        return ask

    async def next_call(settle: Callable[[], None]) -> Any:
        settle()
        return await asked.get()

    def start() -> None:
        tasks.append(task := asyncio.ensure_future(played))
        task.add_done_callback(lambda _: asked.put_nowait(None))

    calls = {name: awaitable(name) for name in ("reset", "step")}
    calls |= {f"{name}_async": call for name, call in calls.items()}
    played: Any = script(view_of(env, **calls), index)
    if type(played) is not CoroutineType:
        return
    settle: Callable[[], None] = start
    while request := event_loop.run(next_call(settle)):
        call, answer = request
        try:
            settle = partial(_settle, answer, answer.set_result, call())
        except Exception as error:
            settle = partial(_settle, answer, answer.set_exception, error)
    tasks[0].result()


def _settle(future: Any, set_outcome: Callable[[Any], None], outcome: Any) -> None:
    if not future.cancelled():
        set_outcome(outcome)
