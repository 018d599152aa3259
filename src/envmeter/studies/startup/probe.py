"""The worker side of `startup`: runs each phase under a clock or a profiler, never both."""

import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from envmeter.adapters.base import Adapter, tensors, wrappers
from envmeter.backends.base import Backend
from envmeter.errors import UsageError
from envmeter.studies.startup import isaac_functions
from envmeter.studies.startup.import_timer import ImportTimer
from envmeter.targets import EXIT_STACK, Instance, addresses, parameters
from envmeter.targets.resolve import resolve
from envmeter.worker.packages import imported_versions
from envmeter.worker.probe import Probe
from envmeter.worker.profiled_functions import Function, functions

CONFIG_PARAMETERS = ("cfg", "config")
KEPT_IMPORTS = 300


@dataclass(frozen=True)
class PhaseResult:
    seconds: float
    importing_s: float
    next_phase: str | None
    parts_s: float
    """The sum of the parts of its creation that the environment has timed itself."""


@dataclass(frozen=True)
class StartupDetails:
    envs: int
    sub_timings: dict[str, float]
    imports: dict[str, tuple[float, ...]]
    packages: dict[str, str]


class StartupProbe(Probe):
    _as_isaac_3 = False

    def begin(
        self, seed: int, profiled: bool, hooks: dict[str, str], sized: bool
    ) -> tuple[float, ...]:
        """Return the times at which the interpreter was up and the standard library was loaded.

        `hooks` holds the addresses of `config` and `launch`. `sized` says that --envs was given.
        """
        self._seed, self._profiled, self._addresses, self._sized = seed, profiled, hooks, sized
        self._profiles: dict[str, Any] = {}
        self._adapters: list[Adapter] = []
        self._config: Any = None
        self._sub_timings: dict[str, float] = {}
        self._phases: dict[str, Callable[[], None]] = {"python_imports": self._import}
        self._imports = ImportTimer()
        stamps: tuple[float, ...] = sys.modules["__main__"].STAMPS
        return stamps

    def follow_isaac_3(self) -> None:
        """Profile a task of Isaac Lab as its own benchmark does."""
        self._as_isaac_3 = self.case.target.address.startswith(("isaaclab:", "Isaac-"))
        if self._as_isaac_3:
            isaac_functions.import_as_its_command_does()

    def perform(self, phase: str) -> PhaseResult:
        self.channel.enter(phase)
        if phase == "first_step":  # Loading a policy and sampling are not the environment's work.
            self._prepare_actions()
        work, imports = self._phases.pop(phase), self._imports
        with self._profile(phase):
            all_s, ours_s, start = imports.seconds, imports.ours_s, time.perf_counter()
            work()
            tensors.synchronise()
            seconds = time.perf_counter() - start
        ours_s = imports.ours_s - ours_s
        if phase == "env_creation":
            self._sub_timings = self._adapters[0].sub_timings()
        next_phase = next(iter(self._phases), None)
        importing_s = imports.seconds - all_s - ours_s
        return PhaseResult(
            seconds - ours_s, importing_s, next_phase, sum(self._sub_timings.values())
        )

    def better_adapter(self) -> str | None:
        return self._adapters[0].confirm()

    def details(self) -> StartupDetails:
        modules = self._imports.modules
        slowest = sorted(modules, key=lambda name: -modules[name][1])[:KEPT_IMPORTS]
        envs = sum(adapter.size for adapter in self._adapters)
        imports: dict[str, tuple[float, ...]] = {name: modules[name] for name in slowest}
        return StartupDetails(envs, self._sub_timings, imports, imported_versions())

    def hot_functions(self, more: tuple[str, ...]) -> dict[str, list[Function]]:
        """List each phase's profiled functions in the environment's own packages and in `more`."""
        if self._as_isaac_3:
            return {phase: isaac_functions.functions(p) for phase, p in self._profiles.items()}
        kinds = [
            type(layer) for adapter in self._adapters[:1] for layer in wrappers.layers(adapter.env)
        ]
        modules = [*(kind.__module__ for kind in kinds[-1:]), *self._own_modules]
        # Our demos are environments like any other, though the rest of our package is not.
        roots = {name if name.startswith("envmeter.") else name.split(".")[0] for name in modules}
        roots.update(more)
        prefixes = tuple(root + separator for root in roots for separator in "._")

        def is_own(module: str) -> bool:
            return module in roots or module.startswith(prefixes)

        return {phase: functions(profile, is_own) for phase, profile in self._profiles.items()}

    def _profile(self, phase: str) -> Any:
        if not self._profiled:
            return nullcontext()
        from envmeter.worker.thread_profile import ThreadProfile

        return self._profiles.setdefault(phase, ThreadProfile())

    def _import(self) -> None:
        self._source = source = resolve(self.case.target)
        source.heartbeat = self.channel.heartbeat
        self._hooks = {key: addresses.load(at, f"--{key}") for key, at in self._addresses.items()}
        hook_modules = [getattr(hook, "__module__", None) for hook in self._hooks.values()]
        self._own_modules = [name for name in (source.module, *hook_modules) if name]

        stages, source.pending = source.pending, {}
        if "config" in self._hooks:
            stages["task_config"] = self._configure
        if "launch" in self._hooks:
            stages["app_launch"] = self._launch
        self._phases = {key: stages[key] for key in ("task_config", "app_launch") if key in stages}
        self._phases["env_creation"] = self._create
        self._phases["first_reset"] = self._reset
        self._phases["first_step"] = self._step
        self._phases["close"] = lambda: self._for_each(lambda adapter: adapter.close())

    def _configure(self) -> None:
        self._config = self._hooks["config"]()
        wanted = (name for name in CONFIG_PARAMETERS if name in self._source.parameters)
        if name := next(wanted, None):
            self._source.args[name] = self._config

    def _launch(self) -> None:
        launch = self._hooks["launch"]
        takes_config = parameters(launch) and self._config is not None
        context = launch(self._config) if takes_config else launch()
        if not hasattr(context, "__enter__"):
            raise UsageError("--launch must give a context manager: use contextlib.contextmanager.")
        EXIT_STACK.enter_context(context)

    def _create(self) -> None:
        """Build one vector of the requested size if the target can, or else that many instances."""
        envs = self.case.envs if self._sized else self._source.usual_envs or 1
        backend = Backend(self._source, self.case)
        while (built := sum(adapter.size for adapter in self._adapters)) < envs:
            self._adapters.append(backend.build(Instance(built, self._seed + built, envs)))

    def _reset(self) -> None:
        """Reset, unless a script or a log makes its own resets, which count as its first step."""
        if not self.case.play.scripted:
            self._for_each(lambda adapter: adapter.reset(self._seed))

    def _prepare_actions(self) -> None:
        from envmeter.play.loading import load_actor  # Import late, since imports are being timed.

        actor = load_actor(self.case.play, self.channel.heartbeat)
        self._drivers = list(map(actor.driver, self._adapters))
        for driver in self._drivers:
            actor.attach(driver, self._seed)

    def _step(self) -> None:
        for driver in self._drivers:
            driver.advance(1)

    def _for_each(self, work: Callable[[Adapter], object]) -> None:
        for adapter in self._adapters:
            work(adapter)
