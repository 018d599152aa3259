"""How much play a comparison of data needs for each verdict, and how long it may take."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from envmeter.engine import evidence, least_evidence
from envmeter.engine.equivalence.batch import Batch
from envmeter.model.clocks import Deadline
from envmeter.model.coverage import Patience

MOST_CHEAP_EPISODES = 2000
FIRST_BATCH_S = 2.0
SKILLED_EPISODES = 10


@dataclass(frozen=True)
class Effort:
    deadline: Deadline
    first_batch: Batch
    least_episodes: int
    """The whole episodes that `identical` and `close` need."""
    most_sampled: int | None = None
    """The episodes for the distributions, if the user has set them."""
    is_quick: bool = False
    """Whether it is a look ahead of a timing: one batch, and no comparison of spaces."""
    tries_distributions: bool = True
    any_difference_counts: bool = False
    """Whether the sides are known to share their random numbers on these episodes."""
    find_skill: Callable[[], str | None] = lambda: None
    """Returns the file of a policy that plays more episodes, once random play has agreed."""

    def skilled_batch(self, policy: str) -> Batch:
        count, seconds = SKILLED_EPISODES, self.deadline.left_s / 3
        return Batch(0, count, count, seconds, evidence.SKILLED_PATIENCE, policy=policy)

    @classmethod
    def thorough(
        cls, deadline: Deadline, episodes: int | None = None, episode_limit: int | None = None
    ) -> "Effort":
        """Ask for the least evidence, or for exactly the `episodes` that the user has set."""
        least, most = episodes or least_evidence.IDENTICAL_EPISODES, episodes or MOST_CHEAP_EPISODES
        patience = evidence.patience(deadline.seconds, episode_limit)
        batch = Batch(0, most, least, deadline.left_s / 2, patience, FIRST_BATCH_S)
        return cls(deadline, batch, least, episodes)

    @classmethod
    def quick(cls, episode_s: float, left_s: float, sampling_s: float) -> "Effort":
        """Ask for a look at one or two whole episodes, if the time that is left allows it."""
        seconds = min(max(2 * episode_s, 0.25), max(left_s / 8, 0.25))
        batch = Batch(0, 200, 2 if episode_s < 0.25 else 1, seconds, Patience(0, seconds), 0.05)
        if episode_s >= 0.25:
            batch = replace(batch, most=1)
        return cls(Deadline(3 * seconds + sampling_s), batch, 1, is_quick=True)

    @classmethod
    def replaying(cls, deadline: Deadline, witness: Batch) -> "Effort":
        """Ask for just the episodes that have already told two other sides apart."""
        batch = replace(witness, seconds=deadline.left_s / 2, pause_after_s=None, slot=0)
        return cls(deadline, batch, 0, any_difference_counts=True)
