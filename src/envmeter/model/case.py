"""What a worker is asked to hold."""

from dataclasses import dataclass, field

from envmeter.model.codec import Json


@dataclass(frozen=True)
class Target:
    """An environment by its address. Addresses travel between processes; environments never do."""

    address: str
    args: dict[str, Json] = field(default_factory=dict)
    python: str | None = None
    adapter: str | None = None
    """A built-in adapter's name or the address of the user's own. None means: detect it."""
    roots: tuple[str, ...] = ()
    """Folders to import from before any other."""
    folder: str | None = None
    """The worker's current folder, if not ours."""


@dataclass(frozen=True)
class Case:
    """A frozen, JSON-safe request: one target, set up in one way."""

    target: Target
    backend: str = "loop"
    workers: int = 1
    envs: int = 1
    options: dict[str, Json] = field(default_factory=dict)
    side: str | None = None
    """In a comparison, `base` or `new`."""

    @property
    def label(self) -> str:
        """A short name for messages, such as `async x8` or `processes 2x4`."""
        name = label(self.backend, self.workers, self.envs)
        return f"{self.side} {name}" if self.side else name


def label(backend: str, workers: int, envs: int) -> str:
    if workers > 1 and envs > 1:
        return f"{backend} {workers}x{envs}"
    return backend if backend == "loop" else f"{backend} x{workers * envs}"
