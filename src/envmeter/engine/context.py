"""What every study has at hand while it runs."""

import math
from dataclasses import dataclass

from envmeter.model.case import Case
from envmeter.model.codec import encode
from envmeter.model.record import Machine
from envmeter.model.recorder import Recorder
from envmeter.model.trial import Failure, Trial
from envmeter.runner.local_host import LocalHost
from envmeter.runner.progress import Progress


@dataclass(frozen=True)
class Run:
    host: LocalHost
    recorder: Recorder
    progress: Progress

    @property
    def machine(self) -> Machine:
        return self.recorder.record.header.machine

    @property
    def cores(self) -> int:
        """The workers that it takes to use all usable cores."""
        return math.ceil(self.machine.usable_cores)

    def add(
        self,
        probe: str,
        case: Case,
        outcome: object,
        round: int = 0,
        seed: int | None = None,
        nodes: tuple[str, ...] = (),
    ) -> Trial:
        """Record a probe's result, or its `Failure`."""
        data, failure = (None, outcome) if isinstance(outcome, Failure) else (encode(outcome), None)
        self.recorder.add(trial := Trial(probe, case, round, seed, data, failure, nodes))
        return trial
