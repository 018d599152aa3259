"""Whether two sides do the same work. A ratio between different work says little about speed."""

import math
import re
from dataclasses import dataclass, replace

from envmeter.model import Work

_NAMES = {
    "task": "task",
    "version": "version",
    "observation": "observation",
    "action": "actions",
    "frame_skip": "frame skip",
    "episode_limit": "episode limit",
    "wrappers": "wrappers",
}
_LENGTH_TOLERANCE = 0.05


@dataclass(frozen=True)
class PlayTotals:
    """What a side did in all rounds together."""

    steps: int
    episodes: int
    streams: int
    """Environments times rounds. Each of them begins and ends inside an episode."""

    @property
    def length_bounds(self) -> tuple[float, float]:
        """The mean episode length, allowing for cut-off episodes and for chance."""
        # Generous, since lengths can have a long tail: a random Ant falls at once, or never.
        chance = 10 + 5 * math.sqrt(self.episodes)
        doubt = self.streams + chance + _LENGTH_TOLERANCE * self.episodes
        fewest = self.episodes - doubt
        return self.steps / (self.episodes + doubt), self.steps / fewest if fewest > 0 else math.inf

    def __str__(self) -> str:
        if self.episodes:
            return f"{self.steps / self.episodes:,.0f}"
        return f"over {self.steps // self.streams:,}"


def differences(base: Work, new: Work) -> list[str]:
    """Only facts that both sides know are compared."""
    base, new = map(_without_precision, (base, new))
    facts = [(name, getattr(base, field), getattr(new, field)) for field, name in _NAMES.items()]
    facts += [(name, value, new.details.get(name)) for name, value in base.details.items()]
    return [
        f"{name} {_text(a)} against {_text(b)}"
        for name, a, b in facts
        if a is not None and b is not None and a != b
    ]


def length_difference(base: PlayTotals, new: PlayTotals) -> list[str]:
    (base_low, base_high), (new_low, new_high) = base.length_bounds, new.length_bounds
    if base_low <= new_high and new_low <= base_high:
        return []
    return [f"mean episode length {base} against {new}"]


def _without_precision(work: Work) -> Work:
    """EnvPool's MuJoCo takes 64-bit actions and Gymnasium's 32-bit, for the same physics."""
    return replace(work, action=work.action and re.sub(r"float\d+", "float", work.action))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return " > ".join(value) or "none"
    return str(value or "none")
