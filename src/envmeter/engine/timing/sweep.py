"""Chooses the cases to time, and says which of them the target rules out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from envmeter.backends.base import Sizing
from envmeter.backends.registry import BACKENDS
from envmeter.engine.discovery.results import CONCURRENCY, MEMORY_SHARE, Discoveries, Discovery
from envmeter.model import Case, Failure, Machine, Play

CHEAP_STEP_S = 50e-6
CHEAP_COMPILED_S = 500e-6
"""A compiled step counts as cheap up to this: its batch gains from size even if it is expensive."""
USUAL_BATCH, BATCH_SHARES = 1024, (16, 4, 1)
"""A simulator is timed at its own size, and at that divided by each of these."""

Sizes = Sequence[int] | None


def default_backends(discovery: Discovery, play: Play) -> list[str]:
    """List the backends that can run the target, except those that are sure to be refused."""
    usable = [name for name, support in discovery.support.items() if support.refusal is None]
    usable = [name for name in usable if not BACKENDS[name].remote]  # Ray has to be asked for.
    return list(filter(_can_play_script, usable)) if play.scripted or play.model else usable


def _can_play_script(backend: str) -> bool:
    return backend == "loop" or BACKENDS[backend].workers_are is not None


def sizing_for(discovery: Discovery, machine: Machine) -> Sizing:
    cores, cost = math.ceil(machine.usable_cores), discovery.step_cost
    cheap_s = CHEAP_COMPILED_S if discovery.identity.compiled else CHEAP_STEP_S
    sizing = Sizing(cores, cheap_step=cost is not None and cost.call_s < cheap_s)
    if discovery.identity.vector:
        return sizing
    # `async` needs the most memory: a process for each instance, and their parent.
    room = int(MEMORY_SHARE * machine.available_mb / max(discovery.process_mb, 1.0)) - 1
    most = cores if discovery.needs_own_process else sizing.most_envs
    return sizing._replace(most_envs=max(min(room, most), 2))


def sizes(
    name: str, discovery: Discovery, machine: Machine, workers: Sizes, envs: Sizes
) -> list[tuple[int, int]]:
    """List a backend's (workers, envs) pairs, with defaults for what the user left open."""
    backend, identity = BACKENDS[name], discovery.identity
    sizing = sizing_for(discovery, machine)
    preferred_envs = identity.fixed_size or (None if backend.workers_are else identity.usual_envs)
    worker_counts = backend.worker_counts(sizing, workers)
    if (
        backend.has_children
        and backend.takes_workers()
        and not envs
        and discovery.needs_own_process
    ):
        return [(count, count) for count in worker_counts]
    if identity.is_simulator and not (envs or identity.fixed_size):
        usual = identity.usual_envs or USUAL_BATCH
        envs = sorted({max(usual // share, 1) for share in BATCH_SHARES})
    envs = envs or ([preferred_envs] if preferred_envs else backend.default_envs(sizing))
    return list(product(worker_counts, envs if backend.takes_envs else [1]))


def prepared(case: Case, discovery: Discovery) -> Case:
    """Complete a case with its adapter, and with what its backend needs for the target."""
    holds_sync = (
        case.envs > 1 and BACKENDS[case.backend].independent and not discovery.identity.vector
    )
    setup = discovery.support["sync" if holds_sync else case.backend].setup
    return replace(case, target=discovery.adapted(case.target), setup=setup)


def obstacle(case: Case, discovery: Discovery, machine: Machine) -> Failure | None:
    """Return why this case cannot be timed, if that is known before it starts."""
    if reason := _refusal(case, discovery) or _collision(case, discovery):
        return Failure("unsupported", reason)
    if shortage := _memory_shortage([case], {case.side: discovery}, machine):
        return Failure("unsupported", f"it needs {shortage}")
    for scope, first_difference in discovery.interference.items():
        if _shares_scope(case, scope):
            return Failure(
                "interference",
                "a seeded replay that always repeats alone differs from step "
                f"{first_difference} on when a second instance plays {CONCURRENCY[scope]}",
            )
    return None


def memory_mb(case: Case, discovery: Discovery) -> float:
    backend = BACKENDS[case.backend]
    if backend.remote:  # Ray places it, or says that it cannot.
        return 0.0
    if backend.own_code or discovery.identity.vector:  # Its cost for each environment is unknown.
        return discovery.process_mb * backend.processes(case)
    extra = backend.total_envs(case) - backend.processes(case)
    return discovery.process_mb * backend.processes(case) + discovery.instance_mb * max(extra, 0)


def why_alone(cases: Sequence[Case], discoveries: Discoveries, machine: Machine) -> str | None:
    """Return why the cases cannot all be alive at once, if they cannot."""
    if any(
        discovery.identity.exclusive or discovery.second_process
        for discovery in discoveries.values()
    ):
        return "they need the same server, simulator or lock"
    if any("machine" in discovery.interference for discovery in discoveries.values()):
        return "instances disturb each other even across processes"
    shortage = _memory_shortage(cases, discoveries, machine)
    return shortage and f"together they need {shortage}"


def _memory_shortage(
    cases: Sequence[Case], discoveries: Discoveries, machine: Machine
) -> str | None:
    """Say what the cases need and what is free, if they would not fit in memory or on the GPU."""
    needed = sum(memory_mb(case, discoveries[case.side]) for case in cases)
    if needed > MEMORY_SHARE * machine.available_mb:
        return f"about {needed:,.0f} MB, of {machine.available_mb:,.0f} MB free"
    local = (case for case in cases if not BACKENDS[case.backend].remote)
    needed = sum(discoveries[c.side].gpu_mb * BACKENDS[c.backend].processes(c) for c in local)
    free = machine.gpu_free_mb
    # One process has been seen to fit, however much of the GPU it took.
    if free is not None and needed > max(MEMORY_SHARE * free, discoveries[cases[0].side].gpu_mb):
        return f"about {needed:,.0f} MB of the GPU, of {free:,.0f} MB free"
    return None


def _refusal(case: Case, discovery: Discovery) -> str | None:
    """Return why the backend cannot run this target at this size, or None if it can."""
    backend, identity = BACKENDS[case.backend], discovery.identity
    if refusal := discovery.support[case.backend].refusal:
        return refusal
    if case.play.scripted and (case.envs > 1 or not _can_play_script(case.backend)):
        return "a script plays one environment: use loop, threads or processes, with --envs 1"
    if identity.fixed_size not in (None, case.envs):
        return f"the target is a vector of {identity.fixed_size}, and takes no num_envs parameter"
    if backend.independent and case.envs > 1 and not identity.vector:
        return discovery.support["sync"].refusal
    return None


def _collision(case: Case, discovery: Discovery) -> str | None:
    """Return why the case's instances cannot exist side by side, or None if they can."""
    if (failure := discovery.second_instance) and _shares_scope(case, "process"):
        return f"a second instance cannot live in the same process ({failure.first_line})"
    if (failure := discovery.second_process) and _shares_scope(case, "machine"):
        return f"a second instance cannot live on the same machine ({failure.first_line})"
    return None


def _shares_scope(case: Case, scope: str) -> bool:
    """Return whether instances of the target's code share `scope`, a key of `CONCURRENCY`."""
    backend = BACKENDS[case.backend]
    if backend.own_code:
        return False
    instances_per_loop = 1 if case.setup.is_vector else case.envs
    threads = case.workers if backend.workers_are == "threads" else 1
    if scope == "threads":
        return threads > 1
    if scope == "process":
        env_processes = backend.processes(case) - 1 if backend.has_children else 1
        return threads * instances_per_loop > env_processes
    return backend.loops(case) * instances_per_loop > 1
