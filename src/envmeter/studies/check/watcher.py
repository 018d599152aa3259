"""The base of the checks that observe the first play, and so need no play of their own."""

from abc import ABC, abstractmethod

from envmeter.model import Code
from envmeter.model.coverage import Coverage
from envmeter.play.differences import Evidence, Place
from envmeter.play.episodes import TimeStep
from envmeter.play.loop import EpisodeLoop
from envmeter.studies.check.results import Result


class BaseWatcher(ABC):
    code: Code
    """The code of the finding for its fault."""

    def __init__(self, loop: EpisodeLoop) -> None:
        self.loop = loop
        self.fault: Evidence | None = None

    @abstractmethod
    def fault_in(self, timestep: TimeStep) -> str | None:
        """Say what is wrong with a reset or a step, if anything is."""

    def __call__(self, timestep: TimeStep) -> None:
        if self.fault is None and (text := self.fault_in(timestep)):
            self.fault = Evidence(Place.of(timestep), text)

    def result(self, coverage: Coverage) -> Result:
        """Return what it found, once the play is over."""
        return Result(self.code, f"In seeded play, {self.fault}.") if self.fault else Result()
