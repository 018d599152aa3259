"""The `ray` backend: the workers of `processes`, each held by a Ray actor."""

from importlib.util import find_spec

from envmeter.adapters.base import Adapter
from envmeter.backends.processes import Processes
from envmeter.errors import Unsupported
from envmeter.model import BackendSetup


class Ray(Processes):
    remote = True
    module, worker_code = "ray", "ray.remote({}).remote()"

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        if not find_spec("ray"):
            raise Unsupported("Ray is not installed: add the `ray` extra")
        return super().prepare(closed, timeout_s)
