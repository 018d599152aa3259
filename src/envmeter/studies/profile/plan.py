"""Times the layers in fresh processes, then profiles functions and stacks in another."""

from dataclasses import replace

from envmeter.engine.cause.plan import in_one_process, trace
from envmeter.engine.cause.results import PROBE as LINES
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.timing import sweep
from envmeter.model import Case, Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.profile import pyspy
from envmeter.studies.profile.options import TOP_N, Options
from envmeter.studies.profile.probe import FUNCTIONS, LAYERS, NATIVE, STACKS, ProfileProbe


def run(context: Context, options: Options) -> None:
    if options.native:
        pyspy.find()
    (subject,) = options.cases
    wanted = ["loop", "sessions", "native", "sync", *filter(None, [options.backend])]
    discovery = discover(context, subject, options.seed, wanted, concurrency=False)
    if discovery is None:
        return
    backend = options.backend or _default_backend(discovery, options.envs)
    requested_envs = (options.envs,) if options.envs else None
    sizes = sweep.sizes(backend, discovery, context.machine, None, requested_envs)
    workers, envs = max(sizes) if discovery.identity.is_simulator else sizes[0]
    case = sweep.prepared(replace(subject, backend=backend, workers=workers, envs=envs), discovery)
    if obstacle := sweep.obstacle(case, discovery, context.machine):
        context.add(LAYERS, case, obstacle)
        return

    sees_code = not discovery.identity.is_server
    context.progress.expect(options.rounds + (3 if sees_code else 0))
    for number in range(options.rounds):
        context.progress.stage(f"round {number + 1} of {options.rounds}")
        context.stop_if_out_of_time()
        seed = options.seed + number
        try:
            with context.host.worker(case, closing=discovery.close_failure is None) as worker:
                worker.call(ProfileProbe.build, seed, traced=True)
                layers = worker.call(ProfileProbe.time_layers, options.duration)
                context.add(LAYERS, case, layers, number, seed)
        except WorkerFailed as error:
            context.add(LAYERS, case, error.failure, number, seed)
            return
        context.progress.advance()
    if sees_code:
        _profile_code(context, case, discovery, options)


def _profile_code(context: Context, case: Case, discovery: Discovery, options: Options) -> None:
    """Profile the functions, the stacks and the lines."""
    context.stop_if_out_of_time()
    context.progress.stage("profiling")
    try:
        with context.host.worker(case, closing=discovery.close_failure is None) as worker:
            worker.call(ProfileProbe.build, options.seed, traced=False)
            _profile(context, case, worker, options)
    except WorkerFailed as error:
        context.add(FUNCTIONS, case, error.failure, seed=options.seed)
        return
    _trace_lines(context, in_one_process(case, discovery), discovery, options)


def _trace_lines(context: Context, case: Case, discovery: Discovery, options: Options) -> None:
    context.stop_if_out_of_time()
    context.progress.stage("timing each line")
    try:
        (lines,) = trace(context, [(case, discovery)], options.seed, options.duration)
        context.add(LINES, case, lines, seed=options.seed)
    except WorkerFailed as error:
        context.add(LINES, case, error.failure, seed=options.seed)


def _default_backend(discovery: Discovery, envs: int | None) -> str:
    if envs in (None, 1):
        is_batch = envs is None and discovery.identity.is_simulator
        return "native" if is_batch else discovery.default_backend
    return "native" if discovery.identity.vector else "sync"


def _profile(context: Context, case: Case, worker: LocalWorker, options: Options) -> None:
    native = None
    if options.native:
        native = pyspy.sample(worker, 2 * options.duration, context.host.folder)
        context.add(NATIVE, case, native)
    if native is None or isinstance(native, Failure):
        context.add(STACKS, case, worker.call(ProfileProbe.sample_stacks, options.duration))
    top_n = options.top_n or TOP_N
    context.add(FUNCTIONS, case, worker.call(ProfileProbe.hot_functions, options.duration, top_n))
