"""Settles the design in one worker, and shares the trials among all."""

from dataclasses import replace

from envmeter.engine import nodes
from envmeter.engine.context import Run
from envmeter.errors import UsageError
from envmeter.model.case import Case
from envmeter.model.codec import decode
from envmeter.model.trial import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.ray import code_bundle
from envmeter.runner.ray.host import RayHost
from envmeter.studies.sensitivity.bench import Bench
from envmeter.studies.sensitivity.jobs import Attempts, Queue, Walks
from envmeter.studies.sensitivity.options import CHECKS, Settings
from envmeter.studies.sensitivity.probe import SensitivityProbe
from envmeter.studies.sensitivity.setup import Setup, settle

__all__ = ["CHECKS", "Settings", "conduct"]

SETUP = "setup"
UNSTARTED = -1
"""In place of a trial's number: no worker could start."""


def conduct(run: Run, settings: Settings) -> None:
    run.recorder.resume(keep=lambda trial: trial.round != UNSTARTED)
    given = {"reward": settings.reward, "actions": settings.actions}
    case = Case(settings.subject, options={k: v for k, v in given.items() if v is not None})
    with nodes.cluster(run, settings.ray_address, case) as cluster:
        first = Bench(run.host, case, 0)
        if (setup := _set_up(run, case, first, settings)) is None:
            return
        case = replace(case, target=replace(case.target, adapter=setup.offerings.adapter))
        queue = (Attempts if settings.mode == "actions" else Walks)(run, case, settings, setup)
        count = settings.workers or (1 if setup.offerings.exclusive else None)
        run.progress.stage("running trials")
        if cluster:
            failure = _on_cluster(queue, cluster, first, count)
        else:
            others = (Bench(run.host, case, index) for index in range(1, count or run.cores))
            queue.share_among([first, *others])
            failure = queue.obstacle
    if failure:
        run.add(queue.probe, replace(case, options={"task": 0}), failure, UNSTARTED, settings.seed)


def _set_up(run: Run, case: Case, bench: Bench, settings: Settings) -> Setup | None:
    run.progress.stage("looking at the environment")
    setup = next((decode(Setup, t.data) for t in run.recorder.record.of(SETUP) if t.data), None)
    if setup is None:
        try:
            run.add(SETUP, case, setup := settle(bench, settings), seed=settings.seed)
        except WorkerFailed as error:
            if error.failure.cause in ("usage", "unsupported"):
                raise UsageError(error.failure.message) from None
            run.add(SETUP, case, error.failure, seed=settings.seed)
    return setup


def _on_cluster(queue: Queue, cluster: RayHost, local: Bench, count: int | None) -> Failure | None:
    try:
        sources = local.call(SensitivityProbe.sources)
    except WorkerFailed as error:
        return error.failure
    local.close(SensitivityProbe.close)
    cluster.open(queue.run.cores, sources, code_bundle.relative_paths(queue.setup.tasks))

    def work(seats: int) -> bool:
        return queue.share_among([Bench(cluster, queue.case, index) for index in range(seats)])

    return nodes.spread(cluster, work, exactly=count, most=queue.settings.trials) or queue.obstacle
