"""Runs five studies, each within its share of the time that is left."""

import time
from typing import Any

from envmeter.engine import registry
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.part_runner import run_part
from envmeter.studies.audit.options import Options

# In the order of running. Throughput is last, so that it gets whatever the others did not need.
SHARES = {"check": 0.42, "startup": 0.1, "profile": 0.1, "sensitivity": 0.08, "throughput": 0.3}


def run(context: Context, options: Options) -> None:
    end = time.monotonic() + options.budget
    # A wrong target should give one usage error, not five studies that do not apply.
    found = discover(context, options.cases[0], options.seed, concurrency=False)
    if found is None:
        return
    left = dict(SHARES)
    for study in SHARES:
        seconds = (end - time.monotonic()) * left[study] / sum(left.values())
        del left[study]
        given = options.settings() | _options_to_fit(study, seconds, found.building_s)
        study_options = registry.target_studies()[study].parse(given)
        run_part(context, study, study, study_options, seconds=seconds)


def _options_to_fit(study: str, seconds: float, start_s: float) -> dict[str, Any]:
    """Choose options with which a study fits in `seconds`, given the target's start-up time."""
    starts = seconds / start_s
    if study == "startup":
        return {"rounds": max(1, min(5, int(starts / 1.5) - 2))}
    if study == "profile":
        return {"rounds": 3 if starts > 8 and seconds > 5 else 1, "duration": 0.4}
    if study == "sensitivity":  # Many environments reward only survival, or with a short delay.
        return {"mode": "actions", "horizon": 10}
    if study == "throughput" and (starts < 70 or seconds < 28):
        several = starts > 20 and seconds > 8
        return {"backend": ("sync", "processes") if several else ("loop",), "rounds": 3}
    return {}
