"""The worker that is Ray's driver. It relays each connection on its socket to a new actor."""

import json
import socket
import socketserver
import threading
from typing import Any

from envmeter.errors import UsageError
from envmeter.model import LOCAL_RAY, Failure, Json, encode
from envmeter.worker import ray_start
from envmeter.worker.probe import Probe

CONNECT_S = 5


class Gateway(Probe):
    def load(self, address: str) -> None:
        """Check the address and the installation of Ray, without starting anything."""
        self.channel.enter("ray")
        self._address, self._ray = address, ray_start.load(address)
        host, _, port = address.removeprefix("ray://").rpartition(":")
        try:
            if host:  # Ray itself would keep trying for minutes.
                socket.create_connection((host.strip("[]"), int(port)), CONNECT_S).close()
        except OSError as error:
            raise UsageError(
                f"No Ray cluster answers at {address} ({error.strerror or error}). Check "
                "--ray-address, or give `local` to have one started."
            ) from None

    def open(self, packed: str, path: str, cpus: int) -> None:
        # Without this, Ray would kill an actor's reaper with the actor, before it has cleaned up.
        variables = {"RAY_kill_child_processes_on_worker_exit": "false"}
        try:
            ray_start.connect(self._address, {"working_dir": packed, "env_vars": variables}, cpus)
        except (ConnectionError, RuntimeError) as error:
            reason = str(error.__cause__ or error).strip().partition("\n")[0]
            if self._address != LOCAL_RAY:
                reason += " Run envmeter on one of the cluster's nodes, with the same versions of"
                reason += " Python and Ray, and with its token if it has one."
            raise UsageError(f"Cannot use Ray at {self._address}: {reason}") from None
        # Imported only now, since it needs the psutil that Ray brings.
        from envmeter.runner.ray.node_actor import NodeActor

        attributes = {"ray": self._ray, "actor_class": self._ray.remote(NodeActor)}
        relay = type("Relay", (_Relay,), attributes)
        server = socketserver.ThreadingUnixStreamServer(path, relay)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def node_cpus(self) -> list[float]:
        return [node["Resources"].get("CPU", 0.0) for node in self._ray.nodes() if node["Alive"]]

    def free_cpus(self) -> float:
        return float(self._ray.available_resources().get("CPU", 0))

    def close(self) -> None:
        self._ray.shutdown()


class _Relay(socketserver.StreamRequestHandler):
    """Serves one connection: starts an actor, and forwards each line of JSON to it."""

    ray: Any
    actor_class: Any

    def handle(self) -> None:
        actor = self.actor_class.options(num_cpus=json.loads(self.rfile.readline())).remote()
        placed = False
        try:
            for request in map(json.loads, self.rfile):
                # Once it is placed, the actor enforces the time-out, and Ray watches the actor.
                reply = self._ask(actor, request, None if placed else request["timeout"])
                self.wfile.write(json.dumps(reply).encode() + b"\n")
                placed = True
        finally:
            self.ray.kill(actor)

    def _ask(self, actor: Any, request: Json, timeout: float | None) -> Json:
        errors = self.ray.exceptions
        try:
            return self.ray.get(actor.handle.remote(request), timeout=timeout)
        except errors.GetTimeoutError:
            failure = Failure("unplaced", "the cluster had no room")
        except (errors.RayTaskError, errors.RuntimeEnvSetupError) as error:
            reason = str(error).strip().rpartition("\n")[2]
            failure = Failure("died", f"the node cannot hold a worker: {reason}")
        except errors.RayError as error:
            log = str(error)[-1000:]
            failure = Failure("lost", "its node, or the actor on it, was lost", log=log)
        return {"failure": encode(failure)}
