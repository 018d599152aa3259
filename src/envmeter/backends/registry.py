"""The backends by name, in the order of a report's rows."""

from envmeter.backends.async_vector import AsyncVector
from envmeter.backends.base import Backend
from envmeter.backends.envpool import AsyncEnvPool, EnvPool
from envmeter.backends.loop import Loop
from envmeter.backends.native import Native
from envmeter.backends.processes import Processes
from envmeter.backends.ray import Ray
from envmeter.backends.sessions import Sessions
from envmeter.backends.shared import SharedVector
from envmeter.backends.sync_vector import SyncVector
from envmeter.backends.threads import Threads

BACKENDS: dict[str, type[Backend]] = {
    "loop": Loop,
    "sync": SyncVector,
    "async": AsyncVector,
    "shared": SharedVector,
    "native": Native,
    "envpool": EnvPool,
    "envpool-async": AsyncEnvPool,
    "threads": Threads,
    "processes": Processes,
    "ray": Ray,
    "sessions": Sessions,
}


def implementation(backend: str) -> str:
    """Name the backend whose environment code `backend` runs. For most, that is `loop`."""
    return backend.removesuffix("-async") if BACKENDS[backend].own_code else "loop"
