"""Builds the tables of differences and of coverage, and the verdict of `diff`."""

import math
from dataclasses import replace

from envmeter.engine.analysis import Analysis, failed_row, failure_findings, labels_where
from envmeter.engine.checkout.results import own_code
from envmeter.engine.discovery.analysis import packages_of_sides
from envmeter.engine.discovery.results import PROBE as DISCOVERY
from envmeter.engine.equivalence import findings as words
from envmeter.engine.equivalence.results import PROBE, Comparison, Coverage, Difference
from envmeter.model import Code, Finding, Json, Metric, Record, Row, Severity, codes, decode
from envmeter.model.figures import counted
from envmeter.options.command_line import repeat_command
from envmeter.studies.diff import golden
from envmeter.studies.diff.golden import Golden
from envmeter.studies.diff.options import Options

_SEVERITIES: dict[str, Severity] = {"different": "error", "inconclusive": "warning"}


def analyse(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    result = Analysis({"differences": [], "coverage": []}, packages=packages_of_sides(record))
    if failed := [each for each in (*record.of(DISCOVERY), *record.of(PROBE)) if each.failure]:
        result.tables["coverage"] = [failed_row({"side": t.case.side}, t) for t in failed]
        result.findings = failure_findings([(f"The {t.case.side} side", t) for t in failed])
    for trial in record.of(golden.PROBE):
        coverage, result.findings = _one_side(decode(Golden, trial.data), options)
        result.tables["coverage"] = [_coverage_row(coverage)]
    for found in (decode(Comparison, trial.data) for trial in record.of(PROBE) if trial.data):
        result.tables["differences"] = list(map(_row, found.differences))
        result.tables["coverage"] = [_coverage_row(found.coverage)]
        result.findings = [
            _verdict(found, options),
            *_partial(found, options),
            *(_unrepeatable(f"The {side} side") for side in found.unrepeatable),
            *own_code(record),
        ]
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


def _verdict(found: Comparison, options: Options) -> Finding:
    prose, *lines = words.verdict(found).split("\n")
    if found.verdict == "inconclusive" and found.needs_episodes:
        prose += f" {_remedy(found, options)}"
    lines += _ways_to_see(found, options)
    severity = _SEVERITIES.get(found.verdict, "info")
    return Finding(Code(found.verdict), severity, "\n".join([prose, *lines]), headline=True)


def _remedy(found: Comparison, options: Options) -> str:
    assert found.needs_episodes is not None
    episodes = float(f"{found.needs_episodes:.2g}")
    needed_s = 10 * math.ceil(0.12 * episodes * found.episode_s)
    if options.episodes:
        fix = f"--episodes {episodes:.0f}"
        fix += f" --budget {needed_s}" if needed_s > options.budget else ""
    elif any(map(options.is_golden, ("base", "new"))) and needed_s < options.budget:
        fix = "a golden file made with a larger --budget"
    else:
        fix = f"--budget {max(needed_s, math.ceil(2 * options.budget))}"
    return f"About {episodes:,.0f} episodes would settle it: try {fix}, or a wider --margin."


def _ways_to_see(found: Comparison, options: Options) -> list[str]:
    """Say how to see the first difference again, in a few steps if that can be done."""
    placed = (each for each in found.differences if not each.in_distribution)
    if (first := next(placed, None)) is None or first.seed is None:
        return []
    if first.actions is not None and not options.play.scripted:
        steps = f", and step with {_listed(first.actions)}" if first.actions else ""
        return [f"To see it: reset with seed {first.seed}{steps}."]
    if options.play.scripted or any(map(options.is_golden, ("base", "new"))):
        return []
    alone = replace(options, seed=first.seed, episodes=first.after_seed + 1)
    return [f"To see it: {repeat_command('diff', alone)}"]


def _listed(actions: list[Json]) -> str:
    return f"the action{'s' if len(actions) > 1 else ''} {', '.join(map(str, actions))}"


def _partial(found: Comparison, options: Options) -> list[Finding]:
    return [] if found.verdict == "different" else _gaps(found.coverage, options)


def _gaps(coverage: Coverage, options: Options) -> list[Finding]:
    reasons = []
    if not coverage.episodes:
        reasons.append(
            "no episode ended, so last steps and later resets were not compared. If episodes end, "
            f"try --budget {math.ceil(4 * options.budget)}, or a --policy that ends them."
        )
    elif (
        options.episodes and coverage.episodes < options.episodes and not options.is_golden("base")
    ):
        ended = counted(coverage.episodes, "episode")
        reasons.append(f"only {ended} of {options.episodes:,} ended in time. Raise --budget.")
    if not coverage.paid:
        reasons.append(
            "no reward was paid, so what pays one was not compared. A --policy or an --episode "
            "can reach it."
        )
    return [
        Finding(codes.PARTIAL, "warning", f"Partial: {each}", headline=True) for each in reasons
    ]


def _unrepeatable(subject: str) -> Finding:
    message = (
        f"{subject} gives other data in another process, from the same seeds and actions. So only "
        "its distributions can be compared. `envmeter check` finds the cause."
    )
    return Finding(codes.NONDETERMINISTIC, "warning", message)


def _one_side(stored: Golden, options: Options) -> tuple[Coverage, list[Finding]]:
    episodes = stored.recording.episodes
    whole = sum(each.ended for each in episodes)
    steps, paid = sum(each.steps for each in episodes), sum(each.paid for each in episodes)
    coverage = Coverage(steps, whole, paid, len(episodes) - whole)
    sampled = (
        f"the statistics of {counted(stored.sample.episodes, 'episode')}" if stored.sample else ""
    )
    use = (
        f"This record is its golden file. It holds {words.seen(coverage)}"
        f"{f', and {sampled}' if sampled else ''}. Keep it with -o golden.jsonl, and name that "
        "file as a side later."
    )
    if stored.repeatability.repeats:
        message = f"Identical to itself: a second process gave the same bits. {use}"
        found = [Finding(codes.IDENTICAL, "info", message, headline=True)]
    else:
        message = f"It differs from itself, so no later version can be identical to it. {use}"
        found = [
            Finding(codes.INCONCLUSIVE, "warning", message, headline=True),
            _unrepeatable("It"),
        ]
    return coverage, found + _gaps(coverage, replace(options, episodes=None))
