"""Turns the options of `throughput` into cases, and times them."""

from dataclasses import replace
from importlib.util import find_spec
from itertools import compress

from envmeter.backends.registry import BACKENDS, implementation
from envmeter.engine import evidence
from envmeter.engine.context import Context
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.equivalence import quick
from envmeter.engine.timing import plan, sweep
from envmeter.engine.timing.coverage import OVER_BUDGET
from envmeter.engine.timing.parents import EarlyImport, Parents
from envmeter.engine.timing.results import PROBE, SCHEDULE, Schedule
from envmeter.engine.timing.round_planner import RoundPlanner, first_need
from envmeter.engine.timing.rounds import Rounds
from envmeter.model import Case, Failure, Target
from envmeter.runner.progress import NoProgress
from envmeter.studies.throughput.options import Options
from envmeter.studies.throughput.priority import UntilSettled, promise
from envmeter.studies.throughput.training import DEFAULT_MODEL_S

ROUND_S = 0.8
MIN_DURATION_S, MAX_DURATION_S = 0.085, 0.4
PORT_SAMPLING_S = 0.3
"""With the time of the seeded look, it is enough for about a hundred short episodes a side."""


def run(context: Context, options: Options) -> None:
    (subject,), planner = options.cases, RoundPlanner(options, context.deadline)
    implied = ["ray"] if options.ray_address else []
    candidates = [*(options.backend or BACKENDS), *implied]
    early = _early_import(context, subject.target, candidates)
    discovery = plan.discover_for_timing(
        context,
        subject,
        options,
        candidates,
        planner.first_episode_s,
        concurrency=candidates != ["loop"],
    )
    if discovery is None:
        return
    backends = options.backend or sweep.default_backends(discovery, options.play)
    baseline = [name for name in ("loop", "sessions") if discovery.support[name].refusal is None]
    if discovery.identity.is_simulator:  # Nobody trains on one row of it.
        baseline, backends = [], options.backend or ["native"]
    cases = []
    for name in dict.fromkeys([*baseline, *backends, *implied]):
        sizes = sweep.sizes(
            name, discovery, context.machine, options.workers, options.envs_of(name)
        )
        cases += [plan.case_of(subject, discovery, options, name, *size) for size in sizes]
    plan.check_count(len(cases))
    cases = sorted((case for case in cases if plan.admit(context, case, discovery)), key=promise)
    cases = _affordable(context, cases, discovery, planner, options.duration or MIN_DURATION_S)
    if evidence.has_shared_budget():  # An audit needs only the choice, and has other work to do.
        wants_every_row, duration_s = False, MIN_DURATION_S
    else:
        wants_every_row = bool(options.backend)
        duration_s = min(max(ROUND_S / max(len(cases), 1), MIN_DURATION_S), MAX_DURATION_S)
    pace = plan.pace_for(context, cases, {None: discovery}, options, duration_s)
    has_model = options.play.has_policy or options.play.scripted
    model_s, identity = 0.0 if has_model else DEFAULT_MODEL_S, discovery.identity
    has_own_sizes = options.envs or identity.vector or identity.usual_envs
    batch = None if has_own_sizes else sweep.sizing_for(discovery, context.machine).batch
    schedule = Schedule(options.budget, not options.rounds, model_s, batch)
    context.add(SCHEDULE, subject, schedule)
    with Parents(context, {None: discovery}, early) as parents:
        parents.prepare(cases, options.rounds or UntilSettled.most_rounds)
        different = _with_other_data(context, cases, discovery, options.seed, parents)
        rule = UntilSettled(schedule, planner, different, wants_every_row=wants_every_row)
        with context.cluster(plan.ray_address_for(cases, options), subject) as cluster:
            rounds = Rounds(context, {None: discovery}, options, pace, parents, cluster)
            rounds.play(cases, planner, rule)


def _early_import(context: Context, target: Target, backends: list[str]) -> EarlyImport | None:
    """Begin to import EnvPool on a spare core, if the target is an id that it may have."""
    library = next(filter(None, (BACKENDS[name].library for name in backends)), None)
    is_standard_id = ":" not in target.address and target.python is None
    if library and is_standard_id and context.cores > 1 and find_spec(library):
        return EarlyImport.start(context, library)
    return None


def _with_other_data(
    context: Context, cases: list[Case], discovery: Discovery, seed: int, parents: Parents
) -> set[str]:
    """Compare each other implementation's data with the loop's, and return those that differ."""
    if (loop := next((case for case in cases if case.backend == "loop"), None)) is None:
        return set()
    ports = {implementation(c.backend): c for c in reversed(cases) if _is_port(c, discovery)}

    def differs(port: Case) -> bool:
        sides = [(loop, discovery), (port, discovery)]
        comparison = quick.look(silent, sides, seed, parents, PORT_SAMPLING_S)
        return comparison is not None and comparison.verdict == "different"

    if ports:
        context.progress.stage(f"comparing the data of {' and '.join(ports)} with the loop's")
    silent = replace(context, progress=NoProgress())
    at_once = discovery.most_at_once(context.cores, context.machine.available_mb / 2)
    return set(compress(ports, context.host.map(differs, ports.values(), at_once)))


def _is_port(case: Case, discovery: Discovery) -> bool:
    """Return whether the case runs another implementation than the target's.

    A target that is a vector is its own `native`, and one from EnvPool is its own `envpool`.
    """
    return BACKENDS[case.backend].own_code and not discovery.identity.vector


def _affordable(
    context: Context,
    cases: list[Case],
    discovery: Discovery,
    planner: RoundPlanner,
    duration_s: float,
) -> list[Case]:
    """Keep the cases that can be started and warmed up twice, and record why the rest are not."""
    affordable: list[Case] = []
    spare_s = planner.left_s / 2
    for case in cases:
        cost_s = first_need(case, discovery, context.cores).overhead_s + duration_s
        if cost_s <= spare_s or not affordable:
            spare_s -= cost_s
            affordable.append(case)
        else:
            context.add(PROBE, case, Failure("unsupported", OVER_BUDGET))
    return affordable
