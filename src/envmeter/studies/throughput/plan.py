"""From the options of `throughput` to timed cases."""

from envmeter.backends.registry import BACKENDS
from envmeter.engine.cluster import open_cluster
from envmeter.engine.context import Context
from envmeter.engine.timing import sweep
from envmeter.engine.timing.plan import (
    admit,
    case_of,
    check_count,
    discover_for_timing,
    pace_for,
    ray_address_for,
)
from envmeter.engine.timing.rounds import Rounds
from envmeter.studies.throughput.options import Options

ROUNDS = 5
MEASURING_S = 5.5
DURATION_S = (0.125, 1.0)


def run(context: Context, options: Options) -> None:
    (subject,) = options.cases
    implied = ["ray"] if options.ray_address else []
    found = discover_for_timing(
        context, subject, options, [*(options.backend or BACKENDS), *implied]
    )
    if found is None:
        return
    backends = options.backend or sweep.default_backends(found, options.episode is not None)
    baseline = [name for name in ("loop", "sessions") if found.support[name].refusal is None]
    cases = [
        case_of(subject, found, options, backend, *size)
        for backend in dict.fromkeys([*baseline, *backends, *implied])
        for size in sweep.sizes(
            backend, found, context.cores, options.workers, options.envs_of(backend)
        )
    ]
    check_count(len(cases))
    cases = [case for case in cases if admit(context, case, found)]
    share_s = MEASURING_S / (ROUNDS * max(len(cases), 1))
    pace = pace_for(
        context, cases, {None: found}, options, min(max(share_s, DURATION_S[0]), DURATION_S[1])
    )
    with open_cluster(context, ray_address_for(cases, options), subject) as cluster:
        Rounds(context, {None: found}, pace, options.seed, cluster).play(
            cases, options.rounds or ROUNDS
        )
