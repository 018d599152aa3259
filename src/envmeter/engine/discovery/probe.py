"""Builds the target once or twice, to learn what it is and what it can stand."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median

from envmeter.adapters import targets
from envmeter.adapters.base.protocol import Adapter
from envmeter.adapters.builders import Builder, builder_for
from envmeter.engine.replay import players, random_play
from envmeter.errors import Unsupported
from envmeter.model.codec import Json
from envmeter.model.work import Work
from envmeter.targets import addresses
from envmeter.targets.source import Instance
from envmeter.worker import latency
from envmeter.worker.packages import imported_versions, installed_modules
from envmeter.worker.script import Script
from envmeter.worker.server import Probe
from envmeter.worker.step_loop import StepLoop
from envmeter.worker.threads import Pool

GLANCE_S = 0.05
OTHER_SEED = 7919


@dataclass(frozen=True)
class Identity:
    adapter: str
    work: Work
    vector: bool = False
    fixed_size: int | None = None
    """The size of a vector that cannot be built in any other."""
    usual_envs: int | None = None
    exclusive: bool = False
    takes_index: bool = False
    packages: dict[str, str] | None = None


@dataclass(frozen=True)
class StepCost:
    call_s: float
    reset_s: float


@dataclass(frozen=True)
class BackendSupport:
    """What a backend needs for this target, or why it cannot run it."""

    options: dict[str, Json] | None = None
    refusal: str | None = None


class DiscoveryProbe(Probe):
    def load(self) -> None:
        self.channel.enter("python_imports")
        self._source = targets.resolve(self.case.target)
        self._script = self.hook("episode")
        self.hook("policy")  # A wrong address should stop the run now, and not fail each case.
        if "actions" in self.case.options:
            addresses.load(self.case.options["actions"], "--actions", or_data=True)
        self._instances: list[Adapter] = []

    def build(self, index: int, seed: int) -> None:
        self.channel.enter("env_creation")
        self._instances.append(Builder(self._source, self.case).build(Instance(index, seed)))

    def identify(self) -> Identity:
        source, adapter = self._source, self._instances[0]
        name = self.case.target.adapter or source.adapter
        if name is None:
            name = targets.detect(adapter.env)
            if name == "opaque" and not self.case.options.keys() & {"episode", "actions"}:
                raise targets.unknown_api(adapter.env)
            self.channel.enter("first_reset")
            if not self._script and (better := adapter.confirm()):
                name, self._instances[0] = better, targets.adapt(adapter.env, better)
        self.case = replace(self.case, target=replace(self.case.target, adapter=name))
        resizable = source.resizable or adapter.batches_itself
        return Identity(
            adapter=name,
            work=source.identify(self._instances[0].describe()),
            vector=adapter.vector,
            fixed_size=adapter.size if adapter.vector and not resizable else None,
            usual_envs=source.usual_envs,
            exclusive=source.exclusive,
            takes_index=source.takes_index,
            packages=imported_versions(),
        )

    def tempo(self, seed: int) -> StepCost:
        adapter = self._instances[0]
        if self._script:
            adapter = Script(adapter, self._script)
            adapter.deal(0, 1, self.case.options.get("episodes"))
        elif "actions" in self.case.options:
            moves, start = 10, time.perf_counter()
            self.replay_alone(seed, moves)
            return StepCost((time.perf_counter() - start) / moves, 0.0)
        self.channel.enter("first_reset")
        adapter.reset(seed)
        adapter.choose = adapter.random_actions(seed)
        self.channel.enter("warm_up")
        lane = StepLoop(adapter, self.channel.heartbeat)
        call_s = lane.warm_up().call_s
        return StepCost(call_s, median(latency.time_resets(lane, GLANCE_S)))

    def installed(self) -> list[str]:
        return installed_modules()

    def close(self) -> float:
        """Close every instance, and return the seconds that one took."""
        self.channel.enter("close")
        start = time.perf_counter()
        for adapter in self._instances:
            adapter.close()
            self.channel.heartbeat()
        return (time.perf_counter() - start) / len(self._instances)

    def offer(self, backend: str, timeout_s: float) -> BackendSupport:
        self.channel.enter("env_creation")
        try:
            builder = builder_for(self._source, replace(self.case, backend=backend))
            return BackendSupport(options=builder.prepare(self._instances[0], timeout_s))
        except Unsupported as error:
            return BackendSupport(refusal=str(error))

    def replay_alone(self, seed: int, moves: int) -> list[str]:
        return list(self._replay(0, seed, moves))

    def replay_in_step(self, seed: int, moves: int) -> list[str]:
        """The same replay, while a second instance makes a move after each of its moves."""
        both = zip(
            self._replay(0, seed, moves), self._replay(1, seed + OTHER_SEED, moves), strict=True
        )
        return [own for own, _ in both]

    def replay_in_threads(self, seed: int, moves: int) -> list[str]:
        """The same replay, racing against a second instance in another thread."""
        usual = sys.getswitchinterval()
        sys.setswitchinterval(1e-6)
        try:
            pool = Pool(2)
            return pool.together(lambda i: list(self._replay(i, seed + i * OTHER_SEED, moves)))[0]
        finally:
            sys.setswitchinterval(usual)

    def begin_replay(self, seed: int, moves: int) -> None:
        self._replaying = self._replay(0, seed, moves)

    def next_move(self) -> str:
        return next(self._replaying)

    def _replay(self, instance: int, seed: int, moves: int) -> Iterator[str]:
        self.channel.enter("replay")
        for digest in islice(
            random_play.digests(players.open_player(self._instances[instance], self.case), seed),
            moves,
        ):
            self.channel.heartbeat()
            yield digest
