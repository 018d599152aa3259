"""Makes plain functions of the user's policy and script, whether they are async, or a log."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import CoroutineType
from typing import Any

from envmeter.adapters.base import Adapter, Player, event_loop
from envmeter.errors import Unsupported, UsageError
from envmeter.model import trajectories
from envmeter.model.trajectories import Trajectory

EpisodeScript = Callable[[Any, int], object]


def waited_for(function: Callable[..., Any]) -> Callable[..., Any]:
    def waiting(*args: Any) -> Any:
        result = function(*args)
        return event_loop.run(result) if type(result) is CoroutineType else result

    return waiting


def bind(script: EpisodeScript, adapter: Adapter) -> tuple[Any, EpisodeScript]:
    """Return the object whose `reset` and `step` are called, and the script as a plain function."""
    if isinstance(script, LoggedEpisodes):
        if adapter.vector and not adapter.batches_itself:
            raise Unsupported("--trajectories plays a single environment, not a vector")
        return adapter.player(), script
    env = adapter.env
    only_async = isinstance(env, event_loop.Blocking) and env.only_async
    if only_async or (adapter.awaitable and event_loop.is_async(script)):
        return env, partial(_play_awaiting, script)
    return env, waited_for(script)


class LoggedEpisodes:
    """A script that replays a file, on a player. An index past the last episode starts over."""

    def __init__(self, file: str) -> None:
        self.episodes = trajectories.read(Path(file))

    def best(self) -> dict[str, Trajectory]:
        """Each task's episode with the highest logged return, or its first."""
        best: dict[str, Trajectory] = {}
        for each in self.episodes:
            rival = best.setdefault(each.task, each)
            if each.reward is not None and (rival.reward is None or each.reward > rival.reward):
                best[each.task] = each
        return best

    def __call__(self, player: Player, index: int) -> None:
        episode = self.episodes[index % len(self.episodes)]
        player.reset(episode.seed, episode.reset)
        for action in actions_of(episode, player):
            if player.step(action).ended:
                break


def actions_of(episode: Trajectory, player: Player) -> Iterator[Any]:
    if player.takes_transcript and len(episode.transcript or ()) > 1:
        yield episode.transcript
        return
    for logged in episode.actions:
        try:
            action = player.action_from(logged)
        except (LookupError, TypeError, ValueError) as error:
            why = " ".join(str(error).split())[:200]
            raise UsageError(f"The logged action {logged!r:.60} does not fit: {why}") from None
        yield action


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
