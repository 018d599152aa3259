"""Seeded random play that can be repeated, one step at a time."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from envmeter.adapters.base import Outcome, Player
from envmeter.engine.replay.values import digest, learned_from


class Move(NamedTuple):
    seed: int
    step: int
    """0 for the reset."""
    action: Any
    outcome: Outcome


def play(player: Player, seed: int, action_seed: int | None = None) -> Iterator[Move]:
    """Play for ever: the episode of `seed`, then that of `seed + 1`, and so on."""
    offset = 0 if action_seed is None else action_seed - seed
    for episode_seed in count(seed):
        outcome = player.reset(episode_seed)
        player.seed_actions(episode_seed + offset)
        yield Move(episode_seed, 0, None, outcome)
        step = 0
        while not outcome.ended:
            action = player.sample()
            outcome, step = player.step(action), step + 1
            yield Move(episode_seed, step, action, outcome)


def digests(player: Player, seed: int) -> Iterator[str]:
    """Hash each move at once, before the environment can reuse its arrays."""
    return (digest(learned_from(move.outcome)) for move in play(player, seed))
