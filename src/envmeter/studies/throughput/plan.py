"""From the options of `throughput` to timed cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from envmeter.adapters.catalog import BACKENDS
from envmeter.errors import UsageError
from envmeter.model.case import Case
from envmeter.model.codec import Json
from envmeter.runner.turns import UNITS_PER_SLICE
from envmeter.studies import options
from envmeter.studies.run import Run
from envmeter.studies.survey.plan import Survey, survey
from envmeter.studies.throughput import sweep
from envmeter.studies.throughput.crew import Pace
from envmeter.studies.throughput.rounds import Rounds
from envmeter.studies.throughput.timing import PROBE

ROUNDS = 5
MOST_WORKERS = 1024
MOST_ENVS = 2**20
MOST_CASES = 256
MEASURING_S = 6.0
DURATION_S = (0.15, 1.0)
LONGEST_DEFAULT_S = 2.0


@dataclass(frozen=True, kw_only=True)
class Settings(options.Common):
    backend: tuple[str, ...] | None = None
    workers: tuple[int, ...] | None = None
    envs: tuple[int, ...] | None = None
    batch_size: int | None = None
    pool_threads: int | None = None
    pool_affinity: int | None = None
    rounds: int | None = None
    duration: float | None = None
    episode: str | None = None
    episodes: int | None = None
    steps: int | None = None
    policy: str | None = None
    policy_ms: float | None = None

    def __post_init__(self) -> None:
        options.at_most_one(duration=self.duration, episodes=self.episodes, steps=self.steps)
        options.at_most_one(episode=self.episode, policy=self.policy, policy_ms=self.policy_ms)
        if self.batch_size and self.envs and self.batch_size > min(self.envs):
            raise UsageError(
                f"--batch-size {self.batch_size} is above --envs {min(self.envs)}. "
                "A batch is drawn from the environments, so it cannot be larger."
            )

    def case_options(self, backend: str) -> dict[str, Json]:
        names = ["episode", "policy", "policy_ms"]
        names += ["batch_size", "pool_threads", "pool_affinity"] * BACKENDS[backend].pooled
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


CHECKS: dict[str, options.Check] = {
    "backend": lambda name, value: tuple(
        options.choice(name, each, BACKENDS) for each in options.items(name, value)
    ),
    "workers": lambda name, value: options.wholes(name, value, MOST_WORKERS),
    "envs": lambda name, value: options.wholes(name, value, MOST_ENVS),
    "batch_size": lambda name, value: options.whole(name, value, most=MOST_ENVS),
    "pool_threads": lambda name, value: options.whole(name, value, most=MOST_WORKERS),
    "pool_affinity": lambda name, value: options.whole(name, value, 0, MOST_WORKERS),
    "rounds": lambda name, value: options.whole(name, value, most=10_000),
    "duration": options.positive,
    "episodes": options.whole,
    "steps": options.whole,
    "policy_ms": options.positive,
}


def conduct(run: Run, settings: Settings) -> None:
    subject = Case(settings.subject, options=settings.case_options("loop"))
    found = look_at(run, subject, settings, settings.backend or BACKENDS)
    if found is None:
        return
    backends = settings.backend or sweep.default_backends(found, settings.episode is not None)
    baseline = [name for name in ("loop", "sessions") if found.offers[name].refusal is None]
    cases = expand(run, subject, found, settings, dict.fromkeys([*baseline, *backends]))
    cases = [case for case in cases if admit(run, case, found)]
    pace = pace_for(run, cases, {None: found}, settings)
    Rounds(run, {None: found}, pace, settings.seed).play(cases, settings.rounds or ROUNDS)


def look_at(run: Run, subject: Case, settings: Settings, backends: Iterable[str]) -> Survey | None:
    wanted = dict.fromkeys(["loop", "sync", "sessions", *backends])
    return survey(run, subject, settings.seed, wanted, company=list(backends) != ["loop"])


def expand(
    run: Run, subject: Case, found: Survey, settings: Settings, backends: Iterable[str]
) -> list[Case]:
    """One case for each backend and size."""
    cases = []
    for backend in backends:
        envs = settings.envs
        if envs is None and settings.batch_size and backend == "envpool-async":
            envs = (3 * settings.batch_size,)
        for workers, size in sweep.sizes(backend, found, run.cores, settings.workers, envs):
            case = Case(
                subject.target, backend, workers, size, settings.case_options(backend), subject.side
            )
            cases.append(sweep.prepared(case, found))
    if len(cases) > MOST_CASES:
        raise UsageError(f"These options make {len(cases)} cases; the limit is {MOST_CASES}.")
    return cases


def admit(run: Run, case: Case, found: Survey) -> bool:
    """Whether the case can be timed. If not, the reason becomes its row."""
    obstacle = sweep.obstacle(case, found, run.machine)
    if obstacle:
        run.add(PROBE, case, obstacle)
    return obstacle is None


def pace_for(
    run: Run, cases: Sequence[Case], surveys: dict[str | None, Survey], settings: Settings
) -> Pace:
    duration = settings.duration
    if duration is None and not (settings.steps or settings.episodes):
        share = MEASURING_S / (ROUNDS * max(len(cases), 1))
        slowest = max(slowest_unit(each, settings) for each in surveys.values())
        enough = min(UNITS_PER_SLICE * slowest, LONGEST_DEFAULT_S)
        duration = max(min(max(share, DURATION_S[0]), DURATION_S[1]), enough)
    alone = len(cases) > 1 and not sweep.can_share_machine(cases, surveys, run.machine)
    return Pace(duration, settings.steps, settings.episodes, alone=alone)


def slowest_unit(found: Survey, settings: Settings) -> float:
    """The longest piece of work that a slice cannot divide."""
    policy_s = (settings.policy_ms or 0) / 1000
    return max(found.tempo.call_s + policy_s, found.tempo.reset_s) if found.tempo else policy_s
