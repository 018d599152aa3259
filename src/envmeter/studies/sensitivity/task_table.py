"""The `tasks` table: each task's return, and whether its rollouts ever differ in it."""

from dataclasses import replace

from envmeter.engine.analysis import failed_row, failure_findings, listed
from envmeter.model import Code, Finding, Metric, Row, Trial, codes, decode, figures
from envmeter.studies.sensitivity import groups
from envmeter.studies.sensitivity.options import Options
from envmeter.studies.sensitivity.outcomes import Outcomes, mean_ms
from envmeter.studies.sensitivity.results import Setup
from envmeter.studies.sensitivity.trials import Walk


def analyse(
    tasks: list[Outcomes], trials: list[Trial], options: Options, setup: Setup
) -> tuple[list[Row], list[Finding]]:
    failed = {trial.key: trial for trial in reversed(trials) if trial.failure}
    walks: list[dict[int, Walk]] = [{} for _ in tasks]
    for trial in trials:
        if trial.data:
            walks[trial.key][trial.round] = decode(Walk, trial.data)
    grouped = [groups.of_task(task_walks, options) for task_walks in walks if options.has_player]
    rows = []
    for index, task in enumerate(tasks):
        if task.rewards or task.non_finite:
            row = _row(task, walks[index], at_random=not options.has_player)
            if grouped:
                share = Metric(grouped[index].flat_share, unit="share")
                row = replace(row, metrics=row.metrics | {"flat_groups": share})
            rows.append(row)
        elif index in failed:
            rows.append(failed_row({"task": task.name}, failed[index]))

    names = [f"task {task.name} ({len(task.errors)} trials)" for task in tasks]
    findings = failure_findings([(names[index], trial) for index, trial in failed.items()])
    flat = [row.case["task"] for row in rows if "no-signal" in row.labels]
    findings += _ranking(rows, len(flat), options)
    if options.has_player:
        return rows, findings + groups.findings(tasks, grouped, walks, options)
    identical = len(tasks) > 1 and len({tuple(task.rewards) for task in tasks}) == 1
    if identical and setup.design.task_arg and not flat:
        message = f"All tasks gave the very same walks. Does reset read {setup.design.task_arg!r}?"
        findings.append(Finding(Code("task-ignored"), "warning", message))
    if flat:
        message = (
            f"Random actions made no difference to the reward on {len(flat)} of {len(rows)} tasks: "
            f"{listed(flat, 40)}. A model may still earn it there: give --policy, --episode or "
            "--trajectories to see. If the reward comes late, raise --max-steps."
        )
        findings.append(Finding(codes.NO_SIGNAL, "warning", message, headline=True))
    return rows, findings


def _row(task: Outcomes, walks: dict[int, Walk], *, at_random: bool) -> Row:
    """Build a task's row, labelled `no-signal` if its return never varied.

    Random walks differ in length, so a constant reward for each step is no signal either.
    """
    step_rewards = {walk.flat for walk in walks.values()}
    same_steps = at_random and len(step_rewards) == 1 and None not in step_rewards
    flat = same_steps or (len(task.rewards) > 1 and len(set(task.rewards)) == 1)
    metrics = task.metrics() | {"trial_ms": mean_ms(task.seconds)}
    return Row({"task": task.name}, metrics=metrics, labels=("no-signal",) if flat else ())


def _ranking(rows: list[Row], flat: int, options: Options) -> list[Finding]:
    ranked = [row for row in rows if row.metrics and row.metrics["reward"].value is not None]
    ranked.sort(key=lambda row: row.metrics["reward"].value or 0)
    if len(ranked) <= (0 if options.has_player else flat):
        return []
    extremes = [(row.metrics["reward"], row.case["task"]) for row in (ranked[0], ranked[-1])]
    ends = [f"{figures.with_margin(reward)} on task {name}" for reward, name in extremes]
    who = options.play.player_name if options.has_player else "random walks"
    message = f"The return of {who}: {' up to '.join(dict.fromkeys(ends))}."
    return [Finding(codes.RANKING, "info", message, headline=True)]
