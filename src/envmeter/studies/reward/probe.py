"""The worker side of `reward`: plays the user's own policy, and looks for parts with no effect."""

import copy
from collections.abc import Iterator
from functools import reduce
from itertools import zip_longest
from operator import getitem
from typing import Any

from envmeter.engine.search.probe import SearchProbe
from envmeter.engine.search.results import Rollout
from envmeter.play.episodes import Episode, TimeStep
from envmeter.play.search.outputs import Output
from envmeter.play.search.policy import Policy, Weights
from envmeter.play.values import digest
from envmeter.studies.reward.results import Effects

LEAST_STEPS = 5
"""An observation that stands still in shorter episodes may just pose a question."""

_Seen = list[tuple[str, str]]
"""The digests of the observation and the reward, for a reset and each step."""


def play_given(probe: SearchProbe, seeds: list[int]) -> list[Rollout]:
    """Let the user's policy, model, script or log play. A log brings its own seeds."""
    starts = enumerate(seeds[: probe.actor.episode_count])
    episodes = (Episode(seed, seed, number=number) for number, seed in starts)
    return [probe.rollout(probe.loop.timesteps([episode]), in_detail=True) for episode in episodes]


def find_effects(probe: SearchProbe, weights: Weights, seeds: list[int]) -> Effects:
    """Replay episodes of random and of searched play, with one value of the action changed."""
    layout, policy = probe.layout, Policy(probe.layout, weights)
    parts = [(output, at) for output in layout.outputs for at in range(len(output.low))]
    parts = [(output, at) for output, at in parts if output.low[at] < output.high[at]]
    dead = [] if layout.is_masked else list(parts)
    is_frozen, hides_state, longest = True, False, 0
    for number, seed in enumerate(seeds):
        if not (dead or is_frozen):
            break
        actions, seen = _record(probe, policy if number % 2 else None, seed)
        is_frozen &= len({observation for observation, _ in seen}) == 1
        longest = max(longest, len(actions))
        dead = [part for part in dead if _repeats(probe, seed, _changed(actions, *part), seen)]
        if is_frozen and not hides_state and not layout.is_masked and len(actions) > 1:
            hides_state = _first_action_shows_later(probe, seed, actions, seen)
    names = [output.names[at] for output, at in dead]
    frozen = [name for part in layout.inputs for name in dict.fromkeys(part.names)]
    is_fault = is_frozen and hides_state and longest >= LEAST_STEPS
    return Effects(len(seeds), names, bool(dead) and dead == parts, frozen if is_fault else [])


def _first_action_shows_later(
    probe: SearchProbe, seed: int, actions: list[Any], seen: _Seen
) -> bool:
    """Return whether later rewards depend on the first action, in an episode that repeats."""
    if not _repeats(probe, seed, iter(actions), seen):
        return False
    other_first = next(_changed(actions[:1], probe.layout.outputs[0], 0))
    return list(_replay(probe, seed, iter([other_first, *actions[1:]])))[2:] != seen[2:]


def _record(probe: SearchProbe, policy: Policy | None, seed: int) -> tuple[list[Any], _Seen]:
    actions, seen = [], []
    for timestep in probe.timesteps(policy, seed):
        actions.append(timestep.action)
        seen.append(_digests(timestep))
    return actions[1:], seen


def _repeats(probe: SearchProbe, seed: int, actions: Iterator[Any], seen: _Seen) -> bool:
    return all(a == b for a, b in zip_longest(_replay(probe, seed, actions), seen))


def _replay(probe: SearchProbe, seed: int, actions: Iterator[Any]) -> Iterator[tuple[str, str]]:
    yield _digests(probe.loop.reset(Episode(seed, seed)))
    yield from map(_digests, probe.loop.steps(actions))


def _digests(timestep: TimeStep) -> tuple[str, str]:
    return digest(timestep.outcome.observation), digest(timestep.outcome.reward)


def _changed(actions: list[Any], output: Output, at: int) -> Iterator[Any]:
    """Move one value of each action: a choice to the next option, a range to its farther end."""
    low, high = output.low[at], output.high[at]
    for action in actions:
        part = copy.deepcopy(reduce(getitem, output.path, action))
        value = float(part.reshape(-1)[at] if output.shape else part)
        if output.kind == "choice":
            other: float = int(low if value == high else value + 1)
        else:
            other = low if value > (low + high) / 2 else high
        if output.shape:
            part.reshape(-1)[at] = other
        yield _with(action, output.path, part if output.shape else other)


def _with(action: Any, path: tuple[str | int, ...], part: Any) -> Any:
    if not path:
        return part
    inner = _with(action[path[0]], path[1:], part)
    if isinstance(action, tuple):
        return tuple(inner if at == path[0] else other for at, other in enumerate(action))
    return {**action, path[0]: inner}
