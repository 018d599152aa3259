"""Describes a place in seeded play, and the values in which two time steps differ."""

from dataclasses import dataclass
from typing import Any

from envmeter.play.episodes import TimeStep
from envmeter.play.values import is_among, leaves


@dataclass(frozen=True)
class Place:
    seed: int
    episode: int
    step: int
    action: str

    @classmethod
    def of(cls, timestep: TimeStep) -> "Place":
        return cls(timestep.seed, timestep.episode, timestep.step, short(timestep.action))

    def __str__(self) -> str:
        where = f"step {self.step} (action {self.action})" if self.step else "the reset"
        episode = f"unseeded episode {self.episode} after " if self.episode else ""
        return f"at {where} of {episode}seed {self.seed}"


@dataclass(frozen=True)
class Evidence:
    """A place in seeded play, and what is wrong there."""

    place: Place
    text: str
    position: int = 0
    """The number of resets and steps before it."""

    def __str__(self) -> str:
        return f"{self.text} {self.place}"


def values_of(timestep: TimeStep) -> dict[str, Any]:
    """Return every array and number that training sees, by its path. They are not copied."""
    observation, reward, *flags, _ = timestep.outcome
    terminated, truncated = timestep.flags or flags
    seen = {
        "observation": observation,
        "reward": reward if timestep.agent_rewards is None else timestep.agent_rewards,
        "terminated": terminated,
        "truncated": truncated,
    }
    return {name + path: leaf for name, value in seen.items() for path, leaf in leaves(value)}


def compared_values(timestep: TimeStep) -> dict[str, Any]:
    """Return `values_of` without the fields that are to be ignored."""
    return {
        path: as_learned(leaf) if path == "reward" else leaf
        for path, leaf in values_of(timestep).items()
        if not is_among(path, timestep.ignored)
    }


def as_learned(reward: Any) -> Any:
    """Round a reward to more digits than a learner keeps.

    A sum in another order changes the last bits. In a reward, unlike in a state, that cannot grow.
    """
    return float(f"{round(float(reward), 13):.8g}") if isinstance(reward, float) else reward


def first_difference(one: dict[str, Any], other: dict[str, Any]) -> str | None:
    """Describe the first value that differs between two results of `values_of`."""
    texts = (_difference(path, one.get(path), other.get(path)) for path in one | other)
    return next(filter(None, texts), None)


def first_true(flags: Any) -> tuple[int, ...] | None:
    """Return the index of the first true element of an array."""
    import numpy as np

    return tuple(map(int, np.argwhere(flags)[0])) if np.any(flags) else None


def short(value: Any) -> str:
    """Show a value on one line of at most 60 characters."""
    text = " ".join(repr(value.tolist() if hasattr(value, "tolist") else value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def _difference(path: str, a: Any, b: Any) -> str | None:
    if not (hasattr(a, "dtype") or hasattr(b, "dtype")):
        return None if a == b or (a != a and b != b) else f"{path} is {short(a)} against {short(b)}"
    import numpy as np

    a, b = np.asarray(a), np.asarray(b)
    if a.shape != b.shape:
        return f"{path} has the shape {a.shape} against {b.shape}"
    if (index := first_true((a != b) & ~((a != a) & (b != b)))) is None:
        return None
    return f"{path}{list(index) or ''} is {a[index]!s} against {b[index]!s}"
