"""The base of all backends: their traits, how they build, and sizes that each may override."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from envmeter.adapters.base import Adapter, event_loop
from envmeter.adapters.registry import adapt
from envmeter.model import BackendSetup, Case, Work
from envmeter.targets import Instance, Source


class Sizing(NamedTuple):
    """What a backend's default sizes depend on."""

    cores: int
    cheap_step: bool = False
    most_envs: int = 256
    """How many instances there is room for."""

    @property
    def core_counts(self) -> list[int]:
        """Return all the cores, and a half and a quarter of them, to give a scaling curve."""
        fewer = (count for count in (self.cores // 2, self.cores // 4) if count > 1)
        return sorted({max(self.cores, 2), *fewer})

    @property
    def batch(self) -> int:
        """The one size of all vectors in a sweep."""
        return min(max(8, 2 * self.cores), self.most_envs)


class Backend:
    """One way to run a target. The runner reads the class; a worker builds with an instance."""

    workers_are: ClassVar[Literal["threads", "processes"] | None] = None
    """What each worker is, if it steps environments in a loop of its own."""
    independent = False
    """Whether the workers feed no single learner, so that the rate is only an upper bound."""
    own_code = False
    """Whether the backend runs another implementation than `loop`, and so may do different work."""
    process_per_env = False
    has_children = False
    """Whether the backend is one vector, whose environments are spread over several processes."""
    is_gymnasium_vector = False
    """Whether the backend puts single environments into a vector with Gymnasium's API."""
    pooled = False
    """Whether the backend takes `--batch-size`, `--pool-threads` and `--pool-affinity`."""
    remote = False
    """Whether the workers are on a cluster's nodes, each with a clock of its own."""
    takes_envs = True
    library: ClassVar[str | None] = None
    """A module that its workers import, beyond those of the target."""

    def __init__(self, source: Source, case: Case) -> None:
        self.source, self.case = source, case
        self.adapter = case.target.adapter or source.adapter
        self.decorate: Callable[[Any], Any] | None = None
        """For a backend with child processes: applied to each environment, in its child."""

    @classmethod
    def may_differ(cls) -> bool:
        """Return whether other code or versions may make its work differ from the loop's."""
        return cls.own_code or cls.remote

    @classmethod
    def processes(cls, case: Case) -> int:
        return case.workers if cls.workers_are == "processes" else 1

    @classmethod
    def loops(cls, case: Case) -> int:
        """Return the number of step loops, each of which steps `case.envs` environments."""
        return case.workers if cls.workers_are else 1

    @classmethod
    def total_envs(cls, case: Case) -> int:
        return cls.loops(case) * case.envs

    @classmethod
    def takes_workers(cls) -> bool:
        return cls.workers_are is not None

    @classmethod
    def worker_counts(cls, sizing: Sizing, asked: Sequence[int] | None) -> Sequence[int]:
        return [1]

    @classmethod
    def default_envs(cls, sizing: Sizing) -> list[int]:
        return [1]

    def prepare(self, closed: Adapter, timeout_s: float) -> BackendSetup:
        """Find what this backend needs for the target, or raise `Unsupported`.

        It runs once per study, and is given an instance of the target that has been closed.
        """
        return BackendSetup()

    def build(self, instance: Instance) -> Adapter:
        self.source.ready()
        make = self.source.make
        env = event_loop.call(make, instance) if self.source.is_async else make(instance)
        adapter = adapt(env, self.adapter)
        adapter.has_fixed_seed = "seed" in self.source.reset_args
        if adapter.batches_itself:
            adapter.size = instance.envs
        return adapter

    def describe(self, adapter: Adapter) -> Work:
        return self.source.identify(adapter.describe())

    def expression(self) -> str:
        """Return a Python expression that does what `build` does."""
        return self.source.code(self.case.envs)

    def code(self) -> str:
        """Return the code that a recommendation shows."""
        program = self.source.program(self.case.envs)
        return program or self.with_imports(f"envs = {self.expression()}")

    def with_imports(self, statement: str, *modules: str) -> str:
        """Prefix a statement with the target's setup code, and the imports that this lacks."""
        imports = [f"import {module}" for module in modules]
        needed = [line for line in imports if line not in self.source.setup.splitlines()]
        return "\n".join(filter(None, [self.source.setup, *dict.fromkeys(needed), statement]))
