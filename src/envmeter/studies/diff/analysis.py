"""Builds the tables of differences and of coverage, and the verdict of `diff`."""

from dataclasses import replace

from envmeter.engine import endings, evidence, least_evidence
from envmeter.engine.analysis import Analysis, failed_row, failure_findings, labels_where, listed
from envmeter.engine.checkout.results import own_code
from envmeter.engine.discovery.analysis import packages_of_sides
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.equivalence import findings as words
from envmeter.engine.equivalence.results import PROBE, Comparison, Difference
from envmeter.engine.sides import SIDES
from envmeter.model import Code, Finding, Json, Metric, Record, Row, Severity, codes, decode
from envmeter.model.coverage import Coverage
from envmeter.model.figures import counted
from envmeter.options.command_line import repeat_command
from envmeter.studies.diff import golden
from envmeter.studies.diff.golden import Golden
from envmeter.studies.diff.options import Options

_SEVERITIES: dict[str, Severity] = {"different": "error", "inconclusive": "warning"}


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    result = Analysis({"differences": [], "coverage": []}, packages=packages_of_sides(record))
    if failed := [trial for trial in (*record.of(DISCOVERY), *record.of(PROBE)) if trial.failure]:
        result.tables["coverage"] = [failed_row({"side": t.case.side}, t) for t in failed]
        result.findings = failure_findings([(f"The {t.case.side} side", t) for t in failed])
    for trial in record.of(golden.PROBE):
        coverage, result.findings = _one_side(decode(Golden, trial.data), options)
        result.tables["coverage"] = [_coverage_row(coverage)]
    for comparison in (decode(Comparison, trial.data) for trial in record.of(PROBE) if trial.data):
        result.tables["differences"] = list(map(_row, comparison.differences))
        result.tables["coverage"] = [_coverage_row(comparison.coverage)]
        result.tables["endings"] = endings.rows(_plays(comparison, options))
        result.findings = [
            _verdict(comparison, options),
            *_partial(comparison),
            *(_unrepeatable(f"The {side} side") for side in comparison.unrepeatable),
            *own_code(record),
        ]
    result.findings += endings.without_skill(record)
    if not result.findings and not record.complete:
        result.tables["coverage"] = [_coverage_row(Coverage())]
        result.findings = [evidence.no_pass(codes.INCONCLUSIVE, "The sides were not compared.")]
    return result


def _row(difference: Difference) -> Row:
    metrics = {
        "seed": Metric(difference.seed),
        "first_step": Metric(difference.first_step),
        "max_error": Metric(difference.max_error),
    }
    labels = {"at-least": difference.at_least, "in-distribution": difference.in_distribution}
    return Row({"field": difference.field}, metrics=metrics, labels=labels_where(labels))


def _coverage_row(coverage: Coverage) -> Row:
    counts = {"steps": coverage.steps, "episodes": coverage.episodes, "paid_steps": coverage.paid}
    return Row({}, metrics={name: Metric(count) for name, count in counts.items()})


def _plays(comparison: Comparison, options: Options) -> dict[str, Coverage]:
    skilled = {endings.SKILLED: comparison.skilled} if comparison.skilled else {}
    return {options.play.player_name: comparison.coverage} | skilled


def _verdict(comparison: Comparison, options: Options) -> Finding:
    prose, *lines = words.verdict(comparison).split("\n")
    if comparison.shortfall:
        prose += f" {_remedy_for_shortfall(comparison, options)}"
    elif comparison.verdict == "inconclusive" and comparison.needs_episodes:
        prose += f" {_remedy(comparison, options)}"
    elif comparison.verdict in ("identical", "close"):
        prose += endings.described(_plays(comparison, options))
    prose += f" It ignored {listed(options.ignore)}." if options.ignore else ""
    lines += _ways_to_see(comparison, replace(options, policy=comparison.policy or options.policy))
    severity = _SEVERITIES.get(comparison.verdict, "info")
    message, unanswered = "\n".join([prose, *lines]), comparison.verdict == "inconclusive"
    return Finding(
        Code(comparison.verdict), severity, message, headline=True, unanswered=unanswered
    )


def _remedy_for_shortfall(comparison: Comparison, options: Options) -> str:
    """Say what would be enough, for sides that were not seen to differ."""
    if comparison.shortfall == "unreadable":
        return "Return it as an array, a text or a plain object, or leave it out with a wrapper."
    if comparison.shortfall == "older golden file":
        return "Make the golden file again."
    if comparison.shortfall == "short golden file":
        return "Make the golden file again, with a --budget that lets it pass."
    if comparison.shortfall == "skilled play" and _has_golden_side(options):
        return "To compare the distributions of such play, use --policy auto on two live sides."
    if comparison.shortfall == "skilled play":
        return f"To compare the distributions of such play, give --policy {comparison.policy}."
    if comparison.shortfall == "endless":
        return _endless_remedy(options)
    needed = comparison.needs_episodes or least_evidence.IDENTICAL_EPISODES
    played = max(comparison.coverage.episodes, 1)
    larger = evidence.larger_budget(
        options.budget, min(options.budget / played, comparison.episode_s) * needed
    )
    if _has_golden_side(options):
        return f"All the golden file's episodes have to be played: try {larger}."
    takes = counted(needed, "whole episode")
    return f"It takes {takes}: try {larger}, or settle for fewer with --episodes."


