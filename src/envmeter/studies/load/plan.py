"""Runs `load`: one session alone, and then each load of the list or of the search."""

import math
from dataclasses import replace

import psutil

from envmeter.engine.context import Context
from envmeter.model import Failure
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.load import search
from envmeter.studies.load.options import MOST_SESSIONS, SESSIONS, Options
from envmeter.studies.load.probe import LoadProbe
from envmeter.studies.load.results import ALONE, LEVEL, SUBJECT, Level, Load

ALONE_S = 2.0
WINDOWS = (1, 2, 3)
"""A window that leaves the bound undecided grows to these multiples of --duration."""
UNTIL_A_STEP = (1, 3, 9)
"""With no bound, a window in which no step finished grows to these multiples of --duration."""
SEARCH_LIMIT = 4096


def run(context: Context, options: Options) -> None:
    runs = _Runs(context, options)
    if not isinstance(alone := runs.alone(), Level):
        return
    if options.p99_ms:
        _search(runs, options, alone)
        return
    wanted = sorted(options.sessions or (max(count, options.group) for count in SESSIONS))
    context.progress.expect(len(set(wanted)))
    for count in dict.fromkeys(wanted):
        outcome = runs.level(count)
        if isinstance(outcome, Failure):
            if outcome.accepted and outcome.accepted not in wanted:
                runs.level(outcome.accepted)
            return


def _search(runs: "_Runs", options: Options, alone: Level) -> None:
    """Search for the most sessions within --p99-ms, from a load with enough steps to judge."""
    most = min(max(options.sessions or [SEARCH_LIMIT]), MOST_SESSIONS)
    cycle_s = alone.seconds / max(alone.steps.count, 1) + (options.think or (0.0,))[0]
    groups = math.ceil(2 * search.ENOUGH_STEPS * cycle_s / options.duration / options.group)
    count: int | None = min(groups * options.group, most)
    passed: dict[int, bool] = {}
    while count:
        outcome = runs.level(count)
        if isinstance(outcome, Level):
            passed[count] = search.looks_within(outcome)
        elif outcome.accepted:
            most = min(outcome.accepted, count - 1)
        else:
            return
        count = search.next_load(passed, most, options.group) if passed else most


class _Runs:
    def __init__(self, context: Context, options: Options) -> None:
        self._context, self._options, (self._case,) = context, options, options.cases
        self._load = Load(1, options.duration, timeout_s=options.timeout, seed=options.seed)

    def alone(self) -> Level | Failure:
        self._context.progress.stage("one session alone")
        return self._run(ALONE, replace(self._load, seconds=min(ALONE_S, self._load.seconds)))

    def level(self, sessions: int) -> Level | Failure:
        options = self._options
        self._context.progress.stage(f"{sessions:,} sessions")
        bound_s = options.p99_ms and options.p99_ms / 1000
        load = replace(self._load, sessions=sessions, group=options.group, bound_s=bound_s)
        outcome = self._run(LEVEL, replace(load, think=options.think or ()))
        self._context.progress.advance()
        return outcome

    def _run(self, kind: str, load: Load) -> Level | Failure:
        case, context = replace(self._case, workers=load.sessions), self._context
        context.stop_if_out_of_time()
        outcome: Level | Failure | None = None
        try:
            with context.host.worker(case) as worker:
                subject = worker.call(LoadProbe.open, load)
                if kind == ALONE:
                    context.add(SUBJECT, case, subject)
                outcome = self._measure(worker, load)
                worker.call(LoadProbe.close)
        except WorkerFailed as error:
            outcome = outcome or error.unless_usage()
        assert outcome is not None
        context.add(kind, case, outcome, seed=load.seed)
        return outcome

    def _measure(self, worker: LocalWorker, load: Load) -> Level:
        worker.call(LoadProbe.settle)
        psutil.cpu_percent()
        for multiple in WINDOWS if load.bound_s else UNTIL_A_STEP:
            level = worker.call(LoadProbe.measure, multiple * load.seconds)
            if not load.bound_s and (level.steps.count or level.errors or level.lost):
                break
            can_decide = level.steps.count * WINDOWS[-1] / multiple >= search.ENOUGH_STEPS
            if load.bound_s and not (can_decide and search.verdict(level) == "undecided"):
                break
        busy = psutil.cpu_percent() / 100
        return replace(level, machine_busy=busy, memory_mb=usage.memory_mb([worker]))
