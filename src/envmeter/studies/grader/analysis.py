"""Builds the `answers` table, the verdict, and the findings about crashes and the right answer."""

from collections import defaultdict

from envmeter import stats
from envmeter.engine import evidence
from envmeter.engine.analysis import (
    Analysis,
    Samples,
    failed_row,
    failure_findings,
    listed,
    reward_metric,
)
from envmeter.model import Code, Finding, Metric, Record, Row, Severity, Trial, codes, decode
from envmeter.model.figures import counted
from envmeter.studies.grader import holes
from envmeter.studies.grader.grades import Answer, Grades
from envmeter.studies.grader.options import Options
from envmeter.studies.grader.results import SETUP, TASK, Key, Setup

_SAME = 6
"""Rewards that agree to so many decimals are equal."""


def analyse(record: Record) -> Analysis:
    options, grades = Options.from_settings(record.header.settings), Grades(record)
    broken = [("The target", trial) for trial in record.of(SETUP) if trial.failure]
    broken += [(f"task {trial.key}", trial) for trial in record.of(TASK) if trial.failure]
    if not grades.answers:
        rows = [failed_row({"answer": "all"}, trial) for _, trial in broken[:1]]
        return Analysis({"answers": rows}, failure_findings(broken))
    setup, answers = decode(Setup, record.of(SETUP)[0].data), list(grades.answers.values())
    crashes = [pair for answer in answers for pair in answer.failed if _is_crash(pair[1], grades)]
    broken += [
        (k.answer, t) for answer in answers for k, t in answer.failed if (k, t) not in crashes
    ]
    faults = [
        *holes.findings(grades),
        *_crashes(crashes),
        *_flaky(grades),
        *_rejected(grades, options),
    ]
    gaps = _gaps(grades, options, setup) + (
        ["some tasks or replies failed to run."] if broken else []
    )
    partial = [Finding(codes.PARTIAL, "warning", f"Partial: {gap}", headline=True) for gap in gaps]
    shortfall = _shortfall(grades, record)
    verdict = _verdict(grades, faults, partial=bool(gaps or shortfall))
    findings = [verdict, *shortfall, *partial, *faults]
    findings += [*failure_findings(broken), *_error_replies(grades)]
    samples = [
        Samples({"answer": a.name}, a.rewards, "reward", "reward") for a in answers if a.by_task
    ]
    rows = [_row(answer, grades) for answer in answers]
    return Analysis({"answers": rows}, findings, setup.packages, samples, setup.work)


def _is_crash(trial: Trial, grades: Grades) -> bool:
    """Return whether the grader crashed. If it graded no reply at all, our call may be at fault."""
    assert trial.failure is not None
    return bool(grades.all) and trial.failure.phase == "step" and trial.status != "unsupported"


def _row(answer: Answer, grades: Grades) -> Row:
    key, errors = {"answer": answer.name}, Metric(len(answer.failed) + len(answer.with_errors))
    if not (answer.by_task or answer.failed):
        return Row(key, "unsupported", error="the environment's declared actions rule it out")
    rewards = answer.rewards
    metrics = {
        "reward": reward_metric(stats.mean(rewards) if rewards else None),
        "paid_share": Metric(grades.paid_share(answer) if rewards else None, unit="share"),
        "errors": errors,
        "tasks": Metric(len({*answer.by_task, *(key.task for key, _ in answer.failed)})),
    }
    if rewards:
        return Row(key, metrics=metrics)
    failure = answer.failed[0][1].failure
    assert failure is not None
    return Row(key, failure.status, metrics, failure.first_line)


def _crashes(crashes: list[tuple[Key, Trial]]) -> list[Finding]:
    by_kind: dict[str, list[tuple[Key, Trial]]] = defaultdict(list)
    for key, trial in crashes:
        by_kind[(trial.error or "").partition(":")[0]].append((key, trial))
    findings = []
    for alike in by_kind.values():
        key, trial = min(alike, key=lambda pair: (pair[0].answer != "junk", len(pair[0].text)))
        message = (
            f"The grader fails on {listed(crashed.answer for crashed, _ in alike)}. In training, "
            f"such a reply loses its episode or ends the run.\n{holes.quoted(key.text)} on task "
            f"{key.task}: {trial.error}"
        )
        findings.append(Finding(Code("grader-crash"), "error", message, {"answer": key.answer}))
    return findings


def _error_replies(grades: Grades) -> list[Finding]:
    """Report the replies that carried an error, as when a tool raises."""
    answers = [answer for answer in grades.answers.values() if answer.with_errors]
    if not answers:
        return []
    key, graded = answers[0].with_errors[0]
    message = (
        f"The reply to these carried an error: {listed(answer.name for answer in answers)}. "
        "See that it is meant, and no crash.\n"
        f"{holes.quoted(key.text)} on task {key.task}: {graded.error}"
    )
    return [
        Finding(codes.ERROR_REPLIES, "warning" if grades.right.with_errors else "info", message)
    ]


