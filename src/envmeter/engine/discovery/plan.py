"""Runs discovery from the main process. Only building the target must succeed."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from envmeter.backends.registry import BACKENDS
from envmeter.engine import evidence
from envmeter.engine.context import Context
from envmeter.engine.discovery import interference
from envmeter.engine.discovery.probe import OTHER_SEED, DiscoveryProbe
from envmeter.engine.discovery.results import MEMORY_SHARE, PROBE, BackendSupport, Discovery
from envmeter.model import Case
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker

REPLAY_S = 0.05
REPLAY_LENGTHS = (6, 200)


def discover(
    context: Context,
    case: Case,
    seed: int,
    backends: Iterable[str] = (),
    *,
    concurrency: bool,
    episode_s: float = 0.0,
) -> Discovery | None:
    """Inspect a case's target and record the result. Return None if it could not be built.

    With `concurrency`, also test whether several instances can run at once without interference.
    With `episode_s`, also learn what timing needs, and play an episode for at most that long.
    """
    backends = list(backends)
    if shared := _already_discovered(context, case, backends):
        context.add(PROBE, case, replace(shared, preload=None), seed=seed)
        return shared
    context.progress.stage("looking at the environment")
    try:
        with context.host.worker(case) as worker:
            discovery = _Discoverer(context, case, seed, worker).run(
                backends, concurrency, episode_s
            )
    except WorkerFailed as error:
        context.add(PROBE, case, error.unless_usage(), seed=seed)
        return None
    context.add(PROBE, case, replace(discovery, preload=None), seed=seed)
    return discovery


def _already_discovered(context: Context, case: Case, backends: list[str]) -> Discovery | None:
    """Return an audit's discovery of this case, if it tried all these backends."""
    if context.discovered is None:
        return None
    discovered_case, discovery = context.discovered
    without_list = replace(discovered_case, play=replace(discovered_case.play, actions=None))
    is_same = case in (discovered_case, without_list)
    return discovery if is_same and discovery.support.keys() >= set(backends) else None


