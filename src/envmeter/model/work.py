"""Describes the work in one step of an environment, to judge whether two are comparable."""

from dataclasses import dataclass, field

from envmeter.model.codec import Json


@dataclass(frozen=True)
class Work:
    """What one step involves. None means unknown, and is never counted as a difference."""

    task: str | None = None
    version: int | None = None
    observation: str | None = None
    action: str | None = None
    frame_skip: int | None = 1
    episode_limit: int | None = None
    """In steps; 0 where there is no limit."""
    wrappers: tuple[str, ...] | None = None
    details: dict[str, Json] = field(default_factory=dict)
    """Whatever else changes the work, such as sticky actions."""
