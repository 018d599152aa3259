"""Runs `sensitivity`: prepares the setup in one worker, then spreads the trials over all."""

from dataclasses import replace

from envmeter.engine.context import Context
from envmeter.errors import UsageError
from envmeter.model import Case, Failure, decode
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.ray import code_bundle
from envmeter.runner.ray.host import RayHost
from envmeter.studies.sensitivity.jobs import Attempts, SensitivityQueue, Walks
from envmeter.studies.sensitivity.options import Options
from envmeter.studies.sensitivity.probe import SensitivityProbe
from envmeter.studies.sensitivity.results import SETUP, UNSTARTED, Setup
from envmeter.studies.sensitivity.setup import prepare_setup, tasks_of
from envmeter.studies.sensitivity.worker import SensitivityWorker


def run(context: Context, options: Options) -> None:
    context.recorder.resume(keep=lambda trial: trial.round != UNSTARTED)
    (case,) = options.cases
    with context.cluster(options.ray_address, case) as cluster:
        first = SensitivityWorker(context.host, case, 0, options)
        if (setup := _set_up(context, case, first, options)) is None:
            return
        case = replace(case, target=replace(case.target, adapter=setup.target.adapter))
        queue = (Attempts if options.mode == "actions" else Walks)(context, case, options, setup)
        count = options.workers or (1 if setup.target.exclusive else None)
        context.progress.stage("running trials")
        if cluster:
            failure = _on_cluster(queue, cluster, first, count)
        else:
            failure = queue.run_locally(first, count or context.cores)
    if failure:
        context.add(queue.probe, case, failure, UNSTARTED, options.seed, key=0)


def _set_up(
    context: Context, case: Case, worker: SensitivityWorker, options: Options
) -> Setup | None:
    context.progress.stage("looking at the environment")
    setup = next((decode(Setup, t.data) for t in context.recorder.record.of(SETUP) if t.data), None)
    try:
        if setup:  # The record's copy of the tasks has its secrets hidden.
            worker.open()
            tasks = tasks_of(options, worker.target)[1]
            worker.configure(setup.design, tasks[0] if options.mode == "actions" else None)
            return replace(setup, tasks=tasks)
        context.add(SETUP, case, setup := prepare_setup(worker, options), seed=options.seed)
    except WorkerFailed as error:
        if error.failure.cause in ("usage", "unsupported"):
            raise UsageError(error.failure.message) from None
        context.add(SETUP, case, error.failure, seed=options.seed)
        return None
    return setup


def _on_cluster(
    queue: SensitivityQueue, cluster: RayHost, local: SensitivityWorker, count: int | None
) -> Failure | None:
    try:
        sources = local.call(SensitivityProbe.sources)
    except WorkerFailed as error:
        return error.failure
    local.close()
    cluster.open(queue.context.cores, sources, code_bundle.relative_paths(queue.setup.tasks))
    return queue.run_on_cluster(cluster, exactly=count, most=queue.options.trials)
