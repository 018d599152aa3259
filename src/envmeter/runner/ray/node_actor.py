"""The actor on a node. It holds one worker at a time, and passes the runner's calls on to it."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from envmeter.model import Case, Json, Machine, Usage, decode, encode
from envmeter.model.machine import THREAD_VARIABLES
from envmeter.runner import machine, usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_host import LocalHost
from envmeter.runner.ray.code_bundle import CodeBundle
from envmeter.worker.server import dispatch

UNPACKED = Path(__file__).parents[3]


@dataclass(frozen=True)
class Node:
    name: str
    machine: Machine


class NodeActor:
    def handle(self, request: Json) -> Json:
        """Answer as a worker would. The runner calls the other methods through this one."""
        try:
            if request["probe"] == [__name__, NodeActor.__name__]:
                return {"result": encode(dispatch(self, request))}
            self._worker.timeout = request["timeout"]
            self._worker.post(self._bundle.relocate(request, UNPACKED))
            return {"result": self._worker.receive()}
        except WorkerFailed as error:
            return {"failure": encode(error.failure)}

    def open(self, bundle: CodeBundle) -> Node:
        import ray

        self._bundle, self._local = bundle, LocalHost(0).__enter__()
        return Node(ray.get_runtime_context().get_node_id()[:8], machine.describe())

    def ping(self) -> None:
        """Do nothing, to show that the node is alive."""

    def launch(self, case: Case, folder: str, threads: dict[str, str]) -> None:
        """Launch a worker for the case. `folder` is the user's current directory.

        Ray limits an actor's threads. The worker gets the user's own limits, as a local one does.
        """
        for name in THREAD_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(threads)
        bundle = self._bundle
        case = decode(Case, bundle.relocate(encode(case), UNPACKED))
        Path(folder := bundle.place(folder, UNPACKED)).mkdir(parents=True, exist_ok=True)
        roots = tuple(bundle.place(root, UNPACKED) for root in bundle.roots)
        target = replace(case.target, python=sys.executable, roots=roots, folder=folder)
        self._worker = self._local.launch(replace(case, target=target))

    def stop(self, gracefully: bool) -> None:
        self._local.stop(self._worker, gracefully=gracefully)

    def pause(self) -> None:
        self._worker.pause()

    def resume(self) -> None:
        self._worker.resume()

    def start_meter(self) -> None:
        self._meter = usage.Meter([self._worker])

    def read_meter(self) -> Usage:
        return self._meter.read()

    def memory_mb(self) -> float:
        return usage.memory_mb([self._worker])

    def close(self) -> None:
        self._local.__exit__()
