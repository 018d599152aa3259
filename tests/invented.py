"""Records with invented timings, so that tests of analysis are exact and take no time."""

from envmeter.api.result import public
from envmeter.engine import reports
from envmeter.engine.discovery.results import Discovery, Identity
from envmeter.engine.timing.probe import BuildInfo
from envmeter.engine.timing.results import Timing
from envmeter.model.case import Case, Play, Target
from envmeter.model.codec import encode
from envmeter.model.machine import Machine, Usage
from envmeter.model.record import FORMAT, Header, Record
from envmeter.model.trial import Trial
from envmeter.model.work import Work
from envmeter.worker.step_loop import WarmUp

TARGET = Target("Toy-v0")
NOISE = (1.0, 1.3, 0.8, 1.1, 0.9)
"""The machine's speed in each round, which all cases of the round share."""


def trials(backend, rates, workers=1, envs=1, cores=1.0, side=None, play=None, pairs=(), **fields):
    """`rates` is one rate, which the machine's noise then moves, or one for each round."""
    case = Case(TARGET, backend, workers, envs, play or Play(), side=side, pairs=pairs)
    rates = rates if isinstance(rates, list) else [rates * each for each in NOISE]
    for number, rate in enumerate(rates):
        steps = round(rate * 100)
        usual = {
            "built": BuildInfo(f"code for {backend}", envs),
            "warm_up": WarmUp(0.05, 1 / rate, 1 / rate, 1 / rate),
            "pacing": "interleaved",
            "slices": 10,
            "seconds": 100.0,
            "calls": steps // envs,
            "steps": steps,
            "episodes": steps // 20,
            "agent_steps": 0,
            "choosing_s": 0.0,
            "usage": Usage(100 * cores, 100 * cores, workers),
            "memory_mb": 40.0,
            "step_p50_s": workers * envs / rate,
            "reset_s": 1e-6,
        }
        yield Trial("timing", case, number, 0, encode(Timing(**usual | fields)))


def record(
    *groups, study="throughput", settings=None, cores=2, complete=True, schedule=None, **machine
):
    machine = Machine("Linux", "Toy CPU", cores, cores, cores, python="3.11.0", **machine)
    header = Header(FORMAT, study, "2026-01-01T00:00:00", settings or {"target": "Toy-v0"}, machine)
    discovery = encode(Discovery(Identity("gymnasium", Work(frame_skip=4))))
    sides = ("base", "new") if study == "compare" else (None,)
    discoveries = [Trial("discovery", Case(TARGET, side=side), data=discovery) for side in sides]
    if schedule:
        discoveries.append(Trial("schedule", Case(TARGET), data=encode(schedule)))
    return Record(header, [*discoveries, *(each for group in groups for each in group)], complete)


def report(*groups, **options):
    made = record(*groups, **options)
    return public(reports.build(made, reports.analyse(made)))
