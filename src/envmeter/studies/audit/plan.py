"""Runs five studies, each within its share of the time that is left."""

import time
from typing import Any

from envmeter.engine import registry
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.part_runner import run_part
from envmeter.studies.audit.options import Options

# In the order of running. Throughput is last, so that it gets whatever the others did not need.
SHARES = {"check": 0.42, "startup": 0.1, "profile": 0.1, "sensitivity": 0.08, "throughput": 0.3}
OWN_SHARE = 0.9
# Other code, such as EnvPool, is for `envmeter throughput`: an audit is about the target's own.
TRAINING_BACKENDS = ("sync", "shared")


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
        given = options.settings() | {"budget": None} | _options_to_fit(study, seconds, found)
        if study == "sensitivity":  # Its trials of single actions have no use for whole episodes.
            given |= {"episode": None, "trajectories": None}
        study_options = registry.target_studies()[study].parse(given)
        run_part(context, study, study, study_options, seconds=seconds)


def _options_to_fit(study: str, seconds: float, found: Discovery) -> dict[str, Any]:
    """Choose options with which a study fits in `seconds`, given the target's start-up time."""
    starts = seconds / found.building_s
    if study == "startup":
        return {"rounds": max(1, min(3, int(starts / 1.5) - 2))}
    if study == "profile":
        return {"rounds": 2 if starts > 8 and seconds > 5 else 1, "duration": 0.3}
    if study == "sensitivity":  # Many environments reward only survival, or with a short delay.
        return {"mode": "actions", "horizon": 10}
    # These two plan within a budget of their own, which has to end before they are cut off.
    own = {"budget": max(round(OWN_SHARE * seconds, 1), 0.1)}
    plain = found.identity.adapter in ("gymnasium", "ale")
    return own | {"backend": TRAINING_BACKENDS} if study == "throughput" and plain else own
