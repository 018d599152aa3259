"""The worker side of discovery: builds the target, identifies it and replays it."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import median

from envmeter.adapters.base import lasting_state
from envmeter.adapters.base.event_loop import runs_on_the_loop
from envmeter.adapters.generic import GenericEnv
from envmeter.adapters.gymnasium.env import GymnasiumEnv
from envmeter.backends.registry import BACKENDS
from envmeter.engine.discovery import pacing
from envmeter.engine.discovery.programs import ProgramLog
from envmeter.engine.discovery.results import (
    QUIET_RENDER_MODES,
    BackendSupport,
    FirstEpisode,
    Identity,
    StepCost,
)
from envmeter.errors import Unsupported
from envmeter.model.coverage import Patience
from envmeter.play.episodes import all_seeded
from envmeter.play.loop import EpisodeLoop
from envmeter.play.recording import fingerprint
from envmeter.play.script_driver import ScriptDriver
from envmeter.targets import Instance
from envmeter.worker import latency
from envmeter.worker.env_probe import EnvProbe
from envmeter.worker.forking import Preload
from envmeter.worker.packages import (
    changed_variables,
    imported_versions,
    installed_modules,
    library_modules,
)
from envmeter.worker.step_loop import StepLoop, merge
from envmeter.worker.threads import WorkerThreads

RESET_SAMPLE_S = 0.05
OTHER_SEED = 7919
SEED_PARAMETERS = ("seed", "random_seed", "random_state", "random")


class DiscoveryProbe(EnvProbe):
    holds_wrappers_still = True

    def build(self, index: int, seed: int) -> None:
        if not self.adapters:
            self._programs = ProgramLog()
            self.load()
        self.add_instance(Instance(index, seed))

    def identify(self) -> Identity:
        source, (name, adapter) = self.source, self.identified()
        self.case = replace(self.case, target=replace(self.case.target, adapter=name))
        resizable = source.resizable or adapter.batches_itself
        return Identity(
            adapter=name,
            work=source.identify(adapter.describe()),
            vector=adapter.vector,
            fixed_size=adapter.size if adapter.vector and not resizable else None,
            usual_envs=source.usual_envs,
            exclusive=source.exclusive or adapter.is_simulator,
            takes_index=source.takes_index,
            packages=imported_versions(),
            serial=adapter.serial,
            takes_seed=adapter.takes_seed(),
            seed_parameter=next((p for p in SEED_PARAMETERS if p in source.parameters), None),
            is_async=runs_on_the_loop(adapter.env),
            compiled=adapter.batches_itself,
            unseen=adapter.unseen,
            seeds_globals=adapter.seeds_globals,
            is_simulator=adapter.is_simulator,
            render_mode=_quiet_render_mode(adapter.env)
            if "render_mode" in source.parameters
            else None,
            notes=(*adapter.method_notes(), *lasting_state.note(self.held_still)),
        )

    def step_cost(self, seed: int) -> StepCost:
        """Time a step and a reset. A policy plays only where random actions would say little."""
        is_text = isinstance(self.adapters[0], GenericEnv) and self.case.play.chooses
        actor = self.actor if self.case.play.scripted or is_text else self.actor.at_random
        adapter = actor.driver(self.adapters[0])
        if isinstance(adapter, ScriptDriver):
            adapter.assign(0, 1, self.case.play.episodes)
        self.channel.enter("first_reset")
        adapter.reset(seed)
        actor.attach(adapter, seed)
        self.channel.enter("warm_up")
        self._loop = loop = StepLoop(adapter, self.channel.heartbeat)
        call_s = loop.warm_up().call_s
        return StepCost(call_s, median(latency.time_resets(loop, RESET_SAMPLE_S)))

    def vector_obstacle(self) -> str | None:
        """Say why Gymnasium's vectors cannot hold what the steps of `step_cost` returned, if so."""
        adapter = self.adapters[0]
        return adapter.vector_obstacle() if isinstance(adapter, GymnasiumEnv) else None

    def first_episode(self, longest_s: float, patience: Patience) -> FirstEpisode:
        """Play to an episode's end. Call it right after `step_cost`, whose last act is a reset."""
        self.channel.enter("step")
        loop, start, cpu_s = self._loop, time.perf_counter(), time.process_time()
        loop.start_counting(loop.adapter.size)
        played = loop.run(start + min(patience.seconds, longest_s), to_episode_end=True)
        calls_left = patience.steps - played.calls
        if not loop.at_episode_end and calls_left > 0 and longest_s > patience.seconds:
            more = loop.run(start + longest_s, most_calls=calls_left, to_episode_end=True)
            played = merge([played, more])
        cpu_s = time.process_time() - cpu_s
        return FirstEpisode(played.calls, played.seconds, loop.at_episode_end, cpu_s)

    def keeps_own_clock(self, call_s: float) -> bool:
        return pacing.keeps_own_clock(self._loop, call_s)

    def preload(self) -> Preload:
        return Preload(tuple(library_modules()), tuple(self.sources()), tuple(changed_variables()))

    def installed(self) -> list[str]:
        return installed_modules()

    def programs(self) -> list[str]:
        return self._programs.files()

    def time_close(self) -> float:
        """Close every instance, and return the seconds that one took."""
        start = time.perf_counter()
        self.close()
        return (time.perf_counter() - start) / len(self.adapters)

    def build_again(self, seed: int) -> None:
        """Build and close another instance, after the first was closed."""
        self.channel.enter("env_creation")
        self.backend.build(Instance(0, seed)).close()

    def support(self, name: str, timeout_s: float) -> BackendSupport:
        self.channel.enter("env_creation")
        if (only := self.source.backends) is not None and name not in only:
            return BackendSupport(refusal=f"this target runs only on: {', '.join(only)}")
        try:
            backend = BACKENDS[name](self.source, replace(self.case, backend=name))
            return BackendSupport(backend.prepare(self.adapters[0], timeout_s))
        except Unsupported as error:
            return BackendSupport(refusal=str(error))

    def replay_alone(self, seed: int, length: int) -> list[str]:
        return list(self._replay(0, seed, length))

    def replay_in_step(self, seed: int, length: int) -> list[str]:
        """Replay while a second instance takes a step after each step of the first."""
        first, second = self._replay(0, seed, length), self._replay(1, seed + OTHER_SEED, length)
        return [digest for digest, _ in zip(first, second, strict=True)]

    def replay_in_threads(self, seed: int, length: int) -> list[str]:
        """Replay while a second instance plays in another thread."""
        usual = sys.getswitchinterval()
        sys.setswitchinterval(1e-6)
        try:
            pool = WorkerThreads(2)
            return pool.run_all(lambda i: list(self._replay(i, seed + i * OTHER_SEED, length)))[0]
        finally:
            sys.setswitchinterval(usual)

    def begin_replay(self, seed: int, length: int) -> None:
        self._replaying = self._replay(0, seed, length)

    def next_timestep(self) -> str:
        return next(self._replaying)

    def _replay(self, instance: int, seed: int, length: int) -> Iterator[str]:
        self.channel.enter("replay")
        adapter, ignored = self.adapters[instance], self.case.play.ignore
        loop = EpisodeLoop(adapter, self.actor.at_random, self.channel.heartbeat, ignored=ignored)
        for timestep in islice(loop.timesteps(all_seeded(seed)), length):
            yield "".join(fingerprint(timestep))


def _quiet_render_mode(env: object) -> str | None:
    metadata = getattr(env, "metadata", None)
    offered = metadata.get("render_modes") or () if isinstance(metadata, dict) else ()
    return next((mode for mode in QUIET_RENDER_MODES if mode in offered), None)
