"""Lets the user's policy or script play once, and notes its actions so that they can be replayed.

A replay then differs only if the environment does, however random the policy is.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from envmeter.adapters.base import Adapter, Player, wrappers
from envmeter.engine.replay.play import Episode, copy_of
from envmeter.errors import EpisodeError, Unsupported
from envmeter.worker.user_code import EpisodeScript, LoggedEpisodes, actions_of, bind, view_of

KeepGoing = Callable[[], bool]
"""Called after each step. Once it is false, a policy stops. A script cannot be stopped."""


def with_policy(
    player: Player, policy: Callable[[Any], Any], episodes: Iterable[Episode], going: KeepGoing
) -> Iterator[Episode]:
    """Yield each episode with the actions that the policy took."""
    for episode in episodes:
        outcome, actions = player.reset(episode.seed), []
        while not outcome.ended and going():
            actions.append(action := copy_of(policy(outcome.observation)))
            outcome = player.step(copy_of(action))
        yield episode._replace(actions=actions, cut_short=not outcome.ended)


def with_script(
    adapter: Adapter, script: EpisodeScript, seed: int, going: KeepGoing, first: int = 0
) -> Iterator[Episode]:
    """Yield a script's episodes from the index `first` on. An unseeded first reset gets `seed`."""
    (env, play), played, started = bind(script, adapter), list[Episode](), False
    if isinstance(script, LoggedEpisodes):
        for each in script.episodes[first:]:
            env.reset(each.seed, each.reset)  # What an action means may be known only then.
            actions = list(actions_of(each, env))
            going()
            yield Episode(each.seed, actions=actions, task=each.reset, cut_short=True)
        return
    if adapter.batches_itself:
        raise Unsupported("a script's calls of pure functions cannot be replayed: give --policy")

    def reset(*args: Any, **kwargs: Any) -> Any:
        nonlocal started
        names = inspect.signature(wrappers.layers(env)[-1].reset).parameters
        task = dict(zip(names, args, strict=False)) | kwargs
        if not started and task.get("seed") is None and adapter.takes_seed() and "seed" in names:
            task["seed"] = seed
        started, result = True, env.reset(**task)
        own_seed, options = task.pop("seed", None), task.pop("options", None)
        first_seed = seed if own_seed is None and not adapter.continues_seed else own_seed
        played.append(Episode(first_seed, actions=[], task=task | (options or {})))
        return result

    def step(action: Any, *args: Any, **kwargs: Any) -> Any:
        if args or kwargs or not played or played[-1].actions is None:
            raise Unsupported("a replay needs a script that resets, then steps with one argument")
        played[-1].actions.append(copy_of(action))
        going()
        return env.step(action)

    view = view_of(env, step=step, reset=reset)
    for index in count(first):
        try:
            play(view, index)
        except Unsupported:
            raise
        except Exception as error:
            raise EpisodeError(index) from error
        if not played:
            raise Unsupported("the script never resets the environment")
        yield from played
        played.clear()
