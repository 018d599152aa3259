"""Runs five studies on one discovery of the target. The checks come first, since they decide."""

from dataclasses import replace
from typing import Any

from envmeter.engine import registry
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.part_runner import run_part
from envmeter.engine.timing.round_planner import FIRST_EPISODE_SHARE
from envmeter.studies.audit.options import Options

SHARES = {"check": 0.9, "startup": 0.2, "profile": 0.25, "sensitivity": 0.25, "throughput": 1.0}
"""The most that each study may take of the time that is left, in the order of running."""
# Other code, such as EnvPool, is for `envmeter throughput`: an audit is about the target's own.
TRAINING_BACKENDS = ("sync", "shared")
SENSITIVITY_S = 15.0
"""No verdict rests on the trials of actions, so they get no longer than this and their starts."""
DISCOVERED_BACKENDS = ("loop", "sessions", "native", "async", *TRAINING_BACKENDS)


def run(context: Context, options: Options) -> None:
    (case,), episode_s = options.cases, options.budget * FIRST_EPISODE_SHARE / 2
    discovery = discover(
        context, case, options.seed, DISCOVERED_BACKENDS, concurrency=True, episode_s=episode_s
    )
    if discovery is None:
        return
    context = replace(context, discovered=(case, discovery))
    for study, share in SHARES.items():
        budget_s = max(round(share * context.deadline.left_s, 1), 0.001)
        given = options.settings() | {"budget": budget_s}
        model = registry.target_studies()[study]
        if not model.tries_single_actions and (options.policy or options.play.scripted):
            given["actions"] = None
        run_part(
            context, study, study, model.parse(given | _options_to_fit(study, budget_s, discovery))
        )


def _options_to_fit(study: str, seconds: float, discovery: Discovery) -> dict[str, Any]:
    """Choose options with which a study fits in `seconds`, given the target's start-up time."""
    starts = seconds / discovery.building_s
    if study == "startup":
        return {"rounds": max(1, min(3, int(starts / 1.5) - 2))}
    if study == "profile":
        return {"rounds": 2 if starts > 8 and seconds > 5 else 1, "duration": 0.3}
    if study == "sensitivity":  # Many environments reward only survival, or with a short delay.
        return {
            "mode": "actions",
            "horizon": 10,
            "budget": min(seconds, SENSITIVITY_S + 5 * discovery.building_s),
        }
    is_plain = discovery.identity.adapter in ("gymnasium", "ale")
    return {"backend": TRAINING_BACKENDS} if study == "throughput" and is_plain else {}
