"""The kinds of trial in a `reward` record, and their data."""

from dataclasses import dataclass, field

from envmeter.engine.search import results as search_results
from envmeter.engine.search.results import Rollout, Search
from envmeter.play.search.policy import Layout

LAYOUT, STRATEGY, EFFECTS, EXAMPLE = "layout", "strategy", "effects", "example"
RANDOM, CONSTANT, QUITTING, SUCCEEDING = "random", "constant", "quitting", "succeeding"
HURRYING, SEARCHED, GIVEN = "hurrying", search_results.SEARCHED, "given"


@dataclass(frozen=True)
class Setup:
    layout: Layout
    horizon: int


@dataclass(frozen=True)
class Strategy:
    """One way to play, with its episodes. All strategies play the same seeds."""

    rollouts: list[Rollout]
    search: Search | None = None
    file: str | None = None
    """Where its policy is kept."""


@dataclass(frozen=True)
class Effects:
    """Which parts of the action and the observation took part in anything."""

    episodes: int
    dead_actions: list[str] = field(default_factory=list)
    all_are_dead: bool = False
    frozen: list[str] = field(default_factory=list)
    """The values that changed within no episode, if that is all of them and state is hidden."""


@dataclass(frozen=True)
class Frame:
    step: int
    png: str
    """In Base64."""


@dataclass(frozen=True)
class Example:
    """The episode that the findings point to: one seed, played by each strategy."""

    rollouts: dict[str, Rollout]
    frames: list[Frame] = field(default_factory=list)
    """Those of the strategy with the best return."""
