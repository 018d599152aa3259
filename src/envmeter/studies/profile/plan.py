"""Times the layers in fresh processes, then profiles functions and stacks in another."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from envmeter.adapters.catalog import BACKENDS
from envmeter.engine.context import Run
from envmeter.engine.discovery.plan import Discovery, survey
from envmeter.engine.timing import sweep
from envmeter.model.case import Case
from envmeter.model.trial import Failure
from envmeter.runner.calls import WorkerFailed
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies import options
from envmeter.studies.profile import pyspy
from envmeter.studies.profile.probe import ProfileProbe
from envmeter.studies.throughput import plan as throughput

LAYERS, FUNCTIONS, STACKS, NATIVE = "layers", "step-functions", "stacks", "native-stacks"
ONE_LANE = [name for name, backend in BACKENDS.items() if not backend.ceiling]


@dataclass(frozen=True, kw_only=True)
class Settings(options.Common):
    backend: str | None = None
    envs: int | None = None
    rounds: int = 3
    duration: float = 1.0
    top_n: int | None = None
    native: bool = False
    episode: str | None = None


CHECKS: dict[str, options.Check] = {
    **{name: throughput.CHECKS[name] for name in ("rounds", "duration")},
    "backend": lambda name, value: options.choice(name, value, ONE_LANE),
    "envs": options.up_to(throughput.MOST_ENVS),
    "top_n": options.whole,
    "native": options.switch,
}


def conduct(run: Run, settings: Settings) -> None:
    if settings.native:
        pyspy.find()
    script = {"episode": settings.episode} if settings.episode else {}
    wanted = ["loop", "sessions", "native", "sync", *filter(None, [settings.backend])]
    found = survey(
        run, Case(settings.subject, options=script), settings.seed, wanted, company=False
    )
    if found is None:
        return
    backend = settings.backend or _usual_backend(found, settings.envs)
    given = (settings.envs,) if settings.envs else None
    size = sweep.sizes(backend, found, run.cores, None, given)[0]
    case = sweep.prepared(Case(settings.subject, backend, *size, script), found)
    if obstacle := sweep.obstacle(case, found, run.machine):
        run.add(LAYERS, case, obstacle)
        return

    run.progress.expect(settings.rounds + 2)
    for number in range(settings.rounds):
        run.progress.stage(f"round {number + 1} of {settings.rounds}")
        seed = settings.seed + number
        try:
            with _stepping(run, case, found, seed, traced=True) as worker:
                run.add(
                    LAYERS,
                    case,
                    worker.call(ProfileProbe.time_layers, settings.duration),
                    number,
                    seed,
                )
        except WorkerFailed as error:
            run.add(LAYERS, case, error.failure, number, seed)
            return
        run.progress.advance()
    run.progress.stage("profiling")
    try:
        with _stepping(run, case, found, settings.seed, traced=False) as worker:
            _profile(run, case, worker, settings)
    except WorkerFailed as error:
        run.add(FUNCTIONS, case, error.failure, seed=settings.seed)


def _usual_backend(found: Discovery, envs: int | None) -> str:
    if envs in (None, 1):
        return found.plainest_backend
    return "native" if found.identity.vector else "sync"


@contextmanager
def _stepping(
    run: Run, case: Case, found: Discovery, seed: int, *, traced: bool
) -> Iterator[LocalWorker]:
    with run.host.worker(case) as worker:
        worker.call(ProfileProbe.build, seed, traced)
        yield worker
        if found.close_failure is None:
            with suppress(WorkerFailed):
                worker.call(ProfileProbe.close)


def _profile(run: Run, case: Case, worker: LocalWorker, settings: Settings) -> None:
    native = None
    if settings.native:
        run.add(
            NATIVE, case, native := pyspy.sample(worker, 2 * settings.duration, run.host.folder)
        )
    if native is None or isinstance(native, Failure):
        run.add(STACKS, case, worker.call(ProfileProbe.sample_stacks, settings.duration))
    most = settings.top_n or 30
    run.add(FUNCTIONS, case, worker.call(ProfileProbe.hot_functions, settings.duration, most))
