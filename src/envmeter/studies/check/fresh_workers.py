"""Starts the checks' new processes ahead of their use, on the cores that would otherwise idle."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import MEMORY_SHARE, Discovery
from envmeter.model import Case
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.probe import CheckProbe
from envmeter.worker.env_probe import EnvProbe

HASH_SEED = 1
"""All workers get the same, except those that test what it changes."""
SLOW_START_S = 1.5
"""A target that takes longer to start is also built ahead, several at a time."""
MOST_AHEAD = 4


class Setting(NamedTuple):
    """What sets a check's process apart from the usual one."""

    hash_seed: int = HASH_SEED
    seed_shift: int = 0
    """Added to the seed of an environment that its constructor seeds."""
    seeded_globals: tuple[str, ...] = ()
    build: bool = True
    renders: bool = False


class _Started(NamedTuple):
    setting: Setting
    worker: LocalWorker
    wait: Callable[[], None]
    is_built: bool


class FreshWorkers:
    def __init__(self, context: Context, case: Case, discovery: Discovery, seed: int) -> None:
        self._host, self._case, self._seed = context.host, case, seed
        self._rendering, identity = discovery.rendering(case), discovery.identity
        self._seed_parameter = None if identity.takes_seed else identity.seed_parameter
        get_along = discovery.tried_concurrency and discovery.second_process is None
        self._builds_ahead = discovery.building_s > SLOW_START_S and not discovery.interference
        fitting = MEMORY_SHARE * context.machine.available_mb / max(discovery.process_mb, 1.0) - 5
        wanted = MOST_AHEAD if self._builds_ahead else min(context.cores - 1, MOST_AHEAD)
        self._most_ahead = int(min(wanted, fitting)) if get_along else 0
        self._ahead: list[_Started] = []
        self._expected: list[Setting] = []

    def expect(self, *settings: Setting) -> None:
        """Say which unusual workers will be asked for next."""
        if self._most_ahead > 1:  # They come on top of the usual ones, which are needed later.
            self._ahead += [self._start(setting, build=self._builds_ahead) for setting in settings]
        else:
            self._expected += settings

    def forget_expected(self) -> None:
        """Stop the unusual workers that were started ahead, and are no longer needed."""
        self._expected = []
        for started in [ahead for ahead in self._ahead if ahead.setting != Setting()]:
            self._ahead.remove(started)
            self._host.stop(started.worker)

    def take(self, setting: Setting) -> tuple[LocalWorker, Callable[[], None]]:
        """Return a new process, and the function that waits until its environment is built."""
        started = next((ahead for ahead in self._ahead if ahead.setting == setting), None)
        if started:
            self._ahead.remove(started)
        elif setting in self._expected:
            self._expected.remove(setting)
        _, worker, wait, is_built = started or self._start(setting, build=setting.build)
        self._start_ahead()

        def wait_until_built() -> None:
            wait()
            if setting.build and not is_built:
                worker.call(CheckProbe.build, self._seed, list(setting.seeded_globals))

        return worker, wait_until_built

    def settle(self) -> None:
        """Wait until no process is still starting, so that none disturbs a timing."""
        settled = []
        for started in self._ahead:
            with suppress(WorkerFailed):
                started.wait()
                settled.append(started._replace(wait=lambda: None))
        self._ahead = settled

    def close(self) -> None:
        for started in self._ahead:
            self._host.stop(started.worker)

    def _start_ahead(self) -> None:
        while len(self._ahead) < self._most_ahead:
            setting = self._expected.pop(0) if self._expected else Setting()
            self._ahead.append(self._start(setting, build=self._builds_ahead))

    def _start(self, setting: Setting, *, build: bool) -> _Started:
        case = self._rendering if setting.renders else self._case
        if self._seed_parameter:
            arguments = {self._seed_parameter: self._seed + setting.seed_shift} | case.target.args
            case = replace(case, target=replace(case.target, args=arguments))
        worker = self._host.launch(case, variables={"PYTHONHASHSEED": str(setting.hash_seed)})
        if build:
            wait = worker.send(CheckProbe.build, self._seed, list(setting.seeded_globals))
        else:
            wait = worker.send(EnvProbe.load)
        return _Started(setting, worker, wait, build)
