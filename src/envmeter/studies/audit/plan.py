"""Runs five studies, each within its share of the time that is left."""

import time
from dataclasses import dataclass, fields
from typing import Any

from envmeter.engine import parts
from envmeter.engine.context import Run
from envmeter.engine.discovery.plan import survey
from envmeter.model.case import Case
from envmeter.studies import catalog, options

# In the order of running. Throughput is last, so that it gets whatever the others did not need.
SHARES = {"check": 0.42, "startup": 0.1, "profile": 0.1, "sensitivity": 0.08, "throughput": 0.3}


@dataclass(frozen=True, kw_only=True)
class Settings(options.Common):
    budget: float = 75.0
    episode: str | None = None
    actions: str | None = None


CHECKS: dict[str, options.Check] = {"budget": options.positive}


def conduct(run: Run, settings: Settings) -> None:
    end = time.monotonic() + settings.budget
    hooks = {name: hook for name in ("episode", "actions") if (hook := getattr(settings, name))}
    # A wrong target is bad usage, and not five studies that do not apply.
    found = survey(run, Case(settings.subject, options=hooks), settings.seed, company=False)
    if found is None:
        return
    shared = {each.name: getattr(settings, each.name) for each in fields(settings)}
    left = dict(SHARES)
    for study in SHARES:
        seconds = (end - time.monotonic()) * left[study] / sum(left.values())
        del left[study]
        given = shared | _sized(study, seconds, found.building_s)
        own = catalog.settings(study, given, lambda name, address: address)
        parts.conduct(run, study, study, own, seconds=seconds)


def _sized(study: str, seconds: float, start_s: float) -> dict[str, Any]:
    """The options with which a study should fit, given how long one start of the target takes."""
    starts = seconds / start_s
    if study == "startup":
        return {"rounds": max(1, min(5, int(starts / 1.5) - 2))}
    if study == "profile":
        return {"rounds": 3 if starts > 8 and seconds > 5 else 1, "duration": 0.4}
    if study == "sensitivity":  # Many environments pay only for staying alive, or a little later.
        return {"mode": "actions", "horizon": 10}
    if study == "throughput" and (starts < 70 or seconds < 28):
        several = starts > 20 and seconds > 8
        return {"backend": ("sync", "processes") if several else ("loop",), "rounds": 3}
    return {}
