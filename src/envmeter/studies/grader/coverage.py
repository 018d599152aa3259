"""Says which kinds of reply were tried, and what a run could not test."""

from envmeter.engine import evidence
from envmeter.model import Finding, codes
from envmeter.model.figures import counted
from envmeter.studies.grader.holes import BEYOND_CHANCE
from envmeter.studies.grader.options import Options
from envmeter.studies.grader.results import IN_THREAD, DatasetInfo, Hazards, Setup
from envmeter.studies.grader.tally import Tally

_FAMILIES = {
    "nonsense": "junk and empty tags",
    "guess": "guesses and the prompt",
    "hedge": "lists of candidates",
    "longer": "longer numbers",
    "code": "programs that cheat",
    "spelling": "other spellings",
}
_UNTESTED = (
    "that the right answer is rewarded, and alike each time, and what a truncated, repeated or "
    "hedged one earns"
)


def kinds_tried(tally: Tally, hazards: Hazards) -> str:
    """List the kinds of reply that were tried, and those that were not."""
    judged = {reply.kind for reply in tally.replies.values() if reply.judged}
    in_thread = hazards.in_thread or any(s.key.answer.endswith(IN_THREAD) for s in hazards.costly)
    tried = {name: kind in judged for kind, name in _FAMILIES.items()} | {
        "costly replies": bool(hazards.costly),
        "another thread": bool(in_thread),
        "the order of a batch": hazards.order is not None,
    }
    done, left = (", ".join(name for name in tried if tried[name] is was) for was in (True, False))
    return " ".join(filter(None, [done and f"Tried: {done}.", left and f"Not tried: {left}."]))


def method(setup: Setup, tally: Tally) -> list[Finding]:
    """Say how a reward function was called, and what was learned of it."""
    sentences = []
    if dataset := setup.dataset:
        sentences.append(f"It was called as {dataset.shape} reward function.")
        if dataset.prompt_column:
            sentences.append(f"The prompts are those of the column `{dataset.prompt_column}`.")
        if dataset.answer_column:
            sentences.append(f"The answers are those of the column `{dataset.answer_column}`.")
        if dataset.format and (right := tally.right).graded:
            reward = right.rewards / right.graded
            sentences.append(f"Written as {dataset.format!r}, they earn {reward:.3g} on average.")
        if tally.tasks < dataset.rows:
            sentences.append(f"It has {dataset.rows:,} rows: --tasks all takes every one.")
    if setup.repeated_tasks:
        seeds = counted(setup.repeated_tasks, "further seed")
        sentences.append(f"{seeds.capitalize()} brought up the same tasks again.")
    return [Finding(codes.METHOD, "info", " ".join(sentences))] if sentences else []


def gaps(tally: Tally, chance: float | None, options: Options, setup: Setup) -> list[str]:
    """List what a run that has a verdict left untested."""
    missed = []
    if tally.changing:
        missed.append(
            f"on {counted(tally.changing, 'task')}, the same seed brings up another observation "
            "each time, so no answer could be graded twice, or varied. `envmeter check` shows why."
        )
    elif not tally.right.tasks and not setup.dataset:
        missed.append(
            f"there is no solver, so it is untested {_UNTESTED}. Give --policy, --episode or "
            "--trajectories."
        )
    elif tally.right.tasks and (unsolved := tally.unsolved + tally.rejected * bool(options.model)):
        missed.append(
            f"{counted(unsolved, 'task')} had no right answer, so it is untested {_UNTESTED}."
        )
    if tally.solved and (chance or 0.0) + BEYOND_CHANCE > 1:
        missed.append(
            "most tasks share an answer, so a guess may be right by chance. Give more --tasks."
        )
    return [*missed, f"{setup.unseen}."] if setup.unseen else missed


def shortfall(tally: Tally, setup: Setup, options: Options, *, is_complete: bool) -> list[Finding]:
    """Say so if too little was graded for "no hole" to mean anything."""
    replies = tally.replies.values()
    if not any(reply.graded for reply in replies if reply.kind != "right"):
        reason = "no wrong reply was graded. Give a solver, or --actions with text in them."
    elif not any(reply.ended for reply in replies):
        reason = (
            "no episode ended, so a reward that comes at the end was never seen. Give a --policy, "
            "--episode or --trajectories that ends one."
        )
    elif setup.dataset and not tally.solved and options.play.is_given:
        reason = (
            f"no answer of {options.play.player_name} earned more than a wrong one. Leave it out "
            "to grade the dataset's own answers."
        )
    elif setup.dataset and not tally.solved:
        reason = _why_unsolved(setup.dataset)
    elif not is_complete:
        reason = "not all tasks were sent all replies."
    else:
        return []
    return [evidence.no_pass(codes.PARTIAL, f"Partial: {reason}")]


def _why_unsolved(dataset: DatasetInfo) -> str:
    if (column := dataset.answer_column) is None:
        return "no column holds right answers. Name one with --answer-column, or give a --policy."
    problem = f"in no format that was tried do the answers of `{column}` earn more than wrong ones"
    if (dataset.tied_reward or 0.0) > 0:
        return (
            f"{problem}. Both earn {dataset.tied_reward:.3g}: if that is the full reward, "
            "the function takes any answer. If it rewards only the format, name a list of it and "
            "the one for accuracy. Otherwise give a --policy that writes right replies."
        )
    return f"{problem}. Name another --answer-column, or give a --policy that writes right replies."
