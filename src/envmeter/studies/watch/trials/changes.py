"""The changes that need no edit of the script and keep its learning, and the stretch to time."""

import math
from dataclasses import dataclass, field

from envmeter.studies.watch.phases import Split
from envmeter.studies.watch.results import Run
from envmeter.studies.watch.setup import setup_of

UNCHANGED, ONE_THREAD = "unchanged", "one thread"
THREAD_LIMITS = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
STRETCH_S = 2.5
MOST_PROCESSES = 32
# A library -> the module from which its users import vectors.
_HOMES = {
    "stable_baselines3": "stable_baselines3.common.vec_env",
    "gymnasium": "gymnasium.vector",
    "tianshou": "tianshou.env",
}


@dataclass(frozen=True)
class Change:
    name: str
    advice: str = ""
    """How to make it permanent."""
    variables: dict[str, str] = field(default_factory=dict)
    swap: dict[str, str | int] = field(default_factory=dict)


@dataclass(frozen=True)
class Stretch:
    """The calls of one site between which every trial is timed."""

    site: list[str]
    calls: list[int]


def candidates(run: Run, cores: float) -> list[Change]:
    changes = []
    if run.timeline[-1].pool_threads > 1 or run.workers.pool_threads:
        limits = " ".join(f"{name}=1" for name in THREAD_LIMITS)
        advice = f"To keep it, run this before the script:\nexport {limits}"
        changes.append(Change(ONE_THREAD, advice, THREAD_LIMITS))
    setup = setup_of(run, Split.of(run))
    if not (setup and setup.vector and setup.envs > 1 and setup.library in _HOMES):
        return changes
    suits = {"sync": True, "async": setup.envs <= MOST_PROCESSES, "shared": cores > 1}
    for backend in (name for name in suits if suits[name] and name != setup.backend):
        if name := setup.class_of(backend):
            new = name if "." in name else f"{_HOMES[setup.library]}.{name}"
            old = setup.vector.rpartition(".")[2]
            place = " (or as `vec_env_cls`)" if setup.library == "stable_baselines3" else ""
            advice = f"To keep it, put this in place of {old}{place}:\n{new}"
            if setup.backend == "sync":
                advice = f"Code that reaches into `envs` will not work with processes. {advice}"
            swap: dict[str, str | int] = {"old": setup.vector, "new": new, "envs": setup.envs}
            changes.append(Change(f"{backend} x{setup.envs}", advice, swap=swap))
    return changes


def stretch(run: Run) -> Stretch | None:
    """Choose whole rounds of collecting and learning that last about `STRETCH_S`.

    The first round warms the code up, and is left out unless it is long. Return None if the run
    was too short.
    """
    split = Split.of(run)
    site, rounds = split.splitter.main, split.rounds
    call_s = split.spent.total / site.calls
    if split.splitter.infers_learning or not site.first_updated_call:
        period = site.calls / (rounds + 1) if rounds else 1.0
        first, last = math.ceil(max(site.calls / 10, site.first_updated_call)), site.calls
    else:
        first, last = site.first_updated_call, site.last_updated_call
        period = (last - first) / (rounds - 1) if rounds > 1 else first - 1
        if first <= period + 1 and (rounds == 1 or period * call_s > 2 * STRETCH_S):
            first = 1
    if period <= 0:
        return None
    seen = math.floor((last - first) / period + 1e-9)
    count = min(math.ceil(STRETCH_S / (period * call_s)), seen)
    calls = [first, first + round(count * period)]
    return Stretch([site.function, site.place], calls) if count > 0 else None
