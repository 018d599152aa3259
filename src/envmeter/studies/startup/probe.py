"""Goes through start-up one phase at a time, with a clock or with a profiler, never both."""

import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from envmeter.adapters.base import tensors, wrappers
from envmeter.adapters.base.protocol import Adapter
from envmeter.backends.base import Backend
from envmeter.errors import UsageError
from envmeter.studies.startup.import_timer import ImportTimer
from envmeter.targets import addresses
from envmeter.targets.resolve import resolve
from envmeter.targets.source import EXIT_STACK, Instance, parameters
from envmeter.worker.packages import imported_versions
from envmeter.worker.probe import Probe
from envmeter.worker.profiled_functions import Function, functions

CONFIG_PARAMETERS = ("cfg", "config")
KEPT_IMPORTS = 300


@dataclass(frozen=True)
class Step:
    """One phase done."""

    seconds: float
    importing_s: float
    following: str | None


@dataclass(frozen=True)
class StartupDetails:
    envs: int
    sub_timings: dict[str, float]
    imports: dict[str, tuple[float, ...]]
    packages: dict[str, str]


class StartupProbe(Probe):
    def begin(
        self, seed: int, profiled: bool, hooks: dict[str, str], sized: bool
    ) -> tuple[float, ...]:
        """Returns when the interpreter was up, and when the standard library had been loaded.

        `hooks` holds the addresses of `config` and `launch`. `sized` says that --envs was given.
        """
        self._seed, self._profiled, self._addresses, self._sized = seed, profiled, hooks, sized
        self._profiles: dict[str, Any] = {}
        self._adapters: list[Adapter] = []
        self._config: Any = None
        self._phases: dict[str, Callable[[], None]] = {"python_imports": self._import}
        self._imports = ImportTimer()
        stamps: tuple[float, ...] = sys.modules["__main__"].STAMPS
        return stamps

    def perform(self, phase: str) -> Step:
        self.channel.enter(phase)
        if phase == "first_step":  # Sampling actions is not the environment's work.
            for adapter in self._adapters:
                adapter.choose = adapter.random_actions(self._seed)
        work, imports = self._phases.pop(phase), self._imports
        with self._profile(phase):
            all_s, ours_s, start = imports.seconds, imports.ours_s, time.perf_counter()
            work()
            tensors.synchronise()
            seconds = time.perf_counter() - start
        ours_s = imports.ours_s - ours_s
        following = next(iter(self._phases), None)
        return Step(seconds - ours_s, imports.seconds - all_s - ours_s, following)

    def better_adapter(self) -> str | None:
        return self._adapters[0].confirm()

    def details(self) -> StartupDetails:
        modules = self._imports.modules
        slowest = sorted(modules, key=lambda name: -modules[name][1])[:KEPT_IMPORTS]
        return StartupDetails(
            envs=sum(adapter.size for adapter in self._adapters),
            sub_timings=self._adapters[0].sub_timings() if self._adapters else {},
            imports={name: modules[name] for name in slowest},
            packages=imported_versions(),
        )

    def hot_functions(self, more: tuple[str, ...]) -> dict[str, list[Function]]:
        """In the environment's own packages, and in `more`."""
        kinds = [type(layer) for each in self._adapters[:1] for layer in wrappers.layers(each.env)]
        modules = [*(kind.__module__ for kind in kinds[-1:]), *self._own_modules]
        # Our demos are environments like any other, though the rest of our package is not.
        roots = {
            name if name.startswith("envmeter.") else name.partition(".")[0] for name in modules
        }

        def is_own(module: str) -> bool:
            return any(
                module == root or module.startswith((f"{root}.", f"{root}_"))
                for root in (*roots, *more)
            )

        return {phase: functions(profile, is_own) for phase, profile in self._profiles.items()}

    def _profile(self, phase: str) -> Any:
        if not self._profiled:
            return nullcontext()
        import cProfile

        return self._profiles.setdefault(phase, cProfile.Profile())

    def _import(self) -> None:
        self._source = source = resolve(self.case.target)
        self._hooks = {
            name: addresses.load(each, f"--{name}") for name, each in self._addresses.items()
        }
        owners = [
            source.module,
            *(getattr(hook, "__module__", None) for hook in self._hooks.values()),
        ]
        self._own_modules = [name for name in owners if name]

        stages, source.pending = source.pending, {}
        stages |= {"task_config": self._configure} if "config" in self._hooks else {}
        stages |= {"app_launch": self._launch} if "launch" in self._hooks else {}
        self._phases = {
            name: stages[name] for name in ("task_config", "app_launch") if name in stages
        }
        self._phases["env_creation"] = self._create
        self._phases["first_reset"] = lambda: self._for_each(lambda each: each.reset(self._seed))
        self._phases["first_step"] = lambda: self._for_each(lambda each: each.advance(1))
        self._phases["close"] = lambda: self._for_each(lambda each: each.close())

    def _configure(self) -> None:
        self._config = self._hooks["config"]()
        wanted = (name for name in CONFIG_PARAMETERS if name in self._source.parameters)
        if name := next(wanted, None):
            self._source.args[name] = self._config

    def _launch(self) -> None:
        launch = self._hooks["launch"]
        context = (
            launch(self._config) if parameters(launch) and self._config is not None else launch()
        )
        if not hasattr(context, "__enter__"):
            raise UsageError("--launch must give a context manager: use contextlib.contextmanager.")
        EXIT_STACK.enter_context(context)

    def _create(self) -> None:
        """A vector of the size asked for where the target can be one, or else that many."""
        envs = self.case.envs if self._sized else self._source.usual_envs or 1
        backend = Backend(self._source, self.case)
        while (built := sum(each.size for each in self._adapters)) < envs:
            self._adapters.append(backend.build(Instance(built, self._seed + built, envs)))

    def _for_each(self, work: Callable[[Adapter], object]) -> None:
        for adapter in self._adapters:
            work(adapter)
