"""Chooses the cases to time, and says which of them the target rules out."""

from collections.abc import Sequence
from dataclasses import replace

from envmeter.adapters.catalog import BACKENDS
from envmeter.engine.discovery.plan import COMPANIES, MEMORY_SHARE, Discovery
from envmeter.model.case import Case
from envmeter.model.record import Machine
from envmeter.model.trial import Failure

CHEAP_STEP_S = 50e-6
LARGE_VECTOR = 1024
LARGEST_DEFAULT = 256


def default_backends(survey: Discovery, scripted: bool) -> list[str]:
    """Those that can run the target at all, less the ones that are sure to be refused."""
    usable = [name for name, offer in survey.offers.items() if offer.refusal is None]
    usable = [name for name in usable if not BACKENDS[name].remote]  # Ray has to be asked for.
    return [
        name for name in usable if not scripted or name == "loop" or BACKENDS[name].lanes != "one"
    ]


def sizes(
    backend: str,
    survey: Discovery,
    cores: int,
    workers: Sequence[int] | None,
    envs: Sequence[int] | None,
) -> list[tuple[int, int]]:
    """Pairs of workers and environments. What the user left open is sized by the cores."""
    if backend == "loop":
        return [(1, 1)]
    fixed = survey.identity.fixed_size
    if BACKENDS[backend].lanes == "one":
        return [
            (1, size) for size in envs or ([fixed] if fixed else _vectors(backend, survey, cores))
        ]
    if backend == "sessions":
        return [(count, 1) for count in sorted({1, *(workers or (2, 4, 8))})]
    counts = workers or (
        _ladder(cores) if BACKENDS[backend].lanes == "processes" else [max(cores, 2)]
    )
    return [(count, size) for count in counts for size in envs or [fixed or 1]]


def prepared(case: Case, survey: Discovery) -> Case:
    """The case with all that the survey found out for it."""
    options = {**(survey.offers[case.backend].options or {}), **case.options}
    if case.envs > 1 and BACKENDS[case.backend].ceiling and not survey.identity.vector:
        options |= survey.offers["sync"].options or {}
    return replace(case, target=survey.adapted(case.target), options=options)


def obstacle(case: Case, survey: Discovery, machine: Machine) -> Failure | None:
    """Why this case cannot be timed, if that is known before it starts."""
    if reason := _refusal(case, survey) or _collision(case, survey):
        return Failure("unsupported", reason)
    needed = memory_mb(case, survey)
    if needed > MEMORY_SHARE * machine.available_mb:
        reason = f"it needs about {needed:,.0f} MB, of {machine.available_mb:,.0f} MB free"
        return Failure("unsupported", reason)
    for company, move in survey.interference.items():
        if _has_company(case, company):
            return Failure(
                "interference",
                f"a seeded replay that always repeats alone differs from move {move} on when a "
                f"second instance plays {COMPANIES[company]}",
            )
    return None


def memory_mb(case: Case, survey: Discovery) -> float:
    backend = BACKENDS[case.backend]
    if backend.remote:  # Ray places it, or says that it cannot.
        return 0.0
    if backend.own_code or survey.identity.vector:  # Its cost for each environment is unknown.
        return survey.process_mb * processes(case)
    extra = case.workers * case.envs - processes(case)
    return survey.process_mb * processes(case) + survey.instance_mb * max(extra, 0)


def why_alone(
    cases: Sequence[Case], surveys: dict[str | None, Discovery], host: Machine
) -> str | None:
    """Why the cases cannot all be alive at once, if they cannot."""
    if any(each.identity.exclusive or each.second_process for each in surveys.values()):
        return "they need the same server, simulator or lock"
    if any("machine" in each.interference for each in surveys.values()):
        return "instances disturb each other even across processes"
    needed = sum(memory_mb(case, surveys[case.side]) for case in cases)
    if needed > MEMORY_SHARE * host.available_mb:
        return f"together they need about {needed:,.0f} MB, of {host.available_mb:,.0f} MB free"
    return None


def _vectors(backend: str, survey: Discovery, cores: int) -> list[int]:
    if survey.identity.usual_envs:
        return [survey.identity.usual_envs]
    if backend == "sync":
        return [8]
    cheap = survey.tempo is not None and survey.tempo.call_s < CHEAP_STEP_S
    if backend == "async":  # Messages cost more than a cheap step, so more of them cannot pay.
        return _ladder(cores) if cheap else [*_ladder(cores), 2 * max(cores, 2)]
    modest = min(max(8, 2 * cores), LARGEST_DEFAULT)
    if backend == "native":
        return [modest, LARGE_VECTOR] if cheap else [modest]
    size = max(modest, 64) if cheap else modest
    return [3 * size // 2] if backend == "envpool-async" else [size]


def _ladder(cores: int) -> list[int]:
    """All the cores, and up to two rungs below, so that the curve has a shape."""
    return sorted({max(cores, 2), *(rung for rung in (cores // 2, cores // 4) if rung > 1)})


def processes(case: Case) -> int:
    backend = BACKENDS[case.backend]
    if backend.process_per_env:
        return case.envs + 1
    return case.workers if backend.lanes == "processes" else 1


def _refusal(case: Case, survey: Discovery) -> str | None:
    backend, identity = BACKENDS[case.backend], survey.identity
    if refusal := survey.offers[case.backend].refusal:
        return refusal
    if "episode" in case.options and (
        case.envs > 1 or (backend.lanes == "one" and case.backend != "loop")
    ):
        return "a script plays one environment: use loop, threads or processes, with --envs 1"
    if identity.fixed_size not in (None, case.envs):
        return f"the target is a vector of {identity.fixed_size}, and takes no num_envs parameter"
    if backend.ceiling and case.envs > 1 and not identity.vector:
        return survey.offers["sync"].refusal
    return None


def _collision(case: Case, survey: Discovery) -> str | None:
    if survey.second_instance and _has_company(case, "process"):
        cause = survey.second_instance.message.partition("\n")[0]
        return f"a second instance cannot live in the same process ({cause})"
    if survey.second_process and _has_company(case, "machine"):
        cause = survey.second_process.message.partition("\n")[0]
        return f"a second instance cannot live on the same machine ({cause})"
    return None


def _has_company(case: Case, company: str) -> bool:
    """Whether the case puts instances of the target's own code that close together."""
    backend = BACKENDS[case.backend]
    if backend.own_code:
        return False
    each = 1 if case.options.get("vector") else case.envs
    threads = case.workers if backend.lanes == "threads" else 1
    if company == "threads":
        return threads > 1
    if company == "process":
        return not backend.process_per_env and threads * each > 1
    return case.workers * each > 1
