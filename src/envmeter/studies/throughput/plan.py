"""Turns the options of `throughput` into cases, and times them."""

from envmeter.backends.registry import BACKENDS
from envmeter.engine.context import Context
from envmeter.engine.timing import plan, sweep
from envmeter.engine.timing.rounds import Rounds
from envmeter.studies.throughput.options import Options

ROUNDS = 5
MEASURING_S = 5.5
MIN_DURATION_S, MAX_DURATION_S = 0.125, 1.0


def run(context: Context, options: Options) -> None:
    (subject,) = options.cases
    implied = ["ray"] if options.ray_address else []
    candidates = [*(options.backend or BACKENDS), *implied]
    found = plan.discover_for_timing(context, subject, options, candidates)
    if found is None:
        return
    backends = options.backend or sweep.default_backends(found, options.episode is not None)
    baseline = [name for name in ("loop", "sessions") if found.support[name].refusal is None]
    cases = []
    for name in dict.fromkeys([*baseline, *backends, *implied]):
        sizes = sweep.sizes(name, found, context.cores, options.workers, options.envs_of(name))
        cases += [plan.case_of(subject, found, options, name, *size) for size in sizes]
    plan.check_count(len(cases))
    cases = [case for case in cases if plan.admit(context, case, found)]
    share_s = MEASURING_S / (ROUNDS * max(len(cases), 1))
    duration_s = min(max(share_s, MIN_DURATION_S), MAX_DURATION_S)
    pace = plan.pace_for(context, cases, {None: found}, options, duration_s)
    rounds = options.rounds or ROUNDS
    with context.cluster(plan.ray_address_for(cases, options), subject) as cluster:
        Rounds(context, {None: found}, pace, options.seed, cluster).play(cases, rounds)
