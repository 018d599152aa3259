"""The `shared` backend: envmeter's `SharedVectorEnv`, with many environments in each process."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from envmeter.backends.base import Sizing
from envmeter.backends.child_processes import make_env
from envmeter.backends.sync_vector import SyncVector
from envmeter.model import Case, Json
from envmeter.targets import Instance


class SharedVector(SyncVector):
    module, class_name = "envmeter", "SharedVectorEnv"
    has_children = True

    @classmethod
    def processes(cls, case: Case) -> int:
        return min(case.workers, case.envs) + 1

    @classmethod
    def takes_workers(cls) -> bool:
        return True

    @classmethod
    def worker_counts(cls, sizing: Sizing, asked: Sequence[int] | None) -> Sequence[int]:
        return asked or sizing.core_counts[-1:]

    def arguments(self) -> dict[str, Json]:
        return {"workers": self.case.workers}

    def env_fn(self, instance: Instance) -> Callable[[], Any]:
        return partial(make_env, self.case.target, instance)
