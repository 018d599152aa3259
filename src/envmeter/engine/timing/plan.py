"""Turns timing options into cases, and chooses how long each is timed in a round."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from envmeter import stats
from envmeter.backends.registry import BACKENDS
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discoveries, Discovery
from envmeter.engine.timing import sweep
from envmeter.engine.timing.interleaving import UNITS_PER_SLICE
from envmeter.engine.timing.options import TimingOptions
from envmeter.engine.timing.pace import Pace
from envmeter.engine.timing.results import PROBE
from envmeter.errors import UsageError
from envmeter.model import LOCAL_RAY, Case, PoolSetup

MOST_CASES = 256
LONGEST_DEFAULT_S = 2.0
FEWEST_SLICES = 2.2
SHORTEST_REMOTE_S = 1.0
"""On a cluster, messages are inside the timed window, so it must be far longer than they take."""


def discover_for_timing(
    context: Context,
    subject: Case,
    options: TimingOptions,
    backends: Sequence[str],
    episode_s: float,
    *,
    concurrency: bool,
) -> Discovery | None:
    """Discover the target, and meanwhile import what the first interval will need."""
    wanted, seed = dict.fromkeys(["loop", "sync", "native", "sessions", *backends]), options.seed
    with ThreadPoolExecutor(1) as background:
        background.submit(stats.import_ahead)
        return discover(
            context, subject, seed, wanted, concurrency=concurrency, episode_s=episode_s
        )


def case_of(
    subject: Case,
    discovery: Discovery,
    options: TimingOptions,
    backend: str,
    workers: int,
    envs: int,
) -> Case:
    case = replace(subject, backend=backend, workers=workers, envs=envs)
    if BACKENDS[backend].pooled:
        pool = PoolSetup(options.batch_size, options.pool_threads, options.pool_affinity)
        case = replace(case, pool=pool)
    return sweep.prepared(case, discovery)


def check_count(cases: int) -> None:
    if cases > MOST_CASES:
        raise UsageError(f"These options make {cases:,} cases; the limit is {MOST_CASES}.")


def admit(context: Context, case: Case, discovery: Discovery) -> bool:
    """Return whether the case can be timed. If not, record the reason for its row."""
    obstacle = sweep.obstacle(case, discovery, context.machine)
    if obstacle:
        context.add(PROBE, case, obstacle)
    return obstacle is None


def pace_for(
    context: Context,
    cases: list[Case],
    discoveries: Discoveries,
    options: TimingOptions,
    usual_s: float,
) -> Pace:
    """Choose the pace. The default duration is `usual_s`, or longer for a slow environment."""
    duration = options.duration
    if duration is None and not (options.steps or options.episodes):
        slowest = max(_slowest_unit(discovery, options) for discovery in discoveries.values())
        enough = min(FEWEST_SLICES * UNITS_PER_SLICE * slowest, LONGEST_DEFAULT_S)
        duration = max(usual_s, enough, SHORTEST_REMOTE_S if ray_address_for(cases, options) else 0)
    alone = sweep.why_alone(cases, discoveries, context.machine) if len(cases) > 1 else None
    if any(discovery.paced for discovery in discoveries.values()):
        alone = "the environment keeps its own clock"
    if options.no_interleave:
        alone = "of --no-interleave"
    return Pace(duration, options.steps, options.episodes, alone=alone)


def _slowest_unit(discovery: Discovery, options: TimingOptions) -> float:
    """Return the seconds of the longest piece of work that a slice cannot divide."""
    policy_s = (options.policy_ms or 0) / 1000
    cost = discovery.step_cost
    return max(cost.call_s + policy_s, cost.reset_s) if cost else policy_s


def ray_address_for(cases: Sequence[Case], options: TimingOptions) -> str | None:
    remote = any(BACKENDS[case.backend].remote for case in cases)
    return (options.ray_address or LOCAL_RAY) if remote else None
