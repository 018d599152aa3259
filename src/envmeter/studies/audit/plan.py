"""Runs several studies on one discovery and one warm target. The checks decide, and come first."""

from dataclasses import replace
from typing import Any

from envmeter.engine import evidence, notices, parts, registry
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.part_runner import run_part
from envmeter.engine.search import cost
from envmeter.engine.search.shared import SharedSearch
from envmeter.engine.search.workers import HORIZON
from envmeter.engine.timing.round_planner import FIRST_EPISODE_SHARE
from envmeter.model import Finding, codes
from envmeter.options.shared import SEARCH_STEPS
from envmeter.runner.fork_parent import ForkParent
from envmeter.studies.audit.options import Options
from envmeter.studies.audit.warm_target import WarmTarget

SHARES = {
    "check": 0.9,
    "reward": 0.6,
    "profile": 0.25,
    "sensitivity": 0.25,
    "grader": 0.7,
    "startup": 0.25,
    "throughput": 1.0,
}
"""The most that each study may take of the time that is left, in the order of running."""
# Other code, such as EnvPool, is for `envmeter throughput`: an audit is about the target's own.
TRAINING_BACKENDS = ("sync", "shared")
SENSITIVITY_S = 15.0
"""No verdict rests on the trials of actions, so they get no longer than this and their starts."""
SEARCH_S = 15.0
"""The main search of `reward` gets about so much of one core, if its usual steps take longer."""
REWARD_EPISODES = 300
"""About so many episodes does `reward` play, however short its searches are."""
DISCOVERED_BACKENDS = ("loop", "sessions", "native", "async", *TRAINING_BACKENDS)


def run(context: Context, options: Options) -> None:
    (case,), episode_s = options.cases, options.budget * FIRST_EPISODE_SHARE / 2
    discovery = discover(
        context, case, options.seed, DISCOVERED_BACKENDS, concurrency=True, episode_s=episode_s
    )
    if discovery is None:
        return
    context = replace(context, discovered=(case, discovery))
    # The checks get the longer search of `reward` only where it cannot keep them from a verdict.
    steps = _search_steps(discovery)
    if _reward_fits(context, discovery) and steps * cost.step_s(discovery) < options.budget / 10:
        context = replace(context, shared_search=SharedSearch(steps))
    if discovery.keeps_process:  # Its one start is also the measure of its start-up.
        _run_study(context, "check", options, discovery)
        _run_reward(context, options, discovery, None)
        for study in ("sensitivity", "profile", "throughput"):
            _run_study(context, study, options, discovery)
        return
    warm_target = WarmTarget(context, case, discovery)
    _run_study(context, "check", options, discovery)
    parent = warm_target.parent() if _can_share_imports(context) else None
    _run_reward(context, options, discovery, parent)
    _run_study(context, "profile", options, discovery, parent)
    # A reward function has no list of actions to rank. What its replies earn is the question.
    _run_study(context, "grader" if options.dataset else "sensitivity", options, discovery, parent)
    warm_target.close()
    # For these, each new process is a sample.
    if not discovery.identity.is_server:  # Only our own client would start.
        _run_study(context, "startup", options, discovery)
    _run_study(context, "throughput", options, discovery)


def _can_share_imports(context: Context) -> bool:
    """Return whether the checks showed that new processes repeat each other, and that forks work.

    Forks share what the imports left in memory, such as the state of a random generator.
    """
    (check,) = parts.of(context.recorder.record)
    rows = check.report.tables.get("checks", []) if check.report else []
    passed = {row.case["check"] for row in rows if "passed" in row.labels}
    return passed >= {"determinism", "fork"}


def _run_reward(
    context: Context, options: Options, discovery: Discovery, parent: ForkParent | None
) -> None:
    """Leave it out where no search can play, or where its episodes would take all the time."""
    action, first = discovery.identity.work.action, discovery.first_episode
    if not (action and first) or "Text" in action or options.actions:
        return
    if _reward_fits(context, discovery):
        _run_study(context, "reward", options, discovery, parent)
        return
    message = "Does it learn? Not tried, since its episodes are too slow. `envmeter reward` does."
    notices.add(context, Finding(codes.LEARNING, "info", message, headline=True))


def _reward_fits(context: Context, discovery: Discovery) -> bool:
    if (first := discovery.first_episode) is None:
        return False
    length = min(first.calls, discovery.identity.work.episode_limit or HORIZON)
    return REWARD_EPISODES * length * cost.step_s(discovery) < context.deadline.seconds / 4


def _search_steps(discovery: Discovery) -> int:
    return cost.affordable_steps(discovery, SEARCH_STEPS, SEARCH_S)


def _run_study(
    context: Context,
    study: str,
    options: Options,
    discovery: Discovery,
    parent: ForkParent | None = None,
) -> None:
    budget_s = max(round(SHARES[study] * context.deadline.left_s, 1), 0.001)
    given = options.settings() | {"budget": budget_s} | _options_to_fit(study, budget_s, discovery)
    model = registry.target_studies()[study]
    has_player = options.play.chooses or options.play.scripted
    if has_player and not model.tries_single_actions:
        given["actions"] = None
    with evidence.sharing_budget(options.budget):
        run_part(context, study, study, model.parse(given), warm_parent=parent)


def _options_to_fit(study: str, seconds: float, discovery: Discovery) -> dict[str, Any]:
    """Choose options with which a study fits in `seconds`, given the target's start-up time."""
    starts = seconds / discovery.start_s
    if study == "startup":
        return {"rounds": max(1, min(3, int(starts / 1.5) - 2))}
    if study == "profile":
        return {"rounds": 2 if starts > 8 and seconds > 5 else 1, "duration": 0.3}
    if study == "reward":
        return {"steps": _search_steps(discovery)}
    if study == "sensitivity":  # Many environments reward only survival, or with a short delay.
        return {
            "mode": "actions",
            "horizon": 10,
            "budget": min(seconds, round(SENSITIVITY_S + 5 * discovery.start_s)),
        }
    is_plain = discovery.identity.adapter in ("gymnasium", "ale")
    return {"backend": TRAINING_BACKENDS} if study == "throughput" and is_plain else {}
