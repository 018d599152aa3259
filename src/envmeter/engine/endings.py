"""Says how the episodes of a check or a comparison ended, and under whose play."""

from collections.abc import Mapping

from envmeter.engine.analysis import failure_findings
from envmeter.engine.search.results import NO_SKILL, NoSkill
from envmeter.model import Finding, Metric, Record, Row, Trial, codes, decode
from envmeter.model.coverage import Coverage

SKILLED = "a searched policy"


def rows(plays: Mapping[str, Coverage]) -> list[Row]:
    """Make the table `endings` from the coverage of each player, by its name."""
    return [
        Row(
            {"player": player},
            metrics={
                "terminated": Metric(seen.terminated),
                "truncated": Metric(seen.truncated),
                "steps": Metric(seen.steps),
            },
        )
        for player, seen in plays.items()
    ]


def described(plays: Mapping[str, Coverage]) -> str:
    """Return a sentence with a space before it, or nothing if no episode had either flag."""
    parts = []
    for player, seen in plays.items():
        counts = {"terminated": seen.terminated, "truncated": seen.truncated}
        if seen_counts := [f"{count:,} {flag}" for flag, count in counts.items() if count]:
            parts.append(f"{' and '.join(seen_counts)} under {player}")
    return f" Endings: {'; '.join(parts)}." if parts else ""


def without_skill(record: Record) -> list[Finding]:
    """Say why there was no skilled play, unless the target has no use for any."""
    if (trial := next(iter(record.of(NO_SKILL)), None)) is None:
        return []
    skill = decode(NoSkill, trial.data)
    if skill.failure and skill.failure.cause == "raised":
        failed = Trial(trial.probe, trial.case, failure=skill.failure)
        return failure_findings([("The search for skilled play", failed)])
    if skill.failure:
        why = f"the search for it stopped: {skill.failure.first_line.rstrip('.')}."
    elif skill.is_too_slow:
        why = "its steps are too slow for a quick search. `--policy auto` takes the time."
    else:
        return []
    return [Finding(codes.METHOD, "info", f"There was no skilled play, since {why}")]
