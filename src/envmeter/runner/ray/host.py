"""`RayHost` launches workers as a `LocalHost` does, but on the nodes of a Ray cluster."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from envmeter.errors import UsageError
from envmeter.model import LOCAL_RAY, Case, Failure, Json, Usage, decode
from envmeter.model.figures import counted
from envmeter.model.machine import THREAD_VARIABLES
from envmeter.runner import worker_settings
from envmeter.runner.calls import WorkerFailed, WorkerHandle
from envmeter.runner.local_host import LocalHost
from envmeter.runner.ray import code_bundle
from envmeter.runner.ray.gateway import Gateway
from envmeter.runner.ray.node_actor import Node, NodeActor

# Ray needs this long to start itself or an actor on a busy machine, however strict --timeout is.
MIN_START_S = 60.0
MIN_PLACEMENT_S = 20.0

NodeListener = Callable[[Node, Failure | None], None]
"""Called once for each node that is used, and once more if it is lost."""


class RemoteWorker(WorkerHandle):
    """The runner's handle on an actor, and on whichever worker the actor holds."""

    def __init__(self, path: Path, cpus: int, timeout: float, lost: NodeListener) -> None:
        self.timeout = timeout
        self.node: Node | None = None
        self.gone = False
        self._on_lost, self._reply_pending = lost, False
        self._socket = socket.socket(socket.AF_UNIX)
        self._lines = self._socket.makefile("rb")
        with suppress(OSError):  # `receive` reports the failure.
            self._socket.connect(str(path))
            self._socket.sendall(b"%d\n" % cpus)

    def post(self, request: Json) -> None:
        request = code_bundle.resolved(request)
        if self._reply_pending:  # Left unread, because another worker of the case had failed.
            with suppress(WorkerFailed):
                self.receive()
        self._reply_pending = True
        with suppress(OSError):
            self._socket.sendall(json.dumps({**request, "timeout": self.timeout}).encode() + b"\n")

    def receive(self) -> Json:
        self._reply_pending = False
        try:
            reply = json.loads(self._lines.readline())
        except (OSError, ValueError):
            self.gone = True
            raise WorkerFailed(Failure("lost", "the connection to the cluster was lost")) from None
        if "result" in reply:
            return reply["result"]
        failure = decode(Failure, reply["failure"])
        if failure.cause == "lost":
            self.gone = True
            if self.node:
                self._on_lost(self.node, failure)
        raise WorkerFailed(failure)

    def pause(self) -> None:
        with suppress(WorkerFailed):  # The next call fails in the same way.
            self.call(NodeActor.pause)

    def resume(self) -> None:
        with suppress(WorkerFailed):
            self.call(NodeActor.resume)

    def disconnect(self) -> None:
        self._lines.close()
        self._socket.close()


