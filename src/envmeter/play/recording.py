"""Records play, so that another instance can replay it, and finds where two plays first differ.

A replay of recorded actions differs only if the environment does, however random the policy is.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from envmeter.errors import Unsupported
from envmeter.play import values
from envmeter.play.differences import as_learned
from envmeter.play.episode_actors import NOT_ONE_ARGUMENT, ScriptActor
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.loop import EpisodeLoop

FINGERPRINTED = ("the observation", "the reward", "the end of the episode")

Fingerprint = tuple[str, ...]
"""A digest of each of the `FINGERPRINTED`. `info` is left out: it often holds times and ids."""


def record(
    loop: EpisodeLoop,
    episodes: Iterable[Episode],
    stop: Callable[[TimeStep], bool] = lambda timestep: False,
) -> Iterator[Episode]:
    """Let the loop's actor play, and yield each episode with the actions that it took.

    Recording ends, in mid-episode, when `stop` is true after a step. A script is never stopped.
    """
    if isinstance(loop.actor, ScriptActor):
        yield from _record_script(loop, episodes)
        return
    for episode in episodes:
        actions, stopped = [], False
        for timestep in loop.timesteps([episode]):
            if timestep.step:
                actions.append(timestep.action)
            if stopped := stop(timestep) and timestep.step > 0:
                break
        yield loop.last.start._replace(actions=actions, cut_short=not loop.last.outcome.ended)
        if stopped:
            return


def _record_script(loop: EpisodeLoop, episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Only the script's very first reset gets a seed from us. It may reset several times a call."""
    first_seed = None
    for episode in episodes:
        seed = episode.seed if first_seed is None else None
        first_seed = episode.seed if first_seed is None else first_seed
        played: list[tuple[Episode, list[Any]]] = []
        for timestep in loop.timesteps([episode._replace(seed=seed)]):
            if timestep.action is NOT_ONE_ARGUMENT:
                raise Unsupported(
                    "a replay needs a script that resets, then steps with one argument"
                )
            if timestep.step:
                played[-1][1].append(timestep.action)
            else:
                played.append((timestep.start, []))
        if not played:
            raise Unsupported("the script never resets the environment")
        for start, actions in played:
            needs_seed = start.seed is None and not loop.adapter.continues_seed
            yield start._replace(seed=first_seed if needs_seed else start.seed, actions=actions)


def fingerprint(timestep: TimeStep) -> Fingerprint:
    outcome = timestep.outcome
    flags = timestep.flags or bool(outcome.terminated) + 2 * bool(outcome.truncated)
    reward = outcome.reward if timestep.agent_rewards is None else timestep.agent_rewards
    observation = values.digest(outcome.observation, timestep.ignored)
    return observation, values.digest(as_learned(reward)), values.digest(flags)


def differing_part(expected: Fingerprint, seen: Fingerprint) -> str | None:
    """Say in which part two fingerprints first differ, as in `the reward differs`."""
    names = (name for name, a, b in zip(FINGERPRINTED, expected, seen, strict=True) if a != b)
    return next((f"{name} differs" for name in names), None)


def save(file: str, recorded: Any) -> None:
    """Write recorded play into the run's private folder, for another worker."""
    try:
        Path(file).write_bytes(pickle.dumps(recorded))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise Unsupported(f"the actions cannot be kept for a replay ({error})") from None


def load(file: str) -> Any:
    """Read what `save` wrote in this run."""
    return pickle.loads(Path(file).read_bytes())