class _Discoverer:
    def __init__(self, context: Context, case: Case, seed: int, worker: LocalWorker) -> None:
        self._context, self._case, self._seed, self._worker = context, case, seed, worker

    def run(self, backends: Iterable[str], concurrency: bool, episode_s: float) -> Discovery:
        self._worker.call(DiscoveryProbe.build, 0, self._seed)
        building_s = time.perf_counter() - self._worker.launched
        identity = self._worker.call(DiscoveryProbe.identify)
        discovery = self._discovery = Discovery(identity, building_s=building_s)
        self._timeout_s = discovery.timeout_s(self._context.host.timeout)
        self._case = replace(self._case, target=discovery.adapted(self._case.target))
        vector_obstacle = None
        with self._best_effort():
            discovery.step_cost = self._worker.call(DiscoveryProbe.step_cost, self._seed)
            vector_obstacle = self._worker.call(DiscoveryProbe.vector_obstacle)
            if episode_s:
                self._prepare_timing(discovery.step_cost.call_s, episode_s)
        discovery.gpu_mb = usage.gpu_mb(self._worker, self._context.machine)
        discovery.sources = self._worker.call(DiscoveryProbe.sources)
        discovery.installed = self._worker.call(DiscoveryProbe.installed)
        discovery.programs = self._worker.call(DiscoveryProbe.programs)
        discovery.process_mb = usage.memory_mb([self._worker])
        two_fit = 2 * discovery.process_mb < MEMORY_SHARE * self._context.machine.available_mb
        two_fit &= 2 * discovery.gpu_mb <= MEMORY_SHARE * (self._context.machine.gpu_free_mb or 0.0)
        discovery.tried_concurrency = concurrency and not discovery.identity.exclusive and two_fit
        if discovery.tried_concurrency:
            self._try_another_process()
            self._try_another_instance()
        self._close()
        for backend in backends:
            if vector_obstacle and BACKENDS[backend].is_gymnasium_vector:
                discovery.support[backend] = BackendSupport(refusal=vector_obstacle)
                continue
            self._worker.timeout = 4 * self._timeout_s + self._context.host.timeout
            support = self._worker.call(DiscoveryProbe.support, backend, self._timeout_s)
            discovery.support[backend] = support
        if identity.is_simulator and self._case.side is None and not discovery.close_failure:
            self._keep_process()
        self._context.host.stop(self._worker, gracefully=discovery.close_failure is None)
        return discovery

    def _keep_process(self) -> None:
        """If the simulator can build another instance, have later workers use this process."""
        with suppress(WorkerFailed):
            start = time.perf_counter()
            self._worker.call(DiscoveryProbe.build_again, self._seed)
            self._discovery.creation_s = time.perf_counter() - start
            self._discovery.keeps_process = True
            self._context.host.keep(self._worker, self._case)

    def _prepare_timing(self, call_s: float, episode_s: float) -> None:
        self._context.progress.stage("playing a first episode")
        limit = self._discovery.identity.work.episode_limit
        patience = evidence.patience(self._context.deadline.seconds, limit)
        first = self._worker.call(DiscoveryProbe.first_episode, episode_s, patience)
        self._discovery.first_episode = first
        self._discovery.paced = self._worker.call(DiscoveryProbe.keeps_own_clock, call_s)
        self._discovery.preload = self._worker.call(DiscoveryProbe.preload)

    @contextmanager
    def _best_effort(self) -> Iterator[None]:
        """After a failure, carry on in a new worker. The study's cases will report the fault."""
        try:
            yield
        except WorkerFailed as error:
            if error.failure.cause != "unsupported":
                self._restart()

    def _restart(self) -> None:
        self._context.host.stop(self._worker)
        self._worker = self._context.host.launch(self._case)
        self._worker.call(DiscoveryProbe.build, 0, self._seed)

    def _try_another_process(self) -> None:
        with self._context.host.worker(self._case) as second_worker:
            second_worker.timeout = self._timeout_s
            try:
                second_worker.call(DiscoveryProbe.build, 2, self._seed)
            except WorkerFailed as error:
                self._discovery.second_process = error.failure
                self._context.host.stop(second_worker)
                return
            second_worker.timeout = self._context.host.timeout
            with self._best_effort():
                self._look_for_interference(machine=lambda: self._replay_across(second_worker))
            second_worker.timeout = self._timeout_s
            with suppress(WorkerFailed):
                second_worker.call(DiscoveryProbe.close)

    def _try_another_instance(self) -> None:
        discovery, seed = self._discovery, self._seed
        before = usage.memory_mb([self._worker])
        self._worker.timeout = self._timeout_s
        try:
            start = time.perf_counter()
            self._worker.call(DiscoveryProbe.build, 1, seed + 1)
            discovery.creation_s = time.perf_counter() - start
        except WorkerFailed as error:
            discovery.second_instance = error.failure
            self._restart()
            return
        self._worker.timeout = self._context.host.timeout
        discovery.instance_mb = max(usage.memory_mb([self._worker]) - before, 0.0)
        with self._best_effort():
            in_step = partial(self._replay, DiscoveryProbe.replay_in_step)
            in_threads = partial(self._replay, DiscoveryProbe.replay_in_threads)
            threads = {} if discovery.identity.is_async else {"threads": in_threads}
            self._look_for_interference(process=in_step, **threads)

    def _replay(self, method: Callable[[DiscoveryProbe, int, int], list[str]]) -> list[str]:
        return self._worker.call(method, self._seed, self._replay_length)

    def _look_for_interference(self, **replays: interference.Replay) -> None:
        if self._discovery.step_cost is None or self._discovery.identity.vector:
            return
        if self._case.play.scripted:
            return  # A script's own assertions show interference as its cases run.
        alone = partial(self._replay, DiscoveryProbe.replay_alone)
        reference = alone()
        for name, replay in replays.items():
            if not self._discovery.interference:
                concurrent = partial(_replay_or_blanks, replay, reference)
                step = interference.disturbed_at(reference, alone, concurrent)
                self._discovery.interference |= {} if step is None else {name: step}
                self._discovery.replayed_beside.append(name)

    def _replay_across(self, second_worker: LocalWorker) -> list[str]:
        """Replay in turns with an instance in another process, and return the first's digests."""
        self._worker.call(DiscoveryProbe.begin_replay, self._seed, self._replay_length)
        second_worker.call(
            DiscoveryProbe.begin_replay, self._seed + OTHER_SEED, self._replay_length
        )
        digests = []
        for _ in range(self._replay_length):
            digests.append(self._worker.call(DiscoveryProbe.next_timestep))
            second_worker.call(DiscoveryProbe.next_timestep)
        return digests

    @property
    def _replay_length(self) -> int:
        assert self._discovery.step_cost is not None
        fewest, most = REPLAY_LENGTHS
        return max(fewest, min(most, int(REPLAY_S / self._discovery.step_cost.call_s)))

    def _close(self) -> None:
        try:
            self._discovery.close_s = self._worker.call(DiscoveryProbe.time_close)
        except WorkerFailed as error:
            self._discovery.close_failure = error.failure
            self._restart()


def _replay_or_blanks(replay: interference.Replay, reference: list[str]) -> list[str]:
    """Run a concurrent replay. One that raises counts as different, from an unknown step on."""
    try:
        return replay()
    except WorkerFailed as error:
        if error.failure.cause != "raised":
            raise
        return [""] * len(reference)