class RayHost:
    """Launches workers on Ray. Nothing is started or joined until `open`.

    The constructor only checks the address.
    """

    def __init__(self, host: LocalHost, address: str, subject: Case, on_node: NodeListener) -> None:
        self.timeout = host.timeout
        self._local, self._address, self._subject, self._on_node = host, address, subject, on_node
        self._socket = host.folder / "gateway"
        self._idle: list[RemoteWorker] = []
        self._reported: set[tuple[str, bool]] = set()
        self._lock = threading.RLock()
        self._cpus_each = 1
        try:
            self._gateway = host.launch(subject)
            self._gateway.timeout = max(host.timeout, MIN_START_S)
            self._gateway.call(Gateway.load, address)
        except WorkerFailed as error:
            raise _start_error(error) from None

    def open(
        self, cores: int, sources: Mapping[str, str], files: Iterable[str] = (), cpus_each: int = 1
    ) -> None:
        """Start a local Ray with `cores` CPUs, or join a cluster and send it the files."""
        self._cpus_each, packed = cpus_each, self._local.folder / "bundle"
        if self._address == LOCAL_RAY:
            path = tuple(worker_settings.import_path(self._subject.target))
            self._bundle = replace(code_bundle.pack(packed, {}), roots=path, mirrored=False)
        else:
            named = code_bundle.relative_paths(self._subject.target.args)
            named += [dataset.path] if (dataset := self._subject.target.dataset) else []
            named += [policy] if (policy := self._subject.play.policy_file) else []
            pickles = map(str, self._local.folder.glob("*/*.pickle"))
            self._bundle = code_bundle.pack(packed, sources, [*files, *pickles, *named])
        try:
            self._gateway.call(Gateway.open, str(packed), str(self._socket), cores)
        except WorkerFailed as error:
            raise _start_error(error) from None

    def capacity(self) -> int:
        """Return how many workers the nodes have CPUs for, whether those are free or not."""
        with self._lock:
            return sum(int(cpus // self._cpus_each) for cpus in self._node_cpus())

    def free_capacity(self) -> int:
        with self._lock:
            return min(
                self.capacity(), int(self._gateway.call(Gateway.free_cpus) // self._cpus_each)
            )

    def reserve(self, count: int) -> None:
        """Start actors until `count` are idle.

        A cluster given by its address has until the time-out to free CPUs, or to grow.
        """
        with self._lock:
            self._idle = [actor for actor in self._idle if _is_alive(actor)]
            if self._address == LOCAL_RAY and count > self.capacity():
                raise self._not_enough_cpus(count, sum(self._node_cpus()))
            timeout_s = max(self.timeout, MIN_PLACEMENT_S)
            connect = partial(RemoteWorker, self._socket, self._cpus_each, timeout_s)
            new_actors = [connect(self._report_node) for _ in range(count - len(self._idle))]
            opening = [(actor, actor.send(NodeActor.open, self._bundle)) for actor in new_actors]
            failure = None
            for actor, wait in opening:
                try:
                    actor.node = wait()
                except WorkerFailed as error:
                    failure = error.failure
                    actor.disconnect()
                else:
                    actor.nodes = (actor.node.name,)
                    self._report_node(actor.node, None)
                    self._idle.append(actor)
            if failure and failure.cause == "unplaced":
                reserved_cpus = len(self._idle) * self._cpus_each
                raise self._not_enough_cpus(
                    count, reserved_cpus + self._gateway.call(Gateway.free_cpus)
                )
            if failure:
                raise WorkerFailed(failure)

    @property
    def idle(self) -> int:
        return len(self._idle)

    def launch(self, case: Case) -> RemoteWorker:
        with self._lock:
            if not self._idle:
                self.reserve(1)
            actor = self._idle.pop()
        actor.timeout = self.timeout
        try:
            limits = {name: os.environ[name] for name in THREAD_VARIABLES if name in os.environ}
            actor.call(NodeActor.launch, case, str(Path.cwd()), limits)
        except WorkerFailed:
            actor.disconnect()
            raise
        return actor

    def stop(self, worker: RemoteWorker, *, gracefully: bool = False) -> None:
        """End the worker, and keep its actor for the next one."""
        with suppress(WorkerFailed):
            worker.call(NodeActor.stop, gracefully)
        if worker.gone:
            worker.disconnect()
        else:
            self._idle.append(worker)

    def meter(self, workers: list[RemoteWorker]) -> Callable[[], Usage]:
        for worker in workers:
            worker.call(NodeActor.start_meter)
        return lambda: Usage.total([worker.call(NodeActor.read_meter) for worker in workers])

    def memory_mb(self, workers: list[RemoteWorker]) -> float:
        return sum(worker.call(NodeActor.memory_mb) for worker in workers)

    def close(self) -> None:
        for actor in self._idle:
            with suppress(WorkerFailed):
                actor.call(NodeActor.close)
            actor.disconnect()
        with suppress(WorkerFailed):
            self._gateway.call(Gateway.close)
        self._local.stop(self._gateway)

    def _node_cpus(self) -> list[float]:
        return self._gateway.call(Gateway.node_cpus)

    def _report_node(self, node: Node, failure: Failure | None) -> None:
        if (event := (node.name, failure is None)) not in self._reported:
            self._reported.add(event)
            self._on_node(node, failure)

    def _not_enough_cpus(self, count: int, available: float) -> WorkerFailed:
        nodes, per_worker = self._node_cpus(), self._cpus_each
        together = f" ({per_worker} on one node for each worker)" if per_worker > 1 else ""
        message = (
            f"it needs {counted(count * per_worker, 'CPU')}{together}, and the cluster has "
            f"{available:g} available, of {sum(nodes):g} on {counted(len(nodes), 'node')}"
        )
        return WorkerFailed(Failure("unplaced", message))


def _is_alive(actor: RemoteWorker) -> bool:
    """Ping an idle actor, since its node may have been lost, and disconnect it if so."""
    with suppress(WorkerFailed):
        actor.call(NodeActor.ping)
    if actor.gone:
        actor.disconnect()
    return not actor.gone


def _start_error(error: WorkerFailed) -> UsageError:
    return UsageError(f"Ray could not be started or joined: {error.unless_usage().text()}")
