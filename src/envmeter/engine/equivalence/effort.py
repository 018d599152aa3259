"""How much play a comparison of data gets."""

from dataclasses import dataclass

from envmeter.engine.equivalence.probe import Extent


@dataclass(frozen=True)
class Effort:
    seconds: float
    """For all of it. The distributions get half of this at least."""
    extent: Extent
    episodes: int | None = None
    """The most episodes for the distributions."""
    is_quick: bool = False

    @property
    def following_s(self) -> float:
        """The time for playing a recording's episodes again, on a side that may be slower."""
        return 1.5 * self.extent.most_s

    @classmethod
    def thorough(cls, budget_s: float, episodes: int | None = None) -> "Effort":
        """Ten episodes or more from equal seeds, or exactly `episodes`."""
        if episodes:
            return cls(budget_s, Extent(budget_s / 3, episodes, episodes, 0, 0.0), episodes)
        return cls(budget_s, Extent(budget_s / 6, 2000, 10, 20_000, 0.3))

    @classmethod
    def quick(cls, episode_s: float, budget_s: float) -> "Effort":
        """A look ahead of a timing, with a whole episode if the timing's budget allows it."""
        most_s = min(max(2 * episode_s, 0.25), budget_s / 8)
        return cls(
            1.5, Extent(most_s, 200, 2 if episode_s < 0.25 else 1, 2000, 0.05), is_quick=True
        )
