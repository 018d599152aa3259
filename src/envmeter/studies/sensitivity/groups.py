"""Counts the groups of rollouts whose rewards are all equal, and so have no advantage to learn."""

from typing import NamedTuple

from envmeter.engine.analysis import listed
from envmeter.model import Code, Finding, Severity, codes
from envmeter.model.figures import counted, percent
from envmeter.studies.sensitivity.options import GROUP, Options
from envmeter.studies.sensitivity.outcomes import Outcomes
from envmeter.studies.sensitivity.trials import Walk

MOSTLY = 0.5


class Groups(NamedTuple):
    size: int
    total: int
    flat: int

    @property
    def flat_share(self) -> float | None:
        return self.flat / self.total if self.total else None


def of_task(walks: dict[int, Walk], options: Options) -> Groups:
    """Group the walks by their numbers. A group that lacks a reward is left out."""
    count = max(walks, default=0) + 1
    size = options.group or max(min(GROUP, count), 2)
    rewards = {number: walk.reward for number, walk in walks.items()}
    groups = [set(map(rewards.get, range(at, at + size))) for at in range(0, count, size)]
    whole = [group for group in groups if None not in group]
    return Groups(size, len(whole), sum(len(group) == 1 for group in whole))


def findings(
    tasks: list[Outcomes], groups: list[Groups], walks: list[dict[int, Walk]], options: Options
) -> list[Finding]:
    if not (total := sum(task_groups.total for task_groups in groups)):
        message = (
            f"Partial: no task has {options.group or 2} rollouts, so there is no group to judge. "
            "Give more for each task, or a smaller --group."
        )
        return [Finding(codes.PARTIAL, "warning", message, headline=True)] if any(walks) else []
    share = sum(task_groups.flat for task_groups in groups) / total
    sizes = " or ".join(
        map(str, sorted({task_groups.size for task_groups in groups if task_groups.total}))
    )
    sentences = [
        f"{percent(share)} of {counted(total, 'group')} of {sizes} rollouts had one reward "
        "throughout. Such a group teaches nothing under group-relative training."
    ]
    always = [
        task for task, task_groups in zip(tasks, groups, strict=True) if task_groups.flat_share == 1
    ]
    best = max(reward for task in tasks for reward in task.rewards)
    top = [task.name for task in always if min(task.rewards) == best > 0]
    low = [task.name for task in always if task.name not in top]
    if top:
        sentences.append(f"Flat at the top reward: {listed(top, 20)}.")
    if low:
        sentences.append(f"Flat at a lower reward: {listed(low, 20)}.")
    message = " ".join(sentences)
    severity: Severity = "warning" if share > MOSTLY else "info"
    gaps = (Finding(codes.PARTIAL, "warning", gap, headline=True) for gap in _gaps(walks, options))
    return [Finding(Code("flat-groups"), severity, message, headline=True), *gaps]


def _gaps(walks: list[dict[int, Walk]], options: Options) -> list[str]:
    """Describe why the rollouts may hide a difference: identical actions, or an early stop."""
    gaps, played = [], [walk for task_walks in walks for walk in task_walks.values()]
    repeated = [
        len({walk.actions for walk in task_walks.values()}) == 1
        for task_walks in walks
        if task_walks
    ]
    if len(played) > len(repeated) and all(repeated):
        gaps.append(
            f"Partial: {options.play.player_name} took the same actions in all rollouts of a task, "
            "so these cannot show a difference. Let it sample, as it does in training."
        )
    if cut := sum(not walk.ended for walk in played):
        remedy = " Raise --max-steps." if options.policy else ""
        gaps.append(
            f"Partial: {cut:,} of {counted(len(played), 'rollout')} stopped before the episode's "
            f"end, and missed any reward that comes there.{remedy}"
        )
    return gaps
