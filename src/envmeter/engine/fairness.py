"""Checks that two sides do the same work; if not, their ratio says little about speed."""

import math
import re
from dataclasses import dataclass, replace

from envmeter.model import Work

_FIELDS = ("task", "version", "observation", "action", "frame_skip", "episode_limit", "wrappers")
_LABELS = {"action": "actions", "frame_skip": "frame skip", "episode_limit": "episode limit"}
_LENGTH_TOLERANCE = 0.05


@dataclass(frozen=True)
class PlayTotals:
    """The steps and episodes of one side, summed over all rounds."""

    steps: int
    episodes: int
    streams: int
    """Environments times rounds. Each of them begins and ends inside an episode."""
    ended_length: float = 0.0
    """The mean length of the episodes that ended, or 0 if it is not known."""

    @property
    def length_bounds(self) -> tuple[float, float]:
        """Bounds on the mean episode length, allowing for cut-off episodes and sampling error."""
        # The bounds are wide, since lengths can have a long tail: a random Ant falls at once, or
        # never.
        sampling_error = 10 + 5 * math.sqrt(self.episodes)
        uncertainty = self.streams + sampling_error + _LENGTH_TOLERANCE * self.episodes
        fewest_episodes = self.episodes - uncertainty
        shortest = self.steps / (self.episodes + uncertainty)
        longest = self.steps / fewest_episodes if fewest_episodes > 0 else math.inf
        return shortest, longest

    def __str__(self) -> str:
        # Steps per episode overestimates the length, since the steps of cut-off episodes count too.
        # `ended_length` underestimates it if the long episodes never ended, and is then out of
        # bounds.
        low, high = self.length_bounds
        if self.ended_length and low <= self.ended_length <= high:
            return f"{self.ended_length:,.0f}"
        if self.episodes:
            return f"{self.steps / self.episodes:,.0f}"
        return f"over {self.steps // self.streams:,}"


def differences(base: Work, new: Work) -> list[str]:
    """Describe how the two sides' work differs, comparing only facts that both know."""
    base, new = map(_without_precision, (base, new))
    facts = [(_LABELS.get(name, name), getattr(base, name), getattr(new, name)) for name in _FIELDS]
    facts += [(name, value, new.details.get(name)) for name, value in base.details.items()]
    known = [(name, a, b) for name, a, b in facts if a is not None and b is not None]
    return [f"{name} {_text(a)} against {_text(b)}" for name, a, b in known if a != b]


def length_difference(base: PlayTotals, new: PlayTotals) -> list[str]:
    """Describe the difference in mean episode length, or return [] if the bounds overlap."""
    (base_low, base_high), (new_low, new_high) = base.length_bounds, new.length_bounds
    if base_low <= new_high and new_low <= base_high:
        return []
    return [f"mean episode length {base} against {new}"]


def _without_precision(work: Work) -> Work:
    """Drop the float width: for the same MuJoCo physics, EnvPool takes 64 bits and Gymnasium 32."""
    return replace(work, action=work.action and re.sub(r"float\d+", "float", work.action))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return " > ".join(value) or "none"
    return str(value or "none")
