"""What a side's play leaves behind, and the result of comparing two sides."""

from dataclasses import dataclass, field
from typing import Literal

from envmeter.model import Json
from envmeter.model.codec import OMIT_DEFAULT
from envmeter.model.coverage import Coverage

PROBE = "equivalence"
OBSERVATION, REWARD, TERMINATED, TRUNCATED = "observation", "reward", "terminated", "truncated"
AGENT_REWARDS = "agent_rewards"
ACTION, RESET, SEEDING, EPISODE = "action", "reset", "seeding", "episode"
ACTION_SPACE, OBSERVATION_SPACE = "action_space", "observation_space"
SEEDING_TRIALS = 16

Kind = Literal["real", "integer", "text"]
SeedUse = Literal["start", "later", "never"]
"""Where another seed first changes an episode whose actions stay the same."""
Shortfall = Literal[
    "budget",
    "endless",
    "unreadable",
    "older golden file",
    "short golden file",
    "other actions",
    "skilled play",
]
"""Why sides that were not seen to differ cannot be called the same."""
Verdict = Literal["identical", "close", "equivalent", "different", "inconclusive"]


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-5
    atol: float = 1e-6
    margin: float = 0.2
    """For distributions, as a share of the spread between episodes."""


@dataclass(frozen=True)
class Matrix:
    """A matrix of floats, packed as text."""

    rows: int
    columns: int
    data: str


@dataclass(frozen=True)
class Track:
    """One field over the time steps of a recording, or over the first of them."""

    kind: Kind
    shapes: list[str]
    sizes: Matrix
    """For each time step, its number of elements: 0 if it is absent, -1 if it is not known."""
    values: Matrix
    """A row for each time step. A field with more elements than columns is kept as block means."""
    peak: float
    """The largest finite magnitude among its elements."""


@dataclass(frozen=True)
class PlayedEpisode:
    seed: int
    after_seed: int
    """The number of resets since the one that was given the seed."""
    steps: int
    ended: bool
    paid: int
    """The steps whose reward was not zero."""
    digest: str
    generators: str | None = None
    """A digest of the random generators that its reset drew from, if its steps drew nothing."""
    draws: str | None = None
    """A digest of all generators that it drew from, at its end. Empty if it drew from none."""
    flag: Literal["terminated", "truncated"] | None = field(default=None, metadata=OMIT_DEFAULT)


@dataclass(frozen=True)
class Recording:
    episodes: list[PlayedEpisode]
    tracks: dict[str, Track]
    action_space: Json
    seconds: float
    resets_early: bool | None = None
    """Whether a reset in mid-episode leaves nothing behind. None if that was not tried."""
    observation_space: Json = None
    unreadable: list[str] = field(default_factory=list)
    """The fields whose values could not be read, each with its type."""
    plain_only: bool = True
    """Whether only containers, arrays and attributes were read, as older golden files did."""
    logged_episodes: int | None = None
    """How many episodes the log has, if it was played from one."""
    own_actions: bool = False
    """Whether it chose its own actions, since it could not take the other side's."""

    @property
    def is_from_log(self) -> bool:
        return self.logged_episodes is not None


@dataclass(frozen=True)
class Repeatability:
    repeats: bool
    """Whether another process gives the same bits."""
    seed_use: SeedUse | None = None
    unrepeated_seeds: int | None = None
    """Of `SEEDING_TRIALS` seeds, those that gave one instance another episode the second time."""


@dataclass(frozen=True)
class Layout:
    """The elements of a field that is an array, over some episodes."""

    size: int
    used: str
    """For each element, or each block of a large field: "0" if it was always zero, else "1"."""


@dataclass(frozen=True)
class Summaries:
    """Episodes, each reduced to the same statistics."""

    blocks: list[list[str]]
    """The field and the statistic of each block of columns."""
    widths: list[int]
    values: Matrix
    steps: list[int]
    ended: list[bool]
    paid: list[int]
    opaque: list[str]
    """The fields that statistics cannot stand for: text, and arrays whose size varies."""
    layouts: dict[str, Layout] = field(default_factory=dict)
    """By field. Older golden files have none."""


@dataclass(frozen=True)
class Difference:
    field: str
    evidence: str
    seed: int | None = None
    after_seed: int = 0
    first_step: int | None = None
    max_error: float | None = None
    at_least: bool = False
    """Whether only block means were compared, so that single elements are off by more."""
    in_distribution: bool = False
    actions: list[Json] | None = None
    """The actions that lead there, if they are few."""


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    coverage: Coverage
    differences: list[Difference] = field(default_factory=list)
    detail: str = ""
    """A sentence on the largest error that was let pass, or on what is still in doubt."""
    why_distributions: str = ""
    """Why equal seeds could not settle it."""
    unrepeatable: list[str] = field(default_factory=list)
    """The sides that differ from themselves."""
    reduced: list[str] = field(default_factory=list)
    """The fields that were compared by block means, or on some of the time steps only."""
    needs_episodes: int | None = None
    """About how many episodes might settle an inconclusive comparison."""
    episode_s: float = 0.0
    """The time of an episode on both sides together."""
    fully_compared: int | None = None
    """For `close`: the episodes that were compared in every value, if some were not."""
    shortfall: Shortfall | None = None
    unreadable: list[str] = field(default_factory=list)
    """The fields whose values could not be read, each with its type."""
    skilled: Coverage | None = field(default=None, metadata=OMIT_DEFAULT)
    """The episodes of a searched policy, which are not part of `coverage`."""
    policy: str | None = field(default=None, metadata=OMIT_DEFAULT)
    """Its file, if only its play showed the differences."""
