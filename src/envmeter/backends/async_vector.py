"""The `async` backend: Gymnasium's `AsyncVectorEnv`, with a process for each environment."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from envmeter.adapters.base import Adapter
from envmeter.backends.child_processes import make_env, working_start
from envmeter.backends.sync_vector import SyncVector
from envmeter.model import BackendSetup, Case
from envmeter.targets import Instance


class AsyncVector(SyncVector):
    class_name = "AsyncVectorEnv"
    process_per_env = has_children = True

    @classmethod
    def processes(cls, case: Case) -> int:
        return case.envs + 1

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        setup = super().prepare(closed, timeout_s)
        arguments = working_start(self.case.target, timeout_s)
        if not _fits_shared_memory(closed.env.observation_space):
            arguments["shared_memory"] = False
        return replace(setup, vector_arguments=arguments)

    def env_fn(self, instance: Instance) -> Callable[[], Any]:
        return partial(make_env, self.case.target, instance, self.decorate)


def _fits_shared_memory(space: Any) -> bool:
    from gymnasium.vector.utils import create_shared_memory

    try:
        create_shared_memory(space)
    except Exception:  # Each kind of space refuses with an error of its own.
        return False
    return True
