"""The actors that bring whole episodes, with their own resets: a log and a script."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envmeter.adapters.base import Adapter, Chooser, Outcome, replies, wrappers
from envmeter.errors import EpisodeError, Unsupported, UsageError
from envmeter.model import trajectories
from envmeter.model.trajectories import Trajectory
from envmeter.play.actors import Actor, UsersActor
from envmeter.play.batches import plays_batches
from envmeter.play.episodes import Episode, TimeStep, copy_of
from envmeter.play.script_driver import ScriptDriver
from envmeter.play.scripts import EpisodeScript, as_plain_function, view_of
from envmeter.targets.signatures import signature_of

if TYPE_CHECKING:
    from envmeter.play.loop import EpisodeLoop

NOT_ONE_ARGUMENT = object()
"""Stands for the action of a script's step that had other arguments, and cannot be replayed."""
_SINGLE_ONLY = "--trajectories holds episodes of a single environment, and this is a vector"


class EpisodeActor(UsersActor):
    """The base of the actors that play the episode with a given `number`."""

    def choose(self, loop: "EpisodeLoop") -> Any:
        return loop.sample()

    def _chooser(self, adapter: Adapter, seed: int) -> Chooser:
        return adapter.choose


class LogActor(EpisodeActor):
    """Replays the user's `--trajectories`. A number past the last episode starts over."""

    def __init__(self, file: str, at_random: Actor) -> None:
        super().__init__(at_random)
        self.logged = trajectories.read(Path(file))
        self.episode_count = len(self.logged)

    def timesteps(self, loop: "EpisodeLoop", episode: Episode) -> Iterator[TimeStep]:
        if loop.batcher:
            raise Unsupported(_SINGLE_ONLY)
        loop.adapter.imposed_limit = None
        logged = self.logged[episode.number % len(self.logged)]
        yield loop.reset(episode._replace(seed=logged.seed, task=logged.reset))
        yield from loop.steps(_actions_of(logged, loop.action_from, loop.takes_transcript))

    def driver(self, adapter: Adapter) -> Adapter:
        if plays_batches(adapter):
            raise Unsupported(_SINGLE_ONLY)
        adapter.imposed_limit = None
        return ScriptDriver(adapter, adapter.player(), self._play_timed)

    def _play_timed(self, player: Any, index: int) -> bool:
        """Replay an episode, and return whether it reached the end."""
        logged = self.logged[index % len(self.logged)]
        try:
            player.reset(*((logged.seed, logged.reset) if logged.reset else (logged.seed,)))
            actions = _actions_of(logged, player.action_from, player.takes_transcript)
            return any(replies.player_outcome(player.step(action)).ended for action in actions)
        except (Unsupported, UsageError):
            raise
        except Exception as error:
            raise EpisodeError(index) from error


class ScriptActor(EpisodeActor):
    """Runs the user's `--episode`, which calls the environment's own `reset` and `step`."""

    def __init__(self, script: EpisodeScript, at_random: Actor) -> None:
        super().__init__(at_random)
        self.script = script

    def timesteps(self, loop: "EpisodeLoop", episode: Episode) -> Iterator[TimeStep]:
        """Yield what the script did, once it has returned. The observations are not kept.

        If the script's first reset has no seed, it gets that of `episode`.
        """
        if loop.adapter.vector:
            raise Unsupported(
                "an --episode script calls a vector's own functions, which cannot be replayed "
                "one environment at a time: give --policy or --actions"
            )
        calls = _ScriptCalls(loop, episode)
        view = view_of(loop.adapter.env, reset=calls.reset, step=calls.step)
        as_plain_function(self.script, loop.adapter)(view, episode.number)
        yield from calls.timesteps

    def driver(self, adapter: Adapter) -> Adapter:
        return ScriptDriver(adapter, adapter.env, as_plain_function(self.script, adapter))


class _ScriptCalls:
    """Passes a script's calls on to the environment, and notes each as a time step."""

    def __init__(self, loop: "EpisodeLoop", episode: Episode) -> None:
        self._loop, self._adapter, self._episode = loop, loop.adapter, episode
        self.timesteps: list[TimeStep] = []

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        env, seed = self._adapter.env, None if self.timesteps else self._episode.seed
        if args or seed is not None:
            names = signature_of(wrappers.layers(env)[-1].reset).parameters
            kwargs = dict(zip(names, args, strict=False)) | kwargs
            can_seed = seed is not None and "seed" in names and self._adapter.takes_seed()
            if can_seed and kwargs.get("seed") is None:
                kwargs["seed"] = seed
        reply = self._loop.intercept("reset", partial(env.reset, **kwargs))
        own_seed, options = kwargs.pop("seed", None), kwargs.pop("options", None)
        start = self._episode._replace(seed=own_seed, task=kwargs | (options or {}))
        self.timesteps.append(self._loop.note_reset(start, Outcome(None)))
        return reply

    def step(self, *args: Any, **kwargs: Any) -> Any:
        action = copy_of(args[0]) if len(args) == 1 and not kwargs else NOT_ONE_ARGUMENT
        if not self.timesteps:  # It goes on in an episode that an earlier call began.
            self.timesteps.append(self._loop.note_reset(Episode(None), Outcome(None)))
            action = NOT_ONE_ARGUMENT
        if args and type(args[0]) is dict:
            args = self._adapter.typed(args[0]), *args[1:]
        start = time.perf_counter()
        reply = self._loop.intercept("step", partial(self._adapter.env.step, *args, **kwargs))
        seconds = time.perf_counter() - start
        outcome = replies.step_outcome(reply)._replace(observation=None)
        self.timesteps.append(self._loop.note_step(action, action, outcome, seconds))
        return reply


def _actions_of(
    logged: Trajectory, action_from: Callable[[Any], Any], takes_transcript: bool
) -> Iterator[Any]:
    """Yield a logged episode's actions. What one means may be known only after the reset."""
    if takes_transcript and len(logged.transcript or ()) > 1:
        yield logged.transcript
        return
    for stored in logged.actions:
        try:
            action = action_from(stored)
        except (LookupError, TypeError, ValueError) as error:
            why = " ".join(str(error).split())[:200]
            raise UsageError(f"The logged action {stored!r:.60} does not fit: {why}") from None
        yield action
