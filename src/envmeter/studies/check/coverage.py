"""Says how much play the checks saw, what they missed, and what would be enough."""

from collections.abc import Mapping

from envmeter.engine import evidence, least_evidence
from envmeter.engine.analysis import listed
from envmeter.model import Finding, Metric, Row, codes
from envmeter.model.coverage import Coverage
from envmeter.model.figures import counted, duration, percent
from envmeter.studies.check.options import Options
from envmeter.studies.check.results import PlayCoverage

FIRST_PLAYS_IN_A_RUN = 4
"""A whole run takes about so many times as long as its first play."""


def row(seen: PlayCoverage) -> Row:
    counts = {"steps": seen.steps, "episodes": seen.episodes, "paid_steps": seen.paid}
    return Row({}, metrics={name: Metric(count) for name, count in counts.items()})


def gaps(seen: PlayCoverage | None, cut_short: list[str], options: Options) -> list[Finding]:
    """List what the play missed. Too little play forbids a pass."""
    findings = []
    if shortfall := _shortfall(seen, cut_short, options):
        findings.append(evidence.no_pass(codes.PARTIAL, f"Partial: {shortfall}"))
    return findings + (_error_replies(seen, options) if seen and seen.errors else [])


def unrewarded(plays: Mapping[str, Coverage], options: Options) -> list[Finding]:
    """Warn if no player got a reward. That does not forbid a pass."""
    if not plays or any(seen.paid for seen in plays.values()):
        return []
    is_given = options.play.chooses or options.play.scripted
    remedy = "Give one that earns it." if is_given else "A --policy or an --episode can reach it."
    players = " and ".join(plays)
    message = f"Partial: {players} never got a reward, so whatever gives one is unchecked. {remedy}"
    return [Finding(codes.PARTIAL, "warning", message, headline=True)]


def _shortfall(seen: PlayCoverage | None, cut_short: list[str], options: Options) -> str | None:
    if seen and not seen.whole and options.trajectories:
        return "no episode of the log reaches its end. Give a log whose episodes do."
    if seen and not seen.whole:
        return (
            f"no episode ended in {counted(seen.steps, 'step')} ({duration(seen.seconds)}), so "
            f"last steps and later resets are unchecked. If episodes end, try "
            f"{evidence.larger_budget(2 * options.budget)}, or a --policy that ends them. If they "
            "never do, add a time limit, or give an --episode script."
        )
    needed_s = 0.0
    if seen and seen.episodes:
        by_episodes = least_evidence.CHECKED_EPISODES / seen.episodes
        more = min(by_episodes, least_evidence.CHECKED_STEPS / max(seen.steps, 1))
        needed_s = FIRST_PLAYS_IN_A_RUN * seen.seconds * max(more, 1.0)
    larger = evidence.larger_budget(options.budget, needed_s)
    if seen and not seen.is_enough:
        episodes, fewest = least_evidence.CHECKED_EPISODES, least_evidence.FEWEST_CHECKED_EPISODES
        steps = f"{least_evidence.CHECKED_STEPS:,} steps"
        return f"a pass takes {episodes} whole episodes, or {fewest} and {steps}. Try {larger}."
    if cut_short:
        return f"the budget ran out before these were done: {listed(cut_short)}. Try {larger}."
    return None


def _error_replies(seen: PlayCoverage, options: Options) -> list[Finding]:
    message = (
        f"{percent(seen.errors / seen.steps)} of the replies carried an error, such as "
        f"{seen.first_error!r}."
    )
    message += (
        "" if options.play.is_given else f" The actions were made up. {evidence.GIVE_ACTIONS}"
    )
    if seen.possible_crash:
        message += (
            " A server does not say whether it refused an action or crashed, as with "
            f"{seen.possible_crash!r}."
        )
    if seen.possible_crash or seen.errors == seen.steps:
        return [evidence.no_pass(codes.ERROR_REPLIES, message)]
    return [Finding(codes.ERROR_REPLIES, "warning", message)]
