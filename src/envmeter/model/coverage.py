"""Counts how much play a verdict rests on, and says when to give up on an episode's end."""

from dataclasses import dataclass, field

from envmeter.model.codec import OMIT_DEFAULT, Printed


@dataclass
class Coverage:
    steps: int = 0
    episodes: int = 0
    """The episodes that were played to their end."""
    paid: int = 0
    """The steps whose reward was not zero."""
    cut: int = 0
    """The episodes that were stopped before their end."""
    errors: int = field(default=0, metadata=OMIT_DEFAULT)
    """The steps whose reply carried an error."""
    first_error: Printed[str | None] = field(default=None, metadata=OMIT_DEFAULT)
    terminated: int = field(default=0, metadata=OMIT_DEFAULT)
    truncated: int = field(default=0, metadata=OMIT_DEFAULT)
    """The episodes with that flag alone."""

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.steps + other.steps,
            self.episodes + other.episodes,
            self.paid + other.paid,
            self.cut + other.cut,
            self.errors + other.errors,
            self.first_error or other.first_error,
            self.terminated + other.terminated,
            self.truncated + other.truncated,
        )


@dataclass(frozen=True)
class Patience:
    """An episode is taken to be endless once it has outlasted both of these."""

    steps: int
    seconds: float
