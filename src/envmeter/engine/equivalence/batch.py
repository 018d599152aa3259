"""A batch: a run of episodes that each side plays on one new instance."""

from dataclasses import dataclass

from envmeter.model.coverage import Patience

AMPLE_STEPS, AMPLE_S = 20_000, 0.3
"""Cheap episodes go on past the least number, until either of these."""


@dataclass(frozen=True)
class Batch:
    first: int
    """The number of its first episode. Episodes 2n and 2n + 1 share a seed."""
    most: int
    least: int
    seconds: float
    """Play is cut off after this long, even in mid-episode."""
    patience: Patience
    pause_after_s: float | None = None
    """If it takes longer than this, it ends early, and leaves the rest to other batches."""
    slot: int = 0
    """Which of a side's workers plays it."""
    actions_file: str | None = None
    """A file of recorded episodes, numbered from `actions_first` on, to replay."""
    actions_first: int = 0
    policy: str | None = None
    """The file of a searched policy, which plays in place of random actions."""

    def is_done(self, episodes: int, steps: int, seconds: float) -> bool:
        """Return whether to stop after so much play."""
        is_ample = steps >= AMPLE_STEPS or seconds >= AMPLE_S
        if episodes >= self.most or (episodes >= self.least and is_ample):
            return True
        is_slow = self.pause_after_s is not None and seconds > self.pause_after_s
        return is_slow and episodes % 2 == 0
