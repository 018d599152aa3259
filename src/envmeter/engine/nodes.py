"""What studies that run on Ray have in common: the option, and the nodes in record and report."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from envmeter.engine.analysis import listed
from envmeter.engine.context import Run
from envmeter.errors import UsageError
from envmeter.model.case import Case
from envmeter.model.codec import Json, decode, encode
from envmeter.model.figures import counted
from envmeter.model.record import Machine, Record
from envmeter.model.report import Finding
from envmeter.model.trial import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.ray.host import RayHost
from envmeter.runner.ray.node_actor import Node
from envmeter.studies.options import flag
from envmeter.worker.ray_start import LOCAL

PROBE = "node"
MOST_PASSES = 10
TOOK_NODES_DOWN = Failure("died", "two nodes were lost while it ran, so it was not tried again")

_HOST_AND_PORT = re.compile(r"(?:ray://)?(?:[\w.-]{1,253}|\[[\da-fA-F:.]+\]):(\d{1,5})", re.ASCII)


def address(name: str, value: object) -> str:
    text = str(value).strip()
    if text.lower() in (LOCAL, "auto"):
        return text.lower()
    if not (match := _HOST_AND_PORT.fullmatch(text)) or int(match[1]) > 65535:
        raise UsageError(f"{flag(name)} takes HOST:PORT, auto or local, not {text!r:.60}.")
    return text


@contextmanager
def cluster(run: Run, ray_address: str | None, subject: Case) -> Iterator[RayHost | None]:
    """The cluster at that address, not yet opened; or None for no address."""
    if ray_address is None:
        yield None
        return

    def witness(node: Node, failure: Failure | None) -> None:
        run.add(PROBE, subject, failure or node.machine, nodes=(node.name,))

    run.progress.stage("looking for Ray")
    yield (found := RayHost(run.host, ray_address, subject, witness))
    found.close()  # After an error the host ends the gateway, and Ray its actors.


def spread(
    on: RayHost, work: Callable[[int], bool], *, exactly: int | None = None, most: int
) -> Failure | None:
    """Call `work(seats)` until it says that it is done, and not cut short by a lost node.

    Unless the user asked for an exact number, it gets the seats that are free.
    """
    try:
        wanted = exactly or max(1, min(on.free_room(), most))
        try:
            on.reserve(wanted)
        except WorkerFailed:
            if exactly or not on.idle:
                raise
        for _ in range(MOST_PASSES):
            if work(min(wanted, on.idle)):
                return None
            on.reserve(1)
    except WorkerFailed as error:
        return error.failure
    return Failure("lost", "nodes kept being lost, so the rest was given up")


class Losses:
    """A trial that takes its node down with it must not go on to take the whole cluster."""

    def __init__(self) -> None:
        self._nodes: dict[object, set[str]] = {}

    def __contains__(self, trial: object) -> bool:
        return trial in self._nodes

    def blame(self, trial: object, nodes: tuple[str, ...]) -> bool:
        """Note a loss. Returns whether the trial has now been on two nodes that were lost."""
        self._nodes.setdefault(trial, set()).update(nodes)
        return len(self._nodes[trial]) > 1


def machines(record: Record) -> dict[str, Json]:
    found = [each for each in record.of(PROBE) if not each.failure]
    return {name: encode(decode(Machine, each.data)) for each in found for name in each.nodes}


def findings(record: Record) -> list[Finding]:
    if not (used := machines(record)):
        return []
    kinds = (f"{each['cpu']} with {each['usable_cores']:g} cores" for each in used.values())
    found = [
        Finding("cluster", "info", f"Ray ran on {counted(len(used), 'node')}: {listed(kinds)}.")
    ]
    if lost := [name for each in record.of(PROBE) if each.failure for name in each.nodes]:
        message = (
            f"Lost during the run: node {listed(lost)}, or an actor on it. A round that was being "
            "timed there is left out, and other trials were tried again. Ray's logs say why."
        )
        found.append(Finding("node-lost", "warning", message))
    return found
