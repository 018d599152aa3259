"""Looks at every move of the first play: its values, its actions, and what it returned earlier."""

from collections import Counter, deque
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

from envmeter.adapters.base import Adapter, Player
from envmeter.adapters.base.tensors import is_tensor, to_host
from envmeter.engine.replay import traces
from envmeter.engine.replay.play import Move
from envmeter.engine.replay.players import plays_batches
from envmeter.engine.replay.traces import Evidence, Place, short
from envmeter.engine.replay.values import checksum, leaves
from envmeter.studies.check.final_observations import FinalObservations, Loss
from envmeter.studies.check.ranges import Ranges

WATCHED_OBSERVATIONS = 8


@dataclass
class Scan:
    moves: int = 0
    steps: int = 0
    episodes: int = 0
    paid: int = 0
    """The steps whose reward was not zero."""
    seconds: float = 0.0
    first_end: int | None = None
    """The number of moves after which each environment had ended an episode."""
    has_space: bool = False
    objectives: int = 1
    non_finite: Evidence | None = None
    outside: Evidence | None = None
    aliased: Evidence | None = None
    mutated_action: Evidence | None = None
    bad_reward: Evidence | None = None
    lost_final: Loss | None = None
    terminated_at: dict[str, int] = field(default_factory=dict)
    """How many episodes of each length ended with `terminated` alone."""
    longest: int = 0
    """The steps of the longest episode that was played."""
    constant: list[str] = field(default_factory=list)
    largest: str | None = None
    """The part of the observation that is too large for a network, if one is."""
    used_generators: list[str] = field(default_factory=list)
    """The global generators whose state the play changed."""


class _Returned(NamedTuple):
    observation: Any
    step: int
    checksums: dict[str, int]


class Scanner:
    def __init__(self, adapter: Adapter, player: Player) -> None:
        self.scan, self._player = Scan(), player
        self._size = adapter.size if adapter.vector else 1
        self._batched = plays_batches(adapter)
        self._returned: deque[_Returned] = deque()
        self._reward_shape: tuple[int, ...] | None = None
        self._terminated_at = Counter[int]()
        self._ranges, self._finals = Ranges(self._batched), FinalObservations(adapter)

    def look_at(self, move: Move) -> None:
        scan, found = self.scan, traces.values(move)
        non_finite = traces.non_finite(found)
        scan.non_finite = scan.non_finite or self._evidence(move, non_finite)
        if not non_finite and not scan.outside:
            scan.outside = self._evidence(move, self._why_outside(move.outcome.observation))
        scan.aliased = scan.aliased or self._evidence(move, self._changed_since(move))
        if move.step:
            scan.mutated_action = scan.mutated_action or self._evidence(move, _mutation(move))
            scan.bad_reward = scan.bad_reward or self._evidence(move, self._reward_fault(move))
            self._count_step(move)
        self._ranges.add(move.outcome.observation)
        self._finals.look_at(move)
        scan.moves += 1
        if scan.first_end is None and scan.episodes >= self._size:
            scan.first_end = scan.moves

    def finish(self) -> Scan:
        scan = self.scan
        scan.terminated_at = {str(length): count for length, count in self._terminated_at.items()}
        scan.constant, scan.largest = self._ranges.constant(), self._ranges.too_large()
        scan.lost_final = self._finals.loss()
        return scan

    def _evidence(self, move: Move, text: str | None) -> Evidence | None:
        return Evidence(Place.of(move), text, self.scan.moves) if text else None

    def _count_step(self, move: Move) -> None:
        scan, outcome = self.scan, move.outcome
        scan.steps += self._size
        scan.episodes += move.ends
        scan.paid += any(
            _is_paid(leaf) for _, leaf in leaves([outcome.reward, self._player.agent_rewards])
        )
        scan.longest = max(scan.longest, move.step)
        if outcome.terminated and not outcome.truncated:
            self._terminated_at[move.step] += 1

    def _why_outside(self, observation: Any) -> str | None:
        parts = observation.values() if isinstance(observation, dict) else [observation]
        space = self._player.observation_space()
        if not hasattr(space, "contains") or any(map(is_tensor, parts)):
            return None
        self.scan.has_space = True
        return None if space.contains(observation) else traces.why_outside(space, observation)

    def _changed_since(self, move: Move) -> str | None:
        """Look again at the last observation, and at the one that is about to be forgotten."""
        returned, observation = self._returned, move.outcome.observation
        suspects = [returned[-1]] if returned else []
        if len(returned) == WATCHED_OBSERVATIONS:
            suspects.append(returned.popleft())
        returned.append(_Returned(observation, move.step, _checksums(observation)))
        for earlier in suspects:
            then, now = earlier.checksums, _checksums(earlier.observation)
            for path in (key for key in then | now if then.get(key) != now.get(key)):
                source = f"step {earlier.step}" if earlier.step else "a reset"
                return f"the observation{path} that {source} returned had been changed in place"
        return None

    def _reward_fault(self, move: Move) -> str | None:
        """A reward is a number, or the same vector of numbers each time."""
        reward = to_host(move.outcome.reward)
        if isinstance(reward, Real):
            shape: tuple[int, ...] = ()
        elif getattr(getattr(reward, "dtype", None), "kind", "O") in "biuf":
            shape = tuple(reward.shape)
        elif isinstance(reward, list | tuple) and all(isinstance(x, Real) for x in reward):
            shape = (len(reward),)
        else:
            return f"the reward is {short(reward)}, not a number,"
        shape = () if shape[self._batched :] == (1,) else shape[self._batched :]
        if self._reward_shape is None:
            self._reward_shape, self.scan.objectives = shape, shape[0] if shape else 1
        if shape != self._reward_shape:
            return f"the reward has the shape {shape}, and at first had {self._reward_shape},"
        return f"the reward has the shape {shape}" if len(shape) > 1 or 0 in shape else None


def _checksums(observation: Any) -> dict[str, int]:
    return {path: checksum(leaf) for path, leaf in leaves(observation)}


def _mutation(move: Move) -> str | None:
    if move.action_after is move.action or checksum(move.action_after) == checksum(move.action):
        return None
    return f"step left its action as {short(move.action_after)}"


def _is_paid(leaf: Any) -> bool:
    return bool(leaf.any() if hasattr(leaf, "any") else leaf)
