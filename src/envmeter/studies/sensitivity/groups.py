"""Counts the groups of rollouts whose rewards are all equal, and so have no advantage to learn."""

from dataclasses import replace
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
    unlike: int = 0
    """The further groups whose rollouts did not start alike, and so say nothing."""

    @property
    def flat_share(self) -> float | None:
        return self.flat / self.total if self.total else None


def of_task(walks: dict[int, Walk], options: Options) -> Groups:
    """Group the walks by their numbers. A group that lacks a reward is left out."""
    count = max(walks, default=0) + 1
    size = options.group or max(min(GROUP, count), 2)
    rewards = {number: walk.reward for number, walk in walks.items()}
    groups = (range(at, at + size) for at in range(0, count, size))
    whole = [group for group in groups if None not in map(rewards.get, group)]
    alike = [group for group in whole if len({walks[number].start for number in group}) == 1]
    flat = sum(len(set(map(rewards.get, group))) == 1 for group in alike)
    return Groups(size, len(alike), flat, len(whole) - len(alike))


def findings(
    tasks: list[Outcomes], groups: list[Groups], walks: list[dict[int, Walk]], options: Options
) -> list[Finding]:
    total, unlike = sum(g.total for g in groups), _unlike_starts(sum(g.unlike for g in groups))
    if unlike and not total:
        return [replace(unlike[0], unanswered=True)]
    if not total:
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
    return [Finding(Code("flat-groups"), severity, message, headline=True), *unlike, *gaps]


def _unlike_starts(count: int) -> list[Finding]:
    message = (
        f"Partial: in {counted(count, 'group')}, the starts differ, though the seed and the task "
        "are the same. Those rollouts answer different prompts, and are left out. Have `reset` use "
        "its seed, or name tasks with --task-arg."
    )
    return [Finding(codes.PARTIAL, "warning", message, headline=True)] if count else []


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
        remedy = " Raise --max-steps." if options.play.chooses else ""
        gaps.append(
            f"Partial: {cut:,} of {counted(len(played), 'rollout')} stopped before the episode's "
            f"end, and missed any reward that comes there.{remedy}"
        )
    return gaps
