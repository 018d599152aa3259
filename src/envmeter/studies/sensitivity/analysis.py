"""Turns a `sensitivity` record into the table of actions or of tasks, and its findings."""

from collections import Counter
from collections.abc import Sequence

from envmeter.engine.analysis import Analysis, Samples, failed_row, failure_findings
from envmeter.engine.tasks.offered import task_name
from envmeter.model import Finding, Record, Row, Trial, codes, decode
from envmeter.model.figures import counted
from envmeter.studies.sensitivity import effects, objectives, task_table
from envmeter.studies.sensitivity.options import Options
from envmeter.studies.sensitivity.outcomes import Outcomes, non_finite
from envmeter.studies.sensitivity.results import ATTEMPT, HOPELESS, SETUP, UNSTARTED, WALK, Setup
from envmeter.studies.sensitivity.trials import Attempt, Walk

_Analysed = tuple[list[Row], list[Finding], Sequence[Outcomes]]

_RESTORE_METHODS = {
    "snapshot": "a deep copy, proven equal to a replay",
    "fork": "a fork, proven equal to a replay",
    "replay": "a replay from the seed",
}


def analyse(record: Record) -> Analysis:
    if split := objectives.records(record):
        return objectives.joined(list(map(_one_objective, split)))
    return _one_objective(record)


def _one_objective(record: Record) -> Analysis:
    options = Options.from_settings(record.header.settings)
    key = options.mode.removesuffix("s")
    if (setup := _setup(record)) is None:
        failed = record.of(SETUP)[-1:]
        rows = [failed_row({key: "all"}, trial) for trial in failed]
        return Analysis({options.mode: rows}, failure_findings([("The target", t) for t in failed]))

    analyse_mode = _actions if options.mode == "actions" else _tasks
    rows, findings, results = analyse_mode(record, options, setup)
    case = record.of(SETUP)[0].case
    broken = [
        (f"The action {setup.names[int(index)]}", Trial(SETUP, case, failure=failure))
        for index, failure in setup.broken.items()
    ]
    findings += [*failure_findings(broken), *non_finite(results)]
    samples = [Samples({key: r.name}, r.rewards, "reward", "reward") for r in results if r.rewards]
    target = setup.target
    findings += [Finding(codes.METHOD, "info", note) for note in target.notes]
    return Analysis({options.mode: rows}, findings, target.packages, samples, target.work)


def outcomes(record: Record) -> list[Outcomes]:
    """Collect the outcomes of each requested action or task, in trial order."""
    if (setup := _setup(record)) is None:
        return []
    if record.header.settings["mode"] == "actions":
        actions = effects.gather(setup, _attempts(record))
        return [actions[index] for index in setup.design.chosen or actions]
    by_task = [Outcomes(task_name(task)) for task in setup.tasks]
    for trial in _walks(record):
        if trial.error:
            by_task[trial.key].errors.append(trial.error)
        else:
            walk = decode(Walk, trial.data)
            by_task[trial.key].add(walk.reward, walk.seconds, walk.ended)
    return by_task


def _setup(record: Record) -> Setup | None:
    return next(
        (decode(Setup, trial.data) for trial in record.of(SETUP) if not trial.failure), None
    )


def _in_order(record: Record, probe: str) -> list[Trial]:
    return sorted(record.of(probe), key=lambda trial: trial.round)


def _walks(record: Record) -> list[Trial]:
    """List the walks, except those that were still running when their task was given up."""
    walks = _in_order(record, WALK)
    failed = Counter(t.key for t in walks if t.failure and t.round < HOPELESS)
    return [t for t in walks if t.round < HOPELESS or failed[t.key] < HOPELESS]


def _attempts(record: Record) -> list[Attempt]:
    return [
        decode(Attempt, trial.data) for trial in _in_order(record, ATTEMPT) if not trial.failure
    ]


def _actions(record: Record, options: Options, setup: Setup) -> _Analysed:
    attempts, design = _attempts(record), setup.design
    actions = effects.gather(setup, attempts)
    rows, chosen = effects.rows(setup, actions), [actions[i] for i in design.chosen or actions]
    failed = [trial for trial in _in_order(record, ATTEMPT) if trial.failure]
    named = [
        ("A worker" if trial.round == UNSTARTED else "A warm-up", trial) for trial in failed[:1]
    ]
    findings = effects.answer(rows, list(actions.values()), options.horizon)
    findings += failure_findings(named)
    findings += [_error_finding(action) for action in chosen if action.errors]
    findings += _random_play_errors(setup, attempts)
    if design.paired:
        findings += effects.redundancies(chosen)
    else:
        message = (
            "A replay from the same seed does not repeat, so the actions could not be tried from "
            "the same states. The intervals are unpaired, and wider. `envmeter check` shows why."
        )
        findings.append(Finding(codes.NONDETERMINISTIC, "warning", message))

    for method, count in Counter(
        attempt.mismatch for attempt in attempts if attempt.mismatch
    ).items():
        code, fix = codes.LOSSY_COPY, "use --replay"
        if method == "replay":
            code, fix = codes.NONDETERMINISTIC, "run `envmeter check`"
        message = (
            f"A {method} passed its proof, yet missed {counted(count, 'state')} later on. Other "
            f"states may have been missed unnoticed: {fix}."
        )
        findings.append(Finding(code, "warning", message))

    if not attempts and all(trial.round == UNSTARTED for trial in failed):
        return rows, findings, chosen
    states = sum(attempt.legal > 0 for attempt in attempts)
    errors = len(failed) + sum(attempt.later_error is not None for attempt in attempts)
    ended = len(attempts) + len(failed) - states - errors
    message = (
        f"{counted(states, 'state')} from {counted(len(attempts) + len(failed), 'attempt')}: "
        f"{ended} warm-ups ended the episode, and {errors} hit an error. "
        f"Each state was reached again by {_RESTORE_METHODS[design.restore]}."
    )
    if design.max_warmup_steps < options.max_warmup_steps:
        message += " Its episodes have one turn, so there was no warm-up."
    if setup.rejected:
        message += f" Tried, and not equal to it: {', '.join(setup.rejected)}."
    if short := record.complete and states < options.trials:
        message += " To get all trials, lower --max-warmup-steps"
        message += " or raise --max-attempts-multiplier."
    findings.append(Finding(codes.ATTEMPTS, "warning" if short else "info", message))
    return rows, findings, chosen


def _random_play_errors(setup: Setup, attempts: list[Attempt]) -> list[Finding]:
    findings = []
    for index, error in setup.avoided.items():
        name = setup.names[int(index)]
        message = f"The action {name} fails in random play, which therefore avoids it: {error}"
        findings.append(Finding(codes.FAILED, "error", message, {"action": name}))
    if errors := Counter(attempt.later_error for attempt in attempts if attempt.later_error):
        message = (
            f"A random step after the tried action failed in {counted(errors.total(), 'state')}, "
            f"which the figures leave out: {errors.most_common(1)[0][0]}"
        )
        findings.append(Finding(codes.FAILED, "error", message))
    return findings


def _error_finding(action: effects.Action) -> Finding:
    trials, commonest = counted(len(action.errors), "trial"), Counter(action.errors).most_common(1)
    message = f"The action {action.name} failed in {trials}, which its figures leave out"
    return Finding(codes.FAILED, "error", f"{message}: {commonest[0][0]}", {"action": action.name})


def _tasks(record: Record, options: Options, setup: Setup) -> _Analysed:
    by_task = outcomes(record)
    return *task_table.analyse(by_task, _walks(record), options, setup), by_task
