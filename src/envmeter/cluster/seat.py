"""The actor on a node. It holds one worker at a time, and passes the runner's calls on to it."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from envmeter.cluster.luggage import Luggage
from envmeter.model.case import Case
from envmeter.model.codec import Json, decode, encode
from envmeter.model.record import Machine
from envmeter.runner import machine, usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.fleet import Fleet
from envmeter.worker.server import dispatch

UNPACKED = Path(__file__).parents[2]


@dataclass(frozen=True)
class Node:
    name: str
    machine: Machine


class Seat:
    def handle(self, request: Json) -> Json:
        """Answer as a worker would. The runner calls the other methods through this one."""
        try:
            if request["probe"] == [__name__, Seat.__name__]:
                return {"result": encode(dispatch(self, request))}
            self._worker.timeout = request["timeout"]
            self._worker.post(self._luggage.relocate(request, UNPACKED))
            return {"result": self._worker.receive()}
        except WorkerFailed as error:
            return {"failure": encode(error.failure)}

    def open(self, luggage: Luggage) -> Node:
        import ray

        self._luggage, self._fleet = luggage, Fleet(0).__enter__()
        return Node(ray.get_runtime_context().get_node_id()[:8], machine.describe())

    def ping(self) -> None:
        """Do nothing, to show that the node is alive."""

    def launch(self, case: Case, folder: str) -> None:
        """`folder` is the user's current one."""
        luggage = self._luggage
        case = decode(Case, luggage.relocate(encode(case), UNPACKED))
        Path(folder := luggage.place(folder, UNPACKED)).mkdir(parents=True, exist_ok=True)
        roots = tuple(luggage.place(each, UNPACKED) for each in luggage.roots)
        target = replace(case.target, python=sys.executable, roots=roots, folder=folder)
        self._worker = self._fleet.launch(replace(case, target=target))

    def dismiss(self, gently: bool) -> None:
        self._fleet.dismiss(self._worker, gently=gently)

    def pause(self) -> None:
        self._worker.pause()

    def resume(self) -> None:
        self._worker.resume()

    def start_meter(self) -> None:
        self._meter = usage.Meter([self._worker])

    def read_meter(self) -> usage.Usage:
        return self._meter.read()

    def memory_mb(self) -> float:
        return usage.memory_mb([self._worker])

    def close(self) -> None:
        self._fleet.__exit__()
