"""Runs `boost`: builds the trainer, gets the checkpoints, and sweeps them locally or on Ray."""

from envmeter.engine.context import Context
from envmeter.engine.discovery.results import MEMORY_SHARE
from envmeter.errors import UsageError
from envmeter.model import Case, Failure, decode
from envmeter.runner import usage
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.runner.ray import code_bundle
from envmeter.runner.ray.host import RayHost
from envmeter.studies.boost import checkpoints
from envmeter.studies.boost.jobs import BoostQueue, TrainerWorker
from envmeter.studies.boost.options import Options
from envmeter.studies.boost.probe import BoostProbe
from envmeter.studies.boost.results import CHECKPOINTS, TRAINER, Checkpoint, Checkpoints


def run(context: Context, options: Options) -> None:
    context.recorder.resume()
    case = Case(options.subject)
    with context.cluster(options.ray_address, case) as cluster:
        local = TrainerWorker(context.host, case, options)
        try:
            to_measure = _checkpoints(context, case, local, options)
            queue = BoostQueue(context, case, options, to_measure)
            queue.measure_signals(local)
            if cluster:
                failure = _on_cluster(queue, cluster, local, options)
            else:
                failure = queue.run_locally(local, 1)
        except WorkerFailed as error:
            failure = error.unless_usage()
    if failure:
        context.add(TRAINER, case, failure, seed=options.seed)


def _checkpoints(
    context: Context, case: Case, local: TrainerWorker, options: Options
) -> list[Checkpoint]:
    """Get the checkpoints: those of a resumed run, the user's, or a new baseline's."""
    context.progress.stage("loading the trainer")
    worker = local.open()
    if isinstance(worker, LocalWorker) and not options.ray_address:
        _check_memory(context, usage.own_memory_mb(worker), options)
    context.add(TRAINER, case, local.packages, seed=options.seed)
    for earlier in context.recorder.record.of(CHECKPOINTS):
        resumed = decode(Checkpoints, earlier.data).found
        for checkpoint in resumed:
            now = checkpoints.inspect(local, checkpoint.name, checkpoint.path, options.seed)
            if now.restored.fingerprint != checkpoint.restored.fingerprint:
                raise UsageError(
                    f"The checkpoint {checkpoint.name} has changed: leave out --resume."
                )
        return resumed
    if options.checkpoint:
        made = checkpoints.from_user(local, options)
    else:
        made = checkpoints.from_baseline(context, local, options)
    context.add(CHECKPOINTS, case, made, seed=options.seed)
    return made.found


def _on_cluster(
    queue: BoostQueue, cluster: RayHost, local: TrainerWorker, options: Options
) -> Failure | None:
    """Run the queue on Ray. A trial's learner and samplers share a node, with a CPU per sampler."""
    files = [
        file
        for checkpoint in queue.checkpoints
        for file in (checkpoint.path, *checkpoint.restored.companions)
    ]
    files += code_bundle.relative_paths(options.trainer_arg)
    cpus = max(plan.workers for plan in options.rounds)
    try:
        cluster.open(queue.context.cores, local.call(BoostProbe.sources), files, cpus)
    except UsageError as error:  # The record is kept, so that --resume finds the baseline.
        return Failure("usage", str(error))
    local.close()
    return queue.run_on_cluster(cluster, exactly=None, most=len(queue.batches))


def _check_memory(context: Context, process_mb: float, options: Options) -> None:
    workers = max(plan.workers for plan in options.rounds)
    needed_mb, free_mb = workers * process_mb, context.machine.available_mb
    if needed_mb > MEMORY_SHARE * free_mb:
        message = f"{workers} samplers need about {needed_mb:,.0f} MB, of {free_mb:,.0f} MB free."
        raise UsageError(f"{message} Use fewer, with more environments in each.")
