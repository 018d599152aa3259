"""The context that a study runs in: its host, its recorder and its progress display."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import TYPE_CHECKING

from envmeter.engine import nodes
from envmeter.model import Case, Failure, Header, Machine, Trial, encode
from envmeter.model.clocks import Deadline
from envmeter.model.record import FORMAT
from envmeter.model.recorder import Recorder
from envmeter.options import BaseOptions, syntax_of
from envmeter.options.callables import display
from envmeter.options.shared import BUDGET_S
from envmeter.runner import machine
from envmeter.runner.calls import OutOfTime
from envmeter.runner.local_host import LocalHost
from envmeter.runner.progress import NoProgress, Progress
from envmeter.runner.ray.host import RayHost
from envmeter.runner.ray.node_actor import Node

if TYPE_CHECKING:
    from envmeter.engine.discovery.results import Discovery
    from envmeter.engine.search.shared import SharedSearch


@dataclass(frozen=True)
class Context:
    host: LocalHost
    recorder: Recorder
    progress: Progress
    deadline: Deadline = field(default_factory=lambda: Deadline(BUDGET_S))
    """When the study's budget is spent."""
    discovered: "tuple[Case, Discovery] | None" = None
    """What an audit has found out about its target, which its studies need not find out again."""
    shared_search: "SharedSearch | None" = None
    """In an audit, the one search for a policy that `check` and `reward` both use."""

    def stop_if_out_of_time(self) -> None:
        """Raise `OutOfTime` if the budget is spent. Call it before starting a piece of work."""
        if self.deadline.has_passed:
            raise OutOfTime

    @property
    def machine(self) -> Machine:
        return self.recorder.record.header.machine

    @property
    def cores(self) -> int:
        """The number of workers needed to use all usable cores."""
        return math.ceil(self.machine.usable_cores)

    def unrecorded(self) -> "Context":
        """A silent context, for work of which only a summary belongs in the record."""
        recorder = Recorder(self.recorder.record.header, saved=False)
        return replace(self, recorder=recorder, progress=NoProgress())

    def add(
        self,
        probe: str,
        case: Case,
        outcome: object,
        round: int = 0,
        seed: int | None = None,
        nodes: tuple[str, ...] = (),
        key: object = None,
    ) -> Trial:
        """Record a probe's result, or its `Failure`."""
        data, failure = (None, outcome) if isinstance(outcome, Failure) else (outcome, None)
        trial = Trial(probe, case, round, seed, data, failure, nodes, encode(key))
        self.recorder.add(trial)
        return replace(trial, data=encode(data))

    @contextmanager
    def cluster(self, address: str | None, subject: Case) -> Iterator[RayHost | None]:
        """Yield a host for the cluster at the address, not yet connected; None without one."""
        if address is None:
            yield None
            return

        def on_node(node: Node, failure: Failure | None) -> None:
            self.add(nodes.PROBE, subject, failure or node.machine, nodes=(node.name,))

        self.progress.stage("looking for Ray")
        yield (cluster := RayHost(self.host, address, subject, on_node))
        cluster.close()  # After an error, the local host ends the gateway, and Ray ends its actors.


def new_header(study: str, options: BaseOptions, name: str = "") -> Header:
    settings = options.settings()
    for key, value in settings.items():
        if value and syntax_of(options.declared()[key].hint).is_code:
            settings[key] = display(value)
    started = datetime.now(timezone.utc).isoformat(timespec="seconds")
    return Header(FORMAT, study, started, settings, machine.describe(), name)