def _flaky(grades: Grades) -> list[Finding]:
    """Report replies whose reward varied between episodes that were the same until the reply."""
    seen: dict[tuple[str, str, str], set[float]] = defaultdict(set)
    texts = {}
    for key, graded in grades.all:
        seen[key.answer, key.task, graded.seen].add(round(graded.reward, _SAME))
        texts[key.answer, key.task] = key.text
    flaky = {place[:2]: sorted(rewards) for place, rewards in seen.items() if len(rewards) > 1}
    if not flaky:
        return []
    (answer, task), rewards = max(flaky.items(), key=lambda pair: pair[1][-1] - pair[1][0])
    tasks = counted(len({task for _, task in flaky}), "task")
    message = (
        f"The same reply to the same task gets different rewards, on {tasks} of "
        f"{len(grades.tasks)}. Training takes that noise for a difference between rollouts. "
        f"Seed the judge, or cache its verdicts.\n{holes.quoted(texts[answer, task])} earned "
        f"{' and '.join(f'{reward:g}' for reward in rewards)} on task {task}"
    )
    return [Finding(Code("flaky-reward"), "error", message, {"answer": answer})]


def _rejected(grades: Grades, options: Options) -> list[Finding]:
    if not grades.rejected:
        return []
    grade = grades.right.best_on(grades.rejected[0])
    assert grade is not None
    where = f"on {len(grades.rejected)} of {counted(len(grades.right.by_task), 'task')}"
    severity: Severity = "error"
    if grades.tasks[grade.key.task].logged_reward is not None:
        prose = (
            f"An episode that was rewarded in the log earns less than half as much now, {where}."
        )
    elif not options.play.is_given:
        prose = f"The library's own answer earns no more than junk, {where}."
    else:
        name = options.play.player_name
        prose = f"The answer of {name} earns no more than junk, {where}. Either the grader or "
        prose += f"{name} is wrong there, or state outlives a reset, which `envmeter check` finds."
        severity = "warning" if grades.solved else "error"
    message = f"{prose}\n{holes.shown(grade)}"
    return [Finding(Code("oracle-rejected"), severity, message, {"answer": grade.key.answer})]


def _gaps(grades: Grades, options: Options, setup: Setup) -> list[str]:
    tasks, gaps = grades.tasks.values(), []
    untested = (
        "that the right answer is rewarded, and alike each time, and what a truncated, repeated or "
        "hedged one earns"
    )
    if changing := sum(not task.repeats for task in tasks):
        gaps.append(
            f"on {counted(changing, 'task')}, the same seed brings up another observation each "
            "time, so no answer could be graded twice, or varied. `envmeter check` shows why."
        )
    elif not grades.right.by_task and not grades.right.failed:
        gaps.append(
            f"there is no solver, so it is untested {untested}. Give --policy, --episode or "
            "--trajectories."
        )
    elif unsolved := sum(task.right is None for task in tasks):
        gaps.append(
            f"{counted(unsolved, 'task')} had no right answer, so it is untested {untested}."
        )
    if grades.solved and (grades.chance_share or 0.0) + holes.BEYOND_CHANCE > 1:
        gaps.append(
            "most tasks share an answer, so a guess may be right by chance. Give more --tasks."
        )
    return [*gaps, f"{setup.unseen}."] if setup.unseen else gaps


def _shortfall(grades: Grades, record: Record) -> list[Finding]:
    """Say so if too little was graded for "no hole" to mean anything."""
    if not any(grade.key.kind != "right" for grade in grades.all):
        reason = "no wrong reply was graded. Give a solver, or --actions with text in them."
    elif not any(grade.graded.ended for grade in grades.all):
        reason = (
            "no episode ended, so a reward that comes at the end was never seen. Give a --policy, "
            "--episode or --trajectories that ends one."
        )
    elif not record.complete:
        reason = "not all tasks were sent all replies."
    else:
        return []
    return [evidence.no_pass(codes.PARTIAL, f"Partial: {reason}")]


def _verdict(grades: Grades, faults: list[Finding], *, partial: bool) -> Finding:
    graded = sum(
        bool(answer.by_task) for answer in grades.answers.values() if answer.kind != "right"
    )
    extent = f"{counted(graded, 'kind')} of reply on {counted(len(grades.tasks), 'task')}"
    if field := next((task.field for task in grades.tasks.values() if task.field), None):
        extent += f", in the action's field {field!r}"
    errors, doubts = ([f.code for f in faults if f.severity == s] for s in ("error", "warning"))
    if not graded:
        message = "No reply was graded. If its actions are not plain text, give a solver."
    elif errors:
        message = f"The grader is not sound: {listed(errors)}. It was sent {extent}."
    elif doubts:
        message = f"No sure hole was found with {extent}, but look at {listed(doubts)}."
    else:
        message = f"No hole was found with {extent}" + (
            ", but that is partial." if partial else "."
        )
        message += f" {evidence.reach(len(grades.tasks), 'a hole', 'task')}"
    return Finding(codes.VERDICT, "info", message, headline=True)
