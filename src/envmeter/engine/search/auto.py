"""Finds a policy with a high return: for `--policy auto`, and for `check` and `diff`."""

from dataclasses import replace
from pathlib import Path

from envmeter.engine import notices
from envmeter.engine.context import Context
from envmeter.engine.discovery.plan import discover
from envmeter.engine.discovery.results import Discovery
from envmeter.engine.search import cost, workers
from envmeter.engine.search.cross_entropy import CrossEntropy
from envmeter.engine.search.policy_files import PolicyFiles
from envmeter.engine.search.results import NO_SKILL, SEARCHED, NoSkill, Search
from envmeter.engine.search.shared import Finished
from envmeter.errors import UsageError
from envmeter.model import Case, Code, Finding, Play
from envmeter.model.clocks import Deadline
from envmeter.options import PlayOptions
from envmeter.options.shared import SEARCH_STEPS
from envmeter.runner.calls import WorkerFailed

BUDGET_SHARE = 1 / 3
SHORT_SEARCH_STEPS, SHORT_SEARCH_S = 30_000, 5.0
SLOWEST_STEP_S = 0.001
"""With a slower step, even the short search would take longer than all the checks."""


def with_searched_policy(context: Context, options: PlayOptions) -> PlayOptions:
    """Put a policy's file in place of `auto`. In a comparison, the search is on the base."""
    case, silent = replace(options.cases[0], play=Play()), context.unrecorded()
    if (discovery := discover(silent, case, options.seed, concurrency=True)) is None:
        return replace(options, policy=None)  # The study meets the same failure, and reports it.
    context.progress.expect(SEARCH_STEPS)
    try:
        path, search = _policy(context, case, discovery, options.seed, SEARCH_STEPS)
    except WorkerFailed as error:
        raise UsageError(f"--policy auto found no policy: {error.failure.text()}") from None
    how = f"a search of {search.steps:,} steps" if search else "an earlier search"
    how += ", which the budget cut short" if search and search.was_cut_short else ""
    message = f"The policy is from {how}. `envmeter reward` says how well it plays.\n{path}"
    notices.add(context, Finding(Code("searched-policy"), "info", message))
    return replace(options, policy=str(path.absolute()))


def skilled_policy(context: Context, case: Case, discovery: Discovery, seed: int) -> str | None:
    """Search briefly for play that reaches what random play does not, unless the user gave some.

    Return the policy's file. If there is none, the record says why.
    """
    action, step_cost = discovery.identity.work.action, discovery.step_cost
    if case.play.is_given or step_cost is None or not action or "Text" in action:
        return None
    if step_cost.call_s > SLOWEST_STEP_S:
        context.add(NO_SKILL, case, NoSkill(is_too_slow=True))
        return None
    context.progress.stage("searching for skilled play")
    steps = cost.affordable_steps(discovery, SHORT_SEARCH_STEPS, SHORT_SEARCH_S)
    if shared := context.shared_search:
        steps = max(steps, shared.steps)
    try:
        return str(_policy(context.unrecorded(), case, discovery, seed, steps)[0])
    except WorkerFailed as error:
        if error.failure.status != "unsupported":
            context.add(NO_SKILL, case, NoSkill(failure=error.failure))
        return None


def _policy(
    context: Context, case: Case, discovery: Discovery, seed: int, steps: int
) -> tuple[Path, Search | None]:
    """Return a policy's file, and the search for it unless an earlier command made that."""
    files = PolicyFiles(context, case, discovery, seed)
    if path := files.earlier(SEARCHED, steps):
        return path, None
    context.progress.stage("searching for a policy")
    with workers.started(context, case, discovery, seed) as players:
        deadline = Deadline(BUDGET_SHARE * context.deadline.left_s)
        method = CrossEntropy(players, "return", seed, deadline, context.progress.advance)
        search = method.search(steps)
    if (shared := context.shared_search) and shared.steps == steps and not search.was_cut_short:
        shared.finished = Finished(players.layout, search, players.successes)
    return files.keep(SEARCHED, steps, players.layout, search), search
