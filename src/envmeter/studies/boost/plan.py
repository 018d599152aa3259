"""Builds the trainer, comes by the checkpoints, and sweeps them here or on a cluster."""

from envmeter.engine import nodes
from envmeter.engine.context import Run
from envmeter.engine.discovery.plan import MEMORY_SHARE
from envmeter.errors import UsageError
from envmeter.model.case import Case
from envmeter.model.codec import decode
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.boost import checkpoints
from envmeter.studies.boost.checkpoints import Checkpoint, Checkpoints
from envmeter.studies.boost.jobs import Bench, Sweep
from envmeter.studies.boost.options import CHECKS, Settings

__all__ = ["CHECKS", "Settings", "conduct"]

TRAINER, CHECKPOINTS = "trainer", "checkpoints"


def conduct(run: Run, settings: Settings) -> None:
    run.recorder.resume()
    given = {"trainer": settings.trainer, "trainer_arg": settings.trainer_arg}
    case = Case(settings.subject, options=given)
    with nodes.cluster(run, settings.ray_address, case) as cluster:
        local = Bench(run.host, case)
        try:
            sweep = Sweep(run, case, settings, _checkpoints(run, case, local, settings))
            sweep.measure_signals(local)
            failure = sweep.on_cluster(cluster, local) if cluster else sweep.work(local)
        except WorkerFailed as error:
            failure = error.unless_usage()
    if failure:
        run.add(TRAINER, case, failure, seed=settings.seed)


def _checkpoints(run: Run, case: Case, local: Bench, settings: Settings) -> list[Checkpoint]:
    run.progress.stage("loading the trainer")
    worker = local.open()
    if isinstance(worker, LocalWorker) and not settings.ray_address:
        _check_memory(run, usage.own_memory_mb(worker), settings)
    run.add(TRAINER, case, local.packages, seed=settings.seed)
    for earlier in run.recorder.record.of(CHECKPOINTS):
        resumed = decode(Checkpoints, earlier.data).found
        for each in resumed:
            now = checkpoints.inspect(local, each.name, each.path, settings.seed)
            if now.restored.fingerprint != each.restored.fingerprint:
                raise UsageError(f"The checkpoint {each.name} has changed: leave out --resume.")
        return resumed
    if settings.checkpoint:
        made = checkpoints.of_user(local, settings)
    else:
        made = checkpoints.of_baseline(run, local, settings)
    run.add(CHECKPOINTS, case, made, seed=settings.seed)
    return made.found


def _check_memory(run: Run, process_mb: float, settings: Settings) -> None:
    workers = max(each.workers for each in settings.rounds)
    if workers * process_mb > MEMORY_SHARE * run.machine.available_mb:
        raise UsageError(
            f"{workers} samplers need about {workers * process_mb:,.0f} MB, of "
            f"{run.machine.available_mb:,.0f} MB free. Use fewer, with more environments in each."
        )
