"""From the options of `throughput` to timed cases."""

from collections.abc import Sequence
from dataclasses import dataclass

from envmeter.adapters.catalog import BACKENDS
from envmeter.engine import nodes
from envmeter.engine.context import Run
from envmeter.engine.discovery.plan import Discovery, survey
from envmeter.engine.timing import sweep
from envmeter.engine.timing.interleaving import UNITS_PER_SLICE
from envmeter.engine.timing.results import PROBE
from envmeter.engine.timing.rounds import Rounds
from envmeter.engine.timing.worker_group import Pace
from envmeter.errors import UsageError
from envmeter.model.case import Case
from envmeter.model.codec import Json
from envmeter.studies import options
from envmeter.studies.options import MOST_WORKERS
from envmeter.worker.ray_start import LOCAL

ROUNDS = 5
MOST_ENVS = 2**20
MOST_CASES = 256
MEASURING_S = 5.5
DURATION_S = (0.125, 1.0)
LONGEST_DEFAULT_S = 2.0
FEWEST_SLICES = 2.2
SHORTEST_REMOTE_S = 1.0
"""A cluster's messages are inside the window, so it has to dwarf them."""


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
    ray_address: str | None = None

    def __post_init__(self) -> None:
        options.at_most_one(duration=self.duration, episodes=self.episodes, steps=self.steps)
        options.at_most_one(episode=self.episode, policy=self.policy, policy_ms=self.policy_ms)
        if self.batch_size and self.envs and self.batch_size > min(self.envs):
            raise UsageError(
                f"--batch-size {self.batch_size} is above --envs {min(self.envs)}. "
                "A batch is drawn from the environments, so it cannot be larger."
            )

    def envs_of(self, backend: str) -> tuple[int, ...] | None:
        """A batch size that is given alone implies three times as many environments."""
        implied = self.batch_size and backend == "envpool-async"
        return self.envs or ((3 * self.batch_size,) if implied and self.batch_size else None)

    def case_options(self, backend: str) -> dict[str, Json]:
        names = ["episode", "episodes", "policy", "policy_ms"]
        names += ["batch_size", "pool_threads", "pool_affinity"] * BACKENDS[backend].pooled
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


CHECKS: dict[str, options.Check] = {
    "backend": lambda name, value: tuple(
        options.choice(name, each, BACKENDS) for each in options.items(name, value)
    ),
    "workers": lambda name, value: options.wholes(name, value, MOST_WORKERS),
    "envs": lambda name, value: options.wholes(name, value, MOST_ENVS),
    "batch_size": options.up_to(MOST_ENVS),
    "pool_threads": options.up_to(MOST_WORKERS),
    "pool_affinity": options.up_to(MOST_WORKERS, least=0),
    "rounds": options.up_to(10_000),
    "duration": options.positive,
    "episodes": options.whole,
    "steps": options.whole,
    "policy_ms": options.positive,
    "ray_address": nodes.address,
}


def conduct(run: Run, settings: Settings) -> None:
    subject = Case(settings.subject, options=settings.case_options("loop"))
    implied = ["ray"] * bool(settings.ray_address)
    found = look_at(run, subject, settings, [*(settings.backend or BACKENDS), *implied])
    if found is None:
        return
    backends = settings.backend or sweep.default_backends(found, settings.episode is not None)
    baseline = [name for name in ("loop", "sessions") if found.offers[name].refusal is None]
    cases = [
        case_of(subject, found, settings, backend, *size)
        for backend in dict.fromkeys([*baseline, *backends, *implied])
        for size in sweep.sizes(
            backend, found, run.cores, settings.workers, settings.envs_of(backend)
        )
    ]
    check_count(len(cases))
    cases = [case for case in cases if admit(run, case, found)]
    share_s = MEASURING_S / (ROUNDS * max(len(cases), 1))
    pace = pace_for(
        run, cases, {None: found}, settings, min(max(share_s, DURATION_S[0]), DURATION_S[1])
    )
    with nodes.cluster(run, ray_address(cases, settings), subject) as cluster:
        Rounds(run, {None: found}, pace, settings.seed, cluster).play(
            cases, settings.rounds or ROUNDS
        )


def ray_address(cases: Sequence[Case], settings: Settings) -> str | None:
    remote = any(BACKENDS[case.backend].remote for case in cases)
    return (settings.ray_address or LOCAL) if remote else None


def look_at(
    run: Run, subject: Case, settings: Settings, backends: Sequence[str]
) -> Discovery | None:
    wanted = dict.fromkeys(["loop", "sync", "native", "sessions", *backends])
    # A lone loop has no company; a side of a comparison always has the other side.
    company = list(backends) != ["loop"] or subject.side is not None
    return survey(run, subject, settings.seed, wanted, company=company)


def case_of(
    subject: Case, found: Discovery, settings: Settings, backend: str, workers: int, envs: int
) -> Case:
    given = settings.case_options(backend) | subject.options
    case = Case(subject.target, backend, workers, envs, given, subject.side)
    return sweep.prepared(case, found)


def check_count(cases: int) -> None:
    if cases > MOST_CASES:
        raise UsageError(f"These options make {cases:,} cases; the limit is {MOST_CASES}.")


def admit(run: Run, case: Case, found: Discovery) -> bool:
    """Whether the case can be timed. If not, the reason becomes its row."""
    obstacle = sweep.obstacle(case, found, run.machine)
    if obstacle:
        run.add(PROBE, case, obstacle)
    return obstacle is None


def pace_for(
    run: Run,
    cases: Sequence[Case],
    surveys: dict[str | None, Discovery],
    settings: Settings,
    usual_s: float,
) -> Pace:
    """The default duration is `usual_s`, unless the environment is too slow to show much in it."""
    duration = settings.duration
    if duration is None and not (settings.steps or settings.episodes):
        slowest = max(slowest_unit(each, settings) for each in surveys.values())
        enough = min(FEWEST_SLICES * UNITS_PER_SLICE * slowest, LONGEST_DEFAULT_S)
        duration = max(usual_s, enough, SHORTEST_REMOTE_S * bool(ray_address(cases, settings)))
    alone = sweep.why_alone(cases, surveys, run.machine) if len(cases) > 1 else None
    return Pace(duration, settings.steps, settings.episodes, alone=alone)


def slowest_unit(found: Discovery, settings: Settings) -> float:
    """The longest piece of work that a slice cannot divide."""
    policy_s = (settings.policy_ms or 0) / 1000
    return max(found.tempo.call_s + policy_s, found.tempo.reset_s) if found.tempo else policy_s
