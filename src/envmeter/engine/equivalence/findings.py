"""Puts the result of a comparison of data into words."""

from envmeter.engine.analysis import listed
from envmeter.engine.equivalence.results import Comparison, Coverage, Difference
from envmeter.model.figures import counted

MOST_LINES = 8


def seen(coverage: Coverage) -> str:
    """Count the play, as in `2,000 steps (40 of them paid) and 10 whole episodes`."""
    whole = coverage.episodes
    episodes = counted(whole, "whole episode") if whole else "no whole episode"
    paid = f"{coverage.paid:,}" if coverage.paid else "none"
    return f"{counted(coverage.steps, 'step')} ({paid} of them paid) and {episodes}"


def fields_of(found: Comparison) -> str:
    return listed((each.field for each in found.differences), most=5)


def doubt(found: Comparison) -> str | None:
    """Say why the sides are not shown to be alike, if they were not shown to differ either."""
    if found.verdict == "inconclusive":
        return found.why_distributions
    return None if found.coverage.episodes or found.differences else "no episode ended"


def verdict(found: Comparison) -> str:
    """The verdict in one paragraph, and then a line for each field that differs."""
    over = f"over {seen(found.coverage)}"
    by_seeds = f"With the same seeds and actions, {over}"
    in_distribution = f"Since {found.why_distributions}, distributions were compared, {over}."
    lead = {
        "identical": f"Identical data. {by_seeds}, every bit is the same.",
        "close": f"Close data. {by_seeds}, every value is within the tolerances.",
        "equivalent": f"Equivalent data. {in_distribution} Every interval is inside the margin.",
        "inconclusive": f"It is not known whether the data is the same. {in_distribution}",
        "different": f"The sides are different environments, in {fields_of(found)}. "
        + (in_distribution if found.why_distributions else f"They were compared {over}."),
    }[found.verdict]
    names = listed(found.reduced, most=5)
    reduced = names and f"These were compared by block means, or on some steps only: {names}."
    prose = " ".join(filter(None, [lead, found.detail, reduced]))
    if not found.differences:
        return prose
    lines = list(map(evidence, found.differences[:MOST_LINES]))
    return "\n".join([f"{prose} Base against new:", *lines])


def evidence(difference: Difference) -> str:
    if difference.in_distribution or difference.first_step is None:
        return difference.evidence
    return f"{place(difference)}: {difference.evidence}"


def place(difference: Difference) -> str:
    where = f"step {difference.first_step:,}" if difference.first_step else "the reset"
    episode = f"unseeded episode {difference.after_seed} after " if difference.after_seed else ""
    return f"at {where} of {episode}seed {difference.seed}"
