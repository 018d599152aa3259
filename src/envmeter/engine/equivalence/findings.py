"""Puts the result of a comparison of data into words."""

from envmeter.engine.analysis import listed
from envmeter.engine.equivalence.results import EPISODE, Comparison, Difference, Shortfall
from envmeter.engine.evidence import described, reach
from envmeter.model.figures import counted

MOST_LINES = 8
_SHORTFALLS: dict[Shortfall, str] = {
    "budget": "the budget ran out",
    "endless": "no episode ended",
    "unreadable": "envmeter cannot read {}",
    "older golden file": "the golden file does not hold {}, which envmeter could not read then",
    "short golden file": "the budget ran out when the golden file was made",
    "other actions": "the golden file was played with other actions",
    "skilled play": "they part under a searched policy, where chance may have a part",
}


def fields_of(result: Comparison) -> str:
    return listed((difference.field for difference in result.differences), most=5)


def doubt(result: Comparison) -> str | None:
    """Say why the sides are not shown to be alike, if they were not shown to differ either."""
    if result.shortfall:
        return _SHORTFALLS[result.shortfall].format(listed(result.unreadable, most=3))
    if result.verdict == "inconclusive":
        return result.why_distributions
    return None if result.coverage.episodes or result.differences else _SHORTFALLS["endless"]


def verdict(result: Comparison) -> str:
    """Give the verdict in one paragraph, and then a line for each field that differs."""
    over = f"over {described(result.coverage)}"
    by_seeds = f"With the same seeds and actions, {over}"
    missed = reach(result.coverage.episodes, "a change")
    if result.fully_compared is not None:
        missed = f"All values were held for {counted(result.fully_compared, 'episode')} only. "
        missed += reach(max(result.fully_compared, 1), "a change")
    compared = "every value" if result.fully_compared is None else "every value that was held"
    in_distribution = f"Since {result.why_distributions}, distributions were compared, {over}."
    unknown = "It is not known whether the data is the same"
    if result.shortfall:
        seen = "No difference was seen" + (" in random play," if result.policy else "")
        return f"{unknown}: {doubt(result)}. {seen} {over}."
    lead = {
        "identical": f"Identical data. {by_seeds}, every bit is the same. {missed}",
        "close": f"Close data. {by_seeds}, {compared} is within the tolerances. {missed}",
        "equivalent": f"Equivalent data. {in_distribution} Every interval is inside the margin, "
        "so only a small or a rare change could be missed.",
        "inconclusive": f"{unknown}. {in_distribution}",
        "different": f"The sides are different environments, in {fields_of(result)}. "
        + (in_distribution if result.why_distributions else f"They were compared {over}."),
    }[result.verdict]
    names = listed(result.reduced, most=5)
    reduced = names and f"These were compared by block means, or on some steps only: {names}."
    skilled = "Only a searched policy got there." if result.policy else ""
    prose = " ".join(filter(None, [lead, skilled, result.detail, reduced]))
    if not result.differences:
        return prose
    lines = list(map(evidence, result.differences[:MOST_LINES]))
    return "\n".join([f"{prose} Base against new:", *lines])


def evidence(difference: Difference) -> str:
    if difference.field == EPISODE:
        return f"seed {difference.seed}: {difference.evidence}"
    if difference.in_distribution or difference.first_step is None:
        return difference.evidence
    return f"{place(difference)}: {difference.evidence}"


def place(difference: Difference) -> str:
    where = f"step {difference.first_step:,}" if difference.first_step else "the reset"
    episode = f"unseeded episode {difference.after_seed} after " if difference.after_seed else ""
    return f"at {where} of {episode}seed {difference.seed}"
