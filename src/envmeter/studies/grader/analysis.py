"""Builds the `answers` table, and the verdict of `grader`."""

from collections import Counter, defaultdict
from statistics import fmean

from envmeter import stats
from envmeter.adapters.text.answers import form_of
from envmeter.engine import evidence
from envmeter.engine.analysis import (
    Analysis,
    Samples,
    failed_row,
    failure_findings,
    listed,
    reward_metric,
)
from envmeter.model import Finding, Metric, Record, Row, Trial, codes, decode
from envmeter.model.figures import counted
from envmeter.studies.grader import coverage, faults, holes
from envmeter.studies.grader.options import Options
from envmeter.studies.grader.results import (
    HAZARDS,
    REPLY,
    SETUP,
    TALLY,
    TASK,
    Graded,
    GradedTask,
    Hazards,
    Key,
    Sent,
    Setup,
    Task,
)
from envmeter.studies.grader.scale import Scale
from envmeter.studies.grader.tally import ReplyTally, Tally


def analyse(record: Record) -> Analysis:
    options, first_tasks = Options.from_settings(record.header.settings), _first_tasks(record)
    tally = Tally.of(first_tasks, from_dataset=bool(options.dataset))
    for trial in record.of(TALLY):
        tally.add(decode(Tally, trial.data) if trial.data else Tally())
    broken = [("The target", trial) for trial in record.of(SETUP) if trial.failure]
    broken += [(f"task {trial.key}", trial) for trial in record.of(TASK) if trial.failure]
    broken += [("Some tasks", trial) for trial in record.of(TALLY) if trial.failure]
    if not tally.replies:
        rows = [failed_row({"answer": "all"}, trial) for _, trial in broken[:1]]
        return Analysis({"answers": rows}, failure_findings(broken))

    setup = decode(Setup, record.of(SETUP)[0].data)
    hazards = next((decode(Hazards, trial.data) for trial in record.of(HAZARDS)), Hazards([]))
    graders_faults = []
    for key, failure in faults.failures_of(tally, hazards):
        if faults.is_graders_fault(failure, tally):
            graders_faults.append((key, failure))
        else:
            broken.append((key.answer, Trial(REPLY, options.cases[0], failure=failure)))
    chance = _chance(first_tasks, options)
    judged = [
        *holes.findings(tally, chance),
        *faults.crashes(graders_faults),
        *faults.slowness(tally, hazards, graders_faults),
        *faults.thread_safety(hazards),
        *faults.variation(tally, hazards),
        *faults.rejection(tally, options),
    ]
    gaps = coverage.gaps(tally, chance, options, setup)
    gaps += ["some tasks or replies failed to run."] if broken else []
    partial = coverage.shortfall(tally, setup, options, is_complete=record.complete)
    partial += [Finding(codes.PARTIAL, "warning", f"Partial: {gap}", headline=True) for gap in gaps]
    findings = [
        _verdict(tally, hazards, first_tasks, judged, partial),
        *partial,
        *judged,
        *failure_findings(broken),
        *faults.error_replies(tally),
        *coverage.method(setup, tally),
    ]
    rows = [*map(_row, tally.replies.values()), *map(_costly_row, hazards.costly)]
    return Analysis({"answers": rows}, findings, setup.packages, _samples(first_tasks), setup.work)


def _first_tasks(record: Record) -> list[GradedTask]:
    """Collect the tasks of which the record holds every grade."""
    by_task: dict[str, list[Sent]] = defaultdict(list)
    for trial in record.of(REPLY):
        key = decode(Key, trial.key)
        graded = decode(Graded, trial.data) if trial.data else None
        by_task[key.task].append(Sent(key, graded, trial.failure))
    in_order = sorted(record.of(TASK), key=lambda trial: trial.round)
    return [GradedTask(t.key, decode(Task, t.data), by_task[t.key]) for t in in_order if t.data]


def _chance(results: list[GradedTask], options: Options) -> float | None:
    """Return the share of tasks that the best constant answer gets right, if that is known."""
    rights = [
        form_of(result.task.right).core
        for result in results
        if result.task.right and not Scale(result, from_dataset=bool(options.dataset)).is_rejected
    ]
    return max(Counter(rights).values()) / len(rights) if rights else None


def _row(reply: ReplyTally) -> Row:
    key = {"answer": reply.name}
    if not reply.tasks:
        return Row(key, "unsupported", error="the environment's declared actions rule it out")
    count = reply.graded
    reward = stats.mean_of_sums(count, reply.rewards, reply.squared_rewards) if count else None
    metrics = {
        "reward": reward_metric(reward),
        "paid_share": Metric(reply.rewarded / count if count else None, unit="share"),
        "errors": Metric(reply.failed + reply.with_errors),
        "tasks": Metric(reply.tasks),
        "seconds": Metric(reply.mean_seconds or None, unit="s"),
    }
    failure = next((example.failure for example in reply.failures.values()), None)
    if count or failure is None:
        return Row(key, metrics=metrics)
    return Row(key, failure.status, metrics, failure.first_line)


def _costly_row(sent: Sent) -> Row:
    alone = GradedTask(sent.key.task, Task("", None), [sent])
    return _row(Tally.of([alone], from_dataset=False).replies[sent.key.answer])


def _samples(results: list[GradedTask]) -> list[Samples]:
    """List each reply's mean reward on each task."""
    rewards: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for sent in (sent for result in results for sent in result.sent):
        if sent.graded and not sent.graded.refused:
            rewards[sent.key.answer][sent.key.task].append(sent.graded.reward)
    return [
        Samples({"answer": name}, list(map(fmean, by_task.values())), "reward", "reward")
        for name, by_task in rewards.items()
    ]


def _verdict(
    tally: Tally,
    hazards: Hazards,
    first_tasks: list[GradedTask],
    judged: list[Finding],
    partial: list[Finding],
) -> Finding:
    graded = sum(reply.graded > 0 for reply in tally.replies.values() if reply.kind != "right")
    extent = f"{counted(graded, 'kind')} of wrong reply on {counted(tally.tasks, 'task')}"
    if field := next((result.task.field for result in first_tasks if result.task.field), None):
        extent += f", in the action's field {field!r}"
    errors, doubts = ([f.code for f in judged if f.severity == s] for s in ("error", "warning"))
    if not graded:
        message = "No reply was graded. If its actions are not plain text, give a solver."
    elif errors:
        message = f"The grader is not sound: {listed(errors)}. It was sent {extent}."
    elif any(finding.unanswered for finding in partial):
        message = f"There is no verdict: no hole was found with {extent}, but that is partial."
    else:
        message = f"No {'sure ' if holes.FREE_REWARD in doubts else ''}hole was found with {extent}"
        message += f", but look at {listed(doubts)}" if doubts else ""
        message += ", and that is partial." if partial else "."
        message += f" {evidence.reach(tally.tasks, 'a hole', 'task')}"
        message += f" {coverage.kinds_tried(tally, hazards)}"
    return Finding(codes.VERDICT, "info", message, headline=True)