def _has_golden_side(options: Options) -> bool:
    return any(map(options.is_golden, SIDES))


def _endless_remedy(options: Options) -> str:
    if options.trajectories:
        return "Give a log whose episodes reach their end."
    return (
        f"If episodes end, try {evidence.larger_budget(2 * options.budget)}, or a --policy that "
        "ends them. If they never do, add a time limit, or give an --episode script."
    )


def _remedy(comparison: Comparison, options: Options) -> str:
    assert comparison.needs_episodes is not None
    episodes = float(f"{comparison.needs_episodes:.2g}")
    needed_s = episodes * comparison.episode_s
    larger, fits = evidence.larger_budget(options.budget, needed_s), 1.2 * needed_s < options.budget
    if options.episodes:
        fix = f"--episodes {episodes:.0f}"
        fix += "" if fits else f" {larger}"
    elif _has_golden_side(options) and fits:
        fix = "a golden file made with a larger --budget"
    else:
        fix = larger
    return f"About {episodes:,.0f} episodes would settle it: try {fix}, or a wider --margin."


def _ways_to_see(comparison: Comparison, options: Options) -> list[str]:
    """Say how to see the first difference again, in a few steps if that can be done."""
    placed = (difference for difference in comparison.differences if not difference.in_distribution)
    if (first := next(placed, None)) is None or first.seed is None:
        return []
    if first.actions is not None and not options.play.scripted:
        steps = f", and step with {_listed(first.actions)}" if first.actions else ""
        return [f"To see it: reset with seed {first.seed}{steps}."]
    if options.play.scripted or _has_golden_side(options):
        return []
    alone = replace(options, seed=first.seed, episodes=first.after_seed + 1)
    return [f"To see it: {repeat_command('diff', alone)}"]


def _listed(actions: list[Json]) -> str:
    return f"the action{'s' if len(actions) > 1 else ''} {', '.join(map(str, actions))}"


def _partial(comparison: Comparison) -> list[Finding]:
    all_play = comparison.coverage + (comparison.skilled or Coverage())
    return [] if comparison.verdict == "different" else _unrewarded(all_play)


def _unrewarded(coverage: Coverage) -> list[Finding]:
    message = (
        "Partial: every reward was zero, so whatever gives one was not compared. A --policy or an "
        "--episode can reach it."
    )
    return [] if coverage.paid else [Finding(codes.PARTIAL, "warning", message, headline=True)]


def _unrepeatable(subject: str) -> Finding:
    message = (
        f"{subject} gives other data in another process, from the same seeds and actions. So only "
        "its distributions can be compared. `envmeter check` finds the cause."
    )
    return Finding(codes.NONDETERMINISTIC, "warning", message)


def _one_side(stored: Golden, options: Options) -> tuple[Coverage, list[Finding]]:
    episodes = stored.recording.episodes
    whole = sum(episode.ended for episode in episodes)
    steps, rewarded = (
        sum(episode.steps for episode in episodes),
        sum(episode.paid for episode in episodes),
    )
    coverage = Coverage(steps, whole, rewarded, len(episodes) - whole)
    sampled = (
        f"the statistics of {counted(stored.sample.episodes, 'episode')}" if stored.sample else ""
    )
    use = (
        f"This record is its golden file. It holds {evidence.described(coverage)}"
        f"{f', and {sampled}' if sampled else ''}. Keep it with -o golden.jsonl, and name that "
        "file as a side later."
    )
    if shortfall := _golden_shortfall(stored, whole, options):
        findings = [evidence.no_pass(codes.INCONCLUSIVE, f"{shortfall} {use}")]
    elif stored.repeatability.repeats:
        message = f"Identical to itself: a second process gave the same bits. {use}"
        message += f" {evidence.reach(whole, 'a change')}"
        findings = [Finding(codes.IDENTICAL, "info", message, headline=True)]
    else:
        message = f"It differs from itself, so no later version can be identical to it. {use}"
        findings = [
            evidence.no_pass(codes.INCONCLUSIVE, message),
            _unrepeatable("It"),
        ]
    skilled = stored.skilled.recording.episodes if stored.skilled else []
    is_paid = any(episode.paid for episode in skilled)
    return coverage, findings + ([] if is_paid else _unrewarded(coverage))


def _golden_shortfall(stored: Golden, whole: int, options: Options) -> str | None:
    """Say why no later comparison could pass on this golden file, if none could."""
    if stored.recording.unreadable:
        return f"envmeter cannot read {listed(stored.recording.unreadable, most=3)}."
    if not whole:
        return f"No episode ended. {_endless_remedy(options)}"
    if stored.is_enough:
        return None
    needed = options.episodes or least_evidence.IDENTICAL_EPISODES
    larger = evidence.larger_budget(options.budget, options.budget * needed / whole)
    return f"The budget ran out before {counted(needed, 'whole episode')}: try {larger}."
